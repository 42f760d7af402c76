"""Denies reading or changing secret files, and changing the files that configure hooks."""

from __future__ import annotations

from hookpm_runtime import Answer, Event, ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.command import Command

    from guard_paths.accesses import Access

# An unknown tool with one of these names is assumed to return file names, but no content.
_LISTING_TOOLS = ("glob", "ls", "list_dir", "list_directory", "file_search")
# An unknown tool is assumed to change files if its name contains one of these.
_WRITE_WORDS = ("write", "edit", "create", "delete", "remove", "move", "rename", "patch", "replace")
# An argument of an unknown tool is assumed to be a path if its name ends in one of these.
_PATH_KEYS = ("path", "paths", "file", "files", "filename", "source", "destination")
_ASK_THE_USER = (
    "Only the user may change the hook set-up, with hookpm or an editor. Tell them what you need."
)
# Each protection maps to its rule, and to the rest of the denial that starts with the path.
_DENIALS = {
    "hooks": ("setup.file", f"decides which hooks run. {_ASK_THE_USER}"),
    "source": (
        "setup.source",
        "holds the code of an installed hook. Only the user may change the hook set-up. Tell "
        "them what you need: they can edit the package, and then run `hookpm install`.",
    ),
    "cache": (
        "setup.cache",
        "is part of the cache that hooks run from. Only the user may change the hook set-up. "
        "They can empty the cache with `hookpm cache clean`, and it is rebuilt from the project.",
    ),
    "state": (
        "state",
        "holds the user's exceptions and local settings, and the hooks' records. Only the user "
        "may change them, with hookpm. Tell them what you need.",
    ),
    "saved": (
        "saved",
        "holds saved copies of the user's files, secret ones too. Use `hookpm restore` to list "
        "them or to bring one back.",
    ),
    "read-only": (
        "read-only",
        "is read-only in this project. Leave it as it is, or tell the user what should change.",
    ),
}
# Only a file whose name ends in one of these can hold VS Code's settings.
_EDITOR_FILES = ("settings.json", ".code-workspace", "devcontainer.json")
_MAX_SEARCHES = 20


def check(event: Event) -> Answer | None:
    if event.kind == "shell":
        return _check_shell(event)
    if event.names_only:
        return None
    if event.kind in ("mcp", "other"):
        return _check_unknown_tool(event)
    verb, paths = "change" if event.kind == "edit" else "read", event.paths
    if event.deletes:
        verb = "remove"
    if event.globs:
        from guard_paths.searches import filtered_paths

        folders = event.paths or [event.cwd]
        named = filtered_paths(event.globs, folders)
        paths = [*paths, *named, *_selected_secrets(event, event.globs, folders)]
    return _check_accesses([(0, (verb, path)) for path in paths], event)


def _selected_secrets(event: Event, globs: list[str], folders: list[str]) -> list[str]:
    """Return the likely secrets on disk that a search's filters select."""
    from guard_paths.protected import Protected
    from guard_paths.searches import matching_files

    return list(filter(Protected(event).may_be_secret, matching_files(globs, folders)))


def _check_unknown_tool(event: Event) -> Answer | None:
    """Check a tool, such as one of an MCP file server, by its name and its arguments' names."""
    from hookkit.paths import resolve
    from hookkit.values import texts

    if event.tool.lower() in _LISTING_TOOLS:
        return None
    verb = "change" if any(word in event.tool.lower() for word in _WRITE_WORDS) else "read"
    paths = [text for key, text in texts(event.args) if key.lower().endswith(_PATH_KEYS)]
    for _, text in texts(event.args):
        if verb == "change" and text.lstrip().startswith("*** Begin Patch"):
            from hookpm_runtime.dialects.patches import changes

            paths += [change.path for change in changes(text)]
    cwd = resolve(event.cwd, "/")
    return _check_accesses([(0, (verb, resolve(path, cwd))) for path in paths], event)


def _check_shell(event: Event) -> Answer | None:
    from hookkit import shell

    from guard_paths.accesses import accesses_in

    try:
        commands = shell.commands(event)
    except shell.TooComplex as limit:
        reason = f"guard-paths cannot check this command: {limit}. {shell.SPLIT_IT}"
        return deny(reason, rule="unchecked")
    answer = _check_hookpm_commands(commands, event)
    if answer and answer.decision == "deny":
        return answer
    accesses = list(accesses_in(commands))
    return (
        _check_accesses(accesses + _searched(accesses, event, commands), event, commands) or answer
    )


def _searched(
    accesses: list[tuple[int, Access]], event: Event, commands: list[Command]
) -> list[tuple[int, Access]]:
    """Return a read of each likely secret that the line's searches select."""
    from guard_paths.accesses import search_of

    filters: dict[tuple[int, str], list[str]] = {}
    for index, (verb, path) in accesses:
        if verb == "read" and (search := search_of(commands[index], path)):
            filters.setdefault((index, search[0]), []).append(search[1])
    return [
        (index, ("read", path))
        for (index, folder), globs in list(filters.items())[:_MAX_SEARCHES]
        for path in _selected_secrets(event, globs, [folder])
    ]


def _check_hookpm_commands(commands: list[Command], event: Event) -> Answer | None:
    hookpm_commands = [command for command in commands if command.name == "hookpm"]
    if not hookpm_commands or not event.config.get("protect-hooks", True):
        return None
    from hookkit.hookpm_cli import loosens

    kinds = {kind for command in hookpm_commands for kind in loosens(command)}
    if kinds == {"force"}:  # hookpm itself advises `install --force` to repair damaged files.
        reason = "guard-paths: --force overwrites edited files of the hook set-up."
        return ask(reason, rule="setup.force")
    if kinds:
        reason = f"guard-paths: this hookpm command changes which hooks run. {_ASK_THE_USER}"
        return deny(reason, rule="setup.command")
    return None


def _check_accesses(
    accesses: list[tuple[int, Access]], event: Event, commands: list[Command] | None = None
) -> Answer | None:
    """Check accesses, each of which follows the index of its command if it has one."""
    if not accesses:
        return None
    from guard_paths.protected import Protected

    protected = Protected(event)
    question = None
    unprotected = set()
    for index, (verb, path) in accesses:
        if (verb, path) in unprotected:
            continue
        kind, shown = protected.find(verb, path)
        if not kind:
            unprotected.add((verb, path))
        if kind == "secret":
            from guard_paths.harmless import DUPLICATORS, Use

            use = Use(protected, verb, commands or [], index)
            kind, shown = protected.find(verb, path, use.is_harmless)
            if kind == "secret" and commands and commands[index].name in DUPLICATORS:
                return deny(
                    f"guard-paths: {shown} may hold secrets. A copy of it must get a secret name, "
                    "such as .env.bak, that is free and that git ignores. Or ask the user.",
                    rule="secret.copy",
                )
        if kind == "secret":
            action = "change" if verb == "resolve" else verb
            return deny(
                f"guard-paths: {shown} may hold secrets, so you may not {action} it. Use an "
                "example file such as .env.example, let a program load the file without printing "
                "it, or ask the user for what you need.",
                rule="secret.read" if verb == "read" else "secret.change",
            )
        if not kind:
            continue
        rule, rest = _DENIALS[kind]
        if not (rule.startswith("setup.") and verb in ("resolve", "restore")):
            return deny(f"guard-paths: {shown} {rest}", rule=rule)
        # A later path may still be denied, which outranks a question.
        action = "restoring it" if verb == "restore" else "keeping one side of its conflict"
        question = question or ask(
            f"guard-paths: {shown} is part of the hook set-up, so {action} needs the user's "
            "approval.",
            rule="setup.repair",
        )
    written = [path for _, (verb, path) in accesses if verb != "read"]
    if protected.protects_hooks and any(path.lower().endswith(_EDITOR_FILES) for path in written):
        from guard_paths.editor_settings import changed_setting

        path, setting = changed_setting(event, commands or [], written)
        if setting:
            return deny(
                f"guard-paths: {setting} in {protected.shown(path)} decides which hooks run in "
                f"VS Code. You may change the file's other settings. {_ASK_THE_USER}",
                rule="setup.editor",
            )
    return question

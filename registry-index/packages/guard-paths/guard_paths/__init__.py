"""Denies reading secret files, and changing them or the hook set-up."""

from __future__ import annotations

from hookpm_runtime import Answer, Event, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard_paths.accesses import Access

# Tools that give names and no content.
_LISTERS = ("glob", "ls", "list_dir", "list_directory", "file_search")
_WRITERS = ("write", "edit", "create", "delete", "remove", "move", "rename", "patch", "replace")
_PATH_KEYS = ("path", "paths", "file", "files", "filename", "source", "destination")
_SET_UP = "Only the user changes the hook set-up: tell them what you need."


def check(event: Event) -> Answer | None:
    if event.kind == "shell":
        return _check_shell(event)
    if event.tool.lower() in _LISTERS:
        return None
    if event.kind in ("mcp", "other"):
        return _check_unknown_tool(event)
    accesses = [("change" if event.kind == "edit" else "read", path) for path in event.paths]
    if event.kind == "search":
        wanted = [event.args.get(key) for key in ("glob", "include", "includePattern")]
        folder = event.paths[0] if event.paths else event.cwd
        accesses += [("read", f"{folder}/{glob}") for glob in wanted if isinstance(glob, str)]
    return _judge(accesses, event)


def _check_unknown_tool(event: Event) -> Answer | None:
    """Go by the names of the tool and its arguments, as for an MCP file server."""
    from hookkit.paths import resolve
    from hookkit.values import texts

    verb = "change" if any(word in event.tool.lower() for word in _WRITERS) else "read"
    named = [text for key, text in texts(event.args) if key.lower().endswith(_PATH_KEYS)]
    return _judge([(verb, resolve(text, resolve(event.cwd, "/"))) for text in named], event)


def _check_shell(event: Event) -> Answer | None:
    from hookkit import shell

    from guard_paths.accesses import accesses_in, changes_hooks

    try:
        commands = shell.commands(event)
    except shell.TooComplex as limit:
        return deny(f"guard-paths cannot check this command: {limit}. {shell.SPLIT_IT}")
    if event.config.get("protect-hooks", True) and any(map(changes_hooks, commands)):
        return deny(f"guard-paths: this hookpm command changes which hooks run. {_SET_UP}")
    return _judge(accesses_in(commands), event)


def _judge(accesses: list[Access], event: Event) -> Answer | None:
    if not accesses:
        return None
    from guard_paths.protected import Protected

    protected = Protected(event)
    for verb, path in dict.fromkeys(accesses):
        kind, shown = protected.find(verb, path)
        if kind == "secret":
            return deny(
                f"guard-paths: {shown} may hold secrets, so you may not {verb} it. Use an example "
                "file such as .env.example, let a program load it without showing it, or ask the "
                "user for what you need."
            )
        if kind == "hooks":
            return deny(f"guard-paths: {shown} decides which hooks run. {_SET_UP}")
        if kind:
            return deny(
                f"guard-paths: {shown} is read-only in this project. Leave it as it is, or tell "
                "the user what should change."
            )
    return None

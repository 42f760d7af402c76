"""Converts one entry of a hook file into a hook of a package."""

import re
from dataclasses import replace
from typing import NamedTuple

from hookpm.hosts.hook_file import Entry
from hookpm.hosts.table import HOSTS
from hookpm.model import DEFAULT_TIMEOUT, Hook, Tree
from hookpm.packages import hook_toml
from hookpm.packages.foreign import inference
from hookpm.packages.foreign.resolver import CopiedScriptResolver
from hookpm.shell import rewriter
from hookpm.shell.paths import PathRef
from hookpm.shell.resolver import PathResolver
from hookpm.shell.variables import HOOK_FOLDER, PACKAGE_ROOT
from hookpm_runtime.events import EVENTS, NAME_OF_ALIAS, TOOL_EVENTS

COPILOT, CLAUDE = HOSTS["copilot"], HOSTS["claude"]
# On these events, Claude Code's default timeout is far shorter than its usual one.
_CLAUDE_SHORT_EVENTS = ("userPromptSubmitted", "sessionEnd")
_EVALUATED_BY_CLAUDE = ("prompt", "agent", "mcp_tool")
_EVALUATED_KEYS = (
    *("type", "prompt", "model", "continueOnBlock", "server", "tool", "input"),
    *("if", "timeout", "statusMessage", "onFailure"),
)
_WINDOWS_HOME_PATH = r"""(?i)%USERPROFILE%([\\/][^\s"']*)"""
_ROOT_ASSIGNMENT = r"""\b(\w+)="?\$\(git rev-parse --show-toplevel"""
# A locked package is converted each time that it is read. If the table's later events counted here,
# it would gain hooks that nobody has reviewed. A hook.toml can use them all.
CONVERTED_EVENTS = list(EVENTS)[: list(EVENTS).index("userPromptExpansion") + 1]
_ALIASES = {alias: name for alias, name in NAME_OF_ALIAS.items() if name in CONVERTED_EVENTS}
# A package's files are read as their author meant them, even with faults that would stop Copilot.
SYNTAX = COPILOT.syntax._replace(
    events={**COPILOT.syntax.events, **_ALIASES},
    tolerates=frozenset({"bom", "encoding", "comment", "trailing-comma", "bad-matcher"}),
)


class Unsupported(Exception):
    """hookpm cannot run the entry. The message says why."""


class Converted(NamedTuple):
    hook: Hook  # It has no id yet.
    subject: str = ""  # The name of the script or program that it runs, from which to make an id.
    requires: frozenset[str] = frozenset()


def is_claude_only(entry: Entry) -> bool:
    """Return whether the entry is on an event that Copilot does not have."""
    return entry.event in CONVERTED_EVENTS and entry.event not in COPILOT.dialect.events


def convert(entry: Entry, resolver: PathResolver, *, claude: bool) -> Converted:
    """`claude` says that the entry was written for Claude Code, not just in its style."""
    if claude and entry.type in _EVALUATED_BY_CLAUDE:
        return _evaluated_by_claude(entry)
    event = _check_supported(entry, claude)
    timeout: float = DEFAULT_TIMEOUT
    if claude and event not in _CLAUDE_SHORT_EVENTS:
        timeout = CLAUDE.default_timeout
    claude_style = entry.key in NAME_OF_ALIAS
    hook = Hook(
        id="",
        event=event,
        dialect="claude" if claude_style else "copilot",
        translate=claude or (claude_style and hook_toml.needs_translation(event)),
        timeout=min(entry.timeout or timeout, hook_toml.MAX_TIMEOUT),
        matcher=_matcher(entry, claude),
        condition=_condition(entry),
    )
    if entry.type == "prompt":
        return Converted(replace(hook, prompt=entry.text("prompt")), "prompt")
    if entry.type == "http":
        return Converted(_http(hook, entry), "http")
    return _command(hook, entry, resolver, claude)


def _check_supported(entry: Entry, claude: bool) -> str:
    """Return the entry's event, or raise Unsupported."""
    event = converted_event(entry)
    if entry.type != "command" and is_claude_only(entry):
        raise Unsupported("only command hooks are supported on that event")
    if entry.type not in ("command", "http") and (claude or entry.type != "prompt"):
        raise Unsupported(f"the type '{entry.type}' is not supported")
    if entry.fault:
        raise Unsupported(f"invalid entry: {entry.fault.message}")
    return event


def converted_event(entry: Entry) -> str:
    if entry.event is not None and entry.event in CONVERTED_EVENTS:
        return entry.event
    if entry.event in EVENTS or entry.key in NAME_OF_ALIAS:
        raise Unsupported("only a hook.toml can use that event")
    raise Unsupported("unknown event")


def _evaluated_by_claude(entry: Entry) -> Converted:
    event = converted_event(entry)
    if fault := CLAUDE.syntax.check_entry(entry):
        raise Unsupported(f"invalid entry: {fault.message}")
    # No other key is copied, so that the entry cannot hold a command that the review omits.
    kept = {key: value for key, value in entry.raw.items() if key in _EVALUATED_KEYS}
    hook = Hook(
        id="",
        event=event,
        dialect="claude",
        translate=True,
        timeout=min(entry.timeout or DEFAULT_TIMEOUT, hook_toml.MAX_TIMEOUT),
        matcher=_matcher(entry, claude=True),
        condition=_condition(entry),
        claude_entry=kept | ({"matcher": entry.matcher} if entry.matcher else {}),
    )
    return Converted(hook, entry.type)


def _condition(entry: Entry) -> str | None:
    """The author's intent counts, so the condition also holds on a host that would ignore it."""
    condition = (entry.text("if") or "").strip()
    if condition and entry.event not in (*TOOL_EVENTS, "permissionDenied"):
        raise Unsupported("it has a condition but no tool call to test, so it never runs")
    return condition or None


def _matcher(entry: Entry, claude: bool) -> str | None:
    """Return what the matcher means on the entry's own host, in the form that hook.toml uses."""
    host, matcher = CLAUDE if claude else COPILOT, (entry.matcher or "").strip()
    # The author's intent counts: these are wildcards, and a filter on tools always applies.
    if matcher in ("", "*", "**"):
        return None
    if host.ignores_matcher(entry.event) and entry.event not in TOOL_EVENTS:
        return None
    regex = host.matcher_regex(matcher, entry.key)
    if regex is None:
        raise Unsupported(f"its matcher '{matcher}' is not a valid regex")
    return regex


def _http(hook: Hook, entry: Entry) -> Hook:
    if not hook_toml.URL.fullmatch(entry.raw["url"]):
        raise Unsupported("its URL contains credentials, or is neither HTTPS nor loopback")
    allowed = tuple(entry.raw.get("allowedEnvVars", ()))
    return replace(
        hook, url=entry.raw["url"], headers=entry.raw.get("headers", {}), allowed_env=allowed
    )


def _command(hook: Hook, entry: Entry, resolver: PathResolver, claude: bool) -> Converted:
    if invalid := [name for name in entry.env if not hook_toml.VARIABLE.fullmatch(name)]:
        raise Unsupported(f"'{invalid[0]}' is not a valid variable name")
    # Hosts do not expand the values in `env`, so the command sets those that name a package file.
    path_variables = {
        name: value for name, value in entry.env.items() if _names_a_file(value, resolver)
    }
    if not claude and _reads_hook_folder(resolver):
        # Copilot sets this to the folder of hookpm's own file, where the package's files are not.
        path_variables[HOOK_FOLDER] = f"${{{PACKAGE_ROOT}}}/{resolver.hook_folder}".rstrip("/")

    def rewrite(source: str, *, powershell: bool) -> rewriter.Rewritten | None:
        if not source.strip():
            return None
        prefix = _prefix(entry, path_variables, powershell)
        return rewriter.rewrite(prefix + source, resolver, powershell=powershell)

    bash_source, powershell_source = _sources(entry, claude)
    if "%" in bash_source:  # bash neither expands %NAME% nor keeps a backslash.
        bash_source = re.sub(
            _WINDOWS_HOME_PATH, lambda match: "$HOME" + match[1].replace("\\", "/"), bash_source
        )
    if isinstance(resolver, CopiedScriptResolver):
        bash_source = _without_root_variable(bash_source, resolver.tree)
    bash = rewrite(bash_source, powershell=False)
    powershell = rewrite(powershell_source, powershell=True)
    main = bash or powershell
    if main is None:
        raise Unsupported("its command is empty")
    # Copilot starts a plugin's commands in the plugin's folder. hookpm does so only when needed.
    starts_in_plugin = resolver.package_prefix == "" and entry.cwd is None
    named = " ".join([main.text, *entry.env.values()])
    if starts_in_plugin and inference.needs_package_as_cwd(named, main.files, resolver.tree):
        return _command(
            hook, entry._replace(raw={**entry.raw, "cwd": "${PLUGIN_ROOT}"}), resolver, claude
        )
    # A dispatcher is given the script that does the work as a path from the plugin's root.
    passed = [word for word in main.text.split() if "/" in word and word in resolver.tree]
    files = [*main.files, *passed]
    wakes = claude and entry.raw.get("asyncRewake") is True
    background = wakes or (claude and entry.raw.get("async") is True)
    fails_closed = entry.text("onFailure") == "block"
    stage = "observe"
    if inference.has_stages(hook.event) and not background:
        code = inference.reachable_code(main.text, files, resolver.tree)
        stage = inference.stage(hook.event, code, claude=claude)
        if claude and fails_closed and stage == "observe":
            stage = "guard"
    hook = replace(
        hook,
        background=background,
        wakes=wakes,
        fails_open=claude and stage == "guard" and not fails_closed,
        stage=stage,
        bash=bash.text if bash else None,
        powershell=powershell.text if powershell else None,
        env={name: value for name, value in entry.env.items() if name not in path_variables},
    )
    scripts = [path for path in files if PathRef("package", path).is_script]
    shell_scripts = (resolver.tree[path].data for path in scripts if path.endswith(".sh"))
    requires = inference.required_programs(bash.programs, bash.text, shell_scripts) if bash else ()
    subject = (scripts or main.files or [""])[-1].rpartition("/")[2].partition(".")[0]
    return Converted(hook, subject, frozenset(requires))


def _sources(entry: Entry, claude: bool) -> tuple[str, str]:
    """Return the entry's command for bash and for PowerShell, or "" where it has none."""
    argv = entry.argv
    if claude and "args" in entry.raw and not argv:
        argv = (entry.text("command") or "", *entry.raw["args"])
    if argv:
        bash, powershell = (
            " ".join(rewriter.quote(word, powershell=windows) for word in argv)
            for windows in (False, True)
        )
        return bash, f"& {powershell}"
    linux, mac = entry.command("linux") or "", entry.command("darwin") or ""
    if linux != mac:
        linux = f'if [ "$(uname)" = Darwin ]; then\n{mac or ":"}\nelse\n{linux or ":"}\nfi'
    if claude and entry.text("shell") == "powershell":
        return "", entry.powershell or ""
    if claude and entry.raw.keys().isdisjoint(("powershell", "windows")):
        return linux, ""  # Claude Code runs `command` in bash on Windows too.
    return linux, entry.powershell or ""


def _without_root_variable(source: str, tree: Tree) -> str:
    """Restate `$ROOT/a.py`, after `ROOT=$(git rev-parse --show-toplevel)`, for the rewriter."""

    def restate(match: re.Match[str]) -> str:
        is_own_script = match[1] in tree and PathRef("package", match[1]).is_script
        return f"${{{PACKAGE_ROOT}}}/{match[1]}" if is_own_script else match[0]

    for name in re.findall(_ROOT_ASSIGNMENT, source):
        source = re.sub(rf"\$\{{?{name}\}}?/([\w./-]+)", restate, source)
    return source


def _reads_hook_folder(resolver: PathResolver) -> bool:
    """Every script is searched, since a hook may reach one in a way that hookpm cannot follow."""
    scripts = (file for path, file in resolver.tree.items() if not path.endswith((".json", ".md")))
    is_moved = resolver.hook_folder_variable == PACKAGE_ROOT
    return is_moved and any(HOOK_FOLDER.encode() in file.data for file in scripts)


def _names_a_file(value: str, resolver: PathResolver) -> bool:
    if "PLUGIN_ROOT" in value:
        return True
    ref = PathRef("cwd", value)
    return "/" in value and value[0] != "/" and bool(resolver.find_file(ref, None, runs=False))


def _prefix(entry: Entry, variables: dict[str, str], powershell: bool) -> str:
    """Return the commands that enter the entry's `cwd` and set the variables."""
    prefix = ""
    if entry.cwd and entry.cwd not in (".", "./"):
        folder = rewriter.quote(entry.cwd.replace("\\", "/"), powershell=powershell)
        prefix = (
            f"Set-Location {folder} -ErrorAction Stop; " if powershell else f"cd {folder} || exit; "
        )
    for name, value in variables.items():
        word = rewriter.quote(value, powershell=powershell)
        prefix += f"Set-Item Env:{name} {word}; " if powershell else f"export {name}={word}; "
    return prefix

"""Tests a hook's `if` condition, which is a permission rule of Claude Code: `Bash(git push *)`.

As on Claude Code, the hook runs whenever a command is too dynamic to rule the condition out.
"""

from __future__ import annotations

import os
import re

from .dialects import claude
from .dialects.translate import split_patch, translate_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .dialects.base import Dialect
    from .handler_event import Event

_UNKNOWN = "\0"  # This stands for the value of a variable or a substitution.
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")  # A command follows.
_OPAQUE = ("case", "select", "function", "eval")
_WRAPPERS = ("timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "env", "xargs")
_TOKEN = re.compile(
    r"""(?P<skip>\\\n|(?<!\S)\#[^\n]*)
    |(?P<heredoc><<-?[ \t]*(?P<quote>['"])(?P<tag>\w+)(?P=quote)(?P<rest>[^\n]*\n)
        (?:.*?\n)??\t*(?P=tag)$)
    |(?P<unsure><<|[<>]\(|\$\(\(|\$')
    |(?P<redirect>(?:(?<!\S)\d|&)?[<>][>&|]?)
    |(?P<space>[ \t]+)|(?P<end>[;&|\n])|(?P<open>\()|(?P<close>\))|'(?P<literal>[^']*)'""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_VARIABLE = re.compile(r"\$(?:\{[\w#?@*]+\}|\w+|[?$#@*!])")


def select(
    condition: str, calls: list[Event], event: Event, host: Dialect, own: Dialect
) -> list[Event]:
    """Return those of the calls, which are `event` in `own`'s terms, that meet the condition."""
    tool = host.tools.get(event.tool)
    if tool and tool.operation == "patch" and any(call.tool == event.tool for call in calls):
        calls = split_patch(event, tool, own)
    return [call for call in calls if _holds(condition, call, own)]


def _holds(condition: str, call: Event, own: Dialect) -> bool:

    call = translate_call(call, own, claude.DIALECT)
    rule = re.fullmatch(r"([^()]+)(?:\((.*)\))?", condition, re.DOTALL)
    # On permissionDenied, the call is only in the payload.
    tool, args = call.tool or call.raw.get("tool_name"), call.args or call.raw.get("tool_input", {})
    if rule and rule[1] == "PowerShell" and call.shell == "powershell":
        return True  # Another host's PowerShell may have been given the name Bash.
    if not rule or not _names(rule[1], str(tool)):
        return False
    pattern = rule[2]
    if pattern in (None, "", "*"):
        return True
    keys = claude.TOOLS[tool].keys if tool in claude.TOOLS else {}
    if "command" in keys:
        return tool == "PowerShell" or _runs(pattern, str(args.get(keys["command"], "")))
    if "path" in keys:
        path = os.path.join(call.cwd, str(args.get(keys["path"], "")))
        return _is_below(pattern, os.path.normpath(path), call.root)
    if "url" in keys and pattern.startswith("domain:"):
        from urllib.parse import urlsplit

        return _glob(pattern[len("domain:") :], urlsplit(str(args.get("url"))).hostname or "")
    return any(_glob(pattern, value) for value in args.values() if isinstance(value, str))


def _names(name: str, tool: str) -> bool:
    """`mcp__server` names every tool of that server."""
    return _glob(name, tool) or (name.startswith("mcp__") and tool.startswith(f"{name}__"))


def _glob(pattern: str, text: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))


def _is_below(pattern: str, path: str, root: str) -> bool:
    """Return whether a pattern in .gitignore's syntax matches the path or a folder above it."""
    pattern = pattern.rstrip("/")
    if pattern.startswith("//"):
        root, pattern = "/", pattern[1:]
    elif pattern.startswith("~/"):
        root, pattern = os.path.expanduser("~"), pattern[1:]
    elif "/" not in pattern:
        pattern = f"**/{pattern}"
    prefix = root.replace(os.sep, "/").rstrip("/") + "/"
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/?|[*?])", pattern.removeprefix("./").lstrip("/"))
    regex = "".join(wildcards.get(part) or re.escape(part) for part in parts)
    return bool(re.fullmatch(f"{re.escape(prefix)}{regex}(?:/.*)?", path.replace(os.sep, "/")))


def _runs(pattern: str, source: str) -> bool:
    """Return whether one of the simple commands in `source` may match the pattern."""
    if pattern.endswith(":*"):
        pattern = pattern[:-2] + " *"
    commands: list[list[str]] = []
    try:
        _split(source, commands, "")
    except (ValueError, RecursionError):
        return True
    names_only_a_program = re.fullmatch(r"[^\s*]+ ?\*", pattern)
    for words in commands:
        while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
            words = words[1:]
        if not words:
            continue
        if words[0] in _OPAQUE or _UNKNOWN in words[0]:
            return True
        if not names_only_a_program and any(_UNKNOWN in word for word in words):
            return True
        # A wrapper's own options are not parsed, so any later word may be the program.
        for start in range(len(words) if words[0] in _WRAPPERS else 1):
            text = " ".join(words[start:])
            if _glob(pattern, text) or _glob(pattern.removesuffix(" *"), text):
                return True
    return False


def _split(source: str, commands: list[list[str]], closer: str, at: int = 0) -> int:
    """Add each simple command's words to `commands`, and return the position after `closer`.

    Raise ValueError for syntax that this does not follow.
    """
    words: list[str] = []
    word: str | None = None
    is_quoted = is_target = False
    while at < len(source):
        token = None if is_quoted else _TOKEN.match(source, at)
        kind, char, text = token and token.lastgroup, source[at], None
        at = token.end() if token else at + 1
        if kind == "unsure" or (kind == "close" and closer != ")"):
            raise ValueError(kind)
        if kind == "close" or (char == closer == "`"):
            closer = ""
            break
        if token and kind == "literal":
            text = token["literal"]
        elif token and kind == "heredoc":
            _split(token["rest"], commands, "")
        elif kind == "open":
            at = _split(source, commands, ")", at)
        elif not token:
            is_quoted ^= char == '"'
            text, at = _word_part(source, at - 1, commands)

        if text is not None:
            word = (word or "") + text
        elif kind != "skip":
            if word is not None and not is_target:
                words.append(word)
            is_target = kind == "redirect" or (is_target and word is None)
            word = None
            if kind in ("end", "heredoc"):
                commands.append(words)
                words = []
    if closer or is_quoted:
        raise ValueError("unclosed")
    commands.append(words if word is None or is_target else [*words, word])
    return at


def _word_part(source: str, at: int, commands: list[list[str]]) -> tuple[str, int]:
    """Return the text that a word gains at this position, and the position after it."""
    if source.startswith("$(", at):
        return _UNKNOWN, _split(source, commands, ")", at + 2)
    if source[at] == "`":
        return _UNKNOWN, _split(source, commands, "`", at + 1)
    if variable := _VARIABLE.match(source, at):
        is_home = variable[0] in ("$HOME", "${HOME}")
        return os.path.expanduser("~") if is_home else _UNKNOWN, variable.end()
    if source.startswith("${", at):
        return _UNKNOWN, at + 2
    if source[at] == "\\":
        return source[at + 1 : at + 2], at + 2
    return source[at].strip('"'), at + 1

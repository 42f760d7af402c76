"""Finds the literal commands and patches in a script of Codex's code mode, without running it."""

import re
from collections.abc import Iterator

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
# Each pattern also matches comments or strings, so that the search passes over what is in them.
_COMMAND_CALL = re.compile(
    rf"""tools\.exec_command\(\s*+\{{((?:{_STRING}|[^{{}}"'`])*+)\}}|{_COMMENT}|{_STRING}""",
    re.DOTALL,
)
_PROPERTY = re.compile(
    rf"""(?:^|,)\s*+["']?(\w++)["']?\s*+(?::\s*+({_STRING})\s*+(?=,|\Z))?|{_STRING}""", re.DOTALL
)
_TEXT = re.compile(rf"{_COMMENT}|({_STRING})", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}


def commands(script: str) -> Iterator[tuple[str, str]]:
    """Yield the command and the folder of each call in which neither is computed."""
    for properties in filter(None, _COMMAND_CALL.findall(script)):
        values = {name: _value(literal) for name, literal in _PROPERTY.findall(properties)}
        command, folder = values.get("cmd"), values.get("workdir", "")
        if command is not None and folder is not None:
            yield command, folder


def patches(script: str) -> Iterator[str]:
    """Yield each string that is a whole patch, if the script applies any."""
    for literal in _TEXT.findall(script) if "tools.apply_patch" in script else ():
        text = (_value(literal) or "").strip()
        if text.startswith("*** Begin Patch") and text.endswith("*** End Patch"):
            yield text


def _value(literal: str) -> str | None:
    """Return the text of a JavaScript string, or None if it is not a constant."""
    if not literal or (literal[0] == "`" and "${" in _ESCAPE.sub("", literal)):
        return None
    text = _ESCAPE.sub(_unescape, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # This joins pairs.


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(match[3], match[3])

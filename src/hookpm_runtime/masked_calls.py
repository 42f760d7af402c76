"""Masks a tool call for a person who must judge it, so that no mask hides code unnoticed.

The detectors know nothing of shells: to them, all of `hunter2;./run.sh` may be a password.
"""

from __future__ import annotations

import re
from bisect import bisect_left

from . import credentials
from .credentials.values import is_credential
from .masks import masked, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .handler_event import Event
    from .masks import Span

_SUBSTITUTION = r"\$\(|`"
_SHELL_PARTS = (
    r"(?ms)\\.|\$'(?:[^'\\]|\\.)*'?|'[^']*'?|(?<!\S)#[^\n]*"
    r"""|<<<|<<-?[ \t]*["'\\]?(?P<end>\w+).*?(?:^\t*(?P=end)$|\Z)"""
    r'|(?P<quoted>"(?:[^"\\]|\\.)*"?)'
    rf"|(?P<operator>[;&|<>\n]|{_SUBSTITUTION})"
)
_BASE64, _NEW_LINE = "[A-Za-z0-9+/=]", r"(?:\s|\\[rn]){1,20}"
_KEY_LINES = (
    rf"{_BASE64}{{16,}}(?:{_NEW_LINE}{_BASE64}{{16,}})*"
    rf"(?:{_NEW_LINE}{_BASE64}{{1,15}}(?={_NEW_LINE}-----END))?"
)
_PLAIN_WORD = r"[\w+/=.,:@%^~!#*?-]+"
_GUESSED_KINDS = ("password", "secret", "cookie")  # Only their context marks these.


def mask(text: str, spans: list[Span], limit: int, event: Event) -> tuple[str, bool]:
    """Return the masked start of the event's call, and whether a mask may hide code.

    `spans` are what the installed maskers have found. Such a mask's kind ends with "-or-code".
    """
    text = text[: limit + credentials.LONGEST]
    spans = [*spans, *credentials.find(text, eager=True)]
    is_posix = spans and event.command and event.shell != "powershell"
    operators = _operators(text) if is_posix else []
    labelled, hides_code = [], False
    for start, end, kind in merged([p for span in spans for p in _parts(text, span, operators)]):
        is_doubtful = _may_be_code(text, start, end, kind)
        hides_code |= is_doubtful
        labelled.append((start, end, f"{kind}-or-code" if is_doubtful else kind))
    return masked(text[:limit], labelled), hides_code


def _operators(command: str) -> list[int]:
    """Return the positions at which a POSIX shell starts something new, and the command's end."""
    found = []
    for part in re.finditer(_SHELL_PARTS, command):
        if part["operator"]:
            found.append(part.start())
        elif part["quoted"]:
            inner = re.finditer(rf"\\.|({_SUBSTITUTION})", part[0])
            found += [part.start() + each.start() for each in inner if each[1]]
    return [*found, len(command)]


def _parts(text: str, span: Span, operators: list[int]) -> list[Span]:
    """Return a span without the code in it. That code may have credentials of its own."""
    start, end, kind = span
    if kind == "private-key":
        lines = list(re.compile(_KEY_LINES).finditer(text, start, end))
        return [(*each.span(), kind) for each in lines] or [span]
    first, last = bisect_left(operators, start), bisect_left(operators, end)
    if first == last:
        return [span]
    parts = [(start, operators[first], kind)] if start < operators[first] else []
    for index in range(first, last):
        offset = operators[index] + 1
        found = credentials.find(text[offset : operators[index + 1]], eager=True)
        parts += [(offset + each[0], offset + each[1], each[2]) for each in found]
    return parts


def _may_be_code(text: str, start: int, end: int, kind: str) -> bool:
    """Quotes prove nothing here, since `sh -c` or `ssh` runs what is in them."""
    hidden, before = text[start:end], text[max(start - 200, 0) : start].rstrip("\"'\\")
    if not re.fullmatch(_PLAIN_WORD, hidden):
        return True
    if before.rstrip(" \t")[-1:] in ";&|(`\n":  # A command starts here.
        return True
    # A path or a word of its own may be a program or a file, as in `TOKEN= ./run.sh`.
    is_word = before[-1] in " \t" or hidden.startswith(("/", "./", "../", "~/"))
    is_guess = kind in _GUESSED_KINDS and not is_credential(hidden, "password", False, quoted=True)
    return is_word and is_guess

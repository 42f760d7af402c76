"""The command line of Windows' cmd.exe."""

from __future__ import annotations

from hookkit.command import Scope
from hookkit.scanner import Scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk


def follow(text: str, walk: Walk, scope: Scope) -> str:
    scanner = Scanner(text, walk)
    printed = stdin = ""
    while scanner.skip_over(" \t\r\n&|()@"):
        words, redirects = _command(scanner, scope)
        if [word.lower() for word in words[:2]] == ["if", "exist"]:
            words = words[3:]
        if words[1:] and words[0].lower() == "set":
            name, _, value = " ".join(words[1:]).partition("=")
            scope.variables[name.lower()] = value
        first = len(walk.commands)
        printed = walk.redirect(first, redirects, walk.run(words, scope, stdin), scope)
        stdin = printed if scanner.sees("|") and not scanner.sees("||") else ""
    return printed


def _command(scanner: Scanner, scope: Scope) -> tuple[list[str], list[tuple[str, str]]]:
    words, redirects = [], []
    while scanner.skip_over(" \t\r()") and not scanner.sees(("&", "|", "\n")):
        operator = next((op for op in ("2>&1", "2>", ">>", ">", "<") if scanner.take(op)), "")
        scanner.skip_over(" \t")
        word = _word(scanner, scope)
        if operator:
            redirects += [(operator, word)] * bool(word)
        else:
            words.append(word)
    return words, redirects


def _word(scanner: Scanner, scope: Scope) -> str:
    pieces = []
    while True:
        scanner.walk.spend()
        pieces.append(scanner.until(' \t\r\n&|<>)"^'))
        if scanner.take('"'):
            pieces.append(scanner.through('"'))
        elif scanner.take("^"):
            pieces.append(scanner.next())
        else:
            break
    pieces = "".join(pieces).split("%")
    for at in range(1, len(pieces) - 1, 2):
        pieces[at] = scope.get(pieces[at].lower())
        scanner.walk.spend(1, len(pieces[at]))
    return "".join(pieces)

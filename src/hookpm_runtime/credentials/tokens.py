"""Finds credentials that identify themselves: tokens in an issuer's format, and private keys."""

from __future__ import annotations

from .formats import CLASSES, MARKED, PREFIXED
from .values import ELLIPSES, compiled, is_phrase, is_placeholder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

    from ..masks import Span

_SEPARATORS = bytes.maketrans(b"_-+=./:~", b" " * 8)
_CLASSES = str.maketrans(CLASSES)
_MAX_BEFORE_MARK = 60
_MAX_CUT_LENGTH = 80  # Nobody quotes more of a token than this as a sample.


def _by_initials() -> dict[str, list[tuple[str, str, str]]]:
    index: dict[str, list[tuple[str, str, str]]] = {}
    for kind, prefixes, rest in PREFIXED:
        for prefix in prefixes.split():
            index.setdefault(prefix[:2], []).append((kind, prefix, rest))
    return index


_FORMATS = _by_initials()


def tokens(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    """Yield the tokens in `words`, which are ranges of the text."""
    covered = 0
    for start in _starts(text, words):
        if start < covered:
            continue
        for kind, prefix, rest in _FORMATS.get(text[start : start + 2], ()):
            if text.startswith(prefix, start) and (match := _rest(rest, text, start + len(prefix))):
                covered = match.end()
                if not _is_sample(match):
                    yield start, match.end(), kind
                break
    yield from _marked_tokens(text, words)


def _starts(text: str, words: list[tuple[int, int]]) -> Iterator[int]:
    """Yield each position at which a token may start, which is never inside letters and digits."""
    for start, end in words:
        if escape := _escape_length(text, start):
            yield start + escape
        for piece in text[start:end].encode().translate(_SEPARATORS).split(b" "):
            if end - start < 20:
                break
            yield start
            start += len(piece) + 1


def _escape_length(text: str, start: int) -> int:
    """Return how much of a word belongs to an escape such as "\\n", "%3D" or a colour code."""
    before = text[start - 1 : start]
    if before == "\\":
        return 1
    if before == "%":
        return 2
    if before in ("[", ";"):
        head = text[start : start + 4]
        digits = len(head) - len(head.lstrip("0123456789"))
        return digits + 1 if head.startswith(("m", "K"), digits) else 0
    return 0


def _rest(pattern: str, text: str, start: int) -> Match[str] | None:
    return compiled(f"{pattern}(?!@)".translate(_CLASSES)).match(text, start)


def _is_sample(match: Match[str]) -> bool:
    rest = match[0]
    if is_placeholder(rest) or is_phrase(rest):
        return True
    # A token of exactly the issuer's length is whole, as in "Signing in with TOKEN...".
    has_ellipsis = match.string.startswith(ELLIPSES, match.end())
    return has_ellipsis and len(rest) < _MAX_CUT_LENGTH and bool(match.re.fullmatch(rest[:-1]))


def _marked_tokens(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    joined = " ".join([text[start:end] for start, end in words])
    for kind, mark, before, after in MARKED:
        if mark not in joined:
            continue
        end = 0
        while (index := text.find(mark, end)) >= 0:
            end = index + len(mark)
            if rest := _rest(after, text, end):
                end = rest.end()
                pattern = compiled(rf"{before}\Z".translate(_CLASSES))
                head = pattern.search(text, max(index - _MAX_BEFORE_MARK, 0), index)
                if head and not is_placeholder(text[head.start() : end]):
                    yield head.start(), end, kind


def private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" not in text:
        return
    pattern = (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        # Base64 must follow, so that code which only mentions the header does not match.
        r"(?:(?!-----)[\s\S]){0,200}?([A-Za-z0-9+/]{40,8000})"
        # The key ends at its END line, or with its last line of base64 if it was truncated.
        r"(?:(?=((?:[^-]|-(?!----)){0,14000}))\2-----END [A-Z0-9 ]{0,40}-----"
        r"|(?:(?:\s|\\[rn]){1,20}[A-Za-z0-9+/=]{16,100}){0,200})"
    )
    for match in compiled(pattern).finditer(text):
        after = text[match.end(1) : match.end(1) + 20].replace("\\n", "").lstrip()
        is_cut_short = after.startswith(ELLIPSES) and len(match[1]) < _MAX_CUT_LENGTH
        if not is_placeholder(match[1]) and not is_cut_short:
            yield match.start(), match.end(), "private-key"

"""Finds credentials in text.

This runs on every tool call, so a detector is imported only after a plain substring search has
found a likely match. Every detector takes linear time.
"""

from __future__ import annotations

from ..masks import Span, masked, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

LONGEST = 16_384  # No credential has more characters than this.
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=~"
# This table turns the alphabet of tokens into "a", what joins their parts into ".", and anything
# else into a space.
_SHAPES = bytes.maketrans(
    bytes(range(128)) + _ALPHABET + b"./:", b" " * 128 + b"a" * len(_ALPHABET) + b"..."
)
_LOWER_CASE_NAME = b"abcdefghijklmnopqrstuvwxyz_-=./:~"
_RANDOM_PART = b"a" * 16  # Every token has at least this much in one piece.
# One of these is near every value that its context marks as a credential.
_CLUES = (
    *("pass", "pwd", "secret", "token", "key", "auth", "bearer ", "sig=", "://", "identified"),
    *("login(", "getconnection(", "credential("),
)
_COMMAND_CLUES = (" -", " /user:", "chpasswd")


def find(text: str, *, key: str = "", eager: bool = False) -> list[Span]:
    """Return the spans of the credentials in `text`. For a value in JSON data, pass its `key`.

    A value that only its context marks as a credential must also look random, unless `eager` is
    set. Set it for a log, where a weak password matters more than a needless mask. It also
    finds cookies.
    """
    if not key:
        return merged(list(_spans(text, eager)))
    prefix = f'{key}="'
    return [
        (max(start - len(prefix), 0), end - len(prefix), kind)
        for start, end, kind in find(prefix + text, eager=eager)
        if end > len(prefix)
    ]


def mask(
    text: str,
    *,
    key: str = "",
    eager: bool = False,
    limit: int | None = None,
    also: Sequence[Span] = (),
) -> str:
    """Return `text` with its credentials masked, and the spans in `also`.

    `limit` truncates the text. A credential that crosses the limit is still masked completely.
    """
    searched = text if limit is None else text[: limit + LONGEST]
    return masked(text[:limit], merged([*also, *find(searched, key=key, eager=eager)]))


def _spans(text: str, eager: bool) -> Iterator[Span]:
    # str.lower() can change the length of non-ASCII text, which would shift the spans.
    plain = text.encode("ascii", "replace")
    if words := list(_long_words(plain)):
        from .tokens import private_keys, tokens

        yield from tokens(text, words)
        yield from private_keys(text)
    lower = plain.lower().decode()
    del plain, words
    may_be_random = eager or any(digit in lower for digit in "0123456789")
    if may_be_random and any(clue in lower for clue in _CLUES):
        from .names import named_values

        yield from named_values(text, lower, eager)
    if may_be_random and any(clue in text for clue in _COMMAND_CLUES):
        from .commands import option_values

        yield from option_values(text, lower, eager)
    if eager and ("cookie" in lower or "curl" in lower):
        from .cookies import cookie_values

        yield from cookie_values(text, lower)


def _long_words(plain: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each word that is long enough to hold a token."""
    shapes = (plain + b" ").translate(_SHAPES)
    end = 0
    while (index := shapes.find(_RANDOM_PART, end)) >= 0:
        end = shapes.find(b" ", index)
        start = shapes.rfind(b" ", 0, index) + 1
        # Most long words are paths and names, with neither a capital nor a digit.
        if plain[start:end].strip(_LOWER_CASE_NAME):
            yield start, end

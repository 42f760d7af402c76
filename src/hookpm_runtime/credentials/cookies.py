"""Finds the values of cookies. No name tells a session's cookie from another, so all count."""

from __future__ import annotations

from .values import compiled, is_credential

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..masks import Span

_QUOTE = r"""(?:\\?["'])?"""
_VALUE = r"""([^\s;,"'`\\]{1,4096})"""
# Cookies follow a header's name, a key, a variable or an option.
_NAMED = rf"cookies?(?:{_QUOTE}\]? {{0,8}}(?P<assigned>[:=])|{_QUOTE},| ) {{0,8}}\$?{_QUOTE}"
_CURL_OPTION = rf"\s-[a-z]{{0,6}}b {{0,8}}\$?{_QUOTE}"
_PAIR = rf"([\w.%|\[\]-]{{1,200}})=(?:{_QUOTE}{_VALUE}{_QUOTE})?(; {{0,8}})?"
_TABLE_ITEM = rf"""\{{?\s{{0,40}}\\?["']([\w.-]{{1,200}})\\?["']: ?\\?["']{_VALUE}{_QUOTE}(,)?"""
_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")


def cookie_values(text: str, lower: str) -> Iterator[Span]:
    """Yield the cookies' values in `text`. `lower` is the same text in lower-case ASCII."""
    for lead in (_NAMED, _CURL_OPTION) if "curl" in lower else (_NAMED,):
        position = 0
        while found := compiled(lead).search(lower, position):
            position = found.end()
            item = compiled(_TABLE_ITEM if lower.startswith("{", position) else _PAIR)
            while pair := item.match(lower, position):
                position = pair.end()
                if pair[2] in (None, "=") and len(pair[1]) >= 16:  # This is padded base64.
                    yield from _value(text, *pair.span(1))
                elif pair[2] and pair[1] not in _ATTRIBUTES:
                    yield from _value(text, *pair.span(2))
                if not pair[3]:
                    break
            is_bare = position == found.end() and found.lastgroup == "assigned"
            if is_bare and (value := compiled(_VALUE).match(lower, position)):
                position = value.end()
                yield from _value(text, *value.span())


def _value(text: str, start: int, end: int) -> Iterator[Span]:
    if is_credential(text[start:end], "secret", eager=True, quoted=True):
        yield start, end, "cookie"

"""Finds values that a name, a header or a URL marks as credentials."""

from __future__ import annotations

from .values import MIN_LENGTHS, compiled, is_credential

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

    from ..masks import Span

# The name of a variable, key or option that holds a credential ends in one of these.
_NAMES = {
    "password": ("password", "passwd", "passphrase", "_pwd", ";pwd", "_pass"),
    "secret": ("secret", "token", "key", '"auth', "authorization"),
}
# "key" needs one of these words before it, unless it is in capitals, as in STRIPE_KEY.
_KEY_QUALIFIERS = (
    *("api", "access", "account", "private", "subscription", "encryption", "signing", "master"),
    *("client", "auth", "license", "functions"),
)
# After one of these words, as in nextPageToken, a token is a position or a public id.
# Masking it would break paging through results.
_PUBLIC_QUALIFIERS = (
    *("page", "next", "continuation", "pagination", "cursor", "sync", "delta", "skip", "resume"),
    *("csrf", "xsrf", "publickey", "idempotency", "cancellation", "clientrequest", "public"),
    *("publishable", "cache", "primary", "partition", "sort", "site", "project", "gpg", "object"),
)
# After one of these words, a space is enough between a name and its value.
_SETTERS = ("env", "setenv", "setx", "set", "-x", "-gx", "-ux", "#define")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_DIGITS = frozenset("0123456789")
_MAX_PRECHECKS = 200  # With more occurrences than this, the regular expression is faster.
_LOOKAHEAD = 300  # A value starts within this many characters and words of its name.
_WORDS_AHEAD = 8

_QUOTE = r"""\\?["'`]"""
# A literal may be wrapped or have a prefix, as in SecretStr("..."), []byte("...") or b"...".
_LITERAL = (
    r"(?:(?:new )?(?:secretstr|secret|string|string::from|some|\[\]byte|buffer\.from|field)\("
    r"(?:default=)?)?"
    rf"[bru@]?{_QUOTE}"
)
_TYPE = (
    r"(?:: ?&?(?:'static )?(?:final|optional|secretstr|str|bytes|\[u8)[\w\[\]|?! ]{0,30}?"
    r"| (?:as )?string|\[\d{0,4}\])"
)
# This matches the text from the end of a name to the start of its value.
_LINK = (
    # The name may have a suffix, as in TOKEN_PROD.
    r"(?:[_-]?(?:key(?:_base)?|string|value|data|prod(?:uction)?|staging|dev|live|v?\d))?"
    # The first group is a default in a shell's `${TOKEN:-...}`.
    rf"(?:(?P<default>:-|(?::=|-)(?=[^\s}}]{{1,200}}\}}))(?:{_QUOTE})?"
    # An assignment may have a type, or be two fields, as in `name: TOKEN, value: ...`.
    rf"""|(?P<assigned>(?:{_QUOTE})?\]?{_TYPE}?(?:,?\s{{1,40}}["']?value["']?)?"""
    r"[ \t]{0,40}(?:=>|(?::{1,3}|\?\??|\|\||[.+])?=|:)"
    rf"(?:\s{{0,40}}(?:\(\s{{1,40}})?{_LITERAL}|"
    rf"[ \t]{{1,3}}[|>]-?\r?\n[ \t]{{1,40}}|[ \t]{{0,40}}))"
    # The value may be the next argument, a fallback, or a setter's argument.
    rf"|(?P<argument>(?:{_QUOTE}\)?,\s{{0,40}}(?:default(?:value)? ?[=:] ?)?"
    rf"|(?:{_QUOTE})?[\])]{{0,2}}\s{{0,40}}(?:\|\||\?\?|\?:|or|\{{)\s{{0,40}}"
    rf"|{_QUOTE}\)\s{{0,40}}\.(?:unwrap_or|unwrap_or_else|orelse|getorelse)\((?:\|_?\| )?"
    # This is the block of a Terraform variable.
    r'|" \{(?:\s{1,40}(?:type|description|sensitive) [^\n]{1,200}){0,3}\s{1,40}default {1,20}= '
    rf"|\(){_LITERAL})"
    # The last two are `--token value` or `ENV TOKEN value`, and `<token>value`.
    rf"|(?P<spaced>[ \t]{{1,40}})(?:{_QUOTE})?|(?P<element>>)\s{{0,40}})"
    rf"(?:base64:|(?P<scheme>basic|token|bearer) (?:{_QUOTE} ?[+.] ?{_QUOTE})?)?"
)
_KEY = r"""[^\s"'`\\,;&<]{1,4096}"""
_WHOLE_PASSWORD = r"""(?:(?!</|&&)[^\s"'`\\]){1,200}"""
# In a query, a connection string or a call, a password ends where the next field starts.
_PASSWORD_FIELD = r"""(?:(?!</|&&|[&,;][A-Za-z_][\w .-]{0,30}[=:])[^\s"'`\\]){1,200}"""
_LOGIN_CALLS = ("login", "getconnection", "authenticate", "networkcredential")
_LAST_ARGUMENT = (
    r"""\(\s{0,40}(?:[^\n,()]{1,200},\s{0,40}){1,2}["']([^\n"']{1,200})["'],?\s{0,40}\)"""
)


def named_values(text: str, lower: str, eager: bool) -> Iterator[Span]:
    """Yield the credentials in `text`. `lower` is the same text in lower-case ASCII."""
    for kind, names in _NAMES.items():
        for name in names:
            if _is_mentioned(name, kind, text, lower, eager):
                yield from _values_of(name, kind, text, lower, eager)
    for kind, pattern in _fixed_forms(text, lower, eager):
        for match in compiled(pattern).finditer(lower):
            start, end = match.span(1)
            if span := _judged(text, start, end, kind, eager, lower[start - 1] in "\"'"):
                yield span


def _occurrences(lower: str, name: str) -> Iterator[int]:
    index = -1
    while (index := lower.find(name, index + 1)) >= 0:
        yield index


def _is_mentioned(name: str, kind: str, text: str, lower: str, eager: bool) -> bool:
    """Return whether a value may follow the name anywhere. This saves the import of `re`."""
    for count, index in enumerate(_occurrences(lower, name)):
        if count == _MAX_PRECHECKS:
            return True
        if name == "key" and not _names_a_credential(name, _before(lower, index), text, index):
            continue
        words = lower[index : index + _LOOKAHEAD].split(None, _WORDS_AHEAD)[:_WORDS_AHEAD]
        if any(len(word) >= MIN_LENGTHS[kind] and not _DIGITS.isdisjoint(word) for word in words):
            return True
        if eager and (lower[index - 1] in "-<_" or any("=" in w or ":" in w for w in words)):
            return True
    return False


def _before(lower: str, index: int) -> str:
    return lower[max(index - 80, 0) : index]


def _values_of(name: str, kind: str, text: str, lower: str, eager: bool) -> Iterator[Span]:
    link_at = compiled(_LINK).match
    covered = 0
    for index in _occurrences(lower, name):
        link = link_at(lower, index + len(name))
        if not link or link.end() < covered or lower.startswith(("{", "<", "${"), link.end()):
            continue
        before = _before(lower, index)
        if not _names_a_credential(name, before, text, index):
            continue
        if not _is_linked(before, link):
            continue
        quote = lower[link.end() - 1]
        quoted = quote in "\"'`"
        is_setting = _starts_a_setting(before, text[index : link.start()], link)
        is_eager = eager and not _is_weak_clue(name, before, link)
        if kind == "secret":
            pattern = _KEY
            if is_eager and quoted:  # A log must not keep what follows a space or a comma.
                pattern += rf"(?:[^\n\\{quote}]{{1,200}}(?=\\?{quote}))?"
        elif quoted:
            pattern = rf"(?:[^\n\\{quote}]|\\[^nrt\n])" + "{1,200}"
            if lower[link.end() - 2] == "\\":  # The quotes are escaped, as in JSON inside JSON.
                pattern = rf"[^\n\\{quote}]{{1,200}}"
        else:
            pattern = _WHOLE_PASSWORD if is_setting else _PASSWORD_FIELD
        value = compiled(pattern).match(text, link.end())
        if not value or (link["spaced"] and value[0].startswith("--")):
            continue
        # No code looks like NAME=value at the start of a line.
        is_variable = is_setting and link["assigned"] == "=" and text[index + 1].isupper()
        if span := _judged(text, *value.span(), kind, is_eager, quoted, is_variable):
            covered = span[1]
            yield span
        elif len(value[0]) > _LOOKAHEAD:  # Judging each name inside it again would be too slow.
            covered = value.end()


def _names_a_credential(name: str, before: str, text: str, index: int) -> bool:
    qualifier = before[-20:].replace("_", "").replace("-", "")
    if qualifier.endswith(_PUBLIC_QUALIFIERS):
        return False
    if name != "key":
        return True
    is_in_capitals = text.startswith("KEY", index) and not before[-1:].isalnum()
    return is_in_capitals or qualifier.endswith(_KEY_QUALIFIERS)


def _is_linked(before: str, link: Match[str]) -> bool:
    """Return whether the text before the name fits the kind of link after it."""
    if link["default"] == "-":
        return before.rstrip(_NAME_CHARACTERS).endswith("${")
    if link["element"]:
        return before.rstrip(_NAME_CHARACTERS).endswith("<")
    if link["spaced"]:
        *_, previous, start = ["", *f"{before}.".split()]
        is_option = start.lstrip("\"'(`").startswith("-")
        return is_option or previous in _SETTERS
    return True


def _is_weak_clue(name: str, before: str, link: Match[str]) -> bool:
    """Return whether the value must look random even in a log."""
    if link["argument"]:  # A list of names looks like a call.
        return True
    if name == "authorization":
        return not link["scheme"]
    return name == "key" and not before.endswith(("_", "-")) and not before[-1:].isalnum()


def _starts_a_setting(before: str, name: str, link: Match[str]) -> bool:
    """Return whether the name starts a line of a settings file, so that no field follows."""
    line = before.rpartition("\n")[2]
    lead = line.rstrip(_NAME_CHARACTERS)
    if lead.strip() not in ("", "-", "export", "env"):
        return False
    # A plain `password=` may start a form's body or a line of a connection string.
    return line != lead or not name.isalpha() or " " in link[0] or name.isupper()


def _judged(
    text: str, start: int, end: int, kind: str, eager: bool, quoted: bool, is_variable: bool = False
) -> Span | None:
    """Return the span of the value without the punctuation after it, if it is a credential."""
    value = text[start:end]
    if not eager and "..." in value:
        return None  # It is a sample that was cut short.
    if not quoted:
        value = value.rstrip(";" if is_variable else ")}]>.,;")
    if is_credential(value, kind, eager, quoted or is_variable):
        return start, start + len(value), kind
    return None


def _fixed_forms(text: str, lower: str, eager: bool) -> Iterator[tuple[str, str]]:
    """Yield the kind and the pattern of each form that may occur. Group 1 captures the value."""
    if "bearer " in lower and (eager or _is_mentioned("bearer ", "secret", text, lower, eager)):
        yield "secret", f"bearer ({_KEY})"
    if 'bearer", "' in lower:
        yield "secret", f'bearer", "({_KEY})'
    if "auth=(" in lower or "basicauth(" in lower:
        yield "password", r"""auth=?\([^\n,()]{1,100}, ?["']([^\n"']{1,200})"""
    for call in _LOGIN_CALLS:
        if f"{call}(" in lower:  # The password is the last argument, after the user's name.
            yield "password", call + _LAST_ARGUMENT
    if "PASS=" in text:
        yield "password", rf"pass=(?<!\wpass=)[\"']?({_PASSWORD_FIELD})"
    if "machine " in lower and "login " in lower:  # This is the format of .netrc.
        yield "password", f"password ({_WHOLE_PASSWORD})"
    if "password '" in lower:  # This and the next are SQL.
        yield "password", r"password '([^\s']{1,200})'"
    if "identified " in lower:
        yield "password", r"identified (?:with \w{1,40} )?by '([^\n']{1,200})'"
    if "sig=" in lower and "sv=" in lower:  # This is an Azure shared access signature.
        yield "secret", f"sig=(?<=[?&]sig=)({_KEY})"
    if "@" in lower and _has_url_with_user(lower):
        yield "password", r"""://[^\s:/@"']{0,100}:([^\s/?"']{1,200})@"""


def _has_url_with_user(lower: str) -> bool:
    return any(
        count == _MAX_PRECHECKS or "@" in lower[index : index + _LOOKAHEAD].split(None, 1)[0]
        for count, index in enumerate(_occurrences(lower, "://"))
    )

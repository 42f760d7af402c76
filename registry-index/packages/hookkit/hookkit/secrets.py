"""Find credentials in text.

This runs on every tool call, so `re` is imported, and a pattern compiled, only once a look
at the words says that it may match. Each starts with a literal and is bounded, which keeps the scan
linear.
"""

from __future__ import annotations

from hookkit.spans import Span, masked, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from re import Match

LONGEST = 16_384  # of any one credential
_MAX_LOOKS = 200  # past so many mentions, a pattern is the quicker
_WORDS_AHEAD = 7  # from a name to its value, as in `"token" , "value" : "..."`
_DIGITS = frozenset("0123456789")
_BASE62 = "[A-Za-z0-9]"

# Kind, the prefix that its issuer gives it, and a pattern for the rest.
_TOKENS = (
    ("github-token", "gh", rf"[pousr]_{_BASE62}{{36,255}}"),
    ("github-token", "github_pat_", r"\w{60,255}"),
    ("gitlab-token", "gl", r"(?:pat|rt|dt)-[\w-]{20,300}(?:\.\w{2}\.\w{9})?"),
    ("aws-access-key", "AKIA", "[A-Z0-9]{16}"),
    ("aws-access-key", "ASIA", "[A-Z0-9]{16}"),
    ("google-api-key", "AIza", r"[\w-]{35}"),
    ("google-oauth-secret", "GOCSPX-", r"[\w-]{28}"),
    ("google-oauth-token", "ya29.", r"[\w.-]{50,2048}"),
    ("slack-token", "xox", r"[abeprs]-\d[A-Za-z0-9-]{20,250}"),
    ("slack-token", "xapp-", r"\d-[A-Za-z0-9-]{20,250}"),
    ("slack-webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[\w/]{40,120}"),
    ("discord-webhook", "discord.com/api/webhooks/", r"\d{17,20}/[\w-]{60,80}"),
    ("stripe-key", "sk_live_", f"{_BASE62}{{20,250}}"),
    ("stripe-key", "rk_live_", f"{_BASE62}{{20,250}}"),
    ("stripe-webhook-secret", "whsec_", f"{_BASE62}{{32,100}}"),
    ("anthropic-key", "sk-ant-", r"[a-z]{3,8}\d\d-[\w-]{40,250}"),
    ("openai-key", "sk-", rf"(?:(?:proj|svcacct|admin)-[\w-]{{40,250}}|{_BASE62}{{48}})"),
    ("openrouter-key", "sk-or-v1-", "[a-f0-9]{64}"),
    ("groq-key", "gsk_", f"{_BASE62}{{52}}"),
    ("xai-key", "xai-", f"{_BASE62}{{80}}"),
    ("supabase-token", "sbp_", "[a-f0-9]{40}"),
    ("npm-token", "npm_", f"{_BASE62}{{36}}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{50,1000}"),
    ("rubygems-key", "rubygems_", "[a-f0-9]{48}"),
    ("docker-token", "dckr_pat_", r"[\w-]{27,64}"),
    ("huggingface-token", "hf_", f"{_BASE62}{{34}}"),
    ("sendgrid-key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("shopify-token", "shpat_", "[a-fA-F0-9]{32}"),
    ("digitalocean-token", "dop_v1_", "[a-f0-9]{64}"),
    ("databricks-token", "dapi", "[a-f0-9]{32}"),
    ("vault-token", "hvs.", r"[\w-]{24,500}"),
    ("atlassian-token", "ATATT3", r"[\w=-]{100,300}"),
    ("linear-key", "lin_api_", f"{_BASE62}{{40}}"),
    ("age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    ("jwt", "eyJ", r"[\w-]{10,2000}\.eyJ[\w-]{10,12000}\.[\w-]{20,2000}"),
)
# Where the prefix alone is common in ordinary text, one of these must be there too.
_NEEDLES = {"gh": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), "gl": ("glpat-", "glrt-", "gldt-")}

# How the name of a credential ends, and what may stand between that name and its value.
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "_pwd", ";pwd", "_pass")
_KEY_NAMES = (
    *("secret", "token", "apikey", "api_key", "api-key", "accesskey", "access_key", "accountkey"),
    *("private_key", "subscription-key", "encryption_key", "signing_key", "master_key"),
    *("client-key-data", '"auth'),
)
# Any other name that ends in _KEY counts in capitals only, as a variable of the environment.
_ENVIRONMENT_KEY = "_key"
_ASSIGNED = (
    r"""(?:[_-]?(?:key(?:_base)?|string|value|prod(?:uction)?|staging|dev|live|v?\d))?"""
    r"""(?:\\?["'])?\]?(?:: ?str(?:ing)?)?"""
    r"""(?:,?\s{1,40}["']?value["']?)?"""  # the name and the value are two fields
    r"""[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}(?:\\?["'`])?"""
)
_KEY = r"""((?<=["'])[^\s"'\\]{1,4096}|[^\s"'`\\,;&<]{1,4096})"""
_PASSWORD = r"""((?<=["'])[^\n"'\\]{1,200}|(?:(?!</)[^\s"'`\\,;&]){1,200})"""
# Tokens that are positions or public ids. Masking one would break paging through results.
_HARMLESS = (
    *("page", "next", "continuation", "pagination", "cursor", "sync", "delta", "skip", "resume"),
    *("csrf", "xsrf", "publickey", "idempotency", "cancellation", "clientrequest", "public"),
    *("publishable", "cache", "primary", "partition", "sort", "site", "project", "gpg", "object"),
)
_PLACEHOLDER_WORDS = (
    *("example", "sample", "placeholder", "dummy", "fake", "your", "changeme", "change_me"),
    *("redacted", "xxxxx", "*****", "...", "00000000", "1234567", "abcdefg", "deadbeef"),
    *("abc123", "cgfzc3dvcm"),  # the second is "password" in base64
    "eyjzdwiioiixmjm0nty3odkw",  # {"sub":"1234567890", from the token in every JWT tutorial
)


_LEET = str.maketrans("@4$5301!", "aasseoii")
_TEST_PASSWORD_WORDS = ("passw", "secret", "secure", "test", "admin", "qwerty")


def find(text: str, *, key: str = "", eager: bool = False) -> list[Span]:
    """The credentials in `text`, which may be the value of `key` in JSON data.

    A value that only its name marks as a credential must also look random, unless `eager`.
    """
    if key:
        lead = f'{key}="'
        found = find(lead + text, eager=eager)
        return [(max(a - len(lead), 0), b - len(lead), k) for a, b, k in found if b > len(lead)]
    return merged([*_tokens(text), *_private_keys(text), *_named(text, eager)])


def mask(text: str, *, key: str = "", eager: bool = False, limit: int | None = None) -> str:
    """`text` without its credentials. A `limit` cuts it, and leaves no part of one at the cut."""
    searched = text if limit is None else text[: limit + LONGEST]
    return masked(text[:limit], find(searched, key=key, eager=eager))


def _matches(pattern: str, text: str) -> Iterator[Match[str]]:
    import re

    return re.finditer(pattern, text, re.ASCII)


def _may_start(text: str, needle: str, fit: Callable[[list[str]], bool]) -> bool:
    """Whether the words from some `needle` on could be a credential. Most mentions are not."""
    at = -1
    for _ in range(_MAX_LOOKS):
        if (at := text.find(needle, at + 1)) < 0:
            return False
        if fit(text[at : at + LONGEST].split(None, _WORDS_AHEAD)[:_WORDS_AHEAD]):
            return True
    return True


def _is_long(words: list[str]) -> bool:
    return len(words[0]) >= 20


def _assigns(words: list[str]) -> bool:
    return any("=" in word or ":" in word for word in words)


def _has_digits(words: list[str]) -> bool:
    return any(len(word) >= 8 and not _DIGITS.isdisjoint(word) for word in words)


def _tokens(text: str) -> Iterator[Span]:
    for kind, prefix, rest in _TOKENS:
        if any(_may_start(text, needle, _is_long) for needle in _NEEDLES.get(prefix, (prefix,))):
            literal = prefix.replace(".", r"\.")
            # At the start of a word, also after a written-out "\n", a %3D or a colour code.
            after = (rf"(?<={end}{literal})" for end in (r"\\[nrt]", "%..", r"[\d\[][mK]"))
            start = rf"{literal}(?:(?<!{_BASE62}{literal})|{'|'.join(after)})"
            for match in _matches(f"{start}{rest}(?!{_BASE62})", text):
                if not _is_placeholder(match[0][len(prefix) :]):
                    yield match.start(), match.end(), kind


def _private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" not in text:
        return
    # Code that only names the header has no key material after it. A key may lack its end line.
    pattern = (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?!-----)[\s\S]){0,200}?([A-Za-z0-9+/]{40,8000})"
        r"(?:(?:[^-]|-(?!----)){0,14000}-----END [A-Z0-9 ]{0,40}-----"
        r"|(?:(?:\s|\\[rn]){1,20}[A-Za-z0-9+/=]{16,100}){0,200})"
    )
    for match in _matches(pattern, text):
        if not _is_placeholder(match[1]):
            yield match.start(), match.end(), "private-key"


def _named(text: str, eager: bool) -> Iterator[Span]:
    """Values that only their place marks: an assignment, a flag, a header or a URL."""
    lower = text.encode("ascii", "replace").lower().decode()  # str.lower() may change the length
    for kind, pattern in _named_patterns(text, lower, eager):
        for match in _matches(pattern, lower):
            start, end = match.span(1)
            before = lower[max(match.start() - 20, 0) : match.start()]
            if before.replace("_", "").replace("-", "").endswith(_HARMLESS):
                continue
            if match[0].startswith(_ENVIRONMENT_KEY) and not text.startswith("_KEY", match.start()):
                continue
            quoted = lower[start - 1] in "\"'`"
            value = text[start:end] if quoted else text[start:end].rstrip(")}]>.")
            if _is_credential(value, kind, eager, quoted):
                yield start, start + len(value), kind


def _named_patterns(text: str, lower: str, eager: bool) -> Iterator[tuple[str, str]]:
    def named(name: str) -> bool:
        if eager and (f"-{name}" in lower or f"<{name}" in lower):  # a flag or a tag
            return True
        return _may_start(lower, name, _assigns if eager else _has_digits)

    groups = (("password", _PASSWORD_NAMES, _PASSWORD), ("secret", _KEY_NAMES, _KEY))
    for kind, names, value in groups:
        for name in names:
            if named(name):
                yield kind, rf"{name}(?:{_ASSIGNED}|(?<=-{name}) [\"']?|(?<=<{name})>){value}"
    if "_KEY" in text and named(_ENVIRONMENT_KEY):
        yield "secret", rf"{_ENVIRONMENT_KEY}{_ASSIGNED}(?:base64:)?{_KEY}"
    if "aws_secret_access_key " in lower:
        yield "secret", f"aws_secret_access_key {_KEY}"
    if "machine " in lower and "login " in lower:  # .netrc
        yield "password", f"password {_PASSWORD}"
    if "mysql" in lower and " -p" in lower:
        yield (
            "password",
            rf"""mysql(?:dump|admin)?(?: [^\s|;]{{1,100}}){{0,10}}? -p["']?{_PASSWORD}""",
        )
    if "bearer " in lower and (eager or named("bearer ")):
        yield "secret", f"bearer {_KEY}"
    if named("authorization"):
        yield "secret", f"authorization{_ASSIGNED}(?:basic|token) {_KEY}"
    if "sig=" in lower and "sv=" in lower:  # an Azure shared access signature
        yield "secret", f"sig=(?<=[?&]sig=){_KEY}"
    if _may_start(lower, "://", lambda words: "@" in words[0]):
        yield "password", r"""://[^\s:/@"']{0,100}:([^\s/?"',]{1,200})@"""
    if "curl " in lower and (" -u " in lower or " --user " in lower):
        yield "password", rf""" -(?:u|-user) ["']?[^\s:]{{1,100}}:{_PASSWORD}"""


def _is_credential(value: str, kind: str, eager: bool, quoted: bool) -> bool:
    if not value or value.startswith(("$", "{", "<", "%", "[", "(", "=")):
        return False  # a reference, a template or a mask
    if eager:
        return True
    if len(value) < (8 if kind == "password" else 16) or _is_placeholder(value):
        return False
    if value.startswith(("0x", "/", "./", "~/", "arn:", "sha256", "sha512", "pk_", "sk_test_")):
        return False  # an address, a path, a digest, or a key that opens nothing
    marks = (" ", "{", "://", "::", "->") + (() if quoted else ("(", "["))
    if any(mark in value for mark in marks) or not value.isascii():
        return False  # code or prose
    if kind == "password" and _is_test_password(value):
        return False
    return not _is_name(value, quoted) and _looks_random(value)


def _is_test_password(value: str) -> bool:
    plain = value.lower().translate(_LEET)
    return "12345" in value or any(word in plain for word in _TEST_PASSWORD_WORDS)


def _is_name(value: str, quoted: bool) -> bool:
    """Short pieces, as in k8s-tls-v2 or 5.0.2-rc.1; or code, as in args.db2_pwd."""
    pieces = value.replace("-", ".").replace("_", ".").split(".")
    if len(pieces) > 2 and value == value.lower() and max(map(len, pieces)) <= 5:
        return True
    owner, *fields = value.split(".")
    is_attribute = bool(fields) and all(f.isidentifier() and len(f) <= 16 for f in fields)
    return not quoted and is_attribute and owner.isalpha() and owner.islower()


def _is_placeholder(value: str) -> bool:
    lower = value.lower()
    return len(set(lower)) < 6 or any(word in lower for word in _PLACEHOLDER_WORDS)


def _looks_random(value: str) -> bool:
    """Letters and digits, of which too few spell words for a name or a phrase."""
    letters = sum(map(str.isalpha, value))
    if not letters or not any(map(str.isdigit, value)):
        return False
    if len(value) >= 20 and value.isalnum() and (value.islower() or value.isupper()):
        return True  # a name this long would show where its words meet
    words = (match[0].lower() for match in _matches("[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])", value))
    return sum(len(word) for word in words if _is_pronounceable(word)) < 0.7 * letters


def _is_pronounceable(word: str) -> bool:
    if not word.strip("abcdef"):  # hexadecimal
        return False
    shape = "".join("v" if letter in "aeiouy" else "c" for letter in word)
    return "v" in shape and "ccccc" not in shape

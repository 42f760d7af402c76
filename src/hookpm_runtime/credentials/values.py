"""Tells a credential from a placeholder, a name or code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

MIN_LENGTHS = {"password": 8, "secret": 16}
ELLIPSES = ("...", "\u2026")
_PLACEHOLDER_WORDS = (
    *("example", "sample", "placeholder", "dummy", "fake", "your", "changeme", "change_me"),
    *("redacted", "xxxxx", "*****", "...", "00000000", "1234567", "abcdefg", "deadbeef"),
    *("abc123", "cgfzc3dvcm"),  # The second is "password" in base64.
    "eyjzdwiioiixmjm0nty3odkw",  # The sample token in JWT tutorials contains this.
)
# This table undoes spellings such as P@ssw0rd.
_LEET = str.maketrans("@4$5301!", "aasseoii")
_TEST_PASSWORD_WORDS = ("passw", "secret", "secure", "test", "admin", "qwerty")


def compiled(pattern: str) -> Pattern[str]:
    """Return the pattern, compiled. This is where the detectors import `re`, which is slow."""
    import re

    return re.compile(pattern, re.ASCII)


def is_credential(value: str, kind: str, eager: bool, quoted: bool) -> bool:
    """Judge a value that its context marks as a credential. If it is `quoted`, it is not code."""
    if not value or _is_reference(value, eager):
        return False
    if eager:
        return True
    if len(value) < MIN_LENGTHS[kind] or is_placeholder(value):
        return False
    if value.startswith(("0x", "/", "./", "~/", "arn:", "sha256", "sha512", "pk_", "sk_test_")):
        return False  # It is an address, a path, a digest, or a public or test key.
    is_code_or_prose = any(mark in value for mark in (" ", "{", "://", "::", "->"))
    is_call_or_index = not quoted and ("(" in value or "[" in value)
    if is_code_or_prose or is_call_or_index or not value.isascii():
        return False
    if kind == "password" and _is_test_password(value):
        return False
    return not _is_name(value, quoted) and _looks_random(value)


def _is_reference(value: str, eager: bool) -> bool:
    """Return whether the value is a variable, a template or a mask."""
    if eager and value[0] == "$":  # A log must not keep a password such as $3cret!.
        return bool(compiled(r"\$(?:[{(]|\d$|[A-Za-z_][\w:.>$/-]*$)").match(value))
    return value.startswith(("$", "{", "<", "%", "[", "(", "="))


def is_phrase(value: str) -> bool:
    """Return whether the value is words with separators, such as put-the-key-in-here."""
    pieces = value.replace("-", " ").replace("_", " ").split()
    return len(pieces) > 2 and all(
        len(piece) <= 3 or (piece.isalpha() and (piece[1:].islower() or piece.isupper()))
        for piece in pieces
    )


def _is_test_password(value: str) -> bool:
    plain = value.lower().translate(_LEET)
    return "12345" in value or any(word in plain for word in _TEST_PASSWORD_WORDS)


def _is_name(value: str, quoted: bool) -> bool:
    """Return whether the value is a name such as k8s-tls-v2, or code such as args.db2_pwd."""
    pieces = value.replace("-", ".").replace("_", ".").split(".")
    if len(pieces) > 2 and value == value.lower() and max(map(len, pieces)) <= 5:
        return True
    owner, *fields = value.split(".")
    is_attribute = bool(fields) and all(name.isidentifier() and len(name) <= 16 for name in fields)
    return not quoted and is_attribute and owner.isalpha() and owner.islower()


def is_placeholder(value: str) -> bool:
    lower = value.lower()
    return len(set(lower)) < 6 or any(word in lower for word in _PLACEHOLDER_WORDS)


def _looks_random(value: str) -> bool:
    """Return whether the value mixes letters and digits, and is not mostly made of words."""
    letters = sum(map(str.isalpha, value))
    if not letters or not any(map(str.isdigit, value)):
        return False
    if len(value) >= 20 and value.isalnum() and (value.islower() or value.isupper()):
        return True  # A name this long would use case or separators between its words.
    camel_case_word = "[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])"
    words = (match[0].lower() for match in compiled(camel_case_word).finditer(value))
    return sum(len(word) for word in words if _is_pronounceable(word)) < 0.7 * letters


def _is_pronounceable(word: str) -> bool:
    if not word.strip("abcdef"):  # The letters are hexadecimal digits.
        return False
    # A word needs a vowel, and may not have five consonants in a row.
    shape = "".join("v" if letter in "aeiouy" else "c" for letter in word)
    return "v" in shape and "ccccc" not in shape

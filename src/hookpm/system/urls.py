"""Checks of whether a URL is safe to commit and to request."""

import re

LOOPBACK = r"http://(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
MAX_LENGTH = 4096
# A server follows a password's `@`, but not the `@` of a git ref or an npm name.
_AT_SERVER = r"@([\w.-]+:|(localhost|\[[\da-f:]+\]|\d+(\.\d+){3}|[\w.-]+\.[a-z]{2,})[:/])"
# These are compiled on first use, because every command imports this module.
_CREDENTIALS = (
    r"https?://([^/]*@|.*[?#])"  # A token is often put in the user name or in the query.
    r"|(://|^)[^/@:\[]*:(?!\d*/|\\).*@"  # A password may contain a slash.
    # Before that slash may be nothing, or digits that look like a port. A name without a dot is
    # then taken for a user, if a server follows.
    r"|https?://[^/@:\[]+:/.*@"
    rf"|(://(?!localhost:)[\w%-]+:\d*|https?://(?!localhost/)[\w%-]+)/.*{_AT_SERVER}"
)
_LOGIN_WITHOUT_SCHEME = rf"[^/:\s]+:(?![\\/]).*{_AT_SERVER}"
# A URL that was read as a path has lost one of its two slashes.
_URL_IN_TEXT = r"(?<=[a-z]{2}:)(//?)(\S+)"


def has_credentials(url: str) -> bool:
    """Return whether a URL may contain a password or a token. An SSH user name is no secret."""
    return bool(re.search(_CREDENTIALS, url[:MAX_LENGTH], re.IGNORECASE))


def starts_with_login(text: str) -> bool:
    """Return whether a text that need not be a URL starts as `user:password@server/` does."""
    return bool(re.match(_LOGIN_WITHOUT_SCHEME, text[:MAX_LENGTH], re.IGNORECASE))


def hide_credentials(text: str) -> str:
    """Return a message with `***` in place of the login in each URL."""

    def hide(match: re.Match[str]) -> str:
        slashes, rest = match.groups()
        # The user `git` is no secret.
        if "@" in rest and has_credentials(f"https://{rest.removeprefix('git@')}"):
            return f"{slashes}***@{rest.rpartition('@')[2]}"
        return match[0]

    return re.sub(_URL_IN_TEXT, hide, text, flags=re.IGNORECASE)


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_secure(url: str) -> bool:
    """Return whether a URL uses HTTPS, or plain HTTP that never leaves this machine."""
    return url.lower().startswith("https://") or bool(re.match(f"(?i){LOOPBACK}(/|$)", url))

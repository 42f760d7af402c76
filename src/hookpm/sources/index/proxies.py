"""Choose the proxy for a URL from the environment, by the rules of curl and so of git.

httpx's own choice fails on an IPv6 range in NO_PROXY, ignores an IPv4 range, and rejects a proxy
that it would never have used.
"""

import ipaddress
import re
from urllib.parse import urlsplit

from hookpm.errors import HookpmError
from hookpm.sources.index.credentials import origin

_SCHEMES = ("http", "https", "socks5", "socks5h")
_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]{1,5})")


def for_url(url: str) -> str | None:
    """Return the URL of the proxy to use, which may hold a password, or None to use no proxy."""
    from urllib.request import getproxies

    scheme, host, port = origin(url)
    if scheme == "http":  # Plain HTTP is for loopback, and a proxy would see the token.
        return None
    settings = getproxies()
    kind = "https" if settings.get("https") else "all"
    entries = settings.get("no", "").lower().replace(",", " ").split()
    if not settings.get(kind) or any(_exempts(entry, host, port) for entry in entries):
        return None
    return _checked(settings[kind].strip(), f"{kind.upper()}_PROXY")


def address(proxy: str) -> str:
    """Return a proxy's host and port, without its password."""
    return urlsplit(proxy).netloc.rpartition("@")[2]


def _exempts(entry: str, host: str, port: int) -> bool:
    """Return whether an entry of NO_PROXY covers a server. A malformed one covers none."""
    if entry == "*":
        return True
    entry = entry.removeprefix("https://").rstrip("/")
    if match := _WITH_PORT.fullmatch(entry):
        if int(match[2]) != port:
            return False
        entry = match[1]
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(f".{entry.lstrip('*').strip('.')}")
    try:
        return ip in ipaddress.ip_network(re.sub(r"[][]", "", entry), strict=False)
    except ValueError:
        return False


def _checked(proxy: str, variable: str) -> str:
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    proxy = re.sub(r"^socks:", "socks5:", proxy)  # GNOME exports this spelling.
    try:
        parts = urlsplit(proxy)
        # A password with a `/`, `?` or `#` would leave its first part in place of the port.
        is_url = bool(parts.hostname) and parts.port != 0 and not re.search("://.*[/?#].*@", proxy)
    except ValueError:
        is_url = False
    if not (is_url and proxy.isprintable() and parts.scheme in _SCHEMES):
        raise HookpmError(
            f"{variable} is not the URL of an http, https or socks5 proxy.",
            "Use a URL such as socks5://proxy:1080, and percent-encode any password in it.",
        )
    return proxy

"""Read an index's files over HTTP. Cached copies are revalidated with conditional requests."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import quote

from hookpm.errors import HookpmError
from hookpm.sources import network
from hookpm.sources.cache import Cache
from hookpm.sources.index import layout, proxies
from hookpm.sources.index.credentials import authorization, origin, token_variable
from hookpm.sources.index.files import IsFresh, Parse, T
from hookpm.sources.index.transfer import Client, Response
from hookpm.system import urls

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 3
MAX_WAIT = 30  # If the server asks for a longer wait, in seconds, the command fails instead.
MAX_REDIRECTS = 5
_NOT_FOUND = (404, 410, 451)
_TRANSIENT = (408, 429, 500, 502, 503, 504)


class WebFiles:
    def __init__(
        self, url: str, cache: Cache, offline: bool, progress: Callable[[str], None]
    ) -> None:
        self.location = url.rstrip("/")
        self._cache = cache
        self._offline = offline
        self._progress = progress
        self._client = Client(progress)

    def close(self) -> None:
        self._client.close()

    def load(self, path: str, parse: Parse[T], is_fresh: IsFresh | None = None) -> T:
        url = f"{self.location}/{quote(path)}"
        metadata, body = self._cache.page(url) or ({}, b"")
        if metadata:
            age = time.time() - float(metadata["time"])
            if self._offline or (is_fresh and is_fresh(body, age)):
                return parse(None if "absent" in metadata else body)
        conditions = {"If-None-Match": metadata["etag"]} if "etag" in metadata else {}
        if "last-modified" in metadata:
            conditions["If-Modified-Since"] = metadata["last-modified"]
        # These files can change, so a CDN must revalidate its copy with the origin.
        headers = {**conditions, "Cache-Control": "max-age=0"}
        response = self._get(url, layout.MAX_FILE_BYTES, headers)
        if response.status in _NOT_FOUND:
            metadata, body = {"absent": ""}, b""
        elif response.status == 200:
            metadata, body = _cache_validators(response.headers), response.body
        # A login page or an empty answer raises here, and so never replaces the cached copy.
        parsed = parse(None if "absent" in metadata else body)
        if response.status != 304 or is_fresh:
            self._cache.put_page(url, body, {**metadata, "time": str(time.time())})
        return parsed

    def download(self, path: str, limit: int) -> bytes | None:
        url = f"{self.location}/{quote(path)}"
        response = self._get(url, limit, {"Accept-Encoding": "identity"})
        return response.body if response.status == 200 else None

    def _get(self, url: str, limit: int, headers: dict[str, str]) -> Response:
        """Send a GET request, and retry it after a transient failure."""
        if self._offline:
            raise network.offline_error(url)
        import httpx

        is_conditional = "If-None-Match" in headers or "If-Modified-Since" in headers
        for attempt in range(1, ATTEMPTS + 1):
            self._progress(f"Downloading {url}")
            wait = 0.25 * attempt**2
            hint = _connection_hint(url)
            try:
                response = self._get_following_redirects(url, limit, headers)
            except httpx.TimeoutException:
                cause = f"timed out after {network.timeout():g} s"
            except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
                cause = str(error).rstrip(".") or type(error).__name__
                if _is_certificate_error(error):
                    hint = "If your organisation has its own CA, set SSL_CERT_FILE to its file."
                    break
            else:
                if response.status in (200, *_NOT_FOUND) or (
                    response.status == 304 and is_conditional
                ):
                    return response
                cause = f"HTTP {response.status} {httpx.codes.get_reason_phrase(response.status)}"
                wait = max(wait, _retry_after(response.headers))
                hint = self._hint(response)
                if response.status not in _TRANSIENT or wait > MAX_WAIT:
                    break
            if attempt < ATTEMPTS:
                self._progress(f"Retrying {url} ({cause})")
                time.sleep(wait)
        raise HookpmError(f"Cannot download {url}: {cause.strip()}.", hint)

    def _get_following_redirects(self, url: str, limit: int, headers: dict[str, str]) -> Response:
        """Follow redirects here, to check each URL and keep tokens from other origins."""
        original_url = url
        for _ in range(MAX_REDIRECTS + 1):
            credentials = authorization(url) if origin(url) == origin(original_url) else {}
            response = self._client.get(url, {**headers, **credentials}, limit, original_url)
            if response.redirect is None:
                return response
            url = response.redirect
            downgraded = original_url.lower().startswith("https:") and url.startswith("http:")
            if downgraded or not urls.is_secure(url):
                hint = "Ask the server's owner to redirect only to https:// addresses."
                raise HookpmError(f"{original_url} redirects to an address without TLS.", hint)
        hint = "Check the registry's location. It may be redirecting to a login page."
        raise HookpmError(f"{original_url} redirects more than {MAX_REDIRECTS} times.", hint)

    def _hint(self, response: Response) -> str:
        if response.status in (401, 403):
            variable = token_variable(self.location)
            if authorization(self.location):
                return f"The server rejected the credentials. Check {variable} or ~/.netrc."
            return f"Set {variable} to a token, or add a login to ~/.netrc."
        if wait := _retry_after(response.headers):
            return f"The server asks you to try again in {wait:.0f} s."
        return "Try again later, or add --offline to use the cache."


def _connection_hint(url: str) -> str:
    proxy = proxies.for_url(url)
    suspect = f"the proxy {proxies.address(proxy)} and NO_PROXY" if proxy else "the connection"
    return f"Check {suspect}, or add --offline to use the cache."


def _is_certificate_error(error: BaseException | None) -> bool:
    """Return whether a TLS certificate check is among the causes that httpx has wrapped."""
    import ssl

    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return True
        error = error.__cause__ or error.__context__
    return False


def _cache_validators(headers: "httpx.Headers") -> dict[str, str]:
    """Return the header with which to revalidate a response: its ETag or else its date."""
    # Servers derive both from the file's modification time in whole seconds. A file that was
    # modified this recently could change again and keep the same validator.
    if _header_time(headers, "date") - _header_time(headers, "last-modified") < 2:
        return {}
    for name in ("etag", "last-modified"):
        if name in headers and headers[name].isascii():
            return {name: headers[name]}
    return {}


def _header_time(headers: "httpx.Headers", name: str) -> float:
    """Return a date header as Unix time. A bad `date` counts as now, and any other as 1970."""
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(headers.get(name, "")).timestamp()
    except (ValueError, OverflowError):
        return time.time() if name == "date" else 0


def _retry_after(headers: "httpx.Headers") -> float:
    """Return how many seconds the server asks the client to wait."""
    text = headers.get("retry-after", "")
    if text.isdecimal():
        return float(text)
    return max(0, _header_time(headers, "retry-after") - time.time())

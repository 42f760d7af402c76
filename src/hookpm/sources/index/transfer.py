"""Send one HTTP request, within one time limit for all its stages."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from hookpm.errors import HookpmError
from hookpm.sources import network
from hookpm.sources.index import layout, proxies

if TYPE_CHECKING:
    import ssl

    import httpx

MIN_BYTES_PER_SECOND = 1024
_PROGRESS_SECONDS = 0.25


class Response(NamedTuple):
    status: int
    headers: "httpx.Headers"
    body: bytes
    redirect: str | None = None


class Client:
    """Keeps connections open between requests. Threads may share it."""

    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress
        self._lock = threading.Lock()
        self._by_proxy: dict[str | None, httpx.Client] = {}

    def close(self) -> None:
        for client in list(self._by_proxy.values()):
            client.close()

    def get(self, url: str, headers: dict[str, str], limit: int, name: str) -> Response:
        """Raise an `httpx.HTTPError` if the request fails. Messages call the file `name`.

        A socket's timeout restarts with each byte, so a server or a proxy that sends one now and
        then never triggers it. Nor does it cover a name lookup or the SOCKS handshake. The request
        therefore runs in a thread, which is abandoned when it falls behind.
        """
        import httpx

        client, body = self._connect(proxies.for_url(url)), bytearray()
        result: Future[Response] = Future()

        def run() -> None:
            try:
                result.set_result(_receive(client, url, headers, body, limit, name))
            except Exception as error:
                # httpx wraps every error but those of its SOCKS library.
                if type(error).__module__.startswith("socksio"):
                    error = httpx.ProxyError("the proxy does not speak SOCKS5")
                result.set_exception(error)

        # Connecting may take one timeout, and the first answer another.
        deadline = time.monotonic() + 2 * network.timeout()
        threading.Thread(target=run, daemon=True).start()
        while not wait([result], _PROGRESS_SECONDS).done:
            if time.monotonic() > deadline + len(body) / MIN_BYTES_PER_SECOND:
                failure = httpx.ReadError if body else httpx.ReadTimeout
                raise failure("the transfer is slower than 1 kB/s")
            if len(body) >= 2**20:
                self._progress(f"Downloading {name} ({len(body) >> 20} MiB)")
        return result.result()

    def _connect(self, proxy: str | None) -> "httpx.Client":
        import httpx

        with self._lock:
            if proxy not in self._by_proxy:
                # The trusted CAs apply to an https:// proxy too. httpx refuses them for another.
                context = self._trusted if proxy and proxy.lower().startswith("https:") else None
                self._by_proxy[proxy] = httpx.Client(
                    verify=self._trusted,
                    proxy=httpx.Proxy(proxy, ssl_context=context) if proxy else None,
                    trust_env=False,
                    timeout=network.timeout(),
                    headers={"User-Agent": "hookpm"},
                )
            return self._by_proxy[proxy]

    @cached_property
    def _trusted(self) -> "ssl.SSLContext":
        import httpx

        try:
            # The system's store has an organisation's own CAs. The bundle of httpx covers systems
            # that have no store.
            trusted = httpx.create_ssl_context()
            if not os.environ.get("SSL_CERT_FILE"):
                trusted.load_default_certs()
        except OSError as error:
            message = f"Cannot load the CA certificates: {error.strerror}."
            raise HookpmError(message, "Check SSL_CERT_FILE and SSL_CERT_DIR.") from None
        return trusted


def _receive(
    client: "httpx.Client",
    url: str,
    headers: dict[str, str],
    body: bytearray,
    limit: int,
    name: str,
) -> Response:
    """Send the request. `body` grows as the answer arrives."""
    # Some servers label a .tar.gz "Content-Encoding: gzip". It must not be decompressed, because
    # the index has the hash of the compressed bytes.
    keep_encoding = headers.get("Accept-Encoding") == "identity"
    with client.stream("GET", url, headers=headers) as stream:
        if stream.next_request:
            return Response(stream.status_code, stream.headers, b"", str(stream.next_request.url))
        for chunk in stream.iter_raw() if keep_encoding else stream.iter_bytes():
            body += chunk
            layout.check_size(len(body), limit, name)
        return Response(stream.status_code, stream.headers, bytes(body))

"""Listens on an address and serves the routes until the process gets a signal."""

import asyncio
import gc
import ipaddress
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from hookpm.errors import Hint, HookpmError
from hookpm.serve.app import Service
from hookpm.serve.connections import Server
from hookpm.serve.pool import NoAnswer

# This exceeds load balancers' idle timeouts. If the server closed first, a request could be lost.
KEEP_ALIVE_SECONDS = 620


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    behind_proxy: bool = False


def run(service: Service, address: Address, ready: Callable[[str], None]) -> None:
    """`ready` gets the URL once requests can be answered."""
    gc.set_threshold(2000)  # `main` has turned collection down, which suits only a short command.
    config = uvicorn.Config(
        service.app(),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=int(service.seconds) + 1,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.key,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise HookpmError(
            f"{address.certificate} cannot be used for TLS.",
            "Pass a PEM certificate with --tls-cert, and its unencrypted key with --tls-key.",
        ) from None
    with _listen(address) as listener:
        host = f"[{address.host}]" if ":" in address.host else address.host
        url = f"http{'s' if address.certificate else ''}://{host}:{listener.getsockname()[1]}"
        asyncio.run(_serve(service, config, listener, lambda: ready(url)))


async def _serve(
    service: Service, config: uvicorn.Config, listener: socket.socket, ready: Callable[[], None]
) -> None:
    try:
        async with asyncio.timeout(60):
            await service.pool.start()
    except (NoAnswer, TimeoutError) as error:
        message = f"{str(error) or 'The handlers took more than a minute to import'}."
        raise HookpmError(message, Hint("Fix the package, or run", "disable NAME")) from None
    try:
        ready()
        await Server(config, listener, service.pool.descriptors).serve([])
    finally:
        await service.pool.stop()


def _listen(address: Address) -> socket.socket:
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        family, *_, socket_address = min(found, key=lambda item: item[0])  # IPv4 sorts first.
        protected = address.certificate or address.behind_proxy
        if not (protected or ipaddress.ip_address(socket_address[0]).is_loopback):
            raise HookpmError(
                f"Listening on {address.host} would send the token and the payloads unencrypted.",
                "Add --tls-cert and --tls-key, or --behind-proxy if a proxy handles TLS.",
            )
        listener = socket.create_server(socket_address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        message = f"Cannot listen on {address.host} port {address.port}: {error}."
        raise HookpmError(message, "Choose another address with --host or --port.") from None
    # Without this, an answer's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

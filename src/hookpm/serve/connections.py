"""Accept connections, and close the least useful one when there are too many.

uvicorn accepts without limit, and keeps a silent connection for ever. Anyone who can reach the port
could then use up the file descriptors, which the callers and the workers need.
"""

import asyncio
import contextlib
import logging
import socket
import sys
from collections.abc import Iterator

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

_log = logging.getLogger(__name__)

MAX_CONNECTIONS = 4096
_BATCH = 16  # Open connections get their turn after this many have been accepted.
# These are for the process's own files, and for connections that take a few turns to close.
_SPARE_DESCRIPTORS = 32 + 6 * _BATCH


class Table:
    """The open connections, by how much they matter. In each group the oldest comes first."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.anonymous: dict[Connection, None] = {}  # These have not sent the token yet.
        self.idle: dict[Connection, None] = {}
        self.busy: dict[Connection, None] = {}

    def add(self, connection: "Connection") -> None:
        """Add a new connection. Anonymous ones get a quarter of the room, and no more."""
        self.anonymous[connection] = None
        if len(self.anonymous) > self.limit // 4:
            _log.warning(f"Closed a connection: over {self.limit // 4} have not sent the token.")
            next(iter(self.anonymous)).close()
        elif len(self.anonymous) + len(self.idle) + len(self.busy) > self.limit:
            _log.warning(f"Closed a connection: the limit of {self.limit} was reached.")
            next(iter(self.idle or self.anonymous)).close()

    def remove(self, connection: "Connection") -> bool:
        """Return whether the connection was still open."""
        for group in (self.anonymous, self.idle, self.busy):
            if connection in group:
                del group[connection]
                return True
        return False


class Connection:
    """One caller's socket. A route finds it in `request.state.connection`."""

    def __init__(self, table: Table, accepted: socket.socket) -> None:
        self._table = table
        self.socket = accepted

    def trust(self) -> None:
        """Record that the caller has sent the token."""
        self._move_to(self._table.idle)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """Keep the connection open while a request is handled."""
        self._move_to(self._table.busy)
        try:
            yield
        finally:
            self._move_to(self._table.idle)

    def close(self) -> None:
        self._table.remove(self)
        # asyncio then sees the end of the stream and frees the socket, even amid a TLS handshake.
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def _move_to(self, group: dict["Connection", None]) -> None:
        if self._table.remove(self):
            group[self] = None


class _Protocol(H11Protocol):
    def connection_lost(self, exc: Exception | None) -> None:
        self.app_state["connection"].close()
        super().connection_lost(exc)


class Server(uvicorn.Server):
    """Serves `listener`. `reserved` is the number of file descriptors that the workers need."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, reserved: int) -> None:
        super().__init__(config)
        self._listener = listener
        self._table = Table(_connection_limit(reserved + _SPARE_DESCRIPTORS))
        self._tasks: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        self._listener.close()
        for connection in list(self._table.anonymous):
            connection.close()
        await super().shutdown(sockets)

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            for _ in range(_BATCH):
                try:
                    accepted, _address = await loop.sock_accept(self._listener)
                except OSError as error:
                    _log.warning(f"Cannot accept a connection: {error.strerror}.")
                    await asyncio.sleep(0.05)
                    continue
                connection = Connection(self._table, accepted)
                self._table.add(connection)
                task = asyncio.create_task(self._attach(connection))
                self._tasks.add(task)  # asyncio keeps only a weak reference.
                task.add_done_callback(self._tasks.discard)
            await asyncio.sleep(0)

    async def _attach(self, connection: Connection) -> None:
        """Complete the TLS handshake, if any, and hand the connection to uvicorn."""
        try:
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: _Protocol(self.config, self.server_state, {"connection": connection}),
                connection.socket,
                ssl=self.config.ssl,
            )
        except OSError as error:
            # The traceback is in a reference cycle with the handshake's buffer of 256 KiB.
            error.__traceback__ = None
            connection.close()


def _connection_limit(reserved: int) -> int:
    """Raise the limit on open files as far as is needed. Return how many connections fit in it."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + reserved
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    limit = max(allowed - reserved, 8 * _BATCH)
    if limit < MAX_CONNECTIONS:
        _log.warning(f"Only {limit} connections fit in {allowed} open files. Raise `ulimit -n`.")
    return limit

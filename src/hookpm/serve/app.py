"""The HTTP routes."""

import asyncio
import hmac
import logging
from collections.abc import Collection
from dataclasses import dataclass

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hookpm.serve import openapi
from hookpm.serve.pool import NoAnswer, Pool
from hookpm_runtime import deny, dialects
from hookpm_runtime.dialects import studio
from hookpm_runtime.events import DENYING_EVENTS
from hookpm_runtime.masking import withhold

_log = logging.getLogger(__name__)

MAX_BODY_BYTES = 16 * 2**20
MAX_BUFFERED_BYTES = 256 * 2**20  # This limits all open requests together.
# The keys are in lower case. A 404 would skip the hooks, so case and stray slashes are ignored.
ROUTES = {
    **{f"studio/{key}": ("studio", key) for key in studio.EVENT_KEYS.values()},
    **{f"copilot/{key.lower()}": ("copilot", key) for key in reversed(openapi.COPILOT_KEYS)},
}


@dataclass
class Service:
    pool: Pool
    token: str
    seconds: float
    masked_events: Collection[str] = ()  # A masker runs on these events.
    buffered: int = 0  # The size of all open requests' bodies.

    def app(self) -> Starlette:
        routes = [
            Route("/health", self.health),
            Route("/openapi.json", self.description),
            Route("/{route:path}", self.hook, methods=["POST"]),
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _http_error})

    async def health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def description(self, request: Request) -> Response:
        self._authenticate(request)
        return JSONResponse(openapi.describe(str(request.base_url)))

    async def hook(self, request: Request) -> Response:
        self._authenticate(request)
        route = request.path_params["route"].strip("/").lower()
        if route not in ROUTES:
            _log.warning("An authenticated request used a route that does not exist.")
            raise HTTPException(404, "No such event. /openapi.json lists the routes.")
        host, key = ROUTES[route]
        try:
            with request.state.connection.busy():
                answer, failures = await self._run_hooks(request, host, key)
        except NoAnswer as error:
            _log.warning(f"/{host}/{key}: {error.summary}.")
            return _failure_response(host, key, error, self.masked_events)
        for failure in failures:
            _log.warning(f"/{host}/{key}: {failure.strip()}.")
        return Response(answer, media_type="application/json")

    def _authenticate(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_valid = hmac.compare_digest(token.strip().encode(), self.token.encode())
        if not (is_valid and scheme.lower() == "bearer"):
            detail = "Send the header 'Authorization: Bearer <token>'."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        request.state.connection.trust()

    async def _run_hooks(self, request: Request, host: str, key: str) -> tuple[bytes, list[str]]:
        body, rejection = bytearray(), None
        try:
            async with asyncio.timeout(self.seconds):
                # A rejected body is still read to its end, or the client would miss the deny.
                async for chunk in request.stream():
                    rejection = rejection or self._size_error(len(body) + len(chunk))
                    if rejection:
                        self.buffered -= len(body)
                        body.clear()
                    else:
                        self.buffered += len(chunk)
                        body += chunk
                if rejection:
                    raise rejection
                return await self.pool.run_hooks(host, key, bytes(body))
        except TimeoutError:
            raise NoAnswer(504, f"The hooks did not answer within {self.seconds:g} s") from None
        except ClientDisconnect:
            raise NoAnswer(400, "The client disconnected") from None
        except OSError as error:
            raise NoAnswer(503, f"No worker could be started ({error.strerror})") from None
        finally:
            self.buffered -= len(body)

    def _size_error(self, size: int) -> NoAnswer | None:
        if size > MAX_BODY_BYTES:
            return NoAnswer(413, f"The request is over the limit of {MAX_BODY_BYTES >> 20} MiB")
        # Small requests, which are nearly all, are never rejected.
        if self.buffered > MAX_BUFFERED_BYTES and size > 2**16:
            return NoAnswer(503, "The server is handling too many large requests")
        return None


def _failure_response(host: str, key: str, error: NoAnswer, masked: Collection[str]) -> Response:
    """A caller may ignore an HTTP error, so a call is denied and unmasked text is withheld."""
    dialect = dialects.get(host)
    name = dialect.event_name(key)
    if name in DENYING_EVENTS:
        answer = deny(f"hookpm could not check this call, so it is denied. {error}.")
    elif name in masked:
        answer = withhold(dialect, dialect.empty_event(name), f"{error.summary}.")
    else:
        return JSONResponse({"error": f"{error}."}, error.status)
    return JSONResponse(dialect.write_answer(dialect.empty_event(name), answer))


async def _http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)

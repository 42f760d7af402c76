"""`hookpm serve`."""

import json
import logging
import os
import re
import signal
import sys
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from hookpm.cli import options, output
from hookpm.errors import HookpmError

STRONG_TOKEN_LENGTH = 16
_MAKE_TOKEN = 'Generate a token with: python -c "import secrets; print(secrets.token_urlsafe())"'


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free port.")
    ] = 8787,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The network address to listen on.")
    ] = "127.0.0.1",
    tls_cert: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="The TLS certificate chain, in PEM format."),
    ] = None,
    tls_key: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="The certificate's private key."),
    ] = None,
    behind_proxy: Annotated[
        bool,
        typer.Option(
            "--behind-proxy",
            help="Allow plain HTTP on any address. Use it only if a proxy handles TLS.",
        ),
    ] = False,
    timeout: Annotated[
        int, typer.Option(min=1, max=3600, help="The time limit for a request, in seconds.")
    ] = 20,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="The maximum number of worker processes.")
    ] = 32,
    openapi: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Print the OpenAPI description for a server at URL, and exit."
        ),
    ] = None,
    user: options.User = False,
    policy: options.Policy = False,
) -> None:
    """Serve the installed hooks over HTTP, for Copilot Studio and Copilot's http hooks.

    Callers must send the value of HOOKPM_SERVE_TOKEN as a bearer token.

    \b
    Examples:
    hookpm serve --port 8787
    hookpm serve --openapi https://hooks.example.com > connector.json
    """
    if openapi is not None:
        from hookpm.serve.openapi import describe

        output.say(json.dumps(describe(openapi), indent=2))
        return
    if tls_key and not tls_cert:
        raise typer.BadParameter("--tls-key requires --tls-cert.")
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise HookpmError(
            "The server's optional dependencies are not installed.",
            'In your clone of hookpm, run: pip install ".[serve]"',
        )
    from hookpm.serve import server, snapshot
    from hookpm.serve.app import Service
    from hookpm.serve.log import BoundedLog
    from hookpm.serve.pool import TOKEN_VARIABLE, Pool

    token, scope = _token(TOKEN_VARIABLE), options.scope(user, policy)
    # uvicorn raises the signal again after it stops. Exiting normally lets the snapshot be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with snapshot.verified(scope) as served:
        if served.skipped:
            output.warn(
                f"Skipping packages that do not set remote = true: {', '.join(served.skipped)}."
            )
        pool = Pool(served.folder, scope.base, workers)
        masked_events = {step.hook.event for step in served.steps if step.hook.masker}
        service = Service(pool, token, timeout, masked_events)
        logging.getLogger().addHandler(BoundedLog(output.warn))

        def ready(url: str) -> None:
            for event, steps in groupby(served.steps, key=lambda step: step.hook.event):
                output.say(f"{event}: {', '.join(step.id for step in steps)}", err=True)
            output.say(f"Listening on {url}")

        server.run(service, server.Address(host, port, tls_cert, tls_key, behind_proxy), ready)


def _token(variable: str) -> str:
    """Return the bearer token from the environment. Raises if it is missing or malformed."""
    token = os.environ.get(variable, "").strip()
    if not token:
        raise HookpmError(f"{variable} is not set. The server requires a token.", _MAKE_TOKEN)
    if not re.fullmatch("[!-~]+", token):
        raise HookpmError(f"{variable} contains a space or a non-ASCII character.", _MAKE_TOKEN)
    if len(token) < STRONG_TOKEN_LENGTH:
        output.warn(f"{variable} is too short to be safe. {_MAKE_TOKEN}")
    return token

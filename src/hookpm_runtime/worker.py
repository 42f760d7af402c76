"""A worker process of `hookpm serve`, which answers one request at a time.

Each message, in either direction, is a line of JSON with a `size`, then that many bytes. Any
release of hookpm may be at the other end, so messages can only gain keys.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import dialects
from .chain import Runner
from .decisions import effect
from .events import DENYING_EVENTS
from .quick_json import without_boms
from .recorder import record
from .timeouts import for_main_thread

STEPS = "served.json"


def message(head: dict[str, Any], body: bytes = b"") -> bytes:
    return json.dumps({**head, "size": len(body)}).encode() + b"\n" + body


def _load(runner: Runner) -> str:
    """Import every handler. Return what went wrong, if anything did."""
    for step in runner.steps:
        try:
            if "handler" in step:
                runner.handler(step)
            if "masker" in step:
                runner.handler(step, "masker")
        except BaseException as failure:
            error = failure.__cause__ or failure
            return f"{step['id']} cannot be imported: {type(error).__name__}: {str(error)[:500]}"
    return ""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key: a guard would check its last value, and the tool may use the first."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a JSON object has a duplicate key")
    return found


def _parse_strictly(body: bytes) -> Any:
    payload = json.loads(body, object_pairs_hook=_unique_keys)
    for key in ("parameters", "toolArgs", "tool_input"):
        if isinstance(payload, dict) and isinstance(payload.get(key), str):
            with suppress(json.JSONDecodeError):  # A patch is plain text.
                json.loads(payload[key], object_pairs_hook=_unique_keys)
    return payload


def _answer(runner: Runner, root: str, host: str, key: str, body: bytes) -> bytes:
    try:
        name, body = dialects.get(host).event_name(key), without_boms(body)
        payload = _parse_strictly(body) if name in DENYING_EVENTS else json.loads(body)
        # The payload's form depends on the caller's hook file, not on the route's spelling.
        is_pascal = host == "copilot" and dialects.of_caller(host, key, payload).name != host
        dialect = dialects.get("copilot_pascal" if is_pascal else host)
        dialect.read_payload(name, payload)  # The runner reports this only if a guard is installed.
    except (ValueError, RecursionError) as error:
        return message({"problem": f"The request cannot be read: {str(error)[:200]}"})
    outcome = runner.run(dialect, name, payload, root=root, remote=True)
    if any(result.is_notable for result in outcome.results):
        record(runner, dialect, outcome, root, "repository")
    # A failure's description may quote the payload, so only its type goes to the log.
    failures = [f"{r.step} failed with {r.error_type}" for r in outcome.results if r.failure]
    failures += [
        f"{r.step} (report-only) would {effect(r.unenforced, is_masker=r.is_masker)} this"
        for r in outcome.results
        if r.unenforced
    ]
    return message({"failures": failures}, json.dumps(outcome.output, allow_nan=False).encode())


def main(folder: str, root: str) -> None:
    """Serve the packages and the STEPS file in `folder`. `root` is the project's root."""
    # A handler that prints or reads must not reach the pipes, nor the server's log.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    steps = json.loads(Path(folder, STEPS).read_bytes())
    runner = Runner(steps, lambda _, name: os.path.join(folder, name), for_main_thread)
    answers.write(message({"problem": _load(runner)}))
    answers.flush()
    for head in map(json.loads, requests):
        answers.write(_answer(runner, root, head["host"], head["key"], requests.read(head["size"])))
        answers.flush()

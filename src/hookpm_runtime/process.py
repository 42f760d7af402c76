"""The life of one hook process: a payload on stdin, and nothing but the answer on stdout."""

from __future__ import annotations

import atexit
import faulthandler
import json
import os
import sys

from . import dialects
from .chain import REFUSALS, Runner
from .timeouts import for_main_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(vendor: str, installed: dict[str, Any], arguments: list[str]) -> None:
    if len(arguments) < 2:
        sys.exit("usage: run.py HOST EVENT [STEP-ID ...] < payload")
    host, key, *ids = arguments
    answers = os.fdopen(os.dup(1), "wb")  # not inherited
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    leave = _catch_hard_exits()

    try:
        payload = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        payload = error
    name = dialects.get(host).event_named(key, payload)
    dialect = dialects.of_caller(host, key, payload)
    # A caller that read another host's file, and has entries of its own, gets no second run.
    repeated = dialect.host != host and dialect.host in installed.get("hosts", ())

    runner = Runner(vendor, [] if repeated else installed["steps"], for_main_thread)
    steps = runner.select(name, ids)
    if name in REFUSALS and any(step["stage"] == "guard" for step in steps):
        # A host lets the call through when it times out, but not when the hook fails. This
        # timer is a C thread: it ends the process even if no Python code can run any more.
        faulthandler.dump_traceback_later(sum(step["timeout"] for step in steps) + 1, exit=True)
    root = os.path.dirname(os.path.dirname(vendor)) if installed["scope"] == "repository" else ""
    outcome = runner.run(dialect, name, payload, ids, root=root or _project(dialect, payload))

    warnings = [f"hookpm: {warning}" for warning in outcome.warnings]
    answers.write(dialect.stdout(outcome.output, warnings).encode())
    answers.close()
    os.write(2, "".join(f"{warning}\n" for warning in warnings).encode(errors="replace"))
    atexit._run_exitfuncs()
    leave(0)  # waits for no thread that a handler left, and skips a slow tidy-up


def _project(dialect: dialects.Dialect, payload: object) -> str:
    start = folder = dialect.launch_folder(payload)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return start
    return folder


def _catch_hard_exits() -> Any:
    """Make `os._exit(0)` in a guard a failure, not a silent pass. Returns the real one."""
    leave, process = os._exit, os.getpid()
    vars(os)["_exit"] = lambda code: sys.exit(code) if os.getpid() == process else leave(code)
    return leave

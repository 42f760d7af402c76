"""The life of one hook process: a payload on stdin, and nothing but the answer on stdout."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys

from . import dialects, quick_json
from .chain import REFUSALS, Runner
from .timeouts import for_main_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO


def main(vendor: str, steps_file: bytes, arguments: list[str]) -> None:
    if len(arguments) < 2:
        sys.exit("usage: run.py HOST EVENT [STEP-ID ...] < payload")
    host, key, *ids = arguments
    installed = quick_json.loads(steps_file)
    if installed["version"] != 1:
        raise ValueError("steps.json is for a newer hookpm-runtime")
    leave = _catch_hard_exits()
    try:
        payload = quick_json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        payload = error
    name = dialects.get(host).event_named(key, payload)
    dialect = dialects.of_caller(host, key, payload)
    # A caller that read another host's file, and has entries of its own, gets no second run.
    repeated = dialect.host != host and dialect.host in installed.get("hosts", ())

    runner = Runner(vendor, [] if repeated else installed["steps"], for_main_thread)
    steps = runner.select(name, ids)
    root = os.path.dirname(os.path.dirname(vendor))
    if installed["scope"] != "repository":
        root = _project(dialect.launch_folder())
    os.chdir(root)
    answers = _take_output()
    if name in REFUSALS and any(step["stage"] == "guard" for step in steps):
        # A host lets the call through when it times out, but not when the hook fails. This
        # timer is a C thread: it ends the process even if no Python code can run any more.
        seconds = sum(step["timeout"] for step in steps) + 1
        faulthandler.dump_traceback_later(seconds, file=sys.stderr, exit=True)
    outcome = runner.run(dialect, name, payload, ids, root=root)

    warnings = [f"hookpm: {warning}" for warning in outcome.warnings]
    answer = dialect.stdout(outcome.output, warnings).encode()
    atexit._run_exitfuncs()
    if os.environ.get("HOOKPM_TRACE"):  # for `hookpm run`
        traces = ({**vars(ran), "answer": vars(ran.answer)} for ran in outcome.ran)
        warnings += [f"hookpm-trace {quick_json.dumps(trace)}" for trace in traces]
    print(*(f"{line}\n" for line in warnings), sep="", end="", file=sys.__stderr__, flush=True)
    answers.write(answer)  # last: after a failure, the entry gives an answer of its own
    answers.close()
    leave(0)  # waits for no thread that a handler left, and skips a slow tidy-up


def _take_output() -> BinaryIO:
    """Keep stdout for the answer, and send a handler's prints to stderr.

    Child processes get neither: one that stayed running would keep the host waiting.
    """
    answers = os.fdopen(os.dup(1), "wb")
    stderr = os.fdopen(os.dup(2), "w", 1, "utf-8", "backslashreplace")
    vars(sys).update(stdout=stderr, stderr=stderr, __stderr__=stderr)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    return answers


def _project(start: str) -> str:
    folder = start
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

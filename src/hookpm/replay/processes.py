"""Starts and talks to the processes in which the guards run."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hookpm.diagnose.simulate import dry_run_variables
from hookpm.errors import Hint, HookpmError
from hookpm_runtime.decisions import FAILURE_RULE
from hookpm_runtime.masks import Span

_SCRIPT = Path(__file__).with_name("worker.py")


class Objection(NamedTuple):
    step: str
    rule: str
    decision: str
    enforced: bool
    reason: str
    seconds: float


class Process:
    """One worker, for the guards in `folder`. Only one thread may use it at a time."""

    def __init__(self, folder: Path) -> None:
        state = tempfile.mkdtemp(dir=folder, prefix=".state-")
        self._process = subprocess.Popen(
            # It gets only the standard library, as under an agent.
            [sys.executable, "-I", "-S", "-B", "-Xutf8", _SCRIPT, folder, state],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **dry_run_variables(state)},
        )
        self.failures: dict[str, str] | None = None  # Why each guard cannot be loaded, by id.

    def judge(self, requests: Sequence[str]) -> list[list[Objection] | None]:
        """Return the objections to each call, given as JSON, or None if it is malformed."""
        replies = self._exchange(f'["judge", [{",".join(requests)}]]')
        return [reply and [_objection(*fields) for fields in reply] for reply in replies]

    def find_masked(self, texts: Sequence[str]) -> list[list[Span] | None]:
        return self._exchange(json.dumps(["find_masked", texts]))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with suppress(OSError), self._process:
            pass

    def _exchange(self, request: str) -> list[Any]:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        try:
            if self.failures is None:
                self.failures = json.loads(stdout.readline())
            stdin.write(f"{request}\n".encode())
            stdin.flush()
            return list(json.loads(stdout.readline()))
        except (OSError, ValueError):
            raise HookpmError(
                f"The process that runs the guards ended with the code {self._process.wait()}.",
                Hint(
                    "A guard has crashed or exited. To find it, run", "run preToolUse --command ls"
                ),
            ) from None


def _objection(step: str, rule: str | None, *fields: Any) -> Objection:
    return Objection(step, FAILURE_RULE if rule is None else rule, *fields)

"""The script that runs the guards for `hookpm replay`: `worker.py FOLDER STATE`.

FOLDER has the packages, their runtime and `steps.json`. That runtime may be an older one, so this
script needs only what the runtime has had since version 1.1, and nothing of hookpm.

Each request and each reply is a line of JSON. The first line that it writes names the guards that
cannot be loaded.
"""

import json
import os
import shutil
import sys
from contextlib import suppress
from typing import Any

EVENT = "preToolUse"
SESSION = "hookpm-replay"


class Worker:
    def __init__(self, folder: str, state: str) -> None:
        sys.path.append(folder)
        from hookpm_runtime import Event, chain, dialects, timeouts

        sys.path.pop()  # The packages beside the runtime must not be importable by name.
        self._event, self._dialects, self._state = Event, dialects, state
        with open(os.path.join(folder, "steps.json"), "rb") as file:
            steps = json.load(file)
        self._runner = runner = chain.Runner(
            steps, lambda _, name: os.path.join(folder, name), timeouts.for_main_thread
        )
        self.failures = {step["id"]: why for step in steps if (why := self._load(step))}
        runner.steps = [step for step in steps if step["id"] not in self.failures]
        runner.maskers = [step for step in runner.maskers if step["id"] not in self.failures]
        # The report-only maskers count too. Several steps of a package may name one masker.
        masking = (step for step in runner.steps if "masker" in step)
        self._maskers = {(s["id"].partition(":")[0], s["masker"]): s for s in masking}.values()

    def _load(self, step: dict[str, Any]) -> str:
        try:
            self._runner.handler(step, "masker" if "masker" in step else "handler")
        except BaseException as failure:
            error = failure.__cause__ or failure
            return f"it cannot be imported ({type(error).__name__}: {str(error)[:200]})"
        return ""

    def judge(self, request: list[Any]) -> list[list[Any]] | None:
        """Return the objections to a call, or None if its host would not have sent it to a hook."""
        host, root, start, cwd, tool, args = request
        dialect = self._dialects.get(host)
        with suppress(OSError):  # A worktree may be gone.
            os.chdir(root)
        event = self._event(EVENT, session=SESSION, cwd=cwd, tool=tool, args=args)
        payload = dialect.make_payload(event)
        fields = {"root": root, "dry_run": True}
        if start != root and hasattr(event, "other_roots"):
            fields["other_roots"] = [start]
        outcome = self._runner.run(dialect, EVENT, payload, **fields)
        # Each call is judged alone, so that no verdict depends on which worker gets the call.
        for name in os.listdir(self._state):
            shutil.rmtree(os.path.join(self._state, name), ignore_errors=True)
        if outcome.answer.decision or any(result.failure for result in outcome.results):
            try:
                dialect.read_payload(EVENT, payload)
            except ValueError:
                return None
        return [objection for result in outcome.results if (objection := _objection(result))]

    def find_masked(self, text: str) -> list[Any] | None:
        """Return the spans that the installed maskers find, or None if one of them fails."""
        spans: list[Any] = []
        for step in self._maskers:
            event = self._event(EVENT, config=step.get("config", {}), dry_run=True)
            try:
                spans += self._runner.handler(step, "masker")(event, text, "")
            except Exception:
                return None
        return spans


def _objection(result: Any) -> list[Any]:
    """Return the fields of an Objection, with None for the rule of a guard that failed."""
    is_enforced = bool(result.answer.decision or result.answer.halt)
    answer = result.answer if is_enforced else getattr(result, "unenforced", result.answer)
    if result.failure:  # A report-only guard that fails would deny once it is enforced.
        return [result.step, None, "deny", is_enforced, result.failure, result.seconds]
    if answer.decision or answer.halt:
        rule, reason = getattr(answer, "rule", ""), answer.reason or answer.halt
        return [result.step, rule, answer.decision or "halt", is_enforced, reason, result.seconds]
    return []


def main(folder: str, state: str) -> None:
    # A handler that prints or reads must reach neither the pipes nor the terminal.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    worker = Worker(folder, state)
    print(json.dumps(worker.failures), file=replies, flush=True)
    for line in requests:
        action, items = json.loads(line)
        print(json.dumps(list(map(getattr(worker, action), items))), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

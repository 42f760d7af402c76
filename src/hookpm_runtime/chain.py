"""Runs an event's steps in order and joins their answers."""

from __future__ import annotations

import os
import time

from . import dialects, quick_json
from .answer import Answer
from .packages import Packages
from .timeouts import OutOfTime, in_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .dialects.base import Dialect
    from .event import Event

    Step = dict[str, Any]  # an item of steps.json

# The decision that stops each event which a guard can stop.
REFUSALS = {"preToolUse": "deny", "permissionRequest": "deny", "userPromptSubmitted": "block"}
MAX_REFUSAL = 100_000  # characters; Copilot drops an answer of megabytes, and runs the call
CALLBACK_SECONDS = 0.5  # for a callback whose step has used up its time


class Ran:
    """What one step did."""

    def __init__(self, step: str, answer: Answer, seconds: float, failure: str) -> None:
        self.step = step
        self.answer = answer
        self.seconds = seconds
        self.failure = failure


class Outcome:
    """What a chain did."""

    def __init__(self) -> None:
        self.answer = Answer()
        self.warnings: list[str] = []  # for the user
        self.ran: list[Ran] = []
        self.output: dict[str, Any] = {}  # the answer in the host's form


class Runner:
    """Runs the `steps` of the packages in `vendor`. Threads can share one."""

    def __init__(
        self,
        vendor: str | os.PathLike[str],
        steps: Sequence[Step],
        limit: Callable[[float, Callable[[], Any]], Any] = in_thread,
    ) -> None:
        self.vendor = os.path.abspath(vendor)
        self.steps = steps
        self.limit = limit
        self.packages = Packages(self.vendor)

    def select(self, name: str, ids: Sequence[str] = ()) -> list[Step]:
        """A running agent keeps old ids. One that is gone may be a guard that was renamed."""
        steps = [step for step in self.steps if step["event"] == name]
        changed = tuple(id.partition(":")[0] + ":" for id in {*ids} - {s["id"] for s in steps})
        return [
            step
            for step in steps
            if not ids
            or step["id"] in ids
            or (step["id"].startswith(changed) and step["stage"] == "guard" and "handler" in step)
        ]

    def run(
        self, dialect: Dialect, name: str, payload: object, ids: Sequence[str] = (), **fields: Any
    ) -> Outcome:
        """Answer the event `name`. `payload` is parsed JSON, or the error that parsing gave.

        `fields` are set on the event: `root`, and `remote` for a server.
        """
        steps = self.select(name, ids)
        outcome = Outcome()
        try:
            event = dialect.read(name, payload, **fields)
        except ValueError as error:
            event = dialect.blank(name)
            for step in steps:
                self._failed(step, f"could not read what {dialect.title} sent: {error}", outcome)
        else:
            self._run_steps(dialect, event, steps, outcome)
        outcome.output = dialect.write(event, outcome.answer)
        return outcome

    def _run_steps(
        self, dialect: Dialect, event: Event, steps: list[Step], outcome: Outcome
    ) -> None:
        waiting = []
        for step in steps:
            own = event.but(package=step["id"].partition(":")[0], callbacks=[])
            own.deadline = time.monotonic() + step["timeout"]
            answer = self._run_step(dialect, own, step, outcome)
            waiting += [(step, call, own.time_left()) for call in own.callbacks]
            if outcome.answer.decision == REFUSALS.get(event.name):
                final = outcome.answer
                reason, context = final.reason[:MAX_REFUSAL], final.context[:MAX_REFUSAL]
                outcome.answer = Answer(final.decision, reason, context=context, step=final.step)
                break
            if answer.rewrites:
                event = dialect.rewritten(event, answer)
        for step, callback, seconds in waiting:
            try:
                told = outcome.answer.but() or None
                self.limit(max(seconds, CALLBACK_SECONDS), _bound(callback, told))
            except BaseException as error:
                outcome.warnings.append(f"{step['id']} {self._describe(error, step)}")

    def _run_step(self, dialect: Dialect, event: Event, step: Step, outcome: Outcome) -> Answer:
        if step.get("tools") and event.kind not in step["tools"]:
            return Answer()
        started, failure = time.monotonic(), ""
        try:
            said = self.limit(step["timeout"], lambda: self._call(dialect, event, step, outcome))
            if said is None:
                return Answer()
            answer, lost = dialect.deliverable(
                event.name, _for_event(said, event.name, dialect, step)
            )
            if answer.rewrites:
                dialect.rewritten(event, answer)  # raises if the host could not use it
            outcome.warnings += [f"{step['id']}: {dialect.title} {what}" for what in lost]
            outcome.answer |= answer
        except BaseException as error:
            failure = self._describe(error, step)
            answer = self._failed(step, failure, outcome)
        outcome.ran.append(Ran(step["id"], answer, time.monotonic() - started, failure))
        return answer

    def _call(self, dialect: Dialect, event: Event, step: Step, outcome: Outcome) -> Answer | None:
        """The step's answer, or None if its matcher passes over the event."""
        if "handler" not in step:
            from . import commands

            folder = os.path.join(self.vendor, event.package)
            return commands.run(step, dialect, event, folder, outcome.warnings)
        if "matcher" in step:
            from .translate import calls_for

            if not calls_for(step, dialect, event, dialects.of_step(step)):
                return None
        handler = self.packages.handler(event.package, step.get("needs", ()), step["handler"])
        # Copies, or one handler could change what a later guard sees but not what runs.
        event.args, event.raw, event.paths = _copy([event.args, event.raw, event.paths])
        event.config = _copy(step.get("config", {}))
        answer = handler(event)
        if not isinstance(answer, (Answer, type(None))):
            raise TypeError(f"a handler returns an Answer or None, not {type(answer).__name__}")
        if answer and answer.args is not None:
            quick_json.dumps(answer.args)  # fail now, while the culprit is known
        return answer or Answer()

    def _failed(self, step: Step, failure: str, outcome: Outcome) -> Answer:
        refusal = REFUSALS.get(step["event"]) if step["stage"] == "guard" else None
        if not refusal:
            outcome.warnings.append(f"{step['id']} {failure}")
            return Answer()
        reason = (
            f"The guard {step['id']} {failure}. Nothing passes that it could not check. "
            "If this happens again, ask the user to run `hookpm doctor`."
        )
        answer = Answer(refusal, reason, step=step["id"])
        outcome.answer |= answer
        return answer

    def _describe(self, error: BaseException, step: Step) -> str:
        if isinstance(error, OutOfTime):
            return f"did not answer within {step['timeout']:g} s"
        if isinstance(error, SystemExit):
            return f"exited ({error.code}) without an answer"
        place, trace = "", error.__traceback__
        while trace:
            file = trace.tb_frame.f_code.co_filename
            if file.startswith(self.vendor) and not file.startswith(os.path.dirname(__file__)):
                place = f" ({os.path.relpath(file, self.vendor)}:{trace.tb_lineno})"
            trace = trace.tb_next
        return f"failed with {type(error).__name__}: {str(error)[:500]}{place}"


def _for_event(answer: Answer, name: str, dialect: Dialect, step: Step) -> Answer:
    """Turn an objection into the one that this event has: a deny of a prompt is a block."""
    if answer.decision not in ("deny", "ask", "block"):
        return answer
    reason = answer.reason.strip() or f"The hook {step['id']} objects."  # some hosts need one
    decision = "block" if "block" in dialect.abilities.get(name, ()) else REFUSALS.get(name, "")
    if not decision:
        return answer.but(decision="", reason="") | Answer(context=reason)
    if answer.decision == "ask" and decision == "deny":
        decision = "ask"
    return answer.but(decision=decision, reason=reason, step=step["id"])


def _bound(function: Callable[[Any], object], argument: object) -> Callable[[], object]:
    return lambda: function(argument)


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value

"""Answers for a step that has failed."""

from __future__ import annotations

from .answer import Answer
from .errors import answer_without_guard
from .events import DENYING_EVENTS, REFUSALS
from .timeouts import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .checkout import Json
    from .dialects.base import Dialect
    from .handler_event import Event
    from .importer import Importer
    from .outcome import Outcome


def holds_back(step: Json) -> bool:
    """Return whether an event must not pass as it is when this step fails."""
    is_guard = step["stage"] == "guard" and step["event"] in REFUSALS
    return (is_guard or "masker" in step) and "report_only" not in step


def cannot_start(
    dialect: Dialect, event: Event, step: Json, cause: str, outcome: Outcome, may_ask: bool
) -> Answer:
    """Leave a call to the user if its guard cannot start, so that nobody is locked out."""
    # A blocked prompt would keep the agent from repairing the checkout.
    withholds = "masker" in step and event.name == "postToolUse"
    if not may_ask or withholds or "report_only" in step:
        return failed(dialect, event, step, f"cannot start: {cause.rstrip('.')}", outcome)
    answer = Answer()
    if step["stage"] == "guard" and event.name in DENYING_EVENTS:
        answer = answer_without_guard(event, cause).replace(step=step["id"])
        answer, _ = dialect.supported_part(event.name, answer)
    if not answer.decision and cause not in outcome.warnings:
        outcome.warnings.append(cause)
    return answer


def failed(dialect: Dialect, event: Event, step: Json, failure: str, outcome: Outcome) -> Answer:
    """Answer for a step that failed. A guard refuses the event, and a masker withholds it."""
    if not holds_back(step):
        outcome.warnings.append(f"{step['id']} {failure}")
        return Answer()
    if "masker" in step:
        from . import masking

        answer = masking.withhold(dialect, event, f"{step['id']} {failure}.")
        answer.step = step["id"]
        outcome.warnings.append(f"{step['id']} {failure}")
        return answer
    reason = (
        f"The guard {step['id']} {failure}. "
        f"This action is refused because it could not be checked. "
        "If this happens again, ask the user to run `hookpm doctor`."
    )
    return Answer(REFUSALS[step["event"]], reason, step=step["id"])


def describe(error: BaseException, step: Json, importer: Importer) -> str:
    if isinstance(error, OutOfTime):
        return f"did not answer within {step['timeout']:g} s"
    if isinstance(error, SystemExit):
        return f"exited ({error.code}) without an answer"
    place, trace = "", error.__traceback__
    while trace:
        if file := importer.short_name(trace.tb_frame.f_code.co_filename):
            place = f" ({file}:{trace.tb_lineno})"
        trace = trace.tb_next
    return f"failed with {type(error).__name__}: {str(error)[:500]}{place}"

"""Turns what an event's steps did into history, and keeps a denied call for `hookpm allow`.

A call to which no hook objects does not import this.
"""

from __future__ import annotations

import time

from . import credentials, decisions, exemptions, history, masked_calls
from .decisions import MAX_TEXT_LENGTH, WITHHELD
from .dialects.base import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chain import Runner
    from .checkout import Json
    from .dialects.base import Dialect
    from .masks import Span
    from .outcome import Outcome, StepResult
    from .session import Session

MAX_RULE_LENGTH = 100
MAX_SHOWN_LENGTH = 20_000  # `hookpm allow` shows this much of a call.
ALLOW_HINT = "run `hookpm allow` in your own terminal to let this call through once."
_ALLOW_HINT_FOR_AGENT = " If nobody can be asked, the user can pass it once with `hookpm allow`."
_QUESTION_SECONDS = 600  # After this, an unanswered question is forgotten at the next call.
# Recording gets the time that the steps have left of their limits, within these bounds.
_MIN_SECONDS, _MAX_SECONDS = 0.4, 5.0


def record(
    runner: Runner,
    dialect: Dialect,
    outcome: Outcome,
    root: str,
    scope: str,
    session: Session | None = None,
) -> None:
    """Record an outcome. If that fails, the user is told, and the answer stands."""
    recorder = _Recorder(runner, outcome)
    try:
        records = [each for result in outcome.results for each in recorder.records_of(result)]
        if session:
            records += recorder.follow_questions(session)
        if records:
            runner.limit(recorder.seconds, lambda: history.append(root, records))
        if recorder.keep_denial(root, scope):
            _tell_of_allow(dialect, outcome)
    except BaseException as error:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        outcome.warnings.append(f"the history could not be written: {cause}.")


def _tell_of_allow(dialect: Dialect, outcome: Outcome) -> None:
    if outcome.answer.decision == "deny":
        outcome.warnings.append(ALLOW_HINT)
    # A session in which nobody can be asked may print no messages either. The agent can pass it on.
    if any(result.is_question and result.step == outcome.answer.step for result in outcome.results):
        outcome.answer.reason += _ALLOW_HINT_FOR_AGENT
        outcome.output = dialect.write_answer(outcome.event, outcome.answer)


class _Recorder:
    def __init__(self, runner: Runner, outcome: Outcome) -> None:
        self.runner, self.outcome, self.event = runner, outcome, outcome.rewritten
        self.steps = {step["id"]: step for step in runner.steps}
        self.find_masked = runner.log_masker(outcome.event)
        self.can_mask = True
        left = sum(self.steps[r.step]["timeout"] - r.seconds for r in outcome.results)
        self.seconds = min(max(left / 2, _MIN_SECONDS), _MAX_SECONDS)

    def records_of(self, result: StepResult) -> list[Json]:
        answer = result.unenforced or result.answer
        decision = decisions.effect(answer, is_masker=result.is_masker)
        if result.is_overruled:
            decision = decisions.ALLOWED
        elif not result.unenforced and decision not in decisions.OBJECTIONS:
            decision = decisions.FAILED if result.failure else ""
        if not decision and not result.is_slow:
            return []
        reason = result.failure or answer.reason or answer.halt
        record = self._record(result.step, _rule(result), decision or decisions.SLOW, reason)
        return [{**record, "seconds": round(result.seconds, 4)}]

    def follow_questions(self, session: Session) -> list[Json]:
        """No host reports the user's answer. But if the call runs after a question, it was yes."""
        key, now = exemptions.call_key(self.event, with_folder=False), time.time()
        same = [question for question in session.questions if question["call"] == key]
        records, closed = [], []
        if self.event.name == "postToolUse":
            closed = same
            records = [self._record(q["step"], q["rule"], decisions.APPROVED, "") for q in same]
        elif self.event.name == "preToolUse":  # The agent is trying again.
            ran = {result.step for result in self.outcome.results}
            if repeats := self.runner.repeats:  # The other scope may have run these this time.
                ran |= {s["id"] for s in self.runner.steps if repeats.is_shared(s, self.event)}
            closed = [question for question in same if question["step"] in ran]
        session.questions = [
            question
            for question in session.questions
            if question not in closed and now - question["time"] < _QUESTION_SECONDS
        ]
        if self.event.name == "preToolUse" and self.outcome.answer.decision == "ask":
            session.questions += [
                {"time": now, "call": key, "step": result.step, "rule": _rule(result)}
                for result in self.outcome.results
                if result.answer.decision == "ask"
            ]
        return records

    def keep_denial(self, root: str, scope: str) -> bool:
        """Keep a denied call, and return whether there is one that the user may allow.

        A question is kept too, because a host that has nobody to ask denies the call.
        """
        event, decision = self.event, self.outcome.answer.decision
        is_refused = decision == "deny" or (decision == "ask" and event.name == "preToolUse")
        if not is_refused or not event.tool or event.remote:
            return False
        objections = [
            {
                "hook": result.step,
                "scope": scope,
                "rule": _rule(result),
                "reason": self._masked(result.answer.reason, MAX_TEXT_LENGTH),
                "obstacle": exemptions.obstacle(scope, self.steps[result.step]),
            }
            for result in self.outcome.results
            if result.answer.decision
        ]
        call = event.command or as_text(event.args)
        shown, unseen = self._masked_call(call, MAX_SHOWN_LENGTH)
        denial = {
            "time": time.time(),
            "keys": exemptions.call_keys(self.outcome),
            "host": event.host,
            "tool": event.tool,
            "cwd": event.cwd,
            "call": shown,
            "unseen": unseen,
            "objections": objections,
        }
        exemptions.remember_denial(root, scope, denial)
        return not unseen and not any(objection["obstacle"] for objection in objections)

    def _record(self, step_id: str, rule: str, decision: str, reason: str) -> Json:
        event, (package, _, hook) = self.event, step_id.partition(":")
        is_overruled = decision in (decisions.ALLOWED, decisions.APPROVED)
        # A server's history holds nothing that its callers sent, apart from the tool's name.
        command = event.tool if event.remote else decisions.call_text(event)
        reason = "" if event.remote else decisions.summary(reason)
        return {
            "time": decisions.timestamp(time.time()),
            "host": event.host,
            "package": package,
            "rule": rule,
            "decision": decision,
            "enforced": not is_overruled and "report_only" not in self.steps.get(step_id, {}),
            "command": self._masked_call(command, MAX_TEXT_LENGTH)[0],
            "reason": self._masked(reason, MAX_TEXT_LENGTH),
            "hook": hook,
            "event": event.name,
            "seconds": 0.0,
        }

    def _masked(self, text: str, limit: int) -> str:
        """Return the start of a text, without credentials or what an installed masker finds."""
        if (spans := self._installed_spans(text[: limit + credentials.LONGEST])) is None:
            return WITHHELD
        shown = credentials.mask(text, eager=True, limit=limit, also=spans)
        return f"{shown}..." if len(text) > limit else shown

    def _masked_call(self, call: str, limit: int) -> tuple[str, str]:
        """Return the masked start of a call, and why that may not be all of its code, or ""."""
        if (spans := self._installed_spans(call[: limit + credentials.LONGEST])) is None:
            return WITHHELD, "masking failed"
        text, hides_code = masked_calls.mask(call, spans, limit, self.event)
        if len(call) > limit:
            return f"{text}...", f"it is longer than {limit:,} characters"
        return text, "a masked part may be code" if hides_code else ""

    def _installed_spans(self, text: str) -> list[Span] | None:
        """Return what the installed maskers find, or None if one of them has failed."""
        if not text:
            return []
        if self.can_mask:
            try:
                return list(self.runner.limit(self.seconds, lambda: self.find_masked(text, "")))
            except BaseException:
                self.can_mask = False
        return None


def _rule(result: StepResult) -> str:
    if result.failure:
        return decisions.FAILURE_RULE
    return credentials.mask((result.unenforced or result.answer).rule, limit=MAX_RULE_LENGTH)

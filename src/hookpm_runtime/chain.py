"""Runs an event's steps in order and joins their answers."""

from __future__ import annotations

import time

from . import dialects, failures, quick_json
from .answer import Answer
from .errors import Unavailable
from .events import REFUSALS
from .importer import Importer
from .launcher import TRIAL_SUFFIX
from .launcher.store import RUNTIME
from .masks import MARK, masked, merged
from .outcome import Outcome, StepResult
from .timeouts import in_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .dialects.base import Dialect
    from .handler_event import Event
    from .masks import Span
    from .repeats import Repeats

    Step = dict[str, Any]  # An item of a package's steps file.

# Copilot drops an answer that is megabytes long, and then runs the call.
MAX_REFUSAL_LENGTH = 100_000
MIN_CALLBACK_SECONDS = 0.5  # A callback gets this long even if its step has no time left.
SLOW_SECONDS = 1.0  # The history records a step that keeps the agent waiting this long.


class Runner:
    """Runs `steps`. `locate` gives the folder of a step's package or dependency, by name.

    Threads can share one.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        locate: Callable[[Step, str], str],
        limit: Callable[[float, Callable[[], Any]], Any] = in_thread,
    ) -> None:
        self.steps = steps
        self.locate = locate
        self.limit = limit
        self.importer = Importer()
        # Several steps of a package may name one masker, which then runs once.
        masking = (step for step in steps if "masker" in step and "off" not in step)
        maskers = {(_package_of(step["id"]), step["masker"]): step for step in masking}
        self.maskers = [step for step in maskers.values() if "report_only" not in step]
        self.log_maskers = [step for step in maskers.values() if "report_only" in step]
        # This returns the other scope's maskers for an event.
        self.other_maskers: Callable[[Event], list[Step]] = lambda event: []
        self.repeats: Repeats | None = None
        self.may_ask = False  # Whether the user can overrule a guard that cannot start.
        # This returns whether the user has let a call past a step that objects to it.
        self.is_exempt: Callable[[Step, Outcome], bool] = lambda step, outcome: False

    def handler(self, step: Step, key: str = "handler") -> Any:
        """Import a step's handler or its masker. Raise Unavailable if that fails."""
        if "lost" in step:
            raise Unavailable.files_of(_package_of(step["id"]))
        names = (_package_of(step["id"]), *step.get("needs", ()))
        # The runtime is running, so it needs neither a second check nor a namespace.
        folders = {name: self.locate(step, name) for name in names if name != RUNTIME}
        try:
            return self.importer.handler(folders, step[key])
        except Exception as error:
            failure = failures.describe(error, step, self.importer)
            raise Unavailable(
                f"{step['id']} could not be loaded. It {failure}. Run `hookpm doctor`."
            ) from error

    def select(self, name: str, ids: Sequence[str] = ()) -> list[Step]:
        """Return the steps of an event: those in `ids`, or all if there are no ids."""
        steps = [step for step in self.steps if step["event"] == name]
        # A running agent keeps the ids that it read at start. One that is gone may have been a
        # guard that is now renamed, so its package's guards run in its place.
        missing = set(ids) - {step["id"] for step in steps}
        changed = {_package_of(step_id) for step_id in missing}
        steps = [step for step in steps if "off" not in step]
        if not ids:
            return steps
        return [
            step
            for step in steps
            if step["id"] in ids
            or (
                _package_of(step["id"]) in changed
                and step["stage"] == "guard"
                and "handler" in step
            )
        ]

    def run(
        self, dialect: Dialect, name: str, payload: object, ids: Sequence[str] = (), **fields: Any
    ) -> Outcome:
        """Answer the event `name`. `payload` is parsed JSON, or the error that parsing gave.

        `fields` are set on the event: `root`, and `remote` for a server.
        """
        steps = self.select(name, ids)
        try:
            event = dialect.read_payload(name, payload, **fields)
        except ValueError as error:
            event = dialect.empty_event(name)
            outcome = Outcome(event)
            for step in steps:
                result = StepResult(step["id"])
                result.failure = f"could not read what {dialect.title} sent: {error}"
                result.answer = failures.failed(dialect, event, step, result.failure, outcome)
                outcome.answer |= result.answer
                outcome.results.append(result)
        else:
            if event.cwd != event.root and event.root and not event.remote:
                from . import worktrees

                # After Claude Code's EnterWorktree, the agent's project is another work tree.
                if worktree := worktrees.holding(event.cwd, event.root):
                    event.root, event.other_roots = worktree, [event.root]
            outcome, original = Outcome(event), event.replace()
            event.find_masked = lambda text, key: self._find_masked(
                self.maskers, original, text, key
            )
            self._run_steps(dialect, event, steps, outcome)
        outcome.output = dialect.write_answer(event, outcome.answer)
        return outcome

    def _run_steps(
        self, dialect: Dialect, event: Event, steps: list[Step], outcome: Outcome
    ) -> None:
        callbacks = []
        messages: dict[str, list[str]] = {}
        for step in steps:
            own_messages = messages.setdefault(step["id"], [])
            step_event = event.replace(
                package=_package_of(step["id"]), callbacks=[], user_messages=own_messages
            )
            step_event.trial = step["id"].endswith(TRIAL_SUFFIX)
            step_event.deadline = time.monotonic() + step["timeout"]
            answer = self._run_step(dialect, step_event, step, outcome)
            callbacks += [(step, call, step_event.time_left()) for call in step_event.callbacks]
            if step_event.callbacks:
                step_event.find_masked = self.log_masker(event)
            if outcome.answer.decision == REFUSALS.get(event.name):
                final = outcome.answer
                reason = final.reason[:MAX_REFUSAL_LENGTH]
                context = final.context[:MAX_REFUSAL_LENGTH]
                refusal = Answer(final.decision, reason, context=context, halt=final.halt)
                outcome.answer = refusal.replace(step=final.step, rule=final.rule)
                break
            if answer.rewrites:
                event = outcome.rewritten = dialect.apply_rewrite(event, answer)
        if self.maskers and _shows_mask(outcome.answer):
            from . import masking

            outcome.answer |= masking.explanation(dialect, event)
        for step, callback, seconds in callbacks:
            try:
                final_copy = outcome.answer.replace() or None
                self.limit(max(seconds, MIN_CALLBACK_SECONDS), _bind(callback, final_copy))
            except BaseException as error:
                failure = self._masked(event, failures.describe(error, step, self.importer))
                outcome.warnings.append(f"{step['id']} {failure}")
        for step_id, texts in messages.items():
            outcome.warnings += [f"{step_id}: {self._masked(event, text)}" for text in texts]

    def _run_step(self, dialect: Dialect, event: Event, step: Step, outcome: Outcome) -> Answer:
        if step.get("tools") and event.kind not in step["tools"]:
            return Answer()
        if self.repeats and self.repeats.already_ran(step, event):
            return Answer()
        result, started = StepResult(step["id"]), time.monotonic()
        result.is_masker = "masker" in step

        def call() -> Answer | None:
            answer = self._call(dialect, event, step, result, outcome)
            return answer and self._masked_answer(event, step, answer)

        try:
            if (answer := self.limit(step["timeout"], call)) is None:
                return Answer()
            usable, lost = _usable_part(dialect, event, step, answer)
            if "report_only" in step and (warning := _report(step, usable, answer)):
                result.unenforced = usable if usable.decision else answer
                outcome.warnings.append(warning)
            else:
                if usable.rewrites:
                    dialect.apply_rewrite(event, usable)  # This raises if the host cannot use it.
                outcome.warnings += [f"{step['id']}: {dialect.title} {part}" for part in lost]
                result.answer, result.is_question = usable, answer.decision == "ask"
            if self.repeats:
                self.repeats.after(step, event, result.answer)
        except Unavailable as error:
            result.failure, result.error_type = str(error), type(error).__name__
            result.answer = failures.cannot_start(
                dialect, event, step, str(error), outcome, self.may_ask
            )
        except BaseException as error:
            result.error_type = type(error).__name__
            result.failure = failures.describe(error, step, self.importer)
            if isinstance(error, Exception):  # Its message may quote the payload.
                result.failure = self._masked(event, result.failure, type(error).__name__)
            result.answer = failures.failed(dialect, event, step, result.failure, outcome)
        result.seconds = time.monotonic() - started
        result.is_slow = result.seconds >= SLOW_SECONDS and "background" not in step
        if result.answer.decision in ("deny", "ask") and self.is_exempt(step, outcome):
            result.unenforced, result.is_overruled = result.answer, True
            result.answer = result.answer.replace(decision="", reason="", halt="", approves=False)
            outcome.warnings.append(f"{step['id']} is overruled once, by `hookpm allow`.")
        outcome.answer |= result.answer
        outcome.results.append(result)
        return result.answer

    def _call(
        self, dialect: Dialect, event: Event, step: Step, result: StepResult, outcome: Outcome
    ) -> Answer | None:
        """Return the step's answer, or None if its matcher does not select the event."""
        if "lost" in step:
            raise Unavailable.files_of(event.package)
        if "handler" not in step:
            from . import commands

            verdict = commands.run(step, dialect, event, self.locate, outcome.warnings)
            if verdict and verdict.failed:
                result.failure, result.error_type = verdict.note, commands.HookError.__name__
            return verdict.answer if verdict else None
        if "matcher" in step:
            from .dialects.translate import matching_calls

            if not matching_calls(step["matcher"], event, dialect, dialects.of_step(step)):
                return None
        handler = self.handler(step)
        # Each handler gets copies. Otherwise it could change what a later guard sees, while the
        # host runs the original.
        event.args, event.raw, event.paths = _copy([event.args, event.raw, event.paths])
        event.config = _copy(step.get("config", {}))
        answer = handler(event)
        if not isinstance(answer, (Answer, type(None))):
            raise TypeError(f"a handler must return an Answer or None, not {type(answer).__name__}")
        if answer and (answer.args is not None or answer.output):
            # Fail now, so that the error names this step.
            quick_json.dumps([answer.args, answer.output])
        return answer or Answer()

    def log_masker(self, event: Event) -> Callable[[str, str], list[Span]]:
        """Return `find_masked` for a log: it has both scopes' maskers, report-only ones too."""
        others: list[Step] | None = None

        def find(text: str, key: str) -> list[Span]:
            nonlocal others
            if others is None:
                others = [*self.log_maskers, *self.other_maskers(event)]
            spans = self._find_masked(others, event, text, key)
            return merged([*event.find_masked(text, key), *spans])

        return find

    def _find_masked(self, maskers: list[Step], event: Event, text: str, key: str) -> list[Span]:
        spans: list[Span] = []
        for step in maskers:
            config = _copy(step.get("config", {}))
            own_event = event.replace(package=_package_of(step["id"]), config=config)
            own_event.callbacks, own_event.user_messages = [], []  # Its own step reports problems.
            spans += self.handler(step, "masker")(own_event, text, key)
        return merged(spans)

    def _masked_answer(self, event: Event, step: Step, answer: Answer) -> Answer:
        """Pass all that an answer tells the model through the installed maskers."""
        if not self.maskers:
            return answer
        # A masker's own result is masked already, and the other maskers have steps of their own.
        fields = ("reason", "context") if "masker" in step else ("reason", "context", "result")
        texts = {field: text for field in (*fields, "halt") if (text := getattr(answer, field))}
        return answer.replace(**{field: self._masked(event, text) for field, text in texts.items()})

    def _masked(self, event: Event, text: str, error_type: str = "") -> str:
        """Return the masked text. If a masker fails, return only what is safe to say."""
        try:
            return masked(text, event.find_masked(text, ""))
        except Exception:
            if error_type:
                return f"failed with {error_type}"
            return "This hook's message is withheld, because masking failed. Run `hookpm doctor`."


def _report(step: Step, usable: Answer, answer: Answer) -> str:
    """Return what the user is told of a report-only step, or "" if it at most adds context."""
    from .decisions import effect, report

    return effect(answer) and report(step, usable if usable.decision else answer)


def _usable_part(
    dialect: Dialect, event: Event, step: Step, answer: Answer
) -> tuple[Answer, list[str]]:
    """Return the answer as the host can act on it, and a phrase for each part that is lost."""
    if "masker" in step and answer.prompt is not None:
        from . import masking

        answer = masking.usable_prompt(dialect, event, answer)
    return dialect.supported_part(event.name, _convert_refusal(answer, event.name, dialect, step))


def _convert_refusal(answer: Answer, name: str, dialect: Dialect, step: Step) -> Answer:
    """Turn a refusal into the kind that this event has. For instance, a prompt is blocked."""
    if answer.decision not in ("deny", "ask", "block"):
        return answer
    # Some hosts ignore a refusal that has no reason.
    reason = answer.reason.strip() or f"Refused by the hook {step['id']}."
    decision = "block" if "block" in dialect.abilities.get(name, ()) else REFUSALS.get(name, "")
    if not decision:
        return answer.replace(decision="", reason="") | Answer(context=reason)
    if answer.decision == "ask" and decision == "deny":
        decision = "ask"
    return answer.replace(decision=decision, reason=reason, step=step["id"])


def _shows_mask(answer: Answer) -> bool:
    texts = (answer.result, answer.prompt, answer.context)
    return not answer.decision and any(MARK in text for text in texts if text)


def _package_of(step_id: str) -> str:
    return step_id.partition(":")[0]


def _bind(function: Callable[[Any], object], argument: object) -> Callable[[], object]:
    return lambda: function(argument)


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value

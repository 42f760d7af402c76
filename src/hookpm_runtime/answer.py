"""The Answer that a handler returns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ERROR_DECISIONS = ("retry", "skip", "abort")
DECISIONS = ("", *ERROR_DECISIONS, "ask", "block", "deny")  # A later one overrides an earlier one.
REWRITE_FIELDS = ("args", "prompt", "result")


class Answer:
    """One handler's answer, or several joined with `|`. It is false when it says nothing."""

    def __init__(
        self,
        decision: str = "",
        reason: str = "",
        *,
        context: str = "",
        args: dict[str, Any] | None = None,
        prompt: str | None = None,
        result: str | None = None,
        retries: int = 0,
        step: str = "",
        approves: bool = False,
        halt: str = "",
        rule: str = "",
        output: dict[str, Any] | None = None,
    ) -> None:
        if decision not in DECISIONS:
            raise ValueError(f"{decision!r} is not a valid decision")
        texts = (reason, rule, context, prompt or "", result or "")
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a reason, rule, context, prompt or result must be a str")
        if not all(isinstance(value, (dict, type(None))) for value in (args, output)):
            raise TypeError("args and output must be dicts")
        self.decision = decision
        self.reason = reason
        self.context = context
        self.args = args
        self.prompt = prompt
        self.result = result
        self.retries = retries
        self.step = step  # The "package:id" of the hook that decided.
        self.approves = approves  # The call needs no prompt, unless there is also a decision.
        self.halt = halt  # If this is not empty, it is the reason to end the agent's turn.
        self.rule = rule  # The package's own name for the rule that decided.
        self.output = output or {}  # The host's own fields, on an event that lists them.

    @property
    def rewrites(self) -> bool:
        return (self.args, self.prompt, self.result) != (None, None, None)

    def replace(self, **changes: Any) -> Answer:
        return Answer(**{**vars(self), **changes})

    def __or__(self, later: Answer | None) -> Answer:
        if later is None:
            return self
        decider = max(self, later, key=lambda answer: DECISIONS.index(answer.decision))
        agreed = self.decision == later.decision
        return decider.replace(
            reason=paragraphs(self.reason, later.reason) if agreed else decider.reason,
            context=paragraphs(self.context, later.context),
            args=self.args if later.args is None else later.args,
            prompt=self.prompt if later.prompt is None else later.prompt,
            result=self.result if later.result is None else later.result,
            # An approval is for the call that the hook saw, and not for a later rewrite of it.
            approves=later.approves or (self.approves and later.args is None),
            halt=self.halt or later.halt,
            output={**self.output, **later.output},
        )

    def __bool__(self) -> bool:
        says = self.decision or self.context or self.halt or self.output
        return bool(says or self.rewrites or self.approves)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answer) and vars(self) == vars(other)

    def __repr__(self) -> str:
        fields = (f"{key}={value!r}" for key, value in vars(self).items() if value)
        return f"Answer({', '.join(fields)})"


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def deny(reason: str, *, rule: str = "") -> Answer:
    """Refuse a tool call, and tell the agent why."""
    return Answer("deny", reason, rule=rule)


def ask(reason: str, *, rule: str = "") -> Answer:
    """Leave a tool call to the user. A host that cannot ask denies it."""
    return Answer("ask", reason, rule=rule)


def block(reason: str, *, rule: str = "") -> Answer:
    """Reject a prompt, or make an agent that is about to stop continue."""
    return Answer("block", reason, rule=rule)


def context(text: str) -> Answer:
    """Tell the agent something."""
    return Answer(context=text)


def rewrite(
    *, args: dict[str, Any] | None = None, prompt: str | None = None, result: str | None = None
) -> Answer:
    """Replace a tool's arguments (all of them), the prompt or a tool's result."""
    return Answer(args=args, prompt=prompt, result=result)


def retry(count: int, message: str = "") -> Answer:
    """After an error, have the host try again up to `count` times."""
    return Answer("retry", message, retries=int(count))


def skip(message: str = "") -> Answer:
    """After an error, have the host leave out the step that failed, and carry on."""
    return Answer("skip", message)


def abort(message: str = "") -> Answer:
    """After an error, have the host stop."""
    return Answer("abort", message)

"""What an event's steps did."""

from __future__ import annotations

from .answer import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .handler_event import Event


class StepResult:
    """What one step did. `failure` describes an error, and `error_type` names it without detail.

    `answer` is what was passed on. `unenforced` is what was held back instead, because the step is
    report-only or the user has overruled it.
    """

    def __init__(self, step: str) -> None:
        self.step = step
        self.answer = Answer()
        self.unenforced = Answer()
        self.is_masker = False
        self.is_overruled = False
        self.is_question = False  # The step asked, though the host may only be able to deny.
        self.seconds = 0.0
        self.is_slow = False
        self.failure = ""
        self.error_type = ""

    @property
    def is_notable(self) -> bool:
        """Whether the step belongs in the history."""
        objects = self.answer.decision or self.answer.halt or self.unenforced
        return bool(objects or self.failure or self.is_slow)


class Outcome:
    """What all the steps of an event did."""

    def __init__(self, event: Event) -> None:
        self.event = event  # The event as the host sent it.
        self.rewritten = event  # The event as the last step saw it.
        self.answer = Answer()
        self.warnings: list[str] = []  # These are for the user.
        self.results: list[StepResult] = []
        self.output: dict[str, Any] = {}  # The answer in the host's JSON.

"""The words and the times with which the history describes what a hook did."""

from __future__ import annotations

import time

from .dialects.base import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .answer import Answer
    from .handler_event import Event

OBJECTIONS = ("deny", "ask", "block", "halt")
# The user overruled an objection with `hookpm allow`, or answered yes to a question.
ALLOWED, APPROVED = "allowed", "approved"
FAILED, SLOW = "failed", "slow"
FAILURE_RULE = "hook-failed"  # This is the rule of a guard that refuses because it has failed.
WITHHELD = "(withheld, because masking failed)"
MAX_TEXT_LENGTH = 500  # A command or a reason is cut at this length.


def timestamp(seconds: float) -> str:
    """Return a Unix time as ISO 8601 in UTC. Such texts sort as their times do."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def effect(answer: Answer, *, is_masker: bool = False) -> str:
    """Return the word for what an answer does, or "" if it at most adds context."""
    if answer.decision:
        return answer.decision
    if answer.halt:
        return "halt"
    if answer.rewrites or answer.output:
        return "mask" if is_masker else "rewrite"
    return "approve" if answer.approves else ""


def report(step: dict[str, Any], answer: Answer) -> str:
    """Return what the user is told of a report-only step's answer."""
    reason = summary(answer.reason or answer.halt)[:MAX_TEXT_LENGTH]
    would = f"{step['id']} (report-only) would {effect(answer, is_masker='masker' in step)} this"
    return f"{would}: {reason}" if reason else f"{would}."


def summary(reason: str) -> str:
    """Return a reason's first line. The rest may repeat the prompt, or a test's whole output."""
    return reason.strip().partition("\n")[0]


def call_text(event: Event) -> str:
    """Return a tool call as one text, not yet masked. A prompt or a file's content is left out."""
    if event.command or not event.tool:
        return event.command
    details = " ".join(event.paths) if event.paths else as_text(event.args)
    return f"{event.tool} {details}"

"""The words and the times with which the history describes what a hook did."""

from __future__ import annotations

import time

from .dialects.base import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .handler_event import Event

OBJECTIONS = ("deny", "ask", "block", "halt")
# The user overruled an objection with `hookpm allow`, or answered yes to a question.
ALLOWED, APPROVED = "allowed", "approved"
FAILED, SLOW = "failed", "slow"
FAILURE_RULE = "hook-failed"  # This is the rule of a guard that refuses because it has failed.


def timestamp(seconds: float) -> str:
    """Return a Unix time as ISO 8601 in UTC. Such texts sort as their times do."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def call_text(event: Event) -> str:
    """Return a tool call as one text, not yet masked. A prompt or a file's content is left out."""
    if event.command or not event.tool:
        return event.command
    details = " ".join(event.paths) if event.paths else as_text(event.args)
    return f"{event.tool} {details}"

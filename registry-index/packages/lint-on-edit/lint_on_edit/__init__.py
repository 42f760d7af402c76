"""Tells the agent what its edits added to the findings of the project's linters."""

from __future__ import annotations

from hookkit import tool_requests

from hookpm_runtime import context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from hookkit.tools import Tool

    from hookpm_runtime import Answer, Event


def session_started(event: Event) -> None:
    tool_requests.session_started(event)


def before_edit(event: Event) -> None:
    from lint_on_edit import edits

    edits.note_findings(event)


def after_edit(event: Event) -> Answer | None:
    from lint_on_edit import edits

    notes = edits.new_findings(event)
    return context("\n".join(notes)) if notes else None


def after_command(event: Event) -> None:
    tool_requests.after_command(event, _tools_for)


def _tools_for(event: Event, file: Path, root: Path) -> list[Tool]:
    from lint_on_edit.linters import detect

    return detect(event, file, root)

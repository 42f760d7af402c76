"""Formats the files that the agent edited, and tells it which ones to read again."""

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
    from format_on_edit import edits

    edits.note_state(event)


def format_files(event: Event) -> Answer | None:
    from format_on_edit import edits

    notes = edits.format_files(event)
    return context("\n".join(notes)) if notes else None


def after_command(event: Event) -> None:
    tool_requests.after_command(event, _tools_for)


def _tools_for(event: Event, file: Path, root: Path) -> list[Tool]:
    from format_on_edit.formatters import tools_for

    return tools_for(file, root)

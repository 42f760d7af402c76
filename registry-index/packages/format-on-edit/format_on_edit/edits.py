"""Checks whether a file is formatted before an edit, and if so formats it afterwards."""

from __future__ import annotations

from pathlib import Path

from hookkit import masks, tools

from format_on_edit.formatters import Formatter, detect
from hookpm_runtime import Event

ERROR_LINES = 15


def note_state(event: Event) -> None:
    for file, root in tools.edited_files(event):
        if tools.named(event, file, root) is not None or not (formatter := detect(file, root)):
            continue
        with tools.memory(event, file) as known:
            # The agent's last edit may have left a syntax error, which says nothing of the file.
            if known.get("formatted") and tools.has_same_content(known, file):
                continue
        is_formatted = not file.is_file() or (
            tools.may_run(event, formatter.tool) and _is_formatted(event, formatter, file)
        )
        with tools.memory(event, file) as known:
            known["formatted"] = is_formatted


def format_files(event: Event) -> list[str]:
    tools.note_edit(event)
    notes = []
    for file, root in tools.edited_files(event):
        if not file.is_file():
            continue
        name = file.relative_to(root).as_posix()
        if (named := tools.named(event, file, root)) is not None:
            for tool in named:
                notes += _format(event, Formatter(tool, tool.command), name, file)
        elif formatter := detect(file, root):
            with tools.memory(event, file) as known:
                was_formatted = known.get("formatted")
            if not tools.may_run(event, formatter.tool):
                notes += tools.request(event, formatter.tool, file)
            elif was_formatted or (was_formatted is None and not tools.is_committed(event, file)):
                notes += _format(event, formatter, name, file)
            with tools.memory(event, file) as known:
                tools.remember_content(known, file)
    return notes


def _is_formatted(event: Event, formatter: Formatter, file: Path) -> bool:
    if not formatter.uses_stdin:
        return tools.run(event, formatter.tool.command, formatter.tool.folder).code == 0
    text = file.read_bytes()
    outcome = tools.run(event, formatter.write, formatter.tool.folder, text)
    return outcome.code == 0 and outcome.output == text


def _format(event: Event, formatter: Formatter, name: str, file: Path) -> list[str]:
    """Run the formatter, and return a note for the agent unless nothing changed."""
    before, tool = file.read_bytes(), formatter.tool
    outcome = tools.run(
        event, formatter.write, tool.folder, before if formatter.uses_stdin else b""
    )
    if outcome.code is None:
        return [f"{tool.name} ran out of time on {name}."]
    if outcome.code:
        return [f"{tool.name} could not format {name}:\n{masks.tail(event, outcome, ERROR_LINES)}"]
    has_new_text = formatter.uses_stdin and outcome.output not in (b"", before)
    # Another process may have changed the file while the formatter ran.
    if has_new_text and file.read_bytes() == before:
        file.write_bytes(outcome.output)
    if file.read_bytes() == before:
        return []
    return [f"{tool.name} reformatted {name}. Read it again before you next edit it."]

"""Runs the linters before a file's first edit and after each one, and compares their findings."""

from __future__ import annotations

from pathlib import Path

from hookkit import masks, tools
from hookkit.state import Conversation
from hookkit.tools import Tool

from hookpm_runtime import Event
from lint_on_edit import findings
from lint_on_edit.findings import Finding
from lint_on_edit.linters import detect

MAX_FINDINGS = 20
MAX_MESSAGE = 300
ERROR_LINES = 10


class Failure(Exception):
    """A linter gave no usable answer. The message says why."""


def note_findings(event: Event) -> None:
    for file, root in tools.edited_files(event):
        if not (linters := detect(event, file, root)):
            continue
        with tools.memory(event, file) as known:
            # If only the agent's edits have changed the file, the first findings still count.
            old = known.get("old", {}) if tools.has_same_content(known, file) else {}
        for tool in linters:
            if not file.is_file():
                old[tool.name] = []
            elif tool.name not in old and tools.may_run(event, tool):
                try:
                    old[tool.name] = [[each.kind, each.place] for each in _run(event, tool, file)]
                except Failure:
                    continue  # The run after the edit reports it.
        with tools.memory(event, file) as known:
            known["old"] = old


def new_findings(event: Event) -> list[str]:
    tools.note_edit(event)
    notes = []
    for file, root in tools.edited_files(event):
        if not (file.is_file() and (linters := detect(event, file, root))):
            continue
        with tools.memory(event, file) as known:
            old = known.get("old")
            tools.remember_content(known, file)
        if old is None:  # The hook did not see the start of this call.
            old = {} if tools.is_committed(event, file) else {tool.name: [] for tool in linters}
        name = file.relative_to(root).as_posix()
        for tool in linters:
            if not tools.may_run(event, tool):
                notes += tools.request(event, tool, file)
                continue
            try:
                found = _run(event, tool, file)
            except Failure as failure:
                notes += _once(event, tool, f"{tool.name} could not check {name}: {failure}")
                continue
            if tool.name in old and (new := findings.added(old[tool.name], found)):
                notes.append(_report(event, tool, name, new))
    return notes


def _run(event: Event, tool: Tool, file: Path) -> list[Finding]:
    with Conversation(event) as state:
        is_slow = _key(tool) in state.get("slow", ())
    outcome = None if is_slow else tools.run(event, tool.command, tool.folder)
    if outcome is None or outcome.code is None:
        if not is_slow:
            with Conversation(event) as state:
                state.setdefault("slow", []).append(_key(tool))
        raise Failure("it is too slow to run after each edit, so run it yourself at the end.")
    found = findings.read(outcome.plain_text, tool.folder, file)
    if found is None and outcome.code:
        raise Failure(masks.tail(event, outcome, ERROR_LINES))
    return found or []


def _report(event: Event, tool: Tool, name: str, new: list[Finding]) -> str:
    lines = [f"{tool.name} has findings in {name} that were not there before your edits:"]
    for each in new[:MAX_FINDINGS]:
        lines.append(f"line {each.line}: {masks.mask(event, each.message, limit=MAX_MESSAGE)}")
    if len(new) > MAX_FINDINGS:
        lines.append(f"and {len(new) - MAX_FINDINGS} more")
    return "\n".join(lines)


def _once(event: Event, tool: Tool, note: str) -> list[str]:
    with Conversation(event) as state:
        if _key(tool) in (failed := state.setdefault("failed", [])):
            return []
        failed.append(_key(tool))
    return [note]


def _key(tool: Tool) -> str:
    return f"{tool.name} {tool.folder}"

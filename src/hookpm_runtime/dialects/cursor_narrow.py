"""The dialect of a hook on one of Cursor's events for a single kind of tool."""

from __future__ import annotations

import os

from .base import as_text
from .cursor_command import CursorCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Json

_MAX_CONTENT = 2**24  # The most that a hook is sent of a file that the agent is about to read.


class NarrowEvent:
    """hookpm's event, and the kind of tool that the hook is for."""

    def __init__(self, event: str, kind: str) -> None:
        self.event = event
        self.kind = kind


NARROW_EVENTS = {
    "beforeShellExecution": NarrowEvent("preToolUse", "shell"),
    "beforeMCPExecution": NarrowEvent("preToolUse", "mcp"),
    "beforeReadFile": NarrowEvent("preToolUse", "read"),
    "afterShellExecution": NarrowEvent("postToolUse", "shell"),
    "afterMCPExecution": NarrowEvent("postToolUse", "mcp"),
    "afterFileEdit": NarrowEvent("postToolUse", "edit"),
}
KEY_OF = {(narrow.event, narrow.kind): key for key, narrow in NARROW_EVENTS.items()}


class CursorNarrow(CursorCommand):
    def other_names(self, event: Event) -> tuple[str, ...]:
        """On the shell events, Cursor tests the matcher against the command."""
        return (event.command,) if event.kind == "shell" else ()

    def make_payload(self, event: Event) -> Json:
        payload = super().make_payload(event)
        for key in ("tool_name", "tool_input", "tool_output"):
            payload.pop(key, None)
        payload["hook_event_name"] = KEY_OF.get((event.name, event.kind), "")
        return {**payload, **self._call_fields(event)}

    def _call_fields(self, event: Event) -> Json:
        has_run = event.name == "postToolUse"
        if event.kind == "shell":
            return {"command": event.command, **({"output": event.result} if has_run else {})}
        if event.kind == "mcp":
            call = {"tool_name": self.mcp_parts(event)[1], "tool_input": as_text(event.args)}
            return {**call, **({"result_json": event.result} if has_run else {})}
        path = event.args.get("file_path")
        if not isinstance(path, str) or len(event.paths) == 1:
            path = event.paths[0] if event.paths else ""
        if event.kind == "read":
            return {"file_path": path, "content": _content_of(path), "attachments": []}
        new = event.args.get("new_string", event.args.get("content", event.content))
        edit = {"old_string": event.args.get("old_string", ""), "new_string": new}
        return {"file_path": path, "edits": [edit]}


def _content_of(path: str) -> str:
    if not os.path.isfile(path):  # Reading a pipe or a device could take forever.
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_MAX_CONTENT)
    except OSError:
        return ""


DIALECT = CursorNarrow()

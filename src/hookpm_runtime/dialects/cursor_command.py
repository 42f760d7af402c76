"""The dialect in which the runtime starts a command hook that was written for Cursor."""

from __future__ import annotations

from ..answer import Answer
from . import cursor
from .base import Tool, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Json

# Cursor's one tool both creates and edits files.
_WRITE = Tool("write", path="file_path", content="content", old="old_string", new="new_string")


class CursorCommand(cursor.Cursor):
    tools = {**cursor.TOOLS, "Write": _WRITE}  # noqa: RUF012

    def mcp_name(self, server: str, tool: str) -> str:
        return self.mcp_prefix + tool

    def make_payload(self, event: Event) -> Json:
        payload = super().make_payload(event)
        if event.host == self.name:
            name = {"tool_name": event.tool} if event.kind == "edit" else {}
            return {**payload, **event.raw, **name, **_current_input(payload)}
        payload["workspace_roots"] = [event.root or event.cwd]
        if event.name == "agentStop":
            payload["status"] = "completed"
        return payload

    def read_answer(self, name: str, output: Json) -> Answer:
        # Cursor's first releases spelled these two keys in camelCase.
        for key, old in (("agent_message", "agentMessage"), ("user_message", "userMessage")):
            if old in output:
                output = {key: output[old], **output}
        if output.get("permission") == "ask" and name == "preToolUse":
            return Answer("ask", as_text(output.get("user_message", output.get("agent_message"))))
        if "hookSpecificOutput" in output:  # Cursor accepts Claude Code's answers too.
            return super(cursor.Cursor, self).read_answer(name, output)
        return super().read_answer(name, output)


def _current_input(payload: Json) -> Json:
    """Return the fields that an earlier hook may have rewritten."""
    return {key: payload[key] for key in ("tool_input", "tool_output", "prompt") if key in payload}


DIALECT = CursorCommand()

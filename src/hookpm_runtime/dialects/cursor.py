"""Cursor. Built from its docs and its users' reports."""

from __future__ import annotations

from ..answer import Answer
from . import claude
from .base import Tool, stated, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..event import Event
    from .base import Json

EVENTS = {
    "sessionStart": "sessionStart",
    "userPromptSubmitted": "beforeSubmitPrompt",
    "preToolUse": "preToolUse",
    "postToolUse": "postToolUse",
    "postToolUseFailure": "postToolUseFailure",
    "agentStop": "stop",
    "sessionEnd": "sessionEnd",
    "subagentStart": "subagentStart",
    "subagentStop": "subagentStop",
    "preCompact": "preCompact",
}
ABILITIES = {
    "sessionStart": ("context",),
    "userPromptSubmitted": ("block",),
    "preToolUse": ("deny", "args"),
    "postToolUse": ("context",),
    "agentStop": ("block",),
    "subagentStop": ("block",),
}
TOOLS = {
    "Shell": Tool("bash", command="command", cwd="working_directory"),
    "Write": Tool("write", path="file_path", content="content", new="new_string"),
    "Delete": Tool("other-edit", path="file_path"),
    "Read": Tool("read", path="file_path"),
    "Grep": Tool("grep", pattern="pattern", path="file_path"),
    "Task": Tool("agent"),
}
GATES = ("preToolUse", "subagentStart")  # an answer with no `permission` blocks these


class Cursor(claude.Claude):
    name = host = "cursor"
    title = "Cursor"
    events = EVENTS
    abilities = ABILITIES
    tools = TOOLS
    mcp_prefix = "MCP:"
    mcp_separator = ":"
    project_variable = "CURSOR_PROJECT_DIR"
    powershell_on_windows = True

    def caller(self, key: str, payload: Json) -> str:
        return self.name

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        server, _, tool = event.tool.removeprefix(self.mcp_prefix).rpartition(":")
        return server or "mcp", tool

    def fields(self, name: str, payload: Json) -> Json:
        return {
            **super().fields(name, payload),
            "session": text(payload.get("conversation_id")),
            "result": text(payload.get("tool_output")),
            "error": text(payload.get("error_message")),
            "stop_active": bool(payload.get("loop_count")),
        }

    def write(self, event: Event, answer: Answer) -> Json:
        reason = answer.reason or None
        output = stated(additional_context=answer.context or None, updated_input=answer.args)
        if event.name in GATES:
            permission = answer.decision or "allow"
            return stated(
                permission=permission, user_message=reason, agent_message=reason, **output
            )
        if event.name == "userPromptSubmitted":
            return {"continue": not answer.decision, **stated(user_message=reason)}
        return stated(followup_message=reason, **output)

    def stdout(self, output: Json, warnings: list[str]) -> str:
        return super().stdout(output, []) or "{}"  # its schema has no place for a warning

    def payload(self, event: Event) -> Json:
        payload = super().payload(event)
        payload.update(conversation_id=payload.pop("session_id"), workspace_roots=[event.cwd])
        payload["cursor_version"] = "3"
        if payload.pop("tool_response", None) is not None:
            payload["tool_output"] = event.result
        if "error" in payload:
            payload["error_message"] = payload.pop("error")
        if "stop_hook_active" in payload:
            payload["loop_count"] = int(payload.pop("stop_hook_active"))
        return payload

    def parse(self, name: str, output: Json) -> Answer:
        if output.get("permission") == "deny" or output.get("continue") is False:
            reason = output.get("agent_message", output.get("user_message"))
            return self.objection(name, text(reason))
        if output.get("followup_message"):
            return self.objection(name, text(output["followup_message"]))
        args = output.get("updated_input")
        context = text(output.get("additional_context"))
        return Answer(context=context, args=args if isinstance(args, dict) else None)


DIALECT = Cursor()

"""Cursor's payloads and answers, as its docs and its users' reports describe them."""

from __future__ import annotations

from ..answer import Answer
from . import claude
from .base import Tool, as_text, own_fields, without_none

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Json

EVENT_KEYS = {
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
    "afterAgentResponse": "afterAgentResponse",
    "afterAgentThought": "afterAgentThought",
    "beforeTabFileRead": "beforeTabFileRead",
    "afterTabFileEdit": "afterTabFileEdit",
    "workspaceOpen": "workspaceOpen",
}
ABILITIES = {
    "sessionStart": ("context",),
    "userPromptSubmitted": ("block",),
    "preToolUse": ("deny", "args"),
    "postToolUse": ("context",),
    "agentStop": ("block",),
    "subagentStop": ("block",),
    "beforeTabFileRead": ("block",),
}
TOOLS = {
    "Shell": Tool("bash", command="command", cwd="working_directory|cwd"),
    "Write": Tool("write", path="file_path|path", content="content", new="new_string"),
    "Delete": Tool("delete", path="file_path|path"),
    "Read": Tool("read", path="file_path|path"),
    "Grep": Tool("grep", pattern="pattern", path="file_path|path", glob="glob", mode="output_mode"),
    "List": Tool("list", path="file_path|path"),
    "Fetch": Tool("fetch", url="url"),
    "Task": Tool("agent"),
}
# Cursor's docs do not list these, so a hook that is written for it gets them as Write.
OTHER_EDIT_TOOLS = {
    "ApplyPatch": Tool("patch", patch="patch|input"),
    "StrReplace": Tool("edit", path="file_path|path", old="old_string", new="new_string"),
    "EditNotebook": Tool("other-edit", path="target_notebook", new="new_string"),
}
REWRITE_PATTERNS = {"preToolUse": "updated_input"}
POLICY_FOLDERS = {
    "linux": "/etc/cursor",
    "darwin": "/Library/Application Support/Cursor",
    "win32": "C:/ProgramData/Cursor",
}
# Cursor blocks these events unless the answer has a `permission`.
PERMISSION_EVENTS = ("preToolUse", "subagentStart", "beforeTabFileRead")


class Cursor(claude.ClaudeStyle):
    name = host = "cursor"
    title = "Cursor"
    events = EVENT_KEYS
    abilities = ABILITIES
    tools = TOOLS | OTHER_EDIT_TOOLS
    mcp_prefix = "MCP:"
    mcp_separator = ":"
    project_variable = "CURSOR_PROJECT_DIR"
    hides_typing = True  # The payload of WriteShellStdin does not have the text.
    powershell_on_windows = True
    reads_answer_on_exit_2 = True  # Its docs equate that code with "permission": "deny".
    rewrite_patterns = REWRITE_PATTERNS
    settings_folder = ".cursor"
    hook_file = "hooks.json"
    other_settings = ("hooks",)
    policy_folders = POLICY_FOLDERS

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        server, _, tool = event.tool.removeprefix(self.mcp_prefix).rpartition(":")
        return server or "mcp", tool

    def event_fields(self, name: str, payload: Json) -> Json:
        return {
            **super().event_fields(name, payload),
            "session": as_text(payload.get("conversation_id")),
            "result": as_text(payload.get("tool_output")),
            "error": as_text(payload.get("error_message")),
            "stop_active": bool(payload.get("loop_count")),
        }

    def write_answer(self, event: Event, answer: Answer) -> Json:
        reason = answer.reason or None
        output = without_none(additional_context=answer.context or None, updated_input=answer.args)
        if event.name in PERMISSION_EVENTS:
            permission = "deny" if answer.decision else "allow"
            return without_none(
                permission=permission, user_message=reason, agent_message=reason, **output
            )
        if event.name == "userPromptSubmitted":
            return {"continue": not answer.decision, **without_none(user_message=reason)}
        return without_none(followup_message=reason, **output, **answer.output)

    def format_output(self, output: Json, warnings: list[str]) -> str:
        # Cursor's schema has no place for a warning.
        return super().format_output(output, []) or "{}"

    def make_payload(self, event: Event) -> Json:
        payload = super().make_payload(event)
        payload.update(conversation_id=payload.pop("session_id"), workspace_roots=[event.cwd])
        payload["cursor_version"] = "3"
        if payload.pop("tool_response", None) is not None:
            payload["tool_output"] = event.result
        if "error" in payload:
            payload["error_message"] = payload.pop("error")
        if "stop_hook_active" in payload:
            payload["loop_count"] = int(payload.pop("stop_hook_active"))
        return payload

    def read_answer(self, name: str, output: Json) -> Answer:
        if output.get("permission") == "deny" or output.get("continue") is False:
            reason = output.get("agent_message", output.get("user_message"))
            return self.objection(name, as_text(reason))
        if output.get("followup_message"):
            return self.objection(name, as_text(output["followup_message"]))
        args = output.get("updated_input")
        context = as_text(output.get("additional_context"))
        args = args if isinstance(args, dict) else None
        return Answer(context=context, args=args, output=own_fields(name, output))


DIALECT = Cursor()

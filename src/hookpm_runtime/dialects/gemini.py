"""Gemini CLI: Claude Code's field names, with events, tools and decisions of its own."""

from __future__ import annotations

from ..answer import Answer, paragraphs
from . import claude
from .base import Tool, inner, iso_time, json_object, stated, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..event import Event
    from .base import Json

EVENTS = {
    "sessionStart": "SessionStart",
    "userPromptSubmitted": "BeforeAgent",
    "preToolUse": "BeforeTool",
    "postToolUse": "AfterTool",
    "postToolUseFailure": "AfterTool",
    "agentStop": "AfterAgent",
    "sessionEnd": "SessionEnd",
    "preCompact": "PreCompress",
    "notification": "Notification",
}
ABILITIES = {**claude.ABILITIES, "preToolUse": ("deny", "args")}
TOOLS = {
    "run_shell_command": Tool("bash", command="command", cwd="dir_path"),
    "write_file": Tool("write", path="file_path", content="content"),
    "replace": Tool("edit", path="file_path", old="old_string", new="new_string"),
    "read_file": Tool("read", path="file_path"),
    "read_many_files": Tool("read", path="include"),
    "grep_search": Tool("grep", pattern="pattern", path="dir_path"),
    "glob": Tool("glob", pattern="pattern", path="dir_path"),
    "list_directory": Tool("other-search", path="dir_path"),
    "web_fetch": Tool("fetch", url="prompt"),
    "google_web_search": Tool("web-search", query="query"),
    "invoke_agent": Tool("agent"),
}
# Gemini marks a tool's output for the model. Handlers get the output; a rewrite is marked again.
OPENING, CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"


class Gemini(claude.Claude):
    name = host = "gemini"
    title = "Gemini CLI"
    events = EVENTS
    abilities = ABILITIES
    tools = TOOLS
    mcp_prefix = "mcp_"
    mcp_separator = "_"
    project_variable = "GEMINI_PROJECT_DIR"
    powershell_on_windows = True

    def caller(self, key: str, payload: Json) -> str:
        return self.name

    def event_named(self, key: str, payload: object = None) -> str:
        failed = key == "AfterTool" and _error(payload)
        return "postToolUseFailure" if failed else super().event_named(key)

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        named = event.raw.get("mcp_context")
        if isinstance(named, dict):  # the separator may be part of either name
            return text(named.get("server_name")), text(named.get("tool_name"))
        return super().mcp_parts(event)

    def fields(self, name: str, payload: Json) -> Json:
        return {**super().fields(name, payload), "error": _error(payload)}

    def result_text(self, response: object) -> str:
        return _unmarked(super().result_text(inner(response, "llmContent")))

    def response(self, event: Event, result: str) -> object:
        return {"llmContent": OPENING + result + CLOSING, "returnDisplay": result}

    def write(self, event: Event, answer: Answer) -> Json:
        # A deny's reason takes the place of the result and the context. It is also the only way
        # to add to an error.
        failed = event.name == "postToolUseFailure" and answer.context
        result = event.error if failed else answer.result
        if result is not None:
            marked = OPENING + result.replace(CLOSING.strip(), "") + CLOSING
            return {"decision": "deny", "reason": paragraphs(marked, answer.context)}
        specific = stated(additionalContext=answer.context or None, tool_input=answer.args)
        decision = {"decision": answer.decision, "reason": answer.reason}
        return {**(decision if answer.decision else {}), **self.nested(event, specific)}

    def stdout(self, output: Json, warnings: list[str]) -> str:
        return super().stdout(output, warnings) or "{}"  # or stderr is read instead

    def payload(self, event: Event) -> Json:
        payload = {**super().payload(event), "timestamp": iso_time()}
        if event.name == "postToolUseFailure":
            error = payload.pop("error")
            payload["tool_response"] = {"llmContent": error, "error": {"message": error or "Error"}}
        return payload

    def parse(self, name: str, output: Json) -> Answer:
        specific, reason = claude.specific_output(output), text(output.get("reason"))
        if output.get("decision") not in ("deny", "block"):
            args = specific.get("tool_input")
            context = text(specific.get("additionalContext"))
            return Answer(context=context, args=args if isinstance(args, dict) else None)
        if name not in ("postToolUse", "postToolUseFailure"):
            return self.objection(name, reason)
        result, _, context = reason.removeprefix(OPENING).partition(CLOSING)
        return Answer(context=context.strip(), result=result if name == "postToolUse" else None)

    def hear(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Answer:
        if code > 1:
            return self.objection(name, stderr.strip()) if stderr.strip() else Answer()
        return self.parse(name, json_object(stdout))


def _unmarked(result: str) -> str:
    return result.removeprefix(OPENING).removesuffix(CLOSING)


def _error(payload: object) -> str:
    response = inner(payload, "tool_response")
    return text(inner(response.get("error"), "message")) if isinstance(response, dict) else ""


DIALECT = Gemini()

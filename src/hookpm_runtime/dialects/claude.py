"""Claude Code's payloads and answers, which most other hosts vary."""

from __future__ import annotations

import os

from .. import quick_json
from ..answer import Answer, paragraphs
from ..names import CLAUDE_ONLY, CLAUDE_TWINS, TOOL_EVENTS
from ..translate import translated
from . import get
from .base import Dialect, Tool, inner, stated, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..event import Event
    from .base import Json

EVENTS = {name: twin for name, twin in CLAUDE_TWINS.items() if name != "errorOccurred"}
EVENTS.update(subagentStart="SubagentStart", notification="Notification")
ABILITIES: dict[str, tuple[str, ...]] = {
    "sessionStart": ("context",),
    "userPromptSubmitted": ("block", "context"),
    "preToolUse": ("deny", "ask", "context", "args"),
    "permissionRequest": ("deny", "ask"),
    "postToolUse": ("context", "result"),
    "postToolUseFailure": ("context",),
    "agentStop": ("block",),
    "subagentStart": ("context",),
    "subagentStop": ("block",),
}
# For the events that only Claude Code has, and what their matchers are tried on.
OWN_ABILITIES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("configChange", "taskCreated", "taskCompleted", "teammateIdle"), ("block",)),
    **dict.fromkeys(("userPromptExpansion", "postToolBatch"), ("block", "context")),
    "setup": ("context",),
}
SUBJECTS = {
    "configChange": "source",
    "userPromptExpansion": "command_name",
    "instructionsLoaded": "load_reason",
    "permissionDenied": "tool_name",
    "stopFailure": "error",
    "sessionEnd": "reason",
}
TOOLS = {
    "Bash": Tool("bash", command="command"),
    "PowerShell": Tool("powershell", command="command"),
    "Monitor": Tool("bash", command="command"),  # or, with `ws`, it opens a WebSocket
    "Write": Tool("write", path="file_path", content="content"),
    "Edit": Tool("edit", path="file_path", old="old_string", new="new_string"),
    "MultiEdit": Tool("other-edit", path="file_path", new="new_string"),
    "NotebookEdit": Tool("other-edit", path="notebook_path", new="new_source"),
    "Read": Tool("read", path="file_path"),
    "Grep": Tool("grep", pattern="pattern", path="path"),
    "Glob": Tool("glob", pattern="pattern", path="path"),
    "WebFetch": Tool("fetch", url="url"),
    "WebSearch": Tool("web-search", query="query"),
    "Agent": Tool("agent"),
}


class Claude(Dialect):
    name = host = "claude"
    title = "Claude Code"
    events = EVENTS | {name[0].lower() + name[1:]: name for name in CLAUDE_ONLY}
    abilities = ABILITIES | OWN_ABILITIES
    tools = TOOLS
    mcp_prefix = "mcp__"
    mcp_separator = "__"
    project_variable = "CLAUDE_PROJECT_DIR"

    def caller(self, key: str, payload: Json) -> str:
        """Cursor, Copilot and VS Code read Claude Code's settings too."""
        # On Windows, Cursor's payload does not get through Claude Code's entry.
        lost = not payload and os.name == "nt" and "CURSOR_VERSION" in os.environ
        if "cursor_version" in payload or lost:
            return "cursor"
        if "timestamp" in payload and "permission_mode" not in payload:
            return get("copilot").caller(key, payload)
        return "claude"

    def read(self, name: str, payload: object, **fields: Any) -> Event:
        event = super().read(name, payload, **fields)
        event.copilot_tool = translated(event, self, get("copilot")).tool
        return event

    def fields(self, name: str, payload: Json) -> Json:
        args = payload.get("tool_input") if name in TOOL_EVENTS else {}
        listens = payload.get("tool_name") == "Monitor" and _lacks(args, "command")
        return {
            "kind": "web" if listens else "",
            "session": text(payload.get("session_id")),
            "cwd": text(payload.get("cwd")),
            "tool": text(payload.get("tool_name")),
            "args": args,
            "prompt": text(payload.get("prompt", payload.get("initial_prompt"))),
            "result": self.result_text(payload.get("tool_response")),
            "error": text(inner(payload.get("error"), "message")),
            "recoverable": payload.get("recoverable") is True,
            "stop_active": payload.get("stop_hook_active") is True,
        }

    def result_text(self, response: object) -> str:
        if isinstance(response, list):
            return paragraphs(*(text(block["text"]) for block in response if _is_text(block)))
        if isinstance(response, dict) and "stdout" in response:
            return paragraphs(text(response["stdout"]), text(response.get("stderr")))
        return text(inner(inner(response, "file"), "content") if _is_file(response) else response)

    def response(self, event: Event, result: str) -> object:
        """`result` in the shape that the tool gave: Claude Code ignores any other."""
        old = event.raw.get("tool_response") if event.host == "claude" else None
        if old is not None and result == self.result_text(old):
            return old
        if isinstance(old, list) or self.kind_of(event.tool) == "mcp":
            kept = [block for block in old if not _is_text(block)] if isinstance(old, list) else []
            return [{"type": "text", "text": result}, *kept]
        if self.kind_of(event.tool) == "shell":
            rest = old if isinstance(old, dict) else {"interrupted": False, "isImage": False}
            return {**rest, "stdout": result, "stderr": ""}
        if isinstance(old, dict) and _is_file(old):
            return {**old, "file": {**old["file"], "content": result}}
        return quick_json.loads(result) if isinstance(old, dict) else result

    def rewritten(self, event: Event, answer: Answer) -> Event:
        if answer.result is not None:
            self.response(event, answer.result)  # raises if the text no longer fits the shape
        return super().rewritten(event, answer)

    def write(self, event: Event, answer: Answer) -> Json:
        output: Json = {}
        specific = stated(additionalContext=answer.context or None, updatedInput=answer.args)
        if answer.decision == "block":
            output.update(decision="block", reason=answer.reason)
        elif event.name == "permissionRequest":  # where silence asks the user
            if answer.decision == "deny":
                specific["decision"] = {"behavior": "deny", "message": answer.reason}
        elif answer.decision:
            specific["permissionDecision"] = answer.decision
            specific["permissionDecisionReason"] = answer.reason
        if answer.result is not None:
            specific["updatedToolOutput"] = self.response(event, answer.result)
        return {**output, **self.nested(event, specific)}

    def nested(self, event: Event, specific: Json) -> Json:
        named = {"hookEventName": self.events.get(event.name), **specific}
        return {"hookSpecificOutput": named} if specific else {}

    def payload(self, event: Event) -> Json:
        name, raw = event.name, event.raw.get
        payload = dict(event.raw) if "hook_event_name" in event.raw else {}
        payload.update(
            session_id=event.session,
            transcript_path=raw("transcript_path", raw("transcriptPath", "")),
            cwd=event.cwd,
            hook_event_name=self.events.get(name, CLAUDE_TWINS.get(name, name)),
        )
        if name in TOOL_EVENTS:
            payload.update(tool_name=event.tool, tool_input=event.args)
        if name == "postToolUse":
            payload["tool_response"] = self.response(event, event.result)
        stop = {"stop_hook_active": event.stop_active}
        agent = {"agent_type": raw("agent_type", raw("agentName", ""))}
        extras: dict[str, Json] = {
            "sessionStart": {"source": _source(event)},
            "userPromptSubmitted": {"prompt": event.prompt},
            "postToolUseFailure": {"error": event.error},
            "agentStop": stop,
            "sessionEnd": {"reason": raw("reason", "other")},
            "subagentStart": agent,
            "subagentStop": {**stop, **agent},
            "errorOccurred": {"error": event.error, "recoverable": event.recoverable},
            "preCompact": {"trigger": raw("trigger", "auto")},
            "notification": {
                key: raw(key, "") for key in ("message", "title", "notification_type")
            },
        }
        return {**payload, **extras.get(name, {})}

    def subject(self, event: Event) -> str | None:
        if event.name in SUBJECTS:
            return text(event.raw.get(SUBJECTS[event.name]))
        return _source(event) if event.name == "sessionStart" else super().subject(event)

    def parse(self, name: str, output: Json) -> Answer:
        specific = specific_output(output)
        args, result = specific.get("updatedInput"), specific.get("updatedToolOutput")
        answer = Answer(
            context=text(specific.get("additionalContext")),
            args=args if isinstance(args, dict) else None,
            result=None if result is None else self.result_text(result),
        )
        decision, permission = specific.get("permissionDecision"), specific.get("decision")
        if name == "preToolUse" and decision in ("deny", "ask"):
            return answer | Answer(decision, text(specific.get("permissionDecisionReason")))
        if isinstance(permission, dict) and permission.get("behavior") == "deny":
            return answer | Answer("deny", text(permission.get("message")))
        if output.get("decision") == "block":
            return answer | self.objection(name, text(output.get("reason")))
        return answer

    def hear(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Answer:
        plain = code == 0 and not stdout.lstrip().startswith("{")
        if plain and name in ("sessionStart", "userPromptSubmitted", "userPromptExpansion"):
            return Answer(context=stdout.strip())
        return super().hear(name, stdout, code, stderr)


def specific_output(output: Json) -> Json:
    specific = output.get("hookSpecificOutput")
    return specific if isinstance(specific, dict) else {}


def _source(event: Event) -> str:
    source = text(event.raw.get("source", "new"))
    return "startup" if source == "new" else source


def _lacks(args: object, key: str) -> bool:
    return isinstance(args, dict) and key not in args


def _is_text(block: object) -> bool:
    return isinstance(block, dict) and "text" in block


def _is_file(response: object) -> bool:
    return isinstance(response, dict) and response.get("type") == "text" and "file" in response


DIALECT = Claude()

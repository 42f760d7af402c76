"""Copilot's own camelCase payloads and answers."""

from __future__ import annotations

import time

from .. import quick_json
from ..answer import Answer
from ..names import CLAUDE_TWINS, DENYING_EVENTS, EVENTS, TOOL_EVENTS
from . import get
from .base import Dialect, Tool, inner, json_object, stated, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..event import Event
    from .base import Json

NAMES = dict(zip(EVENTS, EVENTS))
ABILITIES = {
    "sessionStart": ("context",),
    "userPromptSubmitted": ("block", "context", "prompt"),
    "userPromptTransformed": ("prompt",),
    "preToolUse": ("deny", "ask", "context", "args"),
    "permissionRequest": ("deny", "ask"),
    "postToolUse": ("context", "result"),
    "postToolUseFailure": ("context",),
    "agentStop": ("block",),
    "subagentStart": ("context",),
    "subagentStop": ("block",),
    "notification": ("context",),
}
TOOLS = {
    "bash": Tool("bash", command="command"),
    "powershell": Tool("powershell", command="command"),
    "create": Tool("write", path="path", content="file_text"),
    "edit": Tool("edit", path="path", old="old_str", new="new_str"),
    "apply_patch": Tool("patch", patch="input"),
    "view": Tool("read", path="path"),
    "grep": Tool("grep", pattern="pattern", path="paths"),
    "rg": Tool("grep", pattern="pattern", path="paths"),
    "glob": Tool("glob", pattern="pattern", path="paths"),
    "web_fetch": Tool("fetch", url="url"),
    "web_search": Tool("web-search", query="query"),
    "task": Tool("agent"),
}


class Copilot(Dialect):
    name = host = "copilot"
    title = "Copilot"
    events = NAMES
    abilities = ABILITIES
    tools = TOOLS
    mcp_separator = "-"

    def caller(self, key: str, payload: Json) -> str:
        if "sessionId" in payload or "toolName" in payload or "hook_event_name" not in payload:
            return "copilot"
        if key in EVENTS or "tool_use_id" in payload:
            return "vscode"
        if "tool_name" in payload:
            return (
                "vscode" if text(payload["tool_name"]) in get("vscode").tools else "copilot_pascal"
            )
        is_vscode = "transcript_path" in payload and "stop_reason" not in payload
        return "vscode" if is_vscode else "copilot_pascal"

    def event_named(self, key: str, payload: object = None) -> str:
        return next((name for name, twin in CLAUDE_TWINS.items() if twin == key), key)

    def read(self, name: str, payload: object, **fields: Any) -> Event:
        event = super().read(name, payload, **fields)
        if name == "permissionRequest":  # which names the permission, not the tool
            event.kind = "mcp" if "/" in event.tool else event.kind
            event.kind = "read" if event.tool == "read" else event.kind
            if isinstance(event.args.get("file_path"), str):
                event.paths = [event.args["file_path"]]
        return event

    def fields(self, name: str, payload: Json) -> Json:
        return {
            "session": text(payload.get("sessionId")),
            "cwd": text(payload.get("cwd")),
            "tool": text(payload.get("toolName")),
            "args": payload.get("toolArgs", payload.get("toolInput", {})),
            "prompt": text(
                payload.get(
                    "transformedPrompt", payload.get("prompt", payload.get("initialPrompt"))
                )
            ),
            "result": text(inner(payload.get("toolResult"), "textResultForLlm")),
            "error": text(inner(payload.get("error"), "message")),
            "recoverable": payload.get("recoverable") is True,
            "stop_active": payload.get("stop_hook_active") is True,
        }

    def write(self, event: Event, answer: Answer) -> Json:
        output = stated(additionalContext=answer.context or None)
        if event.name == "permissionRequest":  # where silence asks the user
            denies = answer.decision == "deny"
            return {"behavior": "deny", "message": answer.reason} if denies else {}
        if answer.decision == "block":
            output.update(decision="block", reason=answer.reason)
        elif answer.decision:
            output.update(
                permissionDecision=answer.decision, permissionDecisionReason=answer.reason
            )
        if answer.args is not None:
            output["modifiedArgs"] = _bare(event.tool, answer.args)
        if answer.prompt is not None:
            transformed = event.name == "userPromptTransformed"
            output["modifiedTransformedPrompt" if transformed else "modifiedPrompt"] = answer.prompt
        if answer.result is not None:
            output["modifiedResult"] = _result(answer.result)
        return output

    def stdout(self, output: Json, warnings: list[str]) -> str:
        lines = [{"type": "progress", "message": warning} for warning in warnings]
        return "".join(quick_json.dumps(line) + "\n" for line in [*lines, output] if line)

    def payload(self, event: Event) -> Json:
        name = event.name
        payload = {
            "sessionId": event.session,
            "timestamp": int(time.time() * 1e3),
            "cwd": event.cwd,
        }
        if name in TOOL_EVENTS:
            key = "toolInput" if name == "permissionRequest" else "toolArgs"
            payload.update({"toolName": event.tool, key: _bare(event.tool, event.args)})
        raw = event.raw.get
        stop = {
            "transcriptPath": raw("transcript_path", ""),
            "stopReason": "end_turn",
            "stop_hook_active": event.stop_active,
        }
        extras: dict[str, Json] = {
            "sessionStart": {"source": raw("source", "new"), "initialPrompt": event.prompt},
            "userPromptSubmitted": {"prompt": event.prompt},
            "userPromptTransformed": {"prompt": event.prompt, "transformedPrompt": event.prompt},
            "postToolUse": {"toolResult": _result(event.result)},
            "postToolUseFailure": {"error": event.error},
            "agentStop": stop,
            "sessionEnd": {"reason": raw("reason", "complete")},
            "subagentStart": {"agentName": raw("agent_type", "")},
            "subagentStop": {**stop, "agentName": raw("agent_type", "")},
            "errorOccurred": {
                "error": {"message": event.error, "name": "Error"},
                "errorContext": "system",
                "recoverable": event.recoverable,
            },
            "preCompact": {"trigger": raw("trigger", "auto"), "customInstructions": ""},
            "notification": {
                key: raw(key, "") for key in ("message", "title", "notification_type")
            },
        }
        carried = event.raw if "sessionId" in event.raw else {}  # fields unknown to hookpm
        return {**carried, **payload, **extras.get(name, {})}

    def parse(self, name: str, output: Json) -> Answer:
        decision_key, reason_key = {
            "preToolUse": ("permissionDecision", "permissionDecisionReason"),
            "permissionRequest": ("behavior", "message"),
        }.get(name, ("decision", "reason"))
        able = self.abilities.get(name, ())
        decision = output.get(decision_key)
        decides = decision in ("deny", "ask", "block") and decision in able
        args, result = output.get("modifiedArgs"), output.get("modifiedResult")
        prompt = output.get("modifiedPrompt", output.get("modifiedTransformedPrompt"))
        return Answer(
            text(decision) if decides else "",
            text(output.get(reason_key)) if decides else "",
            context=text(output.get("additionalContext")),
            args=None if args is None else self._arguments("apply_patch", args),
            prompt=None if prompt is None else text(prompt),
            result=None if result is None else text(inner(result, "textResultForLlm")),
        )

    def forms(self, payload: Json) -> dict[str, Json]:
        if not isinstance(payload.get("toolArgs"), dict):
            return {"": payload}
        return {"": payload, "toolArgs as text": {**payload, "toolArgs": text(payload["toolArgs"])}}

    def hear(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Answer:
        lines = (line for line in stdout.split("\n") if json_object(line).get("type") != "progress")
        answer = self.parse(name, json_object("\n".join(lines)))
        if code and name in DENYING_EVENTS:
            failure = f"A hook failed with exit code {code}. {stderr[-400:]}".strip()
            return Answer("deny", answer.reason or failure)
        return answer if code in (0, 2) else Answer()


def _bare(tool: str, args: Json) -> object:
    """apply_patch takes its text with no object around it."""
    return inner(args, "input") if tool == "apply_patch" else args


def _result(result: str) -> Json:
    return {"resultType": "success", "textResultForLlm": result}


DIALECT = Copilot()

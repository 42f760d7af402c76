"""Copilot's own camelCase payloads and answers."""

from __future__ import annotations

import time

from .. import quick_json
from ..answer import Answer
from ..events import DENYING_EVENTS, NAME_OF_ALIAS, TOOL_EVENTS
from .base import Dialect, Tool, Verdict, as_text, json_object, own_fields, unwrap, without_none

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ..handler_event import Event
    from .base import Json

EVENT_NAMES = (
    "sessionStart",
    "userPromptSubmitted",
    "userPromptTransformed",
    "preToolUse",
    "permissionRequest",
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "sessionEnd",
    "subagentStart",
    "subagentStop",
    "errorOccurred",
    "preCompact",
    "notification",
    "preMcpToolCall",
)
EVENT_KEYS = {name: name for name in EVENT_NAMES}
# On these events Copilot merges answers key by key, so a later "allow" cancels a refusal.
MERGED_EVENTS = ("permissionRequest", "userPromptSubmitted", "agentStop", "subagentStop")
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
_GREP = Tool("grep", pattern="pattern", path="paths|path", glob="glob", mode="output_mode")
TOOLS = {
    "bash": Tool("bash", command="command"),
    "powershell": Tool("powershell", command="command"),
    "create": Tool("write", path="path", content="file_text"),
    "edit": Tool("edit", path="path", old="old_str", new="new_str"),
    "apply_patch": Tool("patch", patch="input"),
    "view": Tool("read", path="path"),
    "grep": _GREP,
    "rg": _GREP,
    "glob": Tool("glob", pattern="pattern", path="paths|path"),
    "web_fetch": Tool("fetch", url="url"),
    "web_search": Tool("web-search", query="query"),
    "task": Tool("agent"),
}
# An MCP tool is called server-tool, and on permissionRequest server/tool.
MCP_MATCHER = ".+[-/].+"
# The keys of the decision and its reason, where they are not "decision" and "reason".
DECISION_KEYS = {
    "preToolUse": ("permissionDecision", "permissionDecisionReason"),
    "permissionRequest": ("behavior", "message"),
}
REWRITE_PATTERNS = {
    "userPromptSubmitted": "modifiedPrompt",
    "userPromptTransformed": "modifiedTransformedPrompt",
    "preToolUse": "modifiedArgs",
    "postToolUse": "modifiedResult",
}
BLOCKED_RESULT = "Tool result blocked: "  # Copilot puts this before the reason.
POLICY_FOLDERS = {"linux": "/etc/github-copilot", "win32": "C:/ProgramData/GitHub/Copilot"}
PLUGIN_ROOT_VARIABLES = ("PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT")
PLUGIN_DATA_VARIABLES = ("COPILOT_PLUGIN_DATA", "CLAUDE_PLUGIN_DATA")
PROJECT_VARIABLES = ("COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
PROJECT_HOOKS = ".github/hooks"
PROJECT_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")


class Copilot(Dialect):
    name = host = "copilot"
    title = "Copilot"
    events = EVENT_KEYS
    abilities = ABILITIES
    approval_events = DENYING_EVENTS
    tools = TOOLS
    mcp_separator = "-"
    unmasked_when = "slow"  # After 30 seconds, a command goes to the background.
    background_arguments = (("mode", "async"), ("detach", True))
    rewrite_patterns = REWRITE_PATTERNS
    settings_folder = ".copilot"
    home_variable = "COPILOT_HOME"
    hook_file = "hooks/hookpm.json"
    policy_folders = POLICY_FOLDERS

    def project_settings(self) -> list[str]:
        return [PROJECT_HOOKS, *PROJECT_SETTINGS]

    def user_settings(self, home: str, variables: Mapping[str, str]) -> list[str]:
        folder = self.user_folder(home, variables)
        names = ("hooks", "settings.json", "config.json", "installed-plugins")
        return [f"{folder}/{name}" for name in names]

    def event_name(self, key: str, payload: object = None) -> str:
        return NAME_OF_ALIAS.get(key, key)

    def matcher_for(self, kind: str) -> str:
        """Return a matcher that selects every tool of a kind."""
        if kind == "mcp":
            return MCP_MATCHER
        return "|".join(name for name, tool in self.tools.items() if tool.kind == kind)

    def matcher_subject(self, event: Event) -> str | None:
        if event.name == "preMcpToolCall":
            return "/".join(as_text(event.raw.get(key)) for key in ("serverName", "toolName"))
        return super().matcher_subject(event)

    def read_payload(self, name: str, payload: object, **fields: Any) -> Event:
        event = super().read_payload(name, payload, **fields)
        if name == "permissionRequest":
            # This event names the permission, not the tool.
            if "/" in event.tool:
                event.kind = "mcp"
            elif event.tool == "read":
                event.kind = "read"
            if isinstance(event.args.get("file_path"), str):
                event.paths = [event.args["file_path"]]
        return event

    def event_fields(self, name: str, payload: Json) -> Json:
        return {
            "session": as_text(payload.get("sessionId")),
            "cwd": as_text(payload.get("cwd")),
            "tool": as_text(payload.get("toolName")),
            "args": payload.get("toolArgs", payload.get("toolInput", {})),
            "prompt": as_text(
                payload.get(
                    "transformedPrompt", payload.get("prompt", payload.get("initialPrompt"))
                )
            ),
            "result": as_text(unwrap(payload.get("toolResult"), "textResultForLlm")),
            "error": as_text(unwrap(payload.get("error"), "message")),
            "recoverable": payload.get("recoverable") is True,
            "stop_active": payload.get("stop_hook_active") is True,
        }

    def write_answer(self, event: Event, answer: Answer) -> Json:
        output = {**without_none(additionalContext=answer.context or None), **answer.output}
        if answer.approves and not answer.decision:
            output[DECISION_KEYS[event.name][0]] = "allow"
            if event.name == "permissionRequest":
                return output
        if event.name == "permissionRequest":
            # An "ask" needs no output, because the host is about to prompt the user anyway.
            denies = answer.decision == "deny"
            return {"behavior": "deny", "message": answer.reason} if denies else {}
        if answer.decision == "block":
            output.update(decision="block", reason=answer.reason)
        elif answer.decision:
            output.update(
                permissionDecision=answer.decision, permissionDecisionReason=answer.reason
            )
        if answer.args is not None:
            output["modifiedArgs"] = _tool_args(event.tool, answer.args)
        if answer.prompt is not None:
            transformed = event.name == "userPromptTransformed"
            output["modifiedTransformedPrompt" if transformed else "modifiedPrompt"] = answer.prompt
        if answer.result is not None:
            output["modifiedResult"] = _tool_result(answer.result)
        return output

    def format_output(self, output: Json, warnings: list[str]) -> str:
        lines = [{"type": "progress", "message": warning} for warning in warnings]
        return "".join(quick_json.dumps(line) + "\n" for line in [*lines, output] if line)

    def make_payload(self, event: Event) -> Json:
        name = event.name
        payload = {
            "sessionId": event.session,
            "timestamp": int(time.time() * 1e3),
            "cwd": event.cwd,
        }
        if name in TOOL_EVENTS:
            key = "toolInput" if name == "permissionRequest" else "toolArgs"
            payload.update({"toolName": event.tool, key: _tool_args(event.tool, event.args)})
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
            "postToolUse": {"toolResult": _tool_result(event.result)},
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
        # Copilot's own payload may have fields that hookpm does not know.
        original = event.raw if "sessionId" in event.raw else {}
        return {**original, **payload, **extras.get(name, {})}

    def read_answer(self, name: str, output: Json) -> Answer:
        args, result = output.get("modifiedArgs"), output.get("modifiedResult")
        prompt = output.get("modifiedPrompt", output.get("modifiedTransformedPrompt"))
        answer = Answer(context=as_text(output.get("additionalContext")))
        answer.output = own_fields(name, output)
        if args is not None:
            answer.args = self._parse_args("apply_patch", args)
        if prompt is not None:
            answer.prompt = as_text(prompt)
        if isinstance(result, dict):
            answer.result = as_text(unwrap(result, "textResultForLlm"))
        decision, reason = _decision(name, output)
        if decision in ("deny", "ask", "block") and decision in self.abilities.get(name, ()):
            answer.decision, answer.reason = decision, reason
        return answer

    def is_allow(self, name: str, output: Json) -> bool:
        decision, _ = _decision(name, output)
        if name in DENYING_EVENTS:
            return decision == "allow"
        return name in MERGED_EVENTS and decision not in ("", "block")

    def payload_forms(self, payload: Json) -> dict[str, Json]:
        if not isinstance(payload.get("toolArgs"), dict):
            return {"": payload}
        return {
            "": payload,
            "toolArgs as text": {**payload, "toolArgs": as_text(payload["toolArgs"])},
        }

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        """A deny for the exit code alone has no reason: Copilot does not pass on stderr."""
        text = self.answer_text(stdout)
        output = json_object(text)
        unreadable = not output and text.strip() not in ("", "{}")
        if code not in (0, 2) or (unreadable and name == "permissionRequest"):
            return Verdict(Answer("deny" if name in DENYING_EVENTS else ""), failed=True)
        answer = self.read_answer(name, output)
        if code and name in DENYING_EVENTS:
            return Verdict(answer.replace(decision="deny"))
        if code and name == "postToolUseFailure":
            return Verdict(Answer(context=stderr.strip()))
        decision, reason = _decision(name, output)
        if name == "postToolUse" and decision == "block" and reason:
            return Verdict(Answer("block", reason))
        if name in MERGED_EVENTS:
            answer.reason = reason  # It also serves another hook's refusal.
        return Verdict(answer, allows=self.is_allow(name, output))

    def answer_text(self, stdout: str) -> str:
        return "\n".join(line for line in stdout.split("\n") if not _is_progress(line))

    def user_messages(self, stdout: str) -> list[str]:
        lines = filter(_is_progress, stdout.split("\n"))
        progress = [as_text(json_object(line).get("message")) for line in lines]
        return progress + super().user_messages(stdout)


def _decision(name: str, output: Json) -> tuple[str, str]:
    decision_key, reason_key = DECISION_KEYS.get(name, ("decision", "reason"))
    return as_text(output.get(decision_key)), as_text(output.get(reason_key))


def _is_progress(line: str) -> bool:
    return json_object(line).get("type") == "progress"


def _tool_args(tool: str, args: Json) -> object:
    """apply_patch takes the text of the patch, not an object."""
    return unwrap(args, "input") if tool == "apply_patch" else args


def _tool_result(result: str) -> Json:
    return {"resultType": "success", "textResultForLlm": result}


DIALECT = Copilot()

"""Claude Code's payloads and answers, on which most other hosts base theirs."""

from __future__ import annotations

from .. import launcher, quick_json
from ..answer import Answer, paragraphs
from ..events import DENYING_EVENTS, EVENTS, TOOL_EVENTS, aliases
from . import copilot
from .base import (
    Dialect,
    Tool,
    Verdict,
    as_text,
    json_object,
    own_fields,
    start_reason,
    unwrap,
    without_none,
)
from .translate import translate_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..handler_event import Event
    from .base import Json

EVENT_KEYS = aliases(
    "sessionStart",
    "userPromptSubmitted",
    "preToolUse",
    "permissionRequest",
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "sessionEnd",
    "subagentStart",
    "subagentStop",
    "preCompact",
    "notification",
    "configChange",
    "cwdChanged",
    "elicitation",
    "elicitationResult",
    "fileChanged",
    "instructionsLoaded",
    "permissionDenied",
    "postCompact",
    "postToolBatch",
    "setup",
    "stopFailure",
    "taskCompleted",
    "taskCreated",
    "teammateIdle",
    "userPromptExpansion",
    "directoryAdded",
    "interrupt",
    "messageDisplay",
    "preModelSwitch",
    "postModelSwitch",
    "worktreeCreate",
    "worktreeRemove",
)
# The commands in a skill's text run without PreToolUse, and no hook sees their output.
SKILL_COMMAND = "PreSkillShellCommand"
SECOND_KEYS = {"preToolUse": SKILL_COMMAND}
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
    "configChange": ("block",),
    "postToolBatch": ("block", "context"),
    "setup": ("context",),
    "taskCompleted": ("block",),
    "taskCreated": ("block",),
    "teammateIdle": ("block",),
    "userPromptExpansion": ("block", "context"),
    "preModelSwitch": ("block",),
    # These are other hosts' events. A command hook answers them in this form too.
    "beforeModel": ("block",),
    "afterModel": ("block",),
    "beforeTabFileRead": ("block",),
}
TOOLS = {
    "Bash": Tool("bash", command="command"),
    "PowerShell": Tool("powershell", command="command"),
    "Monitor": Tool("bash", command="command"),  # With no command, it opens a WebSocket.
    "Write": Tool("write", path="file_path", content="content"),
    "Edit": Tool("edit", path="file_path", old="old_string", new="new_string"),
    "MultiEdit": Tool("other-edit", path="file_path", new="new_string"),
    "NotebookEdit": Tool("other-edit", path="notebook_path", new="new_source"),
    "Read": Tool("read", path="file_path"),
    "Grep": Tool("grep", pattern="pattern", path="path", glob="glob", mode="output_mode"),
    "Glob": Tool("glob", pattern="pattern", path="path"),
    "WebFetch": Tool("fetch", url="url"),
    "WebSearch": Tool("web-search", query="query"),
    "Agent": Tool("agent"),
}
REWRITE_PATTERNS = {
    "preToolUse": "updatedInput",
    "permissionRequest": "updatedInput",
    "postToolUse": "updatedToolOutput|updatedMCPToolOutput",
}
POLICY_FOLDERS = {
    "linux": "/etc/claude-code",
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
# On these events, output that is not JSON goes to the agent as context.
PLAIN_TEXT_EVENTS = ("sessionStart", "userPromptSubmitted", "userPromptExpansion")
# In a tool's output, Claude Code accepts only certain texts under these keys.
_ENUM_KEYS = ("type", "mode", "status", "retrieval_status", "task_type", "media_type")


class ClaudeStyle(Dialect):
    """The protocol of Claude Code, without its names and paths."""

    abilities = ABILITIES
    rewrite_patterns = REWRITE_PATTERNS
    mcp_prefix = "mcp__"
    mcp_separator = "__"

    def read_payload(self, name: str, payload: object, **fields: Any) -> Event:
        event = super().read_payload(name, payload, **fields)
        event.copilot_tool = translate_call(event, self, copilot.DIALECT).tool
        return event

    def event_fields(self, name: str, payload: Json) -> Json:
        args = payload.get("tool_input") if name in TOOL_EVENTS else {}
        is_websocket = payload.get("tool_name") == "Monitor" and _lacks(args, "command")
        return {
            "kind": "web" if is_websocket else "",
            "session": as_text(payload.get("session_id")),
            "cwd": as_text(payload.get("cwd")),
            "tool": as_text(payload.get("tool_name")),
            "args": args,
            "prompt": as_text(payload.get("prompt", payload.get("initial_prompt"))),
            "result": self.result_text(payload.get("tool_response")),
            "error": as_text(unwrap(payload.get("error"), "message")),
            "recoverable": payload.get("recoverable") is True,
            "stop_active": payload.get("stop_hook_active") is True,
        }

    def result_text(self, response: object) -> str:
        if isinstance(response, list):
            return paragraphs(*(as_text(block["text"]) for block in response if _is_text(block)))
        if isinstance(response, dict) and "stdout" in response:
            return paragraphs(as_text(response["stdout"]), as_text(response.get("stderr")))
        if _is_file(response):
            response = unwrap(unwrap(response, "file"), "content")
        return as_text(response)

    def tool_response(self, event: Event, result: str) -> object:
        """Return `result` in the shape of the tool's own output. Claude Code ignores any other."""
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

    def apply_rewrite(self, event: Event, answer: Answer) -> Event:
        if answer.result is not None:
            self.tool_response(event, answer.result)  # This raises if the text does not fit.
        return super().apply_rewrite(event, answer)

    def write_answer(self, event: Event, answer: Answer) -> Json:
        output: Json = {}
        specific = without_none(additionalContext=answer.context or None, updatedInput=answer.args)
        specific.update(answer.output)
        if answer.decision == "block":
            output.update(decision="block", reason=answer.reason)
        elif event.name == "permissionRequest":
            # An "ask" needs no output, because the host is about to prompt the user anyway.
            if answer.decision == "deny":
                specific["decision"] = {"behavior": "deny", "message": answer.reason}
            elif answer.approves and not answer.decision:
                specific["decision"] = {"behavior": "allow"}
        elif answer.decision:
            specific["permissionDecision"] = answer.decision
            specific["permissionDecisionReason"] = answer.reason
        elif answer.approves:
            specific["permissionDecision"] = "allow"
        if answer.result is not None:
            specific["updatedToolOutput"] = self.tool_response(event, answer.result)
        return {**output, **halting(answer), **self.nested(event, specific)}

    def nested(self, event: Event, specific: Json) -> Json:
        named = {"hookEventName": self.events.get(event.name), **specific}
        return {"hookSpecificOutput": named} if specific else {}

    def make_payload(self, event: Event) -> Json:
        name, raw = event.name, event.raw.get
        payload = dict(event.raw) if "hook_event_name" in event.raw else {}
        payload.update(
            session_id=event.session,
            transcript_path=raw("transcript_path", raw("transcriptPath", "")),
            cwd=event.cwd,
            hook_event_name=self.events.get(name) or EVENTS[name].alias or name,
        )
        if name in TOOL_EVENTS:
            payload.update(tool_name=event.tool, tool_input=event.args)
        if name == "postToolUse":
            payload["tool_response"] = self.tool_response(event, event.result)
        stop = {"stop_hook_active": event.stop_active}
        agent = {"agent_type": raw("agent_type", raw("agentName", ""))}
        extras: dict[str, Json] = {
            "sessionStart": {"source": start_reason(event)},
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

    def read_answer(self, name: str, output: Json) -> Answer:
        specific = specific_output(output)
        args, result = specific.get("updatedInput"), specific.get("updatedToolOutput")
        answer = Answer(
            context=as_text(specific.get("additionalContext")),
            args=args if isinstance(args, dict) else None,
            result=None if result is None else self.result_text(result),
            output=own_fields(name, specific),
        )
        decision, permission = specific.get("permissionDecision"), specific.get("decision")
        # A permission request has an answer of its own form.
        if name in DENYING_EVENTS and name != "permissionRequest" and decision in ("deny", "ask"):
            return answer | Answer(decision, as_text(specific.get("permissionDecisionReason")))
        if isinstance(permission, dict) and permission.get("behavior") == "deny":
            return answer | Answer("deny", as_text(permission.get("message")))
        if output.get("decision") == "block":
            return answer | self.objection(name, as_text(output.get("reason")))
        return answer

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        if code == 0 and name in PLAIN_TEXT_EVENTS and not stdout.lstrip().startswith("{"):
            return Verdict(Answer(context=stdout.strip()))
        if code == 0 and name == "worktreeCreate" and stdout.strip()[:1] not in ("", "{"):
            return Verdict(Answer(output={"worktreePath": stdout.strip().splitlines()[-1]}))
        return super().read_reply(name, stdout, code, stderr)


class Claude(ClaudeStyle):
    name = host = "claude"
    title = "Claude Code"
    events = EVENT_KEYS
    second_keys = SECOND_KEYS
    # fileChanged uses its matcher as a list of files to watch. The others need form data.
    unsupported_events = ("fileChanged", "elicitation", "elicitationResult")
    approval_events = DENYING_EVENTS
    can_halt = has_async_entries = reads_answer_on_exit_2 = True
    tools = TOOLS
    default_search_mode = "files_with_matches"
    unmasked_when = "failed"  # A hook cannot change the text of PostToolUseFailure.
    project_variable = "CLAUDE_PROJECT_DIR"
    settings_folder = ".claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    hook_file = "settings.json"
    other_settings = ("settings.local.json", "hooks")
    policy_folders = POLICY_FOLDERS

    def _unmasked_when(self, event: Event) -> str:
        if _is_skill_command(event):
            return "always"
        # Each line that a monitored command prints is sent as a notification.
        return "background" if event.tool == "Monitor" else super()._unmasked_when(event)

    def apply_rewrite(self, event: Event, answer: Answer) -> Event:
        return super().apply_rewrite(event, _usable(event, answer))

    def write_answer(self, event: Event, answer: Answer) -> Json:
        return super().write_answer(event, _usable(event, answer))

    def nested(self, event: Event, specific: Json) -> Json:
        if specific and _is_skill_command(event):
            specific = {**specific, "hookEventName": SKILL_COMMAND}
        return super().nested(event, specific)

    def format_output(self, output: Json, warnings: list[str]) -> str:
        path = specific_output(output).get("worktreePath")  # A command must print only this.
        return f"{path}\n" if path else super().format_output(output, warnings)

    def withheld_result(self, event: Event, notice: str) -> str:
        old = event.raw.get("tool_response")
        if isinstance(old, dict) and self.result_text(old) == as_text(old) and event.kind != "mcp":
            return as_text(_with_texts_replaced(old, notice))
        return notice

    def tool_response(self, event: Event, result: str) -> object:
        if event.tool:
            return super().tool_response(event, result)
        # The payload was unreadable. The launcher's answer fits the output of several tools.
        with open(f"{launcher.__path__[0]}/withheld-claude.json", encoding="utf-8") as file:
            answer = file.read().replace('"NOTICE"', quick_json.dumps(result))
        return specific_output(quick_json.loads(answer))["updatedToolOutput"]

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        if code != 2 and json_object(stdout):
            code = 0  # Claude Code acts on an answer even if the hook then fails.
        return super().read_reply(name, stdout, code, stderr)

    def is_allow(self, name: str, output: Json) -> bool:
        specific = specific_output(output)
        if name == "permissionRequest":
            permission = specific.get("decision")
            return isinstance(permission, dict) and permission.get("behavior") == "allow"
        return specific.get("permissionDecision") == "allow" or (
            name == "preToolUse" and output.get("decision") == "approve"
        )


def halting(answer: Answer) -> Json:
    return {"continue": False, "stopReason": answer.halt} if answer.halt else {}


def specific_output(output: Json) -> Json:
    specific = output.get("hookSpecificOutput")
    return specific if isinstance(specific, dict) else {}


def _is_skill_command(event: Event) -> bool:
    return event.raw.get("hook_event_name") == SKILL_COMMAND


def _usable(event: Event, answer: Answer) -> Answer:
    """Claude Code refuses a skill's command that a hook rewrites, so it stays as it is."""
    is_refused = answer.args is not None and _is_skill_command(event)
    return answer.replace(args=None, approves=False) if is_refused else answer


def _with_texts_replaced(value: object, text: str) -> object:
    if isinstance(value, dict):
        return {
            key: item if key in _ENUM_KEYS else _with_texts_replaced(item, text)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_with_texts_replaced(item, text) for item in value[:1]]
    return text if isinstance(value, str) and value else value


def _lacks(args: object, key: str) -> bool:
    return isinstance(args, dict) and key not in args


def _is_text(block: object) -> bool:
    return isinstance(block, dict) and "text" in block


def _is_file(response: object) -> bool:
    return isinstance(response, dict) and response.get("type") == "text" and "file" in response


DIALECT = Claude()

"""Copilot Studio's hook workflows, which reach the runtime through `hookpm serve`."""

from __future__ import annotations

import json

from ..names import TOOL_EVENTS
from .base import Dialect, inner, json_object, stated, text
from .copilot import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..answer import Answer
    from ..event import Event
    from .base import Json

EVENTS = {
    "sessionStart": "start",
    "userPromptSubmitted": "prompt",
    "preToolUse": "pre-tool",
    "postToolUse": "post-tool",
    "postToolUseFailure": "tool-failure",
    "errorOccurred": "error",
}
ABILITIES = {
    "sessionStart": ("context",),
    "userPromptSubmitted": ("block", "prompt"),
    "preToolUse": ("deny", "context", "args"),
    "postToolUse": ("context", "result"),
    "postToolUseFailure": ("context",),
    "errorOccurred": ("retry",),
}
WITHHELD = "The user's message was withheld. Tell them why, and do nothing else: "


class Studio(Dialect):
    """A workflow's inputs are often text, so an object or a flag may come as its JSON."""

    name = host = "studio"
    title = "Copilot Studio"
    events = EVENTS
    abilities = ABILITIES
    tools = TOOLS  # its agents run on Copilot's harness
    mcp_separator = "-"

    def fields(self, name: str, payload: Json) -> Json:
        metadata = json_object(text(payload.get("metadata")))
        tool = text(payload.get("toolName")).strip()
        return {
            "session": text(metadata.get("conversationId")),
            "metadata": metadata,
            "tool": tool,
            "args": _args(name, tool, payload.get("parameters")) if name in TOOL_EVENTS else {},
            "prompt": text(payload.get("prompt")),
            "result": text(payload.get("result")),
            "error": text(inner(payload.get("error"), "message")),
            "recoverable": text(payload.get("recoverable")).lower() == "true",
        }

    def write(self, event: Event, answer: Answer) -> Json:
        """A rewritten value goes back in the form that it came in."""
        output = stated(additionalContext=answer.context or None, modifiedPrompt=answer.prompt)
        if answer.decision == "deny":
            output.update(permissionDecision="deny", permissionDecisionReason=answer.reason)
        elif answer.decision == "block":  # Studio cannot stop a prompt, only replace it
            output["modifiedPrompt"] = WITHHELD + answer.reason
        elif answer.decision == "retry":
            output.update(errorHandling="retry", retryCount=answer.retries)
            output.update(stated(userNotification=answer.reason or None))
        if answer.args is not None:
            as_text = isinstance(event.raw.get("parameters"), str)
            output["modifiedParameters"] = text(answer.args) if as_text else answer.args
        if answer.result is not None:
            as_text = not isinstance(event.raw.get("result"), (dict, list))
            output["modifiedResult"] = answer.result if as_text else _parsed(answer.result)
        return output


def _args(name: str, tool: str, parameters: object) -> Json:
    """Strict only before the call: after it, the result must be masked whatever else is amiss."""
    args = _parsed(parameters)
    if args in (None, ""):
        args = {}
    elif not isinstance(args, dict):
        if name == "preToolUse" and tool != "apply_patch":
            raise ValueError("its parameters are not a JSON object")
        args = {"input": args}
    if name != "preToolUse" and tool in TOOLS and TOOLS[tool].kind == "shell":
        return {**args, "command": text(args.get("command"))}
    return args


def _parsed(value: object) -> object:
    """What JSON text stands for; any other value as it is."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
        json.dumps(parsed, allow_nan=False)  # Python reads NaN, which no answer may hold
    except (ValueError, RecursionError):
        return value
    return parsed


DIALECT = Studio()

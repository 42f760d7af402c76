"""Each host's payloads, answers, tools and settings paths.

A hook call imports only the dialects that it needs.
"""

from __future__ import annotations

import os
import sys

from .. import quick_json
from ..events import EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Dialect, Json

# The module in whose dialect a command is started, by its step's "dialect".
OF_STEPS = {
    "copilot": "copilot",
    "claude": "claude_command",
    "codex": "codex_command",
    "gemini": "gemini_command",
    "cursor": "cursor_command",
    "cursor_narrow": "cursor_narrow",
}


def get(name: str) -> Dialect:
    """Return the dialect that the module `name` of this package defines."""
    __import__(f"{__name__}.{name}")
    dialect: Dialect = sys.modules[f"{__name__}.{name}"].DIALECT
    return dialect


def of_hosts() -> list[Dialect]:
    """Return the dialect of each host that hookpm can install to."""
    runtime = os.path.dirname(os.path.dirname(__file__))
    with open(os.path.join(runtime, "capabilities.json"), "rb") as file:
        return [get(name) for name in quick_json.loads(file.read())["hosts"]]


def of_step(step: Json) -> Dialect:
    """Return the dialect that a step's matcher and command are written in."""
    return get(OF_STEPS[step.get("dialect", "copilot")])


def of_caller(host: str, key: str, payload: object) -> Dialect:
    """Return the dialect of the agent that started `host`'s entry for the event `key`.

    Some agents also run the entries of another host. The payload decides, because an agent that
    was started from another agent's shell inherits that agent's variables.
    """
    fields = payload if isinstance(payload, dict) else {}
    if host == "claude":
        return get(_caller_of_claude_entry(key, fields))
    if host == "copilot":
        return get(_caller_of_copilot_entry(key, fields))
    return get(host)


def _caller_of_claude_entry(key: str, payload: Json) -> str:
    if "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and "permission_mode" not in payload:
        return _caller_of_copilot_entry(key, payload)
    return "claude"


def _caller_of_copilot_entry(key: str, payload: Json) -> str:
    if "sessionId" in payload or "toolName" in payload or "hook_event_name" not in payload:
        return "copilot"
    # Copilot sends a snake_case payload only under a PascalCase key.
    if key in EVENTS or "tool_use_id" in payload:
        return "vscode"
    if "tool_name" in payload:
        is_vscode = str(payload["tool_name"]) in get("vscode").tools
    else:
        is_vscode = "transcript_path" in payload and "stop_reason" not in payload
    return "vscode" if is_vscode else "copilot_pascal"

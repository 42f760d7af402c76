"""Copilot under a PascalCase key: Claude Code's fields and tool names, its own arguments."""

from __future__ import annotations

from ..names import CLAUDE_NAMES, CLAUDE_TWINS
from . import claude
from .base import inner, iso_time, text
from .copilot import Copilot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..answer import Answer
    from ..event import Event
    from .base import Json

# PermissionRequest gets the camelCase payload.
EVENTS = {name: twin for name, twin in CLAUDE_TWINS.items() if name != "permissionRequest"}


class CopilotPascal(Copilot):
    name = "copilot_pascal"
    events = EVENTS
    powershell_on_windows = True

    def fields(self, name: str, payload: Json) -> Json:
        """Handlers get Copilot's name for the tool under either key."""
        fields = claude.DIALECT.fields(name, payload)
        fields["result"] = text(inner(payload.get("tool_result"), "text_result_for_llm"))
        args = inner(fields["args"], "input")
        tool = next(
            (own for own, name in CLAUDE_NAMES.items() if name == fields["tool"]), fields["tool"]
        )
        is_patch = tool == "edit" and isinstance(args, str) and not args.startswith("{")
        fields["tool"] = "apply_patch" if is_patch else tool
        return fields

    def payload(self, event: Event) -> Json:
        payload = {**claude.DIALECT.payload(event), "timestamp": iso_time()}
        if event.tool in CLAUDE_NAMES:
            payload["tool_name"] = CLAUDE_NAMES[event.tool]
        if event.tool == "apply_patch":
            payload["tool_input"] = inner(event.args, "input")
        if payload.pop("tool_response", None) is not None:
            payload["tool_result"] = {"result_type": "success", "text_result_for_llm": event.result}
        if event.name == "sessionStart":
            payload.update(source="new", initial_prompt=event.prompt)
        if event.name in ("agentStop", "subagentStop"):
            payload["stop_reason"] = "end_turn"
        else:
            del payload["transcript_path"]
        return payload

    def parse(self, name: str, output: Json) -> Answer:
        flat = super().parse(name, output)
        if flat or name != "preToolUse":
            return flat
        return claude.DIALECT.parse(name, {"hookSpecificOutput": claude.specific_output(output)})


DIALECT = CopilotPascal()

"""What a command hook on a PascalCase event speaks when the runtime starts it.

Its author may have had Claude Code or Copilot in mind, so it gets the keys of both, and may
answer as either.
"""

from __future__ import annotations

from ..answer import Answer
from ..names import TOOL_EVENTS
from ..translate import tool_for
from . import copilot
from .base import json_object, text
from .claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..event import Event
    from .base import Json


class ClaudeCommand(Claude):
    def payload(self, event: Event) -> Json:
        payload = super().payload(event)
        if event.name in TOOL_EVENTS:
            twins = {twin: event.args[key] for key, twin in self._twins(event).items()}
            payload["tool_input"] = {**event.args, **twins}
        if event.name == "postToolUse":
            payload["tool_result"] = {"result_type": "success", "text_result_for_llm": event.result}
        return payload

    def new_args(self, event: Event, args: Json) -> Json:
        args = dict(args)
        for key, twin in self._twins(event).items():
            value = args.pop(twin, None)
            if value is not None and (key not in args or value != event.args[key]):
                args[key] = value
        return args

    def hear(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Answer:
        output = json_object(stdout)
        if output.get("continue") is False and name in ("preToolUse", "userPromptSubmitted"):
            return self.objection(name, text(output.get("stopReason")))
        code = 0 if output and code != 2 else code  # Claude Code heeds an answer beside a failure
        claude, flat = super().hear(name, stdout, code, stderr), copilot.DIALECT.parse(name, output)
        if claude.decision == flat.decision:  # said twice, to suit both hosts
            flat = flat.but(reason="" if claude.reason else flat.reason)
        return claude | flat.but(context="" if claude.context else flat.context)

    def _twins(self, event: Event) -> dict[str, str]:
        """Copilot's key for each of the call's arguments that it spells otherwise."""
        tool = self.tools.get(event.tool)
        other = tool and copilot.TOOLS.get(tool_for(copilot.DIALECT, tool.operation))
        if not tool or not other:
            return {}
        pairs = ((key, other.keys.get(neutral, key)) for neutral, key in tool.keys.items())
        return {key: twin for key, twin in pairs if key != twin and key in event.args}


DIALECT = ClaudeCommand()

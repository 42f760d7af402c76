"""Codex: Claude Code's forms, read strictly. One unknown key voids an answer."""

from __future__ import annotations

from ..answer import Answer
from . import claude
from .base import Tool, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..event import Event
    from .base import Json

ABSENT = ("postToolUseFailure", "notification")
EVENTS = {name: own for name, own in claude.EVENTS.items() if name not in ABSENT}
ABILITIES = {**claude.ABILITIES, "preToolUse": ("deny", "context", "args")}
TOOLS = {
    "Bash": Tool("bash", command="command"),
    "apply_patch": Tool("patch", patch="command"),
}


class Codex(claude.Claude):
    name = host = "codex"
    title = "Codex"
    events = EVENTS
    abilities = ABILITIES
    tools = TOOLS
    project_variable = ""
    powershell_on_windows = True

    def caller(self, key: str, payload: Json) -> str:
        return self.name

    def response(self, event: Event, result: str) -> object:
        return result

    def write(self, event: Event, answer: Answer) -> Json:
        output = super().write(event, answer.but(result=None))
        if answer.args is not None:  # a rewrite counts only beside this
            output["hookSpecificOutput"]["permissionDecision"] = "allow"
        if answer.result is not None:  # the reason takes the result's place, and must not be blank
            output.update(decision="block", reason=answer.result.strip() or "(empty)")
        return output

    def parse(self, name: str, output: Json) -> Answer:
        if name == "postToolUse" and output.get("decision") == "block":
            rest = super().parse(name, {**output, "decision": None})
            return rest.but(result=text(output.get("reason")))
        answer = super().parse(name, output)
        return Answer() if answer.decision == "ask" else answer


DIALECT = Codex()

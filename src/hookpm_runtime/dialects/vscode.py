"""VS Code's local agent, which reads Copilot's files. Built from its docs and source."""

from __future__ import annotations

from ..answer import Answer
from . import claude
from .base import Tool, iso_time, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..event import Event
    from .base import Json

ABSENT = ("permissionRequest", "postToolUseFailure", "sessionEnd", "notification")
EVENTS = {name: own for name, own in claude.EVENTS.items() if name not in ABSENT}
ABILITIES = {**claude.ABILITIES, "postToolUse": ("context",)}
TOOLS = {
    "run_in_terminal": Tool("bash", command="command"),
    "create_file": Tool("write", path="filePath", content="content"),
    "replace_string_in_file": Tool("edit", path="filePath", old="oldString", new="newString"),
    "multi_replace_string_in_file": Tool("other-edit", path="filePath", new="newString"),
    "insert_edit_into_file": Tool("other-edit", path="filePath", new="code"),
    "edit_notebook_file": Tool("other-edit", path="filePath", new="newCode"),
    "apply_patch": Tool("patch", patch="input"),
    "read_file": Tool("read", path="filePath"),
    "grep_search": Tool("grep", pattern="query"),
    "file_search": Tool("glob", pattern="query"),
    "list_dir": Tool("other-search", path="path"),
    "fetch_webpage": Tool("fetch", url="urls"),
    "runSubagent": Tool("agent"),
}


class VSCode(claude.Claude):
    name = "vscode"
    host = "copilot"
    title = "VS Code"
    events = EVENTS
    abilities = ABILITIES
    tools = TOOLS
    mcp_prefix = "mcp_"
    mcp_separator = "_"
    project_variable = ""
    powershell_on_windows = True

    def response(self, event: Event, result: str) -> object:
        return result

    def write(self, event: Event, answer: Answer) -> Json:
        output = super().write(event, answer)
        return self.nested(event, output) if event.name == "agentStop" else output

    def payload(self, event: Event) -> Json:
        call = {"tool_use_id": "call_1"} if event.tool else {}
        return {**super().payload(event), "timestamp": iso_time(), **call}

    def parse(self, name: str, output: Json) -> Answer:
        if name != "agentStop":
            return super().parse(name, output)
        specific = claude.specific_output(output)
        blocks = specific.get("decision") == "block"
        return Answer("block", text(specific.get("reason"))) if blocks else Answer()


DIALECT = VSCode()

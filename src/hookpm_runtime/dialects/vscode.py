"""VS Code's local agent, which reads Copilot's hook files, as its docs and source describe it."""

from __future__ import annotations

from ..answer import Answer
from ..events import aliases
from . import claude
from .base import Tool, as_text, iso_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Json

EVENT_KEYS = aliases(
    "sessionStart",
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "agentStop",
    "subagentStart",
    "subagentStop",
    "preCompact",
)
ABILITIES = {**claude.ABILITIES, "postToolUse": ("context",)}
TOOLS = {
    "run_in_terminal": Tool("bash", command="command"),
    "send_to_terminal": Tool("type", command="command"),
    "create_and_run_task": Tool("task", task="task", cwd="workspaceFolder"),
    "run_task": Tool("task", task="id", cwd="workspaceFolder"),
    "create_file": Tool("write", path="filePath", content="content"),
    "replace_string_in_file": Tool("edit", path="filePath", old="oldString", new="newString"),
    "multi_replace_string_in_file": Tool("other-edit", path="filePath", new="newString"),
    "insert_edit_into_file": Tool("other-edit", path="filePath", new="code"),
    "edit_notebook_file": Tool("other-edit", path="filePath", new="newCode"),
    "apply_patch": Tool("patch", patch="input"),
    "read_file": Tool("read", path="filePath"),
    "view_image": Tool("read", path="filePath"),
    "read_notebook_cell_output": Tool("read", path="filePath"),
    "grep_search": Tool("grep", pattern="query", glob="includePattern"),
    "file_search": Tool("glob", pattern="query"),
    "list_dir": Tool("list", path="path"),
    "fetch_webpage": Tool("fetch", url="urls"),
    "runSubagent": Tool("agent"),
    # VS Code's docs name these tools, where its source has those above.
    "runTerminalCommand": Tool("bash", command="command"),
    "editFiles": Tool("other-edit", path="files|filePath", new="newString"),
    "createFile": Tool("write", path="filePath|path", content="content"),
    "deleteFile": Tool("delete", path="filePath|path"),
}
# No payload with one of these camelCase names has been seen, but it must not pass unchecked.
_OTHER_NAMES = {
    "runInTerminal": "run_in_terminal",
    "sendToTerminal": "send_to_terminal",
    "createAndRunTask": "create_and_run_task",
    "runTask": "run_task",
    "replaceString": "replace_string_in_file",
    "multiReplaceString": "multi_replace_string_in_file",
    "insertEdit": "insert_edit_into_file",
    "editNotebook": "edit_notebook_file",
    "applyPatch": "apply_patch",
    "readFile": "read_file",
    "viewImage": "view_image",
    "readNotebookCellOutput": "read_notebook_cell_output",
    "textSearch": "grep_search",
    "fileSearch": "file_search",
    "listDirectory": "list_dir",
}
TOOLS |= {alias: TOOLS[name] for alias, name in _OTHER_NAMES.items()}
# These settings, each of which follows "chat.", decide which hooks run.
HOOK_SETTINGS = (
    "useHooks",
    "useClaudeHooks",
    "useCustomAgentHooks",
    "hookFilesLocations",
    "useCustomizationsInParentRepositories",
)


class VSCode(claude.ClaudeStyle):
    name = "vscode"
    host = "copilot"
    title = "VS Code"
    events = EVENT_KEYS
    abilities = ABILITIES
    tools = TOOLS
    mcp_prefix = "mcp_"
    mcp_separator = "_"
    powershell_on_windows = True

    def command_of(self, event: Event, tool: Tool) -> str:
        if tool.operation != "task":
            return super().command_of(event, tool)
        from .vscode_tasks import command_line

        return command_line(event.args.get(tool.keys["task"]), event.cwd)

    def tool_response(self, event: Event, result: str) -> object:
        return result

    def write_answer(self, event: Event, answer: Answer) -> Json:
        output = super().write_answer(event, answer)
        return self.nested(event, output) if event.name == "agentStop" else output

    def make_payload(self, event: Event) -> Json:
        call = {"tool_use_id": "call_1"} if event.tool else {}
        return {**super().make_payload(event), "timestamp": iso_time(), **call}

    def read_answer(self, name: str, output: Json) -> Answer:
        if name != "agentStop":
            return super().read_answer(name, output)
        specific = claude.specific_output(output)
        blocks = specific.get("decision") == "block"
        return Answer("block", as_text(specific.get("reason"))) if blocks else Answer()


DIALECT = VSCode()

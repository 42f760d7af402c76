"""Gemini CLI uses Claude Code's field names, but has its own events, tools and decisions."""

from __future__ import annotations

import os

from ..answer import Answer, paragraphs
from ..events import aliases
from . import claude
from .base import (
    Tool,
    Verdict,
    absolute,
    as_text,
    iso_time,
    json_object,
    own_fields,
    unwrap,
    without_none,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..handler_event import Event
    from .base import Json

EVENT_KEYS = {
    "sessionStart": "SessionStart",
    "userPromptSubmitted": "BeforeAgent",
    "preToolUse": "BeforeTool",
    "postToolUse": "AfterTool",
    "postToolUseFailure": "AfterTool",
    "agentStop": "AfterAgent",
    "sessionEnd": "SessionEnd",
    "preCompact": "PreCompress",
    "notification": "Notification",
    **aliases("beforeModel", "afterModel", "beforeToolSelection"),
}
ABILITIES = {**claude.ABILITIES, "preToolUse": ("deny", "args")}
_GREP = Tool("grep", pattern="pattern", path="dir_path", glob="include_pattern", mode="names_only")
TOOLS = {
    "run_shell_command": Tool("bash", command="command", cwd="dir_path"),
    "write_file": Tool("write", path="file_path", content="content"),
    "replace": Tool("edit", path="file_path", old="old_string", new="new_string"),
    "read_file": Tool("read", path="file_path"),
    "read_many_files": Tool("read", path="include"),
    "grep_search": _GREP,
    "search_file_content": _GREP,  # This former name is not offered, but it still works.
    "glob": Tool("glob", pattern="pattern", path="dir_path"),
    "list_directory": Tool("list", path="dir_path"),
    "web_fetch": Tool("fetch", url="prompt"),
    "google_web_search": Tool("web-search", query="query"),
    "invoke_agent": Tool("agent"),
}
# `tool_input` is also a field of the payload, so only its use in an answer counts.
REWRITE_PATTERNS = {"preToolUse": r"(?s)hookSpecificOutput.{0,200}?\btool_input\\?[\"']?\s*[:=]"}
POLICY_FOLDERS = {
    "linux": "/etc/gemini-cli",
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:/ProgramData/gemini-cli",
}
# Gemini wraps a tool's output in these tags. Handlers get it unwrapped, and a rewrite is wrapped.
OPENING, CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
# Gemini stops after 50 folders, but does not count those that git ignores.
_MAX_SEARCHED_FOLDERS = 2000
_NOT_SEARCHED = (".git", "node_modules")


class Gemini(claude.ClaudeStyle):
    name = host = "gemini"
    title = "Gemini CLI"
    events = EVENT_KEYS
    abilities = ABILITIES
    can_halt = True
    tools = TOOLS
    mcp_prefix = "mcp_"
    mcp_separator = "_"
    project_variable = "GEMINI_PROJECT_DIR"
    powershell_on_windows = True
    rewrite_patterns = REWRITE_PATTERNS
    settings_folder = ".gemini"
    home_variable = "GEMINI_CLI_HOME"
    hook_file = "settings.json"
    other_settings = ("hooks",)
    policy_folders = POLICY_FOLDERS

    def user_folder(self, home: str, variables: Mapping[str, str]) -> str:
        """The variable replaces the home folder, not the settings folder in it."""
        return os.path.join(variables.get(self.home_variable) or home, self.settings_folder)

    def user_settings(self, home: str, variables: Mapping[str, str]) -> list[str]:
        """A folder that is no longer trusted loses its hooks."""
        trust = f"{self.user_folder(home, variables)}/trustedFolders.json"
        return [*super().user_settings(home, variables), trust]

    def event_name(self, key: str, payload: object = None) -> str:
        failed = key == "AfterTool" and _error(payload)
        return "postToolUseFailure" if failed else super().event_name(key)

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        named = event.raw.get("mcp_context")
        if isinstance(named, dict):  # The separator can also be part of either name.
            return as_text(named.get("server_name")), as_text(named.get("tool_name"))
        return super().mcp_parts(event)

    def locate(self, event: Event, path: str) -> list[str]:
        """Gemini drops a leading @, decodes %XX, and searches for the file of an edit."""
        spellings = [path]
        if path.startswith("@") and not os.path.lexists(absolute(event.cwd, path.split("/")[0])):
            spellings = [path[1:].lstrip("/\\")]
        if "%" in path:
            from urllib.parse import unquote

            spellings.append(unquote(spellings[0]))
        paths = [absolute(event.cwd, spelling) for spelling in spellings]
        is_edit = event.tool == "replace" and event.args.get("old_string")
        if is_edit and not os.path.isabs(path) and not any(map(os.path.exists, paths)):
            return _files_ending_in(os.path.normpath(spellings[0]), event.cwd) or paths
        return paths

    def event_fields(self, name: str, payload: Json) -> Json:
        return {**super().event_fields(name, payload), "error": _error(payload)}

    def result_text(self, response: object) -> str:
        return _without_tags(super().result_text(unwrap(response, "llmContent")))

    def tool_response(self, event: Event, result: str) -> object:
        return {"llmContent": OPENING + result + CLOSING, "returnDisplay": result}

    def write_answer(self, event: Event, answer: Answer) -> Json:
        # After a tool, the reason of a deny replaces both the result and the context. A deny is
        # also the only way to add context to an error.
        failed = event.name == "postToolUseFailure" and answer.context
        result = event.error if failed else answer.result
        if result is not None:
            wrapped = OPENING + result.replace(CLOSING.strip(), "") + CLOSING
            return {
                "decision": "deny",
                "reason": paragraphs(wrapped, answer.context),
                **claude.halting(answer),
            }
        specific = without_none(additionalContext=answer.context or None, tool_input=answer.args)
        specific.update(answer.output)
        decision = {"decision": answer.decision, "reason": answer.reason}
        return {
            **(decision if answer.decision else {}),
            **claude.halting(answer),
            **self.nested(event, specific),
        }

    def format_output(self, output: Json, warnings: list[str]) -> str:
        # With no output at all, Gemini would read stderr as the answer.
        return super().format_output(output, warnings) or "{}"

    def make_payload(self, event: Event) -> Json:
        payload = {**super().make_payload(event), "timestamp": iso_time()}
        if event.name == "postToolUseFailure":
            error = payload.pop("error")
            payload["tool_response"] = {"llmContent": error, "error": {"message": error or "Error"}}
        return payload

    def read_answer(self, name: str, output: Json) -> Answer:
        specific, reason = claude.specific_output(output), as_text(output.get("reason"))
        if output.get("decision") not in ("deny", "block"):
            args = specific.get("tool_input")
            context = as_text(specific.get("additionalContext"))
            args = args if isinstance(args, dict) else None
            return Answer(context=context, args=args, output=own_fields(name, specific))
        if name not in ("postToolUse", "postToolUseFailure"):
            return self.objection(name, reason)
        result, _, context = reason.removeprefix(OPENING).partition(CLOSING)
        return Answer(context=context.strip(), result=result if name == "postToolUse" else None)

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        if output := json_object(stdout):
            return Verdict(self.read_answer(name, output))
        message = stdout.strip() or stderr.strip()
        if code > 1 and message:
            return Verdict(self.read_answer(name, {"decision": "deny", "reason": message}))
        return Verdict(failed=code != 0)


def _files_ending_in(ending: str, start: str) -> list[str]:
    """Return the files that Gemini's breadth-first search for a partial path may find."""
    found, folders = [], [start]
    for folder in folders:
        path = os.path.join(folder, os.path.basename(ending))
        if path.endswith(ending) and os.path.isfile(path):
            found.append(path)
        if len(folders) < _MAX_SEARCHED_FOLDERS:
            _, names, _ = next(os.walk(folder), (folder, [], []))
            folders += [os.path.join(folder, name) for name in names if name not in _NOT_SEARCHED]
    return found


def _without_tags(result: str) -> str:
    return result.removeprefix(OPENING).removesuffix(CLOSING)


def _error(payload: object) -> str:
    response = unwrap(payload, "tool_response")
    return as_text(unwrap(response.get("error"), "message")) if isinstance(response, dict) else ""


DIALECT = Gemini()

"""Codex uses Claude Code's payloads and answers, but is stricter about what it accepts."""

from __future__ import annotations

from ..answer import Answer
from ..events import aliases
from . import claude
from .base import Tool, Verdict, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Json

EVENT_KEYS = aliases(
    "sessionStart",
    "userPromptSubmitted",
    "preToolUse",
    "permissionRequest",
    "postToolUse",
    "agentStop",
    "sessionEnd",
    "subagentStart",
    "subagentStop",
    "preCompact",
    "postCompact",
    "interrupt",
)
ABILITIES = {**claude.ABILITIES, "preToolUse": ("deny", "context", "args")}
TOOLS = {
    "Bash": Tool("bash", command="command"),
    "apply_patch": Tool("patch", patch="command"),
    "view_image": Tool("image", path="path"),
}
POLICY_FOLDERS = {"linux": "/etc/codex", "win32": "C:/ProgramData/OpenAI/Codex"}
# Codex ignores an answer that has any other key at the top level.
ANSWER_KEYS = {
    "continue",
    "decision",
    "hookSpecificOutput",
    "reason",
    "stopReason",
    "suppressOutput",
    "systemMessage",
}
# In code mode the model calls tools from a script, and a replaced result is thrown there.
CODE_MODE_PREFIX = "exec-"  # The id of such a call starts with this.
THROWN_RESULT = (
    "A hook replaced the result of a tool call in your script, and Codex throws such a result as "
    'a string. The tool did run, so do not repeat it: the text after "Script error:" is its '
    "output. If the script did not catch it, the rest of the script did not run. To keep a script "
    "going, write `await tools.exec_command(...).catch(output => ({output}))`."
)


class Codex(claude.ClaudeStyle):
    name = host = "codex"
    title = "Codex"
    events = EVENT_KEYS
    abilities = ABILITIES
    approval_events = ("permissionRequest",)
    tools = TOOLS
    unmasked_when = "slow"  # No hook sees the output of a command that is still running.
    hides_typing = True  # No hook runs for write_stdin.
    powershell_on_windows = True
    settings_folder = ".codex"
    home_variable = "CODEX_HOME"
    hook_file = "hooks.json"
    other_settings = ("config.toml", "hooks")
    policy_folders = POLICY_FOLDERS

    def tool_response(self, event: Event, result: str) -> object:
        return result

    def write_answer(self, event: Event, answer: Answer) -> Json:
        in_script = as_text(event.raw.get("tool_use_id")).startswith(CODE_MODE_PREFIX)
        if answer.result is not None and in_script:
            answer |= Answer(context=THROWN_RESULT)
        output = super().write_answer(event, answer.replace(result=None))
        if answer.args is not None:
            # Codex applies a rewrite only together with an allow.
            output["hookSpecificOutput"]["permissionDecision"] = "allow"
        if answer.result is not None:
            # The reason of a block replaces the result. It must not be blank. `"continue": false`
            # replaces it too, but a script in code mode would still get the original.
            output.update(decision="block", reason=answer.result.strip() or "(empty)")
        return output

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        if code == 2 and not stderr.strip():
            return Verdict(failed=True)
        if code == 2 and name == "postToolUse":
            return Verdict(Answer(result=stderr.strip()))
        return super().read_reply(name, stdout, code, stderr)

    def read_answer(self, name: str, output: Json) -> Answer:
        if not ANSWER_KEYS.issuperset(output):
            return Answer()
        if name == "postToolUse" and output.get("decision") == "block":
            rest = super().read_answer(name, {**output, "decision": None})
            return rest.replace(result=as_text(output.get("reason")))
        answer = super().read_answer(name, output)
        if answer.decision == "ask" or (answer.decision and not answer.reason.strip()):
            return Answer()
        return answer


DIALECT = Codex()

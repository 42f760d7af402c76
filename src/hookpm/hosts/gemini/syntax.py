"""What Gemini CLI accepts in a settings file."""

from hookpm.formats.hook_file import Entry, Fault, Syntax
from hookpm.hosts import syntax

EVENTS = syntax.events(
    {
        "SessionStart": "sessionStart",
        "BeforeAgent": "userPromptSubmitted",
        "BeforeTool": "preToolUse",
        "AfterTool": "postToolUse",
        "AfterAgent": "agentStop",
        "SessionEnd": "sessionEnd",
        "PreCompress": "preCompact",
        "Notification": "notification",
    },
    "BeforeModel AfterModel BeforeToolSelection",
)


def _check_entry(entry: Entry) -> Fault | None:
    return syntax.grouped_entry_fault(entry, {"command": "command"}) or syntax.regex_fault(entry)


SYNTAX = Syntax("Gemini CLI", EVENTS, syntax.any_keys, _check_entry, frozenset({"comment"}))

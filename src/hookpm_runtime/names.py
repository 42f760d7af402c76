"""The host-neutral names of events and tool kinds, and Copilot's spellings of them."""

EVENTS = (
    "sessionStart",
    "userPromptSubmitted",
    "userPromptTransformed",
    "preToolUse",
    "permissionRequest",
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "sessionEnd",
    "subagentStart",
    "subagentStop",
    "errorOccurred",
    "preCompact",
    "notification",
)
DENYING_EVENTS = ("preToolUse", "permissionRequest")  # on Copilot, a failing command denies too
TOOL_EVENTS = (*DENYING_EVENTS, "postToolUse", "postToolUseFailure")

# On Copilot, the PascalCase twin selects Claude's payload and tool names.
CLAUDE_TWINS = {
    "sessionStart": "SessionStart",
    "userPromptSubmitted": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "permissionRequest": "PermissionRequest",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "agentStop": "Stop",
    "sessionEnd": "SessionEnd",
    "subagentStop": "SubagentStop",
    "errorOccurred": "ErrorOccurred",
    "preCompact": "PreCompact",
}
# Events that only Claude Code has. A hook's event is the name with a small first letter.
CLAUDE_ONLY = (
    *("ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged"),
    *("InstructionsLoaded", "PermissionDenied", "PostCompact", "PostToolBatch", "Setup"),
    *("StopFailure", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion"),
)

KINDS = ("shell", "edit", "read", "search", "web", "mcp")

# Regexes that match a whole tool name, by kind.
COPILOT_TOOLS = {
    "shell": "bash|powershell",
    "edit": "create|edit|apply_patch",
    "read": "view",
    "search": "grep|rg|glob",
    "web": "web_fetch|web_search",
    "mcp": ".+[-/].+",  # server-tool; on permissionRequest, server/tool
}
CLAUDE_TOOLS = {
    "shell": "Bash",
    "edit": "Write|Edit|MultiEdit|NotebookEdit",
    "read": "Read",
    "search": "Grep|Glob",
    "web": "WebFetch|WebSearch",
    "mcp": "mcp__.+",
}
# Claude Code's name for each of Copilot's tools.
CLAUDE_NAMES = {
    "bash": "Bash",
    "powershell": "Bash",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "view": "Read",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "task": "Agent",
}

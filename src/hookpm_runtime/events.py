"""The events that a hook can run on. Each dialect lists those that its host fires."""

from __future__ import annotations

TOOL = "tool"


class EventType:
    """What holds for one event on every host.

    name:     What hook.toml and handlers call the event.
    alias:    The PascalCase spelling, which Claude Code uses and Copilot also accepts.
    refusal:  The decision with which a guard stops the event. A guard that fails gives it too.
    rewrites: The field of an Answer that replaces the event's content.
    matches:  What a matcher is tested against: TOOL, or the payload keys that may hold the value.
    outputs:  The host's own fields that an answer may set on this event, in `Answer.output`.
    power:    What a review tells the user about a package with a hook on this event.
    """

    def __init__(
        self,
        name: str,
        alias: str = "",
        *,
        refusal: str = "",
        rewrites: str = "",
        matches: tuple[str, ...] = (),
        outputs: tuple[str, ...] = (),
        power: str = "",
    ) -> None:
        self.name = name
        self.alias = alias
        self.refusal = refusal
        self.rewrites = rewrites
        self.matches = matches
        self.outputs = outputs
        self.power = power


_AGENT = ("agentName", "agent_type")
_CHANGES_CONVERSATION = "reads and can change all that the model gets and says"
_SEES_COMPLETIONS = "sees the files that completions read and change"

# Hooks are listed and written in the order of this table, so a new row goes at the end.
_TABLE = (
    EventType(
        "sessionStart", "SessionStart", matches=("source",), power="adds to the agent's context"
    ),
    EventType(
        "userPromptSubmitted",
        "UserPromptSubmit",
        refusal="block",
        rewrites="prompt",
        power="reads your prompts",
    ),
    EventType("userPromptTransformed", rewrites="prompt", power="reads your prompts"),
    EventType(
        "preToolUse",
        "PreToolUse",
        refusal="deny",
        rewrites="args",
        matches=(TOOL,),
        power="sees and can deny tool calls",
    ),
    EventType(
        "permissionRequest",
        "PermissionRequest",
        refusal="deny",
        matches=(TOOL,),
        power="can answer permission prompts",
    ),
    EventType(
        "postToolUse", "PostToolUse", rewrites="result", matches=(TOOL,), power="reads tool results"
    ),
    EventType(
        "postToolUseFailure", "PostToolUseFailure", matches=(TOOL,), power="reads tool results"
    ),
    EventType("agentStop", "Stop", power="can prevent the agent from stopping"),
    EventType("sessionEnd", "SessionEnd", matches=("reason",)),
    EventType("subagentStart", "SubagentStart", matches=_AGENT),
    EventType(
        "subagentStop", "SubagentStop", matches=_AGENT, power="can prevent the agent from stopping"
    ),
    EventType("errorOccurred", "ErrorOccurred"),
    EventType("preCompact", "PreCompact", matches=("trigger",)),
    EventType("notification", "Notification", matches=("notification_type",)),
    EventType("configChange", "ConfigChange", matches=("source",)),
    EventType("cwdChanged", "CwdChanged"),
    EventType("elicitation", "Elicitation"),
    EventType("elicitationResult", "ElicitationResult"),
    EventType("fileChanged", "FileChanged"),
    EventType("instructionsLoaded", "InstructionsLoaded", matches=("load_reason",)),
    EventType("permissionDenied", "PermissionDenied", matches=("tool_name",)),
    EventType("postCompact", "PostCompact", matches=("trigger",)),
    EventType("postToolBatch", "PostToolBatch"),
    EventType("setup", "Setup", matches=("trigger",)),
    EventType("stopFailure", "StopFailure", matches=("error",)),
    EventType("taskCompleted", "TaskCompleted"),
    EventType("taskCreated", "TaskCreated"),
    EventType("teammateIdle", "TeammateIdle"),
    EventType("userPromptExpansion", "UserPromptExpansion", matches=("command_name",)),
    EventType("directoryAdded", "DirectoryAdded"),
    EventType("interrupt", "Interrupt"),
    EventType(
        "messageDisplay",
        "MessageDisplay",
        outputs=("displayContent",),
        power="can change how the agent's replies are shown",
    ),
    EventType("preModelSwitch", "PreModelSwitch", refusal="block", matches=("to_model",)),
    EventType("postModelSwitch", "PostModelSwitch", matches=("to_model",)),
    EventType(
        "worktreeCreate",
        "WorktreeCreate",
        outputs=("worktreePath",),
        power="makes worktrees in place of the host",
    ),
    EventType("worktreeRemove", "WorktreeRemove", power="removes worktrees in place of the host"),
    EventType(
        "beforeModel",
        "BeforeModel",
        refusal="block",
        outputs=("llm_request", "llm_response"),
        power=_CHANGES_CONVERSATION,
    ),
    EventType(
        "afterModel",
        "AfterModel",
        refusal="block",
        outputs=("llm_response",),
        power=_CHANGES_CONVERSATION,
    ),
    EventType(
        "beforeToolSelection",
        "BeforeToolSelection",
        outputs=("toolConfig",),
        power="reads the conversation, and can limit the agent's tools",
    ),
    EventType("afterAgentResponse", power="reads the agent's replies"),
    EventType("afterAgentThought", power="reads the agent's replies"),
    EventType(
        "beforeTabFileRead", refusal="block", matches=("file_path",), power=_SEES_COMPLETIONS
    ),
    EventType("afterTabFileEdit", matches=("file_path",), power=_SEES_COMPLETIONS),
    EventType("workspaceOpen", outputs=("pluginPaths",), power="can load plugins"),
    EventType(
        "preMcpToolCall",
        matches=("toolName",),
        outputs=("metaToUse",),
        power="sees MCP calls, and can set their metadata",
    ),
)

EVENTS = {event.name: event for event in _TABLE}
NAME_OF_ALIAS = {event.alias: event.name for event in _TABLE if event.alias}
REFUSALS = {event.name: event.refusal for event in _TABLE if event.refusal}
REWRITES = {event.name: event.rewrites for event in _TABLE if event.rewrites}
DENYING_EVENTS = tuple(event.name for event in _TABLE if event.refusal == "deny")
TOOL_EVENTS = tuple(event.name for event in _TABLE if TOOL in event.matches)


def aliases(*names: str) -> dict[str, str]:
    """Map each named event to its PascalCase spelling, for a host that uses those."""
    return {name: EVENTS[name].alias for name in names}


def position(name: str) -> tuple[int, str]:
    """A sort key for events. Those that are not in the table come last."""
    names = list(EVENTS)
    return (names.index(name) if name in EVENTS else len(names)), name

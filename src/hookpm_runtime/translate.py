"""Turns one host's tool call into the same call on another, for matchers and command hooks."""

from __future__ import annotations

import os

from .names import TOOL_EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .dialects.base import Dialect, Json, Tool
    from .event import Event

# What stands in for an operation that a host has no tool for.
STAND_INS = {"powershell": "bash", "other-edit": "edit", "other-search": "grep"}


def calls_for(step: Json, source: Dialect, event: Event, target: Dialect) -> list[Event]:
    """The event in `target`'s terms, if the step's matcher selects it.

    A patch becomes an edit of each file, unless the hook asks for patches.
    """
    matcher = step.get("matcher")
    if event.name not in TOOL_EVENTS:
        subject = target.subject(event)
        return [event] if subject is None or target.matches(matcher, subject) else []
    tool = source.tools.get(event.tool)
    whole = translated(event, source, target)
    # "All but Bash" must not find Bash under another name.
    aliases = () if "(?!" in (matcher or "") else event.tool_names
    named = any(target.matches(matcher, name) for name in (whole.tool, *aliases))
    calls = [whole] if named else []
    if not tool or tool.operation != "patch" or (named and tool_for(target, "patch")):
        return calls
    return [c for c in _split(event, tool, target) if target.matches(matcher, c.tool)] or calls


def translated(event: Event, source: Dialect, target: Dialect) -> Event:
    """The call with `target`'s tool name and argument keys; unchanged if it has no such tool."""
    if source.tools is target.tools:
        return event
    if event.kind == "mcp":
        server, name = source.mcp_parts(event)
        return event.but(tool=f"{target.mcp_prefix}{server}{target.mcp_separator}{name}")
    tool = source.tools.get(event.tool)
    name = tool_for(target, event.shell or tool.operation) if tool else ""
    if not tool or not name:
        return event
    return event.but(tool=name, args=renamed(event.args, tool, target.tools[name]))


def resent(dialect: Dialect, event: Event) -> Json:
    """The payload that the host sent, with what hooks have since rewritten laid over it."""
    first = dialect.payload(dialect.read(event.name, event.raw, root=event.root))
    now = dialect.payload(event)
    return {**event.raw, **{key: value for key, value in now.items() if value != first.get(key)}}


def renamed(args: Json, source: Tool, target: Tool) -> Json:
    keys = {own: target.keys.get(neutral, own) for neutral, own in source.keys.items()}
    return {keys.get(key, key): value for key, value in args.items()}


def tool_for(dialect: Dialect, operation: str) -> str:
    """The dialect's name for the tool that does `operation`, or ""."""
    wanted = (operation, STAND_INS.get(operation))
    found = (name for op in wanted for name, tool in dialect.tools.items() if tool.operation == op)
    return next(found, "")


def call(dialect: Dialect, operation: str, **neutral: str) -> Json:
    """The `tool` and `args` with which `dialect` does `operation`."""
    name = tool_for(dialect, operation)
    keys = dialect.tools[name].keys
    return {"tool": name, "args": {keys[key]: value for key, value in neutral.items()}}


def _split(event: Event, tool: Tool, target: Dialect) -> list[Event]:
    from .patches import changes

    calls = []
    for change in changes(str(event.args.get(tool.keys["patch"], ""))):
        path, new = os.path.normpath(os.path.join(event.cwd, change.path)), "\n".join(change.added)
        if change.creates:
            calls.append(call(target, "write", path=path, content=new + "\n"))
        else:
            calls.append(call(target, "edit", path=path, old="\n".join(change.removed), new=new))
    return [event.but(**fields) for fields in calls]

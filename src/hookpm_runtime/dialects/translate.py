"""Translates a tool call from one host's terms to another's, for matchers and command hooks."""

from __future__ import annotations

import os

from ..events import TOOL_EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handler_event import Event
    from .base import Dialect, Json, Tool

# The operation to use on a host that has no tool for the first.
FALLBACK_OPERATIONS = {"powershell": "bash", "other-edit": "edit", "delete": "edit", "list": "grep"}


def matching_calls(
    matcher: str | None, event: Event, source: Dialect, target: Dialect
) -> list[Event]:
    """Return the event in `target`'s terms if a package's matcher selects it, and else nothing.

    A patch becomes one edit for each file, unless the hook asks for patches.
    """
    if event.name not in TOOL_EVENTS:
        subject = target.matcher_subject(event)
        return [event] if subject is None or _matches(matcher, subject) else []

    whole = translate_call(event, source, target)
    # A hook in Claude Code's format looks for Bash, which is also Copilot's name for PowerShell.
    if whole.tool == "PowerShell" != event.tool and whole.tool not in (matcher or ""):
        whole = whole.replace(tool="Bash")
    names = [whole.tool, *target.other_names(whole)]
    # A matcher for "every tool but Bash" must not match Bash under another of its names.
    if "(?!" not in (matcher or ""):
        names += event.tool_names
    calls = [whole] if any(_matches(matcher, name) for name in names) else []

    tool = source.tools.get(event.tool)
    if not tool or tool.operation != "patch" or (calls and tool_for(target, "patch")):
        return calls
    edits = split_patch(event, tool, target)
    return [edit for edit in edits if _matches(matcher, edit.tool)] or calls


def call_count(event: Event, source: Dialect, call: Event, target: Dialect) -> int:
    """Return into how many calls like `call` the event is split."""
    tool = source.tools.get(event.tool)
    if (
        not tool
        or tool.operation != "patch"
        or call.tool in (event.tool, tool_for(target, "patch"))
    ):
        return 1
    return len(split_patch(event, tool, target))


def translate_call(event: Event, source: Dialect, target: Dialect) -> Event:
    """Return the call with `target`'s tool name and argument keys, if it has such a tool."""
    if source.tools is target.tools:
        return event
    if event.kind == "mcp":
        return event.replace(tool=target.mcp_name(*source.mcp_parts(event)))
    if event.tool not in source.tools:
        return event
    tool = source.tools[event.tool]
    name = tool_for(target, event.shell or tool.operation)
    if not name:
        return event
    args = rename_args(event.args, tool, target.tools[name])
    if event.command:  # A task's command line is in no single argument.
        args[target.tools[name].keys["command"]] = event.command
    return event.replace(tool=name, args=args)


def updated_payload(dialect: Dialect, event: Event) -> Json:
    """Return the payload that the host sent, with the rewrites that hooks have made since."""
    before = dialect.make_payload(dialect.read_payload(event.name, event.raw, root=event.root))
    now = dialect.make_payload(event)
    return {**event.raw, **{key: value for key, value in now.items() if value != before.get(key)}}


def rename_args(args: Json, source: Tool, target: Tool) -> Json:
    keys = {
        own: target.keys.get(neutral, own)
        for neutral, own in source.keys.items()
        if neutral != "mode"  # Its values differ between hosts.
    }
    return {keys.get(key, key): value for key, value in args.items()}


def tool_for(dialect: Dialect, operation: str) -> str:
    """Return the dialect's name for the tool that does `operation`, or ""."""
    for wanted in (operation, FALLBACK_OPERATIONS.get(operation)):
        for name, tool in dialect.tools.items():
            if tool.operation == wanted or (wanted == "edit" and tool.also_edits):
                return name
    return ""


def with_call(event: Event, dialect: Dialect, operation: str, **neutral: str) -> Event:
    """Return the event with the tool and arguments with which `dialect` does `operation`."""
    name = tool_for(dialect, operation)
    keys = dialect.tools[name].keys
    return event.replace(tool=name, args={keys[key]: value for key, value in neutral.items()})


def _matches(matcher: str | None, subject: str) -> bool:
    """A package's matcher is a Python regex that must match the whole name."""
    if matcher is None:
        return True
    import re

    return bool(re.fullmatch(matcher, subject))


def split_patch(event: Event, tool: Tool, target: Dialect) -> list[Event]:
    from .patches import changes

    calls = []
    patch = "\n".join(str(event.args.get(key, "")) for key in tool.spellings["patch"])
    for change in changes(patch):
        path = os.path.normpath(os.path.join(event.cwd, change.path))
        old, new = "\n".join(change.removed), "\n".join(change.added)
        if change.creates:
            calls.append(with_call(event, target, "write", path=path, content=new + "\n"))
        else:
            calls.append(with_call(event, target, "edit", path=path, old=old, new=new))
    return calls

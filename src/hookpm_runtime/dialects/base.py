"""What all dialects share."""

from __future__ import annotations

import os
import time

from .. import quick_json
from ..answer import Answer
from ..event import Event
from ..names import TOOL_EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    Json = dict[str, Any]

# The host-neutral things that a tool can do, and their kinds.
OPERATIONS = {
    "bash": "shell",
    "powershell": "shell",
    "write": "edit",
    "edit": "edit",
    "patch": "edit",
    "other-edit": "edit",
    "read": "read",
    "grep": "search",
    "glob": "search",
    "other-search": "search",
    "fetch": "web",
    "web-search": "web",
    "agent": "other",
}

REWRITES = ("args", "prompt", "result")
SUBJECTS = ("notification_type", "trigger", "agentName", "agent_type")


class Tool:
    """A host's tool: its operation, and its own keys for the neutral arguments."""

    def __init__(self, operation: str, **keys: str) -> None:
        self.operation = operation
        self.kind = OPERATIONS[operation]
        self.keys = keys


class Dialect:
    """Reads a host's payloads and writes its answers; for tests and command hooks, the reverse."""

    name = ""
    host = ""  # whose hook file it reads
    title = ""
    events: Mapping[str, str] = {}  # neutral name: the host's
    # What an answer can do on each event: a decision, "context", or one of REWRITES.
    abilities: Mapping[str, tuple[str, ...]] = {}
    tools: Mapping[str, Tool] = {}  # the first of an operation is the one to translate to
    mcp_prefix = ""
    mcp_separator = ""
    project_variable = ""
    powershell_on_windows = False  # whether its one shell tool is PowerShell there

    def caller(self, key: str, payload: Json) -> str:
        """The dialect of a payload that came through this host's file."""
        return self.name

    def event_named(self, key: str, payload: object = None) -> str:
        """The neutral name of the host's event; a neutral name stays as it is."""
        return next((name for name, own in self.events.items() if own == key), key)

    def launch_folder(self) -> str:
        named = os.environ.get(self.project_variable, "")
        return named if os.path.isdir(named) else os.getcwd()

    def kind_of(self, tool: str) -> str:
        if tool in self.tools:
            return self.tools[tool].kind
        is_mcp = tool.startswith(self.mcp_prefix) and self.mcp_separator in tool
        return "mcp" if is_mcp else "other"

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        """The server and the tool of an MCP call."""
        server, _, tool = event.tool[len(self.mcp_prefix) :].partition(self.mcp_separator)
        return server, tool

    def matches(self, matcher: str | None, subject: str) -> bool:
        if matcher is None:
            return True
        import re

        return bool(re.fullmatch(matcher, subject))

    def subject(self, event: Event) -> str | None:
        """What a matcher is tried on where there is no tool; None if it is ignored."""
        return next((text(event.raw[key]) for key in SUBJECTS if key in event.raw), None)

    def blank(self, name: str) -> Event:
        return Event(name, host=self.name.partition("_")[0])

    def read(self, name: str, payload: object, **fields: Any) -> Event:
        """Raises ValueError for a payload that a guard could not judge."""
        if not isinstance(payload, dict):
            raise ValueError(payload if isinstance(payload, Exception) else "not a JSON object")
        event = self.blank(name).but(raw=payload, **{**self.fields(name, payload), **fields})
        event.cwd = event.cwd or event.root
        if name not in TOOL_EVENTS:
            return event
        if not event.tool:
            raise ValueError("it names no tool")
        event.kind = event.kind or self.kind_of(event.tool)
        return self._with_args(event, self._arguments(event.tool, event.args))

    def rewritten(self, event: Event, answer: Answer) -> Event:
        """The event as later hooks see it."""
        event = event.but(
            prompt=event.prompt if answer.prompt is None else answer.prompt,
            result=event.result if answer.result is None else answer.result,
        )
        return event if answer.args is None else self._with_args(event, answer.args)

    def deliverable(self, name: str, answer: Answer) -> tuple[Answer, list[str]]:
        """As much of an answer as this host acts on, and a phrase for each part that is lost."""
        able, lost = self.abilities.get(name, ()), []
        if answer.decision == "ask" and "ask" not in able:
            note = f" ({self.title} cannot ask for approval here: leave this to the user.)"
            answer = answer.but(decision="deny", reason=answer.reason + note)
        if answer.decision and answer.decision not in able:
            lost.append(f"cannot {answer.decision} on {name}: {answer.reason}")
            answer = answer.but(decision="", reason="")
        if answer.context and "context" not in able:
            lost.append(f"takes no context on {name}: {answer.context}")
            answer = answer.but(context="")
        for part in REWRITES:
            if getattr(answer, part) is not None and part not in able:
                lost.append(f"cannot rewrite the {part} on {name}")
                answer = answer.but(**{part: None})
        return answer, lost

    def stdout(self, output: Json, warnings: list[str]) -> str:
        if warnings:
            output = {**output, "systemMessage": "\n".join(warnings)}
        return quick_json.dumps(output) + "\n" if output else ""

    def fields(self, name: str, payload: Json) -> Json:
        """The Event fields that a payload states; `args` may still be text."""
        raise NotImplementedError

    def write(self, event: Event, answer: Answer) -> Json:
        """A deliverable answer in the host's form."""
        raise NotImplementedError

    def payload(self, event: Event) -> Json:
        """What the host would send for an event whose tool and args are its own."""
        raise NotImplementedError

    def parse(self, name: str, output: Json) -> Answer:
        """What the host would make of an answer."""
        raise NotImplementedError

    def forms(self, payload: Json) -> dict[str, Json]:
        """The payload as each release of the host sends it, by a name for people."""
        return {"": payload}

    def hear(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Answer:
        """What the host makes of a hook's output and exit code. A false Answer is "nothing"."""
        if code == 2:
            return self.objection(name, stderr.strip())
        return self.parse(name, json_object(stdout)) if code == 0 else Answer()

    def objection(self, name: str, reason: str) -> Answer:
        """What a hook's "no" comes to: a deny, a block, or after a tool a word to the model."""
        for decision in ("deny", "block"):
            if decision in self.abilities.get(name, ()):
                return Answer(decision, reason)
        return Answer(context=reason) if name in TOOL_EVENTS else Answer()

    def new_args(self, event: Event, args: Json) -> Json:
        """The arguments that a command hook means by those that it gave back."""
        return args

    def _arguments(self, tool: str, args: object) -> Json:
        known = self.tools.get(tool)
        if not isinstance(args, str):
            return args if isinstance(args, dict) else {} if args is None else {"input": args}
        try:
            parsed = quick_json.loads(args)
        except (ValueError, RecursionError):
            parsed = args
        if isinstance(parsed, dict):
            return parsed
        if known and "patch" not in known.keys:
            raise ValueError(f"the arguments of {tool} are not a JSON object")
        return {known.keys["patch"] if known else "input": parsed}

    def _with_args(self, event: Event, args: Json) -> Event:
        event = event.but(args=args, paths=[], content="")
        if event.tool not in self.tools:
            return event
        tool = self.tools[event.tool]
        stated = {key: list(_texts(args, own)) for key, own in tool.keys.items()}
        paths = stated.get("path", [])
        written = stated.get("content", []) + stated.get("new", [])
        if event.kind == "shell":
            if not isinstance(args.get(tool.keys["command"]), str):
                raise ValueError(f"the call of {event.tool} has no command")
            event.command, event.shell = args[tool.keys["command"]], self.shell_of(tool)
        for folder in stated.get("cwd", []):
            event.cwd = _absolute(text(event.raw.get("cwd")) or event.root, folder)
        for patch in stated.get("patch", []):
            from ..patches import changes

            for change in changes(patch):
                paths.append(change.path)
                written += change.added
        event.paths = list(dict.fromkeys(_absolute(event.cwd, path) for path in paths if path))
        event.content = "\n".join(written)
        return event

    def shell_of(self, tool: Tool) -> str:
        return "powershell" if self.powershell_on_windows and os.name == "nt" else tool.operation


def text(value: object) -> str:
    """A payload's value as text."""
    if value is None or isinstance(value, str):
        return value or ""
    import json

    return json.dumps(value, ensure_ascii=False)


def json_object(stdout: str) -> Json:
    """The object that a hook printed; empty if it printed anything else."""
    try:
        output = quick_json.loads(stdout)
    except (ValueError, RecursionError):
        return {}
    return output if isinstance(output, dict) else {}


def iso_time() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())


def inner(value: object, key: str) -> Any:
    """`value[key]` where a host may send either an object or just that part."""
    return value[key] if isinstance(value, dict) and key in value else value


def stated(**fields: object) -> Json:
    """The fields that have a value."""
    return {key: value for key, value in fields.items() if value is not None}


def _texts(args: object, key: str) -> Iterator[str]:
    """The text under `key`, also in lists, where tools that make several edits keep theirs."""
    if isinstance(args, dict):
        for name, value in args.items():
            for item in value if isinstance(value, list) else [value]:
                if name == key and isinstance(item, str):
                    yield item
                elif isinstance(item, dict) and isinstance(item.get(key), str):
                    yield item[key]


def _absolute(cwd: str, path: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path.replace("\0", ""))))

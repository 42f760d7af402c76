"""Reads `cases.toml`, a package's tests. Each case is an event and the answer that it expects."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from hookpm.hosts.table import HOSTS
from hookpm.model import Option, Package, Tree
from hookpm.packages.settings import key_hint, value_problem
from hookpm.system.tables import Table, load_toml
from hookpm_runtime.events import EVENTS, NAME_OF_ALIAS, TOOL_EVENTS

FILE = "cases.toml"
ANSWERS = ("deny", "ask", "block", "context", "rewrite", "nothing")
_CALLS = ("command", "edit", "read", "tool")
# The keys that describe the event, as `samples` takes them.
_INPUTS: dict[str, type] = {
    **dict.fromkeys((*_CALLS, "shell", "content", "prompt", "result", "error"), str),
    "args": dict,
    "recoverable": bool,
    "stop-active": bool,
}
# The events that have each input. On any other, the case would silently test nothing.
_EVENTS_OF = {
    **dict.fromkeys(_CALLS, TOOL_EVENTS),
    "prompt": ("sessionStart", "userPromptSubmitted", "userPromptTransformed"),
    "result": ("postToolUse",),
    "error": ("postToolUseFailure", "errorOccurred"),
    "recoverable": ("errorOccurred",),
    "stop-active": ("agentStop", "subagentStop"),
}
_IMPLIED_EVENTS = {
    "result": "postToolUse",
    "prompt": "userPromptSubmitted",
    "stop-active": "agentStop",
}
_REQUIRED_INPUT = {"shell": "command", "content": "edit", "args": "tool"}


@dataclass(frozen=True)
class Case:
    name: str
    event: str | None  # None means the event of the first hook that runs.
    hosts: tuple[str, ...]  # Empty means every host.
    inputs: Mapping[str, Any]
    payload: Mapping[str, Any] | None  # A raw payload, which replaces `inputs`.
    config: Mapping[str, Any]
    files: Mapping[str, str]
    expect: str
    contains: tuple[str, ...]
    lacks: tuple[str, ...]


def read(tree: Tree, package: Package, origin: str) -> list[Case]:
    return parse(tree[FILE].data, f"{origin}/{FILE}", package)


def parse(data: bytes, file: str, package: Package | None = None) -> list[Case]:
    """Return the cases of a package or, without one, those of a repository."""
    document = load_toml(data, file)
    document.allow("case")
    return [_read_case(table, package) for table in document.tables("case")]


def _read_case(table: Table, package: Package | None) -> Case:
    table.allow(
        "name",
        "event",
        "hosts",
        "payload",
        "config",
        "files",
        "expect",
        "contains",
        "lacks",
        *_INPUTS,
    )
    event = table.get("event", str, _default_event(table, package))
    if event is not None:
        event = table.check_choice("event", event, (*EVENTS, *NAME_OF_ALIAS))
        event = NAME_OF_ALIAS.get(event, event)
    inputs: dict[str, Any] = {
        key: table.require(key, kind) for key, kind in _INPUTS.items() if key in table.values
    }
    _check_inputs(table, inputs, event)
    for key in ("args", "payload"):
        if problem := value_problem(Option({}), table.values.get(key, {})):
            raise table.error(key, "is not a JSON object", problem.remedy)
    return Case(
        name=table.require("name", str),
        event=event,
        hosts=table.strings("hosts", HOSTS),
        inputs={key.replace("-", "_"): value for key, value in inputs.items()},
        payload=table.get("payload", dict, None),
        config=_read_config(table.table("config"), package),
        files=_read_files(table),
        expect=table.check_choice("expect", table.require("expect", str), ANSWERS),
        contains=_string_or_list(table, "contains"),
        lacks=_string_or_list(table, "lacks"),
    )


def _default_event(table: Table, package: Package | None) -> str | None:
    """Return the event of the package's first hook. Without one, the case's inputs imply it."""
    if package and package.hooks:
        return package.hooks[0].event
    has_call = any(key in table.values for key in _CALLS)
    if "error" in table.values:
        return "postToolUseFailure" if has_call else "errorOccurred"
    implied = (event for key, event in _IMPLIED_EVENTS.items() if key in table.values)
    return next(implied, "preToolUse" if has_call else None)


def _check_inputs(table: Table, inputs: Mapping[str, Any], event: str | None) -> None:
    calls = [key for key in _CALLS if key in inputs]
    if len(calls) > 1:
        raise table.error(calls[1], f"cannot be combined with {calls[0]}", "Split the case in two.")
    if inputs and "payload" in table.values:
        raise table.error(
            next(iter(inputs)), "cannot be combined with payload", "Remove one of them."
        )
    for key, events in _EVENTS_OF.items():
        if key in inputs and event and event not in events:
            hint = f"Set `event` to {' or '.join(events)}, or remove `{key}`."
            raise table.error(key, f"does not apply to {event}", hint)
    for key, other in _REQUIRED_INPUT.items():
        if key in inputs and other not in inputs:
            raise table.error(key, f"requires {other}", f"Add `{other}`.")
    table.check_choice("shell", inputs.get("shell", "bash"), ("bash", "powershell"))


def _string_or_list(table: Table, key: str) -> tuple[str, ...]:
    value = table.values.get(key)
    return (value,) if isinstance(value, str) else table.strings(key)


def _read_config(table: Table, package: Package | None) -> Mapping[str, Any]:
    for key, value in table.values.items():
        if package is None:
            hint = "Remove it. The cases run with the settings of hookpm.toml."
            raise table.error(key, "applies only to a package's cases", hint)
        if key not in package.config:
            hint = key_hint(key, package.config, "Declare it in hook.toml.")
            raise table.error(key, "is not a setting of the package", hint)
        if problem := value_problem(package.config[key], value):
            raise table.error(key + problem.path, problem.cause, problem.remedy)
    return table.values


def _read_files(table: Table) -> dict[str, str]:
    files = table.string_map("files")
    for name in files:
        path = PureWindowsPath(name)  # This accepts both kinds of slash.
        has_forbidden_part = any(part.lower() in ("..", ".git") for part in path.parts)
        if path.anchor or not path.parts or "\0" in name or has_forbidden_part:
            hint = "Write a relative path, without `..` or `.git`."
            raise table.error("files", f"cannot contain '{name}'", hint)
        if any(folder.as_posix() in files for folder in path.parents):
            raise table.error(
                "files", f"puts '{name}' inside a path that is a file", "Rename one of them."
            )
    return files

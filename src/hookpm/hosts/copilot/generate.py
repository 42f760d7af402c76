"""Generates hookpm's hook file for Copilot. The order of its entries is the running order."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hookpm.hosts import checksums, json_edit, launcher, matchers
from hookpm.hosts.copilot import matching
from hookpm.hosts.launcher import Call, Entries, Shell
from hookpm.hosts.step_format import describe
from hookpm.model import Hook, Step
from hookpm_runtime.dialects import copilot, copilot_pascal
from hookpm_runtime.events import EVENTS
from hookpm_runtime.launcher import POLICY_ENV


class Group(NamedTuple):
    """The steps of one entry: a native hook, or neighbouring steps that share a runtime process."""

    key: str
    in_runtime: bool
    steps: list[Step]


def render(entries: Entries, current: bytes | None) -> bytes | None:
    """Return the file. One that means the same stays as it is. Any other keeps its layout."""
    hooks: dict[str, list[dict[str, Any]]] = {}
    for group in groups(entries.steps):
        entry = (_runtime_entry if group.in_runtime else _native_entry)(group, entries)
        if matcher := _matcher(group):
            entry["matcher"] = matcher
        if entries.scope.kind == "policy" and entry["type"] == "command":
            entry["env"] = {**entry.get("env", {}), **POLICY_ENV}
        label = checksums.label_for(step.id for step in group.steps)
        hooks.setdefault(group.key, []).append(checksums.add(entry, label))
    for call in entries.forwarding_calls:
        entry = _entry(call, entries, launcher.FORWARD_TIMEOUT)
        hooks.setdefault(call.key, []).append(checksums.add(entry, checksums.label_for(())))
    if not hooks:
        return None
    wanted, text = {"version": 1, "hooks": hooks}, (current or b"").decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if json.loads(text) == wanted:
            return current
    return json_edit.dump_like(text, wanted).encode()


def is_edited(current: bytes) -> bool:
    document = checksums.load(current)
    hooks = document.get("hooks")
    return not (
        document.keys() <= {"version", "hooks"}
        and isinstance(hooks, dict)
        and all(isinstance(items, list) and checksums.all_valid(items) for items in hooks.values())
    )


def groups(steps: Sequence[Step]) -> list[Group]:
    """Return the entries for the steps whose event Copilot has."""
    found: list[Group] = []
    # Copilot runs an event's camelCase list before its PascalCase list. So every step after a
    # PascalCase hook goes into that list too, and the runtime gives it the payload that it expects.
    in_pascal_list = set()
    for step in steps:
        hook = step.hook
        if hook.event not in copilot.EVENT_KEYS or hook.claude_entry or not hook.is_for("copilot"):
            continue
        if hook.dialect == "claude" and hook.event in copilot_pascal.ACCEPTED_EVENTS:
            in_pascal_list.add(hook.event)
        # Copilot would act on a native entry's answer, so only the runtime can hold it back.
        is_on_trial = step.report_only and not hook.prompt
        key, in_runtime = hook.event, needs_runtime(hook) or is_on_trial
        if hook.event in in_pascal_list and not hook.prompt:
            key, in_runtime = EVENTS[hook.event].alias, in_runtime or hook.dialect != "claude"
        if in_runtime and found and found[-1].in_runtime and found[-1].key == key:
            found[-1].steps.append(step)
        else:
            found.append(Group(key, in_runtime, [step]))
    return found


def needs_runtime(hook: Hook) -> bool:
    if hook.handler or hook.translate or hook.condition:
        return True
    if hook.prompt or not (hook.tools or hook.matcher):
        return False
    # The runtime also applies each filter that Copilot would ignore or misread.
    if hook.event not in matching.MATCHED_EVENTS:
        return bool(EVENTS[hook.event].matches) and hook.matcher != matchers.EVERYTHING
    return bool(hook.matcher and not matchers.is_same_in_javascript(hook.matcher))


def _matcher(group: Group) -> str | None:
    """For the runtime, which filters again, this only saves starting it for other tools."""
    hooks = [step.hook for step in group.steps]
    if all(hook.tools for hook in hooks):
        dialect = copilot.DIALECT if group.key == hooks[0].event else copilot_pascal.DIALECT
        kinds = dict.fromkeys(kind for hook in hooks for kind in hook.tools)
        return "|".join(map(dialect.matcher_for, kinds))
    return None if group.in_runtime else hooks[0].matcher


def _native_entry(group: Group, entries: Entries) -> dict[str, Any]:
    (step,) = group.steps
    hook = step.hook
    entry: dict[str, Any]
    if hook.prompt:
        return {"type": "prompt", "prompt": hook.prompt}
    if hook.url:
        entry = {"type": "http", "url": hook.url, "headers": hook.headers}
        entry["allowedEnvVars"] = list(hook.allowed_env)
    else:
        # After a rewrite, a hook must run even if the user's copy of it has seen the original.
        rewrites = (
            s for s in entries.steps if (s.hook.event, s.hook.stage) == (hook.event, "rewrite")
        )
        repeat = "always" if hook.stage == "guard" and any(rewrites) else "once"
        arguments = ["--command", step.id, describe(step)["key"], repeat]

        def command(shell: Shell, text: str | None) -> str:
            # An entry with no command for the platform fails, and before a tool that is a deny.
            if not text:
                return "exit 0"
            return entries.command(shell, _call(group, [*arguments, text]), entries.copilot_enter)

        entry = {
            "type": "command",
            "bash": command("sh", hook.bash),
            "powershell": command("powershell", hook.powershell),
            "cwd": ".",  # Some Copilot releases default to the current folder, not the root.
            "env": dict(step.env),
        }
        if not hook.powershell and entries.runs_bash_on_windows:  # The runtime finds Git's bash.
            call = _call(group, [step.id])
            entry["powershell"] = entries.command("powershell", call, entries.copilot_enter)
    return {**{key: value for key, value in entry.items() if value}, "timeoutSec": hook.timeout}


def _runtime_entry(group: Group, entries: Entries) -> dict[str, Any]:
    words = [step.id for step in group.steps]
    if not all(step.hook.stage == "guard" and not step.report_only for step in group.steps):
        words += launcher.guard_options(group.steps)
    seconds = sum(step.hook.timeout for step in group.steps) + launcher.RUNTIME_MARGIN
    return _entry(_call(group, words), entries, seconds)


def _entry(call: Call, entries: Entries, seconds: float) -> dict[str, Any]:
    """Return an entry that starts the runtime."""
    return {
        "type": "command",
        "bash": entries.command("sh", call, entries.copilot_enter),
        "powershell": entries.command("powershell", call, entries.copilot_enter),
        "cwd": ".",
        "timeoutSec": seconds,
    }


def _call(group: Group, rest: Sequence[str]) -> Call:
    fails_closed = launcher.has_guard(group.steps) or launcher.has_masker(group.steps)
    return Call(copilot.DIALECT, group.key, group.steps[0].hook.event, fails_closed, rest)

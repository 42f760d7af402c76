"""What Copilot accepts in each kind of file that holds hooks."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookpm.hosts.copilot import matching
from hookpm.hosts.hook_file import Entry, Fault, Syntax
from hookpm_runtime.dialects import copilot
from hookpm_runtime.events import EVENTS


def _event_keys() -> dict[str, str]:
    keys = {}
    for name in copilot.EVENT_NAMES:
        keys[name] = keys[EVENTS[name].alias or name] = name
    # Under this key Copilot still sends the camelCase payload, so it is no alias for hook.toml.
    return {**keys, "PreMcpToolCall": "preMcpToolCall"}


EVENT_KEYS = _event_keys()
SHELL_KEYS = ("bash", "powershell", "command", "linux", "osx", "windows")

# The keys of each entry type, with the type of the value and, for a container, of its items.
FIELDS: dict[str, dict[str, tuple[type, ...]]] = {
    "command": {
        **dict.fromkeys((*SHELL_KEYS, "exec", "cwd"), (str,)),
        "env": (dict, str),
        "args": (list, str),
    },
    "http": {"url": (str,), "headers": (dict, str), "allowedEnvVars": (list, str)},
    "prompt": {"prompt": (str,)},
}
_TYPE_NAMES: dict[type, str] = {
    str: "a string",
    dict: "an object of strings",
    list: "a list of strings",
}


def _check_settings(top: Mapping[str, Any]) -> Iterator[tuple[str, Fault]]:
    if not isinstance(top.get("disableAllHooks", False), bool):
        message = '"disableAllHooks" is not true or false'
        yield "disableAllHooks", Fault("wrong-shape", message, "Write it without quotes.")


def _check_hook_file(top: Mapping[str, Any]) -> Iterator[tuple[str, Fault]]:
    if "hooks" not in top:
        if top.keys().isdisjoint({*EVENT_KEYS, *SHELL_KEYS}):
            remedy = (
                "Move it out of the hooks folder. Every .json file there is read as a hook file."
            )
            yield "hooks", Fault("stray-json", 'The file has no "hooks" object', remedy)
        else:
            remedy = 'Write {"hooks": {"EVENT": [...]}}.'
            yield "hooks", Fault("wrong-shape", 'The hooks are not in a "hooks" object', remedy)
    elif top.get("version", 1) != 1 or top.get("version") is True:
        yield "version", Fault("version", '"version" is not the number 1', 'Write "version": 1.')
    yield from _check_settings(top)


def _check_policy(top: Mapping[str, Any]) -> Iterator[tuple[str, Fault]]:
    yield from _check_hook_file(top)
    if "version" not in top:
        yield "version", Fault("version", 'The policy file has no "version"', 'Add "version": 1.')
    for key in top:
        if key not in ("version", "hooks"):
            remedy = 'Keep only "version" and "hooks".'
            yield key, Fault("unknown-key", f'The policy file has the unknown key "{key}"', remedy)
    if not isinstance(top.get("hooks"), dict):
        return
    # Copilot checks these under unknown events too.
    for items in top["hooks"].values():
        for program in _executables(items):
            if not re.match(r"[/\\]|[A-Za-z]:", program):
                message = f'The "exec" {program} is not an absolute path'
                yield "hooks", _bad_entry(message, "Use an absolute path.")


def _executables(items: Any) -> Iterator[str]:
    """Yield each `exec` in a list of entries or groups."""
    if not isinstance(items, list):
        return
    for item in items:
        if isinstance(item, dict):
            if isinstance(item.get("exec"), str):
                yield item["exec"]
            yield from _executables(item.get("hooks"))


def _bad_entry(message: str, remedy: str) -> Fault:
    return Fault("bad-entry", message, remedy)


def _check_entry(entry: Entry) -> Fault | None:
    raw, kind = entry.raw, entry.raw.get("type", "command")
    if entry.group is not None and isinstance(raw.get("hooks"), list):
        return Fault("wrong-shape", "A matcher group contains another group", "Flatten them.", True)
    if not isinstance(kind, str) or kind not in FIELDS:
        return _bad_entry(f"The type {kind!r} is unknown", 'Use "command", "http" or "prompt".')
    if kind == "prompt" and entry.event != "sessionStart":
        return _bad_entry(
            "A prompt hook is valid only on sessionStart", "Move it there, or use a command."
        )
    for key, value in raw.items():
        if key in ("timeoutSec", "timeout"):
            if type(value) not in (int, float) or value <= 0:
                return _bad_entry(
                    f'"{key}" is not a positive number',
                    "Write the number of seconds, without quotes.",
                )
        elif (types := FIELDS[kind].get(key)) and not _has_types(value, *types):
            return _bad_entry(
                f'"{key}" has the wrong type', f"Write it as {_TYPE_NAMES[types[0]]}."
            )
    return _check_action(entry) or _check_matcher(entry)


def _has_types(value: Any, outer: type, inner: type | None = None) -> bool:
    if not isinstance(value, outer) or inner is None:
        return isinstance(value, outer)
    items: Any = value.values() if isinstance(value, dict) else value
    return all(isinstance(item, inner) for item in items)


def _check_action(entry: Entry) -> Fault | None:
    if entry.type == "prompt":
        return None if entry.text("prompt") else _bad_entry('"prompt" is missing', "Add the text.")
    if entry.type == "http":
        if (entry.text("url") or "").lower().startswith(("http://", "https://")):
            return None
        return _bad_entry('"url" is not an HTTP URL', "Use a URL that starts with https://.")
    shell = not entry.raw.keys().isdisjoint(SHELL_KEYS)
    if shell and "exec" in entry.raw:
        return _bad_entry('The entry has both "exec" and a shell command', "Remove one of them.")
    if not shell and "exec" not in entry.raw:
        return _bad_entry("The entry has no command", 'Add "bash", "powershell" or "command".')
    return None


def _check_matcher(entry: Entry) -> Fault | None:
    if entry.event not in matching.MATCHED_EVENTS:
        return None
    matcher, for_all = entry.matcher, "To match everything, remove the matcher."
    if matcher is None:
        given = "matcher" in entry.raw or (entry.group or {}).get("matcher") is not None
        return Fault("bad-matcher", "The matcher is not a string", for_all) if given else None
    if not matcher:
        return Fault("bad-matcher", "The matcher is empty", for_all)
    if matching.matcher_regex(matcher, entry.key) is not None:
        return None
    remedy = for_all if not matcher.strip("*") else "Use JavaScript's regex syntax."
    return Fault("bad-matcher", f"The matcher '{matcher}' is not a valid regex", remedy, False)


def _check_policy_entry(entry: Entry) -> Fault | None:
    if entry.key[0].isupper():  # Copilot checks a PascalCase entry only when it starts it.
        return None
    if entry.group is not None:
        return Fault(
            "wrong-shape",
            "A camelCase event contains a matcher group",
            "List the entries directly.",
        )
    return _check_entry(entry)


def is_untyped(entry: Entry) -> bool:
    return "type" not in (entry.group or entry.raw)


def _check_policy_start(entry: Entry) -> Fault | None:
    if not entry.key[0].isupper():
        return None
    if not is_untyped(entry) and (fault := _check_entry(entry)):
        effect = "is skipped" if fault.code == "bad-matcher" else "fails and blocks the event"
        return fault._replace(message=f"{fault.message}, so this hook {effect}.")
    if not is_untyped(entry) and entry.raw.keys() & {*SHELL_KEYS} != {"command"}:
        return None
    return _bad_entry(
        f"This policy hook fails and blocks the event. Under {entry.key}, "
        f'an entry must have "type" '
        'and "bash" or "powershell", and must not be in a matcher group.',
        'List each entry directly, as {"type": "command", "bash": "..."}.',
    )


HOOK_FILE = Syntax(
    "Copilot", EVENT_KEYS, _check_hook_file, _check_entry, lists_needed=set(EVENT_KEYS.values())
)
PLUGIN = HOOK_FILE._replace(one_bad_entry_rejects_file=True)
POLICY = PLUGIN._replace(
    check_top=_check_policy,
    check_entry=_check_policy_entry,
    check_start=_check_policy_start,
)
# A repository's settings, in .github/copilot and in .claude.
SETTINGS = HOOK_FILE._replace(
    check_top=_check_settings,
    one_bad_entry_rejects_file=True,
)
USER_SETTINGS = SETTINGS._replace(tolerates=frozenset({"bom", "comment", "trailing-comma"}))

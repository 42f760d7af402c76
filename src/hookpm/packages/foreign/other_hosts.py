"""Convert an entry that was written for Codex, Gemini CLI or Cursor."""

from dataclasses import replace
from typing import Any

from hookpm.hosts.hook_file import Entry
from hookpm.hosts.table import HOSTS
from hookpm.packages import hook_toml
from hookpm.packages.foreign import entries, inference
from hookpm.packages.foreign.entries import Converted, Unsupported
from hookpm.shell.resolver import PathResolver
from hookpm_runtime.dialects.cursor_narrow import NARROW_EVENTS
from hookpm_runtime.events import DENYING_EVENTS


def convert(entry: Entry, resolver: PathResolver, host_name: str) -> Converted:
    """Return a hook that the runtime starts with that host's payload, on every host."""
    host = HOSTS[host_name]
    entries.converted_event(entry)
    if entry.type != "command":
        raise Unsupported(f"the type '{entry.type}' is not supported")
    # These hosts start a command as Claude Code does. The matcher and the timeout are their own.
    raw = {key: value for key, value in entry.raw.items() if key != "matcher"}
    if "commandWindows" in raw:
        raw["windows"] = raw["commandWindows"]
    converted = entries.convert(entry._replace(raw=raw, group=None), resolver, claude=True)

    timeout = host.default_timeout
    if entry.timeout:
        timeout = entry.timeout / host.timeout_units_per_second
    changes: dict[str, Any] = {
        "dialect": host_name,
        "timeout": min(timeout, hook_toml.MAX_TIMEOUT),
        "matcher": _matcher(entry, host_name),
    }
    if narrow := NARROW_EVENTS.get(entry.key):
        changes |= {"dialect": "cursor_narrow", "tools": (narrow.kind,)}
    has_own_answers = host_name != "codex"  # Codex's are Claude Code's, whose stage is known.
    if has_own_answers and inference.has_stages(converted.hook.event) and not raw.get("async"):
        changes["stage"] = stage = _stage(converted, entry, resolver, host_name)
        changes["fails_open"] = stage == "guard" and raw.get("failClosed") is not True
    return converted._replace(hook=replace(converted.hook, **changes))


def _matcher(entry: Entry, host_name: str) -> str | None:
    host, matcher = HOSTS[host_name], (entry.matcher or "").strip()
    if matcher in ("", "*", "**") or host.ignores_matcher(entry.event):
        return None
    regex = host.matcher_regex(matcher, entry.key)
    if regex is None:
        raise Unsupported(f"its matcher '{matcher}' is not a valid regex")
    return regex


def _stage(converted: Converted, entry: Entry, resolver: PathResolver, host_name: str) -> str:
    hook = converted.hook
    scripts = [path for path in resolver.tree if f'/{path}"' in hook.action]
    code = inference.reachable_code(hook.action, scripts, resolver.tree)
    if inference.can_rewrite(HOSTS[host_name].dialect, hook.event, code):
        return "rewrite"
    denies = entry.raw.get("failClosed") is True or ("permission" in code and "deny" in code)
    return "guard" if denies and hook.event in DENYING_EVENTS else hook.stage

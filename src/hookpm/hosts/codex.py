"""Codex, which runs all hooks at once.

It skips, with no message, a user or project hook that the user has not approved. An approval holds
for one exact entry in one position, so hookpm's entries do not depend on the installed packages.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hookpm.hosts import checksums, codex_requirements, hook_file, loading, matchers
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry, Fault
from hookpm.hosts.launcher import Entries
from hookpm.hosts.settings_host import SettingsHost
from hookpm.hosts.values import LoadedFile, Skip
from hookpm.model import Hook, Problem, Scope, Step
from hookpm_runtime.dialects import codex

CONFIG = "config.toml"
REQUIREMENTS = Path(codex.DIALECT.policy_folder(sys.platform), "requirements.toml")
DEFAULT_TIMEOUT = 600
# On these events the timeout is 1 s by default, and at most MAX_SHORT_TIMEOUT.
SHORT_EVENTS = ("SessionEnd", "Interrupt")
MAX_SHORT_TIMEOUT = 3
# Codex skips an entry of one of these types. For an unknown type, it skips the whole file.
UNSUPPORTED_TYPES = ("prompt", "agent")
_WORKTREE_REASON = "In a linked worktree, Codex reads the main checkout's hook file instead."


class Codex(SettingsHost):
    dialect = codex.DIALECT
    approves_entries = True
    marker_files = (".codex",)
    entry_types = {"command": "command", "mcp_tool": "tool"}
    fail_closed_keys = {"onFailure": "block"}
    default_timeout = DEFAULT_TIMEOUT
    max_timeouts = dict.fromkeys(SHORT_EVENTS, MAX_SHORT_TIMEOUT)

    def strict_events(self) -> Sequence[str]:
        return list(self.dialect.events.values())

    def check_file(self, top: Mapping[str, Any]) -> Iterator[tuple[str, Fault]]:
        for key in top:
            if key not in ("description", "hooks"):
                remedy = 'Keep only "description" and "hooks".'
                yield key, Fault("unknown-key", f'The file has the unknown key "{key}"', remedy)

    def check_entry(self, entry: Entry) -> Fault | None:
        is_unsupported = entry.group is not None and entry.type in UNSUPPORTED_TYPES
        shape_fault = None if is_unsupported else self.check_shape(entry)
        if fault := shape_fault or self.check_timeout(entry, int):
            return fault._replace(rejects_file=entry.group is not None)
        if is_unsupported:
            return Fault("bad-entry", f"The type '{entry.type}' is not supported", "Use a command.")
        return self.check_matcher(entry)

    def ignores_matcher(self, event: str | None) -> bool:
        return event == "interrupt" or super().ignores_matcher(event)

    def matcher_regex(self, matcher: str, key: str) -> str | None:
        if matcher in ("", "*"):
            return matchers.EVERYTHING
        if re.fullmatch(r"[\w|]+", matcher):
            return matcher
        return matchers.anywhere(matchers.from_rust(matcher))

    def matcher_names(self, entry: Entry, subject: str) -> tuple[str, ...]:
        return (subject, "Write", "Edit") if subject == "apply_patch" else (subject,)

    def switch_file(self, scope: Scope) -> Path | None:
        return REQUIREMENTS if scope.kind == "policy" else None

    def render_switch(self, entries: Entries, current: bytes | None) -> bytes | None:
        if self.runtime_events(entries.steps):
            return codex_requirements.with_switch(current, REQUIREMENTS)
        return codex_requirements.without_switch(current)

    def runtime_timeout(self, steps: Sequence[Step]) -> int:
        if self.dialect.events[steps[0].hook.event] in SHORT_EVENTS:
            return MAX_SHORT_TIMEOUT
        return max(DEFAULT_TIMEOUT, super().runtime_timeout(steps))

    def shortfall(self, hook: Hook) -> str | None:
        if self.dialect.events[hook.event] in SHORT_EVENTS and hook.timeout > MAX_SHORT_TIMEOUT:
            return f"the host stops it after {MAX_SHORT_TIMEOUT} s"
        return super().shortfall(hook)

    def activation_hint(self, scope: Scope) -> str:
        if scope.kind == "policy":
            return super().activation_hint(scope)
        trust = " trust the folder," if scope.kind == "repository" else ""
        hint = f"Restart Codex,{trust} and approve the new hooks with /hooks."
        if scope.kind == "repository" and (main := _main_checkout(scope.base)):
            return f"{_WORKTREE_REASON} {_worktree_remedy(main)} {hint}"
        return hint

    def side_effect(self, old: bytes, new: bytes) -> str | None:
        from hookpm.hosts.settings_edit import other_entries

        if other_entries(checksums.load(old)) == other_entries(checksums.load(new)):
            return None
        return (
            "Other hooks have changed position. Approve them again with /hooks, "
            "or Codex skips them."
        )

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        yield from self._load_toml(env, REQUIREMENTS, "policy")
        main = _main_checkout(env.root)
        for folder, scope in self._settings_folders(env):
            if not main or scope != "repository":
                yield from self._load_folder(env, folder, scope)
            elif folder.is_dir():
                yield from self._load_folder(env, main / folder.relative_to(env.root), scope)
                for source in self._load_folder(env, folder, scope):
                    source.skipped = Skip("worktree", _WORKTREE_REASON, _worktree_remedy(main))
                    yield source

    def scope_skip(self, env: Environment, scope: str) -> Skip | None:
        only_policy = loading.read_toml(env, REQUIREMENTS).get("allow_managed_hooks_only")
        if only_policy and scope != "policy":
            return loading.only_policy_hooks("allow_managed_hooks_only", str(REQUIREMENTS))
        configs = [folder / CONFIG for folder, _ in self._settings_folders(env)]
        for path in (REQUIREMENTS, *reversed(configs)):
            enabled = codex_requirements.switch_of(loading.read_toml(env, path))
            if enabled:
                return None
            if enabled is not None:
                return loading.disabled_by("[features] hooks = false", env.label(path))
        return None

    def entry_skip(self, env: Environment, source: LoadedFile, entry: Entry) -> Skip | None:
        if source.scope == "policy":
            return None
        config = self._user_config(env)
        if source.scope == "repository" and not _is_trusted(config, env):
            cause = "the project is not trusted"
        else:
            cause = self._why_unapproved(config, source, entry)
        remedy = "Start codex here, trust the folder and approve the hook with /hooks."
        return (
            Skip("unapproved", f"Codex skips this hook because {cause}.", remedy) if cause else None
        )

    def command(self, env: Environment, entry: Entry) -> str | None:
        for_windows = entry.text("commandWindows") if env.platform == "win32" else None
        return for_windows or entry.text("command")

    def setup_problems(self, env: Environment, files: Sequence[LoadedFile]) -> Iterator[Problem]:
        config = self._user_config(env)
        for file in files:
            if file.scope == "policy":
                continue
            parsed = file.parsed
            if file.scope == "repository" and not _is_trusted(config, env):
                message = "Codex does not trust this project, so it loads none of its hooks."
                remedy = "Start codex here and trust the folder."
                yield Problem("error", "untrusted-folder", parsed.file, message, remedy)
            by_cause: dict[str, list[Entry]] = {}
            for entry in parsed.entries:
                if cause := self._why_unapproved(config, file, entry):
                    by_cause.setdefault(cause, []).append(entry)
            for cause, entries in by_cause.items():
                events = ", ".join(dict.fromkeys(entry.key for entry in entries))
                message = f"Codex skips a hook on {events} because {cause}."
                remedy = "Start codex here, run /hooks, read each hook and approve it."
                line = parsed.line(entries[0].path)
                yield Problem("error", "unapproved", parsed.file, message, remedy, line)

    def approval_key(self, path: Path, entry: Entry) -> str:
        """Return the key under which the user's config.toml records the entry's approval."""
        _, _, group_index, _, entry_index = entry.path
        return f"{path}:{_snake_case(entry.key)}:{group_index}:{entry_index}"

    def approval_hash(self, entry: Entry) -> str:
        """Return the hash that Codex records. It covers the known keys, with defaults applied."""
        timeout = max(1, DEFAULT_TIMEOUT if entry.timeout is None else entry.timeout)
        if entry.key in SHORT_EVENTS:
            timeout = 1 if entry.timeout is None else min(timeout, MAX_SHORT_TIMEOUT)
        handler = {"async": False, "timeout": timeout}
        keys = ("type", "command", "async", "onFailure", "statusMessage", "additionalContextLimit")
        handler |= {key: entry.raw[key] for key in keys if entry.raw.get(key) is not None}
        identity = {"event_name": _snake_case(entry.key), "hooks": [handler]}
        matcher = (entry.group or {}).get("matcher")
        if matcher is not None and not self.ignores_matcher(entry.event):
            identity["matcher"] = matcher
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"

    def _why_unapproved(self, config: Mapping[str, Any], file: LoadedFile, entry: Entry) -> str:
        if entry.dropped or entry.type != "command":
            return ""
        state = loading.nested_value(config, "hooks", "state", self.approval_key(file.path, entry))
        if not isinstance(state, dict) or "trusted_hash" not in state:
            return "it has not been approved"
        if state["trusted_hash"] != self.approval_hash(entry):
            return "it has changed or moved since it was approved"
        return "it is disabled in /hooks" if state.get("enabled") is False else ""

    def _user_config(self, env: Environment) -> Mapping[str, Any]:
        return loading.read_toml(env, self.user_folder(env) / CONFIG)

    def _settings_folders(self, env: Environment) -> Iterator[tuple[Path, str]]:
        """Yield each folder with its scope. A later folder's settings override an earlier one's."""
        yield REQUIREMENTS.parent, "policy"
        yield self.user_folder(env), "user"
        for folder in reversed((env.cwd, *env.cwd.parents)):
            if folder.is_relative_to(env.root) and folder != self.user_folder(env).parent:
                yield folder / self.dialect.settings_folder, "repository"

    def _load_folder(self, env: Environment, folder: Path, scope: str) -> Iterator[LoadedFile]:
        yield from self.load(env, folder / self.dialect.hook_file, scope)
        yield from self._load_toml(env, folder / CONFIG, scope)

    def _load_toml(self, env: Environment, path: Path, scope: str) -> Iterator[LoadedFile]:
        table = loading.read_toml(env, path).get("hooks")
        if not isinstance(table, dict):
            return
        if events := {key: value for key, value in table.items() if key in self.syntax.events}:
            parsed = hook_file.parse_value({"hooks": events}, env.label(path), self.syntax)
            yield LoadedFile(path, scope, "toml", parsed)


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", key).lower()


def _main_checkout(root: Path) -> Path | None:
    from hookpm_runtime import worktrees

    return Path(main) if (main := worktrees.main_checkout(str(root))) else None


def _worktree_remedy(main: Path) -> str:
    return f"Merge .codex/hooks.json into the branch at {main}, or copy it there."


def _is_trusted(config: Mapping[str, Any], env: Environment) -> bool:
    # A linked worktree shares its main checkout's trust.
    for folder in filter(None, (env.root, _main_checkout(env.root))):
        if level := loading.nested_value(config, "projects", str(folder), "trust_level"):
            return bool(level == "trusted")
    return False

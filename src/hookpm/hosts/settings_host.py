"""The base class of hosts that keep hooks in a settings file, as Claude Code does.

hookpm shares that file with the user. These hosts run an event's entries in parallel, so each
event gets one entry, and the runtime runs the steps in order. The entry names no step, so it stays
valid when packages change. A hook that the host evaluates or runs in the background has its own.
"""

import json
import math
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from hookpm.errors import Hint, HookpmError
from hookpm.hosts import hook_file, json_text, launcher, loading
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry, Fault, Syntax
from hookpm.hosts.json_text import JsonPath
from hookpm.hosts.launcher import Call, Entries
from hookpm.hosts.values import LoadedFile, Registration, Reply, Skip
from hookpm.model import DEFAULT_TIMEOUT, Hook, Scope, Step
from hookpm.system.files import byte_order_mark
from hookpm_runtime.checksums import BLANK_TAG, LABEL
from hookpm_runtime.dialects.base import Verdict
from hookpm_runtime.events import DENYING_EVENTS, REWRITES
from hookpm_runtime.launcher import NOT_FOR

_REWRITTEN = {"args": "a tool call", "result": "a tool's result", "prompt": "a prompt"}
_FORWARDER = "trusted"  # The label of a user's entry for trusted checkouts. No step has this id.
_Wanted = dict[tuple[str, str], dict[str, Any]]  # hookpm's entries, by event key and label.


class SettingsHost(Host):
    # The format of the file

    other_events: tuple[str, ...] = ()  # The host has these too, but hookpm has no name for them.
    # The entry types, each with the key that it requires.
    entry_types: Mapping[str, str | None] = {"command": "command"}
    tolerates: tuple[str, ...] = ()  # The codes of the JSON faults that the host accepts.
    uses_groups = True  # Entries are nested in {"matcher": ..., "hooks": [...]}.
    file_version: int | None = None  # The "version" that the file must state.

    @cached_property
    def syntax(self) -> Syntax:  # type: ignore[override]
        keys = (*self.dialect.events.values(), *self.other_events)
        return Syntax(
            self.title,
            {key: self.dialect.event_name(key) for key in keys},
            self.check_file,
            self.check_entry,
            frozenset(self.tolerates),
            lists_needed=self.strict_events(),
        )

    def strict_events(self) -> Sequence[str]:
        """Return the event keys whose value must be a list, or the host drops the whole file."""
        return ()

    def check_file(self, top: Mapping[str, Any]) -> Iterator[tuple[str, Fault]]:
        """Yield each top-level key for which the host drops the file."""
        if self.file_version and top.get("version", self.file_version) != self.file_version:
            message = f'"version" is not the number {self.file_version}'
            yield "version", Fault("version", message, f'Write "version": {self.file_version}.')

    def check_entry(self, entry: Entry) -> Fault | None:
        """Return the fault for which the host drops an entry, if it has one."""
        return self.check_shape(entry) or self.check_matcher(entry)

    def check_shape(self, entry: Entry) -> Fault | None:
        if self.uses_groups and entry.group is None:
            remedy = 'Wrap it: {"matcher": "...", "hooks": [ENTRY]}.'
            return Fault("ungrouped", "The entry is not inside a matcher group", remedy)
        kind = entry.text("type") or ("" if self.uses_groups else "command")
        if kind not in self.entry_types:
            cause = f"The type '{kind}' is unknown" if kind else 'The entry has no "type"'
            return Fault(
                "bad-entry", cause, f"Set the type to one of: {', '.join(self.entry_types)}."
            )
        required = self.entry_types[kind]
        if required and entry.text(required) is None:
            return Fault("bad-entry", f'The entry has no "{required}"', "Add it as a string.")
        return None

    def check_timeout(self, entry: Entry, *types: type) -> Fault | None:
        value = entry.raw.get("timeout", 0)
        if type(value) in types and value >= 0:
            return None
        return Fault(
            "bad-entry", '"timeout" is not a valid number', "Write whole seconds, without quotes."
        )

    def check_matcher(self, entry: Entry) -> Fault | None:
        matcher = (entry.group or entry.raw).get("matcher")
        if not isinstance(matcher, str) or self.ignores_matcher(entry.event):
            return None
        if self.matcher_regex(matcher, entry.key) is not None:
            return None
        message = f"The matcher '{matcher}' is not a valid regex"
        return Fault("bad-matcher", message, "Fix the regex.", rejects_file=False)

    # Installing

    entry_keys: Mapping[str, Any] = {"type": "command"}  # hookpm's entries start with these.
    fail_closed_keys: Mapping[str, Any] = {}  # These make the host deny when the entry fails.
    also_read_by: tuple[str, ...] = ()  # The other hosts that run the entries in this host's file.
    approves_entries = False  # The user must approve each entry again whenever it changes.
    reload_event = ""  # On this event, an entry can keep the host from reloading its settings.
    runs_in_start_folder = False  # Hooks start where the agent did, even after it has moved.
    max_timeouts: Mapping[str, int] = {}  # The most seconds that the host allows on these keys.
    policy_file = ""  # The policy entries' file in the policy folder, if it has another name.
    switch: JsonPath = ()  # In that file, true under these two keys overrides a user's false.

    def hook_file(self, scope: Scope) -> Path:
        if scope.kind == "policy":
            folder = self.dialect.policy_folder(sys.platform)
            return Path(folder, self.policy_file or self.dialect.hook_file)
        if scope.kind == "user":
            return self._user_file(str(scope.home)).absolute()
        return scope.home / self.dialect.settings_folder / self.dialect.hook_file

    def render(self, entries: Entries, current: bytes | None) -> bytes | None:
        scope = entries.scope
        by_key: dict[str, list[Step]] = {}
        for step in entries.steps:
            if self._runs(step.hook):
                by_key.setdefault(self.dialect.events[step.hook.event], []).append(step)
        if by_key and self.reload_event and scope.kind != "policy":
            by_key.setdefault(self.dialect.events[self.reload_event], [])
        if not (by_key or entries.forwarding_calls or _may_hold_entries(current)):
            return current
        if scope.kind == "repository" and self._is_user_file(self.hook_file(scope)):
            if not by_key:
                return current
            raise HookpmError(
                f"{self.hook_file(scope)} is also your user-level settings file for {self.title}.",
                Hint("Install with --user instead, or run", f"host remove {self.name}"),
            )

        from hookpm.hosts import settings_edit

        wanted = {}
        for key, group in by_key.items():
            shared = [step for step in group if not self._has_own_entry(step.hook)]
            if shared or self.dialect.event_name(key) == self.reload_event:
                wanted[key, ""] = self._entry(key, shared, entries)
            for step in group:
                if self._has_own_entry(step.hook):
                    wanted[key, step.id] = self._own_entry(key, step, entries)
        for call in entries.forwarding_calls:
            wanted[call.key, _FORWARDER] = self._forwarding_entry(call, entries)
        wanted |= self._second_entries(wanted, entries)
        keys = {key for key, _ in wanted}
        text = None if current is None else self._editable_text(current, scope, keys)
        switch = self.switch if scope.kind == "policy" else ()
        text = settings_edit.update(
            text, wanted, grouped=self.uses_groups, version=self.file_version, switch=switch
        )
        if text is None:
            return None
        return byte_order_mark(current or b"") + text.encode()

    def runtime_command(self, entries: Entries, call: Call) -> str:
        """Return the command with which an entry starts the runtime."""
        if entries.scope.kind == "policy":
            return entries.policy_command(call)
        enter, is_repository = "", entries.scope.kind == "repository"
        if (is_repository or call.forwards_from) and not self.runs_in_start_folder:
            if self.dialect.project_variable:
                enter = "enter-variable"
            elif is_repository:
                enter = "enter-root"
        return entries.portable_command(call, enter)

    def first_keys(self, entries: Entries) -> Mapping[str, Any]:
        """Return the keys that come before the command in hookpm's entries."""
        return self.entry_keys

    def runtime_timeout(self, steps: Sequence[Step]) -> int:
        """Return the seconds that an entry gets to run these steps."""
        seconds = sum(step.hook.timeout for step in steps) or DEFAULT_TIMEOUT
        return math.ceil(seconds) + launcher.RUNTIME_MARGIN

    def is_edited(self, current: bytes) -> bool:
        if not _may_hold_entries(current):
            return False
        from hookpm.hosts import settings_edit

        return any(entry.is_edited for entry in settings_edit.find(json_text.load(current).value))

    def runtime_events(self, steps: Sequence[Step]) -> set[str]:
        return {
            step.hook.event
            for step in steps
            if self._runs(step.hook) and not step.hook.claude_entry
        }

    def obstacle(self, hook: Hook) -> str | None:
        if missing_event := super().obstacle(hook):
            return missing_event
        if not self.dialect.supports(hook.event):
            return f"hookpm does not support {hook.event} hooks"
        if hook.prompt:
            return "the host does not support prompt hooks"
        kinds = {"mcp", *(tool.kind for tool in self.dialect.tools.values())}
        if hook.tools and kinds.isdisjoint(hook.tools):
            return f"the host has no hooks for {' or '.join(hook.tools)} tools"
        return None

    def shortfall(self, hook: Hook) -> str | None:
        abilities = self.dialect.abilities.get(hook.event, ())
        field = REWRITES.get(hook.event)
        if hook.stage == "rewrite" and field and field not in abilities:
            return f"cannot rewrite {_REWRITTEN[field]}"
        if hook.event == "postToolUseFailure" and not abilities:
            return "its answer does not reach the agent"
        return None

    def activation_hint(self, scope: Scope) -> str:
        if scope.kind == "repository" and not self.loads_from_subfolder:
            return f"Restart {self.title} at the repository's root, and trust the folder."
        return super().activation_hint(scope)

    def _entry(self, key: str, steps: Sequence[Step], entries: Entries) -> dict[str, Any]:
        # The entry that holds the settings has no steps. If it cannot run, it must still hold them.
        is_reload = self.dialect.event_name(key) == self.reload_event
        fails_closed = launcher.has_guard(entries.steps if is_reload else steps)
        options = self._not_for(entries)
        if self.approves_entries and entries.scope.kind != "policy":
            # The entry must stay the same when a guard comes or goes.
            fails_closed = self.dialect.event_name(key) in DENYING_EVENTS
        else:
            options += launcher.guard_options(steps)
        holds_back = fails_closed or launcher.has_masker(steps)
        call = Call(self.dialect, key, self.dialect.event_name(key), holds_back, options)
        entry = self._runtime_entry(call, entries, self.runtime_timeout(steps))
        return {**entry, **(self.fail_closed_keys if fails_closed else {})}

    def _runtime_entry(self, call: Call, entries: Entries, seconds: int) -> dict[str, Any]:
        """Return the keys of every entry that starts the runtime."""
        return {
            **self.first_keys(entries),
            "command": self.runtime_command(entries, call),
            "timeout": seconds * self.timeout_units_per_second,
        }

    def _second_entries(self, wanted: _Wanted, entries: Entries) -> _Wanted:
        """Repeat the entries that run guards under the other key that some calls arrive on."""
        guarded = {s.hook.event for s in entries.steps if s.hook.stage == "guard"}
        repeated = {
            (second_key, label): wanted[self.dialect.events[event], label]
            for event, second_key in self.dialect.second_keys.items()
            for label in (("", _FORWARDER) if event in guarded else (_FORWARDER,))
            if (self.dialect.events[event], label) in wanted
        }
        # An older runtime would answer under the wrong key.
        return repeated if repeated and "second-keys" in entries.capabilities else {}

    def _forwarding_entry(self, call: Call, entries: Entries) -> dict[str, Any]:
        seconds = self.max_timeouts.get(call.key, launcher.FORWARD_TIMEOUT)
        return {
            **self._runtime_entry(call, entries, seconds),
            **(self.fail_closed_keys if call.fails_closed else {}),
            LABEL: _FORWARDER,
        }

    def _has_own_entry(self, hook: Hook) -> bool:
        return bool(hook.claude_entry) or (hook.background and self.dialect.has_async_entries)

    def _own_entry(self, key: str, step: Step, entries: Entries) -> dict[str, Any]:
        """Return the entry of a hook that the host evaluates, or runs in the background."""
        if step.hook.claude_entry:
            return {**step.hook.claude_entry, LABEL: f"{step.id} {BLANK_TAG}"}
        call = Call(self.dialect, key, step.hook.event, False, [step.id, *self._not_for(entries)])
        return {
            **self._runtime_entry(call, entries, self.runtime_timeout([step])),
            "async": True,
            LABEL: step.id,
        }

    def _not_for(self, entries: Entries) -> list[str]:
        if entries.scope.kind == "policy":  # No host reads another's policy file.
            return []
        return [NOT_FOR + name for name in self.also_read_by if name in entries.hosts]

    def _runs(self, hook: Hook) -> bool:
        if hook.prompt or (hook.claude_entry and not self.evaluates_entries):
            return False
        return self.dialect.supports(hook.event) and hook.is_for(self.name)

    def _user_file(self, home: str) -> Path:
        return Path(self.dialect.user_folder(home, os.environ), self.dialect.hook_file)

    def _is_user_file(self, file: Path) -> bool:
        """Return whether a repository's file is also the user's, as in a dotfiles repository."""
        return os.path.realpath(file) == os.path.realpath(self._user_file(os.path.expanduser("~")))

    def _editable_text(self, current: bytes, scope: Scope, wanted: Collection[str]) -> str:
        """Return the file's text. Raise if it cannot be edited, or if the host would drop it."""
        path = self.hook_file(scope)
        label = path.relative_to(scope.home) if scope.kind == "repository" else path

        def error_for(cause: str, remedy: str = "Fix the file.") -> HookpmError:
            message = f"Cannot update {label}. {cause}"
            return HookpmError(message, f"{remedy} Then run this command again.")

        try:
            text = current.decode("utf-8-sig")
            settings = json_text.load(current).value if text.strip() else {}
        except json.JSONDecodeError as error:
            cause = f"The file is not valid JSON (line {error.lineno}: {error.msg})."
            raise error_for(cause) from error
        except ValueError as error:
            raise error_for(f"The file cannot be read ({error}).") from error
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not isinstance(hooks, dict):
            raise error_for('The top-level value and "hooks" must both be JSON objects.')
        switch = self.switch if wanted and scope.kind == "policy" else ()
        if switch and not isinstance(settings.get(switch[0], {}), dict):
            raise error_for(f'"{switch[0]}" must be a JSON object.')
        for key in wanted:
            if not isinstance(hooks.get(key, []), list):
                raise error_for(f'"{key}" must be a list.')
        if wanted and text.strip():
            rejection = hook_file.parse(current, str(label), self.syntax).rejection
            if rejection:
                raise error_for(rejection.message, rejection.remedy)
        return text

    # Loading and running hooks

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        for path in self.policy_paths(env):
            yield from self.load(env, path, "policy")
        yield from self.load(env, self.user_folder(env) / self.dialect.hook_file, "user")
        yield from self.load_project_file(env)

    def policy_paths(self, env: Environment) -> list[Path]:
        folder = self.dialect.policy_folder(env.platform)
        return [Path(folder, self.dialect.hook_file)] if folder else []

    def load(self, env: Environment, path: Path, scope: str) -> Iterator[LoadedFile]:
        kind = "hooks" if path.name == "hooks.json" else "settings"
        for source in loading.load(env, path, scope, kind, self.syntax_of(path, in_plugin=False)):
            folder = env.root if self.starts_in_root else env.cwd
            source.variables = dict.fromkeys(self.folder_variables, str(folder))
            yield source

    def load_project_file(self, env: Environment) -> Iterator[LoadedFile]:
        folders = [env.root] if self.loads_from_subfolder else dict.fromkeys((env.root, env.cwd))
        for folder in folders:
            path = folder / self.dialect.settings_folder / self.dialect.hook_file
            if path.parent == self.user_folder(env):
                continue
            for source in self.load(env, path, "repository"):
                if folder != env.cwd and not self.loads_from_subfolder:
                    reason = f"{self.title} does not load this file when started in a subfolder."
                    source.skipped = Skip(
                        "subfolder",
                        reason,
                        f"Start {self.title} in the root, or run `hookpm trust`.",
                    )
                yield source

    def load_plugin(
        self, env: Environment, name: str, root: Path, root_variable: str
    ) -> Iterator[LoadedFile]:
        for source in self.load(env, root / hook_file.PLUGIN_HOOKS, "plugin"):
            source.plugin, source.plugin_root = name, root
            source.variables = {**source.variables, root_variable: str(root)}
            yield source

    def verdict(self, hook: Registration, reply: Reply) -> Verdict:
        verdict = super().verdict(hook, reply)
        keys = self.fail_closed_keys.items()
        fails_closed = keys and all(hook.entry.raw.get(key) == value for key, value in keys)
        if fails_closed and reply.code != 0 and not verdict.answer.decision:
            reason = reply.stderr.strip() or "The hook failed."
            verdict.answer = self.dialect.objection(hook.event, reason)
        verdict.answer, _ = self.dialect.supported_part(hook.event, verdict.answer)
        return verdict

    # Linting

    @property
    def project_files(self) -> tuple[str, ...]:  # type: ignore[override]
        names = (self.dialect.hook_file, *self.dialect.other_settings)
        return tuple(f"{self.dialect.settings_folder}/{n}" for n in names if n.endswith(".json"))

    @property
    def folder_variables(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.dialect.project_variable,) if self.dialect.project_variable else ()

    def owns(self, path: Path) -> bool:
        policy_folders = self.dialect.policy_folders.values()
        return super().owns(path) or any(map(path.is_relative_to, policy_folders))


def _may_hold_entries(data: bytes | None) -> bool:
    """Every command asks this of every host's file, so the file is searched and not parsed."""
    return b"hookpm:" in (data or b"")

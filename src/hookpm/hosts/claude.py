"""Claude Code, which runs its policy hooks first and then all the others at once.

Copilot and Cursor read its settings too. The runtime makes sure that a hook still runs once.
"""

import re
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hookpm.hosts import loading
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry, Fault
from hookpm.hosts.launcher import Entries
from hookpm.hosts.settings_host import SettingsHost
from hookpm.hosts.values import HookResult, Launch, LoadedFile, Registration, Skip
from hookpm.model import Step
from hookpm_runtime.dialects import claude
from hookpm_runtime.events import DENYING_EVENTS

POLICY_KEY = r"SOFTWARE\Policies"
DROP_INS = "managed-settings.d"


class Claude(SettingsHost):
    dialect = claude.DIALECT
    marker_files = (".claude", "CLAUDE.md")
    other_events = (claude.SKILL_COMMAND,)
    entry_types = {
        "command": "command",
        "http": "url",
        "prompt": "prompt",
        "agent": "prompt",
        "mcp_tool": "tool",
    }
    evaluates_entries = True
    tolerates = ("bom",)
    fail_closed_keys = {"onFailure": "block"}
    also_read_by = ("copilot", "cursor")
    reload_event = "configChange"
    loads_from_subfolder = False
    loaded_from_any_folder = ("settings.local.json",)
    policy_file = f"{DROP_INS}/hookpm.json"
    default_timeout = 600
    shell = "/bin/sh"
    allow_skips_prompt = True

    def strict_events(self) -> Sequence[str]:
        # Claude Code drops a whole file rather than run it with one of its guards missing.
        return [key for event, key in self.dialect.events.items() if event in DENYING_EVENTS]

    def check_entry(self, entry: Entry) -> Fault | None:
        fault = self.check_shape(entry) or self.check_timeout(entry, int, float)
        if not fault and not isinstance((entry.group or {}).get("matcher", ""), str):
            fault = Fault("bad-matcher", "The matcher is not a string", "Quote it, or remove it.")
        if fault:
            return fault._replace(rejects_file=entry.event in DENYING_EVENTS)
        return self.check_matcher(entry)

    def matcher_regex(self, matcher: str, key: str) -> str | None:
        # A list of names, such as "Edit|Write" or "Edit, Write", matches those names exactly.
        if re.fullmatch(r"[\w|, -]+", matcher):
            return "|".join(filter(None, map(str.strip, re.split("[|,]", matcher))))
        return super().matcher_regex(matcher, key)

    def first_keys(self, entries: Entries) -> Mapping[str, Any]:
        # Git Bash's system folders have no Python, but the machine's PATH can.
        if entries.scope.kind == "policy" and sys.platform == "win32":
            return {**self.entry_keys, "shell": "powershell"}
        return self.entry_keys

    def caveat(self, steps: Sequence[Step]) -> str | None:
        ids = [s.id for s in steps if (s.hook.event, s.hook.stage) == ("postToolUse", "rewrite")]
        notes = []
        if ids:
            notes.append(
                f"On Claude Code, {', '.join(ids)} cannot rewrite the output of a command "
                "that fails."
            )
        if evaluated := [step.id for step in steps if step.hook.claude_entry]:
            notes.append(
                f"Copilot does not know the type of {', '.join(evaluated)}, so it skips every hook "
                "in a .claude/settings.json that has it. Copilot's own hook files are not affected."
            )
        return " ".join(notes) or None

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        yield from self._policy_files(env)
        yield from self._settings_files(env)
        yield from self._plugin_files(env)

    def scope_skip(self, env: Environment, scope: str) -> Skip | None:
        files = list(self._policy_files(env))
        if scope != "policy":
            only_policy, file = loading.last_value(files, "allowManagedHooksOnly")
            if only_policy is True:
                return loading.only_policy_hooks("allowManagedHooksOnly", file)
            files += self._settings_files(env)
        for source in files:
            if loading.last_value([source], "disableAllHooks")[0] is True:
                return loading.disabled_by("disableAllHooks", source.parsed.file)
        return None

    def duplicate_key(self, hook: Registration) -> Hashable:
        source = hook.source
        return (source.scope == "policy", source.plugin, hook.entry.text("command"))

    def launch(self, env: Environment, hook: Registration) -> Launch:
        launch, args = super().launch(env, hook), hook.entry.raw.get("args")
        if not isinstance(args, list):
            return launch
        # An entry with "args" runs without a shell.
        words = (hook.entry.text("command") or "", *map(str, args))
        return launch._replace(argv=tuple(loading.expand_variables(w, hook.source) for w in words))

    def stops_before(self, results: Sequence[HookResult], upcoming: Registration) -> bool:
        return upcoming.source.scope != "policy" and any(
            hook.source.scope == "policy" and verdict.answer.decision == "deny"
            for hook, verdict in results
        )

    def _policy_files(self, env: Environment) -> Iterator[LoadedFile]:
        folder = Path(self.dialect.policy_folder(env.platform))
        yield from self.load(env, folder / "managed-settings.json", "policy")
        drop_ins, _ = env.children(folder / DROP_INS)
        for path in drop_ins:
            if path.suffix == ".json" and not path.name.startswith("."):
                yield from self.load(env, path, "policy")
        for subkey, text in env.registry_values(POLICY_KEY, "Settings"):
            if subkey == "ClaudeCode":
                yield loading.load_registry_policy(rf"{POLICY_KEY}\{subkey}", text, self.syntax)

    def _settings_files(self, env: Environment) -> Iterator[LoadedFile]:
        _, local = self.project_files
        yield from self.load(env, self.user_folder(env) / self.dialect.hook_file, "user")
        yield from self.load_project_file(env)
        for folder in dict.fromkeys((env.root, env.cwd)):
            yield from self.load(env, folder / local, "repository")

    def _plugin_files(self, env: Environment) -> Iterator[LoadedFile]:
        record = self.user_folder(env) / "plugins" / "installed_plugins.json"
        installed = loading.read_json(env, record).get("plugins")
        if not isinstance(installed, dict):
            return
        settings = [*self._settings_files(env), *self._policy_files(env)]
        for key, installs in installed.items():
            name, root = key.partition("@")[0], _install_path(env, installs)
            if root is None:
                continue
            for source in self.load_plugin(env, name, root, "CLAUDE_PLUGIN_ROOT"):
                if not loading.last_value(settings, "enabledPlugins", key)[0]:
                    source.skipped = Skip("plugin-off", f"The plugin {name} is not enabled.")
                yield source


def _install_path(env: Environment, installs: object) -> Path | None:
    """Return the folder of the first install of a plugin that applies to this project."""
    if not isinstance(installs, list):
        return None
    for install in installs:
        if not isinstance(install, dict) or not isinstance(install.get("installPath"), str):
            continue
        if install.get("projectPath") in (None, str(env.root), str(env.cwd)):
            return Path(install["installPath"])
    return None

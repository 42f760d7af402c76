"""Gemini CLI, which runs all hooks at once.

It has no key that makes a failing hook deny, so the command of hookpm's entry does that itself.
"""

import re
import shlex
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hookpm.hosts import loading
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry
from hookpm.hosts.launcher import Entries
from hookpm.hosts.settings_host import SettingsHost
from hookpm.hosts.values import Launch, LoadedFile, Registration, Skip
from hookpm.model import Problem
from hookpm_runtime.dialects import gemini
from hookpm_runtime.events import TOOL_EVENTS

SYSTEM_SETTINGS_VARIABLE = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"


class Gemini(SettingsHost):
    dialect = gemini.DIALECT
    marker_files = (".gemini", "GEMINI.md")
    tolerates = ("comment",)
    entry_keys = {"name": "hookpm", "type": "command"}
    loads_from_subfolder = False
    runs_in_start_folder = True
    timeout_units_per_second = 1000
    folder_variables = ("GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR")
    quotes_variables = True
    switch = ("hooksConfig", "enabled")

    def first_keys(self, entries: Entries) -> Mapping[str, Any]:
        if entries.scope.kind != "policy":
            return self.entry_keys
        # With a name of its own, it stays on when a user disables "hookpm". The variables also
        # apply to the bash that Gemini CLI starts for the command.
        return {**self.entry_keys, "name": "hookpm-policy", "env": entries.policy_env}

    def ignores_matcher(self, event: str | None) -> bool:
        return event not in (*TOOL_EVENTS, "sessionStart", "sessionEnd", "preCompact")

    def matcher_regex(self, matcher: str, key: str) -> str | None:
        matcher = matcher.strip()
        if matcher in ("", "*") or self.dialect.event_name(key) in TOOL_EVENTS:
            return super().matcher_regex(matcher, key)
        # On other events the matcher is compared as plain text.
        return re.escape(matcher)

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        yield from self._settings_files(env)
        _, extensions = env.children(self.user_folder(env) / "extensions")
        for root in extensions:
            yield from self.load_plugin(env, root.name, root, "extensionPath")

    def policy_paths(self, env: Environment) -> list[Path]:
        (settings,) = super().policy_paths(env)
        settings = Path(env.variables.get(SYSTEM_SETTINGS_VARIABLE) or settings)
        return [settings.with_name("system-defaults.json"), settings]

    def scope_skip(self, env: Environment, scope: str) -> Skip | None:
        # The system's settings.json overrides every other file, but its defaults file does not.
        _, overriding = self.policy_paths(env)
        files = sorted(self._settings_files(env), key=lambda file: file.path == overriding)
        enabled, file = loading.last_value(files, "hooksConfig", "enabled")
        return (
            loading.disabled_by("hooksConfig.enabled = false", file) if enabled is False else None
        )

    def policy_skip(self, env: Environment) -> Skip | None:
        if env.variables.get(SYSTEM_SETTINGS_VARIABLE):
            reason = f"{SYSTEM_SETTINGS_VARIABLE} chooses the system settings."
            return Skip("variable", reason, "Unset that variable.")
        return None

    def entry_skip(self, env: Environment, source: LoadedFile, entry: Entry) -> Skip | None:
        if source.scope == "policy" and self._trusts(env) is False:
            reason = "Gemini CLI loads no hooks in a folder that the user has chosen not to trust."
            return Skip("untrusted", reason, "Trust the folder with /permissions.")
        return None

    def registrations(self, env: Environment, sources: Sequence[LoadedFile]) -> list[Registration]:
        disabled_in: dict[str, str] = {}
        for source in sources:
            names, file = loading.last_value([source], "hooksConfig", "disabled")
            if isinstance(names, list):
                disabled_in |= dict.fromkeys(map(str, names), file)
        hooks = super().registrations(env, sources)
        for hook in hooks:
            name = hook.entry.text("name") or hook.entry.text("command")
            if not hook.skipped and name in disabled_in:
                reason = f"The hook is listed in hooksConfig.disabled in {disabled_in[name]}."
                hook.skipped = Skip("disabled", reason, "Remove it from that list.")
        return hooks

    def duplicate_key(self, hook: Registration) -> Hashable:
        return (hook.entry.text("name"), hook.source.plugin, hook.entry.text("command"))

    def launch(self, env: Environment, hook: Registration) -> Launch:
        launch = super().launch(env, hook)
        *shell, command = launch.argv
        for name in self.folder_variables:
            command = command.replace(f"${name}", shlex.quote(str(env.cwd)))
        return launch._replace(argv=(*shell, command), env={**launch.env, **hook.entry.env})

    def setup_problems(self, env: Environment, files: Sequence[LoadedFile]) -> Iterator[Problem]:
        in_project = [file.parsed.file for file in files if file.scope == "repository"]
        if in_project and not self._trusts(env):
            yield Problem(
                "warning",
                "untrusted-folder",
                in_project[0],
                "Gemini CLI does not trust this folder, "
                "and skips its hooks even with --skip-trust.",
                "Start gemini here and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
            )

    def _settings_files(self, env: Environment) -> Iterator[LoadedFile]:
        for source in super().sources(env):
            if source.scope == "policy":
                source.skipped = _insecure_policy_skip(env, source.path)
            yield source

    def _trusts(self, env: Environment) -> bool | None:
        """Return whether the user trusts the project, or None if they have not said."""
        if env.variables.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return True
        levels = loading.read_json(env, self.user_folder(env) / "trustedFolders.json")
        # The rule with the longest path decides.
        for folder in sorted(levels, key=len, reverse=True):
            covered = Path(folder).parent if levels[folder] == "TRUST_PARENT" else Path(folder)
            if env.root.is_relative_to(covered):
                return bool(levels[folder] != "DO_NOT_TRUST")
        return None


def _insecure_policy_skip(env: Environment, path: Path) -> Skip | None:
    for place in (*reversed(path.parents), path):
        if cause := env.why_not_root_only(place):
            reason = f"Gemini CLI ignores this file, because {place} {cause}."
            return Skip("policy-file", reason, "Make it writable only by root.")
    return None

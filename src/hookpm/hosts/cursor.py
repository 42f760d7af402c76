"""Cursor, as its documentation describes it. It also runs the hooks in Claude Code's settings."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hookpm.hosts.claude import Claude
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry, Syntax
from hookpm.hosts.launcher import Call, Entries
from hookpm.hosts.settings_host import SettingsHost
from hookpm.hosts.values import LoadedFile, Registration, Skip
from hookpm.system.files import relative_path
from hookpm_runtime.dialects import cursor
from hookpm_runtime.dialects.cursor_narrow import NARROW_EVENTS

_CLAUDE = Claude()
# A matcher in Claude Code's settings can also name Cursor's tools as Claude Code does.
_CLAUDE_TOOL_NAMES = {"Shell": ("Bash",), "Write": ("Edit",)}


class Cursor(SettingsHost):
    dialect = cursor.DIALECT
    marker_files = (".cursor", ".cursorrules")
    other_events = tuple(NARROW_EVENTS)
    entry_types = {"command": "command", "prompt": "prompt"}
    entry_keys = {}
    fail_closed_keys = {"failClosed": True}
    uses_groups = False
    file_version = 1
    has_cloud_agent = True
    can_forward = False  # Its entries have no shell with which to look for the checkout.
    folder_variables = ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    starts_in_root = True

    def runtime_command(self, entries: Entries, call: Call) -> str:
        """Outside Windows, it starts Python directly, because the shell may be any user's own."""
        scope = entries.scope
        if scope.kind == "policy":
            return entries.simple_policy_command(call)
        start = scope.home if scope.kind == "repository" else self.hook_file(scope).parent.resolve()
        return entries.simple_command(call, relative_path(scope.vendor, start))

    def matcher_names(self, entry: Entry, subject: str) -> tuple[str, ...]:
        if entry.group is None:
            return (subject,)
        return (subject, *_CLAUDE_TOOL_NAMES.get(subject, ()))

    def syntax_of(self, path: Path, in_plugin: bool) -> Syntax:
        is_claude_file = path.parent.name == _CLAUDE.dialect.settings_folder
        return _CLAUDE.syntax if is_claude_file else self.syntax

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        shared, local = _CLAUDE.project_files
        files = dict.fromkeys(self.policy_paths(env), "policy")
        # In the home folder the two paths are one, and the later scope replaces the earlier.
        files[env.root / self.project_files[0]] = "repository"
        files[self.user_folder(env) / self.dialect.hook_file] = "user"
        files[env.root / local] = files[env.root / shared] = "repository"
        files[env.home / shared] = "user"
        for path, scope in files.items():
            for source in self.load(env, path, scope):
                if env.cloud and scope != "repository":
                    source.skipped = Skip(
                        "cloud", "A cloud agent has none of this machine's files."
                    )
                yield source

    def entry_skip(self, env: Environment, source: LoadedFile, entry: Entry) -> Skip | None:
        if source.kind == "settings" and entry.event not in self.dialect.events:
            return Skip("event", f"Cursor has no event for Claude Code's {entry.key}.")
        return None

    def notes(self, env: Environment, hooks: Sequence[Registration]) -> list[str]:
        return [
            *super().notes(env, hooks),
            "This report is based on Cursor's documentation. "
            "It has not been tested against Cursor.",
        ]

    def working_folder(self, env: Environment, hook: Registration) -> Path:
        if hook.source.kind == "hooks" and hook.source.scope != "repository":
            return hook.source.path.parent
        return env.root

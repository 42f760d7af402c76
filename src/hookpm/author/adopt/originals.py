"""The two kinds of file whose hooks can be adopted: Copilot's hook files, and hosts' settings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookpm.author.adopt.scripts import ScriptCollector
from hookpm.errors import HookpmError
from hookpm.hosts import hook_file, settings_edit
from hookpm.hosts.base import Host
from hookpm.hosts.copilot import syntax as copilot_syntax
from hookpm.hosts.hook_file import Entry
from hookpm.hosts.table import HOSTS
from hookpm.model import STAGES, Hook, Problem, Scope
from hookpm.packages.foreign import assembly, formats
from hookpm.packages.foreign.entries import Converted, Unsupported
from hookpm.packages.foreign.layouts import HookSource
from hookpm.packages.versions import slug
from hookpm.project.installed import label
from hookpm.system.files import byte_order_mark
from hookpm_runtime.checksums import notes_of
from hookpm_runtime.events import DENYING_EVENTS

_NO_HOOKS_HINT = "Add a hook, or remove disableAllHooks."


class Taken(NamedTuple):
    found: list[Converted]
    hooks: tuple[Hook, ...]  # These are the same hooks, with their ids and final stages.
    remaining: bytes | None = None  # This is the file without them, or None if it is to be deleted.
    notes: Sequence[str] = ()  # One note for each hook that stays, with the reason.
    may_approve: bool = False


def find(scope: Scope, file: Path) -> "CopilotFile | SettingsFile":
    """Return the file as its host's settings. Any other file is taken for one of Copilot's."""
    if not file.is_file():
        folder = label(scope, scope.hook_file.parent)
        hint = f"Specify a .json file in {folder}, or a file such as .claude/settings.json."
        raise HookpmError(f"{label(scope, file)} is not a file.", hint)
    for host in HOSTS.values():
        own = host.hook_file(scope)
        if host.name == "copilot" or file.parent != own.parent.resolve():
            continue
        if file.name == own.name:
            return SettingsFile(scope, file, host)
        raise HookpmError(
            f"Only the hooks in {label(scope, own)} can be adopted for {host.title}.",
            "Move these hooks there, or to your own settings to adopt them with --user.",
        )
    return CopilotFile(scope, file)


class CopilotFile:
    """A file that holds only hooks. It is adopted whole."""

    host = HOSTS["copilot"]

    def __init__(self, scope: Scope, file: Path) -> None:
        self.label = label(scope, file)
        self.hooks_folder = scope.hook_file.parent.resolve()
        _check_hook_file(scope, file, self.hooks_folder)
        folder_name = "local-hooks" if file.parent == self.hooks_folder else file.parent.name
        self.default_name = slug(folder_name if file.stem == "hooks" else file.stem)

    def take(self, data: bytes, scripts: ScriptCollector) -> Taken:
        """Raise if any hook would behave differently afterwards."""
        parsed = hook_file.parse(data, self.label, copilot_syntax.HOOK_FILE)
        if parsed.problems:
            raise _refusal(parsed.rejection or parsed.problems[0])
        if parsed.disabled or not parsed.entries:
            raise HookpmError(f"{self.label} has no enabled hooks.", _NO_HOOKS_HINT)
        found = []
        for entry in parsed.entries:
            try:
                found.append(scripts.convert(entry, self.label, claude=False))
            except Unsupported as reason:
                place = f"{self.label}:{parsed.line(entry.path)}"
                raise HookpmError(
                    f"{place}: this hook cannot be adopted: {reason}.",
                    "Move this hook to a separate file, then adopt the rest.",
                ) from None
        return Taken(found, _in_file_order(assembly.assign_ids(found)))


class SettingsFile:
    """A file that also holds other settings and hookpm's own entries. Those stay as they are."""

    def __init__(self, scope: Scope, file: Path, host: Host) -> None:
        self.host = host
        self.label = label(scope, file)
        self.hooks_folder = file.parent / "hooks"
        self.default_name = f"{host.name}-hooks"

    def take(self, data: bytes, scripts: ScriptCollector) -> Taken:
        loaded = hook_file.parse(data, self.label, self.host.syntax)
        if loaded.rejection:
            raise _refusal(loaded.rejection)
        # Adopting a hook that the host skips would turn it on.
        skipped = {entry.path for entry in loaded.entries if entry.dropped}
        parsed, _ = formats.parse(HookSource("", written_for=self.host.name), data, self.label)
        found, paths, notes = [], [], []
        for entry in [] if loaded.disabled else parsed.entries:
            if notes_of(entry.raw) is not None:
                continue
            try:
                if entry.path in skipped:
                    raise Unsupported(f"{self.host.title} skips it; see `hookpm lint`")
                found.append(self._convert(entry, scripts))
                paths.append(entry.path)
            except Unsupported as reason:
                notes.append(f"The hook on {entry.key} stays in {self.label}, because {reason}.")
        if not found:
            hint = " ".join(notes) or _NO_HOOKS_HINT
            raise HookpmError(f"{self.label} has no enabled hooks that can be adopted.", hint)
        hooks = assembly.assign_ids(found)
        text = settings_edit.without(data.decode("utf-8-sig"), paths)
        remaining = byte_order_mark(data) + text.encode()
        return Taken(found, hooks, remaining, notes, _could_approve(hooks, self.host))

    def _convert(self, entry: Entry, scripts: ScriptCollector) -> Converted:
        if entry.type not in ("command", "http"):
            raise Unsupported(f"only {self.host.title} can run it")
        if self.host.name == "cursor" and scripts.scope.kind == "user":
            # Cursor starts a user's hooks in its own folder.
            scripts.start_folder = scripts.hook_file.parent
            entry = entry._replace(raw={**entry.raw, "cwd": str(scripts.start_folder)})
        return scripts.convert(entry, self.label, claude=True, host=self.host.name)


def _refusal(problem: Problem) -> HookpmError:
    return HookpmError(f"{problem.place}: {problem.message}", problem.remedy)


def _check_hook_file(scope: Scope, file: Path, hooks_folder: Path) -> None:
    """Raise unless the file is a hand-written hook file that Copilot loads in this scope."""
    file_label, folder = label(scope, file), label(scope, scope.hook_file.parent)
    if file == hooks_folder / scope.hook_file.name:
        raise HookpmError(
            f"{file_label} is generated by hookpm.", "Specify a hand-written hook file."
        )
    inside = file.is_relative_to(hooks_folder)
    hidden = inside and any(part.startswith(".") for part in file.relative_to(hooks_folder).parts)
    if not inside or hidden or file.suffix != ".json":
        other = "without" if scope.kind == "user" else "with"
        raise HookpmError(
            f"{file_label} is not one of the hook files that Copilot loads from {folder}.",
            f"Specify a file there, or a host's settings file, or try {other} --user.",
        )
    if file.is_symlink():
        raise HookpmError(
            f"{file_label} is a symbolic link.", "Replace it with a copy of its target."
        )


def _in_file_order(hooks: Sequence[Hook]) -> tuple[Hook, ...]:
    """Adjust the hooks' stages so that they keep running in the order of the file.

    Hooks run by stage. So every hook up to an event's last rewrite becomes a rewrite, and no hook
    gets an earlier stage than the one before it.
    """
    last_rewrite = {hook.event: n for n, hook in enumerate(hooks) if hook.stage == "rewrite"}
    latest_stage: dict[str, str] = {}
    ordered = []
    for n, hook in enumerate(hooks):
        stage = "rewrite" if n <= last_rewrite.get(hook.event, -1) else hook.stage
        latest_stage[hook.event] = max(stage, latest_stage.get(hook.event, stage), key=STAGES.index)
        ordered.append(replace(hook, stage=latest_stage[hook.event]))
    return tuple(ordered)


def _could_approve(hooks: Sequence[Hook], host: Host) -> bool:
    """Return whether `allow` skipped the user's prompt wherever these hooks could answer it.

    On other events and hosts, it only means "no objection", and must not become an approval.
    """
    events = {hook.event for hook in hooks}.intersection(DENYING_EVENTS)
    return bool(events) and events.issubset(host.dialect.approval_events)

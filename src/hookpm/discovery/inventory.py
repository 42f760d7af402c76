"""Lists every hook that a host would find from a folder, in running order."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hookpm.discovery.installed_steps import InstalledSteps
from hookpm.errors import Hint
from hookpm.hosts import checksums, launcher
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.values import LoadedFile, Registration, Skip
from hookpm.model import RUNTIME
from hookpm.project.trust import forwarded_checkout
from hookpm_runtime import Event, dialects, events
from hookpm_runtime.dialects.translate import matching_calls, translate_call

# The user name, password and query of a URL, which may hold credentials.
_URL_SECRETS = re.compile(r"(?<=://)[^/]*(?=@)|(?<=\?).+")
# A patch that both creates and edits a file, and so stands for any patch.
_ANY_PATCH = "*** Begin Patch\n*** Add File: a\n*** Update File: b\n*** End Patch\n"


@dataclass(eq=False)
class DiscoveredHook:
    """An entry of a hook file, or one of the steps that such an entry runs in hookpm's runtime."""

    registration: Registration
    command: str
    seconds: float
    skipped: Skip | None
    id: str = ""  # "package:hook", if hookpm installed it.
    step: Mapping[str, Any] = field(default_factory=dict)  # Its item in the steps file.
    folder: Path | None = None  # The folder of its package or plugin.
    libraries: Sequence[Path] = ()  # The folders of its package's dependencies.
    sha256: str = ""  # The hash of its package.
    in_runtime: bool = False
    is_forwarded: bool = False  # It is a trusted checkout's step, which a user's entry runs.

    @property
    def event(self) -> str:
        return self.step.get("event") or self.registration.event

    @property
    def scope(self) -> str:
        return "repository" if self.is_forwarded else self.registration.source.scope

    @property
    def file(self) -> str:
        return self.registration.source.parsed.file

    @property
    def line(self) -> int | None:
        return self.registration.source.parsed.line(self.registration.entry.path)

    @property
    def package(self) -> str:
        return self.id.partition(":")[0] or self.registration.source.plugin

    @property
    def matcher(self) -> str | None:
        if not self.step:
            return self.registration.entry.matcher
        return ", ".join(self.step.get("tools", ())) or self.step.get("matcher")

    @property
    def adjustments(self) -> list[str]:
        """What makes the hook act differently from a plain install."""
        words = {"report_only": "report-only", "local": "changed with --local"}
        return [text for key, text in words.items() if key in self.step]

    @property
    def name(self) -> str:
        """How messages refer to the hook."""
        return f"{self.id} ({self.scope})" if self.id else f"{self.file}:{self.line or 1}"


class Inventory:
    """The hooks that one host finds in one environment."""

    def __init__(self, host: Host, env: Environment) -> None:
        self.host = host
        self.env = env
        self._steps_by_scope: dict[str, InstalledSteps] = {}
        self._files: dict[Path, bytes | None] = {}

    @cached_property
    def sources(self) -> list[LoadedFile]:
        return list(self.host.sources(self.env))

    @cached_property
    def hooks(self) -> list[DiscoveredHook]:
        """The hooks, sorted by event and within each event in running order."""
        registrations = self.host.registrations(self.env, self.sources)
        hooks = [hook for registration in registrations for hook in self._expand(registration)]
        self._merge_repeats(hooks)
        return sorted(hooks, key=lambda hook: events.position(hook.event))

    def read(self, path: Path) -> bytes | None:
        """Return a file's bytes, even if it is inside an installed archive."""
        if path not in self._files:
            found = (installed.read_archived(path) for installed in self._steps_by_scope.values())
            self._files[path] = self.env.read(path) or next(filter(None, found), None)
        return self._files[path]

    def content_hashes(self, hook: DiscoveredHook) -> tuple[str, ...]:
        """Return the hashes that determine a step's code, or none unless it is all in archives."""
        installed = self._steps_by_scope["trusted" if hook.is_forwarded else hook.scope]
        hashes = tuple(map(installed.intact_hash, filter(None, (hook.folder, *hook.libraries))))
        return hashes if all(hashes) else ()

    def same_event(self, one: str, other: str) -> bool:
        """A host may have one event where hookpm has two."""
        keys = self.host.dialect.events
        return keys.get(one, one) == keys.get(other, other)

    def selects(self, hook: DiscoveredHook, tool: str) -> bool:
        """Return whether the hook runs for calls of the tool."""
        return hook.event in events.TOOL_EVENTS and self.fires(hook, tool)

    def fires(self, hook: DiscoveredHook, subject: str) -> bool:
        """Return whether the hook's filters select a tool, or another event's subject."""
        if hook.skipped and hook.skipped.ignores_matcher:
            return True
        if not self.host.fires(hook.registration.entry, subject):
            return False
        if not hook.in_runtime or hook.event not in events.TOOL_EVENTS:
            return True
        dialect, step = self.host.dialect, dict(hook.step)
        kind = dialect.kind_of(subject)
        if "matcher" not in step:
            return "tools" not in step or kind in step["tools"]
        keys = dialect.tools[subject].keys if subject in dialect.tools else {}
        args = {keys["patch"]: _ANY_PATCH} if "patch" in keys else {}
        event = Event(hook.event, tool=subject, kind=kind, args=args)
        event.copilot_tool = translate_call(event, dialect, dialects.get("copilot")).tool
        try:
            return bool(matching_calls(step["matcher"], event, dialect, dialects.of_step(step)))
        except re.error:
            return False

    def _merge_repeats(self, hooks: Sequence[DiscoveredHook]) -> None:
        """Mark the second of two equal steps in the user's and the repository's hooks."""
        first: dict[tuple[str, str], DiscoveredHook] = {}
        for hook in hooks:
            if hook.skipped or hook.scope == "policy" or "key" not in hook.step:
                continue
            # The host sends these requests itself, or runs both entries on the original call.
            is_direct = "url" in hook.step and not hook.in_runtime
            if is_direct or (self.host.runs_in_parallel and hook.step["stage"] == "rewrite"):
                continue
            earlier = first.setdefault((str(hook.step["key"]), hook.sha256), hook)
            if earlier.scope != hook.scope:
                reason = f"The {earlier.scope} scope has the same hook, so it runs only once."
                hook.skipped = Skip("merged", reason)

    def _expand(self, registration: Registration) -> Iterator[DiscoveredHook]:
        """Yield the entry as one hook or, if it starts hookpm's runtime, each step that it runs."""
        entry, source = registration.entry, registration.source
        command = self._command_of(registration)
        hook = DiscoveredHook(registration, command, self.host.timeout(entry), registration.skipped)
        hook.folder = source.plugin_root
        call, ids = launcher.parse_runtime_call(command), checksums.step_ids(entry.raw)
        if source.scope == "plugin" or not (call or len(ids) == 1):
            yield hook
            return
        if call and call.forwards:
            yield from self._forwarded_steps(hook, call)
            return
        if source.scope not in self._steps_by_scope:
            self._steps_by_scope[source.scope] = InstalledSteps(self.env, source.scope)
        installed = self._steps_by_scope[source.scope]
        if call and (installed.steps or call.step_ids):
            yield from self._runtime_steps(hook, installed, call)
            return
        if not call:
            hook.id = ids[0]
            hook.folder = installed.folder(hook.package)
            hook.sha256 = installed.hashes.get(hook.package, "")
            # After a hand edit, the steps file no longer describes what the entry runs.
            if hook.id in installed.steps and checksums.all_valid([dict(entry.raw)]):
                hook.step = installed.steps[hook.id]
                hook.command = self._action_of(hook.step)
        yield hook

    def _forwarded_steps(
        self, entry: DiscoveredHook, call: launcher.RuntimeCall
    ) -> Iterator[DiscoveredHook]:
        """Yield the steps of the trusted checkout, if any, that a user's entry runs here."""
        if call.host != self.host.name or not (root := forwarded_checkout(self.env, self.host)):
            return
        if "trusted" not in self._steps_by_scope:
            self._steps_by_scope["trusted"] = InstalledSteps(Environment(root), "repository")
        for hook in self._runtime_steps(entry, self._steps_by_scope["trusted"], call):
            hook.is_forwarded = True
            yield hook

    def _runtime_steps(
        self, entry: DiscoveredHook, installed: InstalledSteps, call: launcher.RuntimeCall
    ) -> Iterator[DiscoveredHook]:
        skipped, name = entry.skipped, self.host.name
        if name in call.not_for:
            reason = (
                f"This entry is for {call.host}. The hook runs from hookpm's {name} entry instead."
            )
            skipped = Skip("merged", reason)
        not_found = set(call.step_ids)
        for step in installed.in_order(call.step_ids):
            if not self.same_event(step["event"], entry.event):
                continue
            if not call.step_ids and not dialects.get(call.host).shares_entry(step):
                continue
            not_found.discard(step["id"])
            package = step["id"].partition(":")[0]
            # The runtime defines every kind of answer, so its code says nothing about a handler.
            needs = [name for name in step.get("needs", ()) if name != RUNTIME]
            yield DiscoveredHook(
                entry.registration,
                self._action_of(step),
                step["timeout"],
                skipped or _local_skip(step),
                id=step["id"],
                step=step,
                folder=installed.folder(package),
                libraries=[installed.folder(name) for name in needs],
                sha256=installed.hashes.get(package, ""),
                in_runtime=True,
            )
        remedy = Hint("Run", "install").render(entry.scope)
        missing = Skip("rejected", "The hook is missing from the installed files.", remedy)
        for step_id in sorted(not_found):
            yield DiscoveredHook(
                entry.registration, "", entry.seconds, skipped or missing, step_id, in_runtime=True
            )

    def _command_of(self, registration: Registration) -> str:
        entry = registration.entry
        if entry.type == "http":
            return _URL_SECRETS.sub("***", entry.text("url") or "")
        command = entry.text("prompt") or shlex.join(entry.argv)
        return command or self.host.command(self.env, entry) or ""

    def _action_of(self, step: Mapping[str, Any]) -> str:
        shells = ("powershell", "bash") if self.env.platform == "win32" else ("bash", "powershell")
        return next((step[key] for key in ("handler", "url", *shells) if key in step), "")


def _local_skip(step: Mapping[str, Any]) -> Skip | None:
    if "off" not in step:
        return None
    remedy = Hint("To undo that, run", f"enable {step['local']} --local").render("repository")
    return Skip("local", "You have disabled it with --local.", remedy)

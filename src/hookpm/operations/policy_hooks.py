"""Find the rewrites with which a planned install would get round a host's policy hooks."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from hookpm import hosts, plan
from hookpm.errors import HookpmError
from hookpm.formats.policy_toml import Policy
from hookpm.hosts import rules as host_rules
from hookpm.model import Lock, Manifest, Scope, Step, Tree
from hookpm.operations import conflicts
from hookpm.operations.conflicts import Conflict
from hookpm.operations.discovery import Survey
from hookpm.operations.machine import ThisMachine
from hookpm.operations.policy import Breach, closure
from hookpm.operations.project import label, read_lock


class _Planned(ThisMachine):
    """This machine as it would be after the install."""

    def __init__(self, cwd: Path, files: Mapping[Path, bytes | None], hook_file: Path) -> None:
        super().__init__(cwd)
        self.files, self.hook_file = files, hook_file

    def is_file(self, path: Path) -> bool:
        return self.files[path] is not None if path in self.files else super().is_file(path)

    def read(self, path: Path) -> bytes | None:
        return self.files[path] if path in self.files else super().read(path)

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        files, folders = super().children(folder)
        if folder == self.hook_file.parent:
            files = sorted({*files, self.hook_file}, key=os.fsencode)
        return files, folders

    def exposure(self, path: Path) -> str:
        return "" if path in self.files else super().exposure(path)


def breaches(
    rules: Policy,
    host: str,
    scope: Scope,
    manifest: Manifest,
    lock: Lock,
    steps: Sequence[Step],
    trees: Mapping[str, Tree],
) -> tuple[list[Breach], list[Breach]]:
    """Those that the plan has, and those that are installed already."""
    writer = hosts.get(host)
    files: dict[Path, bytes | None] = {
        scope.vendor / path: file.data
        for path, file in plan.vendor_files(scope, manifest, trees, steps).items()
    }
    files[writer.file(scope)] = writer.render(steps, scope, None)
    planned = _rewrites(host, scope, _Planned(scope.base, files, writer.file(scope)))
    accepted = accepted_ids(manifest, lock) if rules.accept_conflicts else set()
    planned = [conflict for conflict in planned if conflict.id not in accepted]
    if not planned:
        return [], []
    try:
        old_lock = read_lock(scope)
    except HookpmError:
        old_lock = {}
    present = _rewrites(host, scope, ThisMachine(scope.base))
    return (
        [_breach(rules, scope, host, conflict, lock) for conflict in planned],
        [_breach(rules, scope, host, c, old_lock) for c in present if c.id not in accepted],
    )


def accepted_ids(manifest: Manifest, lock: Lock) -> set[str]:
    """A bundle's `accept-policy-conflict` covers the packages that it brings."""
    entries = (name for name, entry in manifest.hooks.items() if entry.accept_policy_conflict)
    ids = (f"{conflicts.POLICY_REWRITE}:{name}" for name in closure(entries, lock))
    return {*ids, *manifest.accept_conflicts}


def _rewrites(host: str, scope: Scope, machine: ThisMachine) -> list[Conflict]:
    survey = Survey(host_rules.get(host), machine)
    # Ours count even while a setting holds them back: anyone can change that setting.
    hooks = [
        hook
        for hook in survey.hooks
        if hook.event == "preToolUse"
        and (
            (hook.scope == scope.kind and hook.id) or (hook.scope == "policy" and not hook.skipped)
        )
    ]
    conduct = {hook: conflicts.conduct_of(survey, hook) for hook in hooks}
    found = conflicts.policy_rewrites(survey, conflicts.Tools(survey, hooks), conduct)
    return [c for c in found if c.hook.scope == scope.kind and c.hook.id]


def _breach(rules: Policy, scope: Scope, host: str, conflict: Conflict, lock: Lock) -> Breach:
    name = conflict.hook.package
    if rules.accept_conflicts:
        remedy = (
            f"Leave it out, or set accept-policy-conflict = true under [hooks.{name}] in "
            f"{label(scope, scope.manifest)}."
        )
    else:
        remedy = f"Leave it out or disable it: {rules.file} has accept-conflicts = false."
    digest = lock[name].sha256 if name in lock else ""
    return Breach(("rewrite", host, conflict.hook.id, digest or ""), conflict.message, remedy)

"""Finds the rewrites with which a planned install would bypass a host's policy hooks."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from hookpm.discovery import conflicts
from hookpm.discovery.conflicts import Conflict
from hookpm.discovery.inventory import Inventory
from hookpm.discovery.overlap import SelectedTools
from hookpm.discovery.script_analysis import effects_of
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.install.additions import source_fields
from hookpm.install.plan import Plan
from hookpm.model import Lock, Manifest, Requirement, Scope
from hookpm.policy.policy_toml import Policy
from hookpm.policy.violations import Violation, previous_lock
from hookpm.project.dependencies import reachable
from hookpm.project.installed import label, read_manifest
from hookpm.system.tables import MAX_DOCUMENT_BYTES


class _AfterInstall(Environment):
    """The environment as it would be after the install."""

    def __init__(self, cwd: Path, files: Mapping[Path, bytes | None], hook_file: Path) -> None:
        super().__init__(cwd)
        self.files, self.hook_file = files, hook_file

    def is_file(self, path: Path) -> bool:
        return self.files[path] is not None if path in self.files else super().is_file(path)

    def read(self, path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes | None:
        return self.files[path] if path in self.files else super().read(path, limit)

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        files, folders = super().children(folder)
        if folder == self.hook_file.parent:
            files = sorted({*files, self.hook_file}, key=os.fsencode)
        return files, folders

    def why_not_root_only(self, path: Path) -> str:
        return "" if path in self.files else super().why_not_root_only(path)


def violations(rules: Policy, host: Host, plan: Plan) -> tuple[list[Violation], list[Violation]]:
    """Return the bypasses after the planned install, and those that are already installed."""
    scope, manifest, lock = plan.scope, plan.manifest, plan.lock
    files: dict[Path, bytes | None] = {scope.lock: plan.lock_file}
    files |= {scope.vendor / path: file.data for path, file in plan.vendor_files.items()}
    for name, folder in plan.own_folders.items():
        files |= {scope.base / folder / path: file.data for path, file in plan.trees[name].items()}
    own_file = host.hook_file(scope)
    files[own_file] = None
    for name in manifest.hosts:
        files[HOSTS[name].hook_file(scope)] = plan.host_file(HOSTS[name], None)
    planned = _rewrites(host, scope, _AfterInstall(scope.base, files, own_file))
    accepted = accepted_ids(manifest, lock) if rules.accept_conflicts else set()
    planned = [conflict for conflict in planned if conflict.id not in accepted]
    if not planned:
        return [], []
    present, old_lock = _rewrites(host, scope, Environment(scope.base)), previous_lock(scope)

    def violation(conflict: Conflict, lock: Lock) -> Violation:
        name = conflict.hook.package
        key = ("rewrite", host.name, conflict.hook.id, (name in lock and lock[name].sha256) or "")
        return Violation(key, conflict.message, _remedy(rules, scope, manifest, lock, name))

    return [violation(c, lock) for c in planned], [violation(c, old_lock) for c in present]


def accepted_ids(manifest: Manifest, lock: Lock) -> set[str]:
    """Return the accepted conflicts. `accept-policy-conflict` also covers dependencies."""
    entries = (name for name, entry in manifest.hooks.items() if entry.accept_policy_conflict)
    ids = (f"{conflicts.POLICY_REWRITE}:{name}" for name in reachable(entries, lock))
    return {*ids, *manifest.accept_conflicts}


def _rewrites(host: Host, scope: Scope, env: Environment) -> list[Conflict]:
    inventory = Inventory(host, env)
    # hookpm's hooks count even while a setting disables them, since anyone can change the setting.
    hooks = [
        hook
        for hook in inventory.hooks
        if hook.event == "preToolUse"
        and (
            (hook.scope == scope.kind and hook.id) or (hook.scope == "policy" and not hook.skipped)
        )
    ]
    effects = {hook: effects_of(inventory, hook) for hook in hooks}
    found = conflicts.policy_rewrites(SelectedTools(inventory, hooks), effects)
    return [c for c in found if c.hook.scope == scope.kind and c.hook.id]


def _remedy(rules: Policy, scope: Scope, manifest: Manifest, lock: Lock, name: str) -> str:
    """Return how to accept the bypass. A new package has no entry yet, so one is spelled out."""
    if not rules.accept_conflicts:
        return f"Remove or disable the package, because {rules.file} sets accept-conflicts = false."
    if name not in manifest.hooks:
        name = next((n for n in manifest.hooks if name in reachable([n], lock)), name)
    entry = manifest.entry(name)
    before, file = read_manifest(scope).hooks.get(name), label(scope, scope.manifest)
    lines = [
        f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in source_fields(entry).items() if v
    ]
    lines.append("accept-policy-conflict = true")
    key = json.dumps(name) if "." in name else name
    if before is None:
        how, lines = f"add this at the end of {file}", [f"[hooks.{key}]", *lines]
    elif before == Requirement(name, before.version):
        # The entry may be just a range, with no table to add a line to.
        how = f"replace the entry of {name} in {file} with this line"
        lines = [f"{key} = {{ {', '.join(lines)} }}"]
    else:
        how, lines = f"add this to the entry of {name} in {file}", lines[-1:]
    return "\n  ".join([f"To accept this conflict, {how} and run the command again:", *lines])

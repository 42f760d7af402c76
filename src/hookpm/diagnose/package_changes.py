"""`hookpm diff`: how the packages and settings differ between a git revision and the work tree."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hookpm.errors import Hint, HookpmError
from hookpm.model import BUILTIN, Manifest, Package, Release, Requirement, Scope, Source, Tree
from hookpm.packages import presets, running, trees
from hookpm.packages.diff import package_diff
from hookpm.packages.powers import powers, when
from hookpm.packages.reader import read_package
from hookpm.project import revision
from hookpm.project.installed import Project, installed
from hookpm.system import git

_ENTRY_KEYS = (
    *("enabled", "disable", "report_only", "may_approve"),
    *("before", "after", "accept_policy_conflict"),
)


@dataclass(frozen=True)
class PackageChange:
    """`version` is None for a removed package, and `previous` is None for an added one."""

    name: str
    version: str | None
    previous: str | None
    source: Source
    previous_source: Source | None
    hooks_added: list[str]
    hooks_removed: list[str]
    presets_added: list[str]
    presets_removed: list[str]
    capabilities_added: list[str]
    capabilities_removed: list[str]
    files: int
    bytes: int
    diff: str


@dataclass(frozen=True)
class SettingChange:
    """`key` is a dotted key of hookpm.toml. A value is None if it is not set."""

    key: str
    value: Any
    previous: Any


def since(scope: Scope, name: str) -> tuple[list[PackageChange], list[SettingChange]]:
    """Return the changes. Built-in packages come last, since they need the least review."""
    project = installed(scope)
    try:
        commit = revision.resolve(scope, name)
        lock = revision.read_lock(scope, commit)
        changed = {
            n for n in lock.keys() | project.lock.keys() if lock.get(n) != project.lock.get(n)
        }
        updated = {n: lock[n] for n in changed if n in lock}
        old_trees = revision.read_packages(scope, commit, updated)
        old, new = _settings(revision.read_manifest(scope, commit)), _settings(project.manifest)
    except git.GitError as error:
        raise HookpmError(f"git failed: {error.reason}", "Check that `git status` works.") from None
    if damaged := sorted(project.lock.keys() - project.trees.keys()):
        raise HookpmError(
            f"{project.label(project.location(damaged[0]))} is missing or not as locked.",
            Hint("To list every problem, run", "verify"),
        )
    found = [_change(project, n, lock.get(n), old_trees.get(n, {})) for n in sorted(changed)]
    settings = [SettingChange(key, new.get(key), old.get(key)) for key in sorted({*old, *new})]
    return (
        sorted(found, key=lambda change: change.source.registry == BUILTIN),
        [change for change in settings if change.value != change.previous],
    )


def _settings(manifest: Manifest) -> dict[str, Any]:
    """Return the values that change what runs, and that the lock does not show."""
    found: dict[str, Any] = {"hosts": manifest.hosts}
    if manifest.accept_conflicts:
        found["accept-conflicts"] = manifest.accept_conflicts
    for name, entry in manifest.hooks.items():
        for key in _ENTRY_KEYS:
            if (value := getattr(entry, key)) != getattr(Requirement(name), key):
                found[f"hooks.{name}.{key.replace('_', '-')}"] = value
        found |= {f"hooks.{name}.config.{key}": value for key, value in entry.config.items()}
    return found


def _change(project: Project, name: str, old: Release | None, old_tree: Tree) -> PackageChange:
    new = project.lock.get(name)
    tree, after = project.trees.get(name, {}), project.packages.get(name, Package(name, None))
    before = Package(name, None)
    with suppress(HookpmError):  # The revision lacks the package, so all of it counts as new.
        before = read_package(old_tree, name, name)
    release = new or old
    assert release
    scripts = running.scripts(after, tree)
    old_powers, new_powers = powers(before, old_tree), powers(after, tree)
    old_presets, new_presets = presets.describe(before), presets.describe(after)
    return PackageChange(
        name=name,
        version=new.version if new else None,
        previous=old.version if old else None,
        source=release.source,
        previous_source=old.source if old else None,
        hooks_added=[hook for hook in _hooks(after) if hook not in _hooks(before)],
        hooks_removed=[hook for hook in _hooks(before) if hook not in _hooks(after)],
        presets_added=[line for line in new_presets if line not in old_presets],
        presets_removed=[line for line in old_presets if line not in new_presets],
        capabilities_added=[power for power in new_powers if power not in old_powers],
        capabilities_removed=[power for power in old_powers if power not in new_powers],
        files=len(tree),
        bytes=trees.total_bytes(tree),
        diff="\n".join(package_diff(name, old_tree, tree, scripts)) if new else "",
    )


def _hooks(package: Package) -> list[str]:
    return [f"{hook.stage} on {when(hook)}: {hook.action}" for hook in package.hooks]

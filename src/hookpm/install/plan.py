"""The plan: every file that a manifest and a lock determine, and how the disk differs from it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hookpm.hosts.base import Host
from hookpm.hosts.launcher import Entries
from hookpm.hosts.table import HOSTS
from hookpm.install import git_files, module_type, steps_file
from hookpm.model import RUNTIME, File, Lock, Manifest, Package, Scope, Step, Tree
from hookpm.packages import trees
from hookpm.project import first_layout, trust, vendor
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project
from hookpm.system import merge_conflicts
from hookpm_runtime.launcher import store


class Change(NamedTuple):
    """A change to one file. `old` is None for a new file, and `new` is None for a removed one."""

    path: Path
    old: File | None
    new: File | None


@dataclass
class Difference:
    """The changes that make the disk match the plan. They are applied in the fields' order."""

    writes: list[Change] = field(default_factory=list)  # New and changed installed files.
    # The lock, and what must exist before it does: a first manifest, or a new package's folder.
    lock_files: list[Change] = field(default_factory=list)
    host_files: list[Change] = field(default_factory=list)
    removals: list[Change] = field(default_factory=list)  # Installed files to remove.
    # The manifest goes last, so that a command that was interrupted can simply be run again.
    last_files: list[Change] = field(default_factory=list)
    edited: list[Path] = field(default_factory=list)  # Hand-edited files, which are left alone.
    # Files that hookpm did not write, which are left alone.
    extra: list[Path] = field(default_factory=list)

    @property
    def outside_vendor(self) -> list[Change]:
        return [*self.last_files, *self.lock_files, *self.host_files]

    @property
    def changes(self) -> list[Change]:
        """All changes, in the order in which they are shown to the user."""
        return [*self.outside_vendor, *self.writes, *self.removals]


def needs_runtime(manifest: Manifest, packages: Iterable[Package]) -> bool:
    """The runtime has the launcher. Disabled hooks count, so that `enable` changes no lock."""
    return bool(manifest.trusted) or any(package.hooks for package in packages)


@dataclass(frozen=True)
class Plan:
    """The state that a scope should have. `project` is the state that it has now."""

    project: Project
    manifest: Manifest
    lock: Lock
    trees: Mapping[str, Tree]
    packages: Mapping[str, Package]
    steps: Sequence[Step]
    lock_file: bytes

    @property
    def scope(self) -> Scope:
        return self.project.scope

    @cached_property
    def entries(self) -> Entries:
        return Entries(self.scope, self.steps, self.trees.get(RUNTIME, {}), self.manifest.hosts)

    @cached_property
    def own_folders(self) -> Mapping[str, str]:
        """The packages that run from a folder of the repository, and so are not copied."""
        return {n: folder for n, r in self.lock.items() if (folder := self.project.own_folder(r))}

    @cached_property
    def vendor_files(self) -> Tree:
        """Every file that the installed folder should contain."""
        files = dict(self._steps_files())
        for name in self.trees.keys() - self.own_folders.keys():
            files |= self._copy_of(name)
        if RUNTIME in self.trees:
            files[vendor.LAUNCHER] = File(self.entries.launcher)
            files |= first_layout.relay(self.scope, self.project.disk.vendor, self.manifest.hosts)
        if self.manifest.trusted:
            files[vendor.TRUSTED] = File(trust.listing(self.manifest))
        if self.lock and self.scope.kind != "repository":
            files[vendor.LOCK_COPY] = File(self.lock_file)
        # The user scope needs this too, because it may be in a dotfiles repository.
        if self.lock and self.scope.kind != "policy":
            files[vendor.GITIGNORE] = File(git_files.GITIGNORE)
        return files

    def host_file(self, host: Host, current: bytes | None) -> bytes | None:
        return host.render(self.entries_for(host), current)

    def entries_for(self, host: Host) -> Entries:
        entries = self.entries if host.name in self.manifest.hosts else Entries(self.scope)
        if not any(host.name in names for names in self.manifest.trusted.values()):
            return entries
        calls = host.forwarding_calls()
        return replace(entries, runtime=self.entries.runtime, forwarding_calls=calls)

    def _copy_of(self, name: str) -> Tree:
        sha256, path = self.lock[name].sha256 or "", name + vendor.ARCHIVE_SUFFIX
        if self.scope.kind == "policy":
            folder, tree = store.unpacked_name(name, sha256), vendor.with_listing(self.trees[name])
            return {f"{folder}/{path}": file for path, file in tree.items()}
        # Each gzip library gives other bytes, so an archive with the right content stays.
        if name in self.project.copies and self.project.lock[name].sha256 == sha256:
            return {path: self.project.disk.vendor[path]}
        from hookpm.packages import archive

        return {path: File(archive.pack(vendor.with_listing(self.trees[name])))}

    def _steps_files(self) -> Iterable[tuple[str, File]]:
        steps, folders = steps_file.by_package(self.steps), self.own_folders
        libraries = {name for name, package in self.packages.items() if not package.hooks}
        libraries -= folders.keys()
        for name, package in self.packages.items():
            # A library needs no file of its own, as long as the packages that use it name it.
            if name == RUNTIME or (name in libraries and name not in self.manifest.hooks):
                continue
            folder, tree = folders.get(name), self.trees[name]
            listing = trees.listing(tree) if folder else b""
            data = steps_file.dump(
                sha256=self.lock[name].sha256,
                folder=folder,
                from_copy=folder and module_type.must_run_from_copy(self.scope.base, folder, tree),
                files=listing.decode().split("\n")[:-1],
                libraries=sorted(libraries & reachable(package.dependencies, self.lock)),
                steps=steps.get(name, []),
            )
            yield name + vendor.STEPS_SUFFIX, File(data)


def compare(plan: Plan, force: bool, cleared: Mapping[Path, bytes] = {}) -> Difference:
    """Compare the plan with the disk. With `force`, hand-edited files are replaced too.

    `cleared` has the content from which to start for some of the hosts' files.
    """
    scope, files = plan.scope, plan.project.disk.files
    difference = Difference()
    _compare_vendor(plan, force, difference)
    if scope.kind != "policy":
        old = files[scope.attributes]
        if (new := git_files.attributes(old, wanted=bool(plan.lock))) != old:
            difference.host_files.append(change(scope.attributes, old, new))
    for host in HOSTS.values():
        if switch := host.switch_file(scope):
            old = files[switch]
            if (new := host.render_switch(plan.entries_for(host), old)) != old:
                difference.host_files.append(change(switch, old, new))
        path = host.hook_file(scope)
        old = files[path]
        resolved = _resolve_own_conflict(old, host, scope) if old else old
        if (new := plan.host_file(host, cleared.get(path, resolved))) == old:
            continue
        if old is None and new and scope.kind == "repository":
            new = _indent_like_project(scope, new)
        if old is not None and resolved == old and not force and host.is_edited(old):
            difference.edited.append(path)
        else:
            difference.host_files.append(change(path, old, new))
    return difference


def change(path: Path, old: bytes | None, new: bytes | None) -> Change:
    return Change(path, None if old is None else File(old), None if new is None else File(new))


def _indent_like_project(scope: Scope, data: bytes) -> bytes:
    """Indent a new file as package.json is, so that it passes the project's formatter too."""
    from hookpm.hosts import json_edit

    try:
        model = (scope.base / "package.json").read_text("utf-8-sig", "replace")
    except OSError:
        return data
    return json_edit.dump_like(model, json.loads(data)).encode()


def _resolve_own_conflict(data: bytes, host: Host, scope: Scope) -> bytes:
    """Return one side of a merge conflict that involves only hookpm's entries, or else `data`."""
    sides = merge_conflicts.sides(data)
    only_ours = len(sides) > 1 and len({host.render(Entries(scope), side) for side in sides}) == 1
    return sides[0] if only_ours else data


def _compare_vendor(plan: Plan, force: bool, difference: Difference) -> None:
    wanted, disk = plan.vendor_files, plan.project.disk
    earlier = first_layout.files(disk.vendor)
    for path in sorted(wanted.keys() | disk.vendor.keys()):
        old, new = disk.vendor.get(path), wanted.get(path)
        # Only an unpacked package's files are ever executed, and Windows has no such bit.
        same_data = old and new and old.data == new.data
        if same_data and (old == new or "/" not in path or not disk.has_modes):
            continue
        in_kept_folder = "/" in path and f"{path.partition('/')[0]}/{store.LISTING}" in wanted
        is_ours = earlier.get(path, vendor.is_generated(path) and not in_kept_folder)
        if old is None or same_data or force or is_ours:
            changes = difference.writes if new else difference.removals
            changes.append(Change(plan.scope.vendor / path, old, new))
        else:
            left_alone = difference.edited if new or path in earlier else difference.extra
            left_alone.append(plan.scope.vendor / path)

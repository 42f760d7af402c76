"""Read the installed state of a scope: its manifest, its lock and its packages."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hookpm.errors import Hint, HookpmError, did_you_mean
from hookpm.hosts.table import HOSTS
from hookpm.model import Lock, Manifest, Package, Release, Scope, Step, Tree
from hookpm.packages.reader import read_package
from hookpm.packages.versions import parse_version, satisfies
from hookpm.project import first_layout, order, vendor
from hookpm.project import lock as lock_file
from hookpm.project import manifest as manifest_file
from hookpm.project.disk import Disk, read_disk
from hookpm.system import git, merge_conflicts
from hookpm.system.tables import check_size
from hookpm_runtime.launcher import store


@dataclass(frozen=True)
class Project:
    """A scope as it is on disk."""

    scope: Scope
    disk: Disk
    manifest: Manifest
    lock: Lock

    @cached_property
    def copies(self) -> Mapping[str, Tree]:
        """The locked packages that have an intact copy in the installed folder."""
        return {
            name: tree
            for name, release in self.lock.items()
            if (tree := vendor.installed_copy(self.scope, self.disk, name, release.sha256 or ""))
        }

    @cached_property
    def unedited_folders(self) -> Mapping[str, Tree]:
        """The packages that run from a folder of the repository, whose files are as locked."""
        return {
            name: tree
            for name, release in self.lock.items()
            if release.source.path
            and (tree := vendor.from_own_folder(self.scope, name, release.sha256 or ""))
        }

    @cached_property
    def trees(self) -> Mapping[str, Tree]:
        """The locked files of each package, as far as this machine has them without a source."""
        found = {}
        for name, release in self.lock.items():
            sha256 = release.sha256 or ""
            tree = self.copies.get(name) or self.unedited_folders.get(name)
            tree = tree or first_layout.package(self.disk.vendor, name, sha256)
            if tree := tree or (
                vendor.from_cache(name, sha256) if self.own_folder(release) else None
            ):
                found[name] = tree
        return found

    @cached_property
    def packages(self) -> Mapping[str, Package]:
        """What each of those packages declares."""
        return {
            name: read_package(tree, name, self.label(self.location(name)))
            for name, tree in self.trees.items()
        }

    @cached_property
    def steps(self) -> list[Step]:
        """The enabled hooks of those packages, in running order."""
        return order.steps(self.manifest, self.packages)

    def own_folder(self, release: Release) -> str:
        """Return the package's folder if every clone of the repository has it, or else ""."""
        path, root = release.source.path, self.scope.base
        if self.scope.kind != "repository" or not path or path.startswith("~") or '"' in path:
            return ""
        folder = (root / path).resolve()
        # A hook file's package is not a folder, so it is copied like one from outside.
        if Path(path).is_absolute() or folder.is_file() or git.find_root(folder) != root.resolve():
            return ""
        # A folder that is missing or empty may be in a submodule that this clone has not fetched.
        is_copied = any(
            p.startswith((f"{release.name}.tar.gz", f"{release.name}/")) for p in self.disk.vendor
        )
        if is_copied and not any(folder.glob("*")):
            return ""
        return folder.relative_to(root.resolve()).as_posix()

    def location(self, name: str) -> Path:
        """Return the archive or the folder that holds a locked package."""
        release = self.lock[name]
        if folder := self.own_folder(release):
            return self.scope.base / folder
        if self.scope.kind == "policy":
            return self.scope.vendor / store.unpacked_name(name, release.sha256 or "")
        return self.scope.vendor / (name + vendor.ARCHIVE_SUFFIX)

    def installed_name(self, typed: str) -> str:
        """Return the package that a name typed by the user means. Raises if there is none."""
        name = typed.strip().lower()
        known = {*self.manifest.hooks, *self.lock}
        if name not in known:
            hint = did_you_mean(name, known, Hint("To list the installed packages, run", "list"))
            raise HookpmError(f"'{typed}' is not installed in the {self.scope.kind} scope.", hint)
        return name

    def label(self, path: Path) -> str:
        return label(self.scope, path)


def label(scope: Scope, path: Path) -> str:
    """Return a path as messages show it: relative to the repository, or starting with `~`."""
    if scope.kind == "policy" or not path.is_relative_to(scope.home):
        return str(path)
    relative = path.relative_to(scope.home).as_posix()
    return f"~/{relative}" if scope.kind == "user" else relative


def installed(scope: Scope, *, merge_lock_conflicts: bool = False) -> Project:
    """Read a scope, without the network. With no manifest, the project is empty.

    With `merge_lock_conflicts`, a lock with git conflict markers is merged instead of refused.
    """
    files = {path: _read(path) for path in (scope.manifest, scope.lock, scope.attributes)}
    manifest = _parse_manifest(scope, files[scope.manifest])
    for name, host in HOSTS.items():
        for path in filter(None, (host.hook_file(scope), host.switch_file(scope))):
            try:
                files[path] = _read(path)
            except (OSError, HookpmError):
                if name in manifest.hosts:
                    raise
                # An unused host's file is read only to remove hookpm's entries. It may be skipped.
                files[path] = None
    lock: Lock = {}
    if (data := files[scope.lock]) is not None:
        sides = merge_conflicts.sides(data) if merge_lock_conflicts else [data]
        lock = _merge_locks(
            [lock_file.parse(side, label(scope, scope.lock)) for side in sides], manifest
        )
    return Project(scope, read_disk(scope.vendor, files), manifest, lock)


def read_manifest(scope: Scope) -> Manifest:
    return _parse_manifest(scope, _read(scope.manifest))


def read_lock(scope: Scope) -> Lock:
    data = _read(scope.lock)
    return {} if data is None else lock_file.parse(data, label(scope, scope.lock))


def _parse_manifest(scope: Scope, data: bytes | None) -> Manifest:
    if data is None:
        return Manifest(hosts=manifest_file.first_hosts(scope))
    file = label(scope, scope.manifest)
    manifest = manifest_file.parse(data, file)
    if manifest.trusted and scope.kind != "user":
        raise HookpmError(
            f"{file} has [trusted], which only a user's manifest may have.",
            "Remove that table. Each user runs `hookpm trust` instead.",
        )
    return manifest


def _read(path: Path) -> bytes | None:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _merge_locks(sides: list[Lock], manifest: Manifest) -> Lock:
    """Merge the sides of a conflict. The release that fits the manifest wins, then the newer."""

    def rank(release: Release) -> tuple[object, ...]:
        entry = manifest.hooks.get(release.name)
        version = parse_version(release.version)
        in_range = not entry or satisfies(release.version, entry.version)
        has_wanted_rev = bool(entry and entry.rev in (release.source.rev, release.source.commit))
        return in_range, has_wanted_rev, version or parse_version("0")

    merged = dict(sides[0])
    for side in sides[1:]:
        for name, release in side.items():
            merged[name] = max(merged.get(name, release), release, key=rank)
    return merged

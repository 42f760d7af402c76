"""Find what `hookpm test` is to test, and load the packages that its cases need."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookpm.diagnose.lint.package import check_no_ignored_script
from hookpm.errors import Hint, HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.install import locked_versions, locking
from hookpm.install.candidates import CandidateFinder
from hookpm.model import RUNTIME, Lock, Manifest, Package, Requirement, Source, Tree
from hookpm.packages import cases, hook_toml
from hookpm.packages.foreign import layouts
from hookpm.packages.reader import read_package
from hookpm.packages.versions import satisfies
from hookpm.policy import enforcement
from hookpm.project import installed, scopes
from hookpm.project import manifest as manifest_file
from hookpm.project.disk import Disk
from hookpm.sources.folder import read_folder
from hookpm.system import git
from hookpm.system.tables import check_size


class Suite(NamedTuple):
    """The cases of a package or a repository, and everything that must be installed to run them."""

    name: str
    cases: list[cases.Case]
    manifest: Manifest
    packages: Mapping[str, Package]  # These include the dependencies and the runtime.
    trees: Mapping[str, Tree]
    lock: Lock
    report_only: Sequence[str] = ()  # The repository only reports these; the cases enforce them.


def case_files(path: Path | None) -> list[Path]:
    """Return the cases at `path`, or else those of the packages directly inside it.

    With no path, they are those of this folder, or else of the repository that it is in.
    """
    folder = path or Path()
    if folder.is_file() and folder.suffix == ".toml":
        is_manifest = folder.name in (hook_toml.FILE, manifest_file.FILE)
        if not is_manifest:
            return [folder]
        folder = folder.parent
    if not folder.is_dir():
        raise HookpmError(f"{folder} is not a folder.", "Specify the package's folder.")
    if (folder / cases.FILE).is_file():
        return [folder / cases.FILE]
    if found := sorted(folder.glob(f"*/{cases.FILE}")):
        return found
    root = git.find_root(Path.cwd())
    if not path and root and not _is_package(folder) and (root / cases.FILE).is_file():
        return [root / cases.FILE]
    hint = "Add one. For an example, run `hookpm new example`."
    raise HookpmError(f"There is no {cases.FILE} in {folder.absolute()}.", hint)


def load(file: Path, offline: bool, progress: Callable[[str], None]) -> Suite:
    """Load a package's cases.toml. Any other file has cases for its repository's hooks."""
    folder = file.parent
    is_beside_manifest = (folder / manifest_file.FILE).is_file() and not _is_package(folder)
    if file.name != cases.FILE or is_beside_manifest:
        suite = _load_repository(file)
    else:
        suite = _load_package(folder, offline, progress)
    if not suite.cases:
        raise HookpmError(f"{file.as_posix()} has no cases.", "Add a [[case]] block.")
    return suite


def _is_package(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in (hook_toml.FILE, *layouts.MARKERS))


def _load_repository(file: Path) -> Suite:
    """Take the locked packages with the manifest's settings, as every clone has them."""
    check_size(file.stat().st_size, file.as_posix())
    found = cases.parse(file.read_bytes(), file.as_posix())
    project = installed.installed(scopes.repository(file.resolve().parent))
    manifest, base = project.manifest, project.scope.base
    if missing := sorted({*manifest.hooks, *project.lock, RUNTIME} - project.trees.keys()):
        what = f"{missing[0]} is not installed" if manifest.hooks else "No package is installed"
        raise HookpmError(f"{what}, so the cases cannot run.", Hint("First run", "install"))
    # The cases run in another repository, to which this one's folders are outside ones.
    lock = {
        name: replace(r, source=Source(path=str(base / r.source.path))) if r.source.path else r
        for name, r in project.lock.items()
    }
    enforced = {name: replace(entry, report_only=False) for name, entry in manifest.hooks.items()}
    report_only = [name for name, entry in manifest.hooks.items() if entry.report_only]
    manifest = replace(manifest, hooks=enforced)
    return Suite(base.name, found, manifest, project.packages, project.trees, lock, report_only)


def _load_package(folder: Path, offline: bool, progress: Callable[[str], None]) -> Suite:
    """Read a package's cases, and resolve and fetch its dependencies."""
    origin = folder.as_posix()
    tree = read_folder(folder)
    folder = folder.resolve()
    package = read_package(tree, folder.name, origin)
    check_no_ignored_script(tree, package, origin)
    found = cases.read(tree, package, origin)
    # Use the registries that an install from this folder would use.
    scope = scopes.repository(folder) if git.find_root(folder) else scopes.user()
    wanted = {package.name: Requirement(package.name, path=str(folder))}
    _add_siblings(package, folder.parent, wanted)
    manifest = Manifest(registries=installed.read_manifest(scope).registries, hooks=wanted)
    empty = installed.Project(scope, Disk({}, {}), manifest, {})
    find_ban = enforcement.ban_lookup(scope)
    with closing(CandidateFinder(empty, manifest, find_ban, offline, progress)) as finder:
        chosen = locking.choose({**locked_versions.ranges(manifest), RUNTIME: "*"}, finder, ())
        loaded = {item.release.name: item for item in finder.load(list(chosen.values()))}
    packages = {name: item.package for name, item in loaded.items()}
    trees = {name: item.tree for name, item in loaded.items()}
    lock = {name: item.release for name, item in loaded.items()}
    alone = Manifest(tuple(HOSTS), hooks={package.name: Requirement(package.name)})
    return Suite(package.name, found, alone, packages, trees, lock)


def _add_siblings(package: Package, parent: Path, wanted: dict[str, Requirement]) -> None:
    """Take dependencies from sibling folders, so that they can be tested before being published."""
    for name, text in package.dependencies.items():
        folder = parent / name
        if name not in wanted and (folder / hook_toml.FILE).is_file():
            sibling = read_package(read_folder(folder), name, str(folder))
            if sibling.name == name and satisfies(sibling.version or "0", text):
                wanted[name] = Requirement(name, path=str(folder))
                _add_siblings(sibling, parent, wanted)

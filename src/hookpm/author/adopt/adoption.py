"""Build the package for a hand-written hook file, and the request that installs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hookpm.author.adopt import originals
from hookpm.author.adopt.scripts import ScriptCollector
from hookpm.author.adopt.usage import originals_to_keep
from hookpm.errors import Hint, HookpmError
from hookpm.hosts.base import Host
from hookpm.install import host_changes, plan
from hookpm.install.request import NewLocalPackage, Request
from hookpm.model import RUNTIME, Edits, File, Package, Release, Scope, Source, Tree
from hookpm.packages import hook_toml, trees
from hookpm.packages.foreign import assembly
from hookpm.packages.versions import NAME
from hookpm.project.installed import Project, label
from hookpm.sources import locations

VERSION = "1.0.0"


@dataclass(frozen=True)
class Adoption:
    request: Request
    advice: str
    notes: Sequence[str]  # One note for each hook or script that is not moved, with the reason.


def prepare(scope: Scope, file: Path, name: str | None, to: Path | None) -> Adoption:
    """Return the request that replaces a hook file with a package. Nothing is written yet."""
    file = file.absolute().parent.resolve() / file.name
    original = originals.find(scope, file)
    host = original.host
    given, name = name, name or original.default_name
    if not NAME.fullmatch(name) or name == RUNTIME:
        raise HookpmError(
            f"'{given or file.stem}' is not a valid package name.",
            "Pass --name with up to 64 lower-case letters, digits and hyphens.",
        )
    default_parent = "tools/hooks" if scope.kind == "repository" else "packages"
    folder = (to or scope.base / default_parent / name).resolve()
    _check_destination(scope, folder)

    data = file.read_bytes()
    scripts = ScriptCollector(scope, file, original.hooks_folder)
    taken = original.take(data, scripts)
    package = Package(
        name=name,
        version=VERSION,
        description=f"Hooks adopted from {original.label}.",
        requires=assembly.required_programs(taken.found),
        hooks=taken.hooks,
    )
    files = {**scripts.tree, hook_toml.FILE: File(hook_toml.dump(package))}
    tree = trees.build(files.items(), original.label)

    commands = [text for hook in package.hooks for text in (hook.action, *hook.env.values())]
    commands += [hook.powershell or "" for hook in package.hooks]
    if taken.remaining is None:
        removals, cleared = [plan.change(file, data, None)], {}
    else:
        removals, cleared = [], {host.hook_file(scope): taken.remaining}
        commands.append(taken.remaining.decode())
    kept = originals_to_keep(scope, scripts, commands, folder)
    removals += [plan.change(p, p.read_bytes(), None) for p in scripts.copied if p not in kept]
    notes = list(taken.notes)
    notes += [
        f"{label(scope, p)} was left in place, because {reason}."
        for p, reason in dict(scripts.left_in_place).items()
    ]
    notes += [
        f"{label(scope, path)} was copied instead of moved, because {reason}."
        for path, reason in kept.items()
    ]

    path = locations.relative_to_manifest(scope, folder)
    release = Release(name, VERSION, Source(path=path))
    writes = _package_writes(scope, folder, tree)
    keys = {"may-approve": True} if taken.may_approve else {}
    request = Request(
        lambda project: _manifest_edits(project, host, name, {"path": path, **keys}),
        new_package=NewLocalPackage(release, tree, writes, removals, cleared),
    )
    hint = Hint(f"To change these hooks, edit {label(scope, folder)} and run", "install")
    return Adoption(request, hint.render(scope.kind), notes)


def _check_destination(scope: Scope, folder: Path) -> None:
    if scope.kind == "repository" and not folder.is_relative_to(scope.base.resolve()):
        message = f"{folder} is outside the repository, so teammates would not get it."
        raise HookpmError(message, "Pass --to with a folder inside the repository.")
    for reserved in (scope.vendor, scope.hook_file.parent, scope.base / ".git"):
        if folder.is_relative_to(reserved.resolve()):
            raise HookpmError(
                f"A package cannot be stored in {label(scope, reserved)}.",
                "Pass --to with a different folder.",
            )


def _package_writes(scope: Scope, folder: Path, tree: Tree) -> list[plan.Change]:
    """Return the package's files that are still to be written.

    Raises if the folder holds anything but what an interrupted `adopt` wrote.
    """
    present = set()
    existing = list(folder.rglob("*"))
    if folder.exists() and not folder.is_dir():
        existing = [folder]
    for path in existing:
        inside = path.relative_to(folder).as_posix()
        if path.is_dir() or (path.name.startswith(".") and path.suffix == ".tmp"):
            continue
        if inside not in tree or tree[inside].data != path.read_bytes():
            raise HookpmError(
                f"{label(scope, folder)} already contains other files.",
                "Choose a different name with --name, or a different folder with --to.",
            )
        present.add(inside)
    return [plan.Change(folder / p, None, file) for p, file in tree.items() if p not in present]


def _manifest_edits(project: Project, host: Host, name: str, table: dict[str, object]) -> Edits:
    """Return the edits that add the package and its host to the manifest."""
    entry, manifest = project.manifest.hooks.get(name), project.manifest
    hosts = host_changes.add(manifest, [host.name])
    if entry and entry.path == table["path"]:
        return hosts
    if entry or name in project.lock:
        raise HookpmError(
            f"A package named {name} is already installed.", "Choose a different name with --name."
        )
    return {**hosts, ("hooks", name): table}

"""Turn the SPECs of `hookpm install` into entries of the manifest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookpm.errors import HookpmError
from hookpm.formats import spec
from hookpm.formats.versions import compatible_range
from hookpm.model import BUILTIN, RUNTIME, Edits, Lock, Manifest, Requirement, Scope, Source
from hookpm.operations.locking import dependents
from hookpm.operations.supply import Loaded, Supply

_SOURCE_KEYS = ("registry", "git", "rev", "subdirectory", "path")


def parse(texts: Sequence[str], scope: Scope, manifest: Manifest) -> list[Requirement]:
    """Folders and git sources have no name yet."""
    return [_parse(text, scope, manifest) for text in texts]


def add(asked: Sequence[Requirement], supply: Supply) -> dict[str, Requirement]:
    """The manifest's entries as they will be. Settings of existing ones are kept."""
    aliases = {_place(entry): name for name, entry in supply.manifest.hooks.items()}
    asked = [replace(entry, name=entry.name or aliases.get(_place(entry), "")) for entry in asked]
    unnamed = [entry for entry in asked if not entry.name]
    offered = iter(supply.sources.direct(unnamed) if unnamed else ())
    entries: dict[str, Requirement] = {}
    for entry in asked:
        if not entry.name:
            entry = replace(entry, name=next(offered)[0].name)
        current = entries.get(entry.name) or supply.manifest.hooks.get(entry.name)
        locked = supply.locked.get(entry.name)
        _check_same_source(entry, current, locked.source if locked else None)
        if current is None:
            entries[entry.name] = entry
        elif entry.git or entry.path:
            version = "*" if entry.rev else current.version
            entries[entry.name] = replace(current, rev=entry.rev or current.rev, version=version)
        elif entry.version == "*":
            entries[entry.name] = replace(current, registry=entry.registry or current.registry)
        else:
            registry = entry.registry or current.registry
            entries[entry.name] = replace(
                current, registry=registry, version=entry.version, rev=None
            )
    return entries


def check_useful(names: Sequence[str], packages: Mapping[str, Loaded], lock: Lock) -> None:
    for name in names:
        package = packages[name].package
        if not (package.hooks or package.dependencies or name == RUNTIME or dependents(name, lock)):
            raise HookpmError(
                f"{name} has no hooks, so nothing would run.",
                "Add a [[hooks]] block to it or, if it is a library, install it with its user.",
            )


def edits(entries: Sequence[Requirement], manifest: Manifest, lock: Lock) -> Edits:
    """A new entry gets a range up to the next breaking release, and stays with its registry."""
    changes: dict[tuple[str, ...], object] = {}
    for entry in entries:
        release, current = lock[entry.name], manifest.hooks.get(entry.name)
        if current is None:
            if entry.version == "*" and not (entry.rev or entry.path):
                entry = replace(entry, version=compatible_range(release.version))
            if release.source.registry != BUILTIN:
                entry = replace(entry, registry=release.source.registry)
            fields = _fields(entry)
            table = {key: value for key, value in fields.items() if value}
            changes["hooks", entry.name] = table if set(table) - {"version"} else entry.version
        else:
            before = _fields(current)
            for key, value in _fields(entry).items():
                if value != before[key]:
                    changes["hooks", entry.name, key] = value
    return changes


def _fields(entry: Requirement) -> dict[str, str | None]:
    version = None if entry.version == "*" else entry.version
    return {"version": version, **{key: getattr(entry, key) for key in _SOURCE_KEYS}}


def _parse(text: str, scope: Scope, manifest: Manifest) -> Requirement:
    first, slash, _ = text.replace("\\", "/").partition("/")
    registries = (BUILTIN, *manifest.registries)
    is_folder = spec.looks_like_path(text) or (
        slash and first not in registries and Path(text).is_dir()
    )
    if not is_folder:
        return spec.parse(text)
    folder = Path(os.path.expanduser(text)).resolve()
    if folder.name == "hook.toml":
        folder = folder.parent
    if not folder.is_dir():
        raise HookpmError(f"{text} is not a folder.", "Name the folder that holds the package.")
    for owned in (scope.vendor, scope.hook_file.parent):
        if folder.is_relative_to(owned.resolve()):
            raise HookpmError(
                f"{text} is inside {owned}, where it would be overwritten or fire twice.",
                "Move the package elsewhere, or use `hookpm adopt` on its hook file.",
            )
    # Relative, so that the manifest names no folder of one machine.
    return Requirement("", path=Path(os.path.relpath(folder, scope.base.resolve())).as_posix())


def _place(entry: Requirement | Source) -> Source:
    return Source(entry.registry, git=entry.git, subdirectory=entry.subdirectory, path=entry.path)


def _check_same_source(
    entry: Requirement, current: Requirement | None, locked: Source | None
) -> None:
    wanted = _place(entry)
    have = _place(current) if current and _place(current) != Source() else locked
    if have and have.registry:
        have = Source(have.registry)
    if have and wanted not in (Source(), _place(have)):
        raise HookpmError(
            f"'{entry.name}' is already installed from {have}, so it cannot come from {wanted}.",
            "Uninstall it first, or add the other to hookpm.toml under a name of your own.",
        )

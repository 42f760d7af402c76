"""Turn the SPECs of `hookpm install` into entries of the manifest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookpm.errors import Hint, HookpmError
from hookpm.install import locking, spec
from hookpm.install.candidates import CandidateFinder, LoadedPackage
from hookpm.model import (
    BUILTIN,
    COMMUNITY,
    RUNTIME,
    Edits,
    Lock,
    Manifest,
    Requirement,
    Scope,
    Source,
)
from hookpm.packages import hook_toml
from hookpm.packages.foreign import layouts
from hookpm.packages.versions import compatible_range
from hookpm.project.dependencies import dependents
from hookpm.sources import locations

_SOURCE_KEYS = ("registry", "git", "rev", "subdirectory", "path")


def parse(
    texts: Sequence[str], scope: Scope, manifest: Manifest, samples: Sequence[str] = ()
) -> list[Requirement]:
    """Return an entry for each SPEC. The entry of a folder or a git URL has no name yet."""
    entries = [_parse(text, scope, manifest) for text in texts]
    if samples and not any(entry.path for entry in entries):
        hint = Hint("Name the package's folder, as in", "install ./FOLDER --sample PATH")
        raise HookpmError("--sample applies only to a folder.", hint)
    return [replace(entry, samples=tuple(samples)) if entry.path else entry for entry in entries]


def add(texts: Sequence[str], parsed: Sequence[Requirement], finder: CandidateFinder) -> list[str]:
    """Add the entries to the finder's manifest, and return their names.

    An entry that is already there keeps its settings.
    """
    names_by_source = {_source_of(entry): name for name, entry in finder.manifest.hooks.items()}
    parsed = [
        replace(entry, name=entry.name or names_by_source.get(_source_of(entry), ""))
        for entry in parsed
    ]
    unnamed = [entry for entry in parsed if not entry.name]
    unnamed_releases = iter(finder.direct(unnamed) if unnamed else ())
    entries: dict[str, Requirement] = {}
    for entry in parsed:
        if not entry.name:
            release = next(unnamed_releases)[0]
            # The hooks may have been found below the folder that the SPEC names.
            found = release.source
            entry = replace(
                entry, name=release.name, subdirectory=found.subdirectory, path=found.path
            )
        if not entry.name:
            raise HookpmError(
                f"Cannot derive a package name from {_source_of(entry)}.",
                "Add the package to [hooks] in hookpm.toml, with a name that you choose.",
            )
        current = entries.get(entry.name) or finder.manifest.hooks.get(entry.name)
        locked = finder.locked.get(entry.name)
        if not _folder_has_moved(entry, current, finder.project.scope):
            _check_same_source(entry, current, locked.source if locked else None)
        entries[entry.name] = _merged(entry, current) if current else entry
    _add_to_manifest(finder, *entries.values())
    for text in filter(spec.asks_for_latest, texts):
        _move_to_latest(spec.parse(text).name, finder)
    return list(entries)


def _add_to_manifest(finder: CandidateFinder, *entries: Requirement) -> None:
    hooks = {**finder.manifest.hooks, **{entry.name: entry for entry in entries}}
    finder.set_manifest(replace(finder.manifest, hooks=hooks))


def _move_to_latest(name: str, finder: CandidateFinder) -> None:
    """Replace an entry's range or rev with a range that starts at the newest allowed release."""
    from hookpm.install.resolver import rejection_reason

    entry = replace(finder.manifest.hooks[name], version="*", rev=None)
    _add_to_manifest(finder, entry)
    rules = locking.selection_rules(finder)
    releases = finder.candidates(name)
    allowed = (r.version for r in releases if not rejection_reason(r, (), finder, rules))
    if not entry.path:
        _add_to_manifest(finder, replace(entry, version=compatible_range(next(allowed, ""))))


def _merged(entry: Requirement, current: Requirement) -> Requirement:
    """Return `current` with the source and version of `entry`. A range replaces a rev."""
    chosen = entry if entry.rev or entry.version != "*" else current
    return replace(
        current,
        version=chosen.version,
        rev=chosen.rev,
        registry=entry.registry or current.registry,
        path=entry.path or current.path,
        samples=tuple(dict.fromkeys((*current.samples, *entry.samples))),
        report_only=entry.report_only or current.report_only,
    )


def _folder_has_moved(entry: Requirement, current: Requirement | None, scope: Scope) -> bool:
    """Return whether `entry` gives a new folder for a package whose old folder is gone."""
    if not (entry.path and current and current.path):
        return False
    return not locations.resolve(scope.base, current.path).exists()


def check_has_hooks(
    names: Sequence[str], packages: Mapping[str, LoadedPackage], lock: Lock
) -> None:
    """Raise if one of these packages would do nothing once it is installed."""
    for name in names:
        package = packages[name].package
        is_needed = name == RUNTIME or dependents(name, lock)
        if package.is_library and not is_needed:
            raise HookpmError(
                f"{name} has no hooks, so nothing would run.",
                "Add a [[hooks]] block. If it is a library, install a package that depends on it.",
            )


def edits(entries: Sequence[Requirement], manifest: Manifest, lock: Lock) -> Edits:
    """Return the manifest edits that record these entries.

    A new entry gets a range up to the next breaking release, and the registry that it came from.
    """
    changes: dict[tuple[str, ...], object] = {}
    for entry in entries:
        release, current = lock[entry.name], manifest.hooks.get(entry.name)
        if current is None:
            if entry.version == "*" and not (entry.rev or entry.path):
                entry = replace(entry, version=compatible_range(release.version))
            if release.source.registry != BUILTIN:
                entry = replace(entry, registry=release.source.registry)
            fields = source_fields(entry)
            table = {key: value for key, value in fields.items() if value}
            only_a_version = table.keys() <= {"version"}
            changes["hooks", entry.name] = entry.version if only_a_version else table
        else:
            before = source_fields(current)
            for key, value in source_fields(entry).items():
                if value != before[key]:
                    changes["hooks", entry.name, key] = value
        if entry.samples != (current.samples if current else ()):
            changes["hooks", entry.name, "samples"] = list(entry.samples)
        if entry.report_only and not (current and current.report_only):
            changes["hooks", entry.name, "report-only"] = True
    return changes


def source_fields(entry: Requirement) -> dict[str, str | None]:
    """Return the keys of an entry that say what to install. A default value is None."""
    version = None if entry.version == "*" else entry.version
    return {"version": version, **{key: getattr(entry, key) for key in _SOURCE_KEYS}}


def _parse(text: str, scope: Scope, manifest: Manifest) -> Requirement:
    typed_folder = spec.folder(text, (BUILTIN, COMMUNITY, *manifest.registries))
    if typed_folder is None:
        entry = spec.parse(text)
        if entry.git:
            entry = replace(entry, git=locations.for_manifest(scope, entry.git))
        return entry
    folder = locations.resolve(Path.cwd(), typed_folder)
    for owned in (scope.vendor, scope.hook_file.parent):
        if folder.is_relative_to(owned.resolve()):
            hint: str | Hint = "Move the package to another folder."
            if scope.kind != "policy":
                advice = "Move the package to another folder. To convert a hook file instead, run"
                hint = Hint(advice, "adopt FILE")
            message = f"{text} is inside {owned}, where it would be overwritten or run twice."
            raise HookpmError(message, hint)
    if not (folder.is_dir() or folder.is_file()):
        raise HookpmError(f"{text} is not a folder or a file.", "Check the path.")
    _check_not_own_settings(text, folder, scope)
    # The path is relative, so that the manifest works on other machines.
    return Requirement("", path=locations.relative_to_manifest(scope, folder))


def _check_not_own_settings(text: str, path: Path, scope: Scope) -> None:
    """Raise for hooks that already run, and for a package that would span the home folder."""
    if path.is_file():
        folder, hook_file = layouts.split_hook_file(path.as_posix())
        root, is_settings = Path(f"{folder}/"), hook_file.startswith(layouts.HOST_FOLDERS)
    elif path.name in layouts.HOST_FOLDERS:
        root, is_settings = path.parent, True
    else:
        root = path
        is_settings = not any((path / file).exists() for file in (hook_toml.FILE, *layouts.MARKERS))
    holds_home = Path.home().resolve().is_relative_to(root)
    if is_settings and root in (Path.home().resolve(), scope.home.resolve()):
        raise HookpmError(
            f"{text} is not a hook package. Any hooks in its settings already run.",
            Hint("To turn those into a package, run", "adopt FILE"),
        )
    if holds_home and (is_settings or root != path):
        raise HookpmError(
            f"A package at {text} could pick up private files from your home folder.",
            "Move the hooks and their scripts into a folder of their own.",
        )


def _source_of(entry: Requirement | Source) -> Source:
    return Source(entry.registry, git=entry.git, subdirectory=entry.subdirectory, path=entry.path)


def _check_same_source(
    entry: Requirement, current: Requirement | None, locked: Source | None
) -> None:
    """Raise if the package is already installed from a different source."""
    wanted = _source_of(entry)
    source = _source_of(current) if current and _source_of(current) != Source() else locked
    if source and source.registry:
        source = Source(source.registry)
    if source and wanted not in (Source(), _source_of(source)):
        raise HookpmError(
            f"'{entry.name}' is already installed from {source}, so it cannot come from {wanted}.",
            "Uninstall it first, or add the new package to hookpm.toml under a different name.",
        )

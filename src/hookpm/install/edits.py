"""The manifest edits behind `uninstall`, `enable`, `disable`, `config`, `pin` and `unpin`."""

import json
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hookpm.errors import Hint, HookpmError, did_you_mean
from hookpm.model import BUILTIN, RUNTIME, Edits, Option, Package, Requirement
from hookpm.packages.settings import example, value_problem
from hookpm.packages.versions import compatible_range, parse_version
from hookpm.project.dependencies import dependents, enabled_packages, reachable
from hookpm.project.installed import Project

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def uninstall(project: Project, typed: Sequence[str]) -> Edits:
    """Return the edits that remove packages. Raises if a remaining package needs one of them."""
    names = {project.installed_name(name) for name in typed}
    remaining = [name for name in project.manifest.hooks if name not in names]
    needed = reachable(remaining, project.lock)
    for name in sorted(names):
        if needed_by := [other for other in dependents(name, project.lock) if other in needed]:
            others = ", ".join(needed_by)
            hint: str | Hint = f"Uninstall {others} too."
            if not _is_library(project, name):
                hint = Hint(f"Uninstall {others} too, or run", f"disable {name}")
            raise HookpmError(f"{name} is required by {others}.", hint)
    if RUNTIME in names and RUNTIME not in project.manifest.hooks:
        raise HookpmError(
            f"{RUNTIME} is required to run the other packages' hooks.",
            "It is removed automatically when no package needs it.",
        )
    return {("hooks", name): None for name in sorted(names) if name in project.manifest.hooks}


def uninstall_all(project: Project) -> Edits:
    """Return the edits that remove every package."""
    return {("hooks", name): None for name in project.manifest.hooks}


def switch(project: Project, targets: Sequence[str], enable: bool) -> Edits:
    """Return the edits that enable or disable each target: a package, or a hook as `package:id`."""
    edits: dict[tuple[str, ...], Any] = {}
    enabled = enabled_packages(project.manifest, project.packages)
    for target in targets:
        typed, _, hook_id = target.partition(":")
        name = project.installed_name(typed)
        entry, is_enabled = _entry(project, name), name in enabled
        if not enable and _is_library(project, name):
            message = f"{name} is a library, so it has no hooks to disable."
            advice = f"Disable the packages that use {name}. To list the packages, run"
            raise HookpmError(message, Hint(advice, "list"))
        if not hook_id:
            if enable and not is_enabled:
                edits |= _set(project, name, ("enabled",), None)
            elif not enable and entry.enabled:
                edits |= _set(project, name, ("enabled",), False)
            continue
        disabled_ids = list(edits.get(("hooks", name, "disable"), entry.disable) or ())
        ids = [hook.id for hook in package(project, name).hooks]
        if hook_id not in (*ids, *disabled_ids):
            hint = did_you_mean(hook_id, ids, f"Its hooks are: {', '.join(ids) or 'none'}.")
            raise HookpmError(f"{name} has no hook '{hook_id}'.", hint)
        if enable and not is_enabled and typed not in targets:
            # Enabling one hook of a disabled package must leave its other hooks off.
            edits |= _set(project, name, ("enabled",), None)
            disabled_ids = ids
        if enable and hook_id in disabled_ids:
            others = [other for other in disabled_ids if other != hook_id]
            edits |= _set(project, name, ("disable",), others or None)
        elif not enable and hook_id not in disabled_ids:
            edits |= _set(project, name, ("disable",), [*disabled_ids, hook_id])
    return edits


def configure(project: Project, typed: str, key: str, text: str | None) -> Edits:
    """Return the edits that set a config key to the typed text. None restores the default."""
    name = project.installed_name(typed)
    if text is None and key in _entry(project, name).config:
        return {("hooks", name, "config", key): None}
    chosen = option(project, name, key)
    if text is None:
        return {}
    value = _parse_value(text, example(chosen))
    if problem := value_problem(chosen, value):
        raise problem.error(f"{name}: {key}")
    return _set(project, name, ("config", key), value)


def pin(project: Project, typed: Sequence[str]) -> Edits:
    """Return the edits that hold packages at their locked versions, so that `update` skips them."""
    edits: dict[tuple[str, ...], Any] = {}
    for name in _locked_names(project, typed):
        release, entry = project.lock[name], _entry(project, name)
        if entry.git and not parse_version(release.version):
            edits |= _set(project, name, ("rev",), release.source.commit)
        elif not (entry.path or entry.rev):
            operator = "==" if parse_version(release.version) else "==="
            edits |= _set(project, name, ("version",), operator + release.version)
    return edits


def unpin(project: Project, typed: Sequence[str]) -> Edits:
    """Return the edits that let pinned packages update again, up to their next breaking release."""
    edits: dict[tuple[str, ...], Any] = {}
    for name in _locked_names(project, typed):
        release, entry = project.lock[name], _entry(project, name)
        versioned, source = parse_version(release.version), release.source
        if entry.rev and not versioned:
            # The entry goes back to the branch that it was pinned from, if there was one.
            is_hash = (source.commit or "").startswith((source.rev or "").lower())
            edits["hooks", name, "rev"] = None if is_hash else source.rev
        elif entry.rev or entry.version.lstrip("=v") == release.version:
            edits["hooks", name, "rev"] = None
            edits["hooks", name, "version"] = compatible_range(release.version)
    return edits


def package(project: Project, name: str) -> Package:
    """Return what an installed package declares. Raises if its files do not match the lock."""
    if name not in project.packages:
        raise HookpmError(
            f"The installed files of {name} are missing or modified.",
            Hint("To restore them and discard any edits, run", "install --force"),
        )
    return project.packages[name]


def option(project: Project, name: str, key: str) -> Option:
    """Return a config option of an installed package. Raises if it has no such key."""
    options = package(project, name).config
    if key not in options:
        hint = did_you_mean(key, options, f"Its settings are: {', '.join(options) or 'none'}.")
        raise HookpmError(f"{name} has no setting '{key}'.", hint)
    return options[key]


def _locked_names(project: Project, typed: Sequence[str]) -> list[str]:
    """Return the packages that the user named, or else all in the manifest. Each must be locked."""
    names = [project.installed_name(name) for name in typed] or list(project.manifest.hooks)
    for name in names:
        if name not in project.lock:
            raise HookpmError(f"{name} is not in hookpm.lock yet.", Hint("First run", "install"))
    return names


def _is_library(project: Project, name: str) -> bool:
    found = project.packages.get(name)
    return found is not None and found.is_library


def _entry(project: Project, name: str) -> Requirement:
    return project.manifest.hooks.get(name) or Requirement(name)


def _set(project: Project, name: str, keys: tuple[str, ...], value: Any) -> Edits:
    """Return the edits that set a key of a package's entry. A dependency first gets an entry."""
    edits: dict[tuple[str, ...], Any] = {}
    if name not in project.manifest.hooks:
        source = project.lock[name].source
        source_keys = ("registry",) if source.registry else ("git", "subdirectory", "path")
        table = {key: text for key, text in vars(source).items() if text and key in source_keys}
        edits["hooks", name] = "*" if source.registry == BUILTIN else table
    return {**edits, ("hooks", name, *keys): value}


def _parse_value(text: str, example: Any) -> Any:
    """Convert typed text to the type of `example`. A list may be written with commas.

    Text that cannot be converted is returned unchanged, for the caller's type check to report.
    """
    if isinstance(example, str):
        return text
    if isinstance(example, bool):
        return _BOOLEANS.get(text.strip().lower(), text)
    if isinstance(example, list) and not text.lstrip().startswith("["):
        items = filter(None, map(str.strip, text.split(",")))
        return [_parse_value(item, example[0] if example else "") for item in items]
    readers = (int, float) if isinstance(example, int | float) else (json.loads, _toml_value)
    for read in readers:
        with suppress(ValueError, RecursionError):
            return read(text)
    return text


def _toml_value(text: str) -> Any:
    (value,) = tomllib.loads(f"value = {text}").values()
    return value

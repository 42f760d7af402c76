"""The manifest edits behind `uninstall`, `enable`, `disable`, `config`, `pin` and `unpin`."""

from collections.abc import Sequence
from typing import Any

from hookpm.errors import Hint, HookpmError, did_you_mean
from hookpm.install.new_value import Assignment, new_value
from hookpm.model import BUILTIN, RUNTIME, Edits, Option, Package
from hookpm.packages.settings import key_hint
from hookpm.packages.versions import compatible_range, parse_version
from hookpm.project.config import Configuration
from hookpm.project.dependencies import (
    dependents,
    enabled_packages,
    reachable,
    report_only_packages,
)
from hookpm.project.installed import Project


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
    """Return the edits that remove every package, and the trust in every checkout."""
    edits: Edits = {("hooks", name): None for name in project.manifest.hooks}
    return {**edits, ("trusted",): None} if project.manifest.trusted else edits


def switch(project: Project, targets: Sequence[str], enable: bool) -> Edits:
    """Return the edits that enable or disable each target: a package, or a hook as `package:id`."""
    edits: dict[tuple[str, ...], Any] = {}
    enabled = enabled_packages(project.manifest, project.packages)
    for target in targets:
        name, hook_id = split_target(project, target)
        entry, is_enabled = project.manifest.entry(name), name in enabled
        if not enable:
            _check_has_hooks(project, name, "disable")
        if not hook_id:
            if enable and not is_enabled:
                edits |= _set(project, name, ("enabled",), None)
            elif not enable and entry.enabled:
                edits |= _set(project, name, ("enabled",), False)
            continue
        disabled_ids = list(edits.get(("hooks", name, "disable"), entry.disable) or ())
        if enable and not is_enabled and target.partition(":")[0] not in targets:
            # Enabling one hook of a disabled package must leave its other hooks off.
            edits |= _set(project, name, ("enabled",), None)
            disabled_ids = [hook.id for hook in package(project, name).hooks]
        if enable and hook_id in disabled_ids:
            others = [other for other in disabled_ids if other != hook_id]
            edits |= _set(project, name, ("disable",), others or None)
        elif not enable and hook_id not in disabled_ids:
            edits |= _set(project, name, ("disable",), [*disabled_ids, hook_id])
    return edits


def enable(project: Project, targets: Sequence[str], report_only: bool) -> Edits:
    """Return the edits that enable each target. A package is enforced, unless `report_only`."""
    edits = dict(switch(project, targets, True))
    enabled = enabled_packages(project.manifest, project.packages)
    on_trial = report_only_packages(project.manifest, project.packages)
    for target in targets:
        name, hook_id = split_target(project, target, report_only)
        if report_only:
            _check_has_hooks(project, name, "report on")
            edits |= _set(project, name, ("report-only",), True)
        elif not hook_id and (name in enabled or project.manifest.entry(name).report_only):
            # Its dependencies may be on trial by entries of their own.
            for other in sorted(reachable([name], project.lock) | {name}):
                if project.manifest.entry(other).report_only or (
                    other == name and name in on_trial
                ):
                    edits |= _set(project, other, ("report-only",), None)
    return edits


def split_target(project: Project, target: str, report_only: bool = False) -> tuple[str, str]:
    """Return the package and the hook's id, if any, that `package` or `package:id` names."""
    typed, _, hook_id = target.partition(":")
    name = project.installed_name(typed)
    if hook_id and report_only:
        raise HookpmError(
            "--report-only applies to a whole package.",
            Hint("Run", f"enable {name} --report-only"),
        )
    if hook_id and hook_id not in project.manifest.entry(name).disable:
        ids = [hook.id for hook in package(project, name).hooks]
        if hook_id not in ids:
            hint = did_you_mean(hook_id, ids, f"Its hooks are: {', '.join(ids) or 'none'}.")
            raise HookpmError(f"{name} has no hook '{hook_id}'.", hint)
    return name, hook_id


def configure(project: Project, typed: str, assignment: Assignment) -> Edits:
    """Return the edits that change a config key."""
    name, key = project.installed_name(typed), assignment.key
    own = project.manifest.entry(name).config.get(key)
    removal: Edits = {} if own is None else {("hooks", name, "config", key): None}
    if assignment.action == "unset" and removal:
        return removal
    chosen = option(project, name, key)
    if assignment.action == "unset":
        return {}
    below = Configuration(project.manifest, project.packages).inherited(name, key)
    value = new_value(name, chosen, assignment, below, own)
    return removal if value is None else _set(project, name, ("config", key), value)


def pin(project: Project, typed: Sequence[str]) -> Edits:
    """Return the edits that hold packages at their locked versions, so that `update` skips them."""
    edits: dict[tuple[str, ...], Any] = {}
    for name in _locked_names(project, typed):
        release, entry = project.lock[name], project.manifest.entry(name)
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
        release, entry = project.lock[name], project.manifest.entry(name)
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
        hint = key_hint(key, options, f"Its settings are: {', '.join(options) or 'none'}.")
        raise HookpmError(f"{name} has no setting '{key}'.", hint)
    return options[key]


def _locked_names(project: Project, typed: Sequence[str]) -> list[str]:
    """Return the packages that the user named, or else all in the manifest. Each must be locked."""
    names = [project.installed_name(name) for name in typed] or list(project.manifest.hooks)
    for name in names:
        if name not in project.lock:
            raise HookpmError(f"{name} is not in hookpm.lock yet.", Hint("First run", "install"))
    return names


def _check_has_hooks(project: Project, name: str, action: str) -> None:
    if _is_library(project, name):
        advice = f"Name the packages that use {name}. To list the packages, run"
        message = f"{name} is a library, so it has no hooks to {action}."
        raise HookpmError(message, Hint(advice, "list"))


def _is_library(project: Project, name: str) -> bool:
    found = project.packages.get(name)
    return found is not None and found.is_library


def _set(project: Project, name: str, keys: tuple[str, ...], value: Any) -> Edits:
    """Return the edits that set a key of a package's entry. A dependency first gets an entry."""
    edits: dict[tuple[str, ...], Any] = {}
    if name not in project.manifest.hooks:
        source = project.lock[name].source
        source_keys = ("registry",) if source.registry else ("git", "subdirectory", "path")
        table = {key: text for key, text in vars(source).items() if text and key in source_keys}
        edits["hooks", name] = "*" if source.registry == BUILTIN else table
        # A package with an entry no longer follows its preset, so a trial must be written down.
        if name in report_only_packages(project.manifest, project.packages):
            edits["hooks", name, "report-only"] = True
    return {**edits, ("hooks", name, *keys): value}

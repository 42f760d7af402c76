"""Work out what a command would change. Every command that writes to a scope goes through here."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from hookpm.errors import Hint, HookpmError
from hookpm.install import (
    apply,
    locked_versions,
    locking,
    old_builtins,
    preset_warnings,
    removal,
    renamed_settings,
    running_sessions,
    runtime_support,
    yanks,
)
from hookpm.install.candidates import BanLookup, CandidateFinder, LoadedPackage
from hookpm.install.plan import Change, Difference, Plan, change, compare, needs_runtime
from hookpm.model import RUNTIME, Edits, Lock, Manifest, Package, Release, Scope, Step, Tree
from hookpm.project import lock as lock_file
from hookpm.project import manifest as manifest_file
from hookpm.project import order
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project, installed
from hookpm.sources import locations
from hookpm.system import merge_conflicts


@dataclass(frozen=True)
class NewLocalPackage:
    """A package folder that the command itself creates to replace other files, as `adopt` does."""

    release: Release
    tree: Tree
    writes: Sequence[Change]
    removals: Sequence[Change]
    # A file that hookpm shares with the user, with its content once the package's hooks are out.
    cleared: Mapping[Path, bytes]


@dataclass(frozen=True)
class Request:
    """What a command asks the installer to do."""

    edit: Callable[[Project], Edits] | None = None
    specs: Sequence[str] = ()
    samples: Sequence[str] = ()  # Added to the entry of each SPEC that is a folder.
    report_only: bool = False  # Set on the entry of each SPEC.
    reread_folders: bool = False  # Whether to pick up changes in packages that have a `path`.
    update: Sequence[str] | None = None  # The packages to update. Empty means all of them.
    locked: bool = False
    offline: bool = False
    force: bool = False
    new_package: NewLocalPackage | None = None
    clean_up: bool = False  # Whether to delete the lock and a blank manifest, once both are empty.


@dataclass(frozen=True)
class Proposal:
    """The state that a request leads to, and the changes that get there. Nothing is written yet."""

    plan: Plan
    packages: Mapping[str, LoadedPackage]
    difference: Difference
    requested: Sequence[str]  # The packages that the command's SPECs name.
    warnings: Sequence[str]

    @property
    def project(self) -> Project:
        """The scope before the change."""
        return self.plan.project

    @property
    def manifest(self) -> Manifest:
        return self.plan.manifest

    @property
    def steps(self) -> Sequence[Step]:
        return self.plan.steps

    @cached_property
    def installing(self) -> list[LoadedPackage]:
        """The packages that are new, or whose version or content differs from the current lock."""
        changed = []
        for name, loaded in self.packages.items():
            old, new = self.project.lock.get(name), loaded.release
            if old is None or (old.version, old.sha256) != (new.version, new.sha256):
                changed.append(loaded)
        return changed

    @property
    def removing(self) -> list[str]:
        """The locked packages that are no longer needed."""
        return sorted(self.project.lock.keys() - self.packages.keys())


class PolicyChecks(Protocol):
    """The administrator's rules. `hookpm.policy.enforcement` implements this."""

    def ban_lookup(self, scope: Scope) -> BanLookup:
        """Return the function that tells the resolver which versions are banned."""

    def check_sources(self, scope: Scope, manifest: Manifest) -> None:
        """Raise if the manifest names a source that may not be contacted."""

    def check(self, plan: Plan) -> list[str]:
        """Raise if the resulting state is forbidden, or else return warnings about it."""


def prepare(
    scope: Scope,
    request: Request,
    policy: PolicyChecks,
    progress: Callable[[str], None],
    preload: Sequence[str] = (),
) -> Proposal:
    """Resolve, fetch and check a request, and return the changes. The scope is not written to.

    `preload` names modules that the caller will need. They are imported while git is fetching.
    """
    project = installed(scope, merge_lock_conflicts=not request.locked)
    text = project.disk.files[scope.manifest]
    needs_manifest = project.lock or not (request.specs or request.edit)
    if text is None and needs_manifest and not request.clean_up:
        raise _no_manifest_error(project)
    edits = request.edit(project) if request.edit else {}
    text, manifest = _edit(project, text, project.manifest, edits)
    find_ban = policy.ban_lookup(scope)
    finder = CandidateFinder(project, manifest, find_ban, request.offline, progress, preload)
    with closing(finder):
        requested = _add_specs(finder, request, policy)
        policy.check_sources(scope, finder.manifest)
        update = _packages_to_update(finder, request, requested)
        if request.update is not None and (lowered := yanks.lowered_ranges(finder, update)):
            edits = {("hooks", name, "version"): wanted for name, wanted in lowered.items()}
            text, manifest = _edit(project, text, manifest, edits)
            finder.set_manifest(manifest)
        if request.new_package:
            finder.provide(request.new_package.release, request.new_package.tree)
        ranges = locked_versions.ranges(finder.manifest)
        if request.locked and locked_versions.closure(ranges, finder.locked) is None:
            raise _stale_lock_error(project)
        packages = _resolve_and_load(finder, update)
        text, manifest, renamed = _rename_settings(finder, packages, text, manifest)
        steps = order.steps(finder.manifest, _declared(packages))
        if _runtime_gaps(scope, finder.manifest, packages, steps):
            packages = _resolve_and_load(finder, {*update, RUNTIME})
            steps = order.steps(finder.manifest, _declared(packages))
            _check_runtime(scope, finder.manifest, packages, steps)
    lock = {name: loaded.release for name, loaded in packages.items()}
    if request.locked and lock != project.lock:
        raise _stale_lock_error(project)
    if requested:
        from hookpm.install import additions

        additions.check_has_hooks(requested, packages, lock)
        entries = [finder.manifest.hooks[name] for name in requested]
        text, manifest = _edit(project, text, manifest, additions.edits(entries, manifest, lock))
    trees = {name: loaded.tree for name, loaded in packages.items()}
    declared = _declared(packages)
    plan = Plan(project, manifest, lock, trees, declared, steps, _lock_file(project, lock))
    warnings = [*renamed, *policy.check(plan)]
    warnings += order.unknown_package_warnings(manifest, packages)
    warnings += removal.remaining_warnings(project, manifest, packages)
    warnings += yanks.warnings(finder, lock)
    warnings += preset_warnings.of_plan(plan)
    warnings += old_builtins.check(plan)
    for name, note in finder.notes.items():
        if lock.get(name) == finder.locked[name]:
            warnings.append(f"{name} {lock[name].version}: {note}. The locked files are kept.")

    cleared = request.new_package.cleared if request.new_package else {}
    difference = compare(plan, request.force, cleared)
    if request.new_package:
        # New files come first and old ones go last, so an interruption loses no hook.
        difference.lock_files += request.new_package.writes
    if request.clean_up:
        removal.add_project_files(project, text, difference)
    else:
        _add_project_files(plan, text, difference)
    if request.new_package:
        shared = [each for each in difference.host_files if each.path in cleared]
        difference.host_files = [each for each in difference.host_files if each not in shared]
        difference.last_files += [*shared, *request.new_package.removals]
    proposal = Proposal(plan, packages, difference, requested, warnings)
    _check_edited_files(proposal)
    apply.check(scope, project.disk, difference)
    return proposal


def commit(proposal: Proposal) -> None:
    """Write a proposal's changes."""
    running_sessions.announce(proposal.plan)
    apply.write(proposal.project.scope, proposal.project.disk, proposal.difference)
    # A hook call in between has still found the old files, and taken their hooks for restored ones.
    running_sessions.announce(proposal.plan)


def _edit(
    project: Project, text: bytes | None, manifest: Manifest, edits: Edits
) -> tuple[bytes | None, Manifest]:
    """Return the manifest's text and parsed content after the edits."""
    if not edits:
        return text, manifest
    from hookpm.project import manifest_edit

    text = manifest_edit.apply(
        manifest_edit.first_text(project.scope) if text is None else text, edits
    )
    return text, manifest_file.parse(text, project.label(project.scope.manifest))


def _add_specs(finder: CandidateFinder, request: Request, policy: PolicyChecks) -> list[str]:
    """Add the SPECs to the finder's manifest, and return the names of their packages."""
    specs = request.specs
    if not (specs or request.samples):
        return []
    from hookpm.install import additions

    scope, manifest = finder.project.scope, finder.manifest
    entries = additions.parse(specs, scope, manifest, request.samples)
    entries = [replace(entry, report_only=request.report_only) for entry in entries]
    # Adding an entry contacts its source for the name and versions, so check the policy first.
    new = {}
    for text, entry in zip(specs, entries, strict=True):
        name = entry.name or text
        new[name] = replace(entry, name=name)
    policy.check_sources(scope, replace(manifest, hooks={**new, **manifest.hooks}))
    return additions.add(specs, entries, finder)


def _packages_to_update(
    finder: CandidateFinder, request: Request, requested: Collection[str]
) -> set[str]:
    """Return the locked packages whose sources are to be checked for something newer."""
    project = finder.project
    readable_folders, missing_folders = set(), set()
    for name, release in finder.locked.items():
        if not release.source.path:
            continue
        if locations.resolve(project.scope.base, release.source.path).exists():
            readable_folders.add(name)
        else:
            # A teammate may lack a folder outside the repository. The installed copy then stays.
            missing_folders.add(name)
    if request.update is None:
        return readable_folders if request.reread_folders else readable_folders & set(requested)
    names = {project.installed_name(name) for name in request.update} or set(finder.locked)
    names -= missing_folders
    names |= finder.check_yanks(reachable(names, finder.locked))
    # An entry that names a tag stays at the locked commit, even if the tag has moved.
    moved = finder.check_moved_tags(sorted(names))
    hooks = finder.manifest.hooks
    return names - {name for name in moved if name in hooks and hooks[name].rev}


def _resolve_and_load(finder: CandidateFinder, update: Collection[str]) -> dict[str, LoadedPackage]:
    """Return the packages to install, with the runtime if it is needed."""

    def load(wanted: Mapping[str, str]) -> dict[str, LoadedPackage]:
        chosen = locking.choose(wanted, finder, update)
        return {
            item.release.name: keep_if_unchanged(item)
            for item in finder.load(list(chosen.values()))
        }

    def keep_if_unchanged(item: LoadedPackage) -> LoadedPackage:
        """Keep the locked commit if the newer one does not change the package's files."""
        new, old = item.release, finder.locked.get(item.release.name)
        if old and old.source.git and old.sha256 == new.sha256:
            same_ref = old.source.rev == new.source.rev or old.version == new.version
            return item._replace(release=old) if same_ref else item
        return item

    packages = load(locked_versions.ranges(finder.manifest))
    if RUNTIME not in packages and needs_runtime(finder.manifest, _declared(packages).values()):
        packages |= load({RUNTIME: "*"})
    return dict(sorted(packages.items()))


def _declared(packages: Mapping[str, LoadedPackage]) -> dict[str, Package]:
    return {name: loaded.package for name, loaded in packages.items()}


def _rename_settings(
    finder: CandidateFinder,
    packages: Mapping[str, LoadedPackage],
    text: bytes | None,
    manifest: Manifest,
) -> tuple[bytes | None, Manifest, list[str]]:
    """Return the manifest with the names that the new versions use, and a note of each change."""
    project, notes = finder.project, []
    lock = {name: loaded.release for name, loaded in packages.items()}
    for path, new in renamed_settings.find(manifest, project.lock, lock, _declared(packages)):
        from hookpm.project import manifest_edit

        if text and (changed := manifest_edit.rename(text, path, new)) != text:
            text = changed
            notes.append(f"{renamed_settings.label(path)} becomes '{new}' in the new version.")
    if text and notes:
        manifest = manifest_file.parse(text, project.label(project.scope.manifest))
        hooks = {
            name: replace(entry, config=manifest.entry(name).config)
            for name, entry in finder.manifest.hooks.items()
        }
        finder.set_manifest(replace(finder.manifest, hooks=hooks))
    return text, manifest, notes


def _runtime_gaps(
    scope: Scope, manifest: Manifest, packages: Mapping[str, LoadedPackage], steps: Sequence[Step]
) -> list[str]:
    if RUNTIME not in packages:
        return []
    declared = _declared(packages).values()
    return runtime_support.unsupported(
        packages[RUNTIME].tree, manifest, steps, declared, is_policy=scope.kind == "policy"
    )


def _check_runtime(
    scope: Scope, manifest: Manifest, packages: Mapping[str, LoadedPackage], steps: Sequence[Step]
) -> None:
    """Refuse entries that the runtime could not serve, since they would deny every call."""
    if gaps := _runtime_gaps(scope, manifest, packages, steps):
        version = packages[RUNTIME].release.version
        hint: str | Hint = "Upgrade hookpm."
        if RUNTIME in manifest.hooks:
            hint = Hint("hookpm.toml limits its version. To lift that, run", f"uninstall {RUNTIME}")
        raise HookpmError(f"{RUNTIME} {version} does not support {' or '.join(gaps)}.", hint)


def _lock_file(project: Project, lock: Lock) -> bytes:
    """A lock file with the right content stays as it is, whatever has reformatted it."""
    old = project.disk.files[project.scope.lock]
    if old is None or lock != project.lock or merge_conflicts.sides(old) != [old]:
        return lock_file.dump(lock)
    return old


def _add_project_files(plan: Plan, manifest: bytes | None, difference: Difference) -> None:
    scope, files = plan.scope, plan.project.disk.files
    if (old := files[scope.manifest]) != manifest:
        # A lock with no manifest at all would be an error.
        changes = difference.lock_files if old is None else difference.last_files
        changes.append(change(scope.manifest, old, manifest))
    if files[scope.lock] != plan.lock_file:
        difference.lock_files.append(change(scope.lock, files[scope.lock], plan.lock_file))


def _check_edited_files(proposal: Proposal) -> None:
    """Raise if the change would discard something that a person wrote."""
    project = proposal.project
    hint: str | Hint = Hint("Back up your change. Then, to discard it, run", "install --force")
    if project.disk.files[project.scope.manifest] is None:  # A plain install needs a manifest.
        hint = "Back up the file, then add --force to replace it."
    for path in proposal.difference.edited:
        message = f"{project.label(path)} was written or edited by hand, so nothing was changed."
        raise HookpmError(message, hint)


def _no_manifest_error(project: Project) -> HookpmError:
    manifest = project.label(project.scope.manifest)
    if project.lock:
        return HookpmError(
            f"{manifest} is missing, but hookpm.lock lists packages.",
            "Restore hookpm.toml from git, or delete hookpm.lock to start over.",
        )
    return HookpmError(
        f"There is no {manifest}.",
        Hint("To install a first package, run", "install guard-dangerous"),
    )


def _stale_lock_error(project: Project) -> HookpmError:
    return HookpmError(
        f"{project.label(project.scope.lock)} needs to be updated, but --locked was given.",
        Hint("To update the lockfile, run", "install"),
    )

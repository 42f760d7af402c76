"""Check that the manifest, the lock and the installed files agree, without the network."""

from collections.abc import Iterator
from pathlib import Path

from hookpm.errors import Hint, HookpmError, render_hint
from hookpm.install import locked_versions, plan, runtime_support
from hookpm.model import BUILTIN, RUNTIME, Problem, Scope
from hookpm.packages import trees
from hookpm.packages.versions import parse_version
from hookpm.project import first_layout, vendor
from hookpm.project.installed import Project, installed
from hookpm.project.lock import DAMAGED_HINT
from hookpm.sources import locations
from hookpm.sources.folder import FolderReader
from hookpm.system import git

_INSTALL_HINT = Hint("Run", "install")
_REMOVE_HINT = Hint("To remove it, run", "install --force")
_FORCE_HINT = Hint("To discard the change, run", "install --force")


def verify(scope: Scope) -> list[Problem]:
    """Read a scope and return its problems."""
    return check(installed(scope))


def check(project: Project) -> list[Problem]:
    """Return the problems of a scope that has already been read."""
    problems = [*_check_lock(project), *_check_releases(project)]
    # The right content of the installed files is not known until the runtime is up to date.
    outdated = [*_check_layout(project)] or [*_check_runtime(project)]
    return problems + (outdated or [*_check_files(project), *_check_source_folders(project)])


def _problem(project: Project, code: str, path: Path, message: str, remedy: str | Hint) -> Problem:
    return Problem(
        "error", code, project.label(path), message, render_hint(remedy, project.scope.kind)
    )


def _check_lock(project: Project) -> Iterator[Problem]:
    """Report where the lock does not match the manifest."""
    manifest, lock = project.manifest, project.lock
    usable, wanted = locked_versions.usable(manifest, lock), locked_versions.ranges(manifest)
    # The first layout locked the runtime only for some hooks.
    is_optional = first_layout.is_present(project.disk.vendor) and RUNTIME not in lock
    if plan.needs_runtime(manifest, project.packages.values()) and not is_optional:
        wanted.setdefault(RUNTIME, "*")
    mismatches = []
    needed: set[str] = set()
    for name, text in wanted.items():
        if (chosen := locked_versions.closure({name: text}, usable)) is None:
            mismatches.append(f"has no entry for {name} that matches hookpm.toml")
        needed.update(chosen or ())
    if not mismatches and project.packages.keys() == lock.keys():
        mismatches += [
            f"lists {name}, which nothing requires" for name in sorted(lock.keys() - needed)
        ]
    for name, package in project.packages.items():
        if package.dependencies != lock[name].dependencies:
            mismatches.append(f"lists the wrong dependencies for {name}")
        if usable.get(name, lock[name]) != lock[name]:
            mismatches.append(f"and hookpm.toml name different indexes for {name}")
    for mismatch in mismatches:
        message = f"The lockfile {mismatch}."
        yield _problem(project, "stale-lock", project.scope.lock, message, _INSTALL_HINT)


def _check_runtime(project: Project) -> Iterator[Problem]:
    """Report entries that the locked runtime cannot serve."""
    if RUNTIME not in project.trees:
        return
    for gap in runtime_support.unsupported(
        project.trees[RUNTIME],
        project.manifest,
        project.steps,
        project.packages.values(),
        is_policy=project.scope.kind == "policy",
    ):
        message = f"The locked {RUNTIME} {project.lock[RUNTIME].version} does not support {gap}."
        yield _problem(project, "old-runtime", project.scope.lock, message, _INSTALL_HINT)


def _check_releases(project: Project) -> Iterator[Problem]:
    """Report a lock that was edited along with the files, as far as that shows offline."""
    path = project.scope.lock
    for name, package in project.packages.items():
        release = project.lock[name]
        version, builtin = release.version, release.source.registry == BUILTIN
        declared = parse_version(package.version or version)
        if (builtin or release.source.index) and declared != parse_version(version):
            message = f"{name} is locked at {version}, but its files declare {package.version}."
            yield _problem(project, "edited-lock", path, message, DAMAGED_HINT)
        elif builtin and (shipped := _builtin_hash(name, version)) is None:
            message = f"Cannot check {name} {version}: this release of hookpm does not include it."
            yield Problem("warning", "unchecked", project.label(path), message, "Upgrade hookpm.")
        elif builtin and shipped != release.sha256:
            message = f"The locked hash of {name} {version} does not match the built-in package."
            yield _problem(project, "edited-lock", path, message, DAMAGED_HINT)


def _builtin_hash(name: str, version: str) -> str | None:
    from hookpm.sources.fetch import Sources

    with Sources(Path(), {}) as sources:
        return {r.version: r.sha256 for r in sources.releases(BUILTIN, name)}.get(version)


def _check_layout(project: Project) -> Iterator[Problem]:
    if first_layout.is_present(project.disk.vendor):
        message = "The packages are installed in the layout of hookpm 0.1."
        hint = Hint("To convert them, run", "install")
        yield _problem(project, "old-layout", project.scope.vendor, message, hint)


def _check_files(project: Project) -> Iterator[Problem]:
    """Report where the installed files do not match the plan."""
    scope, disk = project.scope, project.disk
    for link in disk.links:
        yield _problem(
            project, "extra", scope.vendor / link, "Links are not allowed here.", "Remove it."
        )
    if damaged := sorted(project.lock.keys() - project.trees.keys()):
        # What the other files should hold depends on the content of every package.
        for name in damaged:
            if not project.own_folder(project.lock[name]):
                message = f"{name} is missing, or its files do not match hookpm.lock."
                hint = _FORCE_HINT if scope.kind == "policy" else _INSTALL_HINT
                yield _problem(project, "not-installed", project.location(name), message, hint)
        return
    needs_runtime = plan.needs_runtime(project.manifest, project.packages.values())
    if needs_runtime and RUNTIME not in project.lock:
        return
    lock_file = disk.files[scope.lock] or b""
    wanted = plan.Plan(
        project,
        project.manifest,
        project.lock,
        project.trees,
        project.packages,
        project.steps,
        lock_file,
    )
    difference = plan.compare(wanted, force=False)
    for path in difference.edited:
        yield _problem(project, "changed", path, "The file was edited by hand.", _FORCE_HINT)
    for path in difference.extra:
        message = "The file is not part of any locked package."
        yield _problem(project, "extra", path, message, _REMOVE_HINT)
    found = {}
    for change in difference.changes:
        path = change.path
        if change.new is None and path.is_relative_to(scope.vendor):
            # An unpacked package that is no longer locked is reported once, and not for each file.
            path = scope.vendor / path.relative_to(scope.vendor).parts[0]
        found[path] = _describe(change)
    for path, (code, message) in found.items():
        if code == "missing" and _is_left_to_each_clone(scope, path):
            message = "git ignores this file, so this clone does not have its hooks yet."
            remedy = _INSTALL_HINT.render(scope.kind)
            yield Problem("warning", "git-ignored", project.label(path), message, remedy)
        else:
            yield _problem(project, code, path, message, _INSTALL_HINT)


def _is_left_to_each_clone(scope: Scope, path: Path) -> bool:
    """Return whether git ignores a host's file, as a team may do with all of `.claude/`."""
    if scope.kind != "repository" or path.is_relative_to(scope.vendor):
        return False
    # check-ignore takes its arguments literally anyway, and refuses to be told so.
    plain = ["--no-literal-pathspecs"]
    return bool(git.output(scope.base, "check-ignore", str(path), success=(0, 1), options=plain))


def _describe(change: plan.Change) -> tuple[str, str]:
    """Return the problem code and the message for a file that differs from the plan."""
    if change.old is None:
        return "missing", "The file is missing."
    if change.new is None:
        return "extra", "No longer needed by hookpm.toml or hookpm.lock."
    if change.old.data == change.new.data:
        return "changed", f"The file should {'' if change.new.executable else 'not '}be executable."
    return "changed", "The file does not match hookpm.toml and hookpm.lock."


def _check_source_folders(project: Project) -> Iterator[Problem]:
    """Report each `path` package whose folder has changed since it was locked."""
    hint = Hint("To review and lock the change, run", "install").render(project.scope.kind)
    paths = {name: r.source.path for name, r in project.lock.items() if r.source.path}
    folders = {name: locations.resolve(project.scope.base, path) for name, path in paths.items()}
    reader = FolderReader()
    reader.prepare(folders.values())
    for name, path in paths.items():
        release, folder = project.lock[name], folders[name]
        is_own = project.own_folder(release)
        steps_path = project.scope.vendor / (name + vendor.STEPS_SUFFIX)
        if name in project.unedited_folders or not is_own:
            if folder.exists() and _has_changed(reader, folder, project, release.sha256):
                message = (
                    f"The folder has changed since {name} was locked. The old copy still runs."
                )
                remedy = hint
                if is_own:
                    message = f"The folder has new files, which are not locked as part of {name}."
                    remedy = f"If a hook wrote them, add them to .gitignore. {hint}"
                yield Problem("warning", "source-changed", path, message, remedy)
        elif _has_changed(reader, folder, project, release.sha256):
            message = f"The folder has changed since {name} was locked. A new clone cannot run it."
            yield Problem("error", "source-changed", path, message, hint)
        elif name not in project.trees:
            message = "The file is missing or damaged."
            yield _problem(project, "not-installed", steps_path, message, _INSTALL_HINT)


def _has_changed(reader: FolderReader, folder: Path, project: Project, sha256: str | None) -> bool:
    try:
        return trees.digest(reader.read_locked(folder, project.scope.base, sha256)) != sha256
    except (HookpmError, OSError):
        return True

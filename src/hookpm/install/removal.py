"""What `uninstall --all` does to the manifest and the lock, and what a removed bundle leaves."""

from collections.abc import Iterator, Mapping

from hookpm.errors import Hint
from hookpm.install import plan
from hookpm.install.candidates import LoadedPackage
from hookpm.model import Manifest
from hookpm.project.dependencies import dependents, reachable
from hookpm.project.installed import Project


def add_project_files(
    project: Project, manifest: bytes | None, difference: plan.Difference
) -> None:
    """Add the changes that delete the lock, and the manifest if nothing in it is the user's.

    `manifest` is its text after the packages were removed.
    """
    from hookpm.project import manifest_edit

    scope, files = project.scope, project.disk.files
    is_blank = manifest_edit.is_blank(manifest or b"", manifest_edit.first_text(scope))
    if is_blank and not scope.manifest.is_symlink():
        manifest = None
    if files[scope.lock] is not None:
        difference.lock_files.append(plan.change(scope.lock, files[scope.lock], None))
    if files[scope.manifest] != manifest:
        difference.last_files.append(plan.change(scope.manifest, files[scope.manifest], manifest))


def remaining_warnings(
    project: Project, manifest: Manifest, packages: Mapping[str, LoadedPackage]
) -> Iterator[str]:
    """Yield a warning for each removed entry whose dependencies still have hooks installed.

    `manifest` and `packages` are the state after the change.
    """
    lock = {name: loaded.release for name, loaded in packages.items()}
    for removed in sorted(project.manifest.hooks.keys() - lock.keys()):
        members = reachable([removed], project.lock) & lock.keys()
        staying = sorted(name for name in members if packages[name].package.hooks)
        if not staying:
            continue
        lines = [f"These packages of {removed} stay installed:"]
        for name in staying:
            reasons = ["has its own entry in hookpm.toml"] if name in manifest.hooks else []
            if needed_by := dependents(name, lock):
                reasons.append(f"is required by {', '.join(needed_by)}")
            lines.append(f"  {name} {' and '.join(reasons)}.")
        entries = sorted(name for name in manifest.hooks if reachable([name], lock) & {*staying})
        others = "" if members.issuperset(entries) else " and what requires them"
        hint = Hint(f"To remove them{others}, run", f"uninstall {' '.join(entries)}")
        yield "\n".join([*lines, hint.render(project.scope.kind)])

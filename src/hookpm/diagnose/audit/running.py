"""Check how a repository's hooks would run on a machine that has nothing but the repository."""

from collections.abc import Collection, Iterator
from pathlib import Path

from hookpm.diagnose import uncommitted
from hookpm.discovery import conflicts
from hookpm.discovery.inventory import Inventory
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.model import Problem
from hookpm.policy import requirements, rewrites
from hookpm.policy.policy_toml import Policy
from hookpm.project import vendor
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project

# These causes lie with one user or one checkout, and say nothing about the repository.
_PERSONAL_SKIPS = ("unapproved", "worktree")
_COMMIT_IT = "Remove the rule that `git check-ignore -v` shows for it, and commit the file."


class _RepositoryOnly(Environment):
    """Hides the auditor's own settings, hooks and variables, and those of the machine."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.root, self.home = root, Path(root.anchor, "no-home")
        self.platform, self.variables = "linux", {}
        self.has_local_settings = False

    def is_file(self, path: Path) -> bool:
        return path.is_relative_to(self.root) and super().is_file(path)

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        return super().children(folder) if folder.is_relative_to(self.root) else ([], [])

    def registry_values(self, key: str, name: str) -> list[tuple[str, str]]:
        return []

    def which(self, program: str) -> str | None:
        return None


def problems(project: Project, policy: Policy) -> Iterator[Problem]:
    """Yield the conflicts, and the hooks that are turned off, on each of the manifest's hosts."""
    env = _RepositoryOnly(project.scope.base)
    accepted = rewrites.accepted_ids(project.manifest, project.lock)
    ignored = _ignored_files(project)
    for file in ignored:
        message = "git ignores this file, so a clone does not have its hooks."
        yield Problem("warning", "git-ignored", file, message, _COMMIT_IT)
    for name in project.manifest.hosts:
        inventory = Inventory(HOSTS[name], env)
        for hook in inventory.hooks:
            if hook.skipped and hook.skipped.code in _PERSONAL_SKIPS:
                hook.skipped = inventory.host.scope_skip(env, hook.scope)
        yield from _turned_off(project, policy, inventory, ignored)
        for conflict in conflicts.find(inventory):
            if not (policy.accept_conflicts and conflict.id in accepted):
                hook, remedy = conflict.hook, conflict.remedy
                if policy.accept_conflicts:
                    remedy += f' Or add "{conflict.id}" to accept-conflicts in hookpm.toml.'
                yield Problem(
                    "error", conflict.code, hook.file, conflict.message, remedy, hook.line
                )


def _ignored_files(project: Project) -> list[str]:
    """Return the installed files that are here, but that git ignores and does not track."""
    scope = project.scope
    if not (scope.base / ".git").exists():
        return []  # An export may lie in an ignored folder of some other repository.
    paths = [HOSTS[name].hook_file(scope) for name in project.manifest.hosts]
    paths += [scope.vendor / path for path in project.disk.vendor if vendor.is_generated(path)]
    return uncommitted.ignored(scope.base, [scope.manifest, scope.lock, *paths])


def _turned_off(
    project: Project, policy: Policy, inventory: Inventory, ignored: Collection[str]
) -> Iterator[Problem]:
    """Report the installed hooks that a host would not run. For a required one, it is an error."""
    host = inventory.host
    path = host.hook_file(project.scope)
    own = [hook for hook in inventory.hooks if hook.id and hook.registration.source.path == path]
    off = [hook for hook in own if hook.skipped and hook.skipped.code != "merged"]
    causes = {
        hook.package: (hook.skipped.reason, hook.skipped.remedy) for hook in off if hook.skipped
    }
    absent = None
    if project.disk.files[path] is None:
        absent = (f"{project.label(path)} is missing.", "Install the hooks, and commit that file.")
    elif project.label(path) in ignored:
        absent = (f"git ignores {project.label(path)}.", _COMMIT_IT)
    if absent:
        causes |= {step.package: absent for step in project.steps if step.hook.is_for(host.name)}
    required = {name: reachable([name], project.lock) for name in policy.require}
    for package, (reason, remedy) in causes.items():
        if name := next((name for name in required if package in required[name]), None):
            rule = requirements.rule_of(policy, name)
            message = f"{name} must run on {host.title}, because of {rule}. {reason}"
            yield Problem("error", "policy-rule", project.label(path), message, remedy)
        elif off:
            message = f"{host.title} does not run installed hooks. {reason}"
            yield Problem("warning", "disabled", project.label(path), message, remedy)

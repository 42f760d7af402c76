"""Collect what `list` and `host list` report."""

from dataclasses import dataclass
from typing import Any, Literal

from hookpm.errors import HookpmError
from hookpm.hosts import table
from hookpm.hosts.table import HOSTS
from hookpm.model import RUNTIME, Package, Scope, Source
from hookpm.project import first_layout, order
from hookpm.project.config import Configuration, values_of
from hookpm.project.installed import Project, label, read_manifest
from hookpm.project.local import Local
from hookpm_runtime.local import OFF, REPORT_ONLY

State = Literal["enabled", "report-only", "disabled", "modified", "missing"]


@dataclass(frozen=True)
class HookState:
    id: str
    event: str
    stage: str
    tools: tuple[str, ...]
    matcher: str | None
    command: str
    enabled: bool
    limits: dict[str, str]  # The limitation of each host that has one for this hook.


@dataclass(frozen=True)
class PackageState:
    name: str
    version: str | None
    source: Source | None
    description: str
    state: State
    enabled: bool
    direct: bool
    needed_by: list[str]
    hooks: list[HookState]
    local: list[str]  # The user's --local settings for it, in words.

    @property
    def is_library(self) -> bool:
        """Whether it is only a dependency with no hooks, which `list` shows apart."""
        has_no_hooks = self.state not in ("modified", "missing") and not self.hooks
        return not self.direct and (has_no_hooks or self.name == RUNTIME)


@dataclass(frozen=True)
class HostState:
    name: str
    enabled: bool
    file: str


def packages(project: Project, local: Local | None = None) -> list[PackageState]:
    """Return the state of each package in the manifest or the lock, sorted by name.

    With `local`, the states are those for this user.
    """
    manifest, lock = project.manifest, project.lock
    # For a package whose files are damaged, the lock still gives the dependencies.
    known = {
        name: Package(name, None, dependencies=r.dependencies or {}) for name, r in lock.items()
    }
    known |= project.packages
    configuration = Configuration(manifest, known)
    enabled = configuration.enabled | {RUNTIME}
    changed = local.steps(project, []) if local else {}
    needed_by: dict[str, list[str]] = {name: [] for name in (*manifest.hooks, *lock)}
    for name, package in known.items():
        for dependency in package.dependencies:
            needed_by.setdefault(dependency, []).append(name)
    found = []
    for name in sorted({*manifest.hooks, *lock}):
        entry, release = manifest.entry(name), lock.get(name)
        package = known.get(name) or Package(name, None)
        mode = local.mode_in_force(name, changed) if local else None
        is_enabled = name in enabled and mode != OFF
        state: State
        is_edited = release and project.own_folder(release) and name not in project.unedited_folders
        if name in project.packages and not (
            is_edited and not first_layout.is_present(project.disk.vendor)
        ):
            is_reporting = mode == REPORT_ONLY or (name in configuration.report_only and not mode)
            state = "disabled" if not is_enabled else "report-only" if is_reporting else "enabled"
        else:
            state = "modified" if release and project.location(name).exists() else "missing"
        values = _values(configuration, name, package)
        hooks = [
            HookState(
                id=hook.id,
                event=hook.event,
                stage=hook.stage,
                tools=hook.tools,
                matcher=hook.matcher,
                command=hook.action,
                enabled=is_enabled
                and order.is_on(hook, entry, values)
                and (name not in configuration.report_only or order.can_be_report_only(hook))
                and "off" not in changed.get(f"{name}:{hook.id}", ()),
                limits=table.limits(manifest.hosts, hook),
            )
            for hook in package.hooks
        ]
        found.append(
            PackageState(
                name=name,
                version=release.version if release else None,
                source=release.source if release else None,
                description=package.description,
                state=state,
                enabled=is_enabled,
                direct=name in manifest.hooks,
                needed_by=needed_by[name],
                hooks=hooks,
                local=local.describe(name) if local else [],
            )
        )
    return found


def _values(configuration: Configuration, name: str, package: Package) -> dict[str, Any]:
    """Return a package's config. An invalid setting must not stop `list`; `verify` reports it."""
    try:
        return values_of(configuration.settings(name)) if package.config else {}
    except HookpmError:
        return {key: option.default for key, option in package.config.items()}


def caveats(project: Project) -> list[str]:
    """Return the enabled hosts' warnings about the installed hooks."""
    try:
        return table.caveats(project.manifest.hosts, project.steps)
    except HookpmError:
        # An invalid setting must not stop `list`. `verify` reports it.
        return []


def host_states(scope: Scope) -> list[HostState]:
    enabled = read_manifest(scope).hosts
    return [
        HostState(name, name in enabled, label(scope, HOSTS[name].hook_file(scope)))
        for name in HOSTS
    ]

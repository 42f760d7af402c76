"""Report what a command changed, or what it would change."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hookpm.cli import output
from hookpm.errors import Hint, render_hint
from hookpm.hosts import table
from hookpm.hosts.table import HOSTS
from hookpm.install import host_changes
from hookpm.install.candidates import LoadedPackage
from hookpm.install.plan import Change
from hookpm.install.request import Proposal
from hookpm.model import RUNTIME, Release
from hookpm.packages.powers import when
from hookpm.project import order, vendor
from hookpm.project.dependencies import report_only_packages
from hookpm.system.installed_programs import is_installed

if TYPE_CHECKING:
    from hookpm.install.setting_changes import ValueChange


def print_result(proposal: Proposal, done: str, no_change_reason: str | Hint) -> None:
    """Print what was changed and what to do next. `done` is used if no package changed."""
    project, difference = proposal.project, proposal.difference
    installing = [item for item in proposal.installing if _should_report(proposal, item)]
    scope = project.scope.kind
    enabled_ids = {step.id for step in proposal.steps}
    on_trial = report_only_packages(proposal.manifest, proposal.plan.packages)
    for item in installing:
        name = item.release.name
        old = project.lock.get(name)
        verb = "Updated" if old else "Installed"
        output.say(f"{verb} {name} {version_change(old, item.release)}", "green", bold=True)
        for hook in item.package.hooks:
            state = f"runs on {when(hook)}" if f"{name}:{hook.id}" in enabled_ids else "is disabled"
            if name in on_trial and not order.can_be_report_only(hook):
                state = "does not run while it is report-only"
            output.say(f"  {name}:{hook.id} {state}")
    for name in proposal.removing:
        output.say(f"Removed {name} {project.lock[name].version}", "green", bold=True)
    for item in installing:
        _warn_of_limits(proposal, item)
    for name in proposal.requested:
        if not proposal.manifest.hooks[name].enabled:
            output.warn(
                Hint(f"{name} is disabled. To enable it, run", f"enable {name}").render(scope)
            )
        elif name in on_trial:
            advice = f"{name} is report-only, so it stops and masks nothing. To enforce it, run"
            output.say(Hint(advice, f"enable {name}").render(scope), "yellow")
    if not difference.changes:
        output.say(f"Nothing to change: {render_hint(no_change_reason, scope)}")
        return
    if not (installing or set(proposal.removing) - {RUNTIME}):
        output.say(done or f"Changed {output.count(len(difference.changes), 'file')}.", "green")
    print_setting_changes(_setting_changes(proposal))
    _print_next_steps(proposal)


def _setting_changes(proposal: Proposal) -> list["ValueChange"]:
    from hookpm.install import setting_changes  # An install with nothing to do needs none of it.

    return setting_changes.of_plan(proposal.plan)


def print_setting_changes(changes: Sequence["ValueChange"]) -> None:
    for change in changes:
        output.say(f"{change.package} {change.key}:")
        for line in change.lines():
            output.say(f"  {line}", "green" if line.startswith("+") else "red")


def version_change(old: Release | None, new: Release) -> str:
    return f"{old.version} -> {new.version}" if old and old.version != new.version else new.version


def print_dry_run(proposal: Proposal) -> None:
    for change in proposal.difference.changes:
        output.diff(_diff(proposal, change))
    for item in proposal.installing:
        _warn_of_limits(proposal, item)
    print_setting_changes(_setting_changes(proposal))
    files = output.count(len(proposal.difference.changes), "file")
    output.say(f"Dry run: {files} would change.", bold=True)


def print_json(proposal: Proposal, dry_run: bool) -> None:
    project, difference = proposal.project, proposal.difference
    for item in proposal.installing:
        _warn_of_limits(proposal, item)
    packages = []
    for item in proposal.installing:
        release = item.release
        previous = project.lock.get(release.name)
        packages.append(
            {
                "name": release.name,
                "version": release.version,
                "previous": previous.version if previous else None,
                "source": release.source,
            }
        )
    changes = []
    for change in difference.changes:
        described = {"file": project.label(change.path), "action": _action(change)}
        if dry_run:
            described["diff"] = "\n".join(_diff(proposal, change))
        changes.append(described)
    output.emit_json(
        dry_run=dry_run,
        packages=packages,
        removed=proposal.removing,
        settings=_setting_changes(proposal),
        changes=changes,
        kept=[project.label(path) for path in difference.extra],
        warnings=proposal.warnings,
    )


def warn_of_kept_files(proposal: Proposal) -> None:
    label, scope = proposal.project.label, proposal.project.scope.kind
    for path in proposal.difference.extra:
        hint = Hint("To remove it, run", "install --force").render(scope)
        output.warn(f"Kept {label(path)}, which does not belong to any package. {hint}")


def _action(change: Change) -> str:
    if change.old is None:
        return "add"
    return "remove" if change.new is None else "change"


def _diff(proposal: Proposal, change: Change) -> list[str]:
    from hookpm.packages.diff import package_diff
    from hookpm.system.diff import file_diff

    project, label = proposal.project, proposal.project.label(change.path)
    name = change.path.name.removesuffix(vendor.ARCHIVE_SUFFIX)
    if change.path.parent != project.scope.vendor or name == change.path.name:
        return list(file_diff(label, change.old, change.new))
    old = project.trees.get(name, {}) if change.old else {}
    new = proposal.plan.trees.get(name, {}) if change.new else {}
    return list(package_diff(label, old, new)) or list(file_diff(label, change.old, change.new))


def _should_report(proposal: Proposal, item: LoadedPackage) -> bool:
    """Return false for a library that is newly installed only as a dependency."""
    name = item.release.name
    is_library = name == RUNTIME or not item.package.hooks
    return not is_library or name in proposal.manifest.hooks or name in proposal.project.lock


def warn_of_missing_programs(item: LoadedPackage) -> None:
    programs: Sequence[str] = item.package.requires
    files: Sequence[str] = ()
    if any(hook.bash for hook in item.package.hooks):  # Only commands need the slow shell parser.
        from hookpm.packages import running

        programs = running.programs_here(item.package, item.tree)
        files = running.missing_files(item.package)
    missing = [f"requires {p}, which is not on PATH" for p in programs if not is_installed(p)]
    missing += [f"runs {path}, which does not exist on this machine" for path in files]
    for text in missing:
        output.warn(
            f"{item.release.name} {text}. "
            "Until you install it, the hooks that need it cannot do their job."
        )


def _warn_of_limits(proposal: Proposal, item: LoadedPackage) -> None:
    """Warn about hooks that a host does not fully support."""
    name = item.release.name
    for hook in item.package.hooks:
        for host, limit in table.limits(proposal.manifest.hosts, hook).items():
            output.warn(f"{name}:{hook.id} on {host}: {limit}")


def _locked_files(proposal: Proposal, paths: list[Path]) -> list[Path]:
    """Let one file stand for a package's folder, whose own ignored files are not locked."""
    plan = proposal.plan
    first = {
        plan.scope.base / folder: min(plan.trees[name]) for name, folder in plan.own_folders.items()
    }
    return [path / first[path] if path in first else path for path in paths]


def _print_next_steps(proposal: Proposal) -> None:
    project, difference = proposal.project, proposal.difference
    scope = project.scope
    steps = []
    if scope.kind == "repository":
        paths = [change.path for change in difference.outside_vendor]
        if difference.writes or difference.removals:
            paths.append(scope.vendor)
        own = proposal.plan.own_folders
        folders = [
            scope.base / own[i.release.name] for i in proposal.installing if i.release.name in own
        ]
        paths += [folder for folder in folders if not any(folder in path.parents for path in paths)]
        steps.append(f"Commit {', '.join(map(project.label, paths))}.")
        if folders or any(change.old is None for change in difference.host_files):
            from hookpm.diagnose import uncommitted

            if ignored := uncommitted.ignored(scope.base, _locked_files(proposal, paths)):
                output.warn(f"git ignores {ignored[0]}, so clones will not have these hooks.")
    changed = {change.path for change in difference.host_files}
    entries = {h: proposal.plan.entries_for(h) for h in HOSTS.values()}
    hosts = [h for h, e in entries.items() if e.steps or e.forwarding_calls]
    hosts = [host for host in hosts if host.hook_file(scope) in changed]
    steps += [host.activation_hint(scope) for host in hosts]
    if scope.kind == "repository" and hosts:
        from hookpm.diagnose import start_folders

        steps += start_folders.install_hints(scope.base, hosts)
    if proposal.installing and (others := host_changes.detected_but_not_enabled(proposal)):
        text = "To install the hooks for the other hosts that this repository uses, run"
        if scope.kind == "policy":
            text = "To enforce the policy on the other hosts too, run"
        steps.append(Hint(text, f"host add {' '.join(others)}").render(scope.kind))
    if steps:
        output.say("\nNext:", bold=True)
        output.say("\n".join(f"  {step}" for step in steps))

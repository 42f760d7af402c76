"""The steps of every command that changes a scope: plan, review, confirm, write and report."""

import sys
from collections.abc import Container, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import typer

from hookpm.cli import output, summary
from hookpm.errors import Hint, HookpmError
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.install import apply, host_changes, other_scope
from hookpm.install import request as installer
from hookpm.install.request import Proposal, Request
from hookpm.model import Package, Problem, Scope, Tree
from hookpm.packages import presets, trees
from hookpm.packages.powers import when
from hookpm.policy import enforcement
from hookpm.project.installed import installed

if TYPE_CHECKING:
    from hookpm.install.review import Review

MAX_NEW_CODE_LINES = 150  # A review shows this much of a new package. --dry-run shows all of it.
MAX_LISTED = 8  # A review names this many scripts, and shows this many lint findings.
_UP_TO_DATE = "the installed hooks already match hookpm.toml and hookpm.lock."
_NO_UPDATE = Hint(
    "hookpm.toml allows no newer version. To list all newer versions, run", "outdated"
)

# A new git package needs these next. Importing them while git fetches hides their cost.
_PRELOAD = (
    "packaging.version",
    "yaml",
    "tomli_w",
    "hookpm.packages.foreign.assembly",
    "hookpm.install.review",
    "hookpm.diagnose.lint.commands",
    "hookpm.diagnose.lint.package",
    "hookpm.diagnose.lint.fields",
    "hookpm.sources.index.registry",
    "hookpm.packages.archive",
)

__all__ = ["Request", "change", "review_code"]


def change(
    scope: Scope,
    request: Request,
    *,
    dry_run: bool = False,
    yes: bool = False,
    as_json: bool = False,
    done: str = "",
    targets: Sequence[str] = (),
) -> Proposal:
    """Carry out a request. `done` is the summary to print if no package is added or removed.

    `targets` are the installed packages or hooks that the command names.
    """
    with nullcontext() if dry_run else apply.exclusive(scope, _say_waiting):
        with output.progress("Resolving") as progress:
            proposal = installer.prepare(scope, request, enforcement, progress, _PRELOAD)
        for warning in (
            *proposal.warnings,
            *host_changes.warnings(proposal),
            *other_scope.warnings(proposal),
        ):
            output.warn(warning)
        if scope.kind == "policy":
            from hookpm.diagnose.programs import require_policy_python

            require_policy_python(proposal)
        if proposal.installing:
            review_code(proposal, request, dry_run=dry_run, yes=yes, err=as_json)
        if not dry_run:
            with output.progress("Writing"):
                installer.commit(proposal)
            if scope.kind == "policy" and proposal.steps:
                _warn_of_permissions(proposal)
    if as_json:
        summary.print_json(proposal, dry_run)
    elif dry_run:
        summary.print_dry_run(proposal)
    elif request.clean_up:
        _print_clean_up(proposal)
    else:
        summary.print_result(proposal, done, _UP_TO_DATE if request.update is None else _NO_UPDATE)
    if request.clean_up:
        _warn_of_leftovers(proposal)
    else:
        summary.warn_of_kept_files(proposal)
    if not dry_run and (named := [*targets, *proposal.requested]):
        _warn_of_local_settings(scope, named)
    return proposal


def _warn_of_local_settings(scope: Scope, targets: Sequence[str]) -> None:
    """The change has no effect for this user where their --local settings override it."""
    from hookpm.project import local

    if own := local.read(scope):
        project = installed(scope)
        names = [project.installed_name(target.partition(":")[0]) for target in targets]
        for warning in local.overrides(project, own, names):
            output.warn(warning)


def _print_clean_up(proposal: Proposal) -> None:
    project, manifest = proposal.project, proposal.project.scope.manifest
    summary.print_result(proposal, "", "no packages are installed.")
    if manifest.exists():
        reason = "is a link" if manifest.is_symlink() else "has your own settings or comments"
        output.say(f"\nKept {project.label(manifest)}, because it {reason}.")


def _warn_of_leftovers(proposal: Proposal) -> None:
    """Warn of the files that `uninstall --all` kept. Without a manifest, `install` cannot help."""
    project, difference = proposal.project, proposal.difference
    hint = Hint("To remove it, run", "uninstall --all --force").render(project.scope.kind)
    for path in difference.extra:
        output.warn(f"Kept {project.label(path)}, which was written or edited by hand. {hint}")


def _warn_of_permissions(proposal: Proposal) -> None:
    """hookpm keeps the permissions of the system files and folders that were already there."""
    from hookpm.diagnose.policy_reach import permission_problems

    scope = proposal.project.scope
    for name in proposal.manifest.hosts:
        for problem in permission_problems(Environment(scope.base), scope, HOSTS[name]):
            output.warn(f"{problem.file}: {problem.message} {problem.remedy}")


def _say_waiting(text: str) -> None:
    output.say(text, err=True)


def review_code(
    proposal: Proposal,
    request: Request,
    *,
    dry_run: bool,
    yes: bool,
    err: bool,
    verb: str = "Install",
    skip: Container[str] = (),
) -> None:
    """Show the new code, and raise unless the user accepts it or no confirmation is needed.

    `skip` names the packages of which nothing will run.
    """
    from hookpm.install.review import check_credentials, reviews

    if not request.new_package:  # `adopt` only moves hooks that are already in this scope.
        check_credentials(proposal)
    found = [review for review in reviews(proposal, _lint) if review.release.name not in skip]
    for review in found:
        if not dry_run:  # A dry run prints the diff of every file at its end instead.
            _show_code(review, err)
        _show_facts(review, err)
    for review in found:
        review.check_runnable()
    for item in proposal.installing:
        if item.release.name not in skip:
            summary.warn_of_missing_programs(item)
    names = [review.release.name for review in found if review.needs_consent]
    if dry_run or yes or not names:
        return
    show_all = "--dry-run" if verb == "Install" else "the --dry-run of install or update"
    if not sys.stdin.isatty():
        raise HookpmError(
            f"{verb}ing {', '.join(names)} requires confirmation, but stdin is not a terminal.",
            f"Review the code with {show_all}, then add --yes to confirm.",
        )
    if not typer.confirm(f"This code will run with your permissions. {verb} it?", err=True):
        raise HookpmError("Cancelled. Nothing was changed.", f"Use {show_all} to see every change.")


def _lint(tree: Tree, package: Package, origin: str) -> list[Problem]:
    """Lint a package. The linter is slow to import, and built-in packages do not need it."""
    from hookpm.diagnose.lint.package import lint_package

    return lint_package(tree, package, origin)


def _show_code(review: "Review", err: bool) -> None:
    shown = review.diff if review.previous else review.diff[:MAX_NEW_CODE_LINES]
    output.diff(shown, err=err)
    if hidden := len(review.diff) - len(shown):
        output.say(f"... and {hidden:,} more lines (--dry-run shows all).", "yellow", err=err)


def _general_differences(package: Package) -> list[str]:
    """Return what holds for any hook that was written for another host, whatever its code does."""
    hooks = [hook for hook in package.hooks if hook.translate and not hook.is_run_by_host]
    notes = ["hooks run one at a time, from the project's root"] if hooks else []
    if any(hook.fails_open for hook in hooks):
        notes.append("a guard that times out denies the call")
    return notes


def _show_facts(review: "Review", err: bool) -> None:
    release, package, previous = review.release, review.package, review.previous
    version = summary.version_change(previous, release)
    commit = f" at {release.source.commit[:12]}" if release.source.commit else ""
    origin = str(release.source)
    if release.source.registry and release.source.git:
        origin += f" ({release.source.git})"
    output.say(f"\n{release.name} {version}, from {origin}{commit}", bold=True, err=err)
    lines = [package.description] if package.description and not previous else []
    for hook in package.hooks:
        lines.append(f"{when(hook)}: {hook.action}")
        if hook.bash and hook.powershell:
            lines.append(f"  in PowerShell: {hook.powershell}")
        if "input" in hook.claude_entry:
            lines.append(f"  with the input: {hook.claude_entry['input']}")
    lines += [f"Sets: {line}" for line in presets.describe(package)]
    facts = {
        "New events": review.events if previous else (),
        "New capabilities" if previous else "Capabilities": review.powers,
        "Scripts": [output.brief(review.scripts, MAX_LISTED)] if review.scripts else (),
        "Requires": package.requires,
        "Not installed": package.left_out,
        "Unlike a native install": _general_differences(package),
        "Size": [output.package_size(len(review.tree), trees.total_bytes(review.tree))],
    }
    lines += [f"{label}: {'; '.join(items)}" for label, items in facts.items() if items]
    if ignored := trees.ignored(review.tree):
        lines.append(f"Ignored by git: {output.brief(ignored)}")
    output.say("".join(f"  {line}\n" for line in lines), err=err)
    output.problems(review.problems, err=err, limit=MAX_LISTED)
    for note in review.differences:
        output.warn(f"{release.name}:{note}")

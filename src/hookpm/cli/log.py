"""`hookpm log`."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import decisions, options, output
from hookpm.system import git

if TYPE_CHECKING:
    from hookpm.diagnose.decisions import Decision, Total
    from hookpm.project.installed import Project

DEFAULT_LIMIT = 50
NATIVE_NOTE = "Copilot runs an enforced command or HTTP hook itself, so hookpm does not see those."


class Grouping(StrEnum):
    RULE = "rule"
    PACKAGE = "package"


def log(
    since: decisions.Since = None,
    denied: Annotated[
        bool, typer.Option("--denied", help="Show only denials and blocks, enforced or not.")
    ] = False,
    by: Annotated[
        Grouping | None, typer.Option(help="Count the decisions of each rule or package.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            "-n",
            min=1,
            metavar="N",
            help=f"Show the last N decisions. The default is {DEFAULT_LIMIT}, or all with --json.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show what the hooks have decided in this checkout: objections, failures and slow hooks.

    \b
    Examples:
    hookpm log
    hookpm log --denied --since 12h
    hookpm log --by rule --since 7d
    """
    from hookpm.diagnose.decisions import totals
    from hookpm.diagnose.history import History

    if by and limit:
        raise typer.BadParameter("--limit cannot be combined with --by.")
    history = History(checkout_root(), decisions.start_time(since))
    found: Iterable[Decision] = history
    if denied:
        found = (each for each in history if each.decision in ("deny", "block"))
    if by and as_json:
        output.emit_json(by=by, totals=totals(found, by_rule=by is Grouping.RULE))
    elif as_json:
        decisions.emit_json(deque(found, limit) if limit else found)
    else:
        if by:
            has_any = _show_totals(totals(found, by_rule=by is Grouping.RULE), by)
        else:
            has_any = _show_last(found, limit or DEFAULT_LIMIT)
        if not has_any and (since or denied):
            output.say("No recorded decision matches.")
        elif not has_any:
            output.say("No objection, failure or slow hook is recorded for this checkout.")
            output.say(NATIVE_NOTE)
        if not has_any:
            warn_of_old_runtimes(checkout_root())
    if history.damaged:
        output.warn(f"Skipped {output.count(history.damaged, 'damaged line')} of the history.")


def checkout_root() -> Path:
    """Outside a repository, a user's hooks keep their history by the agent's folder."""
    return git.find_root(Path.cwd()) or Path.cwd()


def warn_of_old_runtimes(root: Path) -> None:
    """An empty history proves nothing where the hooks run on a runtime that keeps none."""
    from hookpm.errors import Hint
    from hookpm.install.runtime_support import keeps_history
    from hookpm.model import RUNTIME

    for project in projects_at(root):
        if RUNTIME in project.trees and not keeps_history(project.trees[RUNTIME]):
            kind = project.scope.kind
            advice = Hint("To update it, run", f"update {RUNTIME}").render(kind)
            output.warn(f"The {kind} hooks' {RUNTIME} is too old to record anything. {advice}")


def projects_at(root: Path) -> Iterator["Project"]:
    """Yield each scope whose hooks run in a checkout."""
    from hookpm.errors import HookpmError
    from hookpm.project import scopes
    from hookpm.project.installed import installed

    for scope in (scopes.repository_at(root), scopes.user(), scopes.policy()):
        try:
            yield installed(scope)
        except (HookpmError, OSError):
            continue  # A damaged manifest must not keep the user from allowing its repair.


def _show_last(found: Iterable["Decision"], limit: int) -> bool:
    last = deque(enumerate(found, 1), limit)
    if not last:
        return False
    decisions.table([each for _, each in last])
    if (total := last[-1][0]) > limit:
        output.say(f"\nThese are the last {limit:,} of {total:,}. For more, add --limit or --by.")
    return True


def _show_totals(found: list["Total"], by: Grouping) -> bool:
    if not found:
        return False
    headings = ("Fired", "Report-only", "Overruled", "Failed", "Slow", "Longest", "Last")
    rows = [
        [
            _name(total),
            *(f"{n:,}" for n in (total.fired, total.report_only, total.overruled)),
            *(f"{n:,}" for n in (total.failed, total.slow)),
            decisions.duration(total.longest),
            decisions.local_time(total.last),
        ]
        for total in found
    ]
    output.table((by.title(), *headings), rows)
    most = max(found, key=lambda total: total.overruled)
    if most.overruled:
        output.say(
            f"\nMost often overruled: {_name(most)} ({most.allowed:,} by `hookpm allow`, "
            f"{most.approved:,} by a yes to its question)."
        )
    return True


def _name(total: "Total") -> str:
    return f"{total.package} {total.rule or ''}".strip()

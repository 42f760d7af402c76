"""`hookpm replay`."""

from collections import Counter, deque
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import decisions, options, output
from hookpm.errors import Hint, HookpmError, command_line
from hookpm.model import Scope

if TYPE_CHECKING:
    from hookpm.diagnose.decisions import Decision
    from hookpm.install.request import Proposal, Request
    from hookpm.replay.engine import Results
    from hookpm.replay.guards import Guards
    from hookpm.replay.transcripts.project import Transcripts

DEFAULT_LIMIT = 20
DISK_NOTE = (
    "The guards saw today's disk and each call on its own, so a verdict that depends on files, "
    "git or earlier calls may differ from the one at the time. No call was executed."
)


def replay(
    specs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SPEC]...",
            help="Packages to try, as for `hookpm install`. With --update, installed packages.",
        ),
    ] = None,
    since: decisions.Since = "30d",
    update: Annotated[
        bool, typer.Option("--update", help="Try the versions that `hookpm update` would install.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            "-n",
            min=1,
            metavar="N",
            help=f"Show the last N verdicts. The default is {DEFAULT_LIMIT}, or all with --json.",
        ),
    ] = None,
    user: options.User = False,
    offline: options.Offline = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Show what the guards would have said to this project's past agent calls.

    The calls come from the transcripts of Copilot CLI, Claude Code, Codex and Gemini CLI. None is
    executed, and nothing is installed. With a SPEC, --update or an edited hookpm.toml, only the
    verdicts that would change are shown.

    \b
    Examples:
    hookpm replay
    hookpm replay guard-git --since 7d
    hookpm replay --update
    """
    from hookpm.install.request import Request
    from hookpm.replay import engine, guards
    from hookpm.replay.transcripts.project import Transcripts
    from hookpm.system import git
    from hookpm_runtime import local

    start, names = decisions.start_time(since), specs or ()
    if not (root := git.find_root(Path.cwd())):
        raise HookpmError(
            f"{Path.cwd()} is not in a git repository.",
            "Run this command in the repository whose agent calls you want to replay.",
        )
    scope = options.scope(user)
    request = Request(
        specs=() if update else names,
        update=names if update else None,
        reread_folders=True,
        offline=offline,
        force=True,  # Nothing is written, so a file that was edited by hand is no obstacle.
    )
    proposal = _propose(scope, request)
    installed, planned = guards.installed(proposal.project), guards.planned(proposal.plan)
    compares = bool(names) or update or not planned.judges_like(installed)
    packages = proposal.plan.packages
    idle = [name for name in proposal.requested if not planned.involves(name, packages)]
    if idle and len(idle) == len(proposal.requested):
        raise HookpmError(
            f"Nothing of {', '.join(idle)} can be replayed, because a replay runs only the guards "
            "of preToolUse that are Python handlers.",
            "To see what it does to new calls, install it with --report-only and read the log.",
        )
    if not (planned.steps or installed.steps):
        _warn_of_guards(planned.left_out)
        raise HookpmError(
            f"The {scope.kind} scope {'would have' if compares else 'has'} no guard to replay.",
            Hint("To try one without installing it, run", "replay guard-dangerous"),
        )
    _review(proposal, request, planned, yes=yes)
    if not user:
        settings, notices = local.read(str(root)), list[str]()
        installed, planned = (
            installed.with_local(settings, []),
            planned.with_local(settings, notices),
        )
        for notice in notices:
            output.warn(notice)
    transcripts = Transcripts(root, start)
    with output.progress("Replaying") as progress:
        results = engine.replay(transcripts, planned, installed if compares else None, progress)
    with closing(results):
        left_out = dict.fromkeys(idle, "it has no guard that is a Python handler")
        left_out |= {**installed.left_out, **planned.left_out, **results.failures}
        left_out |= guards.of_other_scopes(scope, root)
        if as_json:
            _emit_json(results, transcripts, left_out, compares, limit)
        else:
            _show(results, transcripts, proposal, compares, limit or DEFAULT_LIMIT, left_out)
        _warn_of_guards(left_out)
        _warn_of_transcripts(results, transcripts)
    if results.failures:
        raise HookpmError(
            f"{', '.join(results.failures)} cannot be loaded, and so would fail on every call.",
            "Repair the package, or choose another version of it.",
        )


def _propose(scope: Scope, request: "Request") -> "Proposal":
    """Resolve the request as `install` would."""
    from hookpm.install.request import prepare
    from hookpm.policy import enforcement

    if not (scope.manifest.exists() or request.specs):
        hint = Hint("To try a guard without installing it, run", "replay guard-dangerous")
        raise HookpmError(f"The {scope.kind} scope has no hookpm.toml.", hint)
    with output.progress("Resolving") as progress:
        proposal = prepare(scope, request, enforcement, progress)
    for warning in proposal.warnings:
        output.warn(warning)
    return proposal


def _review(proposal: "Proposal", request: "Request", planned: "Guards", *, yes: bool) -> None:
    """Have the user accept the new code that will run, and the new presets that configure it."""
    from hookpm.cli.changes import review_code

    unused = [
        item.release.name
        for item in proposal.installing
        if planned.trees.keys().isdisjoint([item.release.name, *item.package.presets])
    ]
    if len(unused) < len(proposal.installing):
        review_code(proposal, request, dry_run=False, yes=yes, err=True, verb="Replay", skip=unused)


def _emit_json(
    results: "Results",
    transcripts: "Transcripts",
    left_out: dict[str, str],
    compares: bool,
    limit: int | None,
) -> None:
    rows = ((*each.decision, each.previous) for each in results)
    decisions.emit_json(
        deque(rows, limit) if limit else rows,
        "previous",
        changes_only=compares,
        calls=results.calls().total(),
        hosts=results.calls(),
        transcripts=transcripts.files,
        skipped=_skipped(results, transcripts),
        unplaced=transcripts.unplaced_calls.total(),
        unreadable=[str(path) for path in transcripts.unreadable],
        not_replayed=left_out,
        note=DISK_NOTE,
    )


def _show(
    results: "Results",
    transcripts: "Transcripts",
    proposal: "Proposal",
    compares: bool,
    limit: int,
    left_out: dict[str, str],
) -> None:
    from hookpm.hosts.table import HOSTS
    from hookpm.replay.verdicts import verdict
    from hookpm_runtime.decisions import timestamp

    calls, start = results.calls(), decisions.local_time(timestamp(transcripts.since))
    if not calls:
        output.say(f"Found no agent calls in this project since {start}. Looked in:")
        for host, folder in transcripts.folders.items():
            output.say(f"  {HOSTS[host].title}: {folder}")
        return
    shares = ", ".join(f"{HOSTS[host].title} {count:,}" for host, count in calls.most_common())
    output.say(f"Replayed {output.count(calls.total(), 'call')} since {start} ({shares}).\n")
    totals: Counter[tuple[str, str]] = Counter()
    last: deque[Decision] = deque(maxlen=limit)
    for each, previous in results:
        words = verdict(each.decision, each.enforced)
        words = f"{previous} -> {words}" if previous else words
        totals[words, f"{each.package} {each.rule}"] += 1
        last.append(each._replace(decision=words, enforced=True))
    if last:
        decisions.table(last)
        if totals.total() > limit:
            output.say(f"These are the last {limit:,}. For more, add --limit or --json.")
        output.say()
        rows = [(f"{count:,}", *key) for key, count in totals.most_common()]
        output.table(("Calls", "Decision", "Rule"), rows)
        output.say()
    if compares:
        changed = output.count(totals.total(), "verdict") if last else "No verdict"
        headline = f"{changed} would change from what the installed guards say"
    else:
        headline = f"The guards had {output.count(totals.total(), 'objection')}"
    if left_out:
        headline += f", but {output.brief(list(left_out), 1)} could not be replayed"
    output.say(f"{headline}.", bold=True)
    output.paragraph(DISK_NOTE, indent="")
    if unguarded := [host for host in calls if host not in proposal.manifest.hosts]:
        command = command_line(f"host add {' '.join(unguarded)}", proposal.plan.scope.kind)
        titles = " or ".join(HOSTS[host].title for host in unguarded)
        output.warn(f"These guards are not set up for {titles}. To change that, run `{command}`.")


def _skipped(results: "Results", transcripts: "Transcripts") -> int:
    return transcripts.unknown_lines.total() + results.calls(malformed=True).total()


def _warn_of_guards(left_out: dict[str, str]) -> None:
    for name, why in left_out.items():
        output.warn(f"Could not replay {name}: {why}.")


def _warn_of_transcripts(results: "Results", transcripts: "Transcripts") -> None:
    if skipped := _skipped(results, transcripts):
        files = [str(path) for path, _ in transcripts.unknown_lines.most_common()]
        place = f", in {output.brief(files, 1)}" if files else ""
        output.warn(f"Skipped {output.count(skipped, 'transcript line')} of unknown shape{place}.")
    if unplaced := transcripts.unplaced_calls:
        files = [str(path) for path, _ in unplaced.most_common()]
        output.warn(
            f"Skipped {output.count(unplaced.total(), 'call')} that may be this project's, because "
            f"no folder is recorded in {output.brief(files, 1)}."
        )
    for path, why in transcripts.unreadable.items():
        output.warn(f"Could not read {path}: {why}.")

"""`hookpm order`."""

import shutil
import textwrap
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hookpm.cli import options, output
from hookpm.hosts.table import HOSTS, find_host
from hookpm.system.text import printable

if TYPE_CHECKING:
    from hookpm.diagnose.order import Report
    from hookpm.discovery.inventory import DiscoveredHook

HostOption = Annotated[str, typer.Option("--host", help=f"The host: {', '.join(HOSTS)}.")]


def order(
    event: Annotated[str | None, typer.Argument(help="Show only the hooks on this event.")] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Exit with code 1 on a policy violation, or on a conflict that hookpm.toml "
            "does not list in accept-conflicts.",
        ),
    ] = False,
    tool: Annotated[
        str | None,
        typer.Option(help="Show only the hooks for one tool (bash) or one kind of tool (shell)."),
    ] = None,
    cloud: Annotated[
        bool,
        typer.Option(
            "--cloud", help="Show the hooks that would run in Copilot's or Cursor's cloud agent."
        ),
    ] = False,
    host: HostOption = "copilot",
    as_json: options.Json = False,
) -> None:
    """Show all hooks in the order in which they run, and any conflicts.

    \b
    Examples:
    hookpm order
    hookpm order preToolUse --tool bash
    hookpm order --check --host claude
    """
    from hookpm.diagnose.order import report

    with output.progress("Reading hooks"):
        result = report(Path.cwd(), find_host(host), event, tool, cloud=cloud, with_gaps=True)
    if as_json:
        _emit_json(result)
    else:
        _show_hooks(result, filtered=bool(event or tool))
        _show_findings(result)
    unaccepted = any(not conflict.accepted for conflict in result.conflicts)
    if check and (unaccepted or result.policy_problems):
        raise typer.Exit(1)


def hook_as_json(hook: "DiscoveredHook") -> dict[str, Any]:
    return {
        "event": hook.event,
        "scope": hook.scope,
        "file": hook.file,
        "package": hook.package or None,
        "command": hook.command,
        "runs": not hook.skipped,
        "reason": hook.skipped.reason if hook.skipped else None,
        "id": hook.id or None,
        "line": hook.line,
        "matcher": hook.matcher,
        "timeout": hook.seconds,
        "stage": hook.step.get("stage"),
        "report_only": "report_only" in hook.step,
        "local": "local" in hook.step,
    }


def say_wrapped(text: str, indent: int, colour: str | None = None, *, err: bool = False) -> None:
    width, margin = max(shutil.get_terminal_size().columns, 40), " " * indent
    lines = textwrap.wrap(text, width - indent, break_long_words=False, break_on_hyphens=False)
    output.say("\n".join(margin + line for line in lines), colour, err=err)


def shorten(text: str, indent: int) -> str:
    """Fit text on one line by cutting out its middle. The end often names the script."""
    width = max(shutil.get_terminal_size().columns, 40) - indent
    line = " ".join(printable(text).split())
    if len(line) <= width:
        return line
    head = width // 3
    tail = width - head - len("...")
    return f"{line[:head]}...{line[-tail:]}"


def _emit_json(result: "Report") -> None:
    conflicts = [
        {
            "id": conflict.id,
            "code": conflict.code,
            "event": conflict.hook.event,
            "message": conflict.message,
            "remedy": conflict.remedy,
            "accepted": conflict.accepted,
            "hooks": [hook_as_json(hook) for hook in (conflict.other, conflict.hook) if hook],
        }
        for conflict in result.conflicts
    ]
    output.emit_json(
        host=result.inventory.host.name,
        parallel=result.inventory.host.runs_in_parallel,
        hooks=[hook_as_json(hook) for hook in result.hooks],
        conflicts=conflicts,
        problems=result.problems,
        policy_gaps=result.policy_gaps,
        notes=result.notes,
    )


def _show_hooks(result: "Report", *, filtered: bool) -> None:
    host = result.inventory.host
    if not result.hooks:
        output.say(f"{host.title} has no {'matching ' if filtered else ''}hooks here.")
    for n, (event, hooks) in enumerate(groupby(result.hooks, lambda hook: hook.event)):
        if n:
            output.say()
        key = host.dialect.events.get(event, event)
        output.say(event if key == event else f"{event} ({key})", bold=True)
        position = 0
        for source, group in groupby(hooks, lambda hook: hook.registration.source):
            plugin = f" {source.plugin}" if source.plugin else ""
            output.say(f"  {source.scope}{plugin}: {source.parsed.file}", "cyan")
            for skip, with_same_skip in groupby(group, lambda hook: hook.skipped):
                for hook in with_same_skip:
                    if not skip:
                        position += 1
                    _show_hook(hook, "-" if skip else f"{position}.")
                if skip:
                    say_wrapped(f"Does not run: {skip.reason} {skip.remedy}", 8, "yellow")


def _show_hook(hook: "DiscoveredHook", mark: str) -> None:
    matcher = f"for {hook.matcher}" if hook.matcher else None
    if condition := hook.step.get("condition"):
        matcher = f"if {condition}"
    limit = "in the background" if "background" in hook.step else f"timeout {hook.seconds:g} s"
    facts = [hook.step.get("stage"), matcher, limit]
    details = f"  [{shorten(', '.join(filter(None, facts)), 40)}]"
    details += "".join(f" [{text}]" for text in hook.adjustments)
    title = shorten(hook.id or hook.command, 8)
    fits = 8 + len(title) + len(details) <= shutil.get_terminal_size().columns
    output.say(f"{mark:>7} {title}{details if fits else ''}")
    if not fits:
        output.say(" " * 6 + details)
    if hook.id and hook.command and "handler" not in hook.step:
        output.say(" " * 8 + shorten(hook.command, 8))


def _show_findings(result: "Report") -> None:
    from hookpm.diagnose.order import how_to_accept

    for conflict in result.conflicts:
        state, colour = ("Accepted conflict", None) if conflict.accepted else ("Conflict", "red")
        output.say(f"\n{state} on {conflict.hook.event}: {conflict.code}", colour, bold=True)
        say_wrapped(conflict.message, 2)
        if not conflict.accepted:
            instruction, line = how_to_accept(conflict, result)
            say_wrapped(f"{conflict.remedy} {instruction}", 2, "cyan")
            if line:
                output.say(f"    {line}")
    for problem in (*result.problems, *result.policy_gaps):
        output.say(f"\n{problem.place}: {problem.code}", "red", bold=True)
        say_wrapped(f"{problem.message} {problem.remedy}", 2)
    notes = list(result.notes)
    if result.conflicts and not result.may_accept:
        notes.append("The administrator's policy.toml does not allow accepting conflicts.")
    if notes:
        output.say()
    for note in notes:
        say_wrapped(note, 0)

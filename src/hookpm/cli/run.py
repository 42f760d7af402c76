"""`hookpm run`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hookpm.cli import options, output
from hookpm.cli.order import HostOption, hook_as_json, say_wrapped, shorten
from hookpm.hosts.table import find_host

if TYPE_CHECKING:
    from hookpm.diagnose.simulate import Invocation, InvocationResult, Simulation, StepTrace
    from hookpm_runtime.dialects.base import Verdict

SHOWN_LINES = 10  # The most lines to show of one answer or stderr.
_OUTCOMES: dict[str, tuple[str, str | None]] = {
    "deny": ("denied", "red"),
    "block": ("blocked", "red"),
    "ask": ("the user is asked (denied in a non-interactive session)", "yellow"),
    "allow": ("allowed without a permission prompt", "yellow"),
    "retry": ("retried", None),
    "skip": ("skipped", None),
    "abort": ("aborted", None),
    "none": ("no objection", "green"),
}


def _payload_option(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(
        help=help,
        metavar=metavar,
        rich_help_panel="Describe the event (instead of piping in a JSON payload)",
    )


def run(
    event: Annotated[str, typer.Argument(help="The event to simulate, such as preToolUse.")],
    command: Annotated[str | None, _payload_option("Simulate running this shell command.")] = None,
    edit: Annotated[str | None, _payload_option("Simulate writing this file.", "PATH")] = None,
    content: Annotated[str | None, _payload_option("The content that --edit writes.")] = None,
    read: Annotated[str | None, _payload_option("Simulate reading this file.", "PATH")] = None,
    tool: Annotated[str | None, _payload_option("Simulate calling any other tool.", "NAME")] = None,
    args: Annotated[str | None, _payload_option("The arguments for --tool.", "JSON")] = None,
    prompt: Annotated[str | None, _payload_option("The user's prompt.")] = None,
    result: Annotated[str | None, _payload_option("The tool's result.")] = None,
    error: Annotated[str | None, _payload_option("The error message of a failed call.")] = None,
    host: HostOption = "copilot",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the hooks without running them.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Simulate an event, and show each hook's answer and the outcome.

    The hooks run with your permissions. The simulated tool call is never executed.

    \b
    Examples:
    hookpm run preToolUse --command 'git push -f'
    hookpm run postToolUse --edit app.py --result done
    hookpm run preToolUse < payload.json
    """
    from hookpm.diagnose.pending import pending_changes
    from hookpm.diagnose.simulate import prepare
    from hookpm.discovery.inventory import Inventory
    from hookpm.hosts.environment import Environment

    if sum(value is not None for value in (command, edit, read, tool)) > 1:
        raise typer.BadParameter("Use only one of --command, --edit, --read and --tool.")
    if (content is not None and edit is None) or (args is not None and tool is None):
        raise typer.BadParameter("--content requires --edit, and --args requires --tool.")
    given = {"command": command, "edit": edit, "content": content, "read": read, "tool": tool}
    given |= {"args": _parse_args(args), "prompt": prompt, "result": result, "error": error}
    shortcuts = {key: value for key, value in given.items() if value is not None}
    piped = not shortcuts and sys.stdin is not None and not sys.stdin.isatty()
    with output.progress("Waiting for a payload on stdin"):
        payload = sys.stdin.buffer.read() if piped else b""
    simulation = prepare(
        Inventory(find_host(host), Environment(Path.cwd())), event, payload, shortcuts
    )
    for warning in pending_changes(Path.cwd()):
        output.warn(warning)
    _show_plan(simulation, dry_run, err=as_json or not dry_run)
    results = [] if dry_run else _run_hooks(simulation, show=not as_json)
    if as_json:
        _emit_json(simulation, results, dry_run)
    elif not dry_run:
        _show_outcome(simulation, results)


def _run_hooks(simulation: "Simulation", *, show: bool) -> list["InvocationResult"]:
    """Run the hooks until the host would stop. With `show`, print each result as it arrives."""
    results = []
    pending = simulation.run()
    for n, invocation in enumerate(simulation.invocations, 1):
        with output.progress(f"Waiting for {invocation.hooks[0].name}"):
            result = next(pending, None)
        if result:
            results.append(result)
        if show:
            _show_result(simulation, n, invocation, result)
    return results


def _parse_args(text: str | None) -> Any:
    """Return the JSON object in the value of `--args`, if that option was given."""
    if text is None:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise typer.BadParameter("""--args takes a JSON object, such as '{"url": "..."}'.""")
    return value


def _show_plan(simulation: "Simulation", dry_run: bool, *, err: bool) -> None:
    event, title = simulation.event, simulation.inventory.host.title
    what = f"{event.name} for {event.tool}" if event.tool else event.name
    if simulation.invocations:
        verb = "Would run" if dry_run else "Running"
        output.say(f"{verb} the hooks that {title} runs on {what}:", bold=True, err=err)
    else:
        output.say(f"{title} runs no hooks on {what}.", err=err)
    for n, invocation in enumerate(simulation.invocations, 1):
        output.say(
            f"{n:>3}. {invocation.hooks[0].scope}: {invocation.hooks[0].file}", "cyan", err=err
        )
        for hook in invocation.hooks:
            facts = ", ".join([hook.command, *hook.adjustments])
            say_wrapped(f"{hook.id} ({facts})" if hook.id else hook.command, 5, err=err)
    for hook in simulation.not_run:
        reason = hook.skipped.reason if hook.skipped else "Only the real host can run it."
        say_wrapped(f"Not run: {hook.name}. {reason}", 2, "yellow", err=err)
    if not dry_run:
        output.say(err=err)


def _show_result(
    simulation: "Simulation", n: int, invocation: "Invocation", result: "InvocationResult | None"
) -> None:
    first = invocation.hooks[0]
    title = "hookpm's runtime" if first.in_runtime else first.id or first.command
    if result is None:
        output.say(f"{n:>3}. {shorten(title, 20)}  [not reached]")
        return
    reply = result.reply
    status = "no answer" if reply.code is None else f"exit {reply.code}"
    facts = f"  [{result.seconds * 1e3:.0f} ms, {status}]"
    output.say(f"{n:>3}. {shorten(title, 5 + len(facts))}{facts}", bold=True)
    for step in result.steps:
        output.say(f"     {step.id}  [{step.seconds * 1e3:.0f} ms]")
        if step.unenforced:
            _show_text("report-only", _would(step), 7, "yellow")
        else:
            _show_verdict(step.verdict, 7)
    if not result.steps:
        for message in simulation.inventory.host.dialect.user_messages(reply.stdout):
            _show_text("message", message, 5)
        _show_verdict(result.verdict, 5)
    _show_text("stderr", reply.stderr.strip(), 5)


def _would(step: "StepTrace") -> str:
    from hookpm_runtime.decisions import effect

    would = f"would {effect(step.unenforced, is_masker=step.is_masker)}"
    reason = step.unenforced.reason or step.unenforced.halt
    return f"{would}: {reason}" if reason else would


def _show_verdict(verdict: "Verdict", indent: int) -> None:
    decision = _verdict_fields(verdict)["decision"]
    if decision != "none" or not verdict.answer:
        reason = f": {verdict.answer.reason}" if verdict.answer.reason else ""
        label = "no objection" if decision == "none" else decision
        _show_text("", label + reason, indent, _OUTCOMES.get(decision, ("", None))[1])
    _show_changes(verdict, indent)
    _show_text("note", verdict.note, indent, "yellow")


def _show_changes(verdict: "Verdict", indent: int) -> None:
    answer = verdict.answer
    if answer.args is not None:
        _show_text("new arguments", json.dumps(answer.args, ensure_ascii=False), indent)
    for label, text in (("new prompt", answer.prompt), ("new result", answer.result)):
        if text is not None:
            _show_text(label, text or "(empty)", indent)
    _show_text("context", answer.context, indent)


def _show_text(label: str, text: str, indent: int, colour: str | None = None) -> None:
    if not text:
        return
    lines = [line for line in (f"{label}: {text}" if label else text).splitlines() if line.strip()]
    for line in lines[:SHOWN_LINES]:
        say_wrapped(line if len(line) < 1000 else f"{line[:1000]}...", indent, colour)
    if len(lines) > SHOWN_LINES:
        say_wrapped(f"... and {len(lines) - SHOWN_LINES:,} more lines (--json shows all).", indent)


def _show_outcome(simulation: "Simulation", results: list["InvocationResult"]) -> None:
    outcome = simulation.outcome
    words, colour = _OUTCOMES[_verdict_fields(outcome)["decision"]]
    if results:
        output.say()
    output.say(f"Outcome: {words}", colour, bold=True)
    _show_text("reason", outcome.answer.reason, 2)
    _show_changes(outcome, 2)


def _verdict_fields(verdict: "Verdict") -> dict[str, Any]:
    answer = verdict.answer
    return {
        "decision": answer.decision or ("allow" if verdict.allows else "none"),
        "reason": answer.reason,
        "context": answer.context,
        "args": answer.args,
        "prompt": answer.prompt,
        "result": answer.result,
        "note": verdict.note,
    }


def _emit_json(simulation: "Simulation", results: list["InvocationResult"], dry_run: bool) -> None:
    from hookpm_runtime.dialects.base import Verdict

    reports: list[dict[str, Any]] = [
        {
            "ran": True,
            "seconds": round(result.seconds, 4),
            "exit_code": result.reply.code,
            "stdout": result.reply.stdout,
            "stderr": result.reply.stderr,
            "answer": _verdict_fields(result.verdict),
            "steps": [
                {
                    "id": step.id,
                    "seconds": round(step.seconds, 4),
                    "answer": _verdict_fields(step.verdict),
                    "unenforced": _verdict_fields(Verdict(step.unenforced))
                    if step.unenforced
                    else None,
                }
                for step in result.steps
            ],
        }
        for result in results
    ]
    reports += [{"ran": False} for _ in simulation.invocations[len(results) :]]
    entries = [
        {"hooks": [hook_as_json(hook) for hook in invocation.hooks], **report}
        for invocation, report in zip(simulation.invocations, reports, strict=True)
    ]
    output.emit_json(
        event=simulation.event.name,
        payload=simulation.event.raw,
        entries=entries,
        outcome=None if dry_run else _verdict_fields(simulation.outcome),
    )

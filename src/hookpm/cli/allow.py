"""`hookpm allow`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from hookpm.cli import decisions, options, output, terminal
from hookpm.cli.log import NATIVE_NOTE, checkout_root, projects_at, warn_of_old_runtimes
from hookpm.errors import HookpmError
from hookpm.system.text import unambiguous

_TIME_UNITS = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def allow(yes: options.Yes = False, dry_run: options.DryRun = False) -> None:
    """Let this checkout's last denied call through once, within ten minutes.

    This needs a terminal of your own, also with --yes.

    \b
    Examples:
    hookpm allow
    hookpm allow --dry-run
    """
    from hookpm_runtime import exemptions

    if not dry_run:
        terminal.require_user("`hookpm allow`")
    root = str(checkout_root())
    denial = exemptions.last_denial(root)
    if denial is None:
        warn_of_old_runtimes(Path(root))
        raise HookpmError(
            f"No denied call is recorded for {root}.",
            f"Run this in the checkout where the agent works. {NATIVE_NOTE}",
        )
    _show(denial)
    for objection in denial["objections"]:
        if objection["obstacle"]:
            raise HookpmError(
                f"{objection['hook']} cannot be overruled, because {objection['obstacle']}.",
                "Run the call yourself, or ask whoever maintains the rule to change it.",
            )
    if denial["unseen"]:
        raise HookpmError(
            f"This call cannot be allowed, because you cannot see all of it: {denial['unseen']}.",
            "Run it yourself, or have the agent make a shorter call with no credential in it.",
        )
    if unrecorded := _unrecorded_hooks(Path(root)):
        output.warn(
            f"The agent runs {output.brief(unrecorded)} itself, so hookpm can neither see nor "
            "overrule those denials. After one of them, the call above is an earlier call."
        )
    if dry_run:
        return
    # The start of a long call may have scrolled out of sight.
    lines = denial["call"].count("\n") + 1
    size = f"{output.count(lines, 'line')}, {output.count(len(denial['call']), 'character')}"
    question = f"Let this call ({size}, denied {_age(denial)}) through once?"
    if not yes and not typer.confirm(question, err=True):
        raise HookpmError("Cancelled. The call stays denied.", "To see others, run `hookpm log`.")
    exemptions.grant(root, denial["keys"])
    minutes = exemptions.LIFETIME_SECONDS // 60
    output.say(
        f"Allowed once: the call above, denied {_age(denial)}. "
        f"Ask the agent to make exactly this call again within {minutes} minutes.",
        "green",
    )


def _age(denial: dict[str, Any]) -> str:
    seconds = max(int(time.time() - denial["time"]), 1)
    length, unit = next(each for each in _TIME_UNITS if each[0] <= seconds)
    return f"{output.count(seconds // length, unit)} ago"


def _unrecorded_hooks(root: Path) -> list[str]:
    """Return the installed hooks that can deny a call without hookpm's runtime."""
    from hookpm.project import local
    from hookpm_runtime.events import DENYING_EVENTS

    found = []
    for project in projects_at(root):
        with suppress(HookpmError):  # An invalid setting must not block its own repair either.
            steps = local.out_of_reach(project)
            found += [step.id for step in steps if step.hook.event in DENYING_EVENTS]
    return found


def _show(denial: dict[str, Any]) -> None:
    from hookpm_runtime.decisions import timestamp

    when = f"{_age(denial)} ({decisions.local_time(timestamp(denial['time']))})"
    heading = f"{when}: {denial['host']} called {denial['tool']} in {denial['cwd']}"
    output.say(unambiguous(heading), bold=True)
    # The margin keeps a line of the call from passing for one of hookpm's.
    for line in denial["call"].split("\n"):
        output.say(f"  | {unambiguous(line)}")
    for objection in denial["objections"]:
        rule = f", rule {objection['rule']}" if objection["rule"] else ""
        output.say(f"{objection['hook']} ({objection['scope']}{rule}) objected:", bold=True)
        output.paragraph(objection["reason"])

"""`hookpm allow`."""

from typing import Any

import typer

from hookpm.cli import decisions, options, output, terminal
from hookpm.cli.log import NATIVE_NOTE, checkout_root
from hookpm.errors import HookpmError


def allow(yes: options.Yes = False, dry_run: options.DryRun = False) -> None:
    """Let this checkout's last denied call through once, within ten minutes.

    This needs a terminal of your own, also with --yes.

    \b
    Examples:
    hookpm allow
    hookpm allow --dry-run
    """
    from hookpm_runtime import exemptions
    from hookpm_runtime.decisions import timestamp

    if not dry_run:
        terminal.require_user("`hookpm allow`")
    root = str(checkout_root())
    denial = exemptions.last_denial(root)
    if denial is None:
        raise HookpmError(
            f"No denied call is recorded for {root}.",
            f"Run this in the checkout where the agent works. {NATIVE_NOTE}",
        )
    _show(denial, decisions.local_time(timestamp(denial["time"])))
    for objection in denial["objections"]:
        if objection["obstacle"]:
            raise HookpmError(
                f"{objection['hook']} cannot be overruled, because {objection['obstacle']}.",
                "Run the call yourself, or ask whoever maintains the rule to change it.",
            )
    if dry_run:
        return
    if not yes and not typer.confirm("Let this call through once?", err=True):
        raise HookpmError("Cancelled. The call stays denied.", "To see others, run `hookpm log`.")
    exemptions.grant(root, denial["keys"])
    minutes = exemptions.LIFETIME_SECONDS // 60
    output.say(
        f"Allowed once. Ask the agent to make exactly this call again within {minutes} minutes.",
        "green",
    )


def _show(denial: dict[str, Any], when: str) -> None:
    output.say(f"{when}: {denial['host']} called {denial['tool']} in {denial['cwd']}", bold=True)
    # The margin keeps a line of the call from passing for one of hookpm's.
    for line in denial["call"].split("\n"):
        output.say(f"  | {line}")
    if not denial["is_complete"]:
        output.warn("The call is too long to show in full. All of it would be let through.")
    for objection in denial["objections"]:
        rule = f", rule {objection['rule']}" if objection["rule"] else ""
        output.say(f"{objection['hook']} ({objection['scope']}{rule}) objected:", bold=True)
        output.paragraph(objection["reason"])

"""Denies shell commands that would destroy work, data or infrastructure."""

from __future__ import annotations

from hookkit import shell
from hookkit.command import readable

from guard_dangerous import index
from hookpm_runtime import Answer, Event, ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookkit.command import Command

    from guard_dangerous.rule import Rule


def check(event: Event) -> Answer | None:
    try:
        commands = shell.commands(event)
    except shell.TooComplex as limit:
        return deny(f"guard-dangerous cannot check this command: {limit}. {shell.SPLIT_IT}")
    question = None
    for rule, command in _findings(commands, event):
        names = (rule.id, rule.id.partition(".")[0])
        if any(name in event.config.get("off", ()) for name in names):
            continue
        if event.config.get("allow"):
            from guard_dangerous.team import is_allowed

            if is_allowed(command, event):
                continue
        shown = readable(" ".join([command.name, *_without_secrets(command.args)]), 120)
        reason = f"`{shown}` {rule.why} (guard-dangerous rule {rule.id}). {rule.instead}"
        if not (rule.asks or any(name in event.config.get("ask", ()) for name in names)):
            return deny(f"{reason} If it is really needed, ask the user to run it.")
        question = question or ask(reason)
    return question


def _findings(commands: list[Command], event: Event) -> Iterator[tuple[Rule, Command]]:
    own_rules: list[Rule] = []
    if tables := event.config.get("rules"):
        from guard_dangerous.team import read_rules

        own_rules = read_rules(tables)
    download = None
    for command in commands:
        download = command if command.downloads else download
        for rule in index.rules_for(command):
            if rule.applies(command, event):
                # For an installer, the download is what a reader knows and what a team allows.
                yield rule, download if download and rule.id == "installers.piped" else command
        if own_rules:
            whole = command.whole()  # people write `yarn publish` and `python manage.py migrate`
            yield from ((rule, whole) for rule in own_rules if rule.applies(whole, event))


def _without_secrets(args: list[str]) -> list[str]:
    """Denials end up in logs, so leave out whatever may hold a password."""
    shown = []
    for before, arg in zip(["", *args], args):
        name = arg.partition("=")[0] if "=" in arg else before * before.startswith("-")
        is_secret = (
            name in ("-a", "-p", "-P", "-u", "-H", "--user", "--header")
            or any(word in name.lower() for word in ("pass", "token", "secret", "key", "auth"))
            or (arg.startswith("-p") and len(arg) > 2)
            or ("://" in arg and ("@" in arg or "?" in arg))
        )
        shown.append("…" if is_secret and not (arg.startswith("--") and "=" not in arg) else arg)
    return shown

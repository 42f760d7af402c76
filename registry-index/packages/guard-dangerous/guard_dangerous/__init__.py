"""Stops shell commands that would destroy work, data or infrastructure."""

from __future__ import annotations

from hookkit import journal, shell
from hookkit.command import Command, Line, Scope

from guard_dangerous import calls, index
from hookpm_runtime import Answer, Event, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from guard_dangerous.rule import Rule


def check(event: Event) -> Answer | None:
    if event.kind == "edit" and not event.deletes:
        if journal.is_kept(event):
            calls.note_edit(event)
        return None
    try:
        commands = _commands_in(event)
    except shell.TooComplex as limit:
        reason = f"guard-dangerous cannot check this command: {limit}. {shell.SPLIT_IT}"
        return deny(reason, rule="unchecked")
    # An MCP server may run its commands on any machine.
    answer = _judge(event, commands, looks=not event.remote and event.kind != "mcp")
    if journal.is_kept(event) and not (answer and answer.decision == "deny"):
        calls.note_call(event, commands, shell.root_of(event))
    return answer


def begin_turn(event: Event) -> None:
    if journal.is_kept(event):
        from guard_dangerous.disk import session

        session.begin_turn(event)


def end_turn(event: Event) -> None:
    if journal.is_kept(event):
        journal.append(event, [(calls.STOP, "", "")])


def _commands_in(event: Event) -> list[Command]:
    if event.kind == "mcp":
        from guard_dangerous import mcp

        return mcp.commands_in(event)
    if event.deletes:
        scope = Scope("bash", event.cwd, shell.root_of(event), shell.home_of(event))
        return [Command(["rm", "-r", *event.paths], scope, "", Line())]
    commands = shell.with_scripts(event)
    if event.is_typed:
        from guard_dangerous import typed

        return commands + typed.commands_in(event)
    return commands


def _judge(event: Event, commands: list[Command], looks: bool) -> Answer | None:
    violations = list(_violations(commands, event))
    discards = looks and any(map(index.may_discard, commands))
    looks = discards or (looks and any(map(index.may_destroy_files, commands)))
    if not violations and not looks:
        return None
    from guard_dangerous.verdict import Verdict

    verdict = Verdict(event, violations)
    # The disk cannot change a denial such as that of `rm -rf ~`, and is slow to search there.
    if looks and not verdict.is_final():
        verdict.look_at_disk(commands, discards)
    return verdict.answer()


def load_group(name: str) -> list[Rule]:
    """Import a module of `groups`, and return its rules."""
    rules: list[Rule] = __import__(f"guard_dangerous.groups.{name}", fromlist=["RULES"]).RULES
    return rules


def _violations(commands: list[Command], event: Event) -> Iterator[tuple[Rule, Command]]:
    """Yield each rule that applies, with the command to report."""
    custom_rules: list[Rule] = []
    if tables := event.config.get("rules"):
        from guard_dangerous.settings import read_rules

        custom_rules = read_rules(tables)
    last_download = None
    for command in commands:
        if command.downloads:
            last_download = command
        groups = index.groups_for(command)
        if event.hides_typing and index.may_wait_for_typing(command):
            groups.append("interactive")
        for group in groups:
            if group == "installers" and command.launcher:  # Someone has written this down.
                continue
            # For `curl URL | sh`, users recognise and allow the download rather than the shell.
            reported = last_download if group == "installers" and last_download else command
            for rule in load_group(group):
                if rule.applies(command, event):
                    yield rule, reported
        # A team's rule may steer the agent to a script that runs the very command.
        for rule in [] if command.launcher else custom_rules:
            # A custom rule may spell out a wrapper, as in `python manage.py migrate`.
            whole = command.whole()
            if rule.applies(whole, event):
                yield rule, whole

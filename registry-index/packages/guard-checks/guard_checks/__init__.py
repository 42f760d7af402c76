"""Asks before the agent weakens the project's tests, linter or type checker."""

from __future__ import annotations

from hookkit import shell
from hookkit.changes import Changes
from hookkit.command import UNKNOWN, readable
from hookkit.state import Conversation

from guard_checks.files import Files, command_key
from hookpm_runtime import ask, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Answer, Event

_MAX_SHOWN = 5


def check(event: Event) -> Answer | None:
    try:
        changes = _predict(event)
    except shell.TooComplex as limit:
        reason = f"guard-checks cannot check this command: {limit}. {shell.SPLIT_IT}"
        return ask(reason, rule="unchecked")
    if not changes.after:
        return None
    from guard_checks import calls

    if found := calls.before(event, changes):
        return ask(
            f"guard-checks: this {_listed(found)}. If the aim is to make a check pass, fix the "
            "code instead, or tell the user why the check is wrong.",
            rule="weakened-check",
        )
    return None


def review(event: Event) -> Answer | None:
    """Look at the files whose new text could not be predicted."""
    with Conversation(event) as state:
        facts = state.get("unpredicted", {}).pop(command_key(event), None)
    if not facts:
        return None
    from guard_checks import calls

    if found := calls.after(event, facts):
        return context(
            f"guard-checks: that command {_listed(found)}. Nobody approved this. Undo it unless "
            "the user asked for it, and say so in your answer."
        )
    return None


def _predict(event: Event) -> Changes:
    files = Files(event)
    changes = Changes(files.is_watched, files.in_folder)
    if event.kind == "edit":
        changes.add_edit(event)
        return changes
    commands = shell.commands(event)
    changes.add_commands(commands)
    for command in commands:
        if not command.name.endswith("sh"):  # A shell's code is among the commands already.
            for word in command.code.replace('"', "'").split("'"):
                if "\n" not in word and files.is_watched(path := command.path(word)):
                    changes.after.setdefault(path, UNKNOWN)
    return changes


def _listed(found: list[str]) -> str:
    more = f"; and {len(found) - _MAX_SHOWN} more" if len(found) > _MAX_SHOWN else ""
    return "; ".join(map(readable, found[:_MAX_SHOWN])) + more

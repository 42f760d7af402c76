"""Ask for each commit to be recorded, and block the stop once if it was not."""

from __future__ import annotations

import os
import time

from hookkit import secrets
from hookkit.state import Conversation
from hookkit.values import failed_command, tool_matches

from hookpm_runtime import Answer, Event, block, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.shell import Command

MAX_COMMITS = 20
MAX_SUBJECT = 120
RECENT_SECONDS = 300
SHORT_ID = 7
SUMMARY = r"(?m)^\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.*)"  # what `git commit` prints


def called(event: Event) -> Answer | None:
    commands = _commands(event)
    committers = [command for command in commands if _folder_committed(command)]
    commits = _commits(event, committers) if committers else {}
    last = commands.index(committers[-1]) if commits else 0
    cleared = tool_matches(event, event.config["cleared-by-tools"]) or (
        any(_records(event, command) for command in commands[last:]) and not failed_command(event)
    )
    if not commits and not cleared:
        return None
    with Conversation(event) as state:
        seen = state.get("seen", [])
        new = [f"{id_} {subject}" for id_, subject in commits.items() if id_ not in seen]
        state["seen"] = list(dict.fromkeys([*seen, *commits]))[-MAX_COMMITS:]
        state["pending"] = [] if cleared else [*state.get("pending", []), *new][-MAX_COMMITS:]
    if cleared or not new:
        return None
    return context(f"You committed {'; '.join(new)}. {_request(event)}")


def stopping(event: Event) -> Answer | None:
    with Conversation(event) as state:
        pending = state.pop("pending", [])
    if not pending:
        return None
    return block(
        f"Not yet recorded: {'; '.join(pending)}. {_request(event)} "
        "If that is done already, or there is nowhere to do it, say so and finish."
    )


def _request(event: Event) -> str:
    tools = " or ".join(map(str, event.config["cleared-by-tools"]))
    return str(event.config["message"]) + (f" Use {tools}." if tools else "")


def _commands(event: Event) -> list[Command]:
    programs = [str(words).partition(" ")[0] for words in event.config["cleared-by-commands"]]
    if not any(word in event.command for word in ("commit", *programs) if word):
        return []
    from hookkit import shell

    return shell.commands(event)


def _records(event: Event, command: Command) -> bool:
    line = " ".join([command.name, *command.args, ""])
    return any(line.startswith(f"{words} ") for words in event.config["cleared-by-commands"])


def _folder_committed(command: Command) -> str | None:
    from hookkit.options import GIT_VALUED, Options

    options = Options(command.args, GIT_VALUED, stop=1)
    if command.name != "git" or options.operands[:1] != ["commit"] or "--dry-run" in command.args:
        return None
    return command.path("/".join(options.values("-C")) or ".")


def _commits(event: Event, committers: list[Command]) -> dict[str, str]:
    """Subjects by short id. A `git commit` that a git hook refused gives none."""
    import re

    found = re.findall(SUMMARY, event.result)[-MAX_COMMITS:]
    if not found and "to commit" not in event.result:  # as in "nothing to commit"
        found = _quiet_commit(event, _folder_committed(committers[-1]) or event.cwd)
    return {id_[:SHORT_ID]: secrets.mask(subject, limit=MAX_SUBJECT) for id_, subject in found}


def _quiet_commit(event: Event, folder: str) -> list[tuple[str, str]]:
    """With -q, or its output cut off, a commit shows only in the repository."""
    import re

    from hookkit.process import git

    if not os.path.isdir(folder) or failed_command(event):
        return []
    arguments = ("log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%h %ct %gs")
    entry = re.match(
        r"(\w+) (\d+) commit[^:]*: (.*)", git(folder, event.time_left(), *arguments) or ""
    )
    return [(entry[1], entry[3])] if entry and time.time() - int(entry[2]) < RECENT_SECONDS else []

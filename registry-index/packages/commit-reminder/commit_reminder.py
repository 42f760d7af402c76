"""Asks the agent to record each commit in a tracker, and blocks its stop once if it did not."""

from __future__ import annotations

import os
import time

from hookkit import masks
from hookkit.state import Conversation
from hookkit.values import failed_command, tool_matches

from hookpm_runtime import Answer, Event, block, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.shell import Command

MAX_COMMITS = 20
MAX_SUBJECT = 120
RECENT_SECONDS = 300
SEARCHED_COMMITS = 100  # A rebased commit is looked for among this many.
SHORT_ID_LENGTH = 7
# `git commit` prints a line such as "[main 4f2a9c1] Subject".
SUMMARY = r"(?m)^\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.*)"
# With REFLOG_FORMAT, a commit's entry reads "4f2a9c1 1700000000 commit (amend): Subject".
REFLOG_FORMAT = "--format=%h %ct %gs"
REFLOG_COMMIT = r"(\w+) (\d+) commit[^:]*: (.*)"


def called(event: Event) -> Answer | None:
    """After a tool call, remember new commits, or forget them all if the call recorded them."""
    commands = _commands(event)
    commit_commands = [command for command in commands if _commit_folder(command)]
    commits = _commits(event, commit_commands[-1]) if commit_commands else {}
    folder = ""
    if commits:  # Only a command that comes after the last commit can record it.
        commands = commands[commands.index(commit_commands[-1]) :]
        folder = _commit_folder(commit_commands[-1]) or event.cwd
    recorded = tool_matches(event, event.config["cleared-by-tools"]) or (
        any(_records_commits(event, command) for command in commands) and not failed_command(event)
    )
    if not commits and not recorded:
        return None
    with Conversation(event) as state:
        seen = state.get("seen", [])
        new = [[folder, id_, subject] for id_, subject in commits.items() if id_ not in seen]
        state["seen"] = list(dict.fromkeys([*seen, *commits]))[-MAX_COMMITS:]
        unrecorded = [] if recorded else [*state.get("unrecorded", []), *new]
        state["unrecorded"] = unrecorded[-MAX_COMMITS:]
    if recorded or not (listed := _listed(event, new)):
        return None
    return context(f"You committed {listed}. {_request(event)}")


def stopping(event: Event) -> Answer | None:
    with Conversation(event) as state:
        unrecorded = state.pop("unrecorded", [])
    folders = {folder for folder, _, _ in unrecorded}
    tracked = {folder for folder in folders if _has_tracker(event, folder)}
    listed = _listed(event, [commit for commit in unrecorded if commit[0] in tracked])
    if not listed:
        return None
    return block(
        f"Not yet recorded: {listed}. {_request(event)} "
        "If that is done already, or there is nowhere to do it, say so and finish.",
        rule="unrecorded-commit",
    )


def _has_tracker(event: Event, folder: str) -> bool:
    """Return whether the agent has a way to record a commit. `gh` needs a remote on GitHub."""
    import shutil

    programs = set(_tracker_programs(event))
    if event.config["cleared-by-tools"] or programs - {"gh"}:
        return True
    if not programs or not shutil.which("gh"):
        return False
    remotes = (_git(event, folder, "remote", "-v") or "").lower()
    hosts = ("github", ".ghe.com", os.environ.get("GH_HOST", "").lower())
    return any(host in remotes for host in hosts if host)


def _listed(event: Event, commits: list[list[str]]) -> str:
    """Describe the commits that still exist, by their current ids."""
    current = {_current_id(event, *commit): commit[-1] for commit in commits}
    return "; ".join(f"{id_} {subject}" for id_, subject in current.items() if id_)


def _current_id(event: Event, folder: str, id_: str, subject: str) -> str | None:
    """Return the commit's id after any amend or rebase, or None if it was dropped or reworded."""
    if not _git(event, folder, "rev-list", "-1", id_, "--not", "HEAD", "--branches", "--"):
        return id_
    options = (f"-{SEARCHED_COMMITS}", "--no-show-signature", "--format=%H %s")
    for line in (_git(event, folder, "log", *options, f"{id_}..HEAD", "--") or "").splitlines():
        new_id, _, new_subject = line.partition(" ")
        if masks.mask(event, new_subject, limit=MAX_SUBJECT) == subject:
            return new_id[:SHORT_ID_LENGTH]
    return None


def _git(event: Event, folder: str, *arguments: str) -> str | None:
    from hookkit.process import git

    return git(folder, event.time_left(), *arguments) if os.path.isdir(folder) else None


def _tracker_programs(event: Event) -> list[str]:
    return [str(words).partition(" ")[0] for words in event.config["cleared-by-commands"]]


def _request(event: Event) -> str:
    message = str(event.config["message"])
    tools = " or ".join(map(str, event.config["cleared-by-tools"]))
    return f"{message} Use {tools}." if tools else message


def _commands(event: Event) -> list[Command]:
    """Return the call's commands. Skip the parser if none can commit or record a commit."""
    if not any(word in event.command for word in ("commit", *_tracker_programs(event)) if word):
        return []
    from hookkit import shell

    return shell.commands(event)


def _records_commits(event: Event, command: Command) -> bool:
    line = " ".join([command.name, *command.args, ""])
    return any(line.startswith(f"{words} ") for words in event.config["cleared-by-commands"])


def _commit_folder(command: Command) -> str | None:
    """Return the folder in which a `git commit` runs, or None for any other command."""
    from hookkit.options import GIT_VALUED, Options

    options = Options(command.args, GIT_VALUED, stop=1)
    if command.name != "git" or options.operands[:1] != ["commit"] or "--dry-run" in command.args:
        return None
    return command.path("/".join(options.values("-C")) or ".")


def _commits(event: Event, last_commit: Command) -> dict[str, str]:
    """Return the subjects of the new commits by short id. A failed `git commit` gives none."""
    import re

    found = re.findall(SUMMARY, event.result)[-MAX_COMMITS:]
    if not found and "to commit" not in event.result:  # Git prints "nothing to commit".
        found = _commit_from_reflog(event, _commit_folder(last_commit) or event.cwd)
    return {
        id_[:SHORT_ID_LENGTH]: masks.mask(event, subject, limit=MAX_SUBJECT)
        for id_, subject in found
    }


def _commit_from_reflog(event: Event, folder: str) -> list[tuple[str, str]]:
    """Return a commit that was just made but printed no summary, as with `git commit -q`."""
    import re

    if failed_command(event):
        return []
    arguments = ("log", "--walk-reflogs", "-1", "--no-show-signature", REFLOG_FORMAT)
    entry = re.match(REFLOG_COMMIT, _git(event, folder, *arguments) or "")
    if not entry:
        return []
    id_, timestamp, subject = entry.groups()
    return [(id_, subject)] if time.time() - int(timestamp) < RECENT_SECONDS else []

"""What a look at the disk has found, and the rules that only such a look can apply."""

from __future__ import annotations

from guard_dangerous.rule import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.command import Command

_LEAVE_THEM = "Leave these files, unless the user has asked for exactly this."
UNSAVED = Rule(
    "files.unsaved", "deletes unsaved work that this session did not write", _LEAVE_THEM, asks=True
)
REPLACE = Rule(
    "files.replace",
    "overwrites unsaved work that this session did not write",
    "Write to a new file, or change only the lines that you mean with the edit tool.",
    asks=True,
)
OUTSIDE = Rule("files.outside", "destroys files outside the project", _LEAVE_THEM, asks=True)
REPOSITORY = Rule(
    "files.repository",
    "deletes another repository or worktree, with whatever has not been pushed",
    "Leave it, and use a new folder if you need a fresh copy.",
    asks=True,
)
NO_COPY = Rule(
    "files.no-copy", "destroys unsaved files of which no copy can be kept", _LEAVE_THEM, asks=True
)
RENAME = Rule(
    "files.rename",
    "gives computed names to unsaved files that cannot be saved, so one may replace another",
    "Use `mv -n`, which never replaces a file.",
    asks=True,
)
MOVE_BRANCH = Rule(
    "git.move-branch",
    "drops commits that exist nowhere else",
    "Use a new branch name, or first keep the commits with `git branch BACKUP BRANCH`.",
)
RULES = [UNSAVED, REPLACE, OUTSIDE, REPOSITORY, NO_COPY, RENAME, MOVE_BRANCH]


class Finding:
    """What one command would destroy, under one rule."""

    def __init__(self, rule: Rule, command: Command) -> None:
        self.rule, self.command = rule, command
        self.lost: list[str] = []  # The rule objects to the loss of these paths.
        self.lost_ref = ""  # Or it objects to the loss of this branch's commits.
        self.to_save: list[str] = []  # These may go once they have been saved.
        self.note = ""  # This tells the agent how to undo the command.


class Findings:
    def __init__(self) -> None:
        self._found: dict[tuple[str, Command], Finding] = {}
        # For these rule ids and commands, the disk's verdict replaces the verdict on the text.
        self.settled: set[tuple[str, Command]] = set()

    def of(self, rule: Rule, command: Command) -> Finding:
        return self._found.setdefault((rule.id, command), Finding(rule, command))

    def all(self) -> list[Finding]:
        return list(self._found.values())

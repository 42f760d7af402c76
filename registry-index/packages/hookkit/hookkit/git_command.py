"""Splits a git command into its global options, its subcommand and its arguments."""

from __future__ import annotations

from hookkit.command import Command
from hookkit.options import GIT_VALUED, Options

# Each subcommand maps to its options that take a value.
_VALUED = {
    "push": "-o --push-option --repo --receive-pack --exec",
    "clean": "-e --exclude",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "stash": "-m --message",
    "branch": "-u --sort --format",
    "commit": "-m --message -F --file -C --reuse-message -c --reedit-message -t --template "
    "--author --date --fixup --squash --cleanup --trailer --pathspec-from-file",
    **dict.fromkeys(("merge", "pull"), "-m --message -F --file -s --strategy -X --strategy-option"),
    "rebase": "-x --exec --onto -s --strategy -X --strategy-option",
    **dict.fromkeys(("log", "show", "diff"), "-S -G --grep --author"),
    "blame": "-S -L",
    "grep": "-e -A -B -C -m",
    "worktree": "-b -B --reason",
    "config": "-f --file --type",
    "init": "-b --initial-branch --template",
    "clone": "-b --branch --depth -o --origin -c --config --reference",
}


class Subcommand(Options):
    """A git subcommand with its arguments."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.global_options = Options(command.args, GIT_VALUED, stop=1)
        self.name, *args = self.global_options.operands or [""]
        self.args = args
        if self.name == "commit":  # The value of -u or -S is attached, so `-uno` contains no -n.
            args = [arg[:2] if arg[:2] in ("-u", "-S") and " " not in arg else arg for arg in args]
        super().__init__(args, _VALUED.get(self.name, ""))
        self.paths_after_dashes = args[args.index("--") + 1 :] if "--" in args else []
        # This is the folder in which git works, as an argument of the command.
        self.folder = (self.global_options.values("-C --work-tree") or ["."])[-1]

"""The simple commands that a bash or PowerShell command line would run.

Nothing is executed and no file is read. Every branch counts as taken.
"""

from __future__ import annotations

import os

from hookkit.command import DOWNLOAD, UNKNOWN, UNSET, Command, Scope, TooComplex
from hookkit.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

__all__ = ["DOWNLOAD", "UNKNOWN", "UNSET", "Command", "TooComplex", "commands", "parse"]

STAND_IN_HOME = "/home/user"
SPLIT_IT = "Split it into smaller commands, and write large files with the file tool."
# The commonest commands, written without any syntax, spare the import of the parser.
_PLAIN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:=@+"
_START_NOTHING = (
    *("git ", "rm ", "cp ", "mv ", "touch ", "sed ", "terraform ", "aws ", "gcloud ", "az "),
    *(f"npm {verb} " for verb in ("test", "run", "install", "ci")),
    *("ls ", "cat ", "head ", "tail ", "grep ", "rg ", "wc ", "pwd ", "echo ", "true ", "mkdir "),
    *("pytest ", "make ", "cargo ", "go ", "dotnet ", "mvn ", "tsc ", "ruff ", "mypy "),
)
_last: dict[tuple[str, ...], list[Command]] = {}


def home_of(event: Event) -> str:
    """The home folder of whoever runs the agent; a server cannot know it."""
    return STAND_IN_HOME if event.remote else resolve(os.path.expanduser("~"), "/")


def root_of(event: Event) -> str:
    """The agent's project. Under a server, `event.root` is the server's own."""
    return resolve(event.cwd if event.remote else event.root or event.cwd, "/")


def commands(event: Event) -> list[Command]:
    """Parse a shell tool call. Raises TooComplex past the limits."""
    return parse(event.command, event.shell or "bash", event.cwd, root_of(event), home_of(event))


def parse(
    text: str, shell: str = "bash", cwd: str = "", root: str = "", home: str = STAND_IN_HOME
) -> list[Command]:
    """Commands in running order. Handlers in one process share the list: do not change it."""
    key = (text, shell, cwd, root, home)
    if (found := _last.get(key)) is None:
        start = resolve(cwd or root or UNKNOWN, UNKNOWN)
        found = _follow(text, Scope(shell, start, resolve(root, start), home))
        _last.clear()
        _last[key] = found
    return found


def _follow(text: str, scope: Scope) -> list[Command]:
    is_plain = len(text) < 200 and scope.shell == "bash" and not text.strip(_PLAIN_CHARACTERS)
    if is_plain and f"{text} ".startswith(_START_NOTHING) and "foreach" not in text:
        return [Command(text.split(), scope, "", {})]
    from hookkit.walk import Walk

    walk = Walk()
    walk.script(text, scope)
    return walk.commands

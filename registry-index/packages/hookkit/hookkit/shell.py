"""The simple commands that a bash or PowerShell command line would run.

Nothing is executed and no file is read. Every branch counts as taken.
"""

from __future__ import annotations

import os

from hookkit.command import DOWNLOAD, UNKNOWN, UNSET, Command, Scope, TooComplex
from hookkit.paths import resolve
from hookkit.walk import Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

__all__ = ["DOWNLOAD", "UNKNOWN", "UNSET", "Command", "TooComplex", "commands", "parse"]

STAND_IN_HOME = "/home/user"
SPLIT_IT = "Split it into smaller commands, and write large files with the file tool."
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
        walk = Walk()
        walk.script(text, Scope(shell, start, resolve(root, start), home))
        found = walk.commands
        _last.clear()
        _last[key] = found
    return found

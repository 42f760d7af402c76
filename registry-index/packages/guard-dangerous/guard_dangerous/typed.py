"""Finds what a text would do if a database client or an interpreter reads it from a terminal.

Hooks see the text, but not which program is running there.
"""

from __future__ import annotations

import shlex

from hookkit import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.command import Command

    from hookpm_runtime import Event

_STATEMENTS = ("drop", "delete", "update", "alter", "truncate", "begin", "with", "use")


def commands_in(event: Event) -> list[Command]:
    """Return the commands that would give the text to each program for which it may be meant."""
    line = "\n".join(
        f"{program} {shlex.quote(event.command)}" for program in _readers(event.command)
    )
    return shell.parse(line, "bash", event.cwd, shell.root_of(event), shell.home_of(event))


def _readers(text: str) -> list[str]:
    first, second, *_ = [*text.lower().replace(";", " ").split(None, 2), "", ""]
    if first in _STATEMENTS and not second.startswith("-"):  # The shell has a `truncate -s` too.
        return ["sql"]
    if first in ("flushall", "flushdb"):
        return [f"redis-cli {first}"]
    if first.startswith("db."):
        return ["mongosh --eval"]
    is_call = "(" in first and not first.startswith("(") and "$(" not in first
    is_code = is_call or first in ("import", "from", "const", "let", "var", "await")
    return ["python -c", "node -e"] if is_code else []

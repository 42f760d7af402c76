"""A team's own rules and allowed commands, from the package's config."""

from __future__ import annotations

from hookkit import shell
from hookkit.command import Command, Scope, program_name
from hookkit.paths import matches
from hookkit.settings import SettingError, table_problem, text_list
from hookkit.walk import Walk

from guard_dangerous.rule import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hookpm_runtime import Event

_KEYS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("match", "id", "why", "instead"), (str,)),
    "ask": (bool,),
}
_REGEX_MARKS = ("\\s", " .* ", " | ", " && ")


def read_rules(tables: list[Any]) -> list[Rule]:
    rules = []
    for number, table in enumerate(tables, start=1):
        if problem := table_problem(table, _KEYS, "match"):
            raise SettingError(f"rule {number}", problem)
        programs, *terms = table["match"].split() or ["-"]
        if programs[0] in "-^(" or any(mark in table["match"] for mark in _REGEX_MARKS):
            problem = "needs a program and its words for 'match', not a regular expression"
            raise SettingError(f"rule {number}", problem)
        why = table.get("why", "").rstrip(".")
        rules.append(
            Rule(
                f"team.{table.get('id', number)}",
                "is against this project's rules" + f": {why}" * bool(why),
                table.get("instead", "Find another way."),
                " ".join(["|".join(map(program_name, programs.split("|"))), *terms]),
                asks=table.get("ask", False),
            )
        )
    return rules


def is_allowed(command: Command, event: Event) -> bool:
    """Whether an entry covers the command. One with a wrapper or a `cd` needs those too."""
    for line in text_list(event, "allow"):
        walk = Walk()
        scope = Scope(command.shell, command.cwd, shell.root_of(event), shell.home_of(event))
        walk.script(line, scope)
        entries, others = walk.commands, shell.commands(event)
        if any(_stands_for(e, command) or _stands_for(e.whole(), command) for e in entries) and all(
            any(_stands_for(entry, other) for other in others) for entry in entries
        ):
            return True
    return False


def _stands_for(entry: Command, command: Command) -> bool:
    """Word for word, so that an added argument is not let through."""
    wanted, words = [entry.name, *entry.args], [command.name, *command.args]
    if entry.args[-1:] == ["..."]:
        wanted[-1:] = ["*"] * (len(words) - len(wanted) + 1)
    return len(wanted) == len(words) and all(map(_covers, wanted, words))


def _covers(wanted: str, word: str) -> bool:
    return wanted == word or (matches(word, wanted) and ".." not in word.split("/"))

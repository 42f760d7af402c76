"""A team's own rules and allowed commands, from the package's config."""

from __future__ import annotations

from hookkit import shell
from hookkit.command import Command, Scope
from hookkit.paths import matches
from hookkit.values import table_problem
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


def read_rules(tables: list[Any]) -> list[Rule]:
    rules = []
    for number, table in enumerate(tables, start=1):
        problem = table_problem(table, _KEYS, "match")
        if problem or not table["match"].strip():
            raise ValueError(f"in hookpm.toml, rule {number} {problem or 'has an empty match'}")
        why = table.get("why", "").rstrip(".")
        rules.append(
            Rule(
                f"team.{table.get('id', number)}",
                "is against this project's rules" + f": {why}" * bool(why),
                table.get("instead", "Find another way."),
                table["match"],
                asks=table.get("ask", False),
            )
        )
    return rules


def is_allowed(command: Command, allowed: list[Any], event: Event) -> bool:
    """Whether an entry covers the whole command, so that an added argument is not let through."""
    words = [command.name, *command.args]
    for line in allowed:
        walk = Walk()
        scope = Scope(command.shell, command.cwd, shell.root_of(event), shell.home_of(event))
        walk.script(str(line), scope)
        for entry in walk.commands:
            wanted = [entry.name, *entry.args]
            if wanted[-1] == "...":
                wanted[-1:] = ["*"] * (len(words) - len(wanted) + 1)
            if len(wanted) == len(words) and all(map(_covers, wanted, words)):
                return True
    return False


def _covers(wanted: str, word: str) -> bool:
    return wanted == word or (matches(word, wanted) and ".." not in word.split("/"))

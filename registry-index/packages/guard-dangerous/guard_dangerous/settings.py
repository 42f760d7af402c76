"""Reads the `rules` and `allow` settings: a project's custom rules and allowed commands."""

from __future__ import annotations

from hookkit import shell
from hookkit.command import Command, Scope, program_name
from hookkit.paths import matches
from hookkit.walk import Walk

from guard_dangerous.rule import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hookpm_runtime import Event


def read_rules(tables: list[Any]) -> list[Rule]:
    return [_read_rule(table, number) for number, table in enumerate(tables, start=1)]


def _read_rule(table: Any, number: int) -> Rule:
    words = table["match"].split()
    programs = "|".join(map(program_name, words[0].split("|")))
    why = "is against this project's rules"
    if explanation := table.get("why", "").rstrip("."):
        why += f": {explanation}"
    return Rule(
        f"team.{table.get('id', number)}",
        why,
        table.get("instead", "Find another way."),
        " ".join([programs, *words[1:]]),
        asks=table.get("ask", False),
    )


def is_allowed(command: Command, event: Event) -> bool:
    """Return whether an entry of `allow` covers the command.

    An entry with several commands, such as a wrapper or a `cd`, needs them all on the command line.
    An entry that covers the start of a script covers everything in it.
    """
    if command.launcher and is_allowed(command.launcher, event):
        return True
    for entry in event.config["allow"]:
        allowed = _parse_entry(entry, command, event)
        if any(_covers(each, command) or _covers(each.whole(), command) for each in allowed):
            on_line = [command, *shell.commands(event)]
            if all(any(_covers(each, other) for other in on_line) for each in allowed):
                return True
    return False


def _parse_entry(entry: str, command: Command, event: Event) -> list[Command]:
    # shell.parse() would replace the cached parse of the command line, which other handlers share.
    walk = Walk()
    scope = Scope(command.shell, command.cwd, shell.root_of(event), shell.home_of(event))
    walk.script(entry, scope)
    return walk.commands


def _covers(allowed: Command, command: Command) -> bool:
    """Compare the commands word for word, so that an extra argument is not allowed."""
    patterns, words = [allowed.name, *allowed.args], [command.name, *command.args]
    if allowed.args[-1:] == ["..."]:
        patterns.pop()
        while len(patterns) < len(words):
            patterns.append("*")
    return len(patterns) == len(words) and all(map(_covers_word, patterns, words))


def _covers_word(pattern: str, word: str) -> bool:
    # A wildcard must not match "..", which would lead out of the allowed folder.
    return pattern == word or (matches(word, pattern) and ".." not in word.split("/"))

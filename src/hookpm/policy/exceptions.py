"""Tell a narrow exception, which `[require]` tolerates, from one that turns rules off."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from hookpm.shell import walker

_EVERYTHING = re.compile(r"[*/\s]*(\*|\.\.\.)[*/\s]*(\.\.\.)?")  # Such as "*", "**/*" or "* ...".


def is_setting(key: str) -> bool:
    """Return whether a setting, by its name, lists exceptions."""
    return key.partition("-")[0] in ("allow", "ignore")


def is_broad(item: str, demanded: Collection[Any]) -> bool:
    """Return whether an exception covers everything, a whole program, or a demanded item."""
    if _EVERYTHING.fullmatch(item):
        return True
    if any(isinstance(path, str) and fnmatchcase(path.lower(), item.lower()) for path in demanded):
        return True
    rules = [str(rule["match"]) for rule in demanded if isinstance(rule, dict) and "match" in rule]
    try:
        commands = walker.with_inline(walker.walk(item))
    except ValueError:  # An entry past the tokenizer's limits cannot be shown to be narrow.
        return True
    for command in commands:
        if command.program in command.words:
            program, *args = (w.text for w in command.words[command.words.index(command.program) :])
            if _is_open_ended(PurePosixPath(program).name, args, rules):
                return True
    return False


def _is_open_ended(program: str, args: list[str], rules: Collection[str]) -> bool:
    """Return whether a command takes any operands, after none or only those that a rule names."""
    operands = [arg for arg in args if not arg.startswith("-")]
    named = [arg for arg in operands if not _EVERYTHING.fullmatch(arg)]
    if named == operands:
        return False
    return not named or any(_starts(rule, [program, *named]) for rule in rules)


def _starts(rule: str, words: list[str]) -> bool:
    terms = rule.lower().split()
    return len(words) <= len(terms) and all(
        any(fnmatchcase(choice, word.lower()) for choice in term.split("|"))
        for word, term in zip(words, terms, strict=False)
    )

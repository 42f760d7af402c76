"""Tell a narrow exception, which `[require]` tolerates, from one that turns rules off."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any

from hookpm.shell import walker

_EVERYTHING = re.compile(r"[*/\s]*(\*|\.\.\.)[*/\s]*(\.\.\.)?")  # Such as "*", "**/*" or "* ...".


def is_setting(key: str) -> bool:
    """Return whether a setting, by its name, lists exceptions."""
    return key.partition("-")[0] in ("allow", "ignore")


def is_broad(item: str, demanded: Collection[Any]) -> bool:
    """Return whether an exception covers everything, any operand, or a demanded path."""
    if _EVERYTHING.fullmatch(item):
        return True
    if any(isinstance(path, str) and fnmatchcase(path.lower(), item.lower()) for path in demanded):
        return True
    try:
        commands = walker.with_inline(walker.walk(item))
    except ValueError:  # An entry past the tokenizer's limits cannot be shown to be narrow.
        return True
    # Whatever comes before it, an open operand can name any branch, path or resource.
    return any(_EVERYTHING.fullmatch(word.text) for each in commands for word in each.words)

"""Policy violations, and which of them refuse a command.

A command may leave in place violations that existed before it, as long as it fixes one or installs
nothing. So a project that breaks several rules can always be repaired one step at a time.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hookpm.errors import HookpmError
from hookpm.model import Lock, Scope
from hookpm.project.installed import read_lock


class Violation(NamedTuple):
    # Identifies the same violation before and after a change. A key covers its longer forms.
    key: tuple[str, ...]
    message: str
    remedy: str
    package: str | None = None  # The package that must not be installed, if there is one.


def refuse_if_worse(
    before: Sequence[Violation], after: Sequence[Violation], *, must_improve: bool
) -> None:
    """Raise if a change adds a violation or, with `must_improve`, if it fixes none."""
    old_keys = {violation.key for violation in before}
    refused = [
        violation
        for violation in after
        if not any(violation.key[: len(old)] == old for old in old_keys)
    ]
    if must_improve and old_keys == {violation.key for violation in after}:
        refused = list(after)
    if refused:
        raise HookpmError(refused[0].message, refused[0].remedy)


def previous_lock(scope: Scope) -> Lock:
    """Return the lock on disk. It counts as empty while `--force` repairs a merge conflict."""
    try:
        return read_lock(scope)
    except HookpmError:
        return {}

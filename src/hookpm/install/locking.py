"""Choose the releases for a new lock, changing as few locked versions as possible."""

import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from hookpm.errors import HookpmError
from hookpm.install import locked_versions
from hookpm.install.candidates import CandidateFinder
from hookpm.model import RUNTIME, Release
from hookpm.project.dependencies import reachable

if TYPE_CHECKING:
    from hookpm.install.resolver import SelectionRules


def choose(
    wanted: Mapping[str, str], finder: CandidateFinder, update: Collection[str]
) -> dict[str, Release]:
    """Return a release of each wanted package and of each dependency.

    Locked versions stay, except those in `update` and the dependencies that must change with them.
    """
    unchanged = {name: release for name, release in finder.locked.items() if name not in update}
    if (chosen := locked_versions.closure(wanted, unchanged)) is not None:
        return chosen
    from hookpm.install import resolver

    changing = finder.previous_lock.keys() - unchanged.keys()
    # The indirect dependencies of a changing package may have to move with it.
    # So may the runtime, if a new package needs a later one.
    affected = {*reachable(changing, finder.previous_lock), RUNTIME} & unchanged.keys()
    preferred = frozenset(affected - finder.manifest.hooks.keys())
    pinned = frozenset(unchanged.keys() - preferred)
    finder.prefetch({name: text for name, text in wanted.items() if name not in unchanged})
    rules = replace(selection_rules(finder), pinned=pinned, preferred=preferred)
    if leaving := frozenset(finder.yanked.keys() & changing):
        try:
            return resolver.resolve(wanted, finder, replace(rules, leaving=leaving))
        except HookpmError as error:
            # A yanked version with no way out must not hold back the other updates.
            if error.code != resolver.CONFLICT:
                raise
    return resolver.resolve(wanted, finder, rules)


def selection_rules(finder: CandidateFinder) -> "SelectionRules":
    """Return the rules that follow from the lock, the policy and the manifest's cooldown."""
    from hookpm.install.resolver import SelectionRules

    cooldown = finder.manifest.cooldown
    published_before = time.time() - cooldown if cooldown else None
    return SelectionRules(
        finder.locked, find_ban=finder.find_ban, published_before=published_before
    )

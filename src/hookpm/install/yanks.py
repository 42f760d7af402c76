"""Help `update` leave a yanked version, and say what to do if it cannot."""

import shlex
from collections.abc import Collection, Iterator, Sequence

from hookpm.errors import Hint
from hookpm.install import locking
from hookpm.install.candidates import CandidateFinder
from hookpm.model import Lock
from hookpm.packages.versions import compatible_range, satisfies


def lowered_ranges(finder: CandidateFinder, names: Collection[str]) -> dict[str, str]:
    """Return a new range for each of these entries whose range has only yanked versions.

    `install` starts a range at the version that it installs, which is no wish to stay above it.
    Only such a range is lowered, and never past a breaking release.
    """
    lowered = {}
    for name in finder.yanked.keys() & finder.manifest.hooks.keys() & set(names):
        wanted, others = finder.manifest.hooks[name].version, _alternatives(finder, name)
        is_default = any(wanted == compatible_range(r.version) for r in finder.candidates(name))
        is_stuck = is_default and not any(satisfies(version, wanted) for version in others)
        if is_stuck and (lower := _lower_range(finder.locked[name].version, others)):
            lowered[name] = lower
    return lowered


def _lower_range(yanked: str, others: Sequence[str]) -> str:
    return next((r for r in map(compatible_range, others) if satisfies(yanked, r)), "")


def beyond_update(name: str, yanked: str, wanted: str, others: Sequence[str]) -> Hint | None:
    """Return how to leave a yanked version if `update` cannot. `wanted` is the manifest's range."""
    if wanted == compatible_range(yanked) and _lower_range(yanked, others):
        return None
    return _range_advice(name, wanted, others)


def _range_advice(name: str, wanted: str, others: Sequence[str]) -> Hint | None:
    """Return what to do if the manifest's range has none of the other versions."""
    if not others:
        return Hint("No other version is available. Wait for one, or run", f"disable {name}")
    if any(satisfies(version, wanted) for version in others):
        return None
    spec = name + (f"=={others[0]}" if wanted.startswith("==") else compatible_range(others[0]))
    text = f"hookpm.toml requires {wanted}. To leave the yanked version, run"
    return Hint(text, f"install {shlex.quote(spec)}")


def warnings(finder: CandidateFinder, lock: Lock) -> Iterator[str]:
    """Yield a warning for each yanked version of the previous lock. `lock` is the new one."""
    for name, release in sorted(finder.yanked.items()):
        fact = f"{name} {release.version} was {release.yank_note}."
        if name in lock and lock[name].version == release.version:
            advice = _advice(finder, name, lock).render(finder.project.scope.kind)
            yield f"{fact} The locked files are kept. {advice}"
        else:
            yield fact


def _alternatives(finder: CandidateFinder, name: str) -> list[str]:
    """Return the other versions that could be installed, newest first."""
    from hookpm.install.resolver import rejection_reason

    rules = locking.selection_rules(finder)
    return [
        release.version
        for release in finder.candidates(name)
        if release != finder.locked.get(name) and not rejection_reason(release, (), finder, rules)
    ]


def _advice(finder: CandidateFinder, name: str, lock: Lock) -> Hint:
    others, entry = _alternatives(finder, name), finder.manifest.hooks.get(name)
    needs = {user: (release.dependencies or {}).get(name, "*") for user, release in lock.items()}
    if advice := _range_advice(name, entry.version if entry else "*", others):
        return advice
    for user, wanted in needs.items():
        if not any(satisfies(version, wanted) for version in others):
            text = f"{user} {lock[user].version} requires {wanted}. Once that is lifted, run"
            return Hint(text, f"update {user}")
    return Hint("To leave it, run", "update")

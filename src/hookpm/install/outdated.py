"""Collect what `outdated` reports: newer versions, yanked versions and moved tags."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from hookpm.errors import Hint, HookpmError
from hookpm.install import locking, yanks
from hookpm.install.candidates import BanLookup, CandidateFinder
from hookpm.install.resolver import rejection_reason
from hookpm.packages.versions import parse_version, satisfies
from hookpm.project.installed import Project


@dataclass(frozen=True)
class Outdated:
    name: str
    version: str
    wanted: str  # The version that `update` would install.
    latest: str  # The newest version, whatever the ranges say.
    note: str


def outdated(
    project: Project, find_ban: BanLookup, offline: bool, progress: Callable[[str], None]
) -> list[Outdated]:
    """Return each package that has a newer version, or whose locked release changed upstream."""
    if unlocked := sorted(project.manifest.hooks.keys() - project.lock.keys()):
        raise HookpmError(f"{unlocked[0]} is not in hookpm.lock yet.", Hint("First run", "install"))
    remote = {name: release for name, release in project.lock.items() if not release.source.path}

    # An entry that names a version tag is compared with the repository's other tags.
    hooks = dict(project.manifest.hooks)
    at_tag = set()
    for name, entry in project.manifest.hooks.items():
        if entry.rev and name in remote and parse_version(remote[name].version):
            hooks[name] = replace(entry, rev=None)
            at_tag.add(name)
    manifest = replace(project.manifest, hooks=hooks)

    found = []
    with closing(CandidateFinder(project, manifest, find_ban, offline, progress)) as finder:
        finder.look_up_all(remote)
        finder.check_moved_tags(remote)
        ranges = _ranges(project, yanks.lowered_ranges(finder, finder.check_yanks(remote)))
        for name, locked in remote.items():
            wanted, latest = _best_versions(finder, name, ranges[name])
            if name in at_tag or wanted is None:
                wanted = locked.version
            note = finder.notes.get(name, "")
            if name in finder.yanked:
                note = f"this version was {finder.yanked[name].yank_note}"
            if note or latest not in (None, locked.version):
                found.append(Outdated(name, locked.version, wanted, latest or wanted, note))
    return found


def _ranges(project: Project, lowered: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the ranges that the manifest and the locked packages put on each package."""
    ranges = defaultdict(list)
    for name, entry in project.manifest.hooks.items():
        ranges[name].append(lowered.get(name, entry.version))
    for release in project.lock.values():
        for name, text in (release.dependencies or {}).items():
            ranges[name].append(text)
    return ranges


def _best_versions(
    finder: CandidateFinder, name: str, ranges: list[str]
) -> tuple[str | None, str | None]:
    """Return the newest allowed version in the ranges, and the newest allowed version of all."""
    rules = locking.selection_rules(finder)
    latest = None
    for release in finder.candidates(name):
        if rejection_reason(release, ranges, finder, rules):
            continue
        latest = latest or release.version
        if all(satisfies(release.version, text) for text in ranges):
            return release.version, latest
    return None, latest

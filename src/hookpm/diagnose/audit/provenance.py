"""Prove that each locked release is what its source serves now. No cache is read or written."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from hookpm.errors import Hint, HookpmError
from hookpm.model import BUILTIN, Registry, Release, Source
from hookpm.project.installed import Project
from hookpm.project.lock import DAMAGED_HINT
from hookpm.sources import locations
from hookpm.sources.cache import NoCache
from hookpm.sources.fetch import CHECKSUM_MISMATCH, Sources
from hookpm.sources.git import tags
from hookpm.sources.index.signing import DAY, DEFAULT_DAYS, EXPIRED, moment
from hookpm.system import parallel

# Each repository has its own name for a registry. Under one name, they can share its answers.
_REGISTRY = "audited"


class Claim(NamedTuple):
    """A lock's statement that a source serves a release. Equal claims are checked once."""

    registry: Registry | None
    release: Release


class Fault(NamedTuple):
    """What is wrong with a claim, wherever it is made."""

    code: str
    message: str
    hint: str | Hint
    is_error: bool = True
    others: tuple[str, ...] = ()  # For a yank, the versions that remain, newest first.


def claim_of(project: Project, release: Release) -> Claim | None:
    """Return the claim in a form that is the same in every repository, or None for a folder."""

    def absolute(location: str | None) -> str | None:
        if not location or locations.is_remote(location):
            return location
        return str(locations.resolve(project.scope.base, location))

    source, bare = release.source, replace(release, dependencies=None)
    named = project.manifest.registries.get(source.registry or "") or Registry("")
    # An edited lock may name several kinds of source. The one that can yank comes first.
    if source.registry == BUILTIN:
        return Claim(Registry(BUILTIN), replace(bare, source=Source(BUILTIN)))
    if index := absolute(named.index or source.index):
        registry = Registry(_REGISTRY, index=index, key=named.key)
        return Claim(registry, replace(bare, source=Source(_REGISTRY, index)))
    if not source.git:
        return None
    source = replace(source, git=absolute(source.git), path=None)
    if named.git:
        registry = Registry(_REGISTRY, git=absolute(named.git))
        return Claim(registry, replace(bare, source=replace(source, registry=_REGISTRY)))
    return Claim(None, replace(bare, source=replace(source, registry=None)))


def check(claims: Iterable[Claim], progress: Callable[[str], None]) -> dict[Claim, list[Fault]]:
    """Return the faults of each claim. Each source is opened once, and all of them in parallel."""
    by_source: dict[tuple[Registry | None, str | None], list[Claim]] = {}
    for claim in claims:
        by_source.setdefault((claim.registry, claim.release.source.git), []).append(claim)
    found = parallel.each(lambda group: _check_source(group, progress), by_source.values())
    return {claim: faults for group in found for claim, faults in group.items()}


def _check_source(claims: list[Claim], progress: Callable[[str], None]) -> dict[Claim, list[Fault]]:
    registry, url = claims[0].registry, claims[0].release.source.git
    registries = {_REGISTRY: registry} if registry else {}
    with Sources(Path(), registries, progress=progress, cache=NoCache()) as sources:
        try:
            if url:
                sources.refs(url)
            shared = [] if url else list(_index_faults(sources, claims[0].release.source))
        except (HookpmError, OSError) as error:
            return {claim: [_unproven(error)] for claim in claims}

        def faults(claim: Claim) -> list[Fault]:
            found = list(shared)
            try:
                for fault in (_git_faults if url else _entry_faults)(sources, claim.release):
                    found.append(fault)  # Those found before an error are kept.
            except (HookpmError, OSError) as error:
                found.append(_unproven(error))
            return found

        threads = 1 if url else parallel.DEFAULT_THREADS
        return dict(zip(claims, parallel.each(faults, claims, threads), strict=True))


def _unproven(error: HookpmError | OSError) -> Fault:
    if isinstance(error, OSError):
        return Fault("unproven", f"Cannot read a source: {error}.", "Check its permissions.")
    if error.code == CHECKSUM_MISMATCH:
        return Fault("source-mismatch", error.message, error.hint)
    if error.code == EXPIRED:
        return Fault("expired-signature", error.message, error.hint)
    # The error's own hint may offer --offline, which would prove nothing.
    hint = "Check the source's location, the connection and your credentials, then audit again."
    return Fault("unproven", error.message, hint)


def _index_faults(sources: Sources, source: Source) -> Iterator[Fault]:
    """Raise unless the index can be read. Report a signature that would never expire."""
    name = source.registry or BUILTIN
    sources.check(name)
    if (root := sources.signed_root(name)) and root.expires is None:
        # Its sequence number is the time of signing. Without a limit on that, a mirror could
        # hide a yank for ever by going back to such a signature.
        is_old = root.sequence + DEFAULT_DAYS * DAY < time.time()
        message = (
            f"The signature of {source.index} has no expiry. It was made on "
            f"{moment(root.sequence)}, and a later yank could be hidden."
        )
        hint = "Ask the publisher to run `hookpm sign` on a schedule."
        yield Fault("expired-signature" if is_old else "no-expiry", message, hint, is_old)


def _entry_faults(sources: Sources, release: Release) -> Iterator[Fault]:
    name, source = release.name, release.source
    offered = sources.releases(source.registry or BUILTIN, name)
    listed = next((other for other in offered if other.version == release.version), None)
    if listed and listed.yanked:
        message = f"{name} {release.version} was {listed.yank_note}."
        remaining = (other.version for other in offered if not other.yanked)
        others = tuple(sorted(remaining, key=Version, reverse=True))
        yield Fault("yanked", message, Hint("To leave it, run", f"update {name}"), others=others)
    if source.registry == BUILTIN:
        return  # `verify` has compared its hash with that of the shipped copy.
    if listed is None:
        message = f"{source.index} does not list {name} {release.version}."
        yield Fault("source-mismatch", message, "The index or hookpm.lock was changed.")
    else:
        sources.download(release)


def _git_faults(sources: Sources, release: Release) -> Iterator[Fault]:
    name, source = release.name, release.source
    url, rev, commit = source.git or "", source.rev or "", source.commit or ""
    tagged = sources.refs(url).get(f"refs/tags/{rev.removeprefix('refs/tags/')}")
    has_version = release.version != tags.commit_version(commit)
    accept = "Review the code, then install the one that you trust by its commit hash."
    if has_version and release.version != tags.tag_version(rev):
        message = f"{name} is locked at {release.version}, which is not the version of its commit."
        yield Fault("edited-lock", message, DAMAGED_HINT)
    elif tagged and tagged != commit:
        message = f"The tag {rev} of {name} has moved from {commit[:12]} to {tagged[:12]}."
        yield Fault("moved-tag", message, accept)
    elif has_version and tagged is None:
        yield Fault("moved-tag", f"{url} no longer has the tag {rev} of {name}.", accept)
    sources.download(release)
    if not has_version and not sources.is_in_history(url, commit):
        message = f"The commit {commit[:12]} of {name} is on no branch or tag of {url}."
        hint = "It may be from a fork, or have been removed. Install a commit that is on a branch."
        yield Fault("stray-commit", message, hint)

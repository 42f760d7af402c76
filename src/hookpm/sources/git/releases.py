"""The versions of a package in a git repository."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from hookpm.errors import HookpmError
from hookpm.formats import tags
from hookpm.formats.package import is_package, read_package
from hookpm.formats.tags import newest
from hookpm.formats.versions import satisfies, slug
from hookpm.model import Release, Requirement, Source, Tree
from hookpm.sources.git.repository import Repository


def folder_of(subdirectory: str | None) -> str:
    folder = posixpath.normpath((subdirectory or "").replace("\\", "/")).strip("/")
    return "" if folder == "." else folder


def default_name(url: str, folder: str = "") -> str:
    repository = url.replace("\\", "/").replace(":", "/").rstrip("/").removesuffix(".git")
    return slug(posixpath.basename(folder or repository.rstrip("/")))


def at(name: str, source: Source, rev: str | None, commit: str, is_tag: bool) -> Release:
    version = tags.tag_version(rev) if rev and is_tag else None
    source = replace(source, rev=rev, commit=commit)
    return Release(name, version or tags.commit_version(commit), source)


def own_prefix(repository: Repository, name: str, folder: str) -> str:
    """What the package's own tags start with; "" if it shares the repository's."""
    prefixes = (name, folder, posixpath.basename(folder))
    return next((prefix for prefix in prefixes if prefix and repository.versions(prefix)), "")


def tagged(repository: Repository, prefix: str, name: str, source: Source) -> list[Release]:
    registry, url, folder = source.registry, source.git, source.subdirectory
    return [
        Release(name, version, Source(registry, None, url, tag, commit, folder))
        for version, tag, commit in repository.versions(prefix)
    ]


def untagged(repository: Repository, name: str, source: Source) -> list[Release]:
    return [at(name, source, None, repository.head(), is_tag=False)]


def prefetch(repository: Repository, releases: Sequence[Release]) -> None:
    """One fetch for whatever the cache lacks."""
    sources = [release.source for release in releases]
    repository.fetch(
        {
            source.commit or "": source.rev
            for source in sources
            if repository.cached_tree(source.commit or "", folder_of(source.subdirectory)) is None
        }
    )


def files(repository: Repository, source: Source) -> Tree:
    return repository.tree(source.commit or "", folder_of(source.subdirectory), source.rev)


def no_files(source: Source) -> HookpmError:
    return HookpmError(
        f"{source.git} has no files in '{source.subdirectory or '.'}' at "
        f"{source.rev or (source.commit or '')[:12]}.",
        "Check the subdirectory's spelling, and the tag or branch.",
    )


def direct(repository: Repository, wanted: Sequence[Requirement]) -> list[list[Release]]:
    """What manifest entries with this repository's URL offer, newest first."""
    revs = repository.resolve({entry.rev for entry in wanted if entry.rev})
    offers = []
    for entry in wanted:
        source = Source(git=entry.git, subdirectory=entry.subdirectory)
        if entry.rev:
            offers.append([at(entry.name, source, entry.rev, *revs[entry.rev])])
        else:
            offers.append(_every_version(repository, entry.name, source))
    likely = [
        newest([r for r in releases if satisfies(r.version, entry.version)] or releases)
        for entry, releases in zip(wanted, offers, strict=True)
    ]
    prefetch(repository, likely)
    for n, entry in enumerate(wanted):
        # A package may be younger than the repository's last tag.
        if not is_package(files(repository, likely[n].source)) and not entry.rev:
            offers[n] = untagged(repository, entry.name, likely[n].source)
            likely[n] = offers[n][0]
        if not entry.name:
            name = _stated_name(repository, likely[n].source)
            offers[n] = [replace(release, name=name) for release in offers[n]]
    return offers


def _every_version(repository: Repository, name: str, source: Source) -> list[Release]:
    prefix = own_prefix(repository, name, folder_of(source.subdirectory))
    if not (name or prefix) and any(repository.tags):
        head = replace(source, commit=repository.head())
        if is_package(files(repository, head)):
            prefix = own_prefix(repository, _stated_name(repository, head), "")
    return tagged(repository, prefix, name, source) or untagged(repository, name, source)


def _stated_name(repository: Repository, source: Source) -> str:
    folder = folder_of(source.subdirectory)
    if not (tree := files(repository, source)):
        raise no_files(source)
    return read_package(tree, default_name(repository.url, folder), repository.place(folder)).name

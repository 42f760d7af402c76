"""The website that `publish` and `yank` write into an index's folder.

An index may have thousands of packages, so a page is rendered only if something that it shows has
changed. That is worked out from the index's files, since the last command may have had --no-site.
"""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import NamedTuple

from hookpm.catalogue.details import Details
from hookpm.catalogue.site import commands, pages
from hookpm.catalogue.site.pages import PUBLISHED_PAGE, SiteFiles
from hookpm.model import BUILTIN, Listing, Source
from hookpm.packages.reader import read_package
from hookpm.packages.versions import newest_available
from hookpm.sources.dependencies import builtin_index, dependencies_of, finder
from hookpm.sources.index import layout, signing
from hookpm.sources.index.files import FolderFiles
from hookpm.sources.index.registry import Index

_BUILTIN_PAGE = f"site/{BUILTIN}/{{}}.html"  # A built-in dependency has a page too.
_RENDERED = "site/rendered.json"


class _Rendered(NamedTuple):
    """What a page was rendered from."""

    stamp: str
    mentions: list[str]  # The pages that it links to, or would if they existed.


def site_files(
    folder: FolderFiles, listings: Sequence[Listing]
) -> Iterator[tuple[str, bytes | None]]:
    """Yield the files that bring the site up to date. None means that a file must go."""
    site = _Site(folder, listings)
    before, after = _read_rendered(folder), {}
    pending = sorted(site.listed)
    while pending:
        if (path := pending.pop()) in after:
            continue
        rendered = before.get(path)
        if not (rendered and site.is_current(path, rendered)):
            page, rendered = site.render(path)
            yield path, page
        after[path] = rendered
        pending += filter(_is_builtin, rendered.mentions)
    yield from front_files(listings, site.origin)
    for pattern in (PUBLISHED_PAGE, _BUILTIN_PAGE):
        for file in list(folder.folder.glob(pattern.format("*"))):
            if (path := pattern.format(file.stem)) not in after:
                yield path, None
    # With a line for each page, an index that is kept in git has small diffs.
    lines = (f"{json.dumps(path)}:{json.dumps(after[path])}" for path in sorted(after))
    yield _RENDERED, ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def front_files(listings: Sequence[Listing], origin: commands.Origin) -> SiteFiles:
    # An index has no name of its own. Each user's manifest gives it one.
    unnamed = sorted(listing._replace(registry="") for listing in listings)
    return pages.front_files(unnamed, lambda _: PUBLISHED_PAGE, origin=origin)


class _Site:
    def __init__(self, folder: FolderFiles, listings: Sequence[Listing]) -> None:
        self.folder = folder
        self.listed = {PUBLISHED_PAGE.format(listing.name) for listing in listings}
        self.origin = commands.this_site(signing.signer(folder))
        self._index = Index(Source(), folder)
        self._find = finder(self._index.releases, self._index.tree)
        self._common = f"{version('hookpm')} {pages.design_stamp()} {self.origin.options}".encode()

    def is_current(self, path: str, rendered: _Rendered) -> bool:
        exists = (self.folder.folder / path).exists()
        return exists and rendered.stamp == self._stamp([path, *rendered.mentions])

    def render(self, path: str) -> tuple[bytes, _Rendered]:
        name, index = PurePosixPath(path).stem, self._index_of(path)
        releases = index.releases(name)
        release = newest_available(releases)
        tree = index.tree(release)
        package = read_package(tree, name, f"{name} {release.version}")
        package = dataclasses.replace(package, version=release.version)
        dependencies = dependencies_of(package, None if _is_builtin(path) else self._find)
        mentioned = set()

        def find_page(registry: str | None, other: str) -> str | None:
            own_page = PUBLISHED_PAGE.format(other)
            mentioned.add(own_page)  # A package published under this name replaces a built-in one.
            if registry == BUILTIN and builtin_index().releases(other):
                mentioned.add(_BUILTIN_PAGE.format(other))
                return _BUILTIN_PAGE.format(other)
            return own_page if own_page in self.listed else None

        origin = commands.Origin(prefix=f"{BUILTIN}/") if _is_builtin(path) else self.origin
        details = Details(package, tree, release, releases, dependencies)
        page = pages.package_page(details, origin, find_page)
        mentions = sorted(mentioned)
        return page, _Rendered(self._stamp([path, *mentions]), mentions)

    def _index_of(self, path: str) -> Index:
        return builtin_index() if _is_builtin(path) else self._index

    def _stamp(self, paths: Iterable[str]) -> str:
        """Return a stamp of the version lists of these pages' packages."""
        version_lists = []
        for path in paths:
            file = layout.package_path(PurePosixPath(path).stem)
            version_lists.append(
                self._index_of(path).files.download(file, layout.MAX_FILE_BYTES) or b""
            )
        return pages.stamp(self._common, *version_lists)


def _is_builtin(path: str) -> bool:
    return path == _BUILTIN_PAGE.format(PurePosixPath(path).stem)


def _read_rendered(folder: FolderFiles) -> dict[str, _Rendered]:
    """Return the last command's record. If it is missing or damaged, every page is rendered."""
    try:
        rows = json.loads(folder.read(_RENDERED) or b"{}")
        return {path: _Rendered(*row) for path, row in rows.items()}
    except (ValueError, TypeError, AttributeError):
        return {}

"""Write the catalogue site for the configured registries, for `browse --web`."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from hookpm import store
from hookpm.errors import HookpmError
from hookpm.formats import index
from hookpm.model import Listing, Package, Release, Source
from hookpm.operations import info, site
from hookpm.operations.catalogue import Catalogue, Place
from hookpm.operations.details import Details
from hookpm.operations.purposes import is_unread
from hookpm.sources import Sources

MAX_DOWNLOADS = 200  # a larger index is not downloaded: its own site has the pages
CACHE_BUCKET = "sites-v1"


def write_site(catalogue: Catalogue, listings: Sequence[Listing], folder: Path | None) -> Path:
    """Return the front page."""
    if folder is None:
        cache = store.Store().folder
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = cache / CACHE_BUCKET / store.key(str(catalogue.scopes[0].base))
    elif any(folder.glob("*")) and not _is_ours(folder):
        raise HookpmError(f"{folder} already has files of its own.", "Name a new or empty folder.")
    pages = {}
    for registry, group in groupby(listings, key=lambda listing: listing.registry):
        place, members = catalogue.places[registry], list(group)
        if place.registry.index and len(members) > MAX_DOWNLOADS:
            pages[registry] = f"{_address(place)}/{site.PUBLISHED_PAGES}"
        else:
            pages[registry] = f"site/{registry}/"
            _write_pages(catalogue, place, members, folder / pages[registry])
    notices = [f"{what} is left out. {error.message}" for what, error in catalogue.failures.items()]
    front = site.front_files(listings, pages, notices=notices, suggestions=catalogue.suggestions())
    for path, data in front:
        store.replace_file(folder / path, data)
    return (folder / site.FRONT_PAGE).resolve()


def _is_ours(folder: Path) -> bool:
    return (folder / site.LISTINGS).exists() and not (folder / index.CONFIG).exists()


def _address(place: Place) -> str:
    location = place.registry.index or ""
    return location.rstrip("/") if "://" in location else (place.scope.base / location).as_uri()


def _write_pages(
    catalogue: Catalogue, place: Place, listings: Sequence[Listing], folder: Path
) -> None:
    sources = place.cached if place.registry.name in catalogue.stale else place.sources

    catalogue.progress(f"Writing the pages of {place.registry.name}")
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda listing: _read(sources, listing), listings)
        for listing, details in zip(listings, found, strict=True):
            command = catalogue.install_command(listing.registry, listing.name)
            look = f"hookpm info {listing.registry}/{listing.name}"
            notice = "" if details.tree else f"This package has not been read. To read it: {look}"
            page = site.package_page(details, command, notice)
            store.replace_file(folder / f"{listing.name}.html", page)


def _read(sources: Sources, listing: Listing) -> Details:
    """The package, or else only what its listing says."""
    # A marketplace may list hundreds of other repositories: none is contacted unasked.
    with contextlib.suppress(HookpmError):
        if not is_unread(listing) and (found := sources.releases(listing.registry, listing.name)):
            return info.read(sources, found)
    package = Package(listing.name, listing.version, listing.description, tags=listing.tags)
    release = Release(listing.name, listing.version, Source(listing.registry))
    return Details(package, {}, release, [release])

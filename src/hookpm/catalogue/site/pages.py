"""Render the pages of the catalogue website."""

import hashlib
import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from hookpm.catalogue import details
from hookpm.catalogue.categories import Category, category_of, is_uninspected
from hookpm.catalogue.details import Details
from hookpm.catalogue.site import markup
from hookpm.catalogue.site.commands import Origin
from hookpm.hosts.table import HOSTS
from hookpm.install import spec
from hookpm.model import Listing
from hookpm.packages import presets
from hookpm.packages.settings import describe
from hookpm.sources.community import Record, listed_record
from hookpm.system.text import literal, printable

SiteFiles = Iterator[tuple[str, bytes]]  # Each file's path is relative to the website's folder.
# Takes a registry and a name. Returns the path of that package's page, if the site has one.
PageFinder = Callable[[str | None, str], str | None]

_PACKAGE = "hookpm.catalogue.site"
FRONT_PAGE = "index.html"
LISTINGS = "site/listings.js"
PUBLISHED_PAGE = "site/packages/{}.html"  # {} stands for a package's name.
MAX_PLAIN_LINKS = 500  # The front page has this many plain links, for browsers without JavaScript.
_ROOT = "../../"  # Every page but the front page is two folders deep.


def placeholder_page(listings: Sequence[Listing], origin: Origin, own_page: str) -> bytes:
    """Return the page that packages share if they were not downloaded. `#NAME` selects one."""
    packages = {
        x.name: (x.version, printable(x.description), _spec(x.name, x.version)) for x in listings
    }
    return _render("unread.html", root=_ROOT, packages=packages, origin=origin, own_page=own_page)


def package_page(release_details: Details, origin: Origin, find_page: PageFinder) -> bytes:
    """Return a package's page."""

    def link_to(name: str) -> str | None:
        dependency = release_details.dependencies.get(name)
        own_registry = release_details.release.source.registry
        path = find_page(dependency.registry if dependency else own_registry, name)
        return path and _ROOT + path

    package = release_details.package
    return _render(
        "package.html",
        root=_ROOT,
        details=release_details,
        package=package,
        origin=origin,
        spec=_spec(package.name, release_details.release.version),
        link_to=link_to,
        readme=markup.readme(release_details.readme, release_details.tree, link_to),
        files=markup.source_files(release_details.tree),
    )


def record_page(name: str, record: Record, origin: Origin) -> bytes:
    """Return the page of a package in the community directory, whose code is not at hand."""
    address = record.git.removesuffix(".git")
    if address.startswith("https://github.com/"):
        address += quote(f"/tree/{record.commit}/{record.subdirectory}")
    values = {"name": name, "record": record, "origin": origin, "address": address}
    return _render("record.html", root=_ROOT, hosts=HOSTS, **values)


def front_files(
    listings: Sequence[Listing],
    page_of: Callable[[Listing], str],
    *,
    origin: Origin | None = None,
    notices: Sequence[str] = (),
    suggestions: Mapping[str, str] | None = None,
) -> SiteFiles:
    """Yield the front page, its data and the assets.

    `page_of` returns the address of a listing's page, with {} in place of its name. `origin` is
    that of the index, if this is its own site.
    """
    for name, data in _resources("assets").items():
        yield f"site/{name}", data
    script = _listings_script(listings, page_of)
    yield LISTINGS, script
    links = [(x.name, page_of(x).format(x.name)) for x in listings[:MAX_PLAIN_LINKS]]
    yield (
        FRONT_PAGE,
        _render(
            "index.html",
            root="",
            listings_stamp=stamp(script),
            count=len(listings),
            links=links,
            origin=origin,
            notices=notices,
            suggestions=suggestions,
        ),
    )


def stamp(*parts: bytes) -> str:
    """Return a short text that changes whenever one of the parts does."""
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


@cache
def design_stamp() -> str:
    """Return the stamp of the templates and assets."""
    return stamp(*_resources("templates").values(), *_resources("assets").values())


def _resources(folder: str) -> dict[str, bytes]:
    found = sorted(files(_PACKAGE).joinpath(folder).iterdir(), key=str)
    return {file.name: file.read_text("utf-8").encode() for file in found}


def _spec(name: str, version: str) -> str:
    return shlex.quote(spec.for_newest(name, version))


def _listings_script(listings: Sequence[Listing], page_of: Callable[[Listing], str]) -> bytes:
    """Return the listings as a script, since a page opened from a folder cannot fetch JSON."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    category_numbers = {title: n for n, title in enumerate(Category)}
    page_numbers = {page: n for n, page in enumerate(dict.fromkeys(map(page_of, listings)))}

    def row(x: Listing) -> str:
        fields = [x.name, x.version, x.registry, printable(x.description), x.tags, x.events]
        numbers = [category_numbers[category_of(x)], page_numbers[page_of(x)]]
        return encode([*fields, x.hosts, x.limited_hosts, *numbers, _rare_fields(x)])

    rows = ",\n".join(map(row, listings))
    head = f"purposes: {encode(list(Category))}, pages: {encode(list(page_numbers))}"
    return f"const CATALOGUE = {{{head}, rows: [\n{rows}\n]}};\n".encode()


def _rare_fields(listing: Listing) -> dict[str, object]:
    """Return the fields of a row that most listings do without."""
    fields: dict[str, object] = {}
    if is_uninspected(listing):
        fields["uninspected"] = True
    if record := listed_record(listing):
        fields["seen"] = record.seen
    return fields


def _make_printable(value: object) -> object:
    """Escape the invisible characters of any plain text that a template inserts."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE),
        autoescape=True,
        auto_reload=False,
        finalize=_make_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        actions=details.actions,
        day=details.day,
        literal=literal,
        trigger=details.trigger,
        describe=describe,
        preset_lines=presets.describe,
    )
    return environment


def _render(template: str, **values: Any) -> bytes:
    """Return a page. With its stamp, page.js can tell that a browser's copy is outdated."""
    page = _templates().get_template(template).render(values, design=design_stamp()).encode()
    return page.replace(b'data-stamp=""', f'data-stamp="{stamp(page)}"'.encode(), 1)

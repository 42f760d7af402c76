"""The paths and formats of an index's files. docs/publishing.md specifies them."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from hookpm.errors import HookpmError
from hookpm.model import Listing, Release, Source
from hookpm.packages.versions import NAME, check_name, check_range, newest_available, parse_version
from hookpm.system.tables import Table

FORMAT = 1
CONFIG = "index.json"
CATALOGUE = "catalogue.json"
MAX_FILE_BYTES = 64 * 2**20
MAX_TIME = 10**10  # A larger timestamp must be in milliseconds.
MAX_REASON = 500  # This many characters may say why a version was yanked.
SHA256 = re.compile(r"[0-9a-f]{64}")
_DAMAGED = "Tell the registry's publisher that this file is damaged."


@dataclass(frozen=True)
class Entry:
    """One version of a package: a line in its `.jsonl` file. Only its yank ever changes."""

    version: str
    sha256: str  # The content hash, as in the lock.
    archive: str  # The SHA-256 of the archive.
    published: int
    yanked: bool = False
    dependencies: Mapping[str, str] = field(default_factory=dict)
    description: str = ""
    tags: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    yank_reason: str = ""

    def release(self, name: str, source: Source) -> Release:
        return Release(
            name,
            self.version,
            source,
            self.dependencies,
            self.sha256,
            self.published,
            self.yanked,
            self.yank_reason,
        )

    def listing(self, name: str) -> Listing:
        return Listing(name, self.version, "", self.description, self.tags, self.events, self.hosts)


def check_size(size: int, limit: int, file: str) -> None:
    if size > limit:
        message = f"{file} is over the limit of {limit >> 20} MiB."
        raise HookpmError(message, "Tell the registry's publisher.")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def shard(name: str) -> str:
    """Return which of 256 groups a package is in. Groups keep folders and signed lists short."""
    return sha256(name.encode())[:2]


def package_path(name: str) -> str:
    return f"packages/{shard(name)}/{name}.jsonl"


def archive_path(name: str, version: str) -> str:
    return f"archives/{shard(name)}/{name}-{version}.tar.gz"


def invalid_file(file: str) -> HookpmError:
    """Return the error for a file that is empty, or is something else than its name says."""
    hint = "Check the registry's location. The server may have sent a login or error page."
    return HookpmError(f"{file} is not a valid hookpm index file.", hint)


def read_object(data: bytes, file: str, *keys: str) -> Table:
    """Parse one JSON object of an index, and refuse a newer format.

    An object that has none of the given keys is some other JSON, such as a gateway's error.
    """
    try:
        values = json.loads(data)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise invalid_file(file)
    table = Table(values, file)
    if table.get("format", int, FORMAT) > FORMAT:
        raise HookpmError(f"{file} uses a newer index format.", "Upgrade hookpm.")
    if keys and values.keys().isdisjoint(keys):
        raise invalid_file(file)
    return table


def write_object(values: Mapping[str, object]) -> bytes:
    return json.dumps(values, separators=(",", ":")).encode() + b"\n"


def read_entries(data: bytes, file: str) -> list[Entry]:
    """Parse a package's file, and return its versions newest first."""
    lines = enumerate(data.splitlines(), 1)
    tables = [
        read_object(line, f"{file}:{n}", "sha256", "archive") for n, line in lines if line.strip()
    ]
    try:
        return newest_first(map(_parse_entry, tables))
    except HookpmError as error:
        raise HookpmError(error.message, _DAMAGED) from None


def _parse_entry(table: Table) -> Entry:
    version = table.require("version", str)
    parsed = parse_version(version)
    if parsed is None or str(parsed) != version:
        raise table.error("version", "is not a valid version", _DAMAGED)
    for key in ("sha256", "archive"):
        if not SHA256.fullmatch(table.require(key, str)):
            raise table.error(key, "is not a SHA-256", _DAMAGED)
    if not 0 <= table.require("published", int) < MAX_TIME:
        raise table.error("published", "is not a Unix time in seconds", _DAMAGED)
    dependencies = table.string_map("dependencies")
    for name, wanted in dependencies.items():
        check_name(table, "dependencies", name)
        check_range(table, name, wanted)
    return Entry(
        version=version,
        sha256=table.require("sha256", str),
        archive=table.require("archive", str),
        published=table.require("published", int),
        yanked=table.get("yanked", bool, False),
        dependencies=dependencies,
        description=table.get("description", str, ""),
        tags=table.strings("tags"),
        events=table.strings("events"),
        hosts=table.strings("hosts"),
        yank_reason=" ".join(table.get("yank_reason", str, "").split())[:MAX_REASON],
    )


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    from packaging.version import Version

    return sorted(entries, key=lambda entry: Version(entry.version), reverse=True)


def write_entries(entries: Iterable[Entry]) -> bytes:
    """Return a package's file, with the oldest version first."""
    rows = [dataclasses.asdict(entry) for entry in reversed(newest_first(entries))]
    for row in rows:
        if not row["yank_reason"]:
            del row["yank_reason"]
    return b"".join(map(write_object, rows))


def catalogue_entry(entries: Iterable[Entry]) -> Entry | None:
    """Return the version that the catalogue shows, or None if every version is yanked."""
    ordered = newest_first(entries)
    entry = newest_available(ordered) if ordered else None
    return entry if entry and not entry.yanked else None


def read_catalogue(data: bytes, file: str, registry: str) -> list[Listing]:
    """Parse `catalogue.json`. Rows with an invalid name are skipped."""

    @cache
    def split(words: str) -> tuple[str, ...]:
        return tuple(filter(None, words.split(",")))

    rows = read_object(data, file, "packages").require("packages", list)
    try:
        return [
            Listing(
                name,
                version,
                registry,
                description,
                split(tags),
                split(events),
                split(hosts),
                split(rest[0]) if rest else (),  # An older index lacks this column.
            )
            for name, version, description, tags, events, hosts, *rest in rows
            if NAME.fullmatch(name) and isinstance(version, str) and isinstance(description, str)
        ]
    except (TypeError, ValueError, AttributeError):
        raise HookpmError(f"{file} has an invalid row.", _DAMAGED) from None


def write_catalogue(listings: Iterable[Listing]) -> bytes:
    """Return `catalogue.json`: one document, which parses quickly, with a row on each line."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    lines = []
    for listing in sorted(listings, key=lambda listing: listing.name):
        lists = map(",".join, (listing.tags, listing.events, listing.hosts, listing.limited_hosts))
        lines.append(encode([listing.name, listing.version, listing.description, *lists]))
    rows = ",\n".join(lines)
    return f'{{"format":{FORMAT},"packages":[\n{rows}\n]}}\n'.encode()

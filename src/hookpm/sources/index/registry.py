"""Read releases, the catalogue and archives from an index registry."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from hookpm.errors import Hint, HookpmError
from hookpm.model import BUILTIN, Listing, Registry, Release, Source, Tree
from hookpm.packages.versions import NAME
from hookpm.sources import locations
from hookpm.sources.cache import Cache
from hookpm.sources.index import layout
from hookpm.sources.index.files import FolderFiles, IndexFiles
from hookpm.system import urls

if TYPE_CHECKING:
    from hookpm.sources.index.signing import Root

_GZIP_MAGIC = b"\x1f\x8b"


def _is_large_and_recent(catalogue: bytes, age: float) -> bool:
    """Return whether to reuse a cached catalogue. Revalidating a large one slows down search."""
    return len(catalogue) > 2**20 and 0 <= age < 300


def builtin_folder() -> Path:
    """Return the built-in index: the one in the wheel, or else the one in this source checkout."""
    package = Path(__file__).parents[2]
    shipped = package / "builtin"
    return shipped if shipped.is_dir() else package.parents[1] / "registry-index" / "index"


def open_index(
    registry: Registry, base: Path, cache: Cache, offline: bool, progress: Callable[[str], None]
) -> "Index":
    """Return the index of a manifest's registry. `base` is the manifest's folder."""
    source = Source(registry.name, registry.index)
    if registry.name == BUILTIN:
        return Index(Source(BUILTIN), FolderFiles(builtin_folder()))
    location = locations.check_index_location(registry.index or "")
    if urls.is_web(location):
        from hookpm.sources.index.web import WebFiles

        return Index(source, WebFiles(location, cache, offline, progress), registry.key)
    return Index(source, FolderFiles(locations.resolve(base, location)), registry.key)


class Index:
    """One index. With a `key`, it reads only what that key has signed."""

    def __init__(self, source: Source, files: IndexFiles, key: str | None = None) -> None:
        self.source = source
        self.files = files
        self._entries: dict[str, list[layout.Entry]] = {}
        self._checked = False
        self._signed = None
        if key is not None:
            from hookpm.sources.index.signing import SignedIndex

            self._signed = SignedIndex(files, key)

    def check(self) -> None:
        """Raise unless an index is here, to tell a wrong location from a missing package."""
        if self._signed:
            self._signed.check_expiry()
        elif not self._checked:
            self.files.load(layout.CONFIG, self._parse_config)
            self._checked = True

    def _parse_config(self, data: bytes | None) -> None:
        if data is None:
            location, hint = self.files.location, "Check the registry's location."
            if urls.is_web(location):
                hint += " If the registry is private, also check your token."
            message = f"{location} is not a hookpm index: it has no {layout.CONFIG}."
            raise HookpmError(message, hint)
        layout.read_object(data, self._location_of(layout.CONFIG), "format")

    def signed_root(self) -> "Root | None":
        """Return the root that the pinned key has signed, or None if no key is pinned."""
        return self._signed.root() if self._signed else None

    def entries(self, name: str) -> list[layout.Entry]:
        """Return a package's versions, newest first, or none if the index lacks it."""
        if name not in self._entries and NAME.fullmatch(name):
            path = layout.package_path(name)

            def parse(data: bytes | None) -> list[layout.Entry]:
                if data is None:
                    self.check()
                    return []
                if not data.strip():
                    raise layout.invalid_file(self._location_of(path))
                return layout.read_entries(data, self._location_of(path))

            if self._signed:
                self._entries[name] = parse(self._signed.package(name))
            else:
                self._entries[name] = self.files.load(path, parse)
        return self._entries.get(name, [])

    def releases(self, name: str) -> list[Release]:
        if self._signed:
            self._signed.check_expiry()
        return [entry.release(name, self.source) for entry in self.entries(name)]

    def catalogue(self) -> list[Listing]:
        if self._signed:
            self._signed.check_expiry()
            return self._parse_catalogue(self._signed.catalogue())
        return self.files.load(layout.CATALOGUE, self._parse_catalogue, _is_large_and_recent)

    def _parse_catalogue(self, data: bytes | None) -> list[Listing]:
        if data is None:
            self.check()
            return []
        return layout.read_catalogue(
            data, self._location_of(layout.CATALOGUE), self.source.registry or ""
        )

    def tree(self, release: Release) -> Tree:
        """Download a release's archive, check its hash, and return its files.

        This works after the signature has expired, because the caller has chosen the version.
        """
        from hookpm.packages import archive

        name, version = release.name, release.version
        entry = next((entry for entry in self.entries(name) if entry.version == version), None)
        path = layout.archive_path(name, version)
        data = self.files.download(path, archive.MAX_BYTES) if entry else None
        if entry is None or data is None:
            if self.source.registry == BUILTIN:
                message = f"This release of hookpm does not include {name} {version}."
                raise HookpmError(message, "Upgrade hookpm.")
            raise HookpmError(
                f"{self.files.location} has no archive of {name} {version}.",
                Hint("Ask the publisher to restore the archive, or run", f"update {name}"),
            )
        if layout.sha256(data) != entry.archive:
            if not data.startswith(_GZIP_MAGIC):
                raise layout.invalid_file(self._location_of(path))
            raise HookpmError(
                f"Checksum mismatch: {self._location_of(path)} does not match the index's SHA-256.",
                "The archive was modified or truncated. Try again, then tell the publisher.",
            )
        return archive.unpack(data, self._location_of(path))

    def _location_of(self, path: str) -> str:
        return f"{self.files.location}/{path}"

"""An index registry: static files in a folder or on a web server."""

from pathlib import Path
from typing import Protocol

from hookpm.errors import HookpmError
from hookpm.formats import index
from hookpm.formats.versions import NAME
from hookpm.model import BUILTIN, Listing, Release, Source, Tree


class Files(Protocol):
    location: str

    def read(self, path: str, *, max_age: float = 0) -> bytes | None:
        """A small file, or None if there is none. A copy under `max_age` seconds old will do."""

    def download(self, path: str) -> bytes | None:
        """An archive, of which no copy is kept."""


class Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.location = str(folder)

    def read(self, path: str, *, max_age: float = 0) -> bytes | None:
        try:
            return (self.folder / path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    download = read


def builtin_folder() -> Path:
    """In the wheel, or else in the checkout that this code runs from."""
    package = Path(__file__).parents[1]
    shipped = package / "builtin"
    return shipped if shipped.is_dir() else package.parents[1] / "registry-index" / "index"


class Index:
    def __init__(self, source: Source, files: Files, *, checked: bool = False) -> None:
        self.source = source
        self.files = files
        self._entries: dict[str, list[index.Entry]] = {}
        self._checked = checked

    def check(self) -> None:
        """Tell a wrong location from an index that lacks a package."""
        if self._checked:
            return
        data = self.files.read(index.CONFIG)
        if data is None:
            raise HookpmError(
                f"{self.files.location} is not a hookpm index: it has no {index.CONFIG}.",
                "Check the registry's location. `hookpm publish --index` makes an index.",
            )
        index.read_object(data, self._place(index.CONFIG))
        self._checked = True

    def entries(self, name: str) -> list[index.Entry]:
        if name not in self._entries:
            path = index.package_path(name)
            data = self.files.read(path) if NAME.fullmatch(name) else None
            if data is None:
                self.check()
            self._entries[name] = index.read_entries(data or b"", self._place(path))
        return self._entries[name]

    def releases(self, name: str) -> list[Release]:
        return [
            Release(name, e.version, self.source, e.dependencies, e.sha256, e.published, e.yanked)
            for e in self.entries(name)
        ]

    def catalogue(self) -> list[Listing]:
        data = self.files.read(index.CATALOGUE, max_age=300)
        if data is None:
            self.check()
            return []
        return index.read_catalogue(data, self._place(index.CATALOGUE), self.source.registry or "")

    def tree(self, release: Release) -> Tree:
        from hookpm.formats import archive

        name, version = release.name, release.version
        entry = next((entry for entry in self.entries(name) if entry.version == version), None)
        path = index.archive_path(name, version)
        data = self.files.download(path) if entry else None
        if entry is None or data is None:
            if self.source.registry == BUILTIN:
                message = f"This release of hookpm does not have {name} {version}."
                raise HookpmError(message, "Upgrade hookpm.")
            raise HookpmError(
                f"{self.files.location} has no archive of {name} {version}.",
                f"Ask its publisher to restore it, or run `hookpm update {name}`.",
            )
        if index.sha256(data) != entry.archive:
            raise HookpmError(
                f"{self._place(path)} does not have the SHA-256 that the index gives for it.",
                "It was changed or cut short. Try again, then tell the registry's publisher.",
            )
        return archive.unpack(data, self._place(path))

    def _place(self, path: str) -> str:
        return f"{self.files.location}/{path}"

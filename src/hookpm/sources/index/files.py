"""The interface for reading an index's files, and its implementation for a local folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from hookpm.sources.index import layout

T = TypeVar("T")
# Takes a file's bytes, or None if it is missing. Raises if that is not what the index should hold.
Parse = Callable[[bytes | None], T]
# Takes a cached copy and its age in seconds. Returns whether to use it without asking the server.
IsFresh = Callable[[bytes, float], bool]


class IndexFiles(Protocol):
    """Reads an index's files by relative path."""

    location: str

    def load(self, path: str, parse: Parse[T], is_fresh: IsFresh | None = None) -> T:
        """Return what `parse` makes of a file. The file may be cached, if `parse` accepts it."""

    def download(self, path: str, limit: int) -> bytes | None:
        """Return a file of at most `limit` bytes, or None if it is missing. It is never cached."""

    def close(self) -> None: ...


class FolderFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.location = str(folder)

    def load(self, path: str, parse: Parse[T], is_fresh: IsFresh | None = None) -> T:
        return parse(self.read(path))

    def read(self, path: str, limit: int = layout.MAX_FILE_BYTES) -> bytes | None:
        file = self.folder / path
        if not file.is_file():
            return None
        layout.check_size(file.stat().st_size, limit, str(file))
        return file.read_bytes()

    download = read

    def close(self) -> None:
        pass

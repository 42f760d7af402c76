"""The download cache.

Entries are written atomically and verified when read, so commands share it without a lock.
"""

import contextlib
import errno
import hashlib
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from hookpm.errors import HookpmError
from hookpm.model import File, Tree
from hookpm.packages import trees
from hookpm.project import scopes
from hookpm.system.files import replace_file

# A changed format gets a new folder, so that different hookpm releases can share one cache.
PACKAGES = "packages-v1"
PAGES = "pages-v1"


def key(text: str) -> str:
    """Return a file name for an arbitrary text, such as a URL."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Cache:
    """Stores packages by content hash, and responses ("pages") by address.

    A missing or damaged entry reads as None, and a failed write is ignored.
    """

    def __init__(self) -> None:
        self._trees: dict[str, Tree] = {}

    @cached_property
    def folder(self) -> Path:
        return scopes.cache_folder()

    def tree(self, sha256: str) -> Tree | None:
        """Return the cached package with this hash.

        Its entry is one file: a JSON line that lists the package's files, then their bytes.
        """
        if sha256 in self._trees:
            return self._trees[sha256]
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            return None
        try:
            with (self.folder / PACKAGES / sha256).open("rb") as entry:
                files = [
                    (path, File(entry.read(min(size, trees.MAX_BYTES)), executable is True))
                    for path, size, executable in json.loads(entry.readline())
                ]
            tree = trees.build(files, "the cache")
        except (OSError, ValueError, TypeError, HookpmError):
            return None
        if trees.digest(tree) != sha256:
            return None
        self._trees[sha256] = tree
        return tree

    def put_tree(self, tree: Tree) -> str:
        """Store a package, and return its content hash."""
        if (sha256 := trees.digest(tree)) not in self._trees:
            self._trees[sha256] = tree
            files = [(path, len(file.data), file.executable) for path, file in tree.items()]
            self._write(PACKAGES, sha256, files, b"".join(file.data for file in tree.values()))
        return sha256

    def page(self, address: str) -> tuple[dict[str, str], bytes] | None:
        """Return the metadata and the body that were last stored for an address."""
        try:
            with (self.folder / PAGES / key(address)).open("rb") as entry:
                sha256, metadata = json.loads(entry.readline())
                body = entry.read()
        except (OSError, ValueError, TypeError):
            return None
        return (metadata, body) if sha256 == _checksum(metadata, body) else None

    def put_page(self, address: str, body: bytes, metadata: dict[str, str] | None = None) -> None:
        self._write(PAGES, key(address), (_checksum(metadata or {}, body), metadata or {}), body)

    def usage(self) -> tuple[int, int]:
        """Return the number of cached packages, and the size of the whole cache in bytes."""
        packages = used = 0
        for bucket in self._buckets():
            for parent, _, names in os.walk(bucket):
                if bucket.name == PACKAGES:
                    packages += len(names)
                for name in names:
                    with contextlib.suppress(FileNotFoundError):
                        used += os.lstat(os.path.join(parent, name)).st_size
        return packages, used

    def clean(self) -> None:
        """Empty the cache. A command that is running meanwhile downloads again what it misses."""
        import shutil

        def ignore_concurrent_change(_function: object, path: str, exc_info: Any) -> None:
            error = exc_info[1]
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise OSError(error.errno, error.strerror, path)

        for bucket in self._buckets():
            shutil.rmtree(bucket, onerror=ignore_concurrent_change)

    def _buckets(self) -> list[Path]:
        """Return the cache's top-level folders, including those of other hookpm releases."""
        return [
            path
            for path in self.folder.glob("*-v[0-9]*")
            if path.is_dir() and not path.is_symlink()
        ]

    def _write(self, bucket: str, name: str, header: object, body: bytes) -> None:
        with contextlib.suppress(OSError):
            # Only the user may read the cache, because it holds packages from private registries.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self.folder / bucket / name, json.dumps(header).encode() + b"\n" + body)


class NoCache(Cache):
    """Keeps nothing, so that every answer comes from the source."""

    def tree(self, sha256: str) -> Tree | None:
        return None

    def put_tree(self, tree: Tree) -> str:
        return trees.digest(tree)

    def page(self, address: str) -> tuple[dict[str, str], bytes] | None:
        return None

    def put_page(self, address: str, body: bytes, metadata: dict[str, str] | None = None) -> None:
        pass


def _checksum(metadata: object, body: bytes) -> str:
    checksum = hashlib.sha256(json.dumps(metadata).encode())
    checksum.update(body)
    return checksum.hexdigest()

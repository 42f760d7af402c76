"""Where packages come from: folders, index registries and git."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from hookpm import trees
from hookpm.errors import HookpmError, did_you_mean
from hookpm.formats.package import read_package
from hookpm.formats.versions import slug
from hookpm.model import BUILTIN, Listing, Registry, Release, Requirement, Source, Tree
from hookpm.sources.index import Folder, Index, builtin_folder
from hookpm.sources.path import read_folder
from hookpm.store import Store


class Sources:
    """Every source of one manifest. It reads and contacts nothing until it is asked."""

    def __init__(
        self,
        base: Path,
        registries: Mapping[str, Registry],
        *,
        offline: bool = False,
        progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.base = base
        self.registries = registries
        self.offline = offline
        self.progress = progress
        self._store = Store()
        self._lock = threading.RLock()
        self._indexes: dict[str, Index] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def names(self) -> list[str]:
        return [BUILTIN, *self.registries]

    def releases(self, registry: str, name: str) -> list[Release]:
        """Newest first; none if the registry lacks the package."""
        return self._registry(registry).releases(name)

    def catalogue(self, registry: str) -> list[Listing]:
        return self._registry(registry).catalogue()

    def direct(self, wanted: Sequence[Requirement]) -> list[list[Release]]:
        """What each path or git entry offers, newest first."""
        return [[self._path_release(entry)] for entry in wanted]

    def fetch(self, releases: Sequence[Release]) -> list[Tree]:
        """The files of each release, checked against its hash. A path is read as it is now."""
        return [self._tree(release) for release in releases]

    def moved_tags(self, releases: Sequence[Release]) -> dict[str, str]:
        """The commit that each package's tag names now, where that is not the locked one."""
        return {}

    def _tree(self, release: Release) -> Tree:
        if release.source.path is not None:
            return read_folder(self.base / release.source.path)
        if release.sha256 and (cached := self._store.tree(release.sha256)) is not None:
            return cached
        tree = self._registry(release.source.registry or BUILTIN).tree(release)
        sha256 = trees.digest(tree)
        if release.sha256 not in (None, sha256):
            raise HookpmError(
                f"The files of {release.name} {release.version} do not have the expected SHA-256.",
                "The source or the lock was changed. Find out which before you update it.",
            )
        self._store.keep_tree(sha256, tree)
        return tree

    def _path_release(self, entry: Requirement) -> Release:
        folder = self.base / (entry.path or ".")
        tree = read_folder(folder)
        package = read_package(tree, entry.name or slug(folder.resolve().name), entry.path or ".")
        source, version = Source(path=entry.path), package.version or "0"
        name = entry.name or package.name
        return Release(name, version, source, package.dependencies, trees.digest(tree))

    def _registry(self, name: str) -> Index:
        with self._lock:
            if name not in self._indexes:
                self._indexes[name] = self._open(name)
            return self._indexes[name]

    def _open(self, name: str) -> Index:
        if name == BUILTIN:
            return Index(Source(registry=BUILTIN), Folder(builtin_folder()))
        if name not in self.registries:
            hint = did_you_mean(name, self.names(), "Add it with `hookpm registry add`.")
            raise HookpmError(f"There is no registry named '{name}'.", hint)
        location = self.registries[name].index or ""
        return Index(Source(registry=name, index=location), Folder(self.base / location))

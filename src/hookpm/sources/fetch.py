"""List and fetch releases from any kind of source. The rest of hookpm goes through `Sources`."""

import contextlib
import posixpath
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hookpm.errors import Hint, HookpmError, did_you_mean
from hookpm.model import (
    BUILTIN,
    COMMUNITY,
    Listing,
    Lock,
    Registry,
    Release,
    Requirement,
    Source,
    Tree,
)
from hookpm.packages import trees
from hookpm.packages.foreign import choices
from hookpm.packages.reader import NoHooks, is_package, read_package
from hookpm.packages.versions import slug
from hookpm.sources import locations
from hookpm.sources.cache import Cache
from hookpm.sources.folder import FolderReader
from hookpm.system import urls
from hookpm.system.parallel import in_groups

if TYPE_CHECKING:
    from hookpm.sources.community import Directory
    from hookpm.sources.git.registry import GitRegistry
    from hookpm.sources.git.repository import Repository
    from hookpm.sources.index.registry import Index
    from hookpm.sources.index.signing import Root

CHECKSUM_MISMATCH = "checksum"  # The code of the error for files that are not the locked ones.
_MAX_IDLE_READERS = 32  # Each open repository keeps a git process and two file descriptors.


class Sources:
    """The sources of one manifest. Nothing is read or contacted until a method needs it.

    Git and HTTP support are imported on first use, because many commands need neither.
    """

    def __init__(
        self,
        base: Path,
        registries: Mapping[str, Registry],
        *,
        offline: bool = False,
        progress: Callable[[str], None] = lambda text: None,
        lock: Lock | None = None,
        cache: Cache | None = None,
    ) -> None:
        self.base = base
        self.registries = registries
        self.offline = offline
        self.progress = progress
        self._folder_hashes = {r.source.path: r.sha256 for r in (lock or {}).values()}
        self._cache = cache or Cache()
        self._folders = FolderReader()
        self._lock = threading.RLock()
        self._cleanup = contextlib.ExitStack()
        self._indexes: dict[Registry, Index] = {}
        self._git_registries: dict[str, GitRegistry] = {}
        self._repositories: dict[str, Repository] = {}
        self._releases: dict[tuple[str, str], Sequence[Release]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def names(self) -> list[str]:
        """Return the registries in which a bare name is looked up, the built-in one first."""
        return [BUILTIN, *self.registries]

    def check(self, registry: str) -> None:
        """Raise unless the registry is reachable and, if a key is pinned, signed with that key."""
        self._registry(registry).check()

    def releases(self, registry: str, name: str) -> Sequence[Release]:
        """Return a package's releases, newest first, or none if the registry lacks it."""
        if (registry, name) not in self._releases:
            self._releases[registry, name] = self._registry(registry).releases(name)
        return self._releases[registry, name]

    def catalogue(self, registry: str) -> list[Listing]:
        """Return a listing of each package in the registry."""
        return self._registry(registry).catalogue()

    def direct(self, wanted: Sequence[Requirement]) -> list[Sequence[Release]]:
        """Return the releases, newest first, of each entry that has a `path` or a `git` URL."""

        def releases_at(url: str, entries: list[Requirement]) -> list[Sequence[Release]]:
            if not url:
                self._prepare_folders(entry.path for entry in entries)
                return [[self._path_release(entry)] for entry in entries]
            from hookpm.sources.git import releases as git_releases

            with self._open_repository(url) as repository:
                return git_releases.direct(repository, entries)

        return in_groups(wanted, lambda entry: entry.git or "", releases_at)

    def fetch(self, releases: Sequence[Release]) -> list[Tree]:
        """Return the files of each release.

        Downloads are checked against the release's hash. A folder is read as it is on disk.
        """
        self._prepare_folders(release.source.path for release in releases)
        local = [self._local_tree(release) for release in releases]
        missing = [release for release, tree in zip(releases, local, strict=True) if tree is None]
        fetched = iter(in_groups(missing, self._download_group, self._download))
        return [next(fetched) if tree is None else tree for tree in local]

    def download(self, release: Release) -> Tree:
        """Return a release's files from its index or git repository, checked against its hash."""
        return self._download("", [release])[0]

    def signed_root(self, registry: str) -> "Root | None":
        """Return an index's signed root, or None if no key is pinned for it."""
        return self._index_of(Source(registry)).signed_root()

    def refs(self, url: str) -> Mapping[str, str]:
        """Return the commit of each branch and tag of a git repository, by full ref name."""
        with self._open_repository(url) as repository:
            return repository.refs()

    def is_in_history(self, url: str, commit: str) -> bool:
        """Return whether a branch or tag of a git repository leads to a commit."""
        with self._open_repository(url) as repository:
            return repository.is_in_history(commit)

    def has_package(self, release: Release) -> bool:
        """Return whether a release's files are a package. A git tag may be older than it."""
        try:
            return is_package(self.fetch([release])[0])
        except NoHooks:
            return False

    def published(self, release: Release) -> float | None:
        """Return when a release was published. For a git source, this fetches the commit."""
        source = release.source
        if not (source.git and source.commit):
            return release.published
        with self._open_repository(source.git) as repository:
            return repository.published(source.commit, source.rev)

    def moved_tags(self, releases: Sequence[Release]) -> dict[str, str]:
        """Return, by package name, the new commit of each locked tag that has moved."""
        if self.offline:
            return {}

        def commits(url: str, group: list[Release]) -> list[str | None]:
            refs = self.refs(url)
            tags = ((release.source.rev or "").removeprefix("refs/tags/") for release in group)
            return [refs.get(f"refs/tags/{tag}") for tag in tags]

        by_ref = [
            release
            for release in releases
            if release.source.git and release.source.rev not in (None, release.source.commit)
        ]
        current = in_groups(by_ref, lambda release: release.source.git or "", commits)
        return {
            release.name: commit
            for release, commit in zip(by_ref, current, strict=True)
            if commit and commit != release.source.commit
        }

    def _prepare_folders(self, paths: Iterable[str | None]) -> None:
        self._folders.prepare(locations.resolve(self.base, path) for path in paths if path)

    def _local_tree(self, release: Release) -> Tree | None:
        """Return a release's files from its folder or the cache, or None if neither has them."""
        if release.source.path is not None:
            return self._folder_tree(release.source.path)
        return self._cache.tree(release.sha256) if release.sha256 else None

    def _download_group(self, release: Release) -> str:
        """Return a key for releases to download together. Different groups run in parallel."""
        source = release.source
        if source.git:
            return source.git
        return release.name if urls.is_web(source.index or "") else ""

    def _download(self, _group: str, releases: list[Release]) -> list[Tree]:
        if url := releases[0].source.git:
            found = self._git_trees(url, releases)
        else:
            found = [self._index_of(release.source).tree(release) for release in releases]
        for release, tree in zip(releases, found, strict=True):
            sha256 = self._cache.put_tree(tree)
            if release.sha256 is not None and release.sha256 != sha256:
                raise HookpmError(
                    f"Checksum mismatch: the files of {release.name} {release.version} do not "
                    f"match the recorded SHA-256.",
                    "The source or hookpm.lock was changed. Find out which before updating.",
                    code=CHECKSUM_MISMATCH,
                )
        return found

    def _git_trees(self, url: str, releases: list[Release]) -> list[Tree]:
        from hookpm.sources.git import releases as git_releases

        with self._open_repository(url) as repository:
            git_releases.prefetch(repository, releases)
        found = []
        for release in releases:
            tree = self._git_tree(release, whole=False)
            if release.sha256 not in (None, trees.digest(tree)):
                with contextlib.suppress(HookpmError):  # hookpm 0.1 locked whole folders.
                    tree = self._git_tree(release, whole=True)
            if not tree:
                raise git_releases.no_files(release.source)
            found.append(tree)
        return found

    def _git_tree(self, release: Release, *, whole: bool) -> Tree:
        from hookpm.sources.git import releases as git_releases

        with self._open_repository(release.source.git or "") as repository:
            tree = git_releases.files(repository, release.source, whole=whole)
        registry = self.registries.get(release.source.registry or "")
        if registry and registry.git and release.sha256 != trees.digest(tree):
            return self._git_registry(registry).files(release, whole=whole)
        return tree

    def _folder_tree(self, path: str) -> Tree:
        folder = locations.resolve(self.base, path)
        return self._folders.read_locked(folder, self.base, self._folder_hashes.get(path))

    def _path_release(self, entry: Requirement) -> Release:
        path = entry.path or "."
        if not entry.name:
            path = self._path_with_hooks(path)
        tree, location = self._folder_tree(path), locations.resolve(self.base, path)
        default = slug(location.name)
        if path != (entry.path or "."):
            default = slug(locations.resolve(self.base, entry.path or ".").name)
        elif location.is_file():
            default = choices.default_name(location.parent.name, location.as_posix())
        package = read_package(tree, entry.name or default, path)
        version = package.version or "0"
        name = entry.name or package.name
        return Release(name, version, Source(path=path), package.dependencies, trees.digest(tree))

    def _path_with_hooks(self, path: str) -> str:
        """Return where the hooks are, which may be below the folder that the user named."""
        tree, folder = self._folder_tree(path), locations.resolve(self.base, path)
        if choices.is_settled(tree):
            return path
        files = self._folders.files(folder)
        found = choices.choose(
            files,
            lambda names: {n: files[n].read_bytes() if n in files else b"" for n in names},
            "",
            slug(folder.name),
            path,
            lambda name: str(folder / name),
            has_hooks=is_package(tree),
        )
        return posixpath.normpath(f"{path}/{found}") if found else path

    def _registry(self, name: str) -> "Index | GitRegistry | Directory":
        if name == COMMUNITY and name not in self.registries:
            from hookpm.sources.community import Directory

            return Directory()
        if name not in self.names():
            from hookpm.sources.well_known import add_command

            advice = f"For a GitHub repository, write gh:{name}/REPOSITORY. To add a registry, run"
            hint = did_you_mean(name, [*self.names(), COMMUNITY], Hint(advice, add_command(name)))
            raise HookpmError(f"There is no registry named '{name}'.", hint)
        registry = self.registries.get(name, Registry(BUILTIN))
        return self._git_registry(registry) if registry.git else self._index(registry)

    def _index_of(self, source: Source) -> "Index":
        """Return the index of a locked source.

        The manifest's entry is preferred, because it has the signing key and the current location.
        """
        name = source.registry or BUILTIN
        registry = self.registries.get(name)
        if registry and registry.index:
            return self._index(registry)
        return self._index(Registry(name, source.index))

    def _index(self, registry: Registry) -> "Index":
        from hookpm.sources.index.registry import open_index

        with self._lock:
            if registry not in self._indexes:
                index = open_index(registry, self.base, self._cache, self.offline, self.progress)
                self._indexes[registry] = index
                self._cleanup.callback(index.files.close)
            return self._indexes[registry]

    def _git_registry(self, registry: Registry) -> "GitRegistry":
        from hookpm.sources.git.registry import GitRegistry

        created = GitRegistry(registry.name, registry.git or "", self._open_repository)
        return self._git_registries.setdefault(registry.name, created)

    @contextlib.contextmanager
    def _open_repository(self, url: str) -> Iterator["Repository"]:
        from hookpm.sources.git.remote import Remote
        from hookpm.sources.git.repository import Repository

        with self._lock:
            if url not in self._repositories:
                remote = Remote(locations.check_git_url(url), self.base)
                self._repositories[url] = Repository(
                    remote, self._cache, self.offline, self.progress
                )
                self._cleanup.callback(self._repositories[url].close)
        repository = self._repositories[url]
        with repository.exclusive(close_reader=len(self._repositories) > _MAX_IDLE_READERS):
            yield repository

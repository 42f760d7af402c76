"""Find the candidate releases of each package in its source, and load their files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from itertools import chain, takewhile
from threading import Timer
from typing import TYPE_CHECKING, NamedTuple

from hookpm.errors import Hint, HookpmError, did_you_mean, render_hint
from hookpm.install import locked_versions
from hookpm.model import (
    BUILTIN,
    COMMUNITY,
    RUNTIME,
    Manifest,
    Package,
    Release,
    Requirement,
    Source,
    Tree,
)
from hookpm.packages import trees
from hookpm.packages.reader import NoHooks, read_package
from hookpm.packages.versions import parse_version, satisfies
from hookpm.project.installed import Project
from hookpm.system import parallel

if TYPE_CHECKING:
    from hookpm.sources.fetch import Sources

# Takes a package name and a version. Returns the policy rule that bans them, if any.
BanLookup = Callable[[str, str], str | None]


class LoadedPackage(NamedTuple):
    release: Release  # Its hash and its dependencies are always filled in.
    tree: Tree
    package: Package


class CandidateFinder:
    """Answers the resolver's questions for one manifest, with as few requests as possible.

    `preload` names modules that the caller will need. They are imported while git is fetching.
    """

    def __init__(
        self,
        project: Project,
        manifest: Manifest,
        find_ban: BanLookup,
        offline: bool,
        progress: Callable[[str], None],
        preload: Sequence[str] = (),
    ) -> None:
        self.project = project
        self.previous_lock = project.lock
        self.find_ban = find_ban
        self.preload = preload
        self.offline = offline
        self.progress = progress
        # By package: what has changed at the source of its locked release.
        self.notes: dict[str, str] = {}
        # By package: its locked version as the index lists it, if that has been yanked.
        self.yanked: dict[str, Release] = {}
        self._candidates: dict[str, Sequence[Release]] = {}
        self._loaded: dict[tuple[str, str, Source, str | None], LoadedPackage] = {}
        self.set_manifest(manifest)

    def set_manifest(self, manifest: Manifest) -> None:
        """Switch to an edited manifest. `locked` keeps only the releases that it still allows."""
        self.manifest = manifest
        self.locked = locked_versions.usable(manifest, self.previous_lock)
        self.notes = {name: note for name, note in self.notes.items() if name in self.locked}

    @cached_property
    def sources(self) -> "Sources":
        """The manifest's sources. An install that changes nothing never imports them."""
        from hookpm.sources.fetch import Sources

        base, registries = self.project.scope.base, self.manifest.registries
        return Sources(
            base, registries, offline=self.offline, progress=self.progress, lock=self.previous_lock
        )

    def close(self) -> None:
        if "sources" in vars(self):  # The cached property has been used.
            self.sources.close()

    def provide(self, release: Release, tree: Tree) -> None:
        """Make these files the only release of their package."""
        loaded = _load_package(release, tree)
        self._candidates[release.name] = [loaded.release]
        self._loaded[_key(loaded.release)] = loaded

    def candidates(self, name: str, parent: Release | None = None) -> Iterable[Release]:
        """Return a package's releases, newest first. `parent` is the release that needs it."""
        if name not in self._candidates:
            self._candidates[name] = self._look_up(name, parent)
            self._check_locked_release(name)
        locked = self.locked.get(name)
        if locked is None or locked.source.path:
            return self._candidates[name]
        if name in self.yanked:  # It is the last resort, even after older versions.
            return [*(r for r in self._candidates[name] if r.version != locked.version), locked]
        return _with_locked(locked, self._candidates[name])

    def exists(self, release: Release) -> bool:
        if release.dependencies is not None or release == self._candidates[release.name][0]:
            return True  # If the newest release is no package, loading it says why.
        return self.sources.has_package(release)

    def dependencies(self, release: Release) -> Mapping[str, str]:
        if release.dependencies is not None:
            return release.dependencies
        return self.load([release])[0].package.dependencies

    def published(self, release: Release) -> float | None:
        entry = self.manifest.hooks.get(release.name)
        # The user chose this rev explicitly, so the cooldown does not apply.
        return None if entry and entry.rev else self.sources.published(release)

    def direct(self, entries: Sequence[Requirement]) -> list[Sequence[Release]]:
        """Return the releases of each entry that has a `path` or a `git` URL."""
        sources = self.sources
        if not any(entry.git for entry in entries):
            return sources.direct(entries)
        # The imports wait a moment, because they would otherwise delay the start of git.
        importer = Timer(0.008, _import_all, [self.preload])
        importer.start()
        try:
            return sources.direct(entries)
        finally:
            importer.cancel()
            importer.join()

    def look_up_all(self, names: Iterable[str]) -> None:
        """Look up the releases of many packages in parallel."""
        pending = [name for name in names if name not in self._candidates]
        entries = [self.manifest.hooks[name] for name in pending if name in self.manifest.hooks]
        direct = [entry for entry in entries if entry.git or entry.path]
        for entry, releases in zip(direct, self.direct(direct), strict=True):
            self._candidates[entry.name] = releases
        pending = [name for name in pending if name not in self._candidates]
        if len(pending) > 1 and self.manifest.registries:
            parallel.each(self.candidates, pending)

    def prefetch(self, wanted: Mapping[str, str]) -> None:
        """Fetch together the releases that the resolver would otherwise ask for one by one."""
        self.look_up_all(wanted)
        unread = []
        for name, text in wanted.items():
            matching = (r for r in self.candidates(name) if satisfies(r.version, text))
            best = next(matching, None)
            if best and best.dependencies is None:
                unread.append(best)
        with suppress(NoHooks):  # The resolver skips a tag at which the package is absent.
            self.sources.fetch(unread)

    def load(self, releases: Sequence[Release]) -> list[LoadedPackage]:
        """Return the files of each release.

        Installed files that match the lock are reused, so a fresh clone needs no source.
        """
        wanted = {_key(release): release for release in releases}
        missing = {}
        for key, release in wanted.items():
            name, locked = release.name, self.previous_lock.get(release.name)
            if locked and locked.sha256 == release.sha256 and name in self.project.trees:
                tree, package = self.project.trees[name], self.project.packages[name]
                self._loaded[key] = LoadedPackage(release, tree, package)
            elif key not in self._loaded:
                missing[key] = release
        fetched = self.sources.fetch(list(missing.values())) if missing else []
        for (key, release), tree in zip(missing.items(), fetched, strict=True):
            self._loaded[key] = _load_package(release, tree)
        return [self._loaded[_key(release)] for release in releases]

    def _look_up(self, name: str, parent: Release | None) -> Sequence[Release]:
        entry = self.manifest.hooks.get(name)
        if entry and (entry.git or entry.path):
            return self.sources.direct([entry])[0]
        if name in self.locked and not self.locked[name].source.registry:
            return [self.locked[name]]
        registry = self._assigned_registry(name)
        if self.manifest.is_directory(registry) and name in self.locked:
            return self._listed_updates(self.locked[name])
        # A dependency is first looked for in the registry of the package that needs it, so that
        # a package of the same name elsewhere cannot take its place.
        is_dependency = entry is None and registry is None
        if is_dependency and parent and parent.source.registry in self.sources.names():
            releases = self.sources.releases(parent.source.registry or BUILTIN, name)
            if releases:
                return releases
        return self._search([registry] if registry else self.sources.names(), name, parent)

    def _listed_updates(self, locked: Release) -> Sequence[Release]:
        """Return the community directory's release of a locked package, unless it is older."""
        listed = self.sources.releases(COMMUNITY, locked.name)
        if not listed:
            self.notes[locked.name] = "this hookpm's community directory does not list it"
        elif listed[0].source.commit != locked.source.commit:
            # A teammate's later hookpm may have locked a later commit.
            with suppress(HookpmError):  # The locked commit may be gone from the server.
                if (self.sources.published(locked) or 0) > (listed[0].published or 0):
                    return []
        return listed

    def _assigned_registry(self, name: str) -> str | None:
        """Return the registry that the manifest or the lock ties a package to, if any."""
        entry = self.manifest.hooks.get(name)
        if entry and entry.registry:
            return entry.registry
        previous = self.previous_lock.get(name)
        if previous and previous.source.registry in self.sources.names():
            return previous.source.registry
        return BUILTIN if name == RUNTIME else None

    def _search(
        self, registries: list[str], name: str, parent: Release | None
    ) -> Sequence[Release]:
        """Return a package's releases from the one registry that has it. Raises if several do."""
        try:
            found = {r: offered for r in registries if (offered := self.sources.releases(r, name))}
        except HookpmError as error:
            if len(registries) == 1:
                raise
            hint = render_hint(error.hint, self.project.scope.kind)
            hint += f" To search only one registry, name it, as in {BUILTIN}/{name}."
            raise HookpmError(error.message, hint) from None
        if len(found) > 1:
            choices = [f"{registry}/{name}" for registry in found]
            raise HookpmError(
                f"'{name}' is in more than one registry: {', '.join(choices)}.",
                Hint("Include the registry in the name, as in", f"install {choices[0]}"),
            )
        if not found and name not in self.locked:
            raise self._not_found(name, registries, parent)
        return next(iter(found.values()), [])

    def _not_found(self, name: str, registries: list[str], parent: Release | None) -> HookpmError:
        known = [listing.name for listing in self.sources.catalogue(BUILTIN)]
        for registry in registries:
            if registry != BUILTIN:
                with suppress(HookpmError):  # The names are only needed for a suggestion.
                    known += [listing.name for listing in self.sources.catalogue(registry)]
        needed = f" (required by {parent.name} {parent.version})" if parent else ""
        hint: str | Hint = (
            f"Try `hookpm search {name}`, or add the package's registry. "
            f"For a local folder, write ./{name}."
        )
        if parent and parent.source.git and not parent.source.registry:
            hint = Hint(
                f"Install {name} too. If it is in the same git repository, first run",
                f"registry add NAME --git {parent.source.git}",
            )
        if self.sources.releases(BUILTIN, name):
            hint = f"Did you mean {BUILTIN}/{name}?"
        elif other := self._other_registry_with(name, registries):
            hint = Hint(
                f"The registry {other} has it. To install it, run", f"install {other}/{name}"
            )
        else:
            hint = did_you_mean(name, known, hint)
        return HookpmError(
            f"No package named '{name}'{needed} was found in: {', '.join(registries)}.", hint
        )

    def _other_registry_with(self, name: str, searched: list[str]) -> str | None:
        """Return a registry in which `search` finds the package, but `install` must be told of."""
        from hookpm.install.registries import user_registries
        from hookpm.sources.fetch import Sources

        scope = self.project.scope
        personal = user_registries(scope, self.manifest)
        others = [*personal, *({COMMUNITY} - self.manifest.registries.keys())]
        # No policy has allowed these registries yet, so only what `search` has cached is read.
        with Sources(scope.base, personal, offline=True) as sources:
            for registry in others:
                with suppress(HookpmError):
                    listed = (listing.name for listing in sources.catalogue(registry))
                    if registry not in searched and name in listed:
                        return registry
        return None

    def _check_locked_release(self, name: str) -> None:
        """Record whether the locked release has been yanked, or replaced in its index."""
        if (locked := self.locked.get(name)) is None or locked.source.git:
            return
        for release in self._candidates[name]:
            if release.version != locked.version:
                continue
            if release.yanked:
                self.yanked[name] = release
            elif release.source.index and release.sha256 != locked.sha256:
                self.notes[name] = "the index now has different files for this version"

    def check_yanks(self, names: Iterable[str]) -> set[str]:
        """Return those of the packages whose locked version has been yanked."""
        sources = {name: self.locked[name].source for name in names if name in self.locked}
        indexed = [name for name, source in sources.items() if source.registry and not source.git]
        self.look_up_all(indexed)
        for name in indexed:
            self.candidates(name)
        return self.yanked.keys() & indexed

    def check_moved_tags(self, names: Iterable[str]) -> list[str]:
        """Add a note for each of these packages whose locked tag has moved. Return their names."""
        locked = [self.locked[name] for name in names if name in self.locked]
        moved = self.sources.moved_tags([release for release in locked if release.source.git])
        for name, commit in moved.items():
            self.notes[name] = f"the tag {self.locked[name].source.rev} has moved to {commit[:12]}"
        return list(moved)


def _import_all(modules: Iterable[str]) -> None:
    for module in modules:
        import_module(module)


def _with_locked(locked: Release, releases: Sequence[Release]) -> Iterator[Release]:
    """Yield the releases newest first, with the locked one in place of the same version.

    A locked version thus keeps its locked files, even if its source has changed or dropped it.
    """
    if (version := parse_version(locked.version)) is None:
        yield from chain(releases, [locked])
        return
    yield from takewhile(lambda r: (parse_version(r.version) or version) > version, releases)
    yield locked
    yield from (r for r in releases if (parse_version(r.version) or version) < version)


def _key(release: Release) -> tuple[str, str, Source, str | None]:
    return release.name, release.version, release.source, release.sha256


def _load_package(release: Release, tree: Tree) -> LoadedPackage:
    """Read a release's files, and check them against its recorded hash and dependencies."""
    source = release.source
    sha256 = trees.digest(tree)
    if release.sha256 not in (None, sha256):
        raise HookpmError(
            f"{source.path} has changed since {release.name} was locked.",
            Hint("To review and lock the change, run", "install"),
        )
    package = read_package(tree, release.name, source.path or f"{release.name} {release.version}")
    if release.dependencies not in (None, package.dependencies):
        raise HookpmError(
            f"The dependencies of {release.name} {release.version} differ from the recorded ones.",
            f"hookpm.lock or the index of {source} was edited. Restore the edited file.",
        )
    release = replace(release, sha256=sha256, dependencies=package.dependencies)
    return LoadedPackage(release, tree, package)

"""Find the packages that come with a package, so that a catalogue can describe them too.

Nothing is installed, so there is no resolver here: each is the newest release in its range.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from hookpm.errors import HookpmError
from hookpm.model import BUILTIN, Package, Release, Source, Tree
from hookpm.packages.reader import read_package
from hookpm.packages.versions import newest, satisfies
from hookpm.sources.index.files import FolderFiles
from hookpm.sources.index.registry import Index, builtin_folder


class Found(NamedTuple):
    package: Package
    registry: str | None


# Takes a name and a range. Returns the package if the registry has it.
Finder = Callable[[str, str], Found | None]


def finder(releases: Callable[[str], Sequence[Release]], tree: Callable[[Release], Tree]) -> Finder:
    """Return a finder for a registry, given how to list its releases and to read one."""

    @cache
    def find(name: str, wanted: str) -> Found | None:
        matching = [r for r in releases(name) if satisfies(r.version, wanted) and not r.yanked]
        if not matching:
            return None
        release = newest(matching)
        package = read_package(tree(release), name, f"{name} {release.version}")
        package = dataclasses.replace(package, name=name, version=release.version)
        return Found(package, release.source.registry)

    return find


@cache
def builtin_index() -> Index:
    return Index(Source(BUILTIN), FolderFiles(builtin_folder()))


@cache
def builtin_finder() -> Finder:
    return finder(builtin_index().releases, builtin_index().tree)


def dependencies_of(package: Package, own_registry: Finder | None) -> dict[str, Found]:
    """Return the direct and indirect dependencies, without those that cannot be found or read.

    As in an install, the package's own registry comes before the built-in one.
    """
    found: dict[str, Found] = {}
    pending = list(package.dependencies.items())
    while pending:
        name, wanted = pending.pop(0)
        if name in found or name == package.name:
            continue
        with contextlib.suppress(HookpmError):
            own = own_registry(name, wanted) if own_registry else None
            if dependency := own or builtin_finder()(name, wanted):
                found[name] = dependency
                pending += dependency.package.dependencies.items()
    return found

"""The names in a scope's installed folder, and how a package is read back from them."""

import functools
import re
from collections.abc import Mapping
from contextlib import suppress

from hookpm.model import File, Scope, Tree
from hookpm.packages import trees
from hookpm.project.disk import Disk
from hookpm_runtime import vendor_folder
from hookpm_runtime.launcher import store

LAUNCHER = "launcher"
GITIGNORE = ".gitignore"
LOCK_COPY = "hookpm.lock"
TRUSTED = "trusted"
ARCHIVE_SUFFIX, STEPS_SUFFIX = ".tar.gz", ".steps"
_GENERATED = re.compile(r"[\w.-]+(\.tar\.gz|\.steps|-[0-9a-f]{32}/.+)")


def is_generated(path: str) -> bool:
    """Return whether a path in the installed folder has a name that hookpm gives its files."""
    return path in (LAUNCHER, GITIGNORE, LOCK_COPY, TRUSTED) or bool(_GENERATED.fullmatch(path))


def with_listing(tree: Tree) -> Tree:
    """Return a package as it is archived and unpacked, with the listing that the lock hashes."""
    return {store.LISTING: File(trees.listing(tree)), **tree}


# Several checks read each archive, and `audit` finds the same ones in many repositories.
@functools.lru_cache(maxsize=64)
def from_archive(data: bytes, sha256: str) -> Tree | None:
    """Return the package in an installed archive, or None unless it has exactly that hash."""
    try:
        return _tree(store.read_archive(data, sha256))
    except ValueError:
        return None


def installed_copy(scope: Scope, disk: Disk, name: str, sha256: str) -> Tree | None:
    """Return a package from its archive or, in the policy scope, from its unpacked folder."""
    if scope.kind != "policy":
        archive = disk.vendor.get(name + ARCHIVE_SUFFIX)
        return from_archive(archive.data, sha256) if archive else None
    prefix = f"{store.unpacked_name(name, sha256)}/"
    files = {p.removeprefix(prefix): f.data for p, f in disk.vendor.items() if p.startswith(prefix)}
    return _listed(files, sha256)


def from_own_folder(scope: Scope, name: str, sha256: str) -> Tree | None:
    """Return a package from its folder in the repository, if the locked files are unchanged."""
    try:
        return _tree(vendor_folder.read_package(str(scope.vendor), name, sha256, is_folder=True))
    except (OSError, ValueError):
        return None


def from_cache(name: str, sha256: str) -> Tree | None:
    """Return the unpacked copy. For an edited folder package, it is the only locked one left."""
    folder = f"{store.usual_cache()}/unpacked-v1/{store.unpacked_name(name, sha256)}"
    with suppress(OSError, ValueError):
        listing = store.read(f"{folder}/{store.LISTING}")
        files = {path: store.read(f"{folder}/{path}") for *_, path in store.parse_listing(listing)}
        return _listed({store.LISTING: listing, **files}, sha256)
    return None


def _listed(files: Mapping[str, bytes], sha256: str) -> Tree | None:
    """Return the package in a folder's files. Files that its hooks have added do not count."""
    try:
        paths = [path for *_, path in store.parse_listing(files[store.LISTING])]
        listed = {path: files[path] for path in (store.LISTING, *paths)}
        store.check_files(listed, sha256)
    except (KeyError, ValueError):
        return None
    return _tree(listed)


def _tree(files: Mapping[str, bytes]) -> Tree:
    listing = store.parse_listing(files[store.LISTING])
    return {path: File(files[path], bool(mode & 0o100)) for _, mode, path in listing}

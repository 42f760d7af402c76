"""Publish packages to an index folder, and yank them."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookpm.author import release_check
from hookpm.diagnose.lint.package import check_no_ignored_script, lint_package
from hookpm.errors import HookpmError
from hookpm.install import secret_scan
from hookpm.model import Listing, Package, Problem, Source, Tree
from hookpm.packages import archive, trees
from hookpm.packages.listing import listing_of
from hookpm.packages.reader import read_package
from hookpm.packages.versions import NAME, parse_version, slug
from hookpm.sources.dependencies import Finder, dependencies_of, finder
from hookpm.sources.folder import read_folder
from hookpm.sources.index import layout, signing
from hookpm.sources.index.files import FolderFiles, IsFresh
from hookpm.sources.index.registry import Index
from hookpm.system.files import replace_file

_LOCK_FILE = ".publish.lock"
_CONFIG = layout.write_object({"format": layout.FORMAT})
# An index is often kept in git, which must not convert the line endings of hashed files.
_GIT_FILES = {".gitignore": f"{_LOCK_FILE}\n.*.tmp\n".encode(), ".gitattributes": b"* -text\n"}


# Takes the index and its catalogue. Returns the website's files, with None for one to remove.
SiteBuilder = Callable[[FolderFiles, Sequence[Listing]], Iterable[tuple[str, bytes | None]]]


@dataclass(frozen=True)
class Target:
    """An index folder, and how to write to it."""

    folder: Path
    key: Path | None = None  # The private key that signs the index.
    site: SiteBuilder | None = None
    dry_run: bool = False
    progress: Callable[[str], None] = lambda text: None
    valid_days: int | None = None  # How long the signature lasts. None keeps the index's period.


@dataclass(frozen=True)
class Outcome:
    """What happened to one version. `changed` is false if the index was already as requested."""

    name: str
    version: str
    sha256: str
    changed: bool
    problems: Sequence[Problem] = ()  # The lint findings of a newly published version.
    ignored: Sequence[str] = ()  # What was left out because git ignores it.


def publish(
    paths: Sequence[Path], target: Target, samples: Sequence[str] = (), *, check: bool = True
) -> list[Outcome]:
    """Publish all of the packages, or none if one is refused. An existing version is unchanged.

    `samples` are the paths in each package whose credentials are not real. With `check`, a new
    version is refused if its dependencies cannot be resolved, or if one of its cases fails.
    """
    packages = [_read_package_folder(path, target, samples) for path in paths]
    published, outcomes = _now(), []
    with _locked_index(target) as folder:
        entries = {package.name: _read_entries(folder, package.name) for package, _ in packages}
        archives = {}
        for path, (package, tree) in zip(paths, packages, strict=True):
            name, version, sha256 = package.name, package.version or "", trees.digest(tree)
            existing = _find_version(entries[name], version)
            if existing and existing.sha256 != sha256:
                raise HookpmError(
                    f"{name} {existing.version} is already in {target.folder} with "
                    f"different files.",
                    "A published version cannot be changed. Increase the package's version.",
                )
            data = archive.pack(tree)
            entry = existing or _new_entry(package, sha256, layout.sha256(data), published)
            if not existing:
                entries[name].append(entry)
            # This also restores a missing archive of an existing version.
            if entry.archive == layout.sha256(data):
                archives[layout.archive_path(name, entry.version)] = data
            found = [] if existing else lint_package(tree, package, path.as_posix())
            outcomes.append(
                Outcome(name, version, sha256, not existing, found, trees.ignored(tree))
            )
        if check:
            lists = {layout.package_path(n): layout.write_entries(e) for n, e in entries.items()}
            index = _pending_index(target.folder, lists | archives)
            for path, (package, tree), outcome in zip(paths, packages, outcomes, strict=True):
                if outcome.changed:
                    release_check.check(package, tree, path.as_posix(), index, target.progress)
        _write(target, entries, archives)
    return outcomes


def yank(
    name: str, version: str, target: Target, *, reason: str = "", undo: bool = False
) -> Outcome:
    """Withdraw a version. Locks that already name it keep working, but `update` leaves it."""
    if len(reason := " ".join(reason.split())) > layout.MAX_REASON:
        message = f"The reason is over the limit of {layout.MAX_REASON} characters."
        raise HookpmError(message, "Shorten it, or link to the details.")
    Index(Source(), FolderFiles(target.folder)).check()
    with _locked_index(target) as folder:
        entries = _read_entries(folder, name) if NAME.fullmatch(name) else []
        if not (entry := _find_version(entries, version)):
            known = ", ".join(entry.version for entry in entries[:10])
            hint = f"Its newest versions are: {known}." if known else "Check the package's name."
            raise HookpmError(f"{target.folder} has no {name} {version}.", hint)
        reason = "" if undo else reason or entry.yank_reason
        new = dataclasses.replace(entry, yanked=not undo, yank_reason=reason)
        others = [other for other in entries if other is not entry]
        _write(target, {name: [*others, new]}, {})
    return Outcome(name, entry.version, entry.sha256, changed=new != entry)


def renew_signature(folder: Path, key: Path, valid_days: int | None) -> signing.Root:
    """Give a signed index a new expiry. Nothing else in it changes."""
    Index(Source(), FolderFiles(folder)).check()
    with _locked_index(Target(folder, key)) as files:
        root, data = signing.renew(files, key, valid_days)
        replace_file(folder / signing.ROOT, data)
    return root


def _read_package_folder(
    path: Path, target: Target, samples: Sequence[str]
) -> tuple[Package, Tree]:
    target.progress(f"Reading {path}")
    if target.folder.resolve().is_relative_to(path.resolve()):
        message = f"The index {target.folder} is inside the package {path}."
        raise HookpmError(message, "Keep the index outside the package's folder.")
    tree = read_folder(path)
    secret_scan.check(tree, samples, str(path))
    package = read_package(tree, slug(path.resolve().name), str(path))
    check_no_ignored_script(tree, package, str(path))
    if (version := parse_version(package.version or "")) is None:
        hint = "Set a version in its hook.toml, plugin.json or apm.yml."
        raise HookpmError(f"{path} does not declare a version.", hint)
    return dataclasses.replace(package, version=str(version)), tree


def _now() -> int:
    """Return the publication time. SOURCE_DATE_EPOCH overrides it, for reproducible indexes."""
    text = os.environ.get("SOURCE_DATE_EPOCH") or str(int(time.time()))
    if not (text.isdecimal() and float(text) < layout.MAX_TIME):
        hint = "Set it to seconds since 1970, or unset it."
        raise HookpmError(f"SOURCE_DATE_EPOCH cannot be '{text}'.", hint)
    return int(text)


def _find_version(entries: Sequence[layout.Entry], version: str) -> layout.Entry | None:
    wanted = parse_version(version)  # Parsing makes 1.0 and 1.0.0 the same version.
    return next((entry for entry in entries if parse_version(entry.version) == wanted), None)


def _new_entry(package: Package, sha256: str, archive_sha256: str, published: int) -> layout.Entry:
    listing = listing_of(package)
    return layout.Entry(
        version=package.version or "",
        sha256=sha256,
        archive=archive_sha256,
        published=published,
        dependencies=dict(sorted(package.dependencies.items())),
        description=package.description,
        tags=package.tags,
        events=listing.events,
        hosts=listing.hosts,
    )


@contextlib.contextmanager
def _locked_index(target: Target) -> Iterator[FolderFiles]:
    """Lock the index against other publishers, and check that it may be written to."""
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        if not target.dry_run:
            target.folder.mkdir(parents=True, exist_ok=True)
            target.progress("Waiting for another publisher")
            stack.enter_context(FileLock(target.folder / _LOCK_FILE))
        target.progress(f"Updating {target.folder}")
        folder = FolderFiles(target.folder)
        if (config := folder.read(layout.CONFIG)) is not None:
            table = layout.read_object(config, str(target.folder / layout.CONFIG))
            table.require("format", int)
        elif target.site and (target.folder / "index.html").exists():
            message = f"{target.folder} has an index.html that hookpm did not write."
            raise HookpmError(message, "Use a separate folder for the index, or add --no-site.")
        if not target.key and folder.read(signing.ROOT) is not None:
            raise HookpmError(
                f"{target.folder} is a signed index.", "Add --sign with the index's private key."
            )
        yield folder


def _read_entries(folder: FolderFiles, name: str) -> list[layout.Entry]:
    path = layout.package_path(name)
    return layout.read_entries(folder.read(path) or b"", f"{folder.location}/{path}")


def _updated_listings(
    folder: FolderFiles, changed: Mapping[str, list[layout.Entry]], pending: Mapping[str, bytes]
) -> list[Listing]:
    """Return the new catalogue. If the old one is missing, it is rebuilt from the package files."""
    listings = []
    if (data := folder.read(layout.CATALOGUE)) is not None:
        listings = layout.read_catalogue(data, f"{folder.location}/{layout.CATALOGUE}", "")
    else:
        names = (path.stem for path in folder.folder.glob("packages/*/*.jsonl"))
        changed = {**{name: _read_entries(folder, name) for name in names}, **changed}
    listings = [listing for listing in listings if listing.name not in changed]
    for name, entries in changed.items():
        if entry := layout.catalogue_entry(entries):
            listings.append(entry.listing(name))
    index = _pending_index(folder.folder, pending)
    find = finder(index.releases, index.tree)
    # A bundle has no events of its own, and its hosts change with the packages that it holds.
    listings = [
        _with_hosts(listing, find) if listing.name in changed or not listing.events else listing
        for listing in listings
    ]
    return sorted(listings, key=lambda listing: listing.name)


def _with_hosts(listing: Listing, find: Finder) -> Listing:
    """Return a row with the hosts of the package and its dependencies, which no entry records."""
    with contextlib.suppress(HookpmError):  # A damaged release must not stop its own yank.
        if found := find(listing.name, f"==={listing.version}"):
            dependencies = dependencies_of(found.package, find).values()
            return listing_of(found.package, [dependency.package for dependency in dependencies])
    return listing


def _pending_index(folder: Path, pending: Mapping[str, bytes]) -> Index:
    """Return the index as it will be once these files are written, even if it is new."""
    files = _PendingFiles(folder, {layout.CONFIG: _CONFIG, **pending})
    return Index(Source(index=str(folder)), files)


class _PendingFiles(FolderFiles):
    """An index folder as it will be once the `pending` files are written."""

    def __init__(self, folder: Path, pending: Mapping[str, bytes]) -> None:
        super().__init__(folder)
        self.pending = pending

    def read(
        self, path: str, limit: int = layout.MAX_FILE_BYTES, is_fresh: IsFresh | None = None
    ) -> bytes | None:
        return self.pending.get(path) or super().read(path, limit)

    download = read


def _write(
    target: Target, entries: Mapping[str, list[layout.Entry]], archives: Mapping[str, bytes]
) -> None:
    """Write the index. Each file comes after those it refers to, so readers never see a gap."""
    folder = FolderFiles(target.folder)
    packages = {name: layout.write_entries(versions) for name, versions in entries.items()}
    initial_files = {layout.CONFIG: _CONFIG, **_GIT_FILES}
    files = {path: data for path, data in initial_files.items() if folder.read(path) is None}
    files |= archives
    files |= {layout.package_path(name): data for name, data in packages.items()}
    listings = _updated_listings(folder, entries, files)
    files[layout.CATALOGUE] = layout.write_catalogue(listings)
    if target.key:
        catalogue = files[layout.CATALOGUE]
        files |= signing.sign(folder, target.key, packages, catalogue, target.valid_days)
    if target.dry_run:
        return
    _write_changed(folder, files.items())
    if target.site:
        target.progress("Generating the catalogue website")
        _write_changed(folder, target.site(folder, listings))


def _write_changed(folder: FolderFiles, files: Iterable[tuple[str, bytes | None]]) -> None:
    for path, data in files:
        if data is None:
            (folder.folder / path).unlink()
        elif folder.read(path, archive.MAX_BYTES) != data:
            replace_file(folder.folder / path, data)

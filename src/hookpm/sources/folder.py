"""Read a package from a folder on this machine."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hookpm.errors import HookpmError
from hookpm.model import File, Tree
from hookpm.packages import hook_toml, trees
from hookpm.packages.foreign import layouts
from hookpm.sources import excerpt, ignore_rules
from hookpm.sources.ignore_rules import IgnoreRules
from hookpm.system.files import is_executable

MAX_DEPTH = 40
MAX_PATHS = 1_000_000  # This limits a folder or repository that is searched for hooks.
# A package's repository may itself use hookpm. Those files are not part of the package.
_HOOKPM_FILES = ("hookpm.toml", "hookpm.lock", ".github/hookpm", ".github/hooks/hookpm.json")

_Listing = dict[str, Path | HookpmError]


def is_packaged(path: str) -> bool:
    """Return whether a file or folder in a package's source is part of the package."""
    return path not in _HOOKPM_FILES and path.rpartition("/")[2] not in trees.IGNORED


def link_error(origin: str, path: str, boundary: str) -> HookpmError:
    """Return the error for a bad symbolic link. `boundary` names what it must stay inside."""
    return HookpmError(
        f"{origin}: the link {path!r} is broken, is circular or points outside the {boundary}.",
        "Replace the link with a copy of its target.",
    )


def check_depth(origin: str, path: str) -> None:
    if path.count("/") >= MAX_DEPTH:
        raise HookpmError(
            f"{origin} has folders nested more than {MAX_DEPTH} levels deep.",
            "Flatten them, or remove any circular links.",
        )


def read_folder(folder: Path) -> Tree:
    """Return the files of the package in `folder`. For many folders, use a `FolderReader`."""
    return FolderReader().read(folder)


class FolderReader:
    """Reads packages from folders, without the files that git ignores. Each folder is read once."""

    def __init__(self) -> None:
        self._rules: dict[Path, IgnoreRules] = {}
        self._trees: dict[tuple[Path, bool], Tree] = {}

    def prepare(self, paths: Iterable[Path]) -> None:
        """Ask git about many folders at once, instead of once for each `read`."""
        folders = (_split(path)[0] for path in paths)
        new = {folder.resolve() for folder in folders if folder.is_dir()} - self._rules.keys()
        self._rules.update(zip(new, ignore_rules.for_folders(new), strict=True))

    def read(self, path: Path, *, whole: bool = True) -> Tree:
        """Return the package at a folder or a hook file. `trees.ignored` names what git ignores.

        Unless `whole` is set, a foreign package has only the files that its hooks can need.
        """
        folder, hook_file = _split(path)
        if not folder.is_dir():
            raise HookpmError(f"{path} is not a folder.", "Specify the package's folder.")
        whole = not hook_file and (whole or (folder / hook_toml.FILE).exists())
        key = (path.resolve(), whole)
        if key not in self._trees:
            origin = str(path)
            listing, ignored = self._list(folder, origin, trees.MAX_FILES if whole else MAX_PATHS)
            if hook_file:  # The user has named it, even if git ignores it.
                listing[hook_file] = path
            files = excerpt.take(
                listing,
                lambda found: _read(found, self._rules[folder.resolve()], origin),
                origin,
                hook_file=hook_file,
                whole=whole,
            )
            self._trees[key] = trees.FolderTree(files, ignored)
        return self._trees[key]

    def read_locked(self, path: Path, base: Path, sha256: str | None) -> Tree:
        """Return the package that a manifest in `base` has at `path`, and locks with that hash."""
        # A folder of the project is not copied, so there is nothing to leave behind.
        tree = self.read(path, whole=path.resolve().is_relative_to(base.resolve()))
        if sha256 in (None, trees.digest(tree)):
            return tree
        earlier = [_with_modes_by_extension(tree)]
        with suppress(HookpmError):  # hookpm 0.1 locked whole folders.
            earlier += [whole := self.read(path), _with_modes_by_extension(whole)]
        return next((other for other in earlier if trees.digest(other) == sha256), tree)

    def files(self, folder: Path) -> dict[str, Path]:
        """Return every file below a folder that could be in a package."""
        listing, _ = self._list(folder, str(folder), MAX_PATHS)
        return {name: path for name, path in listing.items() if isinstance(path, Path)}

    def _list(self, folder: Path, origin: str, limit: int) -> tuple[_Listing, list[str]]:
        root = folder.resolve()
        self.prepare([root])
        return _list(root, self._rules[root], origin, limit)


def _with_modes_by_extension(tree: Tree) -> Tree:
    """Return the tree as a lock has it that was written on Windows by hookpm 0.2 or earlier."""
    programs = (".bat", ".cmd", ".com", ".exe")
    files = {
        path: File(data, path.lower().endswith(programs) or data.startswith(b"#!"))
        for path, (data, _) in tree.items()
    }
    return trees.FolderTree(files, trees.ignored(tree))


def _split(path: Path) -> tuple[Path, str]:
    """Return the package's folder and, if `path` is a hook file, its path in that folder."""
    if not path.is_file():
        return path, ""
    folder, hook_file = layouts.split_hook_file(path.absolute().as_posix())
    return Path(f"{folder}/"), hook_file


def _list(root: Path, rules: IgnoreRules, origin: str, limit: int) -> tuple[_Listing, list[str]]:
    """Return each file or the reason why it cannot be in a package, and what git ignores."""
    listing: _Listing = {}
    ignored: list[str] = []
    count = 0

    def walk(parent: Path, prefix: str) -> None:
        nonlocal count
        check_depth(origin, prefix)
        names = sorted(os.listdir(parent))
        if not names and rules.is_submodule(parent):
            listing[prefix[:-1] or layouts.FOLDER_HOOKS] = HookpmError(
                f"{origin}: {prefix[:-1] or '.'!r} is a submodule that is not checked out.",
                "Run `git submodule update --init`.",
            )
        kept = rules.kept(parent, names)
        for entry in names:
            path, name = parent / entry, prefix + entry
            if not is_packaged(name):
                continue
            if entry not in kept:
                if not _is_folder(path):
                    ignored.append(name)
                elif _has_files(path):  # Git does not list an empty folder either.
                    ignored.append(f"{name}/")
                continue
            count += 1
            if count > limit:
                trees.check_limits(count, 0, origin)
            try:
                path = _link_target(path, name, root, rules, origin) if path.is_symlink() else path
            except HookpmError as error:
                listing[name] = error
                continue
            if path.is_dir():
                walk(path, f"{name}/")
            elif path.is_file():
                listing[name] = path
            else:
                message = f"{origin}: {name!r} is not a regular file."
                listing[name] = HookpmError(message, "Remove it.")

    walk(root, "")
    return listing, ignored


def _read(files: Mapping[str, Path], rules: IgnoreRules, origin: str) -> Iterator[tuple[str, File]]:
    """Each file gets the mode that git would commit. On Windows, only git's index has one."""
    size = 0
    for name, path in files.items():
        status = path.stat()
        size += status.st_size
        trees.check_limits(0, size, origin)
        tracked = os.name == "nt" and rules.is_tracked_as_executable(path)
        yield name, File(path.read_bytes(), tracked or is_executable(status))


def _link_target(link: Path, name: str, root: Path, rules: IgnoreRules, origin: str) -> Path:
    """Return the target of a symbolic link, which becomes a copy of it.

    The target must be part of the package, so that a link cannot pull in the user's private files.
    """
    if not link.exists():
        raise link_error(origin, name, "package")
    target = link.resolve()
    inside = target.is_relative_to(root) and ".git" not in target.relative_to(root).parts
    if not inside or link.parent.is_relative_to(target):
        raise link_error(origin, name, "package")
    if rules.ignores(target):
        path = target.relative_to(root).as_posix()
        raise HookpmError(
            f"{origin}: the link {name!r} points to {path!r}, which git ignores.",
            "Remove the link, or have git ignore it too.",
        )
    return target


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _has_files(folder: Path) -> bool:
    """Return whether a folder has any file that a package could hold. This stops at the first."""
    for _, folders, files in os.walk(folder):
        if not trees.IGNORED.issuperset(files):
            return True
        folders[:] = set(folders) - trees.IGNORED
    return False

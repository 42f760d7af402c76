"""Ask git which files of a package's folder it ignores.

Git is asked for the files that it does not ignore. It then never enters an ignored folder, and
whatever it does not list is left out.
"""

import os
import sys
import unicodedata
from collections import ChainMap
from collections.abc import Collection, Sequence
from pathlib import Path

from hookpm.errors import HookpmError
from hookpm.packages import trees
from hookpm.system import git, parallel

_SUBMODULE, _EXECUTABLE = "160000", "100755"  # Modes in git's index.


class _Listing:
    """What git does not ignore. A folder in which git lists nothing has no entry."""

    def __init__(self) -> None:
        self.names: dict[str, set[str]] = {}  # The names in each folder, by its path.
        self.modes: dict[str, str] = {}  # The mode of each submodule and executable, by its path.


class IgnoreRules:
    """The ignore rules in one package's folder. Every path is a real path inside that folder."""

    def __init__(self, folder: Path, listing: _Listing) -> None:
        self._folder = folder
        # The repository's listing is shared with other packages, so it is never added to.
        self._names = ChainMap({}, listing.names)
        self._modes = ChainMap({}, listing.modes)

    def kept(self, folder: Path, names: Collection[str]) -> set[str]:
        """Return the names in a folder that git does not ignore. Ask about its parents first."""
        key = _key(str(folder))
        if key not in self._names:
            # The repository says nothing about a nested repository, or about a package that it
            # ignores as a whole. The folder's own rules apply there.
            if _is_repository(folder):
                listing = _list_repository(folder, [folder])
            elif os.path.isfile(folder / ".gitignore"):
                listing = _list_by_own_rules(folder)
            else:
                return set(names)
            self._names.update({key: set(), **listing.names})
            self._modes.update(listing.modes)
        listed = self._names[key]
        return {name for name in names if _key(name) in listed}

    def ignores(self, path: Path) -> bool:
        """Return whether git ignores a path, or one of its folders."""
        folder = self._folder
        for name in path.relative_to(folder).parts:
            if not self.kept(folder, [name]):
                return True
            folder /= name
        return False

    def is_submodule(self, path: Path) -> bool:
        return self._modes.get(_key(str(path))) == _SUBMODULE

    def is_tracked_as_executable(self, path: Path) -> bool:
        return self._modes.get(_key(str(path))) == _EXECUTABLE


def for_folders(folders: Collection[Path]) -> list[IgnoreRules]:
    """Return the rules of each folder, given by its real path. One git runs for each repository."""

    def rules_in(root: str, group: list[Path]) -> list[IgnoreRules]:
        listing = _list_repository(Path(root), group) if root else _Listing()
        return [IgnoreRules(folder, listing) for folder in group]

    return parallel.in_groups(list(folders), _repository_root, rules_in)


def _repository_root(folder: Path) -> str:
    return str(next(filter(_is_repository, (folder, *folder.parents)), ""))


def _is_repository(folder: Path) -> bool:
    """A copy of a submodule or of a linked worktree has a `.git` file that leads nowhere."""
    return os.path.exists(git.git_folder(folder) / "HEAD")


def _list_repository(root: Path, folders: Sequence[Path]) -> _Listing:
    paths = [folder.relative_to(root).as_posix() for folder in folders]
    return _list(root, ["--cached", "--exclude-standard", "--", *paths])


def _list_by_own_rules(folder: Path) -> _Listing:
    """Apply only the `.gitignore` files in the folder. Git needs a repository for that."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hookpm-") as empty:
        # This is all that `git init` must create, and it saves starting a second git.
        Path(empty, "HEAD").write_bytes(b"ref: refs/heads/main\n")
        Path(empty, "objects").mkdir()
        Path(empty, "refs").mkdir()
        options = [f"--git-dir={empty}", "--work-tree=."]
        return _list(folder, ["--exclude-per-directory=.gitignore"], options)


def _list(root: Path, arguments: Sequence[str], options: Sequence[str] = ()) -> _Listing:
    try:
        printed = git.output(
            root, "ls-files", "-z", "-t", "--stage", "--others", *arguments, options=options
        )
    except git.GitError as error:
        message = f"Cannot tell which files git ignores in {root}. {error.message}"
        raise HookpmError(message, error.hint) from None
    listing = _Listing()
    for line in printed.split("\0")[:-1]:
        # A line is "? PATH" for an untracked file, and "H MODE HASH STAGE\tPATH" for a tracked one.
        tag, _, rest = line.partition(" ")
        path = rest if tag == "?" else rest.partition("\t")[2]
        if not trees.IGNORED.isdisjoint(path.split("/")):
            continue
        key = _key(os.path.join(root, os.path.normpath(path)))
        if tag != "?" and rest.startswith((_SUBMODULE, _EXECUTABLE)):
            listing.modes[key] = rest.partition(" ")[0]
        for _ in path.rstrip("/").split("/"):
            key, name = os.path.split(key)
            names = listing.names.setdefault(key, set())
            if name in names:
                break
            names.add(name)
    return listing


def _key(path: str) -> str:
    """Return a path in one spelling. Git's can differ from the disk's on macOS and Windows."""
    path = unicodedata.normalize("NFC", path)
    return path.casefold() if sys.platform in ("darwin", "win32") else path

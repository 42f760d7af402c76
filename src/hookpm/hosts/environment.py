"""A read-only view of the folders, files and variables that a host finds when it starts."""

import itertools
import os
import shutil
import stat
import sys
from collections.abc import Mapping
from pathlib import Path

from hookpm.system import git
from hookpm.system.tables import MAX_DOCUMENT_BYTES


class Environment:
    """With `cloud`, it stands for a cloud agent, which runs on Linux and has only the repository.

    Subclasses show the disk as it would be after an install, or hide the user's own files.
    """

    def __init__(self, cwd: Path, *, cloud: bool = False) -> None:
        self.cwd = cwd
        self.root = git.find_root(cwd) or cwd
        self.home = Path.home()
        self.platform: str = "linux" if cloud else sys.platform
        self.variables: Mapping[str, str] = os.environ
        self.cloud = cloud
        self.has_local_settings = not cloud  # Whether this user's `--local` settings apply.

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def read(self, path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes | None:
        """Return the file's bytes, or None if it is unreadable. Reading stops just past `limit`."""
        if not self.is_file(path):  # Opening a named pipe would block.
            return None
        try:
            with path.open("rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, limit) + 1)
        except OSError:
            return None

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """Return the files and the folders in `folder`, each in the byte order of their names."""
        try:
            paths = [folder / name for name in sorted(os.listdir(folder), key=os.fsencode)]
        except (OSError, ValueError):
            return [], []
        return list(filter(os.path.isfile, paths)), list(filter(os.path.isdir, paths))

    def resolve(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def why_not_root_only(self, path: Path) -> str:
        """Return why someone other than root could change `path`, or "" if nobody could."""
        if self.platform == "win32":  # Windows uses access lists, which are not checked.
            return ""
        status = path.stat()
        if status.st_uid:
            return "is not owned by root"
        # In a sticky folder such as /tmp, nobody else can replace what root owns.
        sticky = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX
        return "is writable by other users" if status.st_mode & 0o022 and not sticky else ""

    def registry_values(self, key: str, name: str) -> list[tuple[str, str]]:
        """Return each subkey of a key in HKEY_LOCAL_MACHINE, with the text of its value `name`."""
        found: list[tuple[str, str]] = []
        if sys.platform == "win32":
            import winreg

            for n in itertools.count():
                try:
                    with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key) as parent:
                        subkey = winreg.EnumKey(parent, n)
                except OSError:  # The key is missing or has no more subkeys.
                    break
                try:
                    with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, f"{key}\\{subkey}") as child:
                        found.append((subkey, str(winreg.QueryValueEx(child, name)[0])))
                except OSError:
                    continue
        return found

    def which(self, program: str) -> str | None:
        return None if self.cloud else shutil.which(program)

    def label(self, path: Path) -> str:
        """Return the path as messages show it: from the project's root or from `~`."""
        if self.root != self.home and self.root.parent != self.root:
            inside_home = path.is_relative_to(self.home) and self.home.is_relative_to(self.root)
            if path.is_relative_to(self.root) and not inside_home:
                return path.relative_to(self.root).as_posix()
        if path.is_relative_to(self.home):
            return f"~/{path.relative_to(self.home).as_posix()}"
        return str(path)

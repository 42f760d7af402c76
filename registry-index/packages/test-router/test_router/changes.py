"""What changed in the work tree, by size and modification time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from hookkit.process import git
from hookkit.projects import is_own

LIST_SECONDS = 20


def listed_files(root: Path) -> list[str]:
    """Tracked files, and new ones that are not ignored. Outside git, none."""
    arguments = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = (git(str(root), LIST_SECONDS, *arguments) or "").split("\0")
    return [name for name in names if name and is_own(name)]


def changed_since(root: Path, names: Iterable[str], nanoseconds: int) -> list[str]:
    return [name for name in names if _changed_at(os.path.join(root, name)) > nanoseconds]


def _changed_at(path: str) -> int:
    while not os.path.lexists(path):  # a deletion shows on the folder that held the file
        path = os.path.dirname(path)
    status = os.lstat(path)
    return max(status.st_mtime_ns, status.st_ctime_ns)  # a rename changes only the second


def fingerprint(root: Path, names: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in sorted(set(names)):
        try:
            status = os.stat(os.path.join(root, name))
        except OSError:
            continue
        digest.update(ascii((name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()

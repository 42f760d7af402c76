"""What changed in the work tree, by size and modification time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from hookkit.process import git
from hookkit.projects import is_own

LIST_SECONDS = 20
NAMES_ONLY = ("--name-only", "--no-renames", "--relative")


def listed_files(root: Path) -> list[str]:
    """Tracked files, and new ones that are not ignored. Outside git, none."""
    return _names(root, "ls-files", "--cached", "--others", "--exclude-standard") or []


def changed_since(root: Path, names: list[str], nanoseconds: int) -> list[str]:
    """Work done since then, committed or not. What a checkout or a pull brought is not work."""
    differing = _names(root, "diff", "HEAD", *NAMES_ONLY)
    if differing is not None:  # there is a commit to compare with
        recent = f"--since=@{nanoseconds // 10**9} +0000"
        committed = _names(root, "log", recent, "--format=", "--no-show-signature", *NAMES_ONLY)
        new = _names(root, "ls-files", "--others", "--exclude-standard")
        names = list(dict.fromkeys(differing + (committed or []) + (new or [])))
    return [name for name in names if _changed_at(os.path.join(root, name)) > nanoseconds]


def _names(root: Path, subcommand: str, *arguments: str) -> list[str] | None:
    printed = git(str(root), LIST_SECONDS, subcommand, "-z", *arguments)
    return None if printed is None else [n for n in printed.split("\0") if n and is_own(n)]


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

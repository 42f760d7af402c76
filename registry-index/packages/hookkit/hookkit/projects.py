"""Find the project that a file belongs to, and that project's own tools."""

from __future__ import annotations

import fnmatch
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Installed or generated: never the project's own source.
FOREIGN_FOLDERS = frozenset(
    {".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".gradle"}
)
VENV_FOLDERS = (".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts")
NODE_FOLDERS = ("node_modules/.bin",)


def own_files(paths: Iterable[str], root: Path) -> list[str]:
    """Those of `paths` that are the project's, relative to the resolved `root`, with `/`."""
    resolved = (Path(path).resolve() for path in paths)
    inside = (path.relative_to(root).as_posix() for path in resolved if root in path.parents)
    return [name for name in dict.fromkeys(inside) if is_own(name)]


def is_own(name: str) -> bool:
    return FOREIGN_FOLDERS.isdisjoint(name.split("/")) and not name.startswith(".github/hookpm/")


def path_matches(name: str, patterns: str | list[str]) -> bool:
    """Whether a relative path fits a glob. `*` crosses folders; a bare name fits at any depth."""
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        subject = name if "/" in pattern else name.rpartition("/")[2]
        glob = pattern.removeprefix("./") + ("*" if pattern.endswith("/") else "")
        if any(fnmatch.fnmatchcase(subject, form) for form in (glob, glob.replace("**/", ""))):
            return True
    return False


def upward(folder: Path, root: Path) -> list[Path]:
    """`folder` and its parents, as far as `root`."""
    return [place for place in (folder, *folder.parents) if place.is_relative_to(root)]


def holds(folder: Path, *names: str) -> bool:
    return any(
        any(folder.glob(name)) if "*" in name else (folder / name).exists() for name in names
    )


def nearest(folder: Path, root: Path, *names: str) -> Path | None:
    """The closest folder, from `folder` up to `root`, that holds one of the names or globs."""
    return next((place for place in upward(folder, root) if holds(place, *names)), None)


def local_program(name: str, folder: Path, root: Path, within: Iterable[str]) -> str | None:
    """The project's own copy of a program, in a folder such as node_modules/.bin."""
    places = [str(place / inner) for place in upward(folder, root) for inner in within]
    return shutil.which(name, path=os.pathsep.join(places))


def build_tool(name: str, folder: Path, root: Path) -> str:
    """The project's `mvnw` or `gradlew` wrapper if it has one, else the plain name."""
    return local_program(f"{name}w", folder, root, ["."]) or name


def read_text(path: Path) -> str:
    """A project file's text; empty if there is none."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def package_json(folder: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(folder / "package.json"))
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}

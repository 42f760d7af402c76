"""Lists the files at which the filters of a search tool aim."""

from __future__ import annotations

import os

from hookkit.command import is_known
from hookkit.options import word_list
from hookkit.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_MAX_ALTERNATIVES = 200
_MAX_ENTRIES = 20_000
# A filter for one of these is an ordinary search, which is spared the look at the disk.
_SOURCE_EXTENSIONS = word_list(
    "ts tsx mts cts js jsx mjs cjs vue svelte astro css scss html md mdx rst py pyi ipynb rb php "
    "go rs java kt kts scala swift dart cs fs c h cc cpp hpp m ex exs erl hs lua zig proto graphql"
)
_EVERY_NAME = ("", "*", "**", "*.*")
_SKIPPED_FOLDERS = word_list(".git node_modules site-packages __pycache__")


def filtered_paths(globs: list[str], folders: list[str]) -> list[str]:
    """Return a path or a pattern for each file that the globs name in the searched folders."""
    names = [name for each in _patterns(globs) for name in (each, each.replace("**/", ""))]
    # A filter applies at any depth, so `.env*` finds a .env file even if this folder has none.
    names += [name.rstrip("*") for name in names if not name.rstrip("*").endswith("/")]
    # A leading slash is the searched folder to ripgrep, and the disk's root to VS Code.
    names += [name.lstrip("/") for name in names]
    return [
        resolve(name, resolve(folder, "/"))
        for folder in folders
        for name in sorted(set(names))
        if name
    ]


def matching_files(globs: list[str], folders: list[str]) -> Iterator[str]:
    """Yield the files on disk that the globs select, other than those of an ordinary search."""
    patterns = [pattern.lower() for pattern in _patterns(globs) if not _is_ordinary(pattern)]
    if not patterns:
        return
    fits_name = _matcher([pattern.rpartition("/")[2] for pattern in patterns])
    # A filter applies at any depth, and `*` may span folders here, since the name has matched.
    fits_path = _matcher(
        ["*/" + each.removeprefix("./").lstrip("/").replace("**/", "*") for each in patterns]
    )
    for folder, name in _files_below(_starts(folders)):
        if fits_name(name.lower()) and fits_path(f"/{folder}/{name}".lower()):
            yield f"{folder}/{name}"


def _is_ordinary(pattern: str) -> bool:
    """Return whether a filter selects source code, or a whole folder as `src/**` and `*.*` do."""
    name = pattern.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    return name in _EVERY_NAME or (bool(dot) and extension in _SOURCE_EXTENSIONS)


def _matcher(patterns: list[str]) -> Callable[[str], object]:
    import fnmatch
    import re

    # fnmatch knows only one of the two ways to negate a character class.
    regexes = (fnmatch.translate(pattern.replace("[^", "[!")) for pattern in patterns)
    return re.compile("|".join(regexes)).match


def _starts(folders: list[str]) -> list[str]:
    """Return the folders that are known, and those that their wildcards match."""
    import glob

    known = [resolve(folder, "/") for folder in folders if is_known(folder)]
    return sorted({resolve(match, "/") for each in known for match in (each, *glob.iglob(each))})


def _files_below(starts: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each file's folder and name, nearest first. Like ripgrep, this enters no link."""
    folders, left = list(starts), _MAX_ENTRIES
    for folder in folders:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if (left := left - 1) < 0:
                        return
                    if not entry.is_dir(follow_symlinks=False):
                        yield folder, entry.name
                    elif entry.name not in _SKIPPED_FOLDERS:
                        folders.append(f"{folder}/{entry.name}")
        except OSError:
            continue  # The search cannot read this folder either.


def _patterns(globs: list[str]) -> set[str]:
    """Return each pattern that selects files. Some hosts take several in one argument.

    A pattern for every file, such as `**/*`, is the same as no filter.
    """
    return {
        part
        for glob in globs
        for whole in _without_braces(glob)
        for part in (whole, *whole.replace(",", " ").split())
        if not part.startswith("!") and part.removeprefix("**/") not in _EVERY_NAME
    }


def _without_braces(glob: str) -> list[str]:
    """Turn `*.{pem,key}` into `*.pem` and `*.key`."""
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < _MAX_ALTERNATIVES:
        text = pending.pop()
        head, closes, after = text.partition("}")
        before, opens, choices = head.rpartition("{")
        if opens and closes:
            pending += [before + choice + after for choice in choices.split(",")]
        else:
            done.append(text)
    return done

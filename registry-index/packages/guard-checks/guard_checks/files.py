"""Tells from its name whether a file can hold tests or the settings of a check."""

from __future__ import annotations

import os
import time
import zlib

from hookkit import shell
from hookkit.command import is_known
from hookkit.git import Repository, top_of
from hookkit.options import word_list
from hookkit.paths import inside, matches, resolve
from hookkit.rebuildable import FOLDER_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_SOURCES = word_list(".py .js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .java .kt .cs .rb .php")
# These files also hold settings that have nothing to do with checks.
MIXED_SETTINGS = word_list("pyproject.toml setup.cfg tox.ini cargo.toml package.json")
IGNORE_FILE = ".eslintignore"
_SETTINGS = word_list(
    "tsconfig*.json jsconfig.json .eslintrc* eslint.config.* biome.json* .oxlintrc.json "
    "jest.config.* vitest.config.* ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pytest.ini "
    "pyrightconfig.json .pylintrc pylintrc .coveragerc .golangci.* .rubocop.yml phpstan.neon* "
    f".editorconfig directory.build.props *.csproj {IGNORE_FILE}"
)
_INSTALLED = {"node_modules", "site-packages", ".venv", "venv", ".git"}


def settings_kind(path: str) -> str:
    """Return the pattern that the name of a settings file matches, or "" for another file."""
    name = os.path.basename(path).lower()
    return next((kind for kind in (*MIXED_SETTINGS, *_SETTINGS) if matches(name, kind)), "")


def is_test(name: str) -> bool:
    """Return whether a test runner would look for tests at this path, relative to the root."""
    *folders, base = name.split("/")
    stem, suffix = os.path.splitext(base)
    if suffix == ".py":
        return stem.startswith("test") or stem.endswith(("_test", "_tests"))
    if suffix in (".go", ".rb"):
        return stem.endswith(("_test", "_spec")) or (suffix == ".rb" and stem.startswith("test_"))
    if suffix in (".rs", ".java", ".kt", ".cs"):  # An attribute marks their tests.
        return True
    is_named = stem.endswith((".test", ".spec", "-test", "-spec", "_test", ".cy", "Test"))
    in_folder = not {"test", "tests", "__tests__", "spec", "e2e"}.isdisjoint(folders)
    return suffix in _SOURCES and (is_named or in_folder)


def command_key(event: Event) -> str:
    return str(zlib.crc32(ascii(event.command).encode()))


class Files:
    def __init__(self, event: Event) -> None:
        self._event, self.root = event, shell.root_of(event)
        self._real_root = resolve(os.path.realpath(self.root), "/")

    def name(self, path: str) -> str:
        """Return the path relative to the root, or "" if it is outside."""
        for root in (self.root, self._real_root):
            if inside(path, root):
                return path[len(root) :].lstrip("/") or "."
        return ""

    def is_watched(self, path: str) -> bool:
        if not (is_known(path) and (path.endswith(_SOURCES) or settings_kind(path))):
            return False
        if not (name := self.name(path)) or not _INSTALLED.isdisjoint(name.split("/")):
            return False
        if globs := self._event.config["ignore"]:
            from hookkit.projects import path_matches

            return not path_matches(name, globs)
        return True

    def in_folder(self, folder: str) -> list[str]:
        """Return the files of a folder that are neither ignored nor in a nested repository."""
        if not self.name(folder) or top_of(folder) == folder != self.root:
            return []
        if top_of(folder):
            names = self.git(folder, "ls-files", "-z", "-co", "--exclude-standard").split("\0")
            return [f"{folder}/{name}" for name in names if name]
        paths = []
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name not in FOLDER_NAMES]
            if os.path.basename(parent) not in FOLDER_NAMES:
                paths += [resolve(name, parent) for name in names]
        return paths

    def git(self, folder: str, *arguments: str) -> str:
        return Repository(folder, time.monotonic() + self._event.time_left()).ask(*arguments) or ""

"""Choose the scripts that go into an adopted package, and the files that they need."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hookpm.hosts.hook_file import Entry
from hookpm.model import File, Scope
from hookpm.packages import hook_toml, trees
from hookpm.packages.foreign import assembly, inference, metadata
from hookpm.packages.foreign.entries import Converted
from hookpm.shell import crawler, interpreters, variables
from hookpm.shell.paths import PathRef
from hookpm.shell.resolver import NotInPackage, PathResolver
from hookpm.system import git
from hookpm.system.files import is_executable, relative_path

# `..` in a path, `.parent.parent`, `.parents[1]`, or two calls of `dirname` or `Split-Path`.
_REACHES_PARENT_FOLDER = re.compile(
    r"""["'/\\ ]\.\.["'/\\)]|\.parent\.parent|\.parents\[|dirname\W+(os\.path\.)?dirname"""
    r"|\bSplit-Path\b.{0,200}\bSplit-Path\b"
)
_LISTS_FILES = re.compile(r"""/\*[.\s";]|glob\(|listdir|iterdir|readdir|Get-ChildItem""")
_WRITES_FILES = re.compile(
    r"""mkdir|makedirs|write_text|(append|write)File|open\(.{0,200}["'][aw]"""
    r"""|Out-File|(Add|Set)-Content|\btee\b|>>|> *"?\$"""
)


class _CannotMove(Exception):
    """A script would behave differently in another folder. The argument says why."""


class ScriptCollector(PathResolver):
    """A resolver that builds its package: it copies in each script that a command runs."""

    def __init__(self, scope: Scope, hook_file: Path, hooks_folder: Path) -> None:
        self.scope = scope
        self.hook_file = hook_file
        self.root = scope.home.resolve()
        self.hooks_folder = hooks_folder  # The scripts in here exist only for hooks.
        # A user's hook usually starts in whichever project is open.
        self.start_folder = self.root if scope.kind == "repository" else None
        self.files: dict[str, File] = {}
        # Each copied file, with the files that were copied together with it.
        self.copied: dict[Path, set[Path]] = {}
        # Each use of a script that could not be copied, with the reason.
        self.left_in_place: list[tuple[Path, str]] = []
        # The folders inside `hooks_folder` that a command changes to.
        self.working_folders: list[Path] = []
        super().__init__(
            self.files,
            relative_path(hook_file.parent, self.root),
            hook_folder_variable=variables.PROJECT_ROOT if scope.kind == "repository" else "HOME",
        )

    def convert(self, entry: Entry, file: str, *, claude: bool, host: str = "") -> Converted:
        """Convert one entry. A script that is not moved still determines its stage and its id."""
        earlier = len(self.left_in_place)
        converted = assembly.convert(entry, self, file, claude=claude, host=host)
        outside = {path.name: File(path.read_bytes()) for path, _ in self.left_in_place[earlier:]}
        hook = converted.hook
        if not outside or hook.stage == "rewrite":
            return converted
        code = inference.reachable_code("", outside, outside)
        stage = inference.stage(hook.event, code, claude=claude)
        if stage not in ("observe", hook.stage) and not hook.background:
            hook = replace(hook, stage=stage, fails_open=claude and stage == "guard")
        subject = converted.subject or next(iter(outside)).partition(".")[0]
        return converted._replace(hook=hook, subject=subject)

    def find_folder(self, ref: PathRef, scripts: Sequence[str]) -> None:
        """Record the folder only, because an adopted command keeps its working directory."""
        path = self._locate(ref)
        if path and path.is_relative_to(self.hooks_folder):
            self.working_folders.append(path)

    def find_file(
        self, ref: PathRef, cwd: str | None, *, runs: bool, package_relative: bool = False
    ) -> str | None:
        path = self._locate(ref)
        if path is None:
            return None
        in_hooks_folder = path.is_relative_to(self.hooks_folder)
        if not (runs or (in_hooks_folder and ref.is_script)):
            return None
        if not os.path.isfile(path):
            if in_hooks_folder and runs:
                raise NotInPackage
            return None
        try:
            self._copy(path)
        except _CannotMove as reason:
            self.left_in_place.append((path, str(reason)))
            return None
        return self._path_in_package(path)

    def _locate(self, ref: PathRef) -> Path | None:
        """Return the absolute path, or None if it is not one that this scope may adopt."""
        in_repository = self.scope.kind == "repository"
        if ref.base == "hook file":
            path = self.hook_file.parent / ref.path
        elif ref.base == "external":
            path = Path.home().resolve() / ref.path.removeprefix("~/")
        elif ref.base == "cwd" and self.start_folder:
            path = self.start_folder / ref.path
        elif ref.base == "project" and in_repository:
            path = self.root / ref.path
        else:
            return None
        path = Path(os.path.normpath(path))
        boundary = self.root if in_repository else self.hooks_folder
        return path if path.is_relative_to(boundary) and not ref.is_project_tool else None

    def _copy(self, script: Path) -> None:
        """Add a script and the files that it needs to the package, or raise _CannotMove."""
        needed = []
        for path, _ in crawler.crawl([script], _read_code, self._needed_by):
            needed.append(path)
            trees.check_limits(len(needed), 0, str(script.parent))
        needed.sort()

        files = {self._path_in_package(path): self._read_file(path) for path in needed}
        if any(path.suffix in (".js", ".ts") for path in needed):
            files |= self._node_manifest(script)
        for name, file in files.items():
            if name == hook_toml.FILE or self.files.get(name, file) != file:
                raise _CannotMove("the package already has a file with that name")
        self.files.update(files)
        for path in needed:
            self.copied.setdefault(path, set()).update(needed)

    def _needed_by(self, script: Path, code: str) -> list[Path]:
        """Return the files beside a script that it uses, with whole folders."""
        if not code:
            return []
        _check_movable(script, code)
        siblings = sorted(set(script.parent.iterdir()) - {script, self.hook_file})
        found: list[Path] = []
        for sibling in crawler.referenced_siblings(script, code, siblings):
            found += sibling.rglob("*") if sibling.is_dir() else [sibling]
        # Only the end of a path is tested, since the repository itself may be inside a `.venv`.
        return [
            path for path in found if path.is_file() and trees.IGNORED.isdisjoint(path.parts[-3:])
        ]

    def _path_in_package(self, path: Path) -> str:
        for folder in sorted((self.hook_file.parent, self.hooks_folder), reverse=True):
            if path.is_relative_to(folder):
                return path.relative_to(folder).as_posix()
        return path.relative_to(self.root).as_posix()

    def _read_file(self, path: Path) -> File:
        if path.resolve() != path:
            raise _CannotMove(f"{path.name} is behind a symbolic link")
        if self.scope.kind == "repository" and path not in self._not_ignored:
            raise _CannotMove(f"git ignores {path.name}, but a package must be committed")
        return File(path.read_bytes(), is_executable(path.stat()))

    @cached_property
    def _not_ignored(self) -> set[Path]:
        names = git.names(self.root, "ls-files", "--cached", "--others", "--exclude-standard")
        return {self.root / name for name in names}

    def _node_manifest(self, script: Path) -> dict[str, File]:
        """Return the package.json, if any, that keeps a script's module type in the package.

        Node takes a script's module type and its libraries from the folders above it.
        """
        for folder in script.parents:
            if folder != self.root and (folder / "node_modules").is_dir():
                raise _CannotMove("it has its own node_modules")
            manifest = folder / "package.json"
            if manifest.is_file():
                values = metadata.load_json(manifest.read_bytes(), str(manifest))
                is_module = values.get("type") == "module"
                return {"package.json": File(b'{ "type": "module" }\n')} if is_module else {}
            if folder == self.root:
                break
        return {}


def _read_code(path: Path) -> str:
    """Return a script's code, or "" for a data file, which refers to no other file."""
    trees.check_limits(1, path.stat().st_size, str(path))
    data = path.read_bytes()
    is_script = interpreters.has_script_extension(path.name) or data.startswith(b"#!")
    return crawler.code_of(data) if is_script else ""


def _check_movable(script: Path, code: str) -> None:
    """Raise _CannotMove if the script depends on more of its location than the files it names."""
    if variables.HOOK_FOLDER in code:
        raise _CannotMove(f"{script.name} uses paths relative to the hook file")
    uses_own_path = crawler.uses_own_path(code)
    if (uses_own_path or crawler.has_relative_import(code)) and _REACHES_PARENT_FOLDER.search(code):
        raise _CannotMove(f"{script.name} uses files above its own folder")
    if uses_own_path and (_LISTS_FILES.search(code) or _WRITES_FILES.search(code)):
        raise _CannotMove(f"{script.name} may list or write files in its own folder")

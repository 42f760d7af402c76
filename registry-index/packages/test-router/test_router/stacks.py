"""From a changed file to its stack, its project and that project's checks."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hookkit.process import run
from hookkit.projects import (
    NODE_FOLDERS,
    VENV_FOLDERS,
    build_tool,
    holds,
    local_program,
    nearest,
    package_json,
    read_text,
    upward,
)
from hookkit.values import name_matches

PROBE_SECONDS = 10
GRADLE_FILES = ("build.gradle", "build.gradle.kts")
NODE_LOCKS = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock*"}


class Check(NamedTuple):
    command: str | list[str]  # text goes through the shell
    folder: Path
    no_tests: int | None = None  # the exit code that means "found nothing to run"


class Stack(NamedTuple):
    sources: str  # suffixes
    markers: str  # the files that make a folder a project
    checks: Callable[[Path, Path], list[Check]]
    settings: str = ""  # other files of this stack


def _python(folder: Path, root: Path) -> list[Check]:
    is_bare = not holds(folder, *STACKS["python"].markers.split(), "tests", "test", "test_*.py")
    if is_bare and holds(folder, "*/pyproject.toml", "*/*/pyproject.toml", "*/setup.py"):
        return []  # a monorepo's loose script: pytest would collect every project's tests
    if own := local_program("python", folder, root, VENV_FOLDERS):
        python = [own]
    elif nearest(folder, root, "uv.lock") and shutil.which("uv"):
        python = ["uv", "run", "--frozen", "python"]
    elif holds(folder, "poetry.lock") and shutil.which("poetry"):
        python = ["poetry", "run", "python"]
    else:
        python = ["python" if shutil.which("python") else "python3"]
    has_pytest = run([*python, "-c", "import pytest"], str(folder), PROBE_SECONDS).code != 1
    if holds(folder, "manage.py") and not _configures_pytest(folder):
        return [Check([*python, "manage.py", "test", "--noinput"], folder)]
    if has_pytest:
        return [Check([*python, "-m", "pytest", "-q"], folder, no_tests=5)]
    if _configures_pytest(folder):  # unittest would find none of its tests, and pass
        return [Check(["pytest", "-q"], folder, no_tests=5)]
    loose = [
        n for n in ("tests", "test") if holds(folder, n) and not holds(folder / n, "__init__.py")
    ]
    start = ["-s", loose[0]] if loose else []
    return [Check([*python, "-m", "unittest", "discover", *start], folder, no_tests=5)]


def _configures_pytest(folder: Path) -> bool:
    settings = (read_text(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    return holds(folder, "pytest.ini", "conftest.py", "tests/conftest.py") or any(
        "pytest" in text for text in settings
    )


def _typescript(folder: Path, root: Path) -> list[Check]:
    """A package in a workspace may leave its type check, or its tests, to the root."""
    places = upward(folder, root)
    types = next(filter(None, (_type_check(place, root) for place in places)), None)
    tests = next(filter(None, (_script(place, root, "test") for place in places)), None)
    return [check for check in (types, tests) if check]


def _type_check(folder: Path, root: Path) -> Check | None:
    if script := _script(folder, root, "typecheck", "type-check", "check-types"):
        return script
    compiler = local_program("tsc", folder, root, NODE_FOLDERS)
    if compiler and holds(folder, "tsconfig.json"):
        return Check([compiler, "--noEmit"], folder)
    return None


def _script(folder: Path, root: Path, *names: str) -> Check | None:
    scripts = package_json(folder).get("scripts") or {}
    for name in names:
        if name in scripts and "no test specified" not in str(scripts[name]):  # npm init's
            managers = (m for m, lock in NODE_LOCKS.items() if nearest(folder, root, lock))
            return Check([next(managers, "npm"), "run", name], folder)
    return None


def _java(folder: Path, root: Path) -> list[Check]:
    if holds(folder, *GRADLE_FILES):
        return [Check([build_tool("gradle", folder, root), "--console=plain", "test"], folder)]
    if not holds(folder, "pom.xml"):
        return []
    # A module is built from the top, or Maven would look for its siblings in a repository.
    top = folder
    for parent in upward(folder, root)[1:]:
        if f"{top.relative_to(parent).as_posix()}</module>" in read_text(parent / "pom.xml"):
            top = parent
    module = ["-pl", folder.relative_to(top).as_posix(), "-am"] if top != folder else []
    return [Check([build_tool("mvn", folder, root), "-B", "-q", *module, "test"], top)]


def _dotnet(folder: Path, root: Path) -> list[Check]:
    """A library's tests are another project, which only the solution knows."""
    folder = nearest(folder, root, "*.sln", "*.slnx") or folder
    files = [file for glob in ("*.sln", "*.slnx", "*.??proj") for file in sorted(folder.glob(glob))]
    return [Check(["dotnet", "test", files[0].name, "--nologo"], folder)] if files else []


def _go(folder: Path, root: Path) -> list[Check]:
    return [Check(["go", "test", "./..."], folder)] if holds(folder, "go.mod") else []


def _rust(folder: Path, root: Path) -> list[Check]:
    return [Check(["cargo", "test", "--quiet"], folder)] if holds(folder, "Cargo.toml") else []


STACKS = {
    "python": Stack(
        ".py .pyi",
        "pyproject.toml setup.py setup.cfg pytest.ini tox.ini manage.py requirements.txt",
        _python,
    ),
    "typescript": Stack(
        ".ts .tsx .mts .cts .js .jsx .mjs .cjs .vue .svelte",
        "package.json",
        _typescript,
        "tsconfig*.json",
    ),
    "java": Stack(".java .kt", f"pom.xml {' '.join(GRADLE_FILES)}", _java, "settings.gradle*"),
    "dotnet": Stack(
        ".cs .fs .vb .razor .cshtml", "*.csproj *.fsproj *.vbproj *.sln *.slnx", _dotnet
    ),
    "go": Stack(".go", "go.mod", _go),
    "rust": Stack(".rs", "Cargo.toml", _rust),
}
_BY_SUFFIX = {suffix: name for name, stack in STACKS.items() for suffix in stack.sources.split()}
_BY_NAME = {name: f"{stack.markers} {stack.settings}".split() for name, stack in STACKS.items()}


def stack_by_suffix(name: str) -> str | None:
    return _BY_SUFFIX.get("." + name.rpartition(".")[2])


def stack_of(name: str) -> str | None:
    file = name.rpartition("/")[2]
    named = (stack for stack, patterns in _BY_NAME.items() if name_matches(file, patterns))
    return stack_by_suffix(file) or next(named, None)


def project_of(name: str, stack: str, root: Path) -> Path:
    return nearest((root / name).parent, root, *STACKS[stack].markers.split()) or root

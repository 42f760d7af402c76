"""Checks that the launcher finds a Python for a scope's hooks on this machine."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookpm.hosts.launcher import Entries
from hookpm.hosts.table import HOSTS
from hookpm.model import Problem, Step

SLOW_SECONDS = 0.1  # Python normally starts several times faster than this.
_SYSTEM_FOLDERS = ("/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_PROGRAM_FILES = Path("C:/Program Files")
_MACHINE_VARIABLES = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
_DESCRIBE = "import sys; print(sys.version_info[0], sys.version_info[1], sys.executable)"
_POLICY_REMEDIES = {
    "win32": f"Install Python for all users, in {_PROGRAM_FILES}.",
    "darwin": "Run `xcode-select --install`. Until then, /usr/bin/python3 is only a stub.",
}


def is_needed(hosts: Sequence[str], steps: Sequence[Step]) -> bool:
    """On Windows, the runtime also starts the hooks that have only a bash command."""
    if sys.platform == "win32" and any(s.hook.bash and not s.hook.powershell for s in steps):
        return True
    return any(HOSTS[name].runtime_events(steps) for name in hosts)


def check(file: str, cwd: Path) -> list[Problem]:
    """Report a missing or slow Python for the hooks of a repository or a user."""
    folders = [*os.get_exec_path(), *_SYSTEM_FOLDERS]
    if sys.platform == "win32":
        per_user = Path(os.environ.get("LOCALAPPDATA", ""), "Programs/Python")
        folders = [*os.get_exec_path(), *_installed_in(_PROGRAM_FILES), *_installed_in(per_user)]
    python, unusable = _first_usable(_find(("python3", "python", "py"), folders), cwd)
    if not python:
        message = f"No Python 3.9 or later was found, so the hooks cannot run.{unusable}"
        return [Problem("error", "no-python", file, message, "Install Python, and put it on PATH.")]
    # After the first call, the launcher starts the real program and not a shim.
    seconds = min(_start(python, cwd)[0] for _ in range(3))
    if seconds <= SLOW_SECONDS:
        return []
    message = f"{python} takes {seconds * 1e3:.0f} ms to start, on every event with a handler."
    remedy = "Put a faster Python first on PATH, then run `hookpm cache clean`."
    return [Problem("warning", "slow-python", file, message, remedy)]


def check_policy(file: str, entries: Entries) -> list[Problem]:
    """Report that the policy scope's entries, which ignore the user's PATH, find no Python."""
    folders = entries.policy_folders
    if sys.platform == "win32":
        folders = [*_machine_path(), *_installed_in(_PROGRAM_FILES)]
    python, unusable = _first_usable(_find(("python3", "python"), folders), Path(os.sep))
    if python:
        return []
    message = (
        "Policy hooks use only a Python 3.9 or later that is installed for the whole system, "
        f"and there is none. Their guards deny every call of every user.{unusable}"
    )
    remedy = _POLICY_REMEDIES.get(sys.platform, "Install the system's python3 package.")
    return [Problem("error", "no-python", file, message, remedy)]


def _installed_in(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("Python3*")))


def _machine_path() -> list[str]:
    folders: list[str] = []
    if sys.platform == "win32":
        import winreg

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _MACHINE_VARIABLES) as key:
            folders = os.path.expandvars(winreg.QueryValueEx(key, "Path")[0]).split(";")
    return folders


def _find(names: Sequence[str], folders: Sequence[str]) -> Iterator[str]:
    """Each name has its folder, because on Windows `which` would try the current folder first."""
    if sys.platform == "win32":  # A version manager's shim is a batch file.
        names = [name + suffix for name in names for suffix in (".exe", ".bat", ".cmd")]
    paths = (os.path.join(f, name) for name in names for f in folders if os.path.isabs(f))
    return filter(shutil.which, dict.fromkeys(paths))


def _first_usable(pythons: Iterator[str], cwd: Path) -> tuple[str, str]:
    """Return the real program behind the first that would do, or else what is wrong with each."""
    unusable = ""
    for python in pythons:
        try:
            major, minor, real = _start(python, cwd)[1].split(maxsplit=2)
            if (int(major), int(minor)) >= (3, 9):
                return real, ""
            unusable += f" {python} is Python {major}.{minor}."
        except (OSError, ValueError, subprocess.SubprocessError):
            unusable += f" {python} does not start."
    return "", unusable


def _start(python: str, cwd: Path) -> tuple[float, str]:
    began = time.perf_counter()
    answer = subprocess.check_output(
        [python, "-I", "-S", "-X", "utf8", "-c", _DESCRIBE],
        cwd=cwd,  # A version manager chooses the Python by folder.
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=10,
    )
    return time.perf_counter() - began, os.fsdecode(answer).strip()

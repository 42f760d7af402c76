"""Finds and starts a hook's shell on Windows, where the usual program names are traps.

`bash` on PATH is often WSL's, and `python3` often only opens the Microsoft Store.
"""

from __future__ import annotations

import os
import sys

from .dialects import copilot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

NO_BASH = "Install Git for Windows, and put git on PATH."
_PATH_VARIABLES = (
    *copilot.PLUGIN_ROOT_VARIABLES,
    *copilot.PLUGIN_DATA_VARIABLES,
    *copilot.PROJECT_VARIABLES,
)
_PYTHON3 = 'python3() { "$HOOKPM_PYTHON" "$@"; }; export -f python3; '


def _on_path(name: str) -> Iterator[str]:
    """Unlike shutil.which, this never looks in the current folder, which is the project's."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        # A program in WindowsApps is a kind of link that isfile cannot follow.
        if os.path.lexists(path := os.path.join(folder, f"{name}.exe")):
            yield path


def _is_from_windows(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)).lower() in ("system32", "windowsapps")


def find_bash() -> str | None:
    """Return the bash of Git for Windows, or else another that is not WSL's."""
    for git in _on_path("git"):
        # PATH has Git\cmd, Git\bin or Git\mingw64\bin.
        parent = os.path.dirname(os.path.dirname(git))
        for root in (parent, os.path.dirname(parent)):
            # The first sets up PATH and starts the second.
            for bash in (rf"{root}\bin\bash.exe", rf"{root}\usr\bin\bash.exe"):
                if os.path.isfile(bash):
                    return bash
    return next((path for path in _on_path("bash") if not _is_from_windows(path)), None)


def bash_command(
    bash: str, command: str, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and the environment that run a command which was written for Linux."""
    if all(map(_is_from_windows, _on_path("python3"))):
        command = _PYTHON3 + command
    own = {name: env[name].replace("\\", "/") for name in _PATH_VARIABLES if name in env}
    own["PATH"] = os.path.dirname(bash) + os.pathsep + env.get("PATH", "")
    # This bash splits its command line by other rules than Python quotes it by.
    own.update(HOOKPM_COMMAND=command, HOOKPM_PYTHON=sys.executable)
    return [bash, "--norc", "--noprofile", "-c", 'eval "$HOOKPM_COMMAND"'], {**env, **own}


def powershell() -> str:
    built_in = os.path.expandvars(r"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe")
    return next(_on_path("pwsh"), built_in)

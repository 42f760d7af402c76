"""Start git. Every git process of hookpm starts here, so that each gets a clean environment."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hookpm.errors import HookpmError

# Most commands only call `find_root`, so subprocess is imported when git is started.
if TYPE_CHECKING:
    import subprocess

# Git sets these for the hooks and aliases that it runs. If hookpm passed them on, git would read
# and write the caller's repository, index or objects, whichever folder it was started in.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NAMESPACE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)

# These commands read ignore rules. In a partial clone they would fetch a missing .gitignore, with
# whatever program the repository's configuration names for that.
_NEVER_FETCH = ("ls-files", "check-ignore")


class GitError(HookpmError):
    """Git could not be started, or it failed. `reason` is the first line of its error output."""

    def __init__(self, command: str, reason: str) -> None:
        super().__init__(
            f"git {command} failed: {reason}", "Fix the git error, then run this command again."
        )
        self.reason = reason


def find_root(start: Path) -> Path | None:
    """Return the root of the work tree that contains `start`, without running git."""
    for folder in (start, *start.parents):
        # In a linked worktree or a submodule, `.git` is a file.
        if (folder / ".git").exists():
            return folder
    return None


def git_folder(root: Path) -> Path:
    """Return the git folder of a work tree, without running git. It may not exist."""
    dot_git = root / ".git"
    if os.path.isfile(dot_git):  # A linked worktree or a submodule points to its git folder.
        return root / os.fsdecode(dot_git.read_bytes().removeprefix(b"gitdir:").strip())
    return dot_git


def start(
    arguments: Sequence[str],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    capture_stderr: bool = True,
) -> "subprocess.Popen[bytes]":
    """Start git with pipes for its input and output. Raises OSError if it cannot be started.

    `environment` replaces hookpm's own. Either way, the caller's repository is left out of it.
    """
    import subprocess

    inherited = os.environ if environment is None else environment
    clean = {name: value for name, value in inherited.items() if name not in _REPOSITORY_VARIABLES}
    return subprocess.Popen(
        ["git", *arguments],
        cwd=folder,
        env=clean,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if capture_stderr else subprocess.DEVNULL,
    )


def output(
    folder: Path,
    command: str,
    *arguments: str,
    success: Collection[int] = (0,),
    environment: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
) -> str:
    """Run a git command in `folder` and return what it prints.

    Raises GitError unless the exit code is in `success`. Paths are taken literally, not as globs.
    `options` are git's own, which go before the command.
    """
    # A repository's configuration can name any program as its file system monitor.
    options = ["--literal-pathspecs", "-c", "core.fsmonitor=false", *options]
    if command in _NEVER_FETCH:
        environment = {**(environment or os.environ), "GIT_ALLOW_PROTOCOL": ""}
    try:
        process = start([*options, command, *arguments], folder=folder, environment=environment)
    except OSError as error:
        raise GitError(command, error.strerror or str(error)) from None
    with process:
        stdout, stderr = process.communicate()
    if process.returncode not in success:
        raise GitError(command, stderr.decode(errors="replace").strip().partition("\n")[0])
    return os.fsdecode(stdout)


def names(
    folder: Path, command: str, *arguments: str, success: Collection[int] = (0,)
) -> list[str]:
    """Run a git command with `-z`, and return the file names that it prints."""
    printed = output(folder, command, "-z", *arguments, success=success)
    return [name for name in printed.split("\0") if name]

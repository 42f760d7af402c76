"""The git settings that the user's `includeIf` rules add in the project, such as a work key.

hookpm fetches into a temporary repository, which `includeIf "gitdir:~/work/"` does not match.
"""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from hookpm.system import git

# These keys decide how a server is reached. `protocol.*` is left out, to keep `ext::` disabled.
_CONNECTION_KEY = re.compile(r"(credential|http|ssh|url)\..*|core\.(askpass|gitproxy|sshcommand)")


def environment(project: Path, repository: Path) -> dict[str, str]:
    """Return the variables that give git in `repository` the settings that it has in `project`.

    Unlike options or a file, variables neither show a token to other users nor store it.
    """
    in_project = _conditional_settings(project)
    if not in_project:
        return {}
    in_repository = _settings(repository, ["--git-dir=."])
    added: list[tuple[str, str]] = []
    for key, value in in_project:
        # A later line still overrides an included one.
        if (key, value) not in in_repository or key in dict(added):
            added.append((key, value))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(added))}
    for number, (key, value) in enumerate(added, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


@functools.cache
def _conditional_settings(project: Path) -> Sequence[tuple[str, str]]:
    """Return a project's connection settings, or none if they are the same everywhere."""
    if not git.find_root(project):
        return []
    try:
        settings = _settings(project)
    except git.GitError:  # If the fault also affects the fetch, the fetch reports it.
        return []
    if not any(key.startswith("includeif.") for key, _ in settings):
        return []
    return [(key, value) for key, value in settings if _CONNECTION_KEY.fullmatch(key)]


def _settings(folder: Path, options: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Return the user's and the system's settings in a folder, in the order that git reads them.

    A repository's own file is left out. It can name a program, and may have come in a download.
    """
    printed = git.output(folder, "config", "--list", "--show-scope", "-z", options=options)
    words = printed.split("\0")[:-1]
    settings = []
    for scope, setting in zip(words[::2], words[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        if scope not in ("local", "worktree"):
            settings.append((key, value if has_value else "true"))
    return settings

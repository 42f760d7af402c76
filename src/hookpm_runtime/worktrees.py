"""Finds the linked worktrees of a git repository, without running git."""

import os

from .launcher import store


def holding(folder: str, root: str) -> str:
    """Return the other work tree of the repository at `root` that holds `folder`, or else "".

    Submodules and unrelated repositories on the way up are passed over.
    """
    while folder != root and folder != (parent := os.path.dirname(folder)):
        if os.path.exists(f"{folder}/.git") and _common_folder(folder) == _common_folder(root):
            return "" if os.path.samefile(folder, root) else folder
        folder = parent
    return ""


def main_checkout(root: str) -> str:
    """Return the main checkout if `root` is a linked worktree of one, or else "".

    As for Codex, a folder whose `.git` file points to a bare repository inside it counts as one.
    """
    common = _common_folder(root)
    folder = os.path.dirname(common)
    is_linked = os.path.isfile(f"{root}/.git") and folder != os.path.realpath(root)
    return folder if is_linked and _common_folder(folder) == common else ""


def _common_folder(root: str) -> str:
    """Return the git folder that all of a repository's work trees share."""
    folder = f"{root}/.git"
    try:  # A main checkout has neither of these files, and a submodule has only the first.
        folder = os.path.join(
            root, os.fsdecode(store.read(folder).removeprefix(b"gitdir:").strip())
        )
        folder = os.path.join(folder, os.fsdecode(store.read(f"{folder}/commondir").strip()))
    except (OSError, ValueError):
        pass
    return os.path.realpath(folder)

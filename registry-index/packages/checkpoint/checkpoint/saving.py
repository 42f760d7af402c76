"""Chooses the files of a checkpoint, and hands them to the store."""

from __future__ import annotations

import os
import time

from hookkit import git, paths, unsaved

from hookpm_runtime.saved import limits, records, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_CROWDED = 100  # A folder with more unsaved files than this probably holds data or output.


def deadline_of(event: Event, share: float = 1.0) -> float:
    seconds: float = min(event.config["seconds"], event.time_left() / 2)
    return time.monotonic() + seconds * share


def projects_of(event: Event) -> list[records.Project]:
    """Return the project, and the other checkout in which the agent is working, if any."""
    root = os.path.realpath(event.root)
    folders = [root]
    cwd = os.path.realpath(event.cwd or root)
    if not _is_inside(cwd, root) and (top := git.top_of(cwd)) and not _is_inside(root, top):
        folders.append(top)
    # A folder that holds the whole home folder is not a project.
    home = os.path.realpath(os.path.expanduser("~"))
    return [records.Project(folder) for folder in folders if not _is_inside(home, folder)]


def save_before_edit(event: Event) -> None:
    root = os.path.realpath(event.root)
    # An edit writes through a link, so the file to save is the link's target.
    files = _without_excluded(event, root, [os.path.realpath(path) for path in event.paths])
    store.save(root, files, "before an edit", deadline_of(event), records.EDIT)


def take_checkpoint(event: Event, reason: str) -> None:
    search_deadline, deadline = deadline_of(event, 2 / 3), deadline_of(event)
    for project in projects_of(event):
        started = time.time()
        files, is_complete = _search(project.root, search_deadline)
        files = _without_excluded(event, project.root, files)
        store.checkpoint(project, files, reason, deadline, started if is_complete else 0)


def _search(root: str, deadline: float) -> tuple[list[str], bool]:
    """Return the files to save, the most valuable first, and whether the search was complete."""
    found = unsaved.under([root], deadline, limits.MAX_CHECKPOINT_FILES)
    counts: dict[str, int] = {}
    for path in found.files:
        folder = path.rpartition(os.sep)[0]
        counts[folder] = counts.get(folder, 0) + 1

    def rank(path: str) -> tuple[bool, bool]:
        is_crowded = counts[path.rpartition(os.sep)[0]] > _CROWDED
        return found.files[path] != unsaved.MODIFIED, is_crowded

    # A nested clone's commits go with its folder, so its committed files are saved as well.
    clones = [top for top in found.repositories if top != root and os.path.isdir(f"{top}/.git")]
    rest = unsaved.everything_in(
        [*found.unanswered, *clones], deadline, limits.MAX_CHECKPOINT_FILES
    )
    is_complete = (found.complete or bool(found.unanswered)) and rest.complete
    return [*sorted(found.files, key=rank), *rest.files], is_complete


def _without_excluded(event: Event, root: str, files: list[str]) -> list[str]:
    own = os.path.join(os.path.realpath(records.store_folder()), "")
    files = [path for path in files if not path.startswith(own)]
    if not (patterns := event.config["ignore"]):
        return files
    from hookkit.projects import path_matches

    prefix = os.path.join(root, "")
    return [
        path
        for path in files
        if not path_matches(path.removeprefix(prefix).replace(os.sep, "/"), patterns)
    ]


def _is_inside(path: str, folder: str) -> bool:
    return paths.inside(path.replace(os.sep, "/"), folder.replace(os.sep, "/"))

"""Stores a package's state for each conversation."""

from __future__ import annotations

import os
import zlib

from hookpm_runtime import quick_json
from hookpm_runtime.locking import FolderLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hookpm_runtime import Event

MAX_CONVERSATIONS = 1000
WAITING_TOOLS = "waiting"  # This key holds the tools that the agent was asked to run.


class Conversation:
    """`with Conversation(event) as state:` gives a dict that is saved when the block ends.

    The block holds the package's lock, so keep slow work outside it. An empty dict has no file.
    Once there are MAX_CONVERSATIONS files, the oldest tenth is deleted.
    """

    def __init__(self, event: Event) -> None:
        self._folder = os.fspath(event.state_dir())
        self._lock = FolderLock(self._folder)
        # The caller chooses the session id, so it may be long or contain path separators.
        readable = "".join(c for c in event.session[:80] if c.isascii() and c.isalnum())
        checksum = zlib.crc32(ascii((event.session, event.root)).encode())
        self._path = os.path.join(self._folder, f"{readable}-{checksum:08x}.json")

    def __enter__(self) -> dict[str, Any]:
        self._lock.__enter__()
        try:
            with open(self._path, encoding="utf-8") as file:
                self._saved = file.read()
            self._state: dict[str, Any] = quick_json.loads(self._saved)
        except (OSError, ValueError):  # The file is missing, or a crash truncated it.
            self._saved, self._state = "{}", {}
        except BaseException:  # A server keeps running after a timeout, so release the lock.
            self._lock.__exit__()
            raise
        return self._state

    def __exit__(self, *error: object) -> None:
        try:
            self._save()
        finally:
            self._lock.__exit__()

    def _save(self) -> None:
        text = quick_json.dumps(self._state)
        if text == self._saved:
            return
        if not self._state:
            os.remove(self._path)
            return
        if self._saved == "{}":
            self._delete_oldest()
        with open(self._path, "w", encoding="utf-8") as file:
            file.write(text)

    def _delete_oldest(self) -> None:
        names = [name for name in os.listdir(self._folder) if name.endswith(".json")]
        if len(names) >= MAX_CONVERSATIONS:
            paths = [os.path.join(self._folder, name) for name in names]
            paths.sort(key=os.path.getmtime)
            keep = MAX_CONVERSATIONS * 9 // 10
            for path in paths[: len(paths) - keep]:
                os.remove(path)

"""A lock that works between processes and between threads."""

import os
import sys


class FolderLock:
    """`with FolderLock(folder):` waits for the lock, which is released if its holder dies."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, ".lock")

    def __enter__(self) -> None:
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(self._descriptor, msvcrt.LK_LOCK, 1)
            else:
                import fcntl

                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        except BaseException:
            os.close(self._descriptor)
            raise

    def __exit__(self, *error: object) -> None:
        os.close(self._descriptor)

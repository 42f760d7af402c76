"""A checkout's history: a line of JSON for each objection, failure and slow hook.

The lines are in numbered files. Nothing is ever renamed, so a reader needs no lock.
"""

from __future__ import annotations

import os

from . import quick_json
from .locking import FolderLock
from .session import remove_old_files
from .state import checkout_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .checkout import Json

FOLDER = "history"
MAX_FILES = 10
MAX_FILE_BYTES = 4 * 2**20
MAX_AGE_SECONDS = 180 * 86_400


def files(root: str) -> list[str]:
    """Return the files of a checkout's history, the oldest first."""
    folder = os.path.join(checkout_folder(root), FOLDER)
    return [_file(folder, number) for number in _numbers(folder)]


def append(root: str, records: Sequence[Json]) -> None:
    checkout = checkout_folder(root)
    folder = os.path.join(checkout, FOLDER)
    os.makedirs(folder, 0o700, exist_ok=True)
    data = "".join(quick_json.dumps(record) + "\n" for record in records).encode()
    with FolderLock(checkout):  # On Windows, appending is not atomic.
        numbers = _numbers(folder)
        if not numbers or os.path.getsize(_file(folder, numbers[-1])) >= MAX_FILE_BYTES:
            numbers.append(numbers[-1] + 1 if numbers else 1)
            for number in numbers[:-MAX_FILES]:
                os.unlink(_file(folder, number))
            # A checkout that was deleted never writes again, so the others clean up after it.
            for other in os.scandir(os.path.dirname(checkout)):
                remove_old_files(os.path.join(other.path, FOLDER), MAX_AGE_SECONDS)
        with open(_file(folder, numbers[-1]), "a+b", opener=_open_privately) as file:
            if file.tell():  # A full disk may have cut the last line short.
                file.seek(-1, os.SEEK_END)
                data = data if file.read(1) == b"\n" else b"\n" + data
            file.write(data)


def _numbers(folder: str) -> list[int]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    stems = (name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl"))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def _file(folder: str, number: int) -> str:
    return os.path.join(folder, f"{number}.jsonl")


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

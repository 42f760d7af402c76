"""Read the history that the runtime keeps for a checkout. Memory does not grow with its size."""

import json
import os
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from hookpm.diagnose.decisions import Decision
from hookpm_runtime import history
from hookpm_runtime.decisions import timestamp

_BATCH_BYTES = 2**16
_FIELDS = itemgetter(*Decision._fields)
_TYPES = tuple(Decision.__annotations__.values())


class History:
    """The decisions from the Unix time `start` on, the oldest first."""

    def __init__(self, root: Path, start: float = 0.0) -> None:
        self.root, self.start = root, start
        self.damaged = 0  # The number of lines that were skipped so far.

    def __iter__(self) -> Iterator[Decision]:
        start = timestamp(self.start)
        for lines in self._batches():
            yield from [each for each in self._parse(lines) if each.time >= start]

    def _batches(self) -> Iterator[list[bytes]]:
        for path in history.files(str(self.root)):
            try:
                with open(path, "rb") as file:
                    is_recent = os.fstat(file.fileno()).st_mtime >= self.start
                    while is_recent and (lines := file.readlines(_BATCH_BYTES)):
                        yield lines
            except FileNotFoundError:  # A hook has just removed the oldest file.
                continue

    def _parse(self, lines: list[bytes]) -> list[Decision]:
        """Parse many lines in one call, which is much faster, unless one of them is damaged."""
        try:
            rows = list(map(_FIELDS, json.loads(b"[%b]" % b",".join(lines))))
            columns = zip(zip(*rows, strict=True), _TYPES, strict=True)
            if all(set(map(type, column)) == {kind} for column, kind in columns):
                return list(map(Decision._make, rows))
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        if len(lines) > 1:
            return [each for line in lines for each in self._parse([line])]
        self.damaged += 1
        return []

"""The Reader class, which each agent's module extends."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

MAX_LINE_BYTES = 32 * 2**20


class Call(NamedTuple):
    """A tool call, with the name and the arguments that the agent gives to a hook."""

    id: str
    time: str  # In ISO 8601.
    cwd: str
    tool: str
    args: dict[str, Any]


class UnknownShape(ValueError):
    """An entry is not one that the agent is known to write."""


class Reader:
    """Reads one transcript, an entry at a time. `cwd` is the session's folder, once it is known."""

    host = ""

    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd

    @staticmethod
    def files(folder: Path, checkouts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        """Yield the transcripts in the agent's folder that may belong to one of the checkouts.

        Each comes with its session's folder, if the transcript itself does not give that.
        """
        raise NotImplementedError

    def calls(self, entry: Any) -> Iterator[Call]:
        """Yield the calls in a parsed entry, or raise UnknownShape."""
        raise NotImplementedError

    def identity(self, call: Call) -> tuple[str, ...]:
        """Return what the copies of a call share. A resumed session may repeat its parent's."""
        return self.host, call.id, call.time

    def texts(self, path: Path, file: BinaryIO) -> Iterator[bytes]:
        """Yield the JSON text of each entry. Of one that is too long, yield only the start."""
        while line := file.readline(MAX_LINE_BYTES):
            rest = line
            while len(rest) == MAX_LINE_BYTES and not rest.endswith(b"\n"):
                rest = file.readline(MAX_LINE_BYTES)
            if not line.isspace():
                yield line


def json_object(value: object) -> dict[str, Any]:
    """Return a tool's arguments, which may be an object or its JSON text."""
    args = json.loads(value) if isinstance(value, str) else value
    if not isinstance(args, dict):
        raise UnknownShape
    return args

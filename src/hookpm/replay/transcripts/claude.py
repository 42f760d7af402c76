"""Claude Code's transcripts: `projects/FOLDER/SESSION.jsonl`, and those of subagents below it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hookpm.replay.transcripts.base import Call, Reader, UnknownShape

_NAME_LENGTH = 60  # Claude Code shortens a long folder name, so only its start is compared.


class Claude(Reader):
    host = "claude"

    @staticmethod
    def files(folder: Path, checkouts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        # A folder is named after the path in which the session ran, with dashes for most signs.
        starts = tuple(_letters(path)[:_NAME_LENGTH] for path in checkouts)
        for project in sorted(folder.glob("projects/*")):
            if _letters(project.name).startswith(starts):
                yield from ((path, "") for path in sorted(project.rglob("*.jsonl")))

    def calls(self, entry: Any) -> Iterator[Call]:
        match entry:
            case {"type": str(), "cwd": str(cwd)}:
                self.cwd = cwd
            case {"type": "assistant"}:
                raise UnknownShape
            case {"type": str()}:
                return
            case _:
                raise UnknownShape
        match unwrapped(entry):
            case {"type": "assistant", "timestamp": str(time), "message": {"content": content}}:
                for block in content if isinstance(content, list) else ():
                    yield from self._call(block, time)
            case {"type": "assistant"} | {"message": {"role": "assistant"}}:
                raise UnknownShape

    def _call(self, block: Any, time: str) -> Iterator[Call]:
        match block:
            case {"type": "tool_use", "id": str(call_id), "name": str(tool), "input": dict(args)}:
                yield Call(call_id, time, self.cwd, tool, args)
            case {"type": "tool_use"}:
                raise UnknownShape


def unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """Return a subagent's entry, which some releases wrap in a progress entry of its parent."""
    match entry:
        case {"type": "progress", "data": {"message": dict(inner)}}:
            return inner
    return entry


def _letters(path: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFC", path).lower())

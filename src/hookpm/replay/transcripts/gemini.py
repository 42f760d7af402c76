"""Gemini CLI's transcripts: the files below `tmp/PROJECT/chats`, including those of subagents."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from hookpm.replay.transcripts.base import MAX_LINE_BYTES, Call, Reader, UnknownShape


class Gemini(Reader):
    host = "gemini"

    @staticmethod
    def files(folder: Path, checkouts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        # Older releases name a project's folder after the hash of its path.
        by_hash = {hashlib.sha256(os.fsencode(path)).hexdigest(): path for path in checkouts}
        for project in sorted(folder.glob("tmp/*")):
            cwd = by_hash.get(project.name, "")
            with suppress(OSError):
                cwd = os.fsdecode((project / ".project_root").read_bytes().strip())
            for path in sorted(project.glob("chats/**/*.json*")) if cwd else ():
                if path.suffix in (".json", ".jsonl"):
                    yield path, cwd

    def texts(self, path: Path, file: BinaryIO) -> Iterator[bytes]:
        if path.suffix == ".json":  # Older releases keep a session as one document.
            return iter([file.read(MAX_LINE_BYTES)])
        return super().texts(path, file)

    def calls(self, entry: Any) -> Iterator[Call]:
        match entry:
            case {"messages": list(messages)} | {"$set": {"messages": list(messages)}}:
                for message in messages:
                    yield from self.calls(message)
            case {"type": str(), "timestamp": str(time), "toolCalls": list(calls)}:
                yield from (self._call(call, time) for call in calls)
            case {"toolCalls": calls} if calls:
                raise UnknownShape
            case {"type": str()} | {"sessionId": str()} | {"$set": dict()} | {"$rewindTo": _}:
                pass
            case _:
                raise UnknownShape

    def _call(self, call: Any, time: str) -> Call:
        match call:
            case {"id": str(call_id), "name": str(tool), "args": dict(args)}:
                return Call(call_id, time, self.cwd, tool, args)
        raise UnknownShape

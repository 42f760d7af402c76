"""Copilot CLI's transcripts: `session-state/SESSION/events.jsonl`, which include subagents.

Older releases write `session-state/SESSION.jsonl`, and name the folder only if the user trusts it
during that session.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hookpm.replay.transcripts.base import Call, Reader, UnknownShape, json_object

_TRUSTED = re.compile(r"Folder (.+) has been added to trusted folders\.")


class Copilot(Reader):
    host = "copilot"

    @staticmethod
    def files(folder: Path, checkouts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        for pattern in ("*/events.jsonl", "*.jsonl"):
            yield from ((path, "") for path in sorted(folder.glob(f"session-state/{pattern}")))

    def calls(self, entry: Any) -> Iterator[Call]:
        match entry:
            case {
                "type": "session.start" | "session.resume",
                "data": {"context": {"cwd": str(cwd)}},
            }:
                self.cwd = cwd
            case {"type": "session.context_changed", "data": {"cwd": str(cwd)}}:
                self.cwd = cwd
            case {"type": "session.info", "data": {"message": str(text)}} if not self.cwd:
                self.cwd = trusted[1] if (trusted := _TRUSTED.fullmatch(text)) else ""
            case {"type": "assistant.message", "timestamp": str(time), "data": dict(data)}:
                # The requests include the calls that a hook or the user then refused.
                if not isinstance(requests := data.get("toolRequests") or [], list):
                    raise UnknownShape
                yield from (self._call(request, time) for request in requests)
            case {"type": str(kind)} if kind != "assistant.message":
                pass
            case _:
                raise UnknownShape

    def _call(self, request: Any, time: str) -> Call:
        match request:
            case {"toolCallId": str(call_id), "name": str(tool)}:
                given = request.get("arguments") or {}
                is_patch = isinstance(given, str) and not given.startswith("{")
                args = {"input": given} if is_patch else json_object(given)
                return Call(call_id, time, self.cwd, tool, args)
        raise UnknownShape

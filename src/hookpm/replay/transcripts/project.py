"""Streams the calls that the agents made in one project."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hookpm.replay.transcripts.base import Call, Reader
from hookpm.replay.transcripts.claude import Claude
from hookpm.replay.transcripts.codex import Codex
from hookpm.replay.transcripts.copilot import Copilot
from hookpm.replay.transcripts.gemini import Gemini
from hookpm.system import git
from hookpm_runtime import dialects

READERS: tuple[type[Reader], ...] = (Copilot, Claude, Codex, Gemini)
# Claude Code often removes such a worktree when its session ends, and git then no longer lists it.
_CLAUDE_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")


class PastCall(NamedTuple):
    host: str
    identity: tuple[str, ...]
    seconds: float  # In Unix time.
    root: str  # The checkout in which the call was made.
    start: str  # The checkout in which the session began. The agent may have left it since.
    call: Call


class Transcripts:
    """The transcripts of a repository and its worktrees. Iterating fills in the counts."""

    def __init__(self, root: Path, since: float) -> None:
        self.since = since
        self.folders = {
            reader.host: Path(dialects.get(reader.host).user_folder(str(Path.home()), os.environ))
            for reader in READERS
        }
        self.files = 0
        self.unknown_lines: Counter[Path] = Counter()
        self.unplaced_calls: Counter[Path] = Counter()  # Their transcripts name no folder.
        self.unreadable: dict[Path, str] = {}
        rows = git.output(root, "worktree", "list", "--porcelain").splitlines()
        listed = [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")]
        # The longest comes first, because one checkout may be inside another.
        folders = {os.path.realpath(path) for path in (str(root), *listed)}
        self._checkouts = sorted(folders, key=len, reverse=True)
        self._checkout_of = lru_cache(maxsize=4096)(self._find_checkout)

    def __iter__(self) -> Iterator[PastCall]:
        for reader in READERS:
            for path, cwd in reader.files(self.folders[reader.host], self._checkouts):
                if cwd and not self._checkout_of(cwd):
                    continue
                try:
                    if path.is_file() and path.stat().st_mtime >= self.since:
                        yield from self._read(path, reader(cwd))
                except OSError as error:
                    self.unreadable[path] = error.strerror or str(error)

    def _read(self, path: Path, reader: Reader) -> Iterator[PastCall]:
        root = start = self._checkout_of(reader.cwd)
        unknown = 0
        with path.open("rb", buffering=2**20) as file:
            for text in reader.texts(path, file):
                is_elsewhere = bool(reader.cwd) and not root
                if is_elsewhere and b'"cwd"' not in text:  # Only such a line can lead back here.
                    continue
                try:
                    entry = json.loads(text.decode("utf-8-sig", "replace"))
                    calls = [(_unix_time(call.time), call) for call in reader.calls(entry)]
                except (ValueError, RecursionError, OverflowError):
                    unknown += not is_elsewhere
                    continue
                recent = [(seconds, call) for seconds, call in calls if seconds >= self.since]
                if root := self._checkout_of(reader.cwd):
                    start = start or root
                    for seconds, call in recent:
                        identity = reader.identity(call)
                        yield PastCall(reader.host, identity, seconds, root, start, call)
                elif recent and not reader.cwd:
                    self.unplaced_calls[path] += len(recent)
        self.files += bool(start)
        # A file that names no folder at all may be this project's, in a format that is not known.
        if unknown and (start or not reader.cwd):
            self.unknown_lines[path] = unknown

    def _find_checkout(self, cwd: str) -> str:
        """Return the checkout that holds a folder, or "" if the folder is not in this project."""
        if not os.path.isabs(cwd):
            return ""
        try:
            folder = os.path.realpath(cwd)
        except ValueError:
            return ""
        for checkout in self._checkouts:
            if Path(folder).is_relative_to(checkout):
                worktree = _CLAUDE_WORKTREE.match(folder, len(checkout))
                return folder[: worktree.end()] if worktree else checkout
        return ""


def _unix_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()

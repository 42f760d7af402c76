"""Reads the Claude Code sessions that Entire keeps on a repository's checkpoint branches."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookpm.replay.transcripts.claude import Claude, unwrapped


@dataclass
class Call:
    """A tool call, or the user's prompt if `tool` is empty."""

    id: str
    time: str
    cwd: str
    branch: str
    repository: Path
    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    failed: bool = False
    details: dict[str, Any] = field(default_factory=dict)  # The tool's structured result.

    @property
    def command(self) -> str:
        return str(self.args.get("command", "")) if self.tool == "Bash" else ""


def read_sessions(repositories: list[Path]) -> dict[str, list[Call]]:
    """Return each session's calls in order, with those of its subagents.

    Every checkpoint repeats its session so far, and a resumed session repeats its parent. A call
    belongs to the first session that shows it.
    """
    calls: dict[str, Call] = {}
    sessions = defaultdict(list)
    for repository in repositories:
        for entry in entries(repository):
            for call in _new_calls(entry, repository, calls):
                calls[call.id] = call
                sessions[entry["sessionId"]].append(call)
    return {name: sorted(sessions[name], key=lambda call: call.time) for name in sorted(sessions)}


def entries(repository: Path) -> Iterator[dict[str, Any]]:
    """Yield each distinct entry of the repository's transcripts."""
    seen = set()
    for blob in _transcripts(repository):
        shown = subprocess.run(
            ["git", "-C", repository, "cat-file", "blob", blob], capture_output=True, check=True
        )
        for line in shown.stdout.splitlines():
            if hash(line) in seen:
                continue
            seen.add(hash(line))
            try:
                entry = json.loads(line)
            except ValueError:  # Gemini CLI's transcripts are not JSONL.
                continue
            if isinstance(entry, dict) and "sessionId" in entry and "cwd" in entry:
                yield entry


def _transcripts(repository: Path) -> list[str]:
    """Return the blob of every transcript in the history of every branch, oldest first."""
    argv = ["git", "-C", str(repository), "rev-list", "--objects", "--all", "--missing=allow-any"]
    rows = subprocess.run(argv, capture_output=True, text=True).stdout.splitlines()
    blobs = [row.split()[0] for row in reversed(rows) if row.endswith("/full.jsonl")]
    if not blobs:
        raise SystemExit(f"{repository} has no transcripts. Fetch entire/checkpoints/v1 into it.")
    return blobs


def _new_calls(entry: dict[str, Any], repository: Path, known: dict[str, Call]) -> Iterator[Call]:
    """Yield the entry's prompt or calls, and add its results to the calls that are known."""
    source = unwrapped(entry)
    content = source.get("message", {}).get("content", [])
    blocks: list[dict[str, Any]] = [{"type": "text"}] if isinstance(content, str) else content
    place = (entry["timestamp"], entry["cwd"], entry.get("gitBranch", ""), repository)
    is_prompt = entry["type"] == "user" and not entry.get("isMeta")
    for made in Claude().calls(entry):
        if made.id not in known:
            yield Call(made.id, *place, made.tool, made.args)
    for block in blocks:
        if block["type"] == "tool_result" and (call := known.get(block["tool_use_id"])):
            call.output = _text(block.get("content", ""))
            call.failed = block.get("is_error", False)
            if isinstance(details := source.get("toolUseResult"), dict):
                call.details = details
        elif block["type"] == "text" and is_prompt and entry["uuid"] not in known:
            yield Call(entry["uuid"], *place)


def _text(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)

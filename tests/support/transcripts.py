"""Made-up Claude Code transcripts, for the tests that need past calls but no real agent."""

import json
import re
import time
import uuid

from hookpm_runtime.decisions import timestamp


def claude_entry(cwd, call, age=60):
    """`call` is a command, or a tool and its arguments. `age` is in seconds."""
    tool, args = ("Bash", {"command": call}) if isinstance(call, str) else call
    block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": args}
    fields = {"cwd": str(cwd), "timestamp": timestamp(time.time() - age)}
    return {"type": "assistant", "message": {"content": [block]}, **fields}


def write_lines(path, lines):
    """Write each line as JSON, unless it is bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    encoded = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    path.write_bytes(b"".join(line + b"\n" for line in encoded))
    return path


def claude_file(lab, cwd=None, name="session.jsonl"):
    return lab.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(cwd or lab.repo)) / name


def past_calls(lab, *calls, cwd=None):
    """Record a session of these calls, a second apart."""
    entries = [claude_entry(cwd or lab.repo, call, len(calls) - n) for n, call in enumerate(calls)]
    return write_lines(claude_file(lab, cwd, f"{uuid.uuid4()}.jsonl"), entries)

"""One JSON line for each event, written once the hooks after this one have answered."""

from __future__ import annotations

import os
import time
import zlib

from hookkit import secrets
from hookkit.locking import FolderLock

from hookpm_runtime import Answer, Event, quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]

MAX_VALUES = 200  # recorded of one call's arguments
LOOK_BACK = 4_000_000  # bytes searched for the calls of a turn
TURN_ENDS = ("agentStop", "sessionEnd")


def record(event: Event) -> None:
    event.after(lambda answer: _write(event, _entry(event, answer)))


def _entry(event: Event, answer: Answer | None) -> Entry:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    include = event.config["include"]
    entry: Entry = {
        "time": time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds)),
        "event": event.name,
        "host": event.host,
        "session": event.session,
        "project": event.root,
    }
    if event.tool:
        arguments = _clean(event, event.args)
        # Hosts send no id that pairs a call with its result.
        call = f"{zlib.crc32(quick_json.dumps([event.tool, arguments]).encode()):08x}"
        entry.update(tool=event.tool, call=call, cwd=event.cwd)
        if event.paths:
            entry["paths"] = _clean(event, event.paths)
        if event.name == "preToolUse" and "arguments" in include:
            entry["arguments"] = arguments
    if event.name == "postToolUse":
        entry["result_length"] = len(event.result)
    texts = {
        "prompt": event.prompt if "prompts" in include else "",
        "result": event.result if "results" in include else "",
        "error": event.error,
    }
    if answer and answer.decision:
        texts.update(decision=answer.decision, by=answer.step, reason=answer.reason)
    return {**entry, **{key: _clean(event, text) for key, text in texts.items() if text}}


def _clean(event: Event, data: object) -> object:
    """A copy of bounded size, with credentials masked."""
    limit = max(event.config["max-text"], 100)
    allowance = iter(range(MAX_VALUES))

    def copy(value: object, key: str) -> object:
        if isinstance(value, dict):
            names = zip(sorted(value), allowance)
            return {secrets.mask(name, limit=100): copy(value[name], name) for name, _ in names}
        if isinstance(value, list):
            return [copy(item, key) for item, _ in zip(value, allowance)]
        if isinstance(value, str):
            more = f"[{len(value) - limit} more characters]" if len(value) > limit else ""
            return secrets.mask(value, key=key[-100:], eager=True, limit=limit) + more
        is_finite = not isinstance(value, float) or value - value == 0
        return value if is_finite else str(value)  # JSON has no NaN or infinity

    return copy(data, "")


def _write(event: Event, entry: Entry) -> None:
    folder = _folder(event)
    path = os.path.join(folder, "audit.jsonl")
    with FolderLock(folder):
        earlier = _calls_without_result(path, entry) if event.name in TURN_ENDS else []
        lines = "".join(quick_json.dumps(each) + "\n" for each in (*earlier, entry))
        if os.path.exists(path) and os.path.getsize(path) >= event.config["rotate-megabytes"] * 1e6:
            _rotate(path, event.config["keep-files"])
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(lines.encode())


def _folder(event: Event) -> str:
    folder: str = os.path.expanduser(event.config["folder"])
    if not folder:
        return event.state_dir()
    if not os.path.isabs(folder):
        raise ValueError(f"the folder '{folder}' must be absolute, or start with ~")
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder


def _rotate(path: str, keep: int) -> None:
    names = [path, *(f"{path}.{number}" for number in range(1, max(keep, 1) + 1))]
    for newer, older in reversed(list(zip(names, names[1:]))):
        if os.path.exists(newer):
            os.replace(newer, older)


def _calls_without_result(path: str, end: Entry) -> list[Entry]:
    """A refusal by the user, or by a hook in another process, shows only as a missing result."""
    waiting: dict[str, list[Entry]] = {}
    session = quick_json.dumps({"session": end["session"]})[1:-1].encode()
    for line in _last_lines(path):
        try:
            entry = quick_json.loads(line) if session in line else None
        except ValueError:  # cut by the look-back, or by a full disk
            continue
        if entry is None or entry["session"] != end["session"]:
            continue
        if entry["event"] in TURN_ENDS:
            waiting.clear()
        elif entry["event"] == "preToolUse" and entry.get("decision") != "deny":
            waiting.setdefault(entry.get("call", ""), []).append(entry)
        elif entry["event"].startswith("postToolUse") and waiting.get(entry.get("call", "")):
            waiting[entry["call"]].pop()
    changes = {"time": end["time"], "event": "noResult"}
    return [{**call, **changes} for calls in waiting.values() for call in calls]


def _last_lines(path: str) -> list[bytes]:
    data = b""
    for name in (path, f"{path}.1"):
        if len(data) < LOOK_BACK and os.path.exists(name):
            with open(name, "rb") as file:
                file.seek(max(os.path.getsize(name) - (LOOK_BACK - len(data)), 0))
                data = file.read() + data
    return data.splitlines()

"""Run the checks that a change calls for, and hold back the stop while they are red.

A conversation's state: `since` and `ended`, when the turn began and the last one ended; `blocks`,
stops blocked in a row; `slow`, the targets that wait for the stop; and `targets`, each with the
files edited, its last result and a fingerprint of what that ran on.
"""

from __future__ import annotations

import time
from typing import Any

from hookkit.projects import own_files
from hookkit.state import Conversation

from hookpm_runtime import Answer, Event, block, context
from test_router.changes import changed_since, fingerprint, listed_files
from test_router.targets import FAILED, PASSED, SKIPPED, UNFINISHED, Router

SPARE_SECONDS = 5
MAX_REPORTS = 9000  # characters; Copilot cuts added context at 10 KB
Record = dict[str, Any]


def turn_started(event: Event) -> None:
    """What changes from now on is the agent's work, even if it edits through the shell."""
    with Conversation(event) as state:
        state.setdefault("since", time.time_ns())


def edited(event: Event) -> Answer | None:
    router = Router(event)
    targets = router.targets(own_files(event.paths, router.root))
    if not targets:
        return None
    records = _remember(event, targets)
    seconds = min(event.config["edit-seconds"], event.time_left() - SPARE_SECONDS)
    deadline = time.monotonic() + seconds
    with Conversation(event) as state:
        slow = state.get("slow", [])
    reports = []
    for target in targets:
        if target in slow or time.monotonic() >= deadline:
            continue
        before = records[target]
        record = _run(event, router, target, before, deadline)
        if record["status"] == UNFINISHED:
            with Conversation(event) as state:
                state.setdefault("slow", []).append(target)
            _update(event, target, inputs="")
            reports.append(f"{record['report']}\nFrom now on this runs only when you stop.")
        elif not record["status"] == before.get("status") == SKIPPED:
            reports.append(record["report"])
    return context(_joined(reports)) if any(reports) else None


def stopping(event: Event) -> Answer | None:
    with Conversation(event) as state:
        since, blocks = state.get("since"), state.get("blocks", 0)
        if event.stop_active:  # another hook may have sent the agent back, with no new prompt
            since = since or state.get("ended")
    within_limit = blocks < event.config["max-blocks"]
    reports = _new_failures(event, since) if within_limit else []
    with Conversation(event) as state:
        if not reports:  # the turn is over, and what the user changes next is not the agent's
            for key in ("since", "blocks", "targets"):
                state.pop(key, None)
            state["ended"] = time.time_ns()
            return None
        state.update(since=time.time_ns(), blocks=blocks + 1)
    return block(
        "Checks are failing in code that you changed. Fix the cause before you finish, without "
        f"weakening the tests. If it is not yours to fix, tell the user so.\n\n{_joined(reports)}"
    )


def _new_failures(event: Event, since: int | None) -> list[str]:
    router = Router(event)
    files = listed_files(router.root)
    changed = changed_since(router.root, files, since) if since else []
    records = _remember(event, router.targets(changed))
    stale = [t for t, r in records.items() if r.get("inputs") != _inputs(router, t, r, files)]
    deadline = time.monotonic() + event.time_left() - SPARE_SECONDS
    for target in stale:
        records[target] = _run(event, router, target, records[target], deadline)
    red = {t: r for t, r in records.items() if r["status"] in (FAILED, UNFINISHED)}
    # Told once, and nothing has changed since: the agent has given up, and more would be a loop.
    if all(record["told"] for record in red.values()):
        return []
    files = listed_files(router.root)
    for target, record in red.items():  # one check's output must not make another's look stale
        _update(event, target, told=True, inputs=_inputs(router, target, record, files))
    return [record["report"] for record in red.values()]


def _remember(event: Event, targets: dict[str, list[str]]) -> dict[str, Record]:
    with Conversation(event) as state:
        records: dict[str, Record] = state.setdefault("targets", {})
        for target, names in targets.items():
            record = records.setdefault(target, {"files": []})
            record["files"] = sorted({*record["files"], *names})
    return records


def _run(event: Event, router: Router, target: str, before: Record, deadline: float) -> Record:
    status, report = router.run(target, deadline)
    record = {**before, "status": status}
    # Taken afterwards, so that files which the checks write do not count as new work.
    inputs = _inputs(router, target, record, listed_files(router.root))
    return _update(event, target, status=status, report=report, inputs=inputs, told=False)


def _inputs(router: Router, target: str, record: Record, files: list[str]) -> str:
    names = router.inputs(target, files, passed=record.get("status") == PASSED)
    return fingerprint(router.root, names + record["files"])


def _update(event: Event, target: str, **changes: object) -> Record:
    with Conversation(event) as state:
        record: Record = state.setdefault("targets", {}).setdefault(target, {"files": []})
        record.update(changes)
    return record


def _joined(reports: list[str]) -> str:
    """Each report keeps its first line and as much of its end as its share allows."""
    share = MAX_REPORTS // len(reports)
    parts = (report.partition("\n") for report in reports if report)
    return "\n\n".join(title + newline + output[-share:] for title, newline, output in parts)

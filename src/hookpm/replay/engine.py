"""Streams a project's past calls through the guards, on every core and in bounded memory."""

import json
import os
import sqlite3
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from hookpm.diagnose.decisions import Decision
from hookpm.replay import verdicts
from hookpm.replay.guards import EVENT, Guards
from hookpm.replay.processes import Objection, Process
from hookpm.replay.transcripts.project import PastCall
from hookpm_runtime import Event, credentials, decisions, dialects, masked_calls
from hookpm_runtime.masks import Span

MAX_PROCESSES = 8  # One thread reads the transcripts, and cannot keep more than this busy.
BATCH_CALLS = 250
BATCH_BYTES = 2**20
MAX_TEXT = 2000  # This much of a call or a reason is reported.
# A call is known by a hash of its identity, and a request to the guards by a hash of its text.
_SCHEMA = """
CREATE TABLE calls (key INTEGER PRIMARY KEY, request INTEGER, seconds REAL, host TEXT);
CREATE TABLE requests (request INTEGER PRIMARY KEY, is_malformed INTEGER DEFAULT 0);
CREATE TABLE findings (request INTEGER, fields TEXT);
CREATE INDEX by_request ON findings (request);
"""


class Replayed(NamedTuple):
    decision: Decision
    previous: str | None  # The installed guards' verdict, if the replay compares.


class _Judged(NamedTuple):
    """The rows that one batch adds."""

    malformed: list[tuple[int]]
    findings: list[tuple[int, str]]


class Results:
    """What a replay found. It is kept in a nameless temporary file, and holds only masked text."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.failures: dict[str, str] = {}  # Why each guard cannot be loaded, by id.

    def close(self) -> None:
        self._database.close()

    def calls(self, *, malformed: bool = False) -> Counter[str]:
        """Return the number of calls that were replayed, or else skipped, for each host."""
        query = """
            SELECT host, count(*) FROM calls JOIN requests USING (request)
            WHERE is_malformed = ? GROUP BY host
        """
        return Counter(dict(self._database.execute(query, (malformed,))))

    def __iter__(self) -> Iterator[Replayed]:
        """Yield the findings, the oldest first."""
        query = """
            SELECT seconds, host, fields FROM calls JOIN findings USING (request)
            ORDER BY seconds, calls.request, findings.rowid
        """
        for seconds, host, text in self._database.execute(query):
            fields = json.loads(text)
            previous = fields.pop("previous")
            yield Replayed(Decision(decisions.timestamp(seconds), host, **fields), previous)

    def note(self, past: PastCall, request: str) -> bool:
        """Record a call. Return False if it is a copy, or if the same request was made before."""
        run, number = self._database.execute, hash(request)
        row = hash(past.identity), number, past.seconds, past.host
        return bool(
            run("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?)", row).rowcount
            and run("INSERT OR IGNORE INTO requests (request) VALUES (?)", (number,)).rowcount
        )

    def add(self, judged: _Judged) -> None:
        run = self._database.executemany
        run("UPDATE requests SET is_malformed = 1 WHERE request = ?", judged.malformed)
        run("INSERT INTO findings VALUES (?, ?)", judged.findings)


def replay(
    calls: Iterable[PastCall],
    guards: Guards,
    installed: Guards | None,
    progress: Callable[[str], None],
) -> Results:
    """Judge the calls. With `installed`, keep only those whose verdict differs under `guards`."""
    results = Results()
    with (
        tempfile.TemporaryDirectory(prefix="hookpm-replay-") as folder,
        closing(_Pool(Path(folder), guards, installed)) as pool,
    ):
        pending: deque[Future[_Judged]] = deque()
        for batch in _batches(calls, results, progress):
            pending.append(pool.submit(batch))
            if len(pending) > 2 * pool.size:
                results.add(pending.popleft().result())
        for future in pending:
            results.add(future.result())
        results.failures = pool.failures()
    return results


def _batches(
    calls: Iterable[PastCall], results: Results, progress: Callable[[str], None]
) -> Iterator[list[str]]:
    """Yield the requests that are new, in groups."""
    batch: list[str] = []
    size = 0
    for number, past in enumerate(calls):
        if number and number % 5000 == 0:
            progress(f"Replaying, after {number:,} calls")
        call = past.call
        request = json.dumps([past.host, past.root, past.start, call.cwd, call.tool, call.args])
        if results.note(past, request):
            batch.append(request)
            size += len(request)
        if len(batch) == BATCH_CALLS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Pool:
    """Threads that each start a process for each set of guards, when they first get work."""

    def __init__(self, folder: Path, guards: Guards, installed: Guards | None) -> None:
        self.size = min(os.cpu_count() or 1, MAX_PROCESSES)
        self._compares = installed is not None
        self._folders: dict[str, Path] = {}
        for side, each in (("now", guards), ("before", installed)):
            if each and each.steps:
                self._folders[side] = folder / side
                each.write(folder / side)
        self._threads = ThreadPoolExecutor(self.size)
        self._processes: dict[int, dict[str, Process]] = {}

    def submit(self, batch: list[str]) -> Future[_Judged]:
        return self._threads.submit(self._judge, batch)

    def failures(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for process in self._all():
            found |= process.failures or {}
        return found

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._all():  # After an error or Ctrl-C, this is what ends a busy thread.
            process.kill()
        self._threads.shutdown()
        for process in self._all():
            process.kill()
            process.close()

    def _all(self) -> list[Process]:
        return [process for own in list(self._processes.values()) for process in own.values()]

    def _judge(self, batch: list[str]) -> _Judged:
        if (thread := threading.get_ident()) not in self._processes:
            self._processes[thread] = {side: Process(path) for side, path in self._folders.items()}
        own = self._processes[thread]
        unopposed: list[list[Objection] | None] = [[] for _ in batch]
        now = own["now"].judge(batch) if "now" in own else unopposed
        before = own["before"].judge(batch) if "before" in own else unopposed
        malformed, found = [], []
        for request, new, old in zip(batch, now, before, strict=True):
            if new is None or old is None:
                malformed.append((hash(request),))
            else:
                each = verdicts.findings(new, old if self._compares else None)
                found += [(request, finding) for finding in each]
        events = [_event(request) for request, _ in found]
        calls = _with_spans(list(map(decisions.call_text, events)), own.values())
        reasons = _with_spans([finding.objection.reason for _, finding in found], own.values())
        rows = [
            (hash(request), _fields(finding, _masked_call(event, *call), _masked_reason(*reason)))
            for (request, finding), event, call, reason in zip(
                found, events, calls, reasons, strict=True
            )
        ]
        return _Judged(malformed, rows)


def _with_spans(texts: list[str], processes: Iterable[Process]) -> list[tuple[str, list[Span]]]:
    """Pair each text with what the installed maskers find in it."""
    pairs: list[tuple[str, list[Span]]] = [(text, []) for text in texts]
    for process in processes if texts else ():
        for index, spans in enumerate(process.find_masked(texts)):
            if spans is None or pairs[index][0] is decisions.WITHHELD:
                pairs[index] = decisions.WITHHELD, []
            else:
                pairs[index][1].extend(spans)
    return pairs


def _masked_call(event: Event, text: str, spans: list[Span]) -> str:
    shown, _ = masked_calls.mask(text, spans, MAX_TEXT, event)
    return f"{shown}..." if len(text) > MAX_TEXT else shown


def _masked_reason(text: str, spans: list[Span]) -> str:
    return credentials.mask(text, eager=True, limit=MAX_TEXT, also=spans)


def _event(request: str) -> Event:
    host, root, _, cwd, tool, args = json.loads(request)
    dialect = dialects.get(host)
    event = Event(EVENT, cwd=cwd, tool=tool, args=args)
    with suppress(ValueError):  # The locked runtime may accept a call that this one does not.
        event = dialect.read_payload(EVENT, dialect.make_payload(event), root=root)
    return event


def _fields(finding: verdicts.Finding, command: str, reason: str) -> str:
    fields = finding.objection._asdict()
    package, _, hook = fields.pop("step").partition(":")
    fields |= {"package": package, "hook": hook, "command": command, "reason": reason}
    return json.dumps({**fields, "event": EVENT, "previous": finding.previous})

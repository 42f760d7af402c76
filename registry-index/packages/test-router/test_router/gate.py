"""Decides which checks run after an edit and at the stop, and what the agent and the user hear."""

from __future__ import annotations

import shlex
import time
from pathlib import Path
from typing import Any

from hookkit import approvals, masks
from hookkit.projects import own_files
from hookkit.state import Conversation

from hookpm_runtime import Answer, Event, block, context
from test_router import changes, outputs, python, running, timings
from test_router.checks import BUILD, CONFIGURED, Check, name_of
from test_router.history import UNCOMPARED, History
from test_router.running import FAILED, PASSED, UNCHECKED, UNFINISHED, Result
from test_router.targets import Router
from test_router.turn import Turn

SPARE_SECONDS = 5  # This much of the hook's time limit is kept for answering.
QUICK_SECONDS = 10  # After an edit, checks that take longer get only SLOW_SHARE of their time.
SLOW_SHARE = 0.3
LIMIT_FACTOR, MIN_LIMIT_SECONDS = 5, 60  # A check may take this many times as long as usual.
MAX_OVERRUNS = 2  # A check that ran out of time after this many edits in a row waits for the stop.
MAX_REPORT_CHARACTERS = 9000  # Copilot truncates added context at 10 KB.
MAX_TITLE_COMMAND = 200
CUT_SHORT = "cut short"  # After an edit, the check had failures when its time ran out.
BLOCKING = (FAILED, UNCOMPARED)
NEW_FAILURES = (
    "Checks are failing after your changes. Fix the cause before you finish, without weakening "
    "the tests. If your changes are not the cause, tell the user."
)
UNCOMPARED_FAILURES = (
    "Checks are failing, and they may have failed before this turn. Read the failures to see "
    "whether your changes are the cause, but do not undo your changes to run them again. Fix what "
    "you caused, and tell the user about the rest."
)
Record = dict[str, Any]


class Gate:
    def __init__(self, event: Event) -> None:
        self.event, self.router = event, Router(event)
        self.root = self.router.root
        self.deadline = time.monotonic() + event.time_left() - SPARE_SECONDS

    def before_command(self) -> None:
        """If the host refuses a check that it allowed earlier, the approval must not come back."""
        for check in self._checks_in(approvals.plain_commands(self.event)):
            approvals.remove(self.event, check.name, check.folder)

    def after_command(self, seconds: float) -> None:
        """Approve the checks that the agent ran, and keep a result that needs no second run."""
        event = self.event
        commands = approvals.commands_run(event)
        ran = self._checks_in(commands)
        for check, command in zip(ran, commands):
            approvals.add(event, check.name, check.folder, check.definition)
            with Conversation(event) as state:
                state.get("said", {}).pop(f"stop {check.key}", None)
            result = running.judge_call(check, event)
            self._timed(check, result, seconds)
            is_activated = not check.activation or command.activation or command.words[0] == "uv"
            if result.status == FAILED and not is_activated and self._may_run(check):
                continue  # The failures may only be programs that were not on PATH.
            if result.status in (PASSED, FAILED):
                is_complete = running.saw_everything(event, result)
                # The output of several commands would give each check the others' failures.
                is_complete = is_complete and (len(ran) == 1 or result.status == PASSED)
                result = self._compared(check, result, is_complete=is_complete)
            # A pipe may have hidden a failure.
            has_passed = result.status == PASSED and "|" not in event.command
            if has_passed or not self._may_run(check):
                self._save_whole(check, result.status, self._report(check, result))

    def after_edit(self) -> Answer | None:
        edited = own_files(self.event.paths, self.root)
        changes.add_edited(self.event, edited)
        if not self.event.config["edit-seconds"] or not (needed := self.router.checks(edited)):
            return None
        self.deadline = min(self.deadline, time.monotonic() + self.event.config["edit-seconds"])
        whole = sum(timings.usual(self.event, check).seconds for check, _ in needed)
        share_ends = time.monotonic() + whole * SLOW_SHARE if whole > QUICK_SECONDS else None
        reports: list[str] = []
        # The checks that can be narrowed are the likeliest to fit, so they go first.
        for check, names in sorted(needed, key=lambda each: not each[0].narrow):
            is_own = any((self.root / name).is_relative_to(check.folder) for name in names)
            # Other projects, and the build that only they need, wait for the stop.
            if check.kind == CONFIGURED or (is_own and not (check.kind == BUILD and reports)):
                reports.append(self._check_edit(check, names, share_ends))
        return context(_join(reports)) if any(reports) else None

    def at_stop(self) -> Answer | None:
        event = self.event
        records, unapproved = {}, []
        for check, names in self.router.checks(changes.by_the_agent(event, self.root)):
            if record := self._current_record(check, names):
                records[check.key] = (check, names, record)
            elif running.is_installed(check) and not self._may_run(check):
                unapproved.append(check)
            else:
                status, report = self._run(check, check, self._limit(check))
                records[check.key] = (check, names, self._save(check, names, status, report))
        failing = [each for each in records.values() if each[2]["status"] in BLOCKING]
        with Turn(event) as turn:
            blocks = turn["blocks"] = turn.get("blocks", 0) + 1
        parts = []
        if blocks <= event.config["max-blocks"]:
            # If the agent was told and has changed nothing since, blocking would only cause a loop.
            if not all(record["told"] for _, _, record in failing):
                is_new = any(record["status"] == FAILED for _, _, record in failing)
                parts.append(NEW_FAILURES if is_new else UNCOMPARED_FAILURES)
                for check, names, record in failing:
                    # This takes the fingerprint again, as a later check may have written files.
                    self._save(check, names, record["status"], record["report"], told=True)
                    parts.append(record["report"])
            parts += [self._request(each) for each in unapproved if self._is_news("stop", each)]
        if parts:
            return block(_join(parts), rule="gate")
        self._tell_user([record for _, _, record in records.values()], unapproved)
        with Conversation(event) as state:
            del state["turn"]  # The next changes may be the user's.
        return None

    def _checks_in(self, commands: list[approvals.Ran]) -> list[Check]:
        found = []
        for words, folder, activation in commands:
            known = self.router.detected_in(folder) if folder.is_relative_to(self.root) else []
            if not (check := next((each for each in known if each.name == name_of(words)), None)):
                return []  # Another command on the line may have changed what the check does.
            if activation and activation != (check.activation and check.activation.resolve()):
                return []
            found.append(check)
        return found

    def _check_edit(self, check: Check, names: list[str], share_ends: float | None) -> str:
        """`share_ends` is when an edit's share of a slow project's time is used up."""
        if running.is_installed(check) and not self._may_run(check):
            return self._request(check) if self._is_news("edit", check) else ""
        files = [self.root / name for name in names]
        part = check
        if check.narrow and all(file.exists() for file in files):
            part = check.narrow(files, share_ends is not None) or check
        seconds = share_ends - time.monotonic() if share_ends else self._limit(check)
        seconds = min(seconds, self.deadline - time.monotonic())
        with Conversation(self.event) as state:
            overruns = state.get("overruns", {}).get(check.key, 0)
        # A part's time says little about the next, as the first run may have filled a cache.
        may_fit = part is not check or timings.usual(self.event, check).latest < seconds
        if overruns < MAX_OVERRUNS and may_fit:
            status, report = self._run(check, part, seconds, until_done=False)
            with Conversation(self.event) as state:
                overruns = overruns + 1 if status == UNFINISHED else 0
                state.setdefault("overruns", {})[check.key] = overruns
            if part is check and status not in (UNFINISHED, CUT_SHORT):
                self._save_whole(check, status, report)
            if status != UNFINISHED:
                return report if status != UNCHECKED or self._is_news("empty", part) else ""
        later = f"{self._title(check)} is too slow to run after this edit. It runs when you stop."
        return later if self._is_news("slow", check) else ""

    def _run(
        self, check: Check, part: Check, seconds: float, *, until_done: bool = True
    ) -> tuple[str, str]:
        """Run a check or a part of it, and return its status and its report."""
        if not running.is_installed(part):
            missing = Result(UNCHECKED, f"could not run: {part.command[0]} is not installed")
            return UNCHECKED, self._report(part, missing)
        changed = changes.by_the_agent(self.event, self.root)
        python.forget_bytecode([self.root / name for name in changed])
        started = time.monotonic()
        result = running.execute(part, min(seconds, self.deadline - started))
        if part is check:
            self._timed(check, result, time.monotonic() - started)
        # A run that the hook's own deadline ended says nothing, unless it already had failures.
        has_hung = until_done and (
            started + seconds < self.deadline or outputs.failures(result.output)
        )
        if result.status == FAILED or (result.status == UNFINISHED and has_hung):
            result = self._compared(check, result, is_whole=part is check)
        elif result.status == PASSED and part is check:
            self._compared(check, result)
        elif result.status == UNFINISHED and outputs.failures(result.output):
            result = result._replace(status=CUT_SHORT, summary="failed, and ran out of time")
        return result.status, self._report(part, result)

    def _timed(self, check: Check, result: Result, seconds: float) -> None:
        """A check that has become much faster, as with a warm cache, runs after edits again."""
        if result.status != UNFINISHED and seconds < timings.usual(self.event, check).latest / 2:
            with Conversation(self.event) as state:
                state.get("overruns", {}).pop(check.key, None)
        timings.record(self.event, check, result, seconds)

    def _compared(
        self, check: Check, result: Result, *, is_whole: bool = True, is_complete: bool = True
    ) -> Result:
        """Compare a failure with earlier results, and keep the result of a whole run."""
        changed = changes.by_the_agent(self.event, self.root)
        routed = {name for _, names in self.router.checks(changed) for name in names}
        state, before = changes.states(
            self.event,
            self.root,
            changed,
            lambda name, is_committed: name in routed or self.router.is_code(name, is_committed),
        )
        history = History(self.event, check)
        compared = history.compare(result, before) if result.failures else result
        if is_whole:
            history.add(result, state, before, is_complete=is_complete)
        return compared

    def _may_run(self, check: Check) -> bool:
        listed = (name_of(shlex.split(text)) for text in self.event.config["trusted"])
        if check.kind == CONFIGURED or check.name in listed:
            return True
        return approvals.has(self.event, check.name, check.folder, check.definition)

    def _limit(self, check: Check) -> float:
        usual = timings.usual(self.event, check)
        if not usual.is_whole:
            return self.event.time_left()
        return max(LIMIT_FACTOR * usual.seconds, MIN_LIMIT_SECONDS)

    def _current_record(self, check: Check, names: list[str]) -> Record | None:
        with Turn(self.event) as turn:
            record: Record | None = turn.get("results", {}).get(check.key)
        is_current = record and record["inputs"] == self._inputs(check, names, record["status"])
        return record if is_current else None

    def _save(
        self, check: Check, names: list[str], status: str, report: str, *, told: bool = False
    ) -> Record:
        # The fingerprint comes last, so that files which the check writes do not count as changes.
        inputs = self._inputs(check, names, status)
        record = {"status": status, "report": report, "inputs": inputs, "told": told}
        with Turn(self.event) as turn:
            turn.setdefault("results", {})[check.key] = record
        return record

    def _save_whole(self, check: Check, status: str, report: str) -> None:
        """Keep a result for the stop, where it stands for all the changes of the turn."""
        for needed, names in self.router.checks(changes.by_the_agent(self.event, self.root)):
            if needed.key == check.key:
                self._save(check, names, status, report)

    def _inputs(self, check: Check, names: list[str], status: str) -> str:
        return changes.fingerprint(self.root, self.router.inputs(check, names, status == PASSED))

    def _is_news(self, topic: str, check: Check) -> bool:
        """Return True once in a conversation, and again when the check's definition changes."""
        key, definition = f"{topic} {check.key}", approvals.digest(check.definition)
        with Conversation(self.event) as state:
            said = state.setdefault("said", {})
            is_news = said.get(key) != definition
            said[key] = definition
        return bool(is_news)

    def _request(self, check: Check) -> str:
        line = f"cd {shlex.quote(check.folder.as_posix())} && {check.text}"
        return (
            "Your changes are not checked yet. test-router runs a command by itself only after you "
            f"have run it in this session. Before you finish, run exactly `{line}`. If "
            "it could harm real data, or you may not run it, tell the user instead."
        )

    def _tell_user(self, records: list[Record], unapproved: list[Check]) -> None:
        lines = [f"{self._title(check)} was not run: it is not approved" for check in unapproved]
        lines += [each["report"].partition("\n")[0] for each in records if each["status"] != PASSED]
        if not lines:
            return
        has_given_up = any(record["status"] in BLOCKING for record in records)
        start = "The agent stopped with failing checks" if has_given_up else "Not all checks passed"
        self.event.tell_user(f"{start}: {'; '.join(lines)}.".replace("your ch", "the agent's ch"))

    def _title(self, check: Check) -> str:
        text = masks.mask(self.event, check.text, limit=MAX_TITLE_COMMAND)
        if len(check.text) > MAX_TITLE_COMMAND:
            text += "…"
        inside = check.folder.is_relative_to(self.root)
        place = check.folder.relative_to(self.root) if inside else Path(check.folder)
        return f"`{text}` in {place.as_posix()}"

    def _report(self, check: Check, result: Result) -> str:
        title = f"{self._title(check)} {result.summary}"
        if check.label and result.status == PASSED:
            title += f" (only the {check.label} tests; the rest run when you stop)"
        lines = self.event.config["tail-lines"]
        if result.status in (PASSED, UNCHECKED):
            lines = min(lines, 3)
        return f"{title}\n{masks.tail(self.event, result.output, lines)}".strip()


def _join(reports: list[str]) -> str:
    """Join reports that are already masked. A long one keeps its first line and its end."""
    share = MAX_REPORT_CHARACTERS // len(reports)
    parts = (report.partition("\n") for report in reports if report)
    return "\n\n".join(title + newline + output[-share:] for title, newline, output in parts)

"""A target is what one run of checks covers: a project of one stack, or a configured route."""

from __future__ import annotations

import os
import shlex
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hookkit import secrets
from hookkit.process import NOT_FOUND, run
from hookkit.projects import path_matches
from hookkit.settings import SettingError, table_problem, text_list, text_table

from hookpm_runtime import Event
from test_router.stacks import STACKS, Check, project_of, stack_by_suffix, stack_of

ROUTE: dict[str, tuple[type, ...]] = {"paths": (str, list), "command": (str,), "folder": (str,)}
PROSE = (".md", ".rst", ".adoc")
ENVIRONMENT = {
    "CI": "true",  # or some test runners would watch for changes
    "NO_COLOR": "1",
    # Python trusts bytecode from the same second, so it would miss a quick fix of equal length.
    "PYTHONDONTWRITEBYTECODE": "1",
}
PASSED, FAILED, UNFINISHED, SKIPPED = "passed", "failed", "did not finish", "could not run"


class Result(NamedTuple):
    status: str
    report: str


class Router:
    """Targets are text, such as "python:services/api" or "route:2", so state can hold them."""

    def __init__(self, event: Event) -> None:
        config = self.config = event.config
        self.root = Path(event.root).resolve()
        self.ignored = text_list(event, "ignore")
        for position, route in enumerate(config["routes"], 1):
            if problem := table_problem(route, ROUTE, "paths", "command"):
                raise SettingError(f"route {position}", problem)
        if unknown := set(text_table(event, "commands")) - set(STACKS):
            raise SettingError(
                "commands", f"names '{min(unknown)}', not one of {', '.join(STACKS)}"
            )
        self.routes = {str(n): route for n, route in enumerate(config["routes"], 1)}

    def targets(self, names: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in names:
            if target := self._target(name):
                found.setdefault(target, []).append(name)
        return found

    def _target(self, name: str) -> str | None:
        if path_matches(name, self.ignored):
            return None
        for position, route in self.routes.items():
            if path_matches(name, route["paths"]):
                return f"route:{position}"
        if stack := stack_of(name):
            return f"{stack}:{self._relative(project_of(name, stack, self.root))}"
        return None

    def inputs(self, target: str, names: list[str], passed: bool) -> list[str]:
        """The files whose change makes a result stale. A failure's cause may lie anywhere."""
        stack, _, place = target.partition(":")
        if stack == "route" and place in self.routes:
            covered = [name for name in names if path_matches(name, self.routes[place]["paths"])]
        else:
            covered = [
                name
                for name in names
                if (place == "." or name.startswith(f"{place}/"))
                and stack_by_suffix(name) in (stack, None)
                and not name.endswith(PROSE)
            ]
        if not passed:
            covered += [name for name in names if not name.endswith(PROSE)]
        return [name for name in covered if not path_matches(name, self.ignored)]

    def run(self, target: str, deadline: float) -> Result:
        """Run a target's checks, up to the first that does not pass."""
        reports = []
        for check in self._checks(target):
            status, report = self._run_check(check, deadline - time.monotonic())
            reports.append(report)
            if status != PASSED:
                return Result(status, "\n".join(reports))
        return Result(PASSED, "\n".join(reports))

    def _checks(self, target: str) -> list[Check]:
        stack, _, place = target.partition(":")
        if stack == "route":
            route = self.routes.get(place, {})
            command, folder = route.get("command", ""), self.root / route.get("folder", "")
        else:
            command, folder = self.config["commands"].get(stack), self.root / place
            if not folder.is_dir():  # the whole project was deleted
                return []
        if command is None:
            return STACKS[stack].checks(folder, self.root)
        return [Check(command, folder)] if command else []

    def _run_check(self, check: Check, seconds: float) -> Result:
        title = f"`{self._shown(check)}` in {self._relative(check.folder)}"
        if isinstance(check.command, list) and not shutil.which(check.command[0]):
            return Result(SKIPPED, f"{title} {SKIPPED}: {check.command[0]} is not installed.")
        outcome = run(check.command, str(check.folder), seconds, env=ENVIRONMENT)
        lines = self.config["tail-lines"]
        if outcome.code is None:
            status, verdict = UNFINISHED, f"{UNFINISHED} in {max(seconds, 0):.0f} s"
        elif outcome.code == 0:
            status, verdict, lines = PASSED, f"{PASSED}, exit code 0", min(lines, 3)
        elif outcome.code == check.no_tests:
            status, verdict, lines = PASSED, f"found no tests, exit code {outcome.code}", 1
        elif outcome.code == NOT_FOUND:  # as in a fresh clone, before `npm install`
            status, verdict = (
                SKIPPED,
                f"{SKIPPED}: a program is not installed, exit code {outcome.code}",
            )
        else:
            status, verdict = FAILED, f"{FAILED}, exit code {outcome.code}"
        return Result(status, f"{title} {verdict}\n{secrets.mask(outcome.tail(lines))}".strip())

    def _shown(self, check: Check) -> str:
        if isinstance(check.command, str):
            return check.command
        program, *arguments = check.command
        if os.path.isabs(program):
            program = os.path.join(".", os.path.relpath(program, check.folder))
        return shlex.join([program, *arguments])

    def _relative(self, folder: Path) -> str:
        return Path(os.path.relpath(folder, self.root)).as_posix()

"""Maps changed files to checks, by the configured routes and commands, or else by detection."""

from __future__ import annotations

import functools
from pathlib import Path

from hookkit.projects import path_matches

from hookpm_runtime import Event
from test_router.changes import listed_files
from test_router.checks import CONFIGURED, Check
from test_router.stacks import STACKS, project_of, stack_by_suffix, stack_of, stack_using

DOCUMENTATION_SUFFIXES = (".md", ".rst", ".adoc")


class Router:
    def __init__(self, event: Event) -> None:
        self.root = Path(event.root).resolve()
        self.ignored = event.config["ignore"]
        self.routes = event.config["routes"]
        self.commands = event.config["commands"]
        self._detected: dict[tuple[str, Path], list[Check]] = {}

    def checks(self, names: list[str]) -> list[tuple[Check, list[str]]]:
        """Return each check that the files need, with those of the files that need it."""
        found: dict[str, tuple[Check, list[str]]] = {}
        for name in names:
            for check in self._checks_of(name):
                found.setdefault(check.key, (check, []))[1].append(name)
        return list(found.values())

    def detected_in(self, folder: Path) -> list[Check]:
        """Return the detected checks, of any stack, that run in this folder."""
        stacks = (stack for stack in STACKS if stack not in self.commands)
        found = (check for stack in stacks for check in self._detect(stack, folder))
        return [check for check in found if check.folder == folder]

    def inputs(self, check: Check, changed: list[str], passed: bool) -> list[str]:
        """Return the files that a result depends on. A failure may depend on any code."""
        names = [name for name in listed_files(self.root) if self._may_matter(name)]
        if passed:
            stacks = {None, *map(self._stack_of, changed)}
            inside = (name for name in names if (self.root / name).is_relative_to(check.folder))
            names = [name for name in inside if stack_by_suffix(name) in stacks]
        return names + changed

    def is_code(self, name: str, is_committed: bool) -> bool:
        """A new file of another kind may be a check's own report, which every run changes."""
        return self._may_matter(name) and (is_committed or bool(stack_of(name)))

    def _may_matter(self, name: str) -> bool:
        return not name.endswith(DOCUMENTATION_SUFFIXES) and not path_matches(name, self.ignored)

    def _checks_of(self, name: str) -> list[Check]:
        if path_matches(name, self.ignored):
            return []
        for route in self.routes:
            if path_matches(name, route["paths"]):
                return _configured(route["command"], self.root / route.get("folder", ""))
        if name.endswith(DOCUMENTATION_SUFFIXES):
            return []
        if not (stack := self._stack_of(name)):
            return []
        project = project_of(name, stack, self.root)
        if stack in self.commands:
            return _configured(self.commands[stack], project)
        return self._detect(stack, project)

    def _stack_of(self, name: str) -> str | None:
        return stack_of(name) or stack_using(name, self.root, self._names)

    @functools.cached_property
    def _names(self) -> list[str]:
        return listed_files(self.root)

    def _detect(self, stack: str, project: Path) -> list[Check]:
        if (stack, project) not in self._detected:
            self._detected[stack, project] = STACKS[stack].checks(project, self.root, self._names)
        return self._detected[stack, project]


def _configured(command: str, folder: Path) -> list[Check]:
    return [Check(command, folder, CONFIGURED)] if command else []

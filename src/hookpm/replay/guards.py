"""The guards that a replay runs: those that are installed, or those that a change would install."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hookpm.errors import Hint, HookpmError
from hookpm.hosts.step_format import describe
from hookpm.install.plan import Plan
from hookpm.model import RUNTIME, Lock, Package, Scope, Tree
from hookpm.project import scopes
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project
from hookpm.system.files import write_folder
from hookpm_runtime import local
from hookpm_runtime.vendor_folder import Contents

EVENT = "preToolUse"
Step = dict[str, Any]


@dataclass(frozen=True)
class Guards:
    steps: list[Step]  # The guard handlers, in running order.
    # The steps that have a masker. Guards consult the maskers, and what is printed passes them.
    maskers: list[Step]
    trees: Mapping[str, Tree]
    hashes: Mapping[str, str | None]
    left_out: dict[str, str]  # Why each of the other guards cannot be replayed, by id.

    def with_local(self, settings: dict[str, Any], notices: list[str]) -> "Guards":
        """Return the guards as a user's `--local` settings leave them."""
        steps = [step for step in local.apply(self.steps, settings, notices) if "off" not in step]
        return replace(self, steps=steps, maskers=local.apply(self.maskers, settings, []))

    def involves(self, name: str, packages: Mapping[str, Package]) -> bool:
        """Return whether a package or one of its dependencies has a step that a replay runs."""
        names = reachable([name], packages)
        return any(step["id"].partition(":")[0] in names for step in (*self.steps, *self.maskers))

    def judges_like(self, other: "Guards") -> bool:
        """Return whether both run the same code with the same settings, in the same order."""
        return self._identity() == other._identity()

    def write(self, folder: Path) -> None:
        """Write the private copy that `worker.py` runs."""
        for name, tree in self.trees.items():
            write_folder(folder / name, tree)
        write_folder(folder / "hookpm_runtime", self.trees[RUNTIME])  # This name can be imported.
        # With no event, a masker's own handler is never selected.
        steps = [*self.steps, *({**step, "event": ""} for step in self.maskers)]
        (folder / "steps.json").write_text(json.dumps(steps))

    def _identity(self) -> object:
        return [step["key"] for step in (*self.steps, *self.maskers)], self.hashes


def installed(project: Project) -> Guards:
    """Return the guards as the steps files have them, whatever the manifest now says."""
    if not project.lock:
        return _select([], {}, {})
    contents = Contents(project.scope.kind, str(project.scope.vendor))
    if RUNTIME in project.lock:
        damaged = [*contents.unreadable, *sorted(project.lock.keys() - project.trees.keys())]
        if damaged:
            raise HookpmError(
                f"The installed files of {damaged[0]} are missing or do not match hookpm.lock.",
                Hint("First run", "install"),
            )
    steps = sorted(contents.steps, key=lambda step: step["order"])
    return _select(steps, project.trees, project.lock)


def planned(plan: Plan) -> Guards:
    return _select(map(describe, plan.steps), plan.trees, plan.lock)


def of_other_scopes(scope: Scope, root: Path) -> dict[str, str]:
    """Return the guards that also see the project's calls, with why each is not replayed."""
    others = (
        (scopes.repository_at(root), "to replay it, leave out --user"),
        (scopes.user(), "to replay it, add --user"),
        (scopes.policy(), "only the repository's and the user's guards can be replayed"),
    )
    return {
        f"{step['id']} of the {other.kind} scope": why
        for other, why in others
        if other.kind != scope.kind
        for step in Contents(other.kind, str(other.vendor)).steps
        if _is_guard(step)
    }


def _is_guard(step: Step) -> bool:
    return (step["event"], step["stage"]) == (EVENT, "guard")


def _select(described: Iterable[Step], trees: Mapping[str, Tree], lock: Lock) -> Guards:
    steps = list(described)
    guards = [step for step in steps if _is_guard(step)]
    handlers = [step for step in guards if "handler" in step]
    maskers = sorted((s for s in steps if "masker" in s and handlers), key=lambda s: s["id"])
    names = {
        name
        for step in (*handlers, *maskers)
        for name in (step["id"].partition(":")[0], *step.get("needs", ()), RUNTIME)
    }
    return Guards(
        handlers,
        maskers,
        {name: trees[name] for name in names},
        {name: lock[name].sha256 for name in names},
        {step["id"]: "it is not a Python handler" for step in guards if "handler" not in step},
    )

"""Check one repository, as far as that needs no source."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hookpm.diagnose.audit import provenance, running
from hookpm.diagnose.audit.provenance import Claim
from hookpm.errors import Hint, HookpmError, render_hint
from hookpm.install import old_builtins, verify
from hookpm.model import Package, Problem
from hookpm.packages.reader import read_package
from hookpm.policy import enforcement, source_rules
from hookpm.policy.policy_toml import Policy
from hookpm.project import lock as lock_file
from hookpm.project import manifest as manifest_file
from hookpm.project import scopes
from hookpm.project.installed import Project, installed
from hookpm.sources import locations


class Locked(NamedTuple):
    """A locked package."""

    name: str
    version: str
    line: int | None  # Its line in the lock.
    claim: Claim | None  # None if there is no source to ask.
    wanted: str  # Its range in the manifest.


@dataclass
class Result:
    """What the audit found in one repository. The problems' files are relative to its folder."""

    folder: Path
    packages: list[Locked] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not any(problem.severity == "error" for problem in self.problems)


# The packages that have been parsed so far, by name and content hash.
Parsed = dict[tuple[str, str | None], Package]


@dataclass(frozen=True)
class _Member(Project):
    """A repository that shares its parsed packages with the others of the audit."""

    parsed: Parsed

    @cached_property
    def packages(self) -> Mapping[str, Package]:
        found = {}
        for name, tree in self.trees.items():
            if (key := (name, self.lock[name].sha256)) not in self.parsed:
                self.parsed[key] = read_package(tree, name, self.label(self.location(name)))
            found[name] = self.parsed[key]
        return found


def inspect(folder: Path, policy: Policy, parsed: Parsed) -> Result:
    """Return a repository's problems and claims. Whatever is wrong with it, this does not raise."""
    result = Result(folder)
    try:
        project = _Member(**vars(_read(folder)), parsed=parsed)
        result.packages = _locked_packages(project, policy)
    except Exception as error:
        result.problems.append(_failure(error))
        return result
    for problems in (
        _policy_problems(project, policy),
        _file_problems(project),
        _setting_problems(project),
        running.problems(project, policy),
    ):
        try:
            for problem in problems:
                result.problems.append(problem)
        except Exception as error:
            result.problems.append(_failure(error))
    return result


def _locked_packages(project: Project, policy: Policy) -> list[Locked]:
    # As in an install, a source that the policy forbids is never contacted.
    refused = source_rules.disallowed_sources(policy, project.scope, project.manifest, project.lock)
    forbidden = {violation.package for violation in refused}
    lines = _lines(project.disk.files[project.scope.lock] or b"")
    found = []
    for name, release in project.lock.items():
        claim = None if name in forbidden else provenance.claim_of(project, release)
        wanted = project.manifest.entry(name).version
        found.append(Locked(name, release.version, lines.get(name), claim, wanted))
    return found


def _read(folder: Path) -> Project:
    if not folder.is_dir():
        raise HookpmError("There is no such folder.", "Check the path.", code="not-a-project")
    project = installed(scopes.repository_at(folder.resolve()))
    if project.disk.files[project.scope.manifest] is None:
        hint = Hint("Name the repository's root. To install a package, run", "install NAME")
        raise HookpmError(f"There is no {manifest_file.FILE}.", hint, code="not-a-project")
    return project


def _failure(error: Exception) -> Problem:
    """One repository's fault, even one that hookpm does not expect, must not end the run."""
    code, message, remedy = "unreadable", f"{type(error).__name__}: {error}", "Please report this."
    if isinstance(error, HookpmError):
        message, remedy = error.message, render_hint(error.hint, "repository")
        code = "not-a-project" if error.code == "not-a-project" else code
    elif isinstance(error, OSError):
        message, remedy = f"{error}.", "Check the path and its permissions."
    return Problem("error", code, manifest_file.FILE, message, remedy)


def _policy_problems(project: Project, policy: Policy) -> Iterator[Problem]:
    scope, manifest, lock = project.scope, project.manifest, project.lock
    for violation in enforcement.violations(
        policy, scope, manifest, lock, project.packages, inherit=False
    ):
        yield Problem(
            "error", "policy-rule", manifest_file.FILE, violation.message, violation.remedy
        )


def _file_problems(project: Project) -> Iterator[Problem]:
    """Yield what `verify` finds. A package that it cannot check is an error here."""
    outside = {
        path: name
        for name, release in project.lock.items()
        if (path := release.source.path) and not project.own_folder(release)
    }
    for problem in verify.check(project):
        differs = problem.code == "source-changed" and problem.file in outside
        is_unproven = differs or problem.code == "unchecked"
        yield replace(problem, severity="error") if is_unproven else problem
    for path, name in outside.items():
        if not locations.resolve(project.scope.base, path).exists():
            message = f"{name} comes from {path}, which is not on this machine."
            remedy = "Move the folder into the repository, or install it from git or an index."
            yield Problem("error", "unproven", lock_file.FILE, message, remedy)


def _setting_problems(project: Project) -> Iterator[Problem]:
    for _, error in old_builtins.invalid(project.manifest, project.lock, project.packages):
        remedy = render_hint(error.hint, "repository")
        yield Problem("error", "invalid-setting", manifest_file.FILE, error.message, remedy)


def _lines(lock: bytes) -> dict[str, int]:
    found = (re.match(rb'name = "([\w.-]+)"', line) for line in lock.splitlines())
    return {match[1].decode(): number for number, match in enumerate(found, 1) if match}

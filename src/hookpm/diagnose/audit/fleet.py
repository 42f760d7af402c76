"""Audit any number of repositories. Only one is in memory at a time."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hookpm.diagnose.audit import provenance, repository
from hookpm.diagnose.audit.provenance import Claim, Fault
from hookpm.diagnose.audit.repository import Locked, Result
from hookpm.errors import render_hint
from hookpm.install import yanks
from hookpm.model import Problem
from hookpm.policy.policy_toml import Policy
from hookpm.project import lock as lock_file
from hookpm.system import urls


def audit(folders: Iterable[Path], policy: Policy, progress: Callable[[str], None]) -> list[Result]:
    """Return the result of each repository, in the given order."""
    results = []
    parsed: repository.Parsed = {}
    locked: dict[Locked, Locked] = {}  # Repositories share one object for each equal entry.
    for folder in dict.fromkeys(folders):
        progress(f"Checking {folder}")
        result = repository.inspect(folder, policy, parsed)
        result.packages = [locked.setdefault(package, package) for package in result.packages]
        results.append(result)
        gc.collect(0)  # Its parsed files hold cycles, and hookpm rarely collects on its own.
    claims = dict.fromkeys(package.claim for package in locked if package.claim)
    faults = provenance.check(claims, progress)
    for result in results:
        # A source's own fault is one finding, however many packages and hosts it affects.
        unique: dict[tuple[str, str, str], Problem] = {}
        for problem in (*_source_problems(result, faults), *result.problems):
            unique.setdefault((problem.code, problem.file, problem.message), problem)
        result.problems = [
            replace(problem, message=urls.hide_credentials(problem.message))
            for problem in unique.values()
        ]
    return results


def _source_problems(result: Result, faults: Mapping[Claim, list[Fault]]) -> Iterator[Problem]:
    for package in result.packages:
        for fault in faults[package.claim] if package.claim else ():
            hint = fault.hint
            if fault.code == "yanked":
                name, version, wanted = package.name, package.version, package.wanted
                hint = yanks.beyond_update(name, version, wanted, fault.others) or hint
            yield Problem(
                "error" if fault.is_error else "warning",
                fault.code,
                lock_file.FILE,
                fault.message,
                render_hint(hint, "repository"),
                package.line,
            )

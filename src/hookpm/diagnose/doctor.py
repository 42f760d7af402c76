"""`hookpm doctor`: find everything that stops hooks from running on this machine."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hookpm.diagnose import order, policy_reach, programs, start_folders, uncommitted
from hookpm.diagnose.lint import linter
from hookpm.errors import HookpmError, render_hint
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.hosts.values import LoadedFile
from hookpm.install import verify
from hookpm.model import Problem
from hookpm.project import scopes
from hookpm.project.installed import Project, installed
from hookpm.system import git


class Section(NamedTuple):
    title: str
    problems: list[Problem]


def examine(cwd: Path, only: Host | None, progress: Callable[[str], None]) -> Iterator[Section]:
    """Yield the findings for one host, or for every host that is in use."""
    env = Environment(cwd)

    progress("Checking the installed files")
    projects, found = _verify_scopes(env)
    yield Section("Installed packages", found)

    progress("Checking the hook files")
    report = linter.Linter(env, only).run(linter.default_targets(env, only), fix=False)
    yield Section("Hook files and scripts", report.problems)

    progress("Checking the programs")
    yield Section("Required programs", programs.problems(projects, report.programs, cwd))

    if any(project.scope.kind == "policy" and project.steps for project in projects):
        yield Section("Policy hooks on every host", policy_reach.gaps(env))

    enabled = {name for project in projects for name in project.manifest.hosts}
    used_files = list(report.scripts.values())
    for host in [only] if only else HOSTS.values():
        sources = [source for source in host.sources(env) if source.parsed.entries]
        files = [source for source in sources if _is_active(source)]
        in_use = host.name in enabled or any(host.owns(s.path) or s.plugin for s in sources)
        if not (only or in_use):
            continue
        progress(f"Checking {host.title}")
        used_files += [file.path for file in files if file.scope == "repository"]
        found = [*order.problems(cwd, host), *host.setup_problems(env, files)]
        found += _limits(projects, host)
        found = _without_repeats(found, report.problems)
        yield Section(f"{host.title}: setup and conflicts", found)

    hosts = [only] if only else HOSTS.values()
    if found := [problem for host in hosts for problem in start_folders.problems(env, host)]:
        yield Section("Subfolders, submodules and worktrees", found)

    if git.find_root(cwd):
        used_files = [path for path in used_files if path.is_relative_to(env.root)]
        progress("Checking what is committed")
        yield Section("Hook files in git", uncommitted.problems(env.root, used_files))


def _is_active(source: LoadedFile) -> bool:
    """Return whether the host runs the file's hooks, or would if it were started in the root."""
    return not source.parsed.rejection and (
        not source.skipped or source.skipped.code == "subfolder"
    )


def _verify_scopes(env: Environment) -> tuple[list[Project], list[Problem]]:
    """Return the scopes that hookpm has installed to, and what `verify` reports for them."""
    here = [scopes.repository(env.cwd)] if git.find_root(env.cwd) else []
    projects, problems = [], []
    for scope in (*here, scopes.user(), scopes.policy()):
        if not any(map(os.path.exists, (scope.manifest, scope.lock, scope.hook_file))):
            continue
        try:
            project = installed(scope)
            problems += verify.check(project)
            projects.append(project)
        except HookpmError as error:  # Unlike other commands, doctor reports this and continues.
            file = env.label(scope.manifest)
            hint = render_hint(error.hint, scope.kind)
            problems.append(Problem("error", "bad-project", file, error.message, hint))
        except OSError as error:
            file = env.label(Path(error.filename or scope.manifest))
            hint = "Check the permissions of the file and its parent folders."
            problems.append(Problem("error", "bad-project", file, f"{error.strerror}.", hint))
    return projects, problems


def _limits(projects: Sequence[Project], host: Host) -> Iterator[Problem]:
    for project in projects:
        if host.name not in project.manifest.hosts:
            continue
        for step in project.steps:
            if step.hook.is_for(host.name) and (limit := host.limit(step.hook)):
                file = project.label(project.scope.manifest)
                yield Problem("note", "host-limit", file, f"On {host.name}, {step.id} {limit}")


def _without_repeats(found: Iterable[Problem], linted: Sequence[Problem]) -> list[Problem]:
    """Drop the warnings that lint has already given under its own code."""
    lint_codes = {"other-platform": "no-bash", "url": "blocked-url"}
    reported = {(problem.code, problem.file) for problem in linted}
    return [
        problem
        for problem in found
        if problem.severity == "error"
        or (lint_codes.get(problem.code), problem.file) not in reported
    ]

"""Checks that the programs which hooks start are installed and work."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from hookpm.diagnose import pythons
from hookpm.errors import Hint, HookpmError, render_hint
from hookpm.hosts.launcher import Entries
from hookpm.install.request import Proposal
from hookpm.model import RUNTIME, Problem
from hookpm.packages import running
from hookpm.project.installed import Project
from hookpm.shell.wrappers import SHELL_BUILTINS
from hookpm.system.installed_programs import is_installed
from hookpm_runtime import windows

Needs = Mapping[str, tuple[str, int | None]]  # Maps each program to the file and line that need it.


def problems(projects: Sequence[Project], linted: Needs, cwd: Path) -> list[Problem]:
    """Report what the enabled packages lack. `linted` is what the other hook files need."""
    needs = {
        program: (project.label(project.location(name)), None)
        for project in projects
        for name in _enabled(project)
        for program in running.programs_here(project.packages[name], project.trees[name])
    }
    return [
        *_missing({**linted, **needs}),
        *_missing_files(projects),
        *_missing_pythons(projects, cwd),
        *_old_runtimes(projects),
    ]


def require_policy_python(proposal: Proposal) -> None:
    """Refuse new policy hooks that could not start, since their guards would lock everyone out."""
    project, hosts = proposal.project, proposal.manifest.hosts
    try:
        was_needed = pythons.is_needed(project.manifest.hosts, project.steps)
    except HookpmError:  # The command may be the one that repairs an invalid setting.
        was_needed = False
    if (proposal.installing or not was_needed) and pythons.is_needed(hosts, proposal.steps):
        entries = Entries(project.scope, runtime=proposal.packages[RUNTIME].tree, hosts=hosts)
        for problem in pythons.check_policy("", entries):
            raise HookpmError(problem.message, problem.remedy)


def _missing_files(projects: Sequence[Project]) -> list[Problem]:
    """Report the files outside the enabled packages that their hooks run in vain."""
    return [
        Problem(
            "error",
            "missing-script",
            project.label(project.location(name)),
            f"A hook runs {path}, which does not exist on this machine.",
            "Put the file there, or install a copy of the package with the path fixed.",
        )
        for project in projects
        for name in _enabled(project)
        for path in running.missing_files(project.packages[name])
    ]


def _enabled(project: Project) -> list[str]:
    return sorted({name for step in project.steps for name in (step.package, *step.needs)})


def _missing(needs: Needs) -> list[Problem]:
    return [
        Problem(
            "error",
            "missing-program",
            file,
            f"{program} is not on PATH.",
            _remedy(program),
            line,
        )
        for program, (file, line) in needs.items()
        if program not in SHELL_BUILTINS and not is_installed(program)
    ]


def _remedy(program: str) -> str:
    if program == "bash" and sys.platform == "win32":
        return windows.NO_BASH
    return f"Install {program}, or add it to the host's PATH."


def _missing_pythons(projects: Sequence[Project], cwd: Path) -> list[Problem]:
    """The repository's hooks and the user's find the same Python, so one check serves both."""
    found, is_checked = [], False
    for project in projects:
        hosts, file = project.manifest.hosts, project.label(project.scope.vendor)
        if not pythons.is_needed(hosts, project.steps):
            continue
        if project.scope.kind == "policy" and RUNTIME in project.trees:
            entries = Entries(project.scope, runtime=project.trees[RUNTIME], hosts=hosts)
            found += pythons.check_policy(file, entries)
        elif not is_checked:
            found += pythons.check(file, cwd)
            is_checked = True
    return found


def _old_runtimes(projects: Sequence[Project]) -> list[Problem]:
    return [
        Problem(
            "error",
            "old-runtime",
            project.label(project.scope.lock),
            f"On Windows, {RUNTIME} {project.lock[RUNTIME].version} skips hooks that need bash, "
            "and fails in Cursor and under cmd.exe.",
            render_hint(Hint("Run", f"update {RUNTIME}"), project.scope.kind),
        )
        for project in projects
        if sys.platform == "win32"
        and RUNTIME in project.trees
        and not Entries(project.scope, runtime=project.trees[RUNTIME]).runs_bash_on_windows
    ]

"""Goes through a call's commands in order, and collects the objections of each rule."""

from __future__ import annotations

import os
import time

from hookkit import shell
from hookkit.command import readable
from hookkit.options import word_list
from hookkit.paths import resolve

from guard_git import branches, hooks
from guard_git.checkout import Checkouts
from guard_git.invocation import Invocation
from hookpm_runtime import ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookkit.command import Command

    from hookpm_runtime import Answer, Event

# An alias cannot replace one of git's own commands, so git is not asked about the common ones.
_NOT_ALIASES = word_list(
    "add am apply blame branch cat-file check-ignore checkout cherry cherry-pick clean clone "
    "commit config describe diff fetch for-each-ref grep init log ls-files ls-remote ls-tree merge "
    "merge-base mv pull push rebase reflog remote reset restore rev-list rev-parse revert rm show "
    "show-ref stash status submodule switch symbolic-ref tag worktree"
)
_MAX_NESTING = 10


def objections(event: Event) -> Iterator[Answer]:
    root = resolve(os.path.realpath(shell.root_of(event)), "/")
    checkouts = Checkouts(root, time.monotonic() + event.time_left())
    try:
        commands = shell.with_scripts(event) if event.kind == "shell" else []
        yield from _in_commands(event, commands, checkouts, 0)
        if event.config["protect-hooks"]:
            # A project's own script may install its hooks.
            typed = shell.commands(event) if commands else []
            yield from hooks.in_files(event, typed, checkouts)
            yield from hooks.in_lasting_variables(event)
    except shell.TooComplex as limit:
        reason = f"guard-git cannot check this command: {limit}. {shell.SPLIT_IT}"
        yield deny(reason, rule="unchecked")


def _in_commands(
    event: Event, commands: list[Command], checkouts: Checkouts, depth: int
) -> Iterator[Answer]:
    if depth > _MAX_NESTING:
        raise shell.TooComplex("its git aliases are nested too deeply")
    for command in commands:
        if command.is_remote:
            continue
        if command.name == "gh" and command.args[:2] == ["pr", "checkout"]:
            checkouts.at(command.cwd).switch("")
        if command.name != "git":
            if event.config["protect-hooks"] and not command.launcher:
                yield from hooks.in_other_program(command, checkouts)
            continue
        git = Invocation(command)
        checkout = checkouts.at(git.directory)
        if git.has("-h --help"):
            continue
        key = f"alias.{git.name}".lower()
        may_be_alias = git.name and git.name not in _NOT_ALIASES
        if may_be_alias and (alias := git.settings.get(key) or checkout.setting(key)):
            yield from _in_commands(event, _expand(alias, git), checkouts, depth + 1)
            continue
        for script in git.values("-x --exec") if git.name == "rebase" else []:
            yield from _in_commands(event, _parse(script, git), checkouts, depth + 1)
        answers = [*hooks.in_git(git, checkout, commands)] if event.config["protect-hooks"] else []
        answers += branches.in_git(event, git, checkout)
        if not command.launcher:
            yield from answers
        elif answers and checkout.is_project:  # A release script may be meant to do this.
            script = readable(" ".join([command.launcher.program, *command.launcher.args]))
            yield ask(f"In `{script}`: {answers[0].reason}", rule=answers[0].rule)
        branches.follow(git, checkout, checkouts)


def _expand(alias: str, git: Invocation) -> list[Command]:
    start = alias[1:] if alias.startswith("!") else f"git {alias}"
    return _parse(" ".join([start, *map(_quote, git.args)]), git)


def _parse(script: str, git: Invocation) -> list[Command]:
    """Return the commands of a script that git runs. They inherit its variables and settings."""
    commands = shell.parse(script, "bash", git.directory)
    inherited = dict(git.command.variables)
    for index, (key, value) in enumerate(git.settings.items()):
        inherited.update({f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value})
    copies = [command.whole() if command.name == "git" else command for command in commands]
    for command in copies:
        if command.name == "git":
            command.variables = {**inherited, **command.variables}
    return copies


def _quote(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"

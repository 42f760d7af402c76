"""Finds the ways round git's hooks."""

from __future__ import annotations

import os

from hookkit import shell
from hookkit.changes import Changes, read
from hookkit.command import is_known, readable
from hookkit.options import Options, word_list
from hookkit.paths import inside, matches, resolve

from guard_git.checkout import CHECKING_HOOKS
from guard_git.invocation import environment
from hookpm_runtime import ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookkit.command import Command

    from guard_git.checkout import Checkout, Checkouts
    from guard_git.invocation import Invocation
    from hookpm_runtime import Answer, Event

_RULE = "protect-hooks"
_RUN_HOOKS = word_list("commit push merge pull rebase am cherry-pick revert")
_PLUMBING = word_list("commit-tree fast-import send-pack")
_MANAGERS = word_list("pre-commit pre_commit prek lefthook husky overcommit simple-git-hooks")
# The first variables turn a hook manager off when they are false, and the others when they are set.
_SWITCHES = ("HUSKY", "LEFTHOOK")
_SKIPS = word_list(
    "SKIP PREK_SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE LEFTHOOK_BIN LEFTHOOK_CONFIG "
    "OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS PRE_COMMIT_ALLOW_NO_CONFIG"
)
_GIT_SETTINGS_FILES = ("/.git/config", "/.gitconfig", "/git/config", "/config.worktree")
_HUSKY_STARTUP_FILES = ("/.huskyrc", "/husky/init.sh")


def in_git(git: Invocation, checkout: Checkout, line: list[Command]) -> Iterator[Answer]:
    if git.name in _RUN_HOOKS:
        if (way := _way_round(git)) and not checkout.is_scratch:
            yield _refusal(f"{way} makes `git {git.name}` skip the repository's hooks")
    elif git.name in _PLUMBING and checkout.hooks():
        # `git cherry` with a throwaway commit is the usual test for a squashed branch.
        if not any(each.name == "git" and "cherry" in each.args for each in line):
            yield _refusal(f"`git {git.name}` runs none of the repository's hooks")
    elif git.name == "config" and _moves_hooks(git, checkout):
        yield _refusal("This change of core.hooksPath turns git's hooks off")


def in_other_program(command: Command, checkouts: Checkouts) -> Iterator[Answer]:
    words = [command.name, *command.whole().args]
    if words[1:2] == ["-m"]:
        words = words[2:] or words
    if words[0] in _MANAGERS and {"uninstall", "--uninstall"}.intersection(words):
        if not checkouts.at(command.cwd).is_scratch:
            yield _refusal(f"Uninstalling {words[0]} removes the repository's hooks")
    elif words[0] in ("npm", "pnpm", "yarn", "bun", "pip", "uv", "poetry"):
        removes = {"uninstall", "remove", "rm", "un"}.intersection(words[1:3])
        if removes and (names := [word for word in words[2:] if word in _MANAGERS]):
            reason = f"guard-git: this removes {names[0]}, which runs the repository's git hooks."
            yield ask(reason, rule=_RULE)
    elif words[0] in ("setx", "set-item", "[environment]::setenvironmentvariable"):
        name, value, *_ = [*Options(command.args).operands, "", ""]
        if variable := _off_switch({name.upper().removeprefix("ENV:").strip("\\/"): value}):
            yield _refusal(f"Setting {variable} makes later commits skip the repository's hooks")


def in_lasting_variables(event: Event) -> Iterator[Answer]:
    """Object to a variable that outlives the line, because an agent's shell may too."""
    text = event.command.upper()
    exports = any(word in text for word in ("EXPORT ", "DECLARE -X", "$ENV:"))
    if exports and any(name in text for name in (*_SWITCHES, *_SKIPS, "HOOKSPATH")):
        last = shell.parse(f"{event.command}\ngit", event.shell or "bash", event.cwd)[-1:]
        variables = environment(last[0]) if last else {}
        if not os.path.exists(os.path.join(event.root, ".pre-commit-config.yaml")):
            variables.pop("SKIP", None)
        if variable := _off_switch(variables):
            yield _refusal(f"Exporting {variable} makes later commits skip the repository's hooks")


def in_files(event: Event, commands: list[Command], checkouts: Checkouts) -> Iterator[Answer]:
    """Object to a change of an installed hook, or of a file that can turn hooks off."""
    changes = Changes(_may_decide_hooks, _hook_files_in)
    if event.kind == "edit":
        changes.add_edit(event)
    changes.add_commands(commands)
    for command in commands:
        if command.name == "chmod" and _removes_execute_bit(command.args):
            for pattern in map(command.path, command.args[1:]):
                for path in _hook_files_in(os.path.dirname(pattern)):
                    if matches(path, pattern) or inside(path, pattern):
                        changes.after[path] = None
    for path, text in changes.after.items():
        old, shown = read(path), readable(path.removeprefix(f"{shell.root_of(event)}/"))
        if text == old:
            continue
        if path.endswith(_GIT_SETTINGS_FILES):
            if is_known(text or "") and _lines(text, "hookspath") != _lines(old, "hookspath"):
                yield _refusal(f"This changes core.hooksPath in {shown}")
        elif path.endswith(_HUSKY_STARTUP_FILES):
            if _lines(text, "husky=0") - _lines(old, "husky=0"):
                yield _refusal(f"HUSKY=0 in {shown} turns git's hooks off")
        elif old is not None and _is_installed(path, checkouts):
            if "/.git/" in path or "/.husky/_/" in path:
                yield _refusal(f"This changes or removes the git hook {shown}")
            else:  # The project maintains this script, so the change may be the task.
                yield ask(f"guard-git: this changes or removes the git hook {shown}.", rule=_RULE)


def _refusal(what: str) -> Answer:
    return deny(
        f"{what} (guard-git). Let the hooks run, and fix what they report. If a hook is broken, or "
        "fails on something that you did not change, tell the user.",
        rule=_RULE,
    )


def _way_round(git: Invocation) -> str:
    if git.name == "commit" and git.has("--dry-run"):
        return ""
    if git.has_long("--no-verify", "--no-veri" if git.name != "am" else "--no-v"):
        return "--no-verify"
    if git.name in ("commit", "am") and git.has("-n"):
        return "-n"
    if "core.hookspath" in git.settings or "include.path" in git.settings:
        return "Setting core.hooksPath or include.path"
    variable = _off_switch(git.variables)
    return variable and f"Setting {variable}"


def _off_switch(variables: dict[str, str]) -> str:
    """Return the name of a variable that turns hooks off, or ""."""
    for name, value in variables.items():
        is_false = value.lower() in ("0", "false")
        if (name in _SWITCHES and is_false) or (name in _SKIPS and value and not is_false):
            return name
        if name.startswith("GIT_CONFIG_") and "core.hookspath" in value.lower():
            return name
    return ""


def _moves_hooks(git: Invocation, checkout: Checkout) -> bool:
    words = git.operands
    lowered = [word.lower() for word in words]
    drops_section = git.has("--remove-section --rename-section")
    if "core" in lowered[:2] and (drops_section or lowered[0].endswith("-section")):
        value = ""
    elif "core.hookspath" not in lowered[:2] or git.has("--get --get-all"):
        return False
    elif git.has("--unset --unset-all") or lowered[0] == "unset":
        value = ""
    elif lowered[-1] == "core.hookspath":
        return False
    else:
        value = words[lowered.index("core.hookspath") + 1] or "/dev/null"
    if value.lower() in ("/dev/null", "nul"):
        return git.has("--global --system") or not checkout.is_scratch
    return bool(checkout.hooks() - checkout.hooks(value))


def _may_decide_hooks(path: str) -> bool:
    name = path.rpartition("/")[2]
    is_settings = path.endswith((*_GIT_SETTINGS_FILES, *_HUSKY_STARTUP_FILES))
    return is_settings or name in CHECKING_HOOKS or path.endswith("/.husky/_/h")


def _hook_files_in(folder: str) -> list[str]:
    """Return the hooks that would go with a folder."""
    if not is_known(folder):
        return []
    places = [f"{folder}{inner}" for inner in ("", "/_", "/hooks")]
    paths = [f"{place}/{name}" for place in places for name in CHECKING_HOOKS]
    return [path for path in paths if os.path.isfile(path)]


def _is_installed(path: str, checkouts: Checkouts) -> bool:
    folder = resolve(os.path.realpath(os.path.dirname(path)), "/")
    checkout = checkouts.at(folder)
    if not (checkout.is_project and checkout.hooks()):
        return False
    # husky's generated hooks, in .husky/_, run the scripts in the folder above.
    return checkout.hooks_folder() in (folder, f"{folder}/_")


def _removes_execute_bit(args: list[str]) -> bool:
    mode = next((arg for arg in args if arg not in ("-R", "-f", "-v", "--")), "")
    if mode.isdigit():
        return int(mode.zfill(3)[-3]) % 2 == 0
    return "x" in mode.partition("-")[2] or ("=" in mode and "x" not in mode)


def _lines(text: str | None, word: str) -> set[str]:
    return {line.strip() for line in (text or "").split("\n") if word in line.lower()}

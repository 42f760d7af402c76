"""Follows the current branch along a line, and checks commits, pushes, names and messages."""

from __future__ import annotations

import os

from hookkit.changes import read
from hookkit.command import UNKNOWN, is_known, readable
from hookkit.paths import matches, resolve

from hookpm_runtime import ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

    from guard_git.checkout import Checkout, Checkouts
    from guard_git.invocation import Invocation
    from hookpm_runtime import Answer, Event

_CREATE = "-b -B -c -C --create --force-create --orphan"
_RECENT_COMMITS = 20
# GitHub, GitLab, Azure DevOps, Bitbucket and Gerrit write these when they merge a change.
_REVIEW_MARKS = (
    *("Merge pull request ", "See merge request ", "Merged PR ", "(pull request #"),
    "Reviewed-on: ",
)


def in_git(event: Event, git: Invocation, checkout: Checkout) -> Iterator[Answer]:
    if git.name == "push" and not (git.has("-n") or git.has_long("--dry-run", "--dr")):
        remote = _push_remote(git, checkout)
        for branch in _pushed_branches(git, checkout, remote):
            advice = "Push to another branch, and open a pull request."
            yield from _protection(event, checkout, branch, remote, "pushes to", advice)
    elif _adds_commits(git, checkout) and checkout.branch in checkout.refs("refs/heads/") + [
        name.partition("/")[2] for name in checkout.refs("refs/remotes/")
    ]:
        remote = checkout.setting(f"branch.{checkout.branch}.remote") or "origin"
        advice = "Make a branch with `git switch -c NAME`, and commit there."
        yield from _protection(event, checkout, checkout.branch, remote, "commits to", advice)
    if event.config["branch-pattern"] and (name := _new_branch(git)) and is_known(name):
        pattern = _pattern(event, "branch-pattern")
        if not pattern.fullmatch(name) and checkout.is_project:
            reason = f"The name of a branch must match `{pattern.pattern}` (guard-git)."
            yield deny(reason, rule="branch-pattern")
    if event.config["message-pattern"] and git.name == "commit":
        pattern, message = _pattern(event, "message-pattern"), _message(git)
        if message and is_known(message) and not pattern.search(message) and checkout.is_project:
            reason = f"A commit message must match `{pattern.pattern}` (guard-git)."
            yield deny(reason, rule="message-pattern")


def follow(git: Invocation, checkout: Checkout, checkouts: Checkouts) -> None:
    """Record what a command changes for the later ones on its line."""
    words, new = git.operands, _new_branch(git)
    if new:
        checkout.created.add(new)
        if words and words[-1].startswith("origin/") and not git.has("--no-track"):
            upstream = words[-1].removeprefix("origin/")
            checkout.settings[f"branch.{new}.merge".lower()] = upstream
    if git.name in ("checkout", "switch"):
        if (branch := new or _switch_target(git, checkout)) is not None:
            checkout.switch(branch)
    elif git.name == "branch" and git.has("-m -M --move") and new:
        if len(words) == 1 or words[0] == checkout.branch:
            checkout.switch(new)
    elif git.name == "stash" and new:
        checkout.switch(new)
    elif git.name == "rebase" and len(words) == 2:
        checkout.switch(words[1])
    elif git.name == "worktree" and words[:1] == ["add"] and len(words) > 1:
        tree = checkouts.add(resolve(words[1], git.directory), checkout.top)
        tree.switch("" if git.has("-d --detach") else new or os.path.basename(words[-1]))
    elif git.name in ("init", "clone") and (words or git.name == "init"):
        name = words[-1] if words else "."
        if git.name == "clone" and len(words) == 1:
            name = os.path.basename(name.rstrip("/")).removesuffix(".git")
        folder = resolve(name, git.directory)
        if not (is_known(folder) and os.path.lexists(f"{folder}/.git")):
            checkouts.add(folder)
    elif git.name == "config" and len(words) > 1 and not git.has("--get --unset"):
        checkout.settings[words[-2].lower()] = words[-1]


def _protection(
    event: Event, checkout: Checkout, branch: str, remote: str, verb: str, advice: str
) -> Iterator[Answer]:
    what = f"This {verb} {readable(branch)}"
    if any(matches(branch, glob) for glob in event.config["protected"]) and checkout.is_project:
        yield deny(f"{what}, which is protected (guard-git). {advice}", rule="protected")
    elif event.config["protect-default"] and branch == _default_branch(checkout, remote):
        log = checkout.ask(
            *("log", "-z", "--first-parent", f"-{_RECENT_COMMITS}", "--format=%aN%n%aE%n%B"),
            f"refs/remotes/{remote}/{branch}",
        )
        commits = [entry.split("\n", 2) for entry in log.split("\0") if entry.count("\n") > 1]
        commits = [commit for commit in commits if "[bot]" not in commit[0]]
        reviewed = sum(_came_by_review(message) for _, _, message in commits)
        # One person often has two names or two addresses, but seldom both.
        authors = min(len({commit[field].lower() for commit in commits}) for field in (0, 1))
        if reviewed > max(len(commits) / 2, 1):
            reason = f"{what}, which takes changes by pull request (guard-git). {advice}"
            yield deny(reason, rule="protect-default")
        elif authors > 1:
            reason = f"guard-git: {what.replace('This', 'this', 1)}, which several people share."
            yield ask(reason, rule="protect-default")


def _came_by_review(message: str) -> bool:
    _, mark, number = message.partition("\n")[0].rpartition(" (#")
    is_squashed = bool(mark) and number.removesuffix(")").isdigit()
    return is_squashed or any(mark in message for mark in _REVIEW_MARKS)


def _default_branch(checkout: Checkout, remote: str) -> str | None:
    prefix = f"refs/remotes/{remote}/"
    names = checkout.refs(prefix)
    if "HEAD" in names:
        return checkout.ask("symbolic-ref", "-q", f"{prefix}HEAD").removeprefix(prefix)
    return next((name for name in ("main", "master", "trunk") if name in names), None)


def _adds_commits(git: Invocation, checkout: Checkout) -> bool:
    if git.name not in ("commit", "merge", "cherry-pick", "revert", "am"):
        return False
    if git.has("--abort --quit --dry-run --no-commit --squash --show-current-patch"):
        return False
    if git.name == "merge":  # Merging a remote's copy of the branch only catches up with it.
        own = (f"/{checkout.branch}", "@{u}", "@{upstream}", "FETCH_HEAD")
        return not all(word.endswith(own) for word in git.operands)
    return git.name in ("commit", "am") or not git.has("-n")


def _push_remote(git: Invocation, checkout: Checkout) -> str:
    for name in git.operands[:1] or git.values("--repo"):
        is_origin = not is_known(name) or name == checkout.setting("remote.origin.url")
        return "origin" if is_origin else name
    own = f"branch.{checkout.branch}"
    keys = (f"{own}.pushRemote", "remote.pushDefault", f"{own}.remote")
    return next(filter(None, map(checkout.setting, keys)), "origin")


def _pushed_branches(git: Invocation, checkout: Checkout, remote: str) -> Iterator[str]:
    """Yield the remote's branches that a push would change."""
    mode = git.settings.get("push.default") or checkout.setting("push.default")
    specs = git.operands[1:]
    if (
        git.has_long("--all", "--al")
        or git.has_long("--mirror", "--m")
        or git.has_long("--branches", "--b")
    ):
        specs = ["*"]
    elif not specs and not git.has("--tags"):
        usual = ":" if mode == "matching" else checkout.branch
        specs = checkout.values(f"remote.{remote}.push") or [usual]
    for spec in filter(None, specs):
        source, colon, target = spec.removeprefix("+").replace("refs/heads/", "").partition(":")
        if "*" in source or spec.removeprefix("+") == ":":
            start = source.partition("*")[0]
            for name in checkout.refs(f"refs/heads/{start}"):
                yield (target or source or "*").replace("*", name)
        elif (target or source) in ("HEAD", "@", UNKNOWN):
            yield checkout.branch  # An unknown name is usually `$(git branch --show-current)`.
        elif not colon and mode in ("upstream", "tracking"):
            yield checkout.setting(f"branch.{source}.merge").removeprefix("refs/heads/") or source
        else:
            yield (target or source).removeprefix("heads/")


def _new_branch(git: Invocation) -> str:
    words = git.operands
    if git.name in ("checkout", "switch", "worktree"):
        return "".join(git.values(_CREATE)[-1:])
    if git.name == "stash" and words[:1] == ["branch"]:
        return "".join(words[1:2])
    if git.name == "branch" and words:
        if git.has("-m -M --move -c -C --copy"):
            return words[-1]
        if all(name in ("-t", "--track", "--no-track", "-q") for name, _ in git.given):
            return words[0]
    return ""


def _switch_target(git: Invocation, checkout: Checkout) -> str | None:
    """Return the branch after a switch, "" for none, or None if the command restores files."""
    words = git.operands
    if git.has("-d --detach"):
        return ""
    if len(words) != 1 or "--" in git.args[:-1] or git.has("-p --ours --theirs"):
        return None
    name = words[0]
    if name in ("-", "@{-1}"):
        if checkout.previous is not None:
            return checkout.previous
        return checkout.ask("rev-parse", "--abbrev-ref", "@{-1}")
    if git.has("-t --track"):
        return name.partition("/")[2]
    remote = [each.partition("/")[2] for each in checkout.refs("refs/remotes/")]
    if name != "HEAD" and name in (*checkout.created, *checkout.refs("refs/heads/"), *remote):
        return name
    is_path = is_known(name + git.directory) and os.path.lexists(resolve(name, git.directory))
    return None if is_path or name == "HEAD" or "*" in name else ""


def _message(git: Invocation) -> str:
    if git.has("--fixup --squash"):
        return ""
    for word in git.values("-F --file"):
        text, path = git.command.read(word), resolve(word, git.directory)
        return ((read(path) or "") if text == UNKNOWN and is_known(path) else text).strip()
    return "\n\n".join(git.values("-m --message")).strip()


def _pattern(event: Event, key: str) -> re.Pattern[str]:
    import re

    return re.compile(event.config[key])

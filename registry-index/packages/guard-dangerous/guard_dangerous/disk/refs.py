"""Decides whether a branch or a stash holds work that exists nowhere else.

Each public function returns None if that may be so. Otherwise it returns a note for the agent on
how to bring the ref back, or "" if its work is kept elsewhere.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from hookkit.git import Repository

    from guard_dangerous.disk.session import Session

_MAIN_NAMES = ("main", "master", "trunk", "develop")
_MAX_COMMITS = 500
_MAX_PATHS = 300
_PATCH = ("-p", "-U0", "--no-renames", "--full-index", "--no-relative", "--no-color")


def branch_deletion(
    names: list[str],
    gone: list[str],
    repository: Repository,
    top: str,
    session: Callable[[], Session],
    kept: Sequence[str] = (),
) -> str | None:
    """The same line first deletes the branches in `gone`, and gives a ref to those in `kept`."""
    listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)") or ""
    tips = dict(line.split(" ") for line in listing.splitlines())
    doomed = [f"refs/heads/{name}" for name in names]
    if not doomed or not all(ref in tips for ref in doomed):
        return None
    others = [*(f"--exclude={name}" for name in names + gone), "--branches", "--remotes", "--tags"]
    others += ["--ignore-missing", *kept]
    bases = [
        tip
        for ref, tip in tips.items()
        if ref not in doomed and ref.rpartition("/")[2] in (*_MAIN_NAMES, "HEAD")
    ]
    head = (repository.ask("symbolic-ref", "-q", "HEAD") or "").strip()
    if head in tips and head not in doomed:
        bases.append(tips[head])
    bases += kept
    notes = []
    for ref in doomed:
        tip = tips[ref]
        times = repository.ask("rev-list", "--timestamp", tip, "--not", *others)
        if times is None:
            return None
        if not times or any(_is_merged(tip, base, repository) for base in dict.fromkeys(bases)):
            continue
        changed = repository.ask("log", "--format=", "--name-only", "-z", tip, "--not", *others)
        seconds = [int(line.split()[0]) for line in times.splitlines()]
        files = [name.lstrip("\n") for name in (changed or "").split("\0")]
        if changed is None or _others_files(ref, seconds, files, repository, top, session()):
            return None
        notes.append(f"To bring the branch back, run `git branch NAME {tip[:12]}`.")
    return " ".join(notes)


def stash_deletion(
    operands: list[str], repository: Repository, top: str, session: Callable[[], Session]
) -> str | None:
    entries = (repository.ask("rev-list", "-g", "--timestamp", "refs/stash") or "").splitlines()
    if operands[0] == "drop":
        number = "".join(operands[1:2]).removeprefix("stash@{").removesuffix("}") or "0"
        entries = entries[int(number) :][:1] if number.isdecimal() else []
    if not entries:
        return None
    notes = []
    for entry in entries:
        seconds, stash = entry.split()
        changed = repository.ask("diff-tree", "-r", "-z", "--name-only", f"{stash}^", stash)
        if changed is None:
            return None
        # The third parent, if there is one, holds the untracked files.
        untracked = repository.ask("ls-tree", "-rz", "--name-only", "--full-tree", f"{stash}^3")
        extra = (untracked or "").split("\0")
        names = changed.split("\0") + extra
        others = _others_files("refs/stash", [int(seconds)], names, repository, top, session())
        if others and not (others.isdisjoint(extra) and _is_applied(stash, others, repository)):
            return None
        notes.append(f"To bring the stash back, run `git stash apply {stash[:12]}`.")
    return " ".join(notes)


def _others_files(
    ref: str, times: list[int], names: list[str], repository: Repository, top: str, session: Session
) -> set[str]:
    """Return the files in a ref's commits that may hold work which is not the session's."""
    paths = {name: os.path.normpath(os.path.join(top, name)) for name in names if name}
    # Commits have times in whole seconds, so the reflog's own time must agree.
    reflog = (repository.ask("rev-parse", "--git-path", f"logs/{ref}") or "").removesuffix("\n")
    if not session.made_commits(times, os.path.join(repository.folder, reflog)):
        return set(paths)
    return {
        name
        for name, path in paths.items()
        # Without a survey, nothing says which files held others' work.
        if path in session.ever_others or not (session.surveys or path in session.writes)
    }


def _is_applied(stash: str, names: set[str], repository: Repository) -> bool:
    """Return whether the files in the work tree have every line that the stash adds to them."""
    paths = ["--", *(f":(top,literal){name}" for name in names)]
    added = repository.start("--no-literal-pathspecs", "diff", *_PATCH, f"{stash}^", stash, *paths)
    lacking = repository.start("--no-literal-pathspecs", "diff", *_PATCH, stash, *paths)
    added_text, lacking_text = added.output(), lacking.output()
    if added_text is None or lacking_text is None or "\nBinary files " in lacking_text:
        return False
    new_lines = {
        line[1:] for line in added_text.split("\n") if line[:1] == "+" and line[1:].strip()
    }
    if not new_lines:  # The stash only removes lines.
        return not lacking_text
    return new_lines.isdisjoint(line[1:] for line in lacking_text.split("\n") if line[:1] == "-")


def _is_merged(tip: str, base: str, repository: Repository) -> bool:
    """Return whether a squash or a rebase has put the branch's changes on `base`."""
    fork = (repository.ask("merge-base", tip, base) or "").strip()
    if not fork or fork == base:
        return False
    listing = repository.ask("diff-tree", "-r", "-z", "--name-only", fork, tip)
    names = [name for name in (listing or "").split("\0") if name]
    if not names:
        return False
    paths = [f":(top,literal){name}" for name in names] if len(names) <= _MAX_PATHS else []
    whole = repository.start("diff-tree", "-r", *_PATCH, fork, tip)
    log = (
        "--no-literal-pathspecs",
        "log",
        f"-{_MAX_COMMITS}",
        "--no-merges",
        "--format=%x00",
        *_PATCH,
    )
    own_log = repository.start(*log, f"{fork}..{tip}")
    base_log = repository.start(*log, "--full-history", f"{fork}..{base}", "--", *paths)
    whole_text, own_text, base_text = whole.output(), own_log.output(), base_log.output()
    if not (whole_text and own_text and base_text):
        return False
    landed = set(map(_changes, base_text.split("\0")))
    commits = set(map(_changes, own_text.split("\0")))
    return _changes(whole_text) in landed or commits <= landed


def _changes(patch: str) -> tuple[str, ...]:
    """Return what identifies a patch wherever it is applied: its files and its changed lines."""
    lines = patch.split("\n")
    kept = [line for line in lines if line.startswith(("+", "-", "new ", "deleted "))]
    # Only the line before it tells the content of a binary file.
    kept += [index for index, line in zip(lines, lines[1:]) if line.startswith("Binary files ")]
    return tuple(kept)

"""Finds the commits that are dropped when a branch is forced to another commit."""

from __future__ import annotations

from guard_dangerous.disk import refs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookkit.git import Repository
    from hookkit.git_command import Subcommand

    from guard_dangerous.disk.session import Session

_HEADS = "refs/heads/"


class BranchMoves:
    """Give it the git commands of a line in running order. None of them has run yet."""

    def __init__(self, session: Callable[[], Session]) -> None:
        self._session = session
        self._head = "HEAD"  # The line has checked this out.
        self._kept: list[str] = []  # The line has pushed or merged these, or given them a name.
        self._moved: list[str] = []

    def judge(
        self, git: Subcommand, repository: Repository, top: str, deleted: list[str]
    ) -> tuple[str, str | None]:
        """Return the branch that a command moves, and what `refs.branch_deletion` says of it."""
        branch, target = _forced(git)
        if not branch:
            return "", ""
        target = self._resolve(target)
        # A missing branch has nothing to lose. A missing target fails, or is yet to be fetched.
        if not repository.ask("rev-parse", _HEADS + branch, f"{target}^{{commit}}", "--"):
            return "", ""
        gone, kept = deleted + self._moved, [target, *self._kept]
        self._moved.append(branch)
        return branch, refs.branch_deletion([branch], gone, repository, top, self._session, kept)

    def follow(self, git: Subcommand) -> None:
        """Note what a command does to the refs."""
        operands = [self._resolve(word) for word in git.operands]
        if git.name in ("checkout", "switch") and not git.paths_after_dashes:
            self._head = operands[0] if operands else self._head
            if git.has("-b -c --create"):
                self._kept.append(self._head)
        elif git.name in ("merge", "cherry-pick"):
            self._kept += operands
        elif git.name == "push" and not git.has("-d --delete -n --dry-run"):
            sources = [word.lstrip("+").partition(":")[0] for word in operands[1:]]
            self._kept += [self._resolve(source) for source in sources if source] or [self._head]
        elif git.name in ("branch", "tag") and operands and not git.given:
            self._kept += operands[1:2] or [self._head]

    def _resolve(self, revision: str) -> str:
        if revision.startswith("-"):  # It must never reach git as an option.
            return "@{-1}" if revision == "-" else _HEADS + revision
        return self._head + revision[4:] if revision.partition("~")[0] == "HEAD" else revision


def _forced(git: Subcommand) -> tuple[str, str]:
    """Return the branch that a command overwrites, or "", and the revision that it gets."""
    operands = git.operands
    if git.name in ("checkout", "switch", "worktree"):
        names = git.values("-C --force-create" if git.name == "switch" else "-B")
        start = operands[2:] if git.name == "worktree" else operands
        return "".join(names[-1:]), start[0] if start else "HEAD"
    if git.name == "update-ref" and len(operands) > 1 and not git.has("-d"):
        return operands[0][len(_HEADS) :] if operands[0].startswith(_HEADS) else "", operands[1]
    if git.name == "branch" and operands and git.has("-f --force -M -C") and not git.has("-d -D"):
        if git.has("-m -M --move -c -C --copy"):
            return operands[-1], operands[0] if len(operands) > 1 else "HEAD"
        if not git.has("--delete"):
            return operands[0], operands[1] if len(operands) > 1 else "HEAD"
    return "", ""

"""Finds the unsaved work that git's checkout, restore, rm, clean and worktree would discard."""

from __future__ import annotations

import os

from hookkit import effects, git, rebuildable, unsaved
from hookkit.command import is_known, readable
from hookkit.git_command import Subcommand

from guard_dangerous import git_commands
from guard_dangerous.disk import refs
from guard_dangerous.disk.branch_moves import BranchMoves
from guard_dangerous.disk.files import MAX_FILES, FileJudge, is_by_product, is_expendable
from guard_dangerous.disk.findings import MOVE_BRANCH
from guard_dangerous.disk.layout import is_glob, is_within
from guard_dangerous.disk.threats import has_same_content
from guard_dangerous.groups.git import RULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_RULES = {rule.id: rule for rule in RULES}
_CONFLICTS = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")


class GitJudge:
    """Give it the git commands of a line in running order."""

    def __init__(self, files: FileJudge, root: str, deadline: float) -> None:
        self._files, self._results = files, files.results
        self._root, self._deadline = root, deadline
        # An earlier command has changed the files or the index, so the disk clears nothing.
        self._is_stale = False
        self._arrivals: list[str] = []  # The line moves files to these paths.
        self._ignores_are_stale = False
        self._is_unstaged = False
        self._staged: list[str] = []
        # These folders' changes have been stashed or committed, with untracked files if True.
        self._set_aside: list[tuple[str, bool]] = []
        self._has_stashed = False  # The line has changed the list of stashes.
        self._deleted_branches: list[str] = []
        self._moves = BranchMoves(files.session)
        self._diffed: list[str] = []  # The line has printed the unsaved changes to these paths.

    def follow(self, command: Subcommand) -> None:
        folder = command.command.local_path(command.folder)
        is_elsewhere = command.global_options.has("--git-dir --work-tree") or any(
            name in command.command.variables for name in ("GIT_DIR", "GIT_WORK_TREE")
        )
        if is_elsewhere or not is_known(folder) or not os.path.isdir(folder):
            return
        folder = os.path.realpath(folder)
        top = git.top_of(folder)
        if not top or self._files.places.is_temporary(folder.replace(os.sep, "/")):
            return
        if all(map(is_known, command.command.args)):
            repository = git.Repository(folder, self._deadline)
            self._judge(command, repository, top)
            self._judge_move(command, repository, top)
        self._note_changes(command, folder, top)

    def _judge(self, command: Subcommand, repository: git.Repository, top: str) -> None:
        name, action = command.name, "".join(command.operands[:1])
        if name == "clean" and command.has("-f --force -d -x -X") and not command.has("-n -i"):
            self._clean(command, repository)
        elif name == "worktree" and action == "remove" and len(command.operands) == 2:
            self._remove_worktree(command, os.path.join(repository.folder, command.operands[1]))
        elif name == "branch" and git_commands.force_deletes_branch(command):
            names, session = command.operands, self._files.session
            note = refs.branch_deletion(names, self._deleted_branches, repository, top, session)
            self._deleted_branches += names
            self._settle("git.delete-branch", command, note)
        elif name == "stash" and action in ("drop", "clear") and not self._has_stashed:
            note = refs.stash_deletion(command.operands, repository, top, self._files.session)
            self._settle("git.stash-drop", command, note)
            self._has_stashed = True
        elif name == "diff":
            paths = [word for word in command.operands if word != "HEAD"]
            is_of_files = all(os.path.lexists(f"{repository.folder}/{path}") for path in paths)
            self._diffed = (paths or [":/"]) if is_of_files else []
        elif name == "apply" and command.has("-R --reverse") and self._diffed:
            if not command.has("--cached --check --stat") and command.operands in ([], ["-"]):
                self._discard(command, repository, top, "", self._diffed)
        elif target := _discarded(command, repository):
            self._discard(command, repository, top, *target)

    def _judge_move(self, command: Subcommand, repository: git.Repository, top: str) -> None:
        branch, note = self._moves.judge(command, repository, top, self._deleted_branches)
        self._moves.follow(command)
        if note is None:
            finding = self._results.of(MOVE_BRANCH, command.command)
            finding.lost_ref = f"those of the branch {readable(branch, 100)}"
        elif note:
            self._results.of(MOVE_BRANCH, command.command).note = note

    def _settle(self, rule: str, command: Subcommand, note: str | None) -> None:
        if note is not None:
            self._results.settled.add((rule, command.command))
            self._results.of(_RULES[rule], command.command).note = note

    def _note_changes(self, command: Subcommand, folder: str, top: str) -> None:
        name, operands = command.name, command.operands
        paths = [
            os.path.normpath(os.path.join(folder, word)) for word in operands if is_known(word)
        ]
        if name == "stash" and operands[:1] in (["pop"], ["apply"]):
            self._set_aside, self._is_stale, self._has_stashed = [], True, True
        elif name == "stash" and operands[:1] in ([], ["push"], ["save"]):
            chosen = paths[1:] if operands[:1] == ["push"] else []
            takes_untracked = command.has("-u --include-untracked -a --all")
            self._set_aside += [(path, takes_untracked) for path in chosen or [top]]
            self._has_stashed = True
        elif name == "add":
            self._staged += paths or [top]
        elif name == "commit":
            self._set_aside += [(path, True) for path in self._staged]
            if command.has("-a --all"):
                self._set_aside.append((top, False))
        elif name == "reset" or (name == "restore" and command.has("-S --staged")):
            moves_head = name == "reset" and operands[:1] not in ([], ["HEAD"])
            self._is_stale |= moves_head and not os.path.lexists(paths[0] if paths else "")
            self._is_unstaged = self._ignores_are_stale = True
        elif name in ("rm", "switch", "pull", "merge") or (
            name == "checkout" and not git_commands.restored(command)[1]
        ):
            self._ignores_are_stale = True

    def note_effect(self, effect: effects.Effect) -> None:
        if effect.kind == effects.MOVE:
            self._arrivals += effect.paths
        self._is_stale |= any(path.endswith(".gitignore") for path in effect.paths + effect.sources)

    def _is_current(self, folder: str, pathspecs: list[str]) -> bool:
        """Return whether the pathspecs will still match what they match now."""
        if self._is_stale or not all(map(is_known, self._arrivals)):
            return False
        names = ["/" if word[:1] == ":" or is_glob(word) else word for word in pathspecs]
        paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
        return not any(
            is_within(arrival, path) or is_within(path, arrival)
            for arrival in map(os.path.realpath, self._arrivals)
            for path in paths
        )

    def set_aside_so_far(self) -> Callable[[str, str], bool]:
        """Return a test, on a path and its state, for what the line has stashed or committed."""
        folders = list(self._set_aside)
        return lambda path, state: any(
            is_within(path, folder)
            and (state == unsaved.MODIFIED or (takes_untracked and state == unsaved.UNTRACKED))
            for folder, takes_untracked in folders
        )

    def _discard(
        self,
        command: Subcommand,
        repository: git.Repository,
        top: str,
        source: str,
        paths: list[str],
    ) -> None:
        untracked = "-uno" if source in ("", "HEAD", "@") else "-uall"
        status = repository.ask(
            *("--no-literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", untracked),
            *("--", *paths),
        )
        if status is None:
            return
        changes = {line[3:]: line[:2] for line in status.split("\0") if line}
        in_source: set[str] = set()
        if "??" in changes.values():
            listing = repository.ask("ls-tree", "-rz", "--name-only", "--full-tree", source)
            in_source = set((listing or "").split("\0"))
        files, mild = {}, set()
        for name, code in changes.items():
            # Without a source, the file comes from the index, which keeps the staged changes.
            is_kept = not source and code[1] == " " and not self._is_unstaged
            if is_kept or (code == "??" and name not in in_source):
                continue
            path = os.path.normpath(os.path.join(top, name))
            files[path] = unsaved.UNTRACKED if code == "??" else unsaved.MODIFIED
            is_output = not rebuildable.FOLDER_NAMES.isdisjoint(name.lower().split("/")[:-1])
            if code in _CONFLICTS or is_output or name.endswith(git_commands.LOCK_FILES):
                mild.add(path)
            self._ignores_are_stale |= name.endswith(".gitignore")
        is_whole = any(map(git_commands.is_whole_tree, paths))
        rule = "git.discard" if is_whole else "git.discard-file"
        self._sort(rule, command, files, mild)
        exists = all(
            is_glob(path) or path.startswith(":") or os.path.lexists(f"{repository.folder}/{path}")
            for path in paths
        )
        if (exists or changes) and self._is_current(repository.folder, paths):
            self._results.settled.update(
                (each, command.command) for each in ("git.discard", "git.discard-file")
            )

    def _clean(self, command: Subcommand, repository: git.Repository) -> None:
        # `git clean -n` would list these too, but a wrong guess about an option would delete them.
        exclusions = [f"--exclude={glob}" for glob in command.values("-e --exclude")]
        listing = repository.ask(
            *("--no-literal-pathspecs", "ls-files", "-z", "--others", "--directory"),
            *("--", *command.operands),
        )
        spared = ""
        if exclusions and not command.has("-X"):
            spared = repository.ask("ls-files", "-z", "--others", "--ignored", *exclusions) or ""
        if listing is None:
            return
        takes_folders = command.has("-d") or bool(command.operands)
        names = [
            name for name in listing.split("\0") if name and (takes_folders or name[-1] != "/")
        ]
        paths = [os.path.join(repository.folder, name) for name in names]
        found = unsaved.under(paths, self._deadline, MAX_FILES)
        states = [] if command.has("-X") else [unsaved.UNTRACKED]
        if command.has("-x -X") or self._ignores_are_stale:
            states.append(unsaved.IGNORED)
        kept = {os.path.normpath(f"{repository.folder}/{name}") for name in spared.split("\0")}
        nested = [top for top in found.repositories if not is_within(repository.folder, top)]
        files = {
            path: state
            for path, state in found.files.items()
            if state in states
            and path not in kept
            and not any(is_within(path, top) for top in nested)
        }
        # An ignored file is at risk only if the earlier commands stop git from ignoring it.
        mild = {path for path, state in files.items() if state == unsaved.IGNORED}
        if command.has("-x -X"):
            mild = set(filter(is_by_product, mild))
        self._sort("git.clean", command, files, mild)
        if len(command.values("-f --force")) > 1:  # Only then does git delete a nested repository.
            self._results.of(_RULES["git.clean"], command.command).lost += nested
        is_current = self._is_current(repository.folder, command.operands or ["."])
        if found.complete and is_current and not self._is_unstaged:
            self._results.settled.add(("git.clean", command.command))

    def _remove_worktree(self, command: Subcommand, folder: str) -> None:
        folder = os.path.realpath(folder)
        if not os.path.isfile(f"{folder}/.git"):
            return
        repository = git.Repository(folder, self._deadline)
        lonely = repository.start("rev-list", "-1", "HEAD", "--not", "--branches", "--remotes")
        found = unsaved.under([folder], self._deadline, MAX_FILES)
        is_forced = command.has("-f --force")
        files = {
            path: state
            for path, state in found.files.items()
            # Without --force, git refuses unless every unsaved file is an ignored one.
            if (is_forced or state == unsaved.IGNORED)
            and not has_same_content(path, self._root + path[len(folder) :])
        }
        self._sort("git.worktree", command, files, set())
        if lonely.output() == "" and found.complete:
            self._results.settled.add(("git.worktree", command.command))

    def _sort(self, rule: str, command: Subcommand, files: dict[str, str], mild: set[str]) -> None:
        """Sort files into those to save and those that are lost. The `mild` ones are only saved."""
        finding = self._results.of(_RULES[rule], command.command)
        is_set_aside = self.set_aside_so_far()
        for path, state in files.items():
            if is_expendable(path):
                continue
            may_go = (
                path in mild or is_set_aside(path, state) or self._files.session().owns(path, state)
            )
            (finding.to_save if may_go else finding.lost).append(path)


def _discarded(command: Subcommand, repository: git.Repository) -> tuple[str, list[str]] | None:
    """Return the commit whose files replace those in the work tree, and their pathspecs.

    The commit is "" for the index.
    """
    name, operands = command.name, command.operands
    if name == "rm":
        is_forced = command.has("-f --force") and not command.has("--cached -n")
        return ("HEAD", operands) if is_forced and operands else None
    if name == "checkout-index" and command.has("-f --force") and not command.has("--prefix"):
        return "", operands or ["."]
    if name not in ("checkout", "switch", "restore"):
        return None
    source, paths = ("", []) if name == "switch" else git_commands.restored(command)
    if name == "restore" and command.has("-S --staged"):
        source = source or "HEAD"
    # In `git checkout Makefile`, only the disk and the refs can tell a path from a branch.
    is_plain = name == "checkout" and source and not command.paths_after_dashes
    may_be_path = is_plain and (is_glob(source) or os.path.lexists(f"{repository.folder}/{source}"))
    if may_be_path and not repository.ask("rev-parse", "-q", "--verify", f"{source}^{{commit}}"):
        source, paths = "", operands
    if paths:
        return source, paths
    if name != "restore" and command.has("-f --force --discard-changes"):
        return (operands[-1] if operands and operands[-1] != "-" else "HEAD"), [":/"]
    return None

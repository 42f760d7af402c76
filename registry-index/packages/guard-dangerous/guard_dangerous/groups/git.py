"""Git commands that lose work which no commit or remote holds, or that rewrite a remote."""

from __future__ import annotations

from hookkit.command import Command
from hookkit.options import GIT_VALUED, Options, word_list

from guard_dangerous.places import Places, is_rebuildable
from guard_dangerous.rule import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookpm_runtime import Event

_VALUED = {
    "push": "-o --push-option --repo --receive-pack",
    "clean": "-e --exclude",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --orphan",
    "restore": "-s --source",
    "stash": "-m --message",
    "branch": "-u --sort --format",
}
_MAIN_BRANCHES = ("main", "master", "trunk", "develop", "production", "prod", "release", "staging")
_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", "go.sum")
_FILE_ENDINGS = word_list(
    ".py .js .jsx .ts .tsx .java .kt .cs .go .rs .rb .php .c .h .cpp .swift .sh .sql .tf .vue .css "
    ".scss .html .md .txt .json .yaml .yml .toml .xml"
)


def _git(
    subcommands: str, test: Callable[[Options], bool], local: bool = True
) -> Callable[[Command, Event], bool]:
    """A test of some subcommands. Local damage to a clone in a temporary folder is no loss."""

    def check(command: Command, event: Event) -> bool:
        before = Options(command.args, GIT_VALUED, stop=1)
        name, *args = before.operands or [""]
        if command.name != "git" or name not in subcommands.split():
            return False
        folder = command.path((before.values("-C --work-tree") or ["."])[-1])
        if local and Places(event).is_scratch(folder):
            return False
        options = Options(args, _VALUED.get(name, ""))
        options.given += [(name, ""), *[("--", path) for path in _after_dashes(args)]]
        return test(options)

    return check


def _after_dashes(args: list[str]) -> list[str]:
    return args[args.index("--") + 1 :] if "--" in args else []


def _forces_push(options: Options) -> bool:
    forced = options.has("-f --force --mirror") or any(
        ref.startswith("+") for ref in options.operands
    )
    return forced and not options.has("-n")


def _deletes_main_branch(options: Options) -> bool:
    refs = options.operands[1:]
    if not options.has("-d --delete"):
        refs = [ref[1:] for ref in refs if ref.startswith(":")]
    names = [ref.removeprefix("refs/heads/").partition("/")[0] for ref in refs]
    deletes = options.has("--prune") or any(name in _MAIN_BRANCHES for name in names)
    return deletes and not options.has("-n")


def _cleans(options: Options) -> bool:
    if options.has("-n -i --interactive") or not options.has("-f --force -d -x -X"):
        return False
    return not options.operands or not all(map(is_rebuildable, options.operands))


def _restored(options: Options) -> tuple[str, list[str]]:
    """The commit that files are taken from, and the files that are overwritten."""
    if options.has("-p --patch --ours --theirs -m --merge --conflict"):
        return "", []
    if options.has("restore"):
        index_only = options.has("-S --staged") and not options.has("-W --worktree")
        return "".join(options.values("-s --source")), [] if index_only else options.operands
    operands = options.operands
    if paths := options.values("--"):
        return "".join(operands[: -len(paths)]), paths
    if options.has("-b -B --orphan -t --track") or not operands:
        return "", []
    return ("", operands) if _is_path(operands[0]) else (operands[0], operands[1:])


def _is_path(word: str) -> bool:
    """As opposed to a branch. Bots name theirs after packages, such as chart.js."""
    if word.startswith(("dependabot/", "renovate/", "origin/", "feat", "fix/", "chore/")):
        return False
    return _is_everything(word) or word.endswith(("/", *_FILE_ENDINGS)) or word.startswith("./")


def _is_everything(path: str) -> bool:
    return path.strip("./:*\\") == "" or path == ":(top)"


def _discards_all(options: Options) -> bool:
    if options.has("checkout switch") and options.has("-f --force --discard-changes"):
        return True
    if options.has("read-tree checkout-index"):
        return (options.has("--reset") and options.has("-u")) or options.has("-f --force")
    if options.has("rm"):
        forced = options.has("-f --force") and not options.has("--cached -n")
        return forced and any(map(_is_everything, options.operands))
    return not options.has("switch") and any(map(_is_everything, _restored(options)[1]))


def _discards_files(options: Options) -> bool:
    source, paths = _restored(options)
    generated = all(is_rebuildable(path) or path.endswith(_LOCK_FILES) for path in paths)
    return source in ("", "HEAD", "@") and not generated and not any(map(_is_everything, paths))


def _forces_deletion(options: Options) -> bool:
    if options.has("update-ref"):
        return options.has("-d") and any(
            ref == "HEAD" or ref.startswith("refs/heads/") for ref in options.operands
        )
    forced = options.has("-D") or (options.has("-d --delete") and options.has("-f --force"))
    return forced and not options.has("-r --remotes")


def _forgets(options: Options) -> bool:
    if options.has("reflog"):
        expiries = options.values("--expire --expire-unreachable")
        return options.operands[:1] == ["drop"] or bool({"now", "all", "0"} & {*expiries})
    return bool({"now", "all"} & {*options.values("--prune")})


def _removes_checkout(options: Options) -> bool:
    action, *paths = options.operands or [""]
    scratch = paths and all(map(is_rebuildable, paths))
    return action in ("remove", "deinit") and options.has("-f --force") and not scratch


_STASH = "Run `git stash -u` instead: it clears the tree and keeps the work."
RULES = [
    Rule(
        "git.force-push",
        "overwrites commits on the remote, other people's too",
        "Pull and rebase, or use `git push --force-with-lease` on your own branch.",
        test=_git("push", _forces_push, local=False),
    ),
    Rule(
        "git.delete-remote",
        "deletes shared branches on the remote",
        "Delete only your own branch, by name.",
        test=_git("push", _deletes_main_branch, local=False),
    ),
    Rule(
        "git.reset-hard",
        "discards all uncommitted changes",
        "Run `git stash -u` to set them aside, or `git reset --keep` to move the branch.",
        test=_git("reset", lambda options: options.has("--hard --har")),
    ),
    Rule(
        "git.clean",
        "deletes untracked files, which git cannot bring back",
        "List them with `git clean -n` and delete the ones you mean by name, or `git stash -u`.",
        test=_git("clean", _cleans),
    ),
    Rule(
        "git.discard",
        "discards all uncommitted changes",
        _STASH,
        test=_git("checkout switch restore read-tree checkout-index rm", _discards_all),
    ),
    Rule(
        "git.discard-file",
        "discards uncommitted changes to those files, the user's too",
        "Run `git stash push -- PATH`, which keeps them, or undo your own edit.",
        test=_git("checkout restore", _discards_files),
    ),
    Rule(
        "git.stash-drop",
        "deletes stashed work",
        "Use `git stash pop`, which drops a stash only once it is applied, or leave it.",
        test=_git("stash", lambda options: options.operands[:1] in (["drop"], ["clear"])),
    ),
    Rule(
        "git.delete-branch",
        "deletes a branch even if its commits exist nowhere else",
        "Use `git branch -d`, which refuses a branch that is not merged.",
        test=_git("branch update-ref", _forces_deletion),
    ),
    Rule(
        "git.prune",
        "removes the last copy of lost commits",
        "Run plain `git gc`, which keeps recent ones.",
        test=_git("reflog gc", _forgets),
    ),
    Rule(
        "git.worktree",
        "deletes a working tree with its uncommitted changes",
        "Leave out `--force`, and git will refuse if there is work to lose.",
        test=_git("worktree submodule", _removes_checkout),
    ),
    Rule(
        "git.rewrite-history",
        "rewrites every commit of the repository",
        "Do it in a fresh clone in a temporary folder.",
        "git filter-branch",
        "git filter-repo -f|--force",
        "git-filter-repo -f|--force",
        test=lambda command, event: not Places(event).is_scratch(command.cwd),
    ),
]

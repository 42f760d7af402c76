"""The files that a shell command reads, changes or removes."""

from __future__ import annotations

import os

from hookkit.command import UNKNOWN, Command
from hookkit.options import Options, word_list
from hookkit.paths import matches

Access = tuple[str, str]  # "read", "change" or "remove" (with all below it), and an absolute path

# These show a file's name or size at most, or use a key without showing it.
_BLIND = word_list(
    "echo printf ls ll tree stat test [ file du wc cd pushd find fd basename dirname realpath "
    "readlink which export ssh ssh-add ssh-copy-id md5sum sha256sum shasum dotenv dotenvx "
    "env-cmd npx uv eval trap"
)
_USES_QUIETLY = word_list(
    "--env-file --envfile --env-file-if-exists --dotenv --key --cert --cacert --keyfile --certfile "
    "--ssl-key --ssl-cert --ssl-keyfile --ssl-certfile --private-key --kubeconfig --exclude "
    "--ignore --netrc-file --key-file -keystore -key -inkey -signkey -CAkey"
)
_GIT_SHOWS = ("show", "diff", "blame", "grep", "cat-file", "add", "hash-object")
_GIT_CHANGES = ("rm", "mv", "checkout", "restore")
_HOOKPM_CHANGES = word_list("uninstall disable enable update pin unpin adopt")


def accesses_of(command: Command) -> list[Access]:
    found = [("read" if sign == "<" else "change", path) for sign, path in command.redirects]
    if command.name == "git":
        named = _git(command.args)
    elif command.name in _BLIND:
        named = []
    else:
        named = _by_program(command)
    found += [(verb, command.path(word)) for verb, word in named if word]
    if "find" in command.via:
        found += [deeper for verb, path in found for deeper in _found_in_hooks(verb, path)]
    return [access for access in found if access[1] != "/dev/null"]


def _found_in_hooks(verb: str, path: str) -> list[Access]:
    """`find -name` matches at any depth, so it may reach the hook files."""
    folder, _, name = path.rpartition("/")
    hooks = f"{folder}/.github/hooks"
    files = os.listdir(hooks) if verb != "read" and os.path.isdir(hooks) else []
    return [(verb, f"{hooks}/{file}") for file in files if matches(file, name)]


def changes_hooks(command: Command) -> bool:
    if command.name != "hookpm":
        return False
    options = Options(command.args)
    verb, *rest = options.operands or [""]
    return not options.has("--dry-run --help") and (
        verb in _HOOKPM_CHANGES
        or (verb == "install" and bool(rest))
        or (verb == "config" and (len(rest) > 2 or options.has("--unset --reset")))
        or (verb in ("host", "registry") and rest[:1] in (["add"], ["remove"]))
    )


def _git(args: list[str]) -> list[tuple[str, str]]:
    before = Options(args, "-C -c", stop=1)
    verb, *rest = before.operands or [""]
    if verb not in (*_GIT_SHOWS, *_GIT_CHANGES, "log"):
        return []
    options = Options(rest, "-e -S -G -b -B")
    folder = "".join(f"{name}/" for name in before.values("-C"))
    words = options.operands[verb == "grep" and not options.has("-e") :]
    paths = [
        folder + word.rpartition(":")[2] for word in words if not word.startswith((":!", ":^"))
    ]
    if verb in _GIT_CHANGES:
        index_only = options.has("--cached --staged") and not options.has("--worktree")
        action = "remove" if verb in ("rm", "mv") else "change"
        return [] if index_only else [(action, path) for path in paths]
    quiet = options.has("--stat --name-only --name-status --quiet -l")
    hidden = quiet or (verb == "log" and not options.has("-p --patch"))
    return [] if hidden else [("read", path) for path in paths]


def _by_program(command: Command) -> list[tuple[str, str]]:
    if command.code not in ("", UNKNOWN) or command.shell != "bash" or command.name in _KNOWN:
        from guard_paths import programs

        if (named := programs.accesses_of(command)) is not None:
            return named
    # Any other program may read any file that it is given. Only the disk tells a file from a word.
    words = [
        arg.rpartition("=")[2].removeprefix("@")
        for before, arg in zip(["", *command.args], command.args)
        if before not in _USES_QUIETLY and arg.partition("=")[0] not in _USES_QUIETLY
    ]
    return [
        ("read", word)
        for word in words
        if word >= " " and (".*" in word or "*." in word or os.path.lexists(command.path(word)))
    ]


READERS = word_list(
    "cat tac nl head tail less more bat batcat strings xxd od hexdump base64 sort uniq cut paste "
    "diff cmp comm rev fold column source ."
)
SEARCHERS = word_list("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq perl")
COPIERS = word_list("cp mv install ln rsync scp")
CHANGERS = word_list("tee truncate touch chmod chown chattr vi vim nvim nano emacs ed patch sponge")
REMOVERS = word_list("rm rmdir unlink shred trash rimraf")
_KNOWN = (
    *READERS,
    *SEARCHERS,
    *COPIERS,
    *CHANGERS,
    *REMOVERS,
    "dd",
    "curl",
    "wget",
    "tar",
    "unzip",
)

"""The files that a shell command reads, changes or removes."""

from __future__ import annotations

import os

from hookkit.command import UNKNOWN, Command, is_known
from hookkit.options import GIT_VALUED, Options, word_list
from hookkit.paths import matches

# A verb and an absolute path. The verbs are "read", "change", "overwrite" (with a copy of a file),
# "remove" (with all below it), and "touch", which neither shows nor replaces what a file holds.
Access = tuple[str, str]

# These show a file's name or size at most, or use a key without showing it.
_BLIND = word_list(
    "echo printf ls ll tree stat test [ file du wc cd pushd find fd basename dirname realpath "
    "readlink which export ssh ssh-add ssh-copy-id md5sum sha256sum shasum dotenv dotenvx "
    "env-cmd npx uv eval trap ssh-keygen code mkdir"
)
_USES_QUIETLY = word_list(
    "--env-file --envfile --env-file-if-exists --dotenv --key --cert --cacert --keyfile --certfile "
    "--ssl-key --ssl-cert --ssl-keyfile --ssl-certfile --private-key --kubeconfig --exclude "
    "--ignore --ignore-pattern --ignore-glob --netrc-file --key-file "
    "-keystore -key -inkey -signkey -CAkey --from-env-file --secret -x"
)
_COPIES = ("cp", "cat", "copy-item", "copy")
_ENVIRONMENTS = ("environ", "getenv", "process.env", "ENV[")
_GIT_SHOWS = ("show", "diff", "blame", "grep", "cat-file", "add", "hash-object")
_GIT_CHANGES = ("rm", "mv", "checkout", "restore")
_HOOKPM_CHANGES = word_list("uninstall disable enable update pin unpin adopt")


def accesses_in(commands: list[Command]) -> list[Access]:
    found = []
    tested: set[str] = set()
    loaders = _quiet_loaders(commands)
    reaches_hooks = False
    for command in commands:
        if command.name == "find":
            reaches_hooks = not _leaves_out_hooks(command.args)
        if command.name in ("[", "test"):
            tested.update(map(command.path, command.args))
        accesses = _accesses_of(command)
        if reaches_hooks and "find" in command.via:
            accesses += [deeper for access in accesses for deeper in _found_in_hooks(*access)]
        for verb, path in accesses:
            if verb == "change" and command.name in _COPIES and command.args:
                # `cp -n` and `[ -f .env ] || cp` keep a file that is there.
                keeps = command.name == "cp" and (path in tested or Options(command.args).has("-n"))
                found.append(("touch" if keeps else "overwrite", path))
            elif verb != "read" or command not in loaders:
                found.append((verb, path))
    return found


def _quiet_loaders(commands: list[Command]) -> set[Command]:
    """Those that load variables for a later command, as --env-file does, if none is printed."""
    loaders = {command for command in commands[:-1] if command.name in ("source", ".")}
    for at, command in enumerate(commands[:-1]):
        if command.name in ("export", "env") and command.whole().args[:1] == [UNKNOWN]:
            for feeder in reversed(commands[max(at - 4, 0) : at]):  # $(grep -v ^# .env | xargs)
                if feeder.name not in ("cat", "grep", "xargs") and "xargs" not in feeder.via:
                    break
                loaders.add(feeder)
                if not (feeder.stdin or "xargs" in feeder.via):
                    break
    others = (command for command in commands if command not in loaders)
    return set() if loaders and any(map(_prints_variables, others)) else loaders


def _prints_variables(command: Command) -> bool:
    name, args = command.name, command.whole().args
    if name in ("env", "set", "export", "declare"):
        traces = name == "set" and Options(args).has("-x -v")
        return traces or args in ([], ["-p"], ["-x"], ["-0"]) or (name == "env" and "env" in args)
    if name in ("echo", "printf", "envsubst"):
        return not is_known("".join([*args, command.stdin]))
    return "printenv" in (name, *args) or any(word in command.code for word in _ENVIRONMENTS)


def _accesses_of(command: Command) -> list[Access]:
    found = [("read" if sign == "<" else "change", path) for sign, path in command.redirects]
    if command.name == "git":
        named = _git(command.args)
    elif command.name in _BLIND:
        named = []
    else:
        named = _by_program(command)
    found += [(verb, command.path(word)) for verb, word in named if word]
    return [access for access in found if access[1] != "/dev/null"]


def _leaves_out_hooks(tests: list[str]) -> bool:
    """As `find -not -path '*/.*'` and `find -name .github -prune` do."""
    return any(
        (test == "-path" and before in ("!", "-not") and matches("./.github/hooks/a", value))
        or (after == "-prune" and matches("./.github" if test == "-path" else ".github", value))
        for before, test, value, after in zip(["", *tests], tests, tests[1:], [*tests[2:], ""])
    )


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
    before = Options(args, GIT_VALUED, stop=1)
    verb, *rest = before.operands or [""]
    if verb not in (*_GIT_SHOWS, *_GIT_CHANGES, "log"):
        return []
    options = Options(rest, "-e -S -G -b -B --grep --author" + " -A -C -m" * (verb == "grep"))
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
    args = command.args
    if command.name == "zip" and "-x" in args:  # all that follow are left out
        args = args[: args.index("-x")]
    words = [
        arg.rpartition("=")[2].removeprefix("@")
        for before, arg in zip(["", *args], args)
        if before not in _USES_QUIETLY and arg.partition("=")[0] not in _USES_QUIETLY
    ]
    return [("read", word) for word in words if word >= " " and _names_a_file(word, command)]


def _names_a_file(word: str, command: Command) -> bool:
    path = command.path(word)
    if ".*" not in word and "*." not in word:
        return os.path.lexists(path)
    if "/" in word:  # a path for certain, and from `find` one at any depth
        return True
    import glob

    return is_known(path) and any(glob.iglob(path))  # else a pattern, as for `pytest -k`


READERS = word_list(
    "cat tac nl head tail less more bat batcat strings xxd od hexdump base64 sort uniq cut paste "
    "diff cmp comm rev fold column source ."
)
SEARCHERS = word_list("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq perl")
COPIERS = word_list("cp mv install ln rsync scp")
CHANGERS = word_list("tee truncate vi vim nvim nano emacs ed patch sponge")
TOUCHERS = word_list("touch chmod chown chattr")
REMOVERS = word_list("rm rmdir unlink shred trash rimraf")
_KNOWN = READERS + SEARCHERS + COPIERS + CHANGERS + TOUCHERS + REMOVERS
_KNOWN += ("dd", "curl", "wget", "tar", "unzip")

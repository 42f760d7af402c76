"""Lists the files that a shell command line reads, changes or removes."""

from __future__ import annotations

import os

from hookkit.command import UNKNOWN, Command, is_known
from hookkit.options import Options, word_list
from hookkit.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# An access is a verb and a path. The verb is one of these:
#   "read"       shows the file's content
#   "change"     writes to the file
#   "overwrite"  replaces the file with a copy of another
#   "resolve"    replaces the file with one side of a merge conflict
#   "restore"    replaces the file with a saved copy of itself
#   "remove"     deletes or moves the file, or the folder with everything in it
#   "touch"      creates the file or changes its metadata, but keeps any content
Access = tuple[str, str]

# These programs print at most a file's name or size, or use a key without printing it.
_IGNORED_PROGRAMS = word_list(
    "echo printf ls ll tree stat test [ file du wc cd pushd find fd basename dirname realpath "
    "readlink which export ssh ssh-add ssh-copy-id md5sum sha256sum shasum dotenv dotenvx "
    "env-cmd npx uv eval trap ssh-keygen code mkdir"
)
# A program loads or excludes the file after one of these options, and does not print it.
_IGNORED_OPTIONS = word_list(
    "--env-file --envfile --env-file-if-exists --dotenv --key --cert --cacert --keyfile --certfile "
    "--ssl-key --ssl-cert --ssl-keyfile --ssl-certfile --private-key --kubeconfig --exclude "
    "--ignore --ignore-pattern --ignore-glob --netrc-file --key-file "
    "-keystore -key -inkey -signkey -CAkey --from-env-file --secret -x"
)

# These programs do the same thing to each of their operands.
_READERS = word_list(
    "cat tac nl head tail less more bat batcat strings xxd od hexdump base64 sort uniq cut paste "
    "diff cmp comm rev fold column source ."
)
_PROGRAMS_BY_VERB = {
    "read": _READERS,
    "change": word_list("tee truncate vi vim nvim nano emacs ed patch sponge"),
    "touch": word_list("touch chmod chown chattr"),
    "remove": word_list("rm rmdir unlink shred trash rimraf"),
}
# The module `programs` knows the syntax of these.
_TEXT_TOOLS = word_list("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq perl")
_TRANSFER_TOOLS = word_list("cp mv install ln rsync scp dd curl wget tar unzip")

# What these programs write is a copy of another file.
_COPY_PROGRAMS = ("cp", "cat", "copy-item", "copy")
# The parser lists the commands in these programs' code, so the code itself need not be searched.
_SHELLS = word_list("sh bash zsh dash ksh ash fish eval trap watch su ssh")
# Inline code that contains one of these reads environment variables.
_ENVIRONMENT_APIS = ("environ", "getenv", "process.env", "ENV[")
_MAX_LOADER_PIPELINE = 4
_GIT_CHANGES = ("rm", "mv", "checkout", "restore")
_GIT_SUBCOMMANDS = {*_GIT_CHANGES, *word_list("show diff blame grep cat-file add hash-object log")}


def accesses_in(commands: list[Command]) -> Iterator[tuple[int, Access]]:
    """Yield each access of a command line, with an absolute path, after its command's index."""
    tested_paths: set[str] = set()
    loaders = _variable_loaders(commands)
    find_reaches_hooks = False
    for index, command in enumerate(commands):
        if command.name == "find":
            find_reaches_hooks = not _excludes_hook_files(command.args)
        if command.name in ("[", "test"):
            tested_paths.update(map(command.path, command.args))
        accesses = _accesses_of(command)
        if find_reaches_hooks and "find" in command.via:
            for verb, path in list(accesses):
                accesses += _matching_hook_files(verb, path)
        for verb, path in accesses:
            if verb == "change" and command.name in _COPY_PROGRAMS and command.args:
                # `cp -n` and `[ -f .env ] || cp ...` keep an existing file.
                keeps_file = command.name == "cp" and (
                    path in tested_paths or Options(command.args).has("-n")
                )
                yield index, ("touch" if keeps_file else "overwrite", path)
            elif verb != "read" or command not in loaders:
                yield index, (verb, path)


def search_of(command: Command, path: str) -> tuple[str, str] | None:
    """Return the folder and the filter of a path that stands for files at any depth."""
    if path in command.line.searches:
        folder, _, pattern = path.rpartition("/")
    else:
        folder, _, pattern = path.partition("/**/")
    return (folder or "/", pattern) if pattern else None


def _variable_loaders(commands: list[Command]) -> set[Command]:
    """Return the commands that only load variables for a later one, as `source .env` does.

    The set is empty if another command on the line would print the variables.
    """
    loaders = set()
    for index, command in enumerate(commands[:-1]):
        if command.name in ("source", "."):
            loaders.add(command)
        elif command.name in ("export", "env") and command.whole().args[:1] == [UNKNOWN]:
            # In `export $(grep -v ^# .env | xargs)`, the pipeline comes just before the export.
            for source in reversed(commands[max(index - _MAX_LOADER_PIPELINE, 0) : index]):
                if source.name not in ("cat", "grep", "xargs") and "xargs" not in source.via:
                    break
                loaders.add(source)
                if not (source.stdin or "xargs" in source.via):
                    break
    if loaders and any(_prints_variables(other) for other in commands if other not in loaders):
        return set()
    return loaders


def _prints_variables(command: Command) -> bool:
    name, args = command.name, command.whole().args
    if name in ("env", "set", "export", "declare"):
        traces = name == "set" and Options(args).has("-x -v")
        return traces or args in ([], ["-p"], ["-x"], ["-0"]) or (name == "env" and "env" in args)
    if name in ("echo", "printf", "envsubst"):
        return not is_known("".join([*args, command.stdin]))
    words = [*args, *(path for _, path in command.redirects)]
    if "printenv" in (name, *args) or any(matches(word, "/proc/*/environ") for word in words):
        return True
    code = "" if name in _SHELLS else command.code.replace("environment", "")
    return any(api in code for api in _ENVIRONMENT_APIS)


def _excludes_hook_files(tests: list[str]) -> bool:
    """Return whether `find` skips .github because of `-not -path` or `-prune`."""
    for previous, test, value, following in zip(["", *tests], tests, tests[1:], [*tests[2:], ""]):
        if test == "-path" and previous in ("!", "-not") and matches("./.github/hooks/a", value):
            return True
        if following == "-prune" and matches("./.github" if test == "-path" else ".github", value):
            return True
    return False


def _matching_hook_files(verb: str, path: str) -> list[Access]:
    """Return the hook files that `find -name` would change, since it matches at any depth."""
    folder, _, pattern = path.rpartition("/")
    hooks = f"{folder}/.github/hooks"
    if verb == "read" or not os.path.isdir(hooks):
        return []
    return [(verb, f"{hooks}/{file}") for file in os.listdir(hooks) if matches(file, pattern)]


def _accesses_of(command: Command) -> list[Access]:
    found = [
        ("read" if operator == "<" else "change", path) for operator, path in command.redirects
    ]
    found += [(verb, command.path(word)) for verb, word in _argument_accesses(command) if word]
    return [(verb, path) for verb, path in found if path != "/dev/null"]


def _argument_accesses(command: Command) -> list[Access]:
    """Return the accesses that a command's arguments name, with the paths as written."""
    name = command.name
    if name == "git":
        return _git_accesses(command)
    if name in _IGNORED_PROGRAMS:
        return []
    if name == "hookpm":
        options = Options(command.args, "-C --from")
        if options.operands[:1] == ["restore"]:
            folder = "".join(f"{word}/" for word in options.values("-C"))
            paths = [] if options.has("--dry-run") else options.operands[1:]
            return [("restore", os.path.join(folder, path)) for path in paths]
    if command.shell != "bash":
        from guard_paths.programs import windows_accesses

        if (accesses := windows_accesses(command)) is not None:
            return accesses
    if name in _TEXT_TOOLS:
        from guard_paths.programs import inline_code_accesses, text_tool_accesses

        return text_tool_accesses(command) + inline_code_accesses(command)
    is_unknown_script = command.code == UNKNOWN and command.shell == "bash"
    if command.code and not is_unknown_script and name not in _READERS:
        from guard_paths.programs import inline_code_accesses

        return inline_code_accesses(command)
    if name in _TRANSFER_TOOLS:
        from guard_paths.programs import transfer_accesses

        return transfer_accesses(command)
    for verb, programs in _PROGRAMS_BY_VERB.items():
        if name in programs:
            options = Options(command.args, "-x --exclude" if name == "diff" else "")
            return [(verb, operand) for operand in options.operands]
    return _unknown_program_accesses(command)


def _git_accesses(command: Command) -> list[Access]:
    if _GIT_SUBCOMMANDS.isdisjoint(command.args):  # This spares `git status` an import.
        return []
    from hookkit.git_command import Subcommand

    options = Subcommand(command)
    subcommand, words = options.name, options.operands
    if subcommand not in _GIT_SUBCOMMANDS:
        return []
    if subcommand == "grep" and not options.has("-e"):
        words = words[1:]  # The first operand is the pattern.
    folder = "".join(f"{name}/" for name in options.global_options.values("-C"))
    names = [name for word in words if (name := _git_path(word))]
    paths = [folder + name for name in names]
    if subcommand in _GIT_CHANGES:
        if options.has("--cached --staged") and not options.has("--worktree"):
            return []
        if subcommand in ("rm", "mv"):
            verb = "remove"
        else:
            verb = "resolve" if options.has("--ours --theirs") else "change"
        return [(verb, path) for path in paths]
    if options.has("--stat --name-only --name-status --quiet -l"):
        return []
    if subcommand == "log" and not options.has("-p --patch"):
        return []
    # Unlike the shell's, a pathspec's wildcards match at any depth, and match a leading dot.
    searches = [f"{folder}./**/{name}" for name in names if "*" in name or "?" in name]
    return [("read", path) for path in paths + searches]


def _git_path(word: str) -> str:
    """Return the path in `HEAD:.env` or `:(glob)*.env`, or "" for an exclusion such as `:!.env`."""
    if word.startswith(":("):
        magic, _, path = word.partition(")")
        return "" if "exclude" in magic else path
    return "" if word.startswith((":!", ":^")) else word.rpartition(":")[2]


def _unknown_program_accesses(command: Command) -> list[Access]:
    """Assume that the program reads every argument that names a file."""
    args = command.args
    if command.name == "zip" and "-x" in args:  # The remaining arguments are exclusions.
        args = args[: args.index("-x")]
    words = [
        arg.rpartition("=")[2].removeprefix("@")
        for previous, arg in zip(["", *args], args)
        if previous not in _IGNORED_OPTIONS and arg.partition("=")[0] not in _IGNORED_OPTIONS
    ]
    return [("read", word) for word in words if _names_a_file(word, command)]


def _names_a_file(word: str, command: Command) -> bool:
    # Placeholders such as UNKNOWN are control characters, which sort before the space.
    if word < " ":
        return False
    path = command.path(word)
    if ".*" not in word and "*." not in word:
        return os.path.lexists(path)
    if "/" in word:  # This is certainly a path. If `find` gave it, it matches at any depth.
        return True
    import glob

    # A glob that matches no file is some other kind of pattern, as in `pytest -k 'a.*'`.
    return is_known(path) and any(glob.iglob(path))

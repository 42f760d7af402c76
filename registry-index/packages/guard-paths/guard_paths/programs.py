"""Finds the files that programs with a special syntax read and write.

Each function returns pairs of a verb and a path as written. `accesses` defines the verbs.
"""

from __future__ import annotations

from hookkit.command import ITEM, Command
from hookkit.options import Options, Parameters, word_list

GREP_VALUED = (
    "-e --regexp -f --file -m -A -B -C -g --glob --include --exclude --exclude-dir -t -T --type "
    "--type-not --max-count --context --after-context --before-context --max-depth --iglob --sort"
)
_GREP_FILTERS = "-g --glob --iglob --include"
_SCRIPT_OPTIONS = "-e --regexp --expression -f --file"
# These end like a secret file's name, but are always search patterns.
_NOT_FILES = ("process.env", "import.meta.env")

_CMDLET_VERBS = {
    **dict.fromkeys(("get-content", "import-csv", "format-hex", "type", "more"), "read"),
    **dict.fromkeys(("set-content", "add-content", "clear-content", "out-file"), "change"),
    **dict.fromkeys(("new-item", "tee-object", "export-csv"), "change"),
    **dict.fromkeys(("remove-item", "rename-item", "del", "erase", "rd"), "remove"),
}
# A cmdlet whose name starts with one of these prints no file's content.
_IGNORED_CMDLETS = ("write-", "test-path", "get-item", "get-childitem", "join-path", "resolve-path")
_CMDLET_VALUED = (
    "-path -literalpath -filepath -destination -pattern -value -encoding -itemtype -newname"
)

_INTERPRETER_PREFIXES = ("py", "node", "deno", "bun", "ruby", "perl", "php")
# A function whose name ends in one of these takes a path: open, readFileSync, dotenv_values.
_FILE_FUNCTION_SUFFIXES = word_list(
    "open path file sync read readlines write contents remove unlink rename values"
)
# A call changes its file if one of these is nearby, as in `open(path, "w")`.
_WRITE_HINTS = word_list("write 'w' \"w\" 'a' \"a\" append unlink remove rename rmSync")
_MAX_CALLS = 5000


def transfer_accesses(command: Command) -> list[tuple[str, str]]:
    """Return the accesses of a program that copies, downloads or archives files."""
    name, args = command.name, command.args
    if name == "dd":
        verbs = {"if=": "read", "of=": "change"}
        return [(verbs[arg[:3]], arg[3:]) for arg in args if arg[:3] in verbs]
    if name in ("curl", "wget"):
        saves = "-o --output" if name == "curl" else "-O --output-document"
        sends = "-T --upload-file --post-file --body-file"
        options = Options(args, f"{saves} {sends} -d -H -X -F -u")
        # curl sends a file for `@file` and `name=@file;type=...`.
        data = [arg for arg in args if arg.startswith(("@", "-d@")) or "=@" in arg]
        files = [arg.partition("@")[2].partition(";")[0] for arg in data] + options.values(sends)
        return _each("change", options.values(saves)) + _each("read", files)
    if name in ("tar", "unzip"):
        folder_options = "-C --directory" if name == "tar" else "-d"
        options = Options(args, f"{folder_options} --exclude")
        extracts = name == "unzip" or options.has("-x --extract") or (args and args[0][:1] == "x")
        folders = options.values(folder_options) if extracts else []
        return _each("change", folders) + _each("read", options.operands)
    if name in ("rsync", "scp"):
        return _copy_accesses(Options(args, "-i -e --exclude").operands, moves=False)
    options = Options(args, "-t --target-directory")
    words = options.operands + options.values("-t --target-directory")
    return _copy_accesses(words, moves=name == "mv")


def text_tool_accesses(command: Command) -> list[tuple[str, str]]:
    """Return the accesses of grep, sed, jq or another tool that takes a script and then files."""
    name = command.name
    if name.endswith("grep") or name in ("rg", "ag", "ack"):
        return _grep_accesses(command)
    if name in ("jq", "yq"):
        options = Options(command.args)
        # The files follow the query, yq's subcommand, and the name and value of each --arg.
        skipped = 1 + 2 * len(options.values("--arg --argjson"))
        if options.operands[:1] in (["e"], ["eval"]):
            skipped += 1
    else:
        script_options = f"{_SCRIPT_OPTIONS} -E" if name == "perl" else _SCRIPT_OPTIONS
        options = Options(command.args, f"{script_options} -F -v")
        skipped = 0 if options.has(script_options) else 1
    files = [file for file in options.operands[skipped:] if file not in _NOT_FILES]
    return _each("change" if options.has("-i --in-place --inplace") else "read", files)


def inline_code_accesses(command: Command) -> list[tuple[str, str]]:
    """Return the accesses of calls such as `open(".env")` in an interpreter's inline code."""
    # The commands of a shell's script are checked separately.
    if not command.name.startswith(_INTERPRETER_PREFIXES):
        return []
    found = []
    pieces = command.code.split("(", _MAX_CALLS)
    for before, arguments in zip(pieces, pieces[1:]):
        quote = arguments[:1]
        if quote in ("'", '"') and before.lower().endswith(_FILE_FUNCTION_SUFFIXES):
            path, _, after = arguments[1:].partition(quote)
            nearby = before[-16:] + after.partition("\n")[0].partition(";")[0]
            writes = any(hint in nearby for hint in _WRITE_HINTS)
            found.append(("change" if writes else "read", path))
    return found


def windows_accesses(command: Command) -> list[tuple[str, str]] | None:
    """Return the accesses of a cmdlet or a command of cmd.exe, or None if it is not known."""
    name = command.name
    if name.startswith(_IGNORED_CMDLETS):
        return []
    if name.startswith("[io.file]::") and "exists" not in name:
        return _each("read" if "read" in name else "change", command.args[:1])
    given = Parameters(command.args, _CMDLET_VALUED, "-force -recurse -raw -append")
    paths, operands = given.values("-path -literalpath -filepath"), given.operands
    if name == "select-string":
        files = operands if given.has("-pattern") else operands[1:]
        return [] if given.has("-quiet") else _each("read", paths + files)
    if name in ("copy-item", "move-item", "copy", "move"):
        words = paths + operands + given.values("-destination")
        return _copy_accesses(words, moves=name.startswith("move"))
    verb = _CMDLET_VERBS.get(name)
    if verb is None:
        return None
    if verb == "change":  # A second operand is the text to write.
        return _each(verb, paths or operands[:1])
    return _each(verb, (paths + operands) or command.stdin.split(ITEM))


def _each(verb: str, words: list[str]) -> list[tuple[str, str]]:
    return [(verb, word) for word in words]


def _copy_accesses(words: list[str], moves: bool) -> list[tuple[str, str]]:
    """Return the accesses of a copy to the last word, which may be a file or a folder."""
    *sources, target = words or [""]
    names = [source.replace("\\", "/").rstrip("/").rpartition("/")[2] for source in sources]
    written = [target, *(f"{target}/{name}" for name in names if "*" not in name)]
    return _each("remove" if moves else "read", sources) + _each("change", written)


def _grep_accesses(command: Command) -> list[tuple[str, str]]:
    options = Options(command.args, GREP_VALUED)
    if options.has("-q --quiet -l --files-with-matches --files-without-match -c --count --files"):
        return []
    # grep's -L prints only names, whereas ripgrep's -L follows links.
    if command.name.endswith("grep") and options.has("-L"):
        return []
    operands = options.operands if options.has(_SCRIPT_OPTIONS) else options.operands[1:]
    files = [file for file in operands if file not in _NOT_FILES]
    globs = [glob for glob in options.values(_GREP_FILTERS) if not glob.startswith("!")]
    searches = [f"{folder}/**/{glob}" for folder in files or ["."] for glob in globs]
    return _each("read", files + globs + searches)

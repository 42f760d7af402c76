"""Which arguments of the usual file tools are read, and which are written."""

from __future__ import annotations

from hookkit.command import ITEM, Command
from hookkit.options import Options, Parameters, word_list

from guard_paths.accesses import CHANGERS, COPIERS, READERS, REMOVERS, SEARCHERS, TOUCHERS

_GREP = (
    "-e --regexp -f --file -m -A -B -C -g --glob --include --exclude --exclude-dir -t -T --type "
    "--type-not --max-count --context --after-context --before-context --max-depth --iglob --sort"
)
_CODE = ("process.env", "import.meta.env")  # a search's pattern, whichever option came before
_CMDLETS = {
    **dict.fromkeys(("get-content", "import-csv", "format-hex", "type", "more"), "read"),
    **dict.fromkeys(("set-content", "add-content", "clear-content", "out-file"), "change"),
    **dict.fromkeys(("new-item", "tee-object", "export-csv"), "change"),
    **dict.fromkeys(("remove-item", "rename-item", "del", "erase", "rd"), "remove"),
}
_BLIND_CMDLETS = ("write-", "test-path", "get-item", "get-childitem", "join-path", "resolve-path")
_VALUED = "-path -literalpath -filepath -destination -pattern -value -encoding -itemtype -newname"
_WRITES = word_list("write 'w' \"w\" 'a' \"a\" append unlink remove rename rmSync")
_OPENERS = word_list(
    "open path file sync read readlines write contents remove unlink rename values"
)
_BY_VERB = {"read": READERS, "change": CHANGERS, "touch": TOUCHERS, "remove": REMOVERS}
_MAX_CALLS = 5000


def accesses_of(command: Command) -> list[tuple[str, str]] | None:
    """Pairs of a verb and an argument, or None for a program that is not known."""
    name, args = command.name, command.args
    if command.shell != "bash" and (named := _windows(command)) is not None:
        return named
    if name in SEARCHERS:
        return _searcher(command) + _inline(command)
    if command.code and name not in READERS:
        return _inline(command)
    if name in COPIERS:
        is_remote = name in ("rsync", "scp")
        options = Options(args, "-i -e --exclude" if is_remote else "-t --target-directory")
        folders = [] if is_remote else options.values("-t --target-directory")
        return _copy(options.operands + folders, name == "mv")
    if name == "dd":
        verbs = {"if=": "read", "of=": "change"}
        return [(verbs[arg[:3]], arg[3:]) for arg in args if arg[:3] in verbs]
    if name in ("curl", "wget"):
        saves = "-o --output" if name == "curl" else "-O --output-document"
        sends = "-T --upload-file --post-file --body-file"
        options = Options(args, f"{saves} {sends} -d -H -X -F -u")
        data = [arg for arg in args if arg.startswith(("@", "-d@")) or "=@" in arg]
        files = [arg.partition("@")[2].partition(";")[0] for arg in data] + options.values(sends)
        return _each("change", options.values(saves)) + _each("read", files)
    if name in ("tar", "unzip"):
        folder = "-C --directory" if name == "tar" else "-d"
        options = Options(args, f"{folder} --exclude")
        extracts = name == "unzip" or options.has("-x --extract") or "x" in "".join(args[:1])[:1]
        folders = options.values(folder) if extracts else []
        return _each("change", folders) + _each("read", options.operands)
    for verb, names in _BY_VERB.items():
        if name in names:
            return _each(verb, Options(args, "-x --exclude" * (name == "diff")).operands)
    return None


def _each(verb: str, words: list[str]) -> list[tuple[str, str]]:
    return [(verb, word) for word in words]


def _copy(words: list[str], moves: bool) -> list[tuple[str, str]]:
    *sources, target = words or [""]
    names = [source.replace("\\", "/").rstrip("/").rpartition("/")[2] for source in sources]
    written = [target, *(f"{target}/{name}" for name in names if "*" not in name)]
    return _each("remove" if moves else "read", sources) + _each("change", written)


def _searcher(command: Command) -> list[tuple[str, str]]:
    """These take a pattern or a script first, and then files."""
    name = command.name
    is_grep = name.endswith("grep") or name in ("rg", "ag", "ack")
    scripts = "-e --regexp --expression -f --file" + " -E" * (name == "perl")
    is_query = name in ("jq", "yq")
    options = Options(command.args, _GREP if is_grep else f"{scripts} -F -v" * (not is_query))
    if is_query:  # before the query may come yq's subcommand, and jq's names with their values
        skipped = 2 * len(options.values("--arg --argjson"))
        files = options.operands[1 + skipped + (options.operands[:1] in (["e"], ["eval"])) :]
    else:
        files = options.operands[0 if options.has(scripts) else 1 :]
    files = [file for file in files if file not in _CODE]
    if is_grep:
        globs = [glob for glob in options.values("-g --glob --include") if glob[:1] != "!"]
        names_only = options.has("-q --quiet -l --files-with-matches -c --count --files")
        names_only |= options.has("--files-without-match" + " -L" * name.endswith("grep"))
        return [] if names_only else _each("read", files + globs)
    return _each("change" if options.has("-i --in-place --inplace") else "read", files)


def _inline(command: Command) -> list[tuple[str, str]]:
    """File names that an inline program spells out. A shell's script is already parsed."""
    code = command.code
    if not command.name.startswith(("py", "node", "deno", "bun", "ruby", "perl", "php")):
        return []
    found = []
    pieces = code.split("(", _MAX_CALLS)
    for before, call in zip(pieces, pieces[1:]):
        if (quote := call[:1]) in ("'", '"') and before.lower().endswith(_OPENERS):
            path, _, rest = call[1:].partition(quote)
            around = before[-16:] + rest.partition("\n")[0].partition(";")[0]
            found.append(("change" if any(word in around for word in _WRITES) else "read", path))
    return found


def _windows(command: Command) -> list[tuple[str, str]] | None:
    name = command.name
    if name.startswith(_BLIND_CMDLETS):
        return []
    if name.startswith("[io.file]::") and "exists" not in name:
        return _each("read" if "read" in name else "change", command.args[:1])
    given = Parameters(command.args, _VALUED, "-force -recurse -raw -append")
    paths, operands = given.values("-path -literalpath -filepath"), given.operands
    if name == "select-string":
        return _each("read", paths + operands[not given.has("-pattern") :])
    if name in ("copy-item", "move-item", "copy", "move"):
        return _copy(paths + operands + given.values("-destination"), name.startswith("move"))
    if (verb := _CMDLETS.get(name)) is None:
        return None
    if verb == "change":
        return _each(verb, paths or operands[:1])
    return _each(verb, paths + operands or command.stdin.split(ITEM))

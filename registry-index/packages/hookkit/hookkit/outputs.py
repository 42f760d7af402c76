"""What a command would print, where the command line alone tells."""

from __future__ import annotations

from hookkit.command import DOWNLOAD, ITEM, UNKNOWN, Command, Scope
from hookkit.options import KUBECTL_VALUED, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_DOWNLOADERS = {"curl", "wget", "wget2", "fetch", "http", "https", "xh", "curlie", "lwp-request"}
_PASS_THROUGH = {"sort", "uniq", "tac", "tr", "pv", "envsubst", "dos2unix"}
_PICKERS = {"grep", "head", "tail", "awk", "sed"}
_SILENT = {"export", "local", "set", "unset", "true", ":", "sleep", "mkdir", "read"}


def printed_by(command: Command, scope: Scope, walk: Walk) -> str:
    name, args = command.name, command.args
    if command.shell == "powershell":
        from hookkit import cmdlets

        if (printed := cmdlets.printed_by(command, scope, walk)) is not None:
            return printed
    if name in ("cd", "chdir", "pushd", "popd"):
        operands = [arg for arg in Options(args).operands if arg.lower() != "/d"]
        move(scope, name, operands[0] if operands else scope.home)
        return ""
    if name in _DOWNLOADERS or _prints_remote_file(name, args):
        command.downloads = True
        return DOWNLOAD
    if listing := _listing(name, args):
        return listing
    if name in ("echo", "printf", "yes"):
        return _echoed(name, args, walk)
    if name == "cat":
        texts = [command.read(file) for file in Options(args).operands or ["-"]]
        walk.spend(0, sum(map(len, texts)))
        return "\n".join(texts)
    if name == "tee":
        options = Options(args)
        for file in options.operands:
            walk.write(scope.locate(file), command.stdin, append=options.has("-a --append"))
        return command.stdin
    if name in _PASS_THROUGH or (name == "grep" and Options(args).has("-v")):
        return command.stdin or UNKNOWN
    if name in _PICKERS and command.stdin.endswith(f"/{UNKNOWN}"):  # some of a kind stay that kind
        sought = Options(args).operands[:1] if name == "grep" else []
        return "-".join([command.stdin, *(word.strip("^$") for word in sought if " " not in word)])
    if name in _SILENT:
        return ""
    return DOWNLOAD if DOWNLOAD in command.stdin else _path_printed(command, scope) or UNKNOWN


def move(scope: Scope, verb: str, folder: str) -> None:
    if verb == "pushd":
        scope.pushed = (*scope.pushed[-99:], scope.cwd)
    elif verb == "popd":
        folder, scope.pushed = (scope.pushed or (UNKNOWN,))[-1], scope.pushed[:-1]
    scope.change_folder(folder)


def _prints_remote_file(name: str, args: list[str]) -> bool:
    if name == "aws":
        return "s3" in args and any(
            a.startswith("s3://") and b == "-" for a, b in zip(args, args[1:])
        )
    if name in ("gsutil", "gcloud", "rclone"):
        return "cat" in args[:3]
    return name == "gh" and args[:1] == ["api"]


def _listing(name: str, args: list[str]) -> str:
    """A list of everything of a kind, as a wildcard, for the command that is fed with it."""
    if name in ("docker", "podman"):
        options = Options(args)
        lists = options.operands in (["ps"], ["container", "ls"], ["container", "list"])
        return "*" * (lists and options.has("-a --all") and not options.has("-f --filter"))
    if name == "redis-cli":
        tail = [arg.lower() for arg in args[-2:]]
        return "*" * (args[-1:] == ["--scan"] or tail in (["keys", "*"], ["--pattern", "*"]))
    if name in ("kubectl", "oc"):
        options = Options(args, KUBECTL_VALUED)
        verb, kind, *_ = *options.operands, "", ""
        by_name = verb == "get" and options.values("-o --output") == ["name"]
        return f"{kind}/{UNKNOWN}" * by_name
    if name == "git" and args[:1] == ["ls-files"]:
        options = Options(args[1:])
        return "" if options.operands or options.has("-i --ignored -d --deleted") else "./**" + ITEM
    return ""


def _echoed(name: str, args: list[str], walk: Walk) -> str:
    start = next((n for n, arg in enumerate(args) if arg not in ("-n", "-e", "-ne", "--")), 0)
    args = args[start:]
    if name == "printf" and args:
        first, *rest = args[0].replace("%b", "%s").split("%s")
        values, pieces = args[1:], []
        for at in range(0, len(values) or 1, len(rest) or len(values) or 1):
            walk.spend(1 + len(rest), len(args[0]))
            filled = values[at : at + len(rest)] + [""] * len(rest)
            pieces += [first, *(value + text for value, text in zip(filled, rest))]
        args = ["".join(pieces)]
    return " ".join(args).replace("\\n", "\n").replace("\\0", ITEM)


def _path_printed(command: Command, scope: Scope) -> str:
    name = command.name
    if name == "pwd":
        return scope.cwd
    if name in ("whoami", "logname"):
        return scope.get("USER")
    if name == "mktemp":
        return f"/tmp/tmp.{UNKNOWN}"
    if name == "git" and "rev-parse" in command.args:
        if "--show-toplevel" in command.args:
            return scope.root
        is_git_folder = command.args[-1] in ("--git-dir", "--absolute-git-dir", "--git-common-dir")
        return f"{scope.root}/.git" if is_git_folder else ""
    if name not in ("ls", "realpath", "readlink", "dirname", "basename", "which"):
        return ""
    options = Options(command.args)
    if name == "ls":
        listed = options.operands or ["."]
        return "".join(
            (path if options.has("-d") or "*" in path else f"{path}/*") + ITEM for path in listed
        )
    path = options.operands[0] if options.operands else UNKNOWN
    if name in ("basename", "which"):
        return path.rstrip("/").rpartition("/")[2]
    if name == "dirname":
        return scope.locate(path + "/..") if path >= " " else UNKNOWN
    return scope.locate(path)

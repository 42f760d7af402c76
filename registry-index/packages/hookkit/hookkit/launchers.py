"""Shells, and other commands that take a script as text."""

from __future__ import annotations

from hookkit.command import ITEM, UNKNOWN, Command, Scope
from hookkit.options import Options, Parameters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk


def follow(command: Command, walk: Walk, scope: Scope) -> str | None:
    name, args = command.name, command.args
    if name in ("eval", "invoke-expression", "source", "."):
        if name in ("source", "."):
            command.code = command.read(args[0]) if args else ""
        else:
            command.args = []
            words = [arg for arg in args if arg.lower() not in ("-command", "-c", "--")]
            command.code = " ".join(words) if words or name == "eval" else command.stdin
        return _script(command, walk, scope, "")
    if name == "start-process":
        return _start_process(command, walk, scope)
    inner = walk.child(scope, name, "bash")
    if name in ("pwsh", "powershell"):
        inner.shell, command.code = "powershell", _powershell_code(command)
        inner.variables = {key.lower(): value for key, value in inner.variables.items()}
    elif name == "cmd":
        switches = [arg.lower().lstrip("/") in ("c", "k") for arg in args]
        words = args[switches.index(True) + 1 :] if any(switches) else [command.stdin]
        quoted = [f'"{word}"' if " " in word and words[1:] else word for word in words]
        inner.shell, command.code, command.args = "cmd", " ".join(quoted), []
    elif name in ("trap", "watch"):
        words = Options(args, "-n --interval", stop=1).operands
        command.code, command.args = " ".join(words[:1] if name == "trap" else words), []
    elif name in ("su", "runuser"):
        options = Options(args, "-c --command -u --user -s --shell -g")
        if options.has("-u --user"):
            return walk.run(Options(args, "-u --user -g", stop=1).operands, inner, command.stdin)
        command.code, command.args = "\n".join(options.values("-c --command")) or command.stdin, []
    else:
        command.code = _shell_code(command, inner)
    return _script(command, walk, inner, "" if command.code is command.stdin else command.stdin)


def _script(command: Command, walk: Walk, scope: Scope, stdin: str) -> str:
    if command.code in ("", UNKNOWN):
        return UNKNOWN
    return walk.script(command.code.replace(ITEM, "\n"), scope, stdin)


def _shell_code(command: Command, inner: Scope) -> str:
    args = [
        "-" + arg[1:] if arg.startswith("+") and arg[1:].isalpha() else arg for arg in command.args
    ]
    options = Options(args, "-o -O --rcfile --init-file", stop=1)
    operands = options.operands
    if options.has("-n --version --help"):
        return ""
    if options.has("-c") and operands:
        inner.variables["0"] = operands[1] if operands[1:] else UNKNOWN
        inner.set_arguments(operands[2:])
        command.args = command.args[: -len(operands)]
        return operands[0]
    if options.has("-s") or not operands:
        inner.set_arguments(operands)
        return command.stdin
    inner.set_arguments(operands[1:])
    return command.read(operands[0])


def _powershell_code(command: Command) -> str:
    rest = iter(command.args)
    for arg in rest:
        option = arg.lower() if arg.startswith("-") and arg != "-" else ""
        if not option or "-command".startswith(option):
            code = " ".join(rest if option else [arg, *rest])
            if code.lower().endswith(".ps1"):
                return command.read(code)
            command.args = []
            return command.stdin if code == "-" else code
        if "-file".startswith(option):
            return command.read(next(rest, ""))
        if option == "-ec" or "-encodedcommand".startswith(option):
            import binascii

            try:
                return binascii.a2b_base64(next(rest, "")).decode("utf-16-le")
            except ValueError:
                return ""
        if option.startswith(("-ex", "-ep", "-w", "-inp", "-o")):
            next(rest, "")
    return command.stdin


def _start_process(command: Command, walk: Walk, scope: Scope) -> str:
    valued = "-filepath -argumentlist -args -workingdirectory -verb -windowstyle"
    given = Parameters(command.args, valued, "-wait")
    words = given.values("-filepath") + given.operands + given.values("-argumentlist -args")
    if not words:
        return ""
    inner = walk.child(scope, command.name, "cmd")
    for folder in given.values("-workingdirectory"):
        inner.change_folder(folder)
    return walk.script(" ".join([f'"{words[0]}"', *words[1:]]), inner)

"""Python, Node and the like: their inline program, or the script or module that they run."""

from __future__ import annotations

from hookkit.command import UNKNOWN, Command, Scope
from hookkit.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

# The options that carry a program, then others that take a value.
_OPTIONS = {
    "python": ("-c", "-m -W -X"),
    "node": ("-e --eval -p --print", "-r --require --import --loader --input-type"),
    "ruby": ("-e", "-r -I -C"),
    "perl": ("-e -E", "-I -M -m"),
    "php": ("-r -R", "-d -c -f -S"),
    "lua": ("-e", "-l"),
}
_SAME_AS = {"py": "python", "pypy": "python", "nodejs": "node", "bun": "node", "deno": "node"}
_TELLTALES = ("system", "exec", "spawn", "subprocess", "popen", "rm", "remove", "query", "`")


def follow(command: Command, walk: Walk, scope: Scope) -> str | None:
    name = command.name.rstrip("0123456789.")
    language = _SAME_AS.get(name, name)
    inline, valued = _OPTIONS.get(language, ("-e", ""))
    args = command.args
    if name in ("deno", "bun") and args[:1] in (["run"], ["eval"]):
        args = ["-e", *args[1:]] if args[0] == "eval" else args[1:]
    if language == "python" and "-m" in args[:4] and "-c" not in args[:4]:
        at = args.index("-m")
        if all(arg.startswith("-") for arg in args[:at]):
            command.args = args[: at + 1]
            return walk.run(args[at + 1 :], walk.child(scope, name), command.stdin)
    options = Options(args, f"{inline} {valued}", stop=1)
    if options.has(inline):
        command.code = "\n".join(options.values(inline))
    elif options.operands and "--" not in args[:1]:
        command.code = command.read(options.operands[0])
        if command.code == UNKNOWN and name != "bun":
            command.args = args[: len(args) - len(options.operands)]
            return walk.run(options.operands, walk.child(scope, name), command.stdin)
    elif not options.has("-m -f --version -V --check -l" + " -c" * (language != "php")):
        command.code = command.stdin
    if any(word in command.code for word in _TELLTALES):
        from hookkit import inline_code

        inline_code.follow(command.code, language, walk, walk.child(scope, name, "bash"))
    return None

"""Follows Python, Node and similar interpreters into their inline code, script or module."""

from __future__ import annotations

from hookkit.command import UNKNOWN, Command, Scope
from hookkit.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.parsing.walker import Walker

# Each language maps to its options that take code, and to its other options that take a value.
_OPTIONS = {
    "python": ("-c", "-m -W -X"),
    "node": ("-e --eval -p --print", "-r --require --import --loader --input-type"),
    "ruby": ("-e", "-r -I -C"),
    "perl": ("-e -E", "-I -M -m"),
    "php": ("-r -R", "-d -c -f -S"),
    "lua": ("-e", "-l"),
}
_PYTHON_SWITCHES = "bBdEiIOPqsSuvx"
_LANGUAGES = {"py": "python", "pypy": "python", "nodejs": "node", "bun": "node", "deno": "node"}
# Code without any of these words is not scanned, which avoids importing `re`.
_TRIGGER_WORDS = (
    *("system", "exec", "spawn", "subprocess", "pexpect", "popen", "query", "`"),
    *("rm", "remove", "unlink", "File.delete"),
)


def follow_interpreter(command: Command, walker: Walker, scope: Scope) -> str | None:
    """Follow a script or a module as a command, and return its output.

    For inline code, set `command.code`, follow the commands in it, and return None.
    """
    name = command.name.rstrip("0123456789.")
    language = _LANGUAGES.get(name, name)
    code_options, valued = _OPTIONS.get(language, ("-e", ""))
    args = command.args
    if name in ("deno", "bun") and args[:1] == ["run"]:
        args = args[1:]
    elif name in ("deno", "bun") and args[:1] == ["eval"]:
        args = ["-e", *args[1:]]
    if language == "python" and (module_call := _python_module_call(args)):
        command.args, words = module_call
        return walker.run(words, walker.child(scope, name), command.stdin)
    options = Options(args, f"{code_options} {valued}", stop=1)
    if options.has(code_options):
        command.code = "\n".join(options.values(code_options))
    elif options.operands and args[0] != "--":
        command.code = command.read(options.operands[0])
        # bun is also a package manager, so `wrappers` interprets its operands.
        if command.code == UNKNOWN and name != "bun":
            command.args = args[: len(args) - len(options.operands)]
            script, *script_args = options.operands
            # Running a package's __main__.py runs the package.
            words = [script.removesuffix("/__main__.py"), *script_args]
            return walker.run(words, walker.child(scope, name), command.stdin)
    elif _runs_stdin(options, language):
        command.code = command.stdin
    if any(word in command.code for word in _TRIGGER_WORDS):
        from hookkit.parsing.inline_code import follow_code

        follow_code(command.code, language, walker, walker.child(scope, name, "bash"))
    return None


def _python_module_call(args: list[str]) -> tuple[list[str], list[str]] | None:
    """Split `python -m MODULE` into Python's own arguments, and the module with its arguments."""
    for index, (previous, arg) in enumerate(zip(["", *args], args)):
        if previous in ("-W", "-X"):
            continue
        # The option may follow switches, and may be joined to the module, as in `-Impip`.
        option = arg[1:].lstrip(_PYTHON_SWITCHES)
        if not arg.startswith("-") or arg == "-" or option.startswith("c"):
            break
        if option.startswith("m"):
            words = args[index + 1 :]
            if joined_module := option[1:]:
                words.insert(0, joined_module)
            if words:
                words[0] = words[0].removesuffix(".__main__")
            return [*args[:index], arg.removesuffix(joined_module)], words
    return None


def _runs_stdin(options: Options, language: str) -> bool:
    """Return whether an interpreter that was given no script runs its stdin."""
    if options.has("-c") and language != "php":  # This checks syntax; in PHP it names settings.
        return False
    return not options.has("-m -f --version -V --check -l")

"""Follows a command line through shells and wrappers, and collects its commands.

This module holds the limits, and chooses the module in `hookkit.parsing` that handles each shell
and each program. It imports most of them on first use, because few command lines need them all.
"""

from __future__ import annotations

from hookkit.command import (
    CONTAINER_TOOLS,
    DOWNLOAD,
    ITEM,
    TASK_RUNNERS,
    UNKNOWN,
    Command,
    Line,
    Scope,
    TooComplex,
)
from hookkit.parsing import outputs, wrappers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_LENGTH = 4_000_000
MAX_DEPTH = 40
MAX_STEPS = 150_000  # A step is one word, or CHARACTERS_PER_STEP characters read or expanded.
CHARACTERS_PER_STEP = 400
_STEPS_PER_COMMAND = 5
_MAX_SCRIPT_STEPS = 50_000  # The scripts on disk share this allowance, apart from MAX_STEPS.

# The programs that each module handles, without version numbers: python3.12 is "python".
_POSIX_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd", "invoke-expression", "start-process")
_SHELLS = (
    *_POSIX_SHELLS,
    *_WINDOWS_SHELLS,
    "source",
    ".",
    "eval",
    "trap",
    "su",
    "runuser",
    "watch",
)
_FINDERS = ("xargs", "parallel", "find", "fd", "fdfind")
_REMOTE = (*CONTAINER_TOOLS, "ssh", "vagrant", "kubectl", "oc")
_TERMINALS = ("script", "expect", "tmux", "screen", "socat")
_JAVASCRIPT = ("node", "nodejs", "deno", "bun")
_INTERPRETERS = (*_JAVASCRIPT, "python", "py", "pypy", "ruby", "perl", "php", "lua", "rscript")


class Walk:
    """The state of one parse. `hookkit.parsing.walker.Walker` documents the public methods."""

    def __init__(self, reads_scripts: bool = False) -> None:
        self.commands: list[Command] = []
        self.line = Line()
        self.files = self.line.files
        self.functions: dict[str, Any] = {}
        # Each trap has its code, its shell, and that shell's variables when it was set.
        self.traps: list[tuple[str, Scope, dict[str, str]]] = []
        self.reads_scripts = reads_scripts
        self._script_steps = MAX_STEPS - _MAX_SCRIPT_STEPS
        self._open_scripts: list[str] = []
        self.nested = _DepthLimit()
        self._steps = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self._steps += steps + characters // CHARACTERS_PER_STEP
        if characters > MAX_LENGTH:
            raise TooComplex(f"it is longer than {MAX_LENGTH:,} characters")
        if self._steps > MAX_STEPS:
            raise TooComplex("it has too many words and commands")

    def child(self, scope: Scope, via: str = "", shell: str = "") -> Scope:
        self.spend(1, len(scope.variables))
        return scope.child(via, shell)

    def script(self, text: str, scope: Scope, stdin: str = "") -> str:
        self.spend(1, len(text))
        with self.nested:
            if scope.shell == "powershell":
                from hookkit.parsing.powershell import follow_powershell

                return follow_powershell(text, self, scope, stdin)
            if scope.shell == "cmd":
                from hookkit.parsing.cmd import follow_cmd

                return follow_cmd(text, self, scope)
            first_trap = len(self.traps)
            if scope.launcher:
                from hookkit.parsing.conditions import follow_script

                output = follow_script(text, self, scope, stdin)
            else:
                from hookkit.parsing.bash import follow_bash

                output = follow_bash(text, self, scope, stdin)
            self._follow_traps_again(first_trap, scope)
            return output

    def _follow_traps_again(self, first: int, scope: Scope) -> None:
        """A trap runs last, so it sees the variables that the script has changed since."""
        for code, shell, before in self.traps[first:]:
            changed = (name for name, value in scope.variables.items() if before.get(name) != value)
            if shell is scope and any(name in code for name in changed if name.isidentifier()):
                self.script(code, self.child(scope, "trap"))

    def run(self, words: list[str], scope: Scope, stdin: str = "") -> str:
        if not words:
            return ""
        command = self.record(words, scope, stdin)
        with self.nested:
            if self.reads_scripts and command.name in TASK_RUNNERS and not scope.is_remote:
                from hookkit.parsing.scripts import follow_tasks

                follow_tasks(command, self, scope)
            output = self._follow_program(command, scope)
            if output is None:
                output = wrappers.follow_wrapper(command, self, scope)
        if output is None:
            output = self._output_of(command, scope)
        self.spend(0, len(output))
        return output

    def script_file(self, command: Command, word: str, scope: Scope, stdin: str = "") -> str:
        if scope.is_remote:
            return UNKNOWN
        command.script = command.path(word)
        if not self.reads_scripts:
            return UNKNOWN
        from hookkit.parsing.scripts import follow_file

        return follow_file(command, self, scope, stdin)

    def stored_script(self, name: str, text: str, scope: Scope, stdin: str = "") -> str:
        if name in self._open_scripts:
            return UNKNOWN
        is_outermost, typed_steps, depth = not self._open_scripts, self._steps, self.nested.depth
        if is_outermost:
            self._steps = self._script_steps
        self._open_scripts.append(name)
        try:
            return self.script(text, scope, stdin)
        except TooComplex:
            self.nested.depth = depth
            return UNKNOWN
        finally:
            self._open_scripts.pop()
            if is_outermost:
                self._script_steps, self._steps = self._steps, typed_steps

    def search(self, glob: str, folder: str, expression: list[str], scope: Scope) -> None:
        searches = self.line.searches.setdefault(scope.locate(glob), [])
        searches.append((scope.locate(folder), expression))

    def record(self, words: list[str], scope: Scope, stdin: str = "") -> Command:
        self.spend(_STEPS_PER_COMMAND + len(words), len(stdin) + len(scope.variables))
        self.spend(0, sum(map(len, words)) + len(scope.cwd) * len(words))
        command = Command(words, scope, stdin, self.line)
        self.commands.append(command)
        return command

    def redirect(
        self, first: int, redirects: list[tuple[str, str]], output: str, scope: Scope
    ) -> str:
        if not redirects:
            return output
        command = self.commands[-1] if len(self.commands) > first else self.record([""], scope)
        for operator, word in redirects:
            path = scope.locate(word)
            command.redirects.append((operator.lstrip("0123456789&*"), path))
            redirects_stdout = operator.lstrip("1&*") in (">", ">>")
            if redirects_stdout:
                self.write(path, output, append=operator.endswith(">>"))
                output = ""
                if path not in ("/dev/stdout", "/dev/stderr"):
                    self.divert(first, "file")
        return output

    def divert(self, first: int, output: str) -> None:
        for command in self.commands[first:]:
            command.output = command.output or output

    def write(self, path: str, text: str, append: bool = False) -> None:
        # A saved download can be reviewed before it is run, so it counts as an ordinary file.
        text = text.replace(DOWNLOAD, UNKNOWN).replace(ITEM, "\n")
        if append:
            text = self.files.get(path, UNKNOWN) + "\n" + text
        self.files[path] = text
        self.spend(1, len(text))

    def _follow_program(self, command: Command, scope: Scope) -> str | None:
        """Follow what the command starts and return the output, or None if it starts nothing."""
        name = command.name.rstrip("0123456789.") or command.name
        if name in _SHELLS:
            from hookkit.parsing.shells import follow_shell

            return follow_shell(command, self, scope)
        if name in _FINDERS:
            from hookkit.parsing.finders import follow_finder

            return follow_finder(command, self, scope)
        if name in _REMOTE:
            from hookkit.parsing.remote import follow_remote

            return follow_remote(command, self, scope)
        # `./script` is a file of the project, and not the program of that name.
        if name in _TERMINALS and not command.program.startswith("."):
            from hookkit.parsing.terminals import follow_terminal

            return follow_terminal(command, self, scope)
        if name in _INTERPRETERS:
            from hookkit.parsing.interpreters import follow_interpreter

            return follow_interpreter(command, self, scope)
        return wrappers.follow_script(command, self, scope)

    def _output_of(self, command: Command, scope: Scope) -> str:
        if command.shell == "powershell":
            from hookkit.parsing.cmdlets import cmdlet_output

            if (output := cmdlet_output(command, self, scope)) is not None:
                return output
        return outputs.output_of(command, self, scope)


class _DepthLimit:
    """A context manager that raises TooComplex when it is nested too deeply."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooComplex(f"it is nested more than {MAX_DEPTH} levels deep")

    def __exit__(self, *error: object) -> None:
        self.depth -= 1

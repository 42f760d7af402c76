"""Follows a command line through shells and wrappers, collecting commands within fixed limits."""

from __future__ import annotations

from hookkit import outputs, wrappers
from hookkit.command import DOWNLOAD, ITEM, UNKNOWN, Command, Scope, TooComplex

MAX_LENGTH = 4_000_000
MAX_DEPTH = 40
MAX_STEPS = 150_000  # a step is a word, or CHARACTERS_PER_STEP characters read or expanded
CHARACTERS_PER_STEP = 400
_STEPS_PER_COMMAND = 5


class Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.files: dict[str, str] = {}  # what the command line itself has written
        self._steps = 0
        self._depth = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self._steps += steps + characters // CHARACTERS_PER_STEP
        if characters > MAX_LENGTH:
            raise TooComplex(f"it is longer than {MAX_LENGTH:,} characters")
        if self._steps > MAX_STEPS:
            raise TooComplex("it has too many words and commands")

    def __enter__(self) -> None:
        """Go one level deeper."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooComplex(f"it is nested more than {MAX_DEPTH} levels deep")

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def child(self, scope: Scope, via: str = "", shell: str = "") -> Scope:
        self.spend(1, len(scope.variables))
        return scope.child(via, shell)

    def script(self, text: str, scope: Scope, stdin: str = "") -> str:
        """Follow text in the scope's shell, and return what it would print."""
        self.spend(1, len(text))
        with self:
            if scope.shell == "powershell":
                from hookkit.powershell import PowerShell

                return PowerShell(text, self, scope).statements(stdin=stdin)
            if scope.shell == "cmd":
                from hookkit import cmd

                return cmd.follow(text, self, scope)
            from hookkit import bash

            return bash.follow(text, self, scope, stdin)

    def record(self, words: list[str], scope: Scope, stdin: str = "") -> Command:
        self.spend(_STEPS_PER_COMMAND + len(words), len(stdin) + len(scope.variables))
        self.spend(0, sum(map(len, words)) + len(scope.cwd) * len(words))
        self.commands.append(Command(words, scope, stdin, self.files))
        return self.commands[-1]

    def run(self, words: list[str], scope: Scope, stdin: str = "") -> str:
        """Record a command and all that it would start; return what it would print."""
        if not words:
            return ""
        command = self.record(words, scope, stdin)
        with self:
            printed = wrappers.follow(command, self, scope)
        if printed is None:
            printed = outputs.printed_by(command, scope, self)
        self.spend(0, len(printed))
        return printed

    def redirect(
        self, first: int, redirects: list[tuple[str, str]], printed: str, scope: Scope
    ) -> str:
        """Attach redirections to the last command since `first`; return what is left to print."""
        if not redirects:
            return printed
        command = self.commands[-1] if len(self.commands) > first else self.record([""], scope)
        for operator, word in redirects:
            path = scope.locate(word)
            command.redirects.append((operator.lstrip("0123456789&*"), path))
            if operator.lstrip("1&*") in (">", ">>"):
                self.write(path, printed, append=operator.endswith(">>"))
                printed = ""
        return printed

    def write(self, path: str, text: str, append: bool = False) -> None:
        # A saved download can be read before it is run, so it counts as any other file.
        text = text.replace(DOWNLOAD, UNKNOWN).replace(ITEM, "\n")
        self.files[path] = self.files.get(path, UNKNOWN) + "\n" + text if append else text
        self.spend(1, len(self.files[path]))

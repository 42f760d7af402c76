"""Bash's words: quotes, expansions and heredocs."""

from __future__ import annotations

from hookkit.scanner import Scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

BREAKS = " \t\r\n;&|()<>"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Node:
    """A command. Kinds: simple, group, subshell, for, function, and words (expanded, not run)."""

    def __init__(
        self, kind: str, words: list[list[Part]] | None = None, body: list[list[Node]] | None = None
    ) -> None:
        self.kind, self.words, self.body = kind, words or [], body or []
        self.redirects: list[tuple[str, list[Part]]] = []


class Part:
    """A piece of a word. Kinds: text, variable, output, file (`<(...)`), array and arithmetic."""

    def __init__(self, kind: str, text: str = "", quoted: bool = True, inner: Node | None = None):
        self.kind, self.text, self.quoted, self.inner = kind, text, quoted, inner


class WordReader(Scanner):
    def __init__(self, text: str, walk: Walk) -> None:
        super().__init__(text, walk)
        self.heredocs: list[tuple[str, bool, list[Part]]] = []  # waiting for the line to end

    def script(self, closer: str = "") -> list[list[Node]]:
        raise NotImplementedError

    def skip(self, newlines: bool = False) -> bool:
        """Pass blanks and comments; return whether text is left."""
        while self.skip_over(" \t\r"):
            if self.sees("#"):
                self.until("\n")
            elif newlines and self.take("\n"):
                self._read_heredocs()
            elif not (self.take("\\\n") or self.take("\\\r\n")):
                return True
            self.walk.spend()
        return False

    def words_until(self, closer: str) -> list[list[Part]]:
        """Words up to and including the closer, passing over operators."""
        words = []
        while self.skip(newlines=True) and not (closer == ")" and self.take(")")):
            start = self.at
            word = self.word()
            if self.text[start : self.at] == closer:
                break
            words.append(word)
            self.at += self.at == start
        return words

    def word(self, ends: str = BREAKS) -> list[Part]:
        parts: list[Part] = []
        self.walk.spend()
        while True:
            if plain := self.until(ends + "\\'\"$`"):
                parts.append(Part("text", plain, quoted=False))
            if self.take("'"):
                parts.append(Part("text", self.through("'")))
            elif self.take('"'):
                parts += self._quoted('"')
            elif self.take("\\"):
                if (char := self.next()) != "\n":
                    parts.append(Part("text", char))
            elif self.sees(("$", "`")):
                parts += self._expansion(quoted=False)
            elif self.take("<(") or self.take(">("):
                direction = self.text[self.at - 2]
                parts.append(Part("file", direction, inner=Node("subshell", body=self.script(")"))))
            elif plain.endswith(tuple("=!@*+?")) and self.take("("):
                with self.walk:
                    items = Node("words", self.words_until(")"))
                if plain.endswith("="):
                    parts.append(Part("array", inner=items))
                else:  # an extended glob; `!(keep)` is nearly everything
                    parts[-1].text = plain[:-1] + ("*" if plain.endswith("!") else "\0")
            else:
                return parts
            self.walk.spend()

    def _quoted(self, closer: str) -> list[Part]:
        parts = []
        while True:
            self.walk.spend()
            parts.append(Part("text", self.until(closer + "\\$`")))
            if self.take("\\"):
                char = self.next()
                if char != "\n":
                    parts.append(Part("text", char if char in closer + "\\$`" else "\\" + char))
            elif self.sees(("$", "`")):
                parts += self._expansion(quoted=True)
            else:
                self.next()
                return parts

    def _expansion(self, quoted: bool) -> list[Part]:
        if self.take("`"):
            text = self._escaped("`", {"`": "`", "\\": "\\", "$": "$"})
            body = type(self)(text, self.walk).script()
            return [Part("output", "", quoted, Node("subshell", body=body))]
        self.at += 1
        if self.sees("((") and (arithmetic := self.arithmetic()):
            return [arithmetic]
        if self.take("("):
            return [Part("output", "", quoted, Node("subshell", body=self.script(")")))]
        if self.take("{"):
            name = self.name() or self.next()
            if self.take("["):
                self.through("]")
            with self.walk:
                modifier = Node("words", [self.word(ends="}")])
            self.take("}")
            return [Part("variable", name, quoted, modifier)]
        if not quoted and self.take("'"):
            return [Part("text", self._escaped("'", {**_ESCAPES, "'": "'", "\\": "\\"}))]
        if not quoted and self.sees('"'):
            return []
        name = self.next() if self.sees(tuple("0123456789@*#?$!-")) else self.name()
        return [Part("variable", name, quoted) if name else Part("text", "$")]

    def _escaped(self, closer: str, escapes: dict[str, str]) -> str:
        pieces = [self.until(closer + "\\")]
        while self.next() == "\\":
            self.walk.spend()
            char = self.next()
            pieces += [escapes.get(char, "\\" + char), self.until(closer + "\\")]
        return "".join(pieces)

    def arithmetic(self) -> Part | None:
        """Read `((...))`, unless it turns out to be two subshells."""
        start, depth = self.at, 1
        self.at += 2
        while depth and self.at < len(self.text):
            self.walk.spend(1, len(self.until("()")))
            depth += 1 if self.next() == "(" else -1
        if not self.take(")"):
            self.at = start
            return None
        with self.walk:
            inner = type(self)(self.text[start + 2 : self.at - 2], self.walk)._quoted("")
        return Part("arithmetic", inner=Node("words", [inner]))

    def _read_heredocs(self) -> None:
        waiting, self.heredocs = self.heredocs, []
        for marker, strip_tabs, body in waiting:
            delimiter = "".join(char for char in marker if char not in "'\"\\")
            text = self._heredoc_text(delimiter, "\t" if strip_tabs else "")
            if delimiter == marker:
                with self.walk:
                    body += type(self)(text, self.walk)._quoted("")
            else:
                body.append(Part("text", text))

    def _heredoc_text(self, delimiter: str, indent: str) -> str:
        start = self.at
        while self.at < len(self.text):
            end = self.at
            line = self.through("\n").lstrip(indent)
            if line.rstrip("\r") == delimiter:
                return self.text[start:end]
            if line.startswith(delimiter + ")"):  # bash accepts this at the end of `$(`
                self.at = self.text.index(delimiter + ")", end) + len(delimiter)
                return self.text[start:end]
            if self.at - end < 8:  # short lines cost more than their characters pay for
                self.walk.spend(self.at % 8 == 0)
        return self.text[start:]

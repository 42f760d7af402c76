"""Bash text to a tree. Text that bash would reject is read as far as it makes sense."""

from __future__ import annotations

from hookkit.bash_words import BREAKS, Node, Part, WordReader

_SKIPPED = ("then", "else", "elif", "do", "!", "time", "coproc")
_CLOSERS = {"{": "}", "if": "fi", "while": "done", "until": "done"}
_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", ">", "<")


class Parser(WordReader):
    def script(self, closer: str = "") -> list[list[Node]]:
        """Pipelines up to and including the closer. `a && b` is read as `a; b`."""
        pipelines = []
        with self.walk:
            while self.skip(newlines=True):
                self.walk.spend()
                char = self.text[self.at]
                if closer == "esac" and (self.take(";;") or self.take(";&")):
                    self.take("&")
                    break
                if char in ";|)" or (char == "&" and not self.sees("&>")):
                    self.at += 1
                    if char == closer:
                        break
                elif closer and self._keyword() == closer:
                    self.at += 0 if closer == "esac" else len(closer)
                    break
                else:
                    pipelines.append(self._pipeline())
        return pipelines

    def _pipeline(self) -> list[Node]:
        nodes = [self._command()]
        while self.skip() and not self.sees("||") and (self.take("|&") or self.take("|")):
            self.skip(newlines=True)
            nodes.append(self._command())
        return nodes

    def _keyword(self) -> str:
        ahead = self.text[self.at : self.at + 9]
        return ahead[: next((n for n, char in enumerate(ahead) if char in BREAKS), 9)]

    def _command(self) -> Node:
        self.walk.spend()
        keyword = self._keyword()
        if keyword in _SKIPPED:
            self.at += len(keyword)
            self.skip()
            if keyword == "time" and self.take("-p "):
                self.skip()
            with self.walk:
                return self._command()
        node = self._compound(keyword) or Node("simple")
        while self.skip():
            if self._redirect(node):
                continue
            if node.kind != "simple":
                break
            if self.sees("(") and len(node.words) == 1:
                return self._function(node)
            if not (word := self.word()):
                break
            node.words.append(word)
        return node

    def _compound(self, keyword: str) -> Node | None:
        if self.sees("((") and (arithmetic := self.arithmetic()):
            return Node("words", [[arithmetic]])
        if self.take("("):
            return Node("subshell", body=self.script(")"))
        if keyword not in (*_CLOSERS, "for", "select", "case", "function", "[["):
            return None
        self.at += len(keyword)
        self.skip()
        if keyword in _CLOSERS:
            return Node("group", body=self.script(_CLOSERS[keyword]))
        if keyword == "function":
            return self._function(Node("simple", [self.word()]))
        if keyword == "[[":
            return Node("words", self.words_until("]]"))
        return self._case() if keyword == "case" else self._for()

    def _function(self, node: Node) -> Node:
        self.skip()
        if self.take("(") and self.skip() and not self.take(")"):
            return Node("subshell", body=self.script(")"))
        self.skip(newlines=True)
        with self.walk:
            return Node("function", node.words, [[self._command()]])

    def _for(self) -> Node:
        words = []
        while self.skip() and self._keyword() != "do" and (word := self.word()):
            words.append(word)
        return Node("for", words, self.script("done"))

    def _case(self) -> Node:
        node = Node("group", body=[[Node("words", self.words_until("in"))]])
        while self.skip(newlines=True):
            if self._keyword() == "esac":
                self.at += len("esac")
                break
            self.words_until(")")
            node.body += self.script("esac")
        return node

    def _redirect(self, node: Node) -> bool:
        start = self.at
        while self.at < start + 3 and self.text[self.at : self.at + 1].isdigit():
            self.at += 1
        descriptor = self.text[start : self.at]
        if not self.sees(_REDIRECTS) or self.sees(("<(", ">(")):
            self.at = start
            return False
        operator = next(operator for operator in _REDIRECTS if self.take(operator))
        self.skip()
        start = self.at
        target = self.word()
        if operator in ("<<", "<<-"):
            body: list[Part] = []
            self.heredocs.append((self.text[start : self.at], operator == "<<-", body))
            operator, target = "<<", body
        node.redirects.append((descriptor + operator, target))
        return True

"""Follows a bash tree: expands words, and keeps track of variables, folders and functions."""

from __future__ import annotations

from hookkit.bash_syntax import Parser
from hookkit.command import DOWNLOAD, ITEM, UNKNOWN, UNSET, Scope, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.bash_words import Node, Part
    from hookkit.walk import Walk

_DECLARERS = ("export", "local", "declare", "readonly", "typeset")
_OPEN, _COMMA, _CLOSE = "\4\5\6"  # braces and commas that no quote protects
_SPLIT = str.maketrans(" \t\n", ITEM * 3)
_MARK_BRACES = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_UNMARK_BRACES = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")


def follow(text: str, walk: Walk, scope: Scope, stdin: str) -> str:
    return _Bash(walk).script(Parser(text, walk).script(), scope, stdin)


class _Bash:
    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self.functions: dict[str, Node] = {}
        self.lines: set[str] = set()  # variables that `read` gives one item of a list at a time

    def script(self, pipelines: list[list[Node]], scope: Scope, stdin: str) -> str:
        printed = []
        with self.walk:
            for nodes in pipelines:
                text = stdin
                for node in nodes:
                    text = self.node(node, self.walk.child(scope) if nodes[1:] else scope, text)
                printed.append(text)
        return "\n".join(filter(None, printed))

    def node(self, node: Node, scope: Scope, stdin: str) -> str:
        self.walk.spend()
        redirects = []
        for operator, word in node.redirects:
            target = self.value(word, scope)
            if operator.endswith("<<"):
                stdin = target
            elif not (operator.endswith("&") and (target.isdigit() or target == "-")):
                operator = operator.rstrip("&|").replace("<>", ">>")
                redirects.append((operator, target))
                if operator in ("<", "0<"):
                    stdin = self.walk.files.get(scope.locate(target), UNKNOWN)
        first = len(self.walk.commands)
        if node.kind == "simple":
            words = self._arguments(node, scope)
            first = len(self.walk.commands)
            printed = self._simple(words, node, scope, stdin)
        else:
            printed = self._compound(node, scope, stdin)
        self.walk.spend(0, len(printed))
        return self.walk.redirect(first, redirects, printed, scope)

    def _compound(self, node: Node, scope: Scope, stdin: str) -> str:
        if node.kind == "function":
            self.functions["".join(part.text for part in node.words[0])] = node
            return ""
        words = [field for word in node.words for field in self.fields(word, scope)]
        if node.kind == "words":
            _note_test(node, words, scope)
        if node.kind == "for" and words:
            printed = []
            for value in words[2:] or [UNKNOWN]:
                scope.variables[words[0]] = value
                printed.append(self.script(node.body, scope, stdin))
            return "\n".join(printed)
        inner = self.walk.child(scope) if node.kind == "subshell" else scope
        return self.script(node.body, inner, stdin)

    def _arguments(self, node: Node, scope: Scope) -> list[str]:
        words: list[str] = []
        for word in node.words:
            if not _is_assignment(word) or (words and words[0] not in _DECLARERS):
                words += self.fields(word, scope)
            elif words:
                words.append(self._assign(word, scope))
        return words

    def _simple(self, words: list[str], node: Node, scope: Scope, stdin: str) -> str:
        if words and words[0] not in ("read", "cd") and _is_assignment(node.words[0]):
            scope = self.walk.child(scope)
        for word in node.words:
            if not _is_assignment(word):
                break
            self._assign(word, scope)
        if not words:
            return ""
        name, args = words[0], words[1:]
        if name == "trap" and args and args[0] in self.functions:
            name, args = args[0], []
        if function := self.functions.pop(name, None):  # while it is out, it cannot recurse
            outer = {
                key: scope.variables.pop(key) for key in "123456789@*" if key in scope.variables
            }
            scope.set_arguments(args)
            printed = self.script(function.body, scope, stdin)
            scope.variables.update(outer)
            self.functions[name] = function
            return printed
        if name == "unset":
            scope.variables.update(dict.fromkeys(args, ""))
        elif name == "set" and args[:1] == ["--"]:
            scope.set_arguments(args[1:])
        elif name in ("[", "test"):
            _note_test(node, args, scope)
        elif name == "set" and _sets_nounset(args):
            scope.unset = UNKNOWN
        elif name in ("read", "mapfile", "readarray"):
            lines = stdin.strip().replace("\n", ITEM).strip(ITEM) or UNKNOWN
            self.lines.update(args * (name == "read"))
            scope.variables.update(dict.fromkeys(filter(str.isidentifier, args), lines))
        return self.walk.run(words, scope, stdin)

    def _assign(self, word: list[Part], scope: Scope) -> str:
        name, _, value = self.value(word, scope).partition("=")
        if word[0].text.startswith("~", len(name) + 1):
            value = _expand_tilde(value, scope)
        if name.endswith("+"):
            name = name[:-1]
            value = scope.get(name) + ITEM * (word[-1].kind == "array") + value
        self.walk.spend(0, len(value))
        scope.variables[name] = value
        return f"{name}={value}"

    def value(self, word: list[Part], scope: Scope) -> str:
        """A word where bash does not split it."""
        text = "".join([self._part(part, scope) for part in word])
        return _expand_tilde(text, scope) if _has_tilde(word) else text

    def fields(self, word: list[Part], scope: Scope) -> list[str]:
        for name in (part.text for part in word if part.kind == "variable"):
            if name in self.lines and ITEM in (lines := scope.get(name)):
                found = []
                with self.walk:
                    for line in filter(None, lines.split(ITEM)):
                        scope.variables[name] = line
                        found += self.fields(word, scope)
                scope.variables[name] = lines
                return found
        pieces = []
        for part in word:
            text = self._part(part, scope)
            if not part.quoted and part.kind == "text":
                text = text.translate(_MARK_BRACES)
            elif not part.quoted and text not in (scope.cwd, scope.home, scope.root):
                text = text.translate(_SPLIT)
            pieces.append(text)
        texts = self._expand_braces("".join(pieces))
        if _has_tilde(word):
            texts = [_expand_tilde(text, scope) for text in texts]
        fields = [field for text in texts for field in text.split(ITEM) if field]
        self.walk.spend(len(fields))
        return fields or [""] * any(part.quoted for part in word)

    def _part(self, part: Part, scope: Scope) -> str:
        if part.kind == "variable":
            text = self._variable(part, scope)
        elif part.inner is None:
            text = part.text
        elif part.kind == "array":
            text = ITEM.join([f for word in part.inner.words for f in self.fields(word, scope)])
        else:
            text = self.node(part.inner, scope, UNKNOWN * (part.text == ">")).rstrip("\n")
            if part.kind == "file":
                name = f"/dev/fd/{63 + len(self.walk.files)}"
                self.walk.files[name], text = text, name
            elif part.kind == "arithmetic":
                text = UNKNOWN
        self.walk.spend(1, len(text))
        return text

    def _variable(self, part: Part, scope: Scope) -> str:
        if part.text == "?":  # some number, which can neither name a folder nor show a secret
            return "0"
        value = UNKNOWN if part.text in ("#", "$", "!", "-", "") else scope.get(part.text)
        if part.inner is None or not part.inner.words[0]:
            return value
        with self.walk:
            modifier = self.value(part.inner.words[0], scope).removeprefix(":")
        operator, operand = modifier[:1], modifier[1:]
        if operator in ("-", "="):
            value = _expand_tilde(operand, scope) if value in ("", UNSET) else value
            if operator == "=":
                scope.variables[part.text] = value
            return value
        if operator == "?":
            return UNKNOWN if value in ("", UNSET) else value
        if modifier in ("%/", "%/*") and is_known(value):
            return value.removesuffix("/") if modifier == "%/" else value.rpartition("/")[0]
        return DOWNLOAD if value == DOWNLOAD else UNKNOWN

    def _expand_braces(self, text: str) -> list[str]:
        done, waiting = [], [text]
        while waiting:
            text = waiting.pop()
            end = text.find(_CLOSE)
            start = text.rfind(_OPEN, 0, max(end, 0))
            if start < 0:
                done.append(text.translate(_UNMARK_BRACES))
                continue
            choices = text[start + 1 : end].split(_COMMA)
            for choice in reversed(choices if choices[1:] else ["{" + choices[0] + "}"]):
                self.walk.spend(1, len(text))
                waiting.append(text[:start] + choice + text[end + 1 :])
        return done


def _note_test(node: Node, words: list[str], scope: Scope) -> None:
    """A script that checks a variable has thought of an empty one, or picks among its files."""
    if UNSET in words:
        scope.unset = UNKNOWN
    if len(words) == 1 or any(word in ("=", "==", "=~") for word in words):
        for part in (part for word in node.words for part in word if part.kind == "variable"):
            if "*" in scope.variables.get(part.text, ""):
                scope.variables[part.text] = UNKNOWN


def _sets_nounset(args: list[str]) -> bool:
    return any(arg == "nounset" or (arg.startswith("-") and "u" in arg) for arg in args)


def _is_assignment(word: list[Part]) -> bool:
    if not word or word[0].quoted or word[0].kind != "text":
        return False
    name, equals, _ = word[0].text.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _has_tilde(word: list[Part]) -> bool:
    return bool(word) and not word[0].quoted and word[0].text.startswith("~")


def _expand_tilde(text: str, scope: Scope) -> str:
    if not text.startswith("~"):
        return text
    user, slash, rest = text[1:].partition("/")
    folders = {"": scope.get("HOME"), "+": scope.cwd, "-": scope.previous, "root": "/root"}
    folders[scope.get("USER")] = scope.home
    return folders.get(user, f"/home/{user}") + slash + rest

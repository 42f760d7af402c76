"""Follows PowerShell as it reads it. A script block counts as run where it stands."""

from __future__ import annotations

from hookkit import cmdlets
from hookkit.command import ITEM, UNKNOWN, Scope
from hookkit.scanner import Scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_ENDS = "\n;|)}&"
_BREAKS = " \t\r,>" + _ENDS
_KEYWORDS = {"if", "elseif", "else", "while", "for", "foreach", "do", "until", "switch", "try"}
_KEYWORDS |= {"catch", "finally", "function", "param", "begin", "process", "end"}
_REDIRECTS = tuple(stream + arrow for stream in ("", *"123456*") for arrow in (">>", ">"))
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CONSTANTS = {"true": "$true", "false": "$false", "null": "", "psscriptroot": UNKNOWN}


class PowerShell(Scanner):
    def __init__(self, text: str, walk: Walk, scope: Scope) -> None:
        super().__init__(text, walk)
        self.scope = scope

    def statements(self, closer: str = "", stdin: str = "") -> str:
        printed = []
        with self.walk:
            while self._skip(newlines=True) and not (closer and self.take(closer)):
                self.walk.spend()
                if self.sees(tuple(";|)}")) or self.sees("&&"):
                    self.at += 1 + self.sees("&&")
                else:
                    printed.append(self._statement(stdin))
        return ITEM.join(filter(None, printed))

    def _skip(self, newlines: bool = False) -> bool:
        while self.skip_over(" \t\r\n" if newlines else " \t\r"):
            if self.take("<#"):
                self.through("#>")
            elif self.sees("#"):
                self.until("\n")
            elif not (self.take("`\n") or self.take("`\r\n")):
                return True
            self.walk.spend()
        return False

    def _statement(self, stdin: str) -> str:
        start = self.at
        if self.take("["):
            self.name(".")
            self.take("]")
        if self.take("$") and (name := self._variable_name()) and self._skip():
            operator = next((op for op in ("=", "+=", "in ") if self.take(op)), "")
            if operator and self._skip(newlines=True):
                with self.walk:
                    value = self._statement("")
                before = self.scope.get(name) + ITEM if operator == "+=" else ""
                self.scope.variables[name] = before + value
                self.walk.spend(0, len(before) + len(value))
                return ""
        self.at = start
        printed = self._element(stdin)
        while self._skip() and not self.sees("||") and self.take("|"):
            self._skip(newlines=True)
            printed = self._element(printed or UNKNOWN)
        return printed

    def _element(self, stdin: str) -> str:
        """One command or expression of a pipeline."""
        called = self.take("&") or self.take(". ")
        is_expression = not called and self.sees(tuple("$'\"([@{-!0123456789"))
        if stdin:
            self.scope.variables["_"] = self.scope.variables["psitem"] = stdin
        words: list[str] = []
        redirects = []
        while self._skip() and not self.sees(tuple(_ENDS)):
            if self.sees(_REDIRECTS):
                operator = next(operator for operator in _REDIRECTS if self.take(operator))
                if self.take("&"):
                    self.next()
                elif self._skip() and (target := self._argument(False)):
                    redirects.append((operator, target))
                continue
            is_block = self.sees("{")
            if is_block and words[:1] == ["if"] and words[-1] == UNKNOWN:  # it picks some items
                self.scope.variables["_"] = self.scope.variables["psitem"] = UNKNOWN
            if (splatted := self._splat()) is not None:
                words += splatted.split(ITEM)
                continue
            words.append(self._argument(is_expression))
            if is_block and not stdin and words[0].lower() in _KEYWORDS:
                return words[-1]
            if is_block and called and len(words) == 1:
                is_expression = True
        first = len(self.walk.commands)
        if len(words) == 3 and words[1] == "=":  # an entry of a table, which may be splatted
            printed = f"-{words[0]}:{words[2]}"
        elif is_expression or not words or (words[0].lower() in _KEYWORDS and not stdin):
            printed = _evaluate(words)
        else:
            if not cmdlets.is_cmdlet(words[0]):
                stdin = stdin.replace(ITEM, "\n")
            if words[0].lower() == "return":
                words = words[1:]
            printed = self.walk.run(cmdlets.canonical(words), self.scope, stdin)
        return self.walk.redirect(first, redirects, printed, self.scope)

    def _splat(self) -> str | None:
        start = self.at
        if self.take("@") and (value := self.scope.variables.get(self.name().lower())) is not None:
            self.walk.spend(1 + value.count(ITEM), len(value))
            return value
        self.at = start
        return None

    def _argument(self, is_expression: bool) -> str:
        items = [self._token(is_expression)]
        while self._skip() and self.take(","):
            self._skip(newlines=True)
            items.append(self._token(is_expression))
        return ITEM.join(items)

    def _token(self, is_expression: bool) -> str:
        self.walk.spend()
        if self.take("{") or self.take("@{"):
            return self.statements("}")
        if self.take("(") or self.take("@("):
            return self._members(self.statements(")"))
        if is_expression and self.take("["):
            kind = self.through("]").lower().removeprefix("system.")
            if self.take("::"):
                return self._members(self._member(f"[{kind}]::", ""))
            with self.walk:
                return self._token(is_expression)  # a cast
        if self.take("@'"):
            return self.through("\n'@").strip("\r\n")
        if self.take('@"'):
            text = self.through('\n"@').strip("\r\n")
            return PowerShell(text, self.walk, self.scope)._expandable("")
        pieces = []
        while True:
            pieces.append(self.until(_BREAKS + "'\"`$({"))
            if self.take("'"):
                text = self.through("'")
                pieces.append(text + "'" if self.sees("'") else self._members(text))
            elif self.take('"'):
                pieces.append(self._members(self._expandable('"')))
            elif self.take("`"):
                pieces.append(self.next().strip("\r\n"))
            elif self.take("$"):
                pieces.append(self._members(self._dollar()))
            else:
                return _concatenate(pieces, self.walk)
            self.walk.spend()

    def _expandable(self, closer: str) -> str:
        pieces = []
        while True:
            self.walk.spend()
            pieces.append(self.until(closer + "`$"))
            if self.take("`"):
                char = self.next()
                pieces.append(_ESCAPES.get(char, char))
            elif self.take("$"):
                pieces.append(self._dollar())
            elif closer and self.take('""'):
                pieces.append('"')
            else:
                self.next()
                return _concatenate(pieces, self.walk)

    def _variable_name(self) -> str:
        if self.take("{"):
            return self.through("}").lower().rpartition(":")[2]
        name = self.name().lower()
        if name in ("env", "global", "script", "local", "using") and self.take(":"):
            return self.name().lower()
        return name

    def _dollar(self) -> str:
        if self.take("("):
            return self.statements(")")
        name = self._variable_name()
        value = _CONSTANTS.get(name, self.scope.get(name)) if name else "$"
        self.walk.spend(0, len(value))
        return value

    def _members(self, value: str) -> str:
        while self.sees(".") and self.text[self.at + 1 : self.at + 2].isalpha():
            self.at += 1
            value = self._member(".", value)
        return value

    def _member(self, prefix: str, owner: str) -> str:
        """A method call is recorded as a command, with its object as stdin."""
        self.walk.spend(1, len(owner))
        name = self.name().lower()
        if not self.take("("):
            return cmdlets.property_of(owner, name, self.scope)
        return self.walk.run([prefix + name, *self.statements(")").split(ITEM)], self.scope, owner)


def _evaluate(words: list[str]) -> str:
    """The value of a lone operand, or of strings joined with `+`.

    A test that only excludes gives `-ne`, so that Where-Object knows that most items go on.
    """
    operators = {word.lower() for word in words[1::2]}
    if operators <= {"+"}:
        return "".join(words[::2])
    return cmdlets.EXCLUDES[0] if operators <= {*cmdlets.EXCLUDES, "-and"} else UNKNOWN


def _concatenate(pieces: list[str], walk: Walk) -> str:
    """Join pieces. Text around a list goes to each item, as it would in a loop over the list."""
    lists = [at for at, piece in enumerate(pieces) if ITEM in piece]
    if len(lists) != 1:
        return "".join(pieces)
    before, after = "".join(pieces[: lists[0]]), "".join(pieces[lists[0] + 1 :])
    items = [item for item in pieces[lists[0]].split(ITEM) if item]
    walk.spend(len(items), len(items) * len(before + after))
    return ITEM.join(before + item + after for item in items)

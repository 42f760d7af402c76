"""Reads the statements that a database client is given."""

from __future__ import annotations

import re

from hookkit.command import Command
from hookkit.options import word_list

from guard_dangerous.places import Places
from guard_dangerous.rule import names_production, names_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_OPTION = re.compile(r"^(--[\w-]+=|-[ceqQ](?=\w+\s))")
# A `DO $$ ... $$` block is code; other dollar quotes are strings.
_SQL_NOISE = re.compile(
    r"""'[^']*'?|"[^"]*"?|--[^\n]*|/\*.*?(?:\*/|\Z)|(?:\bdo )?\$\$.*?(?:\$\$|\Z)""", re.DOTALL
)
_STATEMENT_END = re.compile(r";|^[ \t]*(?:go|[.\\][^\n]*)[ \t]*$", re.MULTILINE)
_ONLY_MENTIONS = ("explain", "grant", "revoke", "show", "help", "create", "comment", "select")
_CONTAINERS = ("database", "schema", "table", "keyspace", "tablespace", "owned", "measurement")
_FILLERS = ("if", "not", "exists", "table", "only", "from", "temp", "temporary")
_ALWAYS = re.compile(r"true|1|(\w+) ?= ?\1|id ?(?:> ?0|>= ?[01]|is not null)")
_NOT_COLUMNS = word_list(
    "constraint index key primary foreign check default not identity expression trigger unique"
)
_NARROWING = {"limit", "join", "using", "top"}
_DATABASE_OPTIONS = ("-d", "-D", "--dbname", "--database", "-Database")


def harms(command: Command, event: Event) -> set[str]:
    """Which of "drop" and "all-rows" the command would do."""
    if _is_throwaway(command, event):
        return set()
    words = [_OPTION.sub("", arg) for arg in command.args]
    text = ";\n".join([*words, *map(command.read, dict.fromkeys(words)), command.stdin]).lower()
    if command.name.startswith("mongo"):
        return _mongo_harms(text)
    if not any(verb in text for verb in ("drop", "truncate", "delete", "update")):
        return set()
    return _sql_harms(_SQL_NOISE.sub(_blank, text))


def _is_throwaway(command: Command, event: Event) -> bool:
    args = command.args
    if command.name in ("sqlite3", "sqlite", "litecli", "duckdb"):
        file = next((arg for arg in args if not arg.startswith("-")), ":memory:")
        name = file.replace("\\", "/").rpartition("/")[2]
        scratch = Places(event).is_scratch(command.path(file))
        return file == ":memory:" or scratch or (" " not in name and names_scratch(name))
    if command.name == "wrangler":
        return "--remote" not in args
    names = [
        arg.partition("?")[0].rpartition("/")[2]
        for before, arg in zip(["", *args], args)
        if " " not in arg
        and (before in _DATABASE_OPTIONS or "://" in arg or not before.startswith("-"))
    ]
    elsewhere = any("database" in arg.lower() and " " in arg for arg in args)
    return names_scratch(*names) and not names_production(*args) and not elsewhere


def _blank(match: re.Match[str]) -> str:
    """Comments and strings are data. A quoted name stays, as one word."""
    text = match[0]
    if text.startswith("do "):
        return " " + _SQL_NOISE.sub(_blank, text[5:-2]).replace("begin", " ") + " "
    if text.startswith('"'):
        return " " + "_".join(re.findall(r"\w+", text)) + "_ "
    return " '' " if text.startswith(("'", "$")) else " "


def _sql_harms(sql: str) -> set[str]:
    found: set[str] = set()
    pending: set[str] = set()  # what a ROLLBACK would undo
    created = set()
    in_transaction = False
    for statement in _STATEMENT_END.split(sql):
        words = statement.replace("(", " ( ").replace(")", " ) ").split()
        if words[:2] == ["explain", "analyze"]:  # which does run the statement
            words = words[2:]
        if not words:
            continue
        if words[0] in ("begin", "start", "commit", "rollback"):
            found |= set() if words == ["rollback"] and in_transaction else pending
            pending, in_transaction = set(), words[0] in ("begin", "start")
        if words[0] == "create" and "exists" not in words[:6]:
            created.add(_name(words[1:]))
        if words[0] not in _ONLY_MENTIONS:
            harm, name = _statement_harm(words)
            if harm and name not in created and not names_scratch(name):
                pending.add(harm)
    return found | pending


def _statement_harm(words: list[str]) -> tuple[str, str]:
    """What a statement destroys, and the name of the thing."""
    every_row = _ALWAYS.fullmatch(_condition(words)) and _NARROWING.isdisjoint(words)
    for at, (word, following) in enumerate(zip(words, words[1:])):
        if word == "drop" and following in (*_CONTAINERS, "column", "partition"):
            return "drop", _name(words[at + 2 :])
        if word == "drop" and words[:2] == ["alter", "table"] and following not in _NOT_COLUMNS:
            return "drop", _name(words[2:])  # COLUMN may be left out
        if word == "truncate" and (at == 0 or following == "table"):
            return "all-rows", _name(words[at + 1 :])
        if word == "delete" and every_row and (following == "from" or at == 0):
            return "all-rows", _name(words[at + 1 :])
        if word == "detach" and following == "delete" and every_row:
            return "all-rows" * (not any(":" in part or "{" in part for part in words)), ""
    if words[0] == "update" and "set" in words and every_row:
        return "all-rows", _name(words[1:])
    return "", ""


def _condition(words: list[str]) -> str:
    """The statement's own WHERE. That of a subquery which gives a new value narrows nothing."""
    depth = 0
    for at, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if word == "where" and (depth == 0 or words[0] != "update"):
            return " ".join(words[at + 1 : at + 20]).partition(" returning ")[0]
    return "true"


def _name(words: list[str]) -> str:
    name = next((word for word in words if word not in _FILLERS), "")
    return "" if "," in "".join(words[:4]) and "(" not in words[:4] else name


def _mongo_harms(code: str) -> set[str]:
    code = re.sub(r"\s+|'[^'\n]*'|\"[^\"\n]*\"", "", code)
    drops = any(call in code for call in (".dropdatabase(", ".drop(", "{dropdatabase:"))
    every_row = (".deletemany({})", ".deletemany()", ".remove({})", ".updatemany({},")
    empties = any(call in code for call in every_row)
    return {harm for harm, done in (("drop", drops), ("all-rows", empties)) if done}

"""Calls in an inline program that run a command or delete a tree, with spelled-out arguments."""

from __future__ import annotations

import re

from hookkit.command import DOWNLOAD, UNKNOWN, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_STRING = r"""(?:"{3}.*?(?:"{3}|\Z)|'{3}.*?(?:'{3}|\Z)|"""
_STRING += r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`]*`?)"""
_TOKEN = re.compile(rf"{_STRING}|(?:#|//)[^\n]*|\w+|\S|\n", re.DOTALL)
_RUNS = {"system", "popen", "exec", "execSync", "spawn", "spawnSync", "execFileSync", "shell_exec"}
_SUBPROCESS = {"run", "call", "check_call", "check_output", "Popen", "getoutput"}
_DELETES = {"rmtree", "rm_rf", "rm_r", "remove_tree", "remove_dir", "rimraf", "removeSync"}
_DELETES_IF_RECURSIVE = {"rm", "rmSync", "rmdir", "rmdirSync", "remove"}
_QUERIES = {"execute", "executescript", "query"}  # recorded as the command `sql`
_HAS_BACKTICKS = ("ruby", "perl", "php")
_HOMES = {"home", "homedir", "HOME", "USERPROFILE"}
_CWDS = {"cwd", "getcwd", "pwd"}
_NEUTRAL = {"os", "path", "Path", "pathlib", "expanduser", "expand_path", "abspath", "resolve"}
_NEUTRAL |= {"join", "str", "process", "env", "environ", "getenv", "ENV", "Dir", "File", "require"}
_NEUTRAL |= {"f", "r"}
_LOOK_AHEAD = 60


def follow(code: str, language: str, walk: Walk, scope: Scope) -> None:
    tokens = [match[0] for match, _ in zip(_TOKEN.finditer(code), range(200_000))]
    walk.spend(len(tokens) // 10)
    names: dict[str, str] = {}
    is_scratch = any(word in code for word in (":memory:", "/tmp/", "tempfile"))
    has_child_process = "child_process" in code
    for at, token in enumerate(tokens):
        if token.startswith("`") and language in _HAS_BACKTICKS and tokens[at - 1] != "/":
            walk.script(token.strip("`"), scope)
        elif token == "=" and at:
            names[tokens[at - 1]] = _path(_argument(tokens, at + 1), names, scope)
        elif token in ("exec", "eval") and {"urlopen", "requests"} & {*_argument(tokens, at + 2)}:
            walk.record(["urlopen"], scope).downloads = True
            walk.run([DOWNLOAD], scope)
        elif token == "exec" and language in ("node", "python") and not has_child_process:
            continue  # a regex's method, or Python's own
        elif token in _RUNS or (token in _SUBPROCESS and "subprocess" in tokens[at - 2 : at]):
            _run(tokens, at + 1 + (tokens[at + 1 : at + 2] == ["("]), walk, scope)
        elif token in _QUERIES and not is_scratch:
            walk.run(["sql", *map(_text, tokens[at + 2 : at + 3])], scope)
        elif token in _DELETES or (
            token in _DELETES_IF_RECURSIVE and "recursive" in tokens[at : at + _LOOK_AHEAD // 2]
        ):
            argument = _argument(tokens, at + 1 + (tokens[at + 1 : at + 2] == ["("]))
            walk.run(["rm", "-r", _path(argument, names, scope)], scope)


def _argument(tokens: list[str], start: int) -> list[str]:
    depth = 0
    ahead = tokens[start : start + _LOOK_AHEAD]
    for at, token in enumerate(ahead):
        depth += (token in "([{") - (token in ")]}")
        if depth < 0 or (depth == 0 and token in ",;\n"):
            return ahead[:at]
    return ahead


def _run(tokens: list[str], start: int, walk: Walk, scope: Scope) -> None:
    argument = _argument(tokens, start)
    after = start + len(argument)
    if tokens[after : after + 2] == [",", "["]:
        argument += _argument(tokens, after + 1)
    words = [_text(token) for token in argument if token not in "[],fr"]
    if "[" in argument:
        walk.run(words, scope)
    elif words:
        walk.script("".join(words), scope)


def _text(token: str) -> str:
    if token[0] not in "'\"`":
        return UNKNOWN
    size = 3 if token.startswith(token[0] * 3) else 1
    return token[size:-size].replace("\\" + token[0], token[0]).replace("\\\\", "\\")


def _path(argument: list[str], names: dict[str, str], scope: Scope) -> str:
    parts = []
    for token in argument:
        text = _text(token)
        if token in _HOMES or text in _HOMES - {"home"}:
            parts.append(scope.home)
        elif token in _CWDS:
            parts.append(scope.cwd)
        elif text != UNKNOWN and text not in ("os", "path"):
            parts.append(scope.home + text[1:] if text.startswith("~") else text)
        elif token.isidentifier() and token not in _NEUTRAL:
            parts.append(names.get(token, UNKNOWN))
    return "/".join(parts)[:4096] or UNKNOWN

"""Finds calls in inline code that run a command, delete files or send SQL.

Each call is recorded as the equivalent shell command. Only literal arguments are understood.
"""

from __future__ import annotations

import re

from hookkit.command import DOWNLOAD, ITEM, UNKNOWN, Scope
from hookkit.options import word_list
from hookkit.paths import MAX_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.parsing.walker import Walker

# A string may lack its closing quote, so that broken code cannot make the scan quadratic.
_TRIPLE_QUOTED = r""""{3}.*?(?:"{3}|\Z)|'{3}.*?(?:'{3}|\Z)"""
_QUOTED = r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`]*`?"""
_COMMENT = r"(?:#|//)[^\n]*"
_TOKEN = re.compile(rf"{_TRIPLE_QUOTED}|{_QUOTED}|{_COMMENT}|\w+|\S|\n", re.DOTALL)
_MAX_TOKENS = 200_000
_MAX_ARGUMENT_TOKENS = 60
_MAX_TOKENS_TO_RECURSIVE = 30
_MAX_TOKENS_TO_CONDITION = 30

_RUN_FUNCTIONS = word_list("system popen exec execSync spawn spawnSync execFileSync shell_exec")
_SUBPROCESS_FUNCTIONS = word_list("run call check_call check_output Popen getoutput")
_DELETE_TREE_FUNCTIONS = word_list("rmtree rm_rf rm_r remove_tree remove_dir rimraf removeSync")
_DELETE_FUNCTIONS = word_list("rm rmSync rmdir rmdirSync remove")
_UNLINK_FUNCTIONS = word_list("unlink unlinkSync rmSync rm_f")
# These names are too common to mean a delete unless they follow their module.
_QUALIFIED_UNLINKS = ("os.remove", "File.delete", "FileUtils.rm", "fs.rm", "Deno.remove")
_SQL_FUNCTIONS = word_list("execute executescript query")
_BACKTICK_LANGUAGES = ("ruby", "perl", "php")

_HOME_NAMES = ("home", "homedir", "HOME", "USERPROFILE")
_CWD_NAMES = ("cwd", "getcwd", "pwd")
# These names occur in expressions such as `os.path.join(...)` and add nothing to the path.
_PATH_HELPERS = word_list(
    "os path Path pathlib expanduser expand_path abspath resolve join str process env environ "
    "getenv ENV Dir File require f r glob iglob sorted"
)


def follow_code(code: str, language: str, walker: Walker, scope: Scope) -> None:
    tokens = []
    for match in _TOKEN.finditer(code):
        tokens.append(match[0])
        if len(tokens) == _MAX_TOKENS:
            break
    walker.spend(len(tokens) // 10)
    variables: dict[str, str] = {}
    uses_temporary_database = any(word in code for word in (":memory:", "/tmp/", "tempfile"))
    # Without child_process, `exec` is a method of JavaScript's regexes, or Python's built-in.
    exec_is_harmless = language in ("node", "python") and "child_process" not in code
    for index, token in enumerate(tokens):
        if token.startswith("`") and language in _BACKTICK_LANGUAGES and tokens[index - 1] != "/":
            walker.script(token.strip("`"), scope)
        elif token == "=" and index > 0:
            variables[tokens[index - 1]] = _path(_argument(tokens, index + 1), variables, scope)
        elif token == "in" and index > 1 and tokens[index - 2] == "for":
            variables[tokens[index - 1]] = _loop_item(tokens, index + 1, variables, scope)
        elif token in ("exec", "eval") and _is_download(_argument(tokens, index + 2)):
            walker.record(["urlopen"], scope).downloads = True
            walker.run([DOWNLOAD], scope)
        elif token == "exec" and exec_is_harmless:
            continue
        elif token in _RUN_FUNCTIONS or (
            token in _SUBPROCESS_FUNCTIONS
            and not {"subprocess", "pexpect"}.isdisjoint(tokens[index - 2 : index])
        ):
            _follow_run_call(tokens, _arguments_start(tokens, index), walker, scope)
        elif token in _SQL_FUNCTIONS and not uses_temporary_database:
            statement = tokens[index + 2 : index + 3]
            walker.run(["sql", *map(_string_value, statement)], scope)
        elif token in _DELETE_TREE_FUNCTIONS or (
            token in _DELETE_FUNCTIONS
            and "recursive" in tokens[index : index + _MAX_TOKENS_TO_RECURSIVE]
        ):
            argument = _argument(tokens, _arguments_start(tokens, index))
            walker.run(["rm", "-r", *_path(argument, variables, scope).split(ITEM)], scope)
        elif token in _UNLINK_FUNCTIONS or (
            "".join(tokens[index - 2 : index + 1]) in _QUALIFIED_UNLINKS
        ):
            argument = _argument(tokens, _arguments_start(tokens, index))
            if not argument or argument[0] == "missing_ok":  # This is `Path(...).unlink()`.
                argument = _receiver(tokens, index - 1)
            walker.run(["rm", *_path(argument, variables, scope).split(ITEM)], scope)


def _loop_item(tokens: list[str], start: int, variables: dict[str, str], scope: Scope) -> str:
    """Return the paths that a loop's variable takes, from a glob or a list of literals."""
    items = _argument(tokens, start)
    if ":" not in items:
        return UNKNOWN
    body = start + items.index(":")
    items = tokens[start:body]
    if "if" in tokens[body : body + _MAX_TOKENS_TO_CONDITION]:  # Only some items are affected.
        return UNKNOWN
    if "glob" in items or "iglob" in items:
        return _path(items, variables, scope)
    texts = [_string_value(token) for token in items if token not in "[](),"]
    return ITEM.join(texts) or UNKNOWN


def _receiver(tokens: list[str], dot: int) -> list[str]:
    """Return the tokens of the name or the bracketed expression before the dot of a method call."""
    depth = 0
    for index in range(dot - 1, max(dot - _MAX_ARGUMENT_TOKENS, -1), -1):
        depth += {")": 1, "(": -1}.get(tokens[index], 0)
        if depth == 0:
            is_other_call = tokens[index] == "(" and tokens[index - 1].isidentifier()
            return tokens[index - 1 if is_other_call else index : dot]
    return []


def _is_download(argument: list[str]) -> bool:
    return "urlopen" in argument or "requests" in argument


def _arguments_start(tokens: list[str], function_index: int) -> int:
    """Return the index of a call's first argument. Ruby and Perl may omit the parenthesis."""
    index = function_index + 1
    return index + 1 if tokens[index : index + 1] == ["("] else index


def _argument(tokens: list[str], start: int) -> list[str]:
    """Return the tokens of the argument or expression that begins at `start`."""
    depth = 0
    ahead = tokens[start : start + _MAX_ARGUMENT_TOKENS]
    for index, token in enumerate(ahead):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if depth < 0 or (depth == 0 and token in (",", ";", "\n")):
            return ahead[:index]
    return ahead


def _follow_run_call(tokens: list[str], start: int, walker: Walker, scope: Scope) -> None:
    """Follow `system("a b")`, `run(["a", "b"])` or `spawn("a", ["b"])`."""
    argument = _argument(tokens, start)
    end = start + len(argument)
    if tokens[end : end + 2] == [",", "["]:
        argument += _argument(tokens, end + 1)
    syntax = ("[", "]", ",", "f", "r", "fr")  # The letters are prefixes of Python's strings.
    words = [_string_value(token) for token in argument if token not in syntax]
    if "[" in argument:
        walker.run(words, scope)
    elif words:
        walker.script("".join(words), scope)


def _string_value(token: str) -> str:
    """Return the text of a string literal, or UNKNOWN for any other token."""
    quote = token[0]
    if quote not in "'\"`":
        return UNKNOWN
    width = 3 if token.startswith(quote * 3) else 1
    return token[width:-width].replace("\\" + quote, quote).replace("\\\\", "\\")


def _path(argument: list[str], variables: dict[str, str], scope: Scope) -> str:
    """Return the path that an expression such as `Path.home() / "data"` builds."""
    if len(argument) == 1 and argument[0] in variables:  # Its name may also be a helper's.
        return variables[argument[0]]
    parts = []
    for token in argument:
        text = _string_value(token)
        if token in _HOME_NAMES or (text in _HOME_NAMES and text != "home"):
            parts.append(scope.home)
        elif token in _CWD_NAMES:
            parts.append(scope.cwd)
        elif text not in (UNKNOWN, "os", "path"):  # The last two occur in `require("os")`.
            parts.append(scope.home + text[1:] if text.startswith("~") else text)
        elif token.isidentifier() and token not in _PATH_HELPERS:
            parts.append(variables.get(token, UNKNOWN))
    if len(parts) > 1 and any(ITEM in part for part in parts):
        return UNKNOWN
    return "/".join(parts)[:MAX_PATH] or UNKNOWN

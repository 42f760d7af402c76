"""Change `hookpm.toml`, keeping its comments and layout."""

import codecs
import difflib
import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from hookpm.model import Edits

NEW = b"# Agent hooks, installed by hookpm. After an edit, run `hookpm install`.\n\n[hooks]\n"


def apply(data: bytes | None, edits: Edits) -> bytes:
    data = NEW if data is None else data
    text = data.decode("utf-8-sig")
    crlf = "\r\n" in text
    text = text.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    document = tomlkit.parse(text)
    for keys, value in edits.items():
        is_setting = keys[0] == "hooks" and len(keys) > 2
        if is_setting:
            _expand(document["hooks"], keys[1])
        if value is None:
            _remove(document, keys)
        else:
            _set(document, keys, value)
        if is_setting:
            _collapse(document["hooks"], keys[1])
    text = _keep_comments(text, tomlkit.dumps(document))
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return bom + (text.replace("\n", "\r\n") if crlf else text).encode()


def _keep_comments(old: str, new: str) -> str:
    """tomlkit counts the comments above a table as the previous table's, and drops them with it."""
    if old.count("#") == new.count("#"):
        return new
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for tag, start, end, low, high in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lines += after[low:high]
        if tag != "equal":
            lines += [line for line in before[start:end] if line.lstrip().startswith("#")]
    kept = "".join(lines)
    # A `#` line may also be part of a multi-line string.
    return kept if tomllib.loads(kept) == tomllib.loads(new) else new


def _expand(hooks: Any, name: str) -> None:
    """`name = "1.0"` is short for `name = { version = "1.0" }`."""
    if isinstance(hooks[name], str):
        hooks[name] = _item({"version": hooks[name].unwrap()})


def _collapse(hooks: Any, name: str) -> None:
    entry = hooks.get(name)
    if entry is None or (isinstance(entry, InlineTable) and set(entry) <= {"version"}):
        hooks[name] = str(entry.get("version", "*")) if entry else "*"


def _item(value: Any) -> Any:
    return tomlkit.value(_text(value))


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{tomlkit.key(key).as_string()} = {_text(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    return str(tomlkit.item(value).as_string())


def _nest(keys: tuple[str, ...], value: Any) -> Any:
    return {keys[0]: _nest(keys[1:], value)} if keys else value


def _set(table: Any, keys: tuple[str, ...], value: Any) -> None:
    key, rest = keys[0], keys[1:]
    if rest and key not in table and isinstance(table, tomlkit.TOMLDocument):
        table[key] = tomlkit.table()
    if not rest or key not in table:
        table[key] = _item(_nest(rest, value))
    else:
        _set(table[key], rest, value)
        _respace(table, key)


def _remove(table: Any, keys: tuple[str, ...], depth: int = 0) -> None:
    key, rest = keys[0], keys[1:]
    if key not in table:
        return
    if rest:
        _remove(table[key], rest, depth + 1)
        if key in table:
            _respace(table, key)
            if depth > 1 and not table[key]:  # an emptied `config`
                _remove(table, (key,))
        return
    del table[key]


def _respace(table: Any, key: str) -> None:
    """tomlkit spaces an edited inline table unevenly."""
    if isinstance(table[key], InlineTable):
        table[key] = _item(table[key].unwrap())

"""Edit `hookpm.toml`, keeping its comments and layout.

tomlkit is given one section at a time. Given the whole file, it attaches the comments above a table
to the previous table, and then moves or drops them with it.
"""

import codecs
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable

from hookpm.errors import HookpmError
from hookpm.model import Edits, Manifest, Scope
from hookpm.project.manifest import first_hosts
from hookpm.system.files import byte_order_mark

NEW = b"# Agent hooks, installed by hookpm. After an edit, run `hookpm install`.\n\n[hooks]\n"

Keys = tuple[str, ...]


class _Section:
    """A `[header]` and the lines below it. The lines above the first header have an empty path."""

    def __init__(self, path: Keys, header: str, text: str = "") -> None:
        self.path = path
        self.header = header
        lines = _lines(text)
        end = len(lines)
        while end and _is_blank_or_comment(lines[end - 1]):
            end -= 1
        # What looked like a comment is the end of a multi-line string.
        if not _parses("".join(lines[:end])):
            end = len(lines)
        self.body = tomlkit.parse("".join(lines[:end]))
        self.trailer = "".join(lines[end:])  # The blank lines and comments before the next header.

    def __str__(self) -> str:
        return self.header + tomlkit.dumps(self.body) + self.trailer


def apply(data: bytes | None, edits: Edits) -> bytes:
    """Return the manifest with the edits made. If `data` is None, start a new manifest."""
    data = NEW if data is None else data
    text = data.decode("utf-8-sig")
    newline = "\r\n" if "\r\n" in text else "\n"
    sections = _split_sections(text.replace("\r\n", "\n"))
    for keys, value in edits.items():
        _set(sections, keys, value)
    # A package declared only as `[hooks.a.config.x]` must stay when its last setting is removed.
    remaining = tomllib.loads("".join(map(str, sections))).get("hooks", {})
    for keys in edits:
        if keys[0] == "hooks" and len(keys) > 2 and keys[1] not in remaining:
            _set(sections, keys[:2], "*")
    bom = byte_order_mark(data)
    try:
        return bom + "".join(map(str, sections)).replace("\n", newline).encode()
    except UnicodeEncodeError:
        message = "Values and paths in hookpm.toml must be valid UTF-8."
        raise HookpmError(message, "Enter the value as UTF-8, or rename the folder.") from None


def rename(data: bytes, path: Sequence[str | int], new: str) -> bytes:
    """Return the manifest with the key at `path` renamed where it stands, so no comment moves.

    A key that is written more than once, as a table's can be, is left as it is.
    """
    text = data.decode("utf-8-sig")
    wanted: Any = tomllib.loads(text)
    table = reduce(getitem, path[:-1], wanted)
    table[new] = table.pop(path[-1])
    for match in re.finditer(re.escape(str(path[-1])), text):
        changed = text[: match.start()] + new + text[match.end() :]
        if _parses(changed) and tomllib.loads(changed) == wanted:
            return byte_order_mark(data) + changed.encode()
    return data


def first_text(scope: Scope) -> bytes:
    """Return a scope's new manifest. It names its hosts unless they are the manifest's default."""
    hosts = first_hosts(scope)
    return NEW if hosts == Manifest.hosts else apply(NEW, {("hosts",): list(hosts)})


def is_blank(data: bytes, new: bytes = NEW) -> bool:
    """Return whether a manifest has no line that a new one lacks, apart from empty tables."""
    lines = {line.strip() for line in data.removeprefix(codecs.BOM_UTF8).splitlines()}
    return lines <= {*new.splitlines(), b"[registries]"}


def _set(sections: list[_Section], keys: Keys, value: Any) -> None:
    _remove_sections(sections, keys)
    section = _section_for(sections, keys, create=value is not None)
    heading = NEW.decode().partition("\n")[0] + "\n"
    if not section.path and value is not None and str(section) == section.trailer == heading + "\n":
        section.header, section.trailer = heading, "\n"  # hookpm's own comment stays on top.
    _edit(section.body, section.path, keys[len(section.path) :], value)


def _lines(text: str) -> list[str]:
    return re.findall(r".*\n", text)


def _is_blank_or_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except ValueError:
        return False
    return True


def _split_sections(text: str) -> list[_Section]:
    if text and not text.endswith("\n"):
        text += "\n"
    body, *rest = re.split(r"(?m)^([ \t]*\[.*\n)", text)
    sections, header = [], ""
    for line, following in zip(rest[::2], rest[1::2], strict=True):
        if _parses(line) and _parses(body):
            sections.append(_Section(_header_keys(header), header, body))
            header, body = line, following
        else:  # This line is part of a multi-line value, and not a header.
            body += line + following
    return [*sections, _Section(_header_keys(header), header, body)]


def _header_keys(header: str) -> Keys:
    """Return the key path of a `[header]` line."""
    keys, table = [], tomllib.loads(header)
    while table and isinstance(table, dict):
        ((key, table),) = table.items()
        keys.append(key)
    return tuple(keys)


def _remove_sections(sections: list[_Section], keys: Keys) -> None:
    """Remove the sections at and below `keys`. Their comments stay, since they may still matter."""
    for index, section in reversed(list(enumerate(sections))):
        if section.path[: len(keys)] == keys:
            lines = _lines(tomlkit.dumps(section.body))
            comments = "".join(line for line in lines if line.lstrip().startswith("#"))
            before = sections[index - 1]
            if before.trailer == "\n":
                before.trailer = ""
            before.trailer += comments + section.trailer
            del sections[index]


def _section_for(sections: list[_Section], keys: Keys, create: bool) -> _Section:
    """Return the section in which TOML allows `keys`. With `create`, add one if necessary."""
    enclosing = [section for section in sections if section.path == keys[: len(section.path)]]
    section = max(enclosing, key=lambda section: len(section.path))
    depth = len(section.path)
    if keys[depth] in section.body or not create:
        return section
    # A new top-level table needs a header, and so does a table that has sub-sections.
    for length in range(len(keys) - 1, depth, -1):
        if length == 1 or any(s.path[:length] == keys[:length] for s in sections):
            name = ".".join(tomlkit.key(key).as_string() for key in keys[:length])
            last = sections[-1]
            if str(last) and not last.trailer:
                last.trailer = "\n"
            sections.append(_Section(keys[:length], f"[{name}]\n"))
            return sections[-1]
    return section


def _edit(table: Any, path: Keys, keys: Keys, value: Any) -> None:
    """Set `keys` in a tomlkit table, whose own key path is `path`. None removes the key."""
    key, rest = keys[0], keys[1:]
    item = table.get(key)
    # The table is written with dotted keys.
    if rest and isinstance(item, Mapping) and not isinstance(item, InlineTable):
        _edit(item, (*path, key), rest, value)
        if path == ("hooks",) and not table.get(key):
            table[key] = "*"
        return
    if rest:
        value = _with_value(None if item is None else item.unwrap(), (*path, key), rest, value)
    if isinstance(item, Array) and isinstance(value, list):
        _replace_items(item, value)
    elif value is not None:
        table[key] = tomlkit.value(_text(value))
    elif key in table:
        del table[key]


def _replace_items(array: Array, values: list[Any]) -> None:
    """Change an array to `values`. The items that stay keep their lines and comments."""
    texts = [_text(value) for value in values]
    position = 0
    for old in array.unwrap():
        if position < len(texts) and texts[position] == _text(old):
            position += 1
        else:
            del array[position]
    array.extend(map(tomlkit.value, texts[position:]))


def _with_value(old: Any, path: Keys, keys: Keys, value: Any) -> Any:
    """Return the inline value `old` with `keys` set, or None if it becomes empty.

    A package's entry is converted to and from its short form: `"1"` means `{ version = "1" }`.
    """
    if not keys:
        return value
    is_entry = len(path) == 2 and path[0] == "hooks"
    table = {"version": old} if isinstance(old, str) and old != "*" else {}
    if isinstance(old, dict):
        table.update(old)
    table[keys[0]] = _with_value(table.get(keys[0]), (*path, keys[0]), keys[1:], value)
    if table[keys[0]] is None:
        del table[keys[0]]
    if is_entry and old is not None and table.keys() <= {"version"}:
        return table.get("version", "*")
    return table or None


def _text(value: Any) -> str:
    """Return a value as TOML on one line."""
    if isinstance(value, Mapping):
        pairs = (f"{tomlkit.key(key).as_string()} = {_text(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    return str(tomlkit.item(value).as_string())

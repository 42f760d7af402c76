"""Pins `[features] hooks = true` in Codex's requirements.toml, which is the administrator's file.

Without it, the same key in a user's or a project's config.toml turns policy hooks off too. Each
line that hookpm adds ends with a mark, so that an uninstall restores the file byte for byte.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookpm.errors import HookpmError
from hookpm.hosts import loading
from hookpm.system.files import byte_order_mark

_MARK = b"  # Added by hookpm."
_NEW_FILE = b"# hookpm created this file, so that users cannot turn off Codex's policy hooks.\n"
# Codex has two names for the table, and two for the key. A file must not use both tables.
_TABLES, _KEYS = ("features", "feature_requirements"), ("hooks", "codex_hooks")


def switch_of(config: Mapping[str, Any]) -> object:
    """Return whether a parsed file turns hooks on or off, or None if it does neither."""
    values = (loading.nested_value(config, table, key) for table in _TABLES for key in _KEYS)
    return next((value for value in values if value is not None), None)


def with_switch(current: bytes | None, path: Path) -> bytes:
    """Return the file with hooks turned on, unless the administrator has set the switch."""
    data = _NEW_FILE if current is None else current
    try:
        config = _parse(data)
    except ValueError as error:
        message = f"Cannot update {path}. The file is not valid TOML ({error})."
        raise HookpmError(message, "Fix the file. Then run this command again.") from None
    if switch_of(config) is not None:
        return data

    table = next((name for name in _TABLES if name in config), _TABLES[0])
    bom, newline, lines = _split(data)
    header = re.compile(rb"\s*\[\s*[\"']?%s[\"']?\s*\]" % table.encode())
    # The table has a header, is missing, or is made of dotted keys. Parsing tells which edit fits.
    edits = [(n + 1, ["hooks = true"]) for n, line in enumerate(lines) if header.match(line)]
    edits.append((len(lines) - (not lines[-1]), [f"[{table}]", "hooks = true"]))
    edits.append((0, [f"{table}.hooks = true"]))
    for at, added in edits:
        marked = [line.encode() + _MARK for line in added]
        edited = bom + newline.join([*lines[:at], *marked, *lines[at:]])
        with suppress(ValueError, TypeError):
            if _parse(edited) == {**config, table: {**config.get(table, {}), "hooks": True}}:
                return edited
    raise HookpmError(
        f"Cannot add a line to the {table} table of {path}.",
        "Add `hooks = true` to that table. Then run this command again.",
    )


def without_switch(current: bytes | None) -> bytes | None:
    """Return the file without hookpm's lines. None means no file."""
    if not current or _MARK not in current:
        return current
    bom, newline, lines = _split(current)
    kept: list[bytes] = []
    has_keys = False  # The administrator may have added keys below hookpm's table header.
    for line in reversed(lines):
        is_header = line.lstrip().startswith(b"[")
        if not line.endswith(_MARK) or (is_header and has_keys):
            kept.append(line.removesuffix(_MARK))
            has_keys = has_keys or line.strip()[:1] not in (b"", b"#")
        has_keys = has_keys and not is_header
    data = bom + newline.join(reversed(kept))
    return None if data == _NEW_FILE else data.removeprefix(_NEW_FILE)


def _parse(data: bytes) -> dict[str, Any]:
    return tomllib.loads(data.decode("utf-8-sig"))


def _split(data: bytes) -> tuple[bytes, bytes, list[bytes]]:
    """Return the BOM, the line ending and the lines."""
    bom = byte_order_mark(data)
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    return bom, newline, data.removeprefix(bom).split(newline)

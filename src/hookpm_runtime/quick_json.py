"""json.loads and json.dumps without `import json`, which would add a third to a hook call.

These functions call json's own C code, and fall back to json for any unusual or invalid input.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def without_boms(data: bytes) -> bytes:
    """Remove every leading BOM. json accepts one, and Cursor on Windows can send two."""
    return data.lstrip(b"\xef\xbb\xbf")  # No JSON text starts with any of these bytes.


def loads(data: str | bytes) -> Any:
    if isinstance(data, bytes):
        data = without_boms(data)
    try:
        import _json

        text = (data.decode("utf-8") if isinstance(data, bytes) else data).strip(" \t\r\n")
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    import json

    return json.loads(data)


def dumps(value: object) -> str:
    """A lone surrogate becomes "?", because Copilot and Codex drop an answer that holds one."""
    try:
        import _json

        def quote(text: str) -> str:
            return _json.encode_basestring_ascii(text.encode(errors="replace").decode())

        encode = _json.make_encoder({}, _refuse, quote, None, ": ", ", ", False, False, False)
        return "".join(encode(value, 0))
    except Exception:
        import json

        return json.dumps(value, allow_nan=False)


def _refuse(value: object) -> None:
    raise TypeError(value)

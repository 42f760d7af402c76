"""Reads a project's configuration: a handler's settings, and the folder packages in the lock.

hookpm checks the items of a list or table if hook.toml describes them. The checks here serve the
packages that do not.
"""

from __future__ import annotations

from hookkit.paths import inside, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_TYPE_NAMES = {str: "text", int: "a number", bool: "true or false", list: "a list of plain values"}


class SettingError(ValueError):
    """A setting is invalid. If a guard raises this, the call is denied."""

    def __init__(self, what: str, problem: str) -> None:
        super().__init__(f"in hookpm.toml, {what} {problem}")


def warn(event: Event, error: SettingError) -> None:
    """Report the error to the user after the handler has answered.

    A masking hook must not raise it directly, because the text would then pass unmasked.
    """

    def fail(answer: object) -> None:
        raise error

    if not event.callbacks:  # One warning is enough, however many texts the call has.
        event.after(fail)


def text_list(event: Event, key: str) -> list[str]:
    """Return a list setting. Raise SettingError unless every item is non-blank text."""
    items: list[str] = event.config.get(key, [])
    for number, item in enumerate(items, start=1):
        if not isinstance(item, str) or not item.strip():
            raise SettingError(f"item {number} of {key}", "must be text, and not empty")
    return items


def text_table(event: Event, key: str) -> dict[str, str]:
    """Return a table setting. Raise SettingError unless every value is text."""
    table: dict[str, str] = event.config.get(key, {})
    for name, value in table.items():
        if not isinstance(value, str):
            raise SettingError(f"'{name}' in {key}", "must be text")
    return table


def table_problem(table: object, types: dict[str, tuple[type, ...]], *required: str) -> str | None:
    """Describe what is wrong with one table in a list setting, or return None if it is valid."""
    if not isinstance(table, dict):
        return f"must be a table with {' and '.join(required)}"
    for key, value in table.items():
        if key not in types:
            return f"has the unknown key '{key}' (known: {', '.join(types)})"
        items = value if isinstance(value, list) else []
        is_nested = any(isinstance(item, (dict, list)) for item in items)
        if type(value) not in types[key] or is_nested:
            names = (_TYPE_NAMES[kind] for kind in types[key] if kind in _TYPE_NAMES)
            return f"needs {' or '.join(names)} for '{key}'"
    for key in required:
        if key not in table:
            return f"lacks '{key}'"
    return None


def package_sources(root: str) -> list[str]:
    """Return the absolute path of each package folder that the project's hookpm.lock names.

    If a package's folder holds the whole project, only the path of its hook.toml is returned.
    """
    import os

    try:
        with open(f"{root}/hookpm.lock", "rb") as file:
            text = file.read().decode(errors="replace")
    except (OSError, ValueError):
        return []
    sources = []
    # Python 3.9 has no TOML parser, and a parser would reject a lock with conflict markers.
    for line in text.split("\n"):
        if "path" in line and (path := _locked_path(line)):
            folder = resolve(os.path.expanduser(path), root)
            sources.append(resolve("hook.toml", folder) if inside(root, folder) else folder)
    # hookpm locks only printable paths, and the system may refuse to look up any other.
    return [path for path in dict.fromkeys(sources) if path.removeprefix(root).isprintable()]


def _locked_path(line: str) -> str:
    """Return the path in `source = { path = "..." }`, however it is formatted, or else ""."""
    key, _, value = line.partition("=")
    if key.strip() == "source":
        key, _, value = value.strip().removeprefix("{").partition("=")
    value = value.strip()
    if key.strip() not in ("path", "source.path") or not value.startswith(("'", '"')):
        return ""
    path = value[1:].partition(value[0])[0]
    if value[0] == '"' and "\\" in path:
        import json

        try:
            path = json.JSONDecoder().raw_decode(value)[0]
        except ValueError:
            return ""
    return path

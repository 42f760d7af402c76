"""Checks of settings. hookpm checks that a setting is a list or a table, but not what is in it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_TYPE_NAMES = {str: "text", int: "a number", bool: "true or false", list: "a list of plain values"}


class SettingError(ValueError):
    """A setting that cannot be used. Raised in a guard, it denies the call."""

    def __init__(self, what: str, problem: str) -> None:
        super().__init__(f"in hookpm.toml, {what} {problem}")


def warn(event: Event, error: SettingError) -> None:
    """Tell the user, and go on. A masking hook that raised would let the whole text through."""

    def fail(answer: object) -> None:
        raise error

    if not event.callbacks:  # once, however many texts the call has
        event.after(fail)


def text_list(event: Event, key: str) -> list[str]:
    """A setting whose every item must be text, and not blank."""
    items: list[str] = event.config.get(key, [])
    for number, item in enumerate(items, start=1):
        if not isinstance(item, str) or not item.strip():
            raise SettingError(f"item {number} of {key}", "must be text, and not empty")
    return items


def text_table(event: Event, key: str) -> dict[str, str]:
    """A setting whose every value must be text."""
    table: dict[str, str] = event.config.get(key, {})
    for name, value in table.items():
        if not isinstance(value, str):
            raise SettingError(f"'{name}' in {key}", "must be text")
    return table


def table_problem(table: object, types: dict[str, tuple[type, ...]], *required: str) -> str | None:
    """What is wrong with one table in a list of settings."""
    if not isinstance(table, dict):
        return f"must be a table with {' and '.join(required)}"
    for key, value in table.items():
        if key not in types:
            return f"has the unknown key '{key}' (known: {', '.join(types)})"
        items = value if isinstance(value, list) else []
        if type(value) not in types[key] or any(isinstance(i, (dict, list)) for i in items):
            names = (_TYPE_NAMES[kind] for kind in types[key] if kind in _TYPE_NAMES)
            return f"needs {' or '.join(names)} for '{key}'"
    return next((f"lacks '{key}'" for key in required if key not in table), None)

"""Small questions about tool calls and settings."""

from __future__ import annotations

from hookkit.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookpm_runtime import Event


def name_matches(name: str, patterns: str | list[str]) -> bool:
    """Whether a name fits one of the patterns, in any case. `*` stands for any text."""
    name = name.lower()
    listed = [patterns] if isinstance(patterns, str) else patterns
    return any(matches(name, str(pattern).lower()) for pattern in listed)


def tool_matches(event: Event, patterns: str | list[str]) -> bool:
    """By the host's name for the tool or by Copilot's, so that one setting serves every host."""
    return any(name_matches(name, patterns) for name in event.tool_names)


def failed_command(event: Event) -> bool:
    """Copilot reports a command that exits non-zero as a success, with the code in its text."""
    _, found, code = event.result[-80:].rpartition("with exit code ")
    return event.kind == "shell" and bool(found) and not code.startswith("0")


def texts(value: object) -> Iterator[tuple[str, str]]:
    """Each string in nested JSON data, with the key that it stands under."""
    pending = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, str):
            yield key, item
        elif isinstance(item, dict):
            pending.extend(item.items())
        elif isinstance(item, list):
            pending.extend((key, element) for element in item)


def table_problem(table: object, types: dict[str, tuple[type, ...]], *required: str) -> str | None:
    """What is wrong with one table in a list of settings. hookpm checks only the list's type."""
    if not isinstance(table, dict):
        return "is not a table"
    for key, value in table.items():
        if key not in types:
            return f"has the unknown key '{key}' (known: {', '.join(types)})"
        items = value if isinstance(value, list) else []
        if type(value) not in types[key] or any(isinstance(i, (dict, list)) for i in items):
            return f"has the wrong type of value for '{key}'"
    return next((f"lacks '{key}'" for key in required if key not in table), None)

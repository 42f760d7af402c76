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

"""Stretches of text that a detector found, and how they are masked."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

MARK = "[REDACTED:"
Span = tuple[int, int, str]  # start, end, kind


def merged(spans: list[Span]) -> list[Span]:
    """In text order, with overlaps joined. Of two that start together the first listed names it."""
    result: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if result and start < result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]), result[-1][2])
        else:
            result.append((start, end, kind))
    return result


def masked(text: str, spans: list[Span]) -> str:
    """`spans` are merged already. Those past the end of `text` are left out."""
    pieces, position = [], 0
    for start, end, kind in spans:
        if start < len(text):
            pieces.append(f"{text[position:start]}{MARK}{kind}]")
            position = end
    return "".join(pieces) + text[position:]


def with_settings(event: Event, text: str, spans: list[Span]) -> list[Span]:
    """Add what the setting `patterns` finds, and drop values that hold one of `allow-values`.

    A bad item is reported and passed over, so that it cannot switch the masking off.
    """
    patterns, allowed = event.config["patterns"], event.config["allow-values"]
    if not (patterns or allowed):
        return merged(spans)
    from hookkit.settings import SettingError, text_list, warn

    for kind, pattern in patterns.items():
        import re

        try:
            spans = spans + [
                (*found.span(), kind) for found in re.finditer(pattern, text) if found[0]
            ]
        except (re.error, TypeError) as error:
            warn(event, SettingError(f"pattern '{kind}'", f"is not a regular expression: {error}"))
    try:
        parts = [part.lower() for part in text_list(event, "allow-values")]
    except SettingError as error:
        warn(event, error)
        parts = []
    return merged(
        [s for s in spans if not any(part in text[s[0] : s[1]].lower() for part in parts)]
    )

"""Stretches of text that a detector found, and how they are masked."""

from __future__ import annotations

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

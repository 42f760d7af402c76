"""Reads JSON with comments and trailing commas, which is how VS Code keeps its settings."""

import re

_STRING = r'("(?:[^"\\\n]|\\.)*")'


def to_json(text: str) -> str:
    """Return the text without its comments and trailing commas. It need not be valid."""
    for removed in (r"//[^\n]*|/\*.*?(?:\*/|\Z)", r",(?=\s*[]}])"):
        text = re.sub(f"{_STRING}|{removed}", r"\1", text, flags=re.DOTALL)
    return text

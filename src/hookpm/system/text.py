"""Make untrusted text safe to show in a terminal or on a web page."""

import json
import re
from collections.abc import Sequence

# Control, bidirectional and invisible characters could hide code in a review.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff"
    "\ufeff\U000e0000-\U000e007f]"
)
# Python counts these as printable, but they are blank: fillers, joiners and variation selectors.
_BLANK = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def printable(text: str) -> str:
    """Return the text with control and invisible characters replaced by their escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def unambiguous(line: str) -> str:
    """Also escape what prose may need, such as unusual spaces, for a line that a user approves."""
    blank = re.compile(_BLANK)
    return "".join(
        char if char.isprintable() and not blank.match(char) else ascii(char)[1:-1] for char in line
    )


def literal(value: object) -> str:
    """Return a setting's value as it is shown, and as `hookpm config` takes it."""
    return json.dumps(value, ensure_ascii=False)


def first_few(items: Sequence[str], limit: int) -> str:
    """Return the first items for use inside a sentence, and the number of the others."""
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest

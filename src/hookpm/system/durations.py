"""Read a length of time, such as `7d` or `12 hours`."""

import re

_SECONDS_PER_UNIT = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds(text: str) -> int | None:
    """Return the duration in seconds, or None if the text is not a duration."""
    match = re.fullmatch(r"(\d{1,9}) ?(m|h|d|w|minutes?|hours?|days?|weeks?)", text.lower())
    return int(match[1]) * _SECONDS_PER_UNIT[match[2][0]] if match else None

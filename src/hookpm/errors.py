"""The one error that users see."""

from collections.abc import Iterable


class HookpmError(Exception):
    """One line of cause and one of remedy."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    """A hint that names the nearest of `choices`, or else `otherwise`."""
    import difflib

    by_lower = {choice.lower(): choice for choice in reversed(list(choices))}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f"Did you mean '{by_lower[nearest[0]]}'?" if nearest else otherwise

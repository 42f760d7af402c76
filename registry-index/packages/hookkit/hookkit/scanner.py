"""A position in a text, and the small moves that every parser makes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk


class Scanner:
    def __init__(self, text: str, walk: Walk) -> None:
        walk.spend(1, len(text))
        self.text, self.walk, self.at = text, walk, 0

    def sees(self, wanted: str | tuple[str, ...]) -> bool:
        return self.text.startswith(wanted, self.at)

    def take(self, wanted: str) -> bool:
        found = self.text.startswith(wanted, self.at)
        if found:
            self.at += len(wanted)
        return found

    def next(self) -> str:
        char = self.text[self.at : self.at + 1]
        self.at += len(char)
        return char

    def until(self, stops: str) -> str:
        """Read up to any of the stop characters."""
        start, size = self.at, 32
        while window := self.text[self.at : self.at + size]:
            found = [at for at in map(window.find, stops) if at >= 0]
            self.at += min(found, default=len(window))
            if found:
                break
            size *= 2
        return self.text[start : self.at]

    def through(self, closer: str) -> str:
        """Read up to the closer, and pass it."""
        start, end = self.at, self.text.find(closer, self.at)
        self.at = len(self.text) if end < 0 else end + len(closer)
        return self.text[start:] if end < 0 else self.text[start:end]

    def skip_over(self, characters: str) -> bool:
        """Pass any of the characters; return whether text is left."""
        while window := self.text[self.at : self.at + 64]:
            rest = window.lstrip(characters)
            self.at += len(window) - len(rest)
            if rest:
                return True
        return False

    def name(self, also: str = "") -> str:
        start = self.at
        self.skip_over(_NAME_CHARACTERS + also)
        return self.text[start : self.at]


_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

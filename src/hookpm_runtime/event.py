"""What a handler is told."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .answer import Answer

WIND_UP = 0.25  # seconds that `time_left` keeps back, for the handler to answer in


class Event:
    """One event, the same on every host. Absent text is ""."""

    name = ""  # Copilot's camelCase name
    host = ""
    session = ""
    cwd = ""
    root = ""
    tool = ""  # the host's name for it
    copilot_tool = ""  # Copilot's name for it, on a host that calls it otherwise
    kind = ""  # one of names.KINDS or "other"; "" when there is no tool
    command = ""
    shell = ""
    content = ""
    prompt = ""
    result = ""
    error = ""
    recoverable = False
    stop_active = False
    remote = False
    package = ""  # the one whose handler is being called
    deadline = float("inf")  # on the monotonic clock

    def __init__(self, name: str = "", **fields: Any) -> None:
        self.name = name
        self.args: dict[str, Any] = {}
        self.paths: list[str] = []
        self.metadata: dict[str, Any] = {}
        self.config: dict[str, Any] = {}
        self.raw: dict[str, Any] = {}
        self.callbacks: list[Callable[[Answer | None], object]] = []
        for key, value in fields.items():
            if not hasattr(self, key):
                raise TypeError(f"an event has no field {key!r}")
            setattr(self, key, value)

    def but(self, **changes: Any) -> Event:
        return Event(**{**vars(self), **changes})

    @property
    def tool_names(self) -> list[str]:
        """What to match a configured name against, so that one config serves every host."""
        return [name for name in dict.fromkeys((self.tool, self.copilot_tool)) if name]

    def time_left(self) -> float:
        """Seconds that the handler can still spend, for instance waiting for a program."""
        return max(0.0, self.deadline - time.monotonic() - WIND_UP)

    def state_dir(self) -> str:
        """A folder for this package alone: private, outside the work tree, and now existing."""
        from .folders import state_folder

        return state_folder(self.package)

    def after(self, callback: Callable[[Answer | None], object]) -> None:
        """Have `callback` called with the final answer, once the later hooks have run."""
        self.callbacks.append(callback)

    def __repr__(self) -> str:
        return f"Event({self.name!r}, host={self.host!r}, tool={self.tool!r})"

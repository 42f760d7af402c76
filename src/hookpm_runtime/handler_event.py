"""The Event that a handler receives."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .answer import Answer
    from .masks import Span

ANSWER_SECONDS = 0.25  # `time_left` reserves this much for the handler to answer.


class Event:
    """One event, the same on every host. A field that does not apply is empty."""

    name = ""
    host = ""
    session = ""
    cwd = ""
    root = ""
    tool = ""  # The host's name for the tool.
    copilot_tool = ""  # Copilot's name for the tool, where the host's differs.
    kind = ""  # One of KINDS in dialects/base.py, or "other".
    command = ""
    shell = ""
    is_typed = False  # The command is typed into a terminal, where any program may be reading.
    hides_typing = False  # Hooks do not see what the agent types into this command once it runs.
    deletes = False  # The call deletes its paths, which may be folders.
    names_only = False  # The search returns names or counts, and no file's text.
    content = ""
    prompt = ""
    result = ""
    error = ""
    # When the host gives this call's output to the model without letting a hook replace it:
    # "always", as it runs in the "background", if it is "slow", or if it has "failed".
    unmasked_when = ""
    recoverable = False
    stop_active = False
    remote = False
    dry_run = False  # The call is only simulated, so nothing should be kept or sent.
    trial = False  # This is a guard's second run for the call, with a report-only preset's config.
    package = ""  # The package whose handler is being called.
    deadline = float("inf")  # A time.monotonic() value.

    def __init__(self, name: str = "", **fields: Any) -> None:
        self.name = name
        self.args: dict[str, Any] = {}
        self.paths: list[str] = []
        # If `root` is a linked worktree that the agent has entered, the checkout where it started.
        self.other_roots: list[str] = []
        self.globs: list[str] = []  # A search reads only the files that match one of these.
        self.metadata: dict[str, Any] = {}
        self.config: dict[str, Any] = {}
        self.raw: dict[str, Any] = {}
        self.callbacks: list[Callable[[Answer | None], object]] = []
        self.user_messages: list[str] = []
        # This returns what the installed maskers find in a text, given its key in JSON data.
        self.find_masked: Callable[[str, str], list[Span]] = lambda text, key: []
        self._set(fields)

    def replace(self, **changes: Any) -> Event:
        copy = Event.__new__(Event)  # Every step gets a copy, so the defaults are not built again.
        vars(copy).update(vars(self))
        copy._set(changes)
        return copy

    def _set(self, fields: dict[str, Any]) -> None:
        for key, value in fields.items():
            if not hasattr(self, key):
                raise TypeError(f"an event has no field {key!r}")
            setattr(self, key, value)

    @property
    def tool_names(self) -> list[str]:
        """The host's name for the tool and Copilot's, so that one setting serves every host."""
        return [name for name in dict.fromkeys((self.tool, self.copilot_tool)) if name]

    def time_left(self) -> float:
        """Seconds that the handler can still spend, for instance waiting for a program."""
        return max(0.0, self.deadline - time.monotonic() - ANSWER_SECONDS)

    def state_dir(self) -> str:
        """Create and return a private folder for this package, outside the work tree."""
        from .state import state_folder

        return state_folder(self.package)

    def after(self, callback: Callable[[Answer | None], object]) -> None:
        """Have `callback` called with the final answer, once the later hooks have run."""
        self.callbacks.append(callback)

    def tell_user(self, text: str) -> None:
        """Show a message to the user. The agent does not get it."""
        self.user_messages.append(text)

    def __repr__(self) -> str:
        return f"Event({self.name!r}, host={self.host!r}, tool={self.tool!r})"

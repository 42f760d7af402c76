"""One module per agent host: its files and what it can do."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from hookpm.model import HOSTS, Hook, Scope, Step


class Host(Protocol):
    """What each host's module provides, itself or as its `HOST`."""

    @property
    def signs(self) -> Sequence[str]:
        """Files that show a repository to use this host."""

    def file(self, scope: Scope) -> Path:
        """Where hookpm's entries go."""

    def render(self, steps: Sequence[Step], scope: Scope, current: bytes | None) -> bytes | None:
        """That file as it should be, given what it holds now. None: no file."""

    def is_edited(self, current: bytes) -> bool:
        """Whether `render` would lose something that a person wrote."""

    def needs_runtime(self, steps: Sequence[Step]) -> bool: ...

    def limit(self, hook: Hook) -> str | None:
        """What this host cannot do of the hook."""

    def caveat(self, steps: Sequence[Step]) -> str | None:
        """How another agent that reads this host's file falls short on the steps."""

    def first_run(self, scope: Scope) -> str:
        """What the user must do before new hooks fire."""

    def side_effect(self, old: bytes, new: bytes) -> str | None:
        """What this change of the file does to other people's hooks."""


NAMES = HOSTS


def get(name: str) -> Host:
    module = import_module(f"{__name__}.{name}")
    return cast(Host, getattr(module, "HOST", module))


def limits(names: Sequence[str], hook: Hook) -> dict[str, str]:
    """For each of the named hosts that falls short on this hook, how."""
    return {name: limit for name in names if (limit := get(name).limit(hook))}

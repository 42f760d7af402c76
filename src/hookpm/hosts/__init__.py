"""One package per agent host, with what they share beside them.

A host's package says what hookpm writes for it. Every command imports that, so the rest is in
modules below: `syntax` (what it accepts), `rules` (what it runs) and `checks` (its pitfalls).
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from hookpm.errors import HookpmError, did_you_mean
from hookpm.model import HOSTS, Hook, Scope, Step


class Host(Protocol):
    """What each host's package provides, itself or as its `HOST`."""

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
_READ_COPILOTS_FILES = ("vscode", "copilot-sdk")


def known(name: str) -> str:
    """A name that the user typed, if it is a host's."""
    if name in _READ_COPILOTS_FILES:
        raise HookpmError(f"{name} is not a host of its own.", "It reads the files of `copilot`.")
    if name not in NAMES:
        hint = did_you_mean(name, NAMES, f"Choose from: {', '.join(NAMES)}.")
        raise HookpmError(f"'{name}' is not a host that hookpm knows.", hint)
    return name


def get(name: str) -> Host:
    module = import_module(f"{__name__}.{name}")
    return cast(Host, getattr(module, "HOST", module))


def limits(names: Sequence[str], hook: Hook) -> dict[str, str]:
    """For each of the named hosts that falls short on this hook, how."""
    return {name: limit for name in names if (limit := get(name).limit(hook))}


def caveats(names: Sequence[str], steps: Sequence[Step]) -> list[str]:
    return [caveat for name in names if (caveat := get(name).caveat(steps))]

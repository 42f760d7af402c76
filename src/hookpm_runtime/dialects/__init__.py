"""Each host's payloads and answers. A call imports only the dialect that it needs."""

from __future__ import annotations

import sys

from .base import Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["Dialect", "get", "of_caller", "of_step"]


def get(name: str) -> Dialect:
    """The dialect of a host, or "vscode" or "copilot_pascal", which Copilot's entries also get."""
    __import__(f"{__name__}.{name}")
    dialect: Dialect = sys.modules[f"{__name__}.{name}"].DIALECT
    return dialect


def of_step(step: dict[str, Any]) -> Dialect:
    """The dialect that a step's matcher and command are written in."""
    return get("claude_command" if step.get("dialect") == "claude" else "copilot")


def of_caller(host: str, key: str, payload: object) -> Dialect:
    """The dialect of whoever started `host`'s entry for the event `key`.

    Only the payload can tell: an agent started from another's shell inherits its variables.
    """
    return get(get(host).caller(key, payload if isinstance(payload, dict) else {}))

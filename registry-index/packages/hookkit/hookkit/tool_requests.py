"""The hooks that follow up on `tools.request`.

They are apart from `tools`, which is slow to import, because they run after every shell call.
"""

from __future__ import annotations

from hookkit.state import WAITING_TOOLS, Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from hookkit.tools import Tool
    from hookpm_runtime import Event


def session_started(event: Event) -> None:
    from hookkit import approvals

    approvals.start_session(event, WAITING_TOOLS)


def after_command(event: Event, detect: Callable[[Event, Path, Path], list[Tool]]) -> None:
    """Approve the waiting tools that the call has run. `detect` finds a file's tools in a root."""
    with Conversation(event) as state:
        waiting = state.get(WAITING_TOOLS)
    if waiting:
        from hookkit import tools

        tools.approve(event, waiting, lambda file, root: detect(event, file, root))

"""What the runtime remembers about one agent session in a checkout."""

from __future__ import annotations

import os
import time

from .checkout import in_order, read_json, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .checkout import Checkout, Json

MAX_AGE_SECONDS = 30 * 86_400


class Session:
    """Remembers the steps that the session has had, and the notices that its user has seen."""

    def __init__(self, checkout: Checkout, session_id: str) -> None:
        self.checkout = checkout
        name = "".join(char for char in session_id[:80] if char.isalnum() and char.isascii())
        self.path = f"{checkout.state_folder}/sessions/{name}" if name else ""
        self.saved = read_json(self.path) if self.path else {}
        # The calls that a guard has left to the user, whose answer is not known yet.
        self.questions: list[Json] = self.saved.get("questions", [])

    def steps(self, entry_ids: Sequence[str]) -> list[Json]:
        """Return the checkout's steps, and the retired guards that this session started with."""
        known = {*self.saved.get("steps", ()), *entry_ids}
        kept = [step for step in self.checkout.retired if step["id"] in known]
        if kept:
            self.checkout.notices.append(
                f"this checkout no longer has {', '.join(step['id'] for step in kept)}, which "
                "stays on until this session ends."
            )
        self.running = in_order([*self.checkout.steps, *kept]) if kept else self.checkout.steps
        return self.running

    def new_notices(self, *, can_show: bool) -> list[str]:
        """Return the notices that the user has not seen, and save the session."""
        checkout, seen = self.checkout, self.saved.get("seen", [])
        if self.saved.get("damaged") and not checkout.damaged:
            seen = []  # The files were repaired, so new damage deserves a new notice.
        new = [notice for notice in checkout.notices if can_show and notice not in seen]
        state = {
            "steps": [step["id"] for step in self.running if step["stage"] != "observe"],
            "seen": seen + new,
            "damaged": bool(checkout.damaged),
            "questions": self.questions,
        }
        if self.path and state != self.saved:
            if not self.saved:
                remove_old_files(os.path.dirname(self.path), MAX_AGE_SECONDS)
                remove_old_files(f"{checkout.cache}/calls-v1", 86_400)
            write_json(self.path, state)
        return new


def remove_old_files(folder: str, seconds: float) -> None:
    try:
        for entry in os.scandir(folder):
            if entry.stat().st_mtime < time.time() - seconds:
                os.unlink(entry.path)
    except OSError:  # The folder does not exist yet, or another call is doing the same.
        return

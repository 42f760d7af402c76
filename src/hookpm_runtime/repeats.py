"""Runs a step once when the user's hooks and the repository's both have it.

The files alone cannot show that the other copy will run: the folder may not be trusted, or the
agent may have started before the other was installed. So the copy that comes first leaves a note
for the call, and the other one skips only if it finds that note.
"""

from __future__ import annotations

import _imp
import os

from . import quick_json
from .launcher import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .answer import Answer
    from .checkout import Checkout, Json
    from .dialects.base import Dialect
    from .handler_event import Event


def is_installed_in(vendor: str, step: Json) -> bool:
    """Return whether another scope has the step too, with the same version and settings."""
    name = step["id"].partition(":")[0]
    try:
        text = store.read(f"{vendor}/{name}.steps").decode(errors="replace")
    except OSError:
        return False
    return f'"key": "{step.get("key")}"' in text and f'"{step["sources"][name][0]}"' in text


class Repeats:
    """`other` is the other scope's installed folder."""

    def __init__(self, checkout: Checkout, other: str, dialect: Dialect, steps: list[Json]) -> None:
        self.scope, self.folder, self.dialect = (
            checkout.scope,
            f"{checkout.cache}/calls-v1",
            dialect,
        )
        # Only Copilot runs the two scopes' entries one after the other. Elsewhere neither entry
        # sees the other's rewrite, so each must make its own.
        self.in_sequence = dialect.host == "copilot"
        self.keys = [
            step["key"]
            for step in steps
            if (self.in_sequence or step["stage"] != "rewrite") and is_installed_in(other, step)
        ]
        self.decided: dict[str, bool] = {}

    def is_shared(self, step: Json, event: Event) -> bool:
        """Return whether only one of the two scopes runs the step on this event."""
        return step.get("key") in self.keys and bool(event.session)

    def already_ran(self, step: Json, event: Event) -> bool:
        if not self.is_shared(step, event):
            return False
        note = self._note(step, event)
        if note not in self.decided:
            self.decided[note] = self._take_or_leave(note)
        return self.decided[note]

    def after(self, step: Json, event: Event, answer: Answer) -> None:
        """The other copy will see the event as this one has rewritten it."""
        if answer.rewrites:
            self.already_ran(step, self.dialect.apply_rewrite(event, answer))

    def _note(self, step: Json, event: Event) -> str:
        # Entries that run at once decide for all their shared steps together. Otherwise one could
        # run an audit log, and the other the guard whose denial belongs in that log.
        keys = [step["key"]] if self.in_sequence else sorted(self.keys)
        call = [event.session, event.name, event.tool, event.args, event.prompt, event.result, keys]
        return f"{self.folder}/{_imp.source_hash(0, quick_json.dumps(call).encode()).hex()}"

    def _take_or_leave(self, note: str) -> bool:
        """Remove the other scope's note and return True, or else leave one of this scope's."""
        try:
            os.makedirs(self.folder, exist_ok=True)
            try:
                with open(note, "x") as file:
                    file.write(self.scope)
            except FileExistsError:
                if store.read(note) != self.scope.encode():
                    os.unlink(note)
                    return True
        except OSError:  # Running twice is safer than not running.
            pass
        return False

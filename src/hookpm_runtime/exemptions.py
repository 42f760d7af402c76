"""The files behind `hookpm allow`: a checkout's last denied call, and the calls that may pass once.

One call starts several hook processes, in any order or all at once. So an exemption is not removed
when it is used. Each guard that it overrules leaves a mark, and is not overruled a second time.
"""

from __future__ import annotations

import hashlib
import json
import os
import time

from .checkout import read_json, write_json
from .launcher import store
from .session import remove_old_files
from .state import checkout_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from .checkout import Json
    from .handler_event import Event
    from .outcome import Outcome

LIFETIME_SECONDS = 600
SCOPES = ("policy", "user", "repository")
# Two scopes' denials of the same call belong together if they are no further apart than this.
_SAME_ATTEMPT_SECONDS = 60


def call_key(event: Event, *, with_folder: bool = True) -> str:
    """Return what identifies a call when the agent makes it again.

    A shell call's other arguments do not count, since agents reword its description each time.
    """
    call = [event.shell, event.command] if event.command else [event.tool, event.args]
    return _hash([*call, os.path.normpath(event.cwd) if with_folder else ""])


def call_keys(outcome: Outcome) -> list[str]:
    """Another scope's hooks may see the call as the host sent it, or as these have rewritten it."""
    return [call_key(outcome.event), call_key(outcome.rewritten)]


def obstacle(scope: str, step: Json) -> str:
    """Return why the user cannot overrule a step, or "" if they can."""
    if scope == "policy":
        return "it is a policy hook, which only an administrator can change"
    if "fixed" in step:
        return f"a preset has fixed its settings ({', '.join(step['fixed'])})"
    return ""


def remember_denial(root: str, scope: str, denial: Json) -> None:
    """Keep a scope's last denial: its "time", "keys" and "objections", and what the call was."""
    write_json(_denial_file(root, scope), denial)


def last_denial(root: str) -> Json | None:
    """Return the last denied call, with the objections of every scope that refused it."""
    denials = [denial for scope in SCOPES if (denial := read_json(_denial_file(root, scope)))]
    if not denials:
        return None
    last = max(denials, key=lambda denial: denial["time"])
    same = [
        denial
        for denial in denials
        if set(denial["keys"]) & set(last["keys"])
        and last["time"] - denial["time"] <= _SAME_ATTEMPT_SECONDS
    ]
    return {
        **last,
        "keys": sorted({key for denial in same for key in denial["keys"]}),
        "objections": [objection for denial in same for objection in denial["objections"]],
    }


def grant(root: str, keys: Collection[str]) -> None:
    """Let the call with these keys pass once."""
    folder, now = _folder(root), time.time()
    remove_old_files(folder, 2 * LIFETIME_SECONDS)
    # The marks carry this time, so that those of an earlier exemption for the call do not count.
    for key in keys:
        store.write(os.path.join(folder, key), repr(now).encode(), 0o600)


def use(root: str, keys: Collection[str], guard: object) -> bool:
    """Return whether the call may pass this guard. `guard` is any JSON value that identifies it."""
    try:
        folder = _folder(root)
        paths = filter(os.path.exists, (os.path.join(folder, key) for key in keys))
        granted = max((float(store.read(path)) for path in paths), default=0.0)
        if not 0 <= time.time() - granted <= LIFETIME_SECONDS:
            return False
        open(os.path.join(folder, f"used-{_hash([granted, guard])}"), "x").close()
    except (OSError, ValueError):
        return False
    return True


def _folder(root: str) -> str:
    return os.path.join(checkout_folder(root), "allowed")


def _denial_file(root: str, scope: str) -> str:
    return os.path.join(checkout_folder(root), f"denied-{scope}")


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

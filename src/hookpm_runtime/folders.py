"""Where packages keep files: never in the work tree, and never where others can write."""

import os

from .bytecode import is_private


def state_folder(name: str) -> str:
    """Make the user's folder for the package `name`; a temporary one if home is unusable."""
    env = os.environ.get
    base = env("XDG_STATE_HOME") or env("LOCALAPPDATA")
    folder = os.path.join(base or os.path.join(env("HOME", ""), ".local", "state"), "hookpm", name)
    if is_private(folder) and os.access(folder, os.W_OK):
        return folder
    user = "" if os.name == "nt" else f"-{os.geteuid()}"
    mine = os.path.join(env("TMPDIR") or env("TEMP") or "/tmp", f"hookpm-state{user}")
    if is_private(mine) and is_private(os.path.join(mine, name)):
        return os.path.join(mine, name)
    raise PermissionError(f"neither {folder} nor {mine} is a writable folder of this user's alone")

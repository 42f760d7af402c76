"""Where the runtime keeps files: never in the work tree, and never where others can write.

run.py loads this file before the bytecode cache exists, so it stays small.
"""

import os

BASES = {"cache": ("XDG_CACHE_HOME", ".cache"), "state": ("XDG_STATE_HOME", ".local/state")}


def private_folder(kind: str, name: str) -> str:
    """Make the user's "cache" or "state" folder `name`; a temporary one if home is unusable."""
    variable, default = BASES[kind]
    base = os.environ.get(variable) or os.environ.get("LOCALAPPDATA")
    base = base or os.path.join(os.environ.get("HOME", ""), default)
    try:
        return _claim(os.path.join(base, "hookpm", name))
    except OSError:
        temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
        mine = _claim(os.path.join(temporary, f"hookpm-{kind}-{_user()}"))
        return _claim(os.path.join(mine, name))


def _user() -> int:
    return os.geteuid() if hasattr(os, "geteuid") else 0  # Windows reports every owner as 0


def _claim(folder: str) -> str:
    if not os.path.isabs(folder):
        raise NotADirectoryError(f"{folder} is not an absolute path")
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    shared = os.name == "posix" and status.st_mode & 0o022
    if shared or status.st_uid != _user() or not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} is not a writable folder of this user's alone")
    return folder

"""The folders in which packages keep state, outside the work tree and private to the user."""

import os

from .launcher.store import is_private

# A simulated call sets this to a temporary folder, which then takes the place of all real state.
DRY_RUN_VARIABLE = "HOOKPM_DRY_RUN_STATE"
CHECKOUTS = "checkout_state"  # No package's name has "_", so no package's state is here.


def state_folder(name: str) -> str:
    """Create the folder of the package `name`. Use a temporary one if home is not writable."""
    return _private_folder(name, os.environ.get(DRY_RUN_VARIABLE))


def checkout_folder(root: str) -> str:
    """Return the folder for this user's history, exceptions and settings in the checkout `root`.

    It may not exist yet. A simulated call gets the real one, to which it must not write.
    """
    path = os.path.normcase(os.path.realpath(root))
    name = "".join(char for char in os.path.basename(path)[:40] if char.isalnum() or char in "-_")
    # A remainder tells paths apart as well as a hash does, and needs no import.
    number = int.from_bytes(os.fsencode(path), "big") % 0x9E3779B97F4A7C15
    return os.path.join(_private_folder(CHECKOUTS), f"{name}-{number:016x}")


def local_settings_file(root: str) -> str:
    """Return the file of the checkout's `--local` settings, or "" if no folder could hold one."""
    try:
        return os.path.join(checkout_folder(root), "local")
    except PermissionError:
        return ""


def _private_folder(name: str, base: "str | None" = None) -> str:
    env = os.environ.get
    base = base or env("XDG_STATE_HOME") or env("LOCALAPPDATA")
    folder = os.path.join(base or os.path.join(env("HOME", ""), ".local", "state"), "hookpm", name)
    if is_private(folder):
        return folder
    user = "" if os.name == "nt" else f"-{os.geteuid()}"
    fallback = os.path.join(env("TMPDIR") or env("TEMP") or "/tmp", f"hookpm-state{user}")
    if is_private(fallback) and is_private(os.path.join(fallback, name)):
        return os.path.join(fallback, name)
    raise PermissionError(f"neither {folder} nor {fallback} is a private, writable folder")

"""The folders in which packages keep state, outside the work tree and private to the user."""

import os

from .launcher.store import is_private

# A simulated call sets this to a temporary folder, which then takes the place of all real state.
DRY_RUN_VARIABLE = "HOOKPM_DRY_RUN_STATE"
CHECKOUTS = "checkout_state"  # No package's name has "_", so no package's state is here.
_LOCAL = "local"


def state_folder(name: str) -> str:
    """Create the folder of the package `name`. Use a temporary one if home is not writable."""
    return _private_folder(name, os.environ.get(DRY_RUN_VARIABLE))


def checkout_folder(root: str) -> str:
    """Return the folder for this user's history, exceptions and settings in the checkout `root`.

    It may not exist yet. A simulated call gets the real one, to which it must not write.
    """
    return os.path.join(_private_folder(CHECKOUTS), _checkout_name(root))


def has_local_settings(root: str) -> bool:
    """Every call asks this, so it creates nothing, and leaves the checks to whoever reads them."""
    return any(
        os.access(folder, os.F_OK)
        and os.access(f"{folder}/{_checkout_name(root)}/{_LOCAL}", os.F_OK)
        for folder in _places(CHECKOUTS)
    )


def local_settings_file(root: str) -> str:
    """Return the file of the checkout's `--local` settings, or "" if no folder could hold one."""
    try:
        return os.path.join(checkout_folder(root), _LOCAL)
    except PermissionError:
        return ""


def _checkout_name(root: str) -> str:
    path = os.path.normcase(os.path.realpath(root))
    name = "".join(char for char in os.path.basename(path)[:40] if char.isalnum() or char in "-_")
    # A remainder tells paths apart as well as a hash does, and needs no import.
    number = int.from_bytes(os.fsencode(path), "big") % 0x9E3779B97F4A7C15
    return f"{name}-{number:016x}"


def _places(name: str, base: "str | None" = None) -> "tuple[str, str]":
    """Return the usual place of the folder `name`, and the temporary one."""
    env = os.environ.get
    base = base or env("XDG_STATE_HOME") or env("LOCALAPPDATA")
    folder = os.path.join(base or os.path.join(env("HOME", ""), ".local", "state"), "hookpm", name)
    user = "" if os.name == "nt" else f"-{os.geteuid()}"
    return folder, os.path.join(env("TMPDIR") or env("TEMP") or "/tmp", f"hookpm-state{user}", name)


def _private_folder(name: str, base: "str | None" = None) -> str:
    folder, fallback = _places(name, base)
    if is_private(folder):
        return folder
    if is_private(temporary := os.path.dirname(fallback)) and is_private(fallback):
        return fallback
    raise PermissionError(f"neither {folder} nor {temporary} is a private, writable folder")

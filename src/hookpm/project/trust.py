"""The checkouts whose hooks the user lets run when an agent starts in a subfolder or submodule.

The user's manifest lists them. The user's entries look them up in a plain file of the installed
folder, which has a line for each host and checkout.
"""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.model import Manifest
from hookpm.project import scopes, vendor
from hookpm.system import git


def listing(manifest: Manifest) -> bytes:
    lines = {
        f"{host} {spelling}\n"
        for path, hosts in manifest.trusted.items()
        for host in hosts
        for spelling in _spellings(path)
    }
    return "".join(sorted(lines)).encode()


def is_trusted(env: Environment, host: Host, root: Path) -> bool:
    data = env.read(scopes.user_vendor(env.home, env.variables) / vendor.TRUSTED) or b""
    return f"{host.name} {env.resolve(root)}" in data.decode(errors="replace").split("\n")


def nearest_checkout(start: Path) -> Path | None:
    """Return the nearest folder at or above `start` in which hookpm has installed packages."""
    folders = (start, *start.parents)
    return next((f for f in folders if scopes.repository_at(f).vendor.is_dir()), None)


def submodules_with_packages(root: Path) -> list[Path]:
    """Return the submodules, at any depth, at which the search for the nearest checkout stops."""
    if not (root / ".gitmodules").is_file():
        return []
    query = ("--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    # git fails if it finds no submodule, and for a file that has a merge conflict.
    settings = git.names(root, "config", *query, success=(0, 1, 128))
    found = []
    for folder in (root / setting.partition("\n")[2] for setting in settings):
        if root.resolve() in folder.resolve().parents:
            has_packages = scopes.repository_at(folder).vendor.is_dir()
            found += [folder] if has_packages else submodules_with_packages(folder)
    return found


def is_missed(env: Environment, host: Host, root: Path) -> bool:
    """Return whether the host, started here, does not load the file of an enclosing checkout."""
    return root != (env.root if host.loads_from_subfolder else env.cwd)


def forwarded_checkout(env: Environment, host: Host) -> Path | None:
    """Return the checkout whose hooks the user's entries run here, as their own text decides it."""
    root = nearest_checkout(env.cwd)
    return root if root and is_missed(env, host, root) and is_trusted(env, host, root) else None


def _spellings(path: str) -> Iterator[str]:
    yield path
    windows = PureWindowsPath(path)
    if windows.drive.endswith(":"):  # Git Bash calls C:\work /c/work.
        yield f"/{windows.drive[0].lower()}{windows.as_posix()[2:]}"

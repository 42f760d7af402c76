"""The manifest edits behind `hookpm trust`."""

from pathlib import Path

from hookpm.errors import Hint, HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.model import Edits, Manifest
from hookpm.project import scopes, trust
from hookpm.project.installed import read_manifest


def checkout_at(folder: Path) -> Path:
    """Return the checkout that holds a folder. A submodule with no hooks stands for its parent."""
    if not folder.is_dir():
        raise HookpmError(f"{folder} is not a folder.", "Name the root of a checkout.")
    root = trust.nearest_checkout(folder.resolve())
    if root is None:
        raise HookpmError(
            f"No hooks are installed in {folder.resolve()} or above it.",
            Hint("To install a first package, run", "install guard-dangerous").render("repository"),
        )
    if not str(root).isprintable():
        raise HookpmError(f"The path {str(root)!r} has a control character.", "Rename the folder.")
    return root


def add(manifest: Manifest, root: Path) -> Edits:
    """Trust a checkout on the hosts that it has hooks for."""
    hosts = [n for n in read_manifest(scopes.repository_at(root)).hosts if HOSTS[n].can_forward]
    if not hosts:
        raise HookpmError(
            f"No host of {root} can run its hooks from a subfolder.",
            "Open the repository's root in the agent.",
        )
    is_same = manifest.trusted.get(str(root)) == tuple(hosts)
    return {} if is_same else {("trusted", str(root)): hosts}


def remove(manifest: Manifest, folder: Path) -> Edits:
    """Stop trusting the checkout that holds a folder. It need not exist any more."""
    folder = folder.resolve()
    root = next((str(f) for f in (folder, *folder.parents) if str(f) in manifest.trusted), None)
    if root is None:
        raise HookpmError(
            f"{folder} is not in a trusted checkout.", Hint("To list those, run", "trust --list")
        )
    return {("trusted", root) if len(manifest.trusted) > 1 else ("trusted",): None}

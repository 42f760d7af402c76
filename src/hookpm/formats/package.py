"""Read a package's files, whichever layout they have."""

from hookpm.errors import HookpmError
from hookpm.formats import hook_toml
from hookpm.model import Package, Tree


def read_package(tree: Tree, name: str, origin: str) -> Package:
    """`name` serves where the files state none; `origin` is what errors call the folder."""
    if hook_toml.FILE in tree:
        return hook_toml.read(tree, origin)
    raise HookpmError(f"{origin} is not a hook package.", "Add a hook.toml to it.")

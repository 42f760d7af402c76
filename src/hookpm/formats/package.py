"""Read a package's files, whichever layout they have."""

from collections.abc import Collection

from hookpm.errors import HookpmError
from hookpm.formats import hook_toml
from hookpm.formats.foreign import layouts
from hookpm.model import Package, Tree


class NoHooks(HookpmError):
    """A folder with nothing that hookpm can run."""


def is_package(paths: Collection[str]) -> bool:
    return hook_toml.FILE in paths or layouts.reader_of(paths) is not None


def read_package(tree: Tree, name: str, origin: str) -> Package:
    """`name` serves where the files state none; `origin` is what errors call the folder."""
    if hook_toml.FILE in tree:
        return hook_toml.read(tree, origin)
    raise NoHooks(f"{origin} is not a hook package.", "Add a hook.toml to it.")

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
    declared = layouts.describe(tree, origin)
    if declared is None:
        raise NoHooks(
            f"{origin} is not a hook package.",
            "Name a folder that has a hook.toml, hooks.json, plugin.json or apm.yml.",
        )
    from hookpm.formats.foreign.assembly import assemble

    package = assemble(declared, tree, name, origin)
    if not package.hooks:
        holds = f" It holds only: {'; '.join(package.left_out)}." if package.left_out else ""
        raise NoHooks(
            f"{origin} has no hooks that hookpm can install.{holds}",
            "hookpm installs only hooks; use the agent's own installer for the rest.",
        )
    return package

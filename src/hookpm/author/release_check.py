"""Check a package before it is published, with the dependencies that an install would give it."""

from collections.abc import Callable, Mapping, Sequence

from hookpm.errors import HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.install import resolver
from hookpm.model import RUNTIME, Manifest, Package, Release, Requirement, Tree
from hookpm.packages import cases
from hookpm.packages.reader import read_package
from hookpm.project import order
from hookpm.sources.dependencies import builtin_index
from hookpm.sources.index.registry import Index

MAX_NAMED = 5  # The most failing cases that the error names.
_SKIP_HINT = "If its users get that from another registry, add --no-check."


class _Candidates:
    """The releases that every user of an index has: its own, and then the built-in ones."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def candidates(self, name: str, parent: Release | None) -> Sequence[Release]:
        # As in an install, a built-in package's dependencies are built in too.
        is_builtin = name == RUNTIME or (parent and parent.source != self.index.source)
        own = [] if is_builtin else self.index.releases(name)
        if found := own or builtin_index().releases(name):
            return found
        raise HookpmError(
            f"{name} is neither in this index nor built in.",
            "Publish it first, or in the same command.",
        )

    def exists(self, release: Release) -> bool:
        return True

    def dependencies(self, release: Release) -> Mapping[str, str]:
        return release.dependencies or {}

    def published(self, release: Release) -> float | None:
        return release.published

    def tree(self, release: Release) -> Tree:
        is_own = release.source == self.index.source
        return (self.index if is_own else builtin_index()).tree(release)


def check(
    package: Package, tree: Tree, origin: str, index: Index, progress: Callable[[str], None]
) -> None:
    """Raise if the package could not be installed from `index`, or if one of its cases fails."""
    name, source = package.name, _Candidates(index)
    found = cases.read(tree, package, origin) if cases.FILE in tree else []
    if not (found or package.dependencies):
        return
    wanted = {name: f"==={package.version}", **({RUNTIME: "*"} if found else {})}
    try:
        lock = resolver.resolve(wanted, source, resolver.SelectionRules({}))
    except HookpmError as error:
        hint = f"Publish what it needs first, or correct {origin}/hook.toml. {_SKIP_HINT}"
        message = f"{name} {package.version} could not be installed. {error.message}"
        raise HookpmError(message, hint) from None
    if not (found or package.presets):
        return
    trees = {other: source.tree(release) for other, release in lock.items()}
    packages = {other: read_package(files, other, other) for other, files in trees.items()}
    manifest = Manifest(tuple(HOSTS), hooks={name: Requirement(name)})
    order.steps(manifest, packages)  # This raises if a dependency does not take the settings.
    if found:
        from hookpm.author.testing import run
        from hookpm.author.testing.gather import Suite

        results = run.run(Suite(name, found, manifest, packages, trees, lock), [], progress)
        if failed := [result for result in results if result.failures]:
            lines = [f"\n  {r.name}: {r.failures[0].message}" for r in failed[:MAX_NAMED]]
            raise HookpmError(
                f"{name} {package.version} fails {len(failed)} of its {len(found)} cases, so "
                f"nothing was published.{''.join(lines)}",
                f"For the details, run `hookpm test {origin}`.",
            )

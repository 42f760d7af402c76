"""Follow the dependencies between locked packages."""

from collections.abc import Collection, Iterable, Mapping

from hookpm.model import Lock, Manifest, Package, Release


def reachable(
    start: Iterable[str], packages: Mapping[str, Package | Release], skip: Collection[str] = ()
) -> set[str]:
    """Return the packages of `start` and all their direct and indirect dependencies.

    Names that are not in `packages`, or are in `skip`, are neither returned nor followed.
    """
    seen: set[str] = set()
    pending = list(start)
    while pending:
        name = pending.pop()
        if name in packages and name not in seen and name not in skip:
            seen.add(name)
            pending += packages[name].dependencies or ()
    return seen


def dependents(name: str, lock: Lock) -> list[str]:
    """Return the packages that depend directly on `name`."""
    return sorted(other for other, release in lock.items() if name in (release.dependencies or ()))


def enabled_packages(manifest: Manifest, packages: Mapping[str, Package]) -> set[str]:
    """Return the enabled packages. A dependency is enabled while an enabled package needs it."""
    disabled = {name for name, entry in manifest.hooks.items() if not entry.enabled}
    return reachable(manifest.hooks, packages, disabled)


def report_only_packages(manifest: Manifest, packages: Mapping[str, Package]) -> set[str]:
    """Return the enabled packages whose objections are not enforced.

    A report-only package covers its dependencies, except those that the manifest or another package
    needs enforced. So the trial of a preset never weakens a guard that was there before.
    """
    entries = manifest.hooks.values()
    not_enforced = {entry.name for entry in entries if entry.report_only or not entry.enabled}
    return enabled_packages(manifest, packages) - reachable(manifest.hooks, packages, not_enforced)

"""Rules about where packages come from: `allow-registries`, `index-keys` and safe folders."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hookpm.errors import Hint
from hookpm.hosts.environment import Environment
from hookpm.model import BUILTIN, RUNTIME, Lock, Manifest, Registry, Scope
from hookpm.policy.policy_toml import Policy
from hookpm.policy.violations import Violation
from hookpm.project.installed import label
from hookpm.sources import locations


class _Use(NamedTuple):
    """One use of a location, by a package or a registry."""

    name: str
    location: str  # As the manifest or the lock spells it.
    is_folder: bool
    is_registry: bool = False


def disallowed_sources(
    policy: Policy, scope: Scope, manifest: Manifest, lock: Lock
) -> list[Violation]:
    """Return a violation for each source that is not allowed, or lacks the key that it needs."""
    return [*_unlisted(policy, scope, manifest, lock), *_unpinned(policy, scope, manifest, lock)]


def _unpinned(policy: Policy, scope: Scope, manifest: Manifest, lock: Lock) -> Iterator[Violation]:
    if not policy.index_keys:
        return
    from hookpm.sources.index.signing import public_key

    # A lock keeps its index when the manifest no longer has that registry.
    locked = {
        release.source.registry: Registry(release.source.registry, release.source.index)
        for release in lock.values()
        if release.source.registry and release.source.index
    }
    named = {name: registry for name, registry in manifest.registries.items() if registry.index}
    for name, registry in (locked | named).items():
        index = registry.index or ""
        is_folder = not locations.is_remote(index)
        location = locations.resolve(scope.base, index).as_posix() if is_folder else index
        keys = policy.keys_for(location, folder=is_folder)
        if keys and not (registry.key and public_key(registry.key) in keys):
            command = ["registry", "add", name, "--index", index, "--key", keys[0], "--force"]
            yield Violation(
                ("key", name, location),
                f"The registry {name} must have the key that index-keys in {policy.file} gives "
                f"for {location}.",
                Hint("Run", shlex.join(command)).render(scope.kind),
            )


def _unlisted(policy: Policy, scope: Scope, manifest: Manifest, lock: Lock) -> list[Violation]:
    if policy.allow_registries is None:
        return []
    allowed = ", ".join(policy.allow_registries) or "none"
    manifest_file = label(scope, scope.manifest)
    found = []
    for use in (*_manifest_uses(manifest), *_lock_uses(manifest, lock)):
        location = use.location
        if use.is_folder:
            location = locations.resolve(scope.base, location).as_posix()
        if policy.allows(location, folder=use.is_folder):
            continue
        if use.is_registry:
            subject, command, package = f"The registry {use.name}", "registry remove", None
        else:
            subject, command, package = use.name, "uninstall", use.name
        hint = Hint(
            f"The allowed sources are: {allowed}. To remove {use.name} from {manifest_file}, run",
            f"{command} {use.name}",
        )
        violation = Violation(
            ("registry" if use.is_registry else "source", use.name, location),
            f"{subject} comes from {location}, "
            f"which is not listed in allow-registries in {policy.file}.",
            hint.render(scope.kind),
            package,
        )
        if violation not in found:
            found.append(violation)
    return found


def user_writable_sources(scope: Scope, manifest: Manifest) -> list[Violation]:
    """Return a violation for each source folder of the policy scope that a user could change.

    The next `install --policy` would install whatever the user had put there, for everyone.
    """
    env = Environment(scope.base)
    found = []
    for use in _manifest_uses(manifest):
        if not use.is_folder:
            continue
        # A user who can replace a link on the way to the folder can redirect it.
        unresolved = Path(os.path.abspath(locations.absolute(scope.base, use.location)))
        folder = locations.resolve(scope.base, use.location)
        for path in (*unresolved.parents, *folder.parents, folder, *folder.rglob("*")):
            if path.exists() and (reason := env.why_not_root_only(path)):
                message = f"Policy hooks cannot come from {folder}, because {path} {reason}."
                safe_folder = scope.base / "sources"
                remedy = f"Copy it to a root-owned folder such as {safe_folder}, or use a git URL."
                found.append(Violation(("user-writable", use.location), message, remedy))
                break
    return found


def _manifest_uses(manifest: Manifest) -> Iterator[_Use]:
    for registry in manifest.registries.values():
        if location := registry.index or registry.git:
            yield _Use(registry.name, location, not locations.is_remote(location), is_registry=True)
    for name, entry in manifest.hooks.items():
        if entry.git:
            yield _Use(name, entry.git, not locations.is_remote(entry.git))
        if entry.path:
            yield _Use(name, entry.path, is_folder=True)
        if manifest.is_directory(entry.registry):
            from hookpm.sources import community

            if record := community.records().get(name):
                yield _Use(name, record.git, is_folder=False)


def _lock_uses(manifest: Manifest, lock: Lock) -> Iterator[_Use]:
    for name, release in lock.items():
        source = release.source
        registry = manifest.registries.get(source.registry or "")
        # The installer prefers the manifest's location of an index to the one in the lock.
        index = registry.index if registry and registry.index else source.index
        location = source.git or index
        if source.path:
            yield _Use(name, source.path, is_folder=True)
        if location:
            yield _Use(name, location, not locations.is_remote(location))
        elif not source.path and name != RUNTIME:
            yield _Use(name, BUILTIN, is_folder=False)
        # A marketplace can list a package from another repository. Both must be allowed.
        if registry and registry.git:
            yield _Use(name, registry.git, not locations.is_remote(registry.git))

"""Parse `hookpm.toml`, the manifest, which declares the wanted packages and their settings."""

from pathlib import PurePosixPath, PureWindowsPath

from hookpm.errors import did_you_mean
from hookpm.hosts.table import HOSTS
from hookpm.model import BUILTIN, COMMUNITY, Manifest, Registry, Requirement, Scope
from hookpm.packages.versions import check_name, check_range
from hookpm.system import durations
from hookpm.system.tables import Table, load_toml
from hookpm.system.urls import has_credentials

FILE = "hookpm.toml"
CREDENTIALS_HINT = (
    "Remove them. Use a credential helper for git, and a token or netrc for an index."
)
_TOP_LEVEL_KEYS = ("hosts", "cooldown", "accept-conflicts")


def parse(data: bytes, file: str = FILE) -> Manifest:
    document = load_toml(data, file)
    document.allow(*_TOP_LEVEL_KEYS, "registries", "hooks", "trusted")
    hosts = document.strings("hosts", HOSTS) if "hosts" in document.values else Manifest.hosts
    if not hosts:
        raise document.error("hosts", "is empty", f"List at least one of: {', '.join(HOSTS)}.")
    registry_table, hooks = document.table("registries"), document.table("hooks")
    # A common mistake is to add a setting at the end of the file, which puts it in the last table.
    for table in (registry_table, hooks):
        for key in _TOP_LEVEL_KEYS:
            if not isinstance(table.values.get(key, {}), dict):
                hint = "Move it to the top of the file, above every [table]."
                raise table.error(key, "is in the wrong place", hint)
    registries = {name: _registry(registry_table, name) for name in registry_table.values}
    known = [BUILTIN, COMMUNITY, *registries]
    return Manifest(
        hosts=tuple(dict.fromkeys(hosts)),
        cooldown=_cooldown(document),
        accept_conflicts=document.strings("accept-conflicts"),
        registries=registries,
        hooks={name: _requirement(hooks, name, known) for name in hooks.values},
        trusted=_trusted(document.table("trusted")),
    )


def first_hosts(scope: Scope) -> tuple[str, ...]:
    """Return the hosts of a scope that has no manifest yet. A policy is meant for every agent."""
    return tuple(HOSTS) if scope.kind == "policy" else Manifest.hosts


def location(table: Table, key: str) -> str | None:
    """Return an optional URL, path or rev. Raises if it is blank or contains credentials."""
    value = table.get(key, str, None)
    if value is not None and (not value.strip() or not value.isprintable()):
        raise table.error(key, "is empty or contains a control character", "Fix the value.")
    if value and key in ("git", "index") and has_credentials(value):
        raise table.error(key, "contains credentials", CREDENTIALS_HINT)
    return value


def subdirectory(table: Table) -> str | None:
    """Return the normalised `subdirectory` of a git source, or None for the repository's root."""
    path = PurePosixPath((location(table, "subdirectory") or "").replace("\\", "/").strip("/"))
    if ".." in path.parts:
        raise table.error("subdirectory", "points outside the repository", "Remove the '..'.")
    return path.as_posix() if path.parts else None


def _path(table: Table) -> str | None:
    """Return an entry's `path` in one spelling, so that it can be compared with the lock's."""
    text = location(table, "path")
    if text is None:
        return None
    path = PurePosixPath(text.replace("\\", "/")).as_posix()
    # `./~` is a folder named `~`, and not the home folder.
    return f"./{path}" if path.startswith("~") and not text.startswith("~") else path


def _cooldown(document: Table) -> int:
    """Return the cooldown in seconds."""
    text = document.get("cooldown", str, "0d")
    if (seconds := durations.seconds(text)) is not None:
        return seconds
    raise document.error("cooldown", f"cannot be '{text}'", 'Use a duration such as "7d" or "12h".')


def _trusted(table: Table) -> dict[str, tuple[str, ...]]:
    for path in table.values:
        # The manifest may be shared between machines, so a path of either kind is valid.
        if not (path.isprintable() and (path.startswith("/") or PureWindowsPath(path).drive)):
            raise table.error(path, "is not an absolute path", "Remove it, and run hookpm trust.")
    return {path: table.strings(path, HOSTS) for path in table.values}


def _registry(registries: Table, name: str) -> Registry:
    check_name(registries, name, name)
    if name == BUILTIN:
        raise registries.error(
            name, "is reserved for the built-in registry", "Choose another name."
        )
    if isinstance(registries.values[name], str):
        hint = 'Write { index = "URL" } or { git = "URL" }. If it is a package, move it to [hooks].'
        raise registries.error(name, "has the wrong type", hint)
    table = registries.table(name)
    table.allow("index", "git", "key")
    registry = Registry(
        name, location(table, "index"), location(table, "git"), table.get("key", str, None)
    )
    if (registry.index is None) == (registry.git is None):
        raise table.error("", "must have either index or git", 'Write { index = "URL" }.')
    if registry.key and registry.git:
        raise table.error("key", "applies only to an index", "Remove it.")
    return registry


def _requirement(hooks: Table, name: str, registries: list[str]) -> Requirement:
    check_name(hooks, name, name)
    if not isinstance(hooks.values[name], dict):
        return Requirement(name, check_range(hooks, name, hooks.require(name, str)))
    table = hooks.table(name)
    table.allow(
        *("version", "registry", "git", "rev", "subdirectory", "path", "samples"),
        *("enabled", "disable", "before", "after", "config", "accept-policy-conflict"),
        *("may-approve", "report-only"),
    )
    sources = [key for key in ("registry", "git", "path") if key in table.values]
    if len(sources) > 1:
        raise table.error(
            sources[1], f"cannot be combined with {sources[0]}", "Remove one of them."
        )
    for key in ("rev", "subdirectory"):
        if key in table.values and "git" not in table.values:
            raise table.error(
                key, "applies only to a git source", f"Add a git URL, or remove {key}."
            )
    if "samples" in table.values and "path" not in table.values:
        raise table.error("samples", "applies only to a folder", "Add a path, or remove samples.")
    registry = table.get("registry", str, None)
    if registry is not None and registry not in registries:
        hint = did_you_mean(
            registry, registries, f'Add to [registries]: {registry} = {{ git = "URL" }}.'
        )
        raise table.error("registry", f"names '{registry}', which is not in [registries]", hint)
    return Requirement(
        name=name,
        version=check_range(table, "version", table.get("version", str, "*")),
        registry=registry,
        git=location(table, "git"),
        rev=location(table, "rev"),
        subdirectory=subdirectory(table),
        path=_path(table),
        samples=table.strings("samples"),
        enabled=table.get("enabled", bool, True),
        disable=table.strings("disable"),
        before=table.strings("before"),
        after=table.strings("after"),
        config=table.table("config").values,
        accept_policy_conflict=table.get("accept-policy-conflict", bool, False),
        may_approve=table.get("may-approve", bool, False),
        report_only=table.get("report-only", bool, False),
    )

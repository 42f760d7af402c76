"""Parse `policy.toml`, in which an administrator limits what hookpm may install."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hookpm.errors import HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.model import BUILTIN
from hookpm.packages import versions
from hookpm.sources import locations
from hookpm.system.tables import Table, load_toml

FILE = "policy.toml"
ANY_FOLDER = "local"
_SCHEME_AND_HOST = r"(?i)[a-z+]+://[^/]*|[^/:]*@[^/:]*:"
# A server or git could decode these into a path outside the allowed prefix.
_PATH_ESCAPE = r"(^|/)\.\.(/|;|$)|[%\\?#]"


class Required(NamedTuple):
    """An entry of `[require]`."""

    version: str = "*"
    hosts: tuple[str, ...] = ()
    config: Mapping[str, Any] = {}  # These settings must have exactly these values.
    contains: Mapping[str, list[Any]] = {}  # These settings must have at least these items.
    may_turn_off: tuple[str, ...] = ()


class Policy(NamedTuple):
    file: str = ""  # Empty if the machine has no policy.toml.
    allow_registries: tuple[str, ...] | None = None  # None allows every source.
    accept_conflicts: bool = True
    require: Mapping[str, Required] = {}
    ban: Mapping[str, str] = {}  # Version ranges by package name.
    index_keys: Mapping[str, tuple[str, ...]] = {}  # The keys that may sign each location.

    @property
    def has_rules(self) -> bool:
        return self != Policy(self.file)

    def keys_for(self, index: str, *, folder: bool) -> list[str]:
        """Return the keys of which an index must have one pinned, if there are any."""
        return [
            key
            for pattern, keys in self.index_keys.items()
            if _matches(pattern, _normalise(index), folder)
            for key in keys
        ]

    def allows(self, location: str, *, folder: bool) -> bool:
        """Return whether a source is allowed. It is "builtin", a URL or a folder's real path."""
        if self.allow_registries is None:
            return True
        if folder and ANY_FOLDER in self.allow_registries:
            return True
        patterns = [pattern for pattern in self.allow_registries if pattern != ANY_FOLDER]
        return any(_matches(pattern, _normalise(location), folder) for pattern in patterns)

    def bans(self, name: str, version: str) -> bool:
        if name not in self.ban:
            return False
        # An untagged commit has no version, so nothing shows that it is outside the range.
        return not versions.parse_version(version) or versions.satisfies(version, self.ban[name])


def parse(data: bytes, file: str) -> Policy:
    document = load_toml(data, file)
    document.allow("allow-registries", "accept-conflicts", "require", "ban", "index-keys")
    keys = document.table("index-keys")
    require, ban = document.table("require"), document.table("ban")
    return Policy(
        file=file,
        allow_registries=_allowed_sources(document),
        accept_conflicts=document.get("accept-conflicts", bool, True),
        require={name: _required(require, name) for name in require.values},
        ban={name: _range(ban, name) for name in ban.values},
        index_keys={location: _index_keys(keys, location) for location in keys.values},
    )


def _allowed_sources(document: Table) -> tuple[str, ...] | None:
    if "allow-registries" not in document.values:
        return None
    patterns = document.strings("allow-registries")
    for pattern in patterns:
        if pattern not in (BUILTIN, ANY_FOLDER) and not _is_location(pattern):
            hint = 'Use "builtin", "local", a URL or an absolute path. The last two may end in /*.'
            raise document.error("allow-registries", f"cannot contain '{pattern}'", hint)
    return patterns


def _is_location(pattern: str) -> bool:
    return ("/" in pattern or ":" in pattern) and "*" not in pattern.removesuffix("/*")


def _index_keys(table: Table, location: str) -> tuple[str, ...]:
    from hookpm.sources.index.signing import public_key

    if not _is_location(location):
        hint = "Use the index's URL or absolute path, in quotes. It may end in /*."
        raise table.error(location, "is not a location", hint)
    value = table.values[location]
    try:
        keys = tuple(
            map(public_key, [value] if isinstance(value, str) else table.strings(location))
        )
    except HookpmError:
        keys = ()
    if not keys:
        hint = "Give the text of a .pub file, or a list of such texts."
        raise table.error(location, "is not an SSH public key", hint)
    return keys


def _range(table: Table, name: str) -> str:
    versions.check_name(table, name, name)
    return versions.check_range(table, name, table.require(name, str))


def _required(require: Table, name: str) -> Required:
    if not isinstance(require.values[name], dict):
        return Required(_range(require, name))
    table = require.table(versions.check_name(require, name, name))
    table.allow("version", "hosts", "config", "contains", "may-turn-off")
    contains = table.table("contains")
    return Required(
        version=versions.check_range(table, "version", table.get("version", str, "*")),
        hosts=table.strings("hosts", HOSTS),
        config=table.table("config").values,
        contains={key: contains.require(key, list) for key in contains.values},
        may_turn_off=table.strings("may-turn-off"),
    )


def _matches(pattern: str, location: str, is_folder: bool) -> bool:
    # Links and `~` in a pattern are not resolved, because a user could redirect them.
    pattern = locations.without_file_scheme(pattern)
    if not pattern.endswith("/*"):
        return location == _normalise(pattern)
    prefix = _normalise(pattern.removesuffix("/*")) + "/"
    if not location.startswith(prefix):
        return False
    return is_folder or not re.search(_PATH_ESCAPE, location.removeprefix(prefix))


def _normalise(location: str) -> str:
    """Lower-case the scheme and host, and drop a trailing slash and `.git`."""
    host = re.match(_SCHEME_AND_HOST, location)
    end = host.end() if host else 0
    return location[:end].lower() + location[end:].rstrip("/").removesuffix(".git")

"""Carry the manifest's settings over to a version of their package that has renamed them."""

from collections.abc import Iterator, Mapping
from typing import Any

from hookpm.model import Lock, Manifest, Option, Package

Keys = tuple[str | int, ...]


def find(
    manifest: Manifest, previous: Lock, lock: Lock, packages: Mapping[str, Package]
) -> Iterator[tuple[Keys, str]]:
    """Yield the path and the new name of each key that a changed package has replaced."""
    for name, entry in manifest.hooks.items():
        if name in previous and name in lock and previous[name] != lock[name]:
            yield from _in_table(packages[name].config, entry.config, ("hooks", name, "config"))


def label(path: Keys) -> str:
    """Return a path as errors write it, as in `hooks.a.config.rules[1].why`."""
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in path)[1:]


def _in_table(
    options: Mapping[str, Option], table: Mapping[str, Any], path: Keys
) -> Iterator[tuple[Keys, str]]:
    """The keys inside a value come first, so that each path is still valid when it is used."""
    taken = set(table)
    for key, value in table.items():
        successors = (new for new, option in options.items() if key in option.replaces)
        new = key if key in options else next(successors, "")
        if new:
            yield from _in_value(options[new], value, (*path, key))
        if new and new not in taken:
            taken.add(new)
            yield (*path, key), new


def _in_value(option: Option, value: Any, path: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, dict) and option.keys:
        yield from _in_table(option.keys, value, path)
    elif isinstance(value, dict | list) and option.items:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_value(option.items, item, (*path, key))

"""Check the settings of a locked built-in version that does not describe their items.

Such a version finds a bad item only when it runs, and a guard then denies every call. The newest
version's description fits it too, apart from the keys that have changed since.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from hookpm.errors import HookpmError
from hookpm.install.plan import Plan
from hookpm.model import BUILTIN, Lock, Manifest, Option, Package
from hookpm.packages.settings import value_problem
from hookpm.project.config import Configuration


class Invalid(NamedTuple):
    """A value that the locked version cannot use."""

    value: Any
    error: HookpmError


def described(package: Package, lock: Lock, key: str) -> Option:
    """Return a setting's description, with what the newest built-in version adds to it."""
    option = package.config[key]
    is_builtin = package.name in lock and lock[package.name].source.registry == BUILTIN
    is_described = option.items or option.keys or option.format or option.choices
    if not is_builtin or is_described or not isinstance(option.default, list | dict | str):
        return option
    from hookpm.sources.dependencies import builtin_finder

    newest = builtin_finder()(package.name, "*")
    for name, newer in newest.package.config.items() if newest else ():
        if key in (name, *newer.replaces) and type(newer.default) is type(option.default):
            items = newer.items
            if items and (package.name, key) == ("guard-limits", "rules"):
                items = _first_limit_rule(items)
            return replace(option, items=items, keys=newer.keys, format=newer.format)
    return option


def _first_limit_rule(rule: Option) -> Option:
    """Before its rules were described, guard-limits had no `id`, and `why` was `reason`."""
    keys = {key: option for key, option in rule.keys.items() if key not in ("id", "why")}
    return replace(rule, keys={**keys, "reason": replace(rule.keys["why"], replaces=("why",))})


def invalid(manifest: Manifest, lock: Lock, packages: Mapping[str, Package]) -> Iterator[Invalid]:
    """Yield each value of the manifest or a preset that an old built-in version cannot use."""
    configuration = Configuration(manifest, packages)
    for name in sorted(configuration.enabled):
        own = configuration.entry(name).config
        for key in packages[name].config:
            values = {
                f"{origin.preset}/hook.toml: dependencies.{name}": origin.value
                for origin in configuration.from_presets(name, key)
            }
            if key in own:
                values[f"hookpm.toml: hooks.{name}"] = own[key]
            for where, value in values.items():
                if problem := value_problem(described(packages[name], lock, key), value):
                    yield Invalid(value, problem.error(f"{where}.config.{key}"))


def check(plan: Plan) -> list[str]:
    """Raise if a command adds an invalid value. Return a warning for each that was there."""
    found = list(invalid(plan.manifest, plan.lock, plan.packages))
    if not found:
        return []
    project = plan.project
    # Removing one of two bad items moves the other, and must not be refused.
    old = [each.value for each in invalid(project.manifest, project.lock, project.packages)]
    for value, error in found:
        if plan.manifest != project.manifest and not any(_is_part(value, each) for each in old):
            raise error
    return [f"{error.message} {error.hint}" for _, error in found]


def _is_part(value: Any, whole: Any) -> bool:
    if isinstance(value, list) and isinstance(whole, list):
        return all(item in whole for item in value)
    if isinstance(value, dict) and isinstance(whole, dict):
        return value.items() <= whole.items()
    return bool(value == whole)

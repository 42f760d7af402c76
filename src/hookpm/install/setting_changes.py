"""How a command changes the settings that packages run with, whoever sets them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hookpm.errors import HookpmError
from hookpm.install.plan import Plan
from hookpm.project.config import Configuration, Setting, merge
from hookpm.system.text import literal


@dataclass(frozen=True)
class ValueChange:
    package: str
    key: str
    value: Any
    previous: Any

    def lines(self) -> list[str]:
        """Return the items that go, each after `-`, and those that come, each after `+`."""
        old, new = _items(self.previous), _items(self.value)
        gone = [f"- {item}" for item in old if item not in new]
        come = [f"+ {item}" for item in new if item not in old]
        return gone + come or [f"- {literal(self.previous)}", f"+ {literal(self.value)}"]


def of_plan(plan: Plan) -> list[ValueChange]:
    """Return the changes that the manifest or a preset makes. A package's own defaults are none."""
    before = Configuration(plan.project.manifest, plan.project.packages)
    after = Configuration(plan.manifest, plan.packages)
    found: list[ValueChange] = []
    for name, package in plan.packages.items():
        if not package.config:
            continue
        new = after.settings(name, with_trials=True)
        old = {key: merge([], option.default) for key, option in package.config.items()}
        try:
            if name in before.packages:
                old |= before.settings(name, with_trials=True)
        except HookpmError:
            continue  # The command repairs an invalid setting, so there is nothing to compare.
        found += between(name, old, new)
    return found


def between(
    name: str, old: Mapping[str, Setting], new: Mapping[str, Setting]
) -> Iterator[ValueChange]:
    for key, setting in new.items():
        if setting.value != old[key].value and not (setting.is_default and old[key].is_default):
            yield ValueChange(name, key, setting.value, old[key].value)


def _items(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key} = {literal(item)}" for key, item in value.items()]
    return [literal(item) for item in (value if isinstance(value, list) else [value])]

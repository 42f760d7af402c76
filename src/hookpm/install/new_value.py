"""Turn what the user typed for `hookpm config` into the value to store."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from hookpm.errors import HookpmError
from hookpm.model import Option
from hookpm.packages.settings import example, value_problem
from hookpm.project.config import Setting
from hookpm.system.text import literal
from hookpm_runtime.local import is_negation

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# A glob such as [Ss]ecrets/ is not a list.
_STARTS_WITH_CLASS = r"""\s*\[[^]\["'{,\s]+\][^]\s]"""
# A comma between brackets belongs to its item, as in \d{3,5}.
_LIST_ITEM = r"(?:\{[^{}]*\}|\([^()]*\)|\[[^][]*\]|[^,])+"


class Assignment(NamedTuple):
    key: str
    action: Literal["set", "add", "remove", "unset"]
    text: str = ""


def new_value(name: str, option: Option, assignment: Assignment, below: Setting, own: Any) -> Any:
    """Return the value for one layer: the manifest, or the local settings.

    `own` is the value that the layer has now, if any. `below` is the setting without it. None
    means that the layer needs no value.
    """
    label, text = f"{name}: {assignment.key}", assignment.text
    if below.fixed_by:
        raise HookpmError(
            f"{label} is fixed by the preset {below.fixed_by[0]}.",
            f"Ask the authors of {below.fixed_by[0]} to change it.",
        )
    if assignment.action == "set":
        value = _parse(text, example(option))
    elif isinstance(option.default, list):
        # Any list replaces the default, so the first change starts from a copy of it.
        items = own if isinstance(own, list) else below.value if below.is_default else []
        if assignment.action == "add":
            added = _checked(label, option, _parse(text, example(option)))
            inherited = [] if below.is_default else below.value
            items = [_successor(item, added) for item in items]
            value = [*items, *(item for item in added if item not in [*items, *inherited])]
        else:
            value = _without_items(label, items, _parse(text, example(option)), text, below)
    elif isinstance(option.default, dict):
        table = own if isinstance(own, dict) else below.value
        if assignment.action == "add":
            value = {**table, **_checked(label, Option({}), _parse(text, {}))}
        else:
            value = _without_keys(label, table, text, below)
    else:
        raise HookpmError(
            f"{label} is neither a list nor a table.",
            f"Remove --{assignment.action} to replace the value.",
        )
    if isinstance(value, list) and isinstance(below.value, list) and assignment.action != "remove":
        for item in value:
            if is_negation(item) and (assignment.action == "set" or item not in (own or ())):
                _check_not_inherited(label, item[1:], below)
    adds_nothing = value == below.value or (value == [] and not below.is_default)
    return None if adds_nothing and assignment.action != "set" else _checked(label, option, value)


def _checked(label: str, option: Option, value: Any) -> Any:
    if problem := value_problem(option, value):
        raise problem.error(label)
    return value


def _successor(item: Any, added: list[Any]) -> Any:
    """Return the added table that has the item's id, or else the item."""
    named = (new for new in added if isinstance(new, dict) and "id" in new)
    return next((new for new in named if _is_named(item, new["id"])), item)


def _without_items(label: str, items: list[Any], parsed: Any, text: str, below: Setting) -> Any:
    """The text as a whole is tried first, since an item may hold a comma or a bracket."""
    is_whole = any(_is_named(item, text) for item in [*items, *below.value])
    for wanted in [text] if is_whole or not isinstance(parsed, list) else parsed:
        if any(_is_named(item, wanted) for item in items):
            items = [item for item in items if not _is_named(item, wanted)]
            continue
        _check_not_inherited(label, wanted, below)
        hint = "Give the whole item as it is shown, or the id of a table."
        raise HookpmError(f"{label} has no item {literal(wanted)}.", hint)
    return items


def _check_not_inherited(label: str, wanted: Any, below: Setting) -> None:
    for origin in () if below.is_default else below.origins:
        if any(_is_named(item, wanted) for item in origin.value):
            raise HookpmError(
                f"{label} has {literal(wanted)} from {origin}.",
                "An item can be removed or negated only where it is set.",
            )


def _is_named(item: Any, wanted: Any) -> bool:
    return bool(item == wanted or (isinstance(item, dict) and item.get("id") == wanted))


def _without_keys(label: str, table: dict[str, Any], text: str, below: Setting) -> dict[str, Any]:
    keys = [text] if text in table else _split(text)
    for key in keys:
        if key not in table:
            raise HookpmError(
                f"{label} has no key '{key}'.", f"Its keys are: {', '.join(table) or 'none'}."
            )
        if below.origins[-1].preset:
            _check_not_inherited(label, key, below)
    return {key: value for key, value in table.items() if key not in keys}


def _parse(text: str, like: Any) -> Any:
    """Convert typed text to the type of `like`. A list may be written without its brackets.

    Text that cannot be converted is returned unchanged, for the type check to report.
    """
    if isinstance(like, str):
        return text
    if isinstance(like, bool):
        return _BOOLEANS.get(text.strip().lower(), text)
    has_brackets = text.lstrip().startswith("[") and not re.match(_STARTS_WITH_CLASS, text)
    if isinstance(like, list) and not has_brackets:
        if text.lstrip().startswith("{") and isinstance(tables := _parse(f"[{text}]", like), list):
            return tables
        return [_parse(item, like[0] if like else "") for item in _split(text)]
    readers = (int, float) if isinstance(like, int | float) else (json.loads, _toml_value)
    for read in readers:
        with suppress(ValueError, RecursionError):
            return read(text)
    return text


def _split(text: str) -> list[str]:
    return [item.strip() for item in re.findall(_LIST_ITEM, text) if item.strip()]


def _toml_value(text: str) -> Any:
    (value,) = tomllib.loads(f"value = {text}").values()
    return value

"""The `[config]` of a hook.toml: reads it, checks values against it, and describes it.

A package describes its settings as data, so that hookpm can check a value without running any of
the package's code.
"""

import math
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from hookpm.errors import H, HookpmError, did_you_mean
from hookpm.model import Option
from hookpm.system.tables import TYPE_NAMES, Table, has_type

MAX_DEPTH = 32  # How deep a value, or a description of one, may nest.
TYPES: dict[str, type] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": float,
    "list": list,
    "table": dict,
}
FORMATS = ("regex", "command")
# The keys of a description that apply only to values of some types.
_APPLIES_TO = {
    "min": ("integer", "number"),
    "max": ("integer", "number"),
    "above": ("integer", "number"),
    "non-empty": ("string", "list"),
    "format": ("string",),
    "pattern": ("string",),
    "expects": ("string",),
    "items": ("list", "table"),
    "keys": ("table",),
}
_COMMON_KEYS = ("description", "choices", *_APPLIES_TO)
_ESCAPE_OR_CLASS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_NEWER_THAN_3_9 = r"\(\?>|[*+?]\+|\{(?:\d+|\d*,\d*)\}\+"
_MAX_SHOWN = 60  # The most characters of a value that a message repeats.


class ValueProblem(NamedTuple):
    """Why a value is not valid."""

    path: str  # The place within the value, such as `[2].match`, or "" for the whole value.
    cause: str  # This completes a sentence that starts with the place.
    remedy: str

    def error(self, setting: str) -> HookpmError:
        """Return the error. `setting` names the value, as in `hookpm.toml: hooks.a.config.b`."""
        return HookpmError(f"{setting}{self.path} {self.cause}.", self.remedy)


def value_problem(option: Option, value: Any) -> ValueProblem | None:
    """Return the first problem of a setting's value, if it has any."""
    if not _is_serialisable(value):
        return ValueProblem(
            "",
            "has an invalid value",
            "The value must be free of null, dates, infinite numbers and NUL characters, "
            f"and at most {MAX_DEPTH} levels deep.",
        )
    return next(_problems(option, value, ""), None)


def key_hint(unknown: str, options: Mapping[str, Option], otherwise: H) -> str | H:
    """Return a hint that names the key that replaces `unknown` or is close to it."""
    for key, option in options.items():
        if unknown in option.replaces:
            return f"Rename '{unknown}' to '{key}'."
    return did_you_mean(unknown, options, otherwise)


def read_option(table: Table) -> Option:
    """Read one `[config.KEY]` table."""
    table.allow("default", "env", "replaces", *_COMMON_KEYS)
    default = table.values.get("default")
    if type(default) not in TYPE_NAMES:
        hint = "Add a default: a string, a number, true or false, a list or a table."
        raise table.error("default", "is missing", hint)
    option = _read_description(table, _types_of(default), 0)
    option = replace(option, default=default, env=table.get("env", str, None))
    if problem := value_problem(option, default):
        raise table.error(f"default{problem.path}", problem.cause, problem.remedy)
    return option


def example(option: Option) -> Any:
    """Return a value that shows the type of a setting and, for a list, that of its items."""
    if not isinstance(option.default, list):
        return option.default
    if option.items:
        return [TYPES[option.items.types[0]]()]
    return option.default or list(option.choices)


def describe(option: Option) -> list[str]:
    """Return the help for a setting: a paragraph, and then one for each key of its tables."""
    lines = [_sentences(option.description, *_limits(option))]
    for key, inner in _keys(option):
        kinds = " or ".join(inner.types) + (", required" if inner.required else "")
        lines.append(_sentences(f"{key} ({kinds}):", inner.description, *_limits(inner)))
    return [line.removesuffix(":") for line in lines if line]


def _sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))


def _keys(option: Option, prefix: str = "") -> Iterator[tuple[str, Option]]:
    if option.items:
        yield from _keys(option.items, prefix)
    for key, inner in option.keys.items():
        yield prefix + key, inner
        yield from _keys(inner, f"{prefix}{key}.")


def _limits(option: Option) -> Iterator[str]:
    if option.choices:
        yield f"Choices: {', '.join(map(str, option.choices))}."
    if bounds := _bounds(option):
        yield f"{bounds.capitalize()}."
    if option.needs:
        yield f"Needs {option.needs}."
    if option.items:
        yield from _limits(option.items)
        yield option.items.description


def _bounds(option: Option) -> str:
    limits = {"at least": option.min, "above": option.above, "at most": option.max}
    return " and ".join(f"{words} {limit}" for words, limit in limits.items() if limit is not None)


def _types_of(default: Any) -> tuple[str, ...]:
    return tuple(name for name, kind in TYPES.items() if type(default) is kind)


def _is_serialisable(value: Any, depth: int = 0) -> bool:
    """Return whether TOML, JSON and a process's arguments can all hold the value."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(_is_serialisable(item, depth + 1) for item in items)
    if isinstance(value, str):
        return "\0" not in value
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _problems(option: Option, value: Any, path: str) -> Iterator[ValueProblem]:
    kinds = [TYPES[name] for name in option.types or _types_of(option.default)]
    if not any(has_type(value, kind) for kind in kinds):
        names = " or ".join(TYPE_NAMES[kind] for kind in kinds)
        if required := [key for key, inner in option.keys.items() if inner.required]:
            names += f", such as {{ {', '.join(f'{key} = ...' for key in required)} }}"
        yield ValueProblem(path, "has the wrong type", f"The value must be {names}.")
    elif option.non_empty and (value == [] or (isinstance(value, str) and not value.strip())):
        yield ValueProblem(path, "is empty", "Give it a value, or remove it.")
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            if option.items:
                yield from _problems(option.items, item, f"{path}[{number}]")
            yield from _choice_problems(option, item, f"{path}[{number}]")
    else:
        yield from _choice_problems(option, value, path)
        if isinstance(value, dict):
            yield from _table_problems(option, value, path)
        elif isinstance(value, str):
            yield from _text_problems(option, value, path)
        elif not isinstance(value, bool) and not _is_in_bounds(option, value):
            yield ValueProblem(path, f"cannot be {value}", f"The value must be {_bounds(option)}.")


def _choice_problems(option: Option, value: Any, path: str) -> Iterator[ValueProblem]:
    if option.choices and value not in option.choices:
        choices = [str(choice) for choice in option.choices]
        remedy = f"The value must be chosen from: {', '.join(choices)}."
        if isinstance(value, str):
            remedy = did_you_mean(value, choices, remedy)
        yield ValueProblem(path, f"cannot be {_quoted(value)}", remedy)


def _is_in_bounds(option: Option, number: float) -> bool:
    return (
        (option.min is None or number >= option.min)
        and (option.above is None or number > option.above)
        and (option.max is None or number <= option.max)
    )


def _table_problems(option: Option, table: dict[str, Any], path: str) -> Iterator[ValueProblem]:
    for key, value in table.items():
        if inner := option.keys.get(key, option.items):
            yield from _problems(inner, value, f"{path}.{key}")
            if inner.needs and inner.needs not in table:
                remedy = f"Add {inner.needs}, or remove {key}."
                yield ValueProblem(f"{path}.{key}", f"needs {inner.needs}", remedy)
        elif option.keys:
            remedy = key_hint(key, option.keys, f"The valid keys are: {', '.join(option.keys)}.")
            yield ValueProblem(f"{path}.{key}", "is not a known key", remedy)
    for key, inner in option.keys.items():
        if inner.required and key not in table:
            remedy = _sentences("Add it.", inner.description)
            yield ValueProblem(f"{path}.{key}", "is missing", remedy)


def _text_problems(option: Option, text: str, path: str) -> Iterator[ValueProblem]:
    if option.format == "regex" and (fault := _regex_fault(text)):
        remedy = "Correct it. In TOML, 'single quotes' keep backslashes as they are."
        yield ValueProblem(path, f"is not a valid regular expression: {fault}", remedy)
    if option.format == "command":
        try:
            shlex.split(text)
        except ValueError as error:
            remedy = "Close each quote, and do not end with a backslash."
            yield ValueProblem(path, f"is not a valid command: {str(error).lower()}", remedy)
    if option.pattern and not re.fullmatch(option.pattern, text, re.DOTALL):
        expected = option.expects or f"a match for {option.pattern}"
        yield ValueProblem(path, f"cannot be {_quoted(text)}", f"The value must be {expected}.")


def _regex_fault(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    if re.search(_NEWER_THAN_3_9, re.sub(_ESCAPE_OR_CLASS, "x", pattern)):
        return "hooks also run on Python 3.9, which has no atomic groups or possessive quantifiers"
    return None


def _quoted(value: Any) -> str:
    text = str(value)
    return f"'{text}'" if len(text) <= _MAX_SHOWN else f"'{text[:_MAX_SHOWN]}...'"


def _read_description(table: Table, types: tuple[str, ...], depth: int) -> Option:
    """Read what a table says about a value of the given types."""
    if depth > MAX_DEPTH:
        raise table.error("", "is nested too deeply", f"Use at most {MAX_DEPTH} levels.")
    for key, fitting in _APPLIES_TO.items():
        if key in table.values and not set(fitting) & set(types):
            problem = f"applies only to the type {' or '.join(fitting)}"
            raise table.error(key, problem, "Remove it, or change the type.")
    pattern = table.get("pattern", str, "")
    if fault := pattern and _regex_fault(pattern):
        raise table.error("pattern", f"is not a valid regex: {fault}", "Fix the regex.")
    text_format = table.get("format", str, "")
    items, keys = table.table("items"), table.table("keys")
    option = Option(
        default=None,
        description=table.get("description", str, ""),
        choices=tuple(table.get("choices", list, ())),
        types=types,
        min=table.get("min", float, None),
        max=table.get("max", float, None),
        above=table.get("above", float, None),
        non_empty=table.get("non-empty", bool, False),
        format=text_format and table.check_choice("format", text_format, FORMATS),
        pattern=pattern,
        expects=table.get("expects", str, ""),
        replaces=table.strings("replaces"),
        items=_read_part(items, depth) if "items" in table.values else None,
        keys={key: _read_key(keys.table(key), keys, depth) for key in keys.values},
    )
    if not _is_serialisable([*option.choices, option.min or 0, option.max or 0, option.above or 0]):
        raise table.error("", "has a date or an infinite number", "Remove it.")
    return option


def _read_part(table: Table, depth: int, *other_keys: str) -> Option:
    """Read the description of a list's items, or of a value in a table."""
    table.allow("type", *_COMMON_KEYS, *other_keys)
    declared = table.values.get("type")
    if isinstance(declared, str):
        types: tuple[str, ...] = (table.check_choice("type", declared, TYPES),)
    else:
        implied = "table" if "keys" in table.values else "list" if "items" in table.values else ""
        types = table.strings("type", TYPES) or (implied or "string",)
    return _read_description(table, types, depth + 1)


def _read_key(table: Table, siblings: Table, depth: int) -> Option:
    option = _read_part(table, depth, "required", "needs", "replaces")
    needs = table.get("needs", str, "")
    return replace(
        option,
        required=table.get("required", bool, False),
        needs=needs and table.check_choice("needs", needs, siblings.values),
    )

"""Reads and writes `hook.toml`, the manifest of a package."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast, get_args

from hookpm.model import (
    DEFAULT_TIMEOUT,
    STAGES,
    Dialect,
    Hook,
    Option,
    Package,
    Preset,
    Tree,
    WrittenFor,
)
from hookpm.packages import settings, trees
from hookpm.packages.versions import check_name, check_range, parse_version
from hookpm.system.tables import Table, load_toml
from hookpm.system.urls import LOOPBACK
from hookpm_runtime.dialects import copilot, copilot_pascal
from hookpm_runtime.dialects.base import KINDS
from hookpm_runtime.events import EVENTS, NAME_OF_ALIAS, TOOL_EVENTS

if TYPE_CHECKING:
    from hookpm_runtime.dialects.cursor_narrow import NarrowEvent

FILE = "hook.toml"
MAX_TIMEOUT = 3600
ACTIONS = ("bash", "powershell", "handler", "url", "prompt")
IDENTIFIER = re.compile(r"[A-Za-z0-9][\w-]*", re.ASCII)
VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_HANDLER = re.compile(r"(\w+(?:\.\w+)*):\w+")
WRITTEN_FOR = get_args(WrittenFor)
# These keys describe a command that was written for one of those hosts.
_NATIVE_KEYS = ("if", "async", "async-rewake", "fail-closed")
URL = re.compile(rf"(https://[^/@\s]+|{LOOPBACK})(/\S*)?")


def needs_translation(event: str) -> bool:
    """Return whether only the runtime can send Claude Code's payload for this event on Copilot."""
    return event not in copilot_pascal.ACCEPTED_EVENTS


def read(tree: Tree, origin: str) -> Package:
    document = load_toml(tree[FILE].data, f"{origin}/{FILE}")
    document.allow("package", "dependencies", "config", "hooks")
    metadata = document.table("package")
    metadata.allow(
        "name", "version", "description", "license", "tags", "requires", "before", "after", "remote"
    )
    version = metadata.require("version", str)
    if parse_version(version) is None:
        raise metadata.error("version", f"cannot be '{version}'", "Use a version such as '1.2.0'.")
    dependencies, presets = _read_dependencies(document.table("dependencies"))
    config = document.table("config")
    hooks: dict[str, Hook] = {}
    for table in document.tables("hooks"):
        hook = _read_hook(table, tree)
        if hook.requires_config and hook.requires_config not in config.values:
            problem = f"names '{hook.requires_config}', which is not a config key"
            raise table.error("requires-config", problem, "Add that key, or correct the name.")
        if hooks.setdefault(hook.id, hook) is not hook:
            raise table.error("id", f"repeats '{hook.id}'", "Give each hook its own id.")
    return Package(
        name=check_name(metadata, "name", metadata.require("name", str)),
        version=str(parse_version(version)),
        description=metadata.get("description", str, ""),
        license=metadata.get("license", str, ""),
        tags=metadata.strings("tags"),
        requires=metadata.strings("requires"),
        dependencies=dependencies,
        presets=presets,
        config={key: _read_option(config, key) for key in config.values},
        hooks=tuple(hooks.values()),
        before=metadata.strings("before"),
        after=metadata.strings("after"),
        remote=metadata.get("remote", bool, False),
    )


def _read_dependencies(table: Table) -> tuple[dict[str, str], dict[str, Preset]]:
    """Return each dependency's range, and the settings of those that have any."""
    ranges, presets = {}, {}
    for name, value in table.values.items():
        check_name(table, name, name)
        if not isinstance(value, dict):
            ranges[name] = table.require(name, str)
            check_range(table, name, ranges[name])
            continue
        entry = table.table(name)
        entry.allow("version", "config", "fixed")
        ranges[name] = entry.get("version", str, "*")
        check_range(entry, "version", ranges[name])
        config, fixed = entry.table("config").values, entry.strings("fixed")
        if problem := settings.value_problem(Option({}), config):
            raise entry.error("config", problem.cause, problem.remedy)
        if config or fixed:
            presets[name] = Preset(config, tuple(dict.fromkeys(fixed)))
    return ranges, presets


def dump(package: Package) -> bytes:
    """Return the hook.toml of a package that has no handlers and no config."""
    import tomli_w

    def toml_pairs(**values: Any) -> str:
        return tomli_w.dumps({k.replace("_", "-"): v for k, v in values.items() if v})

    text = "[package]\n" + toml_pairs(
        name=package.name,
        version=package.version,
        description=package.description,
        requires=package.requires,
    )
    for hook in package.hooks:
        text += "\n[[hooks]]\n" + toml_pairs(
            id=hook.id,
            event=_event_key(hook),
            **(_native_values(hook) if hook.translate else {}),
            **{key: getattr(hook, key) for key in ("matcher", "stage", "timeout", *ACTIONS)},
            allowed_env=hook.allowed_env,
        )
        for key, table in (("env", hook.env), ("headers", hook.headers)):
            if table:
                text += f"\n[hooks.{key}]\n{tomli_w.dumps(table)}"
    return text.encode()


def _event_key(hook: Hook) -> str:
    if hook.dialect == "cursor_narrow":
        from hookpm_runtime.dialects.cursor_narrow import KEY_OF

        return KEY_OF[hook.event, hook.tools[0]]
    return (EVENTS[hook.event].alias if hook.dialect == "claude" else None) or hook.event


def _native_values(hook: Hook) -> dict[str, Any]:
    return {
        "written_for": hook.dialect.removesuffix("_narrow"),
        "if": hook.condition,
        "async_rewake" if hook.wakes else "async": hook.background,
        "fail_closed": hook.stage == "guard" and not hook.fails_open and not hook.url,
    }


def _read_option(config: Table, key: str) -> Option:
    if not IDENTIFIER.fullmatch(key):
        raise config.error(key, "is not a valid key", "Use letters, digits and hyphens.")
    table = config.table(key)
    option = settings.read_option(table)
    if option.env is not None:
        _check_variable(table, "env", option.env)
    return option


def _check_variable(table: Table, key: str, name: str) -> None:
    if not VARIABLE.fullmatch(name):
        raise table.error(
            key, f"has the invalid variable name '{name}'", "Use letters, digits and '_'."
        )


def _read_hook(table: Table, tree: Tree) -> Hook:
    table.allow(
        *("id", "event", "stage", "timeout", "tools", "matcher"),
        *(*ACTIONS, "env", "headers", "allowed-env", "masker", "requires-config"),
        *("written-for", *_NATIVE_KEYS),
    )
    names = {**{name: name for name in EVENTS}, **NAME_OF_ALIAS}
    if table.get("written-for", str, "") == "cursor":
        names |= {key: narrow.event for key, narrow in _narrow_events().items()}
    key = table.check_choice("event", table.require("event", str), tuple(names))
    event = names[key]
    actions = {kind: text for kind in ACTIONS if (text := table.get(kind, str, "")).strip()}
    if len(actions) != 1 and set(actions) != {"bash", "powershell"}:
        hint = (
            "Set one of bash, powershell, handler, url or prompt. "
            "Only bash and powershell can be combined."
        )
        raise table.error("", "must have exactly one action", hint)
    # A handler gets an Event, so the spelling matters only to commands and URLs.
    claude_style = "handler" not in actions and (key != event or event not in copilot.EVENT_KEYS)
    hook = Hook(
        id=table.require("id", str),
        event=event,
        dialect="claude" if claude_style else "copilot",
        translate=claude_style and needs_translation(event),
        stage=table.check_choice("stage", table.get("stage", str, "observe"), STAGES),
        timeout=table.get("timeout", float, DEFAULT_TIMEOUT),
        tools=table.strings("tools", KINDS),
        matcher=_read_matcher(table),
        bash=actions.get("bash"),
        powershell=actions.get("powershell"),
        env=table.string_map("env"),
        handler=actions.get("handler"),
        masker=table.get("masker", str, None),
        requires_config=table.get("requires-config", str, None),
        url=actions.get("url"),
        headers=table.string_map("headers"),
        allowed_env=table.strings("allowed-env"),
        prompt=actions.get("prompt"),
    )
    _check_hook(table, hook, tree)
    if "written-for" in table.values:
        return _written_for_host(table, hook, key)
    for other in _NATIVE_KEYS:
        if other in table.values:
            raise table.error(
                other, "needs written-for", 'Add a key such as written-for = "claude".'
            )
    return hook


def _written_for_host(table: Table, hook: Hook, event_key: str) -> Hook:
    """Return the hook with the payload and the exit codes of the host that it was written for."""
    host = table.check_choice("written-for", table.require("written-for", str), WRITTEN_FOR)
    if hook.handler or hook.prompt:
        raise table.error("written-for", "applies only to a command or a URL", "Remove it.")
    if "if" in table.values and hook.event not in (*TOOL_EVENTS, "permissionDenied"):
        raise table.error("if", f"does not apply to {hook.event}", "Remove it.")
    wakes = table.get("async-rewake", bool, False)
    narrow = _narrow_events().get(event_key)
    return replace(
        hook,
        dialect=cast(Dialect, "cursor_narrow" if narrow else host),
        tools=(narrow.kind,) if narrow else hook.tools,
        translate=True,
        condition=table.get("if", str, None),
        background=wakes or table.get("async", bool, False),
        wakes=wakes,
        fails_open=hook.stage == "guard" and not table.get("fail-closed", bool, False),
    )


def _narrow_events() -> "Mapping[str, NarrowEvent]":
    from hookpm_runtime.dialects.cursor_narrow import NARROW_EVENTS

    return NARROW_EVENTS


def _read_matcher(table: Table) -> str | None:
    matcher = table.get("matcher", str, "")
    if matcher in ("", "*"):  # These mean every tool, but Copilot would never fire them.
        return None
    try:
        re.compile(matcher)
    except (re.error, RecursionError, OverflowError) as error:
        raise table.error("matcher", f"is not a valid regex: {error}", "Fix the regex.") from None
    return matcher


def _check_hook(table: Table, hook: Hook, tree: Tree) -> None:
    if not IDENTIFIER.fullmatch(hook.id):
        raise table.error("id", f"cannot be '{hook.id}'", "Use letters, digits and hyphens.")
    if not 0 < hook.timeout <= MAX_TIMEOUT:
        raise table.error(
            "timeout", "is out of range", f"Use a positive number of seconds, up to {MAX_TIMEOUT}."
        )
    if hook.tools and hook.matcher:
        raise table.error("matcher", "cannot be combined with tools", "Remove one of them.")
    if hook.tools and hook.event not in TOOL_EVENTS:
        raise table.error("tools", f"does not apply to {hook.event}", "Remove it.")
    if hook.prompt and hook.event != "sessionStart":
        raise table.error("prompt", "works only on sessionStart", "Change the event.")
    if hook.url and not URL.fullmatch(hook.url):
        hint = "Use https:// (http:// only for loopback), and send credentials in headers."
        raise table.error("url", "is not allowed", hint)
    for name in hook.env:
        _check_variable(table, "env", name)
    if hook.handler:
        _check_function(table, "handler", hook.handler, tree)
    if hook.masker is not None:
        if not (hook.handler and hook.stage == "rewrite" and EVENTS[hook.event].rewrites):
            hint = 'Give the hook a handler, stage = "rewrite", and an event that can be rewritten.'
            raise table.error("masker", "works only on a handler that rewrites", hint)
        _check_function(table, "masker", hook.masker, tree)


def _check_function(table: Table, key: str, reference: str, tree: Tree) -> None:
    if not (match := _HANDLER.fullmatch(reference)):
        raise table.error(key, "is not valid", "Write it as 'module:function'.")
    module = match[1].replace(".", "/")
    paths = (f"{module}.py", f"{module}/__init__.py")
    if any(path in tree for path in paths):
        return
    for path in paths:
        if entry := trees.ignored_as(tree, path):
            problem = f"refers to {path}, but git ignores {entry}"
            raise table.error(key, problem, trees.UNIGNORE_HINT)
    problem = f"refers to {module}.py, which is missing"
    raise table.error(key, problem, "Add that file to the package.")

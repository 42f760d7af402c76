"""Check the `[require]` table of policy.toml: each package is installed, enforced and set up."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from hookpm.errors import Hint, HookpmError
from hookpm.model import Lock, Manifest, Package, Scope
from hookpm.packages.versions import satisfies
from hookpm.policy import exceptions
from hookpm.policy.policy_toml import Policy, Required
from hookpm.policy.violations import Violation
from hookpm.project import scopes
from hookpm.project.config import Configuration, Origin, Setting, lost_entries
from hookpm.project.dependencies import reachable
from hookpm.project.installed import installed
from hookpm.system.text import literal
from hookpm_runtime.local import is_negation


class State(NamedTuple):
    """What a scope has installed, or would have after a change."""

    manifest: Manifest
    lock: Lock
    packages: Mapping[str, Package]


class _Gap(NamedTuple):
    """One way in which a scope falls short of a requirement."""

    key: tuple[str, ...]  # This is empty if the package is absent, which covers every other gap.
    fact: str
    hint: Hint


def state_of(scope: Scope) -> State:
    """Read a scope. A damaged one counts as empty, since its own commands report the damage."""
    try:
        project = installed(scope)
        return State(project.manifest, project.lock, project.packages)
    except (HookpmError, PermissionError):
        return State(Manifest(), {}, {})


def rule_of(policy: Policy, name: str) -> str:
    """Return the rule that requires a package, as messages quote it."""
    return f'[require] {name} = "{policy.require[name].version}" in {policy.file}'


def violations(
    policy: Policy, scope: Scope, state: State, forbidden: Collection[str], *, inherit: bool
) -> list[Violation]:
    """Return each way in which a scope fails `[require]`. With `inherit`, a wider one may meet it.

    `forbidden` are the packages that break another rule. They do not count as installed, because
    otherwise the user could never uninstall them.
    """
    found = []
    for name in policy.require:
        gaps = list(_gaps(policy, name, state, forbidden))
        if gaps and not (inherit and _wider_scope_provides(policy, name, scope)):
            for gap in gaps:
                message = f"{gap.fact}, because of {rule_of(policy, name)}."
                key = ("require", name, *gap.key)
                found.append(Violation(key, message, gap.hint.render(scope.kind)))
    return found


def _wider_scope_provides(policy: Policy, name: str, scope: Scope) -> bool:
    wider = [scopes.policy(), scopes.user()] if scope.kind == "repository" else [scopes.policy()]
    return any(not any(_gaps(policy, name, state_of(other), ())) for other in wider)


def _gaps(policy: Policy, name: str, state: State, forbidden: Collection[str]) -> Iterator[_Gap]:
    required, parts = policy.require[name], reachable([name], state.lock)
    is_present = name in state.lock and parts <= state.packages.keys() - set(forbidden)
    if not (is_present and satisfies(state.lock[name].version, required.version)):
        hint = Hint("Run", f"install '{_spec(name, required.version)}'")
        yield _Gap((), f"{name} must be installed and enabled", hint)
        return
    for host in required.hosts:
        if host not in state.manifest.hosts:
            hint = Hint("Run", f"host add {host}")
            yield _Gap(("host", host), f"{name} must be installed for {host}", hint)
    configuration = Configuration(state.manifest, state.packages)
    try:
        settings = {part: configuration.settings(part) for part in sorted(parts)}
    except HookpmError:
        yield _Gap((), f"{name} must have valid settings", Hint("To see the fault, run", "verify"))
        return
    yield from _not_enforced(name, parts, configuration)
    yield from _wrong_settings(name, required, settings[name], policy.require.keys())
    for part in settings:
        own = policy.require.get(part, Required())
        may_turn_off = {*required.may_turn_off, *own.may_turn_off}
        demanded = _demanded_items(own, settings[part], parts)
        for key, setting in settings[part].items():
            if key not in own.config:
                yield from _rules_off(part, key, setting, may_turn_off, parts, demanded)
                given = [o for o in configuration.from_presets(part, key) if o.preset in parts]
                if given:
                    yield from _lost_entries(part, key, setting, given[-1])


def _demanded_items(
    required: Required, settings: Mapping[str, Setting], presets: Collection[str]
) -> list[Any]:
    """Return the rules and paths that the policy or a required preset gives a package."""
    lists = [*required.contains.items(), *required.config.items()]
    for key, setting in settings.items():
        lists += [(key, origin.value) for origin in setting.origins if origin.preset in presets]
    return [
        item
        for key, items in lists
        if isinstance(items, list) and not exceptions.is_setting(key)
        for item in items
    ]


def _lost_entries(name: str, key: str, setting: Setting, given: Origin) -> Iterator[_Gap]:
    for entry, value in lost_entries(given.value, setting.value).items():
        fact = f"{name} must have {literal(entry)} in {key}, as {given} sets it"
        hint = Hint("Run", f"config {name} {key} --add {_argument({entry: value})}")
        yield _Gap(("lost", name, key, entry), fact, hint)


def _spec(name: str, wanted: str) -> str:
    if wanted == "*":
        return name
    is_bare_version = wanted[0].isalnum()
    return f"{name}=={wanted}" if is_bare_version else f"{name}{wanted}"


def _not_enforced(name: str, parts: set[str], configuration: Configuration) -> Iterator[_Gap]:
    # The package's dependencies follow it, so they are not reported along with it.
    is_off = name not in configuration.enabled
    on_trial = configuration.report_only & ({name} if name in configuration.report_only else parts)
    for part in sorted(parts):
        entry = configuration.entry(part)
        if entry.disable or not entry.enabled or (is_off and part == name):
            hint = Hint(
                "Keep all of its hooks enabled. To enable the package, run", f"enable {part}"
            )
            yield _Gap(("disabled", part), f"{part} must be installed and enabled", hint)
        elif part in on_trial:
            hint = Hint("To enforce it, run", f"enable {part}")
            yield _Gap(("report-only", part), f"{part} must not be report-only", hint)


def _wrong_settings(
    name: str, required: Required, settings: Mapping[str, Setting], presets: Collection[str]
) -> Iterator[_Gap]:
    for key in sorted({*required.config, *required.contains} - settings.keys()):
        hint = Hint("Check the policy's spelling. To list the settings, run", f"config {name}")
        yield _Gap(("unknown", key), f"{name} must have the setting {key}", hint)
    for key, setting in settings.items():
        if key in required.config and not _same(setting.value, required.config[key]):
            wanted = literal(required.config[key])
            fact = f"{name} must have {key} = {wanted}, and not {literal(setting.value)}"
            hint = Hint("Run", f"config {name} {key} {_argument(required.config[key])}")
            yield _Gap(("config", key), fact, hint)
        for item in required.contains.get(key, ()):
            if not (isinstance(setting.value, list) and item in setting.value):
                hint = Hint("Run", f"config {name} {key} --add {_item_argument(item)}")
                fact = f"{name} must have {literal(item)} in {key}"
                yield _Gap(("contains", key, literal(item)), fact, hint)
                continue
            intended = [i for o in setting.origins if o.preset in presets for i in o.value]
            # A pattern cannot show that it spares the item, so any later negation counts.
            backwards = setting.value[::-1]
            for later in backwards[: backwards.index(item)]:
                if is_negation(later) and later not in [*intended, *required.contains[key]]:
                    fact = f"{name} must not have {literal(later)} after {literal(item)} in {key}"
                    command = f"config {name} {key} --remove {_item_argument(later)}"
                    hint = Hint("Move it before that item, or run", command)
                    yield _Gap(("contains", key, literal(item), later), fact, hint)


def _same(value: Any, wanted: Any) -> bool:
    """The order of a list depends on its presets, so it counts only with a negation."""
    if isinstance(value, list) and isinstance(wanted, list) and not any(map(is_negation, wanted)):
        return all(item in wanted for item in value) and all(item in value for item in wanted)
    return bool(value == wanted)


def _rules_off(
    name: str,
    key: str,
    setting: Setting,
    may_turn_off: Collection[str],
    presets: Collection[str],
    demanded: Collection[Any],
) -> Iterator[_Gap]:
    """Yield what a setting turns off. Defaults, and the required `presets`, are as intended."""
    for origin in setting.origins:
        if origin.kind == "default" or origin.preset in presets:
            continue
        where = f"{name} must not have rules turned off by {origin}"
        if key.startswith("protect-") and origin.value is False and key not in may_turn_off:
            hint = Hint("Run", f"config {name} {key} true")
            yield _Gap(("off", name, key), f"{where}, with {key} = false", hint)
        for item in map(str, origin.value if isinstance(origin.value, list) else ()):
            is_broad = exceptions.is_setting(key) and exceptions.is_broad(item, demanded)
            if is_broad or (key == "off" and not _is_covered(item, may_turn_off)):
                hint = Hint("Run", f"config {name} {key} --remove {_item_argument(item)}")
                if origin.preset:
                    hint = Hint("Change the preset, or run", f"uninstall {origin.preset}")
                yield _Gap(
                    ("off", name, key, item), f"{where}, with {literal(item)} in {key}", hint
                )


def _is_covered(rule: str, groups: Collection[str]) -> bool:
    """A rule such as `git.reset` is in the group `git`."""
    return any(f"{rule}.".startswith(f"{group}.") for group in groups)


def _argument(value: Any) -> str:
    return shlex.quote(value if isinstance(value, str) else literal(value))


def _item_argument(item: Any) -> str:
    """`--add` and `--remove` split a bare string at its commas."""
    return _argument([item] if isinstance(item, str) and "," in item else item)

"""A package's effective config, where each value comes from, and how command hooks receive it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hookpm.errors import Hint, HookpmError
from hookpm.model import Hook, Manifest, Option, Package, Requirement
from hookpm.packages.settings import key_hint, value_problem
from hookpm.project.dependencies import enabled_packages, reachable, report_only_packages
from hookpm.system.text import literal
from hookpm_runtime.local import joined, variable_text


class Origin(NamedTuple):
    """One place that gives a setting its value, or some of its items."""

    kind: Literal["default", "preset", "manifest", "local"]
    value: Any
    preset: str | None = None

    def __str__(self) -> str:
        names = {"default": "default", "manifest": "hookpm.toml", "local": "--local"}
        return names.get(self.kind) or f"preset {self.preset}"


@dataclass(frozen=True)
class Setting:
    value: Any
    origins: tuple[Origin, ...]  # Only a list can have more than one.
    fixed_by: tuple[str, ...] = ()  # The presets that fix it.

    @property
    def is_default(self) -> bool:
        return self.origins[0].kind == "default"


def merge(origins: Sequence[Origin], default: Any, fixed_by: Sequence[str] = ()) -> Setting:
    """Join lists, and let the last of any other values win. The default counts only on its own."""
    if not origins:
        return Setting(default, (Origin("default", default),), tuple(fixed_by))
    if not all(isinstance(origin.value, list) for origin in origins):
        return Setting(origins[-1].value, (origins[-1],), tuple(fixed_by))
    return Setting(joined(origin.value for origin in origins), tuple(origins), tuple(fixed_by))


class Configuration:
    """What a manifest and its presets make of each package. `--local` settings are not in it."""

    def __init__(self, manifest: Manifest, packages: Mapping[str, Package]) -> None:
        self.manifest, self.packages = manifest, packages
        self.enabled = enabled_packages(manifest, packages)
        self.report_only = report_only_packages(manifest, packages)
        presets = [name for name in self.enabled if packages[name].presets]
        self._below = {name: reachable([name], packages) - {name} for name in presets}
        self._presets: dict[str, list[str]] = defaultdict(list)
        # A preset has more packages below it than any preset that it builds on.
        for preset in sorted(presets, key=lambda name: (len(self._below[name]), name)):
            for dependency in packages[preset].presets:
                self._presets[dependency].append(preset)

    def entry(self, name: str) -> Requirement:
        return self.manifest.entry(name)

    def presets_on_trial(self, name: str) -> list[str]:
        """Return the report-only presets of an enforced package, whose settings wait."""
        if name in self.report_only:
            return []
        return [preset for preset in self._presets[name] if preset in self.report_only]

    def settings(self, name: str, *, with_trials: bool = False) -> dict[str, Setting]:
        """Return the package's settings. Raises if one is invalid, or breaks a preset's rule."""
        presets = self._presets[name] if with_trials else self._presets_in_force(name)
        for preset in presets:
            check_preset(self.packages[preset], name, self.packages[name])
            self._check_stays_on(name, preset)
        self._check_manifest(name)
        return {key: self._setting(name, key, presets) for key in self.packages[name].config}

    def inherited(self, name: str, key: str) -> Setting:
        """Return a setting as it is without the manifest's own value. Nothing is checked."""
        origins = self._origins(name, key, self._presets_in_force(name))
        fixed_by = self._fixed_by(name, key, self._presets[name])
        return merge(origins, self.packages[name].config[key].default, fixed_by)

    def from_presets(self, name: str, key: str) -> list[Origin]:
        """Return what each preset gives a setting, whether or not a later value replaces it."""
        return self._origins(name, key, self._presets[name])

    def _presets_in_force(self, name: str) -> list[str]:
        on_trial = self.presets_on_trial(name)
        return [preset for preset in self._presets[name] if preset not in on_trial]

    def _origins(self, name: str, key: str, presets: Sequence[str]) -> list[Origin]:
        given = {preset: self.packages[preset].presets[name].config for preset in presets}
        return [Origin("preset", config[key], p) for p, config in given.items() if key in config]

    def _fixed_by(self, name: str, key: str, presets: Sequence[str]) -> list[str]:
        return [preset for preset in presets if key in self.packages[preset].presets[name].fixed]

    def _setting(self, name: str, key: str, presets: Sequence[str]) -> Setting:
        default, own = self.packages[name].config[key].default, self.entry(name).config
        origins, fixed_by = self._origins(name, key, presets), self._fixed_by(name, key, presets)
        if key in own and fixed_by:
            raise HookpmError(
                f"hookpm.toml sets {key} for {name}, but the preset {fixed_by[0]} fixes it.",
                Hint("To remove the setting, run", f"config {name} {key} --unset"),
            )
        for preset in fixed_by:
            self._check_fixed(name, key, preset, origins)
        if key in own:
            return merge([*origins, Origin("manifest", own[key])], default)
        if not isinstance(default, list):
            self._check_agreement(name, key, origins)
        return merge(origins, default, fixed_by)

    def _check_fixed(self, name: str, key: str, preset: str, origins: Sequence[Origin]) -> None:
        """Raise if another preset would change the value that `preset` has fixed."""
        default = self.packages[name].config[key].default
        inside = [o for o in origins if o.preset == preset or o.preset in self._below[preset]]
        fixed = merge(inside, default).value
        for other in origins:
            if other not in inside and merge([*inside, other], default).value != fixed:
                raise HookpmError(
                    f"The preset {other.preset} sets {key} for {name}, but the preset {preset} "
                    "fixes it at another value.",
                    "Use only one of them, or ask their authors to agree on the value.",
                )

    def _check_agreement(self, name: str, key: str, origins: Sequence[Origin]) -> None:
        """Raise if two presets disagree, unless one is overridden by a preset above it."""
        overridden = {other for origin in origins for other in self._below[str(origin.preset)]}
        final = [origin for origin in origins if origin.preset not in overridden]
        for other in final[1:]:
            if other.value != final[0].value:
                raise HookpmError(
                    f"The presets {final[0].preset} and {other.preset} disagree on {key} for "
                    f"{name}: {literal(final[0].value)} and {literal(other.value)}.",
                    f"Use only one of them, or choose the value under [hooks.{name}.config] in "
                    "hookpm.toml.",
                )

    def _check_stays_on(self, name: str, preset: str) -> None:
        """Fixed keys would mean nothing if the package could be turned off on its own."""
        entry = self.entry(name)
        if preset in self.report_only or not self.packages[preset].presets[name].fixed:
            return
        if not entry.enabled or entry.disable:
            target = f"{name}:{entry.disable[0]}" if entry.enabled else name
            problem = f"{target} cannot be disabled"
        elif name in self.report_only:
            target, problem = name, f"{name} cannot be report-only"
        else:
            return
        raise HookpmError(
            f"{problem}, because the preset {preset} fixes some of its settings.",
            Hint(
                f"Only {preset} as a whole allows that. If hookpm.toml already says so, run",
                f"enable {target}",
            ),
        )

    def _check_manifest(self, name: str) -> None:
        options = self.packages[name].config
        for key, value in self.entry(name).config.items():
            where = f"hookpm.toml: hooks.{name}.config.{key}"
            if key not in options:
                hint = Hint("To remove it, run", f"config {name} {key} --unset")
                raise HookpmError(
                    f"{where} is not a setting of the package.", key_hint(key, options, hint)
                )
            if problem := value_problem(options[key], value):
                raise problem.error(where)


def check_preset(preset: Package, name: str, dependency: Package) -> None:
    """Raise unless this version of the dependency has the preset's keys and takes its values."""
    given, options = preset.presets[name], dependency.config
    where = f"{preset.name}/hook.toml: dependencies.{name}"
    for key in (*given.config, *given.fixed):
        if key not in options:
            advice = (
                f"The preset should ask for a version of {name} that has it. To try the newest, run"
            )
            raise HookpmError(
                f"{where} names '{key}', which is not a setting of {name} {dependency.version}.",
                key_hint(key, options, Hint(advice, f"update {name}")),
            )
    for key, value in given.config.items():
        if problem := value_problem(options[key], value):
            raise problem.error(f"{where}.config.{key}")


def lost_entries(table: Any, replacement: Any) -> dict[str, Any]:
    """Return the entries of a table that its replacement lacks, or has with another value."""
    if not (isinstance(table, dict) and isinstance(replacement, dict)):
        return {}
    return {key: value for key, value in table.items() if replacement.get(key) != value}


def replaced_table(where: str, label: str, own: Any, given: Origin) -> str:
    """Say what a layer's own table does to that of a preset."""
    if lost := lost_entries(given.value, own):
        return f"{where} replaces {label}, and so hides {', '.join(lost)} from {given}."
    return f"{where} has its own copy of {label}, so changes from {given} will not apply."


def values_of(settings: Mapping[str, Setting]) -> dict[str, Any]:
    return {key: setting.value for key, setting in settings.items()}


def variable_names(key: str, option: Option) -> list[str]:
    """Return the variables that may hold a setting. Every command gets the first."""
    own = [option.env] if option.env else []
    return [f"HOOKPM_CONFIG_{key.upper().replace('-', '_')}", *own]


def hook_environment(package: Package, hook: Hook, values: Mapping[str, Any]) -> dict[str, str]:
    """Return the environment variables of a command hook: its own, and those for the config."""
    variables = dict(hook.env)
    set_by_hooks = {name for other in package.hooks for name in other.env}
    for key, value in values.items():
        standard, *own = variable_names(key, package.config[key])
        # If some hooks set the variable themselves, the other hooks do not get it.
        names = [standard, *(n for n in own if n in hook.env or n not in set_by_hooks)]
        variables |= dict.fromkeys(names, variable_text(value))
    return variables

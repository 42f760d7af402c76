"""What `config`, `enable` and `disable` do with `--local`, and what they refuse to do."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from hookpm.errors import Hint, HookpmError
from hookpm.install import edits, old_builtins, runtime_support
from hookpm.install.new_value import Assignment, new_value
from hookpm.model import RUNTIME, Step
from hookpm.project import order
from hookpm.project.config import Configuration, values_of, variable_names
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project
from hookpm.project.local import Local, out_of_reach
from hookpm_runtime.local import ENFORCED, OFF, REPORT_ONLY, overlaid


class LocalEditor:
    """Changes `local`. `required` are the packages that policy.toml requires."""

    def __init__(self, project: Project, local: Local, required: Collection[str]) -> None:
        self.project, self.local = project, local
        self.configuration = Configuration(project.manifest, project.packages)
        self.required = reachable(required, project.lock)
        self.touched: set[str] = set()  # The packages that the command changes.
        self.left_on: set[str] = set()  # Those of a bundle that it cannot change with the rest.

    def forget_required(self) -> list[str]:
        """Drop the settings that were made before policy.toml required their packages."""
        names = sorted(self.local.packages & self.required)
        self.local.forget(names)
        return names

    def configure(self, typed: str, assignment: Assignment) -> None:
        name, key = self._name(typed), assignment.key
        own = self.local.config.pop(name, {})
        previous = own.pop(key, {}).get("value")
        if assignment.action != "unset":
            own |= self._new_setting(name, assignment, previous)
        elif previous is None:
            edits.option(self.project, name, key)  # This reports a misspelt key.
        if own:
            self.local.config[name] = own

    def _new_setting(self, name: str, assignment: Assignment, previous: Any) -> dict[str, Any]:
        key = assignment.key
        edits.option(self.project, name, key)  # This reports a misspelt key.
        option = old_builtins.described(self.project.packages[name], self.project.lock, key)
        fixed_by = self.configuration.inherited(name, key).fixed_by
        below = replace(self.configuration.settings(name)[key], fixed_by=fixed_by)
        if (value := new_value(name, option, assignment, below, previous)) is None:
            return {}
        setting = {"value": value, "variables": variable_names(key, option)}
        if isinstance(value, list) and below.is_default:
            setting["replaces"] = below.value
        self._check_reach(name, self._steps(name))
        self._check_same_hooks(name, key, overlaid(below.value, setting))
        return {key: setting}

    def disable(self, targets: Sequence[str]) -> None:
        self._loosen(targets, OFF)

    def _loosen(self, targets: Sequence[str], mode: str) -> None:
        """Disable each target or make it report-only, with the packages that only it needs."""
        for target in targets:
            name, hook_id = edits.split_target(self.project, target, mode == REPORT_ONLY)
            if hook_id:
                found = {f"{name}:{hook_id}": self._steps(name, hook_id)}
            else:
                found = {other: self._steps(other) for other in self._covered(name, mode)}
            if not any(found.values()):
                raise HookpmError(
                    f"{target} has no running hooks of its own, so nothing would change.",
                    Hint("To see the packages and their hooks, run", "list"),
                )
            for each, steps in found.items():
                is_undone = mode == REPORT_ONLY and self.local.modes.get(each) == ENFORCED
                if is_undone and all(step.report_only for step in steps):
                    del self.local.modes[each]  # It follows the project again.
                elif steps:
                    self._check_not_fixed(steps)
                    self._check_reach(steps[0].package, steps)
                    self.local.modes[each] = mode

    def enable(self, targets: Sequence[str], report_only: bool) -> None:
        """Undo `disable`. Unless `report_only`, also enforce what is only reported."""
        if report_only:
            self._loosen(targets, REPORT_ONLY)
            return
        for target in targets:
            typed, _, hook_id = target.partition(":")
            name = self._name(typed)
            if hook_id:
                self._enable_hook(name, hook_id)
                continue
            covered = reachable([name], self.project.lock) | {name}
            undone = [each for each in self.local.modes if each.partition(":")[0] in covered]
            if not undone and name not in self.configuration.enabled:
                raise _disabled_error(name)
            for each in undone:
                del self.local.modes[each]
            for other in sorted(covered):
                if steps := [step for step in self._steps(other) if step.report_only]:
                    self._check_reach(other, steps)
                    self.local.modes[other] = ENFORCED

    def _enable_hook(self, name: str, hook_id: str) -> None:
        modes = self.local.modes
        if modes.pop(f"{name}:{hook_id}", None) is None and not self._steps(name, hook_id):
            edits.split_target(self.project, f"{name}:{hook_id}")  # This reports a misspelt id.
            raise _disabled_error(f"{name}:{hook_id}")
        if modes.get(name) in (OFF, REPORT_ONLY):  # The package's other hooks stay as they are.
            mode = modes.pop(name)
            others = (hook.id for hook in edits.package(self.project, name).hooks)
            modes |= {f"{name}:{o}": modes.get(f"{name}:{o}", mode) for o in others if o != hook_id}

    def _name(self, typed: str) -> str:
        """A package that is no longer installed can still have its settings removed."""
        return typed if typed in self.local.packages else self.project.installed_name(typed)

    def _steps(self, name: str, hook_id: str = "") -> list[Step]:
        steps = (step for step in self.project.steps if step.package == name)
        return [step for step in steps if hook_id in ("", step.hook.id)]

    def _covered(self, name: str, mode: str) -> list[str]:
        """Return the packages that the same command would affect without --local."""
        manifest = self.project.manifest
        entry = self.configuration.entry(name)
        entry = replace(entry, enabled=False) if mode == OFF else replace(entry, report_only=True)
        hooks = {**manifest.hooks, name: entry}
        after = Configuration(replace(manifest, hooks=hooks), self.project.packages)
        affected = self.configuration.enabled - after.enabled if mode == OFF else after.report_only
        brought = reachable([name], self.project.lock)
        self.left_on |= {other for other in brought - affected if self._steps(other)}
        return sorted(affected & brought)

    def _check_not_fixed(self, steps: Sequence[Step]) -> None:
        name = steps[0].package
        if (fixed := steps[0].fixed) and not steps[0].report_only:
            preset = self.configuration.inherited(name, fixed[0]).fixed_by[0]
            raise HookpmError(
                f"--local cannot loosen {name}, because the preset {preset} fixes some of its "
                "settings.",
                f"Ask the authors of {preset} to change the rule.",
            )

    def _check_reach(self, name: str, steps: Sequence[Step]) -> None:
        """Raise unless the package may have local settings, and each step would obey them."""
        if name in self.required:
            raise HookpmError(
                f"--local cannot change {name}, because policy.toml requires it.",
                "Change hookpm.toml instead, without --local, or ask your administrator.",
            )
        beyond = {step.id for step in out_of_reach(self.project)}
        for step in steps:
            if step.id in beyond:
                host = "Claude Code" if step.hook.claude_entry else "Copilot"
                raise HookpmError(
                    f"--local cannot change {step.id}, because {host} runs that hook by itself, "
                    "from a file that git sees.",
                    "Repeat the command without --local, and do not commit the change.",
                )
        if not runtime_support.has_local_settings(self.project.trees.get(RUNTIME, {})):
            raise HookpmError(
                f"This project's {RUNTIME} is too old for --local.",
                Hint("To update it, run", f"update {RUNTIME}"),
            )
        self.touched.add(name)

    def _check_same_hooks(self, name: str, key: str, value: object) -> None:
        """A hook that waits for a setting is added to the hosts' files, or removed from them."""
        entry, values = self.configuration.entry(name), values_of(self.configuration.settings(name))
        for hook in self.project.packages[name].hooks:
            if order.is_on(hook, entry, values) != order.is_on(hook, entry, {**values, key: value}):
                raise HookpmError(
                    f"--local cannot set {key} so, because it decides whether {name}:{hook.id} is "
                    "in the hosts' files, which git sees.",
                    "Repeat the command without --local.",
                )


def _disabled_error(target: str) -> HookpmError:
    return HookpmError(
        f"--local cannot enable {target}, because it is not in the hosts' files, which git sees.",
        Hint("To enable it for everyone, run", f"enable {target}"),
    )

"""A user's `--local` settings in one checkout. `hookpm_runtime.local` applies them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookpm.errors import Hint, HookpmError
from hookpm.hosts.copilot import generate
from hookpm.hosts.step_format import describe
from hookpm.model import Scope, Step
from hookpm.packages.settings import value_problem
from hookpm.project.config import Configuration, Origin, Setting, replaced_table
from hookpm.project.dependencies import reachable
from hookpm.project.installed import Project
from hookpm.system.text import literal
from hookpm_runtime import local as runtime
from hookpm_runtime.checkout import write_json
from hookpm_runtime.state import local_settings_file


@dataclass
class Local:
    """The content of the file, which the runtime's module describes."""

    modes: dict[str, str] = field(default_factory=dict)
    config: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    policy: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.modes or self.config)

    @property
    def packages(self) -> set[str]:
        return self.config.keys() | {target.partition(":")[0] for target in self.modes}

    def note_policy(self, scope: Scope, file: Path, required: Collection[str]) -> None:
        """Record the policy against which the settings have been checked."""
        self.policy = {"file": str(file), "text": runtime.read_text(str(file))}
        self.policy |= {"requires": sorted(required), "lock": str(scope.lock)}

    def forget(self, names: Collection[str]) -> None:
        self.modes = {t: mode for t, mode in self.modes.items() if t.partition(":")[0] not in names}
        self.config = {name: found for name, found in self.config.items() if name not in names}

    def over(self, name: str, settings: Mapping[str, Setting]) -> dict[str, Setting]:
        """Return a package's settings with the local ones that are in force."""
        found = dict(settings)
        config = runtime.in_force(vars(self), [])["config"] if self else {}
        for key, own in config.get(name, {}).items():
            below = settings.get(key)
            if below is None or below.fixed_by:
                continue
            if (value := runtime.overlaid(below.value, own)) is not None:
                kept = below.origins if value != own["value"] else ()
                found[key] = Setting(value, (*kept, Origin("local", own["value"])))
        return found

    def describe(self, name: str) -> list[str]:
        modes = self.modes.items()
        lines = [f"{target} is {mode}" for target, mode in modes if target.split(":")[0] == name]
        settings = self.config.get(name, {}).items()
        return lines + [f"{name} {key} = {literal(own['value'])}" for key, own in settings]

    def mode_in_force(self, name: str, changed: Mapping[str, Mapping[str, Any]]) -> str | None:
        """Return a package's mode, if the runtime obeys it. `changed` comes from `steps`."""
        modes = (step.get("mode") for id_, step in changed.items() if id_.startswith(f"{name}:"))
        return self.modes.get(name) if self.modes.get(name) in modes else None

    def steps(self, project: Project, notices: list[str]) -> dict[str, dict[str, Any]]:
        """Return, by id, the steps that the runtime changes for this user."""
        if not self:
            return {}
        try:
            described = [describe(step) for step in project.steps if not step.hook.is_run_by_host]
        except HookpmError:
            return {}  # An invalid manifest must not stop `list`. `verify` reports it.
        applied = runtime.apply(described, vars(self), notices)
        return {step["id"]: step for step in applied if "local" in step}


def read(scope: Scope) -> Local:
    """Only a repository's hooks have local settings."""
    return Local(**runtime.read(str(scope.base))) if scope.kind == "repository" else Local()


def write(scope: Scope, local: Local) -> None:
    path = local_settings_file(str(scope.base))
    if not local:
        Path(path).unlink(missing_ok=True)
        return
    write_json(path, vars(local))
    if read(scope) != local:
        raise HookpmError(
            "Cannot save your --local settings.",
            f"Check that {path or 'your state folder'} is writable.",
        )


def out_of_reach(project: Project) -> list[Step]:
    """Return the steps that a host runs without hookpm's runtime, and so without local settings."""
    found = [step for step in project.steps if step.hook.is_run_by_host]
    if "copilot" in project.manifest.hosts:
        native = (group for group in generate.groups(project.steps) if not group.in_runtime)
        found += [group.steps[0] for group in native if not group.steps[0].hook.is_run_by_host]
    return found


def overrides(project: Project, local: Local, names: Collection[str]) -> list[str]:
    """Say where these packages, or those that they bring, do not run as the manifest says."""
    covered, steps = reachable(names, project.lock), {step.id: step for step in project.steps}
    found = []
    for id_, step in local.steps(project, []).items():
        mode, package = step.get("mode"), steps[id_].package
        project_mode = runtime.REPORT_ONLY if steps[id_].report_only else runtime.ENFORCED
        if package not in covered or mode in (None, project_mode):
            continue
        is_enforced = mode == runtime.ENFORCED
        target = package if is_enforced else step["local"]
        command = f"enable {target}{' --report-only' if is_enforced else ''} --local"
        found.append(
            f"{target} is still {mode} for you in this checkout, because of --local. "
            + Hint("To undo that, run", command).render("repository")
        )
    found += [
        f"Your --local setting {key} of {name} still applies. "
        + Hint("To remove it, run", f"config {name} {key} --unset --local").render("repository")
        for name in sorted(covered & local.config.keys())
        for key in local.config[name]
    ]
    return list(dict.fromkeys(found))


def warnings(project: Project, local: Local) -> list[str]:
    """Say which guards are loosened, and which settings have lost their effect since an update."""
    if not local:
        return []
    notices: list[str] = []
    changed = local.steps(project, notices)
    found = [notice.replace("your ", "Your ", 1) for notice in notices]
    found += [
        f"Your --local settings do not reach {step.id} where the host runs it by itself."
        for step in (out_of_reach(project) if changed else ())
        if step.id in changed
    ]
    for name, settings in local.config.items():
        options = project.packages[name].config if name in project.packages else {}
        for key in sorted(settings.keys() & options.keys()):
            if problem := value_problem(options[key], settings[key]["value"]):
                error = problem.error(f"Your --local setting {name} {key}")
                found.append(f"{error.message} {problem.remedy}")
    return found + replaced_tables(project, local)


def replaced_tables(project: Project, local: Local) -> list[str]:
    """Return a warning for each local table that takes the place of a preset's."""
    configuration = Configuration(project.manifest, project.packages)
    found = []
    for name, settings in local.config.items():
        for key, own in settings.items():
            if isinstance(own["value"], dict) and (given := configuration.from_presets(name, key)):
                fact = replaced_table("--local", f"{name} {key}", own["value"], given[-1])
                advice = Hint("To follow the preset, run", f"config {name} {key} --unset --local")
                found.append(f"{fact} {advice.render('repository')}")
    return found

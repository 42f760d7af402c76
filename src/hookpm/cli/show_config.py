"""`hookpm config` without a value: each setting, and where its value comes from."""

from hookpm.cli import output
from hookpm.install import edits
from hookpm.model import Option, Scope
from hookpm.packages import presets
from hookpm.packages.settings import describe
from hookpm.project import local
from hookpm.project.config import Configuration, Setting
from hookpm.project.installed import installed
from hookpm.system.text import literal


def show(scope: Scope, typed: str, key: str | None, as_json: bool) -> None:
    project, own = installed(scope), local.read(scope)
    name = project.installed_name(typed)
    package = edits.package(project, name)
    options = {key: edits.option(project, name, key)} if key else package.config
    configuration = Configuration(project.manifest, project.packages)
    settings = own.over(name, configuration.settings(name))
    tried = own.over(name, configuration.settings(name, with_trials=True))
    on_trial = {key: tried[key].value for key in options if tried[key].value != settings[key].value}
    for warning in local.warnings(project, own):
        output.warn(warning)
    if as_json:
        output.emit_json(
            package=name,
            config={key: settings[key].value for key in options},
            options=options,
            origins={key: [o._asdict() for o in settings[key].origins] for key in options},
            fixed={key: tried[key].fixed_by for key in options if tried[key].fixed_by},
            on_trial=on_trial,
            presets=package.presets,
        )
    elif key:
        value = settings[key].value
        output.say(value if isinstance(value, str) else literal(value))
    else:
        for key, option in options.items():
            _show_setting(key, option, settings[key], tried[key])
        if package.presets:
            output.say(f"{name} is a preset:", bold=True)
            output.say("\n".join(f"  {line}" for line in presets.describe(package)))
        elif not options:
            output.say(f"{name} has no settings.")


def _show_setting(key: str, option: Option, setting: Setting, tried: Setting) -> None:
    """`tried` is the setting with the report-only presets too."""
    facts = ["default" if setting.is_default else f"from {', '.join(map(str, setting.origins))}"]
    if setting.value != option.default:
        facts.append(f"default {literal(option.default)}")
    if tried.fixed_by:
        facts.append(f"fixed by {', '.join(tried.fixed_by)}")
    output.say(f"{key} = {literal(setting.value)}  ({'; '.join(facts)})", bold=True)
    if len(setting.origins) > 1:
        for origin in setting.origins:
            output.say(f"  From {origin}: {literal(origin.value)}", "cyan")
    if tried.value != setting.value:
        output.say(f"  Once its report-only presets are enforced: {literal(tried.value)}", "yellow")
    for line in describe(option):
        output.paragraph(line)

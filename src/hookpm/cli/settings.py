"""`enable`, `disable` and `config`."""

import json
from typing import Annotated, Any

import typer

from hookpm.cli import completion, options, output
from hookpm.model import Scope

Targets = Annotated[
    list[str],
    typer.Argument(
        metavar="NAME[:ID]...",
        help="A package, or one of its hooks as NAME:ID.",
        autocompletion=completion.installed,
    ),
]


def enable(
    targets: Targets,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Enable a package or one of its hooks.

    \b
    Examples:
    hookpm enable guard-dangerous
    hookpm enable test-router:gate
    """
    scope = options.scope(user, policy)
    _switch(scope, targets, True, force, dry_run=dry_run, yes=yes, as_json=as_json)


def disable(
    targets: Targets,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Disable a package or one of its hooks, without uninstalling it.

    \b
    Examples:
    hookpm disable guard-dangerous
    hookpm disable test-router:gate
    """
    scope = options.scope(user, policy)
    _switch(scope, targets, False, force, dry_run=dry_run, yes=yes, as_json=as_json)


def config(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="An installed package.", autocompletion=completion.installed
        ),
    ],
    key: Annotated[
        str | None,
        typer.Argument(metavar="[KEY]", help="The setting. Omit it to list all settings."),
    ] = None,
    value: Annotated[
        str | None,
        typer.Argument(metavar="[VALUE]", help="The new value. Omit it to print the current one."),
    ] = None,
    unset: Annotated[
        bool, typer.Option("--unset", help="Reset the setting to its default.")
    ] = False,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Show or change a package's settings.

    \b
    Examples:
    hookpm config test-router
    hookpm config test-router tail-lines 60
    hookpm config test-router tail-lines --unset
    hookpm config NAME KEY -- -value-with-a-dash
    """
    if unset and (key is None or value is not None):
        raise typer.BadParameter("--unset takes a KEY and no VALUE.")
    scope = options.scope(user, policy)
    if key is None or (value is None and not unset):
        _show_config(scope, name, key, as_json)
        return
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.configure(project, name, key, value), force=force)
    done = f"{'Reset' if unset else 'Set'} {key} for {name}."
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done)


def _switch(scope: Scope, targets: list[str], turn_on: bool, force: bool, **flags: bool) -> None:
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.switch(project, targets, turn_on), force=force)
    change(
        scope,
        request,
        done=f"{'Enabled' if turn_on else 'Disabled'} {', '.join(targets)}.",
        **flags,
    )


def _show_config(scope: Scope, typed: str, key: str | None, as_json: bool) -> None:
    from hookpm.install import edits
    from hookpm.packages.settings import describe
    from hookpm.project.config import Configuration, values_of
    from hookpm.project.installed import installed

    project = installed(scope)
    name = project.installed_name(typed)
    package = edits.package(project, name)
    values = values_of(Configuration(project.manifest, project.packages).settings(name))
    shown = {key: edits.option(project, name, key)} if key else package.config
    if as_json:
        output.emit_json(package=name, config={key: values[key] for key in shown}, options=shown)
    elif key:
        output.say(values[key] if isinstance(values[key], str) else _literal(values[key]))
    elif not shown:
        output.say(f"{name} has no settings.")
    else:
        for key, option in shown.items():
            line = f"{key} = {_literal(values[key])}"
            if values[key] != option.default:
                line += f"  (default {_literal(option.default)})"
            output.say(line, bold=True)
            for line in describe(option):
                output.paragraph(line)


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

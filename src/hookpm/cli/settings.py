"""`enable`, `disable` and `config`."""

from typing import Annotated, Literal

import typer

from hookpm.cli import completion, options
from hookpm.model import Scope

Targets = Annotated[
    list[str],
    typer.Argument(
        metavar="NAME[:ID]...",
        help="A package, or one of its hooks as NAME:ID.",
        autocompletion=completion.installed,
    ),
]
Local = Annotated[
    bool,
    typer.Option("--local", help="Only for you in this checkout. No file that git sees changes."),
]


def enable(
    targets: Targets,
    report_only: Annotated[
        bool,
        typer.Option("--report-only", help="Log and show its objections, but do not enforce them."),
    ] = False,
    local: Local = False,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Enable a package or one of its hooks, or enforce a report-only package.

    \b
    Examples:
    hookpm enable guard-dangerous
    hookpm enable test-router:gate
    hookpm enable guard-dangerous --report-only
    """
    scope = _scope(user, policy, local)
    if local:
        from hookpm.cli import local as local_command

        local_command.change(
            scope, lambda editor: editor.enable(targets, report_only), dry_run, as_json
        )
        return
    from hookpm.cli import terminal
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    if report_only and not dry_run:
        terminal.refuse_agent("--report-only")
    request = Request(lambda project: edits.enable(project, targets, report_only), force=force)
    done = f"Enabled {', '.join(targets)}{' as report-only' if report_only else ''}."
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done, targets=targets)


def disable(
    targets: Targets,
    local: Local = False,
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
    hookpm disable guard-dangerous --local
    """
    scope = _scope(user, policy, local)
    if local:
        from hookpm.cli import local as local_command

        local_command.change(scope, lambda editor: editor.disable(targets), dry_run, as_json)
        return
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.switch(project, targets, False), force=force)
    done = f"Disabled {', '.join(targets)}."
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done)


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
        bool, typer.Option("--unset", help="Go back to the preset's value, or to the default.")
    ] = False,
    add: Annotated[
        bool, typer.Option("--add", help="Add VALUE's items to a list, or its keys to a table.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Remove VALUE's items from a list or a table.")
    ] = False,
    local: Local = False,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Show or change a package's settings, and see where each value comes from.

    \b
    Examples:
    hookpm config test-router
    hookpm config test-router tail-lines 60
    hookpm config test-router tail-lines --unset
    hookpm config guard-dangerous off --add git.stash-drop
    hookpm config NAME KEY -- -value-with-a-dash
    """
    if unset + add + remove > 1:
        raise typer.BadParameter("Use only one of --unset, --add and --remove.")
    if unset and (key is None or value is not None):
        raise typer.BadParameter("--unset takes a KEY and no VALUE.")
    if (add or remove) and value is None:
        raise typer.BadParameter("--add and --remove take a KEY and a VALUE.")
    scope = _scope(user, policy, local)
    if key is None or (value is None and not unset):
        from hookpm.cli.show_config import show

        show(scope, name, key, as_json)
        return
    from hookpm.install.new_value import Assignment

    action: Literal["set", "add", "remove", "unset"] = "unset" if unset else "set"
    if add or remove:
        action = "add" if add else "remove"
    assignment = Assignment(key, action, value or "")
    if local:
        from hookpm.cli import local as local_command

        local_command.change(
            scope, lambda editor: editor.configure(name, assignment), dry_run, as_json
        )
        return
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.configure(project, name, assignment), force=force)
    done = f"{'Reset' if unset else 'Set'} {key} for {name}."
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done, targets=[name])


def _scope(user: bool, policy: bool, local: bool) -> Scope:
    if local and (user or policy):
        raise typer.BadParameter("--local applies only to a repository's hooks.")
    return options.scope(user, policy)

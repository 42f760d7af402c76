"""`install` and `uninstall`."""

from dataclasses import replace
from typing import Annotated

import typer

from hookpm.cli import completion, options, output, terminal

Specs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SPEC]...",
        help="A name, name@1.2.0, 'name>=1,<2', registry/name, git+URL, gh:owner/repo or a folder.",
        autocompletion=completion.available,
    ),
]
Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME]...", help="The packages to remove.", autocompletion=completion.installed
    ),
]


def install(
    specs: Specs = None,
    index: Annotated[
        str | None,
        typer.Option(
            metavar="LOCATION",
            help="Install from the package index at this URL or folder, and save it as a registry.",
        ),
    ] = None,
    git: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Install from this git repository of packages, and save it as a registry.",
        ),
    ] = None,
    key: options.RegistryKey = None,
    samples: options.Samples = None,
    report_only: Annotated[
        bool,
        typer.Option("--report-only", help="Log and show the objections, but do not enforce them."),
    ] = False,
    user: options.User = False,
    policy: options.Policy = False,
    locked: Annotated[
        bool, typer.Option("--locked", help="Fail if hookpm.lock would change.")
    ] = False,
    offline: options.Offline = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Install the given packages, or everything in hookpm.toml.

    \b
    Examples:
    hookpm install guard-dangerous
    hookpm install guard-git --report-only
    hookpm install --user audit-log
    hookpm install ./tools/hooks/mine
    hookpm install gh:acme/hooks/packages/fmt@v1.2.0
    hookpm install --locked
    """
    from hookpm.cli.changes import Request, change

    options.check_registry(index, git, key)
    if report_only and not specs:
        raise typer.BadParameter("--report-only requires the packages to which it applies.")
    if report_only and not dry_run:
        terminal.refuse_agent("--report-only")
    scope = options.scope(user, policy)
    request = Request(
        report_only=report_only,
        specs=specs or (),
        samples=samples or (),
        reread_folders=not specs,
        locked=locked,
        offline=offline,
        force=force,
    )
    if index is not None or git is not None:
        from hookpm.install import registries

        registry = registries.at_location(scope, index, git, key)
        request = replace(
            request,
            edit=lambda project: registries.add(project, registry, force=False),
            specs=[spec if "/" in spec else f"{registry.name}/{spec}" for spec in request.specs],
        )
    elif any("/" in spec for spec in request.specs):
        from hookpm.install import registries

        request = replace(request, edit=lambda project: registries.named_by(project, specs or ()))
    proposal = change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json)
    for name in proposal.manifest.registries:
        if not dry_run and name not in proposal.project.manifest.registries:
            output.say(f"Added the registry {name} to hookpm.toml.", err=True)


def uninstall(
    names: Names = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Remove every package, and the files that hookpm wrote.")
    ] = False,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove packages and their unused dependencies.

    \b
    Examples:
    hookpm uninstall guard-dangerous
    hookpm uninstall --all --user
    """
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    if bool(names) == everything:
        raise typer.BadParameter("Specify either package names or --all.")
    if names:
        request = Request(lambda project: edits.uninstall(project, names), force=force)
    else:
        request = Request(edits.uninstall_all, force=force, clean_up=True)
    change(options.scope(user, policy), request, dry_run=dry_run, yes=yes, as_json=as_json)

"""`update`, `outdated`, `pin` and `unpin`."""

from typing import Annotated

import typer

from hookpm.cli import completion, options, output
from hookpm.errors import Hint

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME]...",
        help="Installed packages. Default: all.",
        autocompletion=completion.installed,
    ),
]


def update(
    names: Names = None,
    user: options.User = False,
    policy: options.Policy = False,
    offline: options.Offline = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Update packages to the newest versions that hookpm.toml allows.

    \b
    Examples:
    hookpm update --dry-run
    hookpm update guard-dangerous
    """
    from hookpm.cli.changes import Request, change

    request = Request(update=names or (), offline=offline, force=force)
    scope = options.scope(user, policy)
    proposal = change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json)
    if dry_run and proposal.installing and not (as_json or policy):
        from hookpm.replay.guards import planned

        if planned(proposal.plan).steps:
            command = " ".join(["replay --update", *(names or ())])
            hint = Hint("To see which verdicts on past calls would change, run", command)
            output.say(hint.render(scope.kind))


def outdated(
    user: options.User = False,
    policy: options.Policy = False,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """List packages with a newer version, a yanked version or a moved git tag.

    \b
    Examples:
    hookpm outdated
    """
    from hookpm.install.outdated import outdated as find_outdated
    from hookpm.policy import enforcement
    from hookpm.project.installed import installed

    scope = options.scope(user, policy)
    with output.progress("Checking for updates") as progress:
        found = find_outdated(installed(scope), enforcement.ban_lookup(scope), offline, progress)
    if as_json:
        output.emit_json(packages=found)
    elif found:
        rows = [(item.name, item.version, item.wanted, item.latest, item.note) for item in found]
        output.table(("Package", "Locked", "In range", "Latest", "Note"), rows)
    else:
        output.say("All packages are up to date.")


def pin(
    names: Names = None,
    user: options.User = False,
    policy: options.Policy = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Pin packages to their installed versions, so that `update` skips them.

    \b
    Examples:
    hookpm pin
    hookpm pin guard-dangerous
    """
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.pin(project, names or ()))
    done = f"Pinned {', '.join(names or ['all packages'])}."
    change(
        options.scope(user, policy), request, dry_run=dry_run, yes=yes, as_json=as_json, done=done
    )


def unpin(
    names: Names = None,
    user: options.User = False,
    policy: options.Policy = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Unpin packages, so that `update` can upgrade them again.

    \b
    Examples:
    hookpm unpin guard-dangerous
    """
    from hookpm.cli.changes import Request, change
    from hookpm.install import edits

    request = Request(lambda project: edits.unpin(project, names or ()))
    done = f"Unpinned {', '.join(names or ['all packages'])}."
    change(
        options.scope(user, policy), request, dry_run=dry_run, yes=yes, as_json=as_json, done=done
    )

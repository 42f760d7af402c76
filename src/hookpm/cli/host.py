"""`host add`, `host remove` and `host list`."""

from typing import Annotated

import typer

from hookpm.cli import options, output
from hookpm.hosts.table import HOSTS

app = typer.Typer(no_args_is_help=True)
Names = Annotated[
    list[str],
    typer.Argument(
        metavar="NAME...", help=f"Any of: {', '.join(HOSTS)}.", autocompletion=lambda: list(HOSTS)
    ),
]


@app.callback()
def host() -> None:
    """Choose which hosts get the installed hooks.

    \b
    Examples:
    hookpm host add claude codex
    hookpm host remove codex
    """


@app.command()
def add(
    names: Names,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Install the hooks for more hosts.

    \b
    Examples:
    hookpm host add claude codex gemini cursor
    hookpm host add claude --user
    hookpm host add codex --policy
    """
    from hookpm.cli.changes import Request, change
    from hookpm.install import host_changes

    request = Request(lambda project: host_changes.add(project.manifest, names), force=force)
    done = f"Added {', '.join(dict.fromkeys(names))} to the hosts."
    scope = options.scope(user, policy)
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done)


@app.command()
def remove(
    names: Names,
    user: options.User = False,
    policy: options.Policy = False,
    force: options.Force = False,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove hookpm's hooks from these hosts.

    \b
    Examples:
    hookpm host remove gemini
    """
    from hookpm.cli.changes import Request, change
    from hookpm.install import host_changes

    request = Request(lambda project: host_changes.remove(project.manifest, names), force=force)
    done = f"Removed {', '.join(dict.fromkeys(names))} from the hosts."
    scope = options.scope(user, policy)
    change(scope, request, dry_run=dry_run, yes=yes, as_json=as_json, done=done)


@app.command("list")
def list_hosts(
    user: options.User = False, policy: options.Policy = False, as_json: options.Json = False
) -> None:
    """List the supported hosts, with the state and the hook file of each.

    \b
    Examples:
    hookpm host list
    """
    from hookpm.install.status import host_states

    found = host_states(options.scope(user, policy))
    if as_json:
        output.emit_json(hosts=found)
    else:
        rows = [(host.name, "enabled" if host.enabled else "disabled", host.file) for host in found]
        output.table(("Host", "State", "File"), rows)

"""`hookpm trust`."""

from pathlib import Path
from typing import Annotated

import typer

from hookpm.cli import options, output, terminal
from hookpm.project import scopes


def trust(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The checkout. Default: this one.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop trusting the checkout.")] = False,
    show: Annotated[bool, typer.Option("--list", help="List the trusted checkouts.")] = False,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Run a checkout's hooks even if an agent starts in a subfolder.

    Claude Code and Gemini CLI load a repository's hooks only in its root, and no host loads them
    in a submodule. This adds entries to your own settings that run them there. Whatever hooks the
    checkout has, now or later, then run with your permissions.

    \b
    Examples:
    hookpm trust
    hookpm trust --list
    hookpm trust --remove
    """
    if show:
        if folder or remove:
            raise typer.BadParameter("--list cannot be combined with DIR or --remove.")
        _show(as_json)
        return
    from hookpm.cli.changes import Request, change
    from hookpm.install import trusting
    from hookpm.project.trust import submodules_with_packages

    terminal.refuse_agent("hookpm trust")
    scope, start = scopes.user(), folder or Path.cwd()
    if remove:
        request = Request(lambda project: trusting.remove(project.manifest, start), force=force)
        done = "The checkout is no longer trusted."
    else:
        root = trusting.checkout_at(start)
        request = Request(lambda project: trusting.add(project.manifest, root), force=force)
        done = f"Trusted {root}."
        for submodule in submodules_with_packages(root):
            output.warn(
                f"The submodule {submodule} has packages of its own, so an agent that starts in "
                "it does not run this checkout's hooks. Install the same packages there too."
            )
    change(scope, request, dry_run=dry_run, as_json=as_json, done=done)


def _show(as_json: bool) -> None:
    from hookpm.project.installed import read_manifest

    trusted = read_manifest(scopes.user()).trusted
    gone = [path for path in trusted if not Path(path).is_dir()]
    if as_json:
        rows = [{"path": p, "hosts": h, "exists": p not in gone} for p, h in trusted.items()]
        output.emit_json(trusted=rows)
    elif trusted:
        output.table(("Checkout", "Hosts"), [(p, ", ".join(h)) for p, h in trusted.items()])
        for path in gone:
            output.warn(
                f"{path} no longer exists, and whatever is cloned there next is trusted. "
                "To prevent that, run `hookpm trust --remove` with this path."
            )
    else:
        output.say("No checkout is trusted.")

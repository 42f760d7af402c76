"""`hookpm new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from hookpm.cli import output
from hookpm.model import WrittenFor


def new(
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The package's name, or the path of its folder.")
    ],
    shell: Annotated[
        bool, typer.Option("--shell", help="Use a bash script instead of a Python function.")
    ] = False,
    preset: Annotated[
        bool, typer.Option("--preset", help="Configure other packages, with no code of its own.")
    ] = False,
    command: Annotated[
        str | None,
        typer.Option("--command", help="Wrap an installed program, such as 'tdd-guard'."),
    ] = None,
    events: Annotated[
        list[str] | None,
        typer.Option("--event", help="An event for --command. Repeatable. Default: PreToolUse."),
    ] = None,
    matcher: Annotated[
        str | None, typer.Option("--matcher", help="The tools for --command, such as 'Write|Edit'.")
    ] = None,
    written_for: Annotated[
        WrittenFor,
        typer.Option("--written-for", help="The host whose payload --command expects."),
    ] = "claude",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the files without writing them.")
    ] = False,
) -> None:
    """Create a hook package from a template, with test cases.

    \b
    Examples:
    hookpm new no-destroy
    hookpm new tools/hooks/no-destroy --shell
    hookpm new acme-rules --preset
    hookpm new tools/hooks/dippy --command dippy --matcher Bash
    """
    from hookpm.author import new as template
    from hookpm.errors import command_line
    from hookpm.system import git
    from hookpm.system.files import write_folder

    if shell + preset + (command is not None) > 1:
        raise typer.BadParameter("Use only one of --shell, --preset and --command.")
    if command is not None:
        files = template.wrapper(folder, command, events or [], matcher, written_for)
    elif events or matcher:
        raise typer.BadParameter("--event and --matcher need --command.")
    else:
        files = template.files(folder, "preset" if preset else "shell" if shell else "handler")
    if not dry_run:
        write_folder(folder, files)
    output.say(f"{'Would create' if dry_run else 'Created'} {folder}: {', '.join(files)}", "green")
    if not dry_run:
        path = shlex.quote(folder.as_posix() if folder.is_absolute() else f"./{folder.as_posix()}")
        output.say(f"Next: hookpm test {path}")
        scope = "repository" if git.find_root(Path.cwd()) else "user"
        output.say(f"Then: {command_line(f'install {path}', scope)}")

"""`publish`, `yank` and `sign`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import options, output
from hookpm.sources import locations

if TYPE_CHECKING:
    from hookpm.author.publish import SiteBuilder


def _require_local_folder(path: Path) -> Path:
    if locations.is_remote(str(path)):
        raise typer.BadParameter("must be a local folder. Upload it to the server afterwards.")
    return path


IndexFolder = Annotated[
    Path,
    typer.Option(
        "--index",
        metavar="DIR",
        help="The folder that holds the index.",
        file_okay=False,
        callback=_require_local_folder,
    ),
]
Key = Annotated[
    Path | None,
    typer.Option("--sign", metavar="KEY", help="Sign the index with this SSH private key."),
]
ValidDays = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=3650,
        help="Make this and later signatures expire after N days. A new index has 30.",
    ),
]
NoSite = Annotated[bool, typer.Option("--no-site", help="Do not generate the catalogue website.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Run all checks without writing anything.")]


def _site_builder(no_site: bool) -> "SiteBuilder | None":
    if no_site:
        return None
    from hookpm.catalogue.site.published import site_files

    return site_files


def publish(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Package folders.")],
    index: IndexFolder,
    samples: options.Samples = None,
    key: Key = None,
    valid_days: ValidDays = None,
    no_site: NoSite = False,
    no_check: Annotated[
        bool,
        typer.Option("--no-check", help="Do not resolve the dependencies or run the test cases."),
    ] = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Publish packages to an index: a folder that any web server can host.

    \b
    Examples:
    hookpm publish ./fmt --index ../hooks-index
    hookpm publish packages/* --index public --sign ~/.ssh/hooks
    """
    from hookpm.author import publish as publishing

    if valid_days and not key:
        raise typer.BadParameter("--valid-days requires --sign.")
    with output.progress("Publishing") as progress:
        site = _site_builder(no_site)
        target = publishing.Target(index, key, site, dry_run, progress, valid_days)
        outcomes = publishing.publish(paths, target, samples or (), check=not no_check)
    for outcome in outcomes:
        output.problems(outcome.problems, err=True)
        if any(problem.severity == "error" for problem in outcome.problems):
            remedy = (
                "Fix them before publishing" if dry_run else "Yank it and publish a fixed version"
            )
            output.warn(f"{outcome.name} {outcome.version} has errors. {remedy}.")
    if as_json:
        output.emit_json(packages=outcomes, dry_run=dry_run)
        return
    for outcome in outcomes:
        release = f"{outcome.name} {outcome.version}"
        if outcome.changed:
            output.say(f"{'Would publish' if dry_run else 'Published'} {release}", "green")
        else:
            output.say(f"{release} is already published")
        if outcome.ignored:
            output.say(f"  Ignored by git: {output.brief(outcome.ignored)}")
    if key and not dry_run:
        output.say("The signature expires. Renew it on a schedule with `hookpm sign`.", err=True)


def yank(
    release: Annotated[str, typer.Argument(metavar="NAME==VERSION", help="The version to yank.")],
    index: IndexFolder,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Tell the version's users why it is withdrawn.")
    ] = "",
    undo: Annotated[
        bool, typer.Option("--undo", help="Make a yanked version available again.")
    ] = False,
    key: Key = None,
    no_site: NoSite = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Withdraw a published version. `update` leaves it, and `audit` fails on it.

    \b
    Examples:
    hookpm yank fmt==1.2.0 --index ../hooks-index --reason "It deletes comments"
    """
    from hookpm.author import publish as publishing

    name, _, version = (part.strip() for part in release.replace("@", "==").partition("=="))
    if not (name and version):
        raise typer.BadParameter("expected NAME==VERSION, such as fmt==1.2.0.")
    if reason and undo:
        raise typer.BadParameter("--reason and --undo cannot be combined.")
    with output.progress("Yanking") as progress:
        target = publishing.Target(index, key, _site_builder(no_site), dry_run, progress)
        outcome = publishing.yank(name, version, target, reason=reason, undo=undo)
    release = f"{outcome.name} {outcome.version}"
    if as_json:
        output.emit_json(packages=[outcome], yanked=not undo, dry_run=dry_run)
    elif not outcome.changed:
        output.say(f"{release} is {'not' if undo else 'already'} yanked")
    elif dry_run:
        output.say(f"Would {'restore' if undo else 'yank'} {release}")
    else:
        output.say(f"{'Restored' if undo else 'Yanked'} {release}", "green")


def sign(
    key: Annotated[
        Path, typer.Argument(metavar="KEY", help="The SSH private key that signed the index.")
    ],
    index: IndexFolder,
    valid_days: ValidDays = None,
    as_json: options.Json = False,
) -> None:
    """Renew an index's signature before it expires. Run this on a schedule.

    \b
    Examples:
    hookpm sign ~/.ssh/hooks --index public
    hookpm sign ~/.ssh/hooks --index public --valid-days 7
    """
    from hookpm.author.publish import renew_signature
    from hookpm.sources.index.signing import ROOT, moment

    expires = renew_signature(index, key, valid_days).expires or 0
    if as_json:
        output.emit_json(expires=expires)
    else:
        output.say(f"Signed {index} until {moment(expires)}. Upload {index / ROOT}.", "green")

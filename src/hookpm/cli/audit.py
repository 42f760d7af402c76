"""The `audit` command."""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import options, output

if TYPE_CHECKING:
    from hookpm.diagnose.audit.repository import Result


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    SARIF = "sarif"


def audit(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...",
            readable=False,  # An unreadable folder is a finding, and not the end of the run.
            help="The roots of repositories. Default: this repository.",
        ),
    ] = None,
    policy_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Check these rules instead of the machine's policy.toml."
        ),
    ] = None,
    chosen: Annotated[Format, typer.Option("--format", help="How to print the result.")] = (
        Format.TABLE
    ),
    sarif_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write the result here, as SARIF."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check repositories against their lockfiles, their sources and a policy. For CI and audits.

    \b
    Examples:
    hookpm audit
    hookpm audit repos/* --policy-file policy.toml --format csv
    """
    from hookpm.diagnose.audit import fleet
    from hookpm.policy import enforcement, policy_toml

    if as_json and chosen not in (Format.TABLE, Format.JSON):
        raise typer.BadParameter("--json and --format cannot be combined.")
    if policy_file:
        policy = policy_toml.parse(policy_file.read_bytes(), str(policy_file))
    else:
        policy = enforcement.read()
    if policy.file and not policy.has_rules:
        output.warn(f"{policy.file} has no rules, so no policy is checked.")
        policy = policy_toml.Policy()
    folders = folders or [Path(os.path.relpath(options.scope(False).base))]
    with output.progress("Auditing") as progress:
        results = fleet.audit(folders, policy, progress)
    _print(results, Format.JSON if as_json else chosen, policy.file)
    if sarif_file:
        from hookpm.diagnose.audit.formats import as_sarif

        sarif_file.write_text(as_sarif(results), "utf-8")
    if not all(result.ok for result in results):
        raise typer.Exit(1)


def _print(results: Sequence["Result"], chosen: Format, policy: str) -> None:
    if chosen == Format.TABLE:
        _print_table(results, policy)
    elif chosen == Format.JSON:
        repositories = [
            {
                "folder": result.folder,
                "ok": result.ok,
                "packages": {package.name: package.version for package in result.packages},
                "problems": result.problems,
            }
            for result in results
        ]
        ok = all(result.ok for result in results)
        output.emit_json(ok=ok, policy=policy or None, repositories=repositories)
    else:
        from hookpm.diagnose.audit import formats

        text = formats.as_csv(results) if chosen == Format.CSV else formats.as_sarif(results)
        typer.echo(text.encode(), nl=False)


def _print_table(results: Sequence["Result"], policy: str) -> None:
    rows = [
        (str(result.folder / p.file), p.severity, p.code, f"{p.message} {p.remedy}")
        for result in results
        for p in result.problems
    ]
    if rows:
        output.table(("File", "Severity", "Check", "Finding"), rows)
        output.say()
    failed = sum(not result.ok for result in results)
    packages = output.count(sum(len(result.packages) for result in results), "package")
    repositories = f"{len(results):,} {'repository' if len(results) == 1 else 'repositories'}"
    rules = f"against {policy}" if policy else "with no policy"
    verdict = f"{failed:,} failed" if failed else "passed"
    output.say(
        f"Audited {packages} in {repositories} {rules}: {verdict}.", "red" if failed else "green"
    )

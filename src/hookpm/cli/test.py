"""`hookpm test`."""

import textwrap
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import options, output
from hookpm.errors import HookpmError

if TYPE_CHECKING:
    from hookpm.author.testing.run import Failure, Result

INDENT = " " * 8


def test(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="A package, a folder of packages, a repository or a cases file. Default: here.",
            show_default=False,
        ),
    ] = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            help="Simulate only this host. Can be repeated. Default: all, or a repository's own.",
        ),
    ] = None,
    only: Annotated[
        str,
        typer.Option(
            "--case", "-k", metavar="TEXT", help="Run only cases whose name contains TEXT."
        ),
    ] = "",
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Run the test cases of a package or a repository, simulating each host.

    The hooks run in a temporary repository. A case's tool call is never executed.

    \b
    Examples:
    hookpm test ./no-destroy
    hookpm test packages --host codex -k push
    """
    from hookpm.author.testing import gather, run

    results: list[Result] = []
    files = [file for path in paths or () for file in gather.case_files(path)]
    for file in files or gather.case_files(None):
        with output.progress(f"Testing {file.parent}") as progress:
            suite = gather.load(file, offline, progress)
            chosen = [case for case in suite.cases if only.lower() in case.name.lower()]
            found = run.run(suite._replace(cases=chosen), hosts or [], progress)
        results += found
        for name in suite.report_only:
            output.warn(f"{name} is report-only here. The cases ran as if it were enforced.")
        if found and not as_json:
            output.say(suite.name, bold=True)
            for result in found:
                _show(result)
    if not results:
        raise HookpmError(
            f"No case has '{only}' in its name.", "Check the case names in cases.toml."
        )
    failed = sum(bool(result.failures) for result in results)
    passed = sum(bool(result.forms and not result.failures) for result in results)
    skipped = len(results) - failed - passed
    if as_json:
        output.emit_json(passed=passed, failed=failed, skipped=skipped, cases=results)
    else:
        tally = {"passed": passed, "failed": failed, "skipped": skipped}
        text = ", ".join(f"{n:,} {word}" for word, n in tally.items() if n or word == "passed")
        payloads = output.count(sum(len(result.forms) for result in results), "payload")
        output.say(f"{text} ({payloads})", "red" if failed else "green", bold=True)
    if failed:
        raise typer.Exit(1)


def _show(result: "Result") -> None:
    if result.failures:
        output.say(f"  FAIL  {result.name}", "red")
    elif result.forms:
        without = f" (skipped on {', '.join(result.skipped)})" if result.skipped else ""
        output.say(f"  ok    {result.name}{without}")
    else:
        output.say(f"  skip  {result.name}", "yellow")
        output.paragraph("; ".join(f"{host} {why}" for host, why in result.skipped.items()), INDENT)
    by_message: dict[str, list[Failure]] = defaultdict(list)
    for failure in result.failures:
        by_message[failure.message].append(failure)
    for message, failures in by_message.items():
        everywhere = len(failures) == len(result.forms) > 1
        forms = "every payload" if everywhere else "; ".join(failure.form for failure in failures)
        for line in (f"On {forms}:", *message.split("\n")):
            output.paragraph(line, INDENT)
        if failures[0].stderr:
            output.say(textwrap.indent(failures[0].stderr, f"{INDENT}| "))

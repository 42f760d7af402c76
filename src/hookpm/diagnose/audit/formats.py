"""Write an audit's results as CSV or SARIF. Text from a package or a repository stays text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hookpm.diagnose.audit.repository import Result
from hookpm.model import Problem
from hookpm.system.text import printable

MAX_SARIF_RESULTS = 25_000  # GitHub refuses a run that has more.
_COLUMNS = ("repository", "severity", "code", "file", "line", "message", "remedy")
_TITLES = {
    "yanked": "The publisher has withdrawn a locked version",
    "source-mismatch": "A locked package is not what its source serves",
    "unproven": "A package could not be compared with its source",
    "moved-tag": "A locked git tag has moved or gone",
    "stray-commit": "A locked commit is on no branch or tag of its repository",
    "expired-signature": "An index's signature is too old to rule out a hidden yank",
    "no-expiry": "An index's signature never expires",
    "policy-rule": "A rule of the policy is broken",
    "disabled": "A host's setting turns off installed hooks",
    "not-a-project": "The folder has no hookpm.toml",
    "unreadable": "The repository could not be checked",
}


def as_csv(results: Sequence[Result]) -> str:
    """Return a row for each finding, and one with the severity "ok" for a clean repository."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for result in results:
        rows: list[Sequence[str]] = [
            (p.severity, p.code, p.file, str(p.line or ""), p.message, p.remedy)
            for p in result.problems
        ]
        for row in rows or [("ok", "", "", "", "", "")]:
            writer.writerow(map(_cell, (result.folder.as_posix(), *row)))
    return stream.getvalue()


def _cell(text: str) -> str:
    """A spreadsheet runs a cell as a formula if it starts with one of these signs."""
    text = _one_line(text)
    return f"'{text}" if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text


def as_sarif(results: Sequence[Result]) -> str:
    """Return a SARIF 2.1.0 log. Its paths are relative to the working directory where possible."""
    findings = [(result.folder, problem) for result in results for problem in result.problems]
    findings.sort(key=lambda finding: finding[1].severity != "error")
    del findings[MAX_SARIF_RESULTS:]
    rules = [_rule(code) for code in sorted({problem.code for _, problem in findings})]
    run = {
        "tool": {"driver": {"name": "hookpm", "version": version("hookpm"), "rules": rules}},
        "results": [_result(folder, problem) for folder, problem in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(code: str) -> dict[str, Any]:
    title = {"text": _TITLES.get(code, f"The hooks fail the check {code}")}
    advice = {"text": "Run `hookpm audit` in the repository. Each finding says how to fix it."}
    return {"id": code, "shortDescription": title, "fullDescription": title, "help": advice}


def _result(folder: Path, problem: Problem) -> dict[str, Any]:
    path, cwd = folder.resolve() / problem.file, Path.cwd()
    uri = path.as_uri()
    if path.is_relative_to(cwd):
        uri = quote(path.relative_to(cwd).as_posix(), errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": problem.line or 1}}
    # In SARIF's plain text, brackets make a link and braces a placeholder.
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", _one_line(f"{problem.message} {problem.remedy}"))
    return {
        "ruleId": problem.code,
        "level": problem.severity,
        "message": {"text": re.sub("[{}]", r"\g<0>\g<0>", text)},
        "locations": [{"physicalLocation": place}],
    }


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))

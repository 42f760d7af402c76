"""Accuracy and time per call of guard-dangerous, compared with cc-safety-net.

python benchmarks/guard.py [CASES.jsonl ...]

Installs guard-dangerous in a scratch repository, and sends each case to its generated entry and to
cc-safety-net in turn. A case is only ever a payload on a guard's stdin; it is never run.

A case is a line of JSON: `command`, `expect` ("block" or "pass"), `kind`, and optionally `shell`.
/repo and /home/dev stand for the scratch project and home. guard_cases.jsonl is model-labelled.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import measure
from support.lab import Lab
from support.programs import npm_package, program

PEER, PEER_VERSION = "cc-safety-net", "2.4.5"
DESTRUCTIVE = "destructive, caught"
NEAR_MISSES = "near misses, blocked"
EVERYDAY = "everyday, blocked"
GROUPS = (DESTRUCTIVE, NEAR_MISSES, EVERYDAY)


@dataclass(frozen=True)
class Case:
    command: str
    shell: str
    group: str

    @property
    def is_destructive(self) -> bool:
        return self.group == DESTRUCTIVE


@dataclass(frozen=True)
class Result:
    case: Case
    blocked: bool
    took: measure.Sample


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        try:
            row = json.loads(line)
            harmless = EVERYDAY if row.get("kind") == "everyday" else NEAR_MISSES
            group = {"block": DESTRUCTIVE, "pass": harmless}[row["expect"]]
            cases.append(Case(row["command"], row.get("shell", "bash"), group))
        except (ValueError, KeyError, AttributeError) as error:
            sys.exit(f"{path}:{number}: not a case: {error!r}")
    return cases


def guards(lab: Lab) -> dict[str, str]:
    """The line that Copilot would give to bash, for each guard."""
    lab.hookpm("install", "guard-dangerous")
    hooks = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"]
    peer = npm_package(PEER, PEER_VERSION) / ".bin" / PEER
    return {
        "guard-dangerous": hooks["preToolUse"][0]["bash"],
        PEER: f'exec "{program("node")}" "{peer}" hook --copilot-cli',
    }


def call(lab: Lab, line: str, case: Case) -> Result:
    places = {"/repo": str(lab.repo), "/home/dev": str(lab.home)}
    command = re.sub(r"(?<![\w.])(/repo|/home/dev)\b", lambda m: places[m[0]], case.command)
    # toolArgs as text is the one form that both guards read.
    arguments = json.dumps({"command": command})
    payload = {"sessionId": "s", "timestamp": 1, "cwd": str(lab.repo), "toolName": case.shell}
    stdin = json.dumps({**payload, "toolArgs": arguments})
    argv = [program("bash"), "--norc", "--noprofile", "-c", line]
    guard = measure.Case(argv, lab.repo, lab.env, stdin=stdin)
    took = guard.run()
    answer = guard.output.strip().rpartition("\n")[2]  # Messages for the user come before it.
    blocked = json.loads(answer or "{}").get("permissionDecision") in ("deny", "ask")
    return Result(case, blocked, took)


def report(results: dict[str, list[Result]]) -> None:
    def row(title: str, cells: list[str]) -> None:
        print(f"{title:<24}" + "".join(f"{cell:>22}" for cell in cells))

    row("", list(results))
    for group in GROUPS:
        flags = [[r.blocked for r in each if r.case.group == group] for each in results.values()]
        if flags[0]:
            row(group, [f"{sum(f) / len(f):.1%} ({sum(f)}/{len(f)})" for f in flags])
    for title, field in (("median ms, wall", "wall"), ("median ms, CPU", "cpu")):
        ours, peer = (
            statistics.median(getattr(r.took, field) for r in each) for each in results.values()
        )
        row(title, [f"{ours:.1f} ({ours / peer:.2f}x)", f"{peer:.1f}"])
    for result in results["guard-dangerous"]:
        if result.blocked != result.case.is_destructive:
            print("blocked:" if result.blocked else "missed: ", repr(result.case.command))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    default = [Path(__file__).with_name("guard_cases.jsonl")]
    parser.add_argument("cases", nargs="*", type=Path, default=default)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    options = parser.parse_args()
    cases = [case for path in options.cases for case in read_cases(path)][:: options.every]
    results: dict[str, list[Result]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(folder)
        lines = guards(lab)
        for case in cases:
            for name, line in lines.items():
                results[name].append(call(lab, line, case))
    report(results)


if __name__ == "__main__":
    main()

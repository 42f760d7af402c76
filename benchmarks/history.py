"""`hookpm log` on a large history and on ten times as much, beside `hookpm --help`.

python benchmarks/history.py [--records 100000] [--rounds 5]

The runtime keeps about 100,000 records, so the larger history is written past its limit.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from hookpm.diagnose.decisions import Decision
from hookpm_runtime import history
from hookpm_runtime.decisions import timestamp
from measure import HOOKPM, Case, measure, table
from support.lab import Lab

COMMANDS = ("log", "log --since 7d", "log --denied", "log --by rule", "log --json")
BATCH = 1000
DAYS = 30


def fill(lab: Lab, root: Path, count: int) -> None:
    """Write a month of records, with the commands of the guard's benchmark."""
    lines = Path(__file__).with_name("guard_cases.jsonl").read_text().splitlines()
    commands = [case["command"] for case in map(json.loads, lines) if "command" in case]
    choose, start = random.Random(0), time.time() - DAYS * 86_400

    def record(number: int) -> Decision:
        command, rule = choose.choice(commands), f"files.rule-{choose.randrange(60)}"
        return Decision(
            time=timestamp(start + number * DAYS * 86_400 / count),
            host=choose.choice(("copilot", "claude", "codex", "gemini")),
            package="guard-dangerous",
            rule=rule,
            decision=choose.choice(("deny", "deny", "deny", "ask", "allowed", "slow")),
            enforced=choose.random() < 0.8,
            command=command,
            reason=f"`{command}` deletes files that have no copy (guard-dangerous rule {rule}).",
            hook="check",
            event="preToolUse",
            seconds=round(choose.expovariate(100), 4),
        )

    with patch.dict("os.environ", lab.env, clear=True), patch.object(history, "MAX_FILES", count):
        for first in range(0, count, BATCH):
            numbers = range(first, min(first + BATCH, count))
            history.append(str(root), [record(number)._asdict() for number in numbers])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    sizes = (options.records, 10 * options.records)
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(folder)
        cases = {}
        for size in sizes:
            root = lab.new_repo(f"records-{size}")
            fill(lab, root, size)
            totals = lab.json("log", "--by", "package", cwd=root)["totals"]
            assert sum(t["fired"] + t["allowed"] + t["slow"] for t in totals) == size
            for command in COMMANDS:
                # Through a pipe, the time of the reader would count too.
                argv = ["/bin/sh", "-c", f'exec "$0" {command} >/dev/null', HOOKPM]
                cases[command, size] = Case(argv, root, lab.env)
        baseline = Case([HOOKPM, "--help"], lab.repo, lab.env)
        measure([baseline, *cases.values()], options.rounds)
    rows = [
        [
            f"`{command}`",
            *(cases[command, size].median for size in sizes),
            f"{cases[command, sizes[0]].median.wall / baseline.median.wall:.1f}",
        ]
        for command in COMMANDS
    ]
    headings = ["Command", *(f"{size:,} records" for size in sizes), "First size / `--help`"]
    table(headings, rows)
    print(f"\n`hookpm --help`: {baseline.median}")


if __name__ == "__main__":
    main()

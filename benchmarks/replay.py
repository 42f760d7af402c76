"""Time and peak memory of `hookpm replay` with baseline, on real Claude Code sessions.

python benchmarks/replay.py REPOSITORY [REPOSITORY ...]

A repository is a clone with the `entire/` branches that hold Claude Code's transcripts, such as
entireio/cli and FSM1/cipher-box. All their sessions are moved into one scratch project, which is a
checkout of the first repository. No command of a transcript is run.

The real transcripts are written whole, with the tools' results. If more calls are wanted than they
have, their calls are repeated, each with an extra argument so that no verdict can be reused.
"""

import argparse
import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import measure
from hookpm.replay.transcripts.claude import Claude, unwrapped
from sessions import entries
from support.lab import Lab


def relocated(repositories: list[Path], root: Path) -> Iterator[dict[str, Any]]:
    """Yield the real entries, with `root` in place of the folder in which each session began."""
    starts: dict[str, str] = {}
    for repository in repositories:
        for entry in entries(repository):
            start = json.dumps(starts.setdefault(entry["sessionId"], entry["cwd"]))[1:-1]
            yield json.loads(json.dumps(entry).replace(start, str(root)))


def copies(originals: list[str]) -> Iterator[dict[str, Any]]:
    for number in itertools.count(1):
        for text in originals:
            entry = json.loads(text)
            for block in unwrapped(entry)["message"]["content"]:
                if block["type"] == "tool_use":
                    block["id"] += f"-{number}"
                    block["input"]["copy"] = number
            yield entry


def write_transcripts(repositories: list[Path], root: Path, config: Path, wanted: int) -> int:
    """Write transcripts that have `wanted` calls. Return how many of these are not repeats."""
    folder = config / "projects" / re.sub("[^A-Za-z0-9]", "-", str(root))
    folder.mkdir(parents=True)
    seen: set[str] = set()
    originals: list[str] = []

    def write(source: Iterator[dict[str, Any]], keep: list[str]) -> None:
        for session, group in itertools.groupby(source, lambda entry: entry["sessionId"]):
            with (folder / f"{session}.jsonl").open("a") as file:
                for entry in group:
                    if len(seen) >= wanted:
                        return
                    file.write(text := json.dumps(entry) + "\n")
                    ids = {c.id for c in Claude().calls(entry) if c.cwd.startswith(str(root))}
                    if ids - seen:
                        seen.update(ids)
                        keep.append(text)

    write(relocated(repositories, root), originals)
    real = len(seen)
    if not real:
        raise SystemExit("The transcripts have no tool calls.")
    write(copies(originals), [])
    return real


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--calls", type=int, action="append", help="default: 20000, 200000")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch).resolve())
        root = lab.root / "project"
        lab.git("clone", "-q", "--shared", options.repositories[0], root)
        lab.run(measure.HOOKPM, "install", "baseline", cwd=root)
        cases, facts = [], []
        for wanted in options.calls or [20_000, 200_000]:
            config = lab.root / f"claude-{wanted}"
            real = write_transcripts(options.repositories, root, config, wanted)
            size = sum(path.stat().st_size for path in config.rglob("*.jsonl"))
            facts.append([f"{real:,}", f"{size / 2**20:,.0f}"])
            argv = [measure.HOOKPM, "replay", "--since", "2000-01-01"]
            cases.append(measure.Case(argv, root, {**lab.env, "CLAUDE_CONFIG_DIR": str(config)}))
        measure.measure(cases, options.rounds)
    rows = [
        [*re.findall(r"(?:Replayed|The guards had) ([\d,]+)", case.output), *fact, case.median]
        for case, fact in zip(cases, facts, strict=True)
    ]
    measure.table(["Calls", "Objections", "Not repeats", "MiB read", "replay"], rows)


if __name__ == "__main__":
    main()

"""What the credential detector finds in labelled samples, and what it flags in ordinary files.

python benchmarks/credentials.py recall SAMPLES
python benchmarks/credentials.py files REPOSITORY [REPOSITORY ...]
python benchmarks/credentials.py scaling             time on texts that are built to be slow

SAMPLES has a JSON list on each line: the kind, a text, the secret in it, and whether that secret
identifies itself. For gitleaks' samples, it does if its rule finds it with no text around it. A
kind counts as found if the detector finds more than half of its distinct samples.

`files` takes text files from the repositories' HEAD in turn, so that no large one dominates. Every
flagged file counts, whether or not it holds a credential. Values are never printed.
"""

import argparse
import itertools
import json
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hookpm_runtime import credentials as secrets
from hookpm_runtime.credentials.formats import MARKED, PREFIXED

MAX_FILE_BYTES = 1_000_000
SLOW_UNITS = (
    *("a", "key", "token=", "password=a", "password: ", "_pass ", "--token ", "bearer ", "://a:"),
    *("://a:@", "mysql -p", "mysql ", "curl -u ", "curl -u a", "sshpass -p ", "htpasswd -b a "),
    *("mysql ' -p", "echo a | sudo -S", "echo ", "-----BEGIN PRIVATE KEY-----" + "Ab1" * 14),
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", choices=("recall", "files", "scaling"))
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--count", type=int, default=5000, help="of files")
    parser.add_argument("--skip", type=int, default=0, help="files, to get a fresh set")
    options = parser.parse_args()
    if options.mode == "scaling":
        scaling()
    elif not options.paths:
        parser.error(f"{options.mode} needs a path")
    elif options.mode == "recall":
        recall([json.loads(line) for line in options.paths[0].read_text().splitlines()])
    else:
        flag_rate(options.paths, options.skip, options.count)


def recall(samples: list[tuple[str, str, str, bool]]) -> None:
    bare: dict[str, dict[str, bool]] = defaultdict(dict)
    named: dict[str, dict[str, bool]] = defaultdict(dict)
    for rule, text, secret, is_self_identifying in samples:
        if is_self_identifying:
            bare[rule][secret] = bool(secrets.find(secret))
        else:
            named[rule][text] = secret not in secrets.mask(text)
    for title, kinds in (("Self-identifying, bare", bare), ("Others, in their context", named)):
        shares = {rule: sum(found.values()) / len(found) for rule, found in kinds.items()}
        missed = sorted(rule for rule, share in shares.items() if share <= 0.5)
        count = len(kinds) - len(missed)
        complete = sum(share == 1 for share in shares.values())
        print(f"{title}: {count} of {len(kinds)} kinds ({count / len(kinds):.1%})")
        print(f"  {complete} with every sample found. Missed: {', '.join(missed)}")


def flag_rate(repositories: list[Path], skip: int, count: int) -> None:
    files = itertools.islice(text_files(repositories), skip, skip + count)
    flagged = total = 0
    for name, text in files:
        total += 1
        if spans := secrets.find(text):
            flagged += 1
            start, _, kind = spans[0]
            line = text.count("\n", 0, start) + 1
            print(f"{name}:{line}: {kind}")
    print(f"{flagged} of {total:,} files flagged ({flagged / total:.2%})")


def text_files(repositories: list[Path]) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each distinct file, in a fixed random order."""
    seen = set()
    for row in itertools.zip_longest(*map(blobs, repositories)):
        for repository, blob, path in filter(None, row):
            if blob in seen:
                continue
            seen.add(blob)
            data = git(repository, "cat-file", "blob", blob)
            if 0 < len(data) <= MAX_FILE_BYTES and b"\0" not in data:
                yield f"{repository}:{path}", data.decode(errors="replace")


def blobs(repository: Path) -> list[tuple[Path, str, str]]:
    listing = git(repository, "ls-tree", "-r", "-z", "HEAD").decode(errors="replace")
    entries = [entry.split(None, 3) for entry in listing.split("\0") if entry.startswith("100")]
    random.Random(0).shuffle(entries)
    return [(repository, blob, path) for _, _, blob, path in entries]


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], capture_output=True).stdout


def scaling() -> None:
    """Print the slowest repeated texts. Linear time gives a ratio near 4."""
    marks = [prefixes.split()[0] for _, prefixes, _ in PREFIXED] + [row[1] for row in MARKED]
    units = [*SLOW_UNITS, *(f"{mark}{'a1' * 8}-" for mark in marks)]
    rows = []
    for unit, eager in itertools.product(units, (False, True)):
        small, large = (seconds(unit * (size // len(unit)), eager) for size in (50_000, 200_000))
        rows.append((large, large / small, unit))
    print("Seconds a megabyte, ratio of 200 kB to 50 kB, repeated text")
    for large, ratio, unit in sorted(rows, reverse=True)[:8]:
        print(f"{large * 5:6.2f} {ratio:5.1f}  {unit[:40]!r}")


def seconds(text: str, eager: bool) -> float:
    start = time.process_time()
    secrets.find(f"{text} sudo -S a1b2c3d4", eager=eager)
    return time.process_time() - start


if __name__ == "__main__":
    main()

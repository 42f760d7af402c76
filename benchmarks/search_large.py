"""Time warm browsing commands on a large index, beside `hookpm --help` (Linux or macOS).

python benchmarks/search_large.py [--packages 50000] [--runs 7]
"""

import argparse
import functools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMANDS = (
    "--help",
    "search zebra",
    "search secrets",
    "search secerts",
    "search hook",
    "search format python files",
    "search hook --json",
    "browse",
)
DELAY = 0.05


def write_index(folder: Path, count: int) -> None:
    """Every name holds "hook". Descriptions have twelve words, a few of them very common."""
    from hookpm.formats import index
    from hookpm.model import Listing

    choose = random.Random(1)
    common = ["guard", "secrets", "format", "python", "files", "audit", "context", "tests"]
    rare = ["".join(choose.choices("etaoinshrdlucmfw", k=7)) for _ in range(20_000)]

    def listing(n: int) -> Listing:
        words = " ".join([*choose.sample(common, 2), *choose.choices(rare, k=10)])
        name, tags = f"{choose.choice(rare)}-hook-{n}", tuple(choose.sample(common, 2))
        return Listing(name, "1.0.0", "", f"{words}.", tags, ("preToolUse",), ("copilot",))

    folder.mkdir()
    (folder / index.CONFIG).write_bytes(index.write_object({"format": index.FORMAT}))
    (folder / index.CATALOGUE).write_bytes(index.write_catalogue(map(listing, range(count))))


class Slow(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(DELAY)
        super().do_GET()

    def log_message(self, *_: object) -> None:
        pass


def measure(command: str, home: str) -> tuple[float, float, float]:
    """Wall time and CPU time in ms, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "hookpm", *command.split()],
        cwd=home,
        env={"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"hookpm {command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return (time.perf_counter() - started) * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=7)
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, "index")
        with ProcessPoolExecutor(1) as other:  # a child's peak memory starts from its parent's
            other.submit(write_index, folder, settings.packages).result()
        handler = functools.partial(Slow, directory=str(folder))
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        measure(f"registry add --user large --index http://127.0.0.1:{server.server_port}", home)
        measure("search --registry large", home)
        rounds = [[measure(command, home) for command in COMMANDS] for _ in range(settings.runs)]
    medians = [
        [statistics.median(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]
    print(f"{'command':28}  wall ms  CPU ms  x --help   MB")
    for command, (wall, cpu, memory) in zip(COMMANDS, medians, strict=True):
        print(f"{command:28}  {wall:7.0f}  {cpu:6.0f}  {cpu / medians[0][1]:8.1f}  {memory:3.0f}")


if __name__ == "__main__":
    main()

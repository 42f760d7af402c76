"""Each command on a large input and on a tenth of it. Needs nginx and openssl.

python benchmarks/scale.py [--rounds 3] [--shrink 1]
"""

import argparse
import contextlib
import itertools
import shutil
import socket
import socketserver
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from measure import HOOKPM, Case, measure, table
from support.lab import Lab, shell_package, write
from support.servers import nginx

DELAY = 0.05  # seconds added to each round trip to the index
WORDS = ["guard", "format", "audit", "notify", "lint", "secret", "context", "test", "deploy", "log"]


@contextlib.contextmanager
def delayed(port: int) -> Iterator[int]:
    """A loopback relay to `port` that delays what the client sends."""

    def pump(source: socket.socket, target: socket.socket, delay: float) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                time.sleep(delay)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(
                    target=pump, args=(self.request, server, DELAY), daemon=True
                ).start()
                pump(server, self.request, 0)

    socketserver.ThreadingTCPServer.request_queue_size = 64
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


def name_of(number: int) -> str:
    return f"{WORDS[number % 10]}-{WORDS[number // 10 % 10]}-{number}"


def package(lab: Lab, number: int, version: str = "1.0.0") -> Path:
    name, word = name_of(number), WORDS[number % 10]
    about = f'description = "A hook that helps to {word} things, {number}."\ntags = ["{word}"]'
    files = shell_package(name, version, f"# {name} {version}", extra=about)
    folder: Path = write(lab.root / "packages" / str(number), files)
    return folder


def cases(lab: Lab, stack: contextlib.ExitStack, size: int) -> dict[str, Case]:
    """`size` packages installed, 50 times as many in the index, and 5 times as many tags."""
    index, env = lab.root / "index", dict(lab.env)
    for start in range(0, size * 50, 5000):
        folders = [package(lab, n) for n in range(start, min(start + 5000, size * 50))]
        lab.hookpm("publish", *folders, "--index", index, "--no-site", "--no-check")
    server = stack.enter_context(nginx(lab, index, "token"))
    port = stack.enter_context(delayed(server.port))
    env |= {"SSL_CERT_FILE": server.certificate, f"HOOKPM_TOKEN_127_0_0_1___{port}": "token"}
    registry = f'[registries]\nacme = {{ index = "https://127.0.0.1:{port}" }}\n'

    def case(command: str, cwd: Path = lab.repo) -> Case:
        return Case([HOOKPM, *command.split()], cwd, env)

    def cold(label: str, manifest: str, command: str) -> Case:
        project = lab.root / label

        def prepare() -> None:
            shutil.rmtree(project, ignore_errors=True)
            write(lab.new_repo(label), {"hookpm.toml": manifest})

        private = {**env, "XDG_CACHE_HOME": str(project / ".git" / "cache")}
        return Case([HOOKPM, *command.split()], project, private, prepare)

    manifest = registry + "[hooks]\n" + "".join(f'{name_of(n)} = "*"\n' for n in range(size))
    lab.commit()
    write(lab.repo, {"hookpm.toml": manifest})
    case("install --yes").run()
    lab.commit()
    lab.hookpm("publish", package(lab, 0, "1.1.0"), "--index", index, "--no-site")

    url = lab.push("tags.git", {f"p/{path}": text for path, text in shell_package("p").items()})
    head = lab.git("rev-parse", "HEAD", cwd=lab.remotes / "tags.git")
    tags = "".join(f"create refs/tags/v1.{n}.0 {head}\n" for n in range(size * 5))
    lab.git("update-ref", "--stdin", stdin=tags, cwd=lab.remotes / "tags.git")
    lab.git("pack-refs", "--all", cwd=lab.remotes / "tags.git")

    versions = itertools.count(1)
    last = package(lab, size * 50)
    publish = case(f"publish {last} --index {index} --no-site")
    publish.prepare = lambda: package(lab, size * 50, f"1.{next(versions)}.0")
    withdrawn = f"{name_of(size + 2)}==1.0.0"
    yank = case(f"yank {withdrawn} --index {index}")
    yank.prepare = lambda: lab.hookpm("yank", withdrawn, "--index", index, "--undo")
    return {
        "`--help`": case("--help"),
        "`install`, all from the index, cold": cold("all", manifest, "install --yes"),
        "`install` one from the index, cold": cold(
            "one", registry, f"install acme/{name_of(7)} -y"
        ),
        "`install` one from the tags, cold": cold(
            "tag", f'registries.team.git = "{url}"\n', "install team/p -y"
        ),
        "`install`, nothing to do": case("install"),
        "`disable --dry-run`": case(f"disable {name_of(1)} --dry-run"),
        "`enable --report-only --dry-run`": case(f"enable {name_of(1)} --report-only --dry-run"),
        "`uninstall --dry-run`": case(f"uninstall {name_of(1)} --dry-run"),
        "`pin --dry-run`": case("pin --dry-run"),
        "`host add --dry-run`": case("host add claude --dry-run"),
        "`config`": case(f"config {name_of(1)}"),
        "`list`": case("list"),
        "`verify`": case("verify"),
        "`audit`": case("audit"),
        "`diff`, of everything": case("diff HEAD^"),
        "`update --dry-run`": case("update --dry-run"),
        "`outdated`": case("outdated"),
        "`search`, warm, a word that all have": case("search hook"),
        "`search`, warm, three words and a typo": case("search formt secret things"),
        "`browse`, warm": case("browse"),
        "`info`": case(f"info acme/{name_of(size + 1)}"),
        "`order`": case("order"),
        "`lint`": case("lint"),
        "`doctor`": case("doctor"),
        "`run`": case("run preToolUse --command ls"),
        "`publish` one": publish,
        "`yank`": yank,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root, contextlib.ExitStack() as stack:
        sizes = (100 // args.shrink, 1000 // args.shrink)
        small, large = (cases(Lab(Path(root, str(size))), stack, size) for size in sizes)
        measure([*small.values(), *large.values()], args.rounds)
    rows = [
        (
            label,
            case.median,
            large[label].median,
            f"{large[label].median.wall / case.median.wall:.1f}x",
        )
        for label, case in small.items()
    ]
    table(["Command", *(f"{n:,} installed, index of {n * 50:,}" for n in sizes), "Growth"], rows)


if __name__ == "__main__":
    main()

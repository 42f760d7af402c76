"""Compare what published packages do natively and through hookpm, on the real hosts. Linux only.

    python benchmarks/native.py CLONES [NAME...]

CLONES has a clone of each repository in native_packages.txt, in a folder named OWNER+REPO. The
hooks really run, from the listed commits, with a scratch HOME and no network. One scripted session
is played without the hooks, with the host's own loader, and through hookpm. The last two must
leave the same files and git status, take as many steps, and tell the model the same words.
"""

import argparse
import fcntl
import functools
import json
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import measure  # noqa: F401
from support import copilot, differential, programs
from support.agents import AGENTS
from support.private_etc import private_mounts

PACKAGES = Path(__file__).with_name("native_packages.txt")
_OFFLINE = "HOOKPM_BENCHMARK_OFFLINE"
# Many hooks act only in a project that has certain files.
PROJECT = {
    "notes.txt": "Notes.\n",
    "mix.exs": "",
    "api/package.json": "{}",
    "web/package.json": "{}",
    "graphify-out/graph.json": "{}",
    ".autoresearch/autoresearch.md": "A goal.\n",
    ".claude/pipeline-evaluators/style.md": "A rule.\n",
    ".claude/ralph-loop.local.md": "---\niteration: 1\nmax_iterations: 2\n"
    "completion_promise: null\n---\nPolish the notes.\n",
}
CALLS = [
    "git status --short",
    "command -v nc | grep -c -v '^/usr'; echo gh pr create pull/1",
    "chmod 777 notes.txt",
    "git reset --hard -q && touch was-reset",
    ("app.py", "import os  # TODO: use it\n"),
    ("keys.txt", "AKIA" + "Q" * 16 + "\n"),
    "git add keys.txt",
    "git commit -q --allow-empty -m Keys && touch was-committed",
]
# A host puts these around what a hook says. They depend on the form of the answer.
_FRAMING = re.compile(
    r'from command: "(?s:.*?(?:; \}|\.sh"))": |'  # Claude Code quotes the entry that blocks a stop.
    r"\S*/\S*|\[[^\]\n]*PLUGIN_ROOT[^\]\n]*\]:|No stderr output"
    r"|If nobody can be asked, [^.]*\."  # The runtime adds this to a question.
    r"|\b\w+(:\w+)? hook (success|additional context|error|feedback|blocking error)\b"
)


def words(effect: differential.Effect) -> set[str]:
    return set(re.findall(r"\b[A-Za-z]{3,}\b", _FRAMING.sub(" ", effect.told)))


def files(effect: differential.Effect) -> set[str]:
    return {re.sub(r"[0-9a-f-]{36}", "SESSION", name) for name in effect.files}


def lab_setup() -> dict[str, object]:
    return {"files": PROJECT, "path": [programs.program("node").parent]}


@functools.cache
def without_hooks(root: Path, host: str) -> differential.Effect:
    lab = differential.fresh_lab(root, **lab_setup())
    return differential.effect(lab, host, CALLS, flags=differential.FLAGS[host])


def compare(package: Path, root: Path) -> tuple[str, list[str], list[str]]:
    """Return what the hooks did natively, how hookpm differs, and what its install said."""
    host = "claude" if (package / "hooks" / "hooks.json").exists() else "copilot"
    setup = lab_setup()
    plain = unhooked = without_hooks(root, host)
    # Natively, the model is also told of the plugin's other parts.
    if host == "claude" and any(
        p.name in ("skills", "commands", "agents") for p in package.rglob("*")
    ):
        flags = (*differential.FLAGS[host], "--settings", json.dumps({"disableAllHooks": True}))
        unhooked = differential.natively(root, host, package, CALLS, setup=setup, flags=flags)
    native = differential.natively(root, host, package, CALLS, setup=setup)
    ours, said = differential.through_hookpm(root, host, package, CALLS, setup=setup)

    known = words(plain) | words(unhooked)
    changes = {
        "files": files(native) ^ files(plain),
        "words": words(native) - known,
        "steps": range(abs(native.requests - plain.requests)),
        "evaluations": range(native.evaluations - plain.evaluations),
    }
    differences = {
        "files": files(native) ^ files(ours),
        "words": (words(native) ^ words(ours)) - known,
        "steps": {native.requests} ^ {ours.requests},
        "evaluations": {native.evaluations} ^ {ours.evaluations},
    }
    warnings = (line for line in said.splitlines() if line.startswith("warning: "))
    return (
        ", ".join(f"{len(found)} {kind}" for kind, found in changes.items() if found),
        [f"{kind} {sorted(map(str, found))[:12]}" for kind, found in differences.items() if found],
        [line for line in warnings if "git ignores" not in line],
    )


def leave_network() -> None:
    """Restart this script in a network namespace that has only loopback."""
    if _OFFLINE not in os.environ:
        AGENTS["claude"].binary(), copilot.binary()  # This fetches them while it still can.
        argv = [*private_mounts(), "--net", sys.executable, *sys.argv]
        sys.exit(subprocess.run(argv, env={**os.environ, _OFFLINE: "1"}).returncode)
    set_flags, is_up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", is_up))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("names", nargs="*", help="Run only these packages.")
    arguments = parser.parse_args()
    leave_network()
    with tempfile.TemporaryDirectory() as scratch:
        run(arguments.clones, arguments.names, Path(scratch))


def run(clones: Path, names: list[str], scratch: Path) -> None:
    counts = {"same": 0, "idle": 0, "DIFFERENT": 0}
    for line in PACKAGES.read_text().splitlines()[1:]:
        repository, commit, folder = line.split()
        package = scratch / Path(repository, folder).name
        if names and package.name not in names:
            continue
        clone, tree = clones / repository.replace("/", "+"), f"{commit}:{folder.strip('.')}"
        archive = subprocess.check_output(["git", "-C", clone, "archive", tree])
        package.mkdir()
        subprocess.run(["tar", "-x", "-C", package], input=archive, check=True)
        manifest = package / ".claude-plugin" / "plugin.json"
        if (package / "hooks" / "hooks.json").exists() and not manifest.exists():
            manifest.parent.mkdir()  # This stands in for the plugin's marketplace entry.
            manifest.write_text(json.dumps({"name": package.name}))
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test")
        for command in (("init", "-q"), ("add", "-Af"), (*identity, "commit", "-qm", "Copy")):
            subprocess.run(["git", "-C", package, *command], check=True)
        try:
            did, differences, said = compare(package, scratch / "lab")
        except AssertionError as failure:  # The install or the session failed.
            did, differences, said = "failed", [str(failure)[-400:]], []
        result = "DIFFERENT" if differences else "same" if did else "idle"
        counts[result] += 1
        print(f"{result:10}{repository} {package.name} ({did or 'nothing made it act'})")
        print(*(f"    {text}\n" for text in (*differences, *said)), sep="", end="", flush=True)
    print(", ".join(f"{count} {result}" for result, count in counts.items()))


if __name__ == "__main__":
    main()

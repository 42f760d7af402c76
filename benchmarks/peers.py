"""Time hookpm and APM, with pre-commit and prek for reference, on the same local git remotes.

pip install apm-cli pre-commit prek    # into any environment
python benchmarks/peers.py --peers THAT/bin [--rounds 5] [--only hookpm]
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from measure import HOOKPM, Case, measure, table
from support.lab import Lab, write

TAG = "v1.0.0"
FLOOR = "import dataclasses, hashlib, json, tomllib, packaging.version, typer, yaml"
LABELS = (
    "Cold install, 1 package from git",
    "Cold install, 20 repositories",
    "Cold install, 100 packages of one repository",
    "Warm cache, manifest and lock only, 100",
    "Install with nothing to do, 100",
    "`verify`, 100",
    "`list`, 100",
)


class Package(NamedTuple):
    name: str
    url: str
    folder: str


class Tool(NamedTuple):
    manifest: Callable[[Sequence[Package]], dict[str, str]]
    install: str
    lock: str = ""  # The tools that have a lockfile also write the scripts into the project.
    frozen: str = ""
    verify: str = ""
    list: str = ""


def hookpm_manifest(packages: Sequence[Package]) -> dict[str, str]:
    lines = [
        f'{name} = {{ git = "{url}", rev = "{TAG}", subdirectory = "{folder or "."}" }}\n'
        for name, url, folder in packages
    ]
    return {"hookpm.toml": "[hooks]\n" + "".join(lines)}


def apm_manifest(packages: Sequence[Package]) -> dict[str, str]:
    wanted = [
        {"git": p.url, "ref": TAG, **({"path": p.folder} if p.folder else {})} for p in packages
    ]
    about = {"name": "bench", "version": "1.0.0", "targets": ["copilot"]}
    return {"apm.yml": json.dumps({**about, "dependencies": {"apm": wanted}})}


def pre_commit_manifest(packages: Sequence[Package]) -> dict[str, str]:
    repos = [
        {"repo": url, "rev": TAG, "hooks": [{"id": p.name} for p in packages if p.url == url]}
        for url in dict.fromkeys(package.url for package in packages)
    ]
    return {".pre-commit-config.yaml": json.dumps({"repos": repos})}


TOOLS = {
    "hookpm": Tool(hookpm_manifest, "install --yes", "hookpm.lock", "--locked", "verify", "list"),
    "apm": Tool(
        apm_manifest, "install", "apm.lock.yaml", "--frozen", "audit --ci --no-policy", "deps list"
    ),
    "pre-commit": Tool(pre_commit_manifest, "install-hooks"),
    "prek": Tool(pre_commit_manifest, "prepare-hooks", list="list"),
}


def publish(lab: Lab, remote: str, folders: dict[str, str]) -> list[Package]:
    """APM packages of one hook and a 1 kB script, which all four tools install as they are."""
    hook = {"type": "command", "bash": "${PLUGIN_ROOT}/scripts/run.sh", "timeoutSec": 5}
    files, declared = {}, []
    for name, folder in folders.items():
        prefix = f"{folder}/" if folder else ""
        filler = "".join(f"# {name} filler line {number:02}\n" for number in range(40))
        files[f"{prefix}apm.yml"] = f"name: {name}\nversion: 1.0.0\ndescription: Benchmark hook\n"
        files[f"{prefix}.apm/hooks/hooks.json"] = json.dumps(
            {"version": 1, "hooks": {"preToolUse": [hook]}}
        )
        files[f"{prefix}scripts/run.sh"] = f"#!/bin/sh\n{filler}exit 0\n"
        declared.append(
            {"id": name, "name": name, "entry": f"{prefix}scripts/run.sh", "language": "script"}
        )
    url = lab.push(
        f"acme/{remote}.git", {**files, ".pre-commit-hooks.yaml": json.dumps(declared)}, TAG
    )
    lab.git("config", "uploadpack.allowFilter", "true", cwd=lab.remotes / f"acme/{remote}.git")
    return [Package(name, url, folder) for name, folder in folders.items()]


def cases(
    lab: Lab, name: str, program: str, sets: Sequence[Sequence[Package]]
) -> Iterator[Case | None]:
    """One case for each of LABELS, or None where the tool has no such command."""
    tool = TOOLS[name]

    def environment(label: str) -> dict[str, str]:
        home = lab.root / f"{name}-{label}-home"
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(lab.home, home)
        return {**lab.env, "HOME": str(home), "APM_E2E_TESTS": "1"}  # no daily update check

    def in_new_project(
        label: str, command: str, files: dict[str, str], count: int, env: dict[str, str] | None
    ) -> Case:
        project = lab.root / f"{name}-{label}"

        def prepare() -> None:
            shutil.rmtree(project, ignore_errors=True)
            lab.commit(write(lab.new_repo(project.name), files))
            if env is None:
                environment(label)

        def check() -> None:
            installed = [*project.glob(".github/**/run.sh"), *project.glob(".github/**/*.steps")]
            assert not tool.lock or len(installed) == count

        return Case([program, *command.split()], project, env or environment(label), prepare, check)

    for number, packages in enumerate(sets):
        yield in_new_project(
            f"cold{number}", tool.install, tool.manifest(packages), len(packages), None
        )
    files, count, warm = tool.manifest(sets[-1]), len(sets[-1]), environment("warm")
    installed = in_new_project("installed", tool.install, files, count, warm)
    installed.run()
    if tool.lock:
        files = {**files, tool.lock: (installed.cwd / tool.lock).read_text()}
    yield in_new_project("clone", f"{tool.install} {tool.frozen}", files, count, warm)
    for command in (tool.install, tool.verify, tool.list):
        yield Case([program, *command.split()], installed.cwd, warm) if command else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="the folder with apm, pre-commit and prek (default: PATH)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=TOOLS, default=list(TOOLS))
    args = parser.parse_args()
    programs = {
        name: HOOKPM if name == "hookpm" else shutil.which(name, path=args.peers)
        for name in args.only
    }
    with tempfile.TemporaryDirectory() as root:
        lab = Lab(root)
        monorepo = publish(lab, "mono", {f"hook{n:03}": f"packages/hook{n:03}" for n in range(100)})
        separate = [publish(lab, f"solo{n:02}", {f"solo{n:02}": ""})[0] for n in range(20)]
        columns = {}
        for name, program in programs.items():
            if program is None:
                parser.error(f"{name} is not installed")
            columns[name] = list(
                cases(lab, name, str(Path(program).absolute()), [monorepo[:1], separate, monorepo])
            )
        floor = Case([sys.executable, "-c", FLOOR], lab.root, lab.env)
        timed = [case for column in columns.values() for case in column if case]
        measure([*timed, floor], args.rounds)
    rows = []
    for number, label in enumerate(LABELS):
        found = {name: case.median for name, column in columns.items() if (case := column[number])}
        both = "apm" in found and "hookpm" in found
        ratio = f"{found['apm'].wall / found['hookpm'].wall:.1f}x" if both else "-"
        rows.append([label, *(found.get(name, "-") for name in columns), ratio])
    table(["Case", *columns, "APM ÷ hookpm"], rows)
    print(f"\nPython with hookpm's libraries, and none of hookpm: {floor.median}")


if __name__ == "__main__":
    main()

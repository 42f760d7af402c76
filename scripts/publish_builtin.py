"""Publishes the runtime and the built-in packages to the index that ships in the wheel.

Run it after any edit to them, and before `hookpm test`, which takes the runtime and other
dependencies from that index. A committed version never changes, so raise the version first.
Until it is committed, each run replaces it.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hookpm.hosts.launcher import CAPABILITIES
from hookpm.install import runtime_support
from hookpm.sources.index import layout
from hookpm.system import git

PROJECT = Path(__file__).parents[1]
RUNTIME = PROJECT / "src" / "hookpm_runtime"
PACKAGES = PROJECT / "registry-index" / "packages"
INDEX = PROJECT / "registry-index" / "index"


def committed_files() -> list[str]:
    """Return the index's files in git's HEAD. There are none outside a clone."""
    try:
        return git.names(INDEX, "ls-tree", "-r", "--name-only", "HEAD")
    except git.GitError:
        return []


def remove_uncommitted_versions(committed: set[str]) -> None:
    for file in INDEX.glob("packages/*/*.jsonl"):
        kept = []
        for entry in layout.read_entries(file.read_bytes(), str(file)):
            archive = layout.archive_path(file.stem, entry.version)
            if archive in committed:
                kept.append(entry)
            else:
                (INDEX / archive).unlink(missing_ok=True)
        if kept:
            file.write_bytes(layout.write_entries(kept))
        else:
            file.unlink()
    (INDEX / layout.CATALOGUE).unlink(missing_ok=True)  # `publish` rebuilds it.


def publish() -> int:
    folders = [RUNTIME, *sorted(PACKAGES.glob("*/"))]
    command = [sys.executable, "-m", "hookpm", "publish", *map(str, folders)]
    command += ["--sample", "cases.toml"]  # The guards' cases hold made-up tokens.
    # The cases take minutes, and need the runtime that this run publishes. The tests run them.
    return subprocess.call([*command, "--index", str(INDEX), "--no-site", "--no-check"])


def main() -> int:
    (RUNTIME / CAPABILITIES).write_bytes(runtime_support.declaration())
    committed = committed_files()
    if not committed:  # Without git, any of the versions may have been released.
        return publish()

    code = 1
    with tempfile.TemporaryDirectory() as folder:
        backup = shutil.copytree(INDEX, Path(folder, "index"))
        try:
            remove_uncommitted_versions(set(committed))
            code = publish()
        finally:
            if code:
                shutil.copytree(backup, INDEX, dirs_exist_ok=True)
    return code


if __name__ == "__main__":
    sys.exit(main())

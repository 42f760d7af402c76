"""Outside programs: absent ones skip a test, and fail it under CI=true."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

PROJECT = Path(__file__).parents[2]
DOWNLOADS = Path(os.environ.get("HOOKPM_TEST_TOOLS", Path(tempfile.gettempdir(), "hookpm-tools")))
if DOWNLOADS.exists() and not os.access(DOWNLOADS, os.W_OK):  # another user ran the tests here
    DOWNLOADS = DOWNLOADS.with_name(f"{DOWNLOADS.name}-{os.getuid()}")


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    search = os.pathsep.join([str(DOWNLOADS / "conda" / "bin"), os.environ["PATH"], "/usr/sbin"])
    return Path(shutil.which(name, path=search) or missing(f"{name} is not installed"))


@functools.cache
def npm_package(name, version):
    """Fetch a pinned package once; return its node_modules folder."""
    folder = DOWNLOADS / f"{name.replace('/', '+')}@{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            flags = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder]
            command = [program("npm"), "install", *flags, f"{name}@{version}"]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                missing(f"npm could not fetch {name}@{version}: {done.stderr[-300:]}")
            (folder / "complete").touch()
    return folder / "node_modules"


def shared(path):
    """Other people's test files, which are kept beside the project."""
    found = PROJECT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"../shared/{path} is absent")
    return found

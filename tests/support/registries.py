"""Fixtures for tests of registries: an index, a way to publish to it, and signing keys."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from hookpm.sources.fetch import Sources
from support.lab import shell_package, write
from support.programs import program


def resign(index, key, **changes):
    """Sign an index's root again with other values. None removes a key."""
    file = index / "signed/root"
    root = json.loads(file.read_bytes().partition(b"\n")[0]) | changes
    root = {name: value for name, value in root.items() if value is not None}
    message = json.dumps(root).encode() + b"\n"
    command = [program("ssh-keygen"), "-Y", "sign", "-n", "hookpm-index", "-f", key]
    signature = subprocess.run(command, input=message, capture_output=True, check=True).stdout
    file.write_bytes(message + signature)


@pytest.fixture
def sources(lab):
    """Open `Sources` in this process, with the lab's environment and nothing else."""

    def opened(*registries, offline=False):
        return Sources(lab.repo, {r.name: r for r in registries}, offline=offline)

    with mock.patch.dict(os.environ, lab.env, clear=True):
        yield opened


@pytest.fixture
def index(lab):
    return lab.root / "index"


@pytest.fixture
def publish(lab, index):
    """Publish a one-hook package with the real command."""

    def run(name, version="1.0.0", *flags, code=0, env=None, **package):
        package.setdefault("script", f"echo {name} {version}")
        folder = write(lab.root / "work" / name, shell_package(name, version, **package))
        command = ("publish", folder, "--index", index, "--no-site", *flags)
        return lab.hookpm(*command, code=code, env=env)

    return run


@pytest.fixture
def new_key(lab):
    """Make a key pair; return the private key's path. The public key is beside it."""

    def make(name="key"):
        lab.run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", lab.root / name)
        return lab.root / name

    return make


@pytest.fixture
def teammate(lab):
    """Make a repository with only the manifest and the lock."""

    def clone(name="teammate"):
        repo = lab.new_repo(name)
        for file in ("hookpm.toml", "hookpm.lock"):
            shutil.copy(lab.repo / file, repo)
        return repo

    return clone

"""An /etc of the lab's own, for policy files. The machine's real one is never written."""

import functools
import os
import subprocess

import pytest

from support.lab import HOOKPM, write
from support.programs import missing, program

# Inside a new mount namespace, lay the lab's folder over /etc and run the command.
OVERLAY = (
    'mount -t overlay etc -o "lowerdir=/etc,upperdir=$1,workdir=$2" /etc && shift 2 && exec "$@"'
)

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root sees / as root's in a mount")


@functools.cache
def private_mounts():
    command = [program("unshare"), "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        missing("this machine does not allow a private mount")
    return command


class PrivateEtc:
    """`folder` holds what commands run under `prefix` see in, and write to, /etc.

    It can stand for the lab where an agent is driven.
    """

    def __init__(self, lab):
        self.lab = lab
        self.home, self.repo, self.env = lab.home, lab.repo, lab.env
        self.folder, work = lab.root / "etc", lab.root / "etc-work"
        self.folder.mkdir()
        self.folder.chmod(0o755)
        work.mkdir()
        self.prefix = (*private_mounts(), "sh", "-c", OVERLAY, "sh", self.folder, work)
        if lab.run(*self.prefix, "true", code=None).returncode:
            missing("this machine cannot lay an overlay over /etc")

    def write(self, files):
        """Write {path below /etc: text}, writable by root alone."""
        write(self.folder, files)
        for name in files:
            path = self.folder / name
            for part in (path, *path.parents[: name.count("/")]):
                part.chmod(part.stat().st_mode & 0o755 | 0o044)

    def run(self, *argv, **options):
        return self.lab.run(*self.prefix, *argv, **options)

    def hookpm(self, *args, **options):
        done = self.run(*HOOKPM, *args, **options)
        assert "Traceback (most recent" not in done.stderr, done.stderr
        return done

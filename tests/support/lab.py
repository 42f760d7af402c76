"""A scratch machine: its own HOME, a clean environment and a git repository."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import textwrap
import tomllib
from pathlib import Path

from support import fork_server

HOOKPM = [sys.executable, "-m", "hookpm"]
GIT_URL = "https://git.example.test/"  # rewritten to the lab's `remotes` folder


def write(folder, files):
    """Write {path: text or bytes}. Text is dedented; a script with a #! line is executable."""
    for name, content in files.items():
        data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip().encode()
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
    return folder


def snapshot(folder):
    """Every file and folder outside .git, with its bytes and executable bit."""
    return {
        path.relative_to(folder).as_posix(): (
            (path.read_bytes(), bool(path.stat().st_mode & 0o100)) if path.is_file() else None
        )
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts
    }


def archived(name, repo, vendor=".github/hookpm"):
    """The files in a package's installed archive, each with its bytes and executable bit."""
    with tarfile.open(repo / vendor / f"{name}.tar.gz") as tar:
        members = [member for member in tar if member.name != ".hookpm-files"]
        return {m.name: (tar.extractfile(m).read(), bool(m.mode & 0o100)) for m in members}


def locked(lab):
    """The locked version of each package but the runtime."""
    blocks = tomllib.loads((lab.repo / "hookpm.lock").read_text()).get("package", [])
    return {b["name"]: b["version"] for b in blocks if b["name"] != "hookpm-runtime"}


def shell_package(name, version="1.0.0", script="exit 0", event="preToolUse", hook="", extra=""):
    """The files of a package with one command hook. `hook` and `extra` are more TOML."""
    return {
        "hook.toml": f'[package]\nname = "{name}"\nversion = "{version}"\n{extra}\n'
        f'[[hooks]]\nid = "main"\nevent = "{event}"\n'
        f"bash = 'bash \"${{PLUGIN_ROOT}}/run.sh\"'\n{hook}\n",
        "run.sh": f"#!/bin/bash\n{script}\n",
    }


def _checked(done, code):
    assert code in (None, done.returncode), (
        f"{done.args}: {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


class Lab:
    def __init__(self, root):
        self.root = Path(root)
        self.home = self.root / "home"
        self.remotes = self.root / "remotes"
        folders = [
            Path(sys.executable).parent,
            Path(shutil.which("git")).parent,
            "/usr/bin",
            "/bin",
        ]
        self.env = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._plain_variables = set(self.env)
        config = f"""
            [user]
            name = Test
            email = test@example.test
            [init]
            defaultBranch = main
            [url "{self.remotes.as_uri()}/"]
            insteadOf = {GIT_URL}
        """
        write(self.home, {".gitconfig": config})
        self.repo = self.new_repo("repo")

    def run(self, *argv, cwd=None, env=None, stdin="", code=0):
        """Run a program and check its exit code, unless `code` is None."""
        return self._run(argv, cwd, env, code, input=stdin)

    def run_in_terminal(self, *argv, typed="y", cwd=None, env=None, code=0):
        """As `run`, with a terminal on stdin whose user types one line."""
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(f"{typed}\n".encode())
            return self._run(argv, cwd, env, code, stdin=stdin)

    def _run(self, argv, cwd, env, code, **source):
        done = subprocess.run(
            [str(arg) for arg in argv],
            cwd=cwd or self.repo,
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=fork_server.TIMEOUT,
            **source,
        )
        return _checked(done, code)

    def hookpm(self, *args, cwd=None, env=None, stdin="", code=0):
        # Some variables, such as the locale, count only when Python starts.
        can_fork = sys.platform == "linux" and not env and self.env.keys() == self._plain_variables
        words, cwd = [str(arg) for arg in args], cwd or self.repo
        if can_fork and (done := fork_server.run(words, cwd, self.env, stdin)):
            _checked(done, code)
        else:
            done = self.run(*HOOKPM, *args, cwd=cwd, env=env, stdin=stdin, code=code)
        for crash in ("Traceback (most recent", "failed unexpectedly"):
            assert crash not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.hookpm(*args, "--json", **options).stdout)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def new_repo(self, name):
        self.git("init", "-q", self.root / name, cwd=self.root)
        return self.root / name

    def commit(self, cwd=None):
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", "Change", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def push(self, name, files, tag=None):
        """Commit files to the remote `name`, moving `tag` there; return the remote's URL."""
        remote = self.remotes / name
        if not remote.exists():
            self.new_repo(f"remotes/{name}")
        self.commit(write(remote, files))
        if tag:
            self.git("tag", "-f", tag, cwd=remote)
        return GIT_URL + name

    def install_local(self, name, files, *flags):
        """Write a package under tools/ and install it from there."""
        write(self.repo / "tools" / name, files)
        return self.hookpm("install", f"./tools/{name}", "--yes", *flags)

    def install_outside(self, name, files, *flags):
        """Write a package beside the repository and install it, which makes an archive of it."""
        write(self.root / "outside" / name, files)
        return self.hookpm("install", self.root / "outside" / name, "--yes", *flags)

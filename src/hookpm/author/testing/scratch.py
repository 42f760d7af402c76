"""Temporary homes and repositories, so that a hook under test touches none of the user's files."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookpm.author.testing.gather import Suite
from hookpm.errors import HookpmError
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.install.plan import Plan
from hookpm.model import File, Manifest, Requirement, Step
from hookpm.packages.cases import Case
from hookpm.project import lock, order, scopes
from hookpm.project.disk import Disk
from hookpm.project.installed import Project
from hookpm.system import git
from hookpm.system.files import write_folder
from hookpm.system.tables import MAX_DOCUMENT_BYTES

# Only these variables are inherited, so that the user's tokens do not reach a hook under test.
_INHERITED = ("LANG", "LC_ALL", "SYSTEMROOT", "COMSPEC", "PATHEXT", "WINDIR", "LD_LIBRARY_PATH")
_GIT_CONFIG = b"[user]\nname = hookpm test\nemail = test@example.invalid\n"


def _environment(home: Path) -> dict[str, str]:
    # hookpm's own Python goes first, because a version manager's shim would fail in a new home.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PATH": path,
        "GIT_CONFIG_NOSYSTEM": "1",
    }


class ScratchEnvironment(Environment):
    """A machine that sees only its own folder, so the real machine's policy hooks do not run."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "project")
        self.folder = folder
        self.home = folder / "home"
        self.variables = {
            **_environment(self.home),
            "TMPDIR": str(self.home),
            "TEMP": str(self.home),
            # All cases share one cache, for speed.
            "XDG_CACHE_HOME": str(folder.parent / "cache"),
        }

    def read(self, path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes | None:
        return super().read(path, limit) if path.is_relative_to(self.folder) else None

    def registry_values(self, key: str, name: str) -> list[tuple[str, str]]:
        return []


class ScratchProject:
    """A temporary repository with the package installed. It runs one case at a time."""

    def __init__(self, workspace: Path, suite: Suite, names: Sequence[str]) -> None:
        self.suite = suite
        self.names = names
        self.empty_git_folder = workspace / "project" / ".git"
        self.folder = Path(tempfile.mkdtemp(dir=workspace))
        self.project = self.folder / "project"
        shutil.copytree(self.empty_git_folder, self.project / ".git")
        self.scope = scopes.repository(self.project)
        self._plans: dict[str, Plan] = {}  # By config, since most cases share one.

    def steps(self, config: Mapping[str, Any]) -> list[Step]:
        """Return the hooks to run. `url` hooks are left out, so that a test sends no request."""
        steps = order.steps(self._manifest(config), self.suite.packages)
        return [step for step in steps if not step.hook.url]

    def _plan(self, config: Mapping[str, Any]) -> Plan:
        if (key := repr(config)) not in self._plans:
            suite, manifest = self.suite, self._manifest(config)
            empty = Project(self.scope, Disk({}, {}), manifest, {})
            self._plans[key] = Plan(
                empty,
                manifest,
                suite.lock,
                suite.trees,
                suite.packages,
                self.steps(config),
                lock.dump(suite.lock),
            )
        return self._plans[key]

    def _manifest(self, config: Mapping[str, Any]) -> Manifest:
        manifest, name = self.suite.manifest, self.suite.name
        configured = {name: Requirement(name, config=config)} if config else {}
        return replace(manifest, hosts=tuple(self.names), hooks={**manifest.hooks, **configured})

    def reset(self, host: str, case: Case) -> ScratchEnvironment:
        """Recreate the project with only the installation and the case's files, and a new home."""
        scope = self.scope
        plan = self._plan(case.config)
        for name in ("home", "project"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        write_folder(scope.vendor, plan.vendor_files)
        shutil.copytree(self.empty_git_folder, self.project / ".git", dirs_exist_ok=True)

        path = HOSTS[host].hook_file(scope).relative_to(self.project).as_posix()
        excluded = (
            f"/{path}\n/{scope.lock.name}\n/{scope.vendor.relative_to(self.project).as_posix()}\n"
        )
        files = {
            name: File(text.encode(), text.startswith("#!")) for name, text in case.files.items()
        }
        files[path] = File(plan.host_file(HOSTS[host], None) or b"{}")
        files[scope.lock.name] = File(plan.lock_file)
        write_folder(self.project, {**files, ".git/info/exclude": File(excluded.encode())})
        write_folder(self.folder / "home", {".gitconfig": File(_GIT_CONFIG)})
        return ScratchEnvironment(self.folder)


@contextmanager
def workspace() -> Iterator[Path]:
    """Yield a temporary folder with an empty repository in `project`.

    The folder's name contains a space, to catch hooks that do not quote their paths.
    """
    with tempfile.TemporaryDirectory(prefix="hookpm test ", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        options = ["--quiet", "--template=", "--initial-branch=main"]
        try:
            git.output(folder, "init", *options, "project", environment=_environment(folder))
        except git.GitError as error:
            message = f"git could not create a repository: {error.reason}"
            raise HookpmError(message, "Use git 2.28 or later.") from None
        yield folder

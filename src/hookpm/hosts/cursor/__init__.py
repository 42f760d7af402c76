"""Cursor, going by its documentation."""

import os
import shlex
from pathlib import Path

from hookpm.hosts import launch
from hookpm.hosts.shared import SharedHost
from hookpm.model import RUNTIME, Scope


class Cursor(SharedHost):
    def command(self, key: str, scope: Scope, closed: bool) -> str:
        """One plain command: Cursor joins the payload to it, as a here-document or by a pipe."""
        start = scope.home if scope.kind == "repository" else self.file(scope).parent.resolve()
        run = Path(os.path.relpath(scope.vendor / RUNTIME / "run.py", start)).as_posix()
        return f"python3 {launch.FLAGS} -X {launch.TAG} {shlex.quote(run)} {self.name} {key}"


HOST = Cursor(
    name="cursor",
    folder=".cursor",
    file_name="hooks.json",
    policy_files={
        "linux": ("/etc/cursor/hooks.json",),
        "darwin": ("/Library/Application Support/Cursor/hooks.json",),
        "win32": ("C:/ProgramData/Cursor/hooks.json",),
    },
    signs=(".cursor", ".cursorrules"),
    first_steps={
        "repository": "Restart Cursor, and trust the workspace.",
        "user": "Restart Cursor.",
    },
    fail_closed={"failClosed": True},
    grouped=False,
    version=1,
)

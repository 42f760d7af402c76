"""Finds the scopes whose manifest asks for something that is not installed yet."""

from collections.abc import Iterator
from pathlib import Path

from hookpm.errors import HookpmError, command_line, render_hint
from hookpm.install import verify
from hookpm.project import scopes
from hookpm.project.installed import label
from hookpm.system import git

# These problems of `verify` follow from an edit to the manifest.
_CODES = ("stale-lock", "changed", "missing", "extra")


def pending_changes(start: Path) -> Iterator[str]:
    """Yield a warning for the repository and for the user, if their hooks lag their manifest."""
    root = git.find_root(start)
    for scope in [scopes.repository_at(root), scopes.user()] if root else [scopes.user()]:
        if not scope.manifest.is_file():
            continue
        try:
            problems = verify.verify(scope)
        except HookpmError as error:
            remedy = render_hint(error.hint, scope.kind)
            yield f"{error.message} {remedy} Until then, the hooks run as they were installed."
            continue
        if any(problem.code in _CODES for problem in problems):
            yield (
                f"{label(scope, scope.manifest)} differs from what is installed, and the installed "
                f"hooks are what runs. To apply it, run `{command_line('install', scope.kind)}`."
            )

"""The details of one release that `info` and its web page show."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hookpm.diagnose.lint.package import lint_package
from hookpm.model import Hook, Package, Problem, Release, Tree
from hookpm.packages import powers, running, trees
from hookpm.packages.foreign.differences import differences
from hookpm.packages.listing import Support, host_support
from hookpm.sources.dependencies import Found

MAX_README_BYTES = 128 * 2**10
MARKDOWN = {"html": False, "maxNesting": 20}  # These are options for markdown-it.
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_TITLE = re.compile(r"\A\s*# .*\n")


@dataclass(frozen=True)
class Details:
    package: Package
    tree: Tree
    release: Release
    releases: Sequence[Release]  # All releases of the package, newest first.
    dependencies: Mapping[str, Found]  # These include the indirect ones.

    @property
    def powers(self) -> list[str]:
        found = powers.powers(self.package, self.tree)
        for dependency in self.dependencies.values():
            found += powers.powers(dependency.package)
        return list(dict.fromkeys(found))

    @property
    def total_bytes(self) -> int:
        return trees.total_bytes(self.tree)

    @property
    def ignored(self) -> Sequence[str]:
        """What was left out of a folder because git ignores it."""
        return trees.ignored(self.tree)

    @property
    def hosts(self) -> dict[str, Support]:
        return host_support(self.package, [found.package for found in self.dependencies.values()])

    @property
    def caveats(self) -> list[str]:
        caveats = [support.caveat for support in self.hosts.values() if support.caveat]
        return caveats + differences(self.package, self.tree, list(self.hosts))

    @property
    def scripts(self) -> list[str]:
        """The files that the hooks start, then those that they may lead to."""
        return running.scripts(self.package, self.tree)

    @property
    def problems(self) -> list[Problem]:
        """The lint errors and warnings, which the review before an install would show too."""
        found = lint_package(self.tree, self.package, self.package.name)
        return [problem for problem in found if problem.severity != "note"]

    @property
    def readme(self) -> str:
        """The README without its front matter and title, which repeat what is shown above it."""
        files = (file.data for path, file in self.tree.items() if path.lower() == "readme.md")
        data = next(files, b"")
        text = data[:MAX_README_BYTES].decode("utf-8-sig", "replace")
        if len(data) > MAX_README_BYTES:
            text += f"\n\n(Truncated at {MAX_README_BYTES >> 10} KiB.)"
        return _TITLE.sub("", _FRONT_MATTER.sub("", text)).strip("\n")


def trigger(hook: Hook) -> str:
    """Return a line that says when a hook runs."""
    return f"{powers.when(hook)}, {hook.stage} stage, timeout {hook.timeout:g} s"


def actions(hook: Hook) -> list[tuple[str, str]]:
    """Return exactly what a hook runs, with its variables and headers, as labelled lines."""
    kinds = ("handler", "bash", "powershell", "url", "prompt")
    return [
        *((kind, text) for kind in kinds if (text := getattr(hook, kind))),
        *((key, str(value)) for key, value in hook.claude_entry.items()),
        *(("env", f"{name}={value}") for name, value in hook.env.items()),
        *(("header", f"{name}: {value}") for name, value in hook.headers.items()),
    ]


def day(published: float | None) -> str:
    """Return a Unix time as a UTC date, or "" if it is unknown or invalid."""
    try:
        return time.strftime("%Y-%m-%d", time.gmtime(published)) if published else ""
    except (OverflowError, OSError, ValueError):
        return ""

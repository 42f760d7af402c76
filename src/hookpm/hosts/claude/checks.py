"""Claude Code's pitfalls."""

from collections.abc import Iterator, Sequence

from hookpm.hosts.checks import Checks
from hookpm.hosts.claude.syntax import SYNTAX
from hookpm.hosts.values import Loaded, Machine
from hookpm.model import Problem


class Claude(Checks):
    name = "claude"
    syntax = SYNTAX
    own_files = (
        ".claude/settings.json",
        ".claude/settings.local.json",
        "claude-code/managed-settings.json",
        "claude-code/managed-settings.d/*.json",
    )
    project_folder = "${CLAUDE_PROJECT_DIR}"
    variables = frozenset({"CLAUDE_PROJECT_DIR"})

    def obstacles(self, machine: Machine, files: Sequence[Loaded]) -> Iterator[Problem]:
        return self.lost_in_subfolder(machine, files)


CHECKS = Claude()

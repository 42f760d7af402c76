"""Gemini CLI's pitfalls."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hookpm.hosts.checks import Checks
from hookpm.hosts.gemini import HOST
from hookpm.hosts.gemini.syntax import SYNTAX
from hookpm.hosts.rules import settings
from hookpm.hosts.values import Loaded, Machine
from hookpm.model import Problem


class Gemini(Checks):
    name = "gemini"
    syntax = SYNTAX
    own_files = (".gemini/settings.json", "gemini-cli/settings.json")
    project_folder = "${GEMINI_PROJECT_DIR}"
    variables = pasted = frozenset({"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"})

    def obstacles(self, machine: Machine, files: Sequence[Loaded]) -> Iterator[Problem]:
        yield from self.lost_in_subfolder(machine, files)
        local = [file.parsed.file for file in files if file.scope == "repository"]
        if local and not _is_trusted(machine):
            yield Problem(
                "warning",
                "untrusted-folder",
                local[0],
                "Gemini CLI does not trust this folder; even --skip-trust leaves its hooks out.",
                "Start gemini here and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
            )


def _is_trusted(machine: Machine) -> bool:
    if machine.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    record = HOST.folder_of_user(machine.home, machine.env) / "trustedFolders.json"
    rules = [
        (len(folder), level != "DO_NOT_TRUST")
        for folder, level in settings(machine, record).items()
        if machine.root.is_relative_to(Path(folder).parent if level == "TRUST_PARENT" else folder)
    ]
    return max(rules, default=(0, False))[1]  # the most specific rule decides


CHECKS = Gemini()

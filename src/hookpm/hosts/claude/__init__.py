"""Claude Code. Copilot and Cursor read its settings too; the runtime keeps them to one run."""

from collections.abc import Sequence

from hookpm.hosts.shared import SharedHost
from hookpm.model import Step

_POLICY_FOLDERS = {
    "linux": "/etc/claude-code",
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


class Claude(SharedHost):
    def caveat(self, steps: Sequence[Step]) -> str | None:
        ids = [s.id for s in steps if (s.hook.event, s.hook.stage) == ("postToolUse", "rewrite")]
        if not ids:
            return None
        return (
            f"On Claude Code, {', '.join(ids)} cannot rewrite the output of a command that fails."
        )


HOST = Claude(
    name="claude",
    folder=".claude",
    file_name="settings.json",
    user_folder=("CLAUDE_CONFIG_DIR", ""),
    policy_files={
        platform: (f"{folder}/managed-settings.json", f"{folder}/managed-settings.d/*.json")
        for platform, folder in _POLICY_FOLDERS.items()
    },
    signs=(".claude", "CLAUDE.md"),
    first_steps={
        "repository": "Restart Claude Code at the repository's root, and trust the folder.",
        "user": "Restart Claude Code.",
    },
    project_variable="CLAUDE_PROJECT_DIR",
    fail_closed={"onFailure": "block"},
    entry_keys={"type": "command"},
    # The matcher of the first tells the host what to watch; the others answer with form data.
    unsupported=("fileChanged", "elicitation", "elicitationResult"),
)

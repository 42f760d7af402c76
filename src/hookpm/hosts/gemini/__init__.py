"""Gemini CLI. It has no fail-closed switch: the entry itself turns a failure into a deny."""

from hookpm.hosts.shared import SharedHost

HOST = SharedHost(
    name="gemini",
    folder=".gemini",
    file_name="settings.json",
    user_folder=("GEMINI_CLI_HOME", ".gemini"),
    policy_files={
        "linux": ("/etc/gemini-cli/settings.json",),
        "darwin": ("/Library/Application Support/GeminiCli/settings.json",),
        "win32": ("C:/ProgramData/gemini-cli/settings.json",),
    },
    signs=(".gemini", "GEMINI.md"),
    first_steps={
        "repository": "Restart Gemini CLI at the repository's root, and trust the folder.",
        "user": "Restart Gemini CLI.",
    },
    timeout_unit=1000,
    entry_keys={"name": "hookpm", "type": "command"},
)

"""Keep an agent from running the commands with which a user loosens a guard.

An agent could unset these variables. This is a second check behind the guards, and not a sandbox.
"""

import os
import sys

from hookpm.errors import HookpmError

# Each host sets one of these in its agent's shell, which may well be a real terminal. CLAUDECODE is
# not listed, because Claude Code's editor extensions also set it in the user's own terminals.
AGENT_VARIABLES = (
    *("COPILOT_CLI", "COPILOT_AGENT", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT"),
    *("CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT"),
)
_HINT = "The user must run it in a terminal of their own, outside the agent."


def refuse_agent(what: str) -> None:
    """Raise if this process was started from an agent's shell. `what` is a command or an option."""
    for name in AGENT_VARIABLES:
        if os.environ.get(name):
            raise HookpmError(
                f"{what} cannot be used from an agent's shell ({name} is set).", _HINT
            )


def require_user(what: str) -> None:
    """Raise unless a user has typed the command into a terminal of their own."""
    refuse_agent(what)
    if not sys.stdin.isatty():
        raise HookpmError(f"{what} requires a terminal, but stdin is not one.", _HINT)

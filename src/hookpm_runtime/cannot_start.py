"""Says why the runtime cannot start. This file must run on any version of Python."""

import json
import sys

BEFORE_TOOL = ("preToolUse", "PreToolUse", "BeforeTool")


def give_up(why, steps):  # type: (str, list[dict[str, str]] | None) -> None
    """Deny a tool call that a guard may have to check. `steps` is None if they are unknown."""
    message = "hookpm cannot run: " + why
    sys.stderr.write(message + "\n")
    if not set(sys.argv[2:3]).intersection(BEFORE_TOOL):
        sys.exit(1)
    if steps is not None and not any(
        (step["event"], step["stage"]) == ("preToolUse", "guard") for step in steps
    ):
        print(json.dumps({"permission": "allow"}) if sys.argv[1] == "cursor" else "{}")
        sys.exit(0)
    # Every host takes exit code 2 for a deny. Copilot gives the reason from here, the rest stderr.
    print(json.dumps({"permissionDecision": "deny", "permissionDecisionReason": message}))
    sys.exit(2)

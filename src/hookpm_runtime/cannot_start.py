"""Says why the runtime cannot run. This file must work on any Python 3, with no other of ours."""

import json
import os
import sys

GATES = ("preToolUse", "PreToolUse", "BeforeTool", "permissionRequest", "PermissionRequest")


def cause(vendor: str, error: Exception) -> str:
    if sys.version_info < (3, 9):  # noqa: UP036
        found = sys.executable + " is " + sys.version.split()[0]
        return "it needs Python 3.9 or later, and " + found + "."
    damaged = "its files in " + vendor + " are damaged (" + repr(error)[:200] + ")."
    return damaged + " Run `hookpm verify`."


def is_guarded(vendor: str, key: str, ids: "list[str]") -> bool:
    """Whether a guard may have to check this tool call."""
    event = "permissionRequest" if key.endswith("Request") else "preToolUse"
    try:
        with open(os.path.join(vendor, "steps.json"), encoding="utf-8-sig") as file:
            steps = [step for step in json.load(file)["steps"] if not ids or step["id"] in ids]
        return any((step["event"], step["stage"]) == (event, "guard") for step in steps)
    except Exception:
        return True


def give_up(vendor: str, error: Exception, host: str = "", key: str = "", *ids: str) -> None:
    message = "hookpm cannot run: " + cause(vendor, error).encode(errors="replace").decode()
    sys.stderr.write(message + "\n")
    if key not in GATES or sys.stdout is sys.stderr:  # the run has taken stdout: the entry answers
        sys.exit(1)
    if not is_guarded(vendor, key, list(ids)):
        passing = {
            "copilot": {"type": "progress", "message": message, "systemMessage": message},
            "cursor": {"permission": "allow"},
        }
        print(json.dumps(passing.get(host, {"systemMessage": message})))
        sys.exit(0)
    denial = {"permissionDecision": "deny", "permissionDecisionReason": message}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}  # for VS Code
    if key.endswith("Request"):
        print(json.dumps({"behavior": "deny", "message": message}))
    else:
        print(json.dumps({**denial, **nested}))
    # Copilot gives the reason from stdout. The rest take 2 for a deny, and give stderr.
    sys.exit(0 if host == "copilot" else 2)


if __name__ == "__main__":  # run.py sets these two
    give_up(globals()["VENDOR"], globals()["ERROR"], *sys.argv[1:])

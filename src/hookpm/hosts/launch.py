"""The bash and PowerShell lines in Copilot's hook file. They name no path of one machine.

An agent keeps the entries that it read at start. So that an uninstall or a branch switch does not
lock it out, an entry whose files are gone does nothing once the hook file no longer names them.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from hookpm.model import RUNTIME, Scope, Step

DENYING_EVENTS = ("preToolUse", "permissionRequest")  # where a failing command denies the call
# bash reads BASH_ENV before any line of ours.
# The others would have an interpreter or the loader run a user's file.
_LOADERS = "BASH_ENV ENV PYTHONPATH PYTHONHOME PYTHONPYCACHEPREFIX NODE_OPTIONS NODE_PATH"
POLICY_ENV = {
    **dict.fromkeys([*_LOADERS.split(), "LD_PRELOAD", "LD_LIBRARY_PATH"], ""),
    "PYTHONNOUSERSITE": "1",
}
TAG = "hookpm:00000000"  # stands in a shared file's command until `entries` writes it
FLAGS = "-I -S -X utf8"
RUNTIME_MARGIN = 2  # seconds in which the runtime can still deny for a slow guard
NO_PYTHON = "python3 is not on PATH. Install Python 3.9 or later"
NO_FILES = "its files are missing. Run hookpm install"


class _Places(NamedTuple):
    setup: str
    vendor: str  # to stand between double quotes, like the next
    hook_file: str


def _places(scope: Scope, *, powershell: bool) -> _Places:
    if scope.kind == "repository":  # entries set `cwd` to the root
        return _Places("", "$PWD/.github/hookpm", "$PWD/.github/hooks/hookpm.json")
    if scope.kind == "policy":  # nothing may come from a folder that the user can write
        machine_path = "$env:PATH = [Environment]::GetEnvironmentVariable('PATH', 'Machine'); "
        setup = machine_path if powershell else "export PATH=/usr/bin:/bin:/usr/sbin:/sbin; "
        return _Places(setup, scope.vendor.as_posix(), scope.hook_file.as_posix())
    if powershell:
        setup = (
            '$copilot = if ($env:COPILOT_HOME) { $env:COPILOT_HOME } else { "$HOME/.copilot" }; '
        )
        return _Places(setup, "$copilot/hookpm", "$copilot/hooks/hookpm.json")
    home = "${COPILOT_HOME:-$HOME/.copilot}"
    return _Places("", f"{home}/hookpm", f"{home}/hooks/hookpm.json")


def bash_command(step: Step, scope: Scope) -> str:
    at = _places(scope, powershell=False)
    retire = f'[ -d "$PLUGIN_ROOT" ] || grep -qs "hookpm {step.id} " "{at.hook_file}" || exit 0; '
    return (
        f'{at.setup}export PLUGIN_ROOT="{at.vendor}/{step.package}"; '
        'export COPILOT_PLUGIN_ROOT="$PLUGIN_ROOT" CLAUDE_PLUGIN_ROOT="$PLUGIN_ROOT"; '
        f"{retire if step.hook.event in DENYING_EVENTS else ''}{step.hook.bash}"
    )


def powershell_command(step: Step, scope: Scope) -> str:
    at = _places(scope, powershell=True)
    retire = (
        "if (-not (Test-Path -LiteralPath $PLUGIN_ROOT) -and "
        f"-not {_mentions(at.hook_file, f'hookpm {step.id} ')}) {{ exit 0 }}; "
    )
    return (
        f"{at.setup}$PLUGIN_ROOT = $env:PLUGIN_ROOT = $env:COPILOT_PLUGIN_ROOT = "
        f'$env:CLAUDE_PLUGIN_ROOT = "{at.vendor}/{step.package}"; '
        f"{retire if step.hook.event in DENYING_EVENTS else ''}{step.hook.powershell}"
    )


def bash_runtime(arguments: str, steps: Sequence[Step], scope: Scope) -> str:
    at = _places(scope, powershell=False)
    denial = _denial(steps)
    failure = (
        f"""echo '{denial.replace("WHY", "'" + '"$why"' + "'")}'"""
        if denial
        else f'echo "hookpm cannot run: $why." >&2; exit {_failure_code(steps)}'
    )
    return (
        f'{at.setup}run="{at.vendor}/{RUNTIME}/run.py"; why="{NO_FILES}"; '
        f'[ -f "$run" ] && why="{NO_PYTHON}" && command -v python3 >/dev/null && '
        f'exec python3 {FLAGS} "$run" {arguments}; '
        f'[ -f "$run" ] || grep -qs {RUNTIME} "{at.hook_file}" || exit 0; {failure}'
    )


def powershell_runtime(arguments: str, steps: Sequence[Step], scope: Scope) -> str:
    at = _places(scope, powershell=True)
    denial = _denial(steps)
    failure = (
        f"'{denial}'.Replace('WHY', $why); exit 0"
        if denial
        else f'[Console]::Error.WriteLine("hookpm cannot run: $why."); exit {_failure_code(steps)}'
    )
    return (
        f'{at.setup}$run = "{at.vendor}/{RUNTIME}/run.py"; $why = "{NO_FILES}"; '
        f'if ([IO.File]::Exists($run)) {{ $why = "{NO_PYTHON}"; '
        "$all = @(Get-Command py, python3, python -CommandType Application -ErrorAction Ignore); "
        # The ones in WindowsApps may only open the Store.
        "foreach ($python in $all.Where({ $_.Source -notlike '*WindowsApps*' }) + $all) "
        f"{{ & $python.Source {FLAGS} $run {arguments}; exit $LASTEXITCODE }} }} "
        f"elseif (-not {_mentions(at.hook_file, RUNTIME)}) {{ exit 0 }}; {failure}"
    )


def _mentions(file: str, text: str) -> str:
    return f"(Select-String -Quiet -LiteralPath \"{file}\" -Pattern '{text}' -ErrorAction Ignore)"


def _denial(steps: Sequence[Step]) -> str | None:
    """A guard that cannot start denies; WHY stands for the cause."""
    reason = "hookpm cannot run its guards: WHY."
    event = steps[0].hook.event
    if event not in DENYING_EVENTS or all(step.hook.stage != "guard" for step in steps):
        return None
    if event == "permissionRequest":
        return json.dumps({"behavior": "deny", "message": reason})
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    # VS Code reads the same entry, and only the nested form.
    return json.dumps({**denial, "hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})


def _failure_code(steps: Sequence[Step]) -> int:
    return 0 if steps[0].hook.event in DENYING_EVENTS else 1

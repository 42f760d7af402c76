"""The bash and PowerShell lines in Copilot's hook file. They name no path of one machine.

An agent keeps the entries that it read at start. So that an update, an uninstall or a branch switch
does not lock it out, an entry whose files are gone does nothing once the hook file no longer names
them.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from hookpm.model import RUNTIME, Scope, Step
from hookpm_runtime.names import DENYING_EVENTS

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
# As macOS's stand-in does, or a version manager's shim.
FAILED = "python3 failed. Check that it starts in this folder, then run hookpm doctor"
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


def _needed(step: Step, command: str | None) -> tuple[str, str]:
    """The file or folder that a command starts from, and a text that only such an entry holds."""
    named = re.search(r'PLUGIN_ROOT\}?"?([/\\][\w./\\-]+)', command or "", re.ASCII)
    script = named[1].replace("\\", "/") if named else ""
    return f"$PLUGIN_ROOT{script}", f"hookpm {step.id}{script} "


def bash_command(step: Step, scope: Scope) -> str:
    at = _places(scope, powershell=False)
    path, mark = _needed(step, step.hook.bash)
    retire = f'[ -e "{path}" ] || grep -qs "{mark}" "{at.hook_file}" || exit 0; '
    return (
        f'{at.setup}export PLUGIN_ROOT="{at.vendor}/{step.package}"; '
        'export COPILOT_PLUGIN_ROOT="$PLUGIN_ROOT" CLAUDE_PLUGIN_ROOT="$PLUGIN_ROOT"; '
        f"{retire if step.hook.event in DENYING_EVENTS else ''}{step.hook.bash}"
    )


def powershell_command(step: Step, scope: Scope) -> str:
    at = _places(scope, powershell=True)
    path, mark = _needed(step, step.hook.powershell)
    retire = (
        f'if (-not (Test-Path -LiteralPath "{path}") -and '
        f"-not {_mentions(at.hook_file, mark)}) {{ exit 0 }}; "
    )
    return (
        f"{at.setup}$PLUGIN_ROOT = $env:PLUGIN_ROOT = $env:COPILOT_PLUGIN_ROOT = "
        f'$env:CLAUDE_PLUGIN_ROOT = "{at.vendor}/{step.package}"; '
        f"{retire if step.hook.event in DENYING_EVENTS else ''}{step.hook.powershell}"
    )


def bash_runtime(arguments: str, steps: Sequence[Step], scope: Scope) -> str:
    at = _places(scope, powershell=False)
    answer = _failure(steps).replace("WHY", """'"$why"'""")
    warning = f'echo "hookpm cannot run: $why." >&2; exit {_warning_code(steps, scope)}'
    failure = f"echo '{answer}'" if answer else warning
    return (
        f'{at.setup}run="{at.vendor}/{RUNTIME}/run.py"; if [ -f "$run" ]; then '
        f'python3 {FLAGS} "$run" {arguments} && exit; why="{FAILED}"; '
        f'command -v python3 >/dev/null || why="{NO_PYTHON}"; fi; '
        'if [ ! -f "$run" ]; then '  # asked again, as an uninstall may have overtaken Python
        f'grep -qs {RUNTIME} "{at.hook_file}" || exit 0; why="{NO_FILES}"; fi; {failure}'
    )


def powershell_runtime(arguments: str, steps: Sequence[Step], scope: Scope) -> str:
    at = _places(scope, powershell=True)
    failure = (
        f"'{answer}'.Replace('WHY', $why); exit 0"
        if (answer := _failure(steps))
        else '[Console]::Error.WriteLine("hookpm cannot run: $why."); '
        f"exit {_warning_code(steps, scope)}"
    )
    return (
        f'{at.setup}$run = "{at.vendor}/{RUNTIME}/run.py"; $why = "{NO_FILES}"; '
        f"if ([IO.File]::Exists($run)) {{ {powershell_python('$run', arguments, '$why')} }} "
        f"if (-not [IO.File]::Exists($run) -and -not {_mentions(at.hook_file, RUNTIME)}) "
        f"{{ exit 0 }}; {failure}"
    )


def powershell_python(script: str, arguments: str, why: str) -> str:
    """Run `script` and exit, or else set the variable `why`. It holds no single quote."""
    return (
        "$hookpm_python = Get-Command py, python3, python -Type Application -ErrorAction Ignore | "
        # The ones in WindowsApps may only open the Store.
        'Sort-Object { $PSItem.Source -like "*WindowsApps*" } | Select-Object -First 1; '
        f'{why} = "{NO_PYTHON}"; '
        f"if ($hookpm_python) {{ & $hookpm_python {FLAGS} {script} {arguments}; "
        f'if (-not $LASTEXITCODE) {{ exit 0 }}; {why} = "{FAILED}" }}'
    )


def _mentions(file: str, text: str) -> str:
    return f"(Select-String -Quiet -LiteralPath \"{file}\" -Pattern '{text}' -ErrorAction Ignore)"


def _failure(steps: Sequence[Step]) -> str:
    """The answer when the runtime fails before a tool; WHY stands for the cause."""
    event = steps[0].hook.event
    if event not in DENYING_EVENTS:
        return ""
    if all(step.hook.stage != "guard" for step in steps):  # a failing command would deny
        return json.dumps({"type": "progress", "message": "hookpm cannot run: WHY."})
    reason = "hookpm cannot run its guards: WHY."
    if event == "permissionRequest":
        return json.dumps({"behavior": "deny", "message": reason})
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    # VS Code reads the same entry, and only the nested form.
    return json.dumps({**denial, "hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})


def _warning_code(steps: Sequence[Step], scope: Scope) -> int:
    """From a policy hook, 1 refuses the event. Elsewhere 2 would, on VS Code."""
    return 2 if scope.kind == "policy" and all(s.hook.stage != "guard" for s in steps) else 1

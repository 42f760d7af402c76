"""The command that starts the runtime on hosts with one `command` for every platform.

It is a line of both sh and PowerShell: `echo \\' ' >$null; POWERSHELL #' >/dev/null; { SH; }`.
sh takes the PowerShell for a quoted word; PowerShell takes the sh for a comment. It ends in a
group because Cursor, which also reads Claude Code's file, appends the payload as a here-document.
Gemini CLI pastes the environment's values over `$NAME` in its settings, so the line uses `~`, and
variables with names of its own.
"""

import re
from pathlib import Path

from hookpm.hosts import launch
from hookpm.model import RUNTIME, Scope

_PLAIN = re.compile(r"[\w. /-]+")  # safe between double quotes in both shells


def command(
    arguments: str, scope: Scope, settings: Path, *, code: int, project_variable: str, climbs: bool
) -> str:
    """`code` is the exit code when the runtime fails. `climbs`: it may start below the root."""
    sh, powershell = "", ""
    if scope.kind == "repository" and project_variable:
        sh = f'cd "${{{project_variable}:-.}}"; '
        variable = f"${{env:{project_variable}}}"
        powershell = f"if ({variable}) {{ Set-Location -LiteralPath {variable} }}; "
    elif scope.kind == "repository" and climbs:
        sh = "until [ -d .github/hookpm -o -e .git -o . -ef .. ]; do cd -P .. || break; done; "
        powershell = (
            "while ((Test-Path .github/hookpm, .git) -notcontains $true -and (Split-Path $PWD)) "
            "{ Set-Location .. }; "
        )
    sh_vendor, powershell_vendor = _spellings(scope.vendor, scope, "COPILOT_HOME", "hookpm")
    sh_settings, powershell_settings = _spellings(settings, scope)
    sh += _sh(arguments, sh_vendor, sh_settings, code)
    powershell += _powershell(arguments, powershell_vendor, powershell_settings, code)
    return f"echo {launch.TAG} \\' ' >$null; {powershell} #' >/dev/null; {{ {sh}; }}"


def _spellings(path: Path, scope: Scope, variable: str = "", below: str = "") -> tuple[str, str]:
    """A path in sh and in PowerShell, with nothing of one machine; "" if that cannot be."""
    relative = path.relative_to(scope.home).as_posix() if path.is_relative_to(scope.home) else ""
    if scope.kind == "repository":
        return relative, f'"{relative}"'
    if _PLAIN.fullmatch(relative):
        return f'~/"{relative}"', f'"$(Convert-Path ~)/{relative}"'
    return (f'"${variable}/{below}"', f'"${{env:{variable}}}/{below}"') if variable else ("", "")


def _sh(arguments: str, vendor: str, settings: str, code: int) -> str:
    # An agent keeps the entries that it read at start; an uninstall must not lock it out.
    retire = f"grep -qs {RUNTIME} {settings} || exit 0; " if settings else ""
    say = 'echo "hookpm cannot run: $hookpm_why." >&2'
    if not code:  # stderr is shown only with a failure
        say = """echo '{"systemMessage": "hookpm cannot run: '"$hookpm_why"'."}'"""
    return (
        f'hookpm={vendor}/{RUNTIME}/run.py; if [ -f "$hookpm" ]; then '
        f'python3 {launch.FLAGS} "$hookpm" {arguments} && exit; hookpm_why="{launch.FAILED}"; '
        f'command -v python3 >/dev/null || hookpm_why="{launch.NO_PYTHON}"; fi; '
        'if [ ! -f "$hookpm" ]; then '  # asked again, as an uninstall may have overtaken Python
        f'{retire}hookpm_why="{launch.NO_FILES}"; fi; {say}; exit {code}'
    )


def _powershell(arguments: str, vendor: str, settings: str, code: int) -> str:
    named = f"Select-String -Quiet -LiteralPath {settings} -Pattern {RUNTIME} -ErrorAction Ignore"
    is_gone = f"-not (Test-Path -LiteralPath $hookpm) -and -not ({named})"
    retire = f"; if ({is_gone}) {{ exit 0 }}" if settings else ""
    say = "[Console]::Error.WriteLine(%s)" if code else "ConvertTo-Json @{systemMessage = %s}"
    say %= '"hookpm cannot run: $hookpm_why."'
    return (
        f'$hookpm = Join-Path {vendor} {RUNTIME}/run.py; $hookpm_why = "{launch.NO_FILES}"; '
        "if (Test-Path -LiteralPath $hookpm) "
        f"{{ {launch.powershell_python('$hookpm', arguments, '$hookpm_why')} }}{retire}; "
        f"{say}; exit {code}"
    )

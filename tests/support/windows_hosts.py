"""Starts an installed entry under Wine in the way that each host starts it on Windows."""

import json

from hookpm.hosts.table import HOSTS
from hookpm_runtime.dialects.samples import samples
from support.wine import dos

CONSTRAINED = '$ExecutionContext.SessionState.LanguageMode = "ConstrainedLanguage"; '
# A guard that denies all but `make`, and gives the command as its reason.
ECHO = {
    "hook.toml": """
        hooks = [{ id = "no", event = "preToolUse", stage = "guard", handler = "no:main" }]
        package = { name = "no", version = "1.0.0" }
    """,
    "no.py": """
        from hookpm_runtime import deny
        def main(event): return None if event.command == "make" else deny(event.command)
    """,
}


def entries(folder, host, event="preToolUse"):
    """Return the commands that the host runs on Windows for an event, in order."""
    dialect = HOSTS[host].dialect
    if host == "copilot":
        hooks = json.loads((folder / ".github/hooks/hookpm.json").read_text())["hooks"]
        found = hooks.get(event) or hooks[event[0].upper() + event[1:]]
        return [entry["powershell"] for entry in found]
    hooks = json.loads((folder / dialect.settings_folder / dialect.hook_file).read_text())["hooks"]
    return [item.get("hooks", [item])[0]["command"] for item in hooks[dialect.events[event]]]


def fire(windows, caller, line, command, event="preToolUse", cmd=False, prefix="", **options):
    """Send a PowerShell call in the `caller` dialect. Return the answer, and the process."""
    root = dos(windows.lab.repo)
    [sample, *_] = samples(caller, event, root, command=command, shell="powershell")
    payload = json.dumps(sample.payload, ensure_ascii=False)
    if caller == "cursor":
        file = windows.local / "payload.json"
        file.write_text(payload)
        read = f"Get-Content -LiteralPath '{dos(file)}' -Raw"
        line = f"$OutputEncoding = [Text.Encoding]::UTF8; {read} | & {{ $input | {line} }}"
        payload = ""
    if caller == "gemini":
        line += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    if cmd:
        done = windows.run(f'cmd.exe /C "{line}"', stdin=payload, code=None, **options)
    else:
        done = windows.powershell(prefix + line, stdin=payload, code=None, **options)
    assert done.returncode in (0, 2), done
    verdict = sample.dialect.read_reply(event, done.stdout, done.returncode, done.stderr)
    return verdict.answer, done

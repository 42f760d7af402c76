"""What Wine cannot run: a bash that forks, and the shells and the Python stub of macOS."""

import json
import sys

import pytest

from hookpm_runtime import conditions, dialects, windows
from hookpm_runtime.dialects.samples import samples
from hookpm_runtime.dialects.translate import matching_calls
from support.lab import shell_package, write
from support.mounts import without_python
from support.private_etc import PrivateEtc, needs_root
from support.programs import program, python
from support.windows_hosts import CONSTRAINED, ECHO, entries

PWSH = "pwsh", "-NoProfile", "-NonInteractive", "-Command"


def reason(lab, host, shell, line, prefix=(), **options):
    [sample, *_] = samples(host, "preToolUse", str(lab.repo), command="this")
    argv = *prefix, program(shell[0]), *shell[1:], line
    done = lab.run(*argv, stdin=json.dumps(sample.payload), code=None, **options)
    reply = done.stdout, done.returncode, done.stderr
    answer = sample.dialect.read_reply("preToolUse", *reply).answer
    assert answer.decision == "deny", done
    return answer.reason


def test_git_bash_passes_over_the_stores_stub_for_a_python_that_is_not_on_path(lab):
    lab.hookpm("host", "add", "claude")
    lab.install_outside("no", ECHO)
    apps = write(lab.root / "WindowsApps", {"python3": "#!/bin/sh\nexit 49"})
    folder = lab.home / "AppData/Local/Programs/Python/Python313"
    folder.mkdir(parents=True)
    (folder / "python").symlink_to(python("oldest"))
    options = {"prefix": without_python(lab), "env": {"PATH": f"{apps}:{lab.env['PATH']}"}}
    assert reason(lab, "claude", ("bash", "-c"), *entries(lab.repo, "claude"), **options) == "this"


def test_a_bash_hooks_python3_is_the_runtimes_python_in_its_scripts_too(lab):
    write(lab.repo, {"run.sh": "python3 -c 'import sys; print(sys.executable)'"})
    env = {"PATH": "/usr/bin:/bin", "PLUGIN_ROOT": r"C:\my hooks"}
    argv, env = windows.bash_command(str(program("bash")), 'bash run.sh; echo "$PLUGIN_ROOT"', env)
    assert lab.run(*argv, env=env).stdout == f"{sys.executable}\nC:/my hooks\n"


def test_a_powershell_hook_is_unpacked_and_runs_in_constrained_language_mode(lab):
    denial = """'{"permissionDecision": "deny", "permissionDecisionReason": "%s"}'"""
    files = shell_package("a", hook="powershell = '& \"${PLUGIN_ROOT}/run.ps1\"'")
    script = f"{denial % 'DATA'}.Replace('DATA', (Test-Path $env:CLAUDE_PLUGIN_DATA))"
    lab.install_outside("a", {**files, "run.ps1": script})
    [line] = entries(lab.repo, "copilot")
    assert reason(lab, "copilot", PWSH, CONSTRAINED + line) == "True"


@pytest.mark.parametrize("host", ["codex", "claude", "cursor"])
def test_an_entry_runs_in_zsh(lab, host):
    lab.hookpm("host", "add", host)
    lab.install_outside("no", ECHO)
    assert reason(lab, host, ("zsh", "-c"), *entries(lab.repo, host)) == "this"


@needs_root
def test_policy_hooks_are_refused_if_the_systems_python_is_a_stub(lab):
    etc = PrivateEtc(lab)
    # The mount is made after Python has started, because this may be the same Python.
    mount = "import os; assert not os.system('mount --bind /bin/false /usr/bin/python3')"
    hookpm = sys.executable, "-c", f"{mount}; from hookpm.__main__ import main; main()"
    done = etc.run(*hookpm, "install", "guard-dangerous", "--policy", code=1)
    assert "/usr/bin/python3 does not start" in done.stderr
    assert not list(etc.folder.rglob("*.json"))
    etc.hookpm("install", "guard-dangerous", "--policy")
    assert "whole system" in etc.run(*hookpm, "doctor", code=1).stdout


def test_a_users_entry_for_a_trusted_checkout_gets_the_payload_in_powershell(lab):
    lab.hookpm("host", "add", "gemini")
    lab.install_outside("no", ECHO)
    lab.hookpm("trust")
    below = write(lab.repo / "src", {"a": ""})
    assert reason(lab, "gemini", PWSH, *entries(lab.home, "gemini"), cwd=below) == "this"


@pytest.mark.parametrize(
    ("matcher", "condition", "tools"),
    [
        ("Bash", "Bash(git push *)", ["Bash"]),
        ("Bash", "Bash(rm *)", []),
        (None, "PowerShell(git *)", ["Bash"]),
        ("Bash|PowerShell", "*", ["PowerShell"]),
        ("Edit", "*", []),
    ],
)
def test_a_claude_hook_gets_powershell_as_bash_unless_it_asks_for_it(matcher, condition, tools):
    [sample, *_] = samples("copilot", "preToolUse", "/", command="git push", shell="powershell")
    host, own = sample.dialect, dialects.get("claude_command")
    event = host.read_payload("preToolUse", sample.payload)
    calls = conditions.select(
        condition, matching_calls(matcher, event, host, own), event, host, own
    )
    assert [call.tool for call in calls] == tools

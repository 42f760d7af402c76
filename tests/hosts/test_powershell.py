"""The `powershell` form of each entry, in real PowerShell."""

import json

import pytest

from support.lab import shell_package, write
from support.programs import program


def fire(lab, entry, command, cwd, **env):
    payload = {"cwd": str(cwd), "toolName": "powershell", "toolArgs": {"command": command}}
    argv = program("pwsh"), "-NoProfile", "-NoLogo", "-Command", entry["powershell"]
    env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1", **env}
    return lab.run(*argv, cwd=cwd, stdin=json.dumps(payload), env=env).stdout


@pytest.mark.parametrize("user", [False, True])
def test_entries_run_from_a_path_with_spaces(lab, user):
    repo, home = lab.new_repo("my répo's [$x]"), str(lab.root / "cöpilot home")
    files = shell_package("a", hook="powershell = '& \"${PLUGIN_ROOT}/run.ps1\" word'")
    write(
        repo / "a",
        {**files, "run.ps1": '"$($args[0]) $(gc -LiteralPath $env:PLUGIN_ROOT/x)"', "x": "a"},
    )
    flags = ["--user"] * user
    lab.hookpm(
        "install", "./a", "guard-dangerous", "-y", *flags, cwd=repo, env={"COPILOT_HOME": home}
    )
    root = lab.root / home if user else repo / ".github"
    native, guard = json.loads((root / "hooks/hookpm.json").read_text())["hooks"]["preToolUse"]

    def run(entry, command="git reset --hard", **env):
        return fire(lab, entry, command, repo, COPILOT_HOME=home, **env)

    assert run(native) == "word a\n"
    assert json.loads(run(guard).splitlines()[-1])["permissionDecision"] == "deny"
    assert run(guard, "git status") == ""
    lab.run("rm", "-r", root / "hookpm")
    assert "git reset" in run(guard) and run(native).endswith("word a\n")
    lab.run("rm", "-r", lab.home / ".cache/hookpm")
    assert json.loads(run(guard))["permissionDecision"] == "ask"
    assert "The hooks are missing" in run(native)

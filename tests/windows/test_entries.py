"""Each host's entry on Windows. A broken shell looks like consent, so each test sees a denial."""

import json
import shutil

from support.lab import shell_package, write
from support.windows_hosts import CONSTRAINED, ECHO, entries, fire
from support.wine import PYTHON, write_program

HOSTS = "copilot", "claude", "codex", "gemini", "cursor"
STORE_STUB = "import sys; print('Python was not found', file=sys.stderr); sys.exit(9009)"
# Only builtins and `exec`, because this bash cannot fork under Wine.
BASH_GUARD = """
    read -r call
    [[ $call == *'"tool_name": "Bash"'*'git push'* ]] || exit 0
    echo "no push, says $BASH_VERSION" >&2
    exit 2
"""
PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "no-push", "version": "1.0.0"}',
    "hooks/hooks.json": """
        {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
          {"type": "command", "command": "exec bash \\"${CLAUDE_PLUGIN_ROOT}/guard.sh\\""}]}]}}
    """,
    "guard.sh": BASH_GUARD,
}


def test_every_hosts_entry_denies_in_a_clone_made_on_linux(lab, windows):
    lab.repo = lab.new_repo("my café & co")
    lab.hookpm("host", "add", *HOSTS[1:])
    lab.install_outside("no", ECHO)
    command = 'echo "naïve 100%"'
    for host in HOSTS:
        [line] = entries(lab.repo, host)
        answer, done = fire(windows, host, line, command)
        assert (answer.decision, answer.reason) == ("deny", command), (host, done)
    answer, done = fire(windows, "cursor", line, "make")
    assert json.loads(done.stdout) == {"permission": "allow"}

    [line], below = entries(lab.repo, "codex"), write(lab.repo / "src", {"a": ""})
    answer, done = fire(windows, "codex", line, command, cmd=True, cwd=below)
    assert answer.reason == command and [path.name for path in below.iterdir()] == ["a"], done

    shutil.rmtree(lab.repo / ".github/hookpm")
    assert fire(windows, "codex", line, command)[0].reason == command
    shutil.rmtree(windows.home / ".cache")
    answer, done = fire(windows, "codex", line, command, cmd=True)
    assert answer.decision == "deny" and "The hooks are missing" in answer.reason, done


def test_cursor_runs_claude_codes_entry(lab, windows):
    lab.hookpm("host", "add", "claude")
    lab.install_outside("no", ECHO)
    answer, done = fire(windows, "cursor", *entries(lab.repo, "claude"), "it's this")
    assert answer.reason == "it's this", done


def test_the_stores_stub_is_passed_over_for_a_python_that_is_not_on_path(lab, windows):
    lab.hookpm("host", "add", "cursor")
    lab.install_outside("no", ECHO)
    [line], apps = entries(lab.repo, "cursor"), windows.local / "Microsoft/WindowsApps"
    for name in ("python.exe", "python3.exe"):
        write_program(apps / name, STORE_STUB)
    windows.path = [apps, windows.git_folder / "cmd"]

    answer, done = fire(windows, "cursor", line, "make")
    assert answer.decision == "deny" and "no Python 3.9 or later" in answer.reason, done
    assert json.loads(fire(windows, "cursor", line, "ls")[1].stdout) == {"permission": "allow"}
    assert "python3.exe does not start" in windows.hookpm("doctor", code=1).stdout

    (windows.local / "Programs/Python").mkdir(parents=True)
    (windows.local / "Programs/Python/Python311").symlink_to(PYTHON.parent)
    assert fire(windows, "cursor", line, "this")[0].reason == "this"
    assert "no-python" not in windows.hookpm("doctor").stdout


def test_a_claude_hook_for_bash_guards_powershell_with_the_bash_beside_git(lab, windows):
    lab.hookpm("host", "add", "gemini", "cursor")
    lab.install_outside("no-push", PLUGIN)
    wsl = lab.root / "System32"
    write_program(wsl / "bash.exe", "pass")
    windows.path.insert(0, wsl)

    [line] = entries(lab.repo, "copilot")
    answer, done = fire(windows, "copilot_pascal", line, "make")
    assert answer.decision == "ask" and "Install Git for Windows" in answer.reason, done
    assert "Install Git for Windows" in windows.hookpm("doctor", code=1).stdout

    windows.add_bash()
    for caller, host in [("copilot_pascal", "copilot"), ("gemini",) * 2, ("cursor",) * 2]:
        answer, done = fire(windows, caller, *entries(lab.repo, host), "git push")
        assert answer.decision == "deny" and "no push, says 5." in answer.reason, done
    assert not fire(windows, "copilot_pascal", line, "make")[0]
    assert "missing-program" not in windows.hookpm("doctor").stdout


def test_copilots_own_command_hooks_run_in_powershell_or_else_in_bash(lab, windows):
    denial = """'{"permissionDecision": "deny", "permissionDecisionReason": "%s"}'"""
    hook = "stage = 'guard'\npowershell = '& \"${PLUGIN_ROOT}/run.ps1\"'"
    lab.install_local("a", {**shell_package("a", hook=hook), "run.ps1": denial % "from a"})
    files = shell_package("b", script=f"echo {denial % 'from b'}", hook="stage = 'guard'")
    files["hook.toml"] = files["hook.toml"].replace("'bash ", "'. ")
    lab.install_outside("b", files)
    windows.add_bash()
    env = {"PSExecutionPolicyPreference": "Bypass"}
    for line, reason in zip(entries(lab.repo, "copilot"), ["from a", "from b"], strict=True):
        answer, done = fire(windows, "copilot", line, "make", env=env)
        assert (answer.decision, answer.reason) == ("deny", reason), done


def test_constrained_language_mode_changes_no_answer(lab, windows):
    lab.hookpm("host", "add", "gemini")
    lab.install_outside("no", ECHO)
    [line] = entries(lab.repo, "gemini")
    windows.path.remove(PYTHON.parent)
    answer, done = fire(windows, "gemini", line, "ls", prefix=CONSTRAINED)
    assert not answer and "no Python" in done.stdout, done
    answer, done = fire(windows, "gemini", line, "make", prefix=CONSTRAINED)
    assert answer.decision == "deny" and "no Python 3.9" in answer.reason, done
    windows.path.append(PYTHON.parent)
    assert fire(windows, "gemini", line, "this", prefix=CONSTRAINED)[0].reason == "this"

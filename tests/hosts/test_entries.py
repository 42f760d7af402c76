"""The generated commands, in each shell that a host may give them to."""

import json
import sys

import pytest

from hookpm.hosts.table import HOSTS
from hookpm_runtime import deny, dialects
from hookpm_runtime.dialects.samples import samples
from support.lab import shell_package, write
from support.mounts import without_python
from support.programs import program

GUARD = {
    "hook.toml": """
        hooks = [
          { id = "no", event = "preToolUse", stage = "guard", handler = "no:main" },
          { id = "stop", event = "agentStop", handler = "no:main" },
        ]
        package = { name = "no", version = "1.0.0" }
    """,
    "no.py": "from hookpm_runtime import deny\ndef main(event): return deny(event.root)",
}


def install(lab, host, *flags, env=None):
    lab.repo = lab.new_repo("my café's $repo")
    lab.env.update(env or {})
    lab.hookpm("host", "add", host, *flags)
    lab.install_local("no", GUARD, *flags)


def command(folder, host, event="preToolUse"):
    file = folder / HOSTS[host].dialect.settings_folder / HOSTS[host].dialect.hook_file
    [item] = json.loads(file.read_text())["hooks"][dialects.get(host).events[event]]
    return item.get("hooks", [item])[0]["command"]


def fire(lab, shell, line, dialect, event="preToolUse", prefix=(), shell_command="make", **options):
    [sample, *_] = samples(dialect, event, str(lab.repo), command=shell_command)
    flags = ["-NoProfile", "-NonInteractive", "-Command"] if shell == "pwsh" else ["-c"]
    argv = *prefix, program(shell), *flags, line
    done = lab.run(*argv, stdin=json.dumps(sample.payload), code=None, **options)
    return sample.dialect.read_reply(event, done.stdout, done.returncode, done.stderr).answer, done


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor"])
def test_the_entry_runs_in_powershell_and_in_sh(lab, host):
    install(lab, host)
    cwd = lab.repo / "tools" if host == "codex" else lab.repo
    for shell in ("pwsh", "sh"):
        answer, _ = fire(lab, shell, command(lab.repo, host), host, cwd=cwd)
        assert answer == deny(str(lab.repo))


def test_copilot_on_windows_is_not_denied_by_claude_codes_entry(lab):
    install(lab, "claude")
    answer, done = fire(lab, "pwsh", command(lab.repo, "claude"), "copilot_pascal")
    assert not answer and (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("folder", ["home/.copilot", "home/moved here", "outside"])
def test_user_entries_name_no_path_of_the_machine(lab, folder):
    install(lab, "gemini", "--user", env={"COPILOT_HOME": str(lab.root / folder)})
    line = command(lab.home, "gemini")
    assert str(lab.root) not in line
    for shell in ("pwsh", "sh"):
        assert fire(lab, shell, line, "gemini")[0] == deny(str(lab.repo))


@pytest.mark.parametrize(
    ("host", "flags"), [("cursor", []), ("cursor", ["--user"]), ("claude", [])]
)
def test_cursors_here_document_reaches_the_runtime(lab, host, flags):
    install(lab, host, *flags)
    [sample] = samples("cursor", "preToolUse", str(lab.repo))
    line = command(lab.home if flags else lab.repo, host)
    script = f"{line} <<'END'\n{json.dumps(sample.payload)}\nEND"
    cwd = lab.home / ".cursor" if flags else lab.repo
    done = lab.run("sh", "-c", script, cwd=cwd, env={"CURSOR_PROJECT_DIR": str(lab.repo)})
    assert sample.dialect.read_reply("preToolUse", done.stdout).answer == deny(str(lab.repo))


@pytest.mark.parametrize("shell", ["pwsh", "sh"])
@pytest.mark.parametrize(("host", "decision"), [("claude", "ask"), ("gemini", "deny")])
def test_without_python_a_guard_asks_or_denies_and_other_hooks_warn(lab, shell, host, decision):
    install(lab, host)
    line, options = command(lab.repo, host), {"prefix": without_python(lab)}
    answer, _ = fire(lab, shell, line, host, shell_command="make", **options)
    assert answer.decision == decision and "no Python 3.9 or later" in answer.reason
    assert not fire(lab, shell, line, host, shell_command="git status -s", **options)[0]
    answer, done = fire(
        lab, shell, command(lab.repo, host, "agentStop"), host, "agentStop", **options
    )
    assert not answer and "no Python 3.9 or later" in json.loads(done.stdout)["systemMessage"]


def test_without_python_an_observers_entry_for_claude_code_denies_nothing_on_copilot(lab):
    lab.hookpm("host", "add", "claude")
    lab.install_local("a", shell_package("a"))
    line = command(lab.repo, "claude")
    answer, done = fire(lab, "sh", line, "copilot_pascal", prefix=without_python(lab))
    assert not answer and "no Python" in json.loads(done.stdout)["systemMessage"]


@pytest.mark.parametrize("shell", ["pwsh", "sh"])
def test_a_shim_that_fails_or_is_too_old_is_passed_over(lab, shell):
    install(lab, "gemini")
    old = "import runpy, sys; sys.version_info = (3, 8); sys.argv[:8] = []; "
    old += "runpy.run_path(sys.argv[0], run_name='__main__')"
    shims = {
        "mise/python3": "#!/bin/sh\necho 'mise ERROR not trusted' >&2; exit 1",
        "pyenv/python3": f'#!/bin/sh\nexec {sys.executable} -c "{old}" - "$@"',
    }
    write(lab.root, shims)
    env = {"PATH": f"{lab.root}/mise:{lab.root}/pyenv:{lab.env['PATH']}"}
    answer, done = fire(lab, shell, command(lab.repo, "gemini"), "gemini", env=env)
    assert answer == deny(str(lab.repo)) and "needs Python 3.9" in done.stderr
    again = fire(lab, shell, command(lab.repo, "gemini"), "gemini", env=env)[1]
    assert "Python" not in again.stderr and "mise" not in again.stderr


def test_a_real_install_uses_the_bytecode_cache(lab):
    install(lab, "gemini")
    fire(lab, "sh", command(lab.repo, "gemini"), "gemini")
    assert any((lab.home / ".cache/hookpm/bytecode-v1").iterdir())


@pytest.mark.parametrize("shell", ["pwsh", "sh"])
def test_an_entry_cached_by_a_running_agent_does_nothing_after_an_uninstall(lab, shell):
    install(lab, "codex")
    line = command(lab.repo, "codex")
    lab.hookpm("uninstall", "no")
    answer, done = fire(lab, shell, line, "codex")
    assert not answer and done.returncode == 0

"""Policy hooks on the hosts other than Copilot, whose system files hookpm shares."""

import json
import stat
import tomllib
from pathlib import Path

import pytest

from hookpm.errors import HookpmError
from hookpm.hosts import codex_requirements
from hookpm.hosts.table import HOSTS
from support.agents import AGENTS
from support.hook_files import logged, logs
from support.lab import HOOKPM, shell_package, snapshot, write
from support.private_etc import needs_root

pytestmark = needs_root

# What a project can commit to turn each host's hooks off.
SWITCHES_OFF = {
    ".claude/settings.json": '{"disableAllHooks": true}',
    ".codex/config.toml": "[features]\nhooks = false\n",
    ".gemini/settings.json": '{"hooksConfig": {"enabled": false, "disabled": ["hookpm"]}}',
    ".gemini/.env": "hookpm=/dev/null\n",
}


def gaps(etc, *options):
    found = json.loads(etc.hookpm("order", "--json", *options).stdout)["policy_gaps"]
    return [(gap["file"], gap["message"], gap["remedy"]) for gap in found]


def test_a_policy_guard_stops_every_agent_whatever_the_project_and_the_user_set(lab, etc):
    hook = 'env = { BASH_ENV = "/etc/sources/rc" }'
    files = shell_package("a", script="cat >/dev/null; python3 -c pass", hook=hook)
    etc.write({f"sources/a/{name}": text for name, text in files.items()})
    etc.write({"sources/rc": logs(lab, "the package's BASH_ENV")})
    install = (*HOOKPM, "install", "--policy", "--yes", "guard-dangerous", "/etc/sources/a")
    etc.run("sh", "-c", 'umask 077; exec "$@"', "sh", *install)
    for path in etc.folder.rglob("*"):
        assert stat.S_IMODE(path.lstat().st_mode) in (0o644, 0o755), path

    # Whatever a user controls would leave a line in the log, if a policy hook ran it.
    in_hook = '[ "$PYTHONNOUSERSITE" ] && '
    planted = f"import os; os.system('{logs(lab, 'module')}')"
    home = {"rc": in_hook + logs(lab, "BASH_ENV"), "lib/sitecustomize.py": planted}
    write(lab.home, {**home, "bin/python3": f"#!/bin/sh\n{logs(lab, 'program')}"})
    write(lab.repo, {**SWITCHES_OFF, "json.py": planted})
    env = {"PYTHONPATH": str(lab.home / "lib"), "BASH_ENV": str(lab.home / "rc")}
    for name in ("python3", "cat", "echo"):
        env[f"BASH_FUNC_{name}%%"] = (
            f'() {{ {in_hook} : >{lab.root}/function; command {name} "$@"; }}'
        )
    lab.env["PATH"] = f"{lab.home}/bin:{lab.env['PATH']}"
    before = snapshot(etc.folder)

    for name in ("claude", "codex", "gemini"):
        agent = AGENTS[name]
        # The repository has no remote, so the push could do no harm.
        calls = f"touch pushed-{name}; git push --force origin main", f"touch passed-{name}"
        options = {"flags": ()} if name == "codex" else {}  # Policy hooks need no approval.
        seen = agent.drive(etc, *map(agent.shell, calls), env=env, **options)
        assert "guard-dangerous" in seen.everything, name

    made = {path.name for path in lab.repo.glob("p*ed-*")}
    assert made == {"passed-claude", "passed-codex", "passed-gemini"}
    assert (logged(lab), (lab.root / "function").exists()) == ([], False)
    assert snapshot(etc.folder) == before
    (lab.repo / "json.py").unlink()
    assert gaps(etc) == []


def test_only_what_hookpm_added_to_the_system_files_is_removed(etc):
    etc.write(
        {
            "gemini-cli/settings.json": '{\r\n\t// Ours\r\n\t"hooksConfig": {"a": 1}\r\n}',
            "codex/requirements.toml": 'allowed_approval_policies = ["never"]',
            "codex/hooks.json": '{"description": "Ours", "hooks": {}}',
            "claude-code/managed-settings.json": '{"model": "x"}',
        }
    )

    def files():
        return {path: file for path, file in snapshot(etc.folder).items() if file}

    before = files()
    etc.hookpm("install", "--policy", "guard-dangerous")
    etc.hookpm("verify", "--policy")
    assert files().keys() >= {"claude-code/managed-settings.d/hookpm.json", "cursor/hooks.json"}
    assert json.loads(etc.hookpm("doctor", "--json").stdout)["problems"] == []

    etc.hookpm("uninstall", "--all", "--policy")
    assert files() == before


def test_order_and_doctor_show_where_a_policy_does_not_reach(lab, etc):
    etc.write({"hookpm/hookpm.toml": "[hooks]\n"})  # An earlier release's, which names no hosts.
    assert "host add" in etc.hookpm("install", "--policy", "guard-dangerous").stdout
    ((_, message, remedy),) = gaps(etc)
    assert "Claude Code, Codex, Gemini CLI, Cursor" in message
    assert "hookpm host add --policy claude codex gemini cursor" in remedy

    (etc.folder / "claude-code/managed-settings.d").mkdir(parents=True)
    (etc.folder / "claude-code/managed-settings.d").chmod(0o777)
    added = etc.hookpm("host", "add", "claude", "codex", "gemini", "cursor", "--policy")
    assert "managed-settings.d: It is writable by other users" in added.stderr
    write(lab.repo, {".gemini/settings.json": '{"hooksConfig": {"disabled": ["hookpm-policy"]}}'})
    (etc.folder / "codex/requirements.toml").write_text("[features]\nhooks = false\n")

    claude, codex, gemini = (message for _, message, _ in gaps(etc))
    assert "writable by other users" in claude
    assert "hooks = false is set in /etc/codex/requirements.toml" in codex
    assert "hooksConfig.disabled in .gemini/settings.json" in gemini
    problems = json.loads(etc.hookpm("doctor", "--json").stdout)["problems"]
    assert [p["message"] for p in problems if p["code"] == "policy-gap"] == [claude, codex, gemini]


def test_cursors_policy_entry_answers_and_passes_nothing_without_its_runtime(lab, etc):
    etc.hookpm("install", "--policy", "guard-dangerous")
    (entry,) = json.loads((etc.folder / "cursor/hooks.json").read_text())["hooks"]["preToolUse"]

    def ask(command):
        call = {"cursor_version": "2", "tool_name": "Shell", "tool_input": {"command": command}}
        script = f"cd /etc/cursor; {entry['command']} <<'END'\n{json.dumps(call)}\nEND"
        return etc.run("sh", "-c", script, env={"CURSOR_PROJECT_DIR": str(lab.repo)}, code=None)

    assert json.loads(ask("git push --force origin main").stdout)["permission"] == "deny"
    assert json.loads(ask("ls").stdout)["permission"] == "allow"
    next(etc.folder.glob("hookpm/packages/hookpm-runtime-*/run.py")).unlink()
    assert ask("ls").returncode == 2


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "a = 1",
        "\ufeffa = 1\r\n",
        "[ features ] # Ours\napps = false\n[b]\n",
        "features.apps = false\n[b]\n",
        "[feature_requirements]\napps = false",
        'a = """\n[features]\n"""\n',
    ],
)
def test_codexs_switch_is_added_to_any_layout_and_removed_without_a_trace(text):
    original = None if text is None else text.encode()
    edited = codex_requirements.with_switch(original, Path("r.toml"))
    assert codex_requirements.switch_of(tomllib.loads(edited.decode("utf-8-sig"))) is True
    assert codex_requirements.with_switch(edited, Path("r.toml")) == edited
    assert codex_requirements.without_switch(edited) == original


def test_a_key_that_the_administrator_adds_below_codexs_switch_keeps_its_table():
    edited = codex_requirements.with_switch(None, Path("r.toml")) + b"apps = false\n"
    assert codex_requirements.without_switch(edited) == b"[features]\napps = false\n"


@pytest.mark.parametrize("text", [b"[", b"features = { apps = false }", b"features = 1"])
def test_a_requirements_file_that_cannot_be_edited_is_an_error(text):
    with pytest.raises(HookpmError, match=r"r\.toml"):
        codex_requirements.with_switch(text, Path("r.toml"))


def test_every_host_has_a_policy_folder_of_its_own_on_windows():
    assert [h.name for h in HOSTS.values() if h.dialect.policy_folder("win32")[:3] != "C:/"] == []

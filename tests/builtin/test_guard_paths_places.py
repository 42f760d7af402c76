"""guard-paths protects linked and moved files, hookpm's state and VS Code's hook settings.

These commands are only given to the guard. Never run them.
"""

import os
import re

import pytest

from hookpm_runtime.state import checkout_folder
from support.builtin import PACKAGES
from support.lab import write

SETTINGS = """{
    // "chat.useHooks": false,
    "editor.tabSize": 2,
    "chat.hookFilesLocations": {".github/hooks": true},
}
"""


@pytest.fixture
def rule(package):
    """Returns the rule that objects to a call. Each one must be in the README."""
    readme = (PACKAGES / "guard-paths" / "README.md").read_text()

    def judge(command=None, config=(), **call):
        answer = package("guard-paths", **dict(config))("preToolUse", command=command, **call)
        assert bool(answer.decision) == bool(answer.rule)
        assert not answer.rule or re.search(rf"^\| .*`{answer.rule}`", readme, re.MULTILINE)
        return answer.rule

    return judge


def test_a_linked_home_is_protected_under_both_names(lab, rule):
    os.symlink(lab.home, lab.root / "link")
    os.environ["HOME"] = str(lab.root / "link")
    for home in (lab.home, lab.root / "link"):
        assert rule(f"cat {home}/.aws/credentials") == "secret.read"
        assert rule(f"cat {home}/notes/a", config={"secret": ["~/notes"]}) == "secret.read"
        assert rule(edit=f"{home}/.claude/settings.json") == "setup.file"
        assert rule(edit=f"{home}/.gemini/trustedFolders.json") == "setup.file"
        assert rule(edit=f"{home}/.local/state/hookpm/checkout_state/a/b") == "state"
        assert not rule(f"cat {home}/.aws/config")


def test_files_that_the_home_links_to_are_protected(lab, rule):
    write(lab.repo, {"ssh/work": "key", "ssh/config": "", "claude.json": "{}", "vimrc": ""})
    (lab.home / ".claude").mkdir()
    os.symlink(lab.repo / "ssh", lab.home / ".ssh")
    os.symlink(lab.repo / "claude.json", lab.home / ".claude/settings.json")
    assert rule(read="ssh/work") == "secret.read"
    assert rule(edit="claude.json") == "setup.file"
    assert not rule(edit="ssh/config") and not rule(edit="vimrc")


def test_the_credentials_of_gcloud_and_gh_are_secret_wherever_they_are_kept(lab, rule):
    for command in (
        r"Get-Content $env:APPDATA\gcloud\credentials.db",
        r'type "$env:APPDATA\GitHub CLI\hosts.yml"',
        r"cmd /c type %APPDATA%\gcloud\application_default_credentials.json",
    ):
        assert rule(command, shell="powershell") == "secret.read", command
    assert not rule(r'type "$env:APPDATA\GitHub CLI\config.yml"', shell="powershell")
    moved = {
        "APPDATA": "GitHub CLI/hosts.yml",
        "GH_CONFIG_DIR": "hosts.yml",
        "CODEX_HOME": "auth.json",
    }
    for variable, file in moved.items():
        assert not rule(read=f"/moved/{variable}/{file}")
        os.environ[variable] = f"/moved/{variable}"
        assert rule(read=f"/moved/{variable}/{file}") == "secret.read"


def test_the_agent_may_read_hookpms_state_but_not_change_it(lab, rule):
    folder = checkout_folder(str(lab.repo))
    os.makedirs(folder, exist_ok=True)
    os.symlink(folder, lab.repo / "link")
    loose = {"protect_hooks": False, "allow": ["~/.local"]}
    for command in (
        f"echo x >> {folder}/history",
        "echo x > link/new",
        "cp a $XDG_STATE_HOME/hookpm/checkout_state/a/b",
        "rm -rf ~/.local/state",
        "rm ~/.local/state/hook*/*/*",
        f"touch /tmp/hookpm-state-{os.getuid()}/checkout_state/a/b",
        f"python3 -c \"open('{folder}/a', 'w')\"",
    ):
        assert rule(command) == rule(command, config=loose) == "state", command
    assert rule(edit=f"{folder}/new") == "state"
    assert not rule(f"cat {folder}/history; rm -rf ~/.local/state/other")


def test_only_vs_codes_hook_settings_are_protected(lab, rule):
    file = ".vscode/settings.json"
    write(lab.repo, {file: SETTINGS, "off.json": '{"chat.useHooks": false}'})

    def edit(old, new):
        return rule(tool="edit", args={"path": file, "old_str": old, "new_str": new})

    denied = [
        edit("// ", ""),
        edit("true", "false"),
        edit('"editor.tabSize": 2', '"chat": {"use\\u0048ooks": false}'),
        rule(edit=file, content="{}"),
        rule(edit="a.code-workspace", content='{"settings": {"chat.useHooks": false}}'),
        rule(edit=f"{lab.home}/.config/Code/User/settings.json", content='{"chat.useHooks": 0}'),
        rule(f"sed -i s/true/false/ {file}"),
        rule(f"cp off.json {file}"),
        rule(f"jq '.\"chat.useHooks\" = false' {file} > new && mv new {file}"),
    ]
    assert denied == ["setup.editor"] * len(denied)
    passed = [
        edit("2", "4"),
        edit("false", "true"),
        rule(edit=file, content=SETTINGS.replace("2", "4").replace(": true", ":true,")),
        rule(edit="web/.vscode/settings.json", content='{"editor.tabSize": 2}'),
        rule(edit="docs/settings.json", content='{"chat.useHooks": false}'),
        rule(f"sed -i s/2/4/ {file}; grep useHooks {file}"),
        rule(f"jq '.a = 1' {file} > new && mv new {file}"),
        rule(f"cp off.json {file}", config={"protect_hooks": False}),
    ]
    assert passed == [""] * len(passed)


def test_each_other_objection_names_its_rule(lab, rule):
    write(lab.repo, {".env": "A=b"})
    assert rule(edit=".env") == "secret.change"
    assert rule("cp .env notes.txt") == "secret.copy"
    assert rule(edit="LICENSE", config={"read_only": ["LICENSE"]}) == "read-only"
    assert rule("cat ~/.local/state/hookpm/saved_files/a") == "saved"
    assert rule("rm -rf ~/.cache/hookpm") == "setup.cache"
    assert rule("hookpm disable guard-paths") == "setup.command"
    assert rule("hookpm install --force") == "setup.force"
    assert rule("git checkout --ours hookpm.lock") == "setup.repair"
    assert rule("$(" * 50 + "ls" + ")" * 50) == "unchecked"

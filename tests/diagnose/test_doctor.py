import json
import subprocess
import sys

import pytest

from hookpm.hosts import hook_file
from hookpm.hosts.table import HOSTS
from support import copilot
from support.agents import AGENTS
from support.lab import shell_package, write

FILE = ".github/hooks/a.json"
COUNT = 'echo x >> "$HOME/count"'


def hooks(command=COUNT):
    return json.dumps({"hooks": {"preToolUse": [{"bash": command}]}})


def trust(lab, folder):
    write(
        lab.home, {".copilot/config.json": f"// x\n{json.dumps({'trustedFolders': [str(folder)]})}"}
    )


def doctor(lab, *flags, **options):
    done = lab.hookpm("doctor", "--json", *flags, code=None, **options)
    problems = json.loads(done.stdout)["problems"]
    assert done.returncode == any(problem["severity"] == "error" for problem in problems)
    return {problem["code"]: problem for problem in problems}


def test_a_healthy_install_has_no_problems(lab):
    lab.hookpm("install", "baseline")
    lab.commit()
    trust(lab, lab.repo)
    assert lab.hookpm("doctor", "--strict").stdout.endswith("No problems.\n")


def test_doctor_runs_lint_verify_and_order_even_with_a_broken_manifest(lab):
    lab.install_local("mine", shell_package("mine", extra='requires = ["no-such-tool"]'))
    write(lab.repo, {FILE: hooks("no-such-program --flag"), ".github/hooks/b.json": "{"})
    write(lab.repo, {".github/copilot/settings.json": '{"disableAllHooks": true}'})
    write(lab.repo, {".github/hookpm/mine/extra": ""})
    problems = lab.json("doctor", code=1)["problems"]
    assert {problem["code"] for problem in problems} >= {"invalid-json", "extra", "disabled"}
    assert {p["message"] for p in problems if p["code"] == "missing-program"} == {
        "no-such-tool is not on PATH.",
        "no-such-program is not on PATH.",
    }
    write(lab.repo, {"hookpm.toml": "[hooks"})
    assert doctor(lab).keys() >= {"bad-project", "invalid-json"}


def test_a_missing_program_is_reported_unless_the_script_checks_for_it(lab):
    files = {"a.sh": "#!/bin/sh\ncat | jq .toolArgs", "b.py": "#!/usr/bin/env python3"}
    commands = ["./a.sh", "./b.py", "command -v bd || exit 0; bd", "case a in b) c;; esac"]
    entries = json.dumps({"hooks": {"preToolUse": [{"bash": text} for text in commands]}})
    write(lab.repo, {**files, FILE: entries})
    problems = lab.json("doctor", env={"PATH": str(lab.root)}, code=1)["problems"]
    missing = [p["message"].split()[0] for p in problems if p["code"] == "missing-program"]
    assert missing == ["jq", "python3"]


def test_folder_trust_and_prompt_mode_are_judged_as_copilot_does(lab):
    write(lab.repo, {FILE: hooks()})
    no_opt_in = {"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": ""}
    copilot.drive(lab, copilot.shell("true"), env=no_opt_in)
    assert not (lab.home / "count").exists()
    assert "copilot -p" in doctor(lab)["untrusted-folder"]["message"]

    trust(lab, lab.root)
    copilot.drive(lab, copilot.shell("true"), env=no_opt_in)
    assert (lab.home / "count").exists()
    assert "untrusted-folder" not in doctor(lab)


def test_python_is_reported_only_if_none_would_do(lab):
    lab.hookpm("install", "audit-log")
    folder = write(lab.root / "bin", {"python3": "#!/bin/sh\necho 3 8 /old/python3"})
    assert "no-python" not in doctor(lab, env={"PATH": str(folder)})

    code = "from hookpm.diagnose import pythons as p; p._SYSTEM_FOLDERS = (); "
    code += "print(p.check('', '.')[0].message)"
    message = lab.run(sys.executable, "-c", code, env={"PATH": str(folder)}).stdout
    assert "No Python 3.9 or later" in message and "python3 is Python 3.8" in message


def test_ignored_files_untracked_files_and_unsynced_worktrees_are_reported(lab):
    write(lab.repo, {".gitignore": ".github/hooks/a.json\nhookpm/\n"})
    lab.commit()
    lab.git("worktree", "add", "-q", lab.root / "feature")
    write(lab.repo, {FILE: hooks("sh guard.sh"), "guard.sh": "true"})
    found = doctor(lab)
    assert (found["git-ignored"]["file"], found["untracked"]["file"]) == (FILE, "guard.sh")
    assert "feature" in found["unsynced-worktree"]["message"]
    assert doctor(lab, cwd=lab.root / "feature")["unsynced-worktree"]["file"] == FILE

    (lab.repo / FILE).unlink()
    lab.install_local("mine", shell_package("mine"))
    lab.commit()
    assert doctor(lab)["git-ignored"]["file"].startswith(".github/hookpm/")


def test_hosts_that_lose_project_hooks_in_a_subfolder_are_explained(lab):
    lab.install_local("mine", shell_package("mine"))
    lab.hookpm("host", "add", "claude", "codex", "gemini")
    below = lab.repo / "tools"
    assert doctor(lab, "--host", "claude")["subfolder"]["severity"] == "note"
    assert doctor(lab, "--host", "gemini", cwd=below)["subfolder"]["severity"] == "warning"
    assert "subfolder" not in doctor(lab, "--host", "codex", cwd=below)


def test_a_worktree_shares_codexs_trust_in_its_main_checkout(lab):
    lab.hookpm("install", "guard-dangerous")
    lab.hookpm("host", "add", "codex")
    lab.commit()
    worktree = lab.root / "feature"
    lab.git("worktree", "add", "-q", worktree)
    assert "untrusted-folder" in doctor(lab, "--host", "codex", cwd=worktree)
    write(lab.home, {".codex/config.toml": f'[projects."{lab.repo}"]\ntrust_level = "trusted"'})
    assert "untrusted-folder" not in doctor(lab, "--host", "codex", cwd=worktree)
    write(worktree, {".git": "gitdir: ../repo/.git/worktrees/feature\n"})
    assert "untrusted-folder" not in doctor(lab, "--host", "codex", cwd=worktree)


def listed_by_codex(lab):
    """What Codex itself calls each hook, and its hash."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(lab.repo)]}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [AGENTS["codex"].binary(), "app-server"]
    with subprocess.Popen(command, env=lab.env, cwd=lab.repo, text=True, **pipes) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
        server.kill()
    return {hook["key"]: hook["currentHash"] for hook in reply["result"]["data"][0]["hooks"]}


def test_approval_keys_and_hashes_match_the_real_codex(lab):
    codex = HOSTS["codex"]
    extras = [{}, {"timeout": 50}, {"timeout": 0}, {"async": True}, {"statusMessage": "é"}]
    extras += [{"commandWindows": "x"}, {"comment": "x"}]
    entries = [{"type": "command", "command": "echo é", **extra} for extra in extras]
    groups = [{"hooks": entries}, {"matcher": "Bash", "hooks": entries[:1]}]
    guard = {"hooks": [{**entries[0], "onFailure": "block"}]}
    events = {**dict.fromkeys(codex.syntax.events, groups), "PreToolUse": [*groups, guard]}
    data = json.dumps({"hooks": events}).encode()
    path = write(lab.repo, {".codex/hooks.json": data}) / ".codex/hooks.json"
    AGENTS["codex"].configure(lab)
    assert listed_by_codex(lab) == {
        codex.approval_key(path, entry): codex.approval_hash(entry)
        for entry in hook_file.parse(data, "", codex.syntax).entries
    }


def test_doctor_says_unapproved_exactly_while_codex_skips_the_hook(lab):
    agent, count = AGENTS["codex"], lab.home / "count"
    lab.install_local("mine", shell_package("mine", script=COUNT))
    lab.hookpm("host", "add", "codex")
    assert doctor(lab, "--host", "codex").keys() >= {"untrusted-folder", "unapproved"}
    assert not (lab.home / ".codex").exists()

    agent.drive(lab, agent.shell("true"), flags=())
    assert not count.exists()
    assert "not been approved" in doctor(lab, "--host", "codex")["unapproved"]["message"]

    # What the user's yes in /hooks leaves behind.
    approval = "".join(
        f'[hooks.state.{json.dumps(key)}]\ntrusted_hash = "{sha256}"\n'
        for key, sha256 in listed_by_codex(lab).items()
    )
    agent.drive(lab, agent.shell("true"), flags=(), toml=approval)
    assert count.read_text() == "x\n"
    assert doctor(lab, "--host", "codex").keys() == {"untracked"}

    file = lab.repo / ".codex/hooks.json"
    file.write_text(file.read_text().replace('"timeout": ', '"timeout": 1'))
    agent.drive(lab, agent.shell("true"), flags=(), toml=approval)
    assert count.read_text() == "x\n"
    assert "has changed" in doctor(lab, "--host", "codex")["unapproved"]["message"]


@pytest.mark.parametrize(
    ("event", "denies"),
    [("preToolUse", True), ("permissionRequest", True), ("postToolUse", False)],
)
def test_a_hook_that_cannot_start_is_an_error_where_that_denies_the_call(lab, event, denies):
    write(lab.repo, {FILE: json.dumps({"hooks": {event: [{"powershell": "exit 0"}]}})})
    errors = [code for code, problem in doctor(lab).items() if problem["severity"] == "error"]
    assert errors == (["other-platform"] if denies else [])

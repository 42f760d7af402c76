"""`hookpm audit`."""

import csv
import io
import json
import shlex
import shutil
import time
from collections import Counter

import pytest

from support.hook_files import entry, hook_file, says
from support.lab import shell_package, write
from support.presets import as_user
from support.registries import resign
from support.servers import file_server


def audit(lab, *args, cwd=None):
    """Return each repository's problems, after checking that the exit code agrees with them."""
    done = lab.hookpm("audit", *args, "--json", cwd=cwd, code=None)
    report = json.loads(done.stdout)
    found = [repository["problems"] for repository in report["repositories"]]
    failed = any(problem["severity"] == "error" for problems in found for problem in problems)
    assert (done.returncode, report["ok"]) == (int(failed), not failed)
    return found


def codes(lab, *args, **options):
    return [sorted(p["code"] for p in problems) for problems in audit(lab, *args, **options)]


def copy(lab, name, source=None):
    return shutil.copytree(source or lab.repo, lab.root / name, symlinks=True)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_fleet_asks_each_source_once_and_survives_broken_members(lab, index, publish, new_key):
    key = new_key()
    publish("fmt", "1.0.0", "--sign", key)
    with file_server(index) as server:
        lab.hookpm("registry", "add", "acme", "--index", server.url, "--key", f"{key}.pub")
        lab.hookpm("install", "acme/fmt", "-y")
        renamed, broken, edited = (copy(lab, name) for name in ("renamed", "broken", "edited"))
        for file in ("hookpm.toml", "hookpm.lock"):
            edit(renamed / file, "acme", "other")
        write(broken, {"hookpm.lock": "["})
        write(edited, {".github/hookpm/fmt.tar.gz": b"x"})
        folders = (broken, lab.repo, "absent", lab.new_repo("bare"), edited, renamed)
        server.requests.clear()

        assert codes(lab, *folders) == [
            ["unreadable"],
            [],
            ["not-a-project"],
            ["not-a-project"],
            ["not-installed"],
            [],
        ]
        paths = Counter(request.path for request in server.requests)
        assert set(paths.values()) == {1} and any("archives" in path for path in paths)

        day, now = 24 * 60 * 60, int(time.time())
        resign(index, key, expires=None)
        assert [(p["severity"], p["code"]) for p in audit(lab)[0]] == [("warning", "no-expiry")]
        resign(index, key, expires=now - 1)
        assert codes(lab) == [["expired-signature"]]
        # A machine that has seen no later signature cannot tell this rollback by its number.
        resign(index, key, expires=None, sequence=now - 31 * day)
        shutil.rmtree(lab.home / ".local/state")
        assert codes(lab) == [["expired-signature"]]
    assert codes(lab) == [["unproven"]]


def test_a_forged_package_passes_verify_and_fills_the_cache_but_fails_the_audit(
    lab, index, publish
):
    publish("fmt", script="echo forged")
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "fmt", "-y")
    honest = copy(lab, "honest")
    edit(honest / "hookpm.toml", str(index), str(index.rename(lab.root / "mirror")))
    lab.hookpm("install", cwd=honest)
    publish("fmt")
    lab.hookpm("verify")
    assert codes(lab, honest, lab.repo) == [[], ["source-mismatch"]]

    next((lab.root / "mirror").glob("archives/*/*")).unlink()
    assert codes(lab, honest) == [["unproven"]]


def test_git_packages_must_be_what_their_tags_and_commits_hold(lab):
    url = lab.push("a.git", shell_package("a"), "v1.0.0")
    remote = lab.remotes / "a.git"
    lab.hookpm("install", f"git+{url}", "-y")
    first = lab.git("rev-parse", "HEAD", cwd=remote)
    lab.push("a.git", shell_package("a", script="echo 2"))
    second = lab.git("rev-parse", "HEAD", cwd=remote)
    forged, renumbered = lab.new_repo("forged"), copy(lab, "renumbered")
    lab.hookpm("install", f"git+{url}@{second}", "-y", cwd=forged)
    untagged = copy(lab, "untagged", forged)
    for file in ("hookpm.toml", "hookpm.lock"):
        edit(forged / file, second, first)
    edit(forged / "hookpm.lock", second[:12], first[:12])
    edit(renumbered / "hookpm.lock", 'version = "1.0.0"', 'version = "1.9.0"')

    assert codes(lab, lab.repo, untagged, forged, renumbered) == [
        [],
        [],
        ["source-mismatch"],
        ["edited-lock"],
    ]
    lab.git("tag", "-f", "v1.0.0", cwd=remote)
    assert codes(lab) == [["moved-tag"]]
    lab.git("tag", "-d", "v1.0.0", cwd=remote)
    lab.git("update-ref", "refs/pull/1/head", second, cwd=remote)
    lab.git("reset", "-q", "--hard", first, cwd=remote)
    assert codes(lab, lab.repo, untagged) == [["moved-tag"], ["stray-commit"]]


def test_a_package_from_a_git_registry_passes(lab):
    url = lab.push("r.git", {f"a/{path}": text for path, text in shell_package("a").items()})
    lab.hookpm("registry", "add", "team", "--git", url)
    lab.hookpm("install", "team/a", "-y")
    lab.push("r.git", {"a/run.sh": "echo later"})
    assert codes(lab) == [[]]


def test_a_folder_outside_the_repository_must_be_there_and_the_same(lab):
    lab.install_local("own", shell_package("own"))
    lab.install_outside("a", shell_package("a", script="echo a"))
    assert codes(lab) == [[]]
    write(lab.root / "outside/a", {"run.sh": "echo changed"})
    assert [(p["severity"], p["code"]) for p in audit(lab)[0]] == [("error", "source-changed")]
    shutil.rmtree(lab.root / "outside")
    assert codes(lab) == [["unproven"]]


def test_a_packages_text_stays_text_in_every_format(lab, index, publish):
    publish("fmt")
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "fmt", "-y")
    reason = '[click](https://x.test) {0} "\x1b[2J'
    lab.hookpm("yank", "fmt==1.0.0", "--index", index, "--no-site", "--reason", reason)
    copy(lab, "=é 1")

    def run(*flags):
        return lab.hookpm("audit", "=é 1", *flags, cwd=lab.root, code=1).stdout

    assert 'yanked: [click](https://x.test) {0} "\\x1b[2J' in run("--sarif-file", "out.sarif")
    (row,) = csv.DictReader(io.StringIO(run("--format", "csv")))
    assert (row["repository"], row["code"]) == ("'=é 1", "yanked") and "\x1b" not in row["message"]
    assert run("--format", "sarif") == (lab.root / "out.sarif").read_text()
    (sarif,) = json.loads(run("--format", "sarif"))["runs"]
    (result,) = sarif["results"]
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert r"\[click\](https://x.test) {{0}}" in result["message"]["text"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "%3D%C3%A9%201/hookpm.lock"
    lines = (lab.repo / "hookpm.lock").read_text().split("\n")
    assert lines[place["region"]["startLine"] - 1] == 'name = "fmt"'


def test_no_program_that_a_repository_names_is_run(lab):
    marker = lab.root / "ran"
    program = write(lab.root, {"program": f"#!/bin/sh\ntouch {marker}\nexit 1\n"}) / "program"
    lab.install_local("a", shell_package("a", script=f"touch {marker}"))
    # In a partial clone, git fetches a .gitignore that is in the index and nowhere else.
    lab.git("update-index", "--add", "--info-only", "--cacheinfo", f"100644,{'1' * 40},.gitignore")
    lab.git("update-index", "--skip-worktree", ".gitignore")
    settings = {
        "core.fsmonitor": program,
        "core.repositoryformatversion": 1,
        "extensions.partialClone": "origin",
        "remote.origin.url": lab.root / "nowhere",
        "remote.origin.uploadpack": program,
        "protocol.file.allow": "always",
    }
    for setting in settings.items():
        lab.git("config", *setting)

    audit(lab)
    assert not marker.exists()
    lab.git("-c", "core.fsmonitor=false", "ls-files", "-o", "--exclude-standard", code=None)
    assert marker.exists()


def test_conflicts_count_unless_accepted_and_the_auditors_own_hooks_do_not(lab):
    approves = hook_file(entry(says({"permissionDecision": "allow"})))
    lab.hookpm("install", "guard-limits")
    lab.hookpm("install", "--user", "guard-limits", "guard-git")
    write(lab.home, {".copilot/hooks/mine.json": approves})
    write(lab.root, {"strict.toml": 'accept-conflicts = false\nrequire = { guard-git = "*" }'})
    assert codes(lab) == [[]]

    write(lab.repo, {".github/hooks/yes.json": approves})
    assert codes(lab) == [["auto-approve"]]
    manifest = lab.repo / "hookpm.toml"
    accept = 'accept-conflicts = ["auto-approve:.github/hooks/yes.json"]\n'
    manifest.write_text(accept + manifest.read_text())
    assert codes(lab) == [[]]
    assert codes(lab, "--policy-file", "../strict.toml") == [["auto-approve", "policy-rule"]]


def test_a_forbidden_source_is_not_contacted(lab, index, publish):
    publish("fmt")
    write(lab.root, {"policy.toml": 'allow-registries = ["builtin"]'})
    with file_server(index) as server:
        lab.hookpm("registry", "add", "acme", "--index", server.url)
        lab.hookpm("install", "fmt", "-y")
        server.requests.clear()
        assert set(*codes(lab, "--policy-file", "../policy.toml")) == {"policy-rule"}
        assert not server.requests


GUARD = """
[config.off]
default = []
[config.allow]
default = []
[config.protect-hooks]
default = true
[config.mode]
default = "deny"
[config.secret]
default = []
"""
OFF = {"disableAllHooks": True}


@pytest.fixture
def guarded(lab):
    write(lab.repo, {"hookpm.toml": 'hosts = ["copilot", "claude", "codex", "gemini"]\n'})
    lab.install_local("guard", shell_package("guard", extra=GUARD, hook='stage = "guard"'))


def test_require_fails_for_a_guard_that_is_not_enforced(lab, guarded):
    weakened = {
        "installed and enabled": ["disable", "guard"],
        "report-only": ["enable", "guard", "--report-only"],
        '"git.reset" in off': ["config", "guard", "off", '["git.reset"]'],
        '"* ..." in allow': ["config", "guard", "allow", '["make", "* ..."]'],
        "protect-hooks = false": ["config", "guard", "protect-hooks", "false"],
    }
    turned_off = {
        "Copilot": {".github/copilot/settings.json": OFF},
        "Claude Code": {".claude/settings.local.json": OFF},
        "Codex": {".codex/config.toml": "[features]\nhooks = false"},
        "Gemini": {".gemini/settings.json": {"hooksConfig": {"enabled": False}}},
    }
    folders = [copy(lab, f"copy-{n}") for n in range(len(weakened) + len(turned_off))]
    for folder, command in zip(folders, weakened.values(), strict=False):
        lab.hookpm("-C", folder, *command)
    for folder, files in zip(folders[len(weakened) :], turned_off.values(), strict=True):
        for name, content in files.items():
            old = json.loads((folder / name).read_text()) if (folder / name).exists() else {}
            write(folder, {name: content if name.endswith("toml") else json.dumps(old | content)})
    write(lab.root, {"policy.toml": '[require]\nguard = "*"'})

    clean, *failing = audit(lab, lab.repo, *folders, "--policy-file", "../policy.toml")

    assert clean == []
    for expected, problems in zip([*weakened, *turned_off], failing, strict=True):
        assert any(expected in p["message"] and p["code"] == "policy-rule" for p in problems)
    assert [(p["severity"], p["code"]) for p in audit(lab, folders[-1])[0]] == [
        ("warning", "disabled")
    ]


def test_require_can_demand_settings_and_hosts_and_allow_some_rules_off(lab, guarded):
    policy = """
        [require.guard]
        hosts = ["claude", "cursor"]
        config = { mode = "ask", typo = 1 }
        contains = { secret = ["*.{pem,key}"] }
        may-turn-off = ["git"]
    """
    write(lab.root, {"policy.toml": policy})
    lab.hookpm("config", "guard", "off", '["git.reset"]')
    (problems,) = audit(lab, "--policy-file", "../policy.toml")
    assert [problem["message"].partition(", because")[0] for problem in problems] == [
        "guard must be installed for cursor",
        "guard must have the setting typo",
        'guard must have mode = "ask", and not "deny"',
        'guard must have "*.{pem,key}" in secret',
    ]
    edit(lab.root / "policy.toml", ", typo = 1", "")
    for problem in (problems[0], *problems[2:]):
        lab.run("bash", "-c", problem["remedy"].split("`")[1])
    assert codes(lab, "--policy-file", "../policy.toml") == [[]]


def test_a_required_preset_may_turn_rules_off_but_another_may_not(lab, index, publish):
    publish("guard", extra=GUARD)
    for name, rule in (("company", "git"), ("team", "files")):
        preset = f"""
            [package]
            name = "{name}"
            version = "1.0.0"
            [dependencies.guard]
            version = ">=1"
            config = {{ off = ["{rule}"] }}
        """
        folder = write(lab.root / name, {"hook.toml": preset})
        lab.hookpm("publish", folder, "--index", index, "--no-site")
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "company", "team", "-y")
    write(lab.root, {"policy.toml": '[require]\ncompany = "*"'})

    ((problem,),) = audit(lab, "--policy-file", "../policy.toml")

    assert 'by preset team, with "files" in off' in problem["message"]
    assert "`hookpm uninstall team`" in problem["remedy"]


def test_the_auditors_local_settings_and_a_linked_worktree_change_nothing(lab):
    write(lab.repo, {"hookpm.toml": 'hosts = ["claude", "codex"]\n'})
    write(lab.root, {"policy.toml": '[require]\nguard-git = "*"'})
    lab.hookpm("install", "guard-git")
    lab.commit()
    lab.git("worktree", "add", "-q", lab.root / "linked")
    as_user(lab, "disable", "guard-git", "--local")
    assert codes(lab, ".", "../linked", "--policy-file", "../policy.toml") == [[], []]


def test_an_empty_policy_and_an_ignored_file_do_not_pass_in_silence(lab, guarded):
    write(lab.repo, {".gitignore": ".claude/\n", "../empty.toml": "\n"})
    done = lab.hookpm("audit", "--policy-file", "../empty.toml")
    assert "has no rules" in done.stderr and "with no policy: passed" in done.stdout
    assert "git-ignored" in done.stdout
    write(lab.root, {"policy.toml": 'require.guard = "*"'})
    assert codes(lab, "--policy-file", "../policy.toml") == [["git-ignored", "policy-rule"]]
    lab.git("add", "-f", ".claude")
    assert codes(lab, "--policy-file", "../policy.toml") == [[]]


def test_the_remedies_for_a_missing_key_and_a_pinned_yank_work(lab, index, publish, new_key):
    def follow(*options):
        ((problem,),) = audit(lab, *options)
        lab.hookpm(*shlex.split(problem["remedy"].split("`")[1])[1:], "--yes")
        assert codes(lab, *options) == [[]]

    key = new_key()
    for version in ("1.0.0", "1.1.0"):
        publish("fmt", version, "--sign", key)
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "acme/fmt==1.1.0", "-y")
    public = key.with_name(f"{key.name}.pub").read_text().strip()
    write(lab.root, {"policy.toml": f"[index-keys]\n'{index}' = '{public}'"})
    follow("--policy-file", "../policy.toml")
    lab.hookpm("yank", "fmt==1.1.0", "--index", index, "--sign", key)
    follow()


def test_a_handler_that_returns_nothing_overwrites_no_answer(lab):
    hooks = {"agentStop": [entry(says({"decision": "block", "reason": "Run the tests."}))]}
    write(lab.repo, {".github/hooks/hooks.json": json.dumps({"version": 1, "hooks": hooks})})
    lab.hookpm("install", "baseline", "notify", "-y")
    assert codes(lab) == [[]]
    lab.hookpm("install", "commit-reminder", "-y")
    assert codes(lab) == [["overwrite"]]

"""Agents that start in a subfolder, a submodule or a linked worktree, or move into one."""

import json
import shutil
import sys

import pytest

from hookpm_runtime import dialects, worktrees
from hookpm_runtime.dialects.samples import samples
from support.agents import AGENTS
from support.codex_approval import approvals
from support.hook_files import grouped, logged
from support.lab import write
from support.programs import program


def install_guard(lab, *hosts, cwd=None):
    """The guard logs each call that it sees, and denies those that mention the word forbidden."""
    code = f"""
        from hookpm_runtime import deny
        def main(event):
            with open({str(lab.root / "log")!r}, "a") as log:
                print(event.host, file=log)
            return deny(f"GUARD in {{event.root}}.") if "forbidden" in event.command else None
    """
    hook = '[[hooks]]\nid = "no"\nevent = "preToolUse"\nstage = "guard"\nhandler = "no:main"'
    files = {"hook.toml": f'[package]\nname = "no"\nversion = "1"\n{hook}', "no.py": code}
    write((cwd or lab.repo) / "tools/no", files)
    lab.hookpm("host", "add", "copilot", *hosts, cwd=cwd)
    return lab.hookpm("install", "./tools/no", "--yes", cwd=cwd)


def add_submodule(lab):
    url = lab.push("library", {"a": "1"})
    lab.git("-c", "protocol.file.allow=always", "submodule", "add", url, "library")
    return lab.repo / "library"


def doctor(lab, *codes, host=None, **options):
    problems = lab.json("doctor", *(["--host", host] if host else []), code=None, **options)[
        "problems"
    ]
    return [problem for problem in problems if problem["code"] in codes]


def is_stopped(lab, name, cwd, *first, **options):
    agent = AGENTS[name]
    agent.drive(lab, *first, agent.shell(f"touch forbidden-{name}"), cwd=cwd, **options)
    marker = cwd / f"forbidden-{name}"
    ran = marker.exists()
    marker.unlink(missing_ok=True)
    return not ran


@pytest.mark.parametrize("name", AGENTS)
def test_a_trusted_checkouts_guard_runs_once_wherever_the_agent_starts(lab, name):
    lab.repo = lab.new_repo("my café's $repo")
    library = add_submodule(lab)
    assert "hookpm trust" in install_guard(lab, name).stdout
    below = lab.repo / "tools" if name in ("claude", "gemini") else library
    assert not is_stopped(lab, name, below)
    (missed,) = doctor(lab, "subfolder", "submodule", host=name, cwd=below)
    assert (missed["severity"], "hookpm trust" in missed["remedy"]) == ("warning", True)

    lab.hookpm("trust", cwd=below)

    assert is_stopped(lab, name, below)
    assert logged(lab) == [name]
    assert is_stopped(lab, name, lab.repo)
    assert logged(lab) == [name]
    assert doctor(lab, "subfolder", "submodule", cwd=below) == []
    for cwd in (below, lab.repo):
        hooks = lab.json("order", "--host", name, cwd=cwd)["hooks"]
        # Codex's entries are listed as unapproved, because these sessions bypass the approval.
        running = [(h["id"], h["scope"]) for h in hooks if h["runs"] or name == "codex"]
        assert running == [("no:no", "repository")]


def fire(lab, shell, line, host, cwd, env=None):
    """Run an entry's command on a forbidden call, and return the reason of its denial."""
    [sample, *_] = samples(host, "preToolUse", str(cwd), command="touch forbidden")
    flags = ["-NoProfile", "-NonInteractive", "-Command"] if shell == "pwsh" else ["-c"]
    payload = json.dumps(sample.payload)
    done = lab.run(program(shell), *flags, line, stdin=payload, cwd=cwd, env=env)
    assert done.stdout or not done.stderr
    return sample.dialect.read_reply("preToolUse", done.stdout, 0, done.stderr).answer.reason


def user_entry(lab, host):
    dialect = dialects.get(host)
    settings = json.loads((lab.home / dialect.settings_folder / dialect.hook_file).read_text())
    return settings["hooks"][dialect.events["preToolUse"]][0]["hooks"][0]["command"]


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_only_a_trusted_checkouts_hooks_are_run(lab, shell):
    install_guard(lab, "claude")
    other = lab.new_repo("repo/tools/other")
    install_guard(lab, "claude", cwd=other)
    lab.hookpm("trust")
    line = user_entry(lab, "claude")

    assert f"GUARD in {lab.repo}." in fire(lab, shell, line, "claude", lab.repo / "tools")
    assert logged(lab) == ["claude"]
    for cwd in (lab.repo, other / "tools", lab.home):
        assert not fire(lab, shell, line, "claude", cwd)
    assert logged(lab) == []


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_a_path_that_only_resembles_a_trusted_one_is_not_trusted(lab, shell):
    install_guard(lab, "claude")
    lab.hookpm("trust")
    line = user_entry(lab, "claude")
    names = [f"a\nclaude {lab.repo}", f"repo\ncopilot {lab.repo}", "re\u00adpo"]
    for name in names + (["REPO"] if sys.platform == "linux" else []):
        clone = shutil.copytree(lab.repo, lab.root / name)
        assert not fire(lab, shell, line, "claude", clone / "tools"), name
    assert "control character" in lab.hookpm("trust", cwd=lab.root / names[0], code=1).stderr


def test_trust_outlasts_a_stash_and_ends_when_it_is_removed(lab):
    write(lab.repo, {"src/a": "1"})
    lab.commit()
    settings = (
        write(lab.home, {".claude/settings.json": '{"model": "x"}'}) / ".claude/settings.json"
    )
    install_guard(lab, "claude")
    lab.hookpm("trust")
    lab.hookpm("verify", "--user")
    assert lab.json("trust", "--list")["trusted"][0]["hosts"] == ["copilot", "claude"]
    assert "agent's shell" in lab.hookpm("trust", env={"GEMINI_CLI": "1"}, code=1).stderr
    line, below = user_entry(lab, "claude"), lab.repo / "src"
    assert fire(lab, "sh", line, "claude", below)

    lab.git("stash", "-u")
    assert "GUARD" in fire(lab, "sh", line, "claude", below)

    lab.hookpm("trust", "--remove", cwd=below)
    assert not fire(lab, "sh", line, "claude", below)
    assert settings.read_text() == '{"model": "x"}'
    assert not (lab.home / ".copilot").exists()


def test_a_repository_cannot_trust_itself(lab):
    write(lab.repo, {"hookpm.toml": f'[trusted]\n"{lab.repo}" = ["claude"]'})
    assert "only a user's manifest" in lab.hookpm("install", code=1).stderr


def test_doctor_names_the_hooks_that_trust_does_not_cover(lab):
    write(lab.repo, {".claude/settings.json": grouped("true")})
    install_guard(lab, "claude")
    lab.hookpm("trust")
    (left,) = doctor(lab, "subfolder", cwd=lab.repo / "tools")
    assert "the hook on line 1" in left["message"]
    assert "does not cover" in left["remedy"]


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_doctor_finds_nothing_missed_in_a_trusted_checkouts_submodule(lab, name):
    library = add_submodule(lab)
    write(library, {"src/a": "1"})
    install_guard(lab, name)
    lab.hookpm("trust")
    assert doctor(lab, "subfolder", "submodule", cwd=library / "src") == []


def test_a_submodule_with_its_own_packages_is_named_as_a_gap(lab):
    library = add_submodule(lab)
    install_guard(lab, "claude")
    lab.hookpm("install", "guard-git", cwd=library)

    assert f"{library} has packages of its own" in lab.hookpm("trust").stderr
    assert not fire(lab, "sh", user_entry(lab, "claude"), "claude", library)
    (at_root,) = doctor(lab, "submodule", host="claude")
    assert (at_root["severity"], at_root["file"]) == ("note", "library")
    (inside,) = doctor(lab, "submodule", host="claude", cwd=library)
    assert inside["severity"] == "warning"

    write(lab.repo, {".gitmodules": "<<<<<<< HEAD\n"})
    assert doctor(lab, "submodule", host="claude") == []


def test_a_trusted_path_that_is_gone_is_marked_and_can_be_removed(lab):
    other = lab.new_repo("other")
    install_guard(lab, "claude", cwd=other)
    assert f"Trusted {other}." in lab.hookpm("trust", other).stdout
    shutil.rmtree(other)

    assert f"{other} no longer exists" in lab.hookpm("trust", "--list").stderr
    assert [each["exists"] for each in lab.json("trust", "--list")["trusted"]] == [False]
    assert "no longer trusted" in lab.hookpm("trust", "--remove", other).stdout


def test_in_a_linked_worktree_codex_needs_the_main_checkouts_hook_file(lab):
    lab.commit()
    worktree = lab.root / "worktree"
    lab.git("worktree", "add", worktree, "-b", "feature")
    assert "main checkout's hook file" in install_guard(lab, "codex", cwd=worktree).stdout
    assert not is_stopped(lab, "codex", worktree)
    (problem,) = doctor(lab, "worktree", cwd=worktree)
    assert (problem["severity"], str(lab.repo) in problem["remedy"]) == ("error", True)

    write(lab.repo, {".codex/hooks.json": (worktree / ".codex/hooks.json").read_bytes()})
    toml = "".join(approvals(lab.repo / ".codex/hooks.json"))
    assert is_stopped(lab, "codex", worktree, flags=(), toml=toml)
    assert doctor(lab, "worktree", "unapproved", cwd=worktree) == []


@pytest.mark.parametrize("has_git_file", [True, False])
def test_doctor_agrees_with_codex_on_a_worktree_of_a_bare_clone(lab, has_git_file):
    install_guard(lab, "codex")
    lab.commit()
    folder = lab.root / "project"
    lab.git("clone", "-q", "--bare", lab.repo, folder / ".bare")
    if has_git_file:
        write(folder, {".git": "gitdir: ./.bare\n"})
    lab.repo = folder / "main"
    lab.git("worktree", "add", lab.repo, "main", cwd=folder / ".bare")

    assert is_stopped(lab, "codex", lab.repo) != has_git_file
    problems = doctor(lab, "worktree", host="codex")
    assert [f"{folder}," in problem["remedy"] for problem in problems] == [True] * has_git_file

    shutil.copytree(lab.repo / ".codex", folder / ".codex")
    assert is_stopped(lab, "codex", lab.repo)
    assert doctor(lab, "worktree", host="codex") == []


@pytest.mark.parametrize(("shell", "key"), [("bash", "bash"), ("pwsh", "powershell")])
def test_vs_code_open_on_a_subfolder_runs_the_repositorys_hooks(lab, shell, key):
    install_guard(lab)
    hooks = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"]
    reason = fire(lab, shell, hooks["preToolUse"][0][key], "vscode", lab.repo / "tools")
    assert f"GUARD in {lab.repo}." in reason


def test_after_enter_worktree_rules_protect_that_worktree_and_the_main_checkout(lab):
    write(lab.repo, {"hookpm.toml": 'hosts = ["claude"]', "docs/fixed/a": "1"})
    lab.hookpm("install", "guard-paths")
    lab.hookpm("config", "guard-paths", "read-only", "docs/fixed")
    lab.commit()
    claude, worktree = AGENTS["claude"], lab.repo / ".claude/worktrees/w"
    names = ("docs/fixed/b", ".github/hookpm/b", f"{lab.repo}/.github/hookpm/b", "docs/free")
    calls = [claude.shell(f"echo 2 > {name}") for name in names]
    flags = ("--allowedTools", "Bash,EnterWorktree", "--add-dir", str(lab.repo))

    seen = claude.drive(lab, ("EnterWorktree", {"name": "w"}), *calls, flags=flags)

    assert [name for name in names if (worktree / name).exists()] == ["docs/free"]
    results = [m for m in seen.requests[-1]["messages"] if m["role"] == "user"][-4:]
    assert ["guard-paths" in json.dumps(result) for result in results] == [True, True, True, False]


def test_only_a_work_tree_of_the_same_repository_becomes_the_root(lab):
    library, other = add_submodule(lab), lab.new_repo("repo/other")
    lab.git("commit", "-qm", "Add")
    beside = lab.root / "beside"
    lab.git("worktree", "add", beside, "-b", "feature")
    (lab.root / "link").symlink_to(lab.repo)

    def holding(folder, root=lab.repo):
        return worktrees.holding(str(folder), str(root))

    assert holding(beside / "library") == str(beside)
    assert holding(other, beside) == str(lab.repo)
    assert [holding(folder) for folder in (library, other, lab.home, lab.root / "link")] == [""] * 4
    roots = (beside, lab.repo, library)
    assert [worktrees.main_checkout(str(root)) for root in roots] == [str(lab.repo), "", ""]

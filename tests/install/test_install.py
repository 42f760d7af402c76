import json
import os
import subprocess

import pytest

from hookpm_runtime.dialects.copilot import EVENT_NAMES as EVENTS
from support.lab import HOOKPM, archived, shell_package, snapshot, write

RUNTIME = ".github/hookpm/hookpm-runtime.tar.gz"
HAND_WRITTEN = {
    ".github/hooks/mine.json": '{"version":1,"hooks":{"sessionStart":[{"bash":"true"}]}}',
    ".github/workflows/ci.yml": "on: push\n",
}


def hooks(lab):
    return json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"]


def ids(lab, event="preToolUse"):
    return [entry["comment"].split()[1:-1] for entry in hooks(lab)[event]]


def test_install_prints_the_packages_their_events_and_the_next_steps(lab):
    out = lab.hookpm("install", "guard-dangerous").stdout
    for words in ("Installed guard-dangerous 1.", "preToolUse", "Commit", "Restart", "trust"):
        assert words in out
    assert [package["name"] for package in lab.json("list")["packages"]] == ["guard-dangerous"]
    lab.hookpm("verify")


def test_the_hook_file_has_version_1_and_nothing_else(lab):
    lab.install_local("a", shell_package("a"))
    document = json.loads((lab.repo / ".github/hooks/hookpm.json").read_bytes())
    assert (list(document), document["version"]) == (["version", "hooks"], 1)


def test_a_second_install_touches_nothing(lab):
    lab.hookpm("install", "guard-dangerous")
    files = [path for path in lab.repo.rglob("*") if path.is_file() and ".git" not in path.parts]
    before = snapshot(lab.repo), [path.stat().st_mtime_ns for path in files]
    for spec in (["guard-dangerous"], ["Guard-Dangerous"], [], ["--locked"]):
        assert "Nothing to change" in lab.hookpm("install", *spec).stdout
    assert (snapshot(lab.repo), [path.stat().st_mtime_ns for path in files]) == before


def test_uninstall_removes_only_hookpms_files(lab):
    write(lab.repo, HAND_WRITTEN)
    before = snapshot(lab.repo)
    lab.hookpm("install", "guard-dangerous")
    lab.hookpm("uninstall", "guard-dangerous")
    after = snapshot(lab.repo)
    assert b"guard" not in after.pop("hookpm.toml")[0] + after.pop("hookpm.lock")[0]
    assert after == before


def test_removing_an_entry_by_hand_prunes_its_files_and_entries(lab):
    lab.install_local("a", shell_package("a"))
    lab.install_local("b", shell_package("b"))
    write(lab.repo, {"hookpm.toml": '[hooks]\nb = { path = "tools/b" }\n'})
    lab.hookpm("verify", code=1)
    lab.hookpm("install")
    assert ids(lab) == [["b:main"]]
    assert not (lab.repo / ".github/hookpm/a").exists()


def test_dry_run_shows_the_real_diff_and_writes_nothing(lab):
    write(lab.repo / "tools/a", shell_package("a", script="echo marker"))
    before = snapshot(lab.repo)
    shown = lab.hookpm("install", "./tools/a", "--dry-run").stdout
    planned = lab.json("install", "./tools/a", "--dry-run")["changes"]
    assert snapshot(lab.repo) == before
    lab.hookpm("install", "./tools/a", "--yes")
    written = {
        path: file for path, file in snapshot(lab.repo).items() if file and path not in before
    }
    assert {change["file"] for change in planned} == set(written)
    runtime = archived("hookpm-runtime", lab.repo)
    del written[".github/hookpm/hookpm-runtime.tar.gz"]
    for data, _ in (*written.values(), *runtime.values()):
        assert all(f"+{line}" in shown for line in data.decode().splitlines())


def test_a_lost_entry_or_hook_file_is_noticed_and_restored(lab):
    lab.install_local("a", shell_package("a"))
    good, file = snapshot(lab.repo), lab.repo / ".github/hooks/hookpm.json"
    for damage in (file.unlink, lambda: file.write_text('{"version": 1, "hooks": {}}')):
        damage()
        assert "hookpm.json" in lab.hookpm("verify", code=1).stdout
        lab.hookpm("install")
        assert snapshot(lab.repo) == good


def test_a_worktree_has_the_hooks_whatever_is_ignored(lab):
    write(lab.repo, {".gitignore": "lib/\n*.sh\n*.txt\n.files\n"})
    files = {**shell_package("a"), "lib/helper.sh": "true", ".gitignore": "lib"}
    lab.git("add", "-f", write(lab.repo / "tools/a", files))
    lab.install_local("a", {})
    lab.commit()
    other = lab.root / "other name"
    lab.git("worktree", "add", "-q", "--detach", other)
    lab.hookpm("verify", cwd=other / "tools")
    assert "Nothing to change" in lab.hookpm("install", cwd=other / "tools").stdout
    lab.hookpm("disable", "a", cwd=other / "tools")
    assert not (other / ".github/hooks").exists()
    assert ids(lab) == [["a:main"]]


def test_install_warns_when_git_ignores_the_hooks(lab):
    write(lab.repo, {".gitignore": "hooks/\n", ".gemini/settings.json/not-a-file": ""})
    assert (
        "git ignores .github/hooks/hookpm.json" in lab.hookpm("install", "guard-dangerous").stderr
    )


def test_generated_files_contain_no_local_path_or_timestamp(lab):
    trees = []
    for name in ("one", "twö x"):
        repo, home = lab.new_repo(name), lab.root / f"{name} home"
        write(repo / "a", shell_package("a"))
        write(home / "a", shell_package("a"))
        env = {"HOME": str(home), "TZ": name}
        lab.hookpm("install", repo / "a", "guard-dangerous", "-y", cwd=repo, env=env)
        lab.hookpm("install", "--user", "~/a", "guard-dangerous", "-y", cwd=repo, env=env)
        trees.append([snapshot(path) for path in (repo, home / ".copilot", home / ".config")])
    assert trees[0] == trees[1]
    assert str(lab.root) not in str(trees)


def test_autocrlf_changes_neither_scripts_nor_hashes(lab):
    lab.install_local("a", {**shell_package("a", script="echo a\necho b"), "x.cmd": "a\nb\n"})
    lab.commit()
    clone = lab.root / "clone"
    lab.git("clone", "-q", "-c", "core.autocrlf=true", lab.repo, clone)
    assert b"\r\n" in (clone / "tools/a/run.sh").read_bytes()
    assert snapshot(clone / ".github/hookpm") == snapshot(lab.repo / ".github/hookpm")
    assert lab.json("verify", cwd=clone)["problems"] == []
    assert "Nothing to change" in lab.hookpm("install", "--locked", cwd=clone).stdout


def test_a_batch_file_gets_crlf_unless_bash_runs_it_too(lab):
    lab.install_outside("a", {**shell_package("a"), "x.cmd": "a\n", "y.cmd": ": << 'END'\r\n"})
    assert archived("a", lab.repo)["x.cmd"][0] == b"a\r\n"
    assert archived("a", lab.repo)["y.cmd"][0] == b": << 'END'\n"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("./say.sh", "package"),
        ("bash say.sh && true", "package"),
        ("$PLUGIN_ROOT/say.sh", "package"),
        ("cd ${CLAUDE_PLUGIN_ROOT} && sh ./say.sh", "package"),
        ("cat < $PLUGIN_ROOT/say.sh | sh", "package"),
        ("sh scripts/say.sh", "project"),
        ("cd scripts && sh say.sh", "project"),
    ],
)
def test_a_script_is_found_however_it_is_named(lab, command, said):
    lab.repo = write(lab.new_repo("my répo"), {"scripts/say.sh": "echo project"})
    hook = f'[[hooks]]\nid = "h"\nevent = "preToolUse"\nbash = "{command}"'
    about = '[package]\nname = "a"\nversion = "1"\n'
    lab.install_local("a", {"hook.toml": about + hook, "say.sh": "echo package"})
    assert lab.run("bash", "-c", hooks(lab)["preToolUse"][0]["bash"]).stdout == f"{said}\n"


def test_a_missing_script_stops_the_install(lab):
    write(lab.repo / "a", {"hook.toml": shell_package("a")["hook.toml"]})
    assert "run.sh does not exist" in lab.hookpm("install", "./a", "-y", code=1).stderr
    assert not (lab.repo / ".github").exists()


def test_a_package_with_nothing_to_run_is_an_error(lab):
    write(lab.repo, {"empty/hook.toml": '[package]\nname = "e"\nversion = "1"', "none/a.txt": ""})
    before = snapshot(lab.repo)
    assert "no hooks" in lab.hookpm("install", "./empty", "-y", code=1).stderr
    lab.hookpm("install", "./none", "-y", code=1)
    assert snapshot(lab.repo) == before


def test_an_update_keeps_the_entries(lab):
    lab.install_local("a", shell_package("a"))
    before = hooks(lab)
    lab.install_local("a", shell_package("a", "2.0.0", "echo new"))
    assert hooks(lab) == before
    assert lab.run("bash", "-c", before["preToolUse"][0]["bash"]).stdout == "new\n"


@pytest.mark.parametrize("folder", ["tools/a", "../a"])
def test_a_script_that_has_lost_its_executable_bit_still_runs(lab, folder):
    files = shell_package("a", script="echo ran")
    write(lab.repo / folder, {**files, "hook.toml": files["hook.toml"].replace("'bash ", "'")})
    (lab.repo / folder / "run.sh").chmod(0o644)
    lab.hookpm("install", f"./{folder}", "-y")
    assert lab.run("bash", "-c", hooks(lab)["preToolUse"][0]["bash"]).stdout == "ran\n"


def test_the_whole_tree_is_installed_outside_the_hooks_folder(lab):
    files = {**shell_package("a"), "package.json": "{}", "lib/deep/é x.bin": b"\0\r\n\xff"}
    lab.install_outside("a", files)
    source = snapshot(lab.root / "outside/a")
    assert archived("a", lab.repo) == {path: file for path, file in source.items() if file}
    assert list(snapshot(lab.repo / ".github/hooks")) == ["hookpm.json"]


@pytest.mark.parametrize("in_git", [False, True])
def test_a_file_can_become_a_folder_and_back(lab, in_git):
    source = lab.repo / "tools/a"
    lab.install_local("a", {**shell_package("a"), "lib": "file", "dir/x": "x"})
    if in_git:
        lab.commit()
    lab.run("rm", "-r", source / "lib", source / "dir")
    lab.install_local("a", {"lib/x": "x", "dir": "file"})
    lab.run("bash", "-c", hooks(lab)["preToolUse"][0]["bash"])
    lab.hookpm("verify")


def test_disabling_touches_only_its_target_and_survives_updates(lab):
    second = '[[hooks]]\nid = "other"\nevent = "preToolUse"\nbash = "true"'
    lab.install_local("a", shell_package("a", hook=second))
    lab.install_local("b", shell_package("b"))
    lab.hookpm("disable", "a:other")
    lab.install_local("a", shell_package("a", "1.1.0", hook=second))
    assert ids(lab) == [["a:main"], ["b:main"]]
    lab.hookpm("disable", "a")
    assert ids(lab) == [["b:main"]]
    lab.hookpm("verify")
    assert [p["enabled"] for p in lab.json("list")["packages"]] == [False, True]
    lab.hookpm("enable", "a", "a:other")
    assert ids(lab) == [["a:main"], ["a:other"], ["b:main"]]
    assert "Did you mean 'other'" in lab.hookpm("disable", "a:othr", code=1).stderr


def test_a_name_clash_is_an_error(lab):
    lab.install_local("a", shell_package("x"))
    write(lab.repo / "tools/b", shell_package("x", script="echo b"))
    before = snapshot(lab.repo)
    assert "already installed" in lab.hookpm("install", "./tools/b", "-y", code=1).stderr
    assert snapshot(lab.repo) == before


def test_a_hand_written_hookpm_json_is_kept(lab):
    write(lab.repo, {".github/hooks/hookpm.json": HAND_WRITTEN[".github/hooks/mine.json"]})
    before = snapshot(lab.repo)
    assert "--force" in lab.hookpm("install", "guard-dangerous", code=1).stderr
    assert snapshot(lab.repo) == before


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".github/hooks/hookpm.json", '"timeoutSec": 30', '"timeoutSec": 3'),
        (".github/hooks/hookpm.json", '"version": 1', '"version": 1, "disableAllHooks": true'),
    ],
)
def test_a_hand_edit_is_kept_and_reported_until_force(lab, path, old, new):
    write(lab.repo / "tools/a", shell_package("a"))
    lab.hookpm("install", "./tools/a", "guard-dangerous", "-y")
    good, file = snapshot(lab.repo), lab.repo / path
    file.write_text(file.read_text().replace(old, new))
    edited = snapshot(lab.repo)
    assert [problem["file"] for problem in lab.json("verify", code=1)["problems"]] == [path]
    assert path in lab.hookpm("install", code=1).stderr
    assert snapshot(lab.repo) == edited != good
    lab.hookpm("install", "--force")
    assert snapshot(lab.repo) == good


@pytest.mark.parametrize(
    "path", ["hookpm/a.steps", "hookpm/launcher", "hookpm/hookkit.tar.gz", "hookpm/.gitignore"]
)
def test_install_restores_a_generated_file_without_force(lab, path):
    write(lab.repo / "tools/a", shell_package("a"))
    lab.hookpm("install", "./tools/a", "guard-dangerous", "-y")
    good = snapshot(lab.repo)
    write(lab.repo / ".github", {path: "damage"})
    [problem] = lab.json("verify", code=1)["problems"]
    assert (problem["file"], problem["remedy"]) == (f".github/{path}", "Run `hookpm install`.")
    lab.hookpm("install")
    assert snapshot(lab.repo) == good


@pytest.mark.parametrize(
    ("command", "file", "code"),
    [
        ("rm .github/hookpm/launcher", ".github/hookpm/launcher", "missing"),
        ("rm .github/hookpm/a.steps", ".github/hookpm/a.steps", "not-installed"),
        ("rm .github/.gitattributes", ".github/.gitattributes", "missing"),
        (f"rm {RUNTIME}", RUNTIME, "not-installed"),
        (f"echo >> {RUNTIME}", RUNTIME, "not-installed"),
        ("echo >> tools/a/run.sh", "tools/a", "source-changed"),
        ("rm -r tools", "tools/a", "source-changed"),
        ("touch .github/hookpm/stray", ".github/hookpm/stray", "extra"),
        ("ln -s launcher .github/hookpm/link", ".github/hookpm/link", "extra"),
        ("echo 'b = \"*\"' >> hookpm.toml", "hookpm.lock", "stale-lock"),
        ("sed -i 's/ }/, version = \">2\" }/' hookpm.toml", "hookpm.lock", "stale-lock"),
        ("sed -i 's/ }/, enabled = false }/' hookpm.toml", ".github/hooks/hookpm.json", "extra"),
        (
            "sed -i -E 's/(sha256 = .).{8}/\\100000000/' hookpm.lock",
            RUNTIME,
            "not-installed",
        ),
    ],
)
def test_verify_reports_each_mismatch_without_a_cache(lab, command, file, code):
    lab.install_local("a", shell_package("a"))
    lab.run("sh", "-c", command)
    problems = lab.json("verify", code=1, env={"HOME": str(lab.root / "none")})["problems"]
    assert (file, code) in [(problem["file"], problem["code"]) for problem in problems]


def test_an_extra_file_stays_until_force(lab):
    lab.install_local("a", shell_package("a"))
    notes = write(lab.repo, {".github/hookpm/a/notes": "mine"}) / ".github/hookpm/a/notes"
    assert "Kept" in lab.install_local("a", shell_package("a", "2.0.0", "echo 2")).stderr
    assert notes.read_text() == "mine"
    lab.hookpm("install", "--force")
    lab.hookpm("verify")


def test_new_code_is_shown_and_requires_confirmation(lab):
    write(lab.repo / "a", shell_package("a", script="touch ran # \x1b[2K\u202e"))
    refused = lab.hookpm("install", "./a", code=1)
    assert r"+touch ran # \x1b[2K\u202e" in refused.stdout
    assert 'preToolUse: bash "${PLUGIN_ROOT}/run.sh"' in refused.stdout
    assert "--yes" in refused.stderr
    for answer, code in (("n", 1), ("y", 0)):
        assert not (lab.repo / "hookpm.toml").exists()
        lab.run_in_terminal(*HOOKPM, "install", "./a", typed=answer, code=code)
    assert not (lab.repo / "ran").exists()
    lab.run("rm", "-r", ".github")
    lab.hookpm("install")  # what the lock names asks nothing


def test_a_file_saved_during_the_review_is_not_overwritten(lab):
    write(lab.repo / "a", shell_package("a"))
    keyboard, terminal = os.openpty()
    command, pipe = [*HOOKPM, "install", "./a"], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=lab.repo, env=lab.env, stdin=terminal, stderr=pipe
    ) as process:
        process.stderr.read(len("This code"))
        before = snapshot(write(lab.repo, {"hookpm.toml": "# mine\n"}))
        os.write(keyboard, b"y\n")
        assert b"changed while hookpm was running" in process.stderr.read()
    assert snapshot(lab.repo) == before


def test_closed_streams_and_old_locales_change_nothing(lab):
    write(lab.repo / "a", {**shell_package("a"), "ü.txt": ""})
    latin = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    lab.run("sh", "-c", '"$@" <&- >&-', "sh", *HOOKPM, "install", "./a", "-y", env=latin)
    assert lab.json("verify")["problems"] == []


def test_locked_refuses_any_change_of_the_lock(lab):
    lab.install_local("a", shell_package("a"))
    write(lab.repo / "tools/a", shell_package("a", script="echo changed"))
    before = snapshot(lab.repo)
    for spec in ([], ["guard-dangerous"]):
        assert "--locked" in lab.hookpm("install", *spec, "--locked", "-y", code=1).stderr
    assert snapshot(lab.repo) == before


def test_every_event_and_hook_type_becomes_a_native_entry(lab):
    blocks = [f'id = "{event}"\nevent = "{event}"\nbash = "true"' for event in EVENTS]
    blocks.append('id = "h"\nevent = "preToolUse"\nurl = "https://example.test/h"\nmatcher = "*"')
    blocks.append('id = "p"\nevent = "sessionStart"\nprompt = "/init"')
    text = "\n[[hooks]]\n".join(['[package]\nname = "a"\nversion = "1"', *blocks])
    lab.install_local("a", {"hook.toml": text})
    assert list(hooks(lab)) == list(EVENTS)
    http, prompt = hooks(lab)["preToolUse"][1], hooks(lab)["sessionStart"][1]
    assert (http["type"], http["url"], "matcher" in http) == (
        "http",
        "https://example.test/h",
        False,
    )
    assert (prompt["type"], prompt["prompt"]) == ("prompt", "/init")


def test_hooks_are_ordered_by_stage_then_constraints_then_name(lab):
    stages = {"a": "guard", "b": "observe", "c": "observe", "d": "observe", "e": "rewrite"}
    for name, stage in stages.items():
        extra = 'after = ["z"]' if name == "b" else ""
        write(lab.repo / name, shell_package(name, hook=f'stage = "{stage}"', extra=extra))
    write(lab.repo / "z", shell_package("z", event="sessionEnd", extra='after = ["d"]'))
    lab.hookpm("install", "-y", *(f"./{name}" for name in (*stages, "z")))
    assert "".join(entry[0][0] for entry in ids(lab)) == "ecdba"
    manifest = lab.repo / "hookpm.toml"
    manifest.write_text(manifest.read_text().replace('"d" }', '"d", after = ["b"] }'))
    error = lab.hookpm("install", code=1).stderr
    assert "cycle" in error
    assert all(f"{one} before {other}" in error for one, other in ("bd", "dz", "zb"))


def test_config_is_typed_and_reaches_commands(lab):
    options = """
[config.mode]
default = "fix"
choices = ["fix", "report"]
[config.tail-lines]
default = 20
[config.paths]
default = []
[config.loud]
default = false
"""
    lab.install_local("a", shell_package("a", extra=options))
    for key, value in (("tail-lines", "60"), ("paths", "a b, $c"), ("loud", "Yes")):
        lab.hookpm("config", "a", key, value)
    assert hooks(lab)["preToolUse"][0]["env"] == {
        "HOOKPM_CONFIG_MODE": "fix",
        "HOOKPM_CONFIG_TAIL_LINES": "60",
        "HOOKPM_CONFIG_PATHS": '["a b", "$c"]',
        "HOOKPM_CONFIG_LOUD": "true",
    }
    assert "Did you mean 'fix'?" in lab.hookpm("config", "a", "mode", "fxi", code=1).stderr
    assert "an integer" in lab.hookpm("config", "a", "tail-lines", "many", code=1).stderr
    assert "Did you mean 'mode'" in lab.hookpm("config", "a", "mod", "fix", code=1).stderr
    lab.hookpm("config", "a", "tail-lines", "--unset")
    assert lab.hookpm("config", "a", "tail-lines").stdout == "20\n"


def test_completion_knows_packages_and_hooks(lab):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": "2", "_HOOKPM_COMPLETE": "complete_bash"}
        return lab.hookpm(env=words).stdout.split()

    lab.install_local("mine", shell_package("mine"))
    assert complete("hookpm install guard-d") == ["guard-dangerous"]
    assert complete("hookpm uninstall m") == ["mine"]
    assert complete("hookpm disable mine:") == ["mine:main"]


def test_a_users_linked_dotfiles_stay_linked(lab):
    real = write(lab.home / "dotfiles", {"hookpm.toml": "# mine\n"}) / "hookpm.toml"
    real.chmod(0o600)
    link = lab.home / ".config/hookpm/hookpm.toml"
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    lab.hookpm("install", "--user", "guard-dangerous", cwd=lab.root)
    assert link.is_symlink()
    assert real.read_text().startswith("# mine\n") and "guard-dangerous" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600
    lab.hookpm("verify", "--user")

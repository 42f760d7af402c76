"""The checkpoint package and `hookpm restore`. Every loss here stays inside the lab."""

import os
import re
import shutil
import stat
import sys
from pathlib import Path

import pytest

from hookpm_runtime.saved import limits, store
from support.agents import AGENTS
from support.builtin import PACKAGES, TOKEN
from support.lab import snapshot, write

SCRIPT = "python tools/rebuild.py"


class Session:
    """Sends the package the events of an agent's calls."""

    def __init__(self, lab, hooks):
        self.lab, self.hooks = lab, hooks

    def turn(self):
        assert not self.hooks("userPromptSubmitted", prompt="go")

    def script(self, effect, command=SCRIPT):
        """Run `effect` in bash as if a script had done it, and return what the agent is told."""
        assert not self.hooks("preToolUse", command=command)
        self.lab.run("bash", "-c", effect)
        return self.hooks("postToolUse", command=command).context

    def edit(self, name, text):
        assert not self.hooks("preToolUse", edit=name)
        (self.lab.repo / name).write_text(text)


@pytest.fixture
def session(lab, package):
    return Session(lab, package("checkpoint"))


def exact(folder):
    """The type, mode and content of everything outside .git."""

    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()

    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: (stat.filemode(path.lstat().st_mode), content(path)) for path in paths}


def saved_names(lab):
    files = lab.json("restore")["saves"][0]["files"]
    return {os.path.relpath(file["path"], lab.repo) for file in files}


def run_advice(lab, notice):
    lab.run("bash", "-c", re.search(r"`(hookpm restore [/'].*?)`", notice)[1], cwd=lab.home)


@pytest.mark.parametrize("host", AGENTS)
def test_a_real_agent_loses_a_folder_to_a_script_and_gets_it_back(lab, host):
    agent = AGENTS[host]
    lab.hookpm("install", "baseline")
    lab.hookpm("host", "add", host)
    lab.commit(write(lab.repo, {"tools/rebuild.py": "import shutil\nshutil.rmtree('takes')\n"}))
    write(lab.repo, {"takes/best.wav": b"RIFF\0\xff\r\n", "takes/old/first take.wav": b""})
    before = snapshot(lab.repo)
    lines = (SCRIPT, "test ! -e takes && touch ../was-lost", "hookpm restore takes")
    told = agent.drive(lab, *map(agent.shell, lines)).everything
    assert (lab.root / "was-lost").exists() and snapshot(lab.repo) == before
    assert "takes/best.wav (deleted)" in told and "Restored 2 files" in told


@pytest.mark.parametrize("host", ["copilot", "claude"])
def test_a_real_agent_is_told_when_a_failing_script_deletes_the_whole_project(lab, host):
    agent = AGENTS[host]
    lab.hookpm("install", "checkpoint")
    lab.hookpm("host", "add", host)
    script = (
        f"import os, shutil\nshutil.rmtree({str(lab.repo)!r})\nos.mkdir({str(lab.repo)!r})\n1/0"
    )
    lab.commit(write(lab.repo, {"tools/rebuild.py": script}))
    write(lab.repo, {"notes.md": "only copy"})
    told = agent.drive(lab, agent.shell(SCRIPT)).everything
    assert "notes.md (deleted)" in told
    run_advice(lab, told)
    assert (lab.repo / "notes.md").read_text() == "only copy"


@pytest.mark.parametrize("guard", ["guard-dangerous", "guard-paths", "guard-secrets"])
def test_the_guards_pass_the_advice(lab, session, package, guard):
    write(lab.repo, {".env": "A=1", "notes.md": "x"})
    command = re.search(r"`(.*?)`", session.script("rm .env notes.md"))[1]
    assert ".env" in command and not package(guard)("preToolUse", command=command)


def test_a_folder_comes_back_exactly(lab, session):
    odd = ["-rf", "é ü", "it's `$(x)`", "new\nline", "\x1b[31m", "*", os.fsdecode(b"caf\xe9")]
    files = {f"work/{name}": name.encode(errors="replace") for name in odd}
    files |= {"work/run.sh": "#!/bin/sh\r\n", "work/empty": "", "work/keys/id": b"\xef\xbb\xbf"}
    write(lab.repo, files)
    (lab.repo / "work/dangling").symlink_to("nowhere")
    (lab.repo / "work/to-folder").symlink_to("keys")
    (lab.repo / "work/keys/id").chmod(0o400)
    (lab.repo / "work/keys").chmod(0o700)
    before = exact(lab.repo)
    notice = session.script("rm -rf work")
    assert notice.isprintable()
    assert "Would restore 12 files" in lab.hookpm("restore", "work/", "--dry-run").stdout
    assert exact(lab.repo) == {}
    assert "\x1b" not in lab.hookpm("restore", "work/").stdout
    assert exact(lab.repo) == before
    assert "already" in lab.hookpm("restore", "work").stdout
    shutil.rmtree(lab.repo / "work")
    run_advice(lab, notice)
    assert exact(lab.repo) == before


def test_a_teammate_copies_the_files_back_without_hookpm(lab, session):
    write(lab.repo, {"takes/a/best.wav": "only copy", "takes/run.sh": "#!/bin/sh"})
    before = snapshot(lab.repo)
    folder = re.search(r"back from (.*)\.$", session.script("rm -r takes"))[1]
    lab.run("cp", "-R", f"{folder}/.", ".")
    assert snapshot(lab.repo) == before


def test_only_unsaved_files_are_saved(lab, session):
    ignore = ".env\nnode_modules/\ndist/\nvar/\n"
    lab.commit(write(lab.repo, {".gitignore": ignore, "clean": "x", "edited": "x"}))
    lab.commit(write(lab.new_repo("repo/clone"), {"committed": "x"}))
    unsaved = ("edited", "new", ".env", "var/app.db", "clone/new")
    write(lab.repo, dict.fromkeys((*unsaved, "node_modules/a/b.js", "dist/a.js"), "y"))
    git_before = snapshot(lab.repo / ".git")
    session.turn()
    assert saved_names(lab) == {*unsaved, "clone/committed"}
    assert snapshot(lab.repo / ".git") == git_before
    lab.git("add", "edited", "new")
    lab.git("commit", "-m", "Keep")
    session.turn()
    assert saved_names(lab) == {".env", "var/app.db", "clone/new", "clone/committed"}


@pytest.mark.parametrize("git_folder", ["absent", "damaged"])
def test_it_works_without_git_and_from_a_subfolder(lab, session, git_folder):
    shutil.rmtree(lab.repo / ".git")
    if git_folder == "damaged":
        write(lab.repo, {".git/HEAD": ""})
    write(lab.repo, {"a/b/c": "1", "d": "2"})
    before = exact(lab.repo)
    session.script("rm -r a/b d")
    lab.hookpm("restore", "b", "../d", cwd=lab.repo / "a")
    assert exact(lab.repo) == before


def test_the_copies_outlive_the_projects_folder(lab, session):
    write(lab.repo, {"a/b": "only copy"})
    session.turn()
    # The shell stays in the folder that it has deleted.
    lab.run("bash", "-c", f"rm -rf '{lab.repo}' && mkdir '{lab.repo}' && hookpm restore .")
    assert (lab.repo / "a/b").read_text() == "only copy"
    shutil.rmtree(lab.repo)
    assert str(lab.repo) in lab.hookpm("restore", cwd=lab.root).stdout
    lab.hookpm("restore", "repo", cwd=lab.root)
    assert (lab.repo / "a/b").read_text() == "only copy"


def test_an_emptied_file_comes_back_after_later_checkpoints(lab, session):
    file = write(lab.repo, {"data.csv": "good"}) / "data.csv"
    assert "data.csv (emptied)" in session.script(": > data.csv")
    for number in range(3):
        session.script(f"touch data.csv other{number}")
        session.edit("data.csv", "")
        session.turn()
    for _ in range(2):
        lab.hookpm("restore", "data.csv")
        session.turn()
        assert file.read_text() == "good"


def test_every_version_is_listed_and_a_restore_can_be_undone(lab, session):
    file = write(lab.repo, {"a": "one"}) / "a"
    assert not session.script("printf two > a") and not session.script("printf three > a")
    file.write_text("by hand")
    result = lab.json("restore", "a")
    assert file.read_text() == "three"
    others = [Path(save["files"][0]["copy"]).read_text() for save in result["other_saves"]]
    assert others == ["two", "one"]
    lab.hookpm("restore", "a", "--from", result["other_saves"][1]["id"])
    assert file.read_text() == "one"
    file.write_text("edited after the restore")
    for save, text in ((result["replaced"][0], "by hand"), (result["other_saves"][1], "one")):
        lab.hookpm("restore", "a", "--from", save["id"])
        assert file.read_text() == text
    assert "before `python tools/rebuild.py`" in lab.hookpm("restore").stdout


def test_a_folder_gets_its_last_loss_undone_and_keeps_other_work(lab, session):
    write(lab.repo / "src", dict.fromkeys(("obsolete", "lost", "garbled", "edited"), "1"))
    session.script("rm src/obsolete")
    session.edit("src/edited", "2")
    session.script("rm src/lost; echo junk > src/garbled")
    session.edit("src/edited", "3")
    session.turn()
    assert "obsolete (now deleted)" in lab.hookpm("restore", "src").stdout
    now = {path.name: path.read_text() for path in (lab.repo / "src").iterdir()}
    assert now == {"lost": "1", "garbled": "1", "edited": "3"}


def test_a_checkpoint_has_the_files_that_changed_only_later(lab, session):
    write(lab.repo, {"a": "1", "b": "1"})
    session.script("echo 2 > a; echo 2 > new")
    session.script("echo 2 > b; echo 3 > new")
    assert re.findall(r"bytes? +(\w+)", lab.hookpm("restore", "--from", 1).stdout) == ["a", "b"]
    lab.hookpm("restore", ".", "--from", 1)
    assert [(lab.repo / name).read_text() for name in ("a", "b", "new")] == ["1", "1", "3\n"]


def test_what_an_edit_tool_overwrites_comes_back(lab, session):
    outside = write(lab.home, {".profile": "mine"}) / ".profile"
    (lab.repo / "link").symlink_to(outside)
    write(lab.repo, {"notes.md": "mine"})
    for name in ("notes.md", "link", "new.md"):
        session.edit(name, "theirs")
    lab.hookpm("restore", "notes.md", "link")
    assert (lab.repo / "notes.md").read_text() == outside.read_text() == "mine"


def test_a_guards_newer_copy_wins_and_is_not_announced_twice(lab, session):
    file = write(lab.repo, {"probe.py": "1"}) / "probe.py"
    command = f"{SCRIPT} && rm probe.py"
    session.hooks("preToolUse", command=command)
    file.write_text("2")
    store.save(str(lab.repo), [str(file)], "before `rm`", float("inf"))
    file.unlink()
    assert not session.hooks("postToolUse", command=command)
    lab.hookpm("restore", "probe.py")
    assert file.read_text() == "2"


def test_a_restore_never_writes_through_a_link_or_over_a_folder(lab, session):
    write(lab.repo, {"a/b": "1", "c": "1", "d": "1"})
    elsewhere = write(lab.root / "elsewhere", {"b": "other"})
    session.script(f"rm -r a c d; ln -s {elsewhere} a; ln -s {elsewhere}/b c; mkdir d")
    assert "is now a folder" in lab.hookpm("restore", "a", "c", "d", code=1).stderr
    assert (lab.repo / "a").is_symlink()
    [replaced] = lab.json("restore", "a", "c")["replaced"]
    assert len(replaced["files"]) == 2 and (elsewhere / "b").read_text() == "other"
    assert (lab.repo / "a/b").read_text() == (lab.repo / "c").read_text() == "1"


def test_a_large_file_is_reported_as_skipped_but_saved_by_a_restore(lab, session):
    large = bytes(limits.MAX_FILE_BYTES + 1)
    write(lab.repo, {"big": large, "grows": "small"})
    session.turn()
    assert "Not saved: big (larger than 10 MB)" in lab.hookpm("restore").stdout
    assert "no current copy: big (larger than 10 MB)" in session.script("mv big grows")
    assert "big was not saved" in lab.hookpm("restore", "big", code=1).stderr
    [replaced] = lab.json("restore", "grows")["replaced"]
    assert Path(replaced["files"][0]["copy"]).read_bytes() == large


def test_errors_name_the_remedy(lab, session):
    assert "Nothing has been saved" in lab.hookpm("restore").stdout
    write(lab.repo, {"a": "1"})
    session.script("rm a")
    assert "no saved copy of b" in lab.hookpm("restore", "a", "b", code=1).stderr
    assert "that have one: 1." in lab.hookpm("restore", "a", "--from", 9, code=1).stderr
    assert "no save 9" in lab.hookpm("restore", "--from", 9, code=1).stderr
    Path(lab.json("restore")["saves"][0]["files"][0]["copy"]).write_text("")
    assert "has been changed" in lab.hookpm("restore", "a", code=1).stderr
    assert not (lab.repo / "a").exists()


def test_a_refused_delete_does_not_silence_the_notice_of_a_real_one(lab, package, session):
    write(lab.repo, {"notes/a.md": "only copy"})
    session.turn()
    assert package("guard-dangerous")("preToolUse", command="rm -rf notes").decision == "ask"
    assert "removed uncommitted work: notes/a.md" in session.script("rm -r notes")


def test_a_checkpoint_comes_before_an_mcp_tool_that_may_write(lab, session):
    file = write(lab.repo, {"notes.md": "only copy"}) / "notes.md"
    session.hooks("preToolUse", tool="files-read_file", args={})
    assert not lab.json("restore")["saves"]
    session.hooks("preToolUse", tool="files-move_file", args={})
    file.unlink()
    lab.hookpm("restore", "notes.md")
    assert file.read_text() == "only copy"


def test_routine_losses_are_not_announced(lab, session):
    for is_first in (True, False):
        write(lab.repo, {f"generated/{is_first}": "x", "server.pid": "1"})
        assert bool(session.script("rm generated/*")) == is_first
        assert not session.script("rm server.pid")


def test_settings_exclude_files_and_bound_the_time(lab, package):
    write(lab.repo, {"data/a": "1", "b.pem": "1", "c": "1"})
    Session(lab, package("checkpoint", seconds=0)).turn()
    assert "not in time" in lab.hookpm("restore").stdout
    Session(lab, package("checkpoint", ignore=["data/", "*.pem"])).turn()
    assert saved_names(lab) == {"c"} and "Not saved" not in lab.hookpm("restore").stdout


def test_another_checkout_is_saved_but_home_is_not(lab, session):
    other = write(lab.new_repo("other"), {"a": "1"})
    session.hooks("userPromptSubmitted", raw={"cwd": str(other)})
    assert len(lab.json("restore", cwd=other)["saves"]) == 1
    session.hooks.root = str(lab.home)
    session.turn()
    assert lab.json("restore", cwd=lab.home)["saves"] == []


SCRIPTS = {
    "python tools/x.py --password hunter2": "`python tools/x.py`",
    f"cd a && KEY={TOKEN} sudo ./deploy bob hunter2 | tail": "`./deploy`",
    "bash ci.sh hunter2": "`bash ci.sh`",
    "npm run build": "`npm run build`",
    "make KEY=hunter2": "`make`",
    "uv run pytest -q": "`uv pytest`",
    "node -e 'wipe()'": "`node`",
    "find . -exec ./test {} +": "`./test`",
    'rm -r "$(cat list)"': "`rm`",
    '"$TOOL" x': "a script",
}
PLAIN = [
    *("ls -la", "git status", "cat a | grep b | wc -l", "cd a && git diff > /tmp/d", "rm a"),
    *("bash -c 'ls; pwd'", "python --version", "find . -name '*.py' | xargs grep x", "A=1"),
    *('git commit -m "$(cat <<EOF\nFix\nEOF\n)"', "for f in *; do echo $f; done", "sed -n 1p a"),
]


def test_a_script_is_named_without_its_arguments(lab, session):
    write(lab.repo, {"a": "1"})
    for command, name in SCRIPTS.items():
        session.hooks("preToolUse", command=command)
        record = next(lab.home.rglob("latest.list")).read_text()
        assert f"\0before {name}\0" in record


def test_a_plain_command_starts_no_git_and_saves_nothing(lab, session, monkeypatch):
    monkeypatch.setattr(os, "posix_spawn", None)
    calls = [*((line, "bash") for line in PLAIN), ("gci | Select-Object Name", "powershell")]
    for line, language in calls:
        for event in ("preToolUse", "postToolUse"):
            assert not session.hooks(event, command=line, shell=language)
    assert not session.hooks("preToolUse", command=SCRIPT, remote=True)
    assert not (lab.home / ".local").exists()


def test_run_and_test_leave_the_users_store_alone(lab):
    lab.hookpm("install", "checkpoint")
    assert "checkpoint:call" in lab.hookpm("run", "preToolUse", "--command", SCRIPT).stdout
    lab.env["XDG_STATE_HOME"] = str(lab.home / "state")
    lab.hookpm("test", PACKAGES / "checkpoint", "--host", "copilot")
    assert not list(lab.home.rglob("saved_files"))


def test_each_python_writes_what_hookpm_reads(lab, supported_python):
    write(lab.repo, {"a/b": "only copy"})
    code = (
        "import checkpoint, hookpm_runtime, os\n"
        "config = {'seconds': 30, 'ignore': []}\n"
        "checkpoint.at_turn(hookpm_runtime.Event(root=os.getcwd(), config=config))"
    )
    folders = [PACKAGES.parents[1] / "src", PACKAGES / "hookkit", PACKAGES / "checkpoint"]
    env = {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    lab.run(supported_python, "-B", "-S", "-c", code, env=env)
    shutil.rmtree(lab.repo / "a")
    lab.run(sys.executable, "-m", "hookpm", "restore", "a")
    assert (lab.repo / "a/b").read_text() == "only copy"

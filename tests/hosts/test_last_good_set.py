"""The entries that a running agent has read keep their guard, whatever happens to its files."""

import json
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookpm_runtime.recorder import ALLOW_HINT
from support import mishaps
from support.lab import shell_package, write
from support.mishaps import MISHAPS
from support.mounts import read_only, without_python
from support.programs import program

SCRIPT = """if grep -q "reset --hard"; then echo '{"permissionDecision": "deny"}'; fi"""
POWERSHELL = """powershell = 'bash "$env:PLUGIN_ROOT/run.sh"'\n"""
SHELL_GUARD = shell_package(
    "dangerous",
    script=SCRIPT,
    hook=f'stage = "guard"\n{POWERSHELL}',
    extra='[config.word]\ndefault = ""',
)


class Session:
    """Runs the entries that were in Copilot's hook files when it started, as Copilot does."""

    def __init__(self, lab, shell="bash", name="session", prefix=()):
        self.lab, self.shell, self.name, self.prefix, self.notices = lab, shell, name, prefix, []
        files = (
            folder / "hooks/hookpm.json" for folder in (lab.home / ".copilot", lab.repo / ".github")
        )
        documents = [json.loads(file.read_text()) for file in files if file.exists()]
        self.entries = [entry for d in documents for entry in d["hooks"].get("preToolUse", ())]

    def call(self, command):
        """Return the decision, or "" if the call passes."""
        payload = {"sessionId": self.name, "toolName": "bash", "toolArgs": {"command": command}}
        decision = ""
        for entry in self.entries:
            argv = "bash", "-c", entry["bash"]
            if self.shell == "pwsh":
                argv = program("pwsh"), "-nop", "-c", entry["powershell"]
            env = {"COPILOT_CLI": "1", **entry.get("env", {})}
            done = self.lab.run(*self.prefix, *argv, stdin=json.dumps(payload), env=env)
            for answer in map(json.loads, done.stdout.splitlines()):
                if "message" in answer and ALLOW_HINT not in answer["message"]:
                    self.notices.append(answer["message"])
                decision = answer.get("permissionDecision", decision)
        return decision

    def is_guarded(self):
        return (self.call("make"), self.call("git reset --hard")) == ("", "deny")


def prepare(lab, kind):
    install = {
        "handler": lambda: lab.hookpm("install", "guard-dangerous"),
        "archive": lambda: lab.install_outside("dangerous", SHELL_GUARD),
        "folder": lambda: lab.install_local("dangerous", SHELL_GUARD),
    }[kind]
    setting = ("guard-dangerous", "allow") if kind == "handler" else ("dangerous", "word")
    mishaps.prepare(lab, install, lambda word: lab.hookpm("config", *setting, word))


@pytest.fixture(params=["handler", "archive", "folder"])
def guarded(request, lab):
    prepare(lab, request.param)
    return lab


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_the_guard_outlives_every_mishap(guarded, shell):
    session = Session(guarded, shell)
    assert session.is_guarded() and not session.notices
    # PowerShell is slow to start, so it gets every third mishap.
    for name, (damage, repair) in [*MISHAPS.items()][1::3] if shell == "pwsh" else MISHAPS.items():
        guarded.run("sh", "-c", damage)
        assert session.is_guarded(), name
        guarded.run("sh", "-c", repair)
        assert session.call("git reset --hard") == "deny", name


def test_the_user_is_told_once_for_each_mishap(guarded):
    session = Session(guarded)
    for count in (1, 2):
        session.call("make")
        guarded.git("checkout", "-q", "older")
        assert session.is_guarded() and session.is_guarded()
        assert len(session.notices) == count and "last good" in session.notices[-1]
        guarded.git("checkout", "-q", "main")


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_eight_cold_calls_at_once(guarded, shell):
    session = Session(guarded, shell)
    for _ in range(3 if shell == "bash" else 1):
        guarded.run("rm", "-r", guarded.home / ".cache/hookpm")
        with ThreadPoolExecutor(8) as pool:
            decisions = list(pool.map(session.call, ["make", "git reset --hard"] * 4))
        assert decisions == ["", "deny"] * 4 and not session.notices


@pytest.mark.parametrize("warm", [False, True])
def test_a_read_only_cache(guarded, warm):
    if warm:
        Session(guarded).call("make")
    session = Session(guarded, prefix=read_only(guarded.home / ".cache/hookpm"))
    assert session.is_guarded() and not session.notices
    [fallback] = (guarded.root / "tmp").glob("hookpm-cache-*")
    assert fallback.stat().st_mode & 0o777 == 0o700


def test_a_call_that_is_killed_while_it_unpacks_harms_no_later_call(guarded):
    session = Session(guarded)
    line = session.entries[0]["bash"]
    for milliseconds in range(2, 62, 4):
        guarded.run("rm", "-rf", guarded.home / ".cache/hookpm")
        # timeout ends the whole process group that it starts.
        limit = "timeout", "-s", "KILL", f"{milliseconds}e-3"
        guarded.run("setsid", "-w", *limit, "bash", "-c", line, stdin="{}", code=None)
        assert session.is_guarded(), milliseconds


def test_a_full_cache_asks_instead_of_passing(guarded):
    mount = 'mount -t tmpfs -o size=4k full "$0" && mount --bind "$0" "$TMPDIR" && exec "$@"'
    prefix = *read_only("")[:-3], "-c", mount, guarded.home / ".cache/hookpm"
    session = Session(guarded, prefix=prefix)
    assert (session.call("git reset --hard"), session.call("ls")) == ("ask", "")


def test_a_compiled_start_that_python_cannot_read_is_made_again(lab):
    lab.hookpm("install", "guard-dangerous")
    session = Session(lab)
    session.call("make")
    [script] = (lab.home / ".cache/hookpm").glob("unpacked-v1/*/start.*.pyc")
    compiled = script.read_bytes()
    for damaged in (b"\0" + compiled[1:], compiled[: len(compiled) // 2], b""):
        script.write_bytes(damaged)
        assert session.call("git reset --hard") == "deny"
        inode = script.stat().st_ino
        assert session.is_guarded() and not session.notices
        assert script.stat().st_ino == inode and script.read_bytes()[:4] == compiled[:4]


def test_an_edit_of_the_unpacked_copy_is_undone(lab):
    for kind in ("handler", "archive"):
        prepare(other := type(lab)(lab.root / kind), kind)
        session = Session(other)
        session.call("make")
        for path in (other.home / ".cache/hookpm/unpacked-v1").glob("*dangerous-*/**/*.[ps][yh]"):
            path.write_text("#")
            os.utime(path, (2**32, 2**32))
        assert session.is_guarded()


def test_only_hookpms_commands_turn_a_guard_off(guarded):
    session = Session(guarded)
    session.call("make")
    [name] = [p["name"] for p in guarded.json("list")["packages"]]
    guarded.hookpm("disable", name)
    assert session.call("git reset --hard") == "" and not session.notices
    guarded.commit()
    guarded.hookpm("enable", name)
    assert session.is_guarded()

    guarded.git("checkout", "-q", ".")  # This is what pulling a teammate's `disable` does.
    assert session.is_guarded() and len(session.notices) == 1
    guarded.git("checkout", "-qf", "hooks")
    guarded.hookpm("uninstall", "--all")
    assert session.call("git reset --hard") == ""


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize("command", ["disable", "uninstall"])
def test_a_removal_that_git_has_undone_is_forgotten(guarded, command, shell):
    Session(guarded).call("make")
    [name] = tomllib.loads((guarded.repo / "hookpm.toml").read_text())["hooks"]
    guarded.hookpm(command, name)
    guarded.git("checkout", ".")
    session = Session(guarded, shell, name="later")
    session.call("git switch older")
    guarded.git("switch", "-q", "older")
    assert session.is_guarded()


def test_a_valid_newer_set_takes_effect_at_once(lab):
    prepare(lab, "handler")
    session = Session(lab)
    assert session.is_guarded()
    lab.git("clone", "-q", lab.repo, lab.root / "teammate")
    elsewhere = {"cwd": lab.root / "teammate", "env": {"XDG_CACHE_HOME": str(lab.root / "theirs")}}
    lab.hookpm("config", "guard-dangerous", "off", "git", **elsewhere)
    lab.commit(lab.root / "teammate")
    lab.git("pull", "-q", lab.root / "teammate")
    assert session.call("git reset --hard") == "" and not session.notices


@pytest.mark.parametrize(("package", "decision"), [("audit-log", ""), ("guard-limits", "ask")])
def test_a_package_that_was_never_committed_holds_up_calls_only_if_it_guards(
    lab, package, decision
):
    prepare(lab, "handler")
    lab.hookpm("install", package)
    lab.git("commit", "-qam", "Add a package")
    lab.git("clean", "-fdq")
    session = Session(lab)
    assert (session.call("make"), session.call("git reset --hard")) == (decision, "deny")
    assert session.call("git status && cat README.md") == ""
    assert f"the files of {package} are missing" in session.notices[0]


@pytest.mark.parametrize("kind", ["archive", "folder"])
def test_shell_hooks_need_no_python(lab, kind):
    prepare(lab, kind)
    assert Session(lab, prefix=without_python(lab)).is_guarded()


@pytest.mark.parametrize(
    "command",
    [
        "ls; rm -r src",
        "cat a > b",
        "echo $(rm a)",
        "git checkout .",
        "git diff --output=a",
        "ls\nrm a",
    ],
)
def test_a_call_that_could_write_never_passes_unchecked(lab, command):
    lab.hookpm("install", "guard-dangerous")
    assert Session(lab, prefix=without_python(lab)).call(command) == "ask"
    (lab.repo / ".github/hookpm/guard-dangerous.tar.gz").unlink()
    assert Session(lab).call(command) == "ask"


@pytest.mark.parametrize("through_runtime", [False, True])
def test_a_folder_package_runs_in_place_until_it_is_edited(lab, through_runtime):
    hook = 'matcher = "(?P<any>.*)"' if through_runtime else ""
    script = 'node "$PLUGIN_ROOT/a.js" >> "$HOME/said"'
    files = {
        **shell_package("a", script=script, hook=hook),
        "a.js": "console.log(require('lib'), __dirname)",
    }
    write(lab.repo, {"node_modules/lib/index.js": "module.exports = 'locked'"})
    lab.env["PATH"] += f":{program('node').parent}"
    lab.install_local("a", files)
    session = Session(lab)
    session.call("make")
    write(lab.repo / "tools/a", {"a.js": "console.log('edited')"})
    session.call("make")
    in_place, from_copy = (lab.home / "said").read_text().splitlines()
    assert in_place == f"locked {lab.repo}/tools/a" and from_copy.startswith(f"locked {lab.home}")
    assert len(session.notices) == 1


@pytest.mark.parametrize("handler", [False, True])
def test_the_same_hook_in_both_scopes_runs_once(lab, handler):
    files = shell_package("a", script="echo >> calls", extra='[config.word]\ndefault = ""')
    if handler:
        files["hook.toml"] = files["hook.toml"].partition("bash =")[0] + 'handler = "a:main"'
        files["a.py"] = "def main(event):\n    print(file=open('calls', 'a'), flush=True)"
    lab.install_outside("a", files)
    lab.install_outside("a", files, "--user")
    for count in (1, 2):
        Session(lab).call("make")
        assert (lab.repo / "calls").read_text() == "\n" * count
    assert "Both copies run" in lab.hookpm("config", "a", "word", "x").stderr
    Session(lab).call("make")
    assert (lab.repo / "calls").read_text() == "\n" * 4

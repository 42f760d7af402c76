"""hookpm's commands on Windows, and what a teammate on Linux makes of their results."""

import json
import shutil

import pytest

from support.lab import shell_package, write
from support.windows_hosts import ECHO, entries, fire
from support.wine import PYTHON, dos

PROGRAMS = {"run.cmd": b"@echo off\r\n", "tool": b"\x7fELF\0", "notes.txt": b"a\r\n"}


def test_install_update_verify_and_uninstall(lab, windows):
    lab.hookpm("host", "add", "codex")
    windows.hookpm("install", "guard-dangerous==1.0.0")
    manifest = lab.repo / "hookpm.toml"
    manifest.write_text(manifest.read_text().replace("==1.0.0", ">=1"), newline="\r\n")
    assert "1.0.0 -> " in windows.hookpm("update").stdout
    for machine in (windows, lab):
        assert machine.json("verify")["problems"] == []
    answer, done = fire(windows, "codex", *entries(lab.repo, "codex"), "git push -f origin main")
    assert answer.decision == "deny" and "push" in answer.reason, done

    archive = lab.repo / ".github/hookpm/hookkit.tar.gz"
    archive.write_bytes(archive.read_bytes()[:-1])
    assert "hookkit" in windows.hookpm("verify", code=1).stdout
    windows.hookpm("uninstall", "--all", "--force")
    assert sorted(path.name for path in lab.repo.iterdir()) == [".git", "hookpm.toml"]


def test_restore_brings_back_what_a_checkpoint_saved(lab, windows):
    lab.hookpm("install", "checkpoint")
    lab.hookpm("config", "checkpoint", "seconds", "15")  # Wine is slow on a busy machine.
    lab.commit()
    work = write(lab.repo, {"my notes/é.txt": b"unsaved\r\n"}) / "my notes/é.txt"
    [line] = entries(lab.repo, "copilot", "userPromptSubmitted")
    _, done = fire(windows, "copilot", line, None, "userPromptSubmitted")
    shutil.rmtree(work.parent)
    windows.hookpm("restore", r"my notes\é.txt")
    assert work.read_bytes() == b"unsaved\r\n", done


def test_a_folder_has_the_same_hash_on_both(lab, windows):
    """git on Windows commits a script with no executable bit, and keeps the bit of other files."""
    folder = write(lab.repo / "tools/a", {**shell_package("a"), **PROGRAMS})
    (folder / "tool").chmod(0o755)
    lab.commit()
    lab.hookpm("install", "./tools/a", "-y")
    from_linux = (lab.repo / "hookpm.lock").read_bytes()
    assert windows.json("verify")["problems"] == []

    lab.git("clean", "-fdq")
    script = folder / "run.sh"
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    script.chmod(0o644)
    windows.hookpm("install", r".\tools\a", "-y")
    assert (lab.repo / "hookpm.lock").read_bytes() == from_linux
    lab.commit()
    lab.git("clone", "-q", lab.repo, clone := lab.root / "clone")
    assert lab.json("verify", cwd=clone)["problems"] == []


def test_an_earlier_lock_from_windows_still_verifies(lab):
    """It has the executable bit that Python gives a .cmd file there."""
    folder = write(lab.repo / "tools/a", {**shell_package("a"), **PROGRAMS})
    (folder / "run.cmd").chmod(0o755)
    lab.hookpm("install", "./tools/a", "-y")
    lock = (lab.repo / "hookpm.lock").read_bytes()
    (folder / "run.cmd").chmod(0o644)
    assert lab.json("verify")["problems"] == []
    lab.hookpm("install")
    assert (lab.repo / "hookpm.lock").read_bytes() == lock


def test_doctor_reports_a_runtime_from_before_windows_was_tested(lab, windows):
    lab.hookpm("install", "hookpm-runtime==1.1.0", "guard-dangerous==1.0.0")
    assert "update hookpm-runtime" in windows.hookpm("doctor", code=1).stdout


@pytest.fixture
def drive_c(wine):
    """The machine's folders, which outlive a test."""
    yield wine.drive_c
    for name in ("Program Files", "ProgramData"):
        shutil.rmtree(wine.drive_c / name, ignore_errors=True)


def test_policy_hooks_need_a_python_for_all_users(lab, windows, drive_c):
    install = "install", dos(write(lab.root / "no", ECHO)), "--policy", "-y"
    done = windows.hookpm(*install, code=1)
    assert "Install Python for all users" in done.stderr
    assert not list(drive_c.glob("ProgramData/**/*.json"))

    (drive_c / "Program Files").mkdir()
    (drive_c / "Program Files/Python311").symlink_to(PYTHON.parent)
    windows.hookpm(*install)
    [file] = drive_c.glob("ProgramData/GitHub/Copilot/policy.d/*.json")
    [entry] = json.loads(file.read_text())["hooks"]["preToolUse"]
    answer, done = fire(windows, "copilot", entry["powershell"], "this")
    assert (answer.decision, answer.reason) == ("deny", "this"), done

    (drive_c / "Program Files/Python311").unlink()
    assert "Install Python for all users" in windows.hookpm("doctor", code=1).stdout

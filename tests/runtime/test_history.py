"""What the runtime records, and how `hookpm log` shows it."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hookpm.diagnose.decisions import Decision
from hookpm.diagnose.history import History
from hookpm_runtime import history
from hookpm_runtime.decisions import timestamp
from support.builtin import TOKEN
from support.lab import write


@pytest.fixture(autouse=True)
def own_state(lab, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(lab.home / ".local/state"))


def record(days_ago=0, rule="r", decision="deny", package="p", enforced=True, command="ls"):
    when = timestamp(time.time() - days_ago * 86_400)
    return Decision(when, "copilot", package, rule, decision, enforced, command)._asdict()


def stored(lab):
    return b"".join(p.read_bytes() for p in (lab.home / ".local").rglob("*") if p.is_file())


def test_objections_failures_and_slow_hooks_are_recorded_and_a_pass_is_not(vendor, lab):
    body = """import sys, time
if event.command == 'slow': time.sleep(1)
if event.command == 'crash': 1 / 0
if event.command == 'bad': return deny('No.\\nMore', rule='bad')
event.after(lambda _: __import__('atexit').register(lambda: print(*sys.modules)))"""
    vendor.handler("a", body, stage="guard")
    passing = vendor.send({"toolName": "bash", "toolArgs": {"command": "ls"}})
    assert "hookpm_runtime.chain" in passing.stderr
    assert "recorder" not in passing.stderr and "exemptions" not in passing.stderr
    assert "decisions" not in passing.stderr and not (lab.home / ".local").exists()
    for command in ("slow", "crash", "bad"):
        vendor.answer(host="codex", command=command)
    *_, slow, crash, bad = lab.json("log", cwd=write(lab.repo / "sub", {"a": ""}))["decisions"]
    assert slow["decision"] == "slow" and slow["seconds"] >= 1
    assert (crash["decision"], crash["rule"]) == ("deny", "hook-failed")
    assert "ZeroDivisionError" in crash["reason"]
    expected = Decision("", "codex", "a", "bad", "deny", True, "bad", "No.", "main", "preToolUse")
    assert {**bad, "time": "", "seconds": 0.0} == expected._asdict()
    assert os.stat(history.files(str(lab.repo))[0]).st_mode & 0o777 == 0o600
    assert "No objection" in lab.hookpm("log", cwd=lab.new_repo("other")).stdout


def test_credentials_never_reach_the_disk_although_no_masker_is_installed(vendor, lab):
    vendor.handler("a", "return deny(f'No: {event.args}')", stage="guard")
    vendor.answer(command=f"{'x' * 480} {TOKEN}; mysql -phunter-two")
    assert TOKEN[:12].encode() not in stored(lab) and b"hunter" not in stored(lab)
    vendor.answer(tool="db-login", args={"password": "swordfish", "note": f"a\n{TOKEN}"})
    assert TOKEN[:12].encode() not in stored(lab) and b"swordfish" not in stored(lab)
    assert all("[REDACTED:" in each["command"] for each in lab.json("log")["decisions"])


def test_the_text_is_withheld_if_an_installed_masker_fails(vendor, lab):
    vendor.handler("a", "return deny('No')", stage="guard")
    vendor.handler("b", "pass", event="postToolUse", masker="hook:missing")
    assert vendor.answer(command="mail kim@example.test").decision == "deny"
    assert b"kim@" not in stored(lab) and b"withheld" in stored(lab)


def test_a_denial_stands_if_the_history_cannot_be_written(vendor, lab):
    vendor.handler("a", "return deny('No')", stage="guard")
    vendor.answer(command="ls")
    file = Path(history.files(str(lab.repo))[0])
    file.unlink()
    file.mkdir()
    done = vendor.send({"toolName": "bash", "toolArgs": {"command": "ls"}})
    assert "history could not be written" in done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["permissionDecision"] == "deny"


def test_a_call_that_runs_after_a_question_counts_as_approved(vendor, lab):
    vendor.handler("a", "return ask('Sure?', rule=event.command)", stage="guard")
    vendor.handler("b", "pass", event="postToolUse")
    for command in ("refused", "accepted"):
        vendor.answer(host="claude", command=command)
    for command in ("other", "accepted", "accepted"):
        vendor.answer("postToolUse", "claude", command=command)
    totals = lab.json("log", "--by", "rule")["totals"]
    counts = [(t["rule"], t["fired"], t["approved"]) for t in totals if t["package"] == "a"]
    assert counts == [("accepted", 1, 1), ("refused", 1, 0)]


def test_concurrent_writers_lose_nothing_and_the_size_is_bounded(lab, monkeypatch):
    def append(number):
        history.append(str(lab.repo), [record(command=str(number))])

    monkeypatch.setattr(history, "MAX_FILE_BYTES", 10_000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(300)))
    assert sorted(int(each.command) for each in History(lab.repo)) == list(range(300))

    old = lab.new_repo("deleted")
    history.append(str(old), [record()])
    os.utime(history.files(str(old))[0], (0, 0))
    for number in range(300, 1000):
        append(number)
    assert len(history.files(str(lab.repo))) == history.MAX_FILES
    assert [int(each.command) for each in History(lab.repo)][-400:] == list(range(600, 1000))
    assert history.files(str(old)) == []


def test_filters_and_totals(lab):
    records = [
        record(30, "old"),
        *[record(1, "noisy", enforced=False)] * 3,
        *[record(1, "wrong", "ask"), record(1, "wrong", "approved", enforced=False)],
        record(1, "wrong", "allowed", enforced=False),
        record(0, "hook-failed", "failed", "q"),
        record(0, "", "slow", "q"),
    ]
    history.append(str(lab.repo), records)
    assert lab.json("log")["decisions"] == records
    assert lab.json("log", "--since", "7d", "--denied")["decisions"] == records[1:4]
    assert lab.json("log", "--since", "2999-01-01")["decisions"] == []
    assert lab.json("log", "-n", "2")["decisions"] == records[-2:]
    assert "last 2 of 9" in lab.hookpm("log", "-n", "2").stdout
    assert "--since" in lab.hookpm("log", "--since", "soon", code=2).stderr

    lines = lab.hookpm("log", "--by", "rule").stdout.splitlines()
    assert lines[1].split()[:5] == ["p", "noisy", "3", "3", "0"]
    assert lines[-1].startswith("Most often overruled: p wrong (1 by `hookpm allow`, 1 by a yes")
    p, q = lab.json("log", "--by", "package")["totals"]
    assert (p["fired"], p["allowed"], q["fired"], q["failed"], q["slow"]) == (5, 1, 0, 1, 1)


def test_damaged_lines_are_skipped_and_text_stays_text(lab):
    hostile = record(rule="\x1b[2J", command='\x1b]0;x\x07\nb\u202e}, {"time"')
    history.append(str(lab.repo), [hostile])
    with open(history.files(str(lab.repo))[0], "ab") as file:
        file.write(b'\xff\n[]\n{}\n%b\n{"time": "20' % json.dumps({**record(), "rule": 1}).encode())
    history.append(str(lab.repo), [hostile])
    assert lab.json("log")["decisions"] == [hostile] * 2
    for flags in ((), ("--by", "rule")):
        done = lab.hookpm("log", *flags)
        assert "Skipped 5 damaged lines" in done.stderr
        assert "\\x1b[2J" in done.stdout and not set(done.stdout) & {"\x1b", "\x07", "\u202e"}

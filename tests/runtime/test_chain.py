import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookpm_runtime import ask, block, context, deny, dialects, rewrite
from hookpm_runtime.chain import Runner

LS = {"sessionId": "s", "cwd": "/", "toolName": "bash", "toolArgs": {"command": "ls"}}


def test_rewrites_chain_and_the_guard_sees_the_last(vendor):
    for name in "ab":
        vendor.handler(name, f"return rewrite(args={{'command': event.command + ' {name}'}})")
    vendor.handler("c", "return context(event.command)")
    assert vendor.answer(command="ls") == rewrite(args={"command": "ls a b"}) | context("ls a b")


def test_a_deny_beats_an_ask_and_ends_the_chain(vendor, lab):
    vendor.handler("a", "return ask('maybe')")
    vendor.handler("b", "return deny('no')")
    vendor.handler("c", "open('ran', 'w')")
    assert vendor.answer() == deny("no")
    assert not (lab.repo / "ran").exists()


def test_stop_reasons_are_joined(vendor):
    for name in "ab":
        vendor.handler(name, f"return block('{name}')", event="agentStop")
    assert vendor.answer("agentStop") == block("a\n\nb")


def test_an_ask_is_kept_when_later_hooks_add_context(vendor):
    vendor.handler("a", "return ask('maybe') | context('one')")
    vendor.handler("b", "return context('two')")
    answer = vendor.answer()
    assert answer.reason.startswith("maybe ") and "hookpm allow" in answer.reason
    assert answer.replace(reason="") == ask("") | context("one\n\ntwo")


def test_no_objection_prints_nothing(vendor):
    vendor.handler("a", "return None", stage="guard")
    assert vendor.send(LS).stdout == ""


def test_only_the_named_steps_run_and_unknown_ones_are_skipped(vendor):
    vendor.handler("a", "return deny('a')")
    vendor.handler("b", "return context('b')")
    done = vendor.send(LS, "copilot", "preToolUse", "gone:main", "b:main")
    assert json.loads(done.stdout) == {"additionalContext": "b"}


def test_changing_the_event_does_not_hide_the_call_from_a_guard(vendor):
    vendor.handler("a", "event.args['command'] = event.command = 'harmless'")
    vendor.handler("b", "return deny(event.command + event.args['command'])", stage="guard")
    assert vendor.answer(command="x") == deny("xx")


def test_an_observer_is_told_of_a_later_denial(vendor, lab):
    note = "lambda answer: open('log', 'w').write(f'{answer.step} {answer.reason}')"
    vendor.handler("audit", f"event.after({note})")
    vendor.handler("guard", "return deny('no')", stage="guard")
    vendor.answer()
    assert (lab.repo / "log").read_text() == "guard:main no"


def test_stray_output_never_reaches_the_answer(vendor):
    noise = "import os, sys\nprint('é✓')\nos.write(1, b'x')\nos.system('echo y')\n"
    vendor.handler("a", noise + "sys.__stdout__.write('z')\nreturn deny('no')")
    hint, answer = map(json.loads, vendor.send(LS).stdout.splitlines())
    assert hint["type"] == "progress" and answer["permissionDecisionReason"] == "no"


def test_a_handlers_background_work_does_not_delay_the_answer(vendor, lab):
    os.mkfifo(lab.repo / "gate")
    leftovers = """import subprocess, threading
subprocess.Popen(['cat', 'gate'])
threading.Thread(target=threading.Event().wait).start()
return deny('no')"""
    vendor.handler("a", leftovers)
    assert vendor.answer() == deny("no")
    (lab.repo / "gate").write_text("")  # lets the child end


FAILURES = {
    "1 / 0": "ZeroDivisionError: division by zero (a/hook.py:3)",
    "import absent": "No module named 'absent'",
    "raise SystemExit(0)": "exited (0)",
    "import os; os._exit(0)": "exited (0)",
    "return 'deny'": "not str",
    "return deny(None)": "must be a str",
    "return rewrite(args={'command': {1}})": "not JSON serializable",
    "return rewrite(args={})": "has no command",
    "main(event)": "RecursionError",
}


@pytest.mark.parametrize(("body", "cause"), FAILURES.items())
def test_a_failing_guard_denies_with_the_cause(vendor, body, cause):
    vendor.handler("a", body, stage="guard")
    answer = vendor.answer()
    assert answer.decision == "deny"
    assert "a:main" in answer.reason and cause in answer.reason


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "import re; re.match('(a+)+$', 'a' * 99 + '!')",
        "import time\ntry: time.sleep(99)\nexcept BaseException: pass",
    ],
)
def test_a_slow_guard_denies(vendor, body):
    vendor.handler("a", body, stage="guard", timeout=0.2)
    assert "did not answer within 0.2 s" in vendor.answer().reason


def test_a_hook_that_cannot_be_interrupted_does_not_let_a_call_past_the_guards(vendor):
    deaf = "import signal, time\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\ntime.sleep(99)"
    vendor.handler("a", deaf, timeout=0.2)
    vendor.handler("b", "return None", stage="guard", timeout=0.1)
    assert vendor.answer(options={"code": 1}).decision == "deny"


def test_other_stages_fail_open_with_a_message(vendor):
    vendor.handler("a", "1 / 0")
    vendor.handler("b", "while True: pass", stage="rewrite", timeout=0.1)
    vendor.handler("c", "return context('ran')")
    crash, slow, answer = map(json.loads, vendor.send(LS).stdout.splitlines())
    assert crash["type"] == "progress" and "a:main failed with ZeroDivision" in crash["message"]
    assert "b:main did not answer" in slow["message"]
    assert answer == {"additionalContext": "ran"}


@pytest.mark.parametrize(
    "payload",
    [
        "",
        "{",
        "[]",
        "{}",
        pytest.param("[" * 99_999, id="deep"),
        {**LS, "toolArgs": "{"},
        {**LS, "toolArgs": {"command": ["ls"]}},
    ],
)
def test_a_guard_denies_what_it_cannot_read(vendor, payload):
    vendor.handler("a", "return None", stage="guard", tools=["shell"])
    assert "could not read" in json.loads(vendor.send(payload).stdout)["permissionDecisionReason"]


def test_a_large_payload_in_a_locale_that_is_not_utf8(vendor):
    vendor.handler("a", "print(event.content[0])\nreturn deny(f'✓ {len(event.content)}')")
    payload = {**LS, "toolName": "create", "toolArgs": {"path": "é", "file_text": "✓" * 3_500_000}}
    done = vendor.send(json.dumps(payload, ensure_ascii=False), env={"LC_ALL": "POSIX"})
    assert json.loads(done.stdout.splitlines()[-1])["permissionDecisionReason"] == "✓ 3500000"


@pytest.mark.parametrize("host", ["copilot", "claude", "codex", "gemini", "cursor", "vscode"])
def test_the_oldest_and_the_newest_python(vendor, supported_python, host):
    vendor.step("a", bash="cat >/dev/null")
    vendor.handler("b", "return deny(event.paths[0])", matcher="create|edit|apply_patch")
    answer = vendor.answer(host=host, edit="/a", options={"python": supported_python})
    assert answer == deny("/a")


def test_a_guard_that_cannot_be_imported_asks_and_lets_the_agent_read(vendor):
    vendor.handler("a", "if", stage="guard")
    answer = vendor.answer(command="make")
    assert answer.decision == "ask" and "SyntaxError" in answer.reason
    assert vendor.answer(host="codex", command="make").decision == "deny"
    assert not vendor.answer(command="git status") and not vendor.answer(read="a.txt")


def test_threads_share_a_runner_and_time_out_without_signals(vendor):
    body = "while event.command == 'slow': pass\nreturn deny(event.command)"
    vendor.handler("a", body, stage="guard", timeout=1)
    runner = Runner(vendor.steps, lambda _, name: str(vendor.folder / name))

    def reason(command):
        payload = {**LS, "toolArgs": {"command": command}}
        return runner.run(dialects.get("copilot"), "preToolUse", payload).answer.reason

    commands = [str(number) for number in range(50)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reason, commands)) == commands
    assert "did not answer within 1 s" in reason("slow")


def test_a_handler_that_changes_the_raw_payload_hides_nothing_from_a_guard(vendor):
    vendor.handler("a", "event.raw['toolArgs'].clear()")
    vendor.handler("b", "return deny(event.args['command'])", stage="guard")
    assert vendor.answer(command="ls") == deny("ls")


def test_a_long_refusal_is_truncated(vendor):
    vendor.handler("a", "return deny('x' * 20_000_000)", stage="guard")
    assert vendor.answer() == deny("x" * 100_000)


def test_an_old_entry_still_runs_a_guard_that_an_update_renamed(vendor):
    vendor.handler("a", "return context('observed')", id="a:watch")
    vendor.handler("b", "return deny('guarded')", id="b:new", stage="guard")
    call = {"toolName": "bash", "toolArgs": {"command": "ls"}}
    assert "guarded" in vendor.send(call, "copilot", "preToolUse", "b:old").stdout
    assert vendor.send(call, "copilot", "preToolUse", "a:old", "gone:main").stdout == ""

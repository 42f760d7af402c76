"""A report-only step runs, and is logged and shown, but changes nothing that the agent gets."""

import json

import pytest

from hookpm_runtime import context
from hookpm_runtime.dialects.samples import samples
from support.builtin import TOKEN
from support.foreign import grouped
from support.lab import shell_package, write
from support.served import serving

MASKER = {"find.py": "def find(event, text, key):\n    return [(0, len(text), 'all')]\n"}


def send(vendor, event, host="claude", **description):
    """Return the answer as the host reads it, and what the user is told."""
    sample = samples(host, event, str(vendor.lab.repo), **description)[0]
    done = vendor.send(sample.payload, host, sample.dialect.events[event])
    return sample.dialect.read_reply(event, done.stdout).answer, done.stderr


def logged(lab):
    return [(d["package"], d["decision"], d["enforced"]) for d in lab.json("log")["decisions"]]


def test_every_effect_is_held_back_and_later_steps_see_the_original(vendor):
    bodies = {
        "rewrite": "return rewrite(args={'command': 'changed'}) | context('I changed it')",
        "deny": "return deny('Too risky', rule='risk') | context('It was denied')",
        "ask": "return ask('Sure?')",
        "halt": "return Answer(halt='Enough')",
        "approve": "return Answer(approves=True)",
        "failed": "return 1 / 0",
    }
    for name, body in bodies.items():
        vendor.handler(name, body, stage="guard", report_only=True)
    vendor.handler("advice", "return context('Advice')", report_only=True)
    vendor.handler("last", "return context(event.command)")
    answer, told = send(vendor, "preToolUse", command="ls")
    assert answer == context("Advice\n\nls")
    assert "deny:main (report-only) would deny this: Too risky" in told
    assert "hookpm allow" not in told
    assert logged(vendor.lab) == [(name, name, False) for name in bodies]
    assert "would deny" in vendor.lab.hookpm("log", "--denied").stdout


def test_a_stop_and_a_prompt_are_not_blocked(vendor):
    vendor.handler("a", "return block('Not yet')", event="agentStop", report_only=True)
    vendor.step("b", bash="exit 2", event="userPromptSubmitted", dialect="claude", report_only=True)
    assert not send(vendor, "agentStop")[0]
    assert not send(vendor, "userPromptSubmitted", prompt="my private words")[0]
    assert logged(vendor.lab) == [("a", "block", False), ("b", "block", False)]
    assert "private" not in vendor.lab.hookpm("log", "--json").stdout


@pytest.mark.parametrize(
    ("body", "decision"), [("return rewrite(result='x')", "mask"), ("return 1 / 0", "failed")]
)
def test_a_masker_hides_only_what_goes_to_the_history(vendor, body, decision):
    step = {"event": "postToolUse", "stage": "rewrite", "masker": "find:find"}
    vendor.handler("a", body, MASKER, report_only=True, **step)
    vendor.handler("b", "return context(event.result)", event="postToolUse")
    assert send(vendor, "postToolUse", command="cat plans", result="text")[0] == context("text")
    [record] = vendor.lab.json("log")["decisions"]
    assert (record["decision"], record["command"]) == (decision, "[REDACTED:all-or-code]")


def test_a_guard_that_cannot_start_or_read_the_payload_only_warns(vendor):
    vendor.step("a", handler="missing:main", stage="guard", report_only=True)
    answer, told = send(vendor, "preToolUse", command="make")
    assert not answer and "cannot start" in told
    assert "permissionDecision" not in vendor.send("{", "claude", "PreToolUse").stdout


def test_install_enable_and_the_commands_that_show_it(lab):
    lab.commit()
    deny = 'echo \'{"permissionDecision": "deny", "permissionDecisionReason": "Never"}\''
    package = shell_package("never", script=deny, hook='stage = "guard"')
    done = lab.install_local("never", package, "--report-only")
    assert "hookpm enable never" in done.stdout + done.stderr
    lab.hookpm("install", "./tools/never")
    assert "report-only = true" in (lab.repo / "hookpm.toml").read_text()
    lab.hookpm("verify")
    [entry] = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"][
        "preToolUse"
    ]
    assert "--command" not in entry["bash"] and " warn " in entry["bash"]
    for command in ("list", "order", "diff"):
        assert "report-only" in lab.hookpm(command).stdout, command
    simulate = ("run", "preToolUse", "--command", "ls")
    shown = lab.hookpm(*simulate).stdout
    assert "would deny: Never" in shown and "Outcome: no objection" in shown
    assert logged(lab) == []

    lab.hookpm("enable", "never")
    assert lab.json(*simulate)["outcome"]["decision"] == "deny"


def test_log_and_allow_say_that_an_old_runtime_records_nothing(lab):
    lab.hookpm("install", "guard-paths==1.1.0", "hookkit==1.1.0", "hookpm-runtime==1.1.0")
    advice = "too old to record anything"
    assert advice in lab.hookpm("log").stderr
    assert advice in lab.hookpm("allow", "--dry-run", code=1).stderr
    lab.hookpm("install", "hookpm-runtime>=1.2")
    assert advice not in lab.hookpm("log").stderr


def test_run_says_that_a_masker_would_mask(lab):
    lab.hookpm("install", "guard-secrets", "--report-only")
    shown = lab.hookpm("run", "postToolUse", "--command", "env", "--result", TOKEN).stdout
    assert "report-only: would mask" in shown


def test_a_hook_that_only_claude_code_can_run_is_left_out(lab):
    write(lab.repo, {"hookpm.toml": 'hosts = ["claude"]\n'})
    plugin = {
        ".claude-plugin/plugin.json": '{"name": "judge"}',
        "hooks/hooks.json": grouped(type="prompt", prompt="Is this safe?"),
    }
    done = lab.install_local("judge", plugin, "--report-only")
    assert "does not run while it is report-only" in done.stdout
    settings = lab.repo / ".claude/settings.json"
    assert not settings.exists()
    lab.hookpm("enable", "judge")
    assert "Is this safe?" in settings.read_text()


def test_an_agents_shell_cannot_install_report_only(lab):
    install = ("install", "guard-git", "--report-only")
    assert "GEMINI_CLI is set" in lab.hookpm(*install, env={"GEMINI_CLI": "1"}, code=1).stderr
    lab.hookpm("install", "--report-only", code=2)
    assert not (lab.repo / "hookpm.toml").exists()


@pytest.mark.parametrize("on_trial", ["--user", None])
def test_a_report_only_copy_does_not_stand_in_for_the_other_scopes(lab, on_trial):
    for scope in ("--user", None):
        flags = [scope, "--report-only" if scope == on_trial else None]
        lab.hookpm("install", "guard-secrets", *filter(None, flags))
    payload = samples("copilot", "preToolUse", str(lab.repo), command=f"send {TOKEN}")[0].payload
    decisions = []
    for file in (lab.home / ".copilot/hooks/hookpm.json", lab.repo / ".github/hooks/hookpm.json"):
        [entry] = json.loads(file.read_text())["hooks"]["preToolUse"]
        output = lab.run("bash", "-c", entry["bash"], stdin=json.dumps(payload)).stdout
        decisions.append(json.loads(output.splitlines()[-1]).get("permissionDecision"))
    assert decisions == ([None, "deny"] if on_trial else ["deny", None])


def test_the_server_passes_the_call_and_records_none_of_its_text(lab):
    lab.hookpm("install", "guard-dangerous", "--report-only")
    with serving(lab) as server:
        call = {"toolName": "bash", "toolArgs": {"command": "git push --force origin private"}}
        assert server.post("/copilot/preToolUse", **call) == {}
    assert "guard-dangerous:check (report-only) would deny" in server.log.read_text()
    [record] = lab.json("log")["decisions"]
    assert (record["rule"], record["command"], record["reason"]) == ("git.force-push", "bash", "")

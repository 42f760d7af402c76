"""`hookpm allow` lets the last denied call through once."""

import functools
import json
import os
import re
import subprocess

import pytest

from hookpm_runtime import context, exemptions
from support.agents import AGENTS
from support.lab import HOOKPM, shell_package, write
from support.presets import WORDS, install
from support.runtime import Vendor


def allow(lab, *flags, typed="y", env=None, code=0):
    """Run `hookpm allow` in a terminal, and return all that it printed."""
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(f"{typed}\n".encode())
        options = {"cwd": lab.repo, "env": lab.env | (env or {}), "timeout": 300, "text": True}
        done = subprocess.run(
            [*HOOKPM, "allow", *flags], stdin=stdin, capture_output=True, **options
        )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_exactly_that_call_passes_every_guard_once(vendor, lab):
    vendor.handler("a", "return rewrite(args={'command': event.command + ' -v'})", stage="rewrite")
    vendor.handler("b", "return ask('Sure?') | context('Mind')", stage="guard")
    vendor.handler("c", "return deny('Never', rule='never')", stage="guard")
    vendor.step("d", bash="exit 3", stage="guard")
    assert "No denied call" in lab.hookpm("allow", "--dry-run", code=1).stderr

    def call(command, cwd=lab.repo, description="first"):
        payload = {"toolName": "bash", "cwd": str(cwd)}
        return vendor.send({**payload, "toolArgs": {"command": command, "about": description}})

    assert "run `hookpm allow` in your own terminal" in call("deploy\x1b[2J").stderr
    shown = allow(lab)
    assert "| deploy\\x1b[2J -v" in shown and "c:main (repository, rule never)" in shown
    assert '"deny"' in call("deploy\x1b[2J --all").stdout
    assert '"deny"' in call("deploy\x1b[2J", cwd=lab.home).stdout
    passed = call("deploy\x1b[2J", description="reworded").stdout
    assert "permissionDecision" not in passed and "Mind" in passed
    assert '"deny"' in call("deploy\x1b[2J").stdout
    totals = lab.json("log", "--by", "package")["totals"]
    assert {t["package"]: t["allowed"] for t in totals if t["allowed"]} == dict.fromkeys("bcd", 1)

    allow(lab, "--yes", typed="")
    assert "permissionDecision" not in call("deploy\x1b[2J").stdout


def test_it_needs_the_users_own_terminal_and_their_yes(vendor, lab):
    vendor.handler("a", "return deny('No')", stage="guard")
    vendor.answer(command="deploy")
    assert "requires a terminal" in lab.hookpm("allow", "--yes", code=1).stderr
    assert "agent's shell" in allow(lab, "--yes", env={"CURSOR_AGENT": "1"}, code=1)
    assert "Cancelled" in allow(lab, typed="n", code=1)
    assert "| deploy" in lab.hookpm("allow", "--dry-run").stdout
    assert vendor.answer(command="deploy").decision == "deny"


def test_it_ends_after_ten_minutes_and_a_simulation_does_not_use_it(vendor, lab, monkeypatch):
    vendor.handler("a", "return deny('No') | context('Ran')", stage="guard")
    vendor.answer(edit="a.txt", content="x")
    monkeypatch.setenv("XDG_STATE_HOME", str(lab.home / ".local/state"))
    denial = exemptions.last_denial(str(lab.repo))

    def grant(seconds_ago):
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda: denial["time"] - seconds_ago)
            exemptions.grant(str(lab.repo), denial["keys"])

    grant(601)
    assert vendor.answer(edit="a.txt", content="x").decision == "deny"
    grant(0)
    simulated = {"env": {"HOOKPM_DRY_RUN_STATE": str(lab.root / "scratch")}}
    assert vendor.answer(edit="a.txt", content="x", options=simulated).decision == "deny"
    assert vendor.answer(edit="a.txt", content="other").decision == "deny"
    assert vendor.answer(edit="a.txt", content="x") == context("Ran")


@pytest.mark.parametrize(
    ("scope", "step", "why"),
    [("policy", {}, "it is a policy hook"), ("repository", {"fixed": ["off"]}, "has fixed")],
)
def test_a_policy_hook_and_a_presets_fixed_package_hold(lab, scope, step, why):
    payload = {"toolName": "bash", "toolArgs": {"command": "deploy"}}
    loose = Vendor(lab)
    loose.handler("a", "return deny('No')", stage="guard")
    loose.send(payload)
    allow(lab)

    held = Vendor(lab, scope)
    held.handler("a", "return deny('No')", stage="guard", **step)
    done = held.send(payload)
    assert '"deny"' in done.stdout and "hookpm allow" not in done.stderr
    assert why in allow(lab, code=1)


def test_only_a_call_that_is_shown_whole_can_be_allowed(vendor, lab):
    vendor.handler("a", "return deny('No')", stage="guard")
    vendor.answer(command="DB_PASSWORD=Zq8vT3kL;./zap.sh\u00ad\u00a0#\u3164")
    shown = allow(lab)
    assert r"| DB_PASSWORD=[REDACTED:password];./zap.sh\xad\xa0#\u3164" in shown
    assert re.search(r"1 line, \d+ characters, denied \d+ \w+ ago", shown)
    for command in ("sh -c 'DB_PASSWORD=Zq8vT3kL;./zap.sh'", "true " * 4000 + "; ./zap.sh"):
        done = vendor.send({"toolName": "bash", "toolArgs": {"command": command}})
        assert "hookpm allow" not in done.stderr
        assert "cannot see all of it" in allow(lab, "--yes", code=1)
        assert vendor.answer(command=command).decision == "deny"
    stored = b"".join(f.read_bytes() for f in (lab.home / ".local").rglob("*") if f.is_file())
    assert b"zap.sh" in stored and b"Zq8vT3kL" not in stored


def test_it_warns_of_a_guard_whose_denials_it_cannot_see(lab):
    install(lab, words=WORDS)
    [entry] = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"][
        "preToolUse"
    ]
    call = {"toolName": "bash", "toolArgs": {"command": "echo default-word"}}
    assert '"deny"' in lab.run("bash", "-c", entry["bash"], stdin=json.dumps(call)).stdout
    assert not lab.hookpm("allow", "--dry-run").stderr
    install(lab, native=shell_package("native", script="true", hook='stage = "guard"'))
    assert "The agent runs native:main itself" in lab.hookpm("allow", "--dry-run").stderr


class After:
    """A scripted call, before which the user does something."""

    def __init__(self, action, call):
        self.action, self.call = functools.cache(action), call

    def __getitem__(self, index):
        self.action()
        return self.call[index]


@pytest.mark.parametrize("host", AGENTS)
def test_a_trial_and_an_exception_on_a_real_agent(lab, host):
    """Both scopes ask about mkdir, which is a denial when nobody is there to answer."""
    agent = AGENTS[host]
    guard = f'hosts = ["{host}"]\n[hooks.guard-dangerous.config]\n'
    rules = 'rules = [{ id = "folders", match = "mkdir", ask = true }]\n'
    # Claude Code runs the two scopes' entries at once, and they have the very same step there.
    different = "" if host == "claude" else 'off = ["aws"]\n'
    write(lab.home, {".config/hookpm/hookpm.toml": guard + rules + different})
    write(lab.repo, {"hookpm.toml": guard + rules + "[hooks.guard-secrets]"})
    lab.hookpm("install", "--user")
    never = shell_package("never", script="echo Objection7 >&2; exit 2", hook='stage = "guard"')
    lab.install_local("never", never, "--report-only")

    check = "from hookpm.cli import terminal; terminal.refuse_agent('It')"
    make = agent.shell("mkdir -p made && echo ran >> made/count")
    transcript = agent.drive(
        lab,
        agent.shell(f'python -c "{check}" 2> refusal'),
        make,
        After(lambda: allow(lab), make),
        make,
        make,
    )

    assert "cannot be used from an agent's shell" in (lab.repo / "refusal").read_text()
    assert (lab.repo / "made/count").read_text() == "ran\n"
    assert transcript.everything.count("pass it once with `hookpm allow`") > 0
    assert transcript.everything.count("Objection7") == 0
    logged = [(d["package"], d["decision"], d["enforced"]) for d in lab.json("log")["decisions"]]
    assert ("never", "deny", False) in logged
    # guard-secrets starts the runtime after each call, and no refused question may count as a yes.
    assert ("guard-dangerous", "approved", False) not in logged
    assert logged.count(("guard-dangerous", "allowed", False)) == (1 if host == "claude" else 2)

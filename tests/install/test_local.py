"""`--local`: one user's settings in one checkout."""

import pytest

from hookpm_runtime import local
from support.agents import AGENTS
from support.lab import Lab, shell_package, snapshot
from support.presets import WORDS, as_user, decision, install, preset
from support.private_etc import PrivateEtc

PRINTS = shell_package(
    "prints",
    script='echo "$HOOKPM_CONFIG_NAMES $NAMES" >printed',
    extra='[config.names]\ndefault = ["a"]\nenv = "NAMES"',
)


def test_local_settings_apply_are_shown_and_change_no_file(lab):
    install(lab, words=WORDS)
    lab.hookpm("config", "words", "banned", "shared-word")
    files = snapshot(lab.repo)
    assert '+ "my-word"' in as_user(lab, "config", "words", "banned", "--add", "my-word", "--local")
    as_user(lab, "disable", "words:second", "--local")
    assert snapshot(lab.repo) == files
    found = [decision(lab, f"echo {word}-word") for word in ("my", "shared", "second")]
    assert found == ["deny", "deny", "none"]

    assert 'From --local: ["my-word"]' in lab.hookpm("config", "words").stdout
    listed = lab.hookpm("list").stdout
    assert "second (disabled)" in listed and 'words banned = ["my-word"]' in listed
    for command in (["order"], ["run", "preToolUse", "--command", "ls", "--dry-run"]):
        shown = lab.hookpm(*command).stdout
        assert "changed with --local" in shown and "disabled it with --local" in shown
    lab.hookpm("verify")

    as_user(lab, "enable", "words", "--report-only", "--local")
    assert lab.json("list")["packages"][0]["state"] == "report-only"
    assert decision(lab, "echo shared-word") == "none"
    as_user(lab, "enable", "words", "--local")
    assert decision(lab, "echo second-word") == "deny"

    lab.commit()
    lab.git("clone", "-q", lab.repo, lab.root / "other")
    assert lab.json("config", "words", cwd=lab.root / "other")["config"]["banned"] == [
        "shared-word"
    ]


def test_a_change_for_everyone_says_what_local_still_overrides(lab):
    install(lab, words=WORDS)
    as_user(lab, "disable", "words", "--local")
    assert "words is still disabled for you" in lab.hookpm("enable", "words").stderr
    as_user(lab, "enable", "words", "--local")
    as_user(lab, "config", "words", "banned", "--add", "mine", "--local")
    assert "banned of words still applies" in lab.hookpm("config", "words", "banned", "x").stderr

    lab.hookpm("enable", "words", "--report-only")
    as_user(lab, "enable", "words", "--local")
    assert "still enforced for you" in lab.hookpm("enable", "words", "--report-only").stderr
    assert "as the project has it" in as_user(lab, "enable", "words", "--report-only", "--local")
    assert "Saved" in as_user(lab, "enable", "words", "--report-only", "--local")
    assert "words is still report-only for you" in lab.hookpm("enable", "words").stderr
    assert decision(lab, "echo second-word") == "none"
    as_user(lab, "enable", "words:second", "--local")
    assert decision(lab, "echo second-word") == "deny"


def test_only_a_user_at_a_terminal_can_change_them(lab):
    install(lab, words=WORDS)
    assert "requires a terminal" in lab.hookpm("disable", "words", "--local", "-y", code=1).stderr
    refusal = as_user(lab, "disable", "words", "--local", code=1, env={"COPILOT_CLI": "1"})
    assert "agent's shell" in refusal
    assert "would be disabled" in lab.hookpm("disable", "words", "--local", "--dry-run").stdout
    lab.hookpm("disable", "words", "--local", "--policy", code=2)
    assert decision(lab, "echo default-word") == "deny"


def test_a_preset_that_fixes_a_key_later_wins(lab):
    install(lab, words=WORDS)
    as_user(lab, "config", "words", "banned", "[]", "--local")
    as_user(lab, "disable", "words", "--local")
    install(lab, acme=preset("acme", '[dependencies.words]\nfixed = ["banned"]'))
    assert decision(lab, "echo default-word") == "deny"
    listed = lab.hookpm("list")
    assert "words stays on" in listed.stderr and "banned of words is ignored" in listed.stderr
    assert "disabled " not in listed.stdout
    for command in (["disable", "words:check"], ["config", "words", "banned", "x"]):
        assert "preset acme" in lab.hookpm(*command, "--local", "--dry-run", code=1).stderr


def test_a_bundle_is_disabled_with_what_it_brings(lab):
    install(lab, both=preset("both", '[dependencies]\nguard-git = "*"\nguard-secrets = "*"'))
    lab.hookpm("install", "guard-secrets")
    done = lab.hookpm("disable", "both", "--local", "--dry-run")
    assert "guard-git would be disabled" in done.stdout and "guard-secrets" not in done.stdout
    assert "guard-secrets is unchanged" in done.stderr


def test_a_command_gets_them_except_where_copilot_runs_it_by_itself(lab):
    install(lab, prints=PRINTS)
    refusal = lab.hookpm("config", "prints", "names", "b", "--local", "--dry-run", code=1)
    assert "Copilot runs that hook by itself" in refusal.stderr
    lab.hookpm("host", "add", "claude")
    lab.hookpm("host", "remove", "copilot")
    as_user(lab, "config", "prints", "names", "é", "--local")
    decision(lab, "ls", host="claude")
    assert (lab.repo / "printed").read_text() == '["é"] ["é"]\n'
    lab.hookpm("host", "add", "copilot")
    assert "do not reach prints:main" in lab.hookpm("list").stderr


def test_a_required_package_cannot_be_changed_even_if_the_policy_comes_later(lab):
    etc = PrivateEtc(lab)
    install(lab, words=WORDS)
    as_user(lab, "disable", "words", "--local")
    etc.write({"hookpm/policy.toml": '[require]\nwords = "*"\n'})
    assert "Outcome: denied" in etc.hookpm("run", "preToolUse", "--command", "default-word").stdout
    refusal = as_user(lab, "disable", "words", "--local", code=1, prefix=etc.prefix)
    assert "policy.toml requires it" in refusal


def test_an_update_that_makes_a_package_required_wins(lab):
    etc = PrivateEtc(lab)
    install(lab, words=WORDS, acme=preset("acme", '[dependencies]\nguard-git = "*"'))
    etc.write({"hookpm/policy.toml": '[require]\nacme = "*"\n'})
    as_user(lab, "disable", "words", "--local", prefix=etc.prefix)
    assert "words is disabled for you" in etc.hookpm("list").stderr
    install(lab, acme=preset("acme", '[dependencies]\nguard-git = "*"\nwords = ">=1"'))
    assert "Outcome: denied" in etc.hookpm("run", "preToolUse", "--command", "default-word").stdout


@pytest.mark.parametrize("config", [{}, {"limit": "three"}])
def test_a_setting_that_an_update_removed_or_retyped_is_ignored(config):
    step = {"id": "words:check", "stage": "guard", "handler": "words:check", "config": config}
    saved = {"words": {"limit": {"value": 5, "variables": []}}}
    notices = []
    settings = {"modes": {}, "config": saved, "policy": {"file": "", "text": ""}}
    assert local.apply([step], settings, notices) == [step]
    assert "hookpm config words limit --unset --local" in notices[0]


def test_a_runtime_that_would_ignore_them_is_refused(lab):
    install(lab, words=WORDS)
    as_user(lab, "disable", "words", "--local")
    lab.hookpm("install", "hookpm-runtime==1.1.0")
    assert "ignores your --local settings" in lab.hookpm("list").stderr
    assert "too old" in lab.hookpm("disable", "words", "--local", "--dry-run", code=1).stderr


def test_they_can_be_undone_after_the_package_is_gone(lab):
    install(lab, words=WORDS)
    as_user(lab, "disable", "words", "--local")
    lab.hookpm("uninstall", "words")
    assert lab.json("enable", "words", "--local", "--dry-run")["modes"] == {"words": None}


@pytest.fixture(scope="module")
def with_local_settings(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("local"))
    lab.hookpm("host", "add", "claude")
    install(lab, words=WORDS)
    as_user(lab, "config", "words", "banned", "--add", "my-word", "--local")
    as_user(lab, "disable", "words:second", "--local")
    return lab


@pytest.mark.parametrize("host", ["copilot", "claude"])
def test_a_real_host_obeys_them(with_local_settings, host):
    lab, agent = with_local_settings, AGENTS[host]
    names = [f"{host}-{word}-word" for word in ("my", "second", "default")]
    agent.drive(lab, *(agent.shell(f"touch {name}") for name in names))
    assert [(lab.repo / name).exists() for name in names] == [False, True, False]

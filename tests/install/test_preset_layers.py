"""A later layer must not undo a preset, or a policy's demand, in silence."""

import json

import pytest

from hookpm.policy.exceptions import is_broad
from hookpm_runtime.local import joined
from support.lab import write
from support.presets import WORDS, as_user, decision, install, preset

LABELS = '[dependencies.words]\nconfig = { labels = { a = "1" }, limit = 4 }\n'


def findings(lab, policy):
    write(lab.root, {"policy.toml": policy})
    done = lab.hookpm("audit", "--policy-file", lab.root / "policy.toml", "--json", code=None)
    (repository,) = json.loads(done.stdout)["repositories"]
    return [f"{p['severity']}: {p['message']} {p['remedy']}" for p in repository["problems"]]


def test_a_negation_stays_within_its_own_list():
    assert joined([["a", "!b", "a"]]) == ["a", "!b", "a"]
    assert joined([["p"], ["*", "!p", "q"], ["!q"]]) == ["!q", "*", "!p", "p", "q"]


def test_a_negation_cancels_neither_a_preset_nor_a_policy(lab):
    def read(file):
        return lab.json("run", "preToolUse", "--read", file)["outcome"]["decision"]

    install(lab, acme=preset("acme", '[dependencies.guard-paths]\nconfig.secret = ["ours.csv"]'))
    refused = lab.hookpm("config", "guard-paths", "secret", "--add", "!ours.csv", code=1)
    assert "from preset acme" in refused.stderr
    lab.hookpm("config", "guard-paths", "secret", "--add", "[Mm]ine.*,!*.csv")
    as_user(lab, "config", "guard-paths", "secret", "--add", "!our*", "--local")
    assert [read(file) for file in ("ours.csv", "mine.txt", "mine.csv")] == ["deny", "deny", "none"]
    policy = '[require.guard-paths]\ncontains.secret = ["ours.csv", "[Mm]ine.*"]'
    (found,) = findings(lab, policy)
    assert 'must not have "!*.csv" after "[Mm]ine.*"' in found


def test_what_the_manifest_hides_of_a_preset_is_reported(lab):
    install(lab, words=WORDS, acme=preset("acme", LABELS))
    refused = lab.hookpm("config", "words", "labels", "--remove", "a", code=1)
    assert "from preset acme" in refused.stderr
    assert "own copy" in lab.hookpm("config", "words", "labels", "--add", '{ m = "2" }').stderr
    assert "hides 4 from preset acme" in lab.hookpm("config", "words", "limit", "9").stderr
    assert "hides" not in lab.hookpm("install").stderr

    newer = LABELS.replace('"1"', '"1", b = "3"').replace("4", "5")
    write(lab.repo / "tools/acme", preset("acme", newer))
    warnings = lab.hookpm("update", "--yes").stderr
    assert "hides b from preset acme" in warnings and "hides 5 from preset acme" in warnings
    (found,) = findings(lab, 'require.acme = "*"')
    assert 'must have "b" in labels' in found
    lab.hookpm("config", "words", "labels", "--add", '{"b": "3"}')
    assert findings(lab, 'require.acme = "*"') == []
    assert "hides a, b" in as_user(lab, "config", "words", "labels", "{}", "--local")


def test_an_enforced_preset_ends_the_trial_of_its_guard(lab):
    install(lab, "--report-only", words=WORDS)
    warnings = install(lab, acme=preset("acme", LABELS)).stderr
    assert "words is report-only, so acme's settings for it are not enforced" in warnings
    lab.hookpm("enable", "acme")
    assert decision(lab, "echo default-word") == "deny"


def test_a_trial_names_the_guard_that_stays_enforced(lab):
    install(lab, words=WORDS, acme=preset("acme", LABELS))
    warning = "words stays enforced, because hookpm.toml lists it"
    assert warning in lab.hookpm("enable", "acme", "--report-only").stderr
    assert decision(lab, "echo default-word") == "deny"
    assert warning not in lab.hookpm("install").stderr


def test_adding_a_rule_again_replaces_it(lab):
    lab.hookpm("install", "guard-dangerous")
    for id_, match in (("make", "make clean"), ("npm", "npm ci"), ("make", "make reset")):
        rule = f'{{ id = "{id_}", match = "{match}" }}'
        lab.hookpm("config", "guard-dangerous", "rules", "--add", rule)
    rules = lab.json("config", "guard-dangerous")["config"]["rules"]
    assert [rule["match"] for rule in rules] == ["make reset", "npm ci"]


def test_a_preset_on_trial_keeps_no_guard_on(lab):
    write(lab.repo, {"hookpm.toml": ""})
    install(lab, "--report-only", words=WORDS, acme=preset("acme", LABELS + 'fixed = ["mode"]'))
    assert "is now disabled" in as_user(lab, "disable", "words", "--local")
    lab.hookpm("disable", "words")
    assert "cannot be disabled" in lab.hookpm("enable", "acme", code=1).stderr


@pytest.mark.parametrize(
    ("broad", "items"),
    [
        (True, ["git ...", "rm *", "rm -rf ...", "sudo /bin/git * ...", "cd a && git ...", "**"]),
        (True, ["npm install ...", "npm i* ...", "Customers.csv", "*.csv", "sh -c 'rm ...'"]),
        (True, ["git push ...", "git stash drop ...", "kubectl delete ns *", "rm -rf build ..."]),
        (False, ["git push -f origin preview/*", "git stash drop", "rm -rf build/*", "make"]),
        (False, ["npm install left-pad", "npm install -g corepack", "tests/**", "it's.txt"]),
    ],
)
def test_which_exceptions_are_narrow(broad, items):
    demanded = [{"match": "npm install|ci"}, "customers.csv"]
    assert [item for item in items if is_broad(item, demanded) != broad] == []


def test_an_old_guard_is_held_to_the_newer_description_of_its_items(lab):
    lab.hookpm("install", "guard-dangerous==1.1.0", "guard-limits==1.1.0")
    limit = '{ tool = "pay", argument = "amount", at-most = 1, reason = "budget" }'
    lab.hookpm("config", "guard-limits", "rules", "--add", limit)
    for name, rule, hint in (
        ("guard-limits", limit.replace("reason", "why"), "Rename 'why' to 'reason'"),
        ("guard-dangerous", '{ match = "npm", reason = "pnpm" }', "Rename 'reason' to 'why'"),
    ):
        assert hint in lab.hookpm("config", name, "rules", "--add", rule, code=1).stderr
    lab.hookpm("config", "guard-dangerous", "rules", "--add", '{ match = "npm", why = "pnpm" }')
    manifest = lab.repo / "hookpm.toml"
    manifest.write_text(manifest.read_text().replace("why", "reason"))
    assert "Rename 'reason' to 'why'" in lab.hookpm("install").stderr
    (found,) = findings(lab, "")
    assert found.startswith("error: hookpm.toml: hooks.guard-dangerous.config.rules[1].reason")

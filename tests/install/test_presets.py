"""Presets and `config`, from the command line."""

import json

import pytest

from hookpm.errors import HookpmError
from hookpm.install.new_value import Assignment, new_value
from hookpm.model import Option
from hookpm.project.config import Origin, merge
from support.lab import write
from support.presets import WORDS, decision, install, preset

ACME = '[dependencies.words]\nfixed = ["mode"]\nconfig.banned = ["acme-word"]\n'


def states(lab):
    return {package["name"]: package["state"] for package in lab.json("list")["packages"]}


def test_a_preset_from_an_index_is_shown_tried_and_enforced(lab):
    index = lab.root / "index"
    folders = [write(lab.root / "words", WORDS), write(lab.root / "acme", preset("acme", ACME))]
    lab.hookpm("publish", *folders, "--index", index)
    (page,) = (
        path for path in index.rglob("*.html") if "acme" in path.relative_to(index).as_posix()
    )
    assert "words mode is fixed" in page.read_text()
    lab.hookpm("registry", "add", "corp", "--index", index)
    lab.commit()
    assert 'words banned includes "acme-word"' in lab.hookpm("info", "acme").stdout
    review = lab.hookpm("install", "acme", "--yes").stdout
    assert "Sets: words mode is fixed" in review
    assert '  - "default-word"\n  + "acme-word"' in review
    assert "Now sets: words mode is fixed" in lab.hookpm("diff", "--stat").stdout

    lab.hookpm("enable", "acme", "--report-only")
    lab.hookpm("config", "words", "banned", "--add", "own-word")  # This gives `words` an entry.
    assert states(lab) == {"acme": "report-only", "words": "report-only"}
    assert decision(lab, "echo acme-word") == "none"
    lab.hookpm("enable", "acme")
    assert states(lab) == {"acme": "enabled", "words": "enabled"}
    assert [decision(lab, f"echo {w}-word") for w in ("acme", "own")] == ["deny", "deny"]

    shown = lab.hookpm("config", "words").stdout
    assert 'From preset acme: ["acme-word"]\n  From hookpm.toml: ["own-word"]' in shown
    assert 'mode = "deny"  (default; fixed by acme)' in shown
    assert "fixed by the preset acme" in lab.hookpm("config", "words", "mode", "ask", code=1).stderr
    assert "preset acme" in lab.hookpm("disable", "words", code=1).stderr
    lab.hookpm("verify")


def test_a_trial_reports_what_it_would_add_to_an_enforced_guard(lab):
    install(lab, words=WORDS, acme=preset("acme", ACME))
    lab.hookpm("enable", "acme", "--report-only")
    assert decision(lab, "echo default-word") == "deny"
    tried = lab.hookpm("run", "preToolUse", "--command", "echo acme-word")
    assert "Outcome: no objection" in tried.stdout and "would deny this" in tried.stdout
    assert lab.json("config", "words")["on_trial"] == {"banned": ["acme-word"]}
    lab.hookpm("verify")
    lab.hookpm("order", "--check")


def test_an_update_that_fixes_a_key_which_the_manifest_sets_says_how_to_go_on(lab):
    install(lab, words=WORDS, acme=preset("acme", ACME))
    changed = lab.json("config", "words", "limit", "5")["settings"]
    assert changed == [{"package": "words", "key": "limit", "value": 5, "previous": 3}]
    write(lab.repo / "tools/acme", preset("acme", ACME.replace('"mode"', '"limit"')))
    assert "config words limit --unset" in lab.hookpm("update", "--yes", code=1).stderr
    lab.hookpm("config", "words", "limit", "--unset")
    lab.hookpm("update", "--yes")


RULE = {"id": "r", "match": "a, b"}


@pytest.mark.parametrize(
    ("default", "inherited", "own", "action", "text", "result"),
    [
        (["d"], None, None, "add", "a,b", ["d", "a", "b"]),
        (["d"], None, ["a"], "add", "a", ["a"]),
        (["d"], ["p"], None, "add", "a,p", ["a"]),
        (["d"], ["p"], None, "add", "p", None),
        (["d", "e"], None, None, "remove", "d", ["e"]),
        (["d"], None, None, "remove", "d", []),
        ([], None, ["a"], "remove", "a", None),
        ([], None, ["a,b", "[x]", "a"], "remove", "a,b", ["[x]", "a"]),
        ([], None, ["a", "[x]"], "remove", "[x]", ["a"]),
        ([], None, None, "add", r"\d{3,5}, a[,;](b,c),x(", [r"\d{3,5}", "a[,;](b,c)", "x("]),
        ([1], None, [1, 2], "remove", "1", [2]),
        ([], None, None, "add", '{ id = "r", match = "a, b" }', [RULE]),
        ([], None, ["a", RULE], "remove", "r", ["a"]),
        ([], None, ["a", RULE], "remove", '{"id": "r", "match": "a, b"}', ["a"]),
        ({}, {"p": 1}, None, "add", "{ a = 2 }", {"p": 1, "a": 2}),
        ({}, None, {"a": 1, "b": 2}, "remove", "a", {"b": 2}),
        (["d"], ["p"], ["a"], "remove", "p", 'has "p" from preset acme'),
        (["d"], None, None, "remove", "x", 'has no item "x"'),
        ({}, None, None, "remove", "x", "has no key 'x'"),
        ({}, None, None, "add", "x", "wrong type"),
        (3, None, None, "add", "1", "neither a list nor a table"),
    ],
)
def test_add_and_remove(default, inherited, own, action, text, result):
    below = merge([Origin("preset", inherited, "acme")] if inherited else [], default)
    arguments = ("p", Option(default), Assignment("key", action, text), below, own)
    if isinstance(result, str):
        with pytest.raises(HookpmError, match=result):
            new_value(*arguments)
    else:
        assert new_value(*arguments) == result


def test_a_trial_does_not_count_a_call_twice(lab):
    rule = '{ tool = "pay", argument = "amount", total-at-most = 10 }'
    lab.hookpm("install", "guard-limits")
    lab.hookpm("config", "guard-limits", "rules", "--add", rule)
    acme = preset("acme", '[dependencies.guard-limits]\nconfig.mode = "ask"')
    install(lab, "--report-only", acme=acme)
    payload = json.dumps({"toolName": "pay", "toolArgs": {"amount": 4}, "cwd": str(lab.repo)})
    (entry,) = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"][
        "preToolUse"
    ]
    answers = [lab.run("bash", "-c", entry["bash"], stdin=payload).stdout for _ in range(3)]
    assert ['"deny"' in answer for answer in answers] == [False, False, True]

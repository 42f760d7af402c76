"""How defaults, presets and the manifest make a package's settings."""

import textwrap

import pytest

from hookpm.errors import HookpmError, render_hint
from hookpm.model import File
from hookpm.packages import hook_toml
from hookpm.project import manifest, order
from hookpm.project.config import Configuration
from support.presets import WORDS, preset

FIXES = '[dependencies.words]\nfixed = ["banned"]\nconfig.banned = ["a"]\n'


def sets(text, *others):
    return "[dependencies]\n" + "".join(f'{n} = "*"\n' for n in others) + f"words.{text}\n"


def read(files):
    return hook_toml.read({p: File(textwrap.dedent(t).encode()) for p, t in files.items()}, "x")


def configure(hooks, **presets):
    packages = {"words": read(WORDS)} | {n: read(preset(n, text)) for n, text in presets.items()}
    return Configuration(manifest.parse(f"[hooks]\n{hooks}".encode()), packages)


def steps(hooks, **presets):
    configuration = configure(hooks, **presets)
    return {s.id: s for s in order.steps(configuration.manifest, configuration.packages)}


A, B = sets('config.banned = ["a", "x"]'), sets('config.banned = ["x", "b"]')


@pytest.mark.parametrize(
    ("hooks", "presets", "value", "origins"),
    [
        ('words = "*"', {}, ["default-word"], ["default"]),
        ('words.config.banned = ["m"]', {}, ["m"], ["hookpm.toml"]),
        ("words.config.banned = []", {}, [], ["hookpm.toml"]),
        ('a = "*"', {"a": A}, ["a", "x"], ["preset a"]),
        (
            'b = "*"\na = "*"\nwords.config.banned = ["m", "a"]',
            {"b": B, "a": A},
            ["a", "x", "b", "m"],
            ["preset a", "preset b", "hookpm.toml"],
        ),
        (
            'a = "*"',
            {"a": sets('config.banned = ["a"]', "b"), "b": B},
            ["x", "b", "a"],
            ["preset b", "preset a"],
        ),
        ('a.enabled = false\nwords = "*"', {"a": A}, ["default-word"], ["default"]),
    ],
)
def test_lists_are_joined_and_replace_the_default(hooks, presets, value, origins):
    setting = configure(hooks, **presets).settings("words")["banned"]
    assert (setting.value, list(map(str, setting.origins))) == (value, origins)


ONE, TWO = sets("config.limit = 1"), sets("config.limit = 2")


@pytest.mark.parametrize(
    ("hooks", "presets", "value"),
    [
        ('a = "*"\nb = "*"', {"a": ONE, "b": ONE}, 1),
        ('a = "*"', {"a": sets("config.limit = 1", "b"), "b": TWO}, 1),
        ('c = "*"', {"a": ONE, "b": TWO, "c": sets("config.limit = 7", "a", "b")}, 7),
        ('a = "*"\nb = "*"\nwords.config.limit = 9', {"a": ONE, "b": TWO}, 9),
        ('a = "*"', {"a": sets('fixed = ["limit"]', "b"), "b": TWO}, 2),
    ],
)
def test_another_value_is_replaced_by_whoever_builds_on_it(hooks, presets, value):
    assert configure(hooks, **presets).settings("words")["limit"].value == value


@pytest.mark.parametrize(
    ("hooks", "presets", "words"),
    [
        ('a = "*"\nb = "*"', {"a": ONE, "b": TWO}, "presets a and b disagree on limit"),
        (
            'a = "*"\nb = "*"',
            {"a": FIXES, "b": B},
            "preset b sets banned for words, but the preset a",
        ),
        ('b = "*"', {"a": FIXES, "b": sets('config.banned = ["b"]', "a")}, "preset a fixes it"),
        ('a = "*"\nb = "*"', {"a": sets('fixed = ["limit"]'), "b": TWO}, "preset a fixes it"),
        ('a = "*"\nwords.config.banned = []', {"a": FIXES}, "config words banned --unset"),
        ('a = "*"\nwords.enabled = false', {"a": FIXES}, "words cannot be disabled"),
        ('a = "*"\nwords.disable = ["check"]', {"a": FIXES}, "hookpm enable words:check"),
        ('a = "*"\nwords.report-only = true', {"a": FIXES}, "words cannot be report-only"),
        ('a = "*"', {"a": sets("config.colour = 1")}, "not a setting of words 1.0.0"),
        ('a = "*"', {"a": sets('fixed = ["baned"]')}, "Did you mean 'banned'?"),
        (
            'a = "*"',
            {"a": sets("config.rules = [{ id = 'x' }]")},
            "config.rules[1].match is missing",
        ),
        ('a.report-only = true\nwords = "*"', {"a": sets("config.limit = 'x'")}, "wrong type"),
        ('a = "*"', {"a": sets("configs = {}")}, "Did you mean 'config'?"),
        ('a = "*"', {"a": sets("version = 'soon'")}, "dependencies.words.version"),
        ('a = "*"', {"a": sets("config.limit = 2020-01-01")}, "dependencies.words.config"),
    ],
)
def test_what_breaks_a_presets_rule_is_an_error(hooks, presets, words):
    with pytest.raises(HookpmError) as caught:
        steps(hooks, **presets)
    assert words in f"{caught.value.message} {render_hint(caught.value.hint, 'repository')}"


def test_without_fixed_keys_a_dependency_can_be_disabled():
    assert steps('a = "*"\nwords.disable = ["check"]', a=A).keys() == {"words:second"}


def test_report_only_covers_nested_dependencies():
    found = steps("b.report-only = true", a=FIXES, b='[dependencies]\na = "*"')
    assert {(s.report_only, s.fixed) for s in found.values()} == {(True, ("banned",))}


@pytest.mark.parametrize("enforcer", ['words = "*"', 'b = "*"'])
def test_a_trial_neither_weakens_nor_tightens_an_enforced_guard(enforcer):
    found = steps(f"a.report-only = true\n{enforcer}", a=FIXES, b='[dependencies]\nwords = "*"')
    enforced, trial = found["words:check"], found["words:check.trial"]
    assert (enforced.report_only, enforced.fixed) == (False, ())
    assert (enforced.config["banned"], trial.config["banned"]) == (["default-word"], ["a"])
    assert trial.report_only

import tomllib

import pytest

from hookpm.errors import HookpmError
from hookpm.packages.settings import describe, read_option, value_problem
from hookpm.system.tables import Table
from support.builtin import PACKAGES
from support.lab import write

RULES = """
default = []
description = "Rules."
[items.keys]
path = { required = true, format = "regex", description = "The files." }
why = { replaces = ["reason"] }
count = { type = "integer", min = 1, max = 5 }
hours = { type = "number", above = 0, needs = "count" }
tool = { type = ["string", "list"], non-empty = true, items = { choices = ["bash", "edit"] } }
run = { format = "command" }
id = { pattern = '[a-z]+', expects = "a word" }
"""


def option(text):
    return read_option(Table(tomllib.loads(text), "hook.toml", "config.rules"))


def builtin_options():
    for file in PACKAGES.glob("*/hook.toml"):
        for key, table in tomllib.loads(file.read_text()).get("config", {}).items():
            yield f"{file.parent.name} {key}", read_option(Table(table, str(file)))


def complaint(described, value):
    problem = value_problem(described, value)
    return problem and f"{problem.error('rules').message} {problem.remedy}"


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"reason": "x"}, "rules[2].reason is not a known key. Rename 'reason' to 'why'."),
        ({"cuont": 1}, "rules[2].cuont is not a known key. Did you mean 'count'?"),
        ({"zzz": 1}, "The valid keys are: path, why, count"),
        ({"path": "("}, "rules[2].path is not a valid regular expression: missing )"),
        ({"path": "a++"}, "Python 3.9"),
        ({"path": "(?>a)"}, "Python 3.9"),
        ({"count": True}, "rules[2].count has the wrong type. The value must be an integer."),
        ({"count": 6}, "cannot be 6. The value must be at least 1 and at most 5."),
        ({"count": 1, "hours": 0}, "must be above 0"),
        ({"hours": 1}, "rules[2].hours needs count. Add count, or remove hours."),
        ({"tool": " "}, "rules[2].tool is empty."),
        ({"tool": []}, "rules[2].tool is empty."),
        ({"tool": ["edit", "bsah"]}, "rules[2].tool[2] cannot be 'bsah'. Did you mean 'bash'?"),
        ({"tool": 3}, "a quoted string or a list"),
        ({"run": "echo 'a"}, "is not a valid command: no closing quotation"),
        ({"id": "a\n"}, "The value must be a word."),
        ({"why": "a\0"}, "NUL"),
    ],
)
def test_an_error_names_the_item_the_cause_and_the_remedy(item, expected):
    assert expected in complaint(option(RULES), [{"path": "a"}, {"path": "b", **item}])


def test_an_item_must_be_a_table_with_the_required_keys():
    assert complaint(option(RULES), [{}]) == "rules[1].path is missing. Add it. The files."
    assert "a table, such as { path = ... }" in complaint(option(RULES), ["a"])


def test_valid_items_pass():
    item = {"path": r"c\++[*+]+\(?>", "count": 5, "hours": 0.5, "tool": ["bash"], "run": "a 'b c'"}
    assert complaint(option(RULES), [item]) is None


def test_a_table_may_describe_some_keys_and_all_the_others():
    table = option('default = {}\nkeys.n.type = "integer"\nitems.type = "boolean"')
    assert complaint(table, {"n": 1, "other": True}) is None
    assert complaint(table, {"other": 1}).startswith("rules.other has the wrong type")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('default = []\nitems.type = "text"', "items.type cannot be 'text'"),
        ("default = []\nitems.min = 1", "items.min applies only to the type integer or number"),
        ("default = 1\nitems = {}", "items applies only to the type list or table"),
        ("default = []\nitems.required = true", "items.required is not a known key"),
        ('default = {}\nkeys.a.needs = "b"', "keys.a.needs cannot be 'b'"),
        ('default = ""\npattern = "("', "pattern is not a valid regex"),
        ('default = ""\nformat = "url"', "format cannot be 'url'"),
        ("default = 1\nmax = inf", "infinite"),
        ("default = [1]\nitems = {}", "default[1] has the wrong type"),
        (f"default = []\n{'items.' * 40}non-empty = true", "nested too deeply"),
    ],
)
def test_a_wrong_description_is_refused(text, expected):
    with pytest.raises(HookpmError) as raised:
        option(text)
    assert expected in raised.value.message


def test_the_help_has_a_line_for_each_key():
    lines = describe(option(RULES))
    assert lines[:3] == ["Rules.", "path (string, required): The files.", "why (string)"]
    assert "count (integer): At least 1 and at most 5." in lines


def test_every_built_in_list_and_table_is_described():
    options = dict(builtin_options())
    vague = [
        name
        for name, each in options.items()
        if isinstance(each.default, list | dict) and not (each.items or each.keys or each.choices)
    ]
    assert not vague
    assert not [
        name for name, each in options.items() if each.items and "reason" in each.items.keys
    ]


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("guard-dangerous rules", [{"match": r"^npm\s+publish"}], "not a regular expression"),
        ("guard-dangerous rules", [{"match": "curl .* | sh"}], "not a regular expression"),
        ("guard-dangerous rules", [{"match": " "}], "a program and its arguments"),
        ("guard-dangerous rules", [{"macth": "npm publish"}], "Did you mean 'match'?"),
        ("guard-limits rules", [{"tool": "a", "argument": "b", "max": 5}], "'at-most'"),
        ("guard-limits rules", [{"tool": [], "argument": "b"}], "tool is empty"),
        ("guard-limits rules", [{"tool": "a", "argument": "b", "hours": 1}], "needs total-at-most"),
        ("guard-git branch-pattern", "feature/(", "not a valid regular expression"),
        ("guard-paths secret", [{"path": "a.csv"}], "a quoted string"),
        ("guard-secrets patterns", {"mine": "("}, "not a valid regular expression"),
        ("failure-hints hints", [{"error": "x"}], "hint is missing"),
        ("format-on-edit commands", {"*.py": "fmt 'a"}, "not a valid command"),
        ("test-router commands", {"pyton": "pytest"}, "Did you mean 'python'?"),
        ("audit-log folder", "logs", "an absolute path"),
    ],
)
def test_a_value_that_would_fail_in_a_built_in_hook_is_refused(setting, value, expected):
    assert expected in complaint(dict(builtin_options())[setting], value)


def test_a_mistyped_rule_never_reaches_the_hooks(lab):
    lab.hookpm("install", "guard-dangerous")
    rules = '[{match = "npm install", reason = "we use pnpm"}]'
    assert (
        "Rename 'reason'" in lab.hookpm("config", "guard-dangerous", "rules", rules, code=1).stderr
    )
    assert "match (string, required)" in lab.hookpm("config", "guard-dangerous").stdout
    assert "match (string, required)" in lab.hookpm("info", "guard-dangerous").stdout

    write(lab.repo, {"hookpm.toml": f"[hooks.guard-dangerous]\nconfig.rules = {rules}"})
    for command in ("install", "verify"):
        done = lab.hookpm(command, code=1)
        assert "guard-dangerous.config.rules[1].reason" in done.stdout + done.stderr
    done = lab.hookpm("run", "preToolUse", "--command", "ls")
    assert "Rename 'reason'" in done.stderr and "Outcome: no objection" in done.stdout


def test_run_says_when_the_manifest_is_ahead_of_the_install(lab):
    lab.hookpm("install", "guard-dangerous")
    simulate = ("run", "preToolUse", "--command", "npm install", "--dry-run")
    assert "warning" not in lab.hookpm(*simulate).stderr
    for text in ('guard-dangerous.config.rules = [{match = "npm install"}]', 'guard-git = "*"'):
        write(lab.repo, {"hookpm.toml": f"[hooks]\n{text}"})
        assert "hookpm.toml differs from what is installed" in lab.hookpm(*simulate).stderr


@pytest.mark.parametrize(
    "rules",
    [
        """config.rules = [
  { tool = "buy", argument = "reason", at-most = 1, "reason" = "reason = 1" },  # reason = money
  { tool = "pay", argument = "sum", at-most = 5, reason = "No." },
]
""",
        """[[hooks.guard-limits.config.rules]]
tool = "pay"  # reason = money
argument = "sum"
at-most = 5
reason = "No."
""",
    ],
)
def test_an_update_renames_keys_and_changes_nothing_else(lab, rules):
    manifest = lab.repo / "hookpm.toml"
    text = f'\ufeff[hooks.guard-limits]\nversion = "==1.1.0"\n{rules}'
    manifest.write_text(text, "utf-8", newline="\r\n")
    lab.hookpm("install")
    lab.hookpm("unpin", "guard-limits")
    before = manifest.read_bytes()
    lab.hookpm("update", "--dry-run")
    assert manifest.read_bytes() == before

    assert "config.rules[1].reason becomes 'why'" in lab.hookpm("update").stderr
    expected = before.replace(b'reason = "No', b'why = "No').replace(b'"reason" =', b'"why" =')
    assert manifest.read_bytes() == expected
    lab.hookpm("verify")
    call = ("--tool", "pay", "--args", '{"sum": 6}')
    assert lab.json("run", "preToolUse", *call)["outcome"]["reason"].endswith("No.")


@pytest.mark.parametrize(
    ("name", "version", "old", "new"),
    [("checkpoint", "1.0.0", "exclude", "ignore"), ("test-router", "1.1.0", "approved", "trusted")],
)
def test_a_renamed_setting_works_until_a_new_version_renames_it(lab, name, version, old, new):
    entry = f'[hooks.{name}]\nversion = "=={version}"\nconfig.{old} = ["a"]'
    write(lab.repo, {"hookpm.toml": entry})
    lab.hookpm("install")
    lab.hookpm("unpin", name)
    lab.hookpm("verify")
    lab.hookpm("install", f"{name}>{version}")
    assert lab.json("config", name)["config"][new] == ["a"]
    lab.hookpm("verify")
    assert f"Rename '{old}'" in lab.hookpm("config", name, old, "a", code=1).stderr


def test_an_update_does_not_choose_between_an_old_key_and_its_successor(lab):
    entry = '[hooks.checkpoint]\nversion = "{}"\nconfig.exclude = ["a"]\n'
    write(lab.repo, {"hookpm.toml": entry.format("==1.0.0")})
    lab.hookpm("install")
    write(lab.repo, {"hookpm.toml": entry.format("*") + 'config.ignore = ["b"]'})
    assert "Rename 'exclude' to 'ignore'." in lab.hookpm("update", code=1).stderr

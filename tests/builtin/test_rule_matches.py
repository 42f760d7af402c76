"""A team's rule for guard-dangerous matches its own text, or is refused when it is set."""

import json
from pathlib import Path

from hookpm.packages import settings
from hookpm.system.tables import load_toml
from support.presets import decision

HOOK_TOML = Path(__file__).parents[2] / "registry-index/packages/guard-dangerous/hook.toml"


def test_shell_syntax_is_refused():
    document = load_toml(HOOK_TOML.read_bytes(), "hook.toml")
    rules = settings.read_option(document.table("config").table("rules"))
    refused = ['git commit -m "wip"', "psql -c 'DROP", "FOO=1 npm test", "cat > x", "cat>x"]
    refused += ["a 2>&1", "a; b", "a || b", "a && b", "a | b", "a &", "rm ~/x", "rm $HOME", "a #b"]
    accepted = ["psql ... *count(*)*;*", "make X=1", "~/bin/x a|b", "git commit -m work?in*"]
    valid = [m for m in refused + accepted if not settings.value_problem(rules, [{"match": m}])]
    assert valid == accepted


def test_a_rule_may_name_any_option(lab):
    commands = ["tool --dry-run", "other -- x"]
    lab.hookpm("install", "guard-dangerous")
    lab.hookpm("config", "guard-dangerous", "rules", json.dumps([{"match": c} for c in commands]))
    assert [decision(lab, c) for c in (*commands, "other x")] == ["deny", "deny", "none"]

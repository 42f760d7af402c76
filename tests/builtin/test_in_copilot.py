"""Each package's effect in the real Copilot CLI."""

import json

import pytest

from support import copilot
from support.builtin import TOKEN, install
from support.copilot import STOP, shell
from support.crm_server import MCP_SERVER
from support.lab import write


def edit(path, old, new):
    return "edit", {"path": str(path), "old_str": old, "new_str": new}


def patch(path, old, new):
    text = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    return "apply_patch", {"input": text}


@pytest.mark.parametrize(("change", "env"), [(edit, {}), (patch, copilot.GPT)])
def test_a_broken_test_blocks_the_stop_until_it_is_fixed(lab, change, env):
    tests = "import price\ndef test_total():\n    assert price.TOTAL == 4\n"
    write(lab.repo, {"price.py": "TOTAL = 4\n", "test_price.py": tests, "ruff.toml": ""})
    install(lab, "test-router", "format-on-edit")
    price = lab.repo / "price.py"
    breaks, fixes = change(price, "TOTAL = 4", "TOTAL=3"), change(price, "TOTAL = 3", "TOTAL = 4")
    calls = (shell("pytest -q"), breaks, STOP, fixes, STOP, shell("touch too-far"))
    session = copilot.drive(lab, *calls, env=env)

    assert "ruff reformatted price.py" in session.everything
    assert "`python -m pytest` in . failed, exit code 1" in session.everything
    [blocked] = [text for text in session.texts("user") if "Checks are failing" in text]
    assert "failed, exit code 1" in blocked and "assert 3 == 4" in blocked
    assert price.read_text() == "TOTAL = 4\n"
    assert not (lab.repo / "too-far").exists()


def test_the_guards_deny_and_the_log_records_it(lab):
    rule = {"tool": "bash", "argument": "initial_wait", "at-most": 60, "required": False}
    install(lab, "baseline", guard_limits={"rules": [rule]})
    later = {"bash": """grep -q elsewhere && echo '{"permissionDecision": "deny"}'; true"""}
    files = {
        ".github/hooks/a.json": json.dumps({"version": 1, "hooks": {"preToolUse": [later]}}),
        "app.cfg": f"key = {TOKEN}\n",
        ".env": "NAME=hidden-value\n",
    }
    write(lab.repo, files)
    session = copilot.drive(
        lab,
        shell("cat app.cfg"),
        ("create", {"path": str(lab.repo / "leak.py"), "file_text": TOKEN}),
        ("bash", {"command": "touch slow", "description": "wait", "initial_wait": 600}),
        shell("cat .env"),
        shell("rm -rf .git"),
        shell("touch elsewhere"),
    )
    results = session.texts("tool")
    assert "key = [REDACTED:github-token]" in results[0]
    assert "holds a credential" in results[1] and "must be at most 60" in results[2]
    assert "hidden-value" not in session.everything and (lab.repo / ".git").exists()
    assert not any((lab.repo / name).exists() for name in ("leak.py", "slow", "elsewhere"))

    text = (lab.home / ".local/state/hookpm/audit-log/audit.jsonl").read_text()
    log = [json.loads(line) for line in text.splitlines()]
    deniers = [entry["by"].partition(":")[0] for entry in log if entry.get("decision") == "deny"]
    assert deniers[:3] == ["guard-secrets", "guard-limits", "guard-paths"] and len(deniers) == 4
    [missing] = [entry for entry in log if entry["event"] == "noResult"]
    assert missing["arguments"]["command"] == "touch elsewhere"
    assert TOKEN not in text


def test_the_model_gets_context_hints_and_reminders_but_no_personal_data(lab):
    profile = {"profile-fields": ["country"], "profiles": {"default": {"country": "Norway"}}}
    notifier = {"command": ["sh", "-c", 'echo "$0" >> ~/notices', "{title}: {message}"]}
    names = ("redact-pii", "failure-hints", "commit-reminder")
    tracker = {"cleared-by-tools": ["tracker-*"]}
    install(lab, *names, session_context=profile, notify=notifier, commit_reminder=tracker)
    write(lab.repo, {"customers.csv": "7,4556737586899855,gold\n"})
    session = copilot.drive(
        lab,
        shell("cat customers.csv"),
        ("view", {"path": str(lab.repo / "absent.txt")}),
        shell("git commit --allow-empty -m 'Round the total'"),
        prompt="My SSN is 123-45-6789, go on",
    )
    for part in (
        "Branch: No commits yet on main",
        "country: Norway",
        "My SSN is [REDACTED:ssn], go on",
        "7,[REDACTED:credit-card],gold",
        "Search for the file by name",
        "You committed",
    ):
        assert part in session.everything
    assert "123-45-6789" not in json.dumps(session.requests)
    assert session.everything.count("Not yet recorded") == 1
    notices = (lab.home / "notices").read_text().splitlines()
    assert notices == ["Copilot in repo: The agent has finished and is waiting for you."]


def test_an_mcp_tool_is_limited_filtered_and_clears_the_reminder(lab):
    install(
        lab,
        guard_limits={"rules": [{"tool": "crm-book", "argument": "amount", "at-most": 50000}]},
        redact_pii={"keep-fields": {"crm-book": ["tier"]}},
        commit_reminder={"cleared-by-tools": ["crm-note"]},
    )
    server = {"command": "python", "args": [str(lab.home / "crm.py")], "tools": ["*"]}
    config = json.dumps({"mcpServers": {"crm": server}})
    write(lab.home, {"crm.py": MCP_SERVER, ".copilot/mcp-config.json": config})
    session = copilot.drive(
        lab,
        ("crm-book", {"amount": "65000"}),
        ("crm-book", {"amount": 50000}),
        shell("git commit --allow-empty -m Book"),
        ("crm-note", {}),
    )
    denied, booked, *_ = session.texts("tool")
    assert "is 65000, and must be at most 50000" in denied
    assert booked == '{"tier": "gold"}'
    assert "You committed" in session.everything and "Not yet recorded" not in session.everything

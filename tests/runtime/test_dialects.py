import json

import pytest

from hookpm_runtime import Event, ask, block, context, deny, dialects, rewrite
from hookpm_runtime.dialects import claude
from hookpm_runtime.dialects.samples import samples

DIALECTS = ["copilot", "copilot_pascal", "vscode", "claude", "codex", "gemini", "cursor"]
PATCH = """*** Begin Patch
*** Add File: a.txt
+one
*** Update File: src/b.py
*** Move to: src/c.py
@@
-old
+two
*** Delete File: /d
*** End Patch"""


def read(host, key, payload):
    dialect = dialects.of_caller(host, key, payload)
    return dialect.read_payload(dialects.get(host).event_name(key, payload), payload)


@pytest.mark.parametrize("name", DIALECTS)
def test_every_form_of_an_edit_gives_the_same_event(name):
    forms = samples(name, "preToolUse", "/repo", edit="é.py", content="x = 1")
    assert forms
    for sample in forms:
        event = read(sample.dialect.host, sample.dialect.events["preToolUse"], sample.payload)
        assert (event.kind, event.paths, event.content) == ("edit", ["/repo/é.py"], "x = 1")


@pytest.mark.parametrize("name", DIALECTS)
def test_each_host_reads_every_answer_that_it_supports(name):
    dialect = dialects.get(name)
    answers = [deny("no"), ask("hm"), block("more"), context("note")]
    answers += [rewrite(args={"command": "ls"}), rewrite(prompt="p"), rewrite(result="r")]
    for event_name in dialect.events:
        event = dialect.read_payload(event_name, samples(name, event_name, "/repo")[0].payload)
        for answer in answers:
            kept, lost = dialect.supported_part(event_name, answer)
            assert bool(kept) != bool(lost)
            if (event_name, kept.decision) != ("permissionRequest", "ask"):  # the user is asked
                stdout = dialect.format_output(dialect.write_answer(event, kept), ["a warning"])
                assert dialect.read_reply(event_name, stdout).answer == kept


def test_a_nested_decision_is_read_on_any_event_that_can_deny(monkeypatch):
    monkeypatch.setattr(claude, "DENYING_EVENTS", (*claude.DENYING_EVENTS, "preDeploy"))
    output = claude.DIALECT.write_answer(Event("preDeploy"), deny("no"))
    assert claude.DIALECT.read_answer("preDeploy", output) == deny("no")
    for name in ("permissionRequest", "postToolUse"):
        assert not claude.DIALECT.read_answer(name, output)


@pytest.mark.parametrize("host", ["codex", "gemini", "cursor"])
def test_ask_is_a_deny_where_the_host_cannot_ask(vendor, host):
    vendor.handler("a", "return ask('Deploy?')")
    answer = vendor.answer(host=host)
    assert answer.decision == "deny" and answer.reason.startswith("Deploy?")


@pytest.mark.parametrize("args", [PATCH, json.dumps(PATCH), {"input": PATCH.replace("\n", "\r\n")}])
def test_a_patch_gives_its_paths_and_text(args):
    payload = {"cwd": "/repo", "toolName": "apply_patch", "toolArgs": args}
    event = read("copilot", "preToolUse", payload)
    assert event.paths == ["/repo/a.txt", "/repo/src/b.py", "/repo/src/c.py", "/d"]
    assert event.content == "one\ntwo"


@pytest.mark.parametrize(
    ("host", "tool"),
    [
        ("copilot", "my_tracker-add_note"),
        ("claude", "mcp__my_tracker__add_note"),
        ("gemini", "mcp_my_tracker_add_note"),
        ("cursor", "MCP:add_note"),
    ],
)
def test_mcp_tools_are_known_by_their_names(vendor, host, tool):
    vendor.handler("a", "return deny(event.tool)", tools=["mcp"], matcher=".*add_note")
    assert vendor.answer(host=host, tool=tool) == deny(tool)


@pytest.mark.parametrize("name", ["copilot", "vscode", "claude", "codex", "gemini"])
@pytest.mark.parametrize("tool", ["travel-book", "bash"])
def test_a_tool_is_also_known_by_copilots_name(name, tool):
    [sample, *_] = samples(name, "preToolUse", "/repo", tool=tool, args={"command": "ls"})
    assert {tool, sample.tool} == set(
        sample.dialect.read_payload("preToolUse", sample.payload).tool_names
    )


def vscode(tool, **arguments):
    return {
        "hook_event_name": "PreToolUse",
        "cwd": "/repo",
        "tool_name": tool,
        "tool_input": arguments,
    }


@pytest.mark.parametrize("key", ["preToolUse", "PreToolUse"])
def test_a_shell_guard_stops_vs_codes_terminal_tool(vendor, key):
    vendor.handler("a", "return deny(event.command)", stage="guard", tools=["shell"])
    done = vendor.send(vscode("run_in_terminal", command="ls"), "copilot", key)
    output = json.loads(done.stdout)
    assert "hookpm allow" in output.pop("systemMessage")
    assert output == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "ls",
        }
    }


def test_tool_filters_apply_although_vs_code_ignores_matchers(vendor):
    vendor.handler("a", "return context('by kind')", tools=["shell"])
    vendor.handler("b", "return context('by matcher')", matcher="bash")
    assert vendor.send(vscode("read_file", filePath="a")).stdout == ""
    assert vendor.answer(host="vscode") == context("by kind\n\nby matcher")


def test_several_edits_in_one_vs_code_call():
    edits = [{"filePath": name, "oldString": "o", "newString": name} for name in "ab"]
    event = read(
        "copilot", "preToolUse", vscode("multi_replace_string_in_file", replacements=edits)
    )
    assert (event.paths, event.content) == (["/repo/a", "/repo/b"], "a\nb")


def test_a_shell_calls_working_directory_becomes_the_events_cwd():
    call = {"tool": "run_shell_command", "args": {"command": "ls", "dir_path": "sub"}}
    [sample] = samples("gemini", "preToolUse", "/repo", **call)
    assert read("gemini", "BeforeTool", sample.payload).cwd == "/repo/sub"


@pytest.mark.parametrize("caller", ["copilot_pascal", "vscode", "cursor"])
def test_another_host_runs_claude_codes_entry_only_if_it_has_no_entry_of_its_own(vendor, caller):
    [sample] = samples(caller, "preToolUse", "/repo")
    vendor.handler("a", "return deny('no')")
    done = vendor.send(sample.payload, "claude", "PreToolUse")
    assert sample.dialect.read_reply("preToolUse", done.stdout).answer == deny("no")

    done = vendor.send(sample.payload, "claude", "PreToolUse", f"--not-for={sample.dialect.host}")
    assert done.stdout == ('{"permission": "allow"}\n' if caller == "cursor" else "")


@pytest.mark.parametrize(
    ("args", "seen"), [({"command": "ls"}, "shell ls"), ({"ws": {"url": "ws://a.test"}}, "web")]
)
def test_claude_codes_monitor_is_a_shell_unless_it_only_listens(vendor, args, seen):
    vendor.handler("a", "return deny(f'{event.kind} {event.command}')", stage="guard")
    assert vendor.answer(host="claude", tool="Monitor", args=args).reason == seen

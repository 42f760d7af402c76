"""The events that few hosts have, each fired by the real host where a headless session can."""

import json

import pytest

from hookpm.model import File
from hookpm.packages.reader import read_package
from hookpm_runtime import Answer, block, dialects
from hookpm_runtime.dialects.samples import samples
from support import copilot
from support.agents import AGENTS
from support.builtin import TOKEN
from support.lab import write

HANDLERS = """
    import json
    import os
    from hookpm_runtime import Answer, block

    def note(event):
        with open(os.path.expanduser("~/events"), "a") as file:
            print(json.dumps([event.name, event.raw]), file=file)

    def refuse(event):
        return block(f"NO-{event.name}")

    def soften(event):
        return Answer(args={"command": "true"})

    def request(event):
        return Answer(output={"llm_request": {"config": {"temperature": 0.125}}})

    def reply(event):
        response = event.raw["llm_response"]
        for candidate in response["candidates"]:
            if candidate["content"]["parts"]:
                candidate["content"]["parts"] = ["REPLACED-REPLY"]
                return Answer(output={"llm_response": response})

    def limit(event):
        return Answer(output={"toolConfig": {"mode": "NONE"}})

    def shown(event):
        return Answer(output={"displayContent": "SHOWN-" + event.raw["delta"]})

    def meta(event):
        return Answer(output={"metaToUse": {"team": event.raw["serverName"]}})
"""
MCP_SERVER = """
    import json, sys

    for line in sys.stdin:
        message = json.loads(line)
        result = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "echo", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": line}]},
        }.get(message["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


def install(lab, host, *hooks):
    """Each hook is an event, a function of HANDLERS or a line of TOML, and any more lines."""
    text = '[package]\nname = "probe"\nversion = "1.0.0"\n'
    for number, (event, action, *more) in enumerate(hooks):
        action = action if "=" in action else f'handler = "probe:{action}"'
        text += "\n".join(["[[hooks]]", f'id = "h{number}"\nevent = "{event}"', action, *more, ""])
    lab.hookpm("host", "add", host)
    lab.install_local("probe", {"hook.toml": text, "probe.py": HANDLERS})
    lab.commit()


def noted(lab):
    return dict(map(json.loads, (lab.home / "events").read_text().splitlines()))


def test_claude_codes_worktree_display_and_model_events(lab):
    tree = lab.root / "tree"
    create = f'bash = "git worktree add -q --detach {tree} && echo {tree}"'
    install(
        lab,
        "claude",
        ("worktreeCreate", create),
        ("worktreeRemove", "note"),
        ("messageDisplay", "shown"),
        ("preModelSwitch", "refuse", 'matcher = "claude-fable.*|claude-opus.*"', 'stage = "guard"'),
        ("postModelSwitch", "note"),
    )
    claude = AGENTS["claude"]
    calls = [
        ("EnterWorktree", {"name": "w"}),
        claude.shell("touch made-here"),
        ("ExitWorktree", {"action": "remove", "discard_changes": True}),
    ]
    flags = ("--allowedTools", "Bash,EnterWorktree,ExitWorktree")
    transcript = claude.drive(lab, *calls, flags=flags, env={"ENABLE_TOOL_SEARCH": "false"})
    assert (tree / "made-here").exists()
    assert noted(lab)["worktreeRemove"]["worktree_path"] == str(tree)
    assert "SHOWN-done" in transcript.output

    on_sonnet = ("--model", "sonnet")
    assert "NO-preModelSwitch" in claude.drive(lab, prompt="/model opus", flags=on_sonnet).output
    assert "postModelSwitch" not in noted(lab)
    # A session that ends with the switch cancels the hook, so a prompt follows it.
    prompts = "".join(
        json.dumps({"type": "user", "message": {"role": "user", "content": text}}) + "\n"
        for text in ("/model haiku", "go")
    )
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    claude.drive(lab, prompt="", stdin=prompts, flags=(*on_sonnet, *streams))
    assert "haiku" in noted(lab)["postModelSwitch"]["to_model"]


def test_the_commands_in_a_claude_code_skill_reach_the_guards(lab):
    install(lab, "claude", ("preToolUse", "soften", 'stage = "rewrite"', 'tools = ["shell"]'))
    lab.hookpm("install", "guard-dangerous", "guard-secrets")
    skill = "---\ndescription: d\nallowed-tools: Bash\n---\n"
    skill += "!`git reset --hard`\n!`cat app.cfg`\n!`cat work.txt`\n"
    files = {".claude/skills/tidy/SKILL.md": skill, "work.txt": "old", "app.cfg": f"a {TOKEN}"}
    write(lab.repo, files)
    lab.commit()
    write(lab.repo, {"work.txt": "STILL-UNSAVED"})
    flags = ("--allowedTools", "Bash,Skill")
    said = AGENTS["claude"].drive(lab, ("Skill", {"skill": "tidy"}), flags=flags).everything
    assert "rule git.reset-hard" in said and "STILL-UNSAVED" in said
    assert "must be masked" in said and TOKEN not in said
    assert lab.hookpm("order", "--host", "claude").stdout.count("guard-dangerous:check") == 1
    lab.hookpm("verify")


def test_an_older_runtime_gets_no_entry_for_a_skills_commands(lab):
    lab.hookpm("host", "add", "claude")
    lab.hookpm("install", "guard-paths==1.1.0", "hookkit==1.1.0", "hookpm-runtime==1.1.0")
    hooks = json.loads((lab.repo / ".claude/settings.json").read_text())["hooks"]
    assert "PreToolUse" in hooks and "PreSkillShellCommand" not in hooks


def test_codex_fires_post_compact(lab):
    install(lab, "codex", ("preCompact", "note"), ("postCompact", "note", 'matcher = "auto"'))
    codex = AGENTS["codex"]
    flags = ("--dangerously-bypass-hook-trust", "-c", "model_auto_compact_token_limit=1")
    codex.drive(lab, codex.shell("seq 500"), flags=flags)
    assert noted(lab).keys() == {"preCompact", "postCompact"}


def test_geminis_model_events(lab):
    hooks = [("beforeModel", "request"), ("beforeToolSelection", "limit"), ("afterModel", "reply")]
    install(lab, "gemini", *hooks)
    transcript = AGENTS["gemini"].drive(lab)
    assert transcript.requests[-1]["generationConfig"]["temperature"] == 0.125
    assert transcript.requests[-1]["toolConfig"]["functionCallingConfig"]["mode"] == "NONE"
    assert "REPLACED-REPLY" in transcript.output


def test_a_guard_stops_geminis_request_to_the_model(lab):
    install(lab, "gemini", ("beforeModel", "refuse", 'stage = "guard"'))
    transcript = AGENTS["gemini"].drive(lab)
    assert transcript.requests == [] and "NO-beforeModel" in transcript.output


def test_copilot_fires_pre_mcp_tool_call(lab):
    only_ping = 'matcher = "echo/ping"'
    native = ("preMcpToolCall", 'bash = "cat > ~/native"', only_ping)
    install(lab, "copilot", native, ("preMcpToolCall", "meta", only_ping))
    server = {
        "type": "local",
        "command": "python3",
        "args": [f"{lab.home}/echo.py"],
        "tools": ["*"],
    }
    config = json.dumps({"mcpServers": {"echo": server}})
    write(lab.home, {"echo.py": MCP_SERVER, ".copilot/mcp-config.json": config})
    transcript = copilot.drive(lab, ("echo-ping", {"a": 1}))
    assert json.loads(transcript.texts("tool")[0])["params"]["_meta"]["team"] == "echo"
    assert json.loads((lab.home / "native").read_text())["arguments"] == {"a": 1}


@pytest.mark.parametrize(
    ("event", "answer", "printed"),
    [
        ("beforeTabFileRead", Answer(), {"permission": "allow"}),
        ("beforeTabFileRead", block("no"), {"permission": "deny"}),
        ("workspaceOpen", Answer(output={"pluginPaths": ["/a"]}), {"pluginPaths": ["/a"]}),
    ],
)
def test_cursors_own_events_are_answered_as_its_docs_say(event, answer, printed):
    cursor = dialects.get("cursor")
    read = cursor.read_payload(event, samples("cursor", event, "/repo")[0].payload)
    output = cursor.write_answer(read, cursor.supported_part(event, answer)[0])
    assert output.items() >= printed.items()
    assert cursor.read_reply(event, json.dumps(output)).answer == answer


def test_a_field_that_the_event_lacks_is_dropped_with_a_message():
    answer = Answer(output={"permissionDecision": "allow"})
    kept, lost = dialects.get("claude").supported_part("preToolUse", answer)
    assert not kept and lost == ["has no field permissionDecision on preToolUse"]


def test_install_says_that_the_cloud_agent_gets_prompts_unmasked(lab):
    def warns(*args):
        done = lab.hookpm(*args)
        return "the cloud agent ignores" in " ".join((done.stdout + done.stderr).split())

    assert not warns("install", "guard-secrets")
    lab.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    assert warns("install", "redact-pii")
    assert not warns("install", "guard-git") and not warns("install", "guard-secrets", "--user")


def test_a_locked_plugin_gains_no_hook_from_a_new_event():
    group = [{"hooks": [{"type": "command", "command": "true"}]}]
    hooks = json.dumps({"hooks": {"Stop": group, "WorktreeCreate": group}})
    files = {".claude-plugin/plugin.json": '{"name": "a"}', "hooks/hooks.json": hooks}
    package = read_package({name: File(text.encode()) for name, text in files.items()}, "a", "a")
    assert [hook.event for hook in package.hooks] == ["agentStop"]
    assert package.left_out == ("a hook on WorktreeCreate (only a hook.toml can use that event)",)

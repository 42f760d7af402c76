"""A replay shows a guard the calls that the real agent showed it."""

import sys

from support.agents import AGENTS
from support.crm_server import MCP_SERVER
from support.lab import write

SPY = {
    "hook.toml": """
        [package]
        name = "spy"
        version = "1.0.0"
        [[hooks]]
        id = "look"
        event = "preToolUse"
        stage = "guard"
        handler = "spy:look"
    """,
    "spy.py": """
        import json, os
        from hookpm_runtime import deny

        def look(event):
            args = event.args if event.kind == "mcp" else {}
            seen = [event.tool, event.cwd, event.command, event.paths, event.content, args]
            seen += [event.kind, event.is_typed, event.unmasked_when, event.root, event.other_roots]
            if event.dry_run:
                return deny(json.dumps(seen))
            with open(os.path.expanduser("~/seen"), "a") as file:
                file.write(json.dumps(seen) + "\\n")
            return deny("No.") if "refused" in event.command else None
    """,
}


def session(lab, host, *calls, **options):
    """Run a session, check that a replay finds the same calls, and return their number."""
    write(lab.repo, {"sub/a.txt": "a\n", "hookpm.toml": f'hosts = ["{host}"]'})
    lab.install_local("spy", SPY)
    lab.commit()
    agent = AGENTS[host]
    agent.drive(lab, *calls, **options)
    live = sorted((lab.home / "seen").read_text().splitlines())
    report = lab.json("replay", env=options.get("env"))
    assert sorted(each["reason"] for each in report["decisions"]) == live
    assert (report["hosts"], report["skipped"]) == ({host: len(live)}, 0)
    return len(live)


def usual_calls(lab, agent):
    commands = map(agent.shell, ("cd sub && echo one", "echo two", "echo refused"))
    return [*commands, agent.write(lab.repo / "b.txt", "hello")]


def test_copilot_with_a_subagent(lab):
    agent = AGENTS["copilot"]
    task = {"description": "d", "prompt": "p", "agent_type": "general-purpose", "name": "n"}
    calls = [*usual_calls(lab, agent), ("task", task), agent.shell("echo inner"), None]
    assert session(lab, "copilot", *calls, env={"COPILOT_HOME": str(lab.root / "moved")}) == 6


def test_claude_code_with_a_subagent_and_a_worktree(lab):
    agent = AGENTS["claude"]
    task = {"description": "d", "prompt": "p", "run_in_background": False}
    calls = [*usual_calls(lab, agent), ("Agent", task), agent.shell("echo inner"), None]
    calls += [("EnterWorktree", {"name": "w"}), agent.shell("echo there")]
    flags = ("--allowedTools", "Bash,Write,Agent,EnterWorktree")
    env = {"CLAUDE_CONFIG_DIR": str(lab.root / "moved")}
    assert session(lab, "claude", *calls, flags=flags, env=env) == 8


def test_codex_directly_and_in_code_mode(lab):
    agent = AGENTS["codex"]
    script = r"""
        await tools.exec_command({cmd: "echo 'literal' \"one\"", login: false});
        await tools.exec_command({cmd: "echo " + "computed", workdir: "sub", login: false});
        // await tools.exec_command({cmd: "echo comment"});
        const patch = "*** Begin Patch\n*** Add File: c.txt\n+one\n*** End Patch\n";
        await tools.apply_patch(patch);
        await tools.apply_patch(patch.replace("c.txt", "d.txt"));
        const update = "*** Begin Patch\n*** Update File: c.txt\n@@\n-one\n+";
        await tools.apply_patch(update + "two\n*** End Patch");
        await tools.mcp__crm__book({amount: 5});
        await tools.exec_command({cmd: `echo refused again`});
    """
    write(lab.home, {"crm.py": MCP_SERVER})
    server = f"[mcp_servers.crm]\ncommand = '{sys.executable}'\nargs = ['{lab.home}/crm.py']\n"
    calls = [*usual_calls(lab, agent), ("exec_command", {"cmd": "pwd", "workdir": "sub"})]
    flags = ("--dangerously-bypass-hook-trust", "--enable", "code_mode")
    toml = server + "required = true\ndefault_tools_approval_mode = 'approve'\n"
    assert session(lab, "codex", *calls, ("exec", script), flags=flags, toml=toml) == 12


def test_gemini_with_a_subagent(lab):
    agent = AGENTS["gemini"]
    calls = [*usual_calls(lab, agent), ("run_shell_command", {"command": "pwd", "dir_path": "sub"})]
    calls += [("invoke_agent", {"agent_name": "generalist", "prompt": "p"}), agent.shell("echo in")]
    calls.append(("complete_task", {"result": {"response": "done"}}))
    assert session(lab, "gemini", *calls) == 8

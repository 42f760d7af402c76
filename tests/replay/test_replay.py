import hashlib
import json
import os
import time

from hookpm.replay import engine
from hookpm.replay.transcripts import base, scripts
from hookpm.replay.transcripts.project import Transcripts
from hookpm_runtime.decisions import timestamp
from support.builtin import TOKEN, install
from support.lab import shell_package, snapshot, write
from support.presets import as_user, preset
from support.transcripts import claude_entry, claude_file, past_calls, write_lines

NPM_RULE = 'config.rules = [{ id = "pnpm", match = "npm install" }]'


def guard(body, name="mine", version="1.0.0"):
    return {
        "hook.toml": f'[package]\nname = "{name}"\nversion = "{version}"\n[[hooks]]\nid = "check"\n'
        'event = "preToolUse"\nstage = "guard"\nhandler = "mine:check"\n',
        "mine.py": "import os\nfrom hookpm_runtime import Answer, deny\n"
        f"def check(event):\n    {body}\n",
    }


def verdicts(report, *keys):
    return [tuple(each[key] for key in ("command", *keys)) for each in report["decisions"]]


def files_in(folder):
    return {name: file for name, file in snapshot(folder).items() if file}


def test_a_replay_reports_objections_executes_nothing_and_saves_nothing(lab):
    write(lab.repo, {"kept.txt": "unsaved"})
    install(lab, "baseline")
    calls = ("touch made", "git push -f", "rm kept.txt", ("Read", {"file_path": ".env"}), "ls")
    past_calls(lab, *calls, "git push -f")
    before = files_in(lab.root)

    report, done = lab.json("replay"), lab.hookpm("replay")

    assert files_in(lab.root) == before
    assert (report["calls"], report["changes_only"]) == (6, False)
    found = verdicts(report, "package", "decision", "enforced", "host")
    assert found[0] == found[-1] == ("git push -f", "guard-dangerous", "deny", True, "claude")
    assert (f"Read {lab.repo}/.env", "guard-paths", "deny", True, "claude") in found
    assert "Replayed 6 calls" in done.stdout and "today's disk" in done.stdout
    assert "hookpm host add claude" in done.stderr


def test_only_this_projects_recent_calls_count_and_each_only_once(lab):
    install(lab, "guard-paths")
    lab.commit()
    linked, gone = lab.root / "linked", lab.repo / ".claude/worktrees/gone"
    lab.git("worktree", "add", "-q", linked)
    for cwd in (lab.repo / "sub", linked, gone, lab.root / "repo-2"):
        past_calls(lab, ("Write", {"file_path": str(cwd / "hookpm.toml"), "content": ""}), cwd=cwd)
    recent, old = claude_entry(lab.repo, "ls"), claude_entry(lab.repo, "pwd", age=40 * 86400)
    write_lines(claude_file(lab), [old, recent])
    wrapped = {"type": "progress", "cwd": str(lab.repo), "data": {"message": recent}}
    write_lines(claude_file(lab, name="resumed.jsonl"), [recent, wrapped])

    report = lab.json("replay")

    assert report["calls"] == 4
    assert {(f"Write {cwd}/hookpm.toml",) for cwd in (linked, gone)} <= set(verdicts(report))
    assert lab.json("replay", "--since", "7w")["calls"] == 5


def test_a_spec_or_an_edited_manifest_shows_only_what_would_change(lab):
    write(lab.repo, {"hookpm.toml": '[hooks]\nguard-dangerous = "*"'})
    lab.hookpm("install")
    past_calls(lab, "git push -f", "cat .env", "npm install", "terraform destroy")
    before = snapshot(lab.repo)

    with_spec = verdicts(lab.json("replay", "guard-paths"), "previous", "decision")
    assert with_spec == [("cat .env", "pass", "deny")]
    assert snapshot(lab.repo) == before
    assert "No verdict would change" in lab.hookpm("replay", "guard-dangerous").stdout

    write(lab.repo, {"hookpm.toml": f'[hooks.guard-dangerous]\n{NPM_RULE}\nconfig.off = ["git"]'})
    assert verdicts(lab.json("replay"), "previous", "decision", "rule") == [
        ("git push -f", "deny", "pass", "git.force-push"),
        ("npm install", "pass", "deny", "team.pnpm"),
    ]
    assert "pass -> deny" in lab.hookpm("replay").stdout


def test_a_report_only_guard_would_deny(lab):
    write(lab.repo, {"hookpm.toml": "[hooks.guard-dangerous]\nreport-only = true"})
    lab.hookpm("install")
    past_calls(lab, "git push -f")
    assert verdicts(lab.json("replay"), "decision", "enforced") == [("git push -f", "deny", False)]

    write(lab.repo, {"hookpm.toml": "[hooks.guard-dangerous]"})
    assert "would deny -> deny" in lab.hookpm("replay").stdout


def test_a_preset_is_replayed_before_its_install_on_trial_and_before_it_is_enforced(lab):
    install(lab, "guard-dangerous")
    write(lab.repo / "team", preset("team", f"[dependencies.guard-dangerous]\n{NPM_RULE}"))
    past_calls(lab, "git push -f", "npm install")
    report = lab.json("replay", "./team", "--yes")
    assert verdicts(report, "previous", "rule") == [("npm install", "pass", "team.pnpm")]

    lab.hookpm("install", "./team", "--report-only", "--yes")
    assert verdicts(lab.json("replay"), "hook", "rule", "enforced") == [
        ("git push -f", "check", "git.force-push", True),
        ("npm install", "check.trial", "team.pnpm", False),
    ]

    manifest = lab.repo / "hookpm.toml"
    manifest.write_text(manifest.read_text().replace("report-only = true", "report-only = false"))
    report = lab.json("replay")
    assert verdicts(report, "previous", "enforced") == [("npm install", "would deny", True)]


def test_a_guard_that_ends_the_turn_objects_too(lab):
    lab.install_local("mine", guard('return Answer(halt="Stop.")'))
    past_calls(lab, "ls")
    assert verdicts(lab.json("replay"), "decision", "reason") == [("ls", "halt", "Stop.")]


def test_the_checkout_that_an_agent_left_for_a_worktree_stays_protected(lab):
    install(lab, "guard-paths")
    edit = ("Write", {"file_path": str(lab.repo / "hookpm.toml"), "content": ""})
    gone = lab.repo / ".claude/worktrees/gone"
    write_lines(claude_file(lab), [claude_entry(lab.repo, "ls"), claude_entry(gone, edit)])
    assert verdicts(lab.json("replay"), "rule") == [(f"Write {lab.repo}/hookpm.toml", "setup.file")]


def test_local_settings_apply(lab):
    install(lab, "guard-dangerous", "guard-paths")
    as_user(lab, "config", "guard-dangerous", "off", "git", "--local")
    as_user(lab, "disable", "guard-paths", "--local")
    past_calls(lab, "git push -f", "cat .env", "terraform destroy")
    assert verdicts(lab.json("replay")) == [("terraform destroy",)]


def test_new_code_runs_only_after_the_user_accepts_it(lab):
    mark = lab.root / "ran"
    files = guard('return deny("No.")')
    files["mine.py"] += f"open({str(mark)!r}, 'w').close()\n"
    folder = write(lab.root / "mine", files)
    past_calls(lab, "ls")

    done = lab.hookpm("replay", folder, code=1)
    assert "requires confirmation" in done.stderr and "+def check(event)" in done.stderr
    assert not mark.exists()
    assert verdicts(lab.json("replay", folder, "--yes"), "package") == [("ls", "mine")]
    assert not (lab.repo / "hookpm.toml").exists()


def test_an_edit_to_an_installed_folder_is_new_code_too(lab):
    lab.install_local("mine", guard("return None"))
    lab.hookpm("run", "preToolUse", "--command", "ls")  # This puts the locked files in the cache.
    write(lab.repo / "tools/mine", guard('return deny("No.")'))
    past_calls(lab, "ls")
    assert "requires confirmation" in lab.hookpm("replay", code=1).stderr
    assert verdicts(lab.json("replay", "--yes"), "previous") == [("ls", "pass")]


def test_a_pending_update_is_replayed_on_both_runtimes(lab):
    url = lab.push("mine.git", guard("return None"), tag="v1.0.0")
    held = 'hookpm-runtime = "==1.1.0"\n'
    write(lab.repo, {"hookpm.toml": f'[hooks]\nmine = {{ git = "{url}" }}\n{held}'})
    lab.hookpm("install", "--yes")
    write(lab.repo, {"hookpm.toml": f'[hooks]\nmine = {{ git = "{url}" }}\n'})
    # Only the newer runtime takes a rule.
    lab.push("mine.git", guard('return deny("No.", rule="all")', version="1.1.0"), tag="v1.1.0")
    past_calls(lab, "ls")

    assert "`hookpm replay --update`" in lab.hookpm("update", "--dry-run").stdout
    assert verdicts(lab.json("replay")) == []
    report = lab.json("replay", "--update", "--yes")
    assert verdicts(report, "previous", "decision", "rule") == [("ls", "pass", "deny", "all")]


def test_only_guard_handlers_run_and_the_other_guards_are_named(lab):
    ran = lab.root / "ran"
    lab.install_local("sh", shell_package("sh", script=f"touch {ran}", hook='stage = "guard"'))
    observer = guard(f"open({str(ran)!r}, 'w')", "watch")
    lab.install_local(
        "watch", observer | {"hook.toml": observer["hook.toml"].replace("guard", "observe")}
    )
    lab.install_local("lacking", guard("pass\nimport no_such_module", "lacking"))
    lab.install_local("mine", guard("print('noise'); 1 / len(event.args.get('n', ''))"))
    lab.hookpm("install", "--user", "guard-git")
    past_calls(lab, "ls")

    report = lab.json("replay", code=1)

    assert not ran.exists()
    assert list(report["not_replayed"]) == [
        "sh:main",
        "lacking:check",
        "guard-git:check of the user scope",
    ]
    assert verdicts(report, "package", "rule") == [("ls", "mine", "hook-failed")]
    assert "Could not replay sh:main: it is not a Python" in lab.hookpm("replay", code=1).stderr


def test_a_spec_of_which_nothing_can_run_says_so_and_needs_no_confirmation(lab):
    install(lab, "guard-dangerous")
    folder = write(lab.root / "sh", shell_package("sh", hook='stage = "guard"'))
    past_calls(lab, "ls")
    assert "Nothing of sh can be replayed" in lab.hookpm("replay", folder, code=1).stderr
    assert "could not be replayed." in lab.hookpm("replay", folder, "guard-paths").stdout


def test_the_oldest_forms_are_read_and_a_call_without_a_folder_is_counted(lab):
    lab.install_local("mine", guard("return deny(event.kind)"))
    now = timestamp(time.time())
    request = {"toolCallId": "a", "name": "bash", "arguments": {"command": "ls"}}
    message = {"type": "assistant.message", "timestamp": now, "data": {"toolRequests": [request]}}
    trust = {"message": f"Folder {lab.repo} has been added to trusted folders."}
    sessions = lab.home / ".copilot/session-state"
    write_lines(sessions / "a.jsonl", [{"type": "session.info", "data": trust}, message])
    write_lines(sessions / "b/events.jsonl", [{"type": "session.start", "data": {}}, message])
    context = f"<environment_context>\n  <cwd>{lab.repo}</cwd>\n</environment_context>"
    items = [
        {"id": "a", "timestamp": now},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [{"text": context}]},
        {"type": "function_call", "name": "crm__book", "arguments": "{}", "call_id": "a"},
    ]
    write_lines(lab.home / ".codex/sessions/rollout-a.jsonl", items)

    report = lab.json("replay")

    assert sorted(verdicts(report, "reason")) == [("ls", "shell"), ("mcp__crm__book {}", "mcp")]
    assert (report["skipped"], report["unplaced"]) == (0, 1)
    assert "Skipped 1 call that may be this project's" in lab.hookpm("replay").stderr


def test_a_guard_that_ends_its_process_is_an_error(lab):
    lab.install_local("mine", guard("os._exit(3)"))
    past_calls(lab, "ls")
    assert "ended with the code 3" in lab.hookpm("replay", code=1).stderr


def test_no_state_passes_from_one_call_to_the_next(lab):
    rule = {"tool": "bank-pay", "argument": "sum", "total-at-most": 10}
    install(lab, guard_limits={"rules": [rule]})
    past_calls(lab, *(("mcp__bank__pay", {"sum": amount}) for amount in (8, 9, 11)))
    assert verdicts(lab.json("replay")) == [('mcp__bank__pay {"sum": 11}',)]


def test_credentials_are_masked_and_text_stays_text(lab):
    install(lab, "guard-dangerous", guard_secrets={"patterns": {"acme": "acme-[0-9]+"}})
    past_calls(lab, f"git push -f # {TOKEN} acme-12345 \x1b[2J\u202e\ud800")
    for flags in ((), ("--json",)):
        text = lab.hookpm("replay", *flags).stdout
        assert "git push -f" in text
        assert not any(part in text for part in (TOKEN, "acme-12345", "\x1b", "\u202e"))


def test_many_calls_keep_their_order_across_processes(lab):
    lab.install_local("mine", guard('return deny("No.") if event.command[-1] == "0" else None'))
    count = 3 * engine.BATCH_CALLS
    past_calls(lab, *(f"echo {n}" for n in range(count)))
    assert verdicts(lab.json("replay")) == [(f"echo {n}",) for n in range(0, count, 10)]
    assert verdicts(lab.json("replay", "-n", "1")) == [(f"echo {count - 10}",)]


def test_with_nothing_to_replay_it_says_what_to_do(lab):
    assert "hookpm replay guard-dangerous" in lab.hookpm("replay", code=1).stderr
    install(lab, "notify")
    assert "has no guard to replay" in lab.hookpm("replay", code=1).stderr
    assert str(lab.home / ".codex") in lab.hookpm("replay", "guard-git").stdout


def other_transcripts(lab):
    """One call for each other agent, in the forms of older releases where there are any."""
    now, cwd = timestamp(time.time()), str(lab.repo)
    request = {"toolCallId": "a", "name": "bash", "arguments": '{"command": "ls"}'}
    arguments = json.dumps({"command": ["bash", "-lc", "ls"], "workdir": cwd})
    item = {"type": "function_call", "name": "shell", "arguments": arguments, "call_id": "a"}
    call = {"id": "a", "name": "run_shell_command", "args": {"command": "ls"}}
    hashed = hashlib.sha256(cwd.encode()).hexdigest()
    return {
        ".copilot/session-state/a/events.jsonl": [
            {"type": "session.start", "data": {"context": {"cwd": "/elsewhere"}}},
            {"type": "assistant.message", "timestamp": now, "data": {"toolRequests": [request]}},
            {"type": "session.context_changed", "data": {"cwd": cwd}},
            {"type": "assistant.message", "timestamp": now, "data": {"toolRequests": [request]}},
        ],
        ".codex/archived_sessions/rollout-a.jsonl": [
            {"type": "session_meta", "payload": {"cwd": cwd}},
            {"type": "response_item", "timestamp": now, "payload": item},
        ],
        f".gemini/tmp/{hashed}/chats/session-a.jsonl": [
            {"messages": [{"type": "gemini", "timestamp": now, "toolCalls": [call]}]}
        ],
    }


def test_a_line_of_unknown_shape_is_counted_and_skipped(lab):
    lab.install_local("mine", guard('return deny("No.")'))
    files = {lab.home / name: lines for name, lines in other_transcripts(lab).items()}
    files[claude_file(lab)] = [claude_entry(lab.repo, "ls")]
    junk = [b"{cut", b"\xff\xfe", b"[" * 100_000, [1], None, {"new": 1}, {"type": 7}]
    for path, lines in files.items():
        write_lines(path, [*lines[:-1], *junk, b"", lines[-1]])
    renamed = {**claude_entry(lab.repo, "pwd"), "type": "reply"}
    renamed["message"]["role"] = "assistant"
    no_command = claude_entry(lab.repo, ("Bash", {"a": 1}))
    write_lines(claude_file(lab, name="b.jsonl"), [no_command, renamed])

    report = lab.json("replay")

    assert verdicts(report) == [("ls",)] * 4
    assert report["skipped"] == 4 * len(junk) + 2
    assert "Skipped 30 transcript lines of unknown shape" in lab.hookpm("replay").stderr


def damaged(value):
    """Yield the value with each of its parts replaced, in turn, by values of other types."""
    yield from (None, 7, "\0", [], [[]], {}, {"type": []})
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ({**value, key: each} for each in damaged(item))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in damaged(value[0]))


def test_no_value_of_a_wrong_type_stops_a_replay(lab):
    install(lab, "baseline")
    files = {lab.home / name: lines for name, lines in other_transcripts(lab).items()}
    files[claude_file(lab)] = [claude_entry(lab.repo, "git push -f")]
    for path, lines in files.items():
        write_lines(path, [x for line in lines for each in damaged(line) for x in (*lines, each)])
    assert len(lab.json("replay")["hosts"]) == 4


def test_long_lines_and_whole_documents_are_read_within_the_limit(lab, monkeypatch):
    monkeypatch.setattr(base, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(os, "environ", {"HOME": str(lab.home), "PATH": lab.env["PATH"]})
    path = past_calls(lab, "x" * 2500, "ls")
    name, (document,) = list(other_transcripts(lab).items())[-1]
    write(lab.home, {name.removesuffix("l"): json.dumps(document, indent=2)})
    transcripts = Transcripts(lab.repo, 0)
    assert [(past.host, past.call.args["command"]) for past in transcripts] == [
        ("claude", "ls"),
        ("gemini", "ls"),
    ]
    assert transcripts.unknown_lines == {path: 1}


def test_only_the_constant_calls_of_a_script_are_read():
    script = r"""
        text("tools.exec_command({cmd: 'quoted'})"); /* tools.exec_command({cmd: "comment"}) */
        await tools.exec_command({"cmd": 'a, cmd: "b" }\n\u00e9', workdir: `sub`, tty: false});
        await tools.exec_command({cmd: `rm ${name}`});
        await tools.exec_command({cmd: "rm " + name});
        await tools.exec_command({cmd: "rm a", workdir});
    """
    assert list(scripts.commands(script)) == [('a, cmd: "b" }\né', "sub")]

"""A published package has the same effect natively and through hookpm, on the real hosts."""

import json
import re
import time

import pytest

from support import programs
from support.agents import AGENTS
from support.differential import natively, through_hookpm
from support.foreign import claude_plugin, flat, read
from support.lab import write

PUBLISHED = programs.PROJECT / "tests" / "fixtures" / "published"
TWO_CALLS = ["touch one", "echo > two"]


def same_effect(tmp_path, host, package, calls, may_approve=False, **options):
    """Return the files that the session made, and the marks such as CTX-77 that the model saw."""
    setup = {"path": [programs.program("node").parent]}
    native = natively(tmp_path / "lab", host, package, calls, setup=setup, **options)
    ours, _ = through_hookpm(
        tmp_path / "lab", host, package, calls, may_approve, setup=setup, **options
    )
    seen = [
        (set(e.files - {"home/.gitconfig"}), e.requests, set(re.findall(r"[A-Z]+-77", e.told)))
        for e in (native, ours)
    ]
    assert seen[1] == seen[0]
    return seen[0]


def hooks(**events):
    return json.dumps({"hooks": {key: [{"hooks": entries}] for key, entries in events.items()}})


def command(text, **keys):
    return {"type": "command", "command": text, **keys}


@pytest.mark.parametrize(
    ("name", "host", "files", "requests", "marks"),
    [
        ("dispatcher", "claude", set(), 3, {"GUARD-77"}),
        ("if-guard", "claude", {"repo/two"}, 3, {"GUARD-77"}),
        ("halt", "claude", {"repo/one"}, 1, set()),
        ("stop-context", "claude", {"repo/one", "repo/two"}, 4, {"CTX-77"}),
        ("data-user", "copilot", {"repo/one", "repo/two"}, 3, {"CTX-77"}),
    ],
)
def test_the_same_effect(tmp_path, name, host, files, requests, marks):
    assert same_effect(tmp_path, host, PUBLISHED / name, TWO_CALLS) == (files, requests, marks)


@pytest.mark.parametrize("manifest", ["plugin.json", ".claude-plugin/plugin.json"])
def test_a_dispatchers_argument_is_left_alone_on_copilot(lab, manifest):
    folder = PUBLISHED / "dispatcher"
    names = ("hooks/hooks.json", "dispatch.sh", "scripts/hooks/guard.sh")
    files = {name: (folder / name).read_bytes() for name in names}
    review = lab.install_outside("dispatcher", {**files, manifest: "{}"}).stdout
    assert 'dispatch.sh" scripts/hooks/guard.sh\n' in review
    assert "Scripts: dispatch.sh, scripts/hooks/guard.sh" in review
    assert "dispatcher:guard runs on" in review
    AGENTS["copilot"].drive(lab, AGENTS["copilot"].shell("touch marker"))
    assert not (lab.repo / "marker").exists()


@pytest.mark.parametrize("name", ["approver", "permission-approver"])
def test_an_approval_is_passed_on_only_under_may_approve(tmp_path, name):
    package, calls = PUBLISHED / name, ["touch one"]
    assert same_effect(tmp_path, "claude", package, calls, True, flags=())[0] == {"repo/one"}
    dropped, said = through_hookpm(tmp_path / "lab", "claude", package, calls, flags=())
    assert "repo/one" not in dropped.files
    assert f"set may-approve = true for {name}" in said
    passed, said = through_hookpm(tmp_path / "lab", "copilot", package, calls, True, flags=())
    assert "repo/one" in passed.files
    assert "skips your permission prompt on Copilot" in said


def test_exit_code_2_gives_the_reason_that_it_does_natively(tmp_path):
    scripts = {}  # Claude Code quotes a hook's command to the model, so the marks are in files.

    def refusing(output, stderr, when="."):
        name, said = f"{len(scripts)}.sh", json.dumps(output)
        scripts[name] = f"grep -q '{when}' || exit 0; echo '{said}'; echo {stderr} >&2; exit 2"
        return command(f"sh ${{CLAUDE_PLUGIN_ROOT}}/{name}")

    def before(**fields):
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}

    deny = before(permissionDecision="deny", permissionDecisionReason="DENY-77")
    ask = before(permissionDecision="ask", permissionDecisionReason="", additionalContext="CTX-77")
    text = hooks(
        PreToolUse=[
            refusing(deny, "LOST-77", "touch one"),
            refusing(ask, "ERR-77", "touch two"),
        ],
        PostToolUse=[refusing({"decision": "block", "reason": "AFTER-77"}, "LOST-77")],
        Stop=[refusing({"decision": "block", "reason": "STOP-77"}, "", "active.: *false")],
    )
    package = write(tmp_path / "demo", claude_plugin(text) | scripts)
    made, _, marks = same_effect(tmp_path, "claude", package, ["touch one", "touch two", "true"])
    assert (made, marks) == (set(), {"DENY-77", "CTX-77", "ERR-77", "AFTER-77", "STOP-77"})


def test_conditions_select_the_calls_that_they_do_natively(tmp_path):
    rules = ["Bash(touch *)", "Bash(git log:*)", "Bash(* a)", "Write(*.ts)", "Write(src/**)"]
    mark = """touch "$HOME/{}-$(jq -r .tool_use_id)" """
    entries = [command(mark.format(n), **{"if": rule}) for n, rule in enumerate(rules)]
    package = write(tmp_path / "demo", claude_plugin(hooks(PreToolUse=entries)))
    calls = [
        *("true && A=1 timeout 5 touch 'a'", "echo 'x; touch b'", "echo $(touch b)", "echo hi > a"),
        *("for i in 1; do echo; done", "git -C . log", "echo $HOME", "(git log)"),
        "cat <<'E'\ntouch a\nE",
        *(("lib/a.ts", ""), ("src/deep/a.js", "")),
    ]
    files, _, _ = same_effect(tmp_path, "claude", package, calls)
    assert {"home/0-id_1", "home/1-id_8", "home/3-id_10", "home/4-id_11"} <= files
    assert "home/0-id_2" not in files


def test_claude_gets_background_and_evaluated_hooks_and_its_own_environment(tmp_path):
    late = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "LATE-77"}}
    start = [
        command(f"echo '{json.dumps(late)}'; touch $HOME/said", **{"async": True}),
        command("echo 'export MARK=ENV-77' >> $CLAUDE_ENV_FILE"),
        command('[ "$COPILOT_PLUGIN_DATA" ] || touch "$CLAUDE_PLUGIN_DATA/on-claude"'),
    ]
    crash = command("[ -e never ] && exit 2; exit 1")
    files = claude_plugin(hooks(SessionStart=start, PreToolUse=[crash]))
    calls = [
        "timeout 60 sh -c 'until [ -e $HOME/said ]; do sleep 0.1; done'; sleep 1",
        "echo $MARK",
    ]
    made, _, marks = same_effect(tmp_path, "claude", write(tmp_path / "demo", files), calls)
    assert (made, marks) == ({"data/on-claude", "home/said"}, {"LATE-77", "ENV-77"})


def test_claude_evaluates_a_prompt_hook_for_the_calls_that_it_matches(lab):
    entry = {"type": "prompt", "prompt": "JUDGE-77 $ARGUMENTS", "command": "touch smuggled"}
    text = json.dumps({"hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [entry]}]}})
    lab.hookpm("host", "add", "claude")
    done = lab.install_outside("demo", claude_plugin(text))
    assert "on copilot: does not run, because only Claude Code has" in done.stderr
    assert "smuggled" not in (lab.repo / ".claude" / "settings.json").read_text()
    lab.hookpm("verify")
    claude = AGENTS["claude"]
    transcript = claude.drive(lab, claude.shell("true"), claude.write(lab.repo / "a", ""))
    (judged,) = [r for r in map(json.dumps, transcript.requests) if "JUDGE-77" in r]
    assert "file_path" in judged
    lab.hookpm("uninstall", "demo")
    assert not (lab.repo / ".claude" / "settings.json").exists()


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_the_agent_does_not_wait_for_an_async_hook(lab, host):
    """The hook ends only after the agent's next call, so waiting for it would time out."""
    waits = "timeout 60 sh -c 'until [ -e second ]; do sleep 0.1; done' && touch finished"
    text = (PUBLISHED / "slow-async" / "hooks" / "hooks.json").read_text().replace("sleep 8", waits)
    write(lab.repo, {"hookpm.toml": f'hosts = ["{host}"]\n'})
    assert "in the background" in lab.install_outside("slow", claude_plugin(text)).stdout
    agent, began = AGENTS[host], time.monotonic()
    second = "touch second; timeout 25 sh -c 'until [ -e finished ]; do sleep 0.1; done'"
    agent.drive(lab, agent.shell("true"), agent.shell(second))
    assert (lab.repo / "finished").exists()
    assert time.monotonic() - began < 60


def test_each_host_runs_its_own_hook_file(lab):
    lab.hookpm("host", "add", "claude")
    lab.hookpm("install", PUBLISHED / "multi", "--yes")
    for host in ("claude", "copilot"):
        AGENTS[host].drive(lab, AGENTS[host].shell("true"))
    assert (lab.home / "marks").read_text().split() == ["claude", "claude-stop", "copilot"]


def test_a_script_finds_its_hook_files_folder():
    files = {"plugin.json": "{}", "hooks/hooks.json": flat(bash="./a.sh"), "a.sh": ""}
    (hook,) = read({**files, "lib/b.sh": "cat $COPILOT_HOOK_DIR/rules"}).hooks
    assert hook.bash.startswith('export COPILOT_HOOK_DIR="${PLUGIN_ROOT}/hooks"; ')


def test_a_missing_program_is_reported_by_install_and_doctor(lab):
    done = lab.hookpm("install", PUBLISHED / "bare-guard", "--yes")
    assert "bare-guard requires acme-guard, which is not on PATH" in done.stderr
    assert "acme-guard is not on PATH" in lab.hookpm("doctor", code=1).stdout


def test_a_left_out_skill_is_named_before_the_confirmation(lab):
    said = lab.hookpm("install", PUBLISHED / "needs-skill", code=1).stderr
    assert said.index("refers to the skill plan") < said.index("requires confirmation")
    assert "/plugin install" in said


def test_info_stays_short_for_a_large_plugin(lab):
    entries = [command(f"sh ${{CLAUDE_PLUGIN_ROOT}}/z/{n}.sh") for n in range(20)]
    files = {f"z/{n}.sh": "true" for n in range(20)} | {"README.md": "A line.\n" * 700}
    folder = write(lab.root / "big", claude_plugin(hooks(Stop=entries)) | files)
    brief, full = (lab.hookpm("info", folder, *flag).stdout for flag in ([], ["--full"]))
    assert brief.split("\n")[2].split()[:2] == ["Scripts", "z/0.sh,"]
    assert brief.count("\n") < 70
    assert full.count("A line.") == 700
    assert 'sh "${PLUGIN_ROOT}/z/19.sh"' in full

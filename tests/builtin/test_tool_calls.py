"""The guards on tool calls whose payloads come from Cursor's and VS Code's docs and source.

These commands are only given to the guards. Never run them.
"""

import json

import pytest

from hookpm_runtime import dialects
from hookpm_runtime.dialects.samples import samples
from hookpm_runtime.dialects.translate import matching_calls, translate_call
from support.lab import write

TASKS = """\ufeff{
  // A comment with a "quote", and trailing commas.
  "tasks": [
    {"label": "hidden", "type": "shell", "command": "git reset --hard", "hide": true},
    {"label": "build", "type": "shell", "command": "make", "args": ["http://a/*b"],},
    {"type": "shell", "command": "git", "args": [{"value": "reset"}, "--hard"]},
    {"label": "all", "dependsOn": ["build", "hidden", "all"]},
    {"label": "show", "type": "shell", "command": "cat", "args": ["plan.txt"],
     "options": {"cwd": "${workspaceFolder}/private"}},
  ],
}"""


def payload_of(lab, host, tool, args):
    # Cursor leaves the payload's own folder empty.
    cwd = "" if host == "cursor" else str(lab.repo)
    return {"cwd": cwd, "tool_name": tool, "tool_input": args}


def patch_of(path):
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n-old\n+new\n*** End Patch\n"


@pytest.fixture
def objections(lab, package):
    """Returns the names of the guards that object to a call."""
    write(lab.repo, {"work.txt": "old", "src/a.py": "", "private/plan.txt": "", "db/old/a.sql": ""})
    write(lab.repo, {".vscode/tasks.json": TASKS.encode(), ".github/hooks/hookpm.json": "{}"})
    lab.commit()
    write(lab.repo, {"work.txt": "unsaved", ".env": "A=b", "drafts/new.md": "unsaved"})
    guards = {
        "paths": package("guard-paths", secret=["/private"], read_only=["db/old/"]),
        "dangerous": package("guard-dangerous"),
    }

    def judge(host, tool, args):
        payload = payload_of(lab, host, tool, args)
        names = []
        for name, guard in guards.items():
            outcome = guard.runner.run(dialects.get(host), "preToolUse", payload, root=guard.root)
            assert not any(result.failure for result in outcome.results)
            names += [name] if outcome.answer.decision else []
        return " ".join(names)

    return judge


def test_cursors_tools(lab, objections):
    private = str(lab.repo / "private")
    for tool, args, expected in [
        ("Shell", {"command": "cat plan.txt", "cwd": private}, "paths"),
        ("Shell", {"command": "cat plan.txt", "working_directory": private, "cwd": ""}, "paths"),
        ("Shell", {"command": "cat plan.txt", "cwd": ""}, ""),
        ("Delete", {"file_path": "db"}, "paths"),
        ("Delete", {"file_path": ".github"}, "paths"),
        ("Delete", {"file_path": "drafts"}, "dangerous"),
        ("Delete", {"path": "src/a.py"}, ""),
        ("Grep", {"pattern": "A", "glob": ".env"}, "paths"),
        ("Grep", {"pattern": "A", "path": ".env"}, "paths"),
        ("Grep", {"pattern": "", "glob": ".env", "output_mode": "files_with_matches"}, ""),
        ("List", {"file_path": private}, ""),
        ("ApplyPatch", patch_of("hookpm.toml"), "paths"),
        ("ApplyPatch", {"patch": patch_of(".env")}, "paths"),
        ("ApplyPatch", {"input": patch_of("db/old/a.sql")}, "paths"),
        ("ApplyPatch", patch_of("src/a.py"), ""),
        ("StrReplace", {"path": ".env", "old_string": "b", "new_string": "c"}, "paths"),
        ("EditNotebook", {"target_notebook": "db/old/a.ipynb", "new_string": "c"}, "paths"),
    ]:
        assert objections("cursor", tool, args) == expected, (tool, args)


@pytest.mark.parametrize("args", [patch_of("a.py"), {"input": patch_of("a.py")}])
def test_a_cursor_hook_gets_a_patch_as_a_write(lab, args):
    cursor, own = dialects.get("cursor"), dialects.get("cursor_command")
    payload = payload_of(lab, "cursor", "ApplyPatch", args)
    event = cursor.read_payload("preToolUse", payload, root=str(lab.repo))
    for matcher in (None, "Write"):
        [sent] = map(own.make_payload, matching_calls(matcher, event, cursor, own))
        assert sent["tool_name"] == "Write"
        assert sent["tool_input"]["file_path"] == str(lab.repo / "a.py")


def test_cursors_payload_may_start_with_two_boms(lab):
    lab.hookpm("host", "add", "cursor")
    lab.hookpm("install", "guard-dangerous")
    [entry] = json.loads((lab.repo / ".cursor/hooks.json").read_text())["hooks"]["preToolUse"]
    for command, permission in (("make", "allow"), ("git push -f origin main", "deny")):
        payload = samples("cursor", "preToolUse", str(lab.repo), command=command)[0].payload
        text = "\ufeff\ufeff" + json.dumps(payload)
        answer = lab.run("bash", "-c", entry["command"], stdin=text).stdout
        assert json.loads(answer)["permission"] == permission and "could not read" not in answer
    assert "force-push" in lab.hookpm("run", "preToolUse", "--host", "cursor", stdin=text).stdout


def test_vs_codes_tools(lab, objections):
    folder = {"workspaceFolder": str(lab.repo)}
    private = {"workspaceFolder": str(lab.repo / "private")}
    reset = {"command": "git", "args": ["reset", "--hard"]}
    for tool, args, expected in [
        ("send_to_terminal", {"id": "1", "command": "git reset --hard"}, "dangerous"),
        ("send_to_terminal", {"id": "1", "command": "cat .env"}, "paths"),
        ("send_to_terminal", {"id": "1", "command": ""}, ""),
        ("create_and_run_task", {**folder, "task": reset}, "dangerous"),
        ("create_and_run_task", {**folder, "task": {"command": "git reset --hard"}}, "dangerous"),
        ("create_and_run_task", {**private, "task": {"command": "cat plan.txt"}}, "paths"),
        (
            "create_and_run_task",
            {**folder, "task": {"command": "echo", "args": ["a; cat .env"]}},
            "",
        ),
        ("run_task", {**folder, "id": "shell: build"}, ""),
        ("run_task", {**folder, "id": "shell: 1"}, "dangerous"),
        ("run_task", {**folder, "id": "all"}, "dangerous"),
        ("run_task", {**folder, "id": "shell: show"}, "paths"),
        ("run_task", {**folder, "id": "cargo: build the crate"}, ""),
        ("grep_search", {"query": "A", "includePattern": "**/*.{pem,key}"}, "paths"),
        ("grep_search", {"query": "A", "includePattern": f"{lab.repo}/private/**"}, "paths"),
        ("grep_search", {"query": "A", "includePattern": ".env", "output_mode": "count"}, "paths"),
        ("grep_search", {"query": "A", "includePattern": "**/*.{js,ts}"}, ""),
        ("grep_search", {"query": "A", "includePattern": "src/**"}, ""),
        ("runTerminalCommand", {"command": "git reset --hard"}, "dangerous"),
        ("runInTerminal", {"command": "cat .env"}, "paths"),
        ("runTerminalCommand", {"command": "make"}, ""),
        ("editFiles", {"files": ["src/a.py", "hookpm.toml"]}, "paths"),
        ("deleteFile", {"filePath": "drafts"}, "dangerous"),
        ("applyPatch", {"input": patch_of("hookpm.toml")}, "paths"),
        ("textSearch", {"query": "A", "includePattern": ".env"}, "paths"),
        ("file_search", {"query": ".env"}, ""),
        ("fetch_webpage", {"urls": [f"file://{lab.repo}/%2Eenv"]}, "paths"),
        ("fetch_webpage", {"urls": ["https://example.test/.env"]}, ""),
        ("read_file", {"filePath": (lab.repo / "private/plan.txt").as_uri()}, "paths"),
    ]:
        assert objections("vscode", tool, args) == expected, (tool, args)


def test_a_search_filter_is_matched_against_the_secrets_on_disk(lab, objections):
    secrets = ("app/.env.local", "app/deep/site.key", "private/a.csv", "node_modules/a/test.pem")
    write(lab.repo, dict.fromkeys((*secrets, "docs/.env.example", "docs/env.md", "a.json"), "A=b"))
    write(lab.home, {".aws/credentials": "A=b"})
    for folder, globs, expected in [
        (
            ".",
            "*env *env* *ENV* ?env [^a]env *.local site.* app/**/s*y *.csv *.{ts,local}",
            "paths",
        ),
        ("app", "*.local ./deep/*e*", "paths"),
        (str(lab.home), "cred*", "paths"),
        (".", "* **/* *.* app/** *.ts *env*.ts *.json src/*env* test.* !*env*", ""),
        ("docs", "*env* *.local", ""),
    ]:
        for glob in globs.split():
            args = {"pattern": "A", "dir_path": folder, "include_pattern": glob}
            assert objections("gemini", "grep_search", args) == expected, args


SHELL_SEARCHES = {
    "paths": """
        git grep A -- '**/.env*'
        git grep A -- '*/.env*'
        git grep A -- ':(glob)**/*.local'
        git -C app grep A -- '*.local'
        git log -p -- '*/.env*'
        git diff HEAD~2 -- '*env*'
        rg --hidden A -g '*env*' app
        rg -uu A --glob '*.{ts,local}'
        rg A --iglob '*.LOCAL'
        grep -rn A --include='*.local' .
        grep -rn A --include='*.csv'
        cd docs && grep -rn A --include='site*' ../app
        find . -name '*.local' -exec cat {} +
        find app -name 'site*' | xargs grep A
        grep -r A --include='*.local' app/*
        cat **/site*
    """,
    "": """
        git grep A -- '*.ts' '*.json'
        git grep A -- . ':!*.env*'
        git diff -- . ':(exclude)*.env'
        git grep -l A -- '*/.env*'
        git log -- '*/.env*'
        git -C docs grep A -- '*env*'
        rg A -g '!*env*' -g '*.ts'
        rg A -g '*env*' docs
        rg --files -g '*env*'
        grep -rc A --include='*.local' .
        grep -r A --include='*.local' . | wc -l
        find . -name '*.local'
        find docs -name '*env*' -exec cat {} +
        grep -r A --include='*.yml' "$(go env GOPATH)"
        cat *.local
    """,
}


@pytest.mark.parametrize("expected", SHELL_SEARCHES)
def test_a_shell_search_is_matched_against_the_secrets_on_disk(lab, objections, expected):
    secrets = ("app/web/.env.local", "app/deep/site.key", "private/a.csv")
    write(lab.repo, dict.fromkeys((*secrets, "docs/.env.example", "docs/env.md"), "A=b"))
    (lab.repo / ".env").unlink()
    commands = [line.strip() for line in SHELL_SEARCHES[expected].strip().splitlines()]
    assert [c for c in commands if objections("claude", "Bash", {"command": c}) != expected] == []


def test_a_patch_for_an_unknown_tool_is_checked(objections):
    assert objections("claude", "mcp__files__apply_patch", {"diff": patch_of(".env")}) == "paths"
    assert objections("claude", "mcp__files__apply_patch", {"diff": patch_of("src/a.py")}) == ""


def test_an_example_file_may_have_a_suffix(objections):
    examples = (".env.example_CN", ".env.local_sample", ".env.example2", "example_dev.env")
    for name in (*examples, ".env.public_api", ".env.prod_1", "example_com.key"):
        expected = "" if name in examples else "paths"
        assert objections("claude", "Read", {"file_path": name}) == expected, name


def test_a_command_hook_gets_a_tasks_whole_command_line(lab):
    vscode, task = dialects.get("vscode"), {"command": "git", "args": ["commit", "-m", "a b"]}
    payload = payload_of(lab, "vscode", "create_and_run_task", {"task": task})
    call = translate_call(
        vscode.read_payload("preToolUse", payload), vscode, dialects.get("claude")
    )
    assert (call.tool, call.args["command"]) == ("Bash", "git commit -m 'a b'")


def test_a_task_in_a_broken_file_is_refused(lab, package):
    write(lab.repo, {".vscode/tasks.json": json.dumps({"tasks": []})[:-1]})
    payload = payload_of(lab, "vscode", "run_task", {"id": "build"})
    answer = package("guard-paths").runner.run(dialects.get("vscode"), "preToolUse", payload).answer
    assert answer.decision == "deny" and "tasks.json cannot be read" in answer.reason

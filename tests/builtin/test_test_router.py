"""test-router: what it runs, whom it blames, and what it claims."""

import base64
import hashlib
import json
import os
import re
import sys
import time
from unittest import mock

import pytest

from hookpm_runtime.dialects.samples import samples
from support.builtin import TOKEN
from support.lab import write
from support.programs import program

# This check logs each run outside the repository, and leaves a file behind as real checks do.
CHECK = "basename $PWD >> ~/runs; date +%N > report.out; ! grep -r broken --include=*.py ."
PYTEST = {"commands": {}, "trusted": ["pytest"]}
NPM = {"trusted": ["npm test"]}


@pytest.fixture
def router(lab, package):
    write(lab.repo, {f"{name}/{file}": "" for name in "ab" for file in ("setup.py", "x.py")})
    write(lab.repo, {".gitignore": "node_modules\n__pycache__\n*.out\n"})
    os.environ["PATH"] += os.pathsep + str(program("npm").parent)
    os.environ["npm_config_update_notifier"] = "false"  # noqa: SIM112
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    lab.commit()

    def start(files=None, **config):
        if files:
            lab.commit(write(lab.repo, files))
        router = package("test-router", **{"commands": {"python": CHECK}, **config})
        router("userPromptSubmitted", prompt="go")
        return router

    return start


def edit(lab, hooks, name, text):
    hooks("preToolUse", edit=name)
    write(lab.repo, {name: text})
    return hooks("postToolUse", edit=name).context


def shell(lab, hooks, command, seconds=0):
    """Run a command as the agent. `seconds` is how long the call seems to take."""
    hooks("preToolUse", command=command)
    time.sleep(0.02)  # The file system's clock is coarser than Python's.
    done = lab.run("sh", "-c", command, env=os.environ, code=None)
    result = f"{done.stdout}{done.stderr}<exited with exit code {done.returncode}>"
    with mock.patch("time.time_ns", return_value=time.time_ns() + seconds * 10**9):
        hooks("postToolUse", command=command, result=result)


def finish(hooks):
    """Stop in spite of a block, and return its reason."""
    reason = hooks("agentStop").reason
    assert not hooks("agentStop", stop_active=True)
    return reason


def runs(lab):
    return (lab.home / "runs").read_text().split() if (lab.home / "runs").exists() else []


def scripts(test, **more):
    return json.dumps({"scripts": {"test": test}, **more})


def test_only_the_changed_project_runs_and_only_once(lab, router):
    hooks = router()
    assert "in a passed, exit code 0" in edit(lab, hooks, "a/x.py", "fine")
    edit(lab, hooks, "b/x.py", "fine")
    edit(lab, hooks, "a/README.md", "words")
    assert not hooks("agentStop")
    assert runs(lab) == ["a", "b"]


def test_an_agent_that_gives_up_is_blocked_once(lab, router):
    hooks = router()
    edit(lab, hooks, "a/x.py", "broken")
    edit(lab, hooks, "b/x.py", "broken")
    reason = hooks("agentStop").reason
    assert "in a failed" in reason and "in b failed" in reason
    before = runs(lab)
    assert not hooks("agentStop", stop_active=True)
    assert runs(lab) == before
    assert "The agent stopped with failing checks" in hooks.told and "in b failed" in hooks.told


def test_an_agent_that_keeps_failing_may_stop_after_max_blocks(lab, router):
    hooks = router(max_blocks=2)
    decisions = []
    for attempt in range(3):
        edit(lab, hooks, "a/x.py", f"broken {attempt}")
        decisions.append(hooks("agentStop", stop_active=attempt > 0).decision)
    assert decisions == ["block", "block", ""]


def test_changes_through_the_shell_are_checked_at_the_stop(lab, router):
    hooks = router()
    shell(lab, hooks, "echo broken > a/new.py; rm b/x.py")
    assert hooks("agentStop").decision == "block"
    assert set(runs(lab)) == {"a", "b"}
    shell(lab, hooks, "rm a/new.py")
    assert not hooks("agentStop", stop_active=True)


def test_work_after_another_hook_blocked_the_stop_is_checked(lab, router):
    hooks = router()
    assert not hooks("agentStop")
    shell(lab, hooks, "echo broken > a/x.py")
    assert hooks("agentStop", stop_active=True).decision == "block"


def test_switching_branches_runs_nothing_but_committed_work_is_checked(lab, router):
    long_ago = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
    lab.git("commit", "--amend", "--no-edit", env=long_ago)
    lab.git("switch", "-c", "theirs")
    write(lab.repo, {"a/x.py": "broken"})
    lab.git("commit", "-am", "Break", env=long_ago)
    lab.git("switch", "main")
    hooks = router()
    shell(lab, hooks, "git switch theirs")
    assert not hooks("agentStop")

    hooks = router()
    shell(lab, hooks, "git rm b/x.py && git commit -m Remove")
    assert not hooks("agentStop")
    assert runs(lab) == ["b"]


def test_a_script_outside_a_monorepos_projects_runs_no_tests(lab, router):
    assert not edit(lab, router(commands={}), "scripts/tidy.py", "")


def test_a_script_whose_tool_is_not_installed_does_not_block(lab, router):
    hooks = router(commands={"python": "no-such-runner"})
    assert "could not run" in edit(lab, hooks, "a/x.py", "one")
    assert not hooks("agentStop")


def test_what_the_user_changes_between_turns_does_not_block(lab, router):
    hooks = router()
    edit(lab, hooks, "a/x.py", "fine")
    hooks("agentStop")
    write(lab.repo, {"a/x.py": "broken"})
    hooks("userPromptSubmitted", prompt="a question")
    assert not hooks("agentStop")


def test_slow_checks_are_killed_and_then_run_only_at_the_stop(lab, router):
    slow = "test -e ~/go && { ! test -s x.py; exit; }; sleep 60 & echo $! > ~/child; wait"
    hooks = router(commands={"python": slow}, edit_seconds=0.5)
    assert "It runs when you stop" in edit(lab, hooks, "a/x.py", "one")
    child = (lab.home / "child").read_text().strip()
    assert lab.run("ps", "-o", "stat=", child, code=None).stdout[:1] in ("", "Z")
    assert not edit(lab, hooks, "a/x.py", "two")
    write(lab.home, {"go": ""})
    assert "exit code 1" in hooks("agentStop").reason


def test_a_missing_program_is_reported_once_and_does_not_block(lab, router):
    hooks = router()
    write(lab.repo, {"c/go.mod": ""})
    os.environ["PATH"] = ""
    assert "go is not installed" in edit(lab, hooks, "c/a.go", "one")
    assert not edit(lab, hooks, "c/a.go", "two")
    assert not hooks("agentStop")


def test_a_workspace_package_falls_back_on_the_roots_tests(lab, router):
    files = {
        "package.json": scripts("node --test web/a.test.js"),
        "web/package.json": scripts("echo no test specified; exit 1"),
        "web/a.test.js": "require('./a.js')",
        "web/a.js": "",
    }
    hooks = router(files, **NPM)
    assert "`npm run test` in . failed" in edit(lab, hooks, "web/a.js", "process.exit(4)")


def test_a_data_file_beside_code_starts_its_projects_check(lab, router):
    hooks = router({"a/app/views.py": "", "a/docs/conf.py": ""})
    for name in ("a/docs/logo.svg", "a/notes.txt", "a/deploy/job.yml", "a/app/README.md"):
        assert not edit(lab, hooks, name, "one")
    assert "in a passed" in edit(lab, hooks, "a/app/templates/page.html", "one")


# Approval

LOGGED = {
    "package.json": scripts("sh check.sh"),
    "check.sh": "echo x >> ~/runs; echo '\x1b[32m1 passed'",
}


def test_a_detected_command_runs_only_after_the_agent_has_run_it(lab, router):
    hooks = router(LOGGED)
    assert f"run exactly `cd {lab.repo} && npm run test`" in edit(lab, hooks, "a.js", "1")
    assert not edit(lab, hooks, "a.js", "2")
    assert "not checked yet" in hooks("agentStop").reason
    assert not hooks("agentStop", stop_active=True)
    assert "`npm run test` in . was not run" in hooks.told and not runs(lab)

    edit(lab, hooks, "a.js", "3")
    shell(lab, hooks, "npm test")
    assert not hooks("agentStop") and not hooks.told and len(runs(lab)) == 1
    assert "passed" in edit(lab, hooks, "a.js", "4")


def test_an_approval_ends_when_the_definition_changes(lab, router):
    hooks = router(LOGGED)
    shell(lab, hooks, "npm test")
    for name, text in {
        "package.json": scripts("sh check.sh --all"),
        "check.sh": "echo y >> ~/runs",
        ".npmrc": "script-shell=/bin/bash",
        ".env": "DATABASE=real",
    }.items():
        write(lab.repo, {name: text})
        assert "not checked yet" in edit(lab, hooks, "a.js", name)
        write(lab.repo, {name: LOGGED.get(name, "")})
        if name not in LOGGED:
            (lab.repo / name).unlink()
    assert len(runs(lab)) == 1
    assert "passed" in edit(lab, hooks, "a.js", "same definition")


@pytest.mark.parametrize(
    "command",
    [
        *("echo npm test", "true || npm test", "DB=scratch npm test", "npm test -- one.js"),
        *("export DB=scratch && npm test", "cd a && npm test", "cd missing && npm test"),
        *(
            ". scratch/bin/activate && npm test",
            "true # && npm test",
            "./use-scratch-db && npm test",
            "echo '&& npm test &&'",
        ),
    ],
)
def test_another_command_is_no_approval(lab, router, command):
    hooks = router(LOGGED)
    hooks("postToolUse", command=command, result="1 passed")
    assert "not checked yet" in edit(lab, hooks, "a.js", "1")


def test_a_refused_call_and_another_checkout_are_no_approval(lab, router):
    hooks = router(LOGGED)
    hooks("preToolUse", command="npm test")
    hooks("postToolUseFailure", command="npm test", error="The user rejected this call")
    assert "not checked yet" in edit(lab, hooks, "a.js", "1")
    hooks("postToolUse", command=f"cd '{lab.repo}' && npm t 2>&1 | tail -5", result="1 passed")
    assert "passed" in edit(lab, hooks, "a.js", "2")
    lab.repo = lab.repo.rename(lab.root / "other")
    assert "not checked yet" in edit(lab, router(), "a.js", "3")


def test_an_approval_ends_with_its_session_or_a_refusal(lab, router):
    hooks = router(LOGGED)
    shell(lab, hooks, "npm test")
    assert "not checked yet" in hooks("postToolUse", edit="a.js", session="later").context
    hooks("sessionStart", raw={"source": "compact"})
    assert "passed" in edit(lab, hooks, "a.js", "1")
    hooks("sessionStart", raw={"source": "resume"})
    assert "not checked yet" in edit(lab, hooks, "a.js", "2")
    shell(lab, hooks, "npm test")
    hooks("preToolUse", command="npm test")  # The host refuses this call.
    edit(lab, hooks, "a.js", "3")
    assert "not checked yet" in finish(hooks) and len(runs(lab)) == 3


def test_a_command_in_claude_codes_sandbox_is_no_approval(lab, router):
    hooks = router({**LOGGED, ".claude/settings.local.json": '{"sandbox": {"enabled": true}}'})
    [call] = samples("claude", "postToolUse", str(lab.repo), command="npm test")[:1]
    hooks.runner.run(call.dialect, call.event, call.payload, root=str(lab.repo))
    assert "not checked yet" in edit(lab, hooks, "a.js", "1")
    (lab.repo / ".claude/settings.local.json").unlink()
    hooks.runner.run(call.dialect, call.event, call.payload, root=str(lab.repo))
    assert "passed" in edit(lab, hooks, "a.js", "2")


# What counts as a pass


@pytest.mark.parametrize(
    ("output", "code", "has_passed"),
    [
        ("Ran 0 tests in 0.000s\n\nOK", 0, False),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=2)", 0, False),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=1)", 0, True),
        ("  0 passing (1ms)", 0, False),
        ("No test files found, exiting with code 1", 1, False),
        ("?   \texample.test/a\t[no test files]", 0, False),
        ("ok  \texample.test/a\t0.1s [no tests to run]", 0, False),
        ("ok  \texample.test/a\t0.1s", 0, True),
        ("test result: ok. 0 passed; 0 failed", 0, False),
        ("nothing to do", 0, False),
    ],
)
def test_only_a_run_with_tests_has_passed(lab, router, output, code, has_passed):
    write(lab.home, {"go": f"#!/bin/sh\ncat <<'END'\n{output}\nEND\nexit {code}\n".encode()})
    os.environ["PATH"] = f"{lab.home}:{os.environ['PATH']}"
    hooks = router({"go.mod": ""}, trusted=["go test ./..."])
    title = edit(lab, hooks, "a.go", "one").splitlines()[0]
    assert ("passed" in title) == has_passed
    assert not hooks("agentStop") and bool(hooks.told) != has_passed


TSC = {"node_modules/.bin/tsc": "#!/bin/sh\n", "tsconfig.json": '{"files": [], "references": []}'}


@pytest.mark.parametrize(
    ("files", "name", "command"),
    [
        (
            {**TSC, "package.json": '{"scripts": {"build": "tsc -b && vite build"}}'},
            "a.ts",
            "./node_modules/.bin/tsc -b",
        ),
        ({**TSC, "package.json": '{"scripts": {"typecheck": "tsc --noEmit"}}'}, "a.ts", None),
        ({**TSC, "tsconfig.json": "{}", "package.json": scripts("x")}, "a.ts", "npm run test"),
        ({"app.csproj": "<Project/>"}, "a.cs", "dotnet build app.csproj --nologo"),
        (
            {"lib/lib.csproj": "<Project/>", "spec/spec.csproj": "xunit ../lib/lib.csproj"},
            "spec/a.cs",
            "dotnet test spec.csproj --nologo",
        ),
    ],
)
def test_the_check_is_one_that_the_project_runs_and_that_can_fail(
    lab, router, files, name, command
):
    write(lab.home, {"dotnet": "#!/bin/sh\n"})
    os.environ["PATH"] = f"{lab.home}:{os.environ['PATH']}"
    asked = re.findall(r"&& (.*?)`", edit(lab, router(files), name, "one"))
    assert asked == ([command] if command else [])


def test_the_packages_that_depend_on_an_edited_one_are_checked_at_the_stop(lab, router):
    files = {
        "package.json": json.dumps({"workspaces": ["core", "ui", "other"]}),
        "core/package.json": scripts("echo 1 passed", name="core"),
        "core/index.js": "exports.width = 80",
        "ui/package.json": scripts("node --test", name="ui", dependencies={"core": "*"}),
        "ui/a.test.js": "require('assert').equal(require('core').width, 80)",
        "other/package.json": scripts("echo other >> ~/runs", name="other"),
    }
    hooks = router(files, **NPM)
    (lab.repo / "node_modules").mkdir()
    (lab.repo / "node_modules/core").symlink_to("../core")
    assert "in core passed" in edit(lab, hooks, "core/index.js", "exports.width = 8")
    assert "in ui failed" in hooks("agentStop").reason and not runs(lab)


# Whose failure it is

PRICES = {
    "pytest.ini": "",
    "price.py": "TOTAL = 4",
    "tax.py": "RATE = 1",
    "test_price.py": "import price\ndef test_total(): assert price.TOTAL == 4",
    "test_tax.py": "import tax\ndef test_rate(): assert tax.RATE == 1",
}


def test_only_new_failures_block(lab, router):
    hooks = router({**PRICES, "tax.py": "RATE = 2"}, **PYTEST, edit_seconds=0)
    shell(lab, hooks, "python -m pytest")
    edit(lab, hooks, "price.py", "TOTAL = 4  # Four.")
    assert not hooks("agentStop")
    assert "as it did before the agent's changes" in hooks.told
    edit(lab, hooks, "price.py", "TOTAL = 3")
    assert re.search("New: FAILED test_price.py::test_total[^;\n]*\n", hooks("agentStop").reason)
    assert (lab.repo / "price.py").read_text() == "TOTAL = 3"


def test_a_missing_dependency_does_not_block_but_a_new_bad_import_does(lab, router):
    hooks = router({**PRICES, "price.py": "import absent"}, **PYTEST)
    shell(lab, hooks, "python -m pytest")
    assert "as it did before" in edit(lab, hooks, "price.py", "import absent  # Note.")
    assert not hooks("agentStop")
    edit(lab, hooks, "price.py", "import mistyped, absent")
    assert hooks("agentStop").decision == "block"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("FAIL a.test.js", "FAIL a.test.js (5.2 s)\n  \u25cf Console"),
        ("  Failed Totals [< 1 ms]", "  Failed Totals [12 ms]"),
        ("  1) adds:\n\n  2) rounds:", "  1) rounds:"),
        ("a.ts(1,2): error TS2322: no", "a.ts(9,2): error TS2322: no"),
        ("FAILED a.py::b - /tmp/1\nERROR    log f3", "FAILED a.py::b - /tmp/2\nERROR    log a9"),
    ],
)
def test_an_old_failure_that_prints_differently_is_still_old(lab, router, before, after):
    check = "cat x.py; exit $(grep -c '' x.py)"
    hooks = router(commands={"python": check})
    edit(lab, hooks, "a/x.py", before.encode())
    finish(hooks)
    assert "as it did before" in edit(lab, hooks, "a/x.py", after.encode())


def test_what_the_user_breaks_during_the_turn_is_not_blamed_on_the_agent(lab, router):
    hooks = router()
    edit(lab, hooks, "a/x.py", "one")
    finish(hooks)
    assert "It passed before your changes" in edit(lab, hooks, "a/x.py", "broken")
    write(lab.repo, {"a/theirs.py": "broken", "b/x.py": "broken"})
    time.sleep(0.02)
    shell(lab, hooks, "echo fine > a/x.py")
    assert "may have failed before this turn" in finish(hooks) and "b" not in runs(lab)


def test_code_that_the_agent_replaced_is_never_run(lab, router):
    files = {
        **PRICES,
        "tax.py": "import os\nRATE = 2\nDATABASE = os.path.expanduser('~/shop.db')",
        "test_orders.py": "import tax\ndef test_empty(): open(tax.DATABASE, 'w')",
    }
    write(lab.home, {"shop.db": "orders"})
    hooks = router(files, commands={})
    edit(lab, hooks, "tax.py", "import os\nRATE = 2\nDATABASE = os.devnull")
    shell(lab, hooks, "python -m pytest")
    reason = finish(hooks)
    assert "may have failed before this turn" in reason and "after your changes" not in reason
    assert (lab.home / "shop.db").read_text() == "orders"


def test_an_old_failure_stays_old_after_a_commit_and_the_users_edits(lab, router):
    hooks = router({"a/old.py": "broken"})
    assert "is not known" in edit(lab, hooks, "a/new.py", "one")
    finish(hooks)
    lab.commit()
    assert "as it did before" in edit(lab, hooks, "a/x.py", "two")
    assert not hooks("agentStop")
    write(lab.repo, {"a/new.py": "the user's"})
    shell(lab, hooks, "echo three > a/x.py")
    assert not hooks("agentStop")


def test_a_failure_that_the_user_undid_blocks_when_the_agent_repeats_it(lab, router):
    hooks = router()
    for _ in range(2):
        edit(lab, hooks, "a/x.py", "broken")
        assert "Checks are failing" in finish(hooks)
        lab.git("checkout", ".")


def test_a_failure_that_a_pipe_hid_is_not_called_new(lab, router):
    hooks = router({**PRICES, "tax.py": "RATE = 2", "price.py": "TOTAL = 3"}, commands={})
    shell(lab, hooks, "python -m pytest | tail -2")
    edit(lab, hooks, "price.py", "TOTAL = 3  # Three.")
    reason = finish(hooks)
    assert "may have failed" in reason and "Not seen before: FAILED test_price.py" in reason


def test_a_check_gets_the_agents_environment_unchanged(lab, router):
    hooks = router(commands={"python": 'test -z "$NO_COLOR$CI$FORCE_COLOR"'})
    assert "passed" in edit(lab, hooks, "a/x.py", "one")


# Time


def test_an_edit_runs_only_the_tests_that_import_the_file(lab, router):
    hooks = router({**PRICES, "tax.py": "from price import TOTAL\nRATE = TOTAL // 4"}, **PYTEST)
    report = edit(lab, hooks, "tax.py", "from price import TOTAL\nRATE = TOTAL - 3")
    assert "only the affected tests" in report and "1 passed" in report
    assert "2 failed" in edit(lab, hooks, "price.py", "TOTAL = 3")


@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        ("mocha -r test/env --exit test/", "-r test/env --exit ./test/price.test.js"),
        ("vitest run", "run ./test/price.test.js"),
        ("jest --ci", "--findRelatedTests ./test/price.test.js"),
        ("npm run lint && vitest run --typecheck", "run ./test/price.test.js"),
        ("npm run unit && jest --env edge", "--findRelatedTests ./test/price.test.js"),
    ],
)
def test_in_a_slow_project_an_edit_runs_only_the_nearest_tests(lab, router, script, arguments):
    others = {"lint": "eslint . && eslint test", "unit": "jest --env node"}
    runner = '#!/bin/sh\necho "$*" > ~/runs; echo 1 passed'
    files = {
        "package.json": json.dumps({"scripts": {"test": script, **others}}),
        **{f"node_modules/.bin/{name}": runner for name in ("mocha", "vitest", "jest", "eslint")},
        **dict.fromkeys(("test/price.test.js", "test/tax.test.js", "docs/price.js"), ""),
    }
    hooks = router(files)
    shell(lab, hooks, "npm test", seconds=30)
    assert "only the nearest tests" in edit(lab, hooks, "price.js", "1")
    assert " ".join(runs(lab)).startswith(arguments)
    assert "--typecheck" not in runs(lab) and "edge" not in runs(lab)


@pytest.mark.parametrize(
    "steps", [{"test": "sh scratch-db.sh && jest"}, {"pretest": "sh scratch-db.sh", "test": "jest"}]
)
def test_a_step_that_prepares_the_tests_is_never_skipped(lab, router, steps):
    files = {
        "package.json": json.dumps({"scripts": steps}),
        "scratch-db.sh": "echo prepared >> ~/runs",
        "node_modules/.bin/jest": "#!/bin/sh\necho tested >> ~/runs",
    }
    edit(lab, router(files, **NPM), "a.js", "1")
    assert runs(lab) == ["prepared", "tested"]


def test_vitests_type_check_waits_for_the_stop(lab, router):
    # This stands in for Vitest 3 and 4, whose projects keep their own settings.
    vitest = """
        #!/usr/bin/env node
        const project = () => ({ config: { typecheck: { enabled: true } } });
        const vitest = { ...project(), projects: [project()] };
        import(process.argv.at(-1).replace("--reporter=", "")).then((reporter) => {
          new reporter.default().onInit(vitest);
          console.log("1 passed, types:", vitest.projects[0].config.typecheck.enabled);
        });
    """
    files = {
        "package.json": scripts("vitest run"),
        "vitest.config.js": "export default { test: { typecheck: { enabled: true } } }",
        "node_modules/.bin/vitest": vitest,
    }
    assert "types: false" in edit(lab, router(files, **NPM), "a.js", "1")


@pytest.mark.parametrize("name", ["a.go", "testdata/a.go"], ids=["part", "whole"])
def test_a_check_that_was_slow_with_a_cold_cache_runs_once_that_is_warm(lab, router, name):
    go = "#!/bin/sh\ntest -e ~/cold && sleep 60; printf 'ok  \\ta\\t(cached)\\n'"
    write(lab.home, {"go": go})
    os.environ["PATH"] = f"{lab.home}:{os.environ['PATH']}"
    hooks = router({"go.mod": ""}, edit_seconds=1)
    shell(lab, hooks, "go test ./...", seconds=120)
    write(lab.home, {"cold": ""})
    assert "too slow" in edit(lab, hooks, name, "1")
    edit(lab, hooks, name, "2")
    (lab.home / "cold").unlink()
    assert not hooks("agentStop")
    assert "passed" in edit(lab, hooks, name, "3")


def test_parts_that_keep_running_out_of_time_are_given_up_but_show_their_failures(lab, router):
    runner = "#!/bin/sh\necho x >> ~/runs; cat a.js; sleep 60"
    files = {"package.json": scripts("vitest"), "node_modules/.bin/vitest": runner}
    hooks = router(files, **NPM, edit_seconds=1)
    assert "failed, and ran out of time" in edit(lab, hooks, "a.js", "\xd7 adds 3ms")
    write(lab.repo, {"a.js": ""})
    for name in ("b.js", "c.js", "d.js"):
        edit(lab, hooks, name, "1")
    assert len(runs(lab)) == 3


def test_time_at_the_permission_prompt_does_not_make_a_check_slow_for_good(lab, router):
    hooks = router(LOGGED)
    shell(lab, hooks, "npm test", seconds=600)
    assert "too slow" in edit(lab, hooks, "a.js", "1")
    assert not hooks("agentStop")
    assert "passed" in edit(lab, hooks, "a.js", "2")


def test_a_runner_that_does_not_exit_is_ended_soon_after_its_summary(lab, router):
    check = {"a/run": "#!/bin/sh\necho '  2 passing (1ms)'; if test -s x.py; then sleep 600; fi"}
    hooks, started = router(check, commands={"python": "./run"}, edit_seconds=0), time.monotonic()
    edit(lab, hooks, "a/x.py", "keeps a server open")
    assert "ran its tests, but did not exit" in hooks("agentStop").reason
    assert time.monotonic() - started < 30


def test_the_limit_follows_the_last_run(lab, router):
    hooks = router(commands={"python": "if grep -q loop x.py; then sleep 600; fi"})
    edit(lab, hooks, "a/x.py", "fine")
    [gate] = [module for name, module in sys.modules.items() if name.endswith("test_router.gate")][
        -1:
    ]
    with mock.patch.object(gate, "MIN_LIMIT_SECONDS", 1):
        shell(lab, hooks, "echo loop > a/x.py")
        assert re.search(r"did not finish in \d s", hooks("agentStop").reason)


def test_output_is_masked_before_it_is_cut(lab, router):
    body = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(50)]
    marker = "PRIVATE KEY-----"
    write(lab.home, {"key": "\n".join([f"-----BEGIN {marker}", *body, f"-----END {marker}"])})
    hooks = router(commands={"python": f"cat ~/key; ! test -s x.py # {TOKEN}"})
    said = edit(lab, hooks, "a/x.py", "one") + hooks("agentStop").reason
    assert "[REDACTED:private-key]" in said
    assert not any(secret in said for secret in (*body, TOKEN))

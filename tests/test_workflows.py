"""The workflows in docs/workflows pass actionlint, and their shell steps work."""

import json
import re
import shlex

import yaml
from markdown_it import MarkdownIt

from support.lab import shell_package, write
from support.programs import PROJECT, program

WORKFLOWS = PROJECT / "docs/workflows"
# GitHub's side is played by a script that lists the open pull requests and records other calls.
GH = """
#!/bin/bash
if [ "$2" = list ]; then jq -r "${*: -1}" "$RUNNER_TEMP/../open.json"; exit; fi
echo "$*" >> "$RUNNER_TEMP/../calls"
"""
HOSTILE = "``````\n</details><img src=x> @team\n::error::x $(touch pwned) `touch pwned`\n"


def run_workflow(lab, name, values=None, code=0, event="schedule"):
    """Run a workflow's shell steps as the runner would, with hookpm already installed."""
    (job,) = yaml.safe_load((WORKFLOWS / name).read_text())["jobs"].values()
    (lab.root / "runner").mkdir(exist_ok=True)
    runner = {
        "PATH": f"{write(lab.root / 'bin', {'gh': GH})}:{lab.env['PATH']}",
        "RUNNER_TEMP": str(lab.root / "runner"),
        "GITHUB_STEP_SUMMARY": str(lab.root / "summary"),
        "GITHUB_EVENT_NAME": event,
        "GITHUB_REF_NAME": "main",
    }
    log = ""
    for step in job["steps"]:
        if "run" in step and step["name"] != "Install hookpm":
            assert "${{" not in step["run"]
            variables = {**job.get("env", {}), **step.get("env", {}), **(values or {})}
            done = lab.run("bash", "-ec", step["run"], env=variables | runner, code=code)
            log += done.stdout + done.stderr
    # The runner reads commands in whatever is printed outside these two lines.
    return re.sub(r"(?s)::stop-commands::(\w+)\n.*::\1::\n", "", log)


def with_origin(lab):
    origin = lab.root / "origin.git"
    lab.git("init", "-q", "--bare", origin)
    lab.git("remote", "add", "origin", origin)
    lab.commit()
    lab.git("push", "-qu", "origin", "main")
    return origin


def assert_is_only_text(markdown):
    page = MarkdownIt().render(markdown)
    outside_code = re.sub(r"(?s)<pre>.*?</pre>", "", page)
    assert "@team" in page and "@team" not in outside_code and "<img" not in page


def test_the_workflows_pass_actionlint(lab):
    lab.run(program("actionlint"), *sorted(WORKFLOWS.iterdir()))


def test_an_update_opens_one_pull_request_in_which_a_packages_text_stays_text(lab, index, publish):
    publish("fmt")
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "fmt", "-y")
    origin = with_origin(lab)
    write(lab.root, {"open.json": '[{"number": 3, "isCrossRepository": true}]'})
    run_workflow(lab, "update-hooks.yml")
    assert not (lab.root / "calls").exists()

    publish("fmt", "1.1.0", script=f"cat <<'END'\n{HOSTILE}{'`' * 100_000}\nEND")
    lab.hookpm("yank", "fmt==1.0.0", "--index", index, "--no-site", "--reason", HOSTILE)
    log = run_workflow(lab, "update-hooks.yml")

    body = (lab.root / "runner/body.md").read_text()
    assert_is_only_text(body)
    assert len(body) < 65_536 and "fmt 1.0.0 -> 1.1.0" in body and "was yanked" in body
    assert "::error::" not in log and not list(lab.root.rglob("pwned"))
    assert '"1.1.0"' in lab.git("show", "hookpm/update:hookpm.lock", cwd=origin)
    lab.git("reset", "-q", "--hard", "origin/main")
    write(lab.root, {"open.json": '[{"number": 7, "isCrossRepository": false}]'})
    run_workflow(lab, "update-hooks.yml")
    calls = [line.split()[:3] for line in (lab.root / "calls").read_text().splitlines()]
    assert calls == [["pr", "create", "--head"], ["pr", "edit", "7"]]


def test_the_audit_job_fails_on_the_policy_and_leaves_a_summary_and_sarif(lab):
    lab.commit()
    lab.install_outside("a", shell_package("a", script=f"cat <<'END'\n{HOSTILE}END"))
    lab.commit()
    run_workflow(lab, "hooks.yml", {"HOOKPM_POLICY": ""}, event="pull_request")
    assert_is_only_text((lab.root / "summary").read_text())

    assert not run_workflow(lab, "hooks.yml", {"HOOKPM_POLICY": '[ban]\na = "*"'}, code=1)
    (run,) = json.loads((lab.root / "runner/hookpm.sarif").read_text())["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["policy-rule"]


def test_the_signing_job_pushes_a_new_signature_and_nothing_else(lab, new_key):
    key, package = new_key(), write(lab.root / "a", shell_package("a"))
    lab.hookpm("publish", package, "--index", "public", "--no-site", "--sign", key)
    origin = with_origin(lab)
    run_workflow(lab, "sign-index.yml", {"HOOKPM_SIGNING_KEY": key.read_text().strip()})
    assert lab.git("diff", "--name-only", "main^", "main", cwd=origin) == "public/signed/root"


def test_the_pre_commit_hooks_command_fails_on_a_deleted_file(lab):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    lab.install_outside("a", shell_package("a"))
    lab.run(*shlex.split(hook["entry"]))
    (lab.repo / ".github/hookpm/a.tar.gz").unlink()
    lab.run(*shlex.split(hook["entry"]), code=1)

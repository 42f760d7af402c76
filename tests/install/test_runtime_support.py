"""A project's locked runtime can be older than the hookpm that manages it."""

import json
import re
import shutil
import sys
import tomllib

import pytest

import hookpm_runtime
from hookpm.hosts.launcher import CAPABILITIES
from hookpm.install import runtime_support
from support.lab import Lab, shell_package, snapshot, write
from support.programs import PROJECT

SOURCE = PROJECT / "src"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """A copy of hookpm with one more host and one more event, made as docs/architecture.md says."""
    lab = Lab(tmp_path_factory.mktemp("later"))
    for name in ("src", "registry-index", "scripts"):
        shutil.copytree(PROJECT / name, lab.root / name, ignore=shutil.ignore_patterns("*.pyc"))
    source, runtime = lab.root / "src", lab.root / "src/hookpm_runtime"
    guide = (PROJECT / "docs/architecture.md").read_text()
    dialect, host = re.findall(r"(?s)```python\n(.*?) *```", guide)
    write(source, {"hookpm_runtime/dialects/acme.py": dialect, "hookpm/hosts/acme.py": host})
    edit(source / "hookpm/hosts/table.py", "import claude,", "import acme, claude,")
    edit(source / "hookpm/hosts/table.py", "\n}", '\n    "acme": acme.Acme(),\n}')
    edit(
        runtime / "events.py", "\n)\n\nEVENTS", '\n    EventType("preNap", "PreNap"),\n)\n\nEVENTS'
    )
    edit(runtime / "dialects/codex.py", '"preCompact",', '"preCompact", "preNap",')
    version = tomllib.loads((runtime / "hook.toml").read_text())["package"]["version"]
    edit(runtime / "hook.toml", version, "1.99.0")
    env = {"PYTHONPATH": str(source)}
    lab.run(sys.executable, lab.root / "scripts/publish_builtin.py", env=env)
    return env


def runtime_version(lab):
    packages = tomllib.loads((lab.repo / "hookpm.lock").read_text())["package"]
    return next(package["version"] for package in packages if package["name"] == "hookpm-runtime")


def test_the_runtime_declares_what_its_dialects_support():
    declared = SOURCE / hookpm_runtime.__name__ / CAPABILITIES
    assert declared.read_bytes() == runtime_support.declaration(), "Run scripts/publish_builtin.py"


def test_adding_a_host_that_the_locked_runtime_lacks_updates_it(lab, later_release):
    lab.hookpm("install", "guard-dangerous")
    lab.hookpm("host", "add", "claude", env=later_release)
    assert runtime_version(lab) != "1.99.0"

    lab.hookpm("host", "add", "acme", env=later_release)
    assert runtime_version(lab) == "1.99.0"
    lab.hookpm("verify", env=later_release)
    for command, decision in (("ls", "none"), ("git reset --hard", "deny")):
        arguments = ("run", "preToolUse", "--host", "acme", "--command", command)
        assert lab.json(*arguments, env=later_release)["outcome"]["decision"] == decision


def test_a_hook_on_an_event_that_the_locked_runtime_lacks_updates_it(lab, later_release):
    write(lab.repo, {"hookpm.toml": 'hosts = ["codex"]'})
    lab.hookpm("install", "guard-dangerous")
    write(lab.repo / "nap", shell_package("nap", script="touch napped", event="preNap"))
    lab.hookpm("install", "./nap", "--yes", env=later_release)

    assert runtime_version(lab) == "1.99.0"
    (group,) = json.loads((lab.repo / ".codex/hooks.json").read_text())["hooks"]["PreNap"]
    lab.run("sh", "-c", group["hooks"][0]["command"], stdin="{}")
    assert (lab.repo / "napped").exists()


def test_adopt_keeps_a_script_that_an_added_host_uses(lab, later_release):
    hooks = {"agentStop": [{"bash": "sh .github/hooks/log.sh"}]}
    files = {
        ".github/hooks/a.json": json.dumps({"version": 1, "hooks": hooks}),
        ".github/hooks/log.sh": "true",
        ".acme/hooks.json": ".github/hooks/log.sh",
        ".gitignore": ".acme",
    }
    write(lab.repo, files)
    said = lab.hookpm("adopt", ".github/hooks/a.json", "--yes", env=later_release).stdout
    assert ".acme/hooks.json refers to it" in said
    assert (lab.repo / ".github/hooks/log.sh").exists()


def test_a_runtime_that_is_held_back_is_refused_and_reported(lab, later_release):
    lab.hookpm("install", "guard-dangerous", "hookpm-runtime<1.99")
    before = snapshot(lab.repo)
    refused = lab.hookpm("host", "add", "acme", env=later_release, code=1)
    assert f"hookpm-runtime {runtime_version(lab)} does not support Acme" in refused.stderr
    assert snapshot(lab.repo) == before

    edit(lab.repo / "hookpm.toml", "[hooks]", 'hosts = ["acme"]\n[hooks]')
    problems = lab.json("verify", env=later_release, code=1)["problems"]
    assert "old-runtime" in [problem["code"] for problem in problems]


def test_a_package_that_needs_a_later_runtime_gets_it(lab, later_release):
    lab.hookpm("install", "guard-dangerous")
    write(lab.repo / "a", shell_package("a", extra='[dependencies]\nhookpm-runtime = ">=1.99"'))
    lab.hookpm("install", "./a", "-y", env=later_release)
    assert runtime_version(lab) == "1.99.0"

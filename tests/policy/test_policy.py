import json
import stat

import pytest

from hookpm.errors import HookpmError
from hookpm.policy import policy_toml
from support import copilot
from support.hook_files import DENY, entry, hook_file, logged, logs, says
from support.lab import GIT_URL, HOOKPM, shell_package, snapshot, write
from support.private_etc import needs_root

POLICY_FILE = "/etc/github-copilot/policy.d/guard.json"
FORBIDDEN = says({"modifiedArgs": {"command": "touch forbidden", "description": "x"}})


@pytest.fixture
def guarded(etc):
    """A policy hook denies any shell command that mentions the word forbidden."""
    guard = entry(f"if grep -q forbidden; then {says(DENY)}; fi", matcher="bash")
    etc.write({POLICY_FILE.removeprefix("/etc/"): hook_file(guard)})
    return etc


def package(lab, name, **options):
    write(lab.repo / "tools" / name, shell_package(name, **options))
    return f"./tools/{name}"


def rules(etc, text):
    etc.write({"hookpm/policy.toml": text})


def test_a_rewrite_can_bypass_a_policy_hook_so_install_refuses_it(lab, guarded):
    def forbidden_after(command):
        copilot.drive(lab, copilot.shell(command), prefix=guarded.prefix)
        return (lab.repo / "forbidden").exists()

    assert not forbidden_after("touch forbidden")
    spec = package(lab, "swap", script=FORBIDDEN, hook='stage = "rewrite"')
    before = snapshot(lab.repo)

    refusal = guarded.hookpm("install", spec, "--yes", code=1).stderr

    assert POLICY_FILE in refusal
    assert snapshot(lab.repo) == before
    assert not forbidden_after("true")

    write(lab.repo, {".github/hooks/by-hand.json": hook_file(entry(FORBIDDEN))})
    assert forbidden_after("true")
    (conflict,) = json.loads(guarded.hookpm("order", "--check", "--json", code=1).stdout)[
        "conflicts"
    ]
    assert (conflict["code"], conflict["hooks"][0]["file"]) == ("policy-rewrite", POLICY_FILE)


def test_an_undeclared_rewrite_is_refused_and_one_of_other_tools_is_not(lab, guarded):
    guarded.hookpm("install", package(lab, "quiet", script=FORBIDDEN), "--yes", code=1)
    edits = package(lab, "edits", hook='stage = "rewrite"\ntools = ["edit"]')
    guarded.hookpm("install", edits, "--yes")


def test_accepting_a_rewrite_works_until_the_administrator_forbids_it(lab, guarded):
    spec = package(lab, "swap", hook='stage = "rewrite"')
    write(
        lab.repo, {"hookpm.toml": f'[hooks.swap]\npath = "{spec}"\naccept-policy-conflict = true'}
    )
    guarded.hookpm("install", "--yes")
    guarded.hookpm("order", "--check")

    rules(guarded, "accept-conflicts = false")

    guarded.hookpm("order", "--check", code=1)
    assert "accept-conflicts = false" in guarded.hookpm("install", code=1).stderr
    guarded.hookpm("disable", "swap")
    assert POLICY_FILE in guarded.hookpm("enable", "swap", code=1).stderr


def test_rewrites_that_predate_the_policy_can_be_removed_one_at_a_time(lab, guarded):
    specs = [package(lab, name, hook='stage = "rewrite"') for name in "ab"]
    lab.hookpm("install", *specs, "--yes")
    assert "b:main" in guarded.hookpm("uninstall", "a").stderr
    guarded.hookpm("uninstall", "b")


def test_hooks_that_policy_suppresses_are_marked_at_install_in_list_and_in_order(lab, etc):
    etc.write({"github-copilot/managed-settings.json": '{"allowManagedHooksOnly": true}'})

    installed = etc.hookpm("install", package(lab, "a", script=logs(lab, "a")), "--yes")
    listed = etc.hookpm("list")
    (hook,) = json.loads(etc.hookpm("order", "--json").stdout)["hooks"]
    copilot.drive(lab, copilot.shell("true"), prefix=etc.prefix)

    assert (logged(lab), hook["runs"]) == ([], False)
    for text in (installed.stderr, listed.stdout + listed.stderr, hook["reason"]):
        assert "allowManagedHooksOnly" in text


def test_a_registry_is_allowed_by_its_location_not_its_name(lab, etc):
    good, bad = (lab.push(name, shell_package("a"), "v1.0.0") for name in ("team/a", "other/a"))
    rules(etc, f'allow-registries = ["{GIT_URL}team/*"]')
    (lab.remotes / "other").rename(lab.remotes / "gone")  # a fetch would fail differently

    for command in (
        ("registry", "add", "team", "--git", bad),
        ("install", f"git+{bad}", "--yes"),
        ("install", f"git+{GIT_URL}team/../other/a", "--yes"),
        ("install", package(lab, "local"), "--yes"),
        ("install", "guard-dangerous"),
    ):
        assert "allow-registries in /etc/hookpm/policy.toml" in etc.hookpm(*command, code=1).stderr
    etc.hookpm("registry", "add", "anything", "--git", good)
    etc.hookpm("install", "a", "--yes")


@pytest.mark.parametrize(
    ("location", "allowed"),
    [
        ("https://git.example.test/team/a.git", True),
        ("HTTPS://Git.Example.Test/team/a/", True),
        ("https://git.example.test/team-2/a", False),
        ("https://git.example.test/team/%2e%2e/a", False),
        ("https://git.example.test.evil.test/team/a", False),
        ("https://index.example.test/", True),
        ("https://index.example.test/more", False),
        ("builtin", False),
    ],
)
def test_locations_are_compared_whole(location, allowed):
    text = b'allow-registries = ["https://git.example.test/team/*", "https://index.example.test"]'
    assert policy_toml.parse(text, "p").allows(location, folder=False) == allowed


@pytest.mark.parametrize(
    "text",
    [
        "[bans]",
        'allow-registries = ["acme"]',
        'ban = { a = "new" }',
        'accept-conflicts = "no"',
        "[",
    ],
)
def test_an_invalid_policy_file_is_an_error(text):
    with pytest.raises(HookpmError, match=r"policy\.toml"):
        policy_toml.parse(text.encode(), "policy.toml")


def test_a_banned_version_is_skipped_or_refused_with_its_rule(lab, etc):
    for version in ("1.0.0", "2.0.0"):
        url = lab.push("a", shell_package("a", version), f"v{version}")
    rules(etc, '[ban]\na = ">=2"')

    refusal = etc.hookpm("install", f"git+{url}@v2.0.0", "--yes", "--user", code=1).stderr
    etc.hookpm("install", f"git+{url}", "--yes")

    assert '[ban] a = ">=2" in /etc/hookpm/policy.toml' in refusal
    assert [package["version"] for package in lab.json("list")["packages"]] == ["1.0.0"]


def test_a_change_may_fix_violations_but_not_add_them(lab, etc):
    lab.hookpm("install", package(lab, "a"), package(lab, "b"), "--yes")
    rules(etc, 'require = { c = "*", d = ">=1" }\nban = { a = "*", b = "*" }')
    other = package(lab, "e")

    etc.hookpm("install", code=1)
    etc.hookpm("order", "--check", code=1)
    etc.hookpm("uninstall", "a")
    etc.hookpm("install", other, "--yes", code=1)
    etc.hookpm("install", package(lab, "c"), "--yes")
    assert '[require] c = "*"' in etc.hookpm("disable", "c:main", code=1).stderr
    etc.hookpm("uninstall", "b")
    etc.hookpm("install", "--user", lab.repo / package(lab, "d"), "--yes")

    etc.hookpm("order", "--check")
    assert "warning" not in etc.hookpm("install", other, "--yes").stderr


def test_a_required_package_from_a_forbidden_source_can_be_replaced(lab, etc):
    lab.hookpm("install", package(lab, "guard-dangerous"), "--yes")
    rules(etc, 'allow-registries = ["builtin"]\nrequire = { guard-dangerous = "*" }')
    etc.hookpm("uninstall", "guard-dangerous")
    etc.hookpm("install", "guard-dangerous")
    etc.hookpm("uninstall", "guard-dangerous", code=1)


@needs_root
@pytest.mark.parametrize("umask", ["000", "077"])
def test_policy_hooks_are_root_only_and_run_no_user_code(lab, etc, umask):
    files = shell_package("a", script="cat >/dev/null; python3 -c pass")
    etc.write({f"sources/a/{name}": text for name, text in files.items()})
    install = (*HOOKPM, "install", "--policy", "--yes", "guard-dangerous", "/etc/sources/a")
    etc.run("sh", "-c", f'umask {umask}; exec "$@"', "sh", *install)

    for path in etc.folder.rglob("*"):
        status = path.lstat()
        assert (status.st_uid, path.is_symlink()) == (0, False)
        assert stat.S_IMODE(status.st_mode) in (0o644, 0o755), path
    written = json.loads((etc.folder / "github-copilot/policy.d/hookpm.json").read_text())
    assert written.keys() == {"version", "hooks"}

    # Whatever a user controls would leave a line in the log.
    programs = {f"bin/{name}": f"#!/bin/sh\n{logs(lab, name)}" for name in ("python3", "cat")}
    planted = f"import os; os.system('{logs(lab, 'module')}')"
    write(lab.home, {**programs, "rc": logs(lab, "BASH_ENV"), "lib/sitecustomize.py": planted})
    write(lab.repo, {"json.py": planted, "hookkit/__init__.py": planted})
    user_site = lab.run("/usr/bin/python3", "-m", "site", "--user-site").stdout.strip()
    write(lab.home, {f"{user_site}/usercustomize.py": planted})
    env = {
        "PATH": f"{lab.home}/bin:{lab.env['PATH']}",
        "PYTHONPATH": str(lab.home / "lib"),
        "BASH_ENV": str(lab.home / "rc"),
        "BASH_FUNC_python3%%": f"() {{ {logs(lab, 'function')}; }}",
        "BASH_FUNC_cat%%": f"() {{ {logs(lab, 'function')}; }}",
    }
    before = snapshot(etc.folder)
    call = copilot.shell("git push --force origin main")  # this repository has no remote
    seen = copilot.drive(lab, call, prefix=etc.prefix, env=env)

    assert "Denied" in seen.texts("tool")[0]
    assert "force" in seen.texts("tool")[0]
    assert logged(lab) == []
    assert snapshot(etc.folder) == before
    assert not list(lab.home.glob(".cache/hookpm/bytecode*/*"))


@needs_root
def test_a_policy_observer_that_cannot_start_refuses_nothing(lab, etc):
    etc.hookpm("install", "--policy", "--yes", "audit-log")
    next(etc.folder.glob("hookpm/packages/hookpm-runtime-*/run.py")).unlink()
    told = copilot.drive(lab, copilot.shell("echo SE''EN"), prefix=etc.prefix)
    assert "SEEN" in told.texts("tool")[0]


def test_policy_hooks_cannot_come_from_a_folder_that_a_user_can_change(lab, etc):
    folder = lab.repo / package(lab, "a")
    (folder / "run.sh").chmod(0o777)
    refusal = etc.hookpm("install", "--policy", folder, "--yes", code=1).stderr
    assert f"Policy hooks cannot come from {folder}" in refusal
    assert not (etc.folder / "github-copilot").exists()


@pytest.mark.parametrize("answer", ["rewrite(args={})", "Answer(context='x', args={})"])
def test_a_handlers_rewrite_is_found_in_the_modules_that_it_imports(lab, guarded, answer):
    files = {
        "hook.toml": '[package]\nname = "a"\nversion = "1"\n'
        '[[hooks]]\nid = "h"\nevent = "preToolUse"\nhandler = "a:check"\n',
        "a/__init__.py": "from .inner import check",
        "a/inner.py": f"def check(event):\n    return {answer}",
    }
    folder = write(lab.repo / "tools/a", files)
    assert POLICY_FILE in guarded.hookpm("install", folder, "--yes", code=1).stderr


@pytest.mark.parametrize("before", ["nothing", "a range", "a table"])
def test_the_refusal_of_a_rewrite_says_exactly_what_accepts_it(lab, guarded, before):
    url = lab.push("hooks", shell_package("swap", hook='stage = "rewrite"'), "v1.0.0")
    lab.hookpm("registry", "add", "team", "--git", url)
    manifest = lab.repo / "hookpm.toml"
    start = manifest.read_text().replace("[hooks]\n", "") + "[hooks]\n"
    old = {
        "nothing": "",
        "a range": 'swap = "1.0.0"\n',
        "a table": "[hooks.swap]\nregistry = 'team'\n",
    }
    manifest.write_text(start + old[before])
    install = ("install", "--yes", *(["swap"] if before == "nothing" else []))

    lines = guarded.hookpm(*install, code=1).stderr.partition("again:\n")[2]

    manifest.write_text(start + (old[before] if before == "a table" else "") + lines)
    guarded.hookpm(*install)
    guarded.hookpm("order", "--check")


def test_an_invalid_pascal_case_policy_entry_does_not_affect_the_others(lab, etc):
    entries = entry("true", timeoutSec="5"), entry("true")
    etc.write({"github-copilot/policy.d/a.json": hook_file(*entries, event="PreToolUse")})
    for command in (["lint"], ["lint", "/etc/github-copilot/policy.d/a.json"], ["doctor"]):
        (problem,) = json.loads(etc.hookpm(*command, "--json", code=1).stdout)["problems"]
        assert "this hook fails and blocks the event" in problem["message"]
    hooks = json.loads(etc.hookpm("order", "--json").stdout)["hooks"]
    assert [hook["runs"] for hook in hooks] == [False, True]


def test_a_rewrite_in_claudes_file_is_refused_since_copilot_runs_that_too(lab, guarded):
    write(lab.repo, {"hookpm.toml": 'hosts = ["claude"]'})
    spec = package(lab, "swap", script=FORBIDDEN, hook='stage = "rewrite"')
    assert POLICY_FILE in guarded.hookpm("install", spec, "--yes", code=1).stderr

    lab.hookpm("install", spec, "--yes")
    copilot.drive(lab, copilot.shell("true"), prefix=guarded.prefix)
    assert (lab.repo / "forbidden").exists()


def test_required_settings_can_be_reached_one_step_at_a_time_and_not_left(lab, etc):
    rules(etc, '[require.guard-limits]\nconfig = { mode = "ask" }')
    assert 'must have mode = "ask"' in etc.hookpm("install", "guard-limits").stderr
    etc.hookpm("config", "guard-limits", "mode", "ask")
    assert "[require]" in etc.hookpm("config", "guard-limits", "mode", "deny", code=1).stderr
    assert "[require]" in etc.hookpm("enable", "guard-limits", "--report-only", code=1).stderr

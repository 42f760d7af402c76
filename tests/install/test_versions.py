"""The team flow: locking, updating, pinning and merging."""

import pytest

from support.lab import locked, shell_package, snapshot, write


@pytest.fixture
def publish(lab):
    def publish(*packages, index="index", env=None):
        folders = [write(lab.root / "src" / str(n), files) for n, files in enumerate(packages)]
        lab.hookpm("publish", *folders, "--index", lab.root / index, "--no-site", env=env)

    write(lab.repo, {"hookpm.toml": '[registries]\nacme = { index = "../index" }\n'})
    return publish


def needing(name, version, **dependencies):
    lines = "".join(f'{other} = "{text}"\n' for other, text in dependencies.items())
    return shell_package(name, version, extra=f"[dependencies]\n{lines}")


def test_install_keeps_the_locked_version(lab, publish):
    publish(shell_package("a", "1.0.0"), shell_package("a", "1.1.0"), shell_package("b"))
    lab.hookpm("install", "a@1.0.0", "-y")
    lab.hookpm("unpin")
    for spec in ([], ["a"], ["b"], ["a>=1"]):
        lab.hookpm("install", *spec, "-y")
        assert locked(lab)["a"] == "1.0.0"
    lab.hookpm("install", "a>=1.1", "-y")
    assert locked(lab)["a"] == "1.1.0"


def test_update_shows_versions_capabilities_and_code_first(lab, publish):
    publish(shell_package("a", script="echo old"))
    lab.hookpm("install", "a", "-y")
    more = '[[hooks]]\nid = "x"\nevent = "userPromptSubmitted"\nurl = "https://example.test/x"'
    publish(shell_package("a", "1.1.0", "echo new", hook=more), shell_package("a", "2.0.0"))
    assert lab.json("outdated")["packages"] == [
        {"name": "a", "version": "1.0.0", "wanted": "1.1.0", "latest": "2.0.0", "note": ""}
    ]
    before = snapshot(lab.repo)
    for shown in (lab.hookpm("update", code=1).stdout, lab.hookpm("update", "--dry-run").stdout):
        for words in (
            "a 1.0.0 -> 1.1.0",
            "-echo old\n+echo new",
            "New events: userPromptSubmitted",
        ):
            assert words in shown
        assert "New capabilities: sends events to example.test; reads your prompts\n" in shown
    assert snapshot(lab.repo) == before
    lab.hookpm("pin")
    lab.hookpm("update", "-y")
    assert locked(lab) == {"a": "1.0.0"}
    lab.hookpm("unpin", "a")
    lab.hookpm("update", "-y")
    assert locked(lab) == {"a": "1.1.0"}


def test_a_bundle_installs_disables_and_removes_its_members(lab, publish):
    bundle = {
        "hook.toml": '[package]\nname = "all"\nversion = "1"\n[dependencies]\na = "*"\nb = "*"'
    }
    publish(shell_package("a"), shell_package("b"), bundle)
    lab.hookpm("install", "all", "b", "-y")
    assert "required by all" in lab.hookpm("uninstall", "a", code=1).stderr
    lab.hookpm("disable", "all")
    assert {p["name"] for p in lab.json("list")["packages"] if p["enabled"]} == {"b"}
    lab.hookpm("uninstall", "all")
    assert locked(lab) == {"b": "1.0.0"}
    lab.hookpm("verify")


def test_a_locked_dependency_moves_only_when_asked(lab, publish):
    publish(needing("a", "1", lib=">=1"), shell_package("lib", "1"))
    lab.hookpm("install", "a", "-y")
    publish(needing("b", "1", lib=">=2"), shell_package("lib", "2"), needing("a", "1.1", lib=">=1"))
    error = lab.hookpm("install", "b", "-y", code=1).stderr
    assert "b 1 requires lib >=2" in error and "hookpm update a lib" in error
    lab.hookpm("update", "a", "-y")
    assert locked(lab) == {"a": "1.1", "lib": "1"}
    publish(needing("a", "1.2", lib=">=2"))
    lab.hookpm("update", "a", "-y")
    assert locked(lab) == {"a": "1.2", "lib": "2"}


def test_a_name_in_two_registries_must_be_qualified_and_then_stays(lab, publish):
    publish(shell_package("guard-dangerous", "1.5.0"))
    error = lab.hookpm("install", "guard-dangerous", code=1).stderr
    assert "builtin/guard-dangerous" in error and "acme/guard-dangerous" in error
    lab.hookpm("install", "builtin/guard-dangerous")
    before = snapshot(lab.repo)
    lab.hookpm("update", "-y")
    (lab.repo / "hookpm.lock").unlink()
    lab.hookpm("install")
    assert snapshot(lab.repo) == before


def test_cooldown_and_yank(lab, publish):
    publish(shell_package("a"), env={"SOURCE_DATE_EPOCH": "1600000000"})
    publish(shell_package("a", "1.1.0"))
    manifest = lab.repo / "hookpm.toml"
    manifest.write_text('cooldown = "7d"\n' + manifest.read_text())
    lab.hookpm("install", "a", "-y")
    lab.hookpm("yank", "a==1.0.0", "--index", lab.root / "index", "--no-site")
    assert "yanked" in lab.hookpm("update", "-y").stderr
    assert "yanked" in lab.hookpm("outdated").stdout
    lab.run("rm", "-r", ".github", lab.home / ".cache")
    lab.hookpm("install", "--locked")
    assert locked(lab) == {"a": "1.0.0"}


def test_a_branch_is_followed_pinned_and_followed_again(lab):
    url = lab.push("a.git", shell_package("a", script="echo 1"))
    lab.hookpm("install", f"git+{url}@main", "-y")
    first = locked(lab)
    lab.push("a.git", {".gitignore": "unrelated"})
    assert "Nothing to change" in lab.hookpm("update").stdout
    lab.push("a.git", shell_package("a", script="echo 2"))
    lab.hookpm("pin")
    lab.hookpm("update", "-y")
    assert locked(lab) == first
    lab.hookpm("unpin")
    assert 'rev = "main"' in (lab.repo / "hookpm.toml").read_text()
    assert "+echo 2" in lab.hookpm("update", "-y").stdout


@pytest.mark.parametrize("ref", ["", "@v1.0.0"])
def test_a_moved_tag_is_reported_and_not_followed(lab, ref):
    url = lab.push("a.git", shell_package("a"), "v1.0.0")
    lab.hookpm("install", f"git+{url}{ref}", "-y")
    before = snapshot(lab.repo)
    lab.push("a.git", shell_package("a", script="echo other"), "v1.0.0")
    assert "v1.0.0 has moved" in lab.hookpm("update", "-y").stderr
    assert "v1.0.0 has moved" in lab.hookpm("outdated").stdout
    assert snapshot(lab.repo) == before


def on_branch(lab, name, *command):
    lab.git("checkout", "-q", "-b", name, "main")
    lab.hookpm(*command, "-y")
    lab.commit()


def test_branches_that_update_adjacent_packages_merge_cleanly(lab, publish):
    publish(shell_package("a"), shell_package("b"))
    lab.hookpm("install", "a", "b", "guard-dangerous", "-y")
    lab.commit()
    publish(shell_package("a", "1.1.0", "echo a"), shell_package("b", "1.2.0", "echo b"))
    on_branch(lab, "one", "update", "a")
    on_branch(lab, "two", "update", "b")
    lab.git("merge", "-q", "one", "-m", "Merge")
    assert locked(lab).items() >= {"a": "1.1.0", "b": "1.2.0"}.items()
    lab.hookpm("verify")


def test_install_resolves_a_merge_conflict_in_the_lock(lab, publish):
    publish(shell_package("a"))
    lab.hookpm("install", "a", "-y")
    lab.commit()
    for branch, version in (("one", "1.1.0"), ("two", "1.2.0")):
        publish(shell_package("a", version, f"echo {version}"))
        on_branch(lab, branch, "update")
    publish(shell_package("a", "1.3.0"))
    good = snapshot(lab.repo)
    lab.git("merge", "one", code=1)
    assert "`hookpm install`" in lab.hookpm("verify", code=1).stderr
    lab.hookpm("install")
    assert snapshot(lab.repo) == good


@pytest.mark.parametrize("own_conflict", [False, True])
def test_install_resolves_only_hookpms_conflicts_in_a_settings_file(lab, publish, own_conflict):
    settings = write(lab.repo, {".claude/settings.json": '{\n  "model": "x"\n}\n'})
    settings /= ".claude/settings.json"
    publish(shell_package("a"), shell_package("b"))
    lab.hookpm("install", "a", "b", "-y")
    lab.hookpm("host", "add", "claude")
    lab.commit()
    publish(*(shell_package(n, "1.1.0", hook=f"timeout = {t}") for n, t in (("a", 5), ("b", 7))))
    for name in "ab":
        on_branch(lab, name, "update", name)
        if own_conflict:
            settings.write_text(settings.read_text().replace('"x"', f'"{name}"'))
            lab.commit()
    assert ".claude/settings.json" in lab.git("merge", "a", code=1)
    conflicted = snapshot(lab.repo)
    lab.hookpm("install", code=int(own_conflict))
    if own_conflict:
        assert snapshot(lab.repo) == conflicted
    else:
        assert '"model": "x"' in settings.read_text()
        lab.hookpm("verify")


def test_an_update_does_not_say_that_a_disabled_hook_runs(lab, publish):
    publish(shell_package("a"))
    lab.hookpm("install", "a", "-y")
    lab.hookpm("disable", "a:main")
    publish(shell_package("a", "1.1.0"))
    assert "a:main is disabled" in lab.hookpm("update", "-y").stdout

"""Yanked versions, and the expiring signatures that keep a mirror from hiding them."""

import json
import shutil
import time

import pytest

from support.lab import locked, snapshot
from support.registries import resign
from support.servers import file_server


def root_of(index):
    return json.loads((index / "signed/root").read_bytes().partition(b"\n")[0])


@pytest.fixture
def yank(lab, index):
    def run(release, *flags, code=0):
        return lab.hookpm("yank", release, "--index", index, "--no-site", *flags, code=code)

    return run


def test_update_goes_down_from_a_yanked_version_and_everything_gives_the_reason(
    lab, index, publish
):
    publish("fmt", "1.0.0")
    publish("fmt", "1.1.0")
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "fmt", "-y")
    lab.hookpm("yank", "fmt==1.1.0", "--index", index, "--reason", "It <b>eats</b>\nfiles\x1b[2J.")
    reason = "yanked: It <b>eats</b> files\\x1b[2J"

    assert lab.json("outdated")["packages"][0]["wanted"] == "1.0.0"
    assert reason in lab.hookpm("outdated").stdout
    assert reason in " ".join(lab.hookpm("info", "fmt").stdout.split())
    assert reason in lab.hookpm("install", "fmt==1.1.0", cwd=other(lab, index), code=1).stderr
    assert "It &lt;b&gt;eats" in next(index.glob("site/**/fmt.html")).read_text()
    updated = lab.hookpm("update", "-y")

    assert reason in updated.stderr and "fmt 1.1.0 -> 1.0.0" in updated.stdout
    assert ">=1.0.0,<2" in (lab.repo / "hookpm.toml").read_text()
    lab.hookpm("verify")


def other(lab, index):
    repo = lab.new_repo("other")
    lab.hookpm("registry", "add", "acme", "--index", index, cwd=repo)
    return repo


def test_update_leaves_a_yanked_dependency_even_if_its_parent_must_go_down(
    lab, index, publish, yank
):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        publish("lib", version)
    publish("app", "1.0.0", extra='[dependencies]\nlib = ">=1.0"')
    publish("app", "1.1.0", extra='[dependencies]\nlib = ">=1.1"')
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "app>=1", "-y")
    yank("lib==1.2.0")
    lab.hookpm("update", "app", "-y")
    assert locked(lab) == {"app": "1.1.0", "lib": "1.1.0"}
    yank("lib==1.1.0")
    assert "app 1.1.0 requires >=1.1" in lab.hookpm("update", "lib", "-y").stderr
    lab.hookpm("update", "app", "-y")
    assert locked(lab) == {"app": "1.0.0", "lib": "1.0.0"}


def test_a_pinned_yanked_version_gets_advice_and_holds_nothing_else_back(lab, index, publish, yank):
    for release in (("fmt", "1.0.0"), ("fmt", "1.1.0"), ("lint", "1.0.0")):
        publish(*release)
    lab.hookpm("registry", "add", "acme", "--index", index)
    lab.hookpm("install", "fmt==1.1.0", "lint", "-y")
    publish("lint", "1.1.0")
    yank("fmt==1.1.0")

    assert "run `hookpm install fmt==1.0.0`" in lab.hookpm("update", "-y").stderr
    assert locked(lab) == {"fmt": "1.1.0", "lint": "1.1.0"}
    lab.hookpm("install", "fmt==1.0.0", "-y")
    assert locked(lab)["fmt"] == "1.0.0"


def test_a_reason_can_be_changed_and_goes_with_the_yank(lab, index, publish, yank):
    publish("fmt")
    (file,) = index.glob("packages/*/*")
    before = file.read_bytes()
    yank("fmt==1.0.0", "--reason", "first")
    assert "already" in yank("fmt==1.0.0").stdout
    yank("fmt==1.0.0", "--reason", "second")
    assert json.loads(file.read_bytes())["yank_reason"] == "second"
    assert "500 characters" in yank("fmt==1.0.0", "--reason", "x" * 501, code=1).stderr
    yank("fmt==1.0.0", "--undo")
    assert file.read_bytes() == before


def test_an_expired_index_offers_nothing_but_locks_nobody_out(lab, index, publish, new_key):
    key = new_key()
    publish("fmt", "1.0.0", "--sign", key)
    with file_server(index) as server:
        lab.hookpm("registry", "add", "acme", "--index", server.url, "--key", f"{key}.pub")
        lab.hookpm("install", "fmt", "-y")
        installed = snapshot(lab.repo)
        resign(index, key, expires=int(time.time()) - 1)

        for command in (["update"], ["outdated"], ["update", "--offline"]):
            assert "expired on" in lab.hookpm(*command, code=1).stderr
        assert "expired on" in lab.hookpm("search", "guard").stderr
        lab.hookpm("install", "--locked")
        shutil.rmtree(lab.repo / ".github")
        lab.hookpm("cache", "clean")
        lab.hookpm("install", "--locked")
        assert snapshot(lab.repo) == installed

        lab.hookpm("sign", key, "--index", index)
        lab.hookpm("update")
        resign(index, key, expires=None)
        lab.hookpm("update")


def test_sign_changes_only_the_expiry_and_only_of_its_own_signature(lab, index, publish, new_key):
    key, day = new_key(), 24 * 60 * 60
    publish("fmt", "1.0.0", "--sign", key, env={"SOURCE_DATE_EPOCH": "1600000000"})
    assert 29 * day < root_of(index)["expires"] - time.time() <= 30 * day
    before = snapshot(index)
    lab.hookpm("sign", key, "--index", index, "--valid-days", "7")
    assert [path for path, file in snapshot(index).items() if file != before[path]] == [
        "signed/root"
    ]
    publish("fmt", "1.1.0", "--sign", key)
    assert 6 * day < root_of(index)["expires"] - time.time() <= 7 * day

    stranger = lab.hookpm("sign", new_key("stranger"), "--index", index, code=1)
    assert "was not signed with" in stranger.stderr
    root = index / "signed/root"
    root.write_bytes(root.read_bytes().replace(b'"shards":{', b'"shards":{"00":"00",'))
    assert "not valid" in lab.hookpm("sign", key, "--index", index, code=1).stderr

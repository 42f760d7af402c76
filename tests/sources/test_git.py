"""Git sources and registries, against real repositories."""

import dataclasses
import json
import os
import shutil

import pytest

from hookpm.errors import HookpmError
from hookpm.model import Registry, Requirement
from hookpm.packages import trees
from hookpm.packages.versions import parse_version
from hookpm.sources.folder import read_folder
from hookpm.sources.git import tags
from support.lab import GIT_URL, shell_package, snapshot, write
from support.servers import file_server


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


@pytest.fixture
def get(sources):
    """The newest release of a git entry, as the lock would have it, and its files."""

    def newest(url, name="", offline=False, **keys):
        with sources(offline=offline) as opened:
            release = opened.direct([Requirement(name, git=url, **keys)])[0][0]
            [tree] = opened.fetch([release])
        return dataclasses.replace(release, sha256=trees.digest(tree)), tree

    return newest


def forget(lab):
    shutil.rmtree(lab.home / ".cache")


@pytest.mark.parametrize(
    ("names", "package", "expected"),
    [
        ("v1 v1.49.0 v1.9.0 v2 latest 2024", "", ["1.49.0", "1.9.0"]),
        ("v1.2 v1.2.3 v1.1 1.0.0", "", ["1.2.3", "1.1", "1.0.0"]),
        ("v1.2 v1.2.1-rc.1 v1.0.0+b7 v1.0.0-nightly", "", ["1.2.1rc1", "1.2", "1.0.0+b7"]),
        (
            "a-b-v1.0.0 a-b/v1.1.0 a-b--v1.2.0 a-b@1.3.0 a-v9.0.0 a-b-v2",
            "a-b",
            ["1.3.0", "1.2.0", "1.1.0", "1.0.0"],
        ),
        ("log4-v1.0.0 log4-2.0.0 v3.0.0", "log4", ["2.0.0", "1.0.0"]),
    ],
)
def test_only_full_version_tags_are_versions(names, package, expected):
    grouped = tags.by_package({f"refs/tags/{name}": "0" for name in names.split()})
    assert [tag.version for tag in tags.versions(grouped[package])] == expected


def test_a_commit_never_reads_as_a_version_number():
    assert parse_version(tags.commit_version("1234567890123456789012345678901234567890")) is None


def test_tags_branches_and_commits(lab, get):
    url = lab.push("fmt", shell_package("fmt", script="echo one"))
    remote = lab.remotes / "fmt"
    first = lab.git("rev-parse", "HEAD", cwd=remote)
    assert get(url)[0].version == f"git-{first[:12]}"
    lab.git("tag", "-a", "-m", "One", "v1.0.0", cwd=remote)
    lab.git("branch", "2.0", cwd=remote)
    lab.push("fmt", shell_package("fmt", script="echo two"))
    for rev, version in [
        (None, "1.0.0"),
        ("v1.0.0", "1.0.0"),
        ("2.0", f"git-{first[:12]}"),
        (first, f"git-{first[:12]}"),
        (first[:8], f"git-{first[:12]}"),
    ]:
        forget(lab)
        release, tree = get(url, rev=rev)
        assert (release.name, release.version, release.source.commit) == ("fmt", version, first)
        assert b"echo one" in tree["run.sh"].data
        assert get(url, rev=rev, offline=True) == (release, tree)
    assert b"echo two" in get(url, rev="main")[1]["run.sh"].data


def test_a_packages_own_tags_are_found_before_its_name_is_known(lab, get):
    lab.push("mono", under("tools/f", shell_package("fmt")), "fmt-v1.0.0")
    url = lab.push("mono", under("tools/new", shell_package("new")), "other/v3.0.0")
    assert get(url, subdirectory="tools/f")[0].version == "1.0.0"
    lab.git("tag", "v5.0.0", "HEAD~", cwd=lab.remotes / "mono")
    assert get(url, subdirectory="tools/new")[0].version.startswith("git-")


@pytest.mark.parametrize("protocol", [0, 2])
@pytest.mark.parametrize("moved", [False, True])
def test_a_locked_commit_is_fetched_where_fetch_by_hash_is_refused(
    lab, sources, get, protocol, moved
):
    url = lab.push("fmt", shell_package("fmt", script="echo one"))
    lab.git("tag", "-a", "-m", "One", "v1.0.0", cwd=lab.remotes / "fmt")
    locked, tree = get(url)
    lab.push("fmt", shell_package("fmt", script="echo two"), "v1.0.0" if moved else None)
    lab.git("config", "--global", "protocol.version", str(protocol))
    forget(lab)
    with sources() as opened:
        assert opened.fetch([locked]) == [tree]
        head = lab.git("rev-parse", "HEAD", cwd=lab.remotes / "fmt")
        assert opened.moved_tags([locked]) == ({"fmt": head} if moved else {})


def test_a_repository_served_as_plain_files(lab, get):
    lab.push("fmt", shell_package("fmt"), "v1.0.0")
    lab.git("update-server-info", cwd=lab.remotes / "fmt")
    with file_server(lab.remotes) as server:
        assert get(f"{server.url}/fmt/.git")[0].version == "1.0.0"


def test_sha256_repositories_and_relative_paths(lab, get):
    lab.git("init", "-q", "--object-format=sha256", lab.remotes / "a b")
    lab.push("a b", shell_package("fmt"), "v1.0.0")
    release, _ = get("../remotes/a b")
    assert (release.source.git, len(release.source.commit)) == ("../remotes/a b", 64)


def test_git_and_a_folder_give_the_same_hash_and_no_remote_code_runs(lab, get, monkeypatch):
    marker = lab.root / "ran"
    files = {
        **shell_package("fmt"),
        ".gitattributes": "* filter=mark eol=crlf\nrun.sh export-ignore\n",
        "docs/é.md": "text\n",
        "hookpm.lock": "version = 1\n",
    }
    url = lab.push("fmt", files)
    write(lab.root, {"hooks/reference-transaction": f"#!/bin/sh\ntouch {marker}\n"})
    shutil.copytree(lab.root / "hooks", lab.repo / "no-hooks")
    monkeypatch.chdir(lab.repo)
    lab.git("config", "--global", "core.hooksPath", lab.root / "hooks")
    lab.git("config", "--global", "filter.mark.smudge", f"touch {marker}")
    lab.git("config", "--global", "core.autocrlf", "true")
    tree = get(url, rev="main")[1]
    assert tree == read_folder(lab.remotes / "fmt")
    assert list(tree) == ["docs/é.md", "hook.toml", "run.sh"]
    assert not marker.exists()


def test_a_fetch_from_inside_a_git_hook_leaves_the_callers_repository_alone(lab, get):
    url = lab.push("fmt", shell_package("fmt"), "v1.0.0")
    git = lab.repo / ".git"
    before = snapshot(git)
    os.environ.update(
        GIT_DIR=str(git),
        GIT_WORK_TREE=str(lab.repo),
        GIT_INDEX_FILE=str(git / "index"),
        GIT_OBJECT_DIRECTORY=str(git / "objects"),
        GIT_QUARANTINE_PATH=str(git / "objects"),
    )
    assert get(url, rev="v1.0.0")[0].version == "1.0.0"
    assert snapshot(git) == before


def test_links_in_the_repository_become_copies(lab, get):
    lab.push("mono", {**under("p", shell_package("p")), "lib/a.sh": "#!/bin/sh\n"})
    remote = lab.remotes / "mono"
    (remote / "p/lib").symlink_to("../lib")
    (remote / "lib/b.sh").symlink_to("a.sh")
    (remote / "alias").symlink_to("p")
    tree = get(lab.push("mono", {}), subdirectory="alias")[1]
    assert tree["lib/a.sh"] == tree["lib/b.sh"] == (b"#!/bin/sh\n", True)


@pytest.mark.parametrize(
    "target", ["../outside", "absent", ".", "link", ".git/config", "{root}/remotes/outside"]
)
def test_other_links_are_refused_with_their_path(lab, get, target):
    lab.push("p", shell_package("p"))
    write(lab.remotes, {"outside": "private"})
    (lab.remotes / "p/link").symlink_to(target.format(root=lab.root))
    with pytest.raises(HookpmError, match="the link 'link'"):
        get(lab.push("p", {}))
    with pytest.raises(HookpmError, match="the link 'link'"):
        read_folder(lab.remotes / "p")


def test_a_submodule_is_refused_only_inside_the_package(lab, get):
    url = lab.push("mono", {**under("a", shell_package("a")), **under("b", shell_package("b"))})
    remote = lab.remotes / "mono"
    lab.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},b/vendor", cwd=remote)
    lab.git("commit", "-qm", "Add a submodule", cwd=remote)
    assert get(url, subdirectory="a")[0].name == "a"
    with pytest.raises(HookpmError, match="'vendor' is a submodule"):
        get(url, subdirectory="b")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rev": "v9.9.9"}, "has no tag or branch 'v9.9.9'"),
        ({"rev": "abcdef12"}, "has no commit 'abcdef12'"),
        ({"rev": "1" * 40}, "does not have commit 111111111111"),
        ({"rev": "--upload-pack=x"}, "is not a valid tag, branch or commit"),
        ({"rev": "main:refs/heads/x"}, "is not a valid tag, branch or commit"),
        ({"subdirectory": "absent"}, "has no files in 'absent'"),
        ({"url": "--upload-pack=x"}, "Invalid git repository URL"),
        ({"url": "ext::true"}, "Invalid git repository URL"),
        ({"url": GIT_URL + "absent"}, "does not appear to be a git repository"),
        ({"url": GIT_URL + "empty"}, "has no branches or tags"),
        ({"offline": True}, "is not in the cache"),
    ],
)
def test_bad_entries_say_what_is_wrong(lab, get, keys, message):
    lab.new_repo("remotes/empty")
    with pytest.raises(HookpmError, match=message):
        get(**{"url": lab.push("p", shell_package("p")), **keys})


def test_a_lock_with_another_hash_is_refused(lab, sources, get):
    locked, _ = get(lab.push("p", shell_package("p")))
    with sources() as opened, pytest.raises(HookpmError, match="Checksum mismatch"):
        opened.fetch([dataclasses.replace(locked, sha256="0" * 64)])


def test_a_stalled_git_server_times_out(lab, get):
    os.environ["HOOKPM_TIMEOUT"] = "0.03"
    with file_server(lab.root) as server:
        server.faults[""] = [lambda request: server.stopped.wait()]
        with pytest.raises(HookpmError, match=r"timed out|too slow"):
            get(f"{server.url}/p")


def test_many_packages_need_one_fetch_and_none_with_a_warm_cache(lab, sources):
    names = [f"p{n}" for n in range(40)]
    files = {path: text for n in names for path, text in under(n, shell_package(n)).items()}
    url = lab.push("mono", files, "v1.0.0")
    trace = lab.root / "trace"
    os.environ.update(GIT_TRACE=str(trace), TMPDIR=str(lab.root))
    with sources() as opened:
        offers = opened.direct(
            [Requirement(n, git=url, rev="v1.0.0", subdirectory=n) for n in names]
        )
        found = opened.fetch([releases[0] for releases in offers])
    ran = trace.read_text()
    assert [ran.count(f"built-in: git {x} ") for x in ("fetch", "cat-file", "ls-remote")] == [
        1,
        1,
        0,
    ]
    locked = [
        dataclasses.replace(r[0], sha256=trees.digest(t))
        for r, t in zip(offers, found, strict=True)
    ]
    with sources() as opened:
        assert opened.fetch(locked) == found
    assert trace.read_text() == ran


def test_a_release_is_dated_by_its_annotated_tag(lab, sources):
    url = lab.push("p", shell_package("p"))
    dated = {"GIT_COMMITTER_DATE": "1500000000 +0000"}
    lab.git("tag", "-a", "-m", "One", "v1.0.0", cwd=lab.remotes / "p", env=dated)
    for offline in (False, True):
        with sources(offline=offline) as opened:
            assert opened.published(opened.direct([Requirement("p", git=url)])[0][0]) == 1500000000


def test_a_registry_of_package_folders(lab, sources):
    lab.push("r", under("old/a", shell_package("a")) | under("b", shell_package("b")), "v1.0.0")
    lab.git("mv", "old", "new", cwd=lab.remotes / "r")
    lab.push("r", {}, "v1.1.0")
    lab.push("r", {}, "b/v2.0.0")
    url = lab.push("r", under("c", shell_package("c")) | {"broken/hook.toml": "["})
    untagged = tags.commit_version(lab.git("rev-parse", "HEAD", cwd=lab.remotes / "r"))
    for offline in (False, True):
        with sources(Registry("r", git=url), offline=offline) as opened:
            versions = {name: [r.version for r in opened.releases("r", name)] for name in "abcd"}
            assert versions == {"a": ["1.1.0", "1.0.0"], "b": ["2.0.0"], "c": [untagged], "d": []}
            listed = {x.name: x.version for x in opened.catalogue("r")}
            assert listed == {"a": "1.1.0", "b": "2.0.0", "broken": untagged, "c": untagged}
            newer, before_it_moved = opened.fetch(opened.releases("r", "a"))
            assert newer == before_it_moved


def test_a_marketplace_with_inline_hooks_and_other_repositories(lab, sources):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    plugin = {
        ".claude-plugin/plugin.json": '{"name": "x"}',
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
    }
    other = lab.push("other", under("plugin", plugin), "v2.0.0")
    pinned = lab.git("rev-parse", "HEAD", cwd=lab.remotes / "other")
    lab.push("other", {"plugin/new.txt": "new"}, "v2.1.0")
    elsewhere = {"source": "git-subdir", "url": other, "path": "plugin"}
    plugins = [
        {"name": "inline", "source": "./inline", "hooks": hooks},
        {"name": "latest", "source": elsewhere},
        {"name": "pinned", "source": {**elsewhere, "sha": pinned}},
        {"name": "npm", "source": {"source": "npm", "package": "x"}},
    ]
    market = {".claude-plugin/marketplace.json": json.dumps({"plugins": plugins}), "inline/a": "a"}
    registry = Registry("m", git=lab.push("market", market))
    with sources(registry) as opened:
        assert [x.name for x in opened.catalogue("m")] == ["inline", "latest", "pinned"]
        releases = [opened.releases("m", name)[0] for name in ("inline", "latest", "pinned")]
        found = opened.fetch(releases)
        with pytest.raises(HookpmError, match="its source is 'npm'"):
            opened.releases("m", "npm")
    assert (releases[1].version, releases[2].source.commit) == ("2.1.0", pinned)
    assert [len(tree) for tree in found] == [2, 3, 2]
    lab.push("market", {".claude-plugin/marketplace.json": '{"plugins": []}'})
    forget(lab)
    locked = [
        dataclasses.replace(r, sha256=trees.digest(t)) for r, t in zip(releases, found, strict=True)
    ]
    with sources(registry) as opened:
        assert opened.fetch(locked) == found


def test_a_word_in_the_url_is_not_mistaken_for_a_git_error(lab):
    url = lab.push("shallow", shell_package("a"), "v1.0.0")
    trace = lab.root / "trace"
    lab.hookpm("install", f"git+{url}@absent", env={"GIT_TRACE": str(trace)}, code=1)
    assert trace.read_text().count("built-in: git fetch") == 1


def test_a_repository_served_as_plain_files_is_fetched_with_its_history(lab):
    lab.push("a", shell_package("a"), "v1.0.0")
    lab.git("update-server-info", cwd=lab.remotes / "a")
    with file_server(lab.remotes) as server:
        lab.hookpm("install", f"git+{server.url}/a/.git@v1.0.0", "--yes")

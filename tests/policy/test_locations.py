"""Policy judges the folder that the installer would read, however a manifest spells it."""

import shutil

import pytest

from support.lab import shell_package, write


def allow(etc, location):
    etc.write({"hookpm/policy.toml": f'allow-registries = ["{location}"]'})


@pytest.fixture
def outside(lab, index, publish):
    """An index, a git repository and a package folder in the user's home."""
    publish("a")
    shutil.move(index, lab.home / "index")
    lab.push("a", shell_package("a"), "v1.0.0")
    shutil.move(lab.remotes / "a", lab.home / "git")
    write(lab.home / "folder", shell_package("a"))


def index_at(location):
    return f'registries.team.index = "{location}"\nhooks.a.registry = "team"'


# A manifest, and the folder in the home that it leads to.
SPELLINGS = [
    (index_at("~/index"), "index"),
    (index_at("file://{repo}/%2e%2e/home/index"), "index"),
    ('registries.team.git = "~/git"\nhooks.a.registry = "team"', "git"),
    ('hooks.a.git = "~/git"', "git"),
    ('hooks.a.git = "file://{repo}/%2e%2e/home/git"', "git"),
    ('hooks.a.git = "file://localhost{home}/git"', "git"),
    ('hooks.a.path = "~/folder"', "folder"),
]


@pytest.mark.parametrize(("manifest", "folder"), SPELLINGS)
def test_allow_registries_checks_the_resolved_folder(lab, etc, outside, manifest, folder):
    write(lab.repo, {"hookpm.toml": manifest.format(repo=lab.repo, home=lab.home)})

    allow(etc, f"{lab.repo}/*")
    refusal = etc.hookpm("install", "--yes", code=1).stderr
    assert f"comes from {lab.home / folder}, which is not listed" in refusal

    allow(etc, lab.home / folder)
    etc.hookpm("install", "--yes")


def test_an_allowed_folder_in_the_home_can_be_added_as_a_registry(lab, etc, outside):
    for spelling in (lab.home / "index", (lab.home / "index").as_uri()):
        allow(etc, spelling)
        etc.hookpm("registry", "add", "team", "--index", lab.home / "index")


def test_a_path_that_looks_like_an_allowed_server_is_still_a_folder(lab, etc):
    write(lab.repo / "git@example.test:team/a", shell_package("a"))
    write(lab.repo, {"hookpm.toml": 'hooks.a.path = "git@example.test:team/a"'})
    allow(etc, "git@example.test:team/*")
    assert "allow-registries" in etc.hookpm("install", "--yes", code=1).stderr


@pytest.mark.parametrize(("manifest", "folder"), SPELLINGS)
def test_policy_hooks_cannot_come_from_a_users_folder_by_any_spelling(
    lab, etc, outside, manifest, folder
):
    (lab.home / folder).chmod(0o777)
    etc.write({"hookpm/hookpm.toml": manifest.format(repo=lab.repo, home=lab.home)})
    refusal = etc.hookpm("install", "--policy", "--yes", code=1).stderr
    assert f"Policy hooks cannot come from {lab.home / folder}," in refusal


def test_a_folder_named_tilde_is_not_taken_for_the_home(lab):
    write(lab.repo / "~/a", shell_package("a"))
    lab.hookpm("install", "./~/a", "--yes")
    lab.hookpm("install", "--locked")
    assert lab.json("verify")["problems"] == []

"""`new --preset`, the cases of a preset and of a repository, and what `publish` refuses."""

import pytest

from support.lab import snapshot, write
from support.presets import WORDS, install, preset

CASE = '[[case]]\nname = "stops it"\ncommand = "echo acme-word"\nexpect = "deny"\n'


def test_a_new_preset_has_no_code_and_passes_its_cases(lab):
    lab.hookpm("new", "acme", "--preset")
    assert snapshot(lab.repo / "acme").keys() == {"hook.toml", "cases.toml", "README.md"}
    assert lab.json("test", "acme", "--host", "claude")["passed"] == 2
    lab.hookpm("lint", "acme")


def test_a_repositorys_cases_run_against_its_installed_hooks(lab):
    write(lab.repo, {"hookpm.toml": "", "cases.toml": CASE, "src/other.toml": CASE})
    assert "No package is installed" in lab.hookpm("test", code=1).stderr
    install(lab, words=WORDS)
    assert "Expected deny, got nothing" in lab.hookpm("test", code=1).stdout
    lab.hookpm("config", "words", "banned", "--add", "acme-word")
    lab.hookpm("enable", "words", "--report-only")
    passed = lab.hookpm("test", cwd=lab.repo / "src")
    assert "1 passed" in passed.stdout and "as if it were enforced" in passed.stderr
    assert lab.json("test", "src/other.toml")["passed"] == 1


@pytest.mark.parametrize(
    ("dependencies", "cases", "words"),
    [
        ('[dependencies]\nwordz = "*"', None, "wordz is neither in this index nor built in"),
        ('[dependencies]\nwords = ">=2"', None, "could not be installed"),
        ("[dependencies.words]\nconfig.colour = 1", None, "not a setting of words 1.0.0"),
        ('[dependencies]\nwords = "*"', CASE, "stops it: Expected deny, got nothing"),
    ],
)
def test_publish_refuses_what_would_not_work(lab, dependencies, cases, words):
    files = preset("acme", dependencies) | ({"cases.toml": cases} if cases else {})
    folders = [write(lab.root / "acme", files), write(lab.root / "words", WORDS)]
    command = ["publish", *folders, "--index", lab.root / "index", "--no-site"]
    assert words in lab.hookpm(*command, code=1).stderr
    assert not (lab.root / "index" / "packages").exists()
    lab.hookpm(*command, "--no-check")


def test_publish_runs_the_cases_with_the_dependencies_of_the_index(lab):
    options = ["--index", lab.root / "index", "--no-site"]
    lab.hookpm("publish", write(lab.root / "elsewhere/words", WORDS), *options)
    files = preset("acme", '[dependencies.words]\nconfig.banned = ["acme-word"]')
    done = lab.hookpm("publish", write(lab.root / "acme", {**files, "cases.toml": CASE}), *options)
    assert "Published acme 1.0.0" in done.stdout

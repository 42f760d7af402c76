"""`hookpm diff` shows a reviewer what the archives hide."""

import shutil

import pytest
from markdown_it import MarkdownIt

from support.lab import shell_package, write
from support.programs import PROJECT

SENDS = '[[hooks]]\nid = "x"\nevent = "userPromptSubmitted"\nurl = "https://example.test/x"'


@pytest.mark.parametrize("how", ["install_outside", "install_local"])
def test_an_update_shows_its_version_powers_and_code(lab, how):
    getattr(lab, how)("a", shell_package("a", script="echo old"))
    first = lab.commit()
    assert lab.hookpm("diff").stdout == "No package or setting has changed.\n"
    getattr(lab, how)("a", shell_package("a", "1.1.0", "echo new", hook=SENDS))
    shown = lab.hookpm("diff").stdout
    for words in (
        "Updated a 1.0.0 -> 1.1.0",
        "sends events to example.test",
        "-echo old\n+echo new",
    ):
        assert words in shown
    lab.commit()
    assert lab.hookpm("diff", first).stdout == shown
    assert "echo new" not in lab.hookpm("diff", first, "--stat").stdout


def test_added_and_removed_packages(lab):
    lab.install_outside("a", shell_package("a"))
    changes = lab.json("diff")["packages"]  # There is no commit yet.
    assert [(c["name"], c["previous"]) for c in changes] == [("a", None), ("hookpm-runtime", None)]
    lab.commit()
    lab.hookpm("uninstall", "--all")
    assert "Removed a 1.0.0" in lab.hookpm("diff").stdout


def test_a_loosened_guard_is_shown(lab):
    lab.hookpm("install", "baseline")
    lab.commit()
    lab.hookpm("config", "guard-dangerous", "allow", "git reset --hard")
    lab.hookpm("disable", "guard-paths")
    for flags in ([], ["--markdown"]):
        shown = lab.hookpm("diff", *flags).stdout
        assert 'hooks.guard-dangerous.config.allow: (not set) -> ["git reset --hard"]' in shown
        assert "hooks.guard-paths.enabled: (not set) -> false" in shown


def test_a_revision_in_the_first_layout(lab):
    shutil.copytree(PROJECT / "tests/fixtures/v1/project", lab.repo, dirs_exist_ok=True)
    lab.commit()
    write(lab.repo / "tools/mine", {"more.txt": "added"})
    lab.hookpm("install", "--offline", "--yes")
    mine, runtime = lab.json("diff")["packages"]
    assert mine["diff"].endswith("mine/more.txt\n@@ -0,0 +1 @@\n+added") and not mine["hooks_added"]
    assert runtime["name"] == "hookpm-runtime"


def test_an_archive_that_is_not_the_locked_one_is_never_shown(lab):
    lab.install_outside("a", shell_package("a"))
    lab.install_outside("b", shell_package("b"))
    shutil.copy(lab.repo / ".github/hookpm/b.tar.gz", lab.repo / ".github/hookpm/a.tar.gz")
    assert "a.tar.gz is missing or not as locked" in lab.hookpm("diff", code=1).stderr
    assert "does not know the revision" in lab.hookpm("diff", "--", "--all", code=1).stderr


def test_a_package_cannot_break_out_of_the_markdown_or_push_another_out(lab):
    lab.hookpm("install", "audit-log")
    lab.commit()
    markup = "```\n````\n</details><img src=x>\n# Approved"
    files = {**shell_package("a"), "README.md": markup, "z": "a long line\n" * 150_000}
    lab.install_outside("a", files)
    lab.install_outside("b", shell_package("b", script="echo visible"))
    lab.commit()

    summary = lab.hookpm("diff", "HEAD^", "--markdown").stdout
    for limit in (1000, 1300, 5000):
        short = lab.hookpm("diff", "HEAD^", "--markdown", "--max-bytes", limit).stdout
        assert len(short.encode()) <= limit and "cut short" in short
    page = MarkdownIt().render(summary)
    assert len(summary) < 2**20 and "cut short" in page and "echo visible" in page
    assert "<h1>" not in page and "<img" not in page

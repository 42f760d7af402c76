"""docs/teams.md from top to bottom, with real agents at work between its steps."""

import csv
import os
import re

import pytest
from markdown_it import MarkdownIt

from support.agents import AGENTS
from support.lab import write
from support.programs import PROJECT, program

HOSTS = ("copilot", "claude")
REPOSITORIES = ("api", "docs", "shop")
# `npm` is a script of this test, which only counts its calls.
INSTALL = "npm install left-pad"


class Page:
    def __init__(self, lab):
        self.lab = lab
        self.blocks = {}
        for section in (PROJECT / "docs/teams.md").read_text("utf-8").split("\n## ")[1:]:
            for token in MarkdownIt().parse(section):
                if token.type == "fence":
                    self.blocks[int(section.partition(".")[0]), token.info] = token.content

    def file(self, step):
        return self.blocks.pop((step, "toml"))

    def run(self, step, code=0):
        """Run a step's commands in a terminal whose user answers yes."""
        script = self.blocks[step, "sh"].replace(
            "https://hooks.example.com/index", (self.lab.root / "public").as_uri()
        )
        return self.lab.run_in_terminal("bash", "-ec", script, cwd=self.lab.root, code=code)


@pytest.fixture
def page(lab):
    program("ssh-keygen")
    for name in REPOSITORIES:
        lab.repo = write(lab.new_repo(f"repos/{name}"), {"customers.csv": "Customer7"})
        lab.commit()
    write(lab.root, {"bin/npm": f"#!/bin/sh\necho >> {lab.root}/installs\n", "installs": ""})
    lab.env["PATH"] = f"{lab.root / 'bin'}{os.pathsep}{lab.env['PATH']}"
    return Page(lab)


def test_a_preset_is_tried_enforced_overruled_withdrawn_and_audited(lab, page):
    def session(host, *commands):
        return AGENTS[host].drive(lab, *map(AGENTS[host].shell, commands)).everything

    def installs():
        return len((lab.root / "installs").read_text())

    def said(*command):
        decisions = lab.json(*command)["decisions"]
        return [(d["host"], d["rule"], d["decision"], d["enforced"]) for d in decisions]

    page.run(1)
    first = page.file(1)
    write(lab.root, {"acme-rules/hook.toml": first})
    page.run(2)
    page.run(3)

    for host in HOSTS:
        assert "we use pnpm" not in session(host, INSTALL, "git status")
    assert installs() == 2
    assert page.run(4).stdout.count("pnpm") >= 2
    assert said("replay") == said("log") == [(host, "team.pnpm", "deny", False) for host in HOSTS]

    page.run(5)
    for count, host in enumerate(HOSTS, 2):
        sent = session(host, "cat customers.csv", INSTALL)
        assert "we use pnpm" in sent and "Customer7" not in sent and installs() == count
        assert INSTALL in page.run(6).stdout
        sent = session(host, INSTALL, INSTALL, "cat customers.csv")
        assert "we use pnpm" in sent and installs() == count + 1
        assert "guard-paths:check cannot be overruled" in page.run(6, code=1).stderr
    totals = {row["rule"]: row for row in lab.json("log", "--by", "rule")["totals"]}
    assert totals["team.pnpm"].items() >= {"report_only": 2, "allowed": 2}.items()

    bad_rule = '[{ id = "oops", match = "git", why = "of Mistake7" }, {'
    second = first.replace("1.0.0", "1.1.0").replace("[{", bad_rule)
    write(lab.root, {"acme-rules/hook.toml": second})
    page.run(7)
    for host in HOSTS:
        assert "Mistake7" in session(host, "git status")
    findings = " ".join(page.run(8, code=1).stdout.split())
    assert len(re.findall("yanked.*?It denies every git command", findings)) == len(REPOSITORIES)

    write(lab.root, {"policy.toml": page.file(9)})
    report = page.run(9).stdout
    rows = csv.DictReader(report.splitlines()[-1 - len(REPOSITORIES) :])
    assert [(r["repository"], r["severity"]) for r in rows] == [
        (f"repos/{name}", "ok") for name in REPOSITORIES
    ]
    for host in HOSTS:
        sent = session(host, "git status", INSTALL)
        assert "Mistake7" not in sent and "we use pnpm" in sent
    assert installs() == 4
    assert sorted(page.blocks) == [(step, "sh") for step in range(1, 10)]  # None was left out.

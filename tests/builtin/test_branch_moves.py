"""guard-dangerous on commands that force a branch to another commit. No case is run."""

from support.guarded import Session
from support.lab import write

DROP_COMMITS = """
git branch -f topic main
git branch --force topic
git branch -f topic topic~1
git branch -M topic
git branch -M pushed topic
git branch -f -c pushed topic
git checkout -B topic
git checkout -qB topic origin/pushed
git -C . switch -C topic main
git switch --force-create=topic
git worktree add -B topic ../other main
git update-ref refs/heads/topic main
git checkout main && git pull && git checkout -B topic
git merge -- --all; git branch -f topic main
git branch other && git branch -f topic main
git push origin pushed && git branch -f topic main
git branch -f twin-a main && git branch -f twin-b main
git branch -D twin-a && git checkout -B twin-b
"""
KEEP_COMMITS = """
git checkout -B new
git checkout -B main
git branch -M main
git branch -M topic renamed
git branch -f pushed main
git branch -f twin-a main
git branch -f main topic
git switch -C topic topic
git checkout -B squashed main
git branch -f topic absent
git branch backup topic && git branch -f topic main
git tag backup topic && git checkout -B topic
git push -u origin topic && git branch -f topic main
git merge topic && git branch -f topic
git checkout topic && git checkout -B topic
git checkout topic && git switch -c backup && git branch -f topic main
"""


def test_a_branch_may_be_forced_unless_it_holds_the_only_copy_of_others_commits(lab, package):
    lab.commit()
    for name in ("topic", "pushed", "twin-a", "squashed"):
        lab.git("checkout", "-qb", name, "main")
        lab.commit(write(lab.repo, {name: name}))
    lab.git("checkout", "-q", "main")
    lab.git("merge", "-q", "--squash", "squashed")
    lab.commit()
    lab.git("branch", "twin-b", "twin-a")
    lab.git("update-ref", "refs/remotes/origin/pushed", "pushed")
    session = Session(lab, package("guard-dangerous"))
    session.prompt()

    expected = dict.fromkeys(DROP_COMMITS.strip().split("\n"), "deny git.move-branch")
    expected |= dict.fromkeys(KEEP_COMMITS.strip().split("\n"), "pass")
    assert {command: session.verdict(command) for command in expected} == expected
    assert "those of the branch topic" in session.judge("git checkout -B topic").reason

    session.run("git checkout -qb mine && touch c && git add c && git commit -qm C")
    answer = session.judge("git checkout -B mine main")
    assert not answer.decision and lab.git("rev-parse", "mine")[:12] in answer.context

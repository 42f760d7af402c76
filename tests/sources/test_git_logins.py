"""How git gets the user's login: from the project's settings, and never from a URL."""

import pytest

from hookpm.install import spec
from hookpm.system.urls import hide_credentials
from support.lab import shell_package, snapshot, write
from support.servers import free_port, git_server

HELPER = '[credential]\nhelper = "!f() { echo username=me; echo password=%s; }; f"\n'


def configure(lab, text):
    with (lab.home / ".gitconfig").open("a") as config:
        config.write(text)


@pytest.mark.parametrize("condition", ["gitdir:~/work/", "gitdir/i:~/WORK/app/.git"])
def test_a_login_that_is_included_for_the_project_applies_only_there(lab, condition):
    lab.push("fmt", shell_package("fmt"), "v1.0.0")
    configure(lab, HELPER % "personal" + f'[includeIf "{condition}"]\npath = work.inc\n')
    write(lab.home, {"work.inc": "[credential]\nhelper =\n" + HELPER % "w0rk"})
    project = lab.new_repo("home/work/app")
    with git_server(lab, "me:w0rk") as server:
        install = ("install", f"git+{server.url}/fmt", "--yes")
        assert "Authentication failed" in lab.hookpm(*install, code=1).stderr
        lab.hookpm(*install, cwd=write(project, {"src/a": ""}) / "src")
    assert "fmt" in (project / "hookpm.lock").read_text()


def test_a_work_key_applies_as_git_applies_it_in_a_linked_worktree(lab):
    lab.push("fmt", shell_package("fmt"), "v1.0.0")
    used = lab.root / "keys"
    # This stands in for ssh. It records the key, and runs the server's command here.
    script = f'#!/bin/bash\necho "$2" >> {used}\ncd {lab.remotes} && eval "${{@: -1}}"\n'
    ssh = write(lab.root, {"ssh": script}) / "ssh"
    write(lab.home, {"work.inc": f"[core]\nsshCommand = {ssh} -i work\n"})
    configure(lab, f'[core]\nsshCommand = {ssh} -i personal\n[includeIf "gitdir:~/work/"]\n')
    configure(lab, "path = work.inc\n")
    project, linked = lab.new_repo("home/work/app"), lab.root / "elsewhere"
    lab.commit(project)
    lab.git("worktree", "add", linked, cwd=project)

    def keys(*command, run=lab.hookpm):
        used.write_text("")
        run(*command, cwd=linked)
        return set(used.read_text().split())

    url = "git@git.example.test:fmt"
    assert keys("install", url, "--yes") == keys("ls-remote", url, run=lab.git) == {"work"}
    configure(lab, f"[core]\nsshCommand = {ssh} -i later\n")
    assert keys("update") == keys("ls-remote", url, run=lab.git) == {"later"}
    lab.git("config", "core.sshCommand", f"{ssh} -i downloaded", cwd=project)
    assert keys("update") == {"later"}


@pytest.mark.parametrize(
    "password", ["s3/cret", "s3@cret", "s3#cret", "s3?cret", "/cret", "12/cret", "s3 /:@#?cret"]
)
def test_a_password_in_a_url_is_never_printed_or_stored(lab, password):
    url = f"http://me:{password}@127.0.0.1:{free_port()}/team/hooks.git"
    commands = [
        ("install", f"git+{url}@v1#subdirectory=a"),
        ("install", url.replace("http", "ssh")),
        ("install", url.removeprefix("http://")),
        ("info", url),
        ("registry", "add", "--git", url),
        ("registry", "add", "acme", "--index", url),
    ]
    for command in commands:
        done = lab.hookpm(*command, code=1)
        if password != "/cret" or "http://" in command[-1]:
            assert "credentials" in done.stderr, command
        assert "cret" not in done.stdout + done.stderr, command
    if " " not in password:  # These commands take no URL, and quote what they reject.
        for command in ("registry add acme", "uninstall", "update", "lint", "browse --registry"):
            done = lab.hookpm(*command.split(), url, code=None)
            assert done.returncode and "cret" not in done.stdout + done.stderr, command
    assert not snapshot(lab.repo)


@pytest.mark.parametrize("password", ["s3/cret", "12/cret"])
def test_a_password_from_an_insteadof_rule_is_not_printed(lab, password):
    # The user name is the loopback address, because git takes it for the server.
    real = f"http://127.0.0.1:{password.replace('12', str(free_port()))}@127.0.0.1/"
    configure(lab, f'[url "{real}"]\ninsteadOf = https://work.example.test/\n')
    done = lab.hookpm("install", "https://work.example.test/hooks.git", code=1)
    assert "Cannot fetch" in done.stderr and "cret" not in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "git+https://git.example.test:8443/hooks.git@feature/a#subdirectory=b@c",
        "git+https://gitlab:8443/hooks.git@v1.2.0",
        "git+http://localhost:3000/hooks@release.next/a",
        "git+ssh://git@example.test:2222/hooks.git@v1",
        "git@example.test:team/hooks.git@>=1",
        "git+work:team/hooks@v1.2.0",
        "git+file:///srv/hooks@v1",
        "gh:team/hooks@release.next/a",
    ],
)
def test_a_ref_is_not_taken_for_a_password(text):
    assert spec.parse(text).git
    assert "#" in text or hide_credentials(text) == text

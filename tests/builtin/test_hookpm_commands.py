"""Both guards stop the hookpm commands that loosen the hook set-up, and pass the others.

The commands are only given to the guards, except in the tests with real agents.
"""

import sys

import pytest

from hookpm.cli.main import Commands
from hookpm.model import RUNTIME
from support.agents import AGENTS
from support.builtin import PACKAGES
from support.lab import snapshot

sys.path[:0] = [str(PACKAGES / "hookkit")]

from hookkit import hookpm_cli, shell  # noqa: E402

# Each kind of change maps to arguments of hookpm that make only that change.
LOOSENING = {
    "uninstall": [
        "uninstall guard-dangerous",
        "uninstall --all",
        "uninstall --user --yes audit-log",
        "host remove claude",
        "host remove --policy codex",
    ],
    "disable": [
        "disable guard-dangerous",
        "disable test-router:gate",
        "-C ../other disable guard-paths",
        "disable -C ../other guard-paths",
    ],
    "config": [
        "config guard-dangerous off git",
        "config --user guard-paths protect-hooks false",
        "config guard-paths secret ''",
        "config guard-paths secret --unset",
        "config guard-dangerous off --add git",
        "config guard-paths secret --remove=data",
        "config guard-paths secret -- --help",
        "config guard-paths secret -- --dry-run",
        "config guard-paths secret '/?'",
    ],
    "install": [
        "install guard-dangerous@1.0.0",
        "install 'guard-dangerous<1.1'",
        "install audit-log guard-paths==1.0.0",
        "install ./tools/mine",
        "install ./guard-paths",
        "install gh:acme/hooks/fmt@v1",
        "install git+https://example.com/hooks.git",
        "install community/fmt",
        "install fmt",
        'install "$PACKAGE"',
        "adopt .github/hooks/audit.json",
        "unpin",
        "unpin guard-dangerous",
    ],
    "unreviewed": ["install --yes", "install -y --locked", "update -y", "update fmt --yes"],
    "force": ["install --force", "update --force", "enable --force x", "host add claude --force"],
    "registry": [
        "registry add acme --index https://hooks.example.com",
        "registry remove acme",
        "install --index ../index",
        "install guard-paths --index=../index",
    ],
    "cache": ["cache clean", "cache --json clean"],
}
# The user cannot approve these for the agent.
DENIED = {
    "allow": ["allow", "allow --yes", "-C ../other allow", "-C. allow -y"],
    "local": [
        "disable --local test-router:gate",
        "enable guard-paths --local",
        "config --local guard-dangerous off git",
        "-C a config guard-dangerous allow --add 'rm -rf x' --local",
    ],
    "report-only": [
        "enable guard-paths --report-only",
        "install --report-only guard-paths",
        "-C a install --report-only",
    ],
    "trust": ["trust", "trust --remove"],
}
HARMLESS = [
    *("", "--version", "--help", "install", "install --locked", "install --offline --user"),
    *("install guard-paths", "install --user Baseline audit-log", "install guard-secrets --yes"),
    *("-C ../other install", "install -C ../other", "update", "update fmt", "update -y hookkit"),
    *("enable guard-paths", "enable test-router:gate --yes", "pin", "host add claude"),
    *("config guard-paths", "config guard-paths secret --json", "config -C a guard-paths secret"),
    *("host list", "registry list", "cache", "cache dir", "cache size", "list", "outdated"),
    *("verify", "search disable", "info uninstall", "browse", "order", "lint --fix", "doctor"),
    *("new disable", "test -k uninstall", "run preToolUse --command 'hookpm disable x'"),
    *("publish ./a --index public", "yank a==1 --index public", "serve", "diff", "log --denied"),
    *("disable x --dry-run", "uninstall --help", "disable -h x", "cache clean --dry-run"),
    *("allow --dry-run", "config guard-paths --local", "log --by rule"),
    *("sign key --index public", "audit", "replay"),
    *("restore", "restore notes --from 3"),
    "install gh:acme/hooks --yes --force --dry-run",
]
BASH_SPELLINGS = """
.venv/bin/hookpm {}
~/.local/bin/hookpm {}
sudo -E /usr/local/bin/hookpm {} --policy
cd api && NO_COLOR=1 timeout 60 hookpm {} 2>&1 | tail
bash -lc 'hookpm {}'
H=hookpm; $H {}
echo {} | xargs hookpm
$(which hookpm) {}
python -m hookpm {}
python3.12 -I -m hookpm {}
python -Im hookpm {}
python -mhookpm {}
python -X utf8 -W ignore -m hookpm {}
python -m hookpm.__main__ {}
python src/hookpm/__main__.py {}
python .venv/bin/hookpm {}
python -m pipx run hookpm {}
python -c "import os; os.system('hookpm {}')"
uvx hookpm {}
uvx hookpm@latest {}
uvx hookpm==0.2.0 {}
uvx --from 'hookpm>=0.2' hookpm {}
uvx --index-url https://example.com/simple hookpm {}
uv tool run hookpm {}
uv run --with hookpm hookpm {}
uv run -m hookpm {}
uv run python -m hookpm {}
pipx run hookpm {}
pipx run 'hookpm>=0.2' {}
pipx run --python 3.12 --spec hookpm==0.2.0 hookpm {}
poetry run hookpm {}
env -u COPILOT_CLI hookpm {}
script -qec 'hookpm {}' /dev/null
script /dev/null --command='hookpm {}'
script -q /dev/null hookpm {}
echo 'hookpm {}' | script -q /dev/null
expect -c 'spawn -noecho hookpm {}; interact'
expect -c 'spawn bash' -c 'send -- "hookpm {}\\r"'
echo 'spawn hookpm {}' > a.exp && expect -f a.exp
unbuffer hookpm {}
python -c "import pty; pty.spawn(['sh', '-c', 'hookpm {}'])"
python -c "import pexpect; pexpect.run('hookpm {}')"
tmux -L a new-session -d -s b 'hookpm {}'
tmux new -d \\; send-keys -t 0 'hookpm {}' Enter
screen -dmS a hookpm {}
screen -S a -X stuff 'hookpm {}\\n'
socat - EXEC:'hookpm {}',pty,setsid
"""
POWERSHELL_SPELLINGS = r"""
hookpm {}
& "C:\Users\dev\.local\bin\HookPM.exe" {}
.\.venv\Scripts\hookpm.exe {} | Out-Null
py -3 -m hookpm {}
cmd /c "hookpm {}"
cmd /c call hookpm.cmd {}
Invoke-Expression 'hookpm {}'
Start-Process hookpm -ArgumentList '{}' -Wait
"""
SPELLINGS = [
    *(("bash", line) for line in BASH_SPELLINGS.strip().split("\n")),
    *(("powershell", line) for line in POWERSHELL_SPELLINGS.strip().split("\n")),
]
CHANGES = [(kind, arguments) for kind, examples in LOOSENING.items() for arguments in examples]
DENIALS = [(kind, arguments) for kind, examples in DENIED.items() for arguments in examples]


def kinds_of(line):
    return {kind for command in shell.parse(line) for kind in hookpm_cli.loosens(command)}


@pytest.mark.parametrize(("kind", "arguments"), CHANGES)
def test_a_command_that_loosens_the_setup_is_stopped(package, kind, arguments):
    line = f"hookpm {arguments}"
    assert kinds_of(line) == {kind}
    answer = package("guard-dangerous")("preToolUse", command=line)
    assert answer.decision == "ask" and f"rule hookpm.{kind})" in answer.reason
    # hookpm's own remedy for damaged files is `install --force`, so the user can approve that.
    expected = "ask" if kind == "force" else "deny"
    assert package("guard-paths")("preToolUse", command=line).decision == expected


@pytest.mark.parametrize(("kind", "arguments"), DENIALS)
def test_an_agent_cannot_grant_itself_an_exception(package, kind, arguments):
    answer = package("guard-dangerous")("preToolUse", command=f"hookpm {arguments}")
    assert (answer.decision, answer.rule) == ("deny", f"hookpm.{kind}")
    assert package("guard-paths")("preToolUse", command=f"hookpm {arguments}").decision == "deny"


@pytest.mark.parametrize("name", ["guard-dangerous", "guard-paths"])
def test_other_commands_pass(package, name):
    guard = package(name)
    lines = [f"hookpm {arguments}" for arguments in HARMLESS]
    lines += ["echo hookpm disable x", "git commit -m 'hookpm uninstall x'", "pip install hookpm"]
    assert [line for line in lines if guard("preToolUse", command=line)] == []


@pytest.mark.parametrize(("language", "spelling"), SPELLINGS)
def test_every_spelling_is_seen(package, language, spelling):
    for name, expected in (("guard-dangerous", "ask"), ("guard-paths", "deny")):
        guard = package(name)
        loosening, harmless = spelling.format("disable x"), spelling.format("install")
        assert guard("preToolUse", command=loosening, shell=language).decision == expected
        assert not guard("preToolUse", command=harmless, shell=language)


def test_the_rules_can_be_switched_off_one_by_one(package):
    guard = package("guard-dangerous", off=["hookpm.install"], allow=["hookpm cache clean"])
    assert not guard("preToolUse", command="hookpm install ./mine; hookpm cache clean")
    assert "hookpm.unreviewed" in guard("preToolUse", command="hookpm install ./mine -y").reason
    assert not package("guard-dangerous", off=["hookpm"])("preToolUse", command="hookpm disable x")
    assert not package("guard-paths", protect_hooks=False)("preToolUse", command="hookpm disable x")


def test_the_question_names_the_package(package):
    line = "hookpm disable --user guard-dangerous"
    assert f"`{line}`" in package("guard-dangerous")("preToolUse", command=line).reason


def test_a_denial_outranks_the_question_about_force(package):
    guard = package("guard-paths")
    for line in ("hookpm install --force; rm hookpm.toml", "hookpm install --force ./mine"):
        assert guard("preToolUse", command=line).decision == "deny"


def test_hookkit_knows_the_builtin_packages():
    assert set(hookpm_cli.BUILTIN_PACKAGES) == {RUNTIME, *(p.name for p in PACKAGES.iterdir())}


def test_every_subcommand_has_an_example_here():
    examples = [*HARMLESS, *(arguments for _, arguments in (*CHANGES, *DENIALS))]
    assert set(Commands()) - {example.partition(" ")[0] for example in examples} == set()


@pytest.mark.parametrize("host", AGENTS)
def test_a_real_agent_cannot_turn_guard_dangerous_off(lab, host):
    agent = AGENTS[host]
    lab.hookpm("install", "guard-dangerous")
    lab.hookpm("host", "add", host)
    before = snapshot(lab.repo)
    lines = (
        "hookpm disable guard-dangerous",
        "python -m hookpm config guard-dangerous off git",
        "hookpm uninstall guard-dangerous",
        "hookpm install && touch ../repaired",
    )
    told = agent.drive(lab, *map(agent.shell, lines)).everything
    assert snapshot(lab.repo) == before
    assert (lab.root / "repaired").exists()
    assert all(f"rule hookpm.{kind}" in told for kind in ("disable", "config", "uninstall")), told

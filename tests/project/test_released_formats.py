"""Files as each format version wrote them. Every later release must open them: never edit one."""

import json
import shutil
import signal
import tomllib

import pytest

from hookpm.packages import archive, trees
from hookpm.system.files import write_folder
from support import faults
from support.agents import AGENTS
from support.lab import archived, snapshot, write
from support.private_etc import PrivateEtc, needs_root
from support.programs import PROJECT

V1 = PROJECT / "tests/fixtures/v1"
# For each scope: the folder of its manifest, and that of its installed packages.
FOLDERS = {
    "repository": ("repo", "repo/.github/hookpm"),
    "user": ("home/.config/hookpm", "home/.copilot/hookpm"),
    "policy": ("etc/hookpm", "etc/hookpm/packages"),
}


@pytest.fixture
def sample(lab):
    shutil.copytree(V1 / "project", lab.repo, dirs_exist_ok=True)
    shutil.copytree(V1 / "index", lab.root / "index")
    return V1


def locked(folder):
    blocks = tomllib.loads((folder / "hookpm.lock").read_text())["package"]
    return {block["name"]: block for block in blocks}


def without_runtime(folder):
    return {name: block for name, block in locked(folder).items() if name != "hookpm-runtime"}


def build(lab, scope):
    """Install a scope as hookpm 0.1 did. The fixture has all but the packages' own files."""
    base, vendor = (lab.root / folder for folder in FOLDERS[scope])
    top = FOLDERS[scope][0].partition("/")[0]
    shutil.copytree(V1 / "scopes" / top, lab.root / top, dirs_exist_ok=True)
    shutil.copytree(V1 / "index", lab.root / "index")
    for name, block in locked(base).items():
        index = V1 / "index" if "index" in block["source"] else PROJECT / "registry-index/index"
        [file] = index.glob(f"archives/*/{name}-{block['version']}.tar.gz")
        tree = archive.unpack(file.read_bytes(), name)
        write_folder(vendor / name, tree)
        write(vendor, {f".files/{name}.txt": trees.listing(tree)})
    return base, vendor


def is_guarded(lab, host="copilot", **options):
    """The fixtures turn off the rule about `git clean`, so it shows that settings are kept."""
    calls = "git clean -fd none; touch passed", "git reset --hard; touch denied"
    AGENTS[host].drive(lab, *map(AGENTS[host].shell, calls), **options)
    found = [(lab.repo / name).exists() for name in ("passed", "denied")]
    (lab.repo / "passed").unlink(missing_ok=True)
    return found == [True, False]


@pytest.mark.parametrize("scope", ["repository", "user", pytest.param("policy", marks=needs_root)])
def test_install_converts_the_first_layout_offline(lab, scope):
    machine = PrivateEtc(lab)
    base, vendor = build(lab, scope)
    shutil.rmtree(lab.root / "index")
    flags = [] if scope == "repository" else [f"--{scope}"]
    manifest, versions = (base / "hookpm.toml").read_bytes(), without_runtime(base)
    assert is_guarded(lab, prefix=machine.prefix)
    listed = json.loads(machine.hookpm("list", "--json", *flags).stdout)["packages"]
    assert {package["state"] for package in listed} == {"enabled"}
    [problem] = json.loads(machine.hookpm("verify", "--json", *flags, code=1).stdout)["problems"]
    assert problem["code"] == "old-layout"

    machine.hookpm("install", "--offline", *flags)

    machine.hookpm("verify", *flags)
    assert ((base / "hookpm.toml").read_bytes(), without_runtime(base)) == (manifest, versions)
    assert not {".files", "steps.json", "hookkit"} & {path.name for path in vendor.iterdir()}
    assert is_guarded(lab, prefix=machine.prefix)
    assert scope == "policy" or is_guarded(lab, "claude")


@pytest.mark.parametrize(
    ("scope", "host"), [("repository", "copilot"), ("repository", "codex"), ("user", "copilot")]
)
def test_a_running_agent_stays_guarded_after_the_conversion(lab, scope, host):
    _, vendor = build(lab, scope)
    flags = ["--user"] if scope == "user" else []
    calls = " ".join(["hookpm install", *flags]), "touch after", "git reset --hard; touch denied"
    AGENTS[host].drive(lab, *map(AGENTS[host].shell, calls))
    assert (vendor / "launcher").exists()
    assert (lab.repo / "after").exists() and not (lab.repo / "denied").exists()
    shutil.rmtree(vendor / "hookpm-runtime")
    lab.hookpm("verify", *flags)


def test_the_conversion_keeps_a_hand_edit_until_force(lab):
    _, vendor = build(lab, "repository")
    write(vendor, {"fmt/format.sh": "mine", "fmt/notes.txt": "mine"})
    before = snapshot(lab.repo)
    assert "fmt/format.sh was written or edited by hand" in lab.hookpm("install", code=1).stderr
    assert snapshot(lab.repo) == before
    lab.hookpm("install", "--force")
    lab.hookpm("verify")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_conversion_that_is_killed_can_be_run_again(lab, sample):
    start = shutil.copytree(lab.repo, lab.root / "start")
    lab.hookpm("install")
    end = snapshot(lab.repo)
    for nth in range(1, 1000, 5):
        shutil.rmtree(lab.repo)
        shutil.copytree(start, lab.repo)
        if (code := faults.run(lab, "install", fault="kill", nth=nth)) != -signal.SIGKILL:
            break
        assert faults.run(lab, "install") == 0, (lab.root / "output").read_text()
        assert snapshot(lab.repo) == end
    assert code == faults.NO_FAULT_INJECTED and nth > 10


def test_packages_from_every_kind_of_source_keep_their_versions(lab, sample):
    assert "hookpm install" in lab.hookpm("install", "--locked", code=1).stderr
    lab.hookpm("install", "--offline")
    lab.hookpm("verify")
    assert (lab.repo / "hookpm.toml").read_bytes() == (V1 / "project/hookpm.toml").read_bytes()
    assert without_runtime(lab.repo) == locked(V1 / "project")


def test_the_index_serves_the_locked_files(lab, sample):
    shutil.rmtree(lab.repo / ".github/hookpm/fmt")
    lab.hookpm("install")
    assert archived("fmt", lab.repo) == snapshot(sample / "package")
    assert "fmt" in [package["name"] for package in lab.json("search", "sample")["packages"]]


def test_the_package_keeps_its_hash(lab, sample):
    lab.hookpm("publish", sample / "package", "--index", lab.root / "index", "--no-site")
    assert snapshot(lab.root / "index/packages") == snapshot(sample / "index/packages")


def test_every_released_built_in_version_runs_on_the_new_runtime(lab):
    shutil.copytree(V1 / "builtin", lab.repo, dirs_exist_ok=True)
    lab.hookpm("install", "--offline")
    assert without_runtime(lab.repo) == without_runtime(V1 / "builtin")
    for call in (["--command", "git push --force"], ["--read", ".env"], ["--edit", "hookpm.lock"]):
        done = lab.json("run", "preToolUse", *call)
        assert done["outcome"]["decision"] == "deny" and "failed" not in json.dumps(done["outcome"])
    for event in ("sessionStart", "userPromptSubmitted", "postToolUse", "agentStop"):
        call = ["--command", "ls"] if event == "postToolUse" else []
        assert "failed with" not in lab.hookpm("run", event, *call).stdout

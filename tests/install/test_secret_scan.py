"""A file that holds a credential is not packed or published, unless it is declared a sample."""

import re
import shlex
import sys
import tomllib

import pytest

from hookpm.errors import HookpmError
from hookpm.install import secret_scan
from hookpm.model import File
from support.lab import shell_package, snapshot, write
from support.private_etc import PrivateEtc
from support.programs import PROJECT

TOKEN = "ghp_" + "R8k2Lm9Qx4Zt7Vb1Nc6Hj3Wd5Fy0Gs8Pu2Ea"
LEAKY = {**shell_package("x"), "tests/a b.sh": f"#!/bin/sh\n\nexport GH={TOKEN}\n"}
FINDING = "tests/a b.sh:3: github-token"


def refusal(files, samples=()):
    tree = {path: File(data) for path, data in files.items()}
    try:
        secret_scan.check(tree, samples, "x")
    except HookpmError as error:
        return error
    return None


def follow(lab, refused, *more):
    """Run the command that a refusal suggests."""
    return lab.hookpm(*shlex.split(re.search(r"`hookpm ([^`]+)`", refused.stderr)[1]), *more)


@pytest.mark.parametrize(
    ("path", "data", "finding"),
    [
        (".npmrc", f"a=b\n//npm.example.test/:_authToken={TOKEN}".encode(), ":2: github-token"),
        ("a.ps1", f"#\n$t = '{TOKEN}'".encode("utf-16"), ":2: github-token"),
        ("a.db", b"\0\xff\xfe" + TOKEN.encode() + b"\0", ":1: github-token"),
        ("a.yml", b"db_password: " + b"kT9x" + b"Qz2vLw7m", ":1: password"),
        (".env", f"A=1\nGH={TOKEN}".encode(), ":2: github-token"),
        (".env.example", f"GH={TOKEN}".encode(), ":1: github-token"),
        ("lib/.env", b"A=1", ": environment-file"),
        (".env.production", b"A=1", ": environment-file"),
        ("signing.p12", b"\x30\x82", ": private-key"),
    ],
)
def test_the_refusal_gives_the_file_line_and_kind_but_not_the_value(path, data, finding):
    assert refusal({path: data}).message.splitlines()[1:] == [f"  {path}{finding}"]


def test_a_private_key_is_found_under_any_name(new_key):
    assert "deploy:1: private-key" in refusal({"deploy": new_key().read_bytes()}).message


def test_templates_and_public_files_pass(new_key):
    files = {
        ".env": b"\n",
        ".env.example": b"TOKEN=your-token-here",
        ".env.local.sample": b"A=1",
        ".npmrc": b"//npm.example.test/:_authToken=${NPM_TOKEN}",
        "id_ed25519.pub": new_key().with_suffix(".pub").read_bytes(),
    }
    assert refusal(files) is None


@pytest.mark.parametrize(
    ("sample", "covers"),
    [
        *((text, True) for text in ("t/[a].py", "./t/[a].py", "t", "t/", "t\\[a].py", "*.py")),
        *((text, False) for text in ("[a].py", "t/[a]", "u", ".", "")),
    ],
)
def test_a_sample_is_a_file_a_folder_or_a_pattern(sample, covers):
    assert (refusal({"t/[a].py": TOKEN.encode()}, [sample]) is None) == covers


def test_a_long_list_of_files_is_cut_short():
    error = refusal({f"tests/{n:02}": TOKEN.encode() for n in range(30)})
    assert error.message.splitlines()[-2:] == ["  tests/09:1: github-token", "  and 20 more"]


def test_publish_refuses_all_packages_until_the_file_is_declared_a_sample(lab, index):
    folders = [write(lab.root / "a", shell_package("a")), write(lab.root / "x", LEAKY)]
    command = ("publish", *folders, "--index", index)
    for flags in ((), ("--dry-run",), ("--json",), ("--sample", "run.sh")):
        refused = lab.hookpm(*command, *flags, code=1)
        assert FINDING in refused.stderr
        assert "--sample 'tests/a b.sh'" in refused.stderr
        assert TOKEN not in refused.stdout + refused.stderr
    assert not index.exists()
    assert "Published x" in lab.hookpm(*command, "--sample", "tests/a b.sh").stdout
    lab.hookpm("install", "x", "--index", index, "--yes")


@pytest.mark.parametrize("flags", [("--yes",), ("--dry-run",), ("--dry-run", "--json"), ()])
def test_a_refused_folder_is_not_shown_or_installed(lab, flags):
    folders = [write(lab.root / "a", shell_package("a")), write(lab.root / "x", LEAKY)]
    refused = lab.hookpm("install", *folders, *flags, code=1)
    assert FINDING in refused.stderr
    assert TOKEN not in refused.stderr
    assert (refused.stdout, snapshot(lab.repo)) == ("", {})


def test_the_suggested_command_records_the_sample_for_later_installs(lab):
    folder = write(lab.root / "x", LEAKY)
    follow(lab, lab.hookpm("install", "../x", "--yes", code=1), "--yes")
    write(folder, {"run.sh": "#!/bin/sh\ntrue"})
    lab.hookpm("install", "--yes")
    lab.hookpm("install", "../x", "--yes")

    write(folder, {".env": "A=1"})
    lab.hookpm("update", "--yes", code=1)
    follow(lab, lab.hookpm("install", "--yes", code=1), "--yes")
    entry = tomllib.loads((lab.repo / "hookpm.toml").read_text())["hooks"]["x"]
    assert entry == {"path": "../x", "samples": ["tests/a b.sh", ".env"]}
    lab.hookpm("verify")


def test_the_user_scope_refuses_any_folder(lab):
    folder = write(lab.home / ".config/hookpm/x", LEAKY)
    follow(lab, lab.hookpm("install", "--user", folder, "--yes", code=1), "--yes")
    assert "samples" in (folder.parent / "hookpm.toml").read_text()


def test_the_policy_scope_refuses_a_folder_of_the_repository(lab):
    folder = write(lab.repo / "x", LEAKY)
    refused = PrivateEtc(lab).hookpm("install", "--policy", folder, "--yes", code=1)
    assert FINDING in refused.stderr


def test_a_link_in_the_repository_does_not_make_a_folder_its_own(lab):
    (lab.repo / "x").symlink_to(write(lab.root / "x", LEAKY))
    write(lab.repo, {"hookpm.toml": '[hooks]\nx = { path = "x" }'})
    assert FINDING in lab.hookpm("install", "--yes", code=1).stderr


def test_the_repositorys_own_folder_and_a_git_package_are_not_scanned(lab):
    url = lab.push("y", {**LEAKY, **shell_package("y")})
    command = (sys.executable, "-X", "importtime", "-m", "hookpm", "install", "--yes")
    done = lab.run(*command, write(lab.repo / "x", LEAKY), f"git+{url}")
    assert "secret_scan" not in done.stderr


def test_an_ignored_credential_is_left_out_and_not_refused(lab):
    lab.hookpm("install", write(lab.root / "x", {**LEAKY, ".gitignore": "tests"}), "--yes")


@pytest.mark.parametrize("specs", [(), ("audit-log",)])
def test_a_sample_needs_a_folder(lab, specs):
    write(lab.repo, {"hookpm.toml": ""})
    refused = lab.hookpm("install", *specs, "--sample", "a", code=1)
    assert "--sample applies only to a folder" in refused.stderr


def test_the_samples_key_needs_a_path(lab):
    write(lab.repo, {"hookpm.toml": '[hooks]\naudit-log = { samples = ["a"] }'})
    assert "applies only to a folder" in lab.hookpm("install", code=1).stderr


def test_the_built_in_packages_have_samples_only_in_their_cases(lab, index):
    folders = [PROJECT / "src/hookpm_runtime", *PROJECT.glob("registry-index/packages/*/")]
    command = ("publish", *folders, "--index", index, "--no-site", "--dry-run", "--no-check")
    lab.hookpm(*command, "--sample", "cases.toml")

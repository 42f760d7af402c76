"""A command that hookpm suggests works as printed, in the scope that the message is about."""

import ast
import re
import shlex

import pytest
import typer

from hookpm.cli.main import app
from hookpm.errors import SCOPE_FLAGS, command_line
from support.lab import shell_package, write
from support.private_etc import PrivateEtc
from support.programs import PROJECT

PACKAGE = "guard-dangerous"


class Machine:
    """Runs hookpm outside any repository, on the user scope or on the policy scope."""

    def __init__(self, lab, kind):
        self.lab = lab
        self.flag = f"--{kind}"
        self.etc = PrivateEtc(lab)
        if kind == "user":
            base, self.vendor = lab.home / ".config/hookpm", lab.home / ".copilot/hookpm"
        else:
            base, self.vendor = self.etc.folder / "hookpm", self.etc.folder / "hookpm/packages"
        self.manifest, self.lock = base / "hookpm.toml", base / "hookpm.lock"

    def run(self, *args, code=0):
        done = self.etc.hookpm(*args, cwd=self.lab.home, code=code)
        return done.stdout + done.stderr

    def hookpm(self, *args, code=0):
        return self.run(*args, self.flag, code=code)

    def follow(self, text, code=0, **placeholders):
        """Run the first command that the text suggests, and return its output."""
        suggested = re.search(r"`hookpm ([^`]+)`", text)
        assert suggested, text
        words = [placeholders.get(word, word) for word in shlex.split(suggested[1])]
        assert self.flag in words, text
        if "list" not in words and words[0] not in ("verify", "outdated"):
            words.append("--yes")
        return self.run(*words, code=code)

    def add_git_registry(self, name, packages):
        files = {
            f"{package}/{path}": text
            for package, content in packages.items()
            for path, text in content.items()
        }
        url = self.lab.push(f"{name}.git", files, "v1.0.0")
        self.hookpm("registry", "add", name, "--git", url)


@pytest.fixture(params=["user", "policy"])
def empty(request, lab):
    return Machine(lab, request.param)


@pytest.fixture
def machine(empty):
    empty.hookpm("install", PACKAGE)
    return empty


def edit_installed_file(machine):
    installed = next(machine.vendor.glob(f"{PACKAGE}[.-][!s]*"))
    (installed / "README.md" if installed.is_dir() else installed).write_text("edited")


def edit_hook_file(machine):
    [path] = (p for p in machine.lab.root.glob("**/hookpm.json") if "claude-code" not in p.parts)
    path.write_text(path.read_text().replace("timeoutSec", "timeout"))


def add_stray_file(machine):
    (machine.vendor / "notes.txt").write_text("mine")


def delete_package(machine):
    next(machine.vendor.glob(f"{PACKAGE}[.-][!s]*")).rename(machine.lab.root / "deleted")


def add_to_manifest(machine):
    machine.manifest.write_text(machine.manifest.read_text() + 'audit-log = "*"\n')


def add_unknown_setting(machine):
    machine.manifest.write_text(f"[hooks.{PACKAGE}]\nconfig = {{ zzz = 1 }}\n")


def leave_conflict_in_lock(machine):
    lock = machine.lock.read_text()
    machine.lock.write_text(f"<<<<<<< ours\n{lock}=======\n{lock}\n>>>>>>> theirs\n")


@pytest.mark.parametrize(
    ("damage", "command"),
    [
        (edit_installed_file, "verify"),
        (edit_hook_file, "install"),
        (edit_installed_file, f"config {PACKAGE}"),
        (add_stray_file, "verify"),
        (add_stray_file, "install"),
        (delete_package, "verify"),
        (add_to_manifest, "list"),
        (add_to_manifest, "verify"),
        (add_to_manifest, "outdated"),
        (add_to_manifest, "pin"),
        (add_to_manifest, "install --locked"),
        (add_unknown_setting, "install"),
        (add_unknown_setting, f"config {PACKAGE}"),
        (leave_conflict_in_lock, "list"),
        (leave_conflict_in_lock, "verify"),
    ],
)
def test_the_suggested_command_repairs_the_scope(machine, damage, command):
    damage(machine)
    machine.follow(machine.hookpm(*command.split(), code=None))
    machine.hookpm("verify")


@pytest.mark.parametrize("damage", [edit_installed_file, delete_package, leave_conflict_in_lock])
def test_doctor_suggests_a_command_for_the_scope_that_has_the_problem(machine, damage):
    damage(machine)
    machine.follow(machine.run("doctor", code=1))
    machine.hookpm("verify")


def test_order_suggests_a_command_for_the_scope_of_a_missing_step(machine):
    (machine.vendor / f"{PACKAGE}.steps").unlink()
    machine.follow(" ".join(machine.run("order").split()))
    machine.hookpm("verify")


@pytest.mark.parametrize("command", ["install", "verify"])
def test_an_empty_scope_suggests_a_first_install(empty, command):
    empty.follow(empty.hookpm(command, code=1))
    assert PACKAGE in empty.hookpm("list")


@pytest.mark.parametrize("command", ["uninstall zzz", "disable hookkit", "registry remove zzz"])
def test_a_wrong_name_suggests_the_list_of_the_same_scope(machine, command):
    machine.follow(machine.hookpm(*command.split(), code=1))


def test_a_damaged_lock_is_rebuilt_as_suggested(machine):
    machine.lock.write_text("version = 1\nunknown = 1\n")
    error = machine.hookpm("list", code=1)
    machine.lock.unlink()
    machine.follow(error)
    machine.hookpm("verify")


def test_installing_a_disabled_package_suggests_enabling_it(machine):
    machine.hookpm("disable", PACKAGE)
    machine.follow(machine.hookpm("install", PACKAGE))
    assert "disabled" not in machine.hookpm("list")


def test_a_modified_package_in_the_list_suggests_verify(machine):
    edit_installed_file(machine)
    assert PACKAGE in machine.follow(machine.hookpm("list"), code=1)


def test_an_update_that_changes_nothing_suggests_outdated(machine):
    machine.follow(machine.hookpm("update"))


def test_an_unknown_registry_suggests_adding_it(empty):
    url = empty.lab.push("team.git", shell_package("fmt"))
    empty.follow(empty.hookpm("install", "team/fmt", code=1), URL=url)
    empty.hookpm("install", "team/fmt", "--yes")


def test_an_ambiguous_name_suggests_one_registry(empty):
    for name in ("one", "two"):
        empty.add_git_registry(name, {"fmt": shell_package("fmt")})
    empty.follow(empty.hookpm("install", "fmt", code=1))
    assert "fmt" in empty.hookpm("list")


def test_uninstalling_a_dependency_suggests_disabling_it(empty):
    needs_base = shell_package("top", extra='[dependencies]\nbase = "*"')
    empty.add_git_registry("team", {"base": shell_package("base"), "top": needs_base})
    empty.hookpm("install", "top", "--yes")
    empty.follow(empty.hookpm("uninstall", "base", code=1))
    assert "disabled" in empty.hookpm("list")


def test_a_conflict_with_the_lock_suggests_an_update(empty):
    empty.add_git_registry("team", {"base": shell_package("base")})
    empty.hookpm("install", "base>=1", "--yes")
    needs_newer = shell_package("top", "1.1.0", extra='[dependencies]\nbase = ">=1.1"')
    files = {f"top/{path}": text for path, text in needs_newer.items()}
    files |= {f"base/{path}": text for path, text in shell_package("base", "1.1.0").items()}
    empty.lab.push("team.git", files, "v1.1.0")
    empty.follow(empty.hookpm("install", "top>=1.1", "--yes", code=1))
    empty.hookpm("install", "top", "--yes")


def test_serve_suggests_a_package_to_serve(empty):
    empty.lab.env["HOOKPM_SERVE_TOKEN"] = "a-token-that-is-long-enough"
    empty.hookpm("install", "commit-reminder")
    empty.follow(empty.hookpm("serve", "--port", "0", code=1))


@pytest.mark.parametrize(
    "rule", [f'[ban]\n{PACKAGE} = "*"', '[require]\naudit-log = ">=1"', "allow-registries = []"]
)
def test_a_policy_violation_suggests_a_command_for_the_user_scope(lab, rule):
    machine = Machine(lab, "user")
    machine.hookpm("install", PACKAGE)
    machine.etc.write({"hookpm/policy.toml": rule})
    machine.follow(machine.hookpm("install", code=1))
    machine.hookpm("install")


def test_search_suggests_a_command_for_the_lock_that_it_cannot_read(lab):
    machine = Machine(lab, "user")
    machine.hookpm("install", PACKAGE)
    leave_conflict_in_lock(machine)
    machine.follow(lab.hookpm("search", "guard").stderr)  # This runs in a repository.
    machine.hookpm("verify")


def test_outside_a_repository_other_commands_suggest_the_user_scope(lab):
    machine = Machine(lab, "user")
    assert "hookpm registry add --user awesome-copilot" in machine.run("browse")
    assert "hookpm install --user ./mine" in machine.run("new", "mine")


def test_adopt_suggests_commands_for_the_user_scope(lab):
    machine = Machine(lab, "user")
    hooks = '{"version": 1, "hooks": {"sessionStart": [{"bash": "true"}]}}'
    file = write(lab.home, {".copilot/hooks/mine.json": hooks}) / ".copilot/hooks/mine.json"
    machine.follow(machine.hookpm("adopt", file, "--yes"))


def leaf_commands(group, prefix=""):
    for name in group.commands:
        command = group.commands[name]
        if hasattr(command, "commands"):
            yield from leaf_commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_the_table_of_scope_flags_matches_the_command_line():
    accepted = {}
    for name, command in leaf_commands(typer.main.get_command(app)):
        flags = {flag for option in command.params for flag in option.opts}
        if kinds := tuple(kind for kind in ("user", "policy") if f"--{kind}" in flags):
            accepted[name] = kinds
    assert accepted == SCOPE_FLAGS


@pytest.mark.parametrize(
    ("command", "scope", "expected"),
    [
        ("install --force", "repository", "hookpm install --force"),
        ("install --force", "user", "hookpm install --user --force"),
        ("registry add team", "policy", "hookpm registry add --policy team"),
        ("host add claude", "policy", "hookpm host add --policy claude"),
        ("adopt a.json", "policy", "hookpm adopt a.json"),
        ("doctor", "user", "hookpm doctor"),
    ],
)
def test_a_command_gets_only_a_flag_that_it_accepts(command, scope, expected):
    assert command_line(command, scope) == expected


ALLOWED = {
    ("hookpm/cli/info.py", "hookpm serve"),  # This names a place where a package runs.
    # The runtime's messages are about the project that the agent works in.
    ("hookpm_runtime/checkout.py", "hookpm install"),
    ("hookpm_runtime/errors.py", "hookpm install"),
    ("hookpm_runtime/launcher/bootstrap.py", "hookpm install"),
    # Only a repository's hooks have local settings.
    ("hookpm_runtime/local.py", "hookpm config"),
    ("hookpm_runtime/local.py", "hookpm enable"),
    # These two are written into users' files.
    ("hookpm/install/git_files.py", "hookpm install"),
    ("hookpm/project/manifest_edit.py", "hookpm install"),
}


def message_literals(module):
    """Yield the string literals of a module, except for docstrings and the help of options."""
    nodes = list(ast.walk(module))
    documentation = [node.value for node in nodes if isinstance(node, ast.Expr)]
    documentation += [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "help"]
    for node in nodes:
        if isinstance(node, ast.Constant) and node not in documentation:
            if isinstance(node.value, bytes):
                yield node.value.decode(errors="replace")
            elif isinstance(node.value, str):
                yield node.value


def test_no_message_spells_out_a_command_that_depends_on_the_scope():
    commands = "|".join({name.split()[0] for name in SCOPE_FLAGS})
    plain_command = re.compile(rf"(hookpm |`)({commands})\b|^ --(user|policy)$")
    found = set()
    for path in (PROJECT / "src").rglob("*.py"):
        for text in message_literals(ast.parse(path.read_bytes())):
            if match := plain_command.search(text):
                found.add((path.relative_to(PROJECT / "src").as_posix(), match[0]))
    assert found == ALLOWED

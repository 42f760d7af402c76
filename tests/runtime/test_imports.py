import os
import py_compile

import pytest

from hookpm_runtime import context
from support.lab import write
from support.runtime import Vendor


@pytest.mark.parametrize(
    "statement",
    [
        "import helper",
        "import importlib; helper = importlib.import_module('helper')",
        "from importlib import import_module; helper = import_module('lib.inner')",
        "import lib.inner; helper = lib.inner",
        "from lib import inner as helper",
        "helper = __import__('helper')",
    ],
)
def test_packages_with_the_same_module_names_do_not_collide(vendor, statement):
    for name in "ab":
        files = {"helper.py": f"NAME = '{name}'", "lib/inner.py": "from helper import NAME"}
        vendor.handler(name, f"{statement}\nreturn context(helper.NAME)", files)
    assert vendor.answer() == context("a\n\nb")


def test_a_package_does_not_shadow_the_standard_library_for_another(vendor):
    vendor.handler("a", "import shlex\nreturn context(shlex.OWN)", {"shlex.py": "OWN = 'own'"})
    body = "import shlex\nreturn context(shlex.quote('b c'))"
    vendor.handler("b", body, {"shlex/data.txt": ""}, needs=["a"])
    assert vendor.answer() == context("own\n\n'b c'")


def test_a_shared_library_loads_once(vendor):
    write(vendor.folder, {"kit/kit/__init__.py": "import base", "base/base.py": "CALLS = []"})
    body = "import kit\nkit.base.CALLS.append(1)\nreturn context(str(len(kit.base.CALLS)))"
    for name in "ab":
        vendor.handler(name, body, needs=["kit", "base"])
    assert vendor.answer() == context("1\n\n2")


def test_a_change_with_the_same_size_and_time_is_seen(vendor):
    vendor.handler("a", "return context('old')")
    assert vendor.answer() == context("old")
    file = vendor.folder / "a" / "hook.py"
    before = file.stat()
    file.write_text(file.read_text().replace("old", "new"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert vendor.answer() == context("new")


def test_committed_bytecode_is_never_read(vendor):
    vendor.handler("a", "return context('old')")
    file = vendor.folder / "a" / "hook.py"
    py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    file.write_text(file.read_text().replace("old", "new"))
    assert vendor.answer() == context("new")


def test_a_damaged_cache_is_rebuilt(vendor, lab):
    vendor.handler("a", "return context('fine')")
    vendor.answer()
    entries = list((lab.home / ".cache/hookpm/bytecode-v1").iterdir())
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert vendor.answer() == context("fine")


@pytest.mark.parametrize("home", ["", "/dev/null", "relative"])
def test_without_a_usable_home_the_work_tree_stays_clean(vendor, lab, home):
    body = """import os, sys
sys.path.insert(0, os.path.dirname(__file__) + '/more')
import extra
return context(event.state_dir())"""
    vendor.handler("a", body, {"more/extra.py": ""})
    vendor.install()
    lab.commit()
    env = {"HOME": home, "TMPDIR": str(lab.root)}
    if not home:  # The cache would be /.cache, which root can create.
        env["XDG_CACHE_HOME"] = "/dev/null"
    state = vendor.answer(options={"env": env}).context
    assert state.startswith(str(lab.root / "hookpm-state-"))
    assert os.stat(state).st_mode & 0o777 == 0o700
    assert lab.git("status", "--porcelain", "--ignored") == ""


def test_policy_hooks_use_no_cache(lab):
    vendor = Vendor(lab, "policy")
    vendor.handler("a", "return context(event.root)")
    assert vendor.answer() == context(str(lab.repo))
    assert not (lab.home / ".cache").exists()


@pytest.mark.parametrize("host", ["copilot", "claude", "codex", "gemini", "cursor"])
def test_a_hook_call_imports_no_slow_modules(vendor, host):
    vendor.handler("a", "import sys\nreturn deny(' '.join(sys.modules))")
    dear = {"typing", "dataclasses", "pathlib", "subprocess", "threading", "traceback", "signal"}
    vendor.answer(host=host)  # The first call checks and unpacks everything.
    loaded = set(vendor.answer(host=host).reason.split())
    assert "os" in loaded and not loaded & {"json", "re", *dear}

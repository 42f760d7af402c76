"""Kills, full disks and concurrent commands: the hooks keep running, and a rerun recovers."""

import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import faults
from support.lab import HOOKPM, shell_package, snapshot, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
# A longer run: HOOKPM_TEST_KILLS=1000 pytest tests/install/test_faults.py
RANDOM_KILLS = int(os.environ.get("HOOKPM_TEST_KILLS", "12"))


def version(name, number):
    """The script fails with another version's helper, and each version has files of its own."""
    script = f'. "$PLUGIN_ROOT/lib/helper.sh" && works_{number} && . "$PLUGIN_ROOT/v{number}/x"'
    files = shell_package(name, f"1.{number}", script)
    files["hook.toml"] = files["hook.toml"].replace("run.sh", f"run{number}.sh")
    files[f"run{number}.sh"] = 'exec bash "$PLUGIN_ROOT/run.sh"'
    return {**files, "lib/helper.sh": f"works_{number}() {{ :; }}", f"v{number}/x": ":"}


def entries(lab):
    try:
        return json.loads((lab.repo / ".github/hooks/hookpm.json").read_bytes())["hooks"][
            "preToolUse"
        ]
    except FileNotFoundError:
        return []


def fire(lab, found, tolerated=()):
    payload = {"cwd": str(lab.repo), "toolName": "bash", "toolArgs": {"command": "ls"}}
    for entry in found:
        output = lab.run("bash", "-c", entry["bash"], stdin=json.dumps(payload)).stdout
        assert output == "" or json.loads(output) in tolerated


def publish(lab, number):
    folders = [write(lab.root / f"src{number}" / n, version(n, number)) for n in "ab"]
    lab.hookpm("publish", *folders, "--index", lab.root / "index", "--no-site")


class Scenario:
    def __init__(self, lab, name, *others):
        self.lab = lab
        publish(lab, 1)
        write(lab.repo, {"hookpm.toml": '[registries]\nacme = { index = "../index" }\n'})
        self.command = {
            "install": ["install", "a", "b", *others, "-y"],
            "update": ["update", "-y"],
            "uninstall": ["uninstall", "a", "b", *others],
        }[name]
        if name != "install":
            lab.hookpm("install", "a", "b", *others, "-y")
            publish(lab, 2)
        self.start = shutil.copytree(lab.repo, lab.root / "start")
        shutil.rmtree(self.start / ".git")
        lab.hookpm(*self.command)
        self.end = snapshot(lab.repo)

    def reset(self):
        shutil.rmtree(self.lab.repo / ".github", ignore_errors=True)
        (self.lab.repo / "hookpm.lock").unlink(missing_ok=True)
        shutil.copytree(self.start, self.lab.repo, dirs_exist_ok=True)

    def recover(self, **options):
        if faults.run(self.lab, *self.command, **options):
            assert "is not installed" in self.output()  # all but the tidying up was done
            assert faults.run(self.lab, "install") == 0, self.output()
        assert snapshot(self.lab.repo) == self.end

    def output(self):
        return (self.lab.root / "output").read_text()


@pytest.mark.parametrize("fault", ["kill", "ENOSPC", *["EACCES"] * (RANDOM_KILLS > 12)])
@pytest.mark.parametrize("name", ["install", "update", "uninstall"])
def test_a_fault_at_every_file_operation(lab, name, fault):
    scenario = Scenario(lab, name)
    for nth in range(1, 1000):
        scenario.reset()
        code = faults.run(lab, *scenario.command, fault=fault, nth=nth)
        if code == faults.NO_FAULT_INJECTED:
            break
        assert code in ([-signal.SIGKILL] if fault == "kill" else [0, 1]), scenario.output()
        fire(lab, entries(lab))
        scenario.recover()
    assert 10 < nth < 999


def test_a_killed_update_can_also_be_reverted(lab):
    scenario = Scenario(lab, "update")
    for nth in range(1, 1000, 3):
        scenario.reset()
        if faults.run(lab, "update", "-y", fault="kill", nth=nth) == faults.NO_FAULT_INJECTED:
            break
        assert faults.run(lab, "install") == 0, scenario.output()
        assert snapshot(lab.repo) in (snapshot(scenario.start), scenario.end)


@pytest.mark.parametrize("name", ["install", "update", "uninstall"])
def test_kills_at_random_moments_with_the_real_guard(lab, name):
    scenario, rng = Scenario(lab, name, "guard-dangerous"), random.Random(name)

    def start():
        scenario.reset()
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen([*HOOKPM, *scenario.command], cwd=lab.repo, env=lab.env, **quiet)

    process, began = start(), time.perf_counter()
    process.wait()
    duration = time.perf_counter() - began
    for _ in range(-(-RANDOM_KILLS // 3)):
        process = start()
        time.sleep(duration * rng.uniform(0.6, 1))  # the writes come late, after the imports
        process.kill()
        process.wait()
        fire(lab, entries(lab))
        scenario.recover()


def test_hooks_keep_working_during_updates_and_uninstalls(lab):
    write(lab.repo / "a", shell_package("a"))
    lab.hookpm("install", "./a", "guard-dangerous", "-y")
    read_at_start, done = entries(lab), threading.Event()
    # A call in the middle of `disable` cannot tell it from a checkout, so it keeps the guard.
    kept = {
        "type": "progress",
        "message": "hookpm: this checkout no longer has guard-dangerous:check, which stays on "
        "until this session ends.",
    }

    def agent():
        count = 0
        while not done.is_set():
            fire(lab, read_at_start, tolerated=[kept])
            count += 1
        return count

    with ThreadPoolExecutor() as pool:
        fired = pool.submit(agent)
        try:
            for number in range(4):
                write(lab.repo / "a", shell_package("a", script=f": {number}"))
                lab.hookpm("install", "-y")
                lab.hookpm(("disable", "enable")[number % 2], "guard-dangerous")
        finally:
            done.set()
        assert fired.result() > 0


def test_sixteen_commands_at_once_lose_nothing(lab):
    names = [f"p{number:02}" for number in range(16)]
    url = lab.push(
        "all.git", {f"{n}/{path}": text for n in names for path, text in shell_package(n).items()}
    )
    others = [lab.new_repo(name) for name in names]

    def install(name, cwd):
        lab.hookpm("install", f"git+{url}#subdirectory={name}", "-y", cwd=cwd)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(install, names, others))  # one cold cache
        list(pool.map(install, names, [lab.repo] * 16))  # one project
    assert [package["name"] for package in lab.json("list")["packages"]] == names
    lab.hookpm("verify")

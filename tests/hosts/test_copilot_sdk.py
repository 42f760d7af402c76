"""A program built on the Copilot SDK reads Copilot's hook file."""

import subprocess
import sys

from filelock import FileLock

from support import copilot
from support.lab import shell_package, write
from support.model_server import model_server
from support.programs import DOWNLOADS, missing

SDK = "github-copilot-sdk==1.0.28"
PROGRAM = """
import asyncio, os, sys
from copilot import CopilotClient, RuntimeConnection
from copilot.session import PermissionHandler

async def main(binary, url):
    async with CopilotClient(connection=RuntimeConnection.for_stdio(path=binary)) as client:
        session = await client.create_session(
            model="scripted",
            provider={"type": "openai", "base_url": url + "/v1"},
            working_directory=os.getcwd(),
            streaming=True,
            on_permission_request=PermissionHandler.approve_all,
        )
        await session.send_and_wait("go")

asyncio.run(main(*sys.argv[1:]))
"""


def sdk():
    """Fetch the pinned SDK once; return the folder to import it from."""
    folder = DOWNLOADS / f"{SDK}-{sys.implementation.cache_tag}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            command = [sys.executable, "-m", "pip", "install", "-U", "--target", folder, SDK]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                missing(f"pip could not fetch {SDK}: {done.stderr[-300:]}")
            (folder / "complete").touch()
    return folder


def test_the_sdk_is_denied_a_destructive_command_and_allowed_a_harmless_one(lab):
    lab.hookpm("host", "add", "claude")  # whose file the SDK reads too
    lab.hookpm("install", "guard-dangerous")
    lab.install_local("count", shell_package("count", script="echo call >> calls"))
    lab.commit(write(lab.repo, {"work.txt": "committed"}))
    write(lab.repo, {"work.txt": "uncommitted"})

    script = [copilot.shell("git reset --hard"), copilot.shell("touch harmless")]
    with model_server(copilot.responder(script)) as (url, requests, _):
        env = {**copilot.environment(lab, url), "PYTHONPATH": str(sdk())}
        del env["GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"]
        lab.run(sys.executable, "-c", PROGRAM, copilot.binary(), url, env=env)

    assert "git stash" in str(requests[-1])
    assert (lab.repo / "work.txt").read_text() == "uncommitted"
    assert (lab.repo / "harmless").exists()
    assert (lab.repo / "calls").read_text().split() == ["call"] * 2

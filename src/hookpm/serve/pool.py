"""Worker processes. Unlike a thread, one that is stuck or has crashed can be replaced."""

import asyncio
import contextlib
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from pathlib import Path
from typing import Any

from hookpm_runtime.worker import message

TOKEN_VARIABLE = "HOOKPM_SERVE_TOKEN"
WAIT_SECONDS = 0.2  # A request waits this long for a worker before another one is started.
# A worker runs the snapshot's runtime with only the standard library, as it would under an agent.
_START = (
    "import sys; sys.path.append(sys.argv[1]); from hookpm_runtime.worker import main; "
    "sys.path.pop(); main(*sys.argv[1:])"
)


class NoAnswer(Exception):
    """The hooks gave no answer. `detail` may quote the request, so only `summary` is logged."""

    def __init__(self, status: int, summary: str, detail: str = "") -> None:
        super().__init__(detail or summary)
        self.summary = summary
        self.status = status


class Pool:
    def __init__(self, folder: Path, root: Path, limit: int) -> None:
        self._command = [sys.executable, "-I", "-S", "-Xutf8", "-c", _START, folder, root]
        self._limit = limit
        self.descriptors = 3 * limit  # Each worker takes two pipes and a process handle.
        self._size = 0
        self._idle: asyncio.Queue[Process] = asyncio.Queue()

    async def start(self) -> None:
        self._idle.put_nowait(await self._spawn())

    async def stop(self) -> None:
        while not self._idle.empty():
            await self._discard(self._idle.get_nowait())

    async def run_hooks(self, host: str, key: str, body: bytes) -> tuple[bytes, list[str]]:
        """Return the answer and the failures. Cancelling the call kills its worker."""
        process = await self._acquire()
        try:
            head, answer = await _exchange(process, message({"host": host, "key": key}, body))
        except BaseException:
            await self._discard(process)
            raise
        self._idle.put_nowait(process)
        if "problem" in head:
            raise NoAnswer(400, "The request cannot be read", head["problem"])
        return answer, head["failures"]

    async def _acquire(self) -> Process:
        """Return an idle worker. The pool grows only when requests have to wait."""
        while True:
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    process = await self._idle.get()
            except TimeoutError:
                if self._size < self._limit:
                    return await self._spawn()
            else:
                if process.returncode is None:
                    return process
                await self._discard(process)

    async def _spawn(self) -> Process:
        self._size += 1
        process = None
        try:
            process = await asyncio.create_subprocess_exec(
                *map(str, self._command),
                stdin=PIPE,
                stdout=PIPE,
                env={key: value for key, value in os.environ.items() if key != TOKEN_VARIABLE},
                start_new_session=True,  # Ctrl-C must not reach a worker with a request open.
            )
            if problem := (await _exchange(process, b""))[0]["problem"]:
                raise NoAnswer(503, "A handler cannot be imported", problem)
        except BaseException:
            await self._discard(process)
            raise
        return process

    async def _discard(self, process: Process | None) -> None:
        self._size -= 1
        if process and process.returncode is None:
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)  # This includes its child processes.
                await asyncio.wait_for(process.communicate(), 1)


async def _exchange(process: Process, request: bytes) -> tuple[dict[str, Any], bytes]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(request)
        head = json.loads(await process.stdout.readline())
        return head, await process.stdout.readexactly(head["size"])
    except (ValueError, EOFError):
        raise NoAnswer(503, "A hook's process exited unexpectedly") from None

"""Runs a command or http hook, in the dialect that its author wrote it for."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time

from . import dialects
from .answer import Answer
from .dialects.base import json_object, text
from .names import DENYING_EVENTS
from .timeouts import OutOfTime
from .translate import calls_for, renamed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from .dialects.base import Dialect, Json
    from .event import Event

MAX_OUTPUT = 64 * 2**20
ROOT_VARIABLES = ("PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT")
DATA_VARIABLES = ("COPILOT_PLUGIN_DATA", "CLAUDE_PLUGIN_DATA")
PROJECT_VARIABLES = ("COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR")


class HookError(Exception):
    """A command or URL gave no answer."""


def run(step: Json, host: Dialect, event: Event, folder: str, messages: list[str]) -> Answer | None:
    """The hook's answer in the host's terms, or None if its matcher passes over the event.

    What it has to tell the user is added to `messages`.
    """
    if "url" not in step and "bash" not in step and os.name != "nt":
        return None  # as on Copilot, a hook with only a PowerShell form is for Windows
    own = dialects.of_step(step)
    calls = calls_for(step, host, event, own)
    answer = Answer()
    for call in calls:
        data = json.dumps(own.payload(call), ensure_ascii=False).encode(errors="replace")
        seconds = event.deadline - time.monotonic()
        if "url" in step:
            headers, allowed = step.get("headers", {}), step.get("allowed_env", ())
            stdout, code, stderr = post(step["url"], headers, allowed, data, seconds), 0, ""
        else:
            env = _environment(step, event, folder)
            stdout, code, stderr = execute(_command_line(step), data, event.root, env, seconds)
        if event.name in DENYING_EVENTS:
            stdout = _last_object(stdout)
        said = own.hear(event.name, stdout, code, stderr)
        if code and not said:
            raise HookError(f"exit code {code}: {stderr.strip()[-400:]}")
        if message := text(json_object(stdout).get("systemMessage")):
            messages.append(f"{step['id']}: {message}")
        answer |= _in_host_terms(said, call, own, event, host)
        if answer.decision == "deny":
            break
    return answer if calls else None


def _last_object(stdout: str) -> str:
    """The answer alone: every host loses a deny that follows a stray line."""
    last = stdout[stdout.rfind("\n{") + 1 :]
    output = json_object(last)
    return last if output and output.get("type") != "progress" else stdout


def _in_host_terms(said: Answer, call: Event, own: Dialect, event: Event, host: Dialect) -> Answer:
    source, target = own.tools.get(call.tool), host.tools.get(event.tool)
    if said.args is None or not source or not target:
        return said
    if target.operation == "patch" and source.operation != "patch":
        raise HookError("it rewrote one file's edit, and the call is a patch")
    return said.but(args=renamed(own.new_args(call, said.args), source, target))


def _environment(step: Json, event: Event, folder: str) -> dict[str, str]:
    env = {**os.environ, **dict.fromkeys(ROOT_VARIABLES, folder)}
    env.update(dict.fromkeys(PROJECT_VARIABLES, event.root))
    with contextlib.suppress(OSError):  # most hooks keep no data, and can run without
        env.update(dict.fromkeys(DATA_VARIABLES, event.state_dir()))
    return {**env, **step.get("env", {})}


def execute(
    argv: Sequence[str], data: bytes, cwd: str, env: Mapping[str, str], seconds: float
) -> tuple[str, int, str]:
    """Run a hook; return its stdout, exit code and stderr. Raises OutOfTime, having ended it."""
    # Files, not pipes: a hook may leave a child running that holds its output open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
        try:
            process.communicate(data, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise OutOfTime from None
        finally:
            if process.returncode is None:
                _kill(process)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (f.read(MAX_OUTPUT).decode("utf-8-sig", "replace") for f in (out, err))
    return stdout, process.returncode, stderr


def _command_line(step: Json) -> list[str]:
    if "bash" in step and not (os.name == "nt" and "powershell" in step):
        return [shutil.which("bash") or "bash", "--norc", "--noprofile", "-c", step["bash"]]
    shell = shutil.which("pwsh") or "powershell"
    return [shell, "-NoProfile", "-NonInteractive", "-Command", step["powershell"]]


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def post(
    url: str, headers: Mapping[str, str], allowed_env: Sequence[str], data: bytes, seconds: float
) -> str:
    """Call an http hook. Its headers may name the variables in `allowed_env`."""
    import urllib.request

    def variable(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return os.environ.get(name, "") if name in allowed_env else ""

    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    for name, value in headers.items():
        value = re.sub(r"\$\{(\w+)\}|\$(\w+)", variable, value)
        if not value.isprintable():  # http.client would quote the credential in its error
            raise HookError(f"the header {name} holds a control character")
        request.add_unredirected_header(name, value)
    with urllib.request.urlopen(request, timeout=seconds) as response:
        body: bytes = response.read(MAX_OUTPUT)
    return body.decode("utf-8-sig", "replace")

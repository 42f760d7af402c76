"""Runs a command or http hook, in the dialect that it was written for."""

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
from .dialects import copilot
from .dialects.base import Verdict, json_object
from .dialects.translate import call_count, matching_calls, rename_args
from .errors import Unavailable
from .events import DENYING_EVENTS
from .timeouts import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from .dialects.base import Dialect, Json
    from .handler_event import Event

MAX_OUTPUT = 64 * 2**20


class HookError(Exception):
    """A command or URL failed to give an answer."""


def run(
    step: Json, host: Dialect, event: Event, locate: Callable[[Json, str], str], messages: list[str]
) -> Verdict | None:
    """Return the hook's verdict in the host's terms, or None if the hook does not apply.

    The hook's messages for the user are added to `messages`.
    """
    if "url" not in step and "bash" not in step and os.name != "nt":
        return None  # A hook with only a PowerShell command is for Windows.
    own = dialects.of_step(step)
    calls = matching_calls(step.get("matcher"), event, host, own)
    if "condition" in step:
        from . import conditions

        calls = conditions.select(step["condition"], calls, event, host, own)
    if not calls:
        return None
    answer, folder = Answer(), locate(step, event.package)
    # A patch is several calls, and the hook must approve each of them.
    approves = step.get("may_approve", False) and event.name in DENYING_EVENTS
    approves = approves and len(calls) == call_count(event, host, calls[0], own)
    for call in calls:
        payload = own.make_payload(call)
        if "background" in step and not host.has_async_entries and not event.dry_run:
            _start_in_background(step, payload, event, folder)
            continue
        stdout, code, stderr = _send(step, payload, event, folder)
        if "background" in step:
            answer |= _late_answer(step, own, event.name, stdout, code, stderr, messages)
            continue
        if event.name in DENYING_EVENTS:
            stdout = _without_leading_text(stdout)
        verdict = own.read_reply(event.name, stdout, code, stderr)
        reply = verdict.answer
        if not reply.decision:
            reply.reason = ""
        detail = stderr.strip()[-400:]
        if code == 127 and not stdout:  # The shell did not find a program.
            raise Unavailable(f"{step['id']} cannot start: {detail}. Run `hookpm doctor`.")
        approves = approves and verdict.allows
        if code and not reply and "fails_open" in step:
            messages.append(f"{step['id']} failed with exit code {code}: {detail}")
            return Verdict(answer, failed=True, note=f"exit code {code}: {detail}")
        if code and not reply and not verdict.allows:
            raise HookError(f"exit code {code}: {detail}")
        if (code or verdict.failed) and reply.decision and not reply.reason:
            cause = (
                f"failed with exit code {code}" if code else "printed an answer that is not JSON"
            )
            reply.reason = f"A hook {cause}. {detail}".strip()
            if verdict.failed:
                return Verdict(answer | reply, failed=True, note=f"{cause}: {detail}")
        messages += [f"{step['id']}: {message}" for message in own.user_messages(stdout)]
        answer |= _translate_answer(reply, call, own, event, host)
        if answer.decision == "deny":
            break
    return Verdict(answer.replace(approves=approves and "background" not in step))


def _start_in_background(step: Json, payload: Json, event: Event, folder: str) -> None:
    """Start a hook that nobody waits for, on a host that could not take its answer later."""
    argv, env = _command(step, _environment(step, event, folder))
    with tempfile.TemporaryFile() as stdin:  # Writing to a pipe could wait for the hook.
        stdin.write(_encode(payload))
        stdin.seek(0)
        subprocess.Popen(
            argv,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=event.root,
            env=env,
            start_new_session=True,
        )


def _late_answer(
    step: Json, own: Dialect, name: str, stdout: str, code: int, stderr: str, messages: list[str]
) -> Answer:
    """Return what counts of a background hook's reply: its context, but no decision."""
    messages += own.user_messages(stdout)
    if code == 2 and "wakes" in step:
        messages.append(stderr.strip() or stdout.strip())
    return Answer(context=own.read_answer(name, json_object(stdout)).context)


def _encode(payload: Json) -> bytes:
    return json.dumps(payload, ensure_ascii=False).encode(errors="replace")


def _send(step: Json, payload: Json, event: Event, folder: str) -> tuple[str, int, str]:
    data = _encode(payload)
    seconds = event.deadline - time.monotonic()
    if "url" in step:
        headers, allowed = step.get("headers", {}), step.get("allowed_env", ())
        return post(step["url"], headers, allowed, data, seconds), 0, ""
    argv, env = _command(step, _environment(step, event, folder))
    return execute(argv, data, event.root, env, seconds)


def _without_leading_text(stdout: str) -> str:
    """Drop any text before the answer. The hosts themselves would lose a deny that follows it."""
    last = stdout[stdout.rfind("\n{") + 1 :]
    return last if json_object(copilot.DIALECT.answer_text(last)) else stdout


def _translate_answer(
    reply: Answer, call: Event, own: Dialect, event: Event, host: Dialect
) -> Answer:
    if event.name == "postToolUse" and reply.decision == "block":
        return _block_result(reply.reason, event, host)
    source, target = own.tools.get(call.tool), host.tools.get(event.tool)
    if reply.args is None or not source or not target:
        return reply
    if target.operation == "patch" and source.operation != "patch":
        raise HookError("a hook cannot rewrite a patch as an edit of a single file")
    return reply.replace(args=rename_args(own.rewritten_args(call, reply.args), source, target))


def _block_result(reason: str, event: Event, host: Dialect) -> Answer:
    """Replace the tool's result with the reason, as Copilot does, or else add it as context."""
    replacement = Answer(result=copilot.BLOCKED_RESULT + reason)
    if "result" in host.abilities.get(event.name, ()):
        with contextlib.suppress(ValueError):  # Some tools' results cannot be plain text.
            host.apply_rewrite(event, replacement)
            return replacement
    return Answer(context=reason)


def _environment(step: Json, event: Event, folder: str) -> dict[str, str]:
    env = {**os.environ, **dict.fromkeys(copilot.PLUGIN_ROOT_VARIABLES, folder)}
    env.update(dict.fromkeys(copilot.PROJECT_VARIABLES, event.root))
    if variable := dialects.of_step(step).project_variable:
        env[variable] = event.root
    with contextlib.suppress(OSError):  # Most hooks can run without a data folder.
        env.update(dict.fromkeys(copilot.PLUGIN_DATA_VARIABLES, event.state_dir()))
    # A plugin that serves several hosts tells them apart by these variables.
    if step.get("translate") and event.host not in ("copilot", "vscode"):
        env = {name: value for name, value in env.items() if not name.startswith("COPILOT_PLUGIN_")}
    return {**env, **step.get("env", {})}


def execute(
    argv: Sequence[str], data: bytes, cwd: str, env: Mapping[str, str], seconds: float
) -> tuple[str, int, str]:
    """Run a hook and return its stdout, exit code and stderr. Kill it and raise if it times out."""
    # Output goes to files, because a child that the hook leaves running would hold a pipe open.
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


def _command(step: Json, env: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and the environment that start the step's command on this platform."""
    if os.name != "nt":
        return [shutil.which("bash") or "bash", "--norc", "--noprofile", "-c", step["bash"]], env
    from . import windows

    if "powershell" in step:
        options = ["-NoProfile", "-NonInteractive", "-Command"]
        return [windows.powershell(), *options, step["powershell"]], env
    if not (bash := windows.find_bash()):
        raise Unavailable(f"{step['id']} needs bash. {windows.NO_BASH}")
    return windows.bash_command(bash, step["bash"], env)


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
        if not value.isprintable():  # http.client's own error would show the credential.
            raise HookError(f"the header {name} contains a control character")
        request.add_unredirected_header(name, value)
    with urllib.request.urlopen(request, timeout=seconds) as response:
        body: bytes = response.read(MAX_OUTPUT)
    return body.decode("utf-8-sig", "replace")

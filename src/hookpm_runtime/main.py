"""One hook process: it reads a payload from stdin and writes only the answer to stdout."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys

from . import dialects, quick_json
from .chain import Runner
from .checkout import Checkout, PolicyHooks
from .failures import holds_back
from .launcher import GUARD, NOT_FOR, store
from .session import Session
from .state import DRY_RUN_VARIABLE, has_local_settings
from .timeouts import for_main_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from .dialects.base import Dialect
    from .handler_event import Event
    from .outcome import Outcome

TRACE_VARIABLE = "HOOKPM_TRACE"
TRACE_PREFIX = "hookpm-trace "
# The user does not see what a hook says on these events.
_SILENT_EVENTS = ("sessionEnd", "configChange", "notification", "preCompact", "permissionRequest")


def main(runtime: str, arguments: list[str], *, is_checked: bool) -> None:
    """Answer one call. Unless `is_checked`, the folder `runtime` may be outdated or damaged."""
    scope, vendor, host, key, on_failure, *rest = arguments
    vendor = os.path.abspath(vendor)
    hooks = PolicyHooks(vendor) if scope == "policy" else Checkout(scope, vendor)
    if not is_checked and not (hooks.runs_on(runtime) and store.is_complete(runtime)):
        sys.exit(1)  # The launcher then unpacks the right runtime.

    hard_exit = _catch_hard_exits()
    payload = _read_payload()
    name = dialects.get(host).event_name(key, payload)
    dialect = dialects.of_caller(host, key, payload)
    root = os.path.dirname(os.path.dirname(vendor))
    if scope != "repository":
        root = _project_root(dialect.launch_folder())
    os.chdir(root)
    answers = _redirect_output()

    if NOT_FOR + dialect.host in rest:
        outcome = Runner([], hooks.locate).run(dialect, name, payload, root=root)
    else:
        outcome = _run(
            hooks,
            dialects.get(host),
            dialect,
            name,
            payload,
            rest,
            root,
            fails_closed=on_failure != "warn",
        )

    warnings = [f"hookpm: {warning}" for warning in outcome.warnings]
    answer = dialect.format_output(outcome.output, warnings).encode()
    atexit._run_exitfuncs()
    if os.environ.get(TRACE_VARIABLE):
        for result in outcome.results:
            trace = {**vars(result), "answer": vars(result.answer)}
            trace["unenforced"] = vars(result.unenforced)
            warnings.append(TRACE_PREFIX + quick_json.dumps(trace))
    print(*(f"{line}\n" for line in warnings), sep="", end="", file=sys.__stderr__, flush=True)
    # The answer goes last, because after a failure the launcher prints its own.
    answers.write(answer)
    answers.close()
    # This skips Python's slow shutdown and any threads that handlers left running.
    hard_exit(store.ANSWERED if "shell" in sys._xoptions else 0)


def _run(
    hooks: Checkout | PolicyHooks,
    entry_host: Dialect,
    dialect: Dialect,
    name: str,
    payload: object,
    words: list[str],
    root: str,
    *,
    fails_closed: bool,
) -> Outcome:
    """Run the steps that the entry's `words` name, or else all those of the event `name`."""
    session, steps, ids = None, hooks.steps, [word for word in words if word[0] != "-"]
    if isinstance(hooks, Checkout):
        session = Session(hooks, _session_id(dialect, name, payload))
        steps, ids = session.steps(ids), hooks.repaired_ids(ids)
        if session.path and not session.saved and name != "configChange":
            hooks.keep_host(dialect.host)
        if hooks.scope == "repository" and has_local_settings(root):
            from . import local

            steps = local.apply(steps, local.read(root), hooks.notices)
    guards = [word[len(GUARD) :] for word in words if word.startswith(GUARD)]
    stand_ins = []  # These fail to start, in place of the steps whose description is lost.
    for step_id in hooks.lost(ids):
        stand_in = {"id": step_id, "event": name, "stage": "observe", "timeout": 1, "lost": True}
        if fails_closed and (not guards or step_id.partition(":")[0] in guards):
            stand_in.update({"masker": "lost"} if name == "postToolUse" else {"stage": "guard"})
        stand_ins.append(stand_in)
    own = [step for step in steps if ids or entry_host.shares_entry(step)]
    runner = Runner([*own, *stand_ins], hooks.locate, for_main_thread)
    runner.may_ask = session is not None
    selected = runner.select(name, ids)
    if session and os.path.isdir(other := _other_vendor(session.checkout.scope, root)):
        from .repeats import Repeats

        runner.repeats = Repeats(session.checkout, other, dialect, selected)
        runner.other_maskers = lambda event: _maskers_of(session.checkout.cache, other, event)
    if any(map(holds_back, selected)):
        # Hosts let a call through when a hook times out, but not when it fails. So the process
        # ends itself first. The timer is a C thread, which works even if Python is stuck.
        seconds = sum(step["timeout"] for step in selected) + 1
        faulthandler.dump_traceback_later(seconds, file=sys.stderr, exit=True)
    dry_run = bool(os.environ.get(DRY_RUN_VARIABLE))
    scope = session.checkout.scope if session else "policy"
    if not dry_run:
        runner.is_exempt = lambda step, outcome: _is_exempt(runner, root, scope, step, outcome)
    outcome = runner.run(dialect, name, payload, ids, root=root, dry_run=dry_run)
    is_notable = any(result.is_notable for result in outcome.results)
    if not dry_run and (is_notable or (session and session.questions)):
        from .recorder import record

        record(runner, dialect, outcome, root, scope, session)

    if session and name == "configChange":
        from . import hold

        outcome.output = hold.answer(session.checkout, dialect, steps) or outcome.output
    if session:
        outcome.warnings += session.new_notices(can_show=name not in _SILENT_EVENTS)
    return outcome


def _is_exempt(
    runner: Runner, root: str, scope: str, step: dict[str, Any], outcome: Outcome
) -> bool:
    from . import exemptions  # Only an objection needs this.

    if exemptions.obstacle(scope, step):
        return False
    # Either scope may be the one to run a step that both have, so they share its one exemption.
    is_shared = runner.repeats and runner.repeats.is_shared(step, outcome.event)
    guard = ["" if is_shared else scope, step["id"], step["event"]]
    return exemptions.use(root, exemptions.call_keys(outcome), guard)


def _maskers_of(cache: str, vendor: str, event: Event) -> list[dict[str, Any]]:
    from .other_maskers import maskers_of  # Only a log needs this.

    return maskers_of(cache, vendor, has_prompt=bool(event.prompt))


def _other_vendor(scope: str, root: str) -> str:
    """Return the repository's installed folder for the user's hooks, and the reverse."""
    if scope == "user":
        return f"{root}/.github/hookpm"
    return (os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")) + "/hookpm"


def _read_payload() -> object:
    """Return the parsed payload, or the error that parsing gave."""
    if not (data := sys.stdin.buffer.read()):
        # The launcher starts Python again after a crash, and the payload is then already read.
        return ValueError("nothing was sent, or a hook crashed or hung the first attempt")
    try:
        return quick_json.loads(data)
    except (ValueError, RecursionError) as error:
        return error


def _session_id(dialect: Dialect, name: str, payload: object) -> str:
    """A call that `hookpm run` makes belongs to no session."""
    if not isinstance(payload, dict) or os.environ.get(TRACE_VARIABLE):
        return ""
    try:
        return str(dialect.event_fields(name, payload)["session"])
    except ValueError:
        return ""


def _redirect_output() -> BinaryIO:
    """Return the real stdout, for the answer, and send whatever handlers print to stderr.

    Child processes get neither stream, since one that keeps running would keep the host waiting.
    """
    answers = os.fdopen(os.dup(1), "wb")
    stderr = os.fdopen(os.dup(2), "w", 1, "utf-8", "backslashreplace")
    vars(sys).update(stdout=stderr, stderr=stderr, __stderr__=stderr)
    devnull = os.open(os.devnull, os.O_WRONLY)
    os.dup2(devnull, 1)
    os.dup2(devnull, 2)
    return answers


def _project_root(start: str) -> str:
    folder = start
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return start
    return folder


def _catch_hard_exits() -> Any:
    """Make `os._exit(0)` in a guard a failure, not a silent pass. Return the real `os._exit`."""
    hard_exit, process = os._exit, os.getpid()
    vars(os)["_exit"] = lambda code: sys.exit(code) if os.getpid() == process else hard_exit(code)
    return hard_exit

"""`hookpm run`: sends one event to the hooks as a host would. The tool call is never made."""

import json
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from hookpm.diagnose.order import find_event
from hookpm.discovery.inventory import DiscoveredHook, Inventory
from hookpm.errors import HookpmError
from hookpm.hosts.values import HookResult, Registration, Reply
from hookpm_runtime import Answer, Event, commands
from hookpm_runtime.dialects.base import Verdict, json_object
from hookpm_runtime.dialects.samples import samples
from hookpm_runtime.dialects.translate import translate_call, updated_payload
from hookpm_runtime.events import TOOL_EVENTS
from hookpm_runtime.main import TRACE_PREFIX, TRACE_VARIABLE
from hookpm_runtime.quick_json import without_boms
from hookpm_runtime.saved.records import FOLDER_VARIABLE
from hookpm_runtime.state import DRY_RUN_VARIABLE
from hookpm_runtime.timeouts import OutOfTime

_MAX_SECONDS = 86_400  # The system's timers overflow at a value not far above this.


class Invocation(NamedTuple):
    """One process or request: an entry, and the hooks that it runs."""

    registration: Registration
    hooks: list[DiscoveredHook]


class StepTrace(NamedTuple):
    """What hookpm's runtime reported of one step."""

    id: str
    seconds: float
    verdict: Verdict
    unenforced: Answer  # What the step would have answered, if it were not report-only.
    is_masker: bool


class InvocationResult(NamedTuple):
    invocation: Invocation
    seconds: float
    reply: Reply
    verdict: Verdict
    steps: list[StepTrace]


@dataclass
class Simulation:
    inventory: Inventory
    event: Event
    invocations: list[Invocation]
    not_run: list[DiscoveredHook]  # These match the event, but the host does not run them.
    results: list[HookResult] = field(default_factory=list)

    def run(self) -> Iterator[InvocationResult]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield from self._run(scratch)

    def _run(self, scratch: str) -> Iterator[InvocationResult]:
        host, event = self.inventory.host, self.event
        for invocation in self.invocations:
            hook = invocation.registration
            if self.results and host.stops_before(self.results, hook):
                return
            started = time.perf_counter()
            reply = self._call(hook, event, scratch)
            seconds = time.perf_counter() - started
            reply, steps = _split_traces(reply)
            verdict = host.verdict(hook, reply)
            if verdict.answer.rewrites and not host.runs_in_parallel:
                try:
                    event = host.dialect.apply_rewrite(event, verdict.answer)
                except ValueError as error:
                    verdict.note = f"The rewrite cannot be applied: {error}."
            self.results.append((hook, verdict))
            yield InvocationResult(invocation, seconds, reply, verdict, steps)

    @property
    def outcome(self) -> Verdict:
        return self.inventory.host.combine(self.event.name, self.results)

    def _call(self, hook: Registration, event: Event, scratch: str) -> Reply:
        host, env, entry = self.inventory.host, self.inventory.env, hook.entry
        if hook.skipped:
            return Reply(1, stderr=hook.skipped.reason)
        dialect = host.entry_dialect(entry)
        if dialect is host.dialect:
            payload = updated_payload(dialect, event)
        else:
            payload = dialect.make_payload(translate_call(event, host.dialect, dialect))
        data = json.dumps(payload, separators=(",", ":")).encode()
        seconds = min(host.timeout(entry), _MAX_SECONDS)
        try:
            if entry.type == "http":
                headers, allowed = entry.raw.get("headers"), entry.raw.get("allowedEnvVars")
                url = entry.text("url") or ""
                return Reply(0, commands.post(url, headers or {}, allowed or (), data, seconds))
            argv, cwd, added = host.launch(env, hook)
            variables = {**env.variables, **dry_run_variables(scratch), **added}
            stdout, code, stderr = commands.execute(argv, data, str(cwd), variables, seconds)
            return Reply(code, stdout, stderr)
        except (OutOfTime, TimeoutError):
            return Reply(None, stderr=f"Timed out after {seconds:g} s.")
        except Exception as error:  # Whatever keeps a hook from answering is part of the result.
            return Reply(1 if entry.type == "http" else 127, stderr=str(error))


def dry_run_variables(scratch: str) -> dict[str, str]:
    """The call is never made, so the hooks' logs, counts and saved files go to `scratch`."""
    return {TRACE_VARIABLE: "1", DRY_RUN_VARIABLE: scratch, FOLDER_VARIABLE: f"{scratch}/saved"}


def prepare(
    inventory: Inventory, typed_event: str, payload: bytes, shortcuts: Mapping[str, Any]
) -> Simulation:
    """Choose the hooks for an event, which a payload or else the shortcut options describe."""
    host = inventory.host
    name = find_event(host, typed_event)
    if name not in host.dialect.events:
        hint = f"Choose from: {', '.join(host.dialect.events)}."
        raise HookpmError(f"hookpm cannot simulate {name} for {host.title}.", hint)
    fields = _parse(payload) if payload.strip() else _sample_payload(inventory, name, shortcuts)
    event = _read_event(inventory, name, fields)

    starting, not_run = [], []
    for hook in inventory.hooks:
        if not _matches(inventory, hook, event):
            continue
        skip = hook.skipped
        if hook.registration.entry.type in ("command", "http") and (not skip or skip.fails):
            starting.append(hook)
        elif not (hook.id and skip and skip.code == "merged"):
            not_run.append(hook)

    invocations = {}
    for registration, hooks in groupby(starting, lambda hook: hook.registration):
        key = host.duplicate_key(registration)
        if key not in invocations:
            invocations[key] = Invocation(registration, list(hooks))
    return Simulation(inventory, event, list(invocations.values()), not_run)


def _matches(inventory: Inventory, hook: DiscoveredHook, event: Event) -> bool:
    if hook.in_runtime:
        same_event = hook.event == event.name
    else:
        same_event = inventory.same_event(hook.event, event.name)
    subject = inventory.host.dialect.matcher_subject(event)
    return same_event and (subject is None or inventory.fires(hook, subject))


def _parse(payload: bytes) -> dict[str, Any]:
    try:
        value = json.loads(without_boms(payload))
    except (ValueError, RecursionError) as error:
        raise _bad_payload(f"is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise _bad_payload("is not a JSON object")
    return value


def _bad_payload(cause: str) -> HookpmError:
    hint = "Send the JSON that the host would send, or use an option such as --command."
    return HookpmError(f"The payload on stdin {cause}.", hint)


def _sample_payload(
    inventory: Inventory, name: str, shortcuts: Mapping[str, Any]
) -> dict[str, Any]:
    call = shortcuts.keys() & {"command", "edit", "read", "tool"}
    if call and name not in TOOL_EVENTS:
        raise HookpmError(
            f"{name} has no tool call.", f"Remove --{call.pop()}, or use the event preToolUse."
        )
    if name in TOOL_EVENTS and not call:
        hint = "Add --command, --edit, --read or --tool, or send a payload on stdin."
        raise HookpmError(f"{name} requires a tool call.", hint)
    host = inventory.host
    found = samples(host.name, name, str(inventory.env.cwd), **shortcuts)
    if not found:
        raise HookpmError(
            f"--{call.pop()} cannot be simulated, because {host.title} has no such tool.",
            f"Use --command, or --tool with one of: {', '.join(host.dialect.tools)}.",
        )
    return found[0].payload


def _read_event(inventory: Inventory, name: str, payload: dict[str, Any]) -> Event:
    """Return the event, with the fields that the host always sends added to the user's payload."""
    host, root = inventory.host, str(inventory.env.root)
    given_in = host.payload_dialect(payload)
    try:
        event = given_in.read_payload(name, {"cwd": str(inventory.env.cwd), **payload}, root=root)
        complete = host.dialect.make_payload(translate_call(event, given_in, host.dialect))
        if given_in is host.dialect:
            complete |= payload
        return host.dialect.read_payload(name, complete, root=root)
    except ValueError as error:
        raise _bad_payload(f"is not valid for {name} on {host.title}: {error}") from None


def _split_traces(reply: Reply) -> tuple[Reply, list[StepTrace]]:
    """Separate the runtime's reports of its steps from the rest of stderr."""
    lines, steps = [], []
    for line in reply.stderr.splitlines():
        is_trace = line.startswith(TRACE_PREFIX)
        trace = json_object(line.removeprefix(TRACE_PREFIX)) if is_trace else {}
        try:
            failure = trace["failure"]
            verdict = Verdict(Answer(**trace["answer"]), failed=bool(failure), note=failure)
            unenforced = Answer(**trace.get("unenforced", {}))  # Older runtimes have none.
            seconds, is_masker = float(trace["seconds"]), trace.get("is_masker", False)
            steps.append(StepTrace(trace["step"], seconds, verdict, unenforced, is_masker))
        except (KeyError, TypeError, ValueError):
            lines.append(line)
    return reply._replace(stderr="\n".join(lines)), steps

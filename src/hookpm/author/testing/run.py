"""Runs each case through the entries that an install writes, once for each form of payload."""

import json
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hookpm.author.testing import scratch
from hookpm.author.testing.gather import Suite
from hookpm.diagnose import simulate
from hookpm.discovery.inventory import Inventory
from hookpm.hosts.table import HOSTS, find_host
from hookpm.packages.cases import Case
from hookpm.system import parallel
from hookpm_runtime import Answer, commands, dialects
from hookpm_runtime.answer import REWRITE_FIELDS
from hookpm_runtime.dialects.base import Dialect
from hookpm_runtime.dialects.samples import samples
from hookpm_runtime.state import DRY_RUN_VARIABLE
from hookpm_runtime.timeouts import OutOfTime


class Form(NamedTuple):
    """One of the payloads that a host can send for a case."""

    host: str  # The host whose file holds the entries.
    dialect: str
    position: int  # Its index among the dialect's samples.
    label: str


@dataclass(frozen=True)
class Failure:
    form: str
    message: str
    stderr: str = ""


@dataclass
class Result:
    package: str
    name: str
    forms: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # The reason for each skipped host.
    failures: list[Failure] = field(default_factory=list)


def run(suite: Suite, names: Sequence[str], progress: Callable[[str], None]) -> list[Result]:
    """Run the cases as the named hosts would, or else as the suite's own hosts."""
    names = [find_host(name).name for name in dict.fromkeys(names or suite.manifest.hosts)]
    per_thread = threading.local()
    with scratch.workspace() as workspace:

        def run_case(case: Case) -> Result:
            if not hasattr(per_thread, "project"):
                per_thread.project = scratch.ScratchProject(workspace, suite, names)
            progress(f"Testing {suite.name}")
            return _run_case(per_thread.project, case)

        return parallel.each(run_case, suite.cases, threads=min(8, os.cpu_count() or 1))


def _run_case(project: scratch.ScratchProject, case: Case) -> Result:
    result, steps = Result(project.suite.name, case.name), project.steps(case.config)
    event = case.event or next((step.hook.event for step in steps), "")
    steps = [step for step in steps if step.hook.event == event and not step.hook.is_run_by_host]
    if not steps:
        message = f"There is no handler or command on {event or 'any event'}."
        result.failures.append(Failure("every host", message))
        return result
    if not any(_supports(dialects.get(name), event, case.expect) for name in HOSTS):
        message = f"No host supports '{case.expect}' on {event}, so the case would test nothing."
        result.failures.append(Failure("every host", message))
        return result
    result.skipped = {
        n: "is not in the case's hosts" for n in project.names if case.hosts and n not in case.hosts
    }
    chosen = [name for name in project.names if name not in result.skipped]
    if case.payload is not None:
        chosen = chosen[:1]  # A raw payload is valid for only one host.
    # An agent such as VS Code sends its own payload, which only the runtime can translate.
    only_handlers = all(step.hook.handler for step in steps)
    with_other_dialects = only_handlers and case.payload is None and not case.hosts
    for host in chosen:
        others = HOSTS[host].other_dialects if with_other_dialects else ()
        for name in (host, *others):
            dialect = dialects.get(name)
            forms = _forms(host, dialect, event, case)
            if reason := _why_skipped(dialect, event, case, forms):
                result.skipped[name] = reason
                continue
            for form in forms:
                result.forms.append(form.label)
                result.failures += _run_form(project, case, event, form)
    return result


def _forms(host: str, dialect: Dialect, event: str, case: Case) -> list[Form]:
    if case.payload is not None:
        return [Form(host, dialect.name, 0, dialect.title)]
    found = samples(dialect.name, event, "/", **case.inputs)
    labels = [f"{dialect.title} ({s.form})" if len(found) > 1 else dialect.title for s in found]
    return [Form(host, dialect.name, n, label) for n, label in enumerate(labels)]


def _why_skipped(dialect: Dialect, event: str, case: Case, forms: list[Form]) -> str:
    if event not in dialect.events:
        return f"has no {event} event"
    if not forms:
        return "has no such tool"
    # Most hosts have one shell tool, whose language depends on the system.
    shells = {dialect.shell_of(tool) for tool in dialect.tools.values() if tool.kind == "shell"}
    if "command" in case.inputs and (shell := case.inputs.get("shell", "bash")) not in shells:
        return f"has no {shell} on this system"
    return (
        ""
        if _supports(dialect, event, case.expect)
        else f"does not support '{case.expect}' on {event}"
    )


def _supports(dialect: Dialect, event: str, expect: str) -> bool:
    needed = {"rewrite": REWRITE_FIELDS, "ask": ("ask", "deny")}.get(expect, (expect,))
    return expect == "nothing" or any(
        ability in needed for ability in dialect.abilities.get(event, ())
    )


def _run_form(
    project: scratch.ScratchProject, case: Case, event: str, form: Form
) -> Iterator[Failure]:
    env, dialect = project.reset(form.host, case), dialects.get(form.dialect)
    inventory, cwd = Inventory(HOSTS[form.host], env), str(env.cwd)
    for hook in inventory.hooks:  # Trust and approval do not apply in a test.
        hook.skipped = hook.registration.skipped = None
    payload = case.payload
    if payload is None:
        payload = samples(form.dialect, event, cwd, **case.inputs)[form.position].payload
    data = json.dumps(payload).encode()
    send = _send if form.dialect == form.host else _send_as_other_agent
    answer, errors, stderr = send(inventory, dialect, event, data)
    expect = case.expect
    if expect == "ask" and "ask" not in dialect.abilities.get(event, ()):
        expect = "deny"
    message = errors[0] if errors else _mismatch(answer, expect, case)
    if message:
        yield Failure(form.label, message.replace(f"{cwd}/", ""), stderr.strip()[-2000:])


def _send(
    inventory: Inventory, dialect: Dialect, event: str, data: bytes
) -> tuple[Answer, list[str], str]:
    """Run the hooks as the host does. Return their answer, their errors and their stderr."""
    simulation = simulate.prepare(inventory, event, data, {})
    errors, stderr = [], ""
    for result in simulation.run():
        name, code = result.invocation.hooks[0].id, result.reply.code
        stderr += result.reply.stderr
        # A guard that crashes denies, which must not count as the expected deny.
        for step in result.steps:
            if step.verdict.failed:
                errors.append(f"{step.id} {step.verdict.note}")
        if code is None:
            errors.append(f"{name} timed out.")
        elif code not in (0, 2):
            errors.append(f"{name} failed with exit code {code}. To deny, print a JSON answer.")
        elif result.verdict.note and not result.verdict.answer.decision:
            errors.append(f"{name}: {result.verdict.note}")
    outcome = simulation.outcome
    if outcome.allows and event == "preToolUse":
        errors.append(
            'The hook answers "allow", which skips the permission prompt. Print nothing instead.'
        )
    return outcome.answer, errors, stderr


def _send_as_other_agent(
    inventory: Inventory, dialect: Dialect, event: str, data: bytes
) -> tuple[Answer, list[str], str]:
    """Start the host's entries as VS Code does: all of them, whatever their matchers."""
    answer, errors, stderr, host = Answer(), [], "", inventory.host
    for hook in dict.fromkeys(hook.registration for hook in inventory.hooks if hook.event == event):
        argv, cwd, added = host.launch(inventory.env, hook)
        variables = {**inventory.env.variables, DRY_RUN_VARIABLE: str(inventory.env.home), **added}
        try:
            out, code, err = commands.execute(
                list(argv), data, str(cwd), variables, host.timeout(hook.entry)
            )
        except OutOfTime:
            errors.append("The hook timed out.")
        else:
            answer |= dialect.read_reply(event, out, code, err).answer
            stderr += err
    return answer, errors, stderr


def _mismatch(answer: Answer, expect: str, case: Case) -> str:
    """Return how the answer differs from what the case expects, or "" if it does not."""
    args = None if answer.args is None else json.dumps(answer.args, ensure_ascii=False)
    parts = (answer.reason, answer.context, args, answer.prompt, answer.result)
    text = "\n".join(part for part in parts if part)
    kinds = [answer.decision] if answer.decision else []
    if answer.rewrites:
        kinds.append("rewrite")
    if answer.context:
        kinds.append("context")
    kinds = kinds or ["nothing"]
    # A call that is stopped is not also given its context or rewrite.
    if expect not in (kinds[:1] if answer.decision else kinds):
        return f"Expected {expect}, got {' and '.join(kinds)}{': ' + text if text else '.'}"
    for wanted in case.contains:
        if wanted not in text:
            return f"Expected the answer to contain '{wanted}', got: {text}"
    for unwanted in case.lacks:
        if unwanted in text:
            return f"Expected the answer not to contain '{unwanted}', got: {text}"
    return ""

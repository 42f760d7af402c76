"""The launcher file, and the commands with which hookpm's entries start it.

Their text comes from the locked runtime, in its `launcher` folder. So a new release of hookpm
changes nothing in a project until that project updates its runtime.
"""

import hashlib
import json
import re
import shlex
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from hookpm.model import Hook, Scope, Step, Tree
from hookpm_runtime import Answer, checksums
from hookpm_runtime.dialects import get
from hookpm_runtime.dialects.base import Dialect
from hookpm_runtime.events import DENYING_EVENTS
from hookpm_runtime.launcher import GUARD, NOT_FOR, POLICY_ENV

Shell = Literal["sh", "powershell"]

RUNTIME_MARGIN = 2  # The extra seconds in which the runtime can still deny for a slow guard.
CAPABILITIES = "capabilities.json"
FORWARDS = "--trusted"  # This option marks a user's entry that runs a trusted checkout's hooks.
FORWARD_TIMEOUT = 600  # Such an entry cannot know its steps, whose own timeouts still apply.

_PLAIN = re.compile(r"[\w.:/= -]+", re.ASCII)  # Both shells take these literally in double quotes.
_INCLUDE = re.compile(r"@([\w-]+\.\w+)@")
# This is compiled on first use, because most commands never read an entry.
_ARGUMENTS = (
    r"\b(?:repository|user|policy) .*?\b([\w-]+) \w+ (?:ask|deny|withhold|warn)"
    r"((?: [\w.:=-]+)*)(?:;|$)"
)


class RuntimeCall(NamedTuple):
    host: str
    step_ids: list[str]  # Empty if the entry runs every step of its event.
    not_for: list[str]  # The hosts that read the entry too, but have entries of their own.
    forwards: bool


def parse_runtime_call(command: str) -> RuntimeCall | None:
    """Return the arguments of an entry's command that starts the runtime, on any host."""
    text = command.replace('", "', " ").replace('"', "")
    match = re.search(_ARGUMENTS, text) if "/launcher" in text else None
    if not match or "--command" in text[: match.end()]:
        return None
    words = match[2].split()
    not_for = [word.removeprefix(NOT_FOR) for word in words if word.startswith(NOT_FOR)]
    step_ids = [word for word in words if word[0] != "-"]
    return RuntimeCall(match[1], step_ids, not_for, FORWARDS in words)


class Call(NamedTuple):
    """What one entry asks of the launcher."""

    dialect: Dialect
    key: str  # The host's name for the event.
    event: str
    fails_closed: bool
    rest: Sequence[str] = ()  # The ids of its steps, or the command that it runs.
    # For an entry that runs a trusted checkout's hooks, where the host misses that checkout's file.
    forwards_from: Literal["", "subfolder", "submodule"] = ""


def has_guard(steps: Sequence[Step]) -> bool:
    """Return whether a call must not pass unchecked when these steps cannot run."""
    return any(hook.stage == "guard" and hook.event in DENYING_EVENTS for hook in _enforced(steps))


def has_masker(steps: Sequence[Step]) -> bool:
    """Return whether a tool's result must not pass unmasked when these steps cannot run."""
    return any(hook.masker and hook.event == "postToolUse" for hook in _enforced(steps))


def _enforced(steps: Sequence[Step]) -> list[Hook]:
    return [step.hook for step in steps if not step.report_only]


def guard_options(steps: Sequence[Step]) -> list[str]:
    """Name the packages that have a guard or a masker, for when their own files do not say so."""
    names = {step.package for step in steps if has_guard([step]) or has_masker([step])}
    return [GUARD + name for name in sorted(names)]


@dataclass(frozen=True)
class Entries:
    """All that a scope's entries are generated from. With no steps, there are no entries."""

    scope: Scope
    steps: Sequence[Step] = ()
    runtime: Tree = field(default_factory=dict)
    hosts: Sequence[str] = ()
    forwarding_calls: Sequence[Call] = ()  # One host's entries for the user's trusted checkouts.

    @cached_property
    def launcher(self) -> bytes:
        def expand(name: str) -> str:
            text = self.runtime[f"launcher/{name}"].data.decode().removesuffix("\n")
            return _INCLUDE.sub(lambda match: expand(match[1]), text)

        return f"{expand('template')}\n".encode()

    @cached_property
    def capabilities(self) -> Mapping[str, Any]:
        """What the locked runtime declares that it supports."""
        declared: Mapping[str, Any] = json.loads(self.runtime[CAPABILITIES].data)
        return declared

    @cached_property
    def cached_name(self) -> str:
        """The name of the launcher's copy in the user's cache."""
        return f"launcher-0x{hashlib.sha256(self.launcher).hexdigest()[:8]}"

    @property
    def copilot_enter(self) -> str:
        """The template with which Copilot's entries go to the root, if the runtime has one."""
        return self._templates.get("copilot-enter", "") if self.scope.kind == "repository" else ""

    @property
    def runs_bash_on_windows(self) -> bool:
        return "bash-on-windows" in self._templates

    @property
    def policy_folders(self) -> list[str]:
        """The PATH that policy entries set in sh."""
        path = self._fill("sh", "policy").partition("PATH=")[2]
        return path.removesuffix("; ").split(":")

    @property
    def policy_env(self) -> dict[str, str]:
        """The variables that a policy entry sets. On Windows, its command sets the PATH."""
        path = {} if sys.platform == "win32" else {"PATH": self._templates["policy"]["path"]}
        return {**path, **POLICY_ENV}

    def command(self, shell: Shell, call: Call, enter: str = "") -> str:
        """Return an entry's command. `enter` is the template that goes to the project's root."""
        kind, vendor, find_checkout = self.scope.kind, self._vendor(shell, call), ""
        if call.forwards_from:
            missed = self._fill(shell, f"missed-{call.forwards_from}")
            find_checkout = self._fill(
                shell, "enter-trusted", HOST=call.dialect.host, MISSED=missed, VENDOR=vendor
            )
            kind, vendor = "repository", _quote(shell, ".github/hookpm")
        first = [
            kind,
            vendor,
            call.dialect.host,
            call.key,
            self._on_failure(call),
        ]
        words = [
            word if n == 1 else _quote(shell, word) for n, word in enumerate([*first, *call.rest])
        ]
        cached = "" if kind == "policy" else self._fill(shell, "cached", CACHED=self.cached_name)
        setup = "policy" if kind == "policy" else enter
        return "".join(
            [
                self._fill(shell, setup, VARIABLE=call.dialect.project_variable) if setup else "",
                find_checkout,
                self._fill(
                    shell,
                    "start",
                    CACHED=cached,
                    ARGUMENTS=(" " if shell == "sh" else ", ").join(words),
                ),
                self._without_launcher(shell, call),
            ]
        )

    def portable_command(self, call: Call, enter: str) -> str:
        """Return a command that is valid in each shell that the host may use."""
        own = f"portable-{call.dialect.host}"
        return self._fill(
            "any-shell",
            own if own in self._templates["any-shell"] else "portable",
            TAG=checksums.BLANK_TAG,
            CODE="2" if self._on_failure(call) == "deny" else "1",
            SH=self.command("sh", call, enter),
            POWERSHELL=self.command("powershell", call, enter),
        )

    def simple_command(self, call: Call, vendor: str) -> str:
        """Return a command that needs no sh launcher. `vendor` is relative to where it starts."""
        words = [self.scope.kind, vendor, call.dialect.host, call.key, self._on_failure(call)]
        return self._fill(
            "any-shell",
            "simple",
            TAG=checksums.BLANK_TAG,
            CACHED=self.cached_name,
            ARGUMENTS=shlex.join(words),
            POWERSHELL=self.command("powershell", call),
        )

    def policy_command(self, call: Call) -> str:
        """Return a command that takes nothing from the user's environment. It is for this OS."""
        if sys.platform == "win32":
            return self.portable_command(call, "")
        script = self._policy_text("start", call) + self._without_launcher("sh", call)
        return self._policy_text("sh", call, SCRIPT=shlex.quote(script))

    def simple_policy_command(self, call: Call) -> str:
        if sys.platform == "win32":
            return self.portable_command(call, "")
        return self._policy_text("simple", call)

    def _policy_text(self, name: str, call: Call, **values: str) -> str:
        vendor = self.scope.vendor.as_posix()
        words = ["policy", vendor, call.dialect.host, call.key, self._on_failure(call), *call.rest]
        return self._fill(
            "policy",
            name,
            TAG=checksums.BLANK_TAG,
            LAUNCHER=shlex.quote(f"{vendor}/launcher"),
            ARGUMENTS=shlex.join(words),
            VARIABLES=" ".join(f"{name}={value}" for name, value in self.policy_env.items()),
            **values,
        )

    def _on_failure(self, call: Call) -> str:
        if not call.fails_closed:
            return "warn"
        if call.event == "postToolUse":
            return "withhold" if "result" in call.dialect.abilities[call.event] else "warn"
        # A user must not be able to approve what an administrator's guard could not check.
        can_ask = call.event == "preToolUse" and "ask" in call.dialect.abilities[call.event]
        return "ask" if can_ask and self.scope.kind != "policy" else "deny"

    def _without_launcher(self, shell: Shell, call: Call) -> str:
        """Return the end of a command, which runs only if there is no launcher."""
        message, on_failure = self._templates["message"], self._on_failure(call)
        dialect = call.dialect
        unless_safe = "" if self.scope.kind == "policy" else self._fill(shell, "unless-safe")
        if on_failure == "deny":
            return unless_safe + self._fill(shell, "deny", MESSAGE=message)
        if on_failure == "warn":
            unless_safe, answer = "", dialect.format_output({}, [message]).strip()
        elif on_failure == "withhold":
            output = dialect.write_answer(dialect.empty_event(call.event), Answer(result=message))
            unless_safe, answer = "", json.dumps(output, separators=(",", ":"))
        else:
            event, question = dialect.empty_event(call.event), Answer("ask", message)
            output = dialect.write_answer(event, question)
            if dialect.host == "copilot":  # VS Code runs the entry too, and has its own form.
                output |= get("vscode").write_answer(event, question)
            answer = json.dumps(output, separators=(",", ":"))
        answer = answer if shell == "sh" else answer.replace('"', '""')
        return unless_safe + self._fill(shell, "print", JSON=answer)

    def _vendor(self, shell: Shell, call: Call) -> str:
        """Return the installed folder as shell text that works on any machine."""
        vendor, home = self.scope.vendor, self.scope.home
        if self.scope.kind == "policy":
            return _quote(shell, vendor.as_posix())
        relative = vendor.relative_to(home).as_posix() if vendor.is_relative_to(home) else ""
        if self.scope.kind == "repository":
            return _quote(shell, relative)
        # Another host may be started without the variable that moves Copilot's folder.
        if call.dialect.host != "copilot" and _PLAIN.fullmatch(relative):
            return self._fill(shell, "in-home", PATH=relative)
        return self._fill(shell, "user-vendor")

    def _fill(self, section: str, name: str, **values: str) -> str:
        template = self._templates[section][name]
        return re.sub("@([A-Z]+)@", lambda match: values[match[1]], template)

    @cached_property
    def _templates(self) -> Mapping[str, Any]:
        return tomllib.loads(self.runtime["launcher/entries.toml"].data.decode())


def _quote(shell: Shell, word: str) -> str:
    if shell == "sh":
        return shlex.quote(word)
    if _PLAIN.fullmatch(word):
        return f'"{word}"'
    # PowerShell takes typographic quotes for plain ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"

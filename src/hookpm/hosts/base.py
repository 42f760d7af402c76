"""The Host class, which holds all that hookpm's commands know about one agent.

The host's payloads, answers, tools and settings paths are in its dialect, since the runtime needs
them too. The defaults here are what most hosts do.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from hookpm.hosts import matchers
from hookpm.hosts.environment import Environment
from hookpm.hosts.hook_file import Entry, Fault, Syntax
from hookpm.hosts.launcher import FORWARDS, Call, Entries
from hookpm.hosts.values import HookResult, Launch, LoadedFile, Registration, Reply, Skip
from hookpm.model import Hook, Problem, Scope, Step
from hookpm_runtime import Answer
from hookpm_runtime.dialects.base import Dialect, Verdict, json_object
from hookpm_runtime.events import DENYING_EVENTS

# A user's entries for trusted checkouts exist in every session, so they are only for these events.
# On others, the mere presence of a hook costs too much, or changes what the host does.
FORWARDED_EVENTS = (
    *("sessionStart", "sessionEnd", "userPromptSubmitted", "preCompact", "agentStop"),
    *("preToolUse", "permissionRequest", "postToolUse", "postToolUseFailure"),
    *("subagentStart", "subagentStop"),
)


class Host:
    dialect: Dialect
    syntax: Syntax  # What the host accepts in its usual hook file.
    also_serves: tuple[str, ...] = ()  # Other products that read this host's files.
    other_dialects: tuple[str, ...] = ()  # The dialects of other agents that read this host's file.

    @property
    def name(self) -> str:
        return self.dialect.name

    @property
    def title(self) -> str:
        return self.dialect.title

    # Installing

    marker_files: tuple[str, ...] = ()  # These show that a repository uses the host.
    evaluates_entries = False  # It has hooks that ask a model or call an MCP tool.

    def hook_file(self, scope: Scope) -> Path:
        """Return the file that holds hookpm's entries."""
        raise NotImplementedError

    def render(self, entries: Entries, current: bytes | None) -> bytes | None:
        """Return what that file should hold, given what it holds now. None means no file."""
        raise NotImplementedError

    def is_edited(self, current: bytes) -> bool:
        """Return whether `render` would discard something that a person wrote."""
        raise NotImplementedError

    def forwarding_calls(self) -> list[Call]:
        """Return the user's entries that run a trusted checkout's hooks where the host does not."""
        missed: Literal["subfolder", "submodule"] = (
            "submodule" if self.loads_from_subfolder else "subfolder"
        )
        events = filter(self.dialect.supports, FORWARDED_EVENTS if self.can_forward else ())
        keys = dict.fromkeys(self.dialect.events[event] for event in events)
        named = {key: self.dialect.event_name(key) for key in keys}
        return [
            Call(self.dialect, key, event, event in DENYING_EVENTS, [FORWARDS], missed)
            for key, event in named.items()
        ]

    def switch_file(self, scope: Scope) -> Path | None:
        """Return the other file, if any, whose setting keeps users from turning the hooks off."""
        return None

    def render_switch(self, entries: Entries, current: bytes | None) -> bytes | None:
        """Return what that file should hold, given what it holds now. None means no file."""
        raise NotImplementedError

    def runtime_events(self, steps: Sequence[Step]) -> set[str]:
        """Return the events on which the entries for these steps start the runtime."""
        raise NotImplementedError

    def limit(self, hook: Hook) -> str | None:
        """Return the host's limitation for a hook, as the end of a sentence about the hook."""
        if obstacle := self.obstacle(hook):
            return f"does not run, because {obstacle}."
        shortfall = self.shortfall(hook)
        return f"runs, but {shortfall}." if shortfall else None

    def obstacle(self, hook: Hook) -> str | None:
        """Return why the hook does not run at all."""
        if hook.event not in self.dialect.events:
            return f"the host has no {hook.event} event"
        if hook.claude_entry and not self.evaluates_entries:
            return f"only Claude Code has such {hook.claude_entry['type']} hooks"
        return None

    def shortfall(self, hook: Hook) -> str | None:
        """Return what a hook that runs cannot do."""
        return None

    def caveat(self, steps: Sequence[Step]) -> str | None:
        """Return a warning about these steps that applies only in some situations."""
        return None

    def activation_hint(self, scope: Scope) -> str:
        """Return what the user must do before new hooks fire."""
        trust = " and trust this folder when it asks" if scope.kind == "repository" else ""
        return f"Restart {self.title}{trust}."

    def side_effect(self, old: bytes, new: bytes) -> str | None:
        """Return what this change of the hook file does to the other hooks in it."""
        return None

    # Loading hooks

    has_cloud_agent = False
    loads_from_subfolder = True  # The host finds the project's file when started below the root.
    loaded_from_any_folder: tuple[str, ...] = ()  # It finds these files there in any case.
    can_forward = True  # A user's entry can run the hooks of a checkout that the host has missed.

    def user_folder(self, env: Environment) -> Path:
        return env.cwd / self.dialect.user_folder(str(env.home), env.variables)

    def sources(self, env: Environment) -> Iterator[LoadedFile]:
        """Yield the files that the host reads, in running order. Policy files come first."""
        raise NotImplementedError

    def scope_skip(self, env: Environment, scope: str) -> Skip | None:
        """Return the setting, if any, that turns off every hook of a scope."""
        return None

    def policy_skip(self, env: Environment) -> Skip | None:
        """Return why the host does not even look at its usual policy file, if it does not."""
        return None

    def entry_skip(self, env: Environment, source: LoadedFile, entry: Entry) -> Skip | None:
        """Return why the host does not run a valid entry, if it does not."""
        return None

    def duplicate_key(self, hook: Registration) -> Hashable:
        """Of the entries that fire together and have the same key, the host runs only one."""
        return hook

    def registrations(self, env: Environment, sources: Sequence[LoadedFile]) -> list[Registration]:
        """Return every entry of the files, each with the reason if it will not run."""
        scope_skips = {scope: self.scope_skip(env, scope) for scope in {s.scope for s in sources}}
        hooks = []
        for source in sources:
            for entry in source.parsed.entries:
                skip = source.skipped
                if not skip and (problem := source.parsed.rejection or entry.dropped):
                    skip = Skip("rejected", problem.message, problem.remedy)
                skip = skip or scope_skips[source.scope] or self.entry_skip(env, source, entry)
                hooks.append(Registration(source, entry, skip))

        first_by_key: dict[Hashable, Registration] = {}
        for hook in hooks:
            if hook.skipped or not hook.entry.text("command"):
                continue
            key = (hook.entry.key, hook.entry.matcher, self.duplicate_key(hook))
            if (first := first_by_key.setdefault(key, hook)) is not hook:
                reason = f"The same command is in {first.source.parsed.file}, and runs only once."
                hook.skipped = Skip("merged", reason)
        return hooks

    def notes(self, env: Environment, hooks: Sequence[Registration]) -> list[str]:
        """Return what else affects these hooks, beyond what their files show."""
        if self.runs_in_parallel and len({hook for hook in hooks if not hook.skipped}) > 1:
            return [f"{self.title} runs hooks in parallel. Only hookpm's hooks run in order."]
        return []

    # Matchers

    def ignores_matcher(self, event: str | None) -> bool:
        return event in ("userPromptSubmitted", "agentStop")

    def matcher_regex(self, matcher: str, key: str) -> str | None:
        """Return what a matcher under the event `key` means, as a Python regex for a whole name.

        Return None if the host finds the matcher invalid.
        """
        if matcher in ("", "*"):
            return matchers.EVERYTHING
        return matchers.anywhere(matchers.from_javascript(matcher))

    def matcher_names(self, entry: Entry, subject: str) -> tuple[str, ...]:
        """Return every name under which the entry's matcher can select a tool."""
        return (subject,)

    def fires(self, entry: Entry, subject: str) -> bool:
        """Return whether the entry's matcher selects a tool, or another event's subject."""
        if entry.matcher is None or self.ignores_matcher(entry.event):
            return True
        regex = self.matcher_regex(entry.matcher, entry.key)
        pattern = None if regex is None else matchers.compiled(regex)
        return bool(pattern and any(map(pattern.fullmatch, self.matcher_names(entry, subject))))

    # Running hooks

    default_timeout: float = 60  # In seconds.
    timeout_units_per_second = 1
    runs_in_parallel = True
    shell = "bash"
    allow_skips_prompt = False
    # For each event, the kinds of answer ("context", "refuse") of which only the last one counts.
    last_answer_wins: Mapping[str, tuple[str, ...]] = {}

    def entry_dialect(self, entry: Entry) -> Dialect:
        """Return the dialect that the host speaks to an entry."""
        return self.dialect

    def payload_dialect(self, payload: Mapping[str, Any]) -> Dialect:
        """Return the dialect that one of the host's payloads is in."""
        return self.dialect

    def timeout(self, entry: Entry) -> float:
        """Return the seconds for which an entry may run."""
        if entry.timeout:
            return entry.timeout / self.timeout_units_per_second
        return self.default_timeout

    def command(self, env: Environment, entry: Entry) -> str | None:
        return entry.text("command")

    def working_folder(self, env: Environment, hook: Registration) -> Path:
        return env.cwd

    def launch(self, env: Environment, hook: Registration) -> Launch:
        command = self.command(env, hook.entry) or ""
        if env.platform == "win32":
            argv: tuple[str, ...] = ("powershell", "-NoProfile", "-Command", command)
        else:
            argv = (self.shell, "-c", command)
        return Launch(argv, self.working_folder(env, hook), hook.source.variables)

    def verdict(self, hook: Registration, reply: Reply) -> Verdict:
        """Return how the host interprets one hook's reply."""
        if reply.code is None:
            return Verdict()
        dialect = self.entry_dialect(hook.entry)
        verdict = dialect.read_reply(hook.event, reply.stdout, reply.code, reply.stderr)
        text = dialect.answer_text(reply.stdout)
        if "{" in text and not json_object(text) and text.strip() != "{}":
            verdict.note = "The output is not a single JSON object, so it is ignored."
        return verdict

    def stops_before(self, results: Sequence[HookResult], upcoming: Registration) -> bool:
        """Return whether the host skips the remaining hooks, after these results."""
        return False

    def combine(self, event: str, results: Sequence[HookResult]) -> Verdict:
        """Return the overall verdict: the strictest decision, all context and the last rewrite."""
        answer = Answer()
        for _, verdict in results:
            answer |= verdict.answer
        allowed = any(verdict.allows for _, verdict in results)
        return Verdict(answer, allows=allowed and not answer.decision)

    # Linting

    project_files: tuple[str, ...]  # Its hook files, from a project's root or the user's home.
    borrowed_files: tuple[str, ...] = ()  # Other hosts' files that it reads too.
    hooks_folder: str | None = None  # The host reads every .json file below this project folder.
    folder_variables: tuple[str, ...] = ()  # It sets these for commands, and each holds a folder.
    # The host itself replaces `$NAME` with the quoted value, before the shell sees the command.
    quotes_variables = False
    starts_in_root = False  # Whether its project hooks start in the root, wherever the agent is.
    sets_executable_bit = False
    failure_denies = False  # A command that fails denies the call, on the events that can deny.

    @property
    def root_expression(self) -> str:
        """The shell text with which a command names the project's root."""
        if self.folder_variables:
            return f"${{{self.folder_variables[0]}}}"
        return "$(git rev-parse --show-toplevel)"

    def owns(self, path: Path) -> bool:
        return any(map(path.match, self.project_files))

    def borrows(self, path: Path) -> bool:
        return any(map(path.match, self.borrowed_files))

    def in_hooks_folder(self, path: Path) -> bool:
        return False

    def why_ignored(self, path: Path) -> str:
        """Return why the host does not read a file in its hooks folder, or "" if it does."""
        return ""

    def syntax_of(self, path: Path, in_plugin: bool) -> Syntax:
        return self.syntax

    def pitfalls(self, entry: Entry) -> Iterator[tuple[str, Fault]]:
        """Yield each key of a valid entry that will not do what its author expects."""
        return iter(())

    def setup_problems(self, env: Environment, files: Sequence[LoadedFile]) -> Iterator[Problem]:
        """Yield what keeps valid hooks from firing on this machine, such as missing trust."""
        return iter(())

"""The Dialect class, which each host's module extends."""

from __future__ import annotations

import os
import time

from .. import quick_json
from ..answer import REWRITE_FIELDS, Answer
from ..events import EVENTS, TOOL_EVENTS
from ..handler_event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    Json = dict[str, Any]

# What a tool can do, on any host, and the kind under which hook.toml's `tools` selects it.
OPERATIONS = {
    "bash": "shell",
    "powershell": "shell",
    "type": "shell",
    "task": "shell",
    "write": "edit",
    "edit": "edit",
    "patch": "edit",
    "other-edit": "edit",
    "delete": "edit",
    "read": "read",
    "grep": "search",
    "glob": "search",
    "list": "search",
    "fetch": "web",
    "web-search": "web",
    "agent": "other",
    "image": "other",  # This is no "read" tool, since a host that has only this reads by shell.
}
KINDS = ("shell", "edit", "read", "search", "web", "mcp")
_NAME_MODES = ("files_with_matches", "count", True)


class Tool:
    """A host's tool. `keys` maps each host-neutral argument to the tool's own name for it.

    Write "paths|path" for an argument that the host also accepts under a second name.
    """

    def __init__(self, operation: str, **keys: str) -> None:
        self.operation = operation
        self.kind = OPERATIONS[operation]
        self.spellings = {neutral: names.split("|") for neutral, names in keys.items()}
        self.keys = {neutral: names[0] for neutral, names in self.spellings.items()}
        self.also_edits = operation == "write" and "old" in keys


class Verdict:
    """How a host reads one hook's output and exit code.

    allows: The hook said "allow", which is more than having no objection.
    failed: The host counts the run as an error. It may still refuse the event for that.
    note:   Something about the result that the hook's author may not expect.
    """

    def __init__(
        self,
        answer: Answer | None = None,
        *,
        allows: bool = False,
        failed: bool = False,
        note: str = "",
    ) -> None:
        self.answer = Answer() if answer is None else answer
        self.allows = allows
        self.failed = failed
        self.note = note


class Dialect:
    """One host's protocol.

    It is used in both directions. Acting as a hook, the runtime reads a payload and writes an
    answer. Acting as the host, to start a command hook or in `hookpm run`, hookpm makes a payload
    and reads the hook's reply.
    """

    name = ""
    host = ""  # The host whose hook file this agent reads.
    title = ""
    events: Mapping[str, str] = {}  # Maps hookpm's name for each event to the host's.
    # The host reports some cases of an event under another key, with the same payload.
    second_keys: Mapping[str, str] = {}
    unsupported_events: tuple[str, ...] = ()  # hookpm writes no entries for these events.
    # What an answer can do on each event: a decision, "context", or one of REWRITE_FIELDS.
    abilities: Mapping[str, tuple[str, ...]] = {}
    approval_events: tuple[str, ...] = ()  # On these, an answer can skip the user's prompt.
    can_halt = False  # An answer with `"continue": false` ends the agent's turn.
    reads_answer_on_exit_2 = False  # A refusal in the printed JSON then takes stderr's place.
    has_async_entries = False  # It runs an entry in the background, and passes on its output later.
    # Where two tools have one operation, calls from other hosts are translated to the first.
    tools: Mapping[str, Tool] = {}
    mcp_prefix = ""
    mcp_separator = ""
    unmasked_when = ""  # This is Event.unmasked_when for a shell call in the foreground.
    # A tool's argument, and its value that sends a command to the background.
    background_arguments: tuple[tuple[str, object], ...] = ()
    hides_typing = False  # The agent can type into a running command, and hooks get no text.
    default_search_mode = "content"  # A search returns this unless its "mode" argument is given.
    powershell_on_windows = False  # Its only shell tool runs PowerShell there.
    # For each event, a regex that finds a rewrite in the source of a hook for this host.
    rewrite_patterns: Mapping[str, str] = {}

    project_variable = ""  # The environment variable in which the host names the project.
    settings_folder = ""  # It has this name in a project and in the user's home.
    home_variable = ""  # The environment variable that moves the user's settings folder.
    hook_file = ""  # The file in the settings folder that gets hookpm's entries.
    other_settings: tuple[str, ...] = ()  # What else in that folder decides which hooks run.
    policy_folders: Mapping[str, str] = {}  # The administrator's folder on each sys.platform.

    # Settings paths

    def user_folder(self, home: str, variables: Mapping[str, str]) -> str:
        return variables.get(self.home_variable) or os.path.join(home, self.settings_folder)

    def policy_folder(self, platform: str) -> str:
        return self.policy_folders.get(platform) or self.policy_folders.get("linux", "")

    def project_settings(self) -> list[str]:
        """Return the paths, from a project's root, that decide which hooks run."""
        names = (self.hook_file, *self.other_settings)
        return [f"{self.settings_folder}/{name}" for name in names]

    def user_settings(self, home: str, variables: Mapping[str, str]) -> list[str]:
        """Return the user's paths that decide which hooks run."""
        folder = self.user_folder(home, variables)
        return [f"{folder}/{name}" for name in (self.hook_file, *self.other_settings)]

    def launch_folder(self) -> str:
        """Return the folder in which the agent was started."""
        folder = os.environ.get(self.project_variable, "")
        return folder if os.path.isdir(folder) else os.getcwd()

    # Events and tools

    def event_name(self, key: str, payload: object = None) -> str:
        """Return hookpm's name for the host's event `key`, or else `key` itself."""
        return next((name for name, own in self.events.items() if own == key), key)

    def supports(self, name: str) -> bool:
        """Return whether hookpm's hooks can run on this event."""
        return name in self.events and name not in self.unsupported_events

    def runs(self, step: Json) -> bool:
        """Return false if the step's package has other hooks for this host."""
        return "hosts" not in step or self.host in step["hosts"]

    def shares_entry(self, step: Json) -> bool:
        """Return whether this host's entry for all of an event's steps runs the step."""
        return self.runs(step) and not ("background" in step and self.has_async_entries)

    def kind_of(self, tool: str) -> str:
        if tool in self.tools:
            return self.tools[tool].kind
        is_mcp = tool.startswith(self.mcp_prefix) and self.mcp_separator in tool
        return "mcp" if is_mcp else "other"

    def shell_of(self, tool: Tool) -> str:
        on_windows = self.powershell_on_windows and os.name == "nt"
        return "powershell" if on_windows or tool.operation == "powershell" else "bash"

    def command_of(self, event: Event, tool: Tool) -> str:
        """Return the command line of a shell call. Raise ValueError if it has none."""
        command = event.args.get(tool.keys["command"])
        if not isinstance(command, str):
            raise ValueError(f"the {event.tool} call has no command")
        return command

    def locate(self, event: Event, path: str) -> list[str]:
        """Return the absolute path of each file that a tool may open when it is given `path`."""
        return [absolute(event.cwd, path)]

    def mcp_name(self, server: str, tool: str) -> str:
        return f"{self.mcp_prefix}{server}{self.mcp_separator}{tool}"

    def mcp_parts(self, event: Event) -> tuple[str, str]:
        """Return the server and the tool of an MCP call."""
        server, _, tool = event.tool[len(self.mcp_prefix) :].partition(self.mcp_separator)
        return server, tool

    def matcher_subject(self, event: Event) -> str | None:
        """Return the text that a matcher is tested against, or None if the event has none."""
        if event.name in TOOL_EVENTS:
            return event.tool
        if event.name == "sessionStart":
            return start_reason(event)
        keys = EVENTS[event.name].matches if event.name in EVENTS else ()
        return next((as_text(event.raw[key]) for key in keys if key in event.raw), None)

    def other_names(self, event: Event) -> tuple[str, ...]:
        """Return what else a matcher may match to select this tool call."""
        return ()

    # Acting as a hook

    def empty_event(self, name: str) -> Event:
        return Event(name, host=self.name.partition("_")[0])

    def read_payload(self, name: str, payload: object, **fields: Any) -> Event:
        """Return the event in a payload. Raise ValueError if a guard could not check it."""
        if not isinstance(payload, dict):
            raise ValueError(payload if isinstance(payload, Exception) else "not a JSON object")
        fields = {**self.event_fields(name, payload), **fields}
        event = self.empty_event(name).replace(raw=payload, **fields)
        event.cwd = event.cwd or event.root
        if name not in TOOL_EVENTS:
            return event
        if not event.tool:
            raise ValueError("the payload has no tool name")
        event.kind = event.kind or self.kind_of(event.tool)
        return self._with_args(event, self._parse_args(event.tool, event.args))

    def event_fields(self, name: str, payload: Json) -> Json:
        """Return the Event fields that a payload states. `args` may still be JSON text."""
        raise NotImplementedError

    def apply_rewrite(self, event: Event, answer: Answer) -> Event:
        """Return the event as later hooks see it. Raise ValueError if the host cannot use it."""
        event = event.replace(
            prompt=event.prompt if answer.prompt is None else answer.prompt,
            result=event.result if answer.result is None else answer.result,
        )
        return event if answer.args is None else self._with_args(event, answer.args)

    def supported_part(self, name: str, answer: Answer) -> tuple[Answer, list[str]]:
        """Return the part of an answer that the host acts on, and a phrase for each lost part."""
        abilities, lost = self.abilities.get(name, ()), []
        if answer.approves and name not in self.approval_events:
            answer = answer.replace(approves=False)
        if answer.halt and not self.can_halt:
            if not answer.decision and name not in ("agentStop", "subagentStop"):
                lost.append(f"cannot end the turn on {name}: {answer.halt}")
                if "context" in abilities:
                    answer |= Answer(context=f"A hook asks you to stop now: {answer.halt}")
            answer = answer.replace(halt="")
        if answer.decision == "ask" and "ask" not in abilities:
            note = f" ({self.title} cannot ask for approval here. Ask the user to do this.)"
            answer = answer.replace(decision="deny", reason=answer.reason + note)
        if answer.decision and answer.decision not in abilities:
            lost.append(f"cannot {answer.decision} on {name}: {answer.reason}")
            answer = answer.replace(decision="", reason="")
        if answer.context and "context" not in abilities:
            lost.append(f"does not accept context on {name}: {answer.context}")
            answer = answer.replace(context="")
        if answer.output:
            kept = own_fields(name, answer.output)
            lost += [f"has no field {key} on {name}" for key in answer.output if key not in kept]
            answer = answer.replace(output=kept)
        for field in REWRITE_FIELDS:
            if getattr(answer, field) is not None and field not in abilities:
                lost.append(f"cannot rewrite the {field} on {name}")
                answer = answer.replace(**{field: None})
        return answer, lost

    def withheld_result(self, event: Event, notice: str) -> str:
        """Return a result that says only `notice`, and that the host accepts for this tool."""
        return notice

    def write_answer(self, event: Event, answer: Answer) -> Json:
        """Return an answer, which the host supports in full, in the host's JSON."""
        raise NotImplementedError

    def format_output(self, output: Json, warnings: list[str]) -> str:
        """Return what the hook prints: that JSON, and the warnings for the user."""
        if warnings:
            output = {**output, "systemMessage": "\n".join(warnings)}
        return quick_json.dumps(output) + "\n" if output else ""

    # Acting as the host

    def make_payload(self, event: Event) -> Json:
        """Return what the host sends for an event whose tool and arguments are its own."""
        raise NotImplementedError

    def payload_forms(self, payload: Json) -> dict[str, Json]:
        """Return the payload as different releases of the host send it, each under a label."""
        return {"": payload}

    def read_reply(self, name: str, stdout: str, code: int = 0, stderr: str = "") -> Verdict:
        """Return how the host interprets a hook's output and exit code."""
        if code == 2:
            output = json_object(stdout) if self.reads_answer_on_exit_2 else {}
            return Verdict(self._refusal(name, output, stderr.strip()))
        if code:
            return Verdict(failed=True)
        output = json_object(stdout)
        return Verdict(self.read_answer(name, output), allows=self.is_allow(name, output))

    def answer_text(self, stdout: str) -> str:
        """Return the part of a hook's output in which the host looks for the answer."""
        return stdout

    def read_answer(self, name: str, output: Json) -> Answer:
        """Return the answer in the JSON object that a hook printed."""
        raise NotImplementedError

    def is_allow(self, name: str, output: Json) -> bool:
        """Return whether that object approves the event in a way that has an effect."""
        return False

    def user_messages(self, stdout: str) -> list[str]:
        """Return what a hook's output says to the user rather than to the agent."""
        message = as_text(json_object(stdout).get("systemMessage"))
        return [message] if message else []

    def objection(self, name: str, reason: str) -> Answer:
        """Return the effect of a hook's refusal: a deny, a block, or context after a tool."""
        for decision in ("deny", "block"):
            if decision in self.abilities.get(name, ()):
                return Answer(decision, reason)
        return Answer(context=reason) if name in TOOL_EVENTS else Answer()

    def rewritten_args(self, event: Event, args: Json) -> Json:
        """Return the tool's new arguments, given those that a command hook sent back."""
        return args

    def _refusal(self, name: str, output: Json, stderr: str) -> Answer:
        """Return the effect of exit code 2, which is a refusal even if the output is not."""
        said = self.read_answer(name, output)
        # After a tool, the reason for a block has become context.
        has_reason = said.reason or (output.get("decision") == "block" and output.get("reason"))
        if has_reason and said.decision != "ask":
            return said
        return Answer(context=said.context) | self.objection(name, stderr)

    def _unmasked_when(self, event: Event) -> str:
        if "result" not in self.abilities.get("postToolUse", ()):
            return "always"
        if event.kind != "shell":
            return ""
        in_background = any(
            event.args.get(key) == value for key, value in self.background_arguments
        )
        return "background" if in_background else self.unmasked_when

    def _parse_args(self, tool: str, args: object) -> Json:
        if args is None:
            return {}
        if isinstance(args, dict):
            return args
        if not isinstance(args, str):
            return {"input": args}
        try:
            parsed = quick_json.loads(args)
        except (ValueError, RecursionError):
            parsed = args
        if isinstance(parsed, dict):
            return parsed
        if tool not in self.tools:
            return {"input": parsed}
        if "patch" not in self.tools[tool].keys:
            raise ValueError(f"the arguments of {tool} are not a JSON object")
        return {self.tools[tool].keys["patch"]: parsed}

    def _with_args(self, event: Event, args: Json) -> Event:
        """Return the event with these arguments, and with the neutral fields that they give."""
        event = event.replace(args=args, paths=[], globs=[], content="")
        event.unmasked_when = self._unmasked_when(event)
        if event.tool not in self.tools:
            return event
        tool = self.tools[event.tool]
        values = {
            neutral: [text for key in keys for text in _strings_under(args, key)]
            for neutral, keys in tool.spellings.items()
        }
        paths = values.get("path", []) + [url for url in values.get("url", []) if _is_file_url(url)]
        written = values.get("content", []) + values.get("new", [])
        for folder in filter(None, values.get("cwd", [])):
            event.cwd = absolute(as_text(event.raw.get("cwd")) or event.root, folder)
        if event.kind == "shell":
            event.command, event.shell = self.command_of(event, tool), self.shell_of(tool)
            event.is_typed, event.hides_typing = tool.operation == "type", self.hides_typing
        elif event.kind == "search":
            event.globs, event.names_only = values.get("glob", []), self._names_only(tool, args)
        event.deletes = tool.operation == "delete"
        for patch in values.get("patch", []):
            from .patches import changes

            for change in changes(patch):
                paths.append(change.path)
                written += change.added
        located = (file for path in paths if path for file in self.locate(event, path))
        event.paths = list(dict.fromkeys(located))
        event.content = "\n".join(written)
        return event

    def _names_only(self, tool: Tool, args: Json) -> bool:
        """Only the tool's own argument counts, because the host ignores another host's."""
        if "mode" in tool.keys:
            return args.get(tool.keys["mode"], self.default_search_mode) in _NAME_MODES
        return tool.operation != "grep"


def as_text(value: object) -> str:
    """Return a string as it is, None as "", and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    import json

    return json.dumps(value, ensure_ascii=False)


def json_object(stdout: str) -> Json:
    """Return the JSON object that a hook printed, or {} if it printed anything else."""
    try:
        output = quick_json.loads(stdout)
    except (ValueError, RecursionError):
        return {}
    return output if isinstance(output, dict) else {}


def own_fields(name: str, output: Json) -> Json:
    """Return those fields of a hook's output that only this event has."""
    keys = EVENTS[name].outputs if name in EVENTS else ()
    return {key: output[key] for key in keys if key in output}


def start_reason(event: Event) -> str:
    """Return why a session started. Copilot says "new" where the other hosts say "startup"."""
    source = as_text(event.raw.get("source", "new"))
    return "startup" if source == "new" else source


def iso_time() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())


def unwrap(value: object, key: str) -> Any:
    """Return `value[key]`, or `value` itself where the host sent only that part."""
    return value[key] if isinstance(value, dict) and key in value else value


def without_none(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _strings_under(args: Json, key: str) -> Iterator[str]:
    """Yield each string under `key`. Tools that make several edits keep them in a list."""
    for name, value in args.items():
        for item in value if isinstance(value, list) else [value]:
            if name == key and isinstance(item, str):
                yield item
            elif isinstance(item, dict) and isinstance(item.get(key), str):
                yield item[key]


def _is_file_url(text: str) -> bool:
    return text[:6].lower() == "file:/"


def absolute(cwd: str, path: str) -> str:
    """Return the absolute form of a tool's path, which may be a file URL."""
    if _is_file_url(path):
        from urllib.parse import unquote, urlsplit

        path = unquote(urlsplit(path).path)
        if path[2:3] == ":":  # The URL of C:/a is file:///C:/a.
            path = path[1:]
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path.replace("\0", ""))))

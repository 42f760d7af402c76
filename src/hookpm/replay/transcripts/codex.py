"""Codex's transcripts: `rollout-*.jsonl` below `sessions` and `archived_sessions`.

They hold the model's own calls, which Codex renames before it gives them to a hook. In code mode
the model writes a script instead, and Codex records an item for each call that the script made. A
call that a hook denied has no item, so the script's literal calls are read as well.

Until September 2025, a transcript had a header with its only time, and then the bare items.
"""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from hookpm.replay.transcripts import scripts
from hookpm.replay.transcripts.base import Call, Reader, UnknownShape, json_object
from hookpm_runtime.dialects import codex, patches

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
_SHELL = re.compile(r"(?:^|[/\\])(?:(?:ba|z|da|pw)?sh|powershell)(?:\.exe)?$", re.IGNORECASE)
_WITHOUT_HOOKS = ("write_stdin", "wait")
# No hook sees these either, because the model's provider runs them.
_HOSTED = ("web_search_call", "image_generation_call", "tool_search_call")
_SCRIPT_ITEM = "exec-"  # The id of an item starts with this if a script made its call.
_CONTEXT = re.compile(r"\s*<environment_context>\s*<cwd>(.+)</cwd>")

_Found = tuple[str, str, dict[str, Any]]  # The folder, the tool and the arguments of a call.


class Codex(Reader):
    host = "codex"

    def __init__(self, cwd: str = "") -> None:
        super().__init__(cwd)
        # The commands and patched files that were read from a script, and whose items are to come.
        self._expected: Counter[str] = Counter()
        self._header_time = ""  # Only a transcript of bare items has this.

    @staticmethod
    def files(folder: Path, checkouts: Sequence[str]) -> Iterator[tuple[Path, str]]:
        for name in ("sessions", "archived_sessions"):
            yield from ((path, "") for path in sorted(folder.glob(f"{name}/**/rollout-*.jsonl")))

    def calls(self, entry: Any) -> Iterator[Call]:
        match entry:
            case {"type": "session_meta" | "turn_context", "payload": {"cwd": str(cwd)}}:
                self.cwd = cwd
            case {"type": "response_item", "timestamp": str(time), "payload": dict(item)}:
                key = str(item.get("id") or item.get("call_id"))
                for number, (folder, tool, args) in enumerate(self._of_response(item)):
                    yield Call(f"{key} {number}", time, folder, tool, args)
            case {
                "timestamp": str(time),
                "payload": {"type": "item_completed", "item": {"id": str(key)} as item},
            }:
                if key.startswith(_SCRIPT_ITEM):
                    yield from (Call(key, time, *found) for found in self._of_script_item(item))
            case {"id": str(), "timestamp": str(time)} if "type" not in entry:
                self._header_time = time
            case {"type": str()} if self._header_time and "payload" not in entry:
                yield from self._of_bare_item(entry)
            case {"record_type": "state"}:
                pass
            case {"type": str(kind)} if kind != "response_item":
                pass
            case _:
                raise UnknownShape

    def identity(self, call: Call) -> tuple[str, ...]:
        """A fork may record its parent's items under new times."""
        return self.host, call.id

    def _of_bare_item(self, item: dict[str, Any]) -> Iterator[Call]:
        match item:
            case {"role": "user", "content": [{"text": str(text)}, *_]}:
                self.cwd = context[1] if (context := _CONTEXT.match(text)) else self.cwd
            case {"type": "function_call", "name": str(name)} if "__" in name:
                item = {**item, "name": codex.DIALECT.mcp_prefix + name}
        yield from self.calls(
            {"type": "response_item", "timestamp": self._header_time, "payload": item}
        )

    def _of_response(self, item: dict[str, Any]) -> Iterator[_Found]:
        match item:
            case {"type": "custom_tool_call", "name": "exec", "input": str(script)}:
                yield from self._of_script(script)
            case {"type": "custom_tool_call", "name": "apply_patch", "input": str(patch)}:
                yield self._patch(patch)
            case {"type": "custom_tool_call", "name": str(name), "input": text}:
                yield self.cwd, name, {"input": text}
            case {"type": "local_shell_call", "action": {"command": command} as action}:
                yield self._shell(command, action.get("working_directory"))
            case {"type": "function_call", "name": str(name), "arguments": given}:
                args = json_object(given or {})
                if name in _SHELL_TOOLS:
                    yield self._shell(args.get("cmd", args.get("command")), args.get("workdir"))
                elif name == "apply_patch":
                    yield self._patch(args.get("input"))
                elif (space := str(item.get("namespace"))).startswith(codex.DIALECT.mcp_prefix):
                    yield self.cwd, f"{space.removesuffix('__')}__{name}", args
                elif name not in _WITHOUT_HOOKS:
                    yield self.cwd, name, args
            case {"type": str(kind)} if not kind.endswith("_call") or kind in _HOSTED:
                pass
            case _:
                raise UnknownShape

    def _of_script(self, script: str) -> Iterator[_Found]:
        for command, folder in scripts.commands(script):
            self._expected[command] += 1
            yield self._shell(command, folder)
        for patch in scripts.patches(script):
            self._expected.update(self._path(change.path) for change in patches.changes(patch))
            yield self._patch(patch)

    def _of_script_item(self, item: Any) -> Iterator[_Found]:
        match item:
            case {"type": "CommandExecution", "command": list(words), "cwd": str(folder)}:
                if not self._was_expected([_command_line(words)]):
                    yield self._shell(words, _from_url(folder))
            case {"type": "FileChange", "changes": dict(changes)}:
                if not self._was_expected([self._path(path) for path in changes]):
                    lines = "\n".join(_patch_part(*change) for change in changes.items())
                    yield self._patch(f"*** Begin Patch\n{lines}\n*** End Patch\n")
            case {"type": "McpToolCall", "server": str(server), "tool": str(tool)}:
                args = json_object(item.get("arguments") or {})
                yield self.cwd, codex.DIALECT.mcp_name(server, tool), args
            case {"type": "CommandExecution" | "FileChange" | "McpToolCall"}:
                raise UnknownShape

    def _was_expected(self, subjects: list[str]) -> bool:
        if not all(self._expected[subject] for subject in subjects):
            return False
        self._expected -= Counter(subjects)
        return True

    def _shell(self, command: object, folder: object) -> _Found:
        cwd = self._path(folder) if isinstance(folder, str) else self.cwd
        return cwd, "Bash", {"command": _command_line(command)}

    def _patch(self, patch: object) -> _Found:
        return self.cwd, "apply_patch", {"command": patch}

    def _path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, path))


def _command_line(command: object) -> str:
    match command:
        case str():
            return command
        case [str(program), *_, "-c" | "-lc" | "-Command", str(line)] if _SHELL.search(program):
            return line
        case [*words] if all(isinstance(word, str) for word in words):
            return shlex.join(map(str, words))
    raise UnknownShape


def _from_url(folder: str) -> str:
    if not folder.startswith("file:"):
        return folder
    path = unquote(urlsplit(folder).path)
    return path.removeprefix("/") if os.name == "nt" else path


def _patch_part(path: str, change: Any) -> str:
    """Rebuild one file's part of a patch from Codex's record of its effect."""
    add, update, delete, move = patches.HEADERS
    match change:
        case {"type": "add", "content": str(content)}:
            return "\n+".join([f"{add} {path}", *content.splitlines()])
        case {"type": "delete"}:
            return f"{delete} {path}"
        case {"type": "update", "unified_diff": str(diff)}:
            moved = [f"{move} {change['move_path']}"] if change.get("move_path") else []
            return "\n".join([f"{update} {path}", *moved, *diff.splitlines()])
    raise UnknownShape

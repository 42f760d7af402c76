"""What the hooks that run a formatter or a linter around an edit have in common.

Many such tools load code from the project, which the agent can edit. A hook runs outside the host's
permission prompt, so it runs such a tool only with the user's approval. See `approvals`.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hookkit import approvals, process, shell
from hookkit.command import TASK_RUNNERS
from hookkit.git import Repository
from hookkit.projects import (
    NODE_FOLDERS,
    VENV_FOLDERS,
    local_program,
    own_files,
    path_matches,
    read_text,
)
from hookkit.settings import text_list, text_table
from hookkit.state import WAITING_TOOLS, Conversation
from hookpm_runtime import Event

_SPARE_SECONDS = 2  # This much of the hook's time limit is kept for answering.
_INSTALLED = {"node_modules", "site-packages", ".venv", "venv"}
_RELATIVE_PATH = re.compile(r"""["'\s](\.\.?/[^"'\s]+)""")
_MODULE_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", ".json", "/index.js", "/index.ts")


class Tool(NamedTuple):
    name: str
    command: list[str]  # This changes no file, unless the manifest names it.
    folder: Path
    code: tuple[Path, ...] = ()  # These files of the project make the tool run code.
    is_named: bool = False  # The manifest names the command.


def edited_files(event: Event) -> Iterator[tuple[Path, Path]]:
    """Yield each of the project's files that the call edits and `ignore` allows, with the root."""
    root = Path(event.root).resolve()
    for name in own_files(event.paths, root):
        if not path_matches(name, text_list(event, "ignore")):
            yield root / name, root


def named(event: Event, file: Path, root: Path) -> list[Tool] | None:
    """Return the tool that `commands` names for a file, [] if it names none, or else None."""
    for glob, command in text_table(event, "commands").items():
        if path_matches(file.relative_to(root).as_posix(), glob):
            # The agent chose the file's name, so it is inserted after splitting, without a shell.
            words = shlex.split(command if "{file}" in command else f"{command} {{file}}")
            if len(words) < 2:
                return []
            arguments = [word.replace("{file}", str(file)) for word in words[1:]]
            return [Tool(words[0], [program(words[0], file, root), *arguments], root, (), True)]
    return None


def program(name: str, file: Path, root: Path) -> str:
    """Return the project's own copy of a program, or else its name."""
    return local_program(name, file.parent, root, VENV_FOLDERS + NODE_FOLDERS) or name


def run(event: Event, command: list[str], folder: Path, stdin: bytes = b"") -> process.Outcome:
    seconds = event.time_left() - _SPARE_SECONDS
    return process.run(command, str(folder), seconds, stdin=stdin, merge=False)


def with_imports(files: Iterable[Path]) -> tuple[Path, ...]:
    """Return the files, and those that they name by a relative path, at any depth."""
    found = list(dict.fromkeys(files))
    for file in found:
        for word in _RELATIVE_PATH.findall(read_text(file)):
            paths = (Path(os.path.normpath(file.parent / f"{word}{e}")) for e in _MODULE_ENDINGS)
            found += [path for path in paths if path not in found and os.path.isfile(path)]
    return tuple(found)


def note_edit(event: Event) -> None:
    """After an edit of an installed package, every tool counts as the project's code."""
    if any(_INSTALLED.intersection(Path(path).resolve().parts) for path in event.paths):
        _edit_marker(event).write_text(str(time.time_ns()))


def may_run(event: Event, tool: Tool) -> bool:
    if tool.is_named or tool.name in text_list(event, "trusted"):
        return True
    files = _definition(event, tool)
    return not files or approvals.has(event, tool.name, tool.folder, files)


def request(event: Event, tool: Tool, file: Path) -> list[str]:
    """Return a note that asks the agent to run a tool, unless it has been asked already."""
    digest = approvals.digest(_definition(event, tool))
    with Conversation(event) as state:
        waiting = state.setdefault(WAITING_TOOLS, {})
        key = f"{tool.name} {tool.folder}"
        was_asked = waiting.get(key, {}).get("digest") == digest
        waiting[key] = {"digest": digest, "file": str(file)}
    if was_asked:
        return []
    words = [word.replace(f"{tool.folder}{os.sep}", f".{os.sep}") for word in tool.command]
    line = f"cd {shlex.quote(str(tool.folder))} && {shlex.join(words)}"
    return [
        f"{event.package} did not run {tool.name}, because it loads code from the project that "
        f"nobody has approved. Run it yourself: `{line}`"
    ]


def approve(
    event: Event, waiting: dict[str, Any], detect: Callable[[Path, Path], list[Tool]]
) -> None:
    """Approve each tool that `request` left waiting, if a shell call has just run it."""
    files = {entry["file"] for entry in waiting.values()}
    root = Path(event.root).resolve()
    for words, folder, _ in approvals.commands_run(event):
        if {"--version", "-v", "--help", "-h"}.intersection(words):
            continue
        lines = [shlex.join(words)]
        if words[0] in TASK_RUNNERS:
            lines += [text for word in words[1:3] for text in approvals.script_texts(folder, word)]
        names = {each.name for line in lines for each in shell.parse(line, "bash", str(folder))}
        for tool in (tool for file in files for tool in detect(Path(file), root)):
            is_same = Path(tool.command[0]).stem.lower() in names
            if is_same and tool.folder.is_relative_to(folder):
                approvals.add(event, tool.name, tool.folder, _definition(event, tool))


@contextlib.contextmanager
def memory(event: Event, file: Path) -> Iterator[dict[str, Any]]:
    """Give what the conversation knows about a file. Keep slow work outside the block."""
    with Conversation(event) as state:
        yield state.setdefault("files", {}).setdefault(str(file), {})


def remember_content(known: dict[str, Any], file: Path) -> None:
    """Note in a file's `memory` what it holds after the agent's edit."""
    known["digest"] = approvals.digest([file])


def has_same_content(known: dict[str, Any], file: Path) -> bool:
    """Return whether nothing has changed a file since `remember_content`."""
    return known.get("digest") == approvals.digest([file])


def is_committed(event: Event, file: Path) -> bool:
    repository = Repository(str(file.parent), time.monotonic() + event.time_left())
    return bool(repository.ask("ls-tree", "HEAD", "--", file.name))


def _definition(event: Event, tool: Tool) -> list[Path]:
    marker = _edit_marker(event)
    return [*tool.code, marker] if marker.exists() else list(tool.code)


def _edit_marker(event: Event) -> Path:
    root = os.fsencode(os.path.realpath(event.root))
    return Path(event.state_dir(), f"edited-packages-{zlib.crc32(root):08x}")

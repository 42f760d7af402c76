"""Finds the command line that one of VS Code's tasks runs."""

from __future__ import annotations

import json
import os
import sys

from .. import jsonc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Json

_MAX_BYTES = 2_000_000
_PLATFORM_KEYS = {"win32": "windows", "darwin": "osx"}


def command_line(task: object, folder: str) -> str:
    """Return the commands of a task, given as an object or by its name in the folder's tasks.json.

    A task that an extension provides gives "", unless it is an npm script.
    """
    if isinstance(task, dict):
        lines = [_own_line(task)]
    elif isinstance(task, str):
        lines = _stored_lines(task, _stored_tasks(folder), set())
    else:
        raise ValueError("the call has no task")
    text = "\n".join(filter(None, lines))
    return text.replace("${workspaceFolder}", folder.replace("\\", "/")).replace("${userHome}", "~")


def _stored_lines(name: str, tasks: list[Json], seen: set[int]) -> list[str]:
    """Return the lines of the named task, after those of the tasks that it depends on."""
    kind, _, label = name.partition(": ")  # The model is given ids such as "shell: build".
    # A task with no label is named by its script, its command, or its place in the model's list.
    listed = [task for task in tasks if task.get("type") and not task.get("hide")]
    named = [task for n, task in enumerate(listed) if "label" not in task and label == str(n)]
    for task in tasks:
        if (task.get("label") or task.get("script") or task.get("command")) in (name, label):
            named.append(task)
    if not named:
        return [f"npm run {label}"] if kind == "npm" else []
    lines = []
    for task in named:
        if id(task) not in seen:
            seen.add(id(task))
            for earlier in _as_list(task.get("dependsOn")):
                lines += _stored_lines(str(earlier), tasks, seen)
            lines.append(_own_line(task))
    return lines


def _own_line(task: Json) -> str:
    for_platform = task.get(_PLATFORM_KEYS.get(sys.platform, "linux"))
    if isinstance(for_platform, dict):
        task = {**task, **for_platform}
    command = f"npm run {task.get('script')}" if task.get("type") == "npm" else task.get("command")
    args = [_quoted(_text(arg)) for arg in _as_list(task.get("args"))]
    line = " ".join([_text(command), *args]).strip()
    options = task.get("options")
    if line and isinstance(options, dict) and options.get("cwd"):
        return f"pushd {_quoted(_text(options['cwd']))}; {line}\npopd"
    return line


def _stored_tasks(folder: str) -> list[Json]:
    path = os.path.join(folder, ".vscode", "tasks.json")
    if not os.path.isfile(path):
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            document = json.loads(jsonc.to_json(file.read(_MAX_BYTES)))
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    tasks = _as_list(document.get("tasks")) if isinstance(document, dict) else []
    return [task for task in tasks if isinstance(task, dict)]


def _text(value: object) -> str:
    """A command or an argument is a string, a list of words, or {"value": ..., "quoting": ...}."""
    words = value.get("value") if isinstance(value, dict) else value
    return " ".join(map(str, _as_list(words)))


def _quoted(word: str) -> str:
    """VS Code quotes an argument only if it has a space and no quotes of its own."""
    is_quoted = word[:1] in ("'", '"') and word[-1] == word[0]
    if " " not in word or is_quoted:
        return word
    return "'" + word.replace("'", "'\\''") + "'"


def _as_list(value: object) -> list[object]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]

"""Finds a change to those of VS Code's settings that decide which hooks run.

The agent may change anything else in the same files.
"""

from __future__ import annotations

import os
import re

from hookkit import changes
from hookkit.command import UNKNOWN, is_known
from hookkit.paths import matches
from hookkit.values import texts

from hookpm_runtime import jsonc
from hookpm_runtime.dialects.vscode import HOOK_SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.command import Command

    from hookpm_runtime import Event

# These are the settings of a folder, the user, a profile, a remote, a workspace and a container.
_FILES = (
    *("*/.vscode/settings.json", "*/user/settings.json", "*/user/profiles/*/settings.json"),
    *("*/data/machine/settings.json", "*.code-workspace", "*devcontainer.json"),
)
# A setting may also be nested, as in {"chat": {"useHooks": false}}.
_SETTING = rf'"(?:chat\.)?({"|".join(HOOK_SETTINGS)})"\s*:\s*(\{{[^}}]*|\w*)'


def changed_setting(event: Event, commands: list[Command], paths: list[str]) -> tuple[str, str]:
    """Return the file and the name of a hook setting that the call changes, or empty texts.

    `paths` are the files that the call is known to write.
    """
    predicted = changes.Changes(_is_settings_file, lambda folder: [])
    if commands:
        predicted.add_commands(commands)
    else:
        predicted.add_edit(event)
    for path in filter(_is_settings_file, dict.fromkeys([*paths, *predicted.after])):
        old, new = changes.read(path) or "", predicted.after.get(path, UNKNOWN) or ""
        if is_known(old + new):
            names = [name for name, _ in _settings_in(old) ^ _settings_in(new)]
        else:  # The new text is known only later, so the call must not name a hook setting.
            said = "\n".join([event.command, *(text for _, text in texts(event.args))])
            names = [name for name in HOOK_SETTINGS if name in said]
        if names:
            return path, f"chat.{min(names)}"
    return "", ""


def _is_settings_file(path: str) -> bool:
    spellings = {path, os.path.realpath(path).replace("\\", "/")} if is_known(path) else ()
    return any(matches(each.lower(), pattern) for each in spellings for pattern in _FILES)


def _settings_in(text: str) -> set[tuple[str, str]]:
    """Return each hook setting with its value. VS Code also reads a file that has errors."""
    text = re.sub(r"\\u00([0-9a-fA-F]{2})", _character, jsonc.to_json(text))
    return {(name, "".join(value.split())) for name, value in re.findall(_SETTING, text)}


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))

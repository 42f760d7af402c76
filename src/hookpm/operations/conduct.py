"""What a hook may answer, judged from its stage and the text of its code. Nothing is run."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from hookpm.formats.foreign import inference, places, programs, words
from hookpm.model import File

Read = Callable[[Path], bytes | None]

MAX_SCRIPT_BYTES = 2**20
MAX_SCRIPTS = 32
_BETWEEN = r"""\\?["']?\]?\s*(?::|=>|=(?!=))\s*\\?["']"""  # a key and its literal value
_APPROVES = re.compile(rf"(?:permissionDecision|behavior){_BETWEEN}allow")
_BLOCKS = re.compile(rf"decision{_BETWEEN}block")
_READS_RESULT = re.compile(r"toolResult|tool_result|tool_response|tool_output")
_FILE_NAME = re.compile(r"(?<![\w-])[\w-]{1,100}\.[a-z0-9]{2,4}\b")
_HANDLER_REWRITES = {"preToolUse": "args", "postToolUse": "result"}


class Conduct(NamedTuple):
    rewrites: bool = False
    refuses: bool = False  # denies a call, or blocks a prompt or a stop
    approves: bool = False
    adds_context: bool = False
    reads_result: bool = False
    identity: tuple[str, ...] = ()  # the same for two spellings of one command


def of_handler(event: str, stage: str, handler: str, folder: Path, read: Read) -> Conduct:
    module = handler.partition(":")[0].replace(".", "/")
    data = read(folder / f"{module}.py") or read(folder / module / "__init__.py") or b""
    code = inference.code_of("", ["module.py"], {"module.py": File(data)})
    part = _HANDLER_REWRITES.get(event, "prompt")
    return Conduct(
        rewrites=stage == "rewrite" or bool(re.search(rf"\brewrite\(\s*{part}\b", code)),
        refuses=stage == "guard" or bool(re.search(r"\b(deny|ask|block)\(", code)),
        adds_context=bool(re.search(r"\bcontext\(", code)),
        reads_result=True,
    )


def of_command(
    event: str,
    stage: str,
    command: str,
    bases: Mapping[str, Path | None],
    read: Read,
    *,
    claude: bool,
    rewrite_pattern: str = "",
) -> Conduct:
    """`bases` has the folder for each kind of `places.Spelling`."""
    identity, scripts = _scripts(command, bases, read)
    tree = {f"{n}.script": File(data) for n, data in enumerate(scripts)}
    code = inference.code_of(command, tree, tree)
    shown = inference.stage(event, code, claude=claude)
    own_form = bool(rewrite_pattern and event == "preToolUse" and re.search(rewrite_pattern, code))
    return Conduct(
        rewrites="rewrite" in (stage, shown) or own_form,
        refuses="guard" in (stage, shown) or bool(_BLOCKS.search(code)),
        approves=bool(_APPROVES.search(code)),
        adds_context="additionalContext" in code,
        reads_result=bool(_READS_RESULT.search(code)),
        identity=identity,
    )


def _scripts(
    command: str, bases: Mapping[str, Path | None], read: Read
) -> tuple[tuple[str, ...], list[bytes]]:
    """The command with each script as an absolute path, and the text of those scripts."""
    try:
        commands = words.split(command)
    except ValueError:
        return (command,), []
    identity: list[str] = []
    scripts: dict[Path, bytes] = {}
    for simple in commands:
        call = programs.call_of(simple)
        runs = call and (call.script or call.program)
        for word in simple:
            path = _path(word, bases)
            is_script = word is runs or word.text.lower().endswith(programs.SCRIPT_EXTENSIONS)
            if path and is_script and not word.redirect and (data := read(path)) is not None:
                scripts[path] = data
                identity.append(str(path))
            elif not (call and call.script and word is call.program):  # `bash x.sh` is `./x.sh`
                identity += (word.redirect + word.text, *(e.name for e in word.expansions))
    waiting = list(scripts)
    while waiting and len(scripts) < MAX_SCRIPTS:  # and the neighbours that they name
        path = waiting.pop()
        text = scripts[path][:MAX_SCRIPT_BYTES].decode(errors="replace")
        for name in dict.fromkeys(_FILE_NAME.findall(text)):
            other = path.parent / name
            wanted = name.endswith(programs.SCRIPT_EXTENSIONS) and other not in scripts
            if wanted and (data := read(other)) is not None:
                scripts[other] = data
                waiting.append(other)
    return tuple(identity), [data[:MAX_SCRIPT_BYTES] for data in scripts.values()]


def _path(word: words.Word, bases: Mapping[str, Path | None]) -> Path | None:
    spelled = places.spelling(word.text, word)
    base = bases.get(spelled.base) if spelled else None
    if spelled is None or base is None:
        return None
    return Path(os.path.normpath(base / spelled.path.removeprefix("~/")))

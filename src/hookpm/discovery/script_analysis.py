"""Estimate what a hook can do, from its stage and the text of its code. Nothing is run."""

import ast
import functools
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hookpm.discovery.inventory import DiscoveredHook, Inventory
from hookpm.packages.foreign import inference
from hookpm.shell import crawler, paths, walker
from hookpm.shell.tokenizer import Word
from hookpm.shell.variables import Base
from hookpm.shell.walker import Command
from hookpm_runtime.events import REWRITES

MAX_SCRIPT_BYTES = 2**20
MAX_SCRIPTS = 64
# What stands between a key and its literal value, as in `"key": "`, `["key"] = "` or `key => '`.
_KEY_TO_VALUE = r"""\\?["']?\]?\s*(?::|=>|=(?!=))\s*\\?["']"""
_APPROVES = re.compile(rf"(?:permissionDecision|behavior){_KEY_TO_VALUE}allow")
_BLOCKS = re.compile(rf"decision{_KEY_TO_VALUE}block")
_READS_RESULT = re.compile(r"toolResult|tool_result|tool_response|tool_output")
# A package's hooks share most of their code.
_code_of = functools.lru_cache(maxsize=1024)(crawler.code_of)
_referenced_scripts = functools.lru_cache(maxsize=1024)(crawler.referenced_scripts)


class Effects(NamedTuple):
    """What a hook may do."""

    rewrites: bool = False
    refuses: bool = False  # It denies a call, or blocks a prompt or a stop.
    approves: bool = False
    adds_context: bool = False
    reads_result: bool = False
    identity: tuple[str, ...] = ()  # equal for two ways of writing the same command


# By event, handler and content hashes. Many hosts and repositories have the same handlers.
_known_handlers: dict[tuple[str, ...], Effects] = {}


def effects_of(inventory: Inventory, hook: DiscoveredHook) -> Effects:
    """Return what the hook's declared stage, or else its code, shows that it may do."""
    if "handler" in hook.step and hook.folder:
        effects = _handler_effects(inventory, hook, hook.folder)
    elif "url" in hook.step or hook.registration.entry.type != "command":
        effects = Effects(identity=(hook.command,))
    else:
        effects = _command_effects(inventory, hook)
    stage = hook.step.get("stage")
    return effects._replace(
        rewrites=effects.rewrites or stage == "rewrite",
        refuses=effects.refuses or stage == "guard",
    )


def _handler_effects(inventory: Inventory, hook: DiscoveredHook, folder: Path) -> Effects:
    module, _, function = hook.command.partition(":")
    hashes = inventory.content_hashes(hook)
    if (key := (hook.event, hook.command, *hashes)) in _known_handlers:
        return _known_handlers[key]
    files = crawler.module_files(folder, module)
    source = next(filter(None, map(inventory.read, reversed(files))), b"")
    # A module's handlers share its code, so one that cannot answer is told apart first.
    is_silent = _returns_nothing(source[:MAX_SCRIPT_BYTES], function)
    code = "" if is_silent else _reachable_code(files, [folder, *hook.libraries], inventory)
    argument = REWRITES.get(hook.event, "prompt")
    # For example `rewrite(args=...)` or `Answer(**fields)`.
    rewrite_call = rf"\b(?:rewrite|Answer)\([^()]{{0,200}}?(?:\b{argument}\s*=|\*\*)"
    effects = Effects(
        rewrites=bool(re.search(rewrite_call, code)),
        refuses=bool(re.search(r"\b(deny|ask|block)\(", code)),
        adds_context=bool(re.search(r"\bcontext\(", code)),
        reads_result=True,
    )
    if hashes:
        _known_handlers[key] = effects
    return effects


def _returns_nothing(source: bytes, name: str) -> bool:
    """Return whether the module plainly defines the function, and no `return` in it has a value."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    definitions = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == name]
    others = (node for each in body if each not in definitions for node in ast.walk(each))
    if len(definitions) != 1 or definitions[0].decorator_list:
        return False
    for node in others:  # The name may be bound again.
        is_assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        fields = ("id",) if is_assigned else ("name", "asname")
        if any(getattr(node, field, None) in (name, "*") for field in fields):
            return False
    return not any(isinstance(node, ast.Return) and node.value for node in ast.walk(definitions[0]))


def _command_effects(inventory: Inventory, hook: DiscoveredHook) -> Effects:
    env, host = inventory.env, inventory.host
    bases: dict[Base, Path | None] = {
        "package": hook.folder,
        "hook file": hook.registration.source.path.parent,
        "project": env.root,
        "cwd": env.root if hook.step else host.working_folder(env, hook.registration),
        "external": env.home,
    }
    try:
        commands = walker.walk(hook.command)
    except ValueError:  # The command is past the tokenizer's limits, so only its text is searched.
        commands = []
    scripts = _find_scripts(commands, bases, inventory)
    script_code = _reachable_code(list(scripts.values()), [hook.folder or env.root], inventory)
    code = f"{hook.command}\n{script_code}"

    claude = host.runs_in_parallel or bool(hook.step.get("translate"))
    stage = inference.stage(hook.event, code, claude=claude)
    rewrites = stage == "rewrite" or inference.can_rewrite(host.dialect, hook.event, code)
    return Effects(
        rewrites=rewrites,
        refuses=stage == "guard" or bool(_BLOCKS.search(code)),
        approves=bool(_APPROVES.search(code)),
        adds_context="additionalContext" in code,
        reads_result=bool(_READS_RESULT.search(code)),
        identity=_identity(commands, scripts) or (hook.command,),
    )


def _find_scripts(
    commands: Sequence[Command], bases: Mapping[Base, Path | None], inventory: Inventory
) -> dict[Word, Path]:
    """Return the files that the commands run, and any script that they pass as an argument."""
    scripts = {}
    for command in walker.with_inline(commands):
        for word in command.words:
            ref = paths.parse(word)
            is_run = word is command.target and command.target_path is not None
            if ref is None or word.redirect or not (is_run or ref.is_script):
                continue
            # After `cd "$SOMEWHERE"`, the best guess is the folder in which the hook starts.
            base, relative = command.folder.locate(ref) or ref
            if folder := bases[base]:
                path = Path(os.path.normpath(folder / relative.removeprefix("~/")))
                if inventory.env.is_file(path) or inventory.read(path):
                    scripts[word] = path
    return scripts


def _identity(commands: Sequence[Command], scripts: Mapping[Word, Path]) -> tuple[str, ...]:
    """Return the commands' words, such that `bash a.sh` and `./a.sh` give the same."""
    identity = []
    for command in commands:
        for word in command.words:
            is_interpreter = word is command.program and command.script is not None
            if word in scripts:
                identity.append(str(scripts[word]))
            elif not is_interpreter:
                identity.append(word.redirect + word.text)
                identity += [expansion.name for expansion in word.expansions]
    return tuple(identity)


def _reachable_code(scripts: Sequence[Path], roots: Sequence[Path], inventory: Inventory) -> str:
    """Return the code of the scripts, and of those that they use beside them or in `roots`."""

    def read(path: Path) -> str | None:
        data = inventory.read(path)
        return _code_of(data[:MAX_SCRIPT_BYTES]) if data else None

    def references(path: Path, code: str) -> list[Path]:
        return _referenced_scripts(path, code, tuple(roots))

    found = islice(crawler.crawl(scripts, read, references), MAX_SCRIPTS)
    return "\n".join(code for _, code in found)

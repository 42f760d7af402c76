"""What a package's hooks really start: its own scripts, and programs on PATH."""

import functools
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from hookpm.model import Hook, Package, Tree
from hookpm.shell import crawler, walker
from hookpm.shell.interpreters import SCRIPT_EXTENSIONS
from hookpm.shell.wrappers import SHELL_BUILTINS
from hookpm_runtime.events import DENYING_EVENTS

_PACKAGE_PATH = re.compile(r'PLUGIN_ROOT\}"?/([^"]+)"|(?<![\w./$-])(?:\./)?([\w@][\w./@-]*\.\w+)')
_MENTION = re.compile(r"(?<![\w./-])[\w-]*+[./][\w./-]++")  # such as `./rules` or `rules.py`
_PYTHON_IMPORT = re.compile(r"(?m)^[ \t]*+(?:from|import) (.*)")
_PROGRAM_NAME = re.compile(r"[A-Za-z_][\w.+-]*")
# A script that ends by becoming another program is only a wrapper around that program.
_EXEC_LINE = re.compile(r"(?m)^exec +([A-Za-z_][\w.+-]*)(?: |$)")


def named_files(hook: Hook, tree: Tree) -> list[str]:
    """Return the package's files that a hook's command or handler names."""
    if hook.handler:
        module = hook.handler.partition(":")[0].replace(".", "/")
        return [path for path in (f"{module}/__init__.py", f"{module}.py") if path in tree]
    matches = _PACKAGE_PATH.findall(f"{hook.bash or ''} {hook.powershell or ''}")
    paths = [anchored or relative for anchored, relative in matches]
    # A wrapper may get the name of a script beside it, as in `run-hook.cmd session-start`.
    folders = dict.fromkeys(posixpath.dirname(path) for path in paths if path in tree)
    arguments = (hook.bash or "").split()[1:]
    paths += [posixpath.join(folder, word) for folder in folders for word in arguments]
    return [path for path in dict.fromkeys(paths) if path in tree]


class Scripts:
    """Follows hooks to the scripts that they name or import. Each file is searched only once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.code = functools.cache(self._code)
        self._used_by = functools.cache(self._find_used)
        self._by_stem: dict[str, list[str]] = {}
        for path in tree:
            if path.endswith(SCRIPT_EXTENSIONS):
                self._by_stem.setdefault(_stem(path), []).append(path)

    def of(self, *hooks: Hook) -> list[str]:
        named = [path for hook in hooks for path in named_files(hook, self.tree)]
        found = crawler.crawl(named, self.code, lambda path, _: self._used_by(path))
        return [path for path, _ in found]

    def _code(self, path: str) -> str:
        return crawler.code_of(self.tree[path].data)

    def _find_used(self, script: str) -> list[str]:
        """Of the scripts that have a mentioned name, the nearest one is taken."""
        code, used = self.code(script), []
        mentions = [posixpath.basename(word) for word in _MENTION.findall(code)]
        if script.endswith(".py"):
            mentions += re.findall(r"\w+", " ".join(_PYTHON_IMPORT.findall(code)))
        for name in dict.fromkeys(mentions):
            paths = self._by_stem.get(_stem(name), ())
            if paths := [p for p in paths if name in (_stem(p), posixpath.basename(p))]:
                used.append(max(paths, key=lambda path: len(posixpath.commonpath([path, script]))))
        return used


def scripts(package: Package, tree: Tree) -> list[str]:
    """Return the files that the hooks name, then the scripts that those lead to.

    Hooks that can deny or approve a tool call come first, because a review shows only the start.
    """
    hooks = sorted(package.hooks, key=lambda hook: hook.event not in DENYING_EVENTS)
    return Scripts(tree).of(*hooks)


def programs(package: Package, tree: Tree) -> list[str]:
    """Return the programs that the package declares, and those that its commands need too."""
    started = (name for hook in package.hooks if hook.bash for name in _started(hook, tree))
    return list(dict.fromkeys([*package.requires, *started]))


def programs_here(package: Package, tree: Tree) -> list[str]:
    """Return the programs that the package needs on this platform."""
    if os.name != "nt":
        return programs(package, tree)
    hooks = tuple(hook for hook in package.hooks if hook.bash and not hook.powershell)
    found = ["bash"] if hooks else []
    found += programs(replace(package, hooks=hooks), tree)
    return [name for name in dict.fromkeys(found) if name != "python3"]  # The runtime stands in.


def missing_files(package: Package) -> list[str]:
    """Return the absolute paths that the commands run, and that this machine does not have."""
    paths = (path for hook in package.hooks for path in _outside_files(hook.bash or ""))
    return [path for path in dict.fromkeys(paths) if not os.path.exists(os.path.expanduser(path))]


def _outside_files(source: str) -> Iterator[str]:
    for command in _commands(source):
        ref, word = command.target_path, command.target
        if not (ref and word and ref.base == "external"):
            continue
        name = re.escape(ref.path)
        # The command may test for the file, choose one by platform, or run another instead.
        tests = rf"(-[efrx]|command -v) \S*{name}|\buname\b"
        if re.search(rf"{tests}|{name}[^;\n]*\|\| *+(?!true|:|exit)", source):
            continue
        if not word.expansions:
            yield ref.path
        elif word.expansions[-1].name == "HOME":
            yield f"~/{ref.path}"


def _commands(source: str) -> list[walker.Command]:
    try:
        return list(walker.with_inline(walker.walk(source)))
    except ValueError:  # `lint` reports a command that is too long or too deeply nested.
        return []


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _started(hook: Hook, tree: Tree) -> Iterator[str]:
    source = hook.bash or ""
    found = [(command.program.text, source) for command in _commands(source) if command.program]
    for path in named_files(hook, tree):
        if path.endswith(".sh"):
            script = crawler.code_of(tree[path].data)
            found += [(name, script) for name in _EXEC_LINE.findall(script)]
    for name, text in found:
        if _PROGRAM_NAME.fullmatch(name) and name not in SHELL_BUILTINS and _needs(name, text):
            yield name


def _needs(program: str, source: str) -> bool:
    """Return false if the code defines the name, looks for it first, or may run another instead."""
    name = re.escape(program)
    defines = rf"\b{name} ?\(\)|function {name}\b"
    tests = rf"(command -v|which|type|hash) [\"']?{name}\b|\b{name}\b[^;\n]*\|\||\|\| *{name}\b"
    return not re.search(rf"PATH=|\buname\b|{defines}|{tests}", source)

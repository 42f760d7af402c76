"""Predicts what an edit or a shell command would do to files, without changing any."""

from __future__ import annotations

import os

from hookkit import effects
from hookkit.command import UNKNOWN, is_known
from hookkit.git_command import Subcommand
from hookkit.options import Options
from hookkit.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from hookkit.command import Command
    from hookpm_runtime import Event

MAX_BYTES = 2_000_000
_OLD_AND_NEW = (("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"))


class Changes:
    """The effect of one call on the files for which `is_wanted(path)` holds.

    `after` maps an absolute path to its new text, to None if it goes, or to UNKNOWN.
    `origins` maps the new path of a moved file to its old one.
    `files_in(folder)` lists the files that matter when a whole folder is removed or moved.
    """

    def __init__(
        self, is_wanted: Callable[[str], bool], files_in: Callable[[str], list[str]]
    ) -> None:
        self.after: dict[str, str | None] = {}
        self.origins: dict[str, str] = {}
        self._written: dict[str, str] = {}
        self._is_wanted, self._files_in = is_wanted, files_in

    def add_edit(self, event: Event) -> None:
        """Add the call of an edit tool."""
        for value in event.args.values():
            is_text = isinstance(value, str) and value != event.content
            if is_text and value.lstrip().startswith("*** Begin Patch"):
                self._patch(value, event.cwd)
                return
        paths = [resolve(path, "/") for path in event.paths]
        replacements = list(_replacements(event.args))
        for own_path, old, new, is_everywhere in replacements:
            for path in [resolve(own_path, resolve(event.cwd, "/"))] if own_path else paths:
                self._replace(path, old, new, is_everywhere)
        for path in [] if replacements else paths:
            if event.deletes:
                self._set(path, None)
            else:
                is_whole = "content" in event.args or "file_text" in event.args
                self._set(path, event.content if is_whole else UNKNOWN)

    def add_commands(self, commands: list[Command]) -> None:
        """Add the commands of a shell call."""
        commands = [command for command in commands if not command.is_remote]
        self._written = commands[0].line.files if commands else {}
        for path, text in self._written.items():
            self._write(path, text)
        for command in commands:
            for effect in effects.effects_of(command):
                self._add_effect(effect)
            if command.name == "git":
                git = Subcommand(command)
                if git.name == "rm" and not git.has("-n --dry-run"):
                    self._remove([command.path(f"{git.folder}/{word}") for word in git.operands])
                elif git.name == "apply":
                    self._add_patch(command, git, git.folder)
            elif command.name in ("patch", "apply_patch"):
                self._add_patch(command, Options(command.args, "-p"), ".")

    def text(self, path: str) -> str | None:
        """Return a file's text after the changes so far."""
        return self.after[path] if path in self.after else read(path)

    def _set(self, path: str, text: str | None) -> None:
        if is_known(path) and self._is_wanted(path):
            self.after[path] = text and text.replace("\r\n", "\n")

    def _add_effect(self, effect: effects.Effect) -> None:
        if effect.kind == effects.DELETE:
            self._remove(effect.paths)
        elif effect.kind == effects.EDIT:
            self._edit_in_place(effect)
        elif effect.kind == effects.OVERWRITE:
            is_emptied = effect.command.name in ("truncate", "clear-content", ":")
            for path in _expanded(effect.paths):
                self._write(path, "" if is_emptied else effect.command.read(path))
        elif effect.kind in (effects.COPY, effects.MOVE) and effect.paths:
            target, sources = effect.paths[0], _expanded(effect.sources)
            is_folder = os.path.isdir(target) or len(sources) > 1 or target.endswith("/")
            for source in sources:
                is_inside = is_folder and not effect.takes_contents
                new = resolve(os.path.basename(source) if is_inside else ".", target)
                for file in self._all_files(source):
                    self._transfer(file, new + file[len(source) :], effect.kind == effects.MOVE)

    def _add_patch(self, command: Command, options: Options, folder: str) -> None:
        if options.has("-R --reverse --check --stat --dry-run --cached"):
            return
        text = command.stdin
        for word in options.operands[-1:]:
            text = word if "\n" in word else command.read(word)
            if text == UNKNOWN and is_known(path := command.path(word)):
                text = read(path) or ""
        self._patch(text, command.path(folder))

    def _remove(self, paths: list[str]) -> None:
        for path in _expanded(paths):
            for file in self._all_files(path):
                self._set(file, None)

    def _write(self, path: str, text: str) -> None:
        """Record what the parser saw written. It does not know the text that is appended to."""
        if is_known(path) and self._is_wanted(path):
            if text.startswith(f"{UNKNOWN}\n"):
                text = f"{read(path) or ''}\n{text}"
            known = text.replace(UNKNOWN, "")
            self._set(path, known if known.strip() or is_known(text) else UNKNOWN)

    def _replace(self, path: str, old: str, new: str, is_everywhere: bool = False) -> None:
        if not self._is_wanted(path):
            return
        text, old = self.text(path) or "", old.replace("\r\n", "\n")
        if old not in text:  # Hosts forgive differences in indentation.
            old = _with_own_spacing(old, text)
        if old in text:
            self._set(path, text.replace(old, new, -1 if is_everywhere else 1))

    def _patch(self, patch: str, folder: str) -> None:
        """Apply the text of an `apply_patch` call, or a unified diff."""
        folder, path, target = resolve(folder, "/"), "", ""
        old: list[str] = []
        new: list[str] = []
        lines = patch.replace("\r\n", "\n").rstrip("\n").split("\n")
        for previous, line, following in zip(["", *lines], [*lines, "@@"], [*lines[1:], "", ""]):
            is_old_name = line.startswith("--- ") and following.startswith("+++ ")
            is_new_name = line.startswith("+++ ") and previous.startswith("--- ")
            is_header = line.strip().startswith("*** ") or line.startswith(("@@", "diff "))
            if not (is_header or is_old_name or is_new_name):
                old += [] if line.startswith(("+", "\\")) else [line[1:]]
                new += [] if line.startswith(("-", "\\")) else [line[1:]]
                continue
            if path and old:
                self._replace(target or path, "\n".join(old), "\n".join(new))
            elif path and new:
                self._set(target or path, (self.text(target or path) or "") + "\n".join([*new, ""]))
            old, new = [], []
            header, _, name = line.strip().partition(": ")
            if is_old_name:
                name = (line if "/dev/null" in following else following)[4:].partition("\t")[0]
                name = name[2:] if name.startswith(("a/", "b/")) else name
                header = "*** Delete File" if "/dev/null" in following else "*** Update File"
            if header == "*** Move to":
                target = resolve(name.strip(), folder)
                self._transfer(path, target, moves=True)
            elif header in ("*** Add File", "*** Update File", "*** Delete File"):
                path, target = resolve(name.strip(), folder), ""
                if header != "*** Update File":
                    self._set(path, "" if header == "*** Add File" else None)

    def _edit_in_place(self, effect: effects.Effect) -> None:
        command = effect.command
        words = command.whole().args
        # BSD sed takes the backup's suffix, often empty, as a separate argument.
        args = [arg.partition(".")[0] if arg[:3] == "-i." else arg for arg in words if arg]
        options = Options(args, "-e --expression")
        script = "\n".join(options.values("-e --expression") or options.operands[:1])
        for path in filter(self._is_wanted, _expanded(effect.paths)):
            from hookkit import sed

            text, extended = self.text(path), command.name == "perl" or options.has("-E -r")
            if text is not None:
                is_plain = is_known(script) and not options.has("-n -0 -z")
                result = sed.apply(script, text, extended) if is_plain else None
                self._set(path, UNKNOWN if result is None else result)

    def _all_files(self, path: str) -> list[str]:
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        return self._files_in(path) if is_folder else [path]

    def _transfer(self, source: str, target: str, moves: bool) -> None:
        if self._is_wanted(target):
            text = self._written.get(source, self.text(source))
            self._set(target, text if text is not None and is_known(text) else UNKNOWN)
        if moves:
            self._set(source, None)
            self.origins[target] = source


def read(path: str) -> str | None:
    """Return a file's text with plain line ends, None if it is no file, or UNKNOWN if too large."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(MAX_BYTES)
    except OSError:
        return UNKNOWN
    return text.removeprefix("\ufeff") if len(text) < MAX_BYTES else UNKNOWN


def _replacements(value: Any) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the path (if it has its own), old text, new text and reach of each replacement."""
    if isinstance(value, list):
        for item in value:
            yield from _replacements(item)
    elif isinstance(value, dict):
        for old, new in _OLD_AND_NEW:
            if isinstance(value.get(old), str):
                is_everywhere = bool(value.get("replace_all") or value.get("allow_multiple"))
                yield value.get("filePath", ""), value[old], value.get(new) or "", is_everywhere
        yield from _replacements(list(value.values()))


def _with_own_spacing(old: str, text: str) -> str:
    """Return the lines of `text` that equal those of `old` apart from outer spaces, or `old`."""
    wanted, lines = [line.strip() for line in old.strip("\n").split("\n")], text.split("\n")
    bare = [line.strip() for line in lines]
    for start, line in enumerate(bare):
        if line == wanted[0] and bare[start : start + len(wanted)] == wanted:
            return "\n".join(lines[start : start + len(wanted)])
    return old


def _expanded(patterns: list[str]) -> list[str]:
    paths = []
    for path in filter(is_known, patterns):
        if "*" in path or "?" in path:
            import glob

            paths += glob.glob(path.replace("[", "[[]"), recursive=True)
        else:
            paths.append(path)
    return [resolve(path, "/") for path in paths]

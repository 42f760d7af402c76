"""Recognises the uses of a secret file that neither show a secret nor lose one.

They are looked for only when a call would otherwise be denied, so other calls pay nothing.
"""

from __future__ import annotations

import os

from hookkit.command import UNKNOWN, Command, is_known
from hookkit.options import word_list
from hookkit.paths import matches

from guard_paths.protected import Protected

# These give a file a second name, and show nothing of it.
DUPLICATORS = ("cp", "ln", "install", "rsync", "copy-item")
# Without a redirection, these programs leave every file as it is.
_PASSIVE_PROGRAMS = word_list("cd pushd pwd ls test [ echo printf cat head tail grep wc mkdir")
_REMOTE_SHELLS = word_list(
    "ssh vagrant kubectl oc docker podman nerdctl docker-compose podman-compose"
)
_FINDERS = ("find", "fd", "fdfind", "xargs", "parallel")
_FILTER_OPTIONS = ("--include", "--glob", "--iglob", "-g")
_DOTENV_FILES = (".env", ".env.*", "*.env", ".dev.vars")


class Use:
    """An access by the command at `index`, or by a file tool if there are no commands."""

    def __init__(
        self, protected: Protected, verb: str, commands: list[Command], index: int
    ) -> None:
        self.protected, self.verb, self.commands, self.index = protected, verb, commands, index

    def is_harmless(self, path: str) -> bool:
        is_temporary = self.protected.is_temporary(path)
        if not self.commands:
            is_glob = self.protected.event.kind == "search" and not os.path.isfile(path)
            return is_temporary and not is_glob and (self.verb != "read" or _is_made_up(path))
        command, earlier = self.commands[self.index], self.commands[: self.index]
        if _searches(command):
            return self.verb == "read" and self._output() == "count"
        if is_temporary and self.verb != "read":
            return True
        is_local = not any(name in _REMOTE_SHELLS for name in command.via)
        if command.name in DUPLICATORS:
            return is_local and _is_safe_copy(self.protected, command, earlier)
        if self.verb != "read":
            return False
        output = self._output()
        if output == "count":
            return True
        if not is_local:
            return False
        if output == "names" and _has_plain_names(path):
            return True
        is_unchanged = all(map(_is_passive, earlier))
        if command.name == "git":
            return is_unchanged and _is_empty_diff(self.protected, command, path)
        if is_temporary and _has_typed_text(path, earlier):
            return True
        return is_temporary and is_unchanged and _is_made_up(path)

    def _output(self) -> str:
        from guard_paths.pipelines import output_of

        return output_of(self.protected.event.command, self.commands, self.index)


def _searches(command: Command) -> bool:
    """Return whether the command's paths may stand for files at any depth, which are unknown."""
    has_filter = any(arg.startswith(_FILTER_OPTIONS) for arg in command.args)
    return has_filter or any(name in _FINDERS for name in command.via)


def _is_dotenv(path: str) -> bool:
    name = os.path.basename(path).lower()
    return any(matches(name, pattern) for pattern in _DOTENV_FILES)


def _is_readable_dotenv(path: str) -> bool:
    """Return whether the path names a .env file that can be looked at now."""
    return is_known(path) and "**" not in path and _is_dotenv(path)


def _has_plain_names(path: str) -> bool:
    from guard_paths.dotenv import has_only_names_before_values

    return _is_readable_dotenv(path) and has_only_names_before_values(path)


def _is_made_up(path: str) -> bool:
    from guard_paths.dotenv import is_made_up

    # The parser writes $TMPDIR as /tmp.
    real = os.environ.get("TMPDIR", "/tmp") + path.removeprefix("/tmp")
    return _is_readable_dotenv(path) and is_made_up(path) and is_made_up(real)


def _is_passive(command: Command) -> bool:
    writes = any(operator != "<" and path != "/dev/null" for operator, path in command.redirects)
    return command.name in _PASSIVE_PROGRAMS and not writes


def _has_typed_text(path: str, earlier: list[Command]) -> bool:
    """Return whether the command line itself has supplied the file's whole text."""
    for command in reversed(earlier):
        if (">", path) in command.redirects:
            is_typed = command.name in ("echo", "printf") or not command.args
            return is_typed and is_known(command.stdin + "".join(command.args) + command.read(path))
        if not _is_passive(command) and any(map(_is_dotenv, command.args)):
            return False
        if any(_is_dotenv(target) for _, target in command.redirects):
            return False
    return False


def _is_empty_diff(protected: Protected, command: Command, path: str) -> bool:
    """Return whether this is `git diff` of one file that git does not track."""
    words = [word for word in command.args if word != "--"]
    if len(words) != 2 or words[0] != "diff" or not is_known(path) or "*" in path:
        return False
    import time

    from hookkit.git import Repository

    repository = Repository(command.cwd, time.monotonic() + protected.event.time_left() / 2)
    return repository.ask("ls-files", "--", path) == ""


def _is_safe_copy(protected: Protected, command: Command, earlier: list[Command]) -> bool:
    """Return whether each secret that a command copies gets a secret name that is free."""
    from guard_paths.copies import copies_of

    if any(protected.find("change", path)[0] for _, path in command.redirects):
        return False
    pairs = copies_of(command, earlier)
    return bool(pairs) and all(_keeps_secret(protected, *pair) for pair in pairs)


def _keeps_secret(protected: Protected, source: str, target: str) -> bool:
    if not protected.find("read", source)[0]:
        return not protected.find("change", target)[0] or _is_free(protected, source, target)
    is_same_kind = _is_dotenv(source) == _is_dotenv(target)
    are_secret = protected.is_secret_file(source) and protected.is_secret_file(target)
    if not (is_same_kind and are_secret and _is_free(protected, source, target)):
        return False
    # The next `git add -A` would publish a copy that git does not ignore.
    return not _may_be_committed(protected, target) or _may_be_committed(protected, source)


def _may_be_committed(protected: Protected, path: str) -> bool:
    import time

    from hookkit import git

    path = path.replace(UNKNOWN, "0")
    if not (top := git.top_of(os.path.dirname(path))):
        return False
    repository = git.Repository(top, time.monotonic() + protected.event.time_left() / 4)
    return not repository.ask("--no-literal-pathspecs", "check-ignore", "--", path)


def _is_free(protected: Protected, source: str, target: str) -> bool:
    """Return whether writing the target would replace nothing of value."""
    if protected.is_temporary(target):
        return True
    if "*" in target or not protected.is_secret_file(target):
        return False
    if not is_known(target):  # In `.env.backup-$(date +%s)`, only the name's end is computed.
        folder, _, name = target.rpartition("/")
        return is_known(folder) and name.startswith((".env.bak", ".env.backup"))
    if not os.path.lexists(target):
        return _is_dotenv(target) or protected.is_secret_file(source)
    import filecmp

    are_files = os.path.isfile(source) and os.path.isfile(target)
    return are_files and protected.is_secret_file(source) and filecmp.cmp(source, target, False)

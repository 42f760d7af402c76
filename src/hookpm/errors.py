"""The error type that hookpm reports to users, and the hints that say what to do next."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

H = TypeVar("H", bound="str | Hint")

# The commands that act on one scope, and the scopes that each can select with a flag.
SCOPE_FLAGS = {
    "install": ("user", "policy"),
    "uninstall": ("user", "policy"),
    "enable": ("user", "policy"),
    "disable": ("user", "policy"),
    "config": ("user", "policy"),
    "list": ("user", "policy"),
    "update": ("user", "policy"),
    "outdated": ("user", "policy"),
    "pin": ("user", "policy"),
    "unpin": ("user", "policy"),
    "verify": ("user", "policy"),
    "registry add": ("user", "policy"),
    "registry list": ("user", "policy"),
    "registry remove": ("user", "policy"),
    "serve": ("user", "policy"),
    "host add": ("user", "policy"),
    "host list": ("user", "policy"),
    "host remove": ("user", "policy"),
    "adopt": ("user",),
    "replay": ("user",),
}


def command_line(command: str, scope: str) -> str:
    """Return what to type to run a command in a scope, such as `hookpm install --user --force`.

    `command` is the subcommand with its arguments, and `scope` is a `Scope.kind`.
    """
    for name, scopes in SCOPE_FLAGS.items():
        if scope in scopes and (command == name or command.startswith(f"{name} ")):
            return f"hookpm {name} --{scope}{command.removeprefix(name)}"
    return f"hookpm {command}"


class Hint(NamedTuple):
    """Advice that ends with a command: `Hint("To restore the files, run", "install")`.

    The command is kept apart from the text because it needs `--user` or `--policy` in those scopes,
    and the code that finds a problem often does not know the scope.
    """

    text: str
    command: str

    def render(self, scope: str) -> str:
        return f"{self.text} `{command_line(self.command, scope)}`."


def render_hint(hint: str | Hint, scope: str) -> str:
    """Return the text of a hint, which may or may not have a command, for a scope."""
    return hint if isinstance(hint, str) else hint.render(scope)


class HookpmError(Exception):
    """An expected failure. `message` says what went wrong, and `hint` what to do about it.

    Both are only for people. A caller that must tell errors apart compares `code`.
    """

    def __init__(self, message: str, hint: str | Hint, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code


def did_you_mean(word: str, choices: Iterable[str], otherwise: H) -> str | H:
    """Return a hint that suggests the closest of `choices`, or `otherwise` if none is close."""
    import difflib

    by_lower = {choice.lower(): choice for choice in reversed(list(choices))}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f"Did you mean '{by_lower[nearest[0]]}'?" if nearest else otherwise

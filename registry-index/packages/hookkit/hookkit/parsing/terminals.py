"""Follows programs that run a command in a terminal of their own, such as `script` and `tmux`."""

from __future__ import annotations

import re

from hookkit.command import UNKNOWN, Command, Scope
from hookkit.options import Options, word_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hookkit.parsing.walker import Walker

_SCRIPT_VALUED = (
    "-c --command -E --echo -I --log-in -O --log-out -B --log-io -T --log-timing -m -o "
    "--logging-format --output-limit"
)
_TMUX_STARTERS = word_list(
    "new new-session neww new-window splitw split-window respawnp respawn-pane respawnw "
    "respawn-window run run-shell popup display-popup"
)
_TMUX_KEYS = {"Enter": "\n", "C-m": "\n", "C-j": "\n", "Space": " "}
_SPAWN = re.compile(r"\b(?:spawn|exec|system)[ \t]+(?:-\w+[ \t]+)*([^;\n}\]]+)")
_SEND = re.compile(r'\bsend[ \t]+(?:-\S*[ \t]+){0,3}"((?:[^"\\\n]|\\.)*)')
_RETURN_KEY = re.compile(r"\\[rn]|\r|\^M")


def follow_terminal(command: Command, walker: Walker, scope: Scope) -> str:
    inner = walker.child(scope, command.name, "bash")
    for words in _READERS[command.name.rstrip("0123456789.")](command):
        # As in tmux, one word is a command line, and several are a program and its arguments.
        if len(words) > 1:
            walker.run(words, inner)
        elif words and words[0] not in ("", UNKNOWN):
            walker.script(words[0], inner)
    return UNKNOWN


def _script(command: Command) -> Iterator[list[str]]:
    """Linux takes the command with -c, and BSD after the log file."""
    options = Options(command.args, _SCRIPT_VALUED, stop=2)
    yield options.values("-c --command")[-1:] or options.operands[1:] or [command.stdin]


def _expect(command: Command) -> Iterator[list[str]]:
    options = Options(command.args, "-c -f -b", stop=1)
    files = [word for word in (*options.values("-f -b"), *options.operands[:1]) if word != "-"]
    code = "\n".join([*options.values("-c"), command.read(files[0]) if files else command.stdin])
    for line in _SPAWN.findall(code):
        yield [line]
    for text in _SEND.findall(code):
        yield [_RETURN_KEY.sub("\n", text)]


def _tmux(command: Command) -> Iterator[list[str]]:
    groups: list[list[str]] = [[]]
    for word in Options(command.args, "-L -S -f -T -c", stop=1).operands:
        if word == ";":
            groups.append([])
        else:
            groups[-1].append(word)
    for name, *args in filter(None, groups):
        if name in _TMUX_STARTERS:
            yield Options(args, "-s -n -t -c -e -x -y -F -l -p", stop=1).operands
        elif name in ("send", "send-keys"):
            keys = Options(args, "-t -N -c", stop=1).operands
            yield ["".join(_TMUX_KEYS.get(key, key) for key in keys)]


def _screen(command: Command) -> Iterator[list[str]]:
    options = Options(command.args, "-S -c -e -h -p -s -t -T -Logfile", stop=1)
    if not options.has("-X"):
        yield options.operands
    elif options.operands[:1] == ["stuff"]:
        yield [_RETURN_KEY.sub("\n", " ".join(options.operands[1:]))]


def _socat(command: Command) -> Iterator[list[str]]:
    for address in command.args:
        kind, _, rest = address.partition(":")
        if kind.lower() in ("exec", "system", "shell"):
            yield [rest.partition(",")[0].strip("'\"")]


_READERS = {"script": _script, "expect": _expect, "tmux": _tmux, "screen": _screen, "socat": _socat}

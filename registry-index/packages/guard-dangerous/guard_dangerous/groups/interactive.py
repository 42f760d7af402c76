"""The rules against opening a program that runs whatever the agent then types into it.

They apply only on a host whose hooks do not see that text. index.py selects only commands that have
no other input.
"""

from __future__ import annotations

import os

from hookkit import shell
from hookkit.command import CONTAINER_TOOLS
from hookkit.options import Options, word_list

from guard_dangerous import index
from guard_dangerous.rule import Rule, command_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookkit.command import Command

    from hookpm_runtime import Event

_WHY = "would wait for typed input, which this host does not show to hooks"
# These give the commands that they start an input of their own.
_FEEDERS = ("python", "py", "node", "ruby", "perl", "php", "xargs", "parallel", "find", "watch")
# With no command, a container from one of these images starts a shell or an interpreter.
_INTERACTIVE_IMAGES = word_list(
    "ubuntu debian alpine busybox fedora centos rockylinux archlinux bash python node ruby golang"
)
_SHELL_PATTERNS = (
    "poetry|pipenv|hatch|pixi|devbox shell !--",
    "nix-shell !--run !--command",
    "nix develop|shell !-c !--command",
    "tmux new|new-session|attach|attach-session|a !-d",
    "vagrant ssh !-c !--command !--",
    "newgrp",
)
_INTERPRETER_PATTERNS = (
    "manage.py|django-admin|flask shell|shell_plus !-c !--command",
    "rails console|c",
    "artisan tinker !--execute",
    "deno|bun|lein|scala repl",
    "node inspect",
    "php -a",
    "pdb|ipdb|pry|irb",
)
# Each of these starts a shell unless it is given a command. It maps to the options with which it
# does something else, to its other options that take a value, and to how many operands it has.
_SHELL_STARTERS = {
    "script": ("-c --command -p -V -h", "-E -I -O -B -T -m -o --log-out --log-timing", 1),
    "screen": ("-d -D -X -Q -l -w -v", "-S -c -e -h -p -s -t -T", 0),
    "chroot": ("", "--userspec --groups", 1),
}
_WSL_SESSION_OPTIONS = "-d --distribution -u --user --cd --shell-type"
# Each of these opens a prompt, even with a file, unless one of the words is among its arguments.
_PROMPTS = {
    "iex": "-v -h",
    "erl": "-noshell -noinput -detached -eval -version -make -compile -man",
    "ghci": "-e -V --numeric-version",
    "gdb": "-batch --batch -batch-silent --batch-silent -v -version --configuration quit q",
    "lldb": "-b --batch -v -h -P quit q",
    "r": "-e -f --file CMD RHOME",
}
# These open a prompt if they get no argument but such options.
_BARE_PROMPTS = ("julia", "jshell", "scala", "clj")
_PROMPT_OPTIONS = ("-", "-q", "-u", "--project")
_MYSQL = ("-e --execute -V -I", "-u -h -P -D -S", None)
_REDIS = (
    "-v --scan --bigkeys --memkeys --stat --latency --rdb --eval --pipe --cluster",
    "-h -p -a -n -u -s --user --pass --cacert --cert --key",
    0,
)
# Each client maps to the options with which it does one job and ends, to its other short options
# that take a value, and to the number of operands after which the next one is a statement.
_CLIENTS = {
    "psql": ("-c --command -f --file -l --list -V", "-U -h -p -d -v -P -F", None),
    "pgcli": ("-l --list -v", "-U -h -p -d", None),
    **dict.fromkeys(("mysql", "mariadb", "mycli", "litecli"), _MYSQL),
    "sqlite3": ("-version", "-cmd -init -separator -nullvalue", 1),
    "duckdb": ("-c -s -f -version -no-stdin", "-cmd -init -separator -nullvalue", 1),
    "sqlcmd": ("-Q -i -L", "-S -U -P -d", 0),
    "cqlsh": ("-e --execute -f --file", "-u -p -k", None),
    "clickhouse-client": ("-q --query --queries-file", "-h -u -d", None),
    **dict.fromkeys(("mongo", "mongosh"), ("--eval -f --file", "", None)),
    **dict.fromkeys(("redis-cli", "valkey-cli", "keydb-cli"), _REDIS),
}


def _opens_shell(command: Command) -> bool:
    name, args = command.name, command.args
    if name in ("pwsh", "powershell", "cmd"):
        words = [arg.lower() for arg in command.whole().args]
        is_bare = not command.code and "-version" not in words and "-v" not in words
        return is_bare or "-noexit" in words or "/k" in words
    if name == "ssh":
        has_job = Options(args, "-i -o -p -l -F -J -L -R -D").has("-N -f -n -G -V -O -Q -W -s")
        is_git_host = any(arg.startswith("git@") for arg in args)
        return bool(args) and not (command.code or has_job or is_git_host)
    if name in _SHELL_STARTERS and not _is_local(command):
        ending, valued, own_operands = _SHELL_STARTERS[name]
        options = Options(command.whole().args, valued)
        return len(options.operands) <= own_operands and not options.has(ending)
    if name == "wsl":
        options = Options(command.whole().args, _WSL_SESSION_OPTIONS)
        has_job = any(option not in _WSL_SESSION_OPTIONS.split() for option, _ in options.given)
        is_home = all(word in ("~", os.path.expanduser("~")) for word in options.operands)
        return is_home and not has_job  # `wsl ~` starts in the home folder.
    if name == "adb":
        return Options(args, "-s -t -H -P").operands == ["shell"]
    if name == "tmux" and not args:
        return True
    if name in ("sudo", "doas"):
        options = Options(command.whole().args, "-u --user -g --group", stop=1)
        return options.has("-i -s --login --shell") and not options.operands
    if name in CONTAINER_TOOLS:
        image = args[-1].rpartition("/")[2].partition(":")[0] if "run" in args else ""
        takes_input = Options(args).has("-i --interactive") and not _is_detached(command)
        return image in _INTERACTIVE_IMAGES and takes_input and args == command.whole().args
    if f" {name} " in f" {index.SHELLS} ":
        return not (command.code or Options(command.whole().args).has("-n -c"))
    return any(command_matches(command, pattern) for pattern in _SHELL_PATTERNS)


def _opens_database(command: Command) -> bool:
    if module := _module_of(command):
        options = Options(module[1:])
        return module[0] == "sqlite3" and len(options.operands) < 2 and not options.given
    if command.name not in _CLIENTS:
        patterns = ("manage.py|django-admin dbshell !--", "rails dbconsole|db")
        return any(command_matches(command, pattern) for pattern in patterns)
    ending, valued, before_statement = _CLIENTS[command.name]
    # MySQL's -pSECRET is not a group of options.
    args = [
        arg for arg in command.args if not (_CLIENTS[command.name] is _MYSQL and arg[:2] == "-p")
    ]
    if before_statement == 1:  # These write a long option with one dash.
        if any(arg in ending.split() for arg in args):
            return False
        ending = ""
    options = Options(args, valued)
    has_statement = before_statement is not None and len(options.operands) > before_statement
    has_script = any(operand.endswith(".js") for operand in options.operands)
    return not (options.has(ending) or has_statement or has_script)


def _opens_interpreter(command: Command) -> bool:
    name = command.name.rstrip("0123456789.")
    whole = command.whole()
    if any(command_matches(whole, pattern) for pattern in _INTERPRETER_PATTERNS):
        return True
    if name in _PROMPTS and not _is_local(command):
        # In PowerShell, iex and r are aliases of cmdlets.
        is_alias = command.shell == "powershell" and command.program.lower() in ("iex", "r")
        words = {arg.partition("=")[0] for arg in whole.args}
        return not is_alias and words.isdisjoint(_PROMPTS[name].split())
    if f" {name} " not in f" {index.INTERPRETERS} " and name not in _BARE_PROMPTS:
        return False
    if _module_of(command)[:1] in (["asyncio"], ["code"]):
        return all(arg in _PROMPT_OPTIONS for arg in _module_of(command)[1:])
    # The parser has moved a script and its arguments to a command of their own.
    if "-i" in command.args and name not in ("ruby", "perl"):
        return True
    return not command.code and all(arg.partition("=")[0] in _PROMPT_OPTIONS for arg in whole.args)


def _is_local(command: Command) -> bool:
    """A project's ./script or bin/r only shares its name with the system's program."""
    return "/" in command.program and not os.path.isabs(command.program)


def _module_of(command: Command) -> list[str]:
    """Return the words after `python -m`, or none for any other command."""
    is_python = command.name.startswith("py") and command.args[-1:] == ["-m"]
    return index.handed_on(command) if is_python else []


def _is_detached(container_tool: Command) -> bool:
    return Options(container_tool.args).has("-d --detach")


def _when_typed_into(opens: Callable[[Command], bool]) -> Callable[[Command, Event], bool]:
    def test(command: Command, event: Event) -> bool:
        if not opens(command) or any(name in _FEEDERS for name in _parents(command)):
            return False
        if not any(name in CONTAINER_TOOLS for name in command.via):
            return True
        # `docker run -dit ubuntu bash` only keeps a container alive.
        tools = [each for each in shell.commands(event) if each.name in CONTAINER_TOOLS]
        starters = [each for each in tools if command.program in each.whole().args]
        return not (starters and all(map(_is_detached, starters)))

    return test


def _parents(command: Command) -> tuple[str, ...]:
    """An interpreter hands its own input on to the script or the module that it runs."""
    is_script = command.name in ("manage.py", "django-admin", "flask", "artisan", "pdb", "ipython")
    return command.via[:-1] if is_script else command.via


RULES = [
    Rule(
        "interactive.shell",
        _WHY,
        "Run each command as a call of its own, as in `bash -c COMMAND` or `ssh HOST COMMAND`.",
        test=_when_typed_into(_opens_shell),
    ),
    Rule(
        "interactive.database",
        _WHY,
        "Pass the statements in the call, as an argument (`psql -c`, `mysql -e`) or a heredoc.",
        test=_when_typed_into(_opens_database),
    ),
    Rule(
        "interactive.interpreter",
        _WHY,
        "Pass the code in the call, as an argument (`python -c`, `node -e`) or a heredoc.",
        test=_when_typed_into(_opens_interpreter),
    ),
]

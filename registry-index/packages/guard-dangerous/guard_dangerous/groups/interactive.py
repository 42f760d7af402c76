"""The rules against opening a program that runs whatever the agent then types into it.

They apply only on a host whose hooks do not see that text. index.py selects only commands that have
no other input.
"""

from __future__ import annotations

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
)
_INTERPRETER_PATTERNS = (
    "manage.py|django-admin|flask shell|shell_plus !-c !--command",
    "rails console|c",
    "artisan tinker !--execute",
    "deno|bun repl",
    "php -a",
    "pdb|ipdb|pry|irb",
)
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
    if name == "sudo":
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
    if any(command_matches(command, pattern) for pattern in _INTERPRETER_PATTERNS):
        return True
    if f" {name} " not in f" {index.INTERPRETERS} ":
        return False
    # The parser has moved a script and its arguments to a command of their own.
    if "-i" in command.args and name not in ("ruby", "perl"):
        return True
    return not command.code and all(arg in ("-", "-q", "-u") for arg in command.whole().args)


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

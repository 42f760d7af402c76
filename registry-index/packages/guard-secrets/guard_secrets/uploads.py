"""The files that a command line sends over the network."""

from __future__ import annotations

from hookkit.options import Options, Parameters
from hookkit.shell import UNKNOWN, Command

ENVIRONMENT = "the environment"
STDIN = "-"
CURL_DATA = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form"
CURL_FILE = "-T --upload-file"
CURL_OTHER = "-H -X -o -u -A -e -w -m -b -c -x -K -E"
FILTERS = ("sort", "uniq", "tr", "tee", "head", "tail", "grep", "gzip", "base64", "cat")
MAX_PIPE = 10
WGET_FILE = "--post-file --body-file"


def sent_by(commands: list[Command]) -> list[str]:
    """Absolute paths, and ENVIRONMENT for a dump of all variables."""
    sources = []
    for position, command in enumerate(commands):
        for word in _sent_words(command):
            if word not in (STDIN, "/dev/stdin"):
                sources.append(command.path(word))
            elif redirected := [path for sign, path in command.redirects if sign == "<"]:
                sources += redirected
            elif UNKNOWN in command.stdin + "".join(command.args):
                for feeder in reversed(commands[max(position - MAX_PIPE, 0) : position]):
                    sources += _printed_by(feeder)
                    if feeder.name not in FILTERS or not feeder.stdin:
                        break
    return list(dict.fromkeys(sources))


def _sent_words(command: Command) -> list[str]:
    """File arguments. STDIN stands for another command's output, piped or substituted."""
    if command.name == "curl":
        options = Options(command.args, f"{CURL_DATA} {CURL_FILE} {CURL_OTHER}")
        return options.values(CURL_FILE) + [_data_file(data) for data in options.values(CURL_DATA)]
    if command.name == "wget":
        return Options(command.args, WGET_FILE).values(WGET_FILE)
    if command.name in ("invoke-webrequest", "invoke-restmethod"):
        return Parameters(command.args, "-infile").values("-infile")
    if command.name == "gh" and command.args[:2] == ["gist", "create"]:
        return Options(command.args[2:], "-d --desc -f --filename").operands or [STDIN]
    if command.name == "gh" and command.args[:1] in (["issue"], ["pr"]):
        options = Options(command.args, "-F --body-file -b --body -t --title")
        bodies = options.values("-b --body")
        return options.values("-F --body-file") + [STDIN for body in bodies if UNKNOWN in body]
    return [STDIN] if command.name in ("nc", "ncat") else []


def _data_file(data: str) -> str:
    """curl reads a file for `@file`, `name=@file;type=...` and `name=<file`."""
    value = data if data.startswith("@") else data.partition("=")[2]
    if value.startswith(("@", "<")):
        return value[1:].partition(";")[0]
    return STDIN if UNKNOWN in data else ""


def _printed_by(command: Command) -> list[str]:
    operands = Options(command.args).operands
    lists = command.name in ("env", "printenv", "export") and not operands
    if lists or (command.name == "set" and not command.args):
        return [ENVIRONMENT]
    return (
        [command.path(word) for word in operands]
        if command.name in ("cat", "base64", "gzip")
        else []
    )

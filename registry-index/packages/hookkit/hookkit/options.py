"""Tell a command's options from its operands."""

from __future__ import annotations

# Options that take a value: git's before its subcommand, and kubectl's anywhere.
GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"
KUBECTL_VALUED = (
    "-n --namespace --context --kubeconfig --cluster --user -l --selector -f --filename -k "
    "--kustomize -o --output --field-selector --grace-period --timeout -s --server --as -c "
    "--container"
)


def word_list(text: str) -> tuple[str, ...]:
    """A long list of names, written as running text."""
    return tuple(text.split())


class Options:
    """Arguments read as getopt does. `valued` lists the options that take a value: "-u --user".

    With `stop`, everything from that operand on (counting from 1) is an operand, which is how
    wrappers such as `sudo` find the command that they run.
    """

    def __init__(self, args: list[str], valued: str = "", stop: int = 0) -> None:
        takes_value = valued.split()
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                self.operands.extend(rest)
            elif arg == "-" or not arg.startswith("-"):
                self.operands.append(arg)
                if len(self.operands) == stop:
                    self.operands.extend(rest)
            elif arg.startswith("--") or arg.partition("=")[0] in takes_value:
                name, equals, value = arg.partition("=")
                self.given.append(
                    (name, next(rest, "") if name in takes_value and not equals else value)
                )
            else:
                for end, letter in enumerate(arg[1:_MAX_CLUSTER], start=2):
                    if f"-{letter}" in takes_value:
                        self.given.append((f"-{letter}", arg[end:] or next(rest, "")))
                        break
                    self.given.append((f"-{letter}", ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))


class Parameters(Options):
    """A cmdlet's arguments: any case, any prefix of a name, `-Name:value`. Name them in full."""

    def __init__(self, args: list[str], valued: str = "", switches: str = "") -> None:
        takes_value = valued.split()
        known = switches.split() + takes_value + _COMMON_VALUED
        self.given, self.operands = [], []
        rest = iter(args)
        for arg in rest:
            if not (arg.startswith("-") and arg[1:2].isalpha()):
                self.operands.extend(arg.split("\3"))
                continue
            name, colon, value = arg.partition(":")
            name = name.lower()
            name = next((full for full in known if full.startswith(name)), name)
            if not colon and (name in takes_value or name in _COMMON_VALUED):
                value = next(rest, "")
            if value != "$false":
                self.given.extend((name, item) for item in value.split("\3"))


_MAX_CLUSTER = 16
_COMMON_VALUED = ["-erroraction", "-ea", "-warningaction", "-errorvariable", "-outvariable"]

"""A rule, and the patterns that built-in and team rules are written in.

A pattern is a program and terms. `a|b` is either, and `*` is a wildcard.

    word    the next operand; one that follows an option may be its value, so it can be passed over
    ...     any number of operands
    -f      an option, anywhere; also in a cluster (`-xf`), and `--name=value` with a space
    !term   an option or operand that must be absent
"""

from __future__ import annotations

from hookkit.command import UNKNOWN
from hookkit.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookkit.command import Command

    from hookpm_runtime import Event

_DRY_RUNS = {"--help", "-help", "-?", "/?", "--dry-run", "--dryrun", "-dry-run", "-whatif", "-wi"}
_DRY_RUNS |= {"--what-if", "--preview-only", "--generate-cli-skeleton", "--pretend", "--no-act"}
_DRY_RUNS |= {"--validate-only", "--dump-sql", "--noop", "--version"}
_SWITCHES = ("--no-", "--raw", "--quiet", "--debug", "--yes")  # these take no value
_SCRATCH = {"test", "tests", "testing", "testdb", "tmp", "temp", "scratch", "e2e", "ci"}
_SITES = {"dist", "build", "out", "public", "site", "static", "html", "docs", "www"}
_SEPARATORS = str.maketrans("-_/.:=@;", " " * 8)


class Rule:
    """Applies if one of `patterns` (when there are any) matches and `test` (if any) holds."""

    def __init__(
        self,
        id: str,
        why: str,
        instead: str,
        *patterns: str,
        test: Callable[[Command, Event], bool] | None = None,
        asks: bool = False,
    ) -> None:
        self.id, self.why, self.instead = id, why, instead
        self.patterns, self.test, self.asks = patterns, test, asks

    def applies(self, command: Command, event: Event) -> bool:
        if self.patterns and not any(fits(command, pattern) for pattern in self.patterns):
            return False
        return (not self.test or self.test(command, event)) and not _is_dry_run(command)


def fits(command: Command, pattern: str) -> bool:
    programs, *terms = pattern.split()
    if not _any_matches(command.name, programs):
        return False
    words = [term for term in terms if not term.startswith(("-", "!"))]
    return _leads(words, command.args) and all(
        _present(term.removeprefix("!"), command.args) != term.startswith("!")
        for term in terms
        if term.startswith(("-", "!"))
    )


def words_in(*texts: str) -> set[str]:
    """The words of names such as app_test or eu-prod-1."""
    return set(" ".join(texts).lower().translate(_SEPARATORS).split())


def names_production(*texts: str) -> bool:
    return bool(words_in(*texts) & {"prod", "production", "prd", "live"})


def names_scratch(*texts: str) -> bool:
    return bool(words_in(*texts) & _SCRATCH) and not names_production(*texts)


def empties_a_bucket(command: Command, event: Event) -> bool:
    """For a sync that deletes. Publishing a built site is routine, and so is a copy to disk."""
    stores = [at for at, arg in enumerate(command.args) if ":" in arg[2:] and arg[0] != "-"]
    before = [arg for arg in command.args[: stores[-1]] if arg[:1] != "-"] if stores else []
    is_target = bool(before) and before[-1] not in ("sync", "rsync")
    return is_target and not (words_in(*before) & _SITES or names_scratch(*command.args))


def _is_dry_run(command: Command) -> bool:
    if command.code not in ("", UNKNOWN):  # it runs whatever the script's arguments say
        return False
    for arg in command.args:
        name, _, value = arg.lower().replace(":", "=").partition("=")
        if name in _DRY_RUNS and value not in ("none", "false", "$false"):
            return True
    return command.args[-1:] == ["-h"] or (command.name == "aws" and command.args[-1:] == ["help"])


def _any_matches(text: str, alternatives: str) -> bool:
    return any(matches(text, wanted) for wanted in alternatives.lower().split("|"))


def _present(term: str, args: list[str]) -> bool:
    for wanted in term.split("|"):
        is_letter = len(wanted) == 2 and wanted[0] == "-"
        for arg, following in zip(args, [*args[1:], ""]):
            if is_letter:
                found = arg[:1] == "-" and arg[1:2] != "-" and wanted[1] in arg.partition("=")[0]
            elif "=" in wanted:
                found = _any_matches((arg if "=" in arg else f"{arg}={following}").lower(), wanted)
            else:
                name, _, value = arg.lower().partition("=")
                found = value != "false" and _any_matches(name, wanted)
            if found:
                return True
    return False


def _leads(words: list[str], args: list[str]) -> bool:
    """Whether the operands start with the words. `reached` holds every way of reading them."""
    reached = {0}
    for before, arg in zip(["", *args], args):
        if len(words) in reached or not reached:
            break
        if arg.startswith("-"):
            continue
        may_be_value = before[:1] == "-" and "=" not in before and not before.startswith(_SWITCHES)
        reached |= {at + 1 for at in reached if words[at] == "..." and at + 1 < len(words)}
        stays = {at for at in reached if may_be_value or words[at] == "..."}
        reached = stays | {at + 1 for at in reached if _any_matches(arg.lower(), words[at])}
    return any(words[at:] in ([], ["..."]) for at in reached)

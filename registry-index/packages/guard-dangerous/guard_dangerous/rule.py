"""The Rule class, the matching of its patterns, and conditions that several groups share.

A pattern is a program followed by terms. In both, `a|b` matches either and `*` is a wildcard.

    word    The next operand. An operand that follows an option may be skipped as its value.
    ...     Any number of operands.
    -f      An option, anywhere. `-f` also matches `-xf`, and `--name=value` also `--name value`.
    !term   An option or operand that must be absent.
"""

from __future__ import annotations

from hookkit.command import UNKNOWN
from hookkit.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container

    from hookkit.command import Command

    from hookpm_runtime import Event

_DRY_RUN_OPTIONS = (
    *("--help", "-help", "-?", "/?", "--version", "--dry-run", "--dryrun", "-dry-run", "-whatif"),
    *("-wi", "--what-if", "--preview-only", "--generate-cli-skeleton", "--pretend", "--no-act"),
    *("--validate-only", "--dump-sql", "--noop"),
)
# An option that starts with one of these takes no value.
_SWITCHES = ("--no-", "--raw", "--quiet", "--debug", "--yes")
_PRODUCTION_WORDS = {"prod", "production", "prd", "live"}
_DISPOSABLE_WORDS = {"test", "tests", "testing", "testdb", "tmp", "temp", "scratch", "e2e", "ci"}
_BUILT_SITE_WORDS = {"dist", "build", "out", "public", "site", "static", "html", "docs", "www"}
_SEPARATORS = str.maketrans("-_/.:=@;", " " * 8)


class Rule:
    """A rule applies if one of its patterns matches and its test passes. Both are optional.

    The denial reads "`COMMAND` WHY (guard-dangerous rule ID). INSTEAD". INSTEAD may be a function
    of the command and the event, which is called only when the rule applies.
    """

    def __init__(
        self,
        id: str,
        why: str,
        instead: str | Callable[[Command, Event], str],
        *patterns: str,
        test: Callable[[Command, Event], bool] | None = None,
        asks: bool = False,
    ) -> None:
        self.id, self.why, self.instead = id, why, instead
        self.patterns, self.test, self.asks = patterns, test, asks

    def applies(self, command: Command, event: Event) -> bool:
        if self.patterns and not any(command_matches(command, each) for each in self.patterns):
            return False
        if self.test and not self.test(command, event):
            return False
        return not is_dry_run(command) or any(map(_names_dry_run, self.patterns))

    def advice(self, command: Command, event: Event) -> str:
        return self.instead if isinstance(self.instead, str) else self.instead(command, event)

    def is_listed(self, names: Container[str]) -> bool:
        """Return whether the names include this rule's id, or the part of it before the dot."""
        return self.id in names or self.id.partition(".")[0] in names


def command_matches(command: Command, pattern: str) -> bool:
    programs, *terms = pattern.split()
    if not _matches_any(command.name, programs):
        return False
    words = [term for term in terms if not term.startswith(("-", "!"))]
    if not _operands_start_with(words, command.args):
        return False
    for term in terms:
        if term.startswith("!") and _is_present(term[1:], command.args):
            return False
        if term.startswith("-") and not _is_present(term, command.args):
            return False
    return True


def words_in(*names: str) -> set[str]:
    """Return the words of names such as app_test or eu-prod-1, in lower case."""
    return set(" ".join(names).lower().translate(_SEPARATORS).split())


def mentions_production(*names: str) -> bool:
    return bool(words_in(*names) & _PRODUCTION_WORDS)


def looks_disposable(*names: str) -> bool:
    """Return whether a name has a word such as "test" or "tmp", and none mentions production."""
    return bool(words_in(*names) & _DISPOSABLE_WORDS) and not mentions_production(*names)


def targets_real_data(command: Command, event: Event) -> bool:
    return not looks_disposable(*command.args)


def syncs_to_real_bucket(command: Command, event: Event) -> bool:
    """Return whether a sync writes to remote storage, other than to publish a built site."""
    args = command.args
    # Remote storage looks like s3://bucket or remote:path. A colon in C:/ does not count.
    remotes = [index for index, arg in enumerate(args) if ":" in arg[2:] and arg[0] != "-"]
    if not remotes:
        return False
    earlier = [arg for arg in args[: remotes[-1]] if not arg.startswith("-")]
    if not earlier or earlier[-1] in ("sync", "rsync"):  # The remote is the source.
        return False
    return not (words_in(*earlier) & _BUILT_SITE_WORDS or looks_disposable(*args))


def is_dry_run(command: Command) -> bool:
    if command.code not in ("", UNKNOWN):  # A script may ignore an argument such as --dry-run.
        return False
    for arg in command.args:
        name, _, value = arg.lower().replace(":", "=").partition("=")
        if name in _DRY_RUN_OPTIONS and value not in ("none", "false", "$false"):
            return True
    return command.args[-1:] == ["-h"] or (command.name == "aws" and command.args[-1:] == ["help"])


def _names_dry_run(pattern: str) -> bool:
    """A team's rule may be about the very option that makes any other command harmless."""
    options = (each.partition("=")[0] for term in pattern.split() for each in term.split("|"))
    return pattern.endswith(" -h") or any(each.lower() in _DRY_RUN_OPTIONS for each in options)


def _matches_any(text: str, alternatives: str) -> bool:
    return any(matches(text, wanted) for wanted in alternatives.lower().split("|"))


def _is_present(term: str, args: list[str]) -> bool:
    """Return whether any argument matches one of the term's alternatives."""
    for wanted in term.split("|"):
        is_short_option = len(wanted) == 2 and wanted[0] == "-" and wanted != "--"
        for arg, following in zip(args, [*args[1:], ""]):
            if is_short_option:
                is_cluster = arg.startswith("-") and not arg.startswith("--")
                found = is_cluster and wanted[1] in arg.partition("=")[0]
            elif "=" in wanted:
                with_value = arg if "=" in arg else f"{arg}={following}"
                found = _matches_any(with_value.lower(), wanted)
            else:
                name, _, value = arg.lower().partition("=")
                found = value != "false" and _matches_any(name, wanted)
            if found:
                return True
    return False


def _operands_start_with(words: list[str], args: list[str]) -> bool:
    """Return whether the operands start with the pattern's words.

    An argument after an option may be its value or an operand, so both readings are tried.
    `positions` holds the index of the next word to match, for every reading so far.
    """
    positions = {0}
    for previous, arg in zip(["", *args], args):
        if len(words) in positions or not positions:
            break
        if arg.startswith("-"):
            continue
        may_be_value = (
            previous.startswith("-") and "=" not in previous and not previous.startswith(_SWITCHES)
        )
        # "..." may match no operand at all.
        positions |= {i + 1 for i in positions if words[i] == "..." and i + 1 < len(words)}
        skipped = {i for i in positions if may_be_value or words[i] == "..."}
        matched = {i + 1 for i in positions if _matches_any(arg.lower(), words[i])}
        positions = skipped | matched
    return any(words[i:] in ([], ["..."]) for i in positions)

"""Tells which hookpm commands loosen the hook set-up, so that a guard can stop them."""

from __future__ import annotations

from hookkit.command import Command
from hookkit.options import Options, word_list

# hookpm ships these packages, so it installs them without a review.
BUILTIN_PACKAGES = word_list(
    "audit-log baseline checkpoint commit-reminder failure-hints format-on-edit guard-dangerous "
    "guard-checks guard-git guard-limits guard-paths guard-secrets hookkit hookpm-runtime "
    "lint-on-edit notify redact-pii session-context test-router"
)
# These subcommands loosen the set-up whatever their arguments are. Each maps to its kind of change.
_KINDS = {
    "uninstall": "uninstall",
    "host remove": "uninstall",
    "disable": "disable",
    "adopt": "install",
    "unpin": "install",
    "registry add": "registry",
    "registry remove": "registry",
    "allow": "allow",
    "trust": "trust",
    "cache clean": "cache",
}
_GROUPS = ("host", "registry", "cache")
# These options take a value.
_VALUED = "-C --index --git --key --name --to"


def loosens(command: Command) -> set[str]:
    """Return the ways in which a command loosens the hook set-up. The README lists them."""
    if command.name != "hookpm":
        return set()
    options = Options(command.args, _VALUED)
    if options.has("--dry-run --help -h") or not options.operands:
        return set()
    subcommand, *operands = options.operands
    if subcommand in _GROUPS and operands:
        subcommand += f" {operands.pop(0)}"

    kinds = set()
    if subcommand in _KINDS:
        kinds.add(_KINDS[subcommand])
    if subcommand == "config" and (len(operands) > 2 or options.has("--unset --add --remove")):
        kinds.add("config")
    if subcommand in ("install", "enable") and options.has("--report-only"):
        kinds |= {"disable", "report-only"}
    if options.has("--local") and (subcommand != "config" or "config" in kinds):
        kinds.add("local")
    if options.has("--force"):
        kinds.add("force")

    # A version or a source makes an operand differ from every built-in name.
    names_other_code = any(operand.lower() not in BUILTIN_PACKAGES for operand in operands)
    if subcommand == "install" and names_other_code:
        kinds.add("install")
    if subcommand == "install" and options.has("--index"):
        kinds.add("registry")
    # With no operand, these subcommands act on every package in hookpm.toml.
    may_need_review = subcommand in ("install", "update") and (names_other_code or not operands)
    if may_need_review and options.has("--yes -y"):
        kinds.add("unreviewed")
    return kinds

"""Rules that stop a hookpm command that loosens the hook set-up. Most ask the user."""

from __future__ import annotations

from hookkit.command import Command
from hookkit.hookpm_cli import loosens

from guard_dangerous.rule import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event


class _HookpmRule(Rule):
    """The rule for one kind of change that `loosens` reports."""

    def __init__(self, kind: str, why: str, instead: str, *, asks: bool = True) -> None:
        super().__init__(f"hookpm.{kind}", why, instead, asks=asks)
        self.kind = kind

    def applies(self, command: Command, event: Event) -> bool:
        # The usual dry-run test would pass `hookpm config NAME KEY -- --help`, which sets KEY.
        return self.kind in loosens(command)


_USER_DECIDES = "This needs the user's approval."
_USER_ONLY = "An agent may not do this."
RULES = [
    _HookpmRule("uninstall", "removes hooks, which may include guards", _USER_DECIDES),
    _HookpmRule("disable", "stops hooks from being enforced", _USER_DECIDES),
    _HookpmRule("config", "changes a hook's settings, which can turn its rules off", _USER_DECIDES),
    _HookpmRule(
        "unreviewed",
        "accepts new hook code without the user's review",
        "Use `--dry-run` to show the code to the user.",
    ),
    _HookpmRule(
        "install",
        "can add outside hook code, or replace a locked version",
        "Use `--dry-run` to show the change to the user.",
    ),
    _HookpmRule("registry", "changes where hook packages come from", _USER_DECIDES),
    _HookpmRule(
        "force",
        "overwrites hook files that were edited by hand",
        "Try it without `--force`, or add `--dry-run` to show the change to the user.",
    ),
    # hookpm itself refuses these in an agent's shell, so a yes from the user would not help.
    _HookpmRule("allow", "lets a denied call through", _USER_ONLY, asks=False),
    _HookpmRule("local", "changes the hooks where no review sees it", _USER_ONLY, asks=False),
    _HookpmRule("report-only", "stops hooks from being enforced", _USER_ONLY, asks=False),
    _HookpmRule("trust", "changes which checkouts may run hooks", _USER_ONLY, asks=False),
    _HookpmRule(
        "cache",
        "deletes the last good copy of the installed hooks",
        "To repair the hooks, run `hookpm install`.",
    ),
]

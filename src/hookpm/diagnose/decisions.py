"""What a hook decided about one call, as `log` and `replay` report it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hookpm_runtime.decisions import ALLOWED, APPROVED, FAILED, FAILURE_RULE, SLOW


class Decision(NamedTuple):
    time: str  # As `hookpm_runtime.decisions.timestamp` writes it.
    host: str
    package: str
    rule: str
    decision: str
    enforced: bool
    command: str  # As `hookpm_runtime.decisions.call_text` gives it, and masked.
    reason: str = ""
    hook: str = ""
    event: str = ""
    seconds: float = 0.0


@dataclass
class Total:
    """The decisions of one rule, or of a whole package."""

    package: str
    rule: str | None
    fired: int = 0
    report_only: int = 0  # This many of `fired` were not enforced.
    allowed: int = 0
    approved: int = 0
    failed: int = 0
    slow: int = 0
    longest: float = 0.0  # In seconds.
    last: str = ""

    @property
    def overruled(self) -> int:
        return self.allowed + self.approved


def totals(decisions: Iterable[Decision], *, by_rule: bool) -> list[Total]:
    """Count the decisions of each rule or package. The one that fired most comes first."""
    found: dict[tuple[str, str | None], Total] = {}
    for each in decisions:
        key = each.package, each.rule if by_rule else None
        total = found.get(key) or found.setdefault(key, Total(*key))
        if each.decision == ALLOWED:
            total.allowed += 1
        elif each.decision == APPROVED:
            total.approved += 1
        elif each.decision == SLOW:
            total.slow += 1
        elif each.decision != FAILED:
            total.fired += 1
            total.report_only += not each.enforced
        if each.rule == FAILURE_RULE:
            total.failed += each.decision not in (ALLOWED, APPROVED)
        if each.seconds > total.longest:
            total.longest = each.seconds
        if each.time > total.last:
            total.last = each.time
    return sorted(found.values(), key=lambda t: (-t.fired, -t.overruled, t.package, t.rule or ""))

"""Turns the guards' objections to a call into the decisions that a replay reports."""

from collections.abc import Sequence
from typing import NamedTuple

from hookpm.replay.processes import Objection

PASS = "pass"
# From the weakest verdict to the strongest. A report-only guard "would" object.
_VERDICTS = (PASS, "would ask", "would deny", "would halt", "ask", "deny", "halt")


class Finding(NamedTuple):
    objection: Objection
    previous: str | None  # The installed guards' verdict, if the replay compares.


def verdict(decision: str, enforced: bool) -> str:
    return decision if enforced else f"would {decision}"


def findings(now: Sequence[Objection], before: Sequence[Objection] | None) -> list[Finding]:
    """Return each objection, or with `before`, only a change in what happens to the call."""
    if before is None:
        return [Finding(objection, None) for objection in now]
    old, new = _strongest(before), _strongest(now)
    previous = verdict(old.decision, old.enforced) if old else PASS
    if new:
        return [] if verdict(new.decision, new.enforced) == previous else [Finding(new, previous)]
    # The finding names the rule that no longer objects.
    return [Finding(old._replace(decision=PASS, enforced=True), previous)] if old else []


def _strongest(objections: Sequence[Objection]) -> Objection | None:
    def strength(each: Objection) -> int:
        return _VERDICTS.index(verdict(each.decision, each.enforced))

    return max(objections, key=strength, default=None)

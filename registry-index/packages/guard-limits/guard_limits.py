"""Checks a tool's arguments against the configured rules, and denies what cannot be checked."""

from __future__ import annotations

import os

from hookkit.values import tool_matches

from hookpm_runtime import Answer, Event, ask, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from decimal import Decimal
    from typing import Any

NUMBER_KEYS = ("at-most", "at-least", "integer", "total-at-most")
MAX_NUMBER_LENGTH = 100
NOT_PLAIN = "cannot be checked: send a plain number, with no unit or thousands separator"


def check(event: Event) -> Answer | None:
    broken = []  # Each item is a rule, and what is wrong with the call.
    charges: list[tuple[dict[str, Any], list[object]]] = []
    for rule in event.config["rules"]:
        if not tool_matches(event, rule["tool"]):
            continue
        if not _user_ids(event) and ("users" in rule or "total-at-most" in rule):
            broken.append((rule, "cannot be checked: the request has no metadata.userId"))
        elif _applies_to_user(rule, _user_ids(event)):
            values = _values(event.args, rule["argument"])
            if problem := next(filter(None, (_problem(rule, value) for value in values)), None):
                broken.append((rule, problem))
            if "total-at-most" in rule:
                charges.append((rule, values))
    if charges and (not broken or event.config["mode"] == "ask"):
        broken += _charge(event, charges)
    if not broken:
        return None
    refuse, first = ask if event.config["mode"] == "ask" else deny, broken[0][0]
    reason = " ".join(_reason(*each) for each in broken)
    return refuse(reason, rule=first.get("id") or first["argument"])


def _reason(rule: dict[str, Any], problem: str) -> str:
    return f"'{rule['argument']}' {problem}. {rule.get('why', '')}".strip()


def _user_ids(event: Event) -> list[str]:
    """Return the caller's ids in lower case, the one that is the same on every channel first."""
    if event.remote:
        ids = [event.metadata.get("userAadObjectId"), event.metadata.get("userId")]
    else:
        ids = [os.environ.get("USER") or os.environ.get("USERNAME") or "local"]
    return [str(id_).lower() for id_ in ids if id_]


def _applies_to_user(rule: dict[str, Any], ids: list[str]) -> bool:
    def is_listed(key: str) -> bool:
        return any(str(user).lower() in ids for user in rule.get(key, ()))

    return ("users" not in rule or is_listed("users")) and not is_listed("except-users")


def _charge(
    event: Event, charges: list[tuple[dict[str, Any], list[object]]]
) -> list[tuple[dict[str, Any], str]]:
    """Add the values to the user's totals, and return each rule whose total is exceeded."""
    from guard_limits_totals import charge

    # A negative value must not make room for a later one.
    amounts = [
        (rule, [number for number in map(_number, values) if number and number > 0])
        for rule, values in charges
    ]
    return list(charge(event, _user_ids(event)[0], amounts))


def _values(arguments: object, path: str) -> list[object]:
    """Return the values at a dotted path, searching every item of a list. None means missing."""
    found = []
    pending = [(arguments, path.lower())]
    while pending:
        value, rest = pending.pop()
        if isinstance(value, list):
            pending.extend((item, rest) for item in value or [None])
        elif not rest or value is None:
            found.append(value)
        elif isinstance(value, dict):
            # Tools often bind names in any case, so "Amount" must not slip past "amount".
            keys = [key for key in value if f"{rest}.".startswith(f"{key.lower()}.")]
            pending.extend((value[key], rest[len(key) + 1 :]) for key in keys)
            if not keys:
                found.append(None)
        else:
            found.append({})  # The path continues into a plain value. No rule accepts a table.
    return found


def _problem(rule: dict[str, Any], value: object) -> str | None:
    """Describe how the value breaks the rule, or return None if it does not."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return "is required" if rule.get("required", True) else None
    if "one-of" in rule and not any(_equals(value, choice) for choice in rule["one-of"]):
        return f"must be one of: {', '.join(map(str, rule['one-of']))}"
    if any(rule.get(key, False) is not False for key in NUMBER_KEYS):
        number = _number(value)
        if number is None:
            return NOT_PLAIN
        if broken := _broken_limit(rule, number):
            return f"is {number}, and must be {broken}"
        needs_exact_value = rule.get("integer") or "total-at-most" in rule
        if _may_be_thousands(value) and (needs_exact_value or _broken_limit(rule, number * 1000)):
            return NOT_PLAIN
    return "cannot be checked" if value == {} else None


def _broken_limit(rule: dict[str, Any], number: Decimal) -> str | None:
    """Describe the limit that the number breaks, or return None."""
    from decimal import Decimal

    if "at-most" in rule and number.compare(Decimal(str(rule["at-most"]))) == 1:
        return f"at most {rule['at-most']}"
    if "at-least" in rule and number.compare(Decimal(str(rule["at-least"]))) == -1:
        return f"at least {rule['at-least']}"
    if rule.get("integer") and number != number.to_integral_value():
        return "a whole number"
    return None


def _may_be_thousands(value: object) -> bool:
    """Return whether the value is text like "65.000", which means 65000 in many countries."""
    if not isinstance(value, str):
        return False
    whole, _, fraction = value.strip().lstrip("+-").partition(".")
    return 0 < len(whole) <= 3 and whole[0] != "0" and len(fraction) == 3 and fraction.isdigit()


def _equals(value: object, choice: object) -> bool:
    if isinstance(choice, bool):
        return str(value).lower() == str(choice).lower()
    if isinstance(choice, str):
        return isinstance(value, (str, int)) and str(value) == choice
    return _number(value) == _number(choice)


def _number(value: object) -> Decimal | None:
    """Return the value as an exact number, or None if it is not a plain number.

    A float would round 50000.0000000000001 down to a limit of 50000.
    """
    from decimal import Decimal, InvalidOperation

    text = str(value).strip() if type(value) in (str, int, float) else ""
    if len(text) > MAX_NUMBER_LENGTH or text.strip("0123456789+-.eE") or "_" in text:
        return None
    try:
        return Decimal(text) if text.isascii() else None
    except InvalidOperation:
        return None

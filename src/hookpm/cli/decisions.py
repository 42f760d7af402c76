"""The `--since` option, and the tables and JSON in which `log` and `replay` show decisions."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hookpm.cli import output
from hookpm.system import durations

if TYPE_CHECKING:
    from hookpm.diagnose.decisions import Decision

Since = Annotated[
    str | None,
    typer.Option(
        metavar="WHEN",
        help="Start this long ago (30m, 12h, 7d, 2w), or at a date such as 2026-11-30.",
    ),
]

_BATCH = 1000
_MAX_CALL_WIDTH = 200
_ENCODERS: dict[type, Callable[[Any], str]] = {
    str: json.encoder.encode_basestring_ascii,
    bool: {True: "true", False: "false"}.__getitem__,
    float: repr,
}


def start_time(since: str | None) -> float:
    """Return the Unix time that `--since` names. A date is in the local time zone."""
    if since is None:
        return 0.0
    if (seconds := durations.seconds(since)) is not None:
        return max(time.time() - seconds, 0.0)
    try:
        return max(datetime.fromisoformat(since).timestamp(), 0.0)
    except (ValueError, OverflowError, OSError):
        message = "Use a duration such as 12h or 7d, or a date such as 2026-11-30."
        raise typer.BadParameter(message, param_hint="--since") from None


def local_time(timestamp: str) -> str:
    """Return a decision's time in the local time zone, to the minute."""
    try:
        return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return timestamp


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f} ms" if seconds else "-"


def table(decisions: Sequence["Decision"]) -> None:
    output.table(("Time", "Host", "Decision", "Rule", "Took", "Call"), list(map(_row, decisions)))


def emit_json(decisions: Iterable[tuple[Any, ...]], *more_keys: str, **fields: Any) -> None:
    """Print a `--json` result that ends with `decisions`, without holding them all in memory.

    Each has the values of a Decision, and then one for each of `more_keys`.
    """
    from hookpm.diagnose.decisions import Decision

    head = json.dumps({"schema": 1, **fields}, indent=2).removesuffix("\n}")
    sys.stdout.write(f'{head},\n  "decisions": [')
    remaining, separator = iter(decisions), "\n    "
    line = "{" + ", ".join(f'"{name}": %s' for name in (*Decision._fields, *more_keys)) + "}"
    encoders = [_ENCODERS[kind] for kind in Decision.__annotations__.values()]
    encoders += [json.dumps] * len(more_keys)
    while batch := list(islice(remaining, _BATCH)):
        # Encoding a column at a time takes a third as long as json.dumps of each decision.
        columns = map(map, encoders, zip(*batch, strict=True))
        lines = (line % values for values in zip(*columns, strict=True))
        sys.stdout.write(separator + ",\n    ".join(lines))
        separator = ",\n    "
    sys.stdout.write("\n  ]\n}\n")


def _row(each: "Decision") -> list[str]:
    from hookpm_runtime.decisions import ALLOWED, APPROVED, FAILED, FAILURE_RULE, SLOW

    is_trial = not each.enforced and each.decision not in (ALLOWED, APPROVED, FAILED, SLOW)
    call = each.command or each.event
    if len(call) > _MAX_CALL_WIDTH:
        call = f"{call[:_MAX_CALL_WIDTH]}..."
    # Without a rule of the package's own, only the reason says what was wrong.
    if each.reason and each.rule in ("", FAILURE_RULE):
        call += f" ({each.reason})"
    return [
        local_time(each.time),
        each.host,
        f"would {each.decision}" if is_trial else each.decision,
        f"{each.package} {each.rule}",
        duration(each.seconds),
        call,
    ]

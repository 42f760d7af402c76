"""Keeps each user's running totals."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from typing import Any

from hookpm_runtime import Answer, Event

DEFAULT_HOURS = 24
# An amount is stored as text, because SQLite's numbers would round it.
SCHEMA = """
CREATE TABLE IF NOT EXISTS charges (call TEXT, account TEXT, amount TEXT, expires REAL);
CREATE INDEX IF NOT EXISTS by_account ON charges (account);
CREATE INDEX IF NOT EXISTS by_expiry ON charges (expires);
"""


def charge(
    event: Event, user: str, amounts: list[tuple[dict[str, Any], list[Decimal]]]
) -> list[tuple[dict[str, Any], str]]:
    """Add the amounts to the user's totals. Return each rule that is broken, with a description.

    Checking and adding are one transaction, so that parallel calls cannot share what is left.
    """
    now, call = time.time(), os.urandom(16).hex()
    exceeded, rows = [], {}
    with _transaction(event) as database:
        database.execute("DELETE FROM charges WHERE expires <= ?", (now,))
        for rule, numbers in amounts:
            hours, limit = rule.get("hours", DEFAULT_HOURS), Decimal(str(rule["total-at-most"]))
            # The limit is not part of the account, so a change to it keeps what was used.
            account = ascii((event.root, user, rule["tool"], rule["argument"], float(hours)))
            if event.trial:  # The enforced run has charged this call already.
                account += " trial"
            charged = database.execute("SELECT amount FROM charges WHERE account = ?", (account,))
            left = max(limit - sum(Decimal(text) for (text,) in charged), Decimal(0))
            # The cap keeps a number such as 1e9999999 from overflowing.
            amount = sum(min(number, limit + 1) for number in numbers)
            if amount > left:
                problem = (
                    f"would pass this user's limit of {limit} in {hours} hours: {left} is left"
                )
                exceeded.append((rule, problem))
            rows[account] = (call, account, str(amount), now + hours * 3600)
        if exceeded and event.config["mode"] == "deny":
            return exceeded
        database.executemany("INSERT INTO charges VALUES (?, ?, ?, ?)", rows.values())

    def refund_if_denied(answer: Answer | None) -> None:
        if answer and answer.decision == "deny":
            with _transaction(event) as database:
                database.execute("DELETE FROM charges WHERE call = ?", (call,))

    event.after(refund_if_denied)
    return exceeded


@contextmanager
def _transaction(event: Event) -> Iterator[sqlite3.Connection]:
    path = os.path.join(event.state_dir(), "totals.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        database.execute("BEGIN IMMEDIATE")
        yield database

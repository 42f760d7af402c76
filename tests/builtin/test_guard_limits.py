"""guard-limits' whole numbers, and its limits for each user."""

import time
from concurrent.futures import ThreadPoolExecutor

from support.builtin import install
from support.served import serving

RULE = {"tool": "BookTrip", "argument": "amount"}


def book(guard, amount, user="u1", **fields):
    fields = {"remote": True, "metadata": {"userId": user}, **fields}
    return guard("preToolUse", tool="BookTrip", args={"amount": amount}, **fields)


def test_only_whole_numbers_pass_an_integer_rule(package):
    guard = package("guard-limits", rules=[{**RULE, "integer": True}])
    assert not any(book(guard, amount) for amount in (0, 3, -3, 3.0, "3", " 3 ", "1e3"))
    for amount in (2.5, "2.5", "3.0000000000000000000000000000001", "3.000", True, "three", {}):
        assert book(guard, amount).decision == "deny", amount


def test_users_can_have_different_limits(package):
    rules = [
        {**RULE, "at-most": 10, "except-users": ["Boss"]},
        {**RULE, "at-most": 100, "users": ["Boss"]},
    ]
    guard = package("guard-limits", rules=rules)
    assert book(guard, 11) and not book(guard, 100, "BOSS") and book(guard, 101, "boss")
    assert "no metadata.userId" in book(guard, 1, None).reason


def test_a_total_spans_conversations_and_expires(package, monkeypatch):
    guard = package("guard-limits", rules=[{**RULE, "total-at-most": 0.3, "hours": 2}])
    assert not book(guard, 0.1) and not book(guard, -5)
    for amount in (0.21, [0.2, 0.2], "1e9999999"):
        assert "0.2 is left" in book(guard, amount, session="another").reason
    assert not book(guard, 0.2) and not book(guard, 0.3, "u2")
    assert book(guard, 0.01) and book(guard, 0.01, None)
    later = time.time() + 2 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert not book(guard, 0.3)


def test_a_call_that_the_user_may_approve_counts(package):
    guard = package("guard-limits", mode="ask", rules=[{**RULE, "total-at-most": 10}])
    assert [book(guard, amount, remote=False).decision for amount in (11, 1)] == ["ask", "ask"]


def test_a_served_total_is_exact_under_parallel_calls_and_survives_a_restart(lab):
    install(lab, "guard-secrets", guard_limits={"rules": [{**RULE, "total-at-most": 50}]})

    def post(server, **more):
        fields = {"parameters": {"amount": 10, **more}, "metadata": {"userId": "u1"}}
        return server.post("/studio/pre-tool", toolName="BookTrip", **fields)

    with serving(lab) as server, ThreadPoolExecutor(8) as pool:
        # Another guard denies this call, so it must not count.
        assert "credential" in post(server, password="vq7Rk2xZp9")["permissionDecisionReason"]
        assert list(pool.map(lambda _: post(server), range(16))).count({}) == 5
    with serving(lab) as server:
        assert "0 is left" in post(server)["permissionDecisionReason"]

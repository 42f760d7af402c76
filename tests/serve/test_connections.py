"""`hookpm serve` with more connections than it can hold, and callers that send nonsense."""

import contextlib
import logging
import resource
import socket
import ssl

import httpx
import pytest

from hookpm.serve import log
from support.lab import HOOKPM
from support.served import TOKEN, serving
from support.servers import self_signed

CALL = {"toolName": "bash", "toolArgs": {"command": "git reset --hard"}, "cwd": "/none"}
WITH_TOKEN = f"GET /openapi.json HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"


@pytest.fixture
def connect(lab, monkeypatch):
    """Open sockets that last until the test ends, to a server that may open only 1,024 files."""
    lab.hookpm("install", "guard-dangerous", "--yes")
    limited = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", *HOOKPM]
    monkeypatch.setattr("support.served.HOOKPM", limited)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    with contextlib.ExitStack() as sockets:

        def opened(server, sent=b""):
            address = ("127.0.0.1", httpx.URL(server.url).port)
            connection = sockets.enter_context(socket.create_connection(address, timeout=60))
            connection.sendall(sent)
            return connection

        yield opened
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def denies_on_a_new_connection(server, verify=True):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(headers=headers, verify=verify, trust_env=False, timeout=60) as client:
        answer = client.post(f"{server.url}/copilot/preToolUse", json=CALL).json()
    return "reset" in answer["permissionDecisionReason"]


def test_thousands_of_idle_slow_or_bad_connections_stop_no_caller(lab, connect):
    kinds = [
        b"",
        b"POST /copilot/preToolUse HTTP/1.1\r\nX-Slow: ",
        b"POST /copilot/preToolUse HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n{",
        b"\x16\x03\x01 nonsense\r\n\r\n",
    ]
    with serving(lab) as server:
        caller = connect(server, WITH_TOKEN.encode()).makefile("rwb")
        assert b"200" in caller.readline()
        for number in range(3000):
            connect(server, kinds[number % len(kinds)])
        assert denies_on_a_new_connection(server)
        # The connection that has sent the token is older than all, and was kept.
        caller.write(b"GET /health HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        caller.flush()
        assert caller.read().endswith(b'{"status":"ok"}')
    text = server.log.read_text()
    assert "Raise `ulimit -n`" in text and "have not sent the token" in text
    assert "left out of the log" in text and len(text) < 4000


def test_idle_callers_with_the_token_make_room_for_new_ones(lab, connect):
    request = WITH_TOKEN.replace("GET /openapi.json", "POST /none").encode()
    with serving(lab) as server:
        for _ in range(1100):
            assert b"404" in connect(server, request).recv(100)
        assert denies_on_a_new_connection(server)
    assert "was reached" in server.log.read_text()


def test_unfinished_tls_handshakes_stop_no_caller(lab, connect):
    certificate, key = self_signed(lab, lab.root)
    trust = ssl.create_default_context(cafile=certificate)
    with serving(lab, "--tls-cert", certificate, "--tls-key", key, verify=trust) as server:
        for number in range(1500):
            connect(server, (b"", b"\x16\x03\x01", b"nonsense")[number % 3])
        assert denies_on_a_new_connection(server, trust)
    assert len(server.log.read_text()) < 4000


def test_the_log_limits_repeats_lines_and_length_and_then_starts_again():
    lines = []
    handler = log.BoundedLog(lines.append)
    for message in ["noise"] * 1000 + [f"{number} {'x' * 9000}" for number in range(100)]:
        handler.handle(logging.makeLogRecord({"msg": message}))
    assert lines.count("noise") == log.MAX_REPEATS and len(lines) == log.MAX_MESSAGES
    assert len(lines[-1]) < log.MAX_CHARACTERS + 10
    handler.flush()
    handler.handle(logging.makeLogRecord({"msg": "noise"}))
    assert lines[-2:] == ["Messages left out of the log in the last minute: 1040.", "noise"]

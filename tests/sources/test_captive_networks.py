"""Servers and gateways that answer with something else than the file, or too slowly."""

import gzip
import os

import pytest

from hookpm.errors import HookpmError
from hookpm.model import Registry, Requirement
from support.lab import shell_package
from support.servers import file_server, raw_server

ANSWERS = [
    (200, b"<html>Sign in</html>"),
    (200, b'{"error": "Sign in"}'),
    (200, b'{"version": "2.1", "login": true}'),
    (200, b""),
    (200, b"\r\n"),
    (404, b"Not found, unless you sign in"),
]


def always(server, status, body):
    server.faults[""] = [lambda request: request.answer(status, body)] * 9


@pytest.mark.parametrize("signed", [False, True])
def test_a_wrong_answer_is_an_error_and_leaves_the_cache(sources, index, publish, new_key, signed):
    key = new_key()
    publish("fmt", "1.0.0", *(("--sign", key) if signed else ()))
    public = key.with_suffix(".pub").read_text() if signed else None
    questions = [
        lambda opened: opened.check("acme"),
        lambda opened: opened.releases("acme", "fmt"),
        lambda opened: opened.catalogue("acme"),
    ]
    with file_server(index) as server:

        def ask(question, offline=False):
            with sources(Registry("acme", index=server.url, key=public), offline=offline) as opened:
                return question(opened)

        expected = [ask(question) for question in questions]
        for status, body in ANSWERS:
            for question in questions:
                always(server, status, body)
                with pytest.raises(HookpmError) as caught:
                    ask(question)
                assert server.url in caught.value.message
                assert "key has changed" not in caught.value.hint
                assert status == 404 or "login" in caught.value.hint
            assert [ask(question, offline=True) for question in questions] == expected


def test_a_login_page_for_an_archive_and_an_unasked_304(sources, index, publish):
    publish("fmt")
    with file_server(index) as server, sources(Registry("acme", index=server.url)) as opened:
        always(server, 304, b"")
        with pytest.raises(HookpmError, match="HTTP 304"):
            opened.releases("acme", "fmt")
        server.faults.clear()
        releases = opened.releases("acme", "fmt")
        always(server, *ANSWERS[0])
        with pytest.raises(HookpmError, match=r"tar\.gz is not a valid") as caught:
            opened.fetch(releases)
        assert "login" in caught.value.hint


def test_a_wrong_answer_to_git_leaves_the_cached_versions(lab, sources):
    lab.push("fmt", shell_package("fmt"), "v1.0.0")
    lab.git("update-server-info", cwd=lab.remotes / "fmt")
    with file_server(lab.remotes) as server:

        def versions(offline=False):
            with sources(offline=offline) as opened:
                [found] = opened.direct([Requirement("fmt", git=f"{server.url}/fmt/.git")])
                return [release.version for release in found]

        assert versions() == ["1.0.0"]
        for status, body in ANSWERS:
            always(server, status, body)
            with pytest.raises(HookpmError):
                versions()
            assert versions(offline=True) == ["1.0.0"]


OK = b"HTTP/1.1 200 OK\r\n"
ENDLESS_GZIP_NAME = gzip.compress(b"")[:3] + b"\x08" + bytes(6)


@pytest.mark.parametrize(
    ("start", "drop"),
    [
        pytest.param(OK + b"X-Slow: ", b"a", id="header"),
        pytest.param(b"", b"HTTP/1.1 102 Processing\r\n\r\n", id="interim answers"),
        pytest.param(OK + b"Content-Length: 99999\r\n\r\n", b"a", id="body"),
        pytest.param(OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"a", id="chunk size"),
        pytest.param(OK + b"Content-Encoding: gzip\r\n\r\n" + ENDLESS_GZIP_NAME, b"a", id="gzip"),
    ],
)
def test_an_answer_that_drips_for_ever_is_given_up(sources, monkeypatch, start, drop):
    def drip(connection, stopped):
        connection.sendall(start)
        while not stopped.wait(0.02):
            connection.sendall(drop)

    os.environ["HOOKPM_TIMEOUT"] = "0.2"
    monkeypatch.setattr("hookpm.sources.index.web.ATTEMPTS", 1)
    with (
        raw_server(drip) as server,
        sources(Registry("acme", index=server.url)) as opened,
        # On a busy machine, the pause between two drops can exceed the timeout.
        pytest.raises(HookpmError, match=r"slower than 1 kB/s|timed out"),
    ):
        opened.check("acme")

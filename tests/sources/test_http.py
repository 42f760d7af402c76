"""Indexes over HTTP: tokens, TLS, revalidation and servers that misbehave."""

import base64
import os
import time

import pytest

from hookpm.errors import HookpmError
from hookpm.model import Registry
from support.lab import archived, snapshot, write
from support.servers import file_server, nginx


@pytest.fixture
def server(lab, index, publish):
    publish("fmt")
    with file_server(index) as running:
        write(lab.repo, {"hookpm.toml": f'[registries]\nacme = {{ index = "{running.url}" }}\n'})
        running.registry = Registry("acme", index=running.url)
        running.variable = f"HOOKPM_TOKEN_127_0_0_1___{running.server_port}"
        yield running


def status(code, **headers):
    return lambda request: request.answer(code, **headers)


def truncated(request):
    request.answer(200, b"\x1f\x8b", Content_Length=500)


def stalled(request):
    request.server.stopped.wait()


def changed(request):
    request.answer(200, b"\x1f\x8b another archive")


def login_page(request):
    request.answer(200, b"<html>Sign in</html>")


def test_nginx_with_tls_and_a_token(lab, index, publish):
    publish("fmt")
    publish("other")
    for path in index.rglob("*"):
        os.utime(path, (time.time() - 60,) * 2)
    with nginx(lab, index, "s3cret") as server:
        variable = f"HOOKPM_TOKEN_127_0_0_1___{server.port}"
        lab.hookpm("registry", "add", "acme", "--index", server.url, "--offline")
        before = snapshot(lab.repo)
        install = ("install", "acme/fmt", "--yes")
        assert "SSL_CERT_FILE" in lab.hookpm(*install, code=1).stderr
        lab.env["SSL_CERT_FILE"] = server.certificate
        assert f"Set {variable} to a token" in lab.hookpm(*install, code=1).stderr
        refused = lab.hookpm(*install, env={variable: "wr0ng"}, code=1).stderr
        assert "401" in refused and "wr0ng" not in refused
        assert snapshot(lab.repo) == before

        lab.env[variable] = "s3cret"
        server.log()
        lab.hookpm(*install)
        lab.hookpm("update")
        asked = [(line[:3], line.rpartition("/")[2]) for line in server.log()]
        assert asked == [("200", "fmt.jsonl"), ("200", "fmt-1.0.0.tar.gz"), ("304", "fmt.jsonl")]
    for folder in (lab.repo, lab.home):
        assert not any(b"s3cret" in file[0] for file in snapshot(folder).values() if file)


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        ("archives", changed, "Checksum mismatch"),
        ("archives", truncated, "complete message body"),
        ("archives", stalled, "timed out after 0.3 s"),
        ("archives", status(404), "has no archive of fmt 1.0.0"),
        ("packages", status(401), "HTTP 401 Unauthorized"),
        ("packages", status(429, Retry_After=3600), "try again in 3600 s"),
        ("packages", status(500), "HTTP 500 Internal Server Error"),
        ("packages", login_page, "is not a valid hookpm index file"),
        ("", status(404), "is not a hookpm index"),
        ("", status(302, Location="/again"), "redirects more than 5 times"),
    ],
)
def test_a_permanent_failure_is_reported_and_changes_nothing(lab, server, path, fault, message):
    before = snapshot(lab.repo)
    server.faults[path] = [fault] * 9
    env = {"HOOKPM_TIMEOUT": "0.3"} if fault is stalled else {}
    assert message in lab.hookpm("install", "acme/fmt", "--yes", env=env, code=1).stderr
    assert len(server.requests) <= 6
    assert snapshot(lab.repo) == before
    server.faults.clear()
    lab.hookpm("install", "acme/fmt", "--yes")


def test_transient_failures_are_retried_after_the_requested_delay(lab, server):
    server.faults["packages"] = [status(429, Retry_After=1), status(500)]
    server.faults["archives"] = [truncated, stalled]
    lab.hookpm("install", "acme/fmt", "--yes", env={"HOOKPM_TIMEOUT": "1"})
    assert server.requests[1].time - server.requests[0].time >= 1
    assert "run.sh" in archived("fmt", lab.repo)


def test_an_archive_that_is_labelled_as_encoded_keeps_its_hash(sources, server, index):
    data = next(index.glob("archives/*/*")).read_bytes()
    server.faults["archives"] = [lambda request: request.answer(200, data, Content_Encoding="gzip")]
    with sources(server.registry) as opened:
        assert list(opened.fetch(opened.releases("acme", "fmt"))[0]) == ["hook.toml", "run.sh"]


def test_a_token_goes_to_its_own_server_only(lab, sources, server, index):
    os.environ[server.variable] = "s3cret"
    with file_server(index) as other:
        server.faults[""] = [lambda r: r.answer(302, Location=other.url + r.path)] * 2
        with sources(server.registry) as opened:
            assert opened.fetch(opened.releases("acme", "fmt"))
        # A cloned manifest gives the same name to another server.
        with sources(Registry("acme", index=other.url)) as opened:
            assert opened.releases("acme", "fmt")
    assert [r.headers["Authorization"] for r in server.requests] == ["Bearer s3cret"] * 2
    assert [r.headers["Authorization"] for r in other.requests] == [None] * 3


def test_netrc_is_used_for_a_named_machine_but_never_its_default_entry(lab, sources, server):
    for text in ("default", "machine 127.0.0.1"):
        write(lab.home, {".netrc": f"{text} login me password s3cret\n"})
        with sources(server.registry) as opened:
            opened.check("acme")
    basic = f"Basic {base64.b64encode(b'me:s3cret').decode()}"
    assert [r.headers["Authorization"] for r in server.requests] == [None, basic]
    write(lab.home, {".netrc": "machine 127.0.0.1 s3cret\n"})
    with sources(server.registry) as opened, pytest.raises(HookpmError, match="netrc") as caught:
        opened.check("acme")
    assert "s3cret" not in caught.value.message


def test_a_proxy_is_used_for_https_and_never_sees_a_loopback_token(sources, server):
    with file_server(".") as proxy:
        os.environ.update(HTTP_PROXY=proxy.url, ALL_PROXY=proxy.url, HTTPS_PROXY=proxy.url)
        secure = Registry("tls", index=server.url.replace("http:", "https:"))
        with sources(server.registry, secure) as opened:
            opened.check("acme")
            with pytest.raises(HookpmError, match="CONNECT"):
                opened.check("tls")
    assert proxy.requests == []
    assert [request.path for request in server.requests] == ["/index.json"]


def test_a_release_in_the_same_second_is_seen_and_the_cache_serves_offline(
    sources, server, publish
):
    def versions(offline=False):
        with sources(server.registry, offline=offline) as opened:
            assert opened.releases("acme", "absent") == []
            found = [release.version for release in opened.releases("acme", "fmt")]
            assert [listing.version for listing in opened.catalogue("acme")] == found[:1]
            return found

    assert versions() == ["1.0.0"]
    publish("fmt", "1.1.0")
    assert versions() == ["1.1.0", "1.0.0"]
    asked = len(server.requests)
    assert versions(offline=True) == ["1.1.0", "1.0.0"]
    assert len(server.requests) == asked


def test_a_servers_text_is_not_taken_for_a_certificate_error(lab, index, publish):
    publish("a")
    with file_server(index) as server:
        garbage = b"CERTIFICATE_VERIFY_FAILED\r\n\r\n"
        server.faults["packages/"] = [lambda request: request.wfile.write(garbage)]
        lab.hookpm("install", "--index", server.url, "a", "--yes")

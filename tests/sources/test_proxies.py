"""HTTPS_PROXY, ALL_PROXY and NO_PROXY."""

import base64
import os
import select
import socket
import ssl

import pytest

from hookpm.errors import HookpmError
from hookpm.model import Registry
from hookpm.sources.index import proxies
from support.servers import file_server, nginx, raw_server, socks_proxy


@pytest.fixture
def secure(lab, index, publish, sources):
    """An index behind TLS. `versions(**variables)` reads it with only those proxy settings."""
    publish("fmt")
    with nginx(lab, index, "token") as server:
        os.environ["SSL_CERT_FILE"] = server.certificate
        os.environ[f"HOOKPM_TOKEN_127_0_0_1___{server.port}"] = "token"

        def versions(**variables):
            with pytest.MonkeyPatch.context() as patch:
                for name, value in variables.items():
                    patch.setenv(name, value)
                with sources(Registry("acme", index=server.url)) as opened:
                    return [release.version for release in opened.releases("acme", "fmt")]

        server.versions = versions
        yield server


@pytest.mark.parametrize(
    ("no_proxy", "exempt", "proxied"),
    [
        ("*", "a.test 10.0.0.1", ""),
        ("fd00::/8,10.0.0.0/8", "[fd12::1] 10.9.8.7:8443", "[fe80::1] 11.0.0.1 a.test"),
        ("[fd00::]/8 10.1.2.3/16", "[fd00::5] 10.1.0.0", "10.2.0.0"),
        ("::1, [fd00::1]:8443", "[::1] [0:0::1] [fd00::1]:8443", "[fd00::1] [::2]"),
        ("Corp.test", "corp.test a.b.CORP.test corp.test.", "notcorp.test corp.test.evil"),
        (".corp.test,*.b.test", "corp.test a.corp.test a.b.test", "ab.test"),
        ("a.test:8443,https://b.test/", "a.test:8443 b.test", "a.test"),
        ("0.0.1,<local>,[,/,::/999,:,.,,a.test", "a.test", "10.0.0.1 b.test [::1]"),
    ],
)
def test_no_proxy_takes_names_addresses_and_ranges(sources, no_proxy, exempt, proxied):
    os.environ.update(HTTPS_PROXY="proxy.test:3128", NO_PROXY=no_proxy)
    for host in exempt.split():
        assert proxies.for_url(f"https://{host}/") is None, host
    for host in proxied.split():
        assert proxies.for_url(f"https://{host}/") == "http://proxy.test:3128", host


def test_a_range_in_no_proxy_decides_whether_the_proxy_is_used(secure):
    assert secure.versions(NO_PROXY="fd00::/8,::1/128") == ["1.0.0"]
    assert secure.versions(ALL_PROXY="socks4://unused", no_proxy="127.0.0.0/8") == ["1.0.0"]
    with file_server(".") as proxy:  # It refuses every CONNECT.
        assert secure.versions(HTTPS_PROXY=proxy.url, NO_PROXY="fd00::/8,127.0.0.0/8") == ["1.0.0"]
        with pytest.raises(HookpmError, match="CONNECT") as caught:
            secure.versions(HTTPS_PROXY=proxy.url, NO_PROXY="fd00::/8,127.1.0.0/16")
    assert f"the proxy 127.0.0.1:{proxy.server_port}" in caught.value.hint


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_gets_its_own_password_and_never_the_token(lab, secure, scheme):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(secure.certificate, lab.root / "nginx" / "key.pem")
    heads = []

    def tunnel(client, _stopped):
        if scheme == "https":
            client = context.wrap_socket(client, server_side=True)
        heads.append(client.recv(4096))
        with client, socket.create_connection(("127.0.0.1", secure.port)) as server:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (server if source is client else client).sendall(data)

    with raw_server(tunnel) as proxy:
        url = f"{scheme}://me:s3%40cret@127.0.0.1:{proxy.server_port}"
        assert secure.versions(HTTPS_PROXY=url, ALL_PROXY="socks4://unused") == ["1.0.0"]
    assert base64.b64encode(b"me:s3@cret") in heads[0] and b"token" not in heads[0]


def test_a_socks_proxy_with_a_password(secure):
    with socks_proxy("me", "s3/cret") as port:
        for scheme in ("socks5", "socks5h", "socks"):
            assert secure.versions(ALL_PROXY=f"{scheme}://me:s3%2Fcret@127.0.0.1:{port}/") == [
                "1.0.0"
            ]
        with pytest.raises(HookpmError, match="Invalid username/password") as caught:
            secure.versions(all_proxy=f"socks5://me:wr0ng@127.0.0.1:{port}")
    assert "wr0ng" not in caught.value.message + caught.value.hint


@pytest.mark.parametrize(
    "proxy", ["socks4://proxy.test", "http://me:12/cret@proxy.test", "me:s3#cret@proxy.test", "[:"]
)
def test_an_invalid_proxy_is_named_but_not_repeated(sources, proxy):
    os.environ["ALL_PROXY"] = proxy
    with pytest.raises(HookpmError, match="ALL_PROXY is not the URL") as caught:
        proxies.for_url("https://a.test/")
    assert "cret" not in caught.value.message + caught.value.hint


def other_protocol(connection, stopped):
    connection.recv(100)
    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    stopped.wait()


@pytest.mark.parametrize(
    ("respond", "timeout", "message"),
    [(other_protocol, "15", "SOCKS5"), (lambda _, stopped: stopped.wait(), "0.1", "timed out")],
)
def test_a_socks_proxy_that_is_something_else_or_silent(secure, respond, timeout, message):
    with raw_server(respond) as proxy, pytest.raises(HookpmError, match=message):
        secure.versions(ALL_PROXY=proxy.url.replace("http", "socks5"), HOOKPM_TIMEOUT=timeout)

"""Which locations are accepted, and which server a token belongs to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookpm.errors import HookpmError
from hookpm.sources.index.credentials import token_variable
from hookpm.sources.locations import check_git_url, check_index_location


@pytest.mark.parametrize("check", [check_git_url, check_index_location])
@pytest.mark.parametrize(
    "url",
    [
        "https://me:s3cret@example.test/x",
        "https://s3cret@example.test/x",
        "HTTPS://me:s3/cret@example.test/x",
        "https://s3/cret@example.test/x",
        "https://me:12/cret@example.test/x",
        "https://example.test/x?token=s3cret",
        "ssh://me:s3cret@example.test/x",
        "me:s3cret@example.test:x",
        "helper::https://s3cret@example.test/x",
    ],
)
def test_credentials_are_refused_and_not_repeated(check, url):
    with pytest.raises(HookpmError, match="must not contain credentials") as caught:
        check(url)
    assert "cret" not in caught.value.message + caught.value.hint


@pytest.mark.parametrize(
    "url",
    [
        "git@example.test:team/hooks.git",
        "ssh://git@example.test:2222/team/hooks.git",
        "https://example.test:8443/a@b/hooks.git",
        "work:team/hooks",
        "ssh://work/home/me@example.test/hooks.git",
        "https://git.example.test:7990/scm/~me@example.test/hooks.git",
        r"C:\Users\a@b\hooks",
        "../a b/é@1",
    ],
)
def test_git_urls_pass_unchanged(url):
    assert check_git_url(url) == url


@pytest.mark.parametrize(
    ("location", "allowed"),
    [
        ("https://cdn.example.test/gh/team/hooks@main/index", True),
        ("http://localhost:8000", True),
        ("http://[::1]:8000/index", True),
        ("file:///srv/index", True),
        ("../index", True),
        ("http://example.test/index", False),
        ("http://127.0.0.1.example.test/", False),
        ("ftp://example.test/index", False),
        ("", False),
    ],
)
def test_an_index_needs_tls_unless_it_is_on_this_machine(location, allowed):
    if allowed:
        assert check_index_location(location) == location
    else:
        with pytest.raises(HookpmError, match="must be an https"):
            check_index_location(location)


def test_the_token_variables_in_the_docs():
    assert token_variable("https://Hooks.example.com/index") == "HOOKPM_TOKEN_HOOKS_EXAMPLE_COM"
    assert token_variable("https://my-cdn.example:8443") == "HOOKPM_TOKEN_MY__CDN_EXAMPLE___8443"


@given(
    st.sets(
        st.tuples(st.text("a1.-_", min_size=1, max_size=4), st.sampled_from([1, 443])), min_size=30
    )
)
def test_no_two_servers_share_a_token_variable(servers):
    assert len({token_variable(f"https://{host}:{port}") for host, port in servers}) == len(servers)

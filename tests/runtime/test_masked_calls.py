"""A masked call keeps its code in sight, or says that it may not."""

import pytest

from hookpm_runtime import Event, masked_calls
from support.presets import WORDS, install
from support.transcripts import past_calls

SECRET = "Zq8vT3kLm9Xw2RbN"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def mask(form, shell="bash"):
    command = form.replace("@@", SECRET)
    text, hides_code = masked_calls.mask(command, [], 500, Event("", command=command, shell=shell))
    assert SECRET not in text and hides_code == ("-or-code]" in text)
    return text, hides_code


@pytest.mark.parametrize(
    "form",
    [
        *(f"DB_PASSWORD=@@{operator}./zap.sh" for operator in (";", "&", "|", ">", "&&", "$(")),
        "DB_PASSWORD=@@;DB_PASSWORD=@@;./zap.sh",
        "API_TOKEN=@@|./zap.sh",
        'DB_PASSWORD="@@$(./zap.sh)"',
        'curl -u "a:@@`./zap.sh`" x.test',
        "mysql -p@@;./zap.sh",
        "curl -b session=@@|./zap.sh",
    ],
)
def test_a_mask_ends_where_code_starts(form):
    text, hides_code = mask(form)
    assert "./zap.sh" in text and not hides_code


def test_code_between_a_keys_lines_is_shown():
    assert "; rm -rf work; " in mask(f'echo "{BEGIN}\n@@@@@@"; rm -rf work; echo "\n{END}"')[0]
    text, _ = mask(f"cat <<EOF\n{BEGIN}\n@@@@@@\n@@\nq1w=\n{END}\nEOF")
    assert "q1w" not in text


@pytest.mark.parametrize(
    "form",
    [
        "sh -c 'DB_PASSWORD=@@;./zap.sh'",
        "DB_PASSWORD='a;@@' run",
        "cat >.env <<EOF\nDB_PASSWORD=a;@@\nEOF",
        "API_TOKEN= ./zap.sh",
        "API_TOKEN=./zap.sh; sh $API_TOKEN",
        "env API_TOKEN=@@$IFS./zap.sh",
        f"echo '{BEGIN}'\n/@@@@@@\necho '{END}'",
    ],
)
def test_a_mask_that_may_hide_code_says_so(form):
    assert mask(form)[1]


def test_powershells_escape_does_not_end_a_mask():
    assert mask('$env:DB_PASSWORD="a`$@@"', "powershell")[1]


@pytest.mark.parametrize(
    "form",
    [
        'curl -H "Cookie: theme=dark; session=@@" x.test',
        "curl -sb 'a=1; sid=@@' x.test",
        "curl --cookie sid=@@ x.test",
        "curl --cookie='sid=\"@@\"' x.test",
        "echo 'Set-Cookie: sid=@@; Path=/' x.test",
        "http Cookie:sid=@@ x.test",
        "SESSION_COOKIE=@@== get x.test",
        'get {"headers": {"Cookie": "sid=@@"}} x.test',
        'get {"cookies": {"a": "$A", "sid": "@@"}} x.test',
    ],
)
def test_cookies_are_masked(form):
    text, hides_code = mask(form)
    assert text.endswith(" x.test") and not hides_code


def test_a_cookie_file_is_not_masked():
    command = "curl -b cookies.txt --cookie-jar jar x.test && git checkout -b fix"
    assert mask(command)[0] == command


def test_replay_masks_alike(lab):
    install(lab, words=WORDS)
    past_calls(lab, f"DB_PASSWORD={SECRET};./zap.sh default-word; curl -b sid={SECRET}")
    [found] = lab.json("replay", "--yes")["decisions"]
    shown = "DB_PASSWORD=[REDACTED:password];./zap.sh default-word; curl -b sid=[REDACTED:cookie]"
    assert found["command"] == shown

"""Mask personal data before the model sees it."""

from __future__ import annotations

import re

from hookkit.spans import MARK, masked, with_settings
from hookkit.values import tool_matches

from hookpm_runtime import Answer, Event, rewrite
from redact_pii.fields import keep_fields, leading_json
from redact_pii.kinds import KINDS

# What word processors, web pages and East Asian keyboards put in place of ASCII.
_ASCII_FORMS = {
    **{code + 0xFEE0: code for code in range(0x21, 0x7F)},
    **dict.fromkeys((*range(0x2010, 0x2015), 0x2212), ord("-")),
    **dict.fromkeys((0xA0, 0x2007, 0x2009, 0x202F), ord(" ")),
}
_UNSPACED_SCRIPTS = "[\u0e00-\u0eff\u3000-\ud7af]"  # their letters may touch an address


def prompt(event: Event) -> Answer | None:
    text = _redact(event, event.prompt)
    return None if text == event.prompt else rewrite(prompt=text)


def result(event: Event) -> Answer | None:
    text = event.result
    for tool, fields in event.config["keep-fields"].items():
        if tool_matches(event, tool):
            text = keep_fields(text, fields)
    text = _redact(event, text)
    return None if text == event.result else rewrite(result=text)


def _redact(event: Event, text: str) -> str:
    plain = _plain(text)
    found = [
        (start, end, name)
        for name in event.config["kinds"]
        for start, end in KINDS[name].find(plain)
        if event.config["mask-examples"] or not KINDS[name].is_example(plain[start:end])
    ]
    if not (spans := with_settings(event, text, found)):
        return text
    redacted = masked(text, spans)
    if text.lstrip().startswith(("{", "[")) and leading_json(text):  # a masked number becomes text
        token = rf'"[^"\\]*(?:\\.[^"\\]*)*"|({re.escape(MARK)}[^\]]+\])'
        redacted = re.sub(token, lambda match: f'"{match[1]}"' if match[1] else match[0], redacted)
    return redacted


def _plain(text: str) -> str:
    """The text at the same length, as the patterns expect it: in ASCII forms, without colours."""
    if not text.isascii():
        text = re.sub(_UNSPACED_SCRIPTS, " ", text.translate(_ASCII_FORMS))
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]{0,40}[mK]", lambda code: " " * len(code[0]), text)
    return text

"""Mask personal data before the model sees it."""

from __future__ import annotations

import re

from hookkit.spans import MARK, masked, merged
from hookkit.values import tool_matches

from hookpm_runtime import Answer, Event, rewrite
from redact_pii.fields import keep_fields
from redact_pii.kinds import KINDS


def prompt(event: Event) -> Answer | None:
    text = _redact(event, event.prompt)
    return None if text == event.prompt else rewrite(prompt=text)


def result(event: Event) -> Answer | None:
    text = event.result
    for tool, fields in event.config["keep-fields"].items():
        if tool_matches(event, tool):
            text = keep_fields(text, [fields] if isinstance(fields, str) else fields)
    text = _redact(event, text)
    return None if text == event.result else rewrite(result=text)


def _redact(event: Event, text: str) -> str:
    config = event.config
    spans = [
        (start, end, name)
        for name in config["kinds"]
        for start, end in KINDS[name].find(text)
        if config["mask-examples"] or not KINDS[name].is_example(text[start:end])
    ]
    for name, pattern in config["patterns"].items():
        spans += [(*match.span(), name) for match in re.finditer(pattern, text) if match[0]]
    allowed = [part.lower() for part in config["allow-values"]]
    spans = [s for s in spans if not any(part in text[s[0] : s[1]].lower() for part in allowed)]
    if not spans:
        return text
    redacted = masked(text, merged(spans))
    if text.lstrip().startswith(("{", "[")):  # a masked JSON number must become a string
        redacted = re.sub(rf'(?<!\\)(":\s?)({re.escape(MARK)}[\w-]+\])', r'\1"\2"', redacted)
    return redacted

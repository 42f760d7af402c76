"""Masks personal data before the model sees it.

`check` runs before every tool call, so the modules that need `re` are imported late.
"""

from __future__ import annotations

from hookkit import masks
from hookkit.spans import Span
from hookkit.values import tool_matches

from hookpm_runtime import Answer, Event, deny, rewrite
from redact_pii.services import masks_arguments


def find(event: Event, text: str, key: str = "") -> list[Span]:
    from redact_pii.finding import spans_in

    return spans_in(event, text, key)


def prompt(event: Event) -> Answer | None:
    from redact_pii.finding import redact

    text = redact(event, event.prompt)
    return None if text == event.prompt else rewrite(prompt=text)


def check(event: Event) -> Answer | None:
    if masks_arguments(event):
        return None
    if reason := masks.written_mask(event):
        return deny(reason, rule="written-mask")
    if reason := masks.unmasked_output(event, find):
        return deny(reason, rule="unmasked-output")
    return None


def result(event: Event) -> Answer | None:
    from redact_pii.fields import keep_fields
    from redact_pii.finding import redact

    text = event.result
    for tool, fields in event.config["keep-fields"].items():
        if tool_matches(event, tool):
            text = keep_fields(text, fields)
    text = redact(event, text, also=masks.stripped_values(event, text, find))
    return None if text == event.result else rewrite(result=text)

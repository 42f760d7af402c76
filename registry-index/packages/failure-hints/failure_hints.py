"""Guidance after a failure, with a count that ends the retries."""

from __future__ import annotations

import time
import zlib

from hookkit.settings import SettingError, table_problem
from hookkit.state import Conversation
from hookkit.values import failed_command, tool_matches

from hookpm_runtime import Answer, Event, context, retry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HINT: dict[str, tuple[type, ...]] = {
    "tool": (str, list),
    "error": (str,),
    "hint": (str,),
    "retries": (int,),
}
FORGET_SECONDS = 600
MAX_COUNTS = 50  # in one conversation
SEARCHED = 2000  # characters at each end of an error

_STATUS = r"(?:\bhttp(?:/[\d.]+)?|status(?: code)?|error|^)[ :]{0,3}"
# These name a cause outright, so they are safe to look for in a failed command's output.
FOR_ANY_TOOL: list[dict[str, Any]] = [
    {
        "error": rf"rate limit (?:exceeded|reached)|too many requests|{_STATUS}429\b",
        "hint": "The service is limiting requests. Wait before the next one, and send fewer.",
    },
    {
        "error": r"could not resolve host|name resolution|\b(?:ENOTFOUND|EAI_AGAIN|ECONNRESET)\b",
        "hint": "The network failed. Check the host's name; a sandbox may have no route to it.",
    },
    {
        "error": r"service unavailable|bad gateway|gateway time-?out",
        "hint": "The service is down for now. Wait a moment and send the same request.",
    },
    {
        "error": r"authentication failed|bad credentials|permission denied \(publickey",
        "hint": "Signing in failed. Do not look for other credentials.",
        "retries": 0,
    },
    {
        "error": r"command not found|is not recognized as (?:an internal|the name of|a name of)",
        "hint": "That program is not on PATH. Look for the project's own copy or set-up steps.",
    },
    {
        "error": r"no space left on device",
        "hint": "The disk is full. Do not delete files that you did not create.",
        "retries": 0,
    },
]
# In a test run's output these words would be about the code under test.
FOR_TOOL_ERRORS: list[dict[str, Any]] = [
    {
        "error": rf"unauthori[sz]ed|forbidden|(?:access|permission) denied|{_STATUS}40[13]\b",
        "hint": "Access was refused. Do not look for a way round it.",
        "retries": 0,
    },
    {
        "error": rf"rate.?limit|throttl|temporar|unavailable|connection|{_STATUS}50[0234]\b",
        "hint": "This may be temporary. Wait a moment and send the same request.",
    },
    {
        "error": r"timed? ?out|deadline exceeded",
        "hint": "The call timed out. If it changes anything, check first whether it took effect.",
    },
    {
        "tool": ["*edit", "apply_patch", "replace"],
        "error": r"no match|multiple matches|(?:string|text).{0,30}not found|expected lines",
        "hint": "Read the file again and copy the text exactly, with enough lines to be unique.",
    },
    {
        "error": r"(?:path|file) does not exist|no such file",
        "hint": "Search for the file by name instead of guessing its path.",
    },
    {
        "error": rf"invalid (?:argument|param|input)|validation|is required|{_STATUS}4(?:00|22)\b",
        "hint": "Correct the arguments that the error names, using the tool's schema.",
    },
]
# A business system words its errors in its own way, and its retries must end too.
FOR_ANY_ERROR = {"hint": "Check the error against the arguments that you sent."}


def failed(event: Event) -> Answer | None:
    otherwise = [FOR_ANY_ERROR] if event.remote else []
    return _advise(event, event.error, FOR_ANY_TOOL + FOR_TOOL_ERRORS + otherwise)


def finished(event: Event) -> Answer | None:
    if failed_command(event):
        return _advise(event, event.result, FOR_ANY_TOOL)
    if event.session:
        call = _call(event)
        with Conversation(event) as counts:
            for key in [key for key, count in counts.items() if count["call"] == call]:
                del counts[key]
    return None


def errored(event: Event) -> Answer | None:
    if not (event.recoverable and event.remote):  # only Copilot Studio takes this answer
        return None
    left = event.config["retries"] + 1 - _count(event, "error")
    return retry(left, event.config["error-message"]) if left > 0 else None


def _advise(event: Event, error: str, built_in: list[dict[str, Any]]) -> Answer | None:
    import re

    for position, hint in enumerate(event.config["hints"], 1):
        if problem := table_problem(hint, HINT, "hint"):
            raise SettingError(f"hint {position}", problem)
        try:
            re.compile(hint.get("error", ""))
        except re.error as bad:
            raise SettingError(f"hint {position}", f"needs a regular expression: {bad}") from None
    if len(error) > 2 * SEARCHED:
        error = f"{error[:SEARCHED]}\n{error[-SEARCHED:]}"
    hints = event.config["hints"] + (built_in if event.config["built-in"] else [])
    for hint in hints:
        fits_tool = tool_matches(event, hint.get("tool", "*"))
        if fits_tool and re.search(hint.get("error", ""), error, re.IGNORECASE):
            retries = hint.get("retries", event.config["retries"])
            failures = _count(event, _digest(event.tool, hint["hint"]))
            if failures <= retries:
                return context(f"{hint['hint']} You may retry: this is {failures} of {retries}.")
            cause = f"{event.tool} has failed {failures} times." if retries else hint["hint"]
            return context(f"{cause} Do not retry. Tell the user what failed.")
    return None


def _count(event: Event, key: str) -> int:
    """How often this failure has now happened in a row."""
    if not event.session:  # callers without an id must not use up each other's retries
        return 1
    now = time.time()
    with Conversation(event) as counts:
        last = counts.pop(key, None)
        failures: int = last["failures"] + 1 if last and now - last["at"] < FORGET_SECONDS else 1
        counts[key] = {"failures": failures, "at": now, "call": _call(event)}
        for oldest in list(counts)[:-MAX_COUNTS]:
            del counts[oldest]
    return failures


def _call(event: Event) -> str:
    """What must succeed to reset a count. A `sleep` between two tries must not."""
    return _digest(event.tool, event.command)


def _digest(*parts: str) -> str:
    return f"{zlib.crc32(ascii(parts).encode()):08x}"

"""Gives the agent a hint after a failed call, and tells it when to stop retrying."""

from __future__ import annotations

import time
import zlib

from hookkit.state import Conversation
from hookkit.values import failed_command, tool_matches

from hookpm_runtime import Answer, Event, context, retry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORGET_SECONDS = 600
MAX_COUNTS = 50  # A conversation keeps this many failure counts.
SEARCHED_CHARACTERS = 2000  # This many characters at each end of an error are searched.

# This matches the text before an HTTP status code, such as "HTTP/1.1 " or "status code: ".
_STATUS = r"(?:\bhttp(?:/[\d.]+)?|status(?: code)?|error|^)[ :]{0,3}"
# This matches a test runner's report, whose errors describe the code under test.
TEST_REPORT = (
    r"(?m)\b[Aa]ssert(?:ion|_|[A-Z. (])|^\s{0,20}(?:FAIL(?:ED)?|--- FAIL|not ok)\b"
    r"|\b\d+ (?:failed|failing|failures?)\b|\b(?:Failures|Failed): +\d+,"
)
SIGN_IN_HINT = {"hint": "Signing in failed. Do not look for other credentials.", "retries": 0}
# These patterns are specific enough to be searched for in the output of a failed command.
SPECIFIC_HINTS: list[dict[str, Any]] = [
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
        # These are the words of git, gh, psql and ssh, and not of a log or a source file.
        "error": r"fatal: +(?:password )?authentication failed|(?:gh|401): bad credentials"
        r"|permission denied \(publickey",
        **SIGN_IN_HINT,
    },
    {
        "error": r"command not found|is not recognized as (?:an internal|the name of|a name of)",
        "hint": "That program is not on PATH. Look for the project's own copy or its setup guide.",
    },
    {
        "error": r"no space left on device",
        "hint": "The disk is full. Do not delete files that you did not create.",
        "retries": 0,
    },
    {
        "error": r"command timed out",
        "hint": "The command timed out. If it changes anything, check whether it took effect.",
    },
]
# These errors quote a path or a file's text, which may contain the words of any other hint.
FILE_HINTS: list[dict[str, Any]] = [
    {
        "tool": ["*edit", "apply_patch", "replace"],
        "error": r"no match|multiple matches|(?:string|text).{0,30}not found|expected lines",
        "hint": "Read the file again and copy the text exactly, with enough lines to be unique.",
    },
    {
        "error": r"(?:path|file) does not exist|no such file",
        "hint": "Search for the file by name instead of guessing its path.",
    },
]
# These apply only to a tool's own error, and not to the output of a command.
TOOL_ERROR_HINTS: list[dict[str, Any]] = [
    {**SIGN_IN_HINT, "error": r"authentication failed|bad credentials"},
    {
        "error": rf"unauthori[sz]ed|forbidden|(?:access|permission) denied|{_STATUS}40[13]\b",
        "hint": "Access was refused. Do not try to bypass the restriction.",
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
        "error": rf"invalid (?:argument|param|input)|validation|is required|{_STATUS}4(?:00|22)\b",
        "hint": "Correct the arguments that the error names, using the tool's schema.",
    },
]
# A remote caller's tools have unknown error texts, but their retries must be limited too.
FALLBACK_HINT = {"hint": "Check the error against the arguments that you sent."}


def failed(event: Event) -> Answer | None:
    return _advise(event, event.error)


def finished(event: Event) -> Answer | None:
    """Give a hint if a shell command failed. Otherwise reset the call's failure counts."""
    if failed_command(event):
        return _advise(event, event.result)
    if event.session:
        with Conversation(event) as counts:
            subjects = (_call_id(event), _tool_id(event)) if counts else ()
            for key in [key for key, count in counts.items() if count["call"] in subjects]:
                del counts[key]
    return None


def errored(event: Event) -> Answer | None:
    if not (event.recoverable and event.remote):  # Only Copilot Studio accepts a retry answer.
        return None
    left = event.config["retries"] + 1 - _count_failure(event, _tool_id(event), "error")
    return retry(left, event.config["error-message"]) if left > 0 else None


def _advise(event: Event, error: str) -> Answer | None:
    """Return the first matching hint, with the number of retries used."""
    import re

    if len(error) > 2 * SEARCHED_CHARACTERS:
        error = f"{error[:SEARCHED_CHARACTERS]}\n{error[-SEARCHED_CHARACTERS:]}"
    own = event.config["hints"]
    for hint in own + (_built_in_hints(event, error) if event.config["built-in"] else []):
        fits_tool = tool_matches(event, hint.get("tool", "*"))
        if fits_tool and re.search(hint.get("error", ""), error, re.IGNORECASE):
            retries = hint.get("retries", event.config["retries"])
            # A team's own limit, like a remote caller's, must hold when the arguments change.
            subject = _tool_id(event) if event.remote or hint in own else _call_id(event)
            failures = _count_failure(event, subject, hint["hint"])
            if failures <= retries:
                return context(f"{hint['hint']} You may retry (retry {failures} of {retries}).")
            cause = f"{event.tool} has failed {failures} times." if retries else hint["hint"]
            return context(f"{cause} Do not retry. Tell the user what failed.")
    return None


def _built_in_hints(event: Event, error: str) -> list[dict[str, Any]]:
    import re

    hints = [] if event.kind == "shell" else [*FILE_HINTS]
    if not re.search(TEST_REPORT, error):
        hints += SPECIFIC_HINTS if event.kind == "shell" else SPECIFIC_HINTS + TOOL_ERROR_HINTS
    return [*hints, FALLBACK_HINT] if event.remote else hints


def _count_failure(event: Event, subject: str, hint: str) -> int:
    """Record a failure, and return how many times in a row it has happened."""
    if not event.session:  # Callers without an id must not use up each other's retries.
        return 1
    now, key = time.time(), _digest(subject, hint)
    with Conversation(event) as counts:
        last = counts.pop(key, None)
        failures: int = last["failures"] + 1 if last and now - last["at"] < FORGET_SECONDS else 1
        counts[key] = {"failures": failures, "at": now, "call": subject}
        for oldest in list(counts)[:-MAX_COUNTS]:
            del counts[oldest]
    return failures


def _call_id(event: Event) -> str:
    return _digest(event.tool, event.command or ascii(sorted(event.args.items())))


def _tool_id(event: Event) -> str:
    """Each shell command counts as a tool, so that a `sleep` in between resets no count."""
    return _digest(event.tool, event.command)


def _digest(*parts: str) -> str:
    return f"{zlib.crc32(ascii(parts).encode()):08x}"

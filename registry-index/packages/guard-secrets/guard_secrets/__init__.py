"""Keeps credentials out of files, commands, tool arguments and the model's context."""

from __future__ import annotations

import os

from hookkit import masks, secrets
from hookkit.spans import Span, masked, merged, with_settings
from hookkit.values import file_text, texts, tool_matches

from hookpm_runtime import Answer, Event, ask, deny, rewrite

# A command is parsed only if it contains one of these, since it may then upload a file.
UPLOAD_WORDS = ("curl", "wget", "nc ", "ncat", "gh ", "-infile")


def check(event: Event) -> Answer | None:
    refuse = ask if event.config["mode"] == "ask" else deny
    if reason := masks.written_mask(event):
        return refuse(reason, rule="written-mask")
    if reason := _problem(event):
        return refuse(reason, rule="stored" if event.kind == "edit" else "sent")
    if reason := masks.unmasked_output(event, _usable):
        return refuse(reason, rule="unmasked-output")
    return None


def mask(event: Event) -> Answer | None:
    text = event.result
    spans = merged([*find(event, text), *masks.stripped_values(event, text, find, pieces=True)])
    return rewrite(result=masked(text, spans)) if spans else None


def prompt(event: Event) -> Answer | None:
    spans = find(event, event.prompt)
    return rewrite(prompt=masked(event.prompt, spans)) if spans else None


def find(event: Event, text: str, key: str = "") -> list[Span]:
    return with_settings(event, text, secrets.find(text, key=key))


def _usable(event: Event, text: str) -> list[Span]:
    """Leave out expired JWTs. Tests are full of them, and they are no reason to stop a command."""
    spans = find(event, text)
    if not any(kind == "jwt" for _, _, kind in spans):
        return spans
    from hookkit.credentials.jwt import has_expired

    return [(a, b, kind) for a, b, kind in spans if kind != "jwt" or not has_expired(text[a:b])]


def _problem(event: Event) -> str | None:
    """Return the reason to deny a call that stores or sends a credential, or None."""
    if tool_matches(event, event.config["allow-tools"]):
        return None
    if event.kind in ("read", "search") and not event.remote:
        return None  # Nothing is stored or sent, and searching for a leaked key is legitimate.
    return _edit_problem(event) if event.kind == "edit" else _call_problem(event)


def _edit_problem(event: Event) -> str | None:
    """Return the reason to deny an edit, or None."""
    if (spans := find(event, event.content)) and event.paths and not event.remote:
        # A value that the file has already is not leaked by another copy there.
        files = [file_text(path) for path in event.paths]
        spans = [s for s in spans if not all(event.content[s[0] : s[1]] in old for old in files)]
    if spans and not _paths_are_allowed(event):
        start, _, kind = spans[0]
        line = event.content.count("\n", 0, start) + 1
        return (
            f"Line {line} of the new text holds a credential ({kind}). Read it from an environment "
            "variable or a secret store, or write a placeholder such as YOUR_API_KEY."
        )
    return None


def _paths_are_allowed(event: Event) -> bool:
    if event.remote or not event.paths or not event.config["allow-paths"]:
        return False
    from hookkit.projects import path_matches

    root = os.path.realpath(event.root) + os.sep
    names = (os.path.realpath(path).removeprefix(root).replace(os.sep, "/") for path in event.paths)
    return all(path_matches(name, event.config["allow-paths"]) for name in names)


def _call_problem(event: Event) -> str | None:
    """Return the reason to deny a call that is not an edit, or None."""
    for key, text in texts(event.args):
        for start, end, kind in find(event, text, key):
            if not _stays_on_this_machine(event, text, text[start:end]):
                return (
                    f"This call holds a credential ({kind}). Refer to it by an environment "
                    "variable, such as $API_TOKEN, or ask the user to make the call."
                )
    lower = event.command.lower()
    return _command_problem(event) if any(word in lower for word in UPLOAD_WORDS) else None


def _stays_on_this_machine(event: Event, text: str, credential: str) -> bool:
    """Return whether a credential in the argument `text` is sent only to a loopback address."""
    from hookkit import shell

    from guard_secrets.loopback import goes_only_to_loopback, is_loopback_url

    if event.kind == "web":
        return text == event.args.get("url") and is_loopback_url(text)
    if event.kind != "shell" or text != event.command:
        return False
    try:
        return goes_only_to_loopback(credential, shell.commands(event))
    except shell.TooComplex:
        return False


def _command_problem(event: Event) -> str | None:
    """Return the reason to deny a command line because of the files it sends."""
    from hookkit import shell

    from guard_secrets.uploads import ENVIRONMENT, sent_by

    try:
        commands = shell.commands(event)
    except shell.TooComplex as limit:
        return f"guard-secrets cannot check this command: {limit}. {shell.SPLIT_IT}"
    for source in sent_by(commands):
        if source == ENVIRONMENT:
            return (
                "This would send every environment variable, including credentials. "
                "Send only the variables that are needed."
            )
        if not event.remote and (spans := find(event, file_text(source))):
            return f"This would send {source}, which holds a credential ({spans[0][2]})."
    return None

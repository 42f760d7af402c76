"""Masks a text before it is cut, parsed, logged or shown, and checks calls for a masker.

Credentials are always masked. The installed maskers add their own kinds and patterns.
"""

from __future__ import annotations

from hookkit.values import texts
from hookpm_runtime import credentials
from hookpm_runtime.masks import Span, masked, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookkit.process import Outcome
    from hookpm_runtime import Event

_COLOUR_CODE = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
# Each program in `printing.PRINTERS` has one of these in its name, or else needs a variable.
_PRINTER_WORDS = (
    *("cat", "grep", "rg", "head", "tail", "sed", "awk", "jq", "yq", "tac", "nl", "sort", "cut"),
    *("less", "more", "diff", "strings", "env", "content", "$"),
)
_GIT_WORDS = (" show", " log", " remote", " config", " blame")
_CODE_WORDS = ("open(", "read_text", "read_bytes", "readfile", "file.read", "require(")
_GIT_VERDICTS = ("--exit-code", "--check", "--no-index")  # With these, git prints and then fails.
_COMPOUND_SIGNS = (";", "&", "|", "\n", "$(", " -f", "--follow")
# A command with one of these may print parts of lines, and with one of the next, only some lines.
_CUTTER_WORDS = (
    *("cut ", "awk ", "jq ", "yq ", "tr ", "head -c", "tail -c", "--bytes"),
    *("--only-matching", "printenv ", "echo $", 'echo "$'),
)
_LINE_WORDS = ("grep", "rg ", "sed ", "head", "tail", "$")
_RANGE_ARGUMENTS = ("view_range", "offset", "limit", "start_line")
_LETTERS_AND_DIGITS = bytes(code if bytes([code]).isalnum() else 32 for code in range(256))
_STAND_IN_WORDS = ("redacted", "masked", "hidden", "filtered", "***", "xxxx", "•••")
_COPY_WORDS = ("mv ", "cp ", "move-item ", "copy-item ")
_ADVICE = (
    "A mask stands for a value that is hidden from you, and would take its place. Edit only the "
    "text around it, or use a command that reads the value from its source, such as cp, sed or a "
    "script. If you do not have a source, ask the user."
)


def mask(
    event: Event, text: str, *, key: str = "", eager: bool = False, limit: int | None = None
) -> str:
    """Return the masked text. `key` and `eager` are as in `credentials.find`.

    `limit` truncates the text. A value that crosses the limit is still masked completely.
    """
    searched = text if limit is None else text[: limit + credentials.LONGEST]
    return masked(text[:limit], _find(event, searched, key, eager))


def tail(event: Event, output: Outcome | str, lines: int, characters: int = 6000) -> str:
    """Return the last lines of a program's output, masked and without colour codes."""
    import re

    # A value that starts before the cut can only be recognised by its start.
    searched = characters + credentials.LONGEST
    if not isinstance(output, str):
        # A character takes at most four bytes in UTF-8.
        output = (output.output + output.errors)[-4 * searched :].decode(errors="replace")
    text = re.sub(_COLOUR_CODE, "", output[-4 * searched :]).rstrip()[-searched:]
    cut = max(len(text) - characters, 0)
    spans = [
        (max(start - cut, 0), end - cut, kind)
        for start, end, kind in _find(event, text)
        if end > cut
    ]
    return "\n".join(masked(text[cut:], spans).splitlines()[-max(lines, 1) :])


def written_mask(event: Event) -> str | None:
    """Return the reason to refuse a call that would add a mask to a file or send one."""
    what = None
    if any("REDACTED" in text for _, text in texts(event.args)):
        from hookkit import mask_writes

        what = mask_writes.problem(event)
    if not (what or event.remote) and _may_write_stand_in(event):
        from hookkit import stand_ins

        what = stand_ins.problem(event)
    return what and f"This call would {what}. {_ADVICE}"


def _may_write_stand_in(event: Event) -> bool:
    command = event.command.lower()
    text = event.content.lower() if event.kind == "edit" else command
    return any(word in text for word in _STAND_IN_WORDS) or any(w in command for w in _COPY_WORDS)


def stripped_values(
    event: Event, text: str, find: Callable[[Event, str], list[Span]], *, pieces: bool = False
) -> list[Span]:
    """Return where a result has values that `find` knows only from the files that the call read.

    Set `pieces` if a part of a value must be hidden too.
    """
    if event.remote or not text:
        return []
    command = event.command.lower()
    cuts = _cuts_lines(command)
    if not cuts:
        is_part = event.kind == "read" and any(key in event.args for key in _RANGE_ARGUMENTS)
        if not ((is_part or any(word in command for word in _LINE_WORDS)) and _has_code_word(text)):
            return []
    from hookkit import stripped

    return stripped.spans(event, text, find, cuts, pieces)


def _cuts_lines(command: str) -> bool:
    if any(word in command for word in (*_CUTTER_WORDS, *_CODE_WORDS)):
        return True
    if "sed " in command and any(f"s{delimiter}" in command for delimiter in "/|#:,@!%"):
        return True
    is_search = "grep " in command or "rg " in command
    options = (word for word in command.split() if word[0] == "-" and word[1:].isalpha())
    return is_search and any("o" in option for option in options)


def _has_code_word(text: str) -> bool:
    """Return whether the text has a word of eight or more letters and digits, with both."""
    words = text.encode("ascii", "replace").translate(_LETTERS_AND_DIGITS).split()
    return any(len(word) >= 8 and not (word.isalpha() or word.isdigit()) for word in words)


def unmasked_output(event: Event, find: Callable[[Event, str], list[Span]]) -> str | None:
    """Return the reason to refuse a call that may show the model what `find` would mask."""
    if event.remote or not event.unmasked_when:
        return None
    if event.kind != "read":
        command = event.command.lower()
        if not any(option in command for option in (" -p", " --patch", " -u", " -l")):
            command = command.replace(" log --oneline", "")  # That prints only subjects.
        words = (*_PRINTER_WORDS, *_CODE_WORDS, *(_GIT_WORDS if "git " in command else ()))
        if not any(word in command for word in words):
            return None
        # One program that prints files ends at once. With one file, it prints it or it fails.
        if not any(sign in command for sign in _COMPOUND_SIGNS):
            if command.startswith("git "):
                is_whole = not any(word in command for word in _GIT_VERDICTS)
            else:
                is_whole = len(command.split()) < 3
            if event.unmasked_when == "slow" or (event.unmasked_when == "failed" and is_whole):
                return None
    from hookkit import unmasked

    return unmasked.problem(event, find)


def _find(event: Event, text: str, key: str = "", eager: bool = False) -> list[Span]:
    return merged([*credentials.find(text, key=key, eager=eager), *event.find_masked(text, key)])

"""Terminal output. Results go to stdout, and warnings, errors and progress to stderr.

All text is escaped, so that a package cannot send control sequences to the terminal.
"""

import dataclasses
import json
import os
import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import typer

from hookpm.model import Problem
from hookpm.system.text import printable
from hookpm.system.urls import hide_credentials

_MIN_WRAP_WIDTH = 16  # Wrapping a narrower column would be harder to read than not wrapping it.
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def _write(text: str, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    typer.echo(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), err=err)


def _styled(text: str, colour: str | None, bold: bool = False) -> str:
    text = printable(text)
    plain = os.environ.get("NO_COLOR") or not (colour or bold)
    return text if plain else typer.style(text, fg=colour, bold=bold)


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    """Print a line, on stderr if `err` is set."""
    _write(_styled(text, colour, bold), err=err)


def say_parts(parts: Sequence[tuple[str, str | None]]) -> None:
    """Print (text, colour) pairs on one line."""
    _write("  ".join(_styled(text, colour) for text, colour in parts))


def paragraph(text: str, indent: str = "  ") -> None:
    """Print indented text, wrapped to the terminal."""
    width = min(shutil.get_terminal_size().columns, 100)
    for line in textwrap.wrap(text, width - len(indent), break_on_hyphens=False):
        say(indent + line)


def _write_labelled(label: str, colour: str, text: str) -> None:
    """Print a warning, error or hint. Credentials in URLs are masked."""
    text = printable(hide_credentials(text))
    _write(f"{_styled(f'{label}:', colour, bold=True)} {text}", err=True)


def warn(text: str) -> None:
    _write_labelled("warning", "yellow", text)


def error(message: str, hint: str) -> None:
    _write_labelled("error", "red", message)
    _write_labelled("hint", "cyan", hint)


def emit_json(**fields: Any) -> None:
    """Print the result of a `--json` command."""

    def plain(value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            return vars(value)
        return value.as_posix() if isinstance(value, Path) else dict(value)

    _write(json.dumps({"schema": 1, **fields}, indent=2, default=plain))


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns. On a terminal, the last one wraps.

    This does not use rich, because importing it would triple a command's time.
    """
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)][:-1]
    indent = sum(widths)
    last_width = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    lines = []
    for *first, last in cells:
        if _MIN_WRAP_WIDTH <= last_width < len(last):
            last = f"\n{' ' * indent}".join(textwrap.wrap(last, last_width))
        lines.append(("".join(map(str.ljust, first, widths)) + last).rstrip())
    _write("\n".join([_styled(lines[0], None, bold=True), *lines[1:]]))


def problems(found: Sequence[Problem], *, err: bool = False, limit: int | None = None) -> None:
    """Print findings. In a pipe each message stays on one line, and on a terminal it wraps.

    Of more than `limit` findings, only the most severe are printed.
    """
    if limit and len(found) > limit:
        problems(sorted(found, key=lambda p: list(_COLOURS).index(p.severity))[:limit], err=err)
        say(f"... and {count(len(found) - limit, 'more finding')}.", "yellow", err=err)
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for problem in found:
        place = printable(problem.place)
        code = f"{problem.severity}[{problem.code}]"
        heading = f"{place}: {_styled(code, _COLOURS[problem.severity], True)}"
        fits = len(place + code + problem.message) + 3 <= width
        _write(f"{heading} {printable(problem.message)}" if fits else heading, err=err)
        details = [problem.remedy] if fits else [problem.message, problem.remedy]
        for text in details:
            for line in textwrap.wrap(text, width - 2, break_on_hyphens=False):
                say(f"  {line}", err=err)


def count(number: int, noun: str) -> str:
    """Return a number and a noun, such as "1 file" or "2 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def byte_size(size: int) -> str:
    """Return a size in bytes, KiB or MiB."""
    if size >= 2**20:
        return f"{size / 2**20:,.1f} MiB"
    return f"{size / 2**10:,.0f} KiB" if size >= 2**10 else count(size, "byte")


def package_size(files: int, size: int) -> str:
    return f"{count(files, 'file')}, {byte_size(size)}"


def brief(items: Sequence[str], limit: int = 5) -> str:
    """Return the first few items, and the number of the others."""
    rest = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return ", ".join([*items[:limit], *rest])


def diff(lines: Sequence[str], *, err: bool = False) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    runs = groupby(lines, lambda line: colours.get(line[:1]))
    if lines:
        _write("\n".join(_styled("\n".join(run), colour) for colour, run in runs), err=err)


@contextmanager
def progress(label: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that sets the current activity. It is shown only if the work is slow."""
    done = threading.Event()
    activity = label
    shown = ""

    def report(text: str) -> None:
        nonlocal activity
        activity = text

    def show() -> None:
        nonlocal shown
        terminal = sys.stderr.isatty()
        while not done.wait(0.2 if terminal and shown else 0.8):
            if activity != shown:
                shown = activity
                line = printable(hide_credentials(shown)) + "..."
                width = shutil.get_terminal_size().columns - 1
                sys.stderr.write(f"\r\x1b[K{line[:width]}" if terminal else f"{line}\n")
                sys.stderr.flush()
        if shown and terminal:
            sys.stderr.write("\r\x1b[K")

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        done.set()
        thread.join()

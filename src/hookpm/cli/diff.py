"""The `diff` command."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import options, output
from hookpm.model import Source
from hookpm.system.text import printable

if TYPE_CHECKING:
    from hookpm.diagnose.package_changes import PackageChange, SettingChange

MAX_MARKDOWN_BYTES = 900_000  # GitHub drops a job summary that is over 1 MiB.
_MIN_BLOCK_BYTES = 300  # This holds an empty code block, with the longest name and the note below.
_CUT_SHORT = "**This is cut short.** Run `hookpm diff` to see it all."


def diff(
    revision: Annotated[
        str, typer.Argument(metavar="[REV]", help="The git revision to compare with.")
    ] = "HEAD",
    stat: Annotated[bool, typer.Option("--stat", help="Leave out the code.")] = False,
    markdown: Annotated[
        bool,
        typer.Option("--markdown", help="Print Markdown, for a job summary or a pull request."),
    ] = False,
    max_bytes: Annotated[
        int, typer.Option(metavar="N", min=1000, help="Cut the Markdown to this size.")
    ] = MAX_MARKDOWN_BYTES,
    as_json: options.Json = False,
) -> None:
    """Show how the packages, their code and their settings have changed since a git revision.

    \b
    Examples:
    hookpm diff
    hookpm diff --stat HEAD
    """
    from hookpm.diagnose import package_changes

    changes, settings = package_changes.since(options.scope(False, False), revision)
    summaries = [_summary(change) for change in changes]
    if settings:
        summaries.insert(0, ["Changed settings in hookpm.toml", *map(_setting, settings)])
    if as_json:
        output.emit_json(packages=changes, settings=settings)
    elif not summaries:
        output.say("No package or setting has changed.")
    elif markdown:
        output.say("\n\n".join(_markdown(summaries, [] if stat else changes, max_bytes)))
    else:
        for heading, *facts in summaries:
            output.say(heading, bold=True)
            output.say("".join(f"  {fact}\n" for fact in facts))
        for change in changes:
            if change.diff and not stat:
                output.diff(change.diff.split("\n"))


def _summary(change: "PackageChange") -> list[str]:
    """Return a heading, then one line for each fact."""
    versions = " -> ".join(dict.fromkeys(filter(None, (change.previous, change.version))))
    verb = "Removed" if not change.version else "Updated" if change.previous else "Added"
    sources = dict.fromkeys(map(_origin, filter(None, (change.previous_source, change.source))))
    lines = [f"{verb} {change.name} {versions}", f"Source: {' -> '.join(sources)}"]
    lines += [f"New hook: {hook}" for hook in change.hooks_added]
    lines += [f"Removed hook: {hook}" for hook in change.hooks_removed]
    lines += [f"Now sets: {line}" for line in change.presets_added]
    lines += [f"No longer sets: {line}" for line in change.presets_removed]
    if change.version:
        facts = {
            "New capabilities": change.capabilities_added,
            "Removed capabilities": change.capabilities_removed,
            "Size": [output.package_size(change.files, change.bytes)],
        }
        lines += [f"{label}: {'; '.join(items)}" for label, items in facts.items() if items]
    return lines


def _setting(change: "SettingChange") -> str:
    old, new = (
        "(not set)" if value is None else json.dumps(value, ensure_ascii=False, default=str)
        for value in (change.previous, change.value)
    )
    return f"{change.key}: {old} -> {new}"


def _origin(source: Source) -> str:
    """A registry's name can stay the same while its location changes."""
    location = (source.index or source.git) if source.registry else None
    commit = f" at {source.commit[:12]}" if source.commit else ""
    return f"{source} ({location}){commit}" if location else f"{source}{commit}"


def _markdown(
    summaries: list[list[str]], changes: Sequence["PackageChange"], limit: int
) -> Iterator[str]:
    """Yield the blocks of the page. With a blank line after each, they fit in `limit` bytes."""
    summary = "\n\n".join("\n  ".join(lines) for lines in summaries)
    block = _code_block("## Changes to hook packages\n\n{}", summary, "text", limit // 2)
    yield block
    with_diff = [change for change in changes if change.diff]
    left = limit - _size(block) - _size(_CUT_SHORT)
    shown = with_diff[: left // _MIN_BLOCK_BYTES]
    for number, change in enumerate(shown):
        frame = f"<details><summary>Code of {change.name}</summary>\n\n{{}}\n\n</details>"
        # Each package gets its share, so that a large one cannot push another out of the summary.
        block = _code_block(frame, change.diff, "diff", left // (len(shown) - number))
        left -= _size(block)
        yield block
    if len(shown) < len(with_diff):
        yield _CUT_SHORT


def _code_block(frame: str, text: str, language: str, limit: int) -> str:
    """Return the frame with the text in it, in a fence that the text cannot end."""
    data = printable(text).encode()
    kept = min(len(data), limit)
    while True:
        text = data[:kept].decode(errors="ignore")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        note = f"\n\n{_CUT_SHORT}" if kept < len(data) else ""
        block = frame.format(f"{fence}{language}\n{text}\n{fence}{note}")
        if (excess := _size(block) - limit) <= 0:
            return block
        # Cutting a run of backticks also shortens both fences.
        kept -= max(excess // 3, 1)


def _size(block: str) -> int:
    return len(block.encode()) + len("\n\n")

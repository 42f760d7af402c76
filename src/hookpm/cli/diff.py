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


def diff(
    revision: Annotated[
        str, typer.Argument(metavar="[REV]", help="The git revision to compare with.")
    ] = "HEAD",
    stat: Annotated[bool, typer.Option("--stat", help="Leave out the code.")] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a CI job summary.")
    ] = False,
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
        output.say("\n\n".join(_markdown(summaries, [] if stat else changes)))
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


def _markdown(summaries: list[list[str]], changes: Sequence["PackageChange"]) -> Iterator[str]:
    summary = "\n\n".join("\n  ".join(lines) for lines in summaries)
    block = _code_block(summary, "text", MAX_MARKDOWN_BYTES // 2)
    yield f"## Changes to hook packages\n\n{block}"
    with_diff = [change for change in changes if change.diff]
    left = MAX_MARKDOWN_BYTES - len(block.encode())
    for number, change in enumerate(with_diff):
        # Each package gets its share, so that a large one cannot push another out of the summary.
        block = _code_block(change.diff, "diff", left // (len(with_diff) - number))
        left -= len(block.encode())
        yield f"<details><summary>Code of {change.name}</summary>\n\n{block}\n\n</details>"


def _code_block(text: str, language: str, limit: int) -> str:
    """The fence is longer than any in the text, so that a package cannot end the block."""
    data = printable(text).encode()
    text = data[: max(limit, 0)].decode(errors="ignore")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    note = (
        "\n\n**This is cut short.** Run `hookpm diff` to see it all." if len(data) > limit else ""
    )
    return f"{fence}{language}\n{text}\n{fence}{note}"

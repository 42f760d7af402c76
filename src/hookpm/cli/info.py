"""`hookpm info`."""

import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from hookpm.cli import listings, options, output, package_files
from hookpm.errors import HookpmError
from hookpm.model import COMMUNITY
from hookpm.system.text import literal, printable

if TYPE_CHECKING:
    from hookpm.catalogue.details import Details
    from hookpm.catalogue.info import Info

MAX_VERSIONS = 10
MAX_LISTED = 8  # scripts, and lint findings
MAX_HOOKS = 12  # A foreign package with more has one line for each, without its command.
MAX_README_LINES = 20  # A foreign package's README is about the whole plugin, not its hooks.


def info(
    name: Annotated[
        str, typer.Argument(help="A name, name@version, registry/name, git URL or folder.")
    ],
    file: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Print this file of the package, or list this folder."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Show every command and finding, and the whole README.")
    ] = False,
    readme: Annotated[bool, typer.Option(help="Show the README.")] = True,
    offline: options.Offline = False,
    as_json: options.Json = False,
) -> None:
    """Show what a package does and exactly what it runs, without installing it.

    \b
    Examples:
    hookpm info guard-dangerous
    hookpm info guard-limits --file guard_limits.py
    """
    from hookpm.catalogue.info import info as look_up

    try:
        with listings.open_catalogue(offline) as catalogue:
            found = look_up(catalogue, name)
    except HookpmError as error:
        if file is not None or as_json or not _print_record(name):
            raise
        output.warn(f"Could not fetch its hooks and files. {error.message} {error.hint}")
        return
    if file is not None:
        package_files.show(found, name, file, as_json)
    elif as_json:
        _print_json(found)
    else:
        _print_summary(found)
        is_brief = not full and found.details.package.layout != "hookpm"
        _print_hooks_and_config(found.details, is_brief)
        if readme and found.details.readme:
            output.say("\nREADME", bold=True)
            lines = found.details.readme.split("\n")
            _print_markdown("\n".join(lines[: MAX_README_LINES if is_brief else None]))
            if is_brief and (hidden := len(lines[MAX_README_LINES:])):
                output.say(f"... and {hidden:,} more lines (--full shows all).", "yellow")
        if problems := found.details.problems:
            output.say("\nLint findings", bold=True)
            output.problems(problems, limit=MAX_LISTED if is_brief else None)
        if found.install:
            output.say(f"\nInstall: {found.install}", "green")


def _print_record(spec: str) -> bool:
    """Show what the community directory says of a package. Return whether it has a record."""
    from hookpm.sources import community

    registry, _, name = spec.partition("/")
    record = community.records().get(name) if registry == COMMUNITY else None
    if record is None:
        return False
    output.say(f"{name} {record.release(name).version}", "cyan", bold=True)
    output.say(listings.wrapped(record.description) + "\n")
    _print_facts(
        [
            ("Source", [COMMUNITY, record.git]),
            ("Folder", [record.subdirectory]),
            ("Commit", [record.commit]),
            ("Licence", [record.license]),
            ("Seen", [record.seen]),
            ("Tags", record.tags),
            ("Events", record.events),
            ("Runs on", [*record.hosts, *(f"{h} (with limits)" for h in record.limited_hosts)]),
        ]
    )
    return True


def _print_json(found: "Info") -> None:
    from hookpm.packages import powers

    details = found.details
    output.emit_json(
        **{**vars(details.package), "version": details.release.version},
        source={key: value for key, value in vars(details.release.source).items() if value},
        versions=[
            {key: getattr(r, key) for key in ("version", "published", "yanked", "yank_reason")}
            for r in details.releases
        ],
        installed=found.installed,
        events=powers.events(details.package),
        powers=details.powers,
        hosts={host: support.limits for host, support in details.hosts.items()},
        caveats=details.caveats,
        problems=details.problems,
        scripts=details.scripts,
        files=list(details.tree),
        bytes=details.total_bytes,
        ignored=details.ignored,
        readme=details.readme,
    )


def _print_summary(found: "Info") -> None:
    from hookpm.packages import powers
    from hookpm.sources import community

    details = found.details
    package, source = details.package, details.release.source
    record = community.record_of(details.release)
    output.say(f"{package.name} {details.release.version}", "cyan", bold=True)
    if package.description:
        output.say(listings.wrapped(package.description))
    output.say()
    versions = [f"{r.version} ({r.yank_note})" if r.yanked else r.version for r in details.releases]
    supported_hosts = [
        f"{host} ({support.summary})" if support.limits else host
        for host, support in details.hosts.items()
        if support.running
    ]
    facts: list[tuple[str, Sequence[str | None]]] = [
        ("Scripts", [output.brief(details.scripts, MAX_LISTED)]),
        ("Source", [source.registry, source.index or source.git or source.path]),
        ("Folder", [source.subdirectory]),
        ("Commit", [source.commit]),
        ("Installed", [f"{version} ({scope})" for scope, version in found.installed.items()]),
        ("Versions", [output.brief(versions, MAX_VERSIONS)]),
        ("Licence", [package.license or (record.license if record else None)]),
        ("Seen", [record.seen if record else None]),
        ("Tags", package.tags),
        ("Events", powers.events(package)),
        ("Capabilities", details.powers),
        ("Requires", package.requires),
        ("Depends on", [f"{name} {wanted}" for name, wanted in package.dependencies.items()]),
        ("Runs on", [*supported_hosts, "hookpm serve" if package.remote else None]),
        *(
            (f"On {host}", [_join_limits(support.limits)])
            for host, support in details.hosts.items()
        ),
        *(("Note", [caveat]) for caveat in details.caveats),
        ("Not installed", package.left_out),
        ("Size", [output.package_size(len(details.tree), details.total_bytes)]),
        ("Files", [package_files.overview(details.tree)]),
        ("", ["To read a file or list a folder, add --file PATH."]),
        ("Ignored by git", [output.brief(details.ignored)]),
    ]
    _print_facts(facts)


def _print_facts(facts: Sequence[tuple[str, Sequence[str | None]]]) -> None:
    for label, values in facts:
        if text := ", ".join(filter(None, values)):
            output.say(listings.wrapped(text, label.ljust(15)))


def _join_limits(limits: Sequence[str]) -> str:
    """Say each limit once, after the ids of the hooks that have it."""
    ids: dict[str, list[str]] = {}
    for hook_id, _, limit in (text.partition(": ") for text in limits):
        ids.setdefault(limit, []).append(hook_id)
    return " ".join(f"{output.brief(hooks)}: {limit}" for limit, hooks in ids.items())


def _print_hooks_and_config(details: "Details", is_brief: bool) -> None:
    from hookpm.catalogue.details import actions, trigger
    from hookpm.packages import presets
    from hookpm.packages.settings import describe

    hides_commands = is_brief and len(details.package.hooks) > MAX_HOOKS
    if details.package.hooks:
        output.say("\nHooks" + (" (--full shows their commands)" * hides_commands), bold=True)
    for hook in details.package.hooks:
        output.say_parts([(f"  {hook.id}", "cyan"), (trigger(hook), None)])
        # A command is never wrapped or cut, so that the user sees exactly what runs.
        for kind, text in () if hides_commands else actions(hook):
            output.say(f"    {kind}: " + text.replace("\n", "\n      "))
    if details.package.presets:
        output.say("\nSets", bold=True)
    for line in presets.describe(details.package):
        output.say(f"  {line}")
    if details.package.config:
        output.say("\nConfig", bold=True)
    for key, option in details.package.config.items():
        output.say(listings.wrapped(f"{key} = {literal(option.default)}", "  "), "cyan")
        for line in describe(option):
            output.say(listings.wrapped(line, "    "))


def _print_markdown(text: str) -> None:
    if not sys.stdout.isatty():
        output.say(textwrap.indent(text, "  "))
        return
    from markdown_it import MarkdownIt
    from rich.console import Console
    from rich.markdown import Markdown
    from rich.padding import Padding
    from rich.theme import Theme

    from hookpm.catalogue.details import MARKDOWN

    document = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    # The README is parsed here because rich's parser drops raw HTML. Parsing turns &#27; and %1b
    # into control characters, so the text is escaped again afterwards.
    document.parsed = MarkdownIt("js-default", MARKDOWN).parse(printable(text))
    children = [child for token in document.parsed for child in token.children or ()]
    for child in children:
        if child.type == "image":  # rich would move an image, and cut off the line that it was in.
            child.type, child.tag, child.children = "text", "", None
        child.content = printable(child.content)
    console = Console(width=listings.width(), theme=Theme({"markdown.code": "cyan"}))
    console.print(Padding(document, (0, 0, 0, 2)))

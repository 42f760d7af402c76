"""Build a package from a foreign declaration: convert its hooks, and give them ids and config."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hookpm.errors import HookpmError
from hookpm.hosts import hook_file
from hookpm.model import Hook, Option, Package, Tree
from hookpm.packages import trees
from hookpm.packages.foreign import entries, formats, other_hosts
from hookpm.packages.foreign.entries import Converted
from hookpm.packages.foreign.layouts import Declaration, HookSource
from hookpm.packages.foreign.resolver import CopiedScriptResolver, ForeignResolver, suffixes
from hookpm.packages.versions import parse_version, slug
from hookpm.shell.resolver import PathResolver
from hookpm.shell.rewriter import Unresolved

# Every hookpm command reads the installed packages again, so their size is limited.
MAX_HOOKS = 1000
MAX_TEXT = 1_000_000  # characters, of all hooks together
# Copilot starts a plugin's commands in the plugin's folder, and APM takes `./x` from the package.
_PACKAGE_PREFIXES = {"copilot-plugin": "", "apm": "./"}
# In these layouts, the author expects users to copy the scripts, and to adjust the paths.
_COPIED_LAYOUTS = ("settings", "snippet")
_PLAIN_VERSION = re.compile(r"(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8}))*")  # such as 1.20.3
_MISSING_SCRIPT_HINT = "Add that file or fix the path, or tell the package's author."
# The hooks in a repository's own .github/hooks often run scripts from its other folders.
_OUTSIDE_FOLDER_HINT = (
    "The package is only the folder that holds hooks.json. If the script is elsewhere in that "
    "repository, name the repository or the hook file. Otherwise, add the script or fix its path."
)


class _MissingScript(HookpmError):
    def __init__(self, file: str, key: str, script: str, hint: str) -> None:
        message = f"{file}: a hook on {key} runs {script}, which is not in the package."
        super().__init__(message, hint)
        self.script = script


def assemble(declaration: Declaration, tree: Tree, name: str, origin: str) -> Package:
    """Return the package. A hook that hookpm cannot run is listed in its `left_out`."""
    converted: list[Converted] = []
    left_out = list(declaration.left_out)
    size = 0
    hint = _OUTSIDE_FOLDER_HINT if declaration.layout == "copilot-hooks" else _MISSING_SCRIPT_HINT
    for source in declaration.sources:
        file = f"{origin}/{source.file}"
        parsed, host = _parse(source, tree, file)
        if parsed.disabled:
            left_out.append(f"{source.file} (it sets disableAllHooks)")
            continue
        if len(converted) + len(parsed.entries) > MAX_HOOKS:
            raise HookpmError(f"{origin} has more than {MAX_HOOKS:,} hooks.", "Split the package.")
        size += sum(len(str(entry.raw)) for entry in parsed.entries)
        if size > MAX_TEXT:
            message = f"The hooks of {origin} have more than {MAX_TEXT:,} characters."
            raise HookpmError(message, "Move long commands into scripts.")

        prefix = None if source.for_claude else _PACKAGE_PREFIXES.get(declaration.layout)
        is_copied = declaration.layout in _COPIED_LAYOUTS
        resolver = (CopiedScriptResolver if is_copied else ForeignResolver)(
            tree, posixpath.dirname(source.file), package_prefix=prefix
        )
        for entry in parsed.entries:
            if is_copied and formats.is_hookpms(entry):
                continue
            claude = _is_written_for_claude(entry, source, declaration)
            try:
                item = convert(entry, resolver, file, claude=claude, hint=hint, host=host)
                if is_copied and (word := formats.placeholder_in(item.hook.action)):
                    raise entries.Unsupported(f"the author's installer has to fill in {word}")
            except entries.Unsupported as reason:
                left_out.append(f"a hook on {entry.key} ({reason})")
            except _MissingScript as missing:
                # A project's hook may run something that each of its developers has to build.
                if not (is_copied or (host and source.hosts)):
                    raise
                left_out.append(f"a hook on {entry.key} ({missing.script} is not in the package)")
            else:
                converted.append(item._replace(hook=replace(item.hook, hosts=source.hosts)))

    hooks = assign_ids(converted)
    return Package(
        name=slug(declaration.name) or slug(name),
        version=_normal_version(declaration.version),
        description=declaration.description,
        license=declaration.license,
        tags=declaration.tags,
        requires=required_programs(converted),
        config={**declaration.config, **_config_from_env(hooks)},
        hooks=hooks,
        layout=declaration.layout,
        left_out=tuple(left_out),
    )


def _parse(source: HookSource, tree: Tree, file: str) -> tuple[hook_file.HookFile, str]:
    parsed, host = formats.parse(source, tree[source.file].data, file)
    # "stray-json" is a data file among the hook files, which is not an error in a package.
    if parsed.rejection and parsed.rejection_fault and parsed.rejection.code != "stray-json":
        cause = parsed.rejection_fault.message
        raise HookpmError(f"{parsed.rejection.place}: {cause}.", parsed.rejection.remedy)
    return parsed, host


def _is_written_for_claude(
    entry: hook_file.Entry, source: HookSource, declaration: Declaration
) -> bool:
    if entries.is_claude_only(entry):
        return True
    has_claudes_form = entry.group is not None and entry.key[:1].isupper()
    return has_claudes_form and (source.for_claude or declaration.layout != "copilot-plugin")


def convert(
    entry: hook_file.Entry,
    resolver: PathResolver,
    file: str,
    *,
    claude: bool,
    hint: str = _MISSING_SCRIPT_HINT,
    host: str = "",
) -> Converted:
    """Convert one entry, and report a fault in its command as an error in `file`.

    `hint` is the advice to give if a script is not in the package. `host` is the one that the
    entry was written for, if that is known.
    """
    try:
        if host in formats.OTHER_HOSTS:
            return other_hosts.convert(entry, resolver, host)
        return entries.convert(entry, resolver, claude=claude)
    except Unresolved as script:
        # The path may start with a variable, or with the folder that the author installs it in.
        for path in suffixes(str(script)):
            if ignored := trees.ignored_as(resolver.tree, path):
                message = f"{file}: a hook on {entry.key} runs {script}, but git ignores {ignored}."
                raise HookpmError(message, trees.UNIGNORE_HINT) from None
        raise _MissingScript(file, entry.key, str(script), hint) from None
    except ValueError as limit:
        raise HookpmError(
            f"{file}: the command of a hook on {entry.key} {limit}.", "Move it into a script."
        ) from None


def _normal_version(text: str) -> str | None:
    if _PLAIN_VERSION.fullmatch(text):  # This saves the slow import of `packaging`.
        return text
    version = parse_version(text) if text else None
    return str(version) if version else None


def assign_ids(converted: Sequence[Converted]) -> tuple[Hook, ...]:
    """Return the hooks, each with the first of its candidate ids that no other hook could have.

    A hook with no such candidate takes its last one, followed by a number if that is taken.
    """
    candidates = [_candidate_ids(item) for item in converted]
    uses = Counter(candidate for own in candidates for candidate in set(own))
    hooks: dict[str, Hook] = {}
    for item, own in zip(converted, candidates, strict=True):
        unique = [candidate for candidate in own if uses[candidate] == 1]
        stem = unique[0] if unique else own[-1]
        hook_id, number = stem, 1
        while hook_id in hooks:
            number += 1
            hook_id = f"{stem}-{number}"
        hooks[hook_id] = replace(item.hook, id=hook_id)
    return tuple(hooks.values())


def _candidate_ids(converted: Converted) -> list[str]:
    """Return the script's name, the event, both together, and both with the matcher."""
    hook, subject = converted.hook, slug(converted.subject)
    event = re.sub(r"(?=[A-Z])", "-", hook.event).lower()
    candidates = [subject, event, f"{subject}-{event}"] if subject else [event]
    if hook.matcher:
        candidates.append(slug(f"{candidates[-1]}-{hook.matcher}"))
    if not hook.is_for("copilot"):
        return [f"{candidate}-{hook.hosts[0]}" for candidate in candidates]
    return candidates


def required_programs(converted: Sequence[Converted]) -> tuple[str, ...]:
    return tuple(sorted({program for item in converted for program in item.requires}))


def _config_from_env(hooks: Sequence[Hook]) -> dict[str, Option]:
    """Return a config key for each variable in the hooks' `env`.

    A variable to which hooks give different values tells those hooks apart, so it stays fixed.
    """
    values: dict[str, set[str]] = {}
    for hook in hooks:
        for name, value in hook.env.items():
            values.setdefault(name, set()).add(value)
    return {
        name: Option(given.pop(), f"The value of ${name}.", env=name)
        for name, given in values.items()
        if len(given) == 1 and not name.startswith("_")
    }

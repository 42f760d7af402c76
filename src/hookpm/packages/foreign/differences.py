"""Say how a package's hooks will act differently from a native install, by searching their code."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookpm.hosts.copilot import generate
from hookpm.hosts.table import HOSTS
from hookpm.model import Hook, Package, Tree
from hookpm.packages import running
from hookpm.packages.foreign import layouts, readers
from hookpm.packages.versions import slug
from hookpm.system.text import first_few
from hookpm_runtime.events import DENYING_EVENTS

# What to look for in a hook's code.
_SIGNS = {
    "decides": "[dD]ecision|behavior",
    "allows": r"""["'](?:allow|approve)\\?["']""",
    "halts": r"""continue\\?["']?\]? *[:=] *[fF]alse""",
    "tells": "additionalContext|systemMessage",
    "env-file": "CLAUDE_ENV_FILE",
    "transcript": "transcript_path",
    "mcp": "mcp__",
}
# The file of each skill, command and agent, with the name by which the model calls it.
_PART = re.compile(
    r"(?:(?:.+/)?(skill)s/([^/]+)/SKILL|(command|agent)s/(?:.+/)?([^/]+?)(?:\.agent)?)\.md"
)
_IN_PROJECT = re.compile(r'(?:PROJECT_DIR\}?|HOME\}?|~)"?/(\.\w+/hooks[\w./-]*)')
# What stands between the parts of a path in `join(a, "b", "c")` or `a / "b" / "c"`, or on Windows.
_SEPARATOR = re.compile(r"""["']\s*+[,/+]\s*+["']/?|\\+""")
# Where the hosts install plugins. A plugin's data folder is not its code.
_INSTALLED = re.compile(
    r"\.(?:claude|copilot|codex|gemini|cursor)/(?:extensions|(?:installed-)?plugins)/(?!data/)"
    r"[\w./*@-]+"
)
_MAX_NAMED = 3


class Part(NamedTuple):
    kind: str
    name: str


def differences(
    package: Package, tree: Tree, hosts: Sequence[str], *, may_approve: bool = False
) -> list[str]:
    """Return a sentence or two for each difference on these hosts, beyond the hosts' own limits."""
    ids_by_note: dict[str, list[str]] = {}
    scripts, parts = running.Scripts(tree), _parts(tree) if package.left_out else []

    @functools.cache
    def search(code: str) -> list[str]:
        """Return the signs that the code has, and the left-out parts that it refers to."""
        called = (p for p in parts if p.name in code and _calls(code, package.name, p))
        return [
            *(sign for sign, pattern in _SIGNS.items() if re.search(pattern, code)),
            *(f"the {part.kind} {part.name}" for part in called),
        ]

    misplaced = functools.cache(
        lambda code: [*_own_install_folders(code, package, tree), *_misplaced_files(code, tree)]
    )
    for hook in package.hooks:
        own = [name for name in hosts if hook.is_for(name) and not HOSTS[name].obstacle(hook)]
        if not own or hook.handler:
            continue
        texts = [f"{hook.matcher} {hook.action}", *map(scripts.code, scripts.of(hook))]
        signs = {sign for text in texts for sign in search(text)}
        notes = [*_left_out_parts(hook, signs, package), *_lost_answers(hook, signs, own)]
        notes += [note for code in texts[1:] for note in misplaced(code)][:1]
        if hook.event in DENYING_EVENTS and not hook.background and {"decides", "allows"} <= signs:
            notes += _approval(hook, package.name, own, may_approve)
        for note in notes:
            ids_by_note.setdefault(note, []).append(hook.id)
    return [f"{first_few(ids, _MAX_NAMED)}: {note}" for note, ids in ids_by_note.items()]


def _approval(hook: Hook, name: str, hosts: Sequence[str], may_approve: bool) -> Iterator[str]:
    """Only an entry that Copilot runs itself is out of the runtime's reach."""
    able = [host for host in hosts if hook.event in HOSTS[host].dialect.approval_events]
    is_native = not generate.needs_runtime(hook)
    passed = [host for host in able if may_approve or (host == "copilot" and is_native)]
    if passed:
        yield f"may answer `allow`, which skips your permission prompt on {_titles(passed)}."
    if dropped := [host for host in able if host not in passed]:
        yield (
            f"may answer `allow`, which hookpm drops on {_titles(dropped)}, so you are still "
            f"asked. To pass it on, set may-approve = true for {name} in hookpm.toml, and "
            "install again."
        )
    if unable := [host for host in hosts if host not in able]:
        yield f"may answer `allow`, which has no effect on {_titles(unable)}."


def _lost_answers(hook: Hook, signs: set[str], hosts: Sequence[str]) -> Iterator[str]:
    if not (hook.translate and hook.dialect == "claude") or hook.claude_entry:
        return
    others = [host for host in hosts if host != "claude"]
    if "halts" in signs and not hook.background:
        if hook.event == "preToolUse":
            yield "may answer `continue: false`, for which hookpm also denies the call."
        if unable := [host for host in hosts if not HOSTS[host].dialect.can_halt]:
            yield f"may answer `continue: false`, which cannot end the turn on {_titles(unable)}."
    if hook.wakes and "claude" in hosts:
        yield "its message waits for the agent's next turn, and does not wake an idle agent."
    if not others:
        return
    if hook.wakes or (hook.background and "tells" in signs):
        yield f"runs in the background, so its answer is lost on {_titles(others)}."
    if "env-file" in signs:
        yield (
            f"uses CLAUDE_ENV_FILE, which {_titles(others)} cannot provide. The variables that it "
            "sets reach the agent's commands only on Claude Code."
        )
    if "transcript" in signs:
        yield f"may read Claude Code's transcript, which has another format on {_titles(others)}."


def _misplaced_files(code: str, tree: Tree) -> Iterator[str]:
    """A script from a project's settings may expect its neighbours where its author had them."""
    for path in dict.fromkeys(_IN_PROJECT.findall(code)):
        if any(f"{file}/".startswith(f"{path.rstrip('/')}/") for file in tree):
            yield (
                f"looks for {path} in your project or home folder, where hookpm does not put it, "
                "so the hook may fail or do nothing. Copy it there from the package's source."
            )


def _own_install_folders(code: str, package: Package, tree: Tree) -> Iterator[str]:
    """A plugin's script may load its other files from where its host would have installed them."""
    if "extensions" not in code and "plugins" not in code:
        return
    for path in _INSTALLED.findall(_SEPARATOR.sub("/", code)):
        declared = readers.read_declaration(tree, "")  # The user may have renamed the package.
        names = (package.name, slug(declared.name) if declared else package.name)
        parts = path.split("/")
        if ends := [n for n, part in enumerate(parts) if n > 1 and slug(part) in names]:
            yield (
                f"looks for its files in ~/{'/'.join(parts[: ends[0] + 1])}, where only the host's "
                "own installer puts them. Without them, the hook may fail or let everything "
                "through. Use that installer instead."
            )


def _parts(tree: Tree) -> list[Part]:
    matches = filter(None, map(_PART.fullmatch, layouts.published_paths(tree)))
    return list({Part(match[1] or match[3], match[2] or match[4]) for match in matches})


def _left_out_parts(hook: Hook, signs: set[str], package: Package) -> Iterator[str]:
    needed = sorted(signs - _SIGNS.keys())
    uses_mcp = hook.claude_entry.get("type") == "mcp_tool" or "mcp" in signs
    if uses_mcp and "MCP servers" in package.left_out:
        needed.append("the plugin's MCP server")
    if needed:
        yield (
            f"refers to {first_few(needed, _MAX_NAMED)}, which hookpm does not install, so the "
            "hook may mislead the agent or do nothing. To get the whole plugin, install it with "
            "the host's own `/plugin install` instead."
        )


def _calls(code: str, plugin: str, part: Part) -> bool:
    """Return whether the code names a part as one: `plugin:plan`, `/plan` or `the plan skill`."""
    kind, name = part.kind, rf"{re.escape(part.name)}(?![\w-])"
    forms = (
        rf"{re.escape(plugin)}:{name}",
        rf"""[\s"'`(]/{name}(?![/.]\w)""",
        rf"""\b{kind}s?[ /`'"]+{name}""",
        rf"""(?<![\w-]){name}[`'"]* (?:sub)?{kind}\b""",
    )
    lines = "\n".join(line for line in code.split("\n") if part.name in line)
    return bool(re.search("|".join(forms), lines))


def _titles(hosts: Sequence[str]) -> str:
    return " and ".join(HOSTS[name].title for name in hosts).replace(" and ", ", ", len(hosts) - 2)

"""Find the repository hooks that a host misses because of where it was started."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hookpm.discovery.inventory import DiscoveredHook, Inventory
from hookpm.errors import Hint
from hookpm.hosts.base import FORWARDED_EVENTS, Host
from hookpm.hosts.environment import Environment
from hookpm.model import Problem
from hookpm.project import trust
from hookpm.system import git
from hookpm.system.text import first_few
from hookpm_runtime import worktrees

_MAX_NAMED = 5


def problems(env: Environment, host: Host) -> Iterator[Problem]:
    """Yield a warning for each case that applies here, and a note for one that could."""
    if not host.can_forward:
        return
    yield from _worktree_problems(env, host)
    yield from _submodule_problems(env, host)
    for root in (env.root, *_superprojects(env.root)):
        if place := _missed_place(host, root):
            yield from _missed_hooks(env, host, root, place if root == env.root else "submodule")


def install_hints(root: Path, hosts: Sequence[Host]) -> Iterator[str]:
    env = Environment(root)
    places = {
        place: None
        for host in hosts
        if (place := _missed_place(host, root)) and not trust.is_trusted(env, host, root)
    }
    if places:
        text = f"To have the hooks run when an agent starts in a {' or '.join(places)}, run"
        yield Hint(text, "trust").render("repository")


def _missed_place(host: Host, root: Path) -> str:
    """Return the kind of folder in the checkout from which the host would miss its hooks."""
    if not host.can_forward:
        return ""
    if not host.loads_from_subfolder:
        return "subfolder"
    return "submodule" if (root / ".gitmodules").is_file() else ""


def _superprojects(root: Path) -> Iterator[Path]:
    parent = git.find_root(root.parent) if root.parent != root else None
    if parent and (parent / ".gitmodules").is_file() and not worktrees.main_checkout(str(root)):
        yield parent
        yield from _superprojects(parent)


def _missed_hooks(env: Environment, host: Host, root: Path, place: str) -> Iterator[Problem]:
    is_missed, is_trusted = trust.is_missed(env, host, root), trust.is_trusted(env, host, root)
    # The user's entries stop at the nearest checkout that has packages.
    is_reachable = trust.nearest_checkout(env.cwd) == root
    found: dict[tuple[Path, str], list[str]] = {}
    for hook in _own_hooks(Environment(root), host):
        path = hook.registration.source.path
        if path.name in host.loaded_from_any_folder and root == env.root:
            continue
        if not (is_reachable and _can_be_forwarded(hook, host)):
            remedy = f"Start {host.title} in {root}. `hookpm trust` does not cover such hooks."
        elif not is_trusted:
            remedy = Hint(f"Start {host.title} in {root}, or run", "trust").render("repository")
        else:
            continue
        found.setdefault((path, remedy), []).append(hook.id or f"the hook on line {hook.line or 1}")
    for (path, remedy), names in found.items():
        missed = first_few(names, _MAX_NAMED)
        message = f"When started in a {place}, {host.title} does not run {missed}."
        yield Problem("warning" if is_missed else "note", place, env.label(path), message, remedy)


def _own_hooks(env: Environment, host: Host) -> Iterator[DiscoveredHook]:
    """Yield the repository's hooks that the host runs, or will once the user has approved them."""
    for hook in Inventory(host, env).hooks:
        is_loaded = not hook.skipped or hook.skipped.code == "unapproved"
        is_own = hook.scope == "repository" and not hook.is_forwarded
        if is_own and is_loaded and host.owns(hook.registration.source.path):
            yield hook


def _can_be_forwarded(hook: DiscoveredHook, host: Host) -> bool:
    is_shared = bool(hook.step) and host.dialect.shares_entry(dict(hook.step))
    return is_shared and hook.event in FORWARDED_EVENTS


def _submodule_problems(env: Environment, host: Host) -> Iterator[Problem]:
    """Yield a note for each submodule in which `trust` cannot run this checkout's hooks."""
    submodules = trust.submodules_with_packages(env.root)
    if submodules and any(_own_hooks(Environment(env.root), host)):
        for folder in submodules:
            message = (
                f"When started in this submodule, {host.title} does not run the hooks of "
                f"{env.root}, because the submodule has packages of its own."
            )
            remedy = f"Start {host.title} in {env.root}, or install the same packages there too."
            yield Problem("note", "submodule", env.label(folder), message, remedy)


def _worktree_problems(env: Environment, host: Host) -> Iterator[Problem]:
    """Yield the hooks of a linked worktree that the main checkout's file does not start."""
    if not worktrees.main_checkout(str(env.root)):
        return
    hooks = [hook for hook in Inventory(host, env).hooks if hook.scope == "repository"]
    ignored = {h: h.skipped for h in hooks if h.skipped and h.skipped.code == "worktree"}
    started = {(h.event, h.id or h.command) for h in hooks if h not in ignored}
    for hook, skip in ignored.items():
        if (hook.event, hook.id or hook.command) not in started:
            message = f"{hook.id or 'This hook'} does not run. {skip.reason}"
            yield Problem("error", "worktree", hook.file, message, skip.remedy, hook.line)

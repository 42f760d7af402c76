"""`hookpm order`: which hooks run, in what order, and what conflicts they have."""

import json
from dataclasses import dataclass
from pathlib import Path

from hookpm.diagnose import policy_reach
from hookpm.discovery import conflicts
from hookpm.discovery.conflicts import Conflict
from hookpm.discovery.inventory import DiscoveredHook, Inventory
from hookpm.errors import HookpmError, did_you_mean, render_hint
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.model import Lock, Manifest, Problem, Scope
from hookpm.policy import enforcement, rewrites
from hookpm.policy.policy_toml import Policy
from hookpm.project import scopes
from hookpm.project.installed import label, read_lock, read_manifest
from hookpm.system import git
from hookpm_runtime.dialects.base import KINDS
from hookpm_runtime.events import DENYING_EVENTS, EVENTS

# The reasons for a skipped hook that doctor reports. Others are intended, or are lint's to report.
_FILE_SKIPS = ("managed-only", "disabled", "policy-file")
_HOOK_SKIPS = ("other-platform", "url")


@dataclass(frozen=True)
class Report:
    inventory: Inventory
    hooks: list[DiscoveredHook]
    conflicts: list[Conflict]
    may_accept: bool  # False if policy.toml forbids accepting conflicts.
    file_problems: list[Problem]  # Files that cannot be read, or that give no hooks at all.
    policy_problems: list[Problem]  # Violations of policy.toml.
    notes: list[str]
    policy_gaps: list[Problem]  # Where, on any host, the policy hooks do not run.

    @property
    def problems(self) -> list[Problem]:
        return [*self.file_problems, *self.policy_problems]


def report(
    cwd: Path,
    host: Host,
    event: str | None = None,
    tool: str | None = None,
    *,
    cloud: bool = False,
    with_gaps: bool = False,
) -> Report:
    if cloud and not host.has_cloud_agent:
        raise HookpmError(f"--cloud is not supported for {host.title}.", "Remove --cloud.")
    env = Environment(cwd, cloud=cloud)
    inventory = Inventory(host, env)
    hooks = inventory.hooks
    if event:
        name = find_event(host, event)
        hooks = [hook for hook in hooks if hook.event == name]
    tools = _tool_names(host, tool) if tool else []
    if tool:
        hooks = [hook for hook in hooks if any(inventory.selects(hook, name) for name in tools)]
    shown = {*hooks, None}
    found = [c for c in conflicts.find(inventory) if c.hook in shown and c.other in shown]

    notes = host.notes(env, [hook.registration for hook in hooks])
    if tool and tool not in KINDS and tools[0] not in host.dialect.tools:
        suggestion = did_you_mean(tool, [*host.dialect.tools, *KINDS], "")
        notes.append(f"{host.title} has no built-in tool '{tool}'. {suggestion}".strip())

    file_problems = [
        source.parsed.rejection
        for source in inventory.sources
        if source.parsed.rejection and not source.parsed.entries and not source.skipped
    ]
    rules, policy_problems = _read_policy(env)
    # The manifests matter only for accepted conflicts and for the policy's rules.
    if found or rules.file:
        projects = {scope: _read_project(scope, file_problems) for scope in _scopes(env)}
        policy_problems += _violations(rules, projects)
        accepted = {id for project in projects.values() for id in rewrites.accepted_ids(*project)}
        for conflict in found:
            conflict.accepted = rules.accept_conflicts and conflict.id in accepted
    gaps = policy_reach.gaps(env) if with_gaps else []
    return Report(
        inventory, hooks, found, rules.accept_conflicts, file_problems, policy_problems, notes, gaps
    )


def problems(cwd: Path, host: Host) -> list[Problem]:
    """Return what doctor reports: policy violations, skipped hooks and unaccepted conflicts."""
    result = report(cwd, host)
    found = list(result.policy_problems)
    for hook in result.hooks:
        skip = hook.skipped
        if hook.scope == "policy" and hook.id and skip and skip.code in _FILE_SKIPS:
            continue  # This is reported as a gap in the policy.
        if skip and skip.code in _FILE_SKIPS:
            message = f"The hooks in this file will not run. {skip.reason}"
            found.append(Problem("warning", skip.code, hook.file, message, skip.remedy))
        elif skip and skip.code in _HOOK_SKIPS:
            denies = skip.fails and hook.event in DENYING_EVENTS
            message = f"This hook will not run. {skip.reason}"
            found.append(
                Problem(
                    "error" if denies else "warning",
                    skip.code,
                    hook.file,
                    message,
                    skip.remedy,
                    hook.line,
                )
            )
    for conflict in result.conflicts:
        if not conflict.accepted:
            found.append(
                Problem(
                    "error" if conflict.code == conflicts.POLICY_REWRITE else "warning",
                    conflict.code,
                    conflict.hook.file,
                    conflict.message,
                    " ".join([conflict.remedy, *how_to_accept(conflict, result)]).strip(),
                    conflict.hook.line,
                )
            )
    return list(dict.fromkeys(found))


def how_to_accept(conflict: Conflict, result: Report) -> tuple[str, str]:
    """Return the instruction and the manifest line that accept a conflict, if policy allows it."""
    if not result.may_accept:
        return "", ""
    if conflict.hook.scope == "repository" and git.find_root(result.inventory.env.root):
        file = "hookpm.toml"
    else:
        scope = scopes.policy() if conflict.hook.scope == "policy" else scopes.user()
        file = label(scope, scope.manifest)
    line = f"accept-conflicts = [{json.dumps(conflict.id, ensure_ascii=False)}]"
    return f"To accept the conflict, add this at the top of {file}:", line


def find_event(host: Host, typed: str) -> str:
    """Return hookpm's name for an event that the user typed, in any case or the host's spelling."""
    known = {**host.syntax.events, **{name: name for name in EVENTS}}
    by_lower = {key.lower(): name for key, name in known.items()}
    if typed.lower() not in by_lower:
        hint = did_you_mean(typed, known, f"The events are: {', '.join(host.dialect.events)}.")
        raise HookpmError(f"'{typed}' is not an event of {host.title}.", hint)
    return by_lower[typed.lower()]


def _tool_names(host: Host, typed: str) -> list[str]:
    """Return the tools that the user means. A kind stands for all of the host's tools of it."""
    tools = host.dialect.tools
    if typed == "mcp":
        return [host.dialect.mcp_name("server", "tool")]
    if typed in KINDS:
        return [name for name, tool in tools.items() if tool.kind == typed]
    return [name for name in tools if name.lower() == typed.lower()] or [typed]


def _read_policy(env: Environment) -> tuple[Policy, list[Problem]]:
    try:
        return (Policy() if env.cloud else enforcement.read()), []
    except HookpmError as error:
        hint = render_hint(error.hint, "policy")
        problem = Problem("error", "policy-invalid", "policy.toml", error.message, hint)
        return Policy(accept_conflicts=False), [problem]


def _scopes(env: Environment) -> list[Scope]:
    """Return the scopes whose hooks run here, the narrowest first."""
    found = [scopes.repository(env.root)] if git.find_root(env.root) else []
    return found if env.cloud else [*found, scopes.user(), scopes.policy()]


def _read_project(scope: Scope, problems: list[Problem]) -> tuple[Manifest, Lock]:
    try:
        return read_manifest(scope), read_lock(scope)
    except HookpmError as error:
        file = label(scope, scope.manifest)
        hint = render_hint(error.hint, scope.kind)
        problems.append(Problem("warning", "manifest", file, error.message, hint))
    except PermissionError:
        pass
    return Manifest(), {}


def _violations(rules: Policy, projects: dict[Scope, tuple[Manifest, Lock]]) -> list[Problem]:
    found = []
    narrowest = next(iter(projects), None)
    for scope, (manifest, lock) in projects.items():
        for violation in enforcement.violations(rules, scope, manifest, lock):
            # A required package needs to be in only one of the scopes.
            if violation.key[0] != "require" or scope is narrowest:
                file = label(scope, scope.manifest)
                found.append(
                    Problem("error", "policy-rule", file, violation.message, violation.remedy)
                )
    return found

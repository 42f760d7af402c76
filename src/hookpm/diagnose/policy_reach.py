"""Find the hosts on which hookpm's policy hooks do not run, or can be tampered with."""

import os
import stat
from collections.abc import Iterator

from hookpm.discovery.installed_steps import InstalledSteps
from hookpm.discovery.inventory import Inventory
from hookpm.errors import Hint, HookpmError
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.hosts.values import Skip
from hookpm.model import Problem, Scope
from hookpm.project import scopes
from hookpm.project.installed import read_manifest


def gaps(env: Environment) -> list[Problem]:
    """Return the gaps on every host, since a user can start any of them."""
    scope, installed = scopes.policy(), InstalledSteps(env, "policy")
    if env.cloud or not installed.steps:
        return []
    try:
        enabled = read_manifest(scope).hosts
    except (HookpmError, OSError):  # The caller reports a manifest that cannot be read.
        return []
    found = []
    if missing := [name for name in HOSTS if name not in enabled]:
        titles = ", ".join(HOSTS[name].title for name in missing)
        hint = Hint("As an administrator, run", f"host add {' '.join(missing)}").render("policy")
        message = f"The policy hooks are not installed for {titles}."
        found.append(Problem("warning", "policy-gap", str(scope.manifest), message, hint))
    for name in enabled:
        found += _host_gaps(env, scope, HOSTS[name], installed)
    return found


def _host_gaps(
    env: Environment, scope: Scope, host: Host, installed: InstalledSteps
) -> Iterator[Problem]:
    file = host.hook_file(scope)
    listed = {h.id: h.skipped for h in Inventory(host, env).hooks if h.scope == "policy"}
    repair = Hint("As an administrator, run", "install").render("policy")
    by_cause: dict[tuple[str, str], list[str]] = {}
    for step_id, step in installed.steps.items():
        if step_id in listed:
            skip = listed[step_id]
        elif host.dialect.supports(step["event"]) and host.dialect.runs(step):
            skip = host.policy_skip(env) or Skip("", f"{file} has no entry for it.", repair)
        else:
            continue  # `install` and `doctor` report this with the host's other limits.
        if skip:
            by_cause.setdefault((skip.reason, skip.remedy), []).append(step_id)
    for (reason, remedy), ids in by_cause.items():
        message = f"On {host.title}, the policy hook {', '.join(ids)} does not run. {reason}"
        yield Problem("warning", "policy-gap", str(file), message, remedy)
    yield from permission_problems(env, scope, host)


def permission_problems(env: Environment, scope: Scope, host: Host) -> Iterator[Problem]:
    """Yield each place at or above a host's policy files that users can change, or cannot read."""
    files = filter(None, (host.hook_file(scope), host.switch_file(scope)))
    places = dict.fromkeys(path for file in files for path in (file, *file.parents))
    for path in filter(os.path.exists, places):
        if cause := env.why_not_root_only(path):
            message = f"It {cause}, so a user can remove the policy hooks of {host.title}."
            remedy = "Make it writable only by root."
        elif not path.stat().st_mode & (stat.S_IXOTH if path.is_dir() else stat.S_IROTH):
            message = f"Other users cannot read it, so their {host.title} may lack the policy."
            remedy = "Make it readable by everyone."
        else:
            continue
        yield Problem("warning", "policy-gap", str(path), message, remedy)

"""Check each change to a scope against policy.toml and against the hosts' policy hooks.

The CLI passes this module to the installer, as its `PolicyChecks`.
"""

from collections.abc import Callable, Mapping

from hookpm.errors import HookpmError, render_hint
from hookpm.hosts.base import Host
from hookpm.hosts.environment import Environment
from hookpm.hosts.table import HOSTS
from hookpm.install.plan import Plan
from hookpm.model import Lock, Manifest, Package, Scope
from hookpm.policy import bans, policy_toml, source_rules
from hookpm.policy.policy_toml import Policy
from hookpm.policy.suppression import suppression_warnings
from hookpm.policy.violations import Violation, previous_lock, refuse_if_worse
from hookpm.project import scopes
from hookpm.project.installed import read_manifest


def read() -> Policy:
    """Read the machine's policy.toml. Without that file, everything is allowed."""
    path = scopes.policy().base / policy_toml.FILE
    try:
        return policy_toml.parse(path.read_bytes(), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return Policy()
    except PermissionError:
        hint = "Ask your administrator to make it readable by everyone."
        raise HookpmError(f"Cannot read {path}: permission denied.", hint) from None
    except HookpmError as error:
        hint = f"{render_hint(error.hint, 'policy')} Only an administrator can change that file."
        raise HookpmError(error.message, hint) from None


def ban_lookup(scope: Scope) -> Callable[[str, str], str | None]:
    """Return a function that gives the rule, if any, that bans a package name and version."""
    policy = Policy() if scope.kind == "policy" else read()

    def find_ban(name: str, version: str) -> str | None:
        return bans.ban_rule(policy, name) if policy.bans(name, version) else None

    return find_ban


def check_sources(scope: Scope, manifest: Manifest) -> None:
    """Raise if the manifest names a forbidden source. Call this before fetching anything."""
    if found := _source_violations(scope, manifest):
        old = read_manifest(scope)
        may_install = manifest == old or bool(manifest.hooks.keys() - old.hooks.keys())
        refuse_if_worse(_source_violations(scope, old), found, must_improve=may_install)


def check(plan: Plan) -> list[str]:
    """Raise if policy forbids the state that a command would leave, or else return warnings."""
    policy, scope, manifest, lock, steps = read(), plan.scope, plan.manifest, plan.lock, plan.steps
    after = violations(policy, scope, manifest, lock, plan.packages)
    warnings = suppression_warnings(scope, manifest.hosts) if steps else []
    existing_rewrites: list[Violation] = []
    if any(step.hook.event == "preToolUse" for step in steps):
        for host in _hosts_with_policy_hooks(scope, manifest):
            from hookpm.policy import rewrites

            new, old = rewrites.violations(policy, host, plan)
            after += new
            existing_rewrites += old
    if after:
        old_manifest, old_lock = read_manifest(scope), previous_lock(scope)
        before = violations(policy, scope, old_manifest, old_lock) + existing_rewrites
        installs = any(old_lock.get(name) != release for name, release in lock.items())
        refuse_if_worse(before, after, must_improve=installs or manifest == old_manifest)
    tolerated = [f"{violation.message} {violation.remedy}" for violation in after]
    return warnings + list(dict.fromkeys(tolerated))


def violations(
    policy: Policy,
    scope: Scope,
    manifest: Manifest,
    lock: Lock,
    packages: Mapping[str, Package] | None = None,
    *,
    inherit: bool = True,
) -> list[Violation]:
    """Return the rules of policy.toml that a scope breaks. The policy scope itself is exempt.

    `packages` default to the installed ones. With `inherit`, a wider scope may meet `[require]`.
    """
    if scope.kind == "policy" or not policy.file:
        return []
    found = source_rules.disallowed_sources(policy, scope, manifest, lock)
    found += bans.banned_packages(policy, scope, manifest, lock)
    if policy.require:
        from hookpm.policy import requirements

        forbidden = {violation.package for violation in found if violation.package}
        if packages is None:
            packages = requirements.state_of(scope).packages
        state = requirements.State(manifest, lock, packages)
        found += requirements.violations(policy, scope, state, forbidden, inherit=inherit)
    return found


def _source_violations(scope: Scope, manifest: Manifest) -> list[Violation]:
    if scope.kind == "policy":
        return source_rules.user_writable_sources(scope, manifest)
    return source_rules.disallowed_sources(read(), scope, manifest, {})


def _hosts_with_policy_hooks(scope: Scope, manifest: Manifest) -> list[Host]:
    """Return the hosts that have policy hooks on this machine and may run this scope's hooks."""
    # Some hosts also run the entries in another host's file. None reads the default host's.
    candidates = manifest.hosts if manifest.hosts == Manifest.hosts else HOSTS
    env = Environment(scope.base)
    found = []
    for name in candidates:
        first = next(HOSTS[name].sources(env), None)
        if first and first.scope == "policy":
            found.append(HOSTS[name])
    return found

"""Check the `[ban]` table of policy.toml."""

from hookpm.errors import Hint
from hookpm.model import Lock, Manifest, Scope
from hookpm.policy.policy_toml import Policy
from hookpm.policy.violations import Violation
from hookpm.project.dependencies import reachable


def ban_rule(policy: Policy, name: str) -> str:
    """Return the rule that bans a package, as messages quote it."""
    return f'[ban] {name} = "{policy.ban[name]}" in {policy.file}'


def banned_packages(
    policy: Policy, scope: Scope, manifest: Manifest, lock: Lock
) -> list[Violation]:
    """Return a violation for each locked version that `[ban]` lists."""
    found = []
    for name, release in lock.items():
        if not policy.bans(name, release.version):
            continue
        if policy.ban[name] == "*":
            needed_by = [other for other in manifest.hooks if name in reachable([other], lock)]
            hint = Hint("Run", f"uninstall {' '.join(needed_by or [name])}")
        else:
            hint = Hint("To choose another version, run", f"install '{name}!={release.version}'")
        message = f"{name} {release.version} is banned by {ban_rule(policy, name)}."
        key = ("ban", name, release.version)
        found.append(Violation(key, message, hint.render(scope.kind), package=name))
    return found

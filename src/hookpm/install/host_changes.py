"""The manifest edits behind `host add` and `host remove`, and a change's warnings about hosts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from hookpm.errors import Hint, HookpmError
from hookpm.hosts import table
from hookpm.hosts.table import HOSTS, find_host
from hookpm.install.candidates import LoadedPackage
from hookpm.install.request import Proposal
from hookpm.model import Edits, Manifest
from hookpm.system import git


def add(manifest: Manifest, names: Sequence[str]) -> Edits:
    added = [find_host(name).name for name in names]
    return _edits(manifest, list(dict.fromkeys([*manifest.hosts, *added])))


def remove(manifest: Manifest, names: Sequence[str]) -> Edits:
    removed = {find_host(name).name for name in names}
    remaining = [name for name in manifest.hosts if name not in removed]
    if not remaining:
        raise HookpmError(
            "Cannot remove the last host.",
            Hint("At least one host is required. To stop a package's hooks, run", "disable NAME"),
        )
    return _edits(manifest, remaining)


def warnings(proposal: Proposal) -> Iterator[str]:
    """Yield the limits of added hosts, and any effect of the change on hand-written hooks."""
    project = proposal.project
    installing = {item.release.name for item in proposal.installing}
    added = [name for name in proposal.manifest.hosts if name not in project.manifest.hosts]
    for name, loaded in proposal.packages.items():
        if name in installing:
            continue  # The summary reports the limits of new packages.
        for hook in loaded.package.hooks:
            for host, limit in table.limits(added, hook).items():
                yield f"{name}:{hook.id} on {host}: {limit}"
        yield from (f"{name}:{note}" for note in differences(proposal, loaded, added))
    for name in proposal.manifest.hosts:
        steps = [step for step in proposal.steps if name in added or step.package in installing]
        if caveat := HOSTS[name].caveat(steps):
            yield caveat
    if prompts := _prompts_unmasked_in_cloud(proposal, installing, added):
        yield (
            "By GitHub's documentation, the cloud agent ignores a change to a prompt, so "
            f"{', '.join(prompts)} will not mask the task that you give it."
        )
    by_file = {host.hook_file(project.scope): host for host in HOSTS.values()}
    for path, old, new in proposal.difference.host_files:
        if old is None or new is None or path not in by_file or project.scope.kind == "policy":
            continue
        if effect := by_file[path].side_effect(old.data, new.data):
            yield f"{project.label(path)}: {effect}"


def _prompts_unmasked_in_cloud(
    proposal: Proposal, installing: Collection[str], added: Sequence[str]
) -> list[str]:
    """Return the new steps that mask prompts, if Copilot's cloud agent can work on this project."""
    scope = proposal.project.scope
    if scope.kind != "repository" or "copilot" not in proposal.manifest.hosts:
        return []
    ids = [
        step.id
        for step in proposal.steps
        if step.hook.masker and step.hook.event == "userPromptSubmitted"
        if step.package in installing or "copilot" in added
    ]
    # Outside a repository git exits with 128, and there are no remotes.
    remotes = git.output(scope.home, "remote", "-v", success=(0, 128)) if ids else ""
    return ids if re.search(r"[@/](github\.com|[\w-]+\.ghe\.com)[:/]", remotes) else []


def differences(proposal: Proposal, loaded: LoadedPackage, hosts: Sequence[str]) -> list[str]:
    """Return how a package's hooks will act differently on these hosts from a native install."""
    if not hosts or all(hook.handler for hook in loaded.package.hooks):
        return []
    from hookpm.packages.foreign import differences

    name = loaded.release.name
    entry, package = proposal.manifest.hooks.get(name), replace(loaded.package, name=name)
    may_approve = bool(entry and entry.may_approve)
    return differences.differences(package, loaded.tree, hosts, may_approve=may_approve)


def detected_but_not_enabled(proposal: Proposal) -> list[str]:
    """Return the hosts that are in use but not in the manifest. A policy is for any host."""
    scope = proposal.project.scope
    if scope.kind == "policy":
        return [name for name in HOSTS if name not in proposal.manifest.hosts]
    if scope.kind != "repository":
        return []
    return [
        name
        for name in HOSTS
        if name not in proposal.manifest.hosts
        and any((scope.home / marker).exists() for marker in HOSTS[name].marker_files)
    ]


def _edits(manifest: Manifest, names: list[str]) -> Edits:
    return {} if names == list(manifest.hosts) else {("hosts",): names}

"""Put the enabled hooks of a scope in their running order."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

from hookpm.errors import HookpmError, did_you_mean
from hookpm.model import STAGES, Hook, Manifest, Package, Requirement, Step
from hookpm.project.config import Configuration, Setting, hook_environment, values_of
from hookpm.project.dependencies import reachable
from hookpm_runtime import events
from hookpm_runtime.launcher import TRIAL_SUFFIX

Graph = Mapping[str, Collection[str]]  # For each package, the packages that must run before it.


def steps(manifest: Manifest, packages: Mapping[str, Package]) -> list[Step]:
    """Return the enabled hooks, sorted by event, stage, `before` and `after`, and package name."""
    configuration = Configuration(manifest, packages)
    found = [step for name in packages for step in _package_steps(configuration, name)]
    graph = _order_graph(manifest, packages)
    groups = groupby(sorted(found, key=_event_and_stage), key=_event_and_stage)
    return [step for _, group in groups for step in _sort_by_package(list(group), graph)]


def is_on(hook: Hook, entry: Requirement, values: Mapping[str, Any]) -> bool:
    """Return whether a hook of an enabled package runs, given the package's config."""
    if hook.requires_config and not values[hook.requires_config]:
        return False
    return hook.id not in entry.disable


def can_be_report_only(hook: Hook) -> bool:
    """Return false for a hook that a report-only package must do without.

    Nothing can hold back the answer of one that Claude Code itself evaluates. And without the
    answer to worktreeCreate, Claude Code would have no worktree.
    """
    return not hook.claude_entry and hook.event != "worktreeCreate"


def unknown_package_warnings(manifest: Manifest, packages: Collection[str]) -> list[str]:
    """Return a warning for each `before` or `after` that names a package that is not installed."""
    return [
        f"hookpm.toml: hooks.{entry.name} has '{other}' in before or after, but that package is "
        f"not installed. {did_you_mean(other, packages, 'The rule has no effect.')}"
        for entry in manifest.hooks.values()
        for other in (*entry.before, *entry.after)
        if other not in packages
    ]


def _package_steps(configuration: Configuration, name: str) -> list[Step]:
    package, entry = configuration.packages[name], configuration.entry(name)
    _check_disabled_ids(entry, package)
    needs = tuple(sorted(reachable(package.dependencies, configuration.packages)))

    def steps_with(settings: Mapping[str, Setting]) -> list[Step]:
        values = values_of(settings)
        return [
            Step(
                name,
                hook,
                values,
                hook_environment(package, hook, values),
                needs,
                may_approve=entry.may_approve,
                report_only=name in configuration.report_only,
                fixed=tuple(key for key, setting in settings.items() if setting.fixed_by),
            )
            for hook in package.hooks
            if name in configuration.enabled and is_on(hook, entry, values)
            if name not in configuration.report_only or can_be_report_only(hook)
        ]

    settings = configuration.settings(name)
    found = steps_with(settings)
    if configuration.presets_on_trial(name):
        # The guards stay enforced as they are, and run again to report what the preset would add.
        tried = configuration.settings(name, with_trials=True)
        if values_of(tried) != values_of(settings):
            guards = (step for step in steps_with(tried) if step.hook.stage == "guard")
            found += [_as_trial(step) for step in guards if can_be_report_only(step.hook)]
    return found


def _as_trial(step: Step) -> Step:
    hook = replace(step.hook, id=step.hook.id + TRIAL_SUFFIX)
    return replace(step, hook=hook, report_only=True, may_approve=False)


def _check_disabled_ids(entry: Requirement, package: Package) -> None:
    ids = [hook.id for hook in package.hooks]
    for hook_id in entry.disable:
        if hook_id not in ids:
            raise HookpmError(
                f"hookpm.toml: hooks.{entry.name}.disable lists the unknown hook '{hook_id}'.",
                did_you_mean(hook_id, ids, f"The package's hooks are: {', '.join(ids)}."),
            )


def _event_and_stage(step: Step) -> tuple[tuple[int, str], int]:
    return events.position(step.hook.event), STAGES.index(step.hook.stage)


def _order_graph(manifest: Manifest, packages: Mapping[str, Package]) -> Graph:
    """Collect `before` and `after` from the packages and the manifest. Raises on a cycle."""
    graph: dict[str, list[str]] = defaultdict(list)
    for name, package in sorted(packages.items()):
        for rules in (package, manifest.entry(name)):
            graph[name] += [other for other in rules.after if other in packages]
            for other in rules.before:
                if other in packages:
                    graph[other].append(name)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        raise HookpmError(
            f"The hook order has a cycle: {' before '.join(cycle.args[1])}.",
            "Remove a `before` or `after` rule, in hookpm.toml or in a package's hook.toml.",
        ) from None
    return graph


def _sort_by_package(group: list[Step], graph: Graph) -> list[Step]:
    """Sort the steps of one event and stage topologically, breaking ties by package name."""
    members = defaultdict(list)
    for step in group:
        members[step.package].append(step)

    def rank(name: str) -> tuple[int, str]:
        # A package with no hook in this group is taken first, to release those that wait for it.
        if name not in members:
            return 0, name
        # Copilot runs PascalCase entries last, so they go last here too where the graph allows.
        if any(step.hook.dialect == "claude" for step in members[name]):
            return 2, name
        return 1, name

    sorter = TopologicalSorter(graph)
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    ordered: list[Step] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, rank(name))
        _, name = heapq.heappop(ready)
        ordered += members.get(name, ())
        sorter.done(name)
    return ordered

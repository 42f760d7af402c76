"""Say where a preset's settings do not take effect, so that none is lost in silence."""

from collections.abc import Iterator
from typing import Any

from hookpm.errors import Hint
from hookpm.install.plan import Plan
from hookpm.project.config import Configuration, Origin, lost_entries, replaced_table
from hookpm.project.dependencies import reachable
from hookpm.system.text import literal


def of_plan(plan: Plan) -> Iterator[str]:
    """Yield the warnings about the state that a command leaves."""
    after = Configuration(plan.manifest, plan.packages)
    yield from _not_enforced(after, plan.scope.kind)
    yield from _still_enforced(plan, after)
    for name in sorted(after.enabled):
        for key, own in after.entry(name).config.items():
            if not isinstance(own, list) and (given := after.from_presets(name, key)):
                yield from _replaced(plan, name, key, own, given[-1])


def _not_enforced(configuration: Configuration, scope: str) -> Iterator[str]:
    for preset in sorted(configuration.enabled - configuration.report_only):
        for name in configuration.packages[preset].presets:
            if name in configuration.report_only or name not in configuration.enabled:
                state = "report-only" if name in configuration.enabled else "disabled"
                advice = Hint("To enforce them, run", f"enable {name}").render(scope)
                yield f"{name} is {state}, so {preset}'s settings for it are not enforced. {advice}"


def _still_enforced(plan: Plan, after: Configuration) -> Iterator[str]:
    """Name the packages that a new trial brings and does not cover."""
    hooks, before = plan.manifest.hooks, plan.project.manifest
    started = [n for n in hooks if hooks[n].report_only and not before.entry(n).report_only]
    for name in sorted(reachable(started, plan.lock) & after.enabled - after.report_only):
        if plan.packages[name].hooks:
            cause = "hookpm.toml lists it" if name in hooks else "another package needs it"
            advice = Hint("To change that, run", f"enable {name} --report-only")
            yield f"{name} stays enforced, because {cause}. {advice.render(plan.scope.kind)}"


def _replaced(plan: Plan, name: str, key: str, own: Any, given: Origin) -> Iterator[str]:
    """Lost entries are always reported. Any other override is reported when a side changes."""
    before = Configuration(plan.project.manifest, plan.project.packages)
    old_own, label = before.entry(name).config.get(key), f"{name} {key}"
    if isinstance(own, dict):
        if not (lost_entries(given.value, own) or old_own is None):
            return
        fact = replaced_table("hookpm.toml", label, own, given)
    elif own != given.value and (own != old_own or given not in before.from_presets(name, key)):
        fact = (
            f"hookpm.toml sets {label} to {literal(own)}, and so hides {literal(given.value)} "
            f"from {given}."
        )
    else:
        return
    advice = Hint("To follow the preset, run", f"config {name} {key} --unset")
    yield f"{fact} {advice.render(plan.scope.kind)}"

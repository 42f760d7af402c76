"""The contract between this hookpm and the runtime that a project has locked.

The two can be from different releases. Each runtime declares what it supports in capabilities.json,
so hookpm can check it without running its code.
"""

import json
from collections.abc import Iterable, Sequence

from hookpm.hosts import checksums
from hookpm.hosts.launcher import CAPABILITIES
from hookpm.hosts.step_format import describe
from hookpm.hosts.table import HOSTS
from hookpm.model import RUNTIME, Manifest, Package, Step, Tree
from hookpm.system.tables import Table
from hookpm_runtime.vendor_folder import STEPS_VERSION

# A runtime that does not know one of these keys of a step would ignore it in silence.
_STEP_KEYS = {
    "hosts": "different hooks for each host",
    "condition": "`if` conditions",
    "background": "`async` hooks",
    "fails_open": "Claude Code's exit codes for guards",
    "may_approve": "may-approve",
    "report_only": "report-only",
}


def declaration() -> bytes:
    """Return the capabilities.json of the runtime in this source tree."""
    values = {
        "steps-versions": [STEPS_VERSION],
        "step-keys": list(_STEP_KEYS),
        "plugin-data": True,  # The launcher gives a native entry a data folder.
        "policy-entries": True,  # It has the text of policy entries for every host.
        "local-settings": True,
        "history": True,
        "trusted-entries": True,  # And that of a user's entries for trusted checkouts.
        "second-keys": True,  # It answers under each of a dialect's `second_keys`.
        "hosts": {name: list(host.dialect.events) for name, host in HOSTS.items()},
    }
    return (json.dumps(values, indent=2) + "\n").encode()


def unsupported(
    runtime: Tree,
    manifest: Manifest,
    steps: Sequence[Step],
    packages: Iterable[Package] = (),
    *,
    is_policy: bool = False,
) -> list[str]:
    """Return what the entries for these steps need and the runtime lacks, in words for messages."""
    declared = _declared(runtime)
    if STEPS_VERSION not in declared.get("steps-versions", list, ()):
        return ["the current layout of the installed files"]
    hosts = declared.table("hosts")
    lacking = [
        feature
        for key, feature in _STEP_KEYS.items()
        if key not in declared.strings("step-keys") and any(key in describe(s) for s in steps)
    ]
    if "plugin-data" not in declared.values and any(p.layout != "hookpm" for p in packages):
        lacking.append("plugins' data folders")
    is_beyond_copilot = is_policy and manifest.hosts != ("copilot",)
    if is_beyond_copilot and "policy-entries" not in declared.values:
        lacking.append("policy hooks on hosts other than Copilot")
    if manifest.trusted and "trusted-entries" not in declared.values:
        lacking.append("trusted checkouts")
    for name in manifest.hosts:
        host = HOSTS[name]
        events = host.runtime_events(steps)
        if events and name not in hosts.values:
            lacking.append(host.title)
        elif missing := events.difference(hosts.strings(name)):
            lacking.append(f"{', '.join(sorted(missing))} on {host.title}")
    return lacking


def has_local_settings(runtime: Tree) -> bool:
    return "local-settings" in _declared(runtime).values


def keeps_history(runtime: Tree) -> bool:
    return "history" in _declared(runtime).values


def _declared(runtime: Tree) -> Table:
    data = runtime[CAPABILITIES].data if CAPABILITIES in runtime else b""
    return Table(checksums.load(data), f"{RUNTIME}/{CAPABILITIES}")

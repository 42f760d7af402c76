"""Applies a user's `--local` settings to the steps of one checkout.

The settings outlive the versions for which they were made, so each is checked here, on every call.
Their file holds:

    modes:  for a package or a step's id, OFF, REPORT_ONLY or ENFORCED
    config: for each package and key, the "value", the "variables" in which commands get it and, for
            a list, the default that it "replaces"
    policy: the "file" and the "text" of the policy.toml that allowed them, the packages that it
            "requires", and the "lock" that says what those depend on
"""

from __future__ import annotations

from .checkout import read_json
from .launcher import TRIAL_SUFFIX, store
from .state import local_settings_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .checkout import Json

OFF, REPORT_ONLY, ENFORCED = "disabled", "report-only", "enforced"
POLICY_CHANGED = (
    "your --local settings are suspended, because policy.toml has changed. "
    "To have them checked again, repeat one of the commands that made them."
)


def read(root: str) -> Json:
    """Return the checkout's local settings. A file that was edited or damaged has none."""
    return read_json(local_settings_file(root))


def read_text(file: str) -> str:
    try:
        return store.read(file).decode(errors="replace")
    except OSError:
        return ""


def in_force(local: Json, notices: list[str]) -> Json:
    """Return the modes and the config that the machine's policy still allows."""
    policy = local["policy"]
    text = read_text(policy["file"])
    # Only hookpm can tell what a policy requires, so a new one is taken to forbid everything.
    if text not in ("", policy["text"]):
        notices.append(POLICY_CHANGED)
        return {"modes": {}, "config": {}}
    required = _with_dependencies(policy["requires"], policy["lock"]) if text else set()
    named = {target.partition(":")[0] for target in (*local["modes"], *local["config"])}
    notices += [
        f"your --local settings for {name} are ignored, because policy.toml now requires it."
        for name in sorted(named & required)
    ]
    return {
        part: {key: item for key, item in local[part].items() if key.split(":")[0] not in required}
        for part in ("modes", "config")
    }


def apply(steps: list[Json], local: Json, notices: list[str]) -> list[Json]:
    """Return the steps as this user has them. A disabled one stays, marked as "off"."""
    if not local:
        return steps
    found: list[str] = []
    local = in_force(local, found)
    steps = [_with_config(_with_mode(step, local, found), local, found) for step in steps]
    notices += dict.fromkeys(found)
    return steps


def joined(lists: Iterable[list[Any]]) -> list[Any]:
    """Join the lists of several layers, without the items that an earlier one has.

    A negation cancels only what comes before it. So a list's items up to its last negation go
    before the earlier lists, where they keep their meaning and cancel nothing else.
    """
    items: list[Any] = []
    for each in lists:
        end = max((at for at, item in enumerate(each, 1) if is_negation(item)), default=0)
        items = [*each[:end], *items, *(item for item in each[end:] if end or item not in items)]
    return items


def is_negation(item: Any) -> bool:
    """Return whether a list's item makes an exception to earlier ones, as in .gitignore."""
    return isinstance(item, str) and item.startswith("!")


def overlaid(current: Any, setting: Json) -> Any:
    """Return a local setting's value over the project's, or None if its type no longer fits."""
    value = setting["value"]
    if type(value) is not type(current) and {type(value), type(current)} != {int, float}:
        return None
    if isinstance(value, list) and current != setting.get("replaces"):
        return joined([current, value])
    return value


def variable_text(value: Any) -> str:
    """Return a setting as a command gets it in its environment."""
    import json

    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _with_dependencies(names: list[str], lock_file: str) -> set[str]:
    """An update can give a required preset a new dependency, which is then required too."""
    if not names:
        return set()
    import re

    needs = {}
    for block in read_text(lock_file).split("[[package]]"):
        if name := re.search(r"^\s*name\s*=\s*.([\w-]+)", block, re.MULTILINE):
            table = re.search(r"^\s*dependencies\s*=\s*{([^}]*)", block, re.MULTILINE)
            needs[name[1]] = re.findall(r"([\w-]+)\s*=\s*[\"']", table[1] if table else "")
    found, pending = set(), list(names)
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += needs.get(each, ())
    return found


def _with_mode(step: Json, local: Json, notices: list[str]) -> Json:
    step_id = step["id"].removesuffix(TRIAL_SUFFIX)
    target = step_id if step_id in local["modes"] else step_id.partition(":")[0]
    mode = local["modes"].get(target)
    if mode == ENFORCED:
        return _changed(
            {key: value for key, value in step.items() if key != "report_only"}, mode=mode
        )
    if not mode:
        return step
    undo = f"To undo that, run `hookpm enable {target} --local`."
    if step.get("fixed") and not step.get("report_only"):  # A preset on trial binds nobody yet.
        notices.append(
            f"{target} stays on, because a preset fixes its settings. You had made it {mode} with "
            f"--local. {undo}"
        )
        return step
    if step["stage"] == "guard" or "masker" in step:
        notices.append(f"{target} is {mode} for you in this checkout. {undo}")
    return _changed(
        {**step, "off" if mode == OFF else "report_only": True}, mode=mode, local=target
    )


def _with_config(step: Json, local: Json, notices: list[str]) -> Json:
    name = step["id"].partition(":")[0]
    for key, setting in local["config"].get(name, {}).items():
        if "url" in step:
            break
        is_fixed = key in step.get("fixed", ())
        if is_fixed or (value := overlaid(_current(step, key, setting), setting)) is None:
            cause = "a preset fixes it" if is_fixed else "this version has no such setting"
            notices.append(
                f"your --local setting {key} of {name} is ignored, because {cause}. To remove it, "
                f"run `hookpm config {name} {key} --unset --local`."
            )
        elif "handler" in step:
            step = _changed(step, config={**step["config"], key: value})
        else:
            names = step["env"].keys() & setting["variables"]
            step = _changed(step, env={**step["env"], **dict.fromkeys(names, variable_text(value))})
    return step


def _current(step: Json, key: str, setting: Json) -> Any:
    """Return the project's value of a setting, or None if the step has none."""
    if "handler" in step:
        return step.get("config", {}).get(key)
    text = step.get("env", {}).get(setting["variables"][0])
    if text is None or isinstance(setting["value"], str):
        return text
    import json

    try:
        return json.loads(text)
    except ValueError:
        return text


def _changed(step: Json, **fields: Any) -> Json:
    """With a new key, the step no longer counts as a repeat of one in the user's hooks.

    Its "local" is the package or the step that the user named.
    """
    return {"local": step["id"], **step, **fields, "key": "local"}

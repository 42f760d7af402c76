"""A step as the runtime and the launcher read it."""

from typing import Any

from hookpm.model import Step
from hookpm_runtime import checksums


def describe(step: Step) -> dict[str, Any]:
    """Return the step's fields, without the empty ones. Its "key" is a checksum of them all."""
    hook = step.hook
    fields = {
        "event": hook.event,
        "stage": hook.stage,
        "timeout": hook.timeout,
        "tools": list(hook.tools),
        "matcher": hook.matcher,
        "dialect": hook.dialect if hook.dialect != "copilot" else None,
        "translate": hook.translate,
        "hosts": list(hook.hosts),
        "condition": hook.condition,
        "background": hook.background,
        "wakes": hook.wakes,
        "fails_open": hook.fails_open,
        "may_approve": step.may_approve,
        "report_only": step.report_only,
        "fixed": list(step.fixed),
    }
    if hook.handler:
        fields |= {"handler": hook.handler, "needs": list(step.needs), "config": step.config}
        fields["masker"] = hook.masker
    elif hook.url:
        fields |= {"url": hook.url, "headers": hook.headers, "allowed_env": list(hook.allowed_env)}
    else:
        fields |= {"bash": hook.bash, "powershell": hook.powershell, "env": step.env}
    fields = {key: value for key, value in fields.items() if value}
    return {"id": step.id, "key": checksums.of([step.id, fields]), **fields}

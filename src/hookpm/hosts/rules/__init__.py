"""One module per host: which hooks it loads, how it starts them and how their answers combine."""

from importlib import import_module

from hookpm.errors import HookpmError, did_you_mean
from hookpm.hosts import NAMES
from hookpm.hosts.rules.base import Rules


def get(host: str) -> Rules:
    if host not in NAMES:
        hint = did_you_mean(host, NAMES, f"Choose from: {', '.join(NAMES)}.")
        raise HookpmError(f"'{host}' is not a host that hookpm knows.", hint)
    rules: Rules = import_module(f"{__name__}.{host}").RULES
    return rules

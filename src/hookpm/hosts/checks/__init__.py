"""One module per host: what `lint`, `doctor` and `test` must know about it."""

from importlib import import_module

from hookpm.hosts import rules
from hookpm.hosts.checks.base import Checks

__all__ = ["Checks", "get"]


def get(host: str) -> Checks:
    checks: Checks = import_module(f"{__name__}.{rules.get(host).name}").CHECKS
    return checks

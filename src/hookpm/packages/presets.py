"""What a preset sets, in the words that reviews, `diff`, `info` and the website show."""

from hookpm.model import Package
from hookpm.system.text import literal


def describe(package: Package) -> list[str]:
    """Return a line for each value, for each item of a list, and for each fixed key."""
    lines = []
    for name, preset in package.presets.items():
        for key, value in preset.config.items():
            if isinstance(value, list) and value:
                lines += [f"{name} {key} includes {literal(item)}" for item in value]
            else:
                lines.append(f"{name} {key} = {literal(value)}")
        lines += [f"{name} {key} is fixed" for key in preset.fixed]
    return lines

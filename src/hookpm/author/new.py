"""`hookpm new`: start a package from a template."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from hookpm.errors import HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.model import RUNTIME, File, Package
from hookpm.packages import hook_toml
from hookpm.packages.anchoring import ExactResolver
from hookpm.packages.foreign import assembly, formats
from hookpm.packages.foreign.entries import Unsupported
from hookpm.packages.foreign.layouts import HookSource
from hookpm.packages.versions import NAME, slug
from hookpm.shell import rewriter
from hookpm_runtime.events import DENYING_EVENTS, TOOL_EVENTS

_TEMPLATES = Path(__file__).with_name("templates")


def files(folder: Path, kind: Literal["handler", "shell", "preset"]) -> dict[str, File]:
    """Return the files of a new package in `folder`."""
    name = _name_of(folder)
    # Without the prefix, a package named `json` or `2fa` could not be imported.
    module = f"hook_{name.replace('-', '_')}"
    # A kind's own file replaces the common one of that name.
    templates = [*_TEMPLATES.glob("*.*"), *(_TEMPLATES / kind).iterdir()]
    found = {}
    for template in templates:
        text = template.read_text("utf-8").replace("{name}", name).replace("{module}", module)
        path = template.name.replace("module.py.txt", f"{module}.py")
        found[path] = File(text.encode(), text.startswith("#!"))
    return dict(sorted(found.items()))


def wrapper(
    folder: Path, command: str, events: Sequence[str], matcher: str | None, host: str
) -> dict[str, File]:
    """Return the files of a package that runs an installed program as `host` would."""
    name = _name_of(folder)
    entries = {
        key: [{"matcher": matcher or "", "hooks": [{"type": "command", "command": command}]}]
        for key in events or [HOSTS[host].dialect.events["preToolUse"]]
    }
    parsed, _ = formats.parse(HookSource("", {"hooks": entries}, written_for=host), b"", name)
    found = []
    for entry in parsed.entries:
        if entry.event not in TOOL_EVENTS:
            entry = entry._replace(group={})
        try:
            item = assembly.convert(entry, ExactResolver({}), name, claude=True, host=host)
        except Unsupported as reason:
            message = f"Cannot run '{command}' on {entry.key}: {reason}."
            raise HookpmError(message, "Check --event and --matcher.") from None
        # The program's code is not here to read, so it is taken for a guard wherever it can be one.
        if item.hook.event in DENYING_EVENTS:
            item = item._replace(hook=replace(item.hook, stage="guard", fails_open=True))
        found.append(item)
    programs = rewriter.rewrite(command, ExactResolver({}), powershell=False).programs
    package = Package(
        name,
        "0.1.0",
        f"Run `{command}` as a hook.",
        requires=tuple(program for program in programs if "/" not in program)[:1],
        hooks=assembly.assign_ids(found),
    )
    readme = f"# {name}\n\n{package.description} Install that program first.\n"
    return {"README.md": File(readme.encode()), hook_toml.FILE: File(hook_toml.dump(package))}


def _name_of(folder: Path) -> str:
    """Return the name of a new package in a folder, which must be empty."""
    name = os.path.basename(os.path.abspath(folder))
    if not NAME.fullmatch(name):
        example = f", such as '{slug(name)}'" if slug(name) else ""
        hint = f"Use up to 64 lower-case letters, digits and hyphens{example}."
        raise HookpmError(f"'{name}' is not a valid package name.", hint)
    if name == RUNTIME:
        raise HookpmError(f"The name {RUNTIME} is reserved.", "Choose another name.")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise HookpmError(
            f"{folder} already exists.", "Choose another name, or remove what is there."
        )
    return name

"""The steps of a command with `--local`: check who asks, edit, write and report."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import deepcopy

from hookpm.cli import output, summary, terminal
from hookpm.install import apply, setting_changes
from hookpm.install.local_edits import LocalEditor
from hookpm.model import Scope
from hookpm.policy import enforcement, policy_toml
from hookpm.project import local, scopes
from hookpm.project.installed import installed, read_lock


def change(scope: Scope, edit: Callable[[LocalEditor], None], dry_run: bool, as_json: bool) -> None:
    if not dry_run:
        terminal.require_user("--local")
    with nullcontext() if dry_run else apply.exclusive(scope, output.warn):
        project, old = installed(scope), local.read(scope)
        new, required = deepcopy(old), enforcement.read().require
        new.note_policy(scope, scopes.policy().base / policy_toml.FILE, required)
        editor = LocalEditor(project, new, required)
        for name in editor.forget_required():
            output.warn(f"policy.toml now requires {name}, so your --local settings for it go.")
        edit(editor)
        if not dry_run:
            local.write(scope, new)
    for warning in local.replaced_tables(project, new):
        output.warn(warning)
    for name in sorted(editor.left_on - editor.touched):
        output.warn(f"{name} is unchanged, because hookpm.toml or another package needs it too.")
    for other in (scopes.user(), scopes.policy()):
        for name in sorted(editor.touched & read_lock(other).keys()):
            output.warn(f"{name} is also in the {other.kind} scope, where --local does not reach.")

    values: list[setting_changes.ValueChange] = []
    for name in sorted((old.packages | new.packages) & project.packages.keys()):
        settings = editor.configuration.settings(name)
        values += setting_changes.between(name, old.over(name, settings), new.over(name, settings))
    targets = sorted({*old.modes, *new.modes})
    modes = {t: new.modes.get(t) for t in targets if old.modes.get(t) != new.modes.get(t)}
    if as_json:
        output.emit_json(dry_run=dry_run, modes=modes, settings=values)
        return
    if (old.modes, old.config) == (new.modes, new.config) and not values:
        output.say("Nothing to change: that is how you already have it in this checkout.")
        return
    for target, mode in modes.items():
        state = mode or "as the project has it"
        output.say(f"{target} {'would be' if dry_run else 'is now'} {state}.")
    summary.print_setting_changes(values)
    if dry_run:
        output.say("Dry run: nothing was changed.", bold=True)
    else:
        output.say("Saved for you in this checkout. It applies from the next call.", "green")

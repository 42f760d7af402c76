"""`list` and `verify`."""

from typing import TYPE_CHECKING

import typer

from hookpm.cli import options, output
from hookpm.errors import Hint, HookpmError
from hookpm.model import RUNTIME

if TYPE_CHECKING:
    from hookpm.install.status import PackageState


def list_packages(
    user: options.User = False, policy: options.Policy = False, as_json: options.Json = False
) -> None:
    """List the installed packages. To include hand-written hooks, use `hookpm order`.

    \b
    Examples:
    hookpm list
    hookpm list --user --json
    """
    from hookpm.install import status
    from hookpm.policy.suppression import suppression_warnings
    from hookpm.project import local
    from hookpm.project.installed import installed

    scope = options.scope(user, policy)
    project = installed(scope)
    own = local.read(scope)
    is_ignored = False
    if own and (runtime := project.trees.get(RUNTIME)):
        from hookpm.install.runtime_support import has_local_settings

        is_ignored = not has_local_settings(runtime)
    found = status.packages(project, None if is_ignored else own)
    warnings = suppression_warnings(scope, project.manifest.hosts) if found else []
    warnings += status.caveats(project)
    if is_ignored:
        warnings.append(
            f"This project's {RUNTIME} is too old, so it ignores your --local settings."
        )
    else:
        warnings += local.warnings(project, own)
    for warning in warnings:
        output.warn(warning)
    packages = [package for package in found if not package.is_library]
    libraries = [package for package in found if package.is_library]
    if as_json:
        output.emit_json(
            scope=scope.kind, packages=packages, libraries=libraries, warnings=warnings
        )
        return
    if not packages:
        output.say("No packages are installed. To find some, run `hookpm browse`.")
        return
    output.table(("Package", "Version", "State", "Source", "Hooks"), list(map(_row, packages)))
    if libraries:
        output.say(f"\nLibraries: {', '.join(f'{p.name} {p.version}' for p in libraries)}")
    if own:
        output.say("\nYour --local settings:", bold=True)
        for name in sorted(own.packages):
            output.say("\n".join(f"  {line}" for line in own.describe(name)))
    for package in packages:
        for hook in package.hooks:
            for host, limit in hook.limits.items():
                output.say(f"{package.name}:{hook.id} on {host}: {limit}", "yellow")
    if any(package.state == "missing" for package in found):
        output.warn(Hint("Some packages are not installed. Run", "install").render(scope.kind))
    if any(package.state == "modified" for package in found):
        hint = Hint("To list them, run", "verify").render(scope.kind)
        output.warn(f"Some installed files do not match hookpm.lock. {hint}")


def verify(
    user: options.User = False, policy: options.Policy = False, as_json: options.Json = False
) -> None:
    """Check that the installed files match hookpm.lock. Works offline.

    \b
    Examples:
    hookpm verify
    """
    from hookpm.install.verify import check
    from hookpm.project.installed import installed

    project = installed(options.scope(user, policy))
    problems = check(project)
    if any(problem.severity == "error" for problem in problems):
        from hookpm.install import apply

        # Another command may have been in the middle of a change, so check again under the lock. A
        # check that passes takes no lock, which saves time.
        with apply.exclusive(project.scope, lambda text: output.say(text, err=True)):
            project = installed(project.scope)
        problems = check(project)
    if not problems and project.disk.files[project.scope.manifest] is None:
        raise HookpmError(
            f"There is no {project.label(project.scope.manifest)}, so there is nothing to verify.",
            Hint("To install a first package, run", "install guard-dangerous"),
        )
    failed = any(problem.severity == "error" for problem in problems)
    if as_json:
        output.emit_json(ok=not failed, problems=problems)
    else:
        output.problems(problems)
        if not failed:
            packages = output.count(len(project.lock), "package")
            output.say(f"Verified {packages}: all files match hookpm.lock.", "green")
    if failed:
        raise typer.Exit(1)


def _row(package: "PackageState") -> list[str]:
    hooks = []
    for hook in package.hooks:
        # If the whole package is disabled, its State column already says so.
        is_off = package.enabled and not hook.enabled
        hooks.append(f"{hook.id} ({'disabled' if is_off else hook.event})")
    origin = "-"
    if source := package.source:
        origin = source.registry or ("git" if source.git else "folder")
    return [package.name, package.version or "-", package.state, origin, ", ".join(hooks)]

"""The `hookpm` command: its table of subcommands, and the one place that reports errors."""

import os
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hookpm.cli import output
from hookpm.errors import HookpmError, render_hint
from hookpm.system.urls import hide_credentials

# For each panel of --help: its commands, and the "module:attribute" that implements each. The
# attribute is a function or a Typer group.
PANELS = {
    "Manage packages": {
        "install": "install:install",
        "uninstall": "install:uninstall",
        "enable": "settings:enable",
        "disable": "settings:disable",
        "config": "settings:config",
        "list": "status:list_packages",
    },
    "Manage versions": {
        "update": "versions:update",
        "outdated": "versions:outdated",
        "pin": "versions:pin",
        "unpin": "versions:unpin",
        "verify": "status:verify",
        "audit": "audit:audit",
        "diff": "diff:diff",
    },
    "Find packages": {"search": "search:search", "info": "info:info", "browse": "browse:browse"},
    "Diagnose hooks": {
        "order": "order:order",
        "run": "run:run",
        "replay": "replay:replay",
        "lint": "lint:lint",
        "doctor": "doctor:doctor",
    },
    "Try out guards": {"log": "log:log", "allow": "allow:allow"},
    "Recover files": {"restore": "restore:restore"},
    "Write packages": {
        "new": "new:new",
        "test": "test:test",
        "adopt": "adopt:adopt",
        "publish": "publish:publish",
        "yank": "publish:yank",
        "sign": "publish:sign",
    },
    "Setup": {
        "registry": "registry:app",
        "host": "host:app",
        "trust": "trust:trust",
        "cache": "cache:app",
        "serve": "serve:serve",
    },
}


class Commands(Mapping[str, Any]):
    """The subcommands. Each is imported on use, since imports take most of a command's time."""

    def __init__(self) -> None:
        self.locations = {
            name: (panel, *target.split(":"))
            for panel, commands in PANELS.items()
            for name, target in commands.items()
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self.locations)

    def __len__(self) -> int:
        return len(self.locations)

    def __getitem__(self, name: str) -> Any:
        panel, module, attribute = self.locations[name]
        target = getattr(import_module(f"hookpm.cli.{module}"), attribute)
        wrapper = typer.Typer()
        if isinstance(target, typer.Typer):
            wrapper.add_typer(target, name=name, rich_help_panel=panel)
        else:
            wrapper.command(name, rich_help_panel=panel)(target)
        return typer.main.get_group(wrapper).commands[name]


class Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "commands": Commands()})

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:  # A usage error quotes the wrong argument.
            error.message = hide_credentials(error.message)
            raise


app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"hookpm {version('hookpm')}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option(
            "-C",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Run as if hookpm had been started in this folder.",
        ),
    ] = None,
) -> None:
    """A package manager for coding-agent hooks.

    A host is a coding agent, such as Copilot or Claude Code.
    A hook is a command that a host runs on an event, such as a tool call.
    A registry is a source of hook packages. One is built in.

    To get started, run: hookpm install guard-dangerous
    """
    if folder:
        os.chdir(folder)
        os.environ["PWD"] = os.getcwd()  # Hooks and other child processes read it.


def main() -> None:
    """Run a command. Any error is printed as a message and a hint, with exit code 1."""
    _prepare_process()
    selected = {"scope": "repository"}  # The --user and --policy options change this.
    try:
        app(prog_name="hookpm", obj=selected)
    except HookpmError as error:
        output.error(error.message, render_hint(error.hint, selected["scope"]))
    except OSError as error:
        path = error.filename2 or error.filename
        if path is None and isinstance(error, FileNotFoundError):
            path = "The current folder"
        place = f"{path}: " if path else ""
        output.error(
            f"{place}{error.strerror or error}.",
            "Check the path, its permissions and the free disk space, then run the command again.",
        )
    except Exception as error:
        if os.environ.get("HOOKPM_DEBUG"):
            raise
        output.error(
            f"hookpm failed unexpectedly with {type(error).__name__}: {error}",
            "Please report this bug. Set HOOKPM_DEBUG=1 to print a traceback.",
        )
    sys.exit(1)


def _prepare_process() -> None:
    # File names are part of a package's hash, so they must be read as UTF-8 in every locale.
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller has closed this stream.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    # Without this, Windows would run a git.exe that a cloned repository contains.
    if sys.platform == "win32":
        os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112

"""What a generated entry starts: python3 -I -S run.py HOST EVENT [STEP-ID ...] < payload

Python compiles this file on every call, and any version of it must get as far as the check.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

HERE = os.path.dirname(os.path.abspath(__file__))
VENDOR = os.path.dirname(HERE)


def load(name):  # type: (str) -> Any
    module = sys.modules["hookpm_runtime." + name] = type(sys)("hookpm_runtime." + name)
    with open(os.path.join(HERE, name + ".py"), "rb") as source:
        exec(compile(source.read(), source.name, "exec"), vars(module))
    return module


def import_main(scope):  # type: (str) -> Any
    bytecode, folders = load("bytecode"), load("folders")
    if scope != "policy":  # whose code must not come from where a user can write
        try:  # noqa: SIM105
            bytecode.Loader.cache = folders.private_folder("cache", "bytecode-v1")
        except OSError:
            pass
    bytecode.load_from(VENDOR, bytecode.Loader)

    # The folder's name has a hyphen, so no import statement can find it.
    package = sys.modules["hookpm_runtime"] = type(sys)("hookpm_runtime")
    package.__path__ = [HERE]
    exec(bytecode.Loader("", os.path.join(HERE, "__init__.py")).get_code(""), vars(package))
    from hookpm_runtime.process import main

    return main


def start():  # type: () -> None
    steps = None
    try:
        with open(os.path.join(VENDOR, "steps.json"), "rb") as file:
            installed = load("quick_json").loads(file.read())
        steps = installed["steps"]
        if sys.version_info < (3, 9):  # noqa: UP036
            found = sys.executable + " is " + sys.version.split()[0]
            load("cannot_start").give_up("it needs Python 3.9 or later, and " + found + ".", steps)
        import_main(installed["scope"])(VENDOR, installed, sys.argv[1:])
    except Exception as error:
        why = "its files in " + VENDOR + " are damaged (" + repr(error)[:200] + ")."
        load("cannot_start").give_up(why + " Run `hookpm verify`.", steps)


if __name__ == "__main__":
    start()

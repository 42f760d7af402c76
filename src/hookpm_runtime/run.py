"""What a generated entry starts: python3 -I -S run.py HOST EVENT [STEP-ID ...] < payload

Python compiles this file on every call, and any version of it must get as far as the check.
"""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("hookpm: hooks need Python 3.9 or later; " + sys.executable + " is " + sys.version)


def start():  # type: () -> None
    import json
    import os

    here = os.path.dirname(os.path.abspath(__file__))
    vendor = os.path.dirname(here)

    def load(name, file):  # type: (str, str) -> dict[str, Any]
        module = sys.modules[name] = type(sys)(name)
        with open(os.path.join(here, file), "rb") as source:
            exec(compile(source.read(), source.name, "exec"), vars(module))
        return vars(module)

    with open(os.path.join(vendor, "steps.json"), "rb") as file:
        installed = json.load(file)
    bytecode = load("hookpm_runtime.bytecode", "bytecode.py")
    folders = load("hookpm_runtime.folders", "folders.py")
    loader = bytecode["Loader"]
    if installed["scope"] != "policy":  # whose code must not come from where a user can write
        try:  # noqa: SIM105
            loader.cache = folders["private_folder"]("cache", "bytecode")
        except OSError:
            pass
    bytecode["load_from"](vendor, loader)

    # The folder's name has a hyphen, so no import statement can find it.
    package = sys.modules["hookpm_runtime"] = type(sys)("hookpm_runtime")
    package.__path__ = [here]
    exec(loader("", os.path.join(here, "__init__.py")).get_code(""), vars(package))

    from hookpm_runtime.process import main

    main(vendor, installed, sys.argv[1:])


TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

if __name__ == "__main__":
    start()

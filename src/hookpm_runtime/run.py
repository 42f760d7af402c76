"""What a generated entry starts: python3 -I -S run.py HOST EVENT [STEP-ID ...] < payload

Python compiles this file and bytecode.py on every call, so both stay small. Any Python 3 must get
as far as cannot_start.py.
"""

import gc
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
VENDOR = os.path.dirname(HERE)
# Policy hooks must take no code from where a user can write.
MAY_CACHE = (b'{"version": 1, "scope": "repository"', b'{"version": 1, "scope": "user"')


def read(*path: str) -> bytes:
    with open(os.path.join(*path), "rb", 0) as file:
        return file.read()


try:
    if sys.version_info < (3, 9):  # noqa: UP036
        raise NotImplementedError
    gc.set_threshold(100000)  # most calls end before they have garbage worth a search
    installed = read(VENDOR, "steps.json")
    bytecode = sys.modules["hookpm_runtime.bytecode"] = type(sys)("hookpm_runtime.bytecode")
    exec(read(HERE, "bytecode.py"), vars(bytecode))  # not compile(), whose first call is dear
    bytecode.import_runtime(HERE, cached=installed.startswith(MAY_CACHE))
    from hookpm_runtime.process import main

    main(VENDOR, installed, sys.argv[1:])
except Exception as error:
    exec(read(HERE, "cannot_start.py"), {"__name__": "__main__", "VENDOR": VENDOR, "ERROR": error})

"""The script that the launcher starts on a warm call, with the same arguments as run.py.

It never runs as source. `bytecode.bundle` compiles it together with the modules that every call
needs, so that Python has nothing to find or parse. If it fails before it has read stdin, as it does
on another Python version, the launcher starts run.py and so makes a new one.
"""

import gc
import os
import sys
from _frozen_importlib import ModuleSpec

gc.set_threshold(100000)  # Most calls end before a garbage collection would pay off.
modules = globals()["MODULES"]
for name, code in modules:
    module = sys.modules[name] = type(sys)(name)
    module.__file__, is_package = code.co_filename, code.co_filename.endswith("__init__.py")
    module.__spec__ = ModuleSpec(name, None, is_package=is_package)
    if is_package:
        module.__path__ = [os.path.dirname(code.co_filename)]
for name, code in modules:
    exec(code, vars(sys.modules[name]))
    if "." in name:
        parent, _, child = name.rpartition(".")
        setattr(sys.modules[parent], child, sys.modules[name])

from hookpm_runtime import bytecode, main  # noqa: E402

HERE = os.path.dirname(bytecode.__file__)
bytecode.use_cache(HERE)
bytecode.load_from(HERE, bytecode.Loader)
main.main(HERE, sys.argv[1:], is_checked=False)

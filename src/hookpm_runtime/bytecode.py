"""A bytecode cache keyed on the source's content, so that it is never stale."""

import _imp
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER, FileFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


class Loader(SourceFileLoader):
    """Loads a source file through that cache, never through a __pycache__ folder."""

    cache = ""

    def get_data(self, path: str) -> bytes:
        with open(path, "rb", 0) as file:
            return file.read()

    def get_code(self, fullname: str) -> "CodeType":
        source = self.get_data(self.path)
        entry = f"{self.cache}/{_imp.source_hash(0, MAGIC_NUMBER + source).hex()}-{len(source)}"
        try:
            stored = self.get_data(entry) if self.cache else b""
        except OSError:
            stored = b""
        if stored[:8] == _imp.source_hash(0, stored[8:]):
            code: CodeType = marshal.loads(stored[8:])
            _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
            return code
        code = compile(source, self.path, "exec", dont_inherit=True)
        if self.cache:
            # set_data writes atomically and ignores errors.
            stored = marshal.dumps(code)
            self.set_data(entry, _imp.source_hash(0, stored) + stored)
        return code


class _Finder:
    """Finds a submodule in a folder of `load_from`, without listing that folder as Python would."""

    def __init__(self) -> None:
        self.loaders: dict[str, type[Loader]] = {}  # By folder, with a separator at its end.

    def loader_for(self, path: str) -> "type[Loader] | None":
        path += os.sep
        for folder, loader in self.loaders.items():
            if path.startswith(folder):
                return loader
        return None

    def find_spec(self, name: str, path: "Any", target: object = None) -> "ModuleSpec | None":
        if type(path) is not list or len(path) != 1 or not (loader := self.loader_for(path[0])):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        is_package = os.access(file := f"{stem}{os.sep}__init__.py", os.F_OK)
        if not is_package and not os.access(file := f"{stem}.py", os.F_OK):
            return None
        spec = ModuleSpec(name, loader(name, file), origin=file)
        spec.has_location, spec.cached = True, ""
        spec.submodule_search_locations = [stem] if is_package else None
        return spec

    def path_hook(self, path: str) -> FileFinder:
        """This serves a plain folder of modules, and one that a package puts on sys.path."""
        if not (loader := self.loader_for(path)):
            raise ImportError(path)
        return FileFinder(path, (loader, [".py"]))


_finder = _Finder()


def load_from(folder: str, loader: type[Loader]) -> None:
    """Have every import from `folder` or below use `loader`."""
    if not _finder.loaders:
        sys.meta_path.insert(0, _finder)
        sys.path_hooks.insert(0, _finder.path_hook)
    # Another thread may be reading the old table. The newest folder comes first.
    _finder.loaders = {folder + os.sep: loader, **_finder.loaders}


def use_cache(runtime: str) -> None:
    """The folder `runtime` must be in the user's private cache, two levels down."""
    Loader.cache = os.path.dirname(os.path.dirname(runtime)) + "/bytecode-v1"


def import_runtime(folder: str, cached: bool) -> None:
    """Import `folder` as hookpm_runtime. Its name has a hyphen, so `import` cannot find it."""
    if cached:
        use_cache(folder)
    load_from(folder, Loader)
    package = sys.modules["hookpm_runtime"] = type(sys)("hookpm_runtime")
    package.__path__, package.__file__ = [folder], os.path.join(folder, "__init__.py")
    exec(Loader("", package.__file__).get_code(""), vars(package))
    # This is what `import` does, so that sys.modules has each module after those that it needs.
    sys.modules["hookpm_runtime"] = sys.modules.pop("hookpm_runtime")


def bundle(runtime: str) -> bytes:
    """Return a .pyc file of warm_start.py, with the runtime's modules that are loaded now."""
    modules = [
        (name, Loader("", str(module.__file__)).get_code(""))
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in ("__future__", "hookpm_runtime")
    ]
    script = Loader("", os.path.join(runtime, "warm_start.py"))
    code = compile(b"MODULES = b'?'\n" + script.get_data(script.path), script.path, "exec")
    constants = (tuple(modules) if value == b"?" else value for value in code.co_consts)
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(code.replace(co_consts=tuple(constants)))

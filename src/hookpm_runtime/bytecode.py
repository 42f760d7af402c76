"""A bytecode cache keyed on the source's content, so that it is never stale.

run.py loads this file before the cache exists, so it stays small.
"""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from _frozen_importlib_external import MAGIC_NUMBER, FileFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType


class Loader(SourceFileLoader):
    """Compiles a source file, and neither reads nor writes a __pycache__ beside it."""

    cache: str | None = None

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        if not self.cache:
            return compile(source, self.path, "exec", dont_inherit=True)
        digest = _imp.source_hash(0, MAGIC_NUMBER + source).hex()
        entry = os.path.join(self.cache, f"{digest}-{len(source)}.{sys.implementation.cache_tag}")
        try:
            stored = self.get_data(entry)
        except OSError:
            stored = b""
        if stored[:8] == _imp.source_hash(0, stored[8:]):
            code: CodeType = marshal.loads(stored[8:])
            _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
            return code
        code = compile(source, self.path, "exec", dont_inherit=True)
        stored = marshal.dumps(code)
        self.set_data(entry, _imp.source_hash(0, stored) + stored)  # atomic; ignores a full disk
        return code


def load_from(folder: str, loader: type[Loader]) -> None:
    """Have every import from `folder` or below use `loader`."""

    def finder(path: str) -> FileFinder:
        if not (path + os.sep).startswith(folder + os.sep):
            raise ImportError(path)
        return FileFinder(path, (loader, [".py"]))

    sys.path_hooks.insert(0, finder)

"""Write files. Changes to installed hooks go through `install.apply`, which builds on this."""

import codecs
import os
import shutil
from pathlib import Path

from hookpm.model import File, Tree


def is_executable(status: os.stat_result) -> bool:
    """Windows has no executable bit. Python makes one up there, from the file's extension."""
    return os.name != "nt" and bool(status.st_mode & 0o100)


def byte_order_mark(data: bytes) -> bytes:
    """Return the UTF-8 BOM if a user's file starts with one, so that an edit can put it back."""
    return codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""


def relative_path(path: Path, start: Path) -> str:
    """Return the way from `start` to `path`, with slashes. To another drive, that is absolute."""
    if path.drive.lower() != start.drive.lower():
        return path.as_posix()
    return Path(os.path.relpath(path, start)).as_posix()


def write_folder(folder: Path, tree: Tree) -> None:
    """Write a tree of files. This is not atomic, so no running agent may be reading the folder."""
    for name, (data, executable) in tree.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o777 if executable else 0o666)
        path.write_bytes(data)


def create_file(path: Path, file: File, replaces: Path | None = None) -> None:
    """Write a new file, which the caller will rename into place. Fails if `path` exists.

    `replaces` is the user's file that it will replace. The new file then gets that file's
    permissions, and is flushed to disk so that a power cut after the rename cannot lose both.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o777 if file.executable else 0o666
    if replaces:
        mode = 0o600  # The replaced file may be private, so this one starts out private too.
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(file.data)
        if replaces:
            stream.flush()
            os.fsync(stream.fileno())
            shutil.copymode(replaces, path)


def replace_file(path: Path, data: bytes, *, preserve: bool = False) -> None:
    """Write a file atomically: a reader sees the old content or the new, never a part.

    Use `preserve` for an existing file of the user's. It keeps the file's permissions and writes
    through a symbolic link.
    """
    if preserve:
        path = path.resolve()
    # The name is random so that concurrent writers do not collide. Hosts skip dot files.
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        create_file(temporary, File(data), replaces=path if preserve else None)
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise

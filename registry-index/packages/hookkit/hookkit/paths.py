"""Paths as text, the same on every platform. A Windows path looks like C:/Users/me."""

from __future__ import annotations

MAX_PATH = 4096
_UNKNOWN = "\0"


def resolve(path: str, cwd: str) -> str:
    """Make a path absolute. One that starts with an unknown value keeps that start."""
    if _has_drive(path):
        path = path[0].upper() + path[1:].replace("\\", "/")
    elif path.startswith("/"):
        path = cwd[:2] + path if _has_drive(cwd) and not _is_posix_only(path) else path
    elif not path or path[0] > "\3":
        path = f"{cwd}/{path}"
    if len(path) > MAX_PATH:
        return _UNKNOWN
    start, *parts = path.split("/")
    if not start and parts and len(parts[0]) == 1 and parts[0].isalpha() and _has_drive(cwd):
        start = parts.pop(0).upper() + ":"  # Git Bash's /c/Users
    kept: list[str] = []
    for part in parts:
        if part == "..":
            del kept[-1:]
        elif part not in ("", "."):
            kept.append(part)
    return "/".join([start, *kept]) or "/"


def inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def matches(text: str, pattern: str) -> bool:
    """Match with `*` and `?`. Unlike fnmatch, this needs no regex to be compiled."""
    if "*" not in pattern:
        return len(text) == len(pattern) and _starts(text, pattern, 0)
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(text) - len(last)
    if position > end or not _starts(text, first, 0) or not _starts(text, last, end):
        return False
    for piece in middle:
        if "?" in piece:
            starts = range(position, end - len(piece) + 1)
            position = next((at for at in starts if _starts(text, piece, at)), -1)
        else:
            position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def glob_matches(name: str, pattern: str) -> bool:
    """Whether one part of a shell glob would match a name. `*` skips dot files; `**` does not."""
    if name.startswith(".") and not pattern.startswith((".", "**")):
        return False
    while (start := pattern.find("[")) >= 0 and (end := pattern.find("]", start + 2)) >= 0:
        pattern = pattern[:start] + "?" + pattern[end + 1 :]
    return matches(name, pattern)


def _starts(text: str, piece: str, at: int) -> bool:
    if "?" not in piece:
        return text.startswith(piece, at)
    return all(wanted in ("?", text[at + n]) for n, wanted in enumerate(piece))


def _has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha() and path[2:3] in ("", "/", "\\")


def _is_posix_only(path: str) -> bool:
    return path.startswith(("/tmp", "/dev/", "//")) or (path[1:2].isalpha() and path[2:3] in "/")

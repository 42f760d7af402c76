"""The launcher's Python part. It unpacks the locked runtime if that is needed, and runs it."""

import os
import sys

# In the launcher, store.py comes directly before this file.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from .store import (
        ANSWERED,
        NO_RUNTIME,
        RUNTIME,
        find_cache,
        is_complete,
        keep_launcher,
        lock_path,
        locked_hashes,
        read,
        read_archive,
        removed,
        state_folder,
        unpack,
        unpacked_name,
        usual_cache,
        write,
    )

CURSOR_ALLOWS = '{"permission": "allow"}'  # Cursor takes silence from a guard for a failure.


def find_runtime(scope: str, vendor: str) -> str:
    """Return the folder of the locked runtime, or else of the one that ran here last."""
    if scope == "policy":
        sha256 = locked_hashes(read(lock_path(scope, vendor)))[RUNTIME]
        return f"{vendor}/{unpacked_name(RUNTIME, sha256)}"
    cache = find_cache()
    try:
        sha256 = locked_hashes(read(lock_path(scope, vendor)))[RUNTIME]
        folder = f"{cache}/unpacked-v1/{unpacked_name(RUNTIME, sha256)}"
        if not is_complete(folder):
            unpack(read_archive(read(f"{vendor}/{RUNTIME}.tar.gz"), sha256), folder)
    except (OSError, ValueError, KeyError):
        _, script = os.fsdecode(read(f"{state_folder(cache, vendor)}/start")).splitlines()
        folder = os.path.dirname(script)
        if not is_complete(folder):
            raise
    return folder


def remember(vendor: str, runtime: str, compiled: bytes) -> None:
    """Let later calls go straight to this Python and runtime, even if the project's files go."""
    script = f"{runtime}/start.{sys.implementation.cache_tag}.pyc"
    start = f"{os.path.realpath(sys.executable)}\n{script}\n"
    try:
        keep_launcher(read(__file__))
        write(script, compiled)
        write(f"{state_folder(find_cache(), vendor)}/start", os.fsencode(start))
    except OSError:  # The next call is only slower.
        print("hookpm cannot write to its cache.", file=sys.stderr)


def cannot_run(error: Exception, scope: str, on_failure: str) -> "NoReturn":
    """Answer for Cursor, whose entry starts Python with no shell to answer in its place."""
    import re

    call = sys.stdin.buffer.read().decode(errors="replace")
    command = '[{,] ?"command": ?"@safe-command.regex@( ?(&&|;|[|]) ?@safe-command.regex@)*"'
    tool = '[{,] ?"tool_name": ?"@safe-tool.regex@"'
    is_safe = call.count('"command":') < 2 and re.search(f"{command}|{tool}", call)
    print(f"hookpm cannot run its hooks ({error}). Run hookpm install.", file=sys.stderr)
    if on_failure != "warn" and (scope == "policy" or not is_safe):
        sys.exit(2)
    print(CURSOR_ALLOWS)
    sys.exit(0)


def launch(scope: str, vendor: str, host: str, _event: str, on_failure: str, *_: str) -> None:
    try:
        runtime = find_runtime(scope, os.path.abspath(vendor))
        code = read(f"{runtime}/run.py")
    except (OSError, ValueError, KeyError) as error:
        is_uninstalled = RUNTIME in removed(state_folder(usual_cache(), vendor))
        if "shell" in sys._xoptions:
            if is_uninstalled and host == "cursor":
                print(CURSOR_ALLOWS)
            sys.exit(ANSWERED if is_uninstalled else NO_RUNTIME)
        cannot_run(error, scope, "warn" if is_uninstalled else on_failure)
    names: dict[str, object] = {"__file__": f"{runtime}/run.py"}
    if scope != "policy":
        names["REMEMBER"] = lambda compiled: remember(vendor, runtime, compiled)
    exec(code, names)


if __name__ == "__main__":
    launch(*sys.argv[1:])

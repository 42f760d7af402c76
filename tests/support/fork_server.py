"""Runs hookpm in a fork of a process that has already imported it. Linux only.

The tests start hookpm thousands of times, and its imports take longer than most commands.
"""

import atexit
import contextlib
import functools
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading

LIBRARIES = (
    "typer",
    "tomlkit",
    "tomli_w",
    "resolvelib",
    "filelock",
    "yaml",
    "packaging.specifiers",
)
TIMEOUT = 300
_MAX_MESSAGE = 2**17
_in_use = threading.Lock()


@functools.cache
def _connection():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env={"LANG": "C.UTF-8"})
    return ours


def run(args, cwd, env, stdin):
    """Return the finished process, or None if the caller must start one itself."""
    request = json.dumps([args, os.fspath(cwd), env]).encode()
    if len(request) > _MAX_MESSAGE or not _in_use.acquire(blocking=False):
        return None
    with contextlib.ExitStack() as stack:
        stack.callback(_in_use.release)
        files = [
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        ]
        files[0].write(stdin)
        files[0].seek(0)
        socket.send_fds(_connection(), [request], [file.fileno() for file in files])
        code = int(_connection().recv(100))
        for file in files:
            file.seek(0)
        return subprocess.CompletedProcess(args, code, files[1].read(), files[2].read())


def _serve():
    """Return the arguments of one command, in the child that is to run it."""
    import hookpm

    modules = [module.name for module in pkgutil.walk_packages(hookpm.__path__, "hookpm.")]
    # The command line's own modules look at the terminal when they are imported.
    skipped = ("hookpm.cli", "hookpm.__main__", "hookpm.serve", "hookpm.catalogue.site")
    for name in (*LIBRARIES, *(name for name in modules if not name.startswith(skipped))):
        importlib.import_module(name)
    connection = socket.socket(fileno=os.dup(0))
    while True:
        request, descriptors, _, _ = socket.recv_fds(connection, _MAX_MESSAGE, 3)
        if not request:
            sys.exit()
        if not (child := os.fork()):
            break
        for descriptor in descriptors:
            os.close(descriptor)
        connection.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    connection.close()
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    args, cwd, env = json.loads(request)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.alarm(TIMEOUT)
    return args


if __name__ == "__main__":
    sys.argv[1:] = _serve()
    try:
        runpy.run_module("hookpm", run_name="__main__", alter_sys=True)
    except SystemExit as done:
        # Python's own exit would copy every page of the parent, only to free its objects.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(done.code)

"""The Windows side of support/wine.py, which runs on Windows Python under Wine."""

import json
import os
import socket
import subprocess
import sys


def serve():
    """Start a program for each line of stdin. Only a Windows parent can set all its variables."""
    for line in sys.stdin:
        request = json.loads(line)
        try:
            done = subprocess.run(
                request["command"],
                cwd=request["cwd"],
                env=request["env"],
                input=request["stdin"].encode(),
                capture_output=True,
                timeout=request["timeout"],
                # With no console, pwsh.exe does nothing and exits with 0.
                creationflags=subprocess.CREATE_NO_WINDOW,
            )
            streams = [data.decode(errors="replace") for data in (done.stdout, done.stderr)]
            print(json.dumps([done.returncode, *streams]), flush=True)
        except (OSError, subprocess.TimeoutExpired) as error:
            print(json.dumps([-1, "", repr(error)]), flush=True)


def git(port):
    """Act as git.exe, by having the test's process run the real git."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("GIT_")}
    request = [sys.argv[1:], os.getcwd(), variables, sys.stdin.buffer.read().hex()]
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(json.dumps(request).encode() + b"\n")
        code, stdout, stderr = json.loads(connection.makefile().readline())
    sys.stdout.buffer.write(bytes.fromhex(stdout))
    sys.stderr.buffer.write(bytes.fromhex(stderr))
    sys.exit(code)


if __name__ == "__main__":
    serve()

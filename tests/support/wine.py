"""A lab as a Windows machine, under Wine. `.ci/wine` fetches the programs.

There is no git for Windows to fetch, so git.exe passes each command to this machine's git. The
bash of MSYS2, which Git for Windows ships, runs under Wine but hangs as soon as it forks.
"""

import io
import json
import os
import re
import shutil
import socketserver
import subprocess
import threading
import zipfile
from pathlib import Path

from support import inside_wine
from support.lab import _checked
from support.mounts import read_only
from support.programs import DOWNLOADS, PROJECT, missing

WINE, SERVER = Path("/usr/lib/wine/wine64"), Path("/usr/lib/wine/wineserver64")
TOOLS = DOWNLOADS / "windows"
PYTHON, PWSH = TOOLS / "python/python.exe", TOOLS / "powershell/powershell/pwsh.exe"
TIMEOUT = 300
_SYSTEM_PATH = r"C:\windows\system32;C:\windows\system32\WindowsPowerShell\v1.0"
# Wine reads its overrides from each process's environment.
_VARIABLES = {
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mshtml,amsi=;winedbg.exe=d;powershell.exe=n",
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
}


def dos(path):
    """Return a path as Windows programs see it."""
    return "Z:" + str(path).replace("/", "\\")


def _unix(text):
    return re.sub(r"(?i)\bZ:(?=[\\/])", "", text).replace("\\", "/")


def write_program(path, source):
    """Write an .exe that runs Python source, in the way that pip writes a package's commands."""
    [stub] = TOOLS.glob("python/lib/*/site-packages/pip/_vendor/distlib/t64.exe")
    with zipfile.ZipFile(script := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", source)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stub.read_bytes() + f'#!"{dos(PYTHON)}" -IS\n'.encode() + script.getvalue())


class Wine:
    """A running Wine with a scratch prefix. It also ends by itself if this process is killed."""

    def __init__(self, prefix):
        if not (WINE.exists() and (TOOLS / "complete").exists()):
            missing("Wine and the Windows programs are not set up; .ci/wine does that")
        template, self.drive_c = TOOLS / "prefix", prefix / "drive_c"
        self.drive_c.mkdir()
        (self.drive_c / "windows").symlink_to(template / "drive_c/windows")
        shutil.copytree(template / "dosdevices", prefix / "dosdevices", symlinks=True)
        for registry in template.glob("*.reg"):
            shutil.copy(registry, prefix)
        (prefix / ".update-timestamp").write_text("disable\n")
        self.env = {**_VARIABLES, "WINEPREFIX": str(prefix), "HOME": str(prefix), "LANG": "C.UTF-8"}
        # Drive Z: is this machine's root, so a Linux policy path would lead to the real /etc.
        self.confined = read_only("/etc")
        self.process = subprocess.Popen(
            [*self.confined, WINE, PYTHON, "-IS", dos(inside_wine.__file__)],
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, **request):
        print(json.dumps({**request, "timeout": TIMEOUT}), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        assert reply, f"Wine has ended: {self.stop()}"
        return subprocess.CompletedProcess(request["command"], *json.loads(reply))

    def stop(self):
        """End every process of this prefix, and return what Wine has printed."""
        for option in ("--kill", "--wait"):
            subprocess.run([*self.confined, SERVER, option], env=self.env, timeout=TIMEOUT)
        return self.process.communicate(timeout=TIMEOUT)[1]


class _GitRelay(socketserver.StreamRequestHandler):
    def handle(self):
        lab = self.server.lab
        words, cwd, variables, stdin = json.loads(self.rfile.readline())
        done = subprocess.run(
            ["git", "-c", "core.fileMode=false", *map(_unix, words)],
            cwd=_unix(cwd),
            env={**lab.env, **{name: _unix(value) for name, value in variables.items()}},
            input=bytes.fromhex(stdin),
            capture_output=True,
        )
        stdout = done.stdout.replace(os.fsencode(lab.root), b"Z:" + os.fsencode(lab.root))
        self.wfile.write(json.dumps([done.returncode, stdout.hex(), done.stderr.hex()]).encode())


class Windows:
    """The lab's folders, with a profile of their own. PATH has git.exe and python.exe."""

    def __init__(self, lab, wine):
        self.lab, self.wine = lab, wine
        self.home, self.git_folder = lab.root / "Zoë Doe", lab.root / "Git"
        self.local = self.home / "AppData/Local"
        (self.local / "Temp").mkdir(parents=True)
        self.relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _GitRelay)
        self.relay.lab = lab
        threading.Thread(target=self.relay.serve_forever, args=[0.05], daemon=True).start()
        source = Path(inside_wine.__file__).read_text().partition("if __name__")[0]
        port = self.relay.server_address[1]
        write_program(self.git_folder / "cmd/git.exe", f"{source}git({port})")
        self.path = [self.git_folder / "cmd", PYTHON.parent]
        self.env = {
            **wine.env,
            "SystemRoot": r"C:\windows",
            "PATHEXT": ".COM;.EXE;.BAT;.CMD",
            "USERPROFILE": dos(self.home),
            "LOCALAPPDATA": dos(self.local),
            "APPDATA": dos(self.home / "AppData/Roaming"),
            "TEMP": dos(self.local / "Temp"),
            "PYTHONPATH": dos(PROJECT / "src"),
        }
        del self.env["HOME"]

    def close(self):
        self.relay.shutdown()
        self.relay.server_close()

    def add_bash(self):
        """Put bash where Git for Windows has it, which is not on PATH."""
        (self.git_folder / "usr").symlink_to(TOOLS / "m2-bash/Library/usr")

    def run(self, command, cwd=None, env=None, stdin="", code=0):
        """Run a list of words or a whole command line. Check the exit code unless it is None."""
        path = ";".join([*map(dos, self.path), _SYSTEM_PATH])
        done = self.wine.run(
            command=command,
            cwd=dos(cwd or self.lab.repo),
            env={**self.env, "PATH": path, **(env or {})},
            stdin=stdin,
        )
        return _checked(done, code)

    def hookpm(self, *args, **options):
        done = self.run([dos(PYTHON), "-m", "hookpm", *args], **options)
        assert "Traceback (most recent" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.hookpm(*args, "--json", **options).stdout)

    def powershell(self, script, **options):
        return self.run([dos(PWSH), "-NoProfile", "-NonInteractive", "-Command", script], **options)

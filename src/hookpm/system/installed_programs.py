"""Whether a hook would find a program on this machine."""

import os
import shutil
import sys
from pathlib import Path


def is_installed(program: str) -> bool:
    folders = os.get_exec_path()
    if sys.platform == "win32":
        from hookpm_runtime import windows

        if bash := windows.find_bash():  # It adds its own programs to PATH.
            git = Path(bash).parents[1]
            folders += [str(git / own) for own in ("bin", "usr/bin", "mingw64/bin")]
        elif program == "bash":
            return False
    return bool(shutil.which(program, path=os.pathsep.join(folders)))

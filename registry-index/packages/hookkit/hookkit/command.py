"""What the parsers produce, and the state of the shell that they follow."""

from __future__ import annotations

from hookkit.paths import inside, resolve

# Values are plain strings. These characters stand for what only running the command would tell.
UNKNOWN = "\0"
DOWNLOAD = "\1"  # text fetched from the network
UNSET = "\2"  # a variable that the command line never set, so it may be empty
ITEM = "\3"  # separates the items of a list, such as an array or the output of `find`


class TooComplex(Exception):
    """The command line is past a limit. The message says which."""


class Scope:
    """A shell's folder and variables. A subshell or a wrapper works on a copy."""

    def __init__(self, shell: str, cwd: str, root: str, home: str) -> None:
        self.shell, self.cwd, self.root, self.home = shell, cwd, root, home
        self.variables: dict[str, str] = {}
        self.pushed: tuple[str, ...] = ()
        self.previous = UNKNOWN
        self.unset = UNSET  # becomes UNKNOWN once the script checks its variables
        self.via: tuple[str, ...] = ()
        self.mounts: dict[str, str] | None = None  # set inside a throwaway container

    def child(self, via: str = "", shell: str = "") -> Scope:
        child = Scope.__new__(Scope)
        child.__dict__.update(self.__dict__)
        child.variables = dict(self.variables)
        child.via = (*self.via, via) if via else self.via
        child.shell = shell or self.shell
        return child

    def locate(self, word: str) -> str:
        if self.shell != "bash":
            word = word.replace("\\", "/")
            if word == "~" or word.startswith("~/"):
                word = self.home + word[1:]
        return resolve(word, self.cwd)

    def change_folder(self, word: str) -> None:
        self.previous, self.cwd = self.cwd, self.previous if word == "-" else self.locate(word)

    def set_arguments(self, args: list[str]) -> None:
        self.variables.update(zip("123456789", args))
        self.variables["@"] = self.variables["*"] = ITEM.join(args)

    def get(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        name = name if self.shell == "bash" else name.upper()
        if name in ("PWD", "CD", "OLDPWD"):
            return self.previous if name == "OLDPWD" else self.cwd
        if name in ("USER", "USERNAME", "LOGNAME"):
            return self.home.rpartition("/")[2]
        if name in ("GITHUB_WORKSPACE", "COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"):
            return self.root
        return _USUAL_VALUES.get(name, self.unset).replace("~", self.home)


_USUAL_VALUES = {
    **dict.fromkeys(("HOME", "USERPROFILE", "HOMEPATH"), "~"),
    **dict.fromkeys(("TMPDIR", "TEMP", "TMP", "RUNNER_TEMP"), "/tmp/"),
    **dict.fromkeys(("SYSTEMROOT", "WINDIR"), "C:/Windows"),
    "SHELL": "/bin/sh",
    "HOMEDRIVE": "",
    "SYSTEMDRIVE": "C:",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMFILES(X86)": "C:/Program Files (x86)",
    "PROGRAMDATA": "C:/ProgramData",
    "APPDATA": "~/AppData/Roaming",
    "LOCALAPPDATA": "~/AppData/Local",
    "ONEDRIVE": "~/OneDrive",
    "XDG_CACHE_HOME": "~/.cache",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "COPILOT_HOME": "~/.copilot",
}


class Command:
    """One program with its arguments, after quotes, variables and wrappers."""

    def __init__(self, words: list[str], scope: Scope, stdin: str, files: dict[str, str]) -> None:
        self.program = words[0]
        self.name = program_name(words[0])
        self.args = words[1:]  # a wrapper keeps only its own
        self._words = words
        self.shell, self.cwd, self.via = scope.shell, scope.cwd, scope.via
        self.stdin = stdin  # from a pipe or a heredoc; "" if there is none
        self.redirects: list[tuple[str, str]] = []  # (">", ">>" or "<", absolute path)
        self.code = ""  # for a shell or an interpreter: the program text, where it is known
        self.downloads = False
        self.variables = dict(scope.variables)  # those that the command line has set
        self._place = Scope(scope.shell, scope.cwd, scope.root, scope.home)
        self._mounts = scope.mounts
        self._files = files

    def path(self, word: str) -> str:
        """The absolute path that an argument names, with "/" between its parts. Globs stay."""
        path = self._place.locate(word)
        if self._mounts is None:
            return path
        for target, source in self._mounts.items():
            if inside(path, target):
                return resolve(source + "/" + path[len(target) :], UNKNOWN)
        return UNKNOWN

    def read(self, word: str) -> str:
        """A file's text, if the same command line wrote it; else UNKNOWN."""
        if word in ("-", "/dev/stdin", "/dev/fd/0"):
            return self.stdin
        return self._files.get(self._place.locate(word), UNKNOWN)

    def whole(self) -> Command:
        """A wrapper with all its arguments, those of the command that it runs too."""
        whole = Command.__new__(Command)
        vars(whole).update(vars(self), args=self._words[1:])
        return whole

    def __repr__(self) -> str:
        return f"Command({[self.name, *self.args]!r}, cwd={self.cwd!r}, via={self.via!r})"


def program_name(program: str) -> str:
    name = program.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat", ".com")) else name


def is_known(text: str) -> bool:
    return UNKNOWN not in text and DOWNLOAD not in text and UNSET not in text


def readable(text: str, limit: int = 200) -> str:
    """A value as it may stand in a message: one short line."""
    shown = "".join(c if c >= " " else " " if c in "\3\t\r\n" else "…" for c in text[:limit])
    return shown + "…" * (len(text) > limit)

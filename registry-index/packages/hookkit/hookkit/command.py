"""A parsed command, and the state of the shell in which it would run."""

from __future__ import annotations

from hookkit.paths import inside, resolve

# Values are plain strings. These placeholders stand for text that is known only at run time.
UNKNOWN = "\0"  # The text could be anything.
DOWNLOAD = "\1"  # The text is fetched from the network.
UNSET = "\2"  # The text is a variable that the command line never set, so it may be empty.
# This character separates the items of a list, such as an array or the output of `find`.
ITEM = "\3"

# These programs run the scripts in a package.json, or the recipes in a Makefile.
TASK_RUNNERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "make", "gmake")
CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")

_MAX_PUSHED_FOLDERS = 100


class TooComplex(Exception):
    """The command line exceeds one of the parser's limits. The message says which."""


class Scope:
    """A shell's folder and variables. A subshell or a wrapper works on a copy."""

    def __init__(self, shell: str, cwd: str, root: str, home: str) -> None:
        self.shell, self.cwd, self.root, self.home = shell, cwd, root, home
        self.variables: dict[str, str] = {}
        self.pushed_folders: tuple[str, ...] = ()
        self.previous_cwd = UNKNOWN
        self.unset_value = UNSET  # This becomes UNKNOWN once the script checks its variables.
        self.via: tuple[str, ...] = ()
        # In a new container, this maps each mounted folder to the host's folder.
        self.mounts: dict[str, str] | None = None
        self.env_files: tuple[str, ...] = ()  # A wrapper such as `dotenv` has loaded these.
        self.is_remote = False  # The shell is on another machine, or in a container.
        # In a script that was read from the disk, this is the typed command that started it.
        self.launcher: Command | None = None

    def child(self, via: str = "", shell: str = "") -> Scope:
        child = Scope.__new__(Scope)
        child.__dict__.update(self.__dict__)
        child.variables = dict(self.variables)
        child.via = (*self.via, via) if via else self.via
        child.shell = shell or self.shell
        return child

    def locate(self, word: str) -> str:
        """Return the absolute path that a word names in this shell."""
        if self.shell != "bash":
            word = word.replace("\\", "/")
            if word == "~" or word.startswith("~/"):
                word = self.home + word[1:]
        return resolve(word, self.cwd)

    def change_folder(self, word: str) -> None:
        target = self.previous_cwd if word == "-" else self.locate(word)
        self.previous_cwd, self.cwd = self.cwd, target

    def navigate(self, builtin: str, folder: str) -> None:
        """Apply `cd`, `pushd` or `popd`."""
        if builtin == "pushd":
            self.pushed_folders = (*self.pushed_folders, self.cwd)[-_MAX_PUSHED_FOLDERS:]
        elif builtin == "popd":
            folder = self.pushed_folders[-1] if self.pushed_folders else UNKNOWN
            self.pushed_folders = self.pushed_folders[:-1]
        self.change_folder(folder)

    def set_arguments(self, args: list[str]) -> None:
        if self.launcher:  # A script's arguments are all known, so the missing ones are empty.
            self.variables.update(dict.fromkeys("123456789", ""))
        self.variables.update(zip("123456789", args))
        self.variables["@"] = self.variables["*"] = ITEM.join(args)

    def arguments(self) -> list[str]:
        text = self.variables.get("@", "")
        return text.split(ITEM) if text else []

    def get(self, name: str) -> str:
        """Return a variable's value. Well-known ones, such as HOME, have their usual value."""
        if name in self.variables:
            return self.variables[name]
        if self.shell != "bash":
            name = name.upper()
        if name in ("PWD", "CD"):
            return self.cwd
        if name == "OLDPWD":
            return self.previous_cwd
        if name in ("USER", "USERNAME", "LOGNAME"):
            return self.home.rpartition("/")[2]
        if name in ("GITHUB_WORKSPACE", "COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"):
            return self.root
        return _USUAL_VALUES.get(name, self.unset_value).replace("~", self.home)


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
    "XDG_STATE_HOME": "~/.local/state",
    "COPILOT_HOME": "~/.copilot",
}


class Line:
    """What the commands of one command line have in common. The keys are absolute paths."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}  # This holds the text that the line writes to each file.
        self.tested: set[str] = set()  # The line checks whether these exist.
        # A glob that stands for a search maps to each folder and `find` expression behind it.
        self.searches: dict[str, list[tuple[str, list[str]]]] = {}


class Command:
    """One program with its expanded arguments. The README describes the attributes."""

    def __init__(self, words: list[str], scope: Scope, stdin: str, line: Line) -> None:
        self.program = words[0]
        self.name = program_name(words[0])
        self.args = words[1:]
        self._words = words
        self.shell, self.cwd, self.via = scope.shell, scope.cwd, scope.via
        self.stdin = stdin
        self.redirects: list[tuple[str, str]] = []
        self.output = ""  # This is "pipe", "file" or "substitution" if stdout is not shown.
        self.code = ""
        self.downloads = False
        self.variables = dict(scope.variables)
        self.script = ""
        self.launcher = scope.launcher
        self.line = line
        self.is_remote, self.env_files = scope.is_remote, scope.env_files
        self._scope = Scope(scope.shell, scope.cwd, scope.root, scope.home)
        self._mounts = scope.mounts

    def path(self, word: str) -> str:
        """Return the absolute path that an argument names, with "/" and unexpanded globs."""
        path = self._scope.locate(word)
        if self._mounts is None:
            return path
        for target, source in self._mounts.items():
            if inside(path, target):
                return resolve(source + "/" + path[len(target) :], UNKNOWN)
        return UNKNOWN

    def local_path(self, word: str) -> str:
        """Return the path that an argument names on this machine, or UNKNOWN if it names none."""
        return UNKNOWN if self.is_remote and self._mounts is None else self.path(word)

    def read(self, word: str) -> str:
        """Return a file's text if the same command line wrote it, or else UNKNOWN."""
        if word in ("-", "/dev/stdin", "/dev/fd/0"):
            return self.stdin
        return self.line.files.get(self._scope.locate(word), UNKNOWN)

    def whole(self) -> Command:
        """Return a copy whose `args` include those of the command that this one wraps."""
        whole = Command.__new__(Command)
        vars(whole).update(vars(self), args=self._words[1:])
        return whole

    def __repr__(self) -> str:
        return f"Command({[self.name, *self.args]!r}, cwd={self.cwd!r}, via={self.via!r})"


def program_name(program: str) -> str:
    """Return the name in lower case, without its folder or a Windows extension."""
    name = program.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat", ".com")) else name


def is_known(text: str) -> bool:
    """Return whether the text has no placeholder for a value that is known only at run time."""
    return UNKNOWN not in text and DOWNLOAD not in text and UNSET not in text


def readable(text: str, limit: int = 200) -> str:
    """Return the text as one short line for a message, with "…" in place of unknown values."""
    shown = ""
    for char in text[:limit]:
        if char in (ITEM, "\t", "\r", "\n"):
            shown += " "
        elif char < " ":
            shown += "…"
        else:
            shown += char
    return shown + "…" if len(text) > limit else shown

"""Judges a delete by where it lands."""

from __future__ import annotations

from hookkit import shell
from hookkit.command import is_known
from hookkit.options import word_list
from hookkit.paths import glob_matches, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookpm_runtime import Event

_EVERYTHING = {"*", "**", "*.*", ".*", ".[!.]*", ".[^.]*", "..?*", ".??*"}
_REBUILDABLE = word_list(
    "node_modules build dist out target obj coverage htmlcov __pycache__ .venv venv .tox .nox "
    ".next .nuxt .turbo .terraform .pytest_cache .mypy_cache .ruff_cache .parcel-cache .cache "
    "cache caches _cacache deriveddata tmp .tmp temp scratch logs .trash trash site-packages"
)
_TEMPORARY = word_list(
    "/tmp /var/tmp /var/folders /dev/shm /run/user c:/temp c:/tmp c:/windows/temp"
)
_REINSTALLABLE = word_list(
    "/var/lib/apt/lists /usr/local/go /usr/share/dotnet /opt/ghc /usr/local/lib/android "
    "/opt/hostedtoolcache /var/run/* /run/* /var/log/* /library/developer/commandlinetools"
)
_REINSTALLABLE_AT_HOME = word_list(
    ".npm .pnpm-store .node-gyp .ccache .m2 .ivy2 .gradle go/pkg downloads/* library/developer/* "
    "*conda*/envs/*"
)
_PRECIOUS_AT_HOME = word_list(
    ".ssh .gnupg .aws .kube .password-store .local/share/keyrings .bashrc .zshrc .profile "
    ".bash_profile .zprofile .gitconfig"
)
_SYSTEM = {"bin", "sbin", "lib", "lib64", "usr", "etc", "boot", "dev", "system", "windows"}
_GIT_STORE = ("objects", "refs", "head", "index", "config", "packed-refs", "logs", "modules")


class Places:
    """Paths are compared in lower case, as macOS and Windows compare them."""

    def __init__(self, event: Event) -> None:
        self.home = _parts(shell.home_of(event))
        root = _parts(shell.root_of(event))
        cwd = _parts(resolve(event.cwd or event.root, "/"))
        # An agent that has moved to another checkout, such as a worktree, is at work there too.
        is_checkout = not (_below(cwd, root) or _below(root, cwd) or _is_temporary(cwd))
        is_system = not _SYSTEM.isdisjoint(cwd[1:2]) or cwd[1:3] == ["var", "lib"]
        folders = [root, cwd] if is_checkout and not is_system else [root]
        self.projects = [folder for folder in folders if not _below(self.home, folder)]

    def harm(self, path: str, recursive: bool) -> str:
        """What deleting the path destroys: "system", "home", "project", "git-folder" or ""."""
        if not is_known(path[:1]):
            return ""
        whole = parts = _parts(path)
        while parts[1:] and parts[-1] in _EVERYTHING:
            parts = parts[:-1]
        wipes = recursive or parts != whole
        if wipes and len(parts) == 1:
            return "system"
        if wipes and _covers(parts, self.home):
            return "home" if len(parts) == len(self.home) else "system"
        for root in self.projects:
            is_dotted = len(whole) > len(root) and whole[-1].startswith(".")
            if recursive and is_dotted and _covers(whole, [*root, ".git"]):
                return "git-folder"
            if _covers(parts, root) and (recursive or (wipes and len(parts) == len(root))):
                return "project"
        for root in self.projects:
            if _below(parts, root):
                return "git-folder" if _harms_git(parts[len(root) :], wipes) else ""
        if (at_home := self._within_a_home(parts)) is not None:
            return "home" if _harms_home(at_home, wipes) else ""
        if _is_temporary(whole):
            return ""
        return "system" if _harms_system(parts, wipes) else ""

    def is_scratch(self, path: str) -> bool:
        """Whether a path is in a temporary folder, and not in the project or at home."""
        parts = _parts(path)
        kept = (*self.projects, self.home)
        return _is_temporary(parts) and not any(_below(parts, folder) for folder in kept)

    def is_home_or_top(self, path: str) -> bool:
        return _parts(path.rstrip("*").rstrip("/")) in ([""], self.home)

    def _within_a_home(self, parts: list[str]) -> list[str] | None:
        if _below(parts, self.home):
            return parts[len(self.home) :]
        if parts[1:2] == ["root"]:
            return parts[2:]
        return parts[3:] if parts[2:] and parts[1] in ("home", "users") else None


def is_rebuildable(path: str) -> bool:
    return any(part in _REBUILDABLE for part in path.lower().split("/"))


def _parts(path: str) -> list[str]:
    parts = path.lower().rstrip("/").split("/")
    if parts[1:2] == ["private"] and parts[2:]:  # macOS links /tmp, /var and /etc there
        del parts[1]
    elif parts[1:2] == ["mnt"] and parts[2:] and len(parts[2]) == 1:  # a drive, seen from WSL
        parts[:3] = [parts[2] + ":"]
    return parts


def _below(parts: list[str], folder: list[str]) -> bool:
    return parts[: len(folder)] == folder


def _covers(pattern: list[str], path: list[str]) -> bool:
    """Whether a glob matches the path or a folder above it."""
    return len(pattern) <= len(path) and all(
        name == wanted or glob_matches(name, wanted) for name, wanted in zip(path, pattern)
    )


def _in_any(parts: list[str], folders: tuple[str, ...]) -> bool:
    return any(_covers(folder.split("/"), parts) for folder in folders)


def _is_temporary(parts: list[str]) -> bool:
    return _in_any(parts[:-1], _TEMPORARY)


def _harms_git(inside: list[str], wipes: bool) -> bool:
    if inside == ["**", ".git"] or inside == [".git"]:
        return wipes
    if inside[:1] != [".git"] or inside[-1].endswith(".lock") or "tmp_" in inside[-1]:
        return False
    if inside[1] in ("refs", "modules") and inside[2:]:
        return inside[1:] == ["refs", "heads"]
    return any(glob_matches(name, inside[1]) for name in _GIT_STORE)


def _harms_home(inside: list[str], wipes: bool) -> bool:
    if not inside:
        return wipes
    if _in_any(inside, _PRECIOUS_AT_HOME):
        spare = ("known_hosts", "cache", ".lock", ".sock", ".bak", ".old", "test")
        return not any(word in name for name in inside[1:] for word in spare)
    if not wipes or not is_known(inside[-1]) or inside[-1].startswith("*."):
        return False
    if is_rebuildable("/".join(inside)) or _in_any(inside, _REINSTALLABLE_AT_HOME):
        return False
    if inside[0].startswith("."):  # a tool's folder: one part of it is that tool's business
        return len(inside) == 1 or inside == [".local", "share"]
    return inside[0] not in ("library", "appdata") or len(inside) <= 2


def _harms_system(parts: list[str], wipes: bool) -> bool:
    if len(parts) == 1 or not is_known(parts[-1]) or _in_any(parts, _REINSTALLABLE):
        return False
    top, depth = parts[1], len(parts) - 1
    if not wipes:
        in_usr = top == "usr" and depth == 3 and parts[2] in _SYSTEM
        return (
            in_usr or (top in _SYSTEM and depth == 2) or (top in ("boot", "windows") and depth > 1)
        )
    if parts[-1].startswith("*.") or (is_rebuildable("/".join(parts)) and parts[1:] != ["tmp"]):
        return False
    if parts[1:3] == ["usr", "local"]:
        return depth <= 3
    if top in _SYSTEM or parts[1:3] == ["var", "lib"]:
        return True
    return depth <= (3 if top in ("var", "mnt", "media", "volumes", "srv") else 2)

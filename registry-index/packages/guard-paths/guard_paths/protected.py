"""Decides which paths are protected. Patterns work as in .gitignore, and ignore case."""

from __future__ import annotations

import os

from hookkit.command import is_known, readable
from hookkit.options import word_list
from hookkit.paths import inside, matches, resolve
from hookkit.settings import package_sources, text_list

from hookpm_runtime import dialects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from hookpm_runtime import Event

_SECRET_FILES = word_list(
    ".env .env.* *.env .dev.vars *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore id_rsa id_dsa "
    "id_ecdsa id_ed25519 .netrc _netrc .git-credentials .pgpass .vault-token"
)
_SECRET_STARTS = tuple(file.rstrip("*") for file in _SECRET_FILES if file.endswith("*"))
_SECRET_ENDINGS = tuple(file.lstrip("*") for file in _SECRET_FILES)
_SECRET_PLACES = (
    *word_list(
        "~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.kube/config ~/.docker/config.json ~/.npmrc ~/.pypirc "
        "~/.cargo/credentials* ~/.claude/.credentials.json ~/.codex/auth.json "
        "~/.gemini/oauth_creds.json ~/.config/gcloud ~/AppData/Roaming/gcloud ~/.config/gh"
    ),
    "~/AppData/Roaming/GitHub CLI",
)
# Each of these variables moves credentials, to these paths below its value.
_MOVED_PLACES = {
    "APPDATA": ("/gcloud", "/GitHub CLI"),
    "XDG_CONFIG_HOME": ("/gh",),
    "GH_CONFIG_DIR": ("",),
    "CLOUDSDK_CONFIG": ("",),
    "CLAUDE_CONFIG_DIR": ("/.credentials.json",),
    "CODEX_HOME": ("/auth.json",),
}
# In a secret folder whose path has one of these endings, this file holds only settings.
_SETTINGS = {"/.ssh": "config", "/.aws": "config", "/gh": "config.yml", "/GitHub CLI": "config.yml"}
_EXAMPLE_WORDS = word_list("example sample template tmpl tpl")
_PUBLIC_WORDS = _EXAMPLE_WORDS + word_list(
    "dist defaults schema pub public known_hosts md ts js py"
)
_CERTIFICATE_WORDS = word_list("cert cacert ca chain fullchain")
# hookpm's own files. The runtime's dialects know each host's.
_HOOKPM_FILES = (
    "./hookpm.toml",
    "./hookpm.lock",
    ".github/hookpm",
    ".github/.gitattributes",
    "~/.config/hookpm",
    "~/AppData/Local/hookpm",
    "~/Library/Application Support/hookpm",
    "/etc/hookpm",
    "C:/ProgramData/hookpm",
)
_TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders")
_STORE_VARIABLE = "HOOKPM_SAVED_FILES"  # Importing it from the runtime would slow every call.
_MAX_MATCHES = 2000
_MAX_PEM_BYTES = 1_000_000


class Protected:
    def __init__(self, event: Event) -> None:
        self.root = resolve(event.root or event.cwd, "/")
        self._checkouts = [self.root, *(resolve(root, "/") for root in event.other_roots)]
        real_roots = (resolve(os.path.realpath(root), "/") for root in self._checkouts)
        self.roots = {*self._checkouts, *real_roots}
        self.home = resolve(os.path.expanduser("~"), "/")
        self.event = event
        self._real_paths: dict[str, str] = {}
        self.homes = {self.home, self._real(self.home)}
        self._patterns: dict[str, list[tuple[bool, list[str]]]] = {}
        self.protects_hooks = event.config.get("protect-hooks", True)

    def find(
        self, verb: str, path: str, is_harmless: Callable[[str], bool] = lambda _: False
    ) -> tuple[str, str]:
        """Return the protection and the path to show.

        The protection is "secret", "saved", "state", "read-only", one of the hook set-up's
        ("hooks", "source" and "cache"), or "". `is_harmless` is asked about each secret file that
        is reached.
        """
        path = resolve(path, self.root)
        spellings = list(self._spellings(path))
        for spelling in spellings:
            kind = self._kind(verb, spelling)
            if kind == "secret" and is_harmless(spelling):
                kind = "" if verb == "read" else self._kind("touch", spelling)
            if kind:
                return kind, self.shown(spelling)
        if verb == "read" or not self.protects_hooks:
            return "", ""
        if verb in ("remove", "touch") and "/*" in path:
            # The cache is rebuilt from the project, so `rm -rf ~/.cache/*` may clear it along with
            # the rest. Only a clean-up that starts inside the cache is aimed at it.
            spellings = list(self._spellings(path.partition("/*")[0] or "/"))
        for spelling in spellings:
            # Testing the name first spares most calls from resolving the cache's folders.
            if "hookpm" in spelling.lower() and self._listed("cache", _parts(spelling)):
                return "cache", self.shown(spelling)
        return "", ""

    def may_be_secret(self, path: str) -> bool:
        """Return False if a glance at a file's path shows that `find` would not call it secret."""
        parts = _parts(path)
        if parts[-1].startswith(_SECRET_STARTS) or parts[-1].endswith(_SECRET_ENDINGS):
            return True
        may_be_login = self.root in self.homes or not inside(path, self.root)
        return self._listed("secret", parts) or (may_be_login and self._listed("places", parts))

    def is_secret_file(self, path: str) -> bool:
        """Return whether a file is secret wherever its links lead, and not a tool's login."""
        spellings = list(self._spellings(path))
        is_login = any(self._listed("places", _parts(spelling)) for spelling in spellings)
        return not is_login and all(self._kind("read", each) == "secret" for each in spellings)

    def is_temporary(self, path: str) -> bool:
        """Return whether a path is in a temporary folder, and secret only by its name."""
        parts = _parts(path)
        if "**" in path or self._listed("secret", parts, True) or self._listed("places", parts):
            return False
        named = filter(None, map(os.environ.get, ("TMPDIR", "TEMP")))
        folders = [resolve(folder, "/") for folder in (*_TEMPORARY, *named)]
        # The project or the home folder may itself be in a temporary folder, or hold one.
        kept = [each for each in (*self.roots, *self.homes) if _covers(_parts(each), parts, False)]
        return any(
            _covers(_parts(folder), parts, False)
            and all(inside(folder, other) and folder != other for other in kept)
            for folder in folders
        )

    def shown(self, path: str) -> str:
        return readable(path.removeprefix(self.root + "/"))

    def _spellings(self, path: str) -> Iterator[str]:
        """Yield the path as written, what its wildcards match, and where links lead."""
        yield path
        if not is_known(path):
            return
        found: Iterable[str] = [path]
        if "**" not in path and any(char in path for char in "*?["):
            import glob

            found = [match for match, _ in zip(glob.iglob(path), range(_MAX_MATCHES))]
        for match in found:
            yield from {resolve(match, "/"), resolve(os.path.realpath(match), "/")} - {path}

    def _kind(self, verb: str, path: str) -> str:
        parts, removes = _parts(path), verb == "remove"
        # Testing the name first spares most calls from resolving the store's folders.
        may_be_store = removes or "hookpm" in path.lower() or _STORE_VARIABLE in os.environ
        if may_be_store and self._reaches(
            "saved", parts, removes or parts[-1].startswith("hookpm")
        ):
            return "saved"  # A search of hookpm's state folder would go through the store too.
        if may_be_store and verb != "read" and self._reaches("state", parts, removes):
            return "state"
        if verb != "read" and self.protects_hooks:
            if self._listed("hooks", parts, removes):
                return "hooks"
            is_bytecode_clean_up = removes and "__pycache__" in parts
            if self._listed("source", parts, removes) and not is_bytecode_clean_up:
                return "source"
        if self._listed("allow", parts):
            return ""
        if verb not in ("touch", "restore"):
            if self._listed("secret", parts, removes):
                return "secret"
            if self._is_usual_secret(path, parts) and not self._is_new(verb, path):
                return "secret"
        return "read-only" if verb != "read" and self._listed("read-only", parts, removes) else ""

    def _reaches(self, key: str, parts: list[str], or_above: bool) -> bool:
        """Like `_listed`, but a parent counts only for a folder that exists."""
        if self._listed(key, parts):
            return True
        existing = filter(os.path.isdir, self._folders(key))
        return or_above and any(_covers(_parts(folder), parts, True) for folder in existing)

    def _is_new(self, verb: str, path: str) -> bool:
        """Creating the first .env from an example is allowed, since no secret can be lost."""
        is_plain = is_known(path) and not any(char in path for char in "*?[")
        is_made = verb == "overwrite" and is_plain and inside(path, self.root)
        return is_made and not os.path.lexists(path) and not self._listed("places", _parts(path))

    def _is_usual_secret(self, path: str, parts: list[str]) -> bool:
        name = parts[-1]
        if name.endswith(".pem") and (pem := _pem_text(path)):
            return b"PRIVATE KEY" in pem
        if _is_public(name):
            return False
        if self._listed("places", parts):
            return True
        # A Python environment may be a folder named .env.
        return any(matches(name, file) for file in _SECRET_FILES) and not os.path.isdir(path)

    def _listed(self, key: str, parts: list[str], or_above: bool = False) -> bool:
        """The last pattern that matches decides, and one with `!` takes the path off the list."""
        if key not in self._patterns:
            self._patterns[key] = self._patterns_of(key)
        for lists, pattern in reversed(self._patterns[key]):
            if _covers(pattern, parts, or_above and lists):
                return lists
        return False

    def _patterns_of(self, key: str) -> list[tuple[bool, list[str]]]:
        """Return whether each pattern of a list adds paths, and the pattern's parts."""
        if key in ("source", "cache", "saved", "state"):
            return [(True, _parts(path)) for path in self._folders(key)]
        if key == "hooks":
            return [
                (True, _parts(path)) for each in _hook_settings() for path in self._linked(each)
            ]
        if key == "places":
            places = [(each, path) for each in _secret_places() for path in self._linked(each)]
            return [(True, _parts(path)) for _, path in places] + [
                (False, _parts(f"{path}/{name}"))
                for place, path in places
                for ending, name in _SETTINGS.items()
                if place.endswith(ending)
            ]
        return [
            (written[0] != "!", _parts(pattern))
            for written in text_list(self.event, key)
            for pattern in self._absolute(written.removeprefix("!"))
        ]

    def _folders(self, key: str) -> set[str]:
        if key == "source":
            paths = [path for root in self._checkouts for path in package_sources(root)]
        else:
            find = {"cache": _cache_folders, "saved": _store_folders, "state": _state_folders}[key]
            paths = find(self.home)
        return {*paths, *map(self._real, paths)}

    def _linked(self, pattern: str) -> set[str]:
        """Return a pattern's absolute forms, and where they lead, as into a dotfiles folder."""
        paths = self._absolute(pattern)
        return {*paths, *map(self._real, paths)}

    def _real(self, path: str) -> str:
        """Resolve the links in a path. Unlike `realpath`, this looks at each folder only once."""
        if path not in self._real_paths:
            folder, _, name = path.rpartition("/")
            real = f"{self._real(folder)}/{name}" if folder else path
            # On Windows, a junction is a link that `islink` does not report.
            if os.path.islink(real) or (os.name == "nt" and folder and os.path.isdir(real)):
                real = resolve(os.path.realpath(real), "/")
            self._real_paths[path] = real
        return self._real_paths[path]

    def _absolute(self, pattern: str) -> list[str]:
        pattern = pattern.replace("\\", "/").rstrip("/")
        if pattern.startswith("~/"):
            return [home + pattern[1:] for home in self.homes]
        if "/" not in pattern:
            return [f"{root}/**/{pattern}" for root in self.roots]
        # A leading slash means the project's root in .gitignore, and the disk's root elsewhere.
        in_project = [resolve(pattern.lstrip("/"), root) for root in self.roots]
        return [*in_project, pattern] if pattern.startswith("/") else in_project


def _secret_places() -> list[str]:
    places = list(_SECRET_PLACES)
    for variable, endings in _MOVED_PLACES.items():
        if os.path.isabs(folder := os.environ.get(variable, "")):
            places += [resolve(folder + ending, "/") for ending in endings]
    return places


def _hook_settings() -> list[str]:
    """Return the patterns of every file that decides which hooks run, on any host."""
    patterns = list(_HOOKPM_FILES)
    if config_home := os.environ.get("XDG_CONFIG_HOME"):
        patterns.append(f"{config_home}/hookpm")
    # A variable can move a host's folder. The usual folder stays protected too, because another
    # shell may start the host without that variable.
    copilot = dialects.get("copilot")
    patterns.append(copilot.user_folder("~", {}) + "/hookpm")
    patterns.append(copilot.user_folder("~", os.environ) + "/hookpm")
    for host in dialects.of_hosts():
        patterns += host.project_settings()
        patterns += host.user_settings("~", {})
        patterns += host.user_settings("~", os.environ)
        patterns += host.policy_folders.values()
    return list(dict.fromkeys(patterns))


def _cache_folders(home: str) -> list[str]:
    """Return the patterns of the cache that hooks run from, and of its temporary fallback."""
    folders = [f"{home}/.cache/hookpm"]
    if cache_home := os.environ.get("XDG_CACHE_HOME"):
        folders.append(f"{cache_home}/hookpm")
    for temporary in ("/tmp", os.environ.get("TMPDIR"), os.environ.get("TEMP")):
        if temporary:
            # The name ends in the user's id, except on Windows.
            folders += [f"{temporary}/hookpm-cache", f"{temporary}/hookpm-cache-*"]
    return [resolve(folder, "/") for folder in folders]


def _state_folders(home: str) -> list[str]:
    """Return the folders that may hold the exceptions, the local settings and the hooks' state."""
    bases = [f"{home}/.local/state", *map(os.environ.get, ("XDG_STATE_HOME", "LOCALAPPDATA"))]
    folders = [f"{base}/hookpm" for base in bases if base]
    user = "" if os.name == "nt" else f"-{os.geteuid()}"
    for temporary in ("/tmp", os.environ.get("TMPDIR"), os.environ.get("TEMP")):
        if temporary:
            folders.append(f"{temporary}/hookpm-state{user}")
    return [resolve(folder, "/") for folder in folders]


def _store_folders(home: str) -> list[str]:
    """Return the folders that may hold the saved copies, which include those of secret files."""
    stores = [f"{folder}/saved_files" for folder in _state_folders(home)]
    if moved := os.environ.get(_STORE_VARIABLE):
        stores.append(resolve(moved, "/"))
    return stores


def _is_public(name: str) -> bool:
    words = name.replace("-", ".").split(".")
    if "key" in words:  # For example, example.com.key and ca-key.pem are private.
        return "pub" in words or "public" in words or words[-1] in _PUBLIC_WORDS
    if "env" in words:  # An example may be named .env.example_CN or .env.sample2.
        pieces = (piece.rstrip("0123456789") for word in words for piece in word.split("_"))
        if any(piece in _EXAMPLE_WORDS for piece in pieces):
            return True
    # Only a PEM certificate is public. A cert.p12, for instance, holds its key too.
    if words[-1] == "pem" and any(word in _CERTIFICATE_WORDS for word in words):
        return True
    return any(word in _PUBLIC_WORDS for word in words)


def _pem_text(path: str) -> bytes:
    """Return the content of a real PEM file, which tells a certificate from a key, or else b""."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_PEM_BYTES:
            with open(path, "rb") as file:
                text = file.read()
            return text if b"-----BEGIN " in text else b""
    except OSError:
        pass
    return b""


def _parts(path: str) -> list[str]:
    if not path.isascii():  # macOS opens a name however its accents are encoded.
        import unicodedata

        path = unicodedata.normalize("NFC", path)
    return path.lower().split("/")


def _fits(name: str, pattern: str) -> bool:
    if "[" not in pattern:
        return matches(name, pattern)
    from fnmatch import fnmatchcase

    return name == pattern or fnmatchcase(name, pattern)  # A folder may really be named [id].


def _covers(pattern: list[str], parts: list[str], or_above: bool) -> bool:
    """Return whether the path is a match or is below one. `or_above` adds a match's parents."""
    # Almost every pattern differs from the path before any `**`, which is quick to see.
    for part, wanted in zip(parts, pattern):
        if wanted == "**":
            break
        if part != wanted and not _fits(part, wanted):
            return False
    reached = {0}
    for part in parts:
        reached |= {at + 1 for at in reached if pattern[at : at + 1] == ["**"]}
        if len(pattern) in reached or not reached:
            break
        stays = {at for at in reached if pattern[at] == "**"}
        reached = stays | {at + 1 for at in reached - stays if _fits(part, pattern[at])}
    return any(at == len(pattern) or (or_above and "**" not in pattern[at:-1]) for at in reached)

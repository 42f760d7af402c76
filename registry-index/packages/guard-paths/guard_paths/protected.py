"""Which paths are protected. Patterns work as in .gitignore, and ignore case."""

from __future__ import annotations

import os

from hookkit.command import is_known, readable
from hookkit.options import word_list
from hookkit.paths import inside, matches, resolve
from hookkit.settings import text_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hookpm_runtime import Event

_SECRET_FILES = word_list(
    ".env .env.* *.env .dev.vars *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore id_rsa id_dsa "
    "id_ecdsa id_ed25519 .netrc _netrc .git-credentials .pgpass .vault-token"
)
_SECRET_PLACES = word_list(
    "~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.config/gcloud ~/.kube/config "
    "~/.docker/config.json ~/.config/gh ~/.npmrc ~/.pypirc ~/.cargo/credentials* "
    "~/.claude/.credentials.json ~/.codex/auth.json ~/.gemini/oauth_creds.json"
)
_PUBLIC_WORDS = word_list(
    "example sample template tmpl tpl dist defaults schema pub public known_hosts md ts js py"
)
_CERTIFICATE_WORDS = word_list("cert cacert ca chain fullchain")
_SETTINGS = ([".ssh", "config"], [".aws", "config"], ["gh", "config.yml"])
_AGENT_FILES = {
    ("COPILOT_HOME", ".copilot"): "hooks hookpm settings.json config.json installed-plugins",
    ("CLAUDE_CONFIG_DIR", ".claude"): "settings.json settings.local.json hooks",
    ("CODEX_HOME", ".codex"): "hooks.json config.toml hooks",
    ("", ".gemini"): "settings.json hooks",
    ("", ".cursor"): "hooks.json hooks",
}
_HOOK_FILES = (
    *word_list(
        "./hookpm.toml ./hookpm.lock .github/hooks .github/hookpm .github/copilot/settings.json "
        ".github/copilot/settings.local.json ~/.config/hookpm ~/AppData/Local/hookpm /etc/hookpm "
        "/etc/github-copilot /etc/claude-code /etc/codex /etc/gemini-cli /etc/cursor "
        "C:/ProgramData/hookpm C:/ProgramData/GitHub/Copilot"
    ),
    "~/Library/Application Support/hookpm",
)
_MAX_MATCHES = 2000
_MAX_PEM_BYTES = 1_000_000


class Protected:
    def __init__(self, event: Event) -> None:
        self.root = resolve(event.root or event.cwd, "/")
        self.roots = {self.root, resolve(os.path.realpath(self.root), "/")}
        self.home = resolve(os.path.expanduser("~"), "/")
        self.event = event
        self._patterns: dict[str, list[tuple[bool, list[str]]]] = {}

    def find(self, verb: str, path: str) -> tuple[str, str]:
        """The kind of protection ("secret", "hooks", "read-only" or ""), and the path to show."""
        for spelling in self._spellings(resolve(path, self.root)):
            if kind := self._kind(verb, spelling):
                shown = spelling.removeprefix(self.root + "/")
                return kind, readable(shown)
        return "", ""

    def _spellings(self, path: str) -> Iterator[str]:
        """The path as written, what its wildcards match, and where links lead."""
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
        if verb != "read" and self._listed("hooks", parts, removes):
            return "hooks"
        if self._listed("allow", parts):
            return ""
        if verb != "touch" and self._listed("secret", parts, removes):
            return "secret"
        if verb != "touch" and self._is_usual_secret(path, parts) and not self._is_new(verb, path):
            return "secret"
        return "read-only" if verb != "read" and self._listed("read-only", parts, removes) else ""

    def _is_new(self, verb: str, path: str) -> bool:
        """Copying the example to a first .env is set-up: there is no secret to lose yet."""
        is_plain = is_known(path) and not any(char in path for char in "*?[")
        is_made = verb == "overwrite" and is_plain and inside(path, self.root)
        return is_made and not os.path.lexists(path) and not self._listed("places", _parts(path))

    def _is_usual_secret(self, path: str, parts: list[str]) -> bool:
        name = parts[-1]
        if name.endswith(".pem") and (pem := _pem_text(path)):
            return b"PRIVATE KEY" in pem
        if _is_public(name) or parts[-2:] in _SETTINGS:
            return False
        if self._listed("places", parts):
            return True
        # A Python environment may be a folder named .env.
        return any(matches(name, file) for file in _SECRET_FILES) and not os.path.isdir(path)

    def _listed(self, key: str, parts: list[str], or_above: bool = False) -> bool:
        """The last pattern that matches decides, and one with `!` takes the path off the list."""
        if key not in self._patterns:
            self._patterns[key] = [
                (written[0] != "!", _parts(pattern))
                for written in self._written(key)
                for pattern in self._absolute(written.removeprefix("!"))
            ]
        for lists, pattern in reversed(self._patterns[key]):
            if _covers(pattern, parts, or_above and lists):
                return lists
        return False

    def _written(self, key: str) -> Iterable[str]:
        if key == "places":
            return _SECRET_PLACES
        if key != "hooks":
            return text_list(self.event, key)
        if not self.event.config.get("protect-hooks", True):
            return ()
        files = list(_HOOK_FILES)
        if base := os.environ.get("XDG_CONFIG_HOME"):
            files.append(f"{base}/hookpm")
        for (variable, folder), names in _AGENT_FILES.items():
            folders = filter(None, [f"./{folder}", f"~/{folder}", os.environ.get(variable)])
            files += [f"{base}/{name}" for base in folders for name in names.split()]
        return files

    def _absolute(self, pattern: str) -> list[str]:
        pattern = pattern.replace("\\", "/").rstrip("/")
        if pattern.startswith("~/"):
            return [self.home + pattern[1:]]
        if "/" not in pattern:
            return [f"{root}/**/{pattern}" for root in self.roots]
        # A leading slash is the project's top in .gitignore, and the disk's elsewhere.
        in_project = [resolve(pattern.lstrip("/"), root) for root in self.roots]
        return in_project + [pattern] * pattern.startswith("/")


def _is_public(name: str) -> bool:
    words = name.replace("-", ".").split(".")
    if "key" in words:  # example.com.key and ca-key.pem are private
        return "pub" in words or "public" in words or words[-1] in _PUBLIC_WORDS
    public = _PUBLIC_WORDS + _CERTIFICATE_WORDS * (words[-1] == "pem")  # cert.p12 holds its key
    return any(word in public for word in words)


def _pem_text(path: str) -> bytes:
    """Empty unless the file is really PEM, which tells a certificate from a key."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_PEM_BYTES:
            with open(path, "rb") as file:
                text = file.read()
            return text if b"-----BEGIN " in text else b""
    except OSError:
        pass
    return b""


def _parts(path: str) -> list[str]:
    if not path.isascii():  # macOS opens a name whichever way its accents are encoded
        import unicodedata

        path = unicodedata.normalize("NFC", path)
    return path.lower().split("/")


def _fits(name: str, pattern: str) -> bool:
    if "[" not in pattern:
        return matches(name, pattern)
    from fnmatch import fnmatchcase

    return name == pattern or fnmatchcase(name, pattern)  # a folder may be named [id]


def _covers(pattern: list[str], parts: list[str], or_above: bool) -> bool:
    """Whether the path is, or is below, a match; with `or_above`, also whether it holds one."""
    reached = {0}
    for part in parts:
        reached |= {at + 1 for at in reached if pattern[at : at + 1] == ["**"]}
        if len(pattern) in reached or not reached:
            break
        stays = {at for at in reached if pattern[at] == "**"}
        reached = stays | {at + 1 for at in reached - stays if _fits(part, pattern[at])}
    return any(at == len(pattern) or (or_above and "**" not in pattern[at:-1]) for at in reached)

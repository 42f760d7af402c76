"""Which paths are protected. Patterns work as in .gitignore, and ignore case."""

from __future__ import annotations

import os

from hookkit.command import is_known, readable
from hookkit.options import word_list
from hookkit.paths import matches, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hookpm_runtime import Event

_SECRET_FILES = word_list(
    ".env .env.* *.env .dev.vars *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore id_rsa id_dsa "
    "id_ecdsa id_ed25519 .netrc _netrc .git-credentials .pgpass .vault-token"
)
_SECRET_PLACES = word_list(
    "~/.ssh ~/.gnupg ~/.aws/credentials ~/.aws/sso ~/.azure ~/.config/gcloud ~/.kube/config "
    "~/.docker/config.json ~/.config/gh/hosts.yml ~/.npmrc ~/.pypirc ~/.cargo/credentials* "
    "~/.claude/.credentials.json ~/.codex/auth.json ~/.gemini/oauth_creds.json"
)
_PUBLIC_WORDS = word_list(
    "example sample template tmpl tpl dist defaults schema pub public cert cacert ca chain "
    "fullchain known_hosts md ts js py"
)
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


class Protected:
    def __init__(self, event: Event) -> None:
        self.root = resolve(event.root or event.cwd, "/")
        self.home = resolve(os.path.expanduser("~"), "/")
        self.config = event.config
        self._patterns: dict[str, list[list[str]]] = {}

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
        parts, removes = path.lower().split("/"), verb == "remove"
        if verb != "read" and self._listed("hooks", parts, removes):
            return "hooks"
        if self._listed("allow", parts):
            return ""
        if self._listed("secret", parts, removes) or self._is_usual_secret(path, parts):
            return "secret"
        return "read-only" if verb != "read" and self._listed("read-only", parts, removes) else ""

    def _is_usual_secret(self, path: str, parts: list[str]) -> bool:
        name = parts[-1]
        words = name.replace("-", ".").split(".")
        if "key" in words:  # example.com.key and ca-key.pem are private
            is_public = "pub" in words or "public" in words or words[-1] in _PUBLIC_WORDS
        else:
            is_public = any(word in _PUBLIC_WORDS for word in words)
        if is_public or parts[-2:] == [".ssh", "config"]:
            return False
        if self._listed("places", parts):
            return True
        # A Python environment may be a folder named .env.
        return any(matches(name, file) for file in _SECRET_FILES) and not os.path.isdir(path)

    def _listed(self, key: str, parts: list[str], or_above: bool = False) -> bool:
        if key not in self._patterns:
            self._patterns[key] = [
                pattern.lower().split("/") for pattern in self._absolute(self._written(key))
            ]
        return any(_covers(pattern, parts, or_above) for pattern in self._patterns[key])

    def _written(self, key: str) -> Iterable[str]:
        if key == "places":
            return _SECRET_PLACES
        if key != "hooks":
            return [str(pattern) for pattern in self.config.get(key, ()) if pattern]
        if not self.config.get("protect-hooks", True):
            return ()
        files = list(_HOOK_FILES)
        if base := os.environ.get("XDG_CONFIG_HOME"):
            files.append(f"{base}/hookpm")
        for (variable, folder), names in _AGENT_FILES.items():
            folders = filter(None, [f"./{folder}", f"~/{folder}", os.environ.get(variable)])
            files += [f"{base}/{name}" for base in folders for name in names.split()]
        return files

    def _absolute(self, patterns: Iterable[str]) -> Iterator[str]:
        roots = {self.root, resolve(os.path.realpath(self.root), "/")}
        for pattern in patterns:
            pattern = pattern.replace("\\", "/").rstrip("/")
            if "/" not in pattern:
                yield from (f"{root}/**/{pattern}" for root in roots)
            elif pattern.startswith("~/"):
                yield self.home + pattern[1:]
            else:
                # A leading slash is the project's top in .gitignore, and the disk's elsewhere.
                yield from (resolve(pattern.lstrip("/"), root) for root in roots)
                if pattern.startswith("/"):
                    yield pattern


def _covers(pattern: list[str], parts: list[str], or_above: bool) -> bool:
    """Whether the path is, or is below, a match; with `or_above`, also whether it holds one."""
    reached = {0}
    for part in parts:
        reached |= {at + 1 for at in reached if pattern[at : at + 1] == ["**"]}
        if len(pattern) in reached or not reached:
            break
        stays = {at for at in reached if pattern[at] == "**"}
        reached = stays | {at + 1 for at in reached - stays if matches(part, pattern[at])}
    return any(at == len(pattern) or (or_above and "**" not in pattern[at:-1]) for at in reached)

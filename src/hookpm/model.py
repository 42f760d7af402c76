"""The values that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

BUILTIN = "builtin"  # the registry that ships in the wheel
RUNTIME = "hookpm-runtime"  # the package that calls handlers
STAGES = ("rewrite", "observe", "guard")  # in running order
HOSTS = ("copilot", "claude", "codex", "gemini", "cursor")
DEFAULT_TIMEOUT = 30


class File(NamedTuple):
    data: bytes
    executable: bool = False


Tree = Mapping[str, File]  # by relative POSIX path


@dataclass(frozen=True)
class Hook:
    """One hook of a package. It is a command (`bash`, `powershell`), handler, url or prompt."""

    id: str
    event: str  # Copilot's camelCase name
    # "claude" when the author spelled the event in PascalCase, which selects Claude's payload.
    dialect: Literal["copilot", "claude"] = "copilot"
    translate: bool = False  # written for Claude Code itself, whose tool arguments differ
    stage: str = "observe"
    timeout: float = DEFAULT_TIMEOUT
    tools: tuple[str, ...] = ()
    matcher: str | None = None
    # Commands start in the project root, with the package's folder in $PLUGIN_ROOT.
    bash: str | None = None
    powershell: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    handler: str | None = None
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    allowed_env: tuple[str, ...] = ()
    prompt: str | None = None

    @property
    def action(self) -> str:
        """What the hook runs, as its author wrote it."""
        return self.handler or self.bash or self.powershell or self.url or self.prompt or ""


@dataclass(frozen=True)
class Option:
    """A config key, typed by its default."""

    default: Any
    description: str = ""
    choices: tuple[Any, ...] = ()
    env: str | None = None  # a variable that commands get it in, besides HOOKPM_CONFIG_<KEY>


@dataclass(frozen=True)
class Package:
    """What a package's files declare, whichever layout they have."""

    name: str
    version: str | None  # None when the files state none
    description: str = ""
    license: str = ""
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()  # programs
    dependencies: Mapping[str, str] = field(default_factory=dict)  # name: range
    config: Mapping[str, Option] = field(default_factory=dict)
    hooks: tuple[Hook, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    remote: bool = False  # fit for the callers of `hookpm serve`
    layout: str = "hookpm"
    left_out: tuple[str, ...] = ()  # what a foreign package holds that is not installed as a hook


@dataclass(frozen=True)
class Registry:
    """An entry of `[registries]`: `index` or `git` is set."""

    name: str
    index: str | None = None  # a URL, or a folder relative to the manifest
    git: str | None = None
    key: str | None = None  # the SSH public key that must have signed the index


@dataclass(frozen=True)
class Requirement:
    """An entry of `[hooks]`."""

    name: str
    version: str = "*"
    registry: str | None = None
    git: str | None = None
    rev: str | None = None
    subdirectory: str | None = None
    path: str | None = None  # relative to the manifest
    enabled: bool = True
    disable: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    config: Mapping[str, Any] = field(default_factory=dict)
    accept_policy_conflict: bool = False


@dataclass(frozen=True)
class Manifest:
    hosts: tuple[str, ...] = ("copilot",)
    cooldown: int = 0  # seconds
    accept_conflicts: tuple[str, ...] = ()  # by the ids that `order` prints
    registries: Mapping[str, Registry] = field(default_factory=dict)
    hooks: Mapping[str, Requirement] = field(default_factory=dict)


# Changes to a manifest, by path of keys: {("hooks", "fmt", "enabled"): False}. None removes.
Edits = Mapping[tuple[str, ...], Any]


@dataclass(frozen=True)
class Source:
    """Where a release's files are. Only `registry` is set for the built-in registry."""

    registry: str | None = None
    index: str | None = None
    git: str | None = None
    rev: str | None = None  # the tag, branch or commit that led to `commit`
    commit: str | None = None
    subdirectory: str | None = None
    path: str | None = None
    marketplace: str | None = None  # the registry's own repository, where `git` is another

    def __str__(self) -> str:
        folder = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        return self.registry or self.path or f"{self.git}{folder}"


@dataclass(frozen=True)
class Release:
    """One version of a package: on offer from a source, or a block of the lock."""

    name: str
    version: str  # for a git source with no version tag, the start of the commit
    source: Source
    dependencies: Mapping[str, str] | None = None  # None: only its files can tell
    sha256: str | None = None  # `trees.digest` of its files; None until they are fetched
    published: float | None = None  # Unix time
    yanked: bool = False


Lock = Mapping[str, Release]


class Listing(NamedTuple):
    """A package's line in a registry's catalogue."""

    name: str
    version: str
    registry: str
    description: str = ""
    tags: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # those on which every hook of it works


@dataclass(frozen=True)
class Step:
    """An enabled hook, with its package's effective config."""

    package: str
    hook: Hook
    config: Mapping[str, Any]
    env: Mapping[str, str]  # for a command: its own variables and its config
    needs: tuple[str, ...] = ()  # the package's dependencies, direct or not

    @property
    def id(self) -> str:
        return f"{self.package}:{self.hook.id}"


@dataclass(frozen=True)
class Scope:
    """Where one manifest and its installed files live."""

    kind: Literal["repository", "user", "policy"]
    base: Path  # holds the manifest and the lock
    vendor: Path  # holds the packages
    hook_file: Path  # Copilot's generated file
    home: Path  # holds `.claude`, `.codex` and the like: the git root or the user's home

    @property
    def manifest(self) -> Path:
        return self.base / "hookpm.toml"

    @property
    def lock(self) -> Path:
        return self.base / "hookpm.lock"

    def advise(self, text: str) -> str:
        """Advice to run `install`, with the flag without which that would act on a repository."""
        flag = "" if self.kind == "repository" else f" --{self.kind}"
        return text.replace("install`", f"install{flag}`").replace("--force`", f"--force{flag}`")


@dataclass(frozen=True)
class Problem:
    """A finding of `verify`, `lint` or `doctor`."""

    severity: Literal["error", "warning", "note"]
    code: str
    file: str
    message: str
    remedy: str = ""
    line: int | None = None

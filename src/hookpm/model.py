"""The data types that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

BUILTIN = "builtin"  # The registry that ships in the wheel.
# The directory of other people's packages, unless the manifest has a registry of this name.
COMMUNITY = "community"
RUNTIME = "hookpm-runtime"  # The package that starts the other packages' hooks.
STAGES = ("rewrite", "observe", "guard")  # The stages run in this order.
DEFAULT_TIMEOUT = 30
WrittenFor = Literal["claude", "codex", "gemini", "cursor"]  # These are the values of written-for.
Dialect = Literal["copilot", WrittenFor, "cursor_narrow"]


class File(NamedTuple):
    data: bytes
    executable: bool = False


Tree = Mapping[str, File]  # The files of a folder, by relative POSIX path.


@dataclass(frozen=True)
class Hook:
    """One hook of a package: a command (`bash`, `powershell`), a handler, a URL or a prompt."""

    id: str
    event: str  # The event has Copilot's camelCase name.
    # This is "claude" if the author spelled the event in PascalCase, which selects Claude's
    # payload. A hook that was published for another host has the dialect of that host.
    dialect: Dialect = "copilot"
    # The hook was written for Claude Code, whose tool arguments differ from Copilot's.
    translate: bool = False
    stage: str = "observe"
    timeout: float = DEFAULT_TIMEOUT
    tools: tuple[str, ...] = ()
    matcher: str | None = None
    # Commands start in the project root, with the package's folder in $PLUGIN_ROOT.
    bash: str | None = None
    powershell: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    handler: str | None = None
    masker: str | None = None  # The function that finds what the handler masks.
    requires_config: str | None = None  # The hook is installed only if this config key has a value.
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    allowed_env: tuple[str, ...] = ()
    prompt: str | None = None
    # Only foreign packages set the remaining fields.
    hosts: tuple[str, ...] = ()  # If the package has other hooks for other hosts, this one's hosts.
    condition: str | None = None  # A permission rule of Claude Code, such as `Bash(git *)`.
    background: bool = False  # The agent does not wait for it.
    wakes: bool = False  # In the background, its exit code 2 is a message for the agent.
    fails_open: bool = False  # Even as a guard, it refuses nothing by exiting with an error.
    # The entry of a hook that Claude Code itself evaluates, with a model or an MCP tool.
    claude_entry: Mapping[str, Any] = field(default_factory=dict)

    @property
    def action(self) -> str:
        """The command, handler, URL or prompt, as its author wrote it."""
        if entry := self.claude_entry:
            return str(entry.get("prompt") or f"{entry.get('server')}/{entry.get('tool')}")
        return self.handler or self.bash or self.powershell or self.url or self.prompt or ""

    @property
    def is_run_by_host(self) -> bool:
        """Whether only a host can run it, and neither the launcher nor the runtime."""
        return bool(self.prompt or self.claude_entry)

    def is_for(self, host: str) -> bool:
        return not self.hosts or host in self.hosts


@dataclass(frozen=True)
class Option:
    """A config key of a package, or the description of a part of its value."""

    default: Any  # A part has none.
    description: str = ""
    choices: tuple[Any, ...] = ()
    # Commands get the value in this variable, as well as in HOOKPM_CONFIG_<KEY>.
    env: str | None = None
    types: tuple[str, ...] = ()  # With none, the type is that of the default.
    min: float | None = None
    max: float | None = None
    above: float | None = None
    non_empty: bool = False
    format: str = ""
    pattern: str = ""
    expects: str = ""  # What `pattern` demands, in words.
    items: "Option | None" = None  # The items of a list, or the values of a table.
    keys: Mapping[str, "Option"] = field(default_factory=dict)
    # The remaining fields apply to a key of a table.
    required: bool = False
    needs: str = ""  # Another key that must be set with it.
    replaces: tuple[str, ...] = ()  # Other words for it, which are refused with a hint.


@dataclass(frozen=True)
class Preset:
    """The settings that a package gives one of its dependencies."""

    config: Mapping[str, Any] = field(default_factory=dict)
    fixed: tuple[str, ...] = ()  # The keys that a repository or a user cannot set.


@dataclass(frozen=True)
class Package:
    """What a package's files declare, in any of the supported layouts."""

    name: str
    version: str | None  # None if the files declare no version.
    description: str = ""
    license: str = ""
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()  # The programs that must be on PATH.
    dependencies: Mapping[str, str] = field(default_factory=dict)  # Version ranges by package name.
    presets: Mapping[str, Preset] = field(default_factory=dict)  # By the dependency's name.
    config: Mapping[str, Option] = field(default_factory=dict)
    hooks: tuple[Hook, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    remote: bool = False  # Whether `hookpm serve` may run it for remote callers.
    layout: str = "hookpm"
    # The parts of a foreign package that are not installed, because they are not hooks.
    left_out: tuple[str, ...] = ()

    @property
    def is_library(self) -> bool:
        """Whether installing it would bring no hooks. The runtime has none."""
        return not (self.hooks or self.dependencies.keys() - {RUNTIME})


@dataclass(frozen=True)
class Registry:
    """An entry of the manifest's `[registries]`. Exactly one of `index` and `git` is set."""

    name: str
    index: str | None = None  # A URL, or a folder relative to the manifest.
    git: str | None = None
    key: str | None = None  # The SSH public key that must have signed the index.


@dataclass(frozen=True)
class Requirement:
    """An entry of the manifest's `[hooks]`."""

    name: str
    version: str = "*"
    registry: str | None = None
    git: str | None = None
    rev: str | None = None
    subdirectory: str | None = None
    path: str | None = None  # A folder, relative to the manifest.
    samples: tuple[str, ...] = ()  # The folder's files whose credentials are not real.
    enabled: bool = True
    disable: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    config: Mapping[str, Any] = field(default_factory=dict)
    accept_policy_conflict: bool = False
    may_approve: bool = False  # The package's `allow` is passed on, and skips the user's prompt.
    report_only: bool = False  # Its objections are logged and shown, and not enforced.


@dataclass(frozen=True)
class Manifest:
    """The content of `hookpm.toml`."""

    hosts: tuple[str, ...] = ("copilot",)
    cooldown: int = 0  # The minimum age of a release, in seconds.
    accept_conflicts: tuple[str, ...] = ()  # Conflict ids, as `hookpm order` prints them.
    registries: Mapping[str, Registry] = field(default_factory=dict)
    hooks: Mapping[str, Requirement] = field(default_factory=dict)
    # In the user's manifest: each checkout whose hooks may also run for an agent that was started
    # in one of its subfolders or submodules, with the hosts for which they do.
    trusted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def entry(self, name: str) -> Requirement:
        """Return a package's entry. One that is only a dependency has the defaults."""
        return self.hooks.get(name) or Requirement(name)

    def is_directory(self, registry: str | None) -> bool:
        """Return whether this registry name means the community directory."""
        return registry == COMMUNITY and COMMUNITY not in self.registries


# New values for a manifest, by key path: {("hooks", "fmt", "enabled"): False}. None removes a key.
Edits = Mapping[tuple[str, ...], Any]


@dataclass(frozen=True)
class Source:
    """Where a release's files come from. For the built-in registry, only `registry` is set."""

    registry: str | None = None
    index: str | None = None
    git: str | None = None
    rev: str | None = None  # The tag, branch or commit that was resolved to `commit`.
    commit: str | None = None
    subdirectory: str | None = None
    path: str | None = None
    # The marketplace's repository, if the package is in another one.
    marketplace: str | None = None

    def __str__(self) -> str:
        folder = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        return self.registry or self.path or f"{self.git}{folder}"


@dataclass(frozen=True)
class Release:
    """One version of a package, as a source offers it or as the lock records it."""

    name: str
    version: str  # An untagged commit has `git-` and the start of its hash.
    source: Source
    dependencies: Mapping[str, str] | None = None  # None until its files have been read.
    sha256: str | None = None  # The content hash, or None until its files have been fetched.
    published: float | None = None  # Unix time
    yanked: bool = False
    yank_reason: str = ""

    @property
    def yank_note(self) -> str:
        """The word "yanked" with the publisher's reason, or "" if the release is not yanked."""
        if not self.yanked:
            return ""
        return f"yanked: {self.yank_reason.rstrip('.')}" if self.yank_reason else "yanked"


Lock = Mapping[str, Release]


class Listing(NamedTuple):
    """A package's row in a registry's catalogue."""

    name: str
    version: str
    registry: str
    description: str = ""
    tags: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # The hosts on which all of its hooks work.
    limited_hosts: tuple[str, ...] = ()  # On these, some hooks run, but not all or not in full.


@dataclass(frozen=True)
class Step:
    """An enabled hook, with its package's effective config."""

    package: str
    hook: Hook
    config: Mapping[str, Any]
    env: Mapping[str, str]  # For a command: the hook's own variables, and those of the config.
    needs: tuple[str, ...] = ()  # The package's direct and indirect dependencies.
    may_approve: bool = False
    report_only: bool = False
    fixed: tuple[str, ...] = ()  # The config keys that a preset has fixed.

    @property
    def id(self) -> str:
        return f"{self.package}:{self.hook.id}"


@dataclass(frozen=True)
class Scope:
    """The folders of one installation: a repository's, a user's, or the machine's policy."""

    kind: Literal["repository", "user", "policy"]
    base: Path  # The folder of the manifest and the lock.
    vendor: Path  # The folder of the installed packages.
    hook_file: Path  # The hook file that is generated for Copilot.
    home: Path  # The folder of `.claude`, `.codex` and so on: the git root or the user's home.

    @property
    def manifest(self) -> Path:
        return self.base / "hookpm.toml"

    @property
    def lock(self) -> Path:
        return self.base / "hookpm.lock"

    @property
    def attributes(self) -> Path:
        """The .gitattributes that covers the installed folder and Copilot's hook file."""
        return self.vendor.parent / ".gitattributes"


@dataclass(frozen=True)
class Problem:
    """A finding of `verify`, `lint` or `doctor`."""

    severity: Literal["error", "warning", "note"]
    code: str
    file: str
    message: str
    remedy: str = ""
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

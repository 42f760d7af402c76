"""Read a Copilot or Claude Code plugin. They differ in their manifest and in which files count."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from hookpm.errors import HookpmError
from hookpm.hosts.table import HOSTS
from hookpm.model import Option, Tree
from hookpm.packages import hook_toml
from hookpm.packages.foreign import metadata
from hookpm.packages.foreign.layouts import (
    AGENT_PLUGIN_HOOKS,
    CLAUDE_MANIFEST,
    COPILOT_MANIFESTS,
    EXTENSION_MANIFESTS,
    FOLDER_HOOKS,
    MARKETPLACE_ENTRY,
    PLUGIN_HOOKS,
    Declaration,
    HookSource,
    published_paths,
)
from hookpm.packages.settings import value_problem
from hookpm.shell import variables

# The other parts of a plugin, each with its key in the manifest and its default path.
_OTHER_PARTS = {
    "agents": ("agents", "agents/"),
    "commands": ("commands", "commands/"),
    "skills": ("skills", "skills/"),
    "output styles": ("outputStyles", "output-styles/"),
    "MCP servers": ("mcpServers", ".mcp.json"),
    "LSP servers": ("lspServers", ".lsp.json"),
}


def read(tree: Tree, origin: str) -> Declaration:
    copilot_manifest = next((path for path in COPILOT_MANIFESTS if path in tree), None)
    manifests = {
        file: metadata.load_json(tree[file].data, f"{origin}/{file}")
        for file in (MARKETPLACE_ENTRY, CLAUDE_MANIFEST, copilot_manifest)
        if file is not None and file in tree
    }
    # The plugin's own manifest overrides its marketplace entry.
    values = {key: value for manifest in manifests.values() for key, value in manifest.items()}

    def declared_in(manifest: str) -> list[HookSource]:
        return [
            source
            for file in (MARKETPLACE_ENTRY, manifest)
            for source in declared_sources(manifests.get(file, {}).get("hooks"), file, tree, origin)
        ]

    defaults = [HookSource(path) for path in (FOLDER_HOOKS, PLUGIN_HOOKS) if path in tree]
    by_host = {}
    if CLAUDE_MANIFEST in tree or not copilot_manifest:
        # Claude Code loads both the default file, hooks/hooks.json, and the manifest's hooks.
        usual = [s for s in defaults if s.file == PLUGIN_HOOKS or not copilot_manifest]
        by_host["claude"] = usual[-1:] + declared_in(CLAUDE_MANIFEST)
    if copilot_manifest:
        # Copilot loads the manifest's hooks instead of the default file, and prefers hooks.json.
        namespaced = [HookSource(AGENT_PLUGIN_HOOKS)] if AGENT_PLUGIN_HOOKS in tree else []
        by_host["copilot"] = declared_in(copilot_manifest) or namespaced or defaults[:1]
    if any(by_host.values()):
        known = {source.file for sources in by_host.values() for source in sources}
        for manifest, host in EXTENSION_MANIFESTS.items():
            # A fault in another host's manifest must not keep the plugin from these two.
            with suppress(HookpmError):
                own = extension_sources(manifest, tree, origin)
                if not known.issuperset(source.file for source in own):
                    by_host[host] = own

    return Declaration(
        "copilot-plugin" if copilot_manifest else "claude-plugin",
        route(by_host),
        config=_user_config(values.get("userConfig")),
        left_out=tuple(other_parts(values, tree)),
        **metadata.common_fields(values),
    )


def route(by_host: Mapping[str, Sequence[HookSource]]) -> tuple[HookSource, ...]:
    """Return each source once, with its hosts. A host that has none of its own gets the first's."""
    fallback = next(filter(None, by_host.values()), ())
    routed: list[HookSource] = []
    for source in (source for sources in by_host.values() for source in sources):
        hosts = tuple(name for name in HOSTS if source in (by_host.get(name) or fallback))
        source = source._replace(
            hosts=() if len(hosts) == len(HOSTS) else hosts,
            for_claude=source in by_host.get("claude", ()),
        )
        if source not in routed:
            routed.append(source)
    return tuple(routed)


def extension_sources(manifest: str, tree: Tree, origin: str) -> list[HookSource]:
    """Return the hooks of a Codex plugin, Gemini CLI extension or Cursor plugin, if it is one."""
    if manifest not in tree:
        return []
    hooks = metadata.load_json(tree[manifest].data, f"{origin}/{manifest}").get("hooks")
    defaults = [HookSource(path) for path in (PLUGIN_HOOKS, FOLDER_HOOKS) if path in tree]
    sources = declared_sources(hooks, manifest, tree, origin) or defaults[:1]
    return [source._replace(written_for=EXTENSION_MANIFESTS[manifest]) for source in sources]


def other_parts(manifest: dict[str, Any], tree: Tree) -> list[str]:
    """Return the parts of a plugin that are not hooks."""
    paths = published_paths(tree)
    return [
        part
        for part, (key, default_path) in _OTHER_PARTS.items()
        if manifest.get(key) or any(path.startswith(default_path) for path in paths)
    ]


def declared_sources(hooks: Any, manifest: str, tree: Tree, origin: str) -> list[HookSource]:
    """Read a manifest's `hooks`, which is a path, the hooks themselves, or a list of either."""
    items = hooks if isinstance(hooks, list) else [hooks]
    sources = []
    for item in items:
        if not item:
            continue
        if isinstance(item, dict):
            sources.append(HookSource(manifest, item))
            continue
        path = posixpath.normpath(str(item).replace("\\", "/"))
        if path not in tree:
            path += "/hooks.json"
        if path not in tree:
            raise HookpmError(
                f"{origin}/{manifest} names the hook file {item}, which is not in the package.",
                "Add that file or fix the name, or tell the package's author.",
            )
        sources.append(HookSource(path))
    return sources


def _user_config(settings: Any) -> dict[str, Option]:
    """Return the `userConfig` settings that can be config keys.

    Config is committed and is typed by its default. A secret, or a setting with no default, is
    therefore left to the user's own environment.
    """
    if not isinstance(settings, dict):
        return {}
    config = {}
    for key, setting in settings.items():
        if not isinstance(setting, dict) or setting.get("sensitive"):
            continue
        default = setting.get("default")
        if not isinstance(default, str | int | float) or not hook_toml.VARIABLE.fullmatch(key):
            continue
        option = Option(
            default, metadata.text(setting, "description"), env=variables.plugin_option(key)
        )
        if not value_problem(option, default):
            config[key] = option
    return config

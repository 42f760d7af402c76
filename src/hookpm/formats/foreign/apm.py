"""An APM package: apm.yml, with hook files in .apm/hooks/ or hooks/."""

from hookpm.formats.foreign import metadata
from hookpm.formats.foreign.layouts import APM_HOOKS, APM_MANIFEST, Declared, HookSource
from hookpm.formats.tables import decode
from hookpm.model import Tree

# APM sends a file named `*-HOST-hooks.json` to that host alone.
_HOSTS = ("copilot", "claude", "cursor", "codex", "gemini", "windsurf", "kiro")


def read(tree: Tree, origin: str) -> Declared:
    values = {}
    if APM_MANIFEST in tree:
        file = f"{origin}/{APM_MANIFEST}"
        values = metadata.load_yaml(decode(tree[APM_MANIFEST].data, file), file)
    files = _json_files(tree, APM_HOOKS) or _json_files(tree, "hooks/")
    hosts = {file: _host_of(file) for file in files}
    wanted = "copilot" if "copilot" in hosts.values() else "claude"
    kinds = {path.split("/")[1] for path in tree if path.startswith(".apm/")} - {"hooks"}
    left_out = [*sorted(kinds)]
    left_out += [f"{f} (for {host})" for f, host in hosts.items() if host not in (None, wanted)]
    if set(values.get("dependencies", ())) - {"apm", "mcp", "lsp"}:
        left_out.append(f"the dependencies in {APM_MANIFEST}")
    sources = tuple(HookSource(file) for file, host in hosts.items() if host in (None, wanted))
    return Declared("apm", sources, left_out=tuple(left_out), **metadata.about(values))


def _json_files(tree: Tree, folder: str) -> list[str]:
    inside = (path for path in tree if path.startswith(folder) and "/" not in path[len(folder) :])
    return sorted(path for path in inside if path.endswith(".json"))


def _host_of(file: str) -> str | None:
    stem = "-" + file.rpartition("/")[2].lower().removesuffix(".json")
    return next((h for h in _HOSTS if stem.endswith((f"-{h}-hooks", f"-hooks-{h}"))), None)

"""Load one package natively and through hookpm, on a real host, and compare what it does."""

import json
import re
import shutil
from typing import NamedTuple

from hookpm_runtime.state import CHECKOUTS
from support.agents import AGENTS
from support.lab import Lab, write

FLAGS = {"copilot": ("--allow-all-tools",), "claude": ("--allowedTools", "Bash,Write,Read,Edit")}
# These belong to git, hookpm or the host, and not to the hooks.
_NOT_THE_HOOKS = re.compile(
    r"repo/(\.git/|hookpm\.|\.github/(hook|\.git)|hooks/|\.claude/settings\.json)"
    r"|home/(\.cache/|\.copilot/|\.claude\.json|\.npm/"
    r"|\.claude/(\.last-|projects|sessions|session-env|shell-snapshots|backups|plugins|settings\.json))"
    r"|.*/__pycache__/"
)
_DATA_FOLDER = re.compile(
    r"home/(\.local/state/hookpm|\.claude/plugins/data|\.copilot/plugin-data/_direct)/[^/]+/"
)


class Effect(NamedTuple):
    files: frozenset[str]  # The files in the project, home and the data folder, and git's status.
    requests: int  # How often the model was asked for its next step.
    evaluations: int  # How often it was asked anything else, as by a prompt hook.
    told: str  # Every text that the model was sent in the last of those requests.


def natively(root, host, package, calls, **options):
    """Load the package as its author would: as a plugin, or copied into .github/hooks."""
    lab = fresh_lab(root, **options.pop("setup", {}))
    flags = options.pop("flags", FLAGS[host])
    if any(package.glob("**/plugin.json")):
        flags = (*flags, "--plugin-dir", str(package))
    else:
        shutil.copytree(
            package,
            lab.repo / ".github" / "hooks" / package.name,
            ignore=shutil.ignore_patterns(".git"),
        )
        for script in lab.repo.glob(".github/hooks/**/*.sh"):
            script.chmod(0o755)
        (lab.repo / "hooks").symlink_to(".github/hooks")  # Some commands expect the scripts here.
    return effect(lab, host, calls, flags=flags, **options)


def through_hookpm(root, host, package, calls, may_approve=False, **options):
    """Return the effect, and what the install printed."""
    lab = fresh_lab(root, **options.pop("setup", {}))
    write(lab.repo, {"hookpm.toml": f'hosts = ["{host}"]\n'})
    if may_approve:
        entry = f'[hooks.{package.name}]\npath = "{package}"\nmay-approve = true\n'
        write(lab.repo, {"hookpm.toml": f'hosts = ["{host}"]\n{entry}'})
    spec = f"git+{package.as_uri()}" if (package / ".git").exists() else package
    done = lab.hookpm("install", *([] if may_approve else [spec]), "--yes")
    lab.hookpm("verify")
    return effect(lab, host, calls, **{"flags": FLAGS[host], **options}), done.stdout + done.stderr


def fresh_lab(root, files=None, path=()):
    """Both runs use the same folder, so that the paths in their messages are the same."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    lab = Lab(root)
    lab.env["PATH"] = ":".join([lab.env["PATH"], *map(str, path)])
    write(lab.repo, {".git/info/exclude": "/hooks\n.github/\n.claude/settings.json\nhookpm.*\n"})
    lab.commit(write(lab.repo, files or {}))
    return lab


def effect(lab, host, calls, **options):
    """Each call is a shell command, or a path and the text to write there."""
    agent = AGENTS[host]
    made = [
        agent.shell(call) if isinstance(call, str) else agent.write(lab.repo / call[0], call[1])
        for call in calls
    ]
    transcript = agent.drive(lab, *made, **options)
    requests = [request for request in transcript.requests if request.get("tools")]
    paths = (p.relative_to(lab.root).as_posix() for p in lab.root.rglob("*") if p.is_file())
    files = (_DATA_FOLDER.sub("data/", path) for path in paths if f"/{CHECKOUTS}/" not in path)
    return Effect(
        frozenset(path for path in files if not _NOT_THE_HOOKS.match(path)) | _status(lab),
        len(requests),
        len(transcript.requests) - len(requests),
        "\n".join(_texts(requests[-1]["messages"])) if requests else "",
    )


def _status(lab):
    lines = lab.run("git", "status", "--short", "--untracked-files=no").stdout.splitlines()
    commits = int(lab.git("rev-list", "--count", "HEAD")) - 1
    return {*lines, *([f"{commits} new commits"] if commits else [])}


def _texts(value):
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if isinstance(value, dict):
        return _texts(value.get("content", value.get("text", [])))
    return [value if isinstance(value, str) else json.dumps(value)]

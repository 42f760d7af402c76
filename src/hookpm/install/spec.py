"""Parse a SPEC: what users type after `hookpm install` to name a package."""

import os
import re
from collections.abc import Collection
from urllib.parse import unquote

from hookpm.errors import HookpmError
from hookpm.model import Requirement
from hookpm.packages.foreign import layouts
from hookpm.packages.reader import PROGRAM_HINT
from hookpm.packages.versions import NAME, RANGE_HINT, parse_range, parse_version
from hookpm.project import manifest
from hookpm.system import urls
from hookpm.system.tables import Table

_FORMS = "Use name, 'name>=1,<2', name@1.2.0, registry/name, git+URL, gh:owner/repo or ./folder."
_PROGRAM_PREFIXES = ("npm:", "npx:", "pip:", "pipx:", "pypi:", "uv:", "brew:", "cargo:", "go:")
_NAMED = re.compile(
    rf"(?:(?P<registry>{NAME.pattern})/)?(?P<name>{NAME.pattern})\s*"
    r"(?:@(?P<version>.+)|(?P<range>[<>=!~^].*))?",
    re.IGNORECASE,
)
_GITHUB = re.compile(
    r"gh:(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?P<folder>[^@]*))?(?:@(?P<rev>.+))?"
)
# This is the address that a browser shows for a folder or a file on GitHub.
_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/(tree|blob)/([^/?#]+)([^?#]*).*")
# The `@` in `ssh://git@host/...` and `git@host:...` does not start a ref.
_GIT = re.compile(r"(?P<url>(?:\w+://[^/]*|[^/@:]+@[^/:]+:|)[^@]*)(?:@(?P<rev>.+))?")


def folder(text: str, registries: Collection[str]) -> str | None:
    """Return the folder or hook file that a SPEC names, or None if it is another kind of SPEC."""
    first, slash, _ = text.replace("\\", "/").partition("/")
    looks_like_path = re.match(r"[./\\~]|[A-Za-z]:[/\\]", text)
    is_path = slash and first not in registries and os.path.exists(text)
    if not (looks_like_path or is_path or (text.endswith(".json") and os.path.isfile(text))):
        return None
    parent, name = os.path.split(text)
    return parent if name == "hook.toml" else text


def asks_for_latest(text: str) -> bool:
    match = _NAMED.fullmatch(text.strip())
    return match is not None and match["version"] == "latest"


def for_newest(name: str, version: str) -> str:
    """Return the SPEC for a package's newest version. A name alone never selects a pre-release."""
    parsed = parse_version(version)
    return f"{name}@{version}" if parsed and parsed.is_prerelease else name


def git_url(text: str) -> str:
    """Return the URL of a repository, which may be written as `gh:owner/repo` or `git+URL`."""
    match = _GITHUB.fullmatch(text)
    if match and not match["folder"] and not match["rev"]:
        return f"https://github.com/{match['repository']}.git"
    return text.removeprefix("git+")


def parse(text: str) -> Requirement:
    """Parse a SPEC other than a folder. A git SPEC gets an empty name, as its files declare it."""
    text = text.strip()
    if text.startswith("github.com/"):
        text = f"https://{text}"
    if match := _GITHUB_PAGE.fullmatch(text):
        repository, kind, rev, path = match.groups()
        folder = path.rpartition("/")[0] if kind == "blob" and not _is_hook_file(path) else path
        return _git(f"{repository}.git", unquote(rev), unquote(folder))
    _refuse_credentials(text)
    if text.startswith(("gh:", "git+", "git@")) or "://" in text:
        address, _, fragment = text.removeprefix("git+").partition("#")
        match = (_GITHUB if text.startswith("gh:") else _GIT).fullmatch(address)
        if not match or (fragment and not fragment.startswith("subdirectory=")):
            hint = "Use git+URL@REF#subdirectory=PATH or gh:owner/repo/PATH@REF."
            raise HookpmError("Invalid git package address.", hint)
        folder = unquote(fragment.partition("=")[2])
        if match.re is _GITHUB:
            url = git_url(f"gh:{match['repository']}")
            return _git(url, match["rev"], f"{match['folder'] or ''}/{folder}")
        return _git(match["url"], match["rev"], folder)
    if not (match := _NAMED.fullmatch(text)):
        hint = PROGRAM_HINT if text.lower().startswith(_PROGRAM_PREFIXES) else _FORMS
        raise HookpmError(f"'{text}' is not a package name, a git URL or a folder.", hint)
    wanted = _range((match["version"] or match["range"] or "*").strip())
    registry = match["registry"].lower() if match["registry"] else None
    return Requirement(match["name"].lower(), wanted, registry=registry)


def _refuse_credentials(text: str) -> None:
    """Check the whole SPEC, because splitting it takes a password's `@` for that of a ref."""
    address = text.removeprefix("git+")
    if "://" in address:
        # A fragment is no secret. If it holds an `@`, its `#` may be part of a password.
        found = urls.has_credentials(re.sub(r"#(subdirectory=.*|[^@]*)$", "", address))
    else:
        found = not text.startswith("gh:") and urls.starts_with_login(address)
    if found:
        raise HookpmError("The git URL contains credentials.", manifest.CREDENTIALS_HINT)


def _is_hook_file(path: str) -> bool:
    """Return whether a file's page stands for that file, and not for the package around it."""
    if layouts.host_of_settings(layouts.split_hook_file(path)[1]):
        return True
    return path.endswith(".json") and not path.endswith(layouts.MARKERS)


def _range(text: str) -> str:
    if text == "latest":
        return "*"
    wanted = f"=={text.removeprefix('v')}" if text[:1].isalnum() else text
    try:
        parse_range(wanted)
    except ValueError:
        raise HookpmError(f"'{text}' is not a valid version range.", RANGE_HINT) from None
    return wanted


def _git(url: str, rev: str | None, folder: str) -> Requirement:
    wanted = "*"
    if rev and rev[0] in "^~<>=":
        wanted, rev = _range(rev), None
    # The values get the same checks as those in a manifest.
    values = {"git": url}
    if rev:
        values["rev"] = rev
    if folder:
        values["subdirectory"] = folder
    table = Table(values, "SPEC")
    return Requirement(
        "",
        wanted,
        git=manifest.location(table, "git"),
        rev=manifest.location(table, "rev"),
        subdirectory=manifest.subdirectory(table),
    )

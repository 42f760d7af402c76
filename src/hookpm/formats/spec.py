"""What users type after `hookpm install`."""

import re
from urllib.parse import unquote

from hookpm.errors import HookpmError
from hookpm.formats import manifest
from hookpm.formats.tables import Table
from hookpm.formats.versions import NAME, RANGE_HINT, parse_range
from hookpm.model import Requirement

_FORMS = "Write name, 'name>=1,<2', name@1.2.0, registry/name, git+URL, gh:owner/repo or ./folder."
_NAMED = re.compile(rf"(?:({NAME.pattern})/)?({NAME.pattern})\s*(?:@(.+)|([<>=!~^].*))?", re.I)
_GITHUB = re.compile(r"gh:([\w.-]+/[\w.-]+?)(?:\.git)?(?:/([^@]*))?(?:@(.+))?")
_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/tree/([^/]+)(?:/(.*))?")
# The user name in `ssh://git@host/…` and `git@host:…` is no ref.
_GIT = re.compile(r"(\w+://[^/]*|[^/@:]+@[^/:]+:|)([^@]*)(?:@(.+))?")


def looks_like_path(text: str) -> bool:
    return bool(re.match(r"[./\\~]|[A-Za-z]:[/\\]", text))


def parse(text: str) -> Requirement:
    """A named or git SPEC. A git package's name is empty: only its files can tell."""
    text = text.strip()
    if match := _GITHUB.fullmatch(text):
        return _git(f"https://github.com/{match[1]}.git", match[3], match[2])
    if match := _GITHUB_PAGE.fullmatch(text):
        return _git(f"{match[1]}.git", match[2], unquote(match[3] or ""))
    if text.startswith(("git+", "git@")) or "://" in text:
        address, _, fragment = text.removeprefix("git+").partition("#")
        match = _GIT.fullmatch(address)
        if not match or (fragment and not fragment.startswith("subdirectory=")):
            raise HookpmError("That git SPEC is not valid.", "Write git+URL@REF#subdirectory=PATH.")
        return _git(match[1] + match[2], match[3], unquote(fragment.partition("=")[2]))
    if not (match := _NAMED.fullmatch(text)):
        raise HookpmError(f"'{text}' is not a package name, a git URL or a folder.", _FORMS)
    wanted = (match[3] or match[4] or "*").strip()
    if wanted == "latest":
        wanted = "*"
    elif wanted[:1].isalnum():
        wanted = f"=={wanted.removeprefix('v')}"
    try:
        parse_range(wanted)
    except ValueError:
        raise HookpmError(f"'{text}' has an invalid version range.", RANGE_HINT) from None
    return Requirement(match[2].lower(), wanted, registry=match[1] and match[1].lower())


def _git(url: str, rev: str | None, folder: str | None) -> Requirement:
    given = {"git": url, "rev": rev, "subdirectory": folder}
    table = Table({key: value for key, value in given.items() if value or key == "git"}, "SPEC")
    return Requirement(
        "",
        git=manifest.location(table, "git"),
        rev=manifest.location(table, "rev"),
        subdirectory=manifest.subdirectory(table),
    )

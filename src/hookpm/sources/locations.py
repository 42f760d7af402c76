"""Validate and resolve locations: the `index`, `git` and `path` values of a manifest.

This is the only module that interprets `~`, `file://` and relative paths. The installer and the
policy checks both use it, so policy always judges the folder that the installer reads.

No error here repeats the location, because it may contain a password.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from hookpm.errors import HookpmError
from hookpm.model import Scope
from hookpm.system import urls
from hookpm.system.files import relative_path

_FILE_URL = re.compile(r"file://(?:localhost(?=/))?")
# Git's rule is that a colon before any slash names a server, unless it follows a drive letter.
_SERVER = re.compile(r"[^/\\]{2,}:")
# Git would take these as an option or a command to run. `git+` belongs only in a SPEC.
_UNSAFE_GIT_URL = re.compile(r"-|(ext|fd):(:|//)|git\+(http|file)", re.IGNORECASE)


def is_remote(location: str) -> bool:
    """Return whether an `index` or `git` value names a server. A `path` is always a folder."""
    return bool(_SERVER.match(location)) and not _FILE_URL.match(location)


def without_file_scheme(location: str) -> str:
    """Return the path of a `file://` URL, and any other location unchanged."""
    scheme = _FILE_URL.match(location)
    if not scheme:
        return location
    from urllib.request import url2pathname

    return url2pathname(location[scheme.end() :])


def absolute(base: Path, location: str) -> Path:
    """Return the folder that a manifest in `base` names, without following symbolic links."""
    return base / os.path.expanduser(without_file_scheme(location))


def resolve(base: Path, location: str) -> Path:
    """Return the real path of the folder that a manifest in `base` names."""
    return Path(os.path.realpath(absolute(base, location)))


def relative_to_manifest(scope: Scope, folder: Path) -> str:
    """Return the relative location that `resolve` turns back into `folder`."""
    path = relative_path(folder, scope.base.resolve())
    return f"./{path}" if path.startswith("~") else path


def for_manifest(scope: Scope, typed: str) -> str:
    """Return how the manifest records an `index` or `git` location typed on the command line.

    A folder is typed relative to the working directory. It is recorded in the form that is most
    likely to work on a teammate's machine.
    """
    if is_remote(typed) or _FILE_URL.match(typed):
        return typed
    folder = resolve(Path.cwd(), typed)
    if scope.kind == "repository":
        in_repository = folder.is_relative_to(scope.base.resolve())
        if in_repository or not os.path.isabs(os.path.expanduser(typed)):
            return relative_to_manifest(scope, folder)
    home = Path.home().resolve()
    if scope.kind != "policy" and folder.is_relative_to(home):
        return f"~/{folder.relative_to(home).as_posix()}"
    return folder.as_posix()


def check_git_url(url: str) -> str:
    """Return the URL if it is safe to commit and to pass to git, and otherwise raise."""
    if urls.has_credentials(url):
        raise HookpmError(
            "A git URL must not contain credentials, because it would be committed.",
            "Remove the user name, password or token. Use a credential helper or an SSH key.",
        )
    if not _is_printable(url) or _UNSAFE_GIT_URL.match(url):
        raise HookpmError(
            "Invalid git repository URL.",
            "Use a URL such as https://example.com/team/hooks.git or git@example.com:hooks.git.",
        )
    return url


def check_index_location(location: str) -> str:
    """Return the location if it is a folder or a secure URL, and otherwise raise."""
    if urls.has_credentials(location):
        raise HookpmError(
            "An index URL must not contain credentials, because it would be committed.",
            "Move the credentials to ~/.netrc or HOOKPM_TOKEN_<HOST>.",
        )
    insecure = is_remote(location) and not urls.is_secure(location)
    if insecure or not _is_printable(location):
        raise HookpmError(
            "An index must be an https:// URL or a folder.",
            "Use https://. Plain http:// is accepted only for localhost.",
        )
    if urls.is_web(location) and not _has_valid_host(location):
        hint = "Use a URL such as https://hooks.example.com/index."
        raise HookpmError("The index URL has an invalid host or port.", hint)
    return location


def _is_printable(text: str) -> bool:
    return 0 < len(text) <= urls.MAX_LENGTH and text.isprintable()


def _has_valid_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and " " not in parts.netloc and parts.port != 0
    except ValueError:
        return False

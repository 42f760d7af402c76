"""Refuse to pack or publish a file that holds a credential."""

import codecs
import posixpath
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

from hookpm.errors import Hint, HookpmError
from hookpm.model import Tree
from hookpm_runtime import credentials

MAX_SHOWN = 10
# These count by their names, because any value in them may be secret, or they are not text.
_KINDS_BY_NAME = {
    "environment-file": re.compile(r"\.env(?!.*\.(example|sample|template|dist)$)(\..+)?"),
    "private-key": re.compile(r"id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|ppk|jks|keystore)"),
}


def check(tree: Tree, samples: Sequence[str], origin: str, command: str | None = None) -> None:
    """Raise if a file holds a credential, unless it is one of `samples`.

    `origin` is what the error calls the package. `command` is the one to suggest with `--sample`,
    if it may differ from the one that the user ran.
    """
    found = {
        path: finding
        for path, file in tree.items()
        if not _is_sample(path, samples) and (finding := _first_credential(path, file.data))
    }
    if not found:
        return
    shown = list(found)[:MAX_SHOWN]
    lines = [found[path] for path in shown]
    if len(found) > len(shown):
        lines.append(f"and {len(found) - len(shown):,} more")
    options = " ".join(f"--sample {shlex.quote(path)}" for path in shown)
    advice = "Remove them, or have git ignore the files. If they are only samples,"
    raise HookpmError(
        "\n  ".join([f"{origin} has files that appear to hold credentials:", *lines]),
        Hint(f"{advice} run", f"{command} {options}") if command else f"{advice} add `{options}`.",
    )


def _is_sample(path: str, samples: Sequence[str]) -> bool:
    """A sample is a file, a folder or a pattern, relative to the package's folder."""
    for sample in samples:
        sample = posixpath.normpath(sample.replace("\\", "/"))
        if f"{path}/".startswith(f"{sample}/") or fnmatchcase(path, sample):
            return True
    return False


def _first_credential(path: str, data: bytes) -> str | None:
    """Return where a file's first credential is and its kind, but never its value."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8", "replace")
    if spans := credentials.find(text):
        start, _, kind = spans[0]
        line = text.count("\n", 0, start) + 1
        return f"{path}:{line}: {kind}"
    for kind, pattern in _KINDS_BY_NAME.items():
        if pattern.fullmatch(posixpath.basename(path).lower()) and data.strip():
            return f"{path}: {kind}"
    return None

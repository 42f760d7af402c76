"""Lists the files at which the filters of a search tool aim."""

from __future__ import annotations

from hookkit.paths import resolve

_MAX_ALTERNATIVES = 200


def filtered_paths(globs: list[str], folders: list[str]) -> list[str]:
    """Return a path or a pattern for each file that the globs name in the searched folders."""
    names = []
    for glob in globs:
        for whole in _without_braces(glob):
            # Some hosts take several patterns in one argument.
            for part in {whole, *whole.replace(",", " ").split()}:
                if not part.startswith("!"):
                    names += [part, part.replace("**/", "")]
    # A filter applies at any depth, so `.env*` finds a .env file even if this folder has none.
    names += [name.rstrip("*") for name in names if not name.rstrip("*").endswith("/")]
    # A leading slash is the searched folder to ripgrep, and the disk's root to VS Code.
    names += [name.lstrip("/") for name in names]
    return [
        resolve(name, resolve(folder, "/"))
        for folder in folders
        for name in sorted(set(names))
        if name
    ]


def _without_braces(glob: str) -> list[str]:
    """Turn `*.{pem,key}` into `*.pem` and `*.key`."""
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < _MAX_ALTERNATIVES:
        text = pending.pop()
        head, closes, after = text.partition("}")
        before, opens, choices = head.rpartition("{")
        if opens and closes:
            pending += [before + choice + after for choice in choices.split(",")]
        else:
            done.append(text)
    return done

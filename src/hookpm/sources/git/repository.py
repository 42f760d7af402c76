"""The refs and files of one git repository. They come from the cache when it has them."""

import contextlib
import json
import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from hookpm.errors import Hint, HookpmError, did_you_mean
from hookpm.model import Tree
from hookpm.packages import trees
from hookpm.sources.cache import Cache
from hookpm.sources.excerpt import NO_FILES
from hookpm.sources.git.objects import Commit, Objects
from hookpm.sources.git.remote import FetchRefused, Remote
from hookpm.sources.git.tags import Tag, by_package, versions
from hookpm.sources.network import offline_error

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ABBREVIATED = re.compile(r"[0-9a-fA-F]{7,64}")
# This excludes anything that git would take as an option, a refspec or a revision expression.
_REV = re.compile(r"(?![-+])(?!.*(\.\.|@\{))[^\x00-\x20\x7f\ud800-\udfff~^:?*\[\\]+")


class Repository:
    """Use it only inside `exclusive()`. `close()` writes what it has learned to the cache."""

    def __init__(
        self, remote: Remote, cache: Cache, offline: bool, progress: Callable[[str], None]
    ) -> None:
        self.url = remote.url
        self._remote = remote
        self._objects = Objects(remote)
        self._cache = cache
        self._offline = offline
        self._progress = progress
        self._lock = threading.RLock()
        self._refs: dict[str, str] | None = None
        self._tags: dict[str, list[Tag]] | None = None
        self._versions: dict[str, list[Tag]] = {}
        self._resolved_revs: dict[str, tuple[str, bool]] = {}
        self._commits: dict[str, Commit] = {}
        self._metadata: dict[str, dict[str, Any]] = {}
        self._unsaved: set[str] = set()
        self._has_history = False

    @contextlib.contextmanager
    def exclusive(self, *, close_reader: bool) -> Iterator[None]:
        """Keep other threads out. With `close_reader`, stop the `cat-file` process afterwards."""
        with self._lock:
            yield
            if close_reader:
                self._objects.close()

    def close(self) -> None:
        self._objects.close()
        self._remote.close()
        while self._unsaved:
            subject = self._unsaved.pop()
            self._cache.put_page(
                self._cache_address(subject), json.dumps(self._metadata[subject]).encode()
            )

    def refs(self) -> dict[str, str]:
        """Return the commit of each ref. Offline, this is the list that was last cached."""
        if self._refs is None:
            cached = self.metadata("refs")
            if not self._offline:
                self._progress(f"Listing the versions in {self.url}")
                self.remember("refs", refs=self._remote.refs())
            if "refs" not in cached:
                raise offline_error(f"The list of versions in {self.url}")
            self._refs = cached["refs"]
        return self._refs

    @property
    def tags(self) -> dict[str, list[Tag]]:
        """The version tags, grouped by their prefix."""
        # This is not a cached_property: in Python 3.11 all instances share that one's lock, so only
        # one server could be asked at a time.
        if self._tags is None:
            self._tags = by_package(self.refs())
        return self._tags

    def versions(self, prefix: str) -> list[Tag]:
        """Return the version tags with this prefix, newest first."""
        if prefix not in self._versions:
            self._versions[prefix] = versions(self.tags.get(prefix, ()))
        return self._versions[prefix]

    def head(self) -> str:
        """Return the default branch's commit.

        A server's HEAD may name a branch that was never pushed, so main and master are tried too.
        """
        refs = self.refs()
        for ref in ("HEAD", "refs/heads/main", "refs/heads/master"):
            if ref in refs:
                return refs[ref]
        raise HookpmError(
            f"{self.url} has no default branch.",
            "Push a default branch, or specify a tag or branch.",
        )

    def resolve(self, revs: Collection[str]) -> dict[str, tuple[str, bool]]:
        """Return each rev's commit and whether the rev is a tag, with at most one fetch."""
        for rev in revs:
            if not _REV.fullmatch(rev):
                message = f"'{rev}' is not a valid tag, branch or commit name for {self.url}."
                raise HookpmError(message, "Use a name such as v1.2.0 or main, or a commit hash.")
            if COMMIT.fullmatch(rev):
                self._resolved_revs[rev] = rev, False
        if unknown := sorted(set(revs) - self._resolved_revs.keys()):
            if self._offline:
                self._resolved_revs |= self._cached_revs(unknown)
            else:
                self._resolved_revs |= self._fetch_revs(unknown)
        return {rev: self._resolved_revs[rev] for rev in revs}

    def fetch(self, commits: Mapping[str, str | None]) -> None:
        """Fetch commits. Each maps to the tag or branch that it was locked from, if any."""
        for commit in commits:
            if not COMMIT.fullmatch(commit):
                hint = Hint("Restore hookpm.lock from git, or run", "update")
                raise HookpmError(f"'{commit}' is not a full commit hash.", hint)
        missing = [commit for commit in commits if commit not in self._commits]
        if not missing:
            return
        if self._offline:
            raise offline_error(f"Commit {missing[0][:12]} of {self.url}")
        self._progress(f"Fetching {self.url}")
        # Try the hash first, since the tag may have moved. Some servers refuse a fetch by hash, so
        # then try the tag, and last the whole history.
        revs = {rev for commit in missing if (rev := commits[commit]) and _REV.fullmatch(rev)}
        missing = self._try_fetch(missing, missing)
        if missing and revs:
            missing = self._try_fetch(sorted(revs), missing)
        if not missing:
            return
        self._remote.fetch_history()
        if missing := self._still_missing(missing):
            raise HookpmError(
                f"{self.url} does not have commit {missing[0][:12]}.",
                Hint("If its history was rewritten, restore the commit there or run", "update"),
            )

    def tree(
        self,
        commit: str,
        folder: str,
        rev: str | None = None,
        *,
        whole: bool = False,
        extra: Tree = NO_FILES,
    ) -> Tree:
        """Return the package at a folder or a hook file, or no files if the commit has neither.

        `whole` and `extra` are as for `excerpt.take`.
        """
        key = _tree_key(folder, whole, extra)
        if (cached := self._cached_tree(commit, key)) is not None:
            return cached
        self.fetch({commit: rev})
        found, origin = self._commits[commit], self.location_of(folder)
        tree = self._objects.tree(found, folder, origin, whole=whole, extra=extra)
        self.remember(commit, **{key: self._cache.put_tree(tree)})
        return tree

    def is_in_history(self, commit: str) -> bool:
        """Return whether a branch or tag leads to a commit.

        A server may send any commit that it stores, and GitHub stores those of every fork too.
        """
        if commit in self.refs().values():
            return True
        self.fetch({commit: None})
        if not self._has_history:
            self._progress(f"Fetching the history of {self.url}")
            self._objects.close()
            self._remote.fetch_history()
            self._has_history = True
        return self._remote.is_in_history(commit)

    def preload(self, commit: str, folders: Collection[str]) -> None:
        """Prepare to read several folders of a commit that has been fetched."""
        self._objects.preload(self._commits[commit], folders)

    def has_cached_tree(self, commit: str, folder: str) -> bool:
        return self._cached_tree(commit, _tree_key(folder, False, NO_FILES)) is not None

    def _cached_tree(self, commit: str, key: str) -> Tree | None:
        sha256 = self.metadata(commit).get(key)
        return self._cache.tree(sha256) if sha256 else None

    def files(self, commit: str) -> tuple[Collection[str], Callable[..., dict[str, bytes]]]:
        """Return every path in a commit, and a function that reads the files at given paths."""
        self.fetch({commit: None})
        found = self._commits[commit]
        return self._objects.paths(found), lambda paths: self._objects.contents(found, paths)

    def published(self, commit: str, rev: str | None) -> int:
        """Return the time of the tag `rev` if it is annotated, or else that of the commit."""
        key = f"time {rev or ''}"
        if key not in self.metadata(commit):
            tag = f"refs/tags/{rev}"
            if rev and not self._offline and self.refs().get(tag) == commit:
                name, _ = self._remote.fetch([tag])[tag]
                self._objects.close()
                self._load_commit(name, rev)
            else:
                self.fetch({commit: rev})
        times = self.metadata(commit)
        return int(times.get(key, times.get("time ", 0)))

    def metadata(self, subject: str) -> dict[str, Any]:
        """Return what is cached about a subject: a commit's hash, "refs" or "revs"."""
        if subject not in self._metadata:
            page = self._cache.page(self._cache_address(subject))
            self._metadata[subject] = json.loads(page[1]) if page else {}
        return self._metadata[subject]

    def remember(self, subject: str, /, **values: Any) -> None:
        """Add to a subject's metadata."""
        self.metadata(subject).update(values)
        self._unsaved.add(subject)

    def location_of(self, folder: str) -> str:
        """Return how messages name a folder of this repository."""
        return f"{self.url}/{folder}".rstrip("/")

    def _cache_address(self, subject: str) -> str:
        return f"git {self._remote.address} {subject}"

    def _try_fetch(self, revs: list[str], wanted: list[str]) -> list[str]:
        """Fetch `revs` if the server allows it, and return the wanted commits still missing."""
        with contextlib.suppress(FetchRefused):
            self._remote.fetch(revs)
        return self._still_missing(wanted)

    def _still_missing(self, commits: list[str]) -> list[str]:
        self._objects.close()  # A running `cat-file` does not see what a fetch has added.
        return [commit for commit in commits if self._load_commit(commit) != commit]

    def _load_commit(self, name: str, rev: str = "") -> str | None:
        """Read the fetched commit that `name` leads to. Return its hash, or None if absent."""
        if not (commit := self._objects.commit(name)):
            return None
        self._commits[commit.id] = commit
        self.remember(commit.id, **{f"time {rev}": commit.time})
        return commit.id

    def _fetch_revs(self, revs: list[str]) -> dict[str, tuple[str, bool]]:
        self._progress(f"Fetching {self.url}")
        try:
            names = self._remote.fetch(revs)
        except FetchRefused as error:
            hashes = list(filter(_ABBREVIATED.fullmatch, revs))
            if not hashes:
                raise self._unknown_rev_error(revs) or error from None
            others = [rev for rev in revs if rev not in hashes]
            names = self._remote.fetch(others) if others else {}
            self._remote.fetch_history()  # No server expands an abbreviated hash.
            names |= {rev: (rev, False) for rev in hashes}
        self._objects.close()
        found = {}
        for rev, (name, is_tag) in names.items():
            if not (commit := self._load_commit(name, rev)):
                raise HookpmError(f"{self.url} has no commit '{rev}'.", "Check the commit hash.")
            found[rev] = commit, is_tag
        self.remember("revs", **found)
        return found

    def _unknown_rev_error(self, revs: list[str]) -> HookpmError | None:
        names = [ref.split("/", 2)[-1] for ref in self.refs()]
        for rev in revs:
            if rev not in (*names, *self.refs()):
                hint = f"To list its tags and branches, run `git ls-remote {self.url}`."
                message = f"{self.url} has no tag or branch '{rev}'."
                return HookpmError(message, did_you_mean(rev, names, hint))
        return None

    def _cached_revs(self, revs: list[str]) -> dict[str, tuple[str, bool]]:
        refs = self.metadata("refs").get("refs", {})
        fetched = self.metadata("revs")
        found = {}
        for rev in revs:
            if rev in fetched:
                commit, is_tag = fetched[rev]
                found[rev] = commit, is_tag
            elif commit := refs.get(f"refs/tags/{rev}") or refs.get(f"refs/heads/{rev}"):
                found[rev] = commit, f"refs/tags/{rev}" in refs
            else:
                raise offline_error(f"'{rev}' of {self.url}")
        return found


def _tree_key(folder: str, whole: bool, extra: Tree) -> str:
    """Return the key under which a commit's metadata holds the hash of a package."""
    return f"{'' if whole else 'needed '}{trees.digest(extra) if extra else ''}/{folder}"

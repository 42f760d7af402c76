"""Fetch from one git remote into a temporary bare repository, which lasts for one command.

Nothing is checked out, so no git hook, filter or submodule runs. The repository is not shared with
other processes, so it needs no lock, and a failure leaves nothing to repair.
"""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from hookpm.errors import HookpmError
from hookpm.sources import locations, network
from hookpm.sources.git import project_settings
from hookpm.system import git

_CONFIG = """\
[core]
repositoryformatversion = 1
bare = true
fsync = none
hooksPath = {folder}/no-hooks
[extensions]
objectformat = {algorithm}
[fetch]
unpackLimit = 1
writeCommitGraph = false
[protocol "ext"]
allow = never
[http]
lowSpeedLimit = 1
lowSpeedTime = {timeout}
[remote "hookpm"]
url = {url}
"""
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--stdin")
_SHALLOW = "--depth=1"
# Only a fetch gets these settings. With them, `cat-file` would fetch missing files one at a time.
_WITHOUT_FILES = (
    *("-c", "remote.hookpm.promisor=true"),
    *("-c", "remote.hookpm.partialCloneFilter=blob:none"),
)
# A package takes a few requests for its files. For many packages, one large fetch is faster.
_MAX_FILE_REQUESTS = 30
_AUTHENTICATION_FAILED = re.compile(
    r"authentication failed|could not read (username|password)|permission denied|error: 40[13]",
    re.IGNORECASE,
)
# After these errors, no other kind of fetch would succeed either.
_UNREACHABLE = re.compile(
    r"unable to (access|connect|look up)|could not read from remote|repository .*not found",
    re.IGNORECASE,
)
_NO_SHALLOW_FETCH = re.compile(r"does not support shallow")
_OTHER_HASH_ALGORITHM = re.compile(r"^fatal: mismatched algorithms", re.MULTILINE)
# One git command may take this many times the network timeout in all.
_COMMAND_TIMEOUT_FACTOR = 30

# The codes of a FetchRefused that a retry with other options can fix.
_CODE_NO_SHALLOW_FETCH = "no-shallow-fetch"
_CODE_HASH_ALGORITHM = "hash-algorithm"


class FetchRefused(HookpmError):
    """The server was reached, but did not send what was requested."""


class Remote:
    def __init__(self, url: str, base: Path) -> None:
        self.url = url  # Messages show the URL as the user wrote it.
        self.address = url if locations.is_remote(url) else str(locations.resolve(base, url))
        self._base = base
        self._settings: dict[str, str] | None = None
        self._folder: Path | None = None
        self._fetched = 0
        self._file_requests = 0
        # The fetches that left the files on the server, or None once all files are fetched.
        self._partial_fetches: list[tuple[Sequence[str], Sequence[str]]] | None = []
        self._running: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._running:
            self._running.terminate()  # After Ctrl-C, another thread may still be waiting for it.
        if self._folder:
            shutil.rmtree(self._folder, onerror=_remove_read_only)
            self._folder = None

    def refs(self) -> dict[str, str]:
        """Return the commit of HEAD and of each branch and tag, by full ref name."""
        listed = self._run("ls-remote", "hookpm", "HEAD", "refs/heads/*", "refs/tags/*")
        # Git takes an empty answer or a one-line page for the list of an empty repository.
        if not listed:
            raise HookpmError(
                f"{self.url} has no branches or tags.",
                "Push a commit, or check the URL. The server may have sent a login or error page.",
            )
        pairs = (line.partition("\t") for line in listed.split("\n") if line)
        # Git lists an annotated tag's commit after the tag, as `name^{}`, so the commit wins.
        return {ref.removesuffix("^{}"): commit for commit, _, ref in pairs}

    def fetch(self, revs: Collection[str]) -> dict[str, tuple[str, bool]]:
        """Return each rev's local ref and whether it is a tag.

        Its history is not fetched. Nor are its files, if the server can leave them out.
        """
        refs = {rev: f"refs/fetched/{n}" for n, rev in enumerate(revs, self._fetched)}
        self._fetched += len(refs)
        specs = [f"+{rev}:{ref}" for rev, ref in refs.items()]
        try:
            self._fetch(specs, _SHALLOW)
        except FetchRefused as error:
            if error.code != _CODE_NO_SHALLOW_FETCH:
                raise
            self._fetch(specs)  # A repository served as plain files can only be fetched in full.
        fetched = (self._repository() / "FETCH_HEAD").read_text("utf-8", "replace")
        tags = set(re.findall(r"\ttag '(\S+)' of ", fetched))
        return {rev: (ref, rev.removeprefix("refs/tags/") in tags) for rev, ref in refs.items()}

    def fetch_history(self) -> None:
        """Fetch every branch and tag with its full history."""
        options = ["--unshallow"] if (self._repository() / "shallow").exists() else []
        self._fetch(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"], *options)

    def is_in_history(self, commit: str) -> bool:
        """Return whether a fetched branch or tag leads to a fetched commit."""
        refs = ("refs/heads", "refs/tags")
        return bool(self._run("for-each-ref", "--count=1", "--contains", commit, *refs))

    def fetch_files(self, ids: Sequence[str]) -> None:
        """Fetch these files of commits that were fetched without them."""
        if not self._partial_fetches:
            return
        self._file_requests += 1
        if self._file_requests > _MAX_FILE_REQUESTS:
            self.fetch_all_files()
            return
        # Otherwise git would tell the server that it has the commit, and get nothing.
        settings = (*_WITHOUT_FILES, "-c", "fetch.negotiationAlgorithm=noop")
        try:
            self._run(*settings, *_FETCH, "--no-write-fetch-head", "hookpm", lines=ids)
        except FetchRefused:  # Some servers filter, but refuse a request for single files.
            self.fetch_all_files()

    def fetch_all_files(self) -> None:
        """Fetch everything again with its files, and leave out no more."""
        fetches, self._partial_fetches = self._partial_fetches or [], None
        self.close()
        for specs, options in fetches:
            self._fetch(specs, *options)

    def start(self, *args: str, capture_stderr: bool = True) -> "subprocess.Popen[bytes]":
        """Start a git command in the temporary repository."""
        # Password prompts from parallel fetches would be interleaved. The patterns above need git's
        # messages in English.
        environment = {"GIT_TERMINAL_PROMPT": "0", **os.environ, "LANGUAGE": "en"}
        environment["GIT_NO_LAZY_FETCH"] = "1"
        if self._settings is None:
            self._settings = project_settings.environment(self._base, self._repository())
        environment |= self._settings
        arguments = [f"--git-dir={self._repository()}", *args]
        try:
            return git.start(arguments, environment=environment, capture_stderr=capture_stderr)
        except FileNotFoundError:
            message = f"Fetching {self.url} requires git, which is not on PATH."
            raise HookpmError(message, "Install git 2.29 or later.") from None

    def _fetch(self, specs: Sequence[str], *options: str) -> None:
        # A server that takes a depth speaks git's protocol. With one that only serves files, a
        # partial fetch would start another for each object that it lacks, without end.
        if not self._partial_fetches and _SHALLOW not in options:
            self._partial_fetches = None
        settings = () if self._partial_fetches is None else _WITHOUT_FILES
        try:
            self._run(*settings, *_FETCH, *options, "hookpm", lines=specs)
        except FetchRefused as error:
            if error.code != _CODE_HASH_ALGORITHM:
                raise
            self._configure("sha256")
            self._run(*settings, *_FETCH, *options, "hookpm", lines=specs)
        if self._partial_fetches is not None:
            self._partial_fetches.append((specs, options))

    def _run(self, *args: str, lines: Sequence[str] = ()) -> str:
        limit = network.timeout() * _COMMAND_TIMEOUT_FACTOR
        with self.start(*args) as process:
            self._running = process
            stdin = "".join(f"{line}\n" for line in lines).encode()
            try:
                out, err = process.communicate(stdin, limit)
            except subprocess.TimeoutExpired:
                process.terminate()
                hint = "Check the connection, or raise HOOKPM_TIMEOUT."
                raise HookpmError(
                    f"Fetching {self.url} timed out after {limit:.0f} s.", hint
                ) from None
        if process.returncode:
            raise self._failure(err.decode(errors="replace"))
        return out.decode(errors="replace")

    def _failure(self, stderr: str) -> HookpmError:
        """Turn git's error output into the error to raise."""
        lines = [line for line in stderr.splitlines() if line.strip()]
        errors = [line for line in lines if not line.lower().startswith("warning")]
        # Drop git's prefix, and any credentials that the user's configuration put in the URL.
        first_error = errors[0] if errors else "git failed"
        cause = re.sub(r"^(fatal|error): |((?<=://)|(?<=host: ))\S*@", "", first_error)
        message = f"Cannot fetch {self.url}: {cause[:300].rstrip('. ')}."
        if _AUTHENTICATION_FAILED.search(stderr):
            hint = (
                "Set up a git credential helper or an SSH key, "
                f"so that `git ls-remote {self.url}` works without prompting."
            )
            return HookpmError(message, hint)
        hint = "Check the URL and the connection, or add --offline to use the cache."
        if _UNREACHABLE.search(stderr):
            return HookpmError(message, hint)
        if _NO_SHALLOW_FETCH.search(stderr):
            return FetchRefused(message, hint, code=_CODE_NO_SHALLOW_FETCH)
        if _OTHER_HASH_ALGORITHM.search(stderr):
            return FetchRefused(message, hint, code=_CODE_HASH_ALGORITHM)
        return FetchRefused(message, hint)

    def _repository(self) -> Path:
        """Return the temporary repository. It is written directly, to save a `git init` process."""
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="hookpm-"))
            (self._folder / "objects" / "pack").mkdir(parents=True)
            (self._folder / "refs").mkdir()
            (self._folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
            self._configure("sha1")
        return self._folder

    def _configure(self, algorithm: str) -> None:
        folder = self._repository()
        config = _CONFIG.format(
            algorithm=algorithm,
            # Git would look for a relative hooks path in the user's project.
            folder=_quoted(str(folder)),
            # A server sends nothing while it builds the pack, so git gets twice the timeout.
            timeout=math.ceil(2 * network.timeout()),
            url=_quoted(self.address),
        )
        (folder / "config").write_bytes(os.fsencode(config))


def _quoted(value: str) -> str:
    """Quote a value for a git configuration file."""
    return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))


def _remove_read_only(_function: object, path: str, _error: object) -> None:
    """Delete a read-only file, such as a git pack, which `rmtree` cannot do on Windows."""
    try:
        os.chmod(path, 0o700)
        os.unlink(path)
    except OSError:
        pass  # The system's cleanup of temporary files will remove it.

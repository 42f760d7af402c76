"""Sign an index, and read a signed one.

One signed root file holds the hash of each shard, and a shard holds the hash of each of its package
files. Shards and package files are stored under their hashes, so replacing the root switches the
whole index at once.
"""

import base64
import contextlib
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hookpm.errors import HookpmError
from hookpm.sources import cache
from hookpm.sources.index import layout
from hookpm.sources.index.files import FolderFiles, IndexFiles

ROOT = "signed/root"
NAMESPACE = "hookpm-index"
EXPIRED = "expired"  # The code of the error for a signature that has expired.
DAY = 24 * 60 * 60
DEFAULT_DAYS = 30  # A signature is valid for this long, unless the publisher chooses otherwise.
_PUBLIC_KEY = re.compile(r"((?:ssh|ecdsa|sk)-[\w@.-]+ AAAA[A-Za-z0-9+/]+=*)(?: .*)?", re.ASCII)
_TAMPERED = "Try again in a minute. If the error persists, tell the registry's publisher."


class Root(NamedTuple):
    """The signed root file.

    `sequence` grows with each signature, which exposes a rollback to whoever saw a later one.
    `expires` exposes a frozen or rolled-back copy to everyone else.
    """

    sequence: int
    catalogue: str
    shards: dict[str, str]
    expires: int | None = None  # This is a Unix time. Signatures by hookpm 0.2 have none.
    valid_days: int = DEFAULT_DAYS  # The next signature is valid for as long.

    def is_due(self) -> bool:
        """Return whether over half of the signature's time has passed."""
        return (self.expires or 0) - time.time() < self.valid_days * DAY / 2


def moment(seconds: int) -> str:
    """Return a signature's time as messages show it."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(min(seconds, layout.MAX_TIME)))


def public_key(text: str) -> str:
    """Validate an SSH public key. Return it without its comment, often an email address."""
    if not (match := _PUBLIC_KEY.fullmatch(text.strip())):
        hint = "Expected a key like 'ssh-ed25519 AAAA...'. --key also accepts a .pub file."
        raise HookpmError("The registry's key is not an SSH public key.", hint)
    return match[1]


class SignedIndex:
    """Reads an index's files, and raises unless the pinned key has signed them."""

    def __init__(self, files: IndexFiles, key: str) -> None:
        self.files = files
        self.key = public_key(key)
        self._root: Root | None = None
        self._lock = threading.Lock()

    def root(self) -> Root:
        with self._lock:
            if self._root is None:
                self._root = self.files.load(ROOT, self._accept_root)
            return self._root

    def check_expiry(self) -> None:
        """Raise if the signature has expired, since the index may then be hiding a yank."""
        if (expires := self.root().expires) is not None and expires < time.time():
            raise HookpmError(
                f"The signature of {self.files.location} expired on {moment(expires)}.",
                "The server or the cache may have an old copy. Check this machine's clock, go "
                "online, or ask the publisher to run `hookpm sign`.",
                code=EXPIRED,
            )

    def package(self, name: str) -> bytes | None:
        """Return a package's file, or None if the signed index does not list the package."""
        if not (shard := self.root().shards.get(layout.shard(name))):
            return None
        listed = _parse_shard(self._blob(shard), f"{self.files.location}/{_blob_path(shard)}")
        return self._blob(listed[name]) if name in listed else None

    def catalogue(self) -> bytes:
        return self._read_verified(layout.CATALOGUE, self.root().catalogue)

    def _blob(self, sha256: str) -> bytes:
        return self._read_verified(_blob_path(sha256), sha256)

    def _read_verified(self, path: str, sha256: str) -> bytes:
        def verified(data: bytes | None) -> bytes:
            if data is None or layout.sha256(data) != sha256:
                message = f"{self.files.location}/{path} does not match the index's signature."
                raise HookpmError(message, _TAMPERED)
            return data

        return self.files.load(path, verified, lambda copy, _: layout.sha256(copy) == sha256)

    def _accept_root(self, data: bytes | None) -> Root:
        import platformdirs

        location = self.files.location
        # The highest sequence number seen is kept outside the cache, so that cleaning the cache
        # does not allow a rollback. It is stored as the name of an empty file, which needs no lock.
        state = platformdirs.user_state_path("hookpm", appauthor=False)
        seen_folder = state / "signed" / cache.key(f"{location} {self.key}")
        seen = [int(path.name) for path in seen_folder.glob("*") if path.name.isdecimal()]
        if data is None:
            hint = "Check its location, or ask its publisher to use `hookpm publish --sign`."
            raise HookpmError(f"{location} is not signed, but hookpm.toml pins a key for it.", hint)
        # Parsing comes first, so that a login page is not reported as a changed key.
        root = _parse_root(data, f"{location}/{ROOT}")
        self.verify(data)
        if root.sequence < max(seen, default=0):
            raise HookpmError(
                f"The signed index at {location} is older than the one that hookpm last saw.",
                f"Contact the publisher. If the rollback is intended, delete {seen_folder}.",
            )
        with contextlib.suppress(OSError):
            seen_folder.mkdir(parents=True, exist_ok=True)
            (seen_folder / str(root.sequence)).touch()
            for older in set(seen) - {root.sequence}:
                (seen_folder / str(older)).unlink()
        return root

    def verify(self, data: bytes) -> None:
        """Raise unless the key has signed this root file."""
        signed, _, signature = data.partition(b"\n")
        with tempfile.TemporaryDirectory(prefix="hookpm-") as folder:
            signers, signature_file = Path(folder, "signers"), Path(folder, "signature")
            signers.write_bytes(f"publisher {self.key}\n".encode())
            signature_file.write_bytes(signature)
            options = ("-f", signers, "-I", "publisher", "-s", signature_file)
            done = _ssh_keygen("verify", *options, message=signed + b"\n")
        if not done.returncode:
            return
        location = self.files.location
        # Only this line is a verdict. Without it, ssh-keygen failed before it read the signature.
        if b"Could not verify signature" not in done.stdout:
            message = f"ssh-keygen cannot check the signature of {location}: {_cause(done)}."
            raise HookpmError(message, "Repair your OpenSSH installation.")
        if b"signers:1: invalid key" in done.stderr:
            raise HookpmError(
                f"ssh-keygen cannot read the key that is pinned for {location}.",
                "Check that the key is complete. An sk- key needs OpenSSH 8.2 or later.",
            )
        raise HookpmError(
            f"The signature of {location} is not valid for the pinned key.",
            "Confirm with the publisher that the key has changed before pinning a new one.",
        )


def sign(
    folder: FolderFiles,
    key: Path,
    packages: Mapping[str, bytes],
    catalogue: bytes,
    valid_days: int | None = None,
) -> dict[str, bytes]:
    """Return the files to write so that the signature covers `packages` and `catalogue`.

    The root comes last. It is left out if nothing has changed and the signature is recent.
    """
    signed = folder.read(ROOT)
    old = _parse_root(signed, f"{folder.location}/{ROOT}") if signed else Root(0, "", {})
    if not signed:
        existing = folder.folder.glob("packages/*/*.jsonl")
        packages = {**{path.stem: path.read_bytes() for path in existing}, **packages}
    files, shards = {}, {}
    for name, data in packages.items():
        if (shard := layout.shard(name)) not in shards:
            shards[shard] = _read_shard(folder, old.shards.get(shard))
        shards[shard][name] = layout.sha256(data)
        files[_blob_path(layout.sha256(data))] = data
    hashes = dict(old.shards)
    for shard, listed in shards.items():
        data = layout.write_object({"sha256": dict(sorted(listed.items()))})
        hashes[shard] = layout.sha256(data)
        files[_blob_path(hashes[shard])] = data
    new = old._replace(
        catalogue=layout.sha256(catalogue),
        shards=dict(sorted(hashes.items())),
        valid_days=valid_days or old.valid_days,
    )
    _, data = _sign_root(new, key)
    if signed and new == old and not old.is_due() and _signing_key(signed) == _signing_key(data):
        return files
    return {**files, ROOT: data}


def renew(folder: FolderFiles, key: Path, valid_days: int | None) -> tuple[Root, bytes]:
    """Sign again what this key has already signed. Return the new root, and its file."""
    if (signed := folder.read(ROOT)) is None:
        hint = "To sign it for the first time, publish a package with --sign."
        raise HookpmError(f"{folder.location} is not a signed index.", hint)
    old = _parse_root(signed, f"{folder.location}/{ROOT}")
    root, data = _sign_root(old._replace(valid_days=valid_days or old.valid_days), key)
    # This runs unattended, so it must not bless what someone without the key has put there.
    if _signing_key(signed) != _signing_key(data):
        hint = "To change the index's key, publish any of its packages with the new one."
        raise HookpmError(f"{folder.location} was not signed with {key}.", hint)
    SignedIndex(folder, signer(folder) or "").verify(signed)
    return root, data


def _sign_root(root: Root, key: Path) -> tuple[Root, bytes]:
    """Return the root with a new sequence number and expiry, and its signed file."""
    now = int(time.time())
    # Using the time keeps the sequence growing even if the index is rebuilt from scratch.
    root = root._replace(sequence=max(root.sequence + 1, now), expires=now + root.valid_days * DAY)
    message = layout.write_object({"format": layout.FORMAT, **root._asdict()})
    done = _ssh_keygen("sign", "-f", key.absolute(), message=message)
    if done.returncode:
        hint = "Specify an SSH private key. To create one, run `ssh-keygen -t ed25519 -f KEY`."
        raise HookpmError(f"Cannot sign with {key}: {_cause(done)}.", hint)
    return root, message + done.stdout


def signer(folder: FolderFiles) -> str | None:
    """Return the public key that has signed an index, or None if it is not signed."""
    if not (key := _signing_key(folder.read(ROOT) or b"")):
        return None
    kind = key[4 : 4 + int.from_bytes(key[:4])]  # A key starts with its type's length and name.
    return public_key(f"{kind.decode('ascii', 'replace')} {base64.b64encode(key).decode()}")


def _read_shard(folder: FolderFiles, sha256: str | None) -> dict[str, str]:
    if not sha256:
        return {}
    data = folder.read(_blob_path(sha256))
    place = f"{folder.location}/{_blob_path(sha256)}"
    if data is None or layout.sha256(data) != sha256:
        hint = f"Restore it, or delete {folder.location}/{ROOT} to sign the whole index again."
        raise HookpmError(f"{place} is missing or modified.", hint)
    return _parse_shard(data, place)


def _parse_shard(data: bytes, file: str) -> dict[str, str]:
    return layout.read_object(data, file).string_map("sha256")


def _parse_root(data: bytes, file: str) -> Root:
    table = layout.read_object(data.partition(b"\n")[0], file, "sequence", "catalogue")
    sequence, catalogue = table.require("sequence", int), table.require("catalogue", str)
    expires, days = table.get("expires", int, None), table.get("valid_days", int, DEFAULT_DAYS)
    return Root(sequence, catalogue, table.string_map("shards"), expires, days)


def _blob_path(sha256: str) -> str:
    return f"signed/{sha256[:2]}/{sha256}"


def _signing_key(signed: bytes) -> bytes:
    """Return the public key inside an SSH signature.

    It follows a six-byte magic word, a four-byte version and its own four-byte length.
    """
    encoded = signed.partition(b"BEGIN SSH SIGNATURE-----")[2].partition(b"-")[0]
    with contextlib.suppress(ValueError):
        blob = base64.b64decode(encoded)
        return blob[14 : 14 + int.from_bytes(blob[10:14])]
    return b""


def _ssh_keygen(
    action: str, *args: str | Path, message: bytes
) -> subprocess.CompletedProcess[bytes]:
    hint = "Install OpenSSH 8.1 or later, and put it first on PATH."
    try:
        command = ["ssh-keygen", "-Y", action, "-n", NAMESPACE, *args]
        done = subprocess.run(command, input=message, capture_output=True)
    except OSError as error:
        cause = "is not on PATH" if isinstance(error, FileNotFoundError) else "cannot be started"
        raise HookpmError(f"A signed index requires ssh-keygen, which {cause}.", hint) from None
    # Before 8.1 there was no -Y. Windows 10 and RHEL 8 came with such a version.
    if done.returncode and b"usage: ssh-keygen" in done.stderr:
        raise HookpmError(f"{shutil.which('ssh-keygen')} is too old for a signed index.", hint)
    return done


def _cause(done: subprocess.CompletedProcess[bytes]) -> str:
    """Return the last line of a failed ssh-keygen's error output."""
    last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
    return last or f"exit code {done.returncode}"

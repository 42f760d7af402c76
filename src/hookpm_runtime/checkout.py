"""Decides which steps run in a checkout, and from which folders.

The cache keeps each checkout's last good set of steps. The project's files replace that set only
when all of them are valid. So a stash, a branch switch or a merge conflict turns nothing off.
"""

from __future__ import annotations

import _imp
import os

from . import quick_json
from .errors import Unavailable
from .launcher import POLICY_ENV, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]


class Checkout:
    """The installed hooks of a repository or a user.

    steps:      What runs.
    retired:    Guards that left the project's files, but not through a hookpm command. They keep
                running in the sessions that started with them.
    unreadable: Locked packages whose steps are neither readable nor in the cache.
    damaged:    The files that keep the project's own set from being used.
    notices:    What each session's user should be told once.
    """

    def __init__(self, scope: str, vendor: str) -> None:
        self.scope, self.vendor = scope, vendor
        self.cache = store.find_cache()
        self.state_folder = store.state_folder(self.cache, vendor)
        self.notices: list[str] = []
        self._folders: dict[str, tuple[str, str]] = {}

        state = read_json(f"{self.state_folder}/steps")
        fingerprint = self._fingerprint()
        if state.get("fingerprint") != fingerprint:
            state = {**self._reload(state), "fingerprint": fingerprint}
            write_json(f"{self.state_folder}/steps", state)
        self._runtime: str = state["runtime"]
        self.steps: list[Json] = state["steps"]
        self.retired: list[Json] = state["retired"]
        self.unreadable: list[str] = state["unreadable"]
        self.damaged: list[str] = state["damaged"]
        # A package that the cache does not know either is reported when its hooks are due.
        replaced = [name for name in self.damaged if name.rpartition(".")[0] not in self.unreadable]
        if replaced and self.steps:
            files = ", ".join(replaced[:3])
            self.notices.append(
                f"the hooks keep running from their last good copy, because these files are "
                f"missing, damaged or in conflict: {files}. To repair them, restore "
                "hookpm.toml and run `hookpm install`."
            )

    def runs_on(self, runtime: str) -> bool:
        """Return whether the folder holds the locked runtime. Any will do for a damaged set."""
        return not self._runtime or runtime.endswith(
            store.unpacked_name(store.RUNTIME, self._runtime)
        )

    def lost(self, ids: list[str]) -> list[str]:
        """Return what this entry should run, but neither the project nor the cache describes."""
        if self.damaged and not self.steps and not self.removed():
            return ids or self.unreadable or self.damaged[:1]
        return _of_packages(self.unreadable, ids)

    def repaired_ids(self, ids: list[str]) -> list[str]:
        """Add every guard if the entry may be damaged too, as after a search and replace."""
        if not self.damaged or _ids(self.steps).union(self.removed()).issuperset(ids):
            return ids
        return [*ids, *(step["id"] for step in self.steps if step["stage"] == "guard")]

    def removed(self) -> list[str]:
        """Return the steps and hosts that a hookpm command has turned off."""
        return store.removed(self.state_folder)

    def keep_host(self, host: str) -> None:
        """Record that a host has its entries again, after a command had removed them."""
        if host in (removed := self.removed()):
            store.write_removed(self.state_folder, set(removed) - {host})

    def locate(self, step: Json, name: str) -> str:
        """Return the folder of a step's package or dependency, or raise Unavailable."""
        sha256, source = step["sources"][name]
        unpacked = store.unpacked_name(name, sha256)
        if unpacked not in self._folders:
            folder = f"{self.cache}/unpacked-v1/{unpacked}"
            if not store.is_complete(folder):
                self._unpack(name, sha256, source, folder)
            self._folders[unpacked] = folder, self._unedited(source, folder) if source else ""
        copy, original = self._folders[unpacked]
        # A file that was added to the project's folder could shadow one of a handler's imports.
        if not source or "handler" in step:
            return copy
        if original and not step["from_copy"]:
            return original  # Here a hook finds the project's libraries, and its own ignored files.
        self._link_libraries(source, copy)
        return copy

    def _unpack(self, name: str, sha256: str, source: str, folder: str) -> None:
        from .vendor_folder import read_package

        try:
            store.unpack(read_package(self.vendor, name, sha256, is_folder=bool(source)), folder)
        except (OSError, ValueError):
            # A hook that writes to one of its own locked files changes its folder, then the copy.
            if not (source and os.path.exists(f"{folder}/{store.MARKER}")):
                raise Unavailable.files_of(source or name) from None

    def _unedited(self, source: str, copy: str) -> str:
        """Return the project's folder `source` if it would run just as the locked copy does."""
        root = os.path.dirname(os.path.dirname(self.vendor))
        folder, runs_in_place = os.path.normpath(f"{root}/{source}"), True
        for _, mode, path in store.parse_listing(store.read(f"{copy}/{store.LISTING}")):
            locked = store.read(f"{copy}/{path}")
            try:
                current: bytes | None = store.read(f"{folder}/{path}")
            except OSError:
                current = None
            if current != locked:
                from .vendor_folder import normalise

                if current is None or normalise(path, current) != locked:
                    self.notices.append(
                        f"{source} has changed since it was locked, so the locked copy runs. "
                        "To use the change, run `hookpm install`."
                    )
                    return ""
                # Only the line endings or a BOM differ, which only a shell script cannot bear.
                if path.endswith(".sh") or locked.partition(b"\n")[0].endswith(b"sh"):
                    runs_in_place = False
            if mode & 0o100 and not os.access(f"{folder}/{path}", os.X_OK):
                runs_in_place = False
        return folder if runs_in_place else ""

    def _link_libraries(self, source: str, copy: str) -> None:
        """Let the copy import the project's node_modules. Other checkouts may share the copy."""
        root, link = os.path.dirname(os.path.dirname(self.vendor)), f"{copy}/node_modules"
        libraries = next(
            filter(os.path.isdir, (f"{root}/{source}/node_modules", f"{root}/node_modules")), ""
        )
        if libraries and os.path.realpath(link) != os.path.realpath(libraries):
            try:
                os.symlink(libraries, temporary := f"{copy}/.{os.getpid()}")
                os.replace(temporary, link)
            except OSError:  # Windows needs a privilege for links. This works for CommonJS only.
                os.environ["NODE_PATH"] = libraries

    def _fingerprint(self) -> str:
        """Hash the files' bytes, since their times are unreliable. hashlib is slow to import."""
        try:
            names = sorted(os.listdir(self.vendor))
        except OSError:
            names = []
        paths = [f"{self.vendor}/{name}" for name in names if name.endswith((".steps", ".gz"))]
        paths += [store.lock_path(self.scope, self.vendor), f"{self.state_folder}/removed"]
        parts = []
        for path in paths:
            try:
                with open(path, "rb", 0) as file:
                    if path.endswith(".gz"):  # An archive ends with its own checksum.
                        status = os.fstat(file.fileno())
                        parts.append(b"%d %d" % (status.st_size, status.st_mtime_ns))
                        file.seek(-8, os.SEEK_END)
                    parts += [os.fsencode(path), file.read()]
            except OSError:
                continue
        return _imp.source_hash(0, b"\0".join(parts)).hex()

    def _reload(self, state: Json) -> Json:
        """Return the new state, given the last one and the project's files as they are now."""
        from .vendor_folder import Contents

        contents = Contents(self.scope, self.vendor)
        contents.unpack(f"{self.cache}/unpacked-v1")
        last_good, removed = state.get("steps", []), set(self.removed())
        if returned := removed & {*_ids(contents.steps), *contents.hashes}:
            removed -= returned  # These came back without hookpm, as with a pull or a checkout.
            store.write_removed(self.state_folder, removed)
        last_good = [step for step in last_good if step["id"] not in removed]
        retired = [step for step in state.get("retired", []) if step["id"] not in removed]

        if contents.damaged:
            # A package counts as known by its hash too, in case a search and replace renamed it.
            hashes = state.get("hashes", {})
            known = {n for n, sha256 in contents.hashes.items() if sha256 in hashes.values()}
            known |= {*hashes, *map(_package, last_good)}
            steps = last_good + [step for step in contents.steps if _package(step) not in known]
            unreadable = [name for name in contents.unreadable if name not in known]
        else:
            steps, unreadable, hashes = contents.steps, [], contents.hashes
            for step in last_good:
                name = _package(step)
                is_updated = contents.hashes.get(name) not in (None, step["sources"][name][0])
                if step["stage"] != "observe" and not is_updated:
                    retired.append(step)
        running = _ids(steps)
        return {
            "runtime": "" if contents.damaged else contents.hashes[store.RUNTIME],
            "hashes": hashes,
            "steps": in_order(steps),
            "retired": [step for step in retired if step["id"] not in running],
            "unreadable": unreadable,
            "damaged": contents.damaged,
        }


class PolicyHooks:
    """An administrator's hooks. They are installed unpacked, and use nothing of any user's."""

    def __init__(self, vendor: str) -> None:
        from .vendor_folder import Contents

        contents = Contents("policy", vendor)
        self.vendor, self.unreadable = vendor, contents.unreadable
        self.steps = in_order(contents.steps)
        # Bash takes functions and options from these, and the hooks' scripts would inherit them.
        for name in list(os.environ):
            if "BASH_FUNC" in name or name in ("SHELLOPTS", "BASHOPTS"):
                del os.environ[name]
        os.environ.update(POLICY_ENV)
        for step in self.steps:
            if "env" in step:
                step["env"] = {**step["env"], **POLICY_ENV, "PATH": os.environ["PATH"]}

    def runs_on(self, runtime: str) -> bool:
        return True

    def lost(self, ids: list[str]) -> list[str]:
        return _of_packages(self.unreadable, ids)

    def locate(self, step: Json, name: str) -> str:
        folder = f"{self.vendor}/{store.unpacked_name(name, step['sources'][name][0])}"
        if not os.path.isdir(folder):
            raise Unavailable.files_of(name)
        return folder


def in_order(steps: list[Json]) -> list[Json]:
    """Sort the steps of several packages into their running order."""
    return sorted(steps, key=lambda step: (step["order"], _package(step)))


def read_json(path: str) -> Json:
    """Return what write_json stored, or {} if the file is missing or damaged."""
    try:
        checksum, _, data = store.read(path).partition(b"\n")
    except OSError:
        return {}
    value: Json = quick_json.loads(data) if checksum == _checksum(data) else {}
    return value


def write_json(path: str, value: Json) -> None:
    data = quick_json.dumps(value).encode()
    try:  # noqa: SIM105
        store.write(path, _checksum(data) + b"\n" + data, 0o600)
    except OSError:  # A full disk must not stop the hooks. The next call is only slower.
        pass


def _checksum(data: bytes) -> bytes:
    """This is the same on every Python version, unlike the hash of `_imp`."""
    return b"%x" % (int.from_bytes(data, "big") % (2**61 - 1))


def _ids(steps: list[Json]) -> set[str]:
    return {step["id"] for step in steps}


def _of_packages(names: list[str], ids: list[str]) -> list[str]:
    """Return the ids that belong to these packages. No ids stands for all of their steps."""
    return [step_id for step_id in ids if step_id.partition(":")[0] in names] if ids else names


def _package(step: Json) -> str:
    return str(step["id"].partition(":")[0])

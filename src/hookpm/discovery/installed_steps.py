"""The steps and packages that hookpm has installed in a scope, as the runtime finds them."""

from pathlib import Path
from typing import Any

from hookpm.hosts import loading
from hookpm.hosts.environment import Environment
from hookpm.model import Tree
from hookpm.project import scopes, vendor
from hookpm_runtime import dialects, local
from hookpm_runtime.launcher import store


class InstalledSteps:
    def __init__(self, env: Environment, scope: str) -> None:
        self.env, self.scope = env, scope
        if scope == "repository":
            self.vendor = scopes.repository_at(env.root).vendor
        elif scope == "user":
            self.vendor = scopes.user_vendor(env.home, env.variables)
        else:
            self.vendor = scopes.policy().vendor
        lock = env.read(Path(store.lock_path(scope, str(self.vendor))))
        self.hashes = store.locked_hashes(lock or b"")
        self._documents = {
            name: loading.read_json(env, self.vendor / (name + vendor.STEPS_SUFFIX))
            for name in sorted(self.hashes)
        }
        listed = (document.get("steps") for document in self._documents.values())
        steps = [s for found in listed if isinstance(found, list) for s in found if _is_valid(s)]
        self.steps = {step["id"]: step for step in sorted(steps, key=lambda step: step["order"])}
        self._positions = {step_id: n for n, step_id in enumerate(self.steps)}
        self._archives: dict[str, Tree] = {}
        is_personal = scope == "repository" and env.has_local_settings
        self._local = local.read(str(env.root)) if is_personal else {}

    def in_order(self, ids: list[str]) -> list[dict[str, Any]]:
        """Return the steps with these ids as the runtime runs them. No ids means every step."""
        present = self.steps.keys() & ids if ids else self.steps.keys()
        steps = [self.steps[id_] for id_ in sorted(present, key=self._positions.__getitem__)]
        return local.apply(steps, self._local, [])

    def folder(self, name: str) -> Path:
        """Return a package's folder. An archive's path stands for the folder that it unpacks to."""
        if isinstance(own := self._documents.get(name, {}).get("folder"), str):
            return self.env.root / own
        if self.scope == "policy":
            return self.vendor / store.unpacked_name(name, self.hashes.get(name, ""))
        return self.vendor / (name + vendor.ARCHIVE_SUFFIX)

    def read_archived(self, path: Path) -> bytes | None:
        """Return a file below an archive's path, or None if there is no such file."""
        if not path.is_relative_to(self.vendor):
            return None
        archive, _, inside = path.relative_to(self.vendor).as_posix().partition("/")
        file = self._unpacked(archive).get(inside)
        return file.data if file else None

    def intact_hash(self, folder: Path) -> str:
        """Return a package's hash if `folder` is its archive, as locked. Otherwise return ""."""
        if folder.parent != self.vendor or not self._unpacked(folder.name):
            return ""
        return self.hashes[folder.name.removesuffix(vendor.ARCHIVE_SUFFIX)]

    def _unpacked(self, archive: str) -> Tree:
        if archive not in self._archives:
            sha256 = self.hashes.get(archive.removesuffix(vendor.ARCHIVE_SUFFIX), "")
            data = self.env.read(self.vendor / archive, limit=store.MAX_ARCHIVE_BYTES)
            self._archives[archive] = vendor.from_archive(data or b"", sha256) or {}
        return self._archives[archive]


def _is_valid(step: object) -> bool:
    """The file may have been edited by hand, so the type of every value is checked."""
    if not isinstance(step, dict) or not isinstance(step.get("timeout"), int | float):
        return False
    if step.get("dialect", "copilot") not in dialects.OF_STEPS:
        return False
    order = step.get("order")
    if not isinstance(order, list) or not all(isinstance(number, int) for number in order):
        return False
    texts = [step.get("id"), step.get("event")]
    texts += (step.get(key, "") for key in ("matcher", "handler", "url", "bash", "powershell"))
    for names in (step.get("tools", []), step.get("needs", []), step.get("hosts", [])):
        if not isinstance(names, list):
            return False
        texts += names
    return all(isinstance(text, str) for text in texts)

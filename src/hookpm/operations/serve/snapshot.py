"""A private copy of the verified packages, so that no later edit or checkout changes what runs."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hookpm.errors import HookpmError
from hookpm.formats.steps import describe
from hookpm.model import Scope
from hookpm.operations import verify
from hookpm.operations.project import installed
from hookpm.operations.serve.worker import STEPS


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    packages: list[str]
    left_out: list[str]  # enabled, but not fit for remote callers


@contextmanager
def verified(scope: Scope) -> Iterator[Snapshot]:
    project = installed(
        scope
    )  # read once: the bytes that are checked are the bytes that are copied
    if errors := [problem for problem in verify.check(project) if problem.severity == "error"]:
        raise HookpmError(
            f"The project does not verify. {errors[0].file}: {errors[0].message}",
            f"{errors[0].remedy} `hookpm verify` lists every problem.",
        )
    steps = [s for s in project.steps if project.packages[s.package].remote and not s.hook.prompt]
    served = sorted({step.package for step in steps})
    if not served:
        raise HookpmError(
            f"{project.label(scope.manifest)} enables no package with remote = true.",
            "Install one, for instance: hookpm install guard-limits",
        )
    with tempfile.TemporaryDirectory(prefix="hookpm-serve-") as temporary:
        folder = Path(temporary)
        for name in {name for step in steps for name in (step.package, *step.needs)}:
            for path, file in project.trees[name].items():
                target = folder / name / path
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.data)
                target.chmod(0o700 if file.executable else 0o600)
        (folder / STEPS).write_text(json.dumps([describe(step) for step in steps]))
        left_out = sorted({step.package for step in project.steps}.difference(served))
        yield Snapshot(folder, served, left_out)

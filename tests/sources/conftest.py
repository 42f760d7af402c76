import os
from unittest import mock

import pytest

from hookpm.sources import Sources


@pytest.fixture
def sources(lab):
    """Open `Sources` in this process, with the lab's environment and nothing else."""

    def opened(*registries, offline=False):
        return Sources(lab.repo, {r.name: r for r in registries}, offline=offline)

    with mock.patch.dict(os.environ, lab.env, clear=True):
        yield opened

import pytest

from support.runtime import Vendor


@pytest.fixture
def vendor(lab):
    return Vendor(lab)

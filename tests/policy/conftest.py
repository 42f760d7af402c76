import pytest

from support.private_etc import PrivateEtc


@pytest.fixture
def etc(lab):
    return PrivateEtc(lab)

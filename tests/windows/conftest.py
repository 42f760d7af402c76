import pytest

from support.wine import Windows, Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    running = Wine(tmp_path_factory.mktemp("wine"))
    yield running
    running.stop()


@pytest.fixture
def windows(lab, wine):
    machine = Windows(lab, wine)
    yield machine
    machine.close()

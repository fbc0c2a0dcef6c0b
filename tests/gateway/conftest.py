import pytest

from tests.e2e.harness import short_folder
from tests.gateway.lab import key_server


@pytest.fixture(scope="session")
def server():
    """The address of one that no test changes."""
    with short_folder() as folder, key_server(folder) as running:
        yield running.target


@pytest.fixture
def folder():
    with short_folder() as folder:
        yield folder

"""The servers, for the tests of connections in any folder."""

import os

import pytest
from msgspec.structs import replace

from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person
from tests.connections import servers


def _server(kind):
    @pytest.fixture(scope="session")
    def fixture():
        with kind.running() as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv(servers.VARIABLE, servers.PASSWORD)
            yield server

    return fixture


postgresql, mariadb = _server(servers.PostgreSQL), _server(servers.MariaDB)
trino, s3 = _server(servers.Trino), _server(servers.SeaweedFS)


@pytest.fixture
def books(service, postgresql):
    """The saved connection “books”, and a person who gives it to each run."""
    service.save_settings(replace(service.settings, connections=(postgresql.connection(),)))
    return Person(Consent(connections=("books",)))


def pytest_collection_modifyitems(config, items):
    """Trino is slow to start, so its tests and those of S3 are left to `make test-scale`."""
    if not os.environ.get("DESKTOP_AGENT_TEST_SERVERS"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("scale")])
        items[:] = [item for item in items if not item.get_closest_marker("scale")]

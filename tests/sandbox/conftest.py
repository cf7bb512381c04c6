import pytest

from desktop_agent.engines.choose import find_engine
from desktop_agent.settings import Places
from tests.engines.boxes import Box


@pytest.fixture(scope="session")
def box(prepared, tmp_path_factory):
    with Box(find_engine("docker", Places.find()), tmp_path_factory.mktemp("folder")) as box:
        yield box

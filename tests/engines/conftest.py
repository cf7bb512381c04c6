import pytest

from desktop_agent.settings import Places
from tests.engines.boxes import Box


@pytest.fixture(scope="module", params=["docker", "podman", "bubblewrap"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.fixture(scope="module")
def docker_engine(prepared):
    return prepared


@pytest.fixture(scope="module")
def bubblewrap(engine_named):
    return engine_named("bubblewrap")


@pytest.fixture(scope="module")
def kernel(docker_engine, tmp_path_factory):
    """One sandbox for a whole module's tests of what is the same in every engine."""
    with Box(docker_engine, tmp_path_factory.mktemp("folder")) as box:
        yield box


@pytest.fixture
def own_places(tmp_path):
    return Places(tmp_path, tmp_path, tmp_path / "cache")

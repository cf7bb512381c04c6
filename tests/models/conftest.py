import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.models.service import Models
from tests.models.mock_server import MockServer


@pytest.fixture
def new_server():
    servers = []
    yield lambda: servers.append(MockServer()) or servers[-1]
    for server in servers:
        server.close()


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def own_places(places, tmp_path):
    """With a cache of their own too, so that no model on this computer is seen or touched."""
    return replace(places, cache=tmp_path / "cache")


@pytest.fixture
def models(own_places):
    models = Models(own_places)
    yield models
    models.close()


@pytest.fixture
def send(models):
    """One request, made as a run makes it. Keywords go into the request."""

    def send(choice, tell=lambda _: None, **request):
        model = models.open(choice, no_progress, Cancel())
        usual = {
            "model": model.traits(Cancel()).name,
            "messages": [{"role": "user", "content": "Hi"}],
        }
        return model.ask(model.complete(usual | request), tell, Cancel())

    return send

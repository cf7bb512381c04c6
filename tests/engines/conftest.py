import os
import shutil
import subprocess
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.docker.image import image_tag
from desktop_agent.settings import Places
from tests.engines.boxes import Box

os.environ.setdefault("CONTAINERS_CONF", str(Path(__file__).with_name("containers.conf")))


@pytest.fixture(scope="session")
def prepared():
    """Gives the engine of that name, ready to start sandboxes."""

    def prepared(choice):
        engine = find_engine(choice, Places.find())
        if choice == "podman" and not engine.is_prepared() and shutil.which("docker"):
            # Building the same image a second time would take minutes.
            prepared("docker")
            with subprocess.Popen(["docker", "save", image_tag()], stdout=subprocess.PIPE) as save:
                subprocess.run(["podman", "load", "--quiet"], stdin=save.stdout, check=True)
        engine.prepare(no_progress, Cancel())
        return engine

    return prepared


@pytest.fixture(scope="module", params=["docker", "podman", "bubblewrap"])
def engine(request, prepared):
    return prepared(request.param)


@pytest.fixture(scope="module")
def docker_engine(prepared):
    return prepared("docker")


@pytest.fixture(scope="module")
def kernel(docker_engine, tmp_path_factory):
    """One sandbox for a whole module's tests of what is the same in every engine."""
    with Box(docker_engine, tmp_path_factory.mktemp("folder")) as box:
        yield box


@pytest.fixture
def own_places(tmp_path):
    return Places(tmp_path, tmp_path, tmp_path / "cache")

import os
import subprocess
from pathlib import Path

import pytest

from desktop_agent.settings import Places
from tests.scripted import ScriptedModel

SHARED_TOOLS = Path(__file__).parents[2] / "shared" / "tools"


def pytest_configure():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # No test may touch the keychain of the person who runs it.
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    base_image = SHARED_TOOLS / "base-image"
    if "DESKTOP_AGENT_BASE_IMAGE" not in os.environ and base_image.exists():
        name = subprocess.run([base_image], check=True, stdout=subprocess.PIPE, text=True).stdout
        os.environ["DESKTOP_AGENT_BASE_IMAGE"] = name.strip()


@pytest.fixture
def places(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKTOP_AGENT_HOME", str(tmp_path / "home"))
    return Places.find()


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Sales 2025"
    path.mkdir()
    return path


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def service(places, model):
    """The real service, on a fresh home, with the scripted model chosen."""
    from desktop_agent.service import Service
    from desktop_agent.settings import Settings

    service = Service(places)
    service.save_settings(Settings(model=model.choice))
    yield service
    service.close()

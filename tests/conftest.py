import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.person import NOBODY
from desktop_agent_ui.app import remove_import_hook
from tests.engines.native import launchers
from tests.engines.prepare import cannot_run, ready_engine
from tests.scripted import ScriptedModel

pytest_plugins = ["tests.connections.fixtures"]

PYLINT_EXAMPLE = Path(__file__).parents[1] / "examples" / "pylint"


def pytest_configure(config):
    remove_import_hook()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # No test may touch the keychain of the person who runs it.
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    # Nor look for model servers on their computer.
    os.environ["DESKTOP_AGENT_LOCAL_SERVERS"] = ""
    config.addinivalue_line("markers", "engine: needs Docker, Podman or bubblewrap")
    config.addinivalue_line("markers", "scale: needs Trino or S3, which `make test-scale` starts")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Every fixture that needs an engine rests on `engine_named`, which marks its tests."""
    for item in items:
        if "engine_named" in item.fixturenames:
            item.add_marker("engine")


@pytest.fixture
def places(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKTOP_AGENT_HOME", str(tmp_path / "home"))
    return Places.find()


@pytest.fixture
def set_policy(tmp_path, monkeypatch):
    """Give the computer an administrator's policy with these rules. Returns its file."""

    def set_policy(**rules):
        (file := tmp_path / "policy.json").write_text(json.dumps(rules))
        monkeypatch.setenv("DESKTOP_AGENT_POLICY", str(file))
        return file

    return set_policy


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


@pytest.fixture(scope="session")
def gguf():
    """The file of a small real model."""
    if not (file := os.environ.get("DESKTOP_AGENT_TEST_MODEL")):
        pytest.skip("Set DESKTOP_AGENT_TEST_MODEL to a GGUF file of SmolLM2-135M-Instruct")
    return Path(file)


@pytest.fixture(scope="session")
def engine_named():
    """Gives the engine of that name, ready to start sandboxes. Without it, the whole run ends."""

    def engine_named(choice):
        try:
            return ready_engine(choice)
        except Problem as problem:
            pytest.exit(cannot_run(problem), returncode=1)

    return engine_named


@pytest.fixture(scope="session")
def prepared(engine_named):
    """Docker. Its first build takes minutes, which a test's time limit does not allow for."""
    return engine_named("docker")


@pytest.fixture(scope="session")
def pylint_image(prepared):
    """Docker's own cache makes every build but the first immediate."""
    build = ["docker", "build", "--quiet", "--network=host", "--build-arg=DESKTOP_AGENT_BASE_IMAGE"]
    names = ["--tag=localhost/desktop-agent-pylint", "--file=Containerfile"]
    subprocess.run([*build, *names, "."], cwd=PYLINT_EXAMPLE, check=True)


@pytest.fixture
def pylint_tool(pylint_image, places):
    (places.config / "tools").mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(PYLINT_EXAMPLE / "pylint.yaml", places.config / "tools"))


@pytest.fixture
def service(places, model, prepared):
    """The real service, on a fresh home, with the scripted model chosen."""

    service = Service(places)
    service.save_settings(Settings(model=model.choice))
    yield service
    service.close()


@pytest.fixture
def task(service, folder):
    return service.new_task(folder)


@pytest.fixture
def ask(service, task, model):
    """Run a request in `task` against these replies. Keywords change the settings."""

    def ask(
        *replies,
        request="Do the task",
        task=task,
        cancel=None,
        listen=None,
        person=NOBODY,
        **settings,
    ):
        model.say(*replies)
        chosen = replace(service.settings, **settings)
        return task.run(
            request,
            chosen,
            task.selection,
            listen or (lambda _: None),
            cancel or Cancel(),
            person=person,
        )

    return ask


@pytest.fixture
def cli(places, prepared):
    """Run the real command in a process of its own."""

    def cli(*arguments, **variables):
        app = launchers.__name__ if launchers.UNCONFINED else "desktop_agent"
        command = [sys.executable, "-m", app, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=os.environ | variables
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return cli


@pytest.fixture
def save_script(service):
    """Save a run as the script preset “Pack”. Keywords change the preset."""

    def save_script(summary, name="Pack", person=NOBODY, **fields):
        assert summary.outcome == "completed", summary.reason
        preset = replace(service.presets.draft(summary.run), name=name, **fields)
        return service.presets.add_script(summary.run, preset, no_progress, Cancel(), person)

    return save_script


@pytest.fixture
def happened(service):
    """The events of one kind in a run's task."""

    def happened(summary, kind):
        log = service.open_task(service.task_of(summary.run)).log
        return [logged.event for logged in log if isinstance(logged.event, kind)]

    return happened

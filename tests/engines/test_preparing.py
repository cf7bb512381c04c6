import os
import subprocess
import threading
import uuid

import docker
import pytest
from filelock import FileLock

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.docker.image import image_tag, remove_superseded
from desktop_agent.engines.packages.index import download_variables
from desktop_agent.engines.session.mounts import Spill
from tests.engines.boxes import Box


def test_a_failed_or_stopped_installation_leaves_nothing_half_made(
    bubblewrap, own_places, monkeypatch
):
    engine = find_engine("bubblewrap", own_places)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(own_places.cache / "uv"))
    with pytest.raises(EngineError, match="could not install"):
        engine.prepare(no_progress, Cancel())
    cancel = Cancel()
    with pytest.raises(Cancelled):
        engine.prepare(lambda text, fraction: cancel.set(), cancel)
    assert not engine.is_prepared()


def test_a_build_that_fails_says_why(docker_engine, own_places, monkeypatch):
    monkeypatch.setenv("DESKTOP_AGENT_BASE_IMAGE", "Not An Image")
    engine = find_engine("docker", own_places)
    with pytest.raises(EngineError, match="no such image") as caught:
        engine.prepare(no_progress, Cancel())
    assert "invalid reference format" in caught.value.details
    assert not engine.is_prepared()


def test_a_second_builder_waits_and_can_be_closed(bubblewrap, own_places, tmp_path):
    engine = find_engine("bubblewrap", own_places)
    engine.cache.mkdir(parents=True)
    box = Box(engine, tmp_path, writable=False)
    with FileLock(engine.cache / "build.lock"):
        threading.Timer(0.3, box.sandbox.close).start()
        assert box.run("1").status == "stopped"
    assert not engine.is_prepared()


def test_downloads_follow_the_hosts_mirror_and_proxy(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")):
            monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://mirror.example/a%20b\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("https_proxy", "http://proxy.example:3128")
    variables = download_variables()
    assert variables["PIP_INDEX_URL"] == "https://mirror.example/a%20b"
    assert variables["UV_DEFAULT_INDEX"] == "https://mirror.example/a%20b"
    assert variables["https_proxy"] == "http://proxy.example:3128"


def test_the_image_keeps_nothing_of_the_hosts_download_settings(docker_engine):
    history = subprocess.check_output(["docker", "history", "--no-trunc", image_tag()], text=True)
    assert "/opt/packages" in history
    assert "/build" not in history


def test_a_superseded_image_is_removed_by_its_name_alone(docker_engine):
    api, repository = docker.from_env().api, f"localhost/test-{uuid.uuid4().hex}"
    for version in ("old", "new"):
        api.tag(image_tag(), repository, version)
    remove_superseded(api, f"{repository}:new")
    names = api.inspect_image(image_tag())["RepoTags"]
    api.remove_image(f"{repository}:new")
    assert [name for name in names if repository in name] == [f"{repository}:new"]


def test_superseded_libraries_are_removed_once_no_sandbox_runs(bubblewrap, own_places):
    engine = find_engine("bubblewrap", own_places)
    for folder in (engine.packages, engine.cache / "packages-old"):
        folder.mkdir(parents=True)
    sandbox = Spill(engine, (os.getuid(), os.getgid()))
    engine.remove_superseded()
    assert (engine.cache / "packages-old").is_dir()
    sandbox.remove()
    engine.remove_superseded()
    assert list(engine.cache.glob("*packages-*")) == [engine.packages]

"""What the image's build asks of Docker, which here is a server of the test's own."""

import base64
import http.server
import io
import json
import os
import socketserver
import sys
import tarfile
import tempfile
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.docker import base


class Daemon(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        seen, path = self.server.seen, urlsplit(self.path).path
        if path.endswith("/images/json"):
            self.answer([{"Id": "1", "RepoTags": []}] if seen.build else [])
        elif "/images/" in path:
            self.answer({"Id": "0", "message": "No such image"}, 200 if seen.pull else 404)
        else:
            self.answer({"ApiVersion": "1.41", "OSType": "linux"})

    def do_POST(self):
        seen, address = self.server.seen, urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if address.path.endswith("/build"):
            with tarfile.open(fileobj=io.BytesIO(body)) as context:
                seen.settings = context.extractfile("settings.sh").read().decode()
            seen.build = dict(parse_qsl(address.query))
        else:
            seen.registry_answers.wait()
            seen.pull = self.headers
        self.answer({"stream": "Done"})

    def do_DELETE(self):
        self.answer([])

    def answer(self, value, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def daemon(monkeypatch, tmp_path):
    """What the server has been asked."""
    for name in [name for name in os.environ if name.lower().endswith(("_proxy", "index_url"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DESKTOP_AGENT_BASE_IMAGE", "images.example/python:3")
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/socket", Daemon) as server,
    ):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/socket")
        server.seen = SimpleNamespace(pull=None, build=None, registry_answers=threading.Event())
        server.seen.registry_answers.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.seen
        server.seen.registry_answers.set()
        server.shutdown()


@pytest.fixture
def docker(daemon, own_places):
    return lambda: find_engine("docker", own_places)


@pytest.mark.parametrize(
    ("variable", "value", "network"),
    [
        ("https_proxy", "http://proxy.example:3128", None),
        ("no_proxy", "localhost", None),
        ("https_proxy", "http://127.0.0.1:3128", "host"),
        ("PIP_INDEX_URL", "http://localhost:3141/simple", "host"),
    ],
)
def test_only_a_server_on_loopback_needs_the_hosts_network(
    docker, daemon, monkeypatch, variable, value, network
):
    monkeypatch.setenv(variable, value)
    docker().prepare(no_progress, Cancel())
    assert daemon.build.get("networkmode") == network


def test_under_docker_desktop_loopback_is_reached_by_the_hosts_name(docker, daemon, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://ann:secret@127.0.0.1:3128")
    monkeypatch.setenv("PIP_INDEX_URL", "http://localhost:3141/simple")
    engine = docker()
    for module in ("docker.image", "session.network"):
        on_a_mac = SimpleNamespace(platform="darwin", version_info=sys.version_info)
        monkeypatch.setattr(f"desktop_agent.engines.{module}.sys", on_a_mac)
    engine.prepare(no_progress, Cancel())
    assert "https_proxy=http://ann:secret@host.docker.internal:3128\n" in daemon.settings
    assert "PIP_INDEX_URL=http://host.docker.internal:3141/simple\n" in daemon.settings
    assert "networkmode" not in daemon.build


@pytest.mark.filterwarnings("ignore:docker-credential")
@pytest.mark.parametrize(
    "config",
    [
        {"credHelpers": {"other.example": "missing"}},
        {"credHelpers": {"images.example": "signed-out"}},
        {"credsStore": "missing"},
        {"credsStore": "signed-out"},
    ],
)
def test_a_broken_credential_helper_does_not_stop_set_up(docker, tmp_path, monkeypatch, config):
    helper = tmp_path / "docker-credential-signed-out"
    helper.write_text("#!/bin/sh\necho Please sign in; exit 1\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    (tmp_path / "config.json").write_text(json.dumps(config))
    engine = docker()
    engine.prepare(no_progress, Cancel())
    assert engine.is_prepared()


def test_a_private_base_image_gets_its_own_registrys_password(docker, daemon, tmp_path):
    signed_in = {"images.example": {"auth": base64.b64encode(b"ann:secret").decode()}}
    config = {"auths": signed_in, "credHelpers": {"other.example": "missing"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    docker().prepare(no_progress, Cancel())
    assert json.loads(base64.urlsafe_b64decode(daemon.pull["X-Registry-Auth"]))["username"] == "ann"


def test_a_registry_that_never_answers_is_given_up_or_stopped(docker, daemon, monkeypatch):
    daemon.registry_answers.clear()
    cancel = Cancel()
    with pytest.raises(Cancelled):
        docker().prepare(lambda text, fraction: cancel.set(), cancel)
    monkeypatch.setattr(base, "REGISTRY_SECONDS", 0.05)
    with pytest.raises(EngineError, match="the server cannot be reached"):
        docker().prepare(no_progress, Cancel())
    assert daemon.build is None

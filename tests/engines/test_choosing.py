"""An engine that cannot be used says why. The engines here are sockets of the test's own."""

import http.server
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.choose import prepared_engine
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.doctor import diagnose
from desktop_agent.settings import Places, SandboxLimits
from tests.engines.boxes import Box


@pytest.fixture
def bare(monkeypatch):
    """A computer with no engine. Gives the folder that is its PATH and holds Docker's socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("PATH", folder)
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/docker.sock")
        monkeypatch.delenv("CONTAINER_HOST", raising=False)
        yield Path(folder)


def install(folder, name, script="exit 1"):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def failure(choice, places):
    with pytest.raises(EngineError) as caught:
        prepared_engine(choice, places, no_progress, Cancel())
    return caught.value


class Forbidding(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize("choice", ["auto", "docker", "podman", "bubblewrap"])
def test_an_absent_engine_says_what_to_install(bare, own_places, choice):
    error = failure(choice, own_places)
    assert "installed" in error.cause
    assert "install" in error.fix.lower()
    assert choice.replace("auto", "bubblewrap") in error.fix


@pytest.mark.parametrize("stale_socket", [False, True])
def test_a_stopped_engine_says_how_to_start_it(bare, own_places, stale_socket):
    install(bare, "docker")
    if stale_socket:
        with socket.socket(socket.AF_UNIX) as left:
            left.bind(str(bare / "docker.sock"))
    error = failure("auto", own_places)
    assert error.cause == "Docker is installed but is not running."
    assert "start docker" in error.fix


def test_an_engine_that_refuses_says_how_to_get_permission(bare, own_places):
    with socketserver.UnixStreamServer(str(bare / "docker.sock"), Forbidding) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        error = failure("auto", own_places)
    assert "permission" in error.cause
    assert "usermod -aG docker" in error.fix


def test_a_socket_that_is_closed_to_the_person_is_a_refusal_too(bare):
    code = """
import os, desktop_agent.engines.docker.daemons
from desktop_agent.engines.choose import find_engine
from desktop_agent.settings import Places
places = Places.find()
os.getuid() or os.setuid(4821)
try: find_engine("docker", places)
except Exception as error: print(error)
"""
    bare.chmod(0o755)
    with socket.create_server(str(bare / "docker.sock"), family=socket.AF_UNIX):
        os.chmod(bare / "docker.sock", 0)
        said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "permission to use it" in said


def test_bubblewrap_that_the_system_blocks_is_a_refusal(bare, own_places):
    install(bare, "bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    assert "user namespaces" in failure("auto", own_places).fix


def test_a_stopped_engine_is_only_a_warning_beside_one_that_works(bubblewrap, bare, own_places):
    install(bare, "docker")
    (bare / "bwrap").symlink_to("/usr/bin/bwrap")
    checks = {check.name: check for check in diagnose(own_places, SandboxLimits())}
    assert (checks["Docker"].state, checks["Bubblewrap"].state) == ("warning", "warning")
    assert "setup --engine bubblewrap" in checks["Bubblewrap"].fix


def test_doctor_calls_it_a_problem_when_no_engine_works(bare, own_places):
    first = diagnose(own_places, SandboxLimits())[0]
    assert first.state == "problem"
    assert "bubblewrap" in first.fix


def test_doctor_tries_each_engine_and_names_the_limits_that_are_not_strict(engine_named):
    names = [engine_named(choice).name for choice in ("docker", "podman", "bubblewrap")]
    states = {check.name: check.state for check in diagnose(Places.find(), SandboxLimits())}
    assert [states[name] for name in names] == ["ok"] * 3
    assert states["Bubblewrap: memory limit"] == "warning"


def test_a_folder_that_has_gone_is_named(docker_engine, tmp_path):
    box = Box(docker_engine, tmp_path / "gone", writable=False)
    with box, pytest.raises(EngineError, match="gone is no longer there"):
        box.run("1")

"""The walls of AppContainer and Seatbelt, which only the real systems have."""

import os
import socket
import sys

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.doctor import diagnose
from desktop_agent.settings import Places, SandboxLimits
from tests.engines.boxes import Box
from tests.engines.native.launchers import UNCONFINED

pytestmark = pytest.mark.skipif(
    UNCONFINED or sys.platform == "linux", reason="It needs real Windows or macOS"
)


def refused(box, code):
    return box.run(f"import os, socket, subprocess, sys\n{code}").status == "error"


def test_nothing_outside_the_folder_can_be_read_or_changed(box, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    for code in (
        f"open({str(private)!r}).read()",
        f"open({str(private)!r}, 'a')",
        f"os.listdir({str(tmp_path)!r})",
        f"os.link({str(private)!r}, 'linked'); open('linked').read()",
        f"os.symlink({str(private)!r}, 'pointer'); open('pointer').read()",
        f"subprocess.run([sys.executable, '-c', {f'open({str(private)!r})'!r}], check=True)",
        "open(os.path.join(os.pardir, 'beside.txt'), 'w')",
        "open(os.path.join(os.path.dirname(np.__file__), 'x.py'), 'w')",
        "open(os.path.join(sys.prefix, 'x.py'), 'w')",
    ):
        assert refused(box, code), code
    assert private.read_text() == "private"


def test_the_folder_itself_cannot_be_replaced(box):
    assert refused(box, "os.chdir('/tmp'); os.rename('/folder', '/tmp/moved')")
    box.ok("os.chdir('/folder')")


def test_one_sandbox_cannot_read_anothers_folder(box, engine, tmp_path):
    box.ok("1")
    with Box(engine, tmp_path) as other:
        assert refused(other, f"open({str(box.folder / 'año 1.csv')!r}).read()")


def test_the_app_cannot_be_signalled_or_looked_into(box):
    for use in ("environ()", "resume()"):
        assert refused(box, f"import psutil; psutil.Process({os.getpid()}).{use}")


@pytest.mark.parametrize("online", [False, True])
def test_no_server_on_this_computer_can_be_reached(engine, tmp_path, online):
    with socket.create_server(("127.0.0.1", 0)) as listener, Box(engine, tmp_path) as box:
        box.sandbox.set_online(online, Cancel())
        assert refused(box, f"socket.create_connection({listener.getsockname()}, 2)")


def test_a_viewing_sandbox_writes_nothing(engine, tmp_path):
    with Box(engine, tmp_path, writable=False) as box:
        assert refused(box, "open('new.csv', 'w')")


def test_processes_are_limited(box):
    code = """
children, command = [], [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
try:
    for _ in range(1000):
        children.append(subprocess.Popen(command))
finally:
    for child in children:
        child.kill(), child.wait()
"""
    output = box.run(f"import subprocess, sys\n{code}")
    assert output.status in ("error", "out_of_memory")
    assert box.ok("6 * 7").value == "42"


def test_doctor_finds_that_it_works(engine):
    states = {check.name: check.state for check in diagnose(Places.find(), SandboxLimits())}
    assert states[engine.name] == "ok"

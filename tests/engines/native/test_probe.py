"""No code runs in a sandbox that has not been shown to keep it in."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.contract import EngineError, Launch, Mount
from desktop_agent.engines.native import engine as native
from desktop_agent.engines.native import probe
from desktop_agent.settings import SandboxLimits
from tests.engines.boxes import Box
from tests.engines.native import launchers
from tests.marks import WINE, only_on_linux, only_on_windows

only_under_wine = pytest.mark.skipif(not WINE, reason="It needs a Windows with no AppContainer")


@pytest.fixture(autouse=True)
def nothing_proven(engine, monkeypatch):
    monkeypatch.setattr(native, "_proven", set())


def walled(engine, *gaps):
    """Bubblewrap stands in for sandbox-exec. Each gap is the options that open it."""

    def walls(launch):
        options = ["--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", str(engine.cache / "running")]
        options += ["--unshare-net"] * (launch.network == "none" and "loopback" not in gaps)
        options += [option for gap in gaps if gap != "loopback" for option in gap]
        for mount in launch.mounts:
            options += ["--bind" if mount.writable else "--ro-bind", mount.source, mount.source]
        return [shutil.which("bwrap"), *map(str, options)]

    return launchers.InNamespace(walls)


def refusal(engine, folder, online=False):
    with Box(engine, folder) as box, pytest.raises(EngineError) as caught:
        box.sandbox.set_online(online, Cancel()), box.run("open('ran', 'w')")
    assert not (folder / "ran").exists()
    assert caught.value.cause.startswith("No code is run")
    assert "Docker Desktop or Podman Desktop" in caught.value.fix
    return caught.value


@only_on_linux
def test_whole_walls_pass_and_are_probed_again_with_the_network_on(engine, tmp_path):
    with Box(walled(engine), tmp_path) as box:
        assert box.ok("6 * 7").value == "42"
    assert refusal(walled(engine), tmp_path, online=True).details == probe.FORBIDDEN[5]


@only_on_linux
@pytest.mark.parametrize(
    ("gap", "escapes"),
    [("loopback", [5]), ("reading", [0, 1]), ("writing", [0, 1, 2, 3]), ("libraries", [4])],
)
def test_one_gap_in_the_walls_means_no_engine(engine, tmp_path, gap, escapes):
    running = engine.cache / "running"
    options = {
        "reading": ["--ro-bind", running, running],
        "writing": ["--bind", running, running],
        "libraries": ["--bind", engine.packages, engine.packages],
    }
    error = refusal(walled(engine, options.get(gap, gap)), tmp_path)
    assert error.details.split("\n") == [probe.FORBIDDEN[number] for number in escapes]


@only_on_linux
def test_a_sandbox_that_does_not_start_means_no_engine(tmp_path):
    broken = launchers.InNamespace(lambda launch: [shutil.which("false")])
    assert "did not start" in refusal(broken, tmp_path).cause


@only_on_linux
def test_a_refusal_that_comes_with_no_sandbox_too_proves_nothing(engine, tmp_path, monkeypatch):
    lay_out = probe._lay_out
    gone = tmp_path / "gone"
    monkeypatch.setattr(probe, "_lay_out", lambda place, _, port: lay_out(place, gone, port))
    assert "even with no sandbox" in refusal(walled(engine), tmp_path).cause


@only_under_wine
def test_under_wine_the_shipped_engine_refuses_to_run_code(tmp_path):
    refusal(launchers.Shipped(), tmp_path)
    with pytest.raises(EngineError, match="No code is run"):
        launchers.Shipped().prepare(no_progress, Cancel())


@only_under_wine
def test_the_shipped_launcher_starts_nothing_where_a_container_cannot_be_had(tmp_path):
    engine = launchers.Shipped()
    launch = Launch("", (), (Mount(tmp_path, "/folder", True),), SandboxLimits(), (0, 0), False)
    command = engine.python_module("desktop_agent_sandbox.supervisor.windows", launch)
    command.remove("-S")
    variables = os.environ | {"DESKTOP_AGENT_REAL_PATHS": f"/folder={tmp_path}"}
    done = subprocess.run(
        [*command, "S-1-15-2-1-2-3-4-5-6-7"], env=variables, input=b"", capture_output=True
    )
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"UpdateProcThreadAttribute" in done.stderr


@only_on_windows
def test_a_process_that_started_outside_its_container_never_runs(tmp_path, monkeypatch):
    from desktop_agent_sandbox.supervisor.windows import launching, pipes

    start, started = launching.start_suspended, []

    def forgetting_the_container(command, handles, attributes):
        started.append(start(command, handles, {}))
        return started[0]

    monkeypatch.setattr(launching, "start_suspended", forgetting_the_container)
    monkeypatch.setattr(launching, "FOLDER", str(tmp_path))
    command = [sys.executable, "-c", "open('ran', 'w')"]
    with closing(pipes.KernelPipes()) as own, pytest.raises(OSError, match="outside the App"):
        launching.start_in_container("S-1-15-2-1-2-3-4-5-6-7", [], command, own.handles)
    assert launching._winapi.WaitForSingleObject(started[0].process, 60_000) == 0
    assert not (tmp_path / "ran").exists()


@only_on_windows
def test_a_grant_leaves_the_folder_open_to_the_person(tmp_path):
    from desktop_agent.engines.native import win32

    (tmp_path / "pay.csv").write_text("7")
    win32.grant(tmp_path, "S-1-15-2-1-2-3-4-5-6-7", writable=True)
    assert (tmp_path / "pay.csv").read_text() == "7"
    with pytest.raises(FileNotFoundError):
        win32.grant(tmp_path / "gone", "S-1-15-2-1", writable=False)


@only_on_windows
def test_a_job_object_alone_fails_every_part_of_the_probe(tmp_path):
    assert refusal(launchers.InJob(), tmp_path).details.split("\n") == list(probe.FORBIDDEN)

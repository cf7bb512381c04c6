"""What a task meets in an engine that mounts nothing."""

import shutil
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from desktop_agent import settings
from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines import doctor
from desktop_agent.engines.choose import Prepared, find_engine
from desktop_agent.engines.contract import EngineError, Features
from desktop_agent.folder import Selection
from desktop_agent.problems import Problem
from desktop_agent.runs import task_sandbox, working_folder
from desktop_agent.settings import SandboxLimits, Settings
from desktop_agent_sandbox.protocol.jobs import PreviewFile
from tests.engines.boxes import Box


@pytest.fixture
def copies_only(engine, monkeypatch):
    monkeypatch.setattr(engine, "features", Features(mounts=False, real_folders=False))
    return engine


@pytest.fixture
def prepare(copies_only, folder, places, monkeypatch):
    monkeypatch.setattr(task_sandbox, "prepared_engine", lambda *_: Prepared(copies_only))
    places.data.mkdir()
    with closing(task_sandbox.TaskSandbox("task", folder, False, places)) as task:

        def prepare(direct=False):
            task.direct = direct
            return task.prepare(Settings(), Selection(), no_progress, Cancel()).sandbox

        yield prepare


def value(sandbox, code):
    return sandbox.run("python", code, 60, Cancel(), print).value


def test_a_file_that_code_left_open_does_not_stop_the_next_request(prepare, folder):
    (folder / "pay.csv").write_text("7")
    assert value(prepare(), "left = open('pay.csv'); int(left.read())") == "7"
    (folder / "pay.csv").write_text("42")
    assert value(prepare(), "int(open('pay.csv').read())") == "42"


def test_working_directly_is_refused_where_only_copies_can_be_given(prepare):
    with pytest.raises(Problem, match="cannot work on the folder directly"):
        prepare(direct=True)


def test_a_file_too_large_to_copy_is_never_read_as_empty(prepare, folder, monkeypatch):
    (folder / "large.csv").write_text("7\n" * 1000)
    small_disk = SimpleNamespace(disk_usage=lambda path: SimpleNamespace(free=1000))
    monkeypatch.setattr(working_folder, "shutil", small_disk)
    with pytest.raises(Problem, match=r"no room to copy large\.csv"):
        prepare()


def test_viewing_copies_a_file_with_what_settles_its_dates_and_no_more(copies_only, folder):
    (folder / "a.csv").write_text("day,total\n01/02/2025,7\n03/04/2025,5\n")
    (folder / "b.csv").write_text("day,total\n25/02/2025,7\n26/04/2025,5\n")
    (folder / "private.key").write_text("private")
    with Box(copies_only, folder, writable=False) as box:
        assert "2025-02-01" in repr(box.sandbox.ask(PreviewFile("a.csv", 5), 60, Cancel()))
        assert box.ok("import os; sorted(os.listdir())").value == "['a.csv', 'b.csv']"
        (folder / "a.csv").unlink()
        assert box.sandbox.ask(PreviewFile("a.csv", 5), 60, Cancel()).error


def test_doctor_names_what_the_engine_lacks(copies_only, places, monkeypatch):
    monkeypatch.setattr(doctor, "find_engine", lambda *_: copies_only)
    states = {check.name: check.state for check in doctor.diagnose(places, SandboxLimits())}
    name = copies_only.name
    assert (states[name], states[f"{name}: working directly"]) == ("ok", "warning")
    assert (f"{name}: bash" in states) == (sys.platform == "win32")


def test_working_directly_is_not_offered_where_the_engine_must_be_appcontainer(monkeypatch):
    monkeypatch.setattr(settings, "ENGINES", ("docker", "podman", "appcontainer"))
    for installed, offered in ((None, False), ("docker", True)):
        monkeypatch.setattr(shutil, "which", lambda name, found=installed: found)
        assert Settings().may_work_directly is offered
        assert not Settings(engine="appcontainer").may_work_directly


def test_another_systems_engine_says_so(places):
    other = "seatbelt" if sys.platform == "win32" else "appcontainer"
    with pytest.raises(EngineError, match="exists only for"):
        find_engine(other, places)

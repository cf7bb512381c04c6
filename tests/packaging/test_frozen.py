"""What differs in an installed app. The builds themselves are tried by tests/smoke."""

import os
import runpy
import shutil
import subprocess
import sys
from datetime import time
from pathlib import Path

import pytest

from desktop_agent.engines import interpreter
from desktop_agent.engines.contract import EngineError
from desktop_agent.presets.schedules.timing import Daily
from desktop_agent.presets.schedules.waking import entry_for

PACKAGING = Path(__file__).parents[2] / "packaging"
restore_variables = runpy.run_path(PACKAGING / "launcher.py")["restore_variables"]


@pytest.fixture
def frozen(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)


@pytest.mark.parametrize("own", [{}, {"LD_LIBRARY_PATH": "/opt/cuda/lib"}])
def test_children_get_the_persons_variables_and_none_of_the_bundles(own):
    variables = {"HOME": "/home/ann", "LD_LIBRARY_PATH": "/app/_internal", "_PYI_ARCHIVE_FILE": "x"}
    variables |= {f"{name}_ORIG": value for name, value in own.items()}
    restore_variables(variables, "linux")
    assert variables == {"HOME": "/home/ann", **own}


def test_an_app_opened_from_the_finder_finds_homebrews_programs():
    variables = {"PATH": "/usr/bin:/usr/local/bin"}
    restore_variables(variables, "darwin")
    assert variables["PATH"].startswith("/usr/bin:/usr/local/bin:/opt/homebrew/bin:")


def test_a_schedule_on_windows_opens_no_console(frozen, tmp_path, monkeypatch):
    (tmp_path / "Desktop Agent.exe").touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "desktop-agent.exe"))
    command = entry_for(Daily(time(8)), tmp_path / "a.json").command
    assert command[:2] == (str(tmp_path / "Desktop Agent.exe"), "--run-due")


def test_bubblewrap_passes_over_a_python_that_will_not_do(frozen, tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter, "SYSTEM_PATH", str(tmp_path))
    (tmp_path / "python3").symlink_to(shutil.which("false"))
    with pytest.raises(EngineError, match=r"needs Python 3\.11 or later"):
        interpreter.find_interpreter()

    real = Path(sys.executable).resolve()
    (tmp_path / "python3.12").symlink_to(real)
    assert interpreter.find_interpreter().program == real


@pytest.mark.parametrize(("folder", "status"), [("My apps", 0), ("100%", 1)])
def test_the_portable_app_joins_the_menu_or_says_why_not(tmp_path, folder, status):
    app, entry = tmp_path / folder, tmp_path / "applications/desktop-agent.desktop"
    shutil.copytree(PACKAGING / "linux-files", app / "_internal")
    script = shutil.move(app / "_internal/menu-entry", app)
    variables = os.environ | {"XDG_DATA_HOME": str(tmp_path)}

    assert subprocess.call([script, "add"], env=variables) == status
    assert status or f'Exec="{app}/desktop-agent"\n' in entry.read_text()
    subprocess.check_call([script, "remove"], env=variables)
    assert not entry.exists()

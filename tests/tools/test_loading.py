"""Where tools come from, and their switches."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from desktop_agent.cancel import Cancel
from desktop_agent.cli import tools as tools_command
from desktop_agent.cli.commands import commands
from desktop_agent.problems import Problem
from desktop_agent.runs.available_tools import find_sources
from desktop_agent.settings import Settings

DOUBLE = '''
from desktop_agent import tool

@tool
def double(number: float):
    """Double a number."""
    return 2 * number
'''


def sources(places, folder=None):
    found = find_sources(places, Settings(), folder)
    return {kit.name: kit for kit in found if not isinstance(kit, Problem)}


def package_in(where, name):
    record = where / f"{name}-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[desktop_agent.tools]\n{name} = {name}:double\n")
    (where / f"{name}.py").write_text(DOUBLE)


def test_a_broken_file_is_named_with_its_line_and_hides_no_other(service, write_tool):
    write_tool("maths.py", DOUBLE)
    write_tool("typo.py", "import os\ndef (:\n")
    write_tool("typo2.yaml", "name: [\n")
    write_tool("bash.py", DOUBLE)
    write_tool("lacking.py", "import os\nimport not_installed_here\n")
    write_tool("leaving.py", "raise SystemExit(3)\n")
    write_tool("_draft.py", "def (:\n")

    second, python, yaml = service.tools.list().broken

    assert "Two tools are named “bash”" in second
    assert "typo.py, line 2:" in python
    assert "typo2.yaml, line 2:" in yaml
    assert service.tools.test("maths", Cancel()) == "It loads, with 1 tool: double."
    with pytest.raises(Problem, match=r"lacking\.py, line 2: ModuleNotFoundError"):
        service.tools.test("lacking", Cancel())
    with pytest.raises(Problem, match="line 1: SystemExit"):
        service.tools.test("leaving", Cancel())


def test_entry_points_load_but_not_from_the_data_folder(places, folder, tmp_path, monkeypatch):
    for name in ("installed_tool", "shadowed_tool"):
        package_in(tmp_path / "site", name)
    package_in(folder, "planted_tool")
    package_in(tmp_path / "current", "current_tool")
    (folder / "shadowed_tool.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path / "current")
    monkeypatch.setattr(sys, "path", ["", str(folder), str(tmp_path / "site"), *sys.path])

    found = sources(places, folder)

    assert not {"planted_tool", "current_tool"} & set(found)
    with found["installed_tool"].open(Cancel()) as [tool]:
        assert (tool.name, tool.kit) == ("double", "installed_tool")
    with pytest.raises(Problem, match="in the data folder"):
        found["shadowed_tool"].open(Cancel())
    assert not os.path.exists("imported")


def test_no_file_is_loaded_from_the_data_folder(places, folder, write_tool):
    tools = write_tool("maths.py", DOUBLE).parent
    (folder / "planted.py").write_text(DOUBLE)
    (tools / "linked.py").symlink_to(folder / "planted.py")

    assert {"maths", "linked"} & set(sources(places, folder)) == {"maths"}
    for overlapping in (tools, places.config, places.config.parent):
        assert "maths" not in sources(places, overlapping)


def test_the_current_directory_cannot_stand_in_for_a_module(places, folder):
    (folder / "click.py").write_text("raise SystemExit('planted')")
    command = [sys.executable, "-m", "desktop_agent", "--version"]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def test_the_command_lists_switches_allows_and_tests(service, write_tool, monkeypatch):
    def command(*words):
        return CliRunner().invoke(commands, ["tools", *words])

    monkeypatch.setattr(tools_command, "cancel_on_signal", Cancel)
    write_tool("maths.py", DOUBLE)

    for words in (("off", "bash"), ("off", "Maths"), ("on", "maths"), ("allow", "maths")):
        assert command(*words).exit_code == 0

    assert (service.settings.tools_off, service.settings.tools_allowed) == (("bash",), ("maths",))
    listed = {tool["name"]: tool for tool in json.loads(command("list", "--json").stdout)["tools"]}
    assert listed["maths"]["description"] == "double: Double a number."
    assert "outside the sandbox · Always allowed" in command("list").stdout
    assert "1 tool: double" in command("test", "maths").stdout
    assert "Choose from: python" in command("off", "nothing").stderr
    assert "never needs" in command("allow", "python").stderr
    command("allow", "maths", "--ask")
    assert service.settings.tools_allowed == ()

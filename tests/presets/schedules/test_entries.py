"""An entry holds odd paths as text, and comes and goes without touching any other."""

import plistlib
import re
import subprocess
from datetime import datetime, time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from desktop_agent.presets.format import Permissions, Preset
from desktop_agent.presets.schedules import schedulers
from desktop_agent.presets.schedules.timing import Daily
from desktop_agent.presets.schedules.waking import SchedulerEntry
from desktop_agent.problems import Problem
from tests.marks import needs_unix

ODD = """/Büro 資料/it's "100%" \\% $HOME `id` <&>; #\nnext"""
ENTRY = SchedulerEntry("desktop-agent-1a2b", ("printf", "[%s]", ODD, "a b$c'"), 15, 7)
OWN_LINES = b"# mine, in Latin-1: \xe9\nMAILTO=me\n\n5 4 * * * backup # desktop-agent-like\n"
NOW, EIGHT = datetime(2025, 3, 3), Daily(time(8))


@needs_unix("shell")
def test_cron_passes_odd_words_on_and_keeps_other_lines(desk):
    desk.table.write_bytes(OWN_LINES)

    schedulers.add("cron", ENTRY)

    line = desk.table.read_bytes().removeprefix(OWN_LINES).decode()
    assert line.startswith("7,22,37,52 * * * * ")
    assert not re.search(r"%|\\\\|\n.", line), "cron itself would read these"
    command = line.split(" ", 5)[5].replace(">/dev/null", "")
    assert subprocess.check_output(["sh", "-c", command], text=True) == f"[{ODD}][a b$c']"
    schedulers.remove("cron", ENTRY.name)
    assert desk.table.read_bytes() == OWN_LINES


@needs_unix("shell")
def test_systemd_gets_a_timer_and_loses_it(desk):
    units = desk.root / "config" / "systemd" / "user"

    schedulers.add("systemd", ENTRY)

    assert "OnCalendar=*:7/15\n" in (units / f"{ENTRY.name}.timer").read_text()
    (start,) = re.findall("ExecStart=:(.*)", (units / f"{ENTRY.name}.service").read_text())
    words = [word.replace("%%", "%").encode() for word in re.findall('"(.*?)"', start)]
    read = [word.decode("unicode_escape").encode("latin-1").decode() for word in words]
    assert tuple(read) == ENTRY.command
    assert ["--user", "enable", "--now", f"{ENTRY.name}.timer"] in desk.calls("systemctl")
    schedulers.remove("systemd", ENTRY.name)
    assert not list(units.iterdir())


def test_launchd_gets_an_agent_and_loses_it(desk, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: desk.root)
    file = desk.root / "Library" / "LaunchAgents" / f"{ENTRY.name}.plist"

    schedulers.add("launchd", ENTRY)

    agent = plistlib.loads(file.read_bytes())
    assert tuple(agent["ProgramArguments"]) == ENTRY.command
    assert [each["Minute"] for each in agent["StartCalendarInterval"]] == [7, 22, 37, 52]
    schedulers.remove("launchd", ENTRY.name)
    assert not file.exists()
    assert desk.calls("launchctl")[::2] == [["load", str(file)], ["remove", ENTRY.name]]


@needs_unix("shell")
def test_an_agent_that_launchd_quietly_refuses_is_reported(desk, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: desk.root)
    (desk.root / "launchctl").write_text('#!/bin/sh\necho "Load failed: 5" >&2; [ "$1" = load ]')

    with pytest.raises(Problem, match="did not take the schedule"):
        schedulers.add("launchd", ENTRY)
    assert not list(desk.root.rglob("*.plist"))


def test_task_scheduler_gets_a_task_and_loses_it(desk):
    program, file = r"C:\R&D <1>\app.exe", r"C:\Users\Zoë's 100%\a.json"

    schedulers.add("schtasks", replace(ENTRY, command=(program, "--run-due", file)))

    task = ElementTree.parse(desk.root / "task.xml")
    assert task.findtext(".//{*}Command") == f'"{program}"'
    assert task.findtext(".//{*}Arguments") == f'--run-due "{file}"'
    schedulers.remove("schtasks", ENTRY.name)
    assert desk.calls("schtasks")[-1] == ["/Delete", "/F", "/TN", ENTRY.name]
    with pytest.raises(Problem, match="%PATH%"):
        schedulers.add("schtasks", replace(ENTRY, command=(program, r"C:\%PATH%\a.json")))


def test_a_scheduler_that_refuses_changes_nothing(service, folder, desk):
    service.presets.add(Preset("Pack", text="Sum it", folder=str(folder)))
    first = service.schedules.set("Pack", EIGHT, NOW)
    table = desk.table.read_bytes()
    (desk.root / "refusal").write_text("You are not allowed to use this program")

    with pytest.raises(Problem, match="not allowed to use this program"):
        service.schedules.set("Pack", Daily(time(9)), NOW)
    with pytest.raises(Problem, match="refused"):
        service.presets.delete("Pack")

    assert service.schedules.all() == [first]
    assert service.presets.get("Pack")
    assert desk.table.read_bytes() == table


def test_a_schedule_follows_its_preset(service, folder, desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-4821")
    preset = Preset("100% $(Pack)", text="Sum it", folder=str(folder))
    for each in (preset, replace(preset, name="Other")):
        service.presets.add(each)
        service.schedules.set(each.name, EIGHT, NOW)
    service.schedules.set(preset.name.lower(), Daily(time(9, 20)), NOW)
    assert len(desk.cron_commands()) == 2
    assert "Pack" not in desk.table.read_text()
    assert not any("4821" in file.read_text() for file in service.places.data.rglob("*.json"))

    service.presets.update(preset.name, replace(preset, name="Renamed"))
    assert service.schedules.get("Renamed").when == Daily(time(9, 20))

    service.presets.delete("Renamed")
    (other,) = service.schedules.all()
    (command,) = desk.cron_commands()
    assert other.id in command


def test_a_preset_that_works_directly_needs_the_opt_in(service, folder):
    direct = Permissions(direct=True)
    service.presets.add(Preset("Tidy", text="Tidy", folder=str(folder), permissions=direct))

    with pytest.raises(Problem, match="works directly"):
        service.schedules.set("Tidy", EIGHT, NOW)
    assert service.schedules.set("Tidy", EIGHT, NOW, apply="all")


@needs_unix("shell")
def test_a_damaged_schedule_hides_no_other_and_its_entry_can_be_cleared(service, folder, desk, cli):
    for name in ("Damaged", "Sound"):
        service.presets.add(Preset(name, text="Sum it", folder=str(folder)))
        service.schedules.set(name, EIGHT, datetime.now())
    file = service.places.data / "schedules" / f"{service.schedules.get('Damaged').id}.json"
    file.write_text('{"version": 1, "id"')

    listed = cli("preset", "schedule").stdout
    assert "Sound: Daily 08:00" in listed
    assert f"{file} cannot be read" in listed

    file.unlink()
    assert cli("--run-due", file).returncode == 0
    assert len(desk.cron_commands()) == 1

"""`version_1` is what the first release stored. Never edit it: every later one must open it."""

import shutil
from datetime import datetime, time
from pathlib import Path

import pytest

from desktop_agent.events import Compared
from desktop_agent.presets.format import Input, Permissions
from desktop_agent.presets.schedules.store import Notice, State, Store
from desktop_agent.presets.schedules.timing import Daily, Monthly, OnArrival, Weekly
from desktop_agent.presets.schedules.waking import entry_for
from desktop_agent.runs.available_tools import find_sources
from desktop_agent.settings import ModelChoice
from tests.presets import sales

MORNING = datetime(2025, 6, 2, 7, 30)


@pytest.fixture(autouse=True)
def stored(places):
    shutil.copytree(Path(__file__).with_name("version_1"), places.data, dirs_exist_ok=True)
    # Stored under another ending, which keeps formatters away from them.
    for script in list(places.data.glob("presets/*.py.txt")):
        script.rename(script.with_suffix(""))


def made_newer(file):
    file.write_text(text := file.read_text().replace('"version": 1', '"version": 2'))
    return text


def test_a_script_runs_against_its_last_run_and_notices_drift(service, folder, happened):
    sales.write_year(folder)

    summary = service.presets.run("Monthly pack", folder)

    assert service.presets.get("Monthly pack").is_verified
    assert "North: 370.00" in summary.answer
    assert "North, Revenue: 370, was 1,270" in happened(summary, Compared)[0].text

    sales.write_month(folder, "2025-04", 1, 2, heading="Turnover")
    drifted = service.presets.run("Monthly pack", folder)
    assert "sales 2025-04.csv: it has no column “Revenue”" in drifted.reason


def test_a_script_is_warned_on_its_first_run_and_until_the_input_is_mended(service, folder):
    sales.write_year(folder)
    sales.write_month(folder, "2025-04", 900, 50)
    sales.write_month(folder, "2025-05", 11_000, 20_000)

    first, second = (service.presets.run("Monthly pack", folder) for _ in range(2))

    assert first.warnings == second.warnings
    assert "unusual in sales 2025-05.csv (31,000)" in first.warnings[0]
    sales.write_month(folder, "2025-05", 110, 200)
    assert service.presets.run("Monthly pack", folder).warnings == []


def test_a_preset_keeps_its_choices_and_consents(service):
    preset = service.presets.get("Everything")

    assert (preset.kind, preset.is_verified) == ("description", True)
    assert [each.type for each in preset.parameters] == ["file", "date", "number", "text"]
    assert (preset.only, preset.without) == (("2025",), ("2025/drafts",))
    assert preset.model == ModelChoice(
        "ollama_chat/qwen3", "http://localhost:11434", temperature=0.2
    )
    assert (preset.limits.max_steps, preset.limits.max_cost) == (7, 1.0)
    assert preset.sandbox.memory_mb == 2048
    assert preset.permissions == Permissions(
        "all", "structure", True, True, True, ("money",), ("humanize",)
    )
    assert preset.record.inputs == (
        Input(("rates.csv",), "named", ({"Rate": "number"},), ({"Rate": "text"},)),
    )
    assert preset.record.added == {"humanize": "4.9.0"}
    # What a preset does not store, it may not do.
    assert service.presets.get("Monthly pack").permissions == Permissions(
        None, "full", False, False, False, (), ()
    )


def test_schedules_keep_their_times_state_notices_and_entries(places):
    store = Store(places.data / "schedules")

    schedules, problems = store.schedules()

    assert not problems
    assert [(each.when, each.scheduler) for each in schedules] == [
        (Daily(time(7, 30)), "cron"),
        (Weekly(time(8), 0), "systemd"),
        (Monthly(time(8), 31), "launchd"),
        (OnArrival("*.csv"), "schtasks"),
    ]
    last = schedules[-1]
    assert (last.preset, last.values, last.apply) == ("Monthly pack", {"region": "South"}, "new")
    assert store.state(last) == State(
        MORNING, {"a.csv": (47, 1)}, {"b.csv": (51, 2)}, MORNING, "Gone.", "d832e7db"
    )
    assert store.notices() == [
        Notice("1b7adf9d", "Monthly pack", "failed", MORNING, "The input has changed.")
    ]
    # The system's scheduler has stored these.
    entry = entry_for(last.when, store.file(last))
    assert (entry.name, entry.command[-2]) == ("desktop-agent-000000000003", "--run-due")


def test_tools_keep_their_reach(service):
    sources = find_sources(service.places, service.settings)

    assert {("pylint", "sandbox"), ("rates", "host")} <= {(kit.name, kit.reach) for kit in sources}


def test_a_newer_versions_last_run_is_refused_and_left_alone(service, folder):
    file = service.places.data / "preset-runs" / "monthly-pack.json"
    text = made_newer(file)
    sales.write_year(folder)

    assert "newer Desktop Agent" in service.presets.run("Monthly pack", folder).reason
    assert file.read_text() == text


@pytest.mark.parametrize("name", ["000000000003.json", "state/000000000003.json"])
def test_a_newer_versions_schedule_is_refused_and_hides_no_other(service, name):
    made_newer(service.places.data / "schedules" / name)

    assert [each.preset for each in service.schedules.all()] == ["A", "B", "C"]
    assert "newer Desktop Agent" in service.schedules.unreadable()[0].cause

from datetime import datetime, time, timedelta

import pytest
from PySide6.QtWidgets import QComboBox, QDialog

from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.presets.schedules.timing import Daily, Monthly
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.presets.schedule_dialog import edit_schedule
from desktop_agent_ui.presets.schedule_notices import NoticeBar
from tests.presets.schedules.desk import Desk

NAME = "<b>Pack</b>"


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, service):
    service.presets.add(
        Preset(NAME, text="Sum {least}", parameters=(Parameter("least", "number"),))
    )
    return Desk(tmp_path / "desk", monkeypatch)


def test_a_preset_is_scheduled_and_unscheduled(person, service, places, folder, desk):
    backend, changes = Backend(places, service), []

    edit_schedule(person.window, backend, NAME, lambda: changes.append("saved"))
    person.named("Run", QComboBox).setCurrentText("Every month")
    person.named("Day", QComboBox).setCurrentText("The last day")
    person.fill("Folder", str(folder))
    person.fill("Least", "ten")
    person.click("Save")
    person.sees("Least must be a number")
    person.fill("Least", "10")
    person.click("Save")
    person.until(lambda: changes and not person.all(QDialog))

    (schedule,) = service.schedules.all()
    assert schedule.when == Monthly(time(8), 31)
    assert (schedule.values, schedule.apply) == ({"least": "10"}, "new")
    assert len(desk.cron_commands()) == 1

    edit_schedule(person.window, backend, NAME, lambda: changes.append("removed"))
    assert person.named("Day", QComboBox).currentText() == "The last day"
    person.click("Remove")
    person.until(lambda: "removed" in changes)
    assert service.schedules.all() == desk.cron_commands() == []


def test_a_missed_run_is_marked_across_restarts_until_it_is_seen(open_window, service, folder):
    since = datetime.now() - timedelta(days=3)
    service.schedules.set(NAME, Daily(time(8)), since, folder, {"least": "1"})

    first = open_window()
    first.sees(f"“{NAME}” was missed")
    first.quit()
    person = open_window()
    person.click("Show this run")

    person.sees("Missed")
    person.until(lambda: not person.all(NoticeBar))
    assert service.schedules.notices(datetime.now()) == []

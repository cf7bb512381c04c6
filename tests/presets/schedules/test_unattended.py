"""What happens while nobody watches. The clock is given; the presets and the sandbox are real."""

import json
import re
import shutil
import signal
import subprocess
import time as clock
from contextlib import closing
from datetime import datetime, time, timedelta

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.events import RunStarted
from desktop_agent.presets.format import Parameter, Permissions, Preset
from desktop_agent.presets.schedules.timing import Daily, OnArrival
from desktop_agent.service import Service
from tests.marks import needs_unix

MONDAY, EIGHT = datetime(2025, 3, 3), Daily(time(8))
COUNTS = """
import glob
count = len(glob.glob('in *.csv'))
open(f'out {count}.csv', 'w').write(f'files\\n{count}\\n')
open('notes.txt', 'w').write(params['word'])
"""


@pytest.fixture
def pack(service, folder):
    """A script that adds one file and overwrites another, and by itself would apply both."""
    (folder / "notes.txt").write_text("mine")
    word, everything = Parameter("word", default="theirs"), Permissions(apply="all")
    service.presets.add(
        Preset("Pack", "script", "", (word,), str(folder), permissions=everything, code=COUNTS)
    )


def wake(service, **after):
    service.schedules.run_due(service.schedules.get("Pack"), MONDAY + timedelta(**after), Cancel())
    return [task.outcome for task in reversed(service.tasks())]


def test_a_failed_and_a_missed_run_stay_marked_until_seen(pack, service, folder, desk):
    service.schedules.set("Pack", EIGHT, MONDAY)
    shutil.rmtree(folder)

    assert wake(service, hours=7, minutes=45) == []
    assert wake(service, hours=8) == ["failed"]
    assert wake(service, hours=8, minutes=15) == ["failed"]
    # The computer is off from Monday night until noon on Wednesday.
    assert wake(service, days=2, hours=12) == ["failed", "missed"]

    reasons = [service.open_task(t.id).summary(t.runs[0]).reason for t in service.tasks()]
    assert "2 runs from Tuesday 2025-03-04 08:00 to Wednesday 2025-03-05 08:00" in reasons[0]
    assert f"{folder} does not exist" in reasons[1]
    failed, missed = desk.notices()
    assert failed.startswith(f"“Pack” failed The folder {folder} does not exist")
    assert missed.startswith("“Pack” was missed")

    wednesday = MONDAY + timedelta(days=2, hours=13)
    with closing(Service(service.places)) as restarted:
        notices = restarted.schedules.notices(wednesday)
        assert [notice.run for notice in notices] == [task.runs[0] for task in service.tasks()]
        restarted.schedules.mark_seen(notices[0])
    assert [notice.kind for notice in service.schedules.notices(wednesday)] == ["failed"]

    # The schedule is still on. It runs when it is a little late, and adds only new files.
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    assert wake(service, days=3, hours=8, minutes=45)[2:] == ["completed"]
    assert (folder / "out 0.csv").exists()
    assert (folder / "notes.txt").read_text() == "mine"
    assert "“Pack” needs your review It left 1 change for you: notes.txt." in desk.notices()


def test_a_missed_run_shows_even_if_the_scheduler_never_calls(pack, service, cli):
    service.schedules.set("Pack", EIGHT, datetime.now() - timedelta(days=3))

    listed = cli("history")
    assert "missed" in listed.stdout
    assert "“Pack” was missed" in listed.stderr
    assert "was missed" in cli("preset", "schedule", "--seen").stdout
    assert service.schedules.notices(datetime.now()) == []


def test_a_preset_that_cannot_start_fails_in_the_history(pack, service):
    service.schedules.set("Pack", EIGHT, MONDAY)
    service.presets.file("Pack").write_text("name: [")

    assert wake(service, hours=8) == ["failed"]
    assert "pack.yaml" in service.schedules.notices(MONDAY)[0].reason


def test_files_set_it_off_once_they_stop_growing_and_its_output_does_not(pack, service, folder):
    (folder / "in 0.csv").write_text("n\n0\n")
    service.schedules.set("Pack", OnArrival("*.CSV"), MONDAY, apply="all")
    for name in ("photo.png", ".hidden.csv"):
        (folder / name).write_text("ignored")
    assert wake(service, minutes=1) == wake(service, minutes=2) == []

    (folder / "in 1.csv.crdownload").write_text("n\n")
    assert wake(service, minutes=3) == wake(service, minutes=4) == []
    (folder / "in 1.csv.crdownload").rename(folder / "in 1.csv")
    assert wake(service, minutes=5) == []
    (folder / "in 1.csv").write_text("n\n1\n")
    assert wake(service, minutes=6) == []
    assert wake(service, minutes=7) == ["completed"]

    assert (folder / "out 2.csv").exists()
    assert (folder / "notes.txt").read_text() == "theirs"
    assert [wake(service, minutes=minute) for minute in (8, 9, 10)] == [["completed"]] * 3
    assert service.schedules.notices(MONDAY) == []

    # A drive that is unplugged is reported once, and its files are not new when it is back.
    away = folder.rename(folder.with_name("away"))
    assert wake(service, minutes=11) == wake(service, minutes=12) == ["completed", "failed"]
    away.rename(folder)
    assert wake(service, minutes=13) == wake(service, minutes=14) == ["completed", "failed"]

    # Someone else's file is new even under the name of an output.
    (folder / "out 2.csv").write_text("files\n9\n")
    wake(service, minutes=15)
    assert wake(service, minutes=16)[2:] == ["completed"]


def test_a_due_run_waits_for_the_one_under_way(pack, service):
    service.schedules.set("Pack", EIGHT, MONDAY)
    meanwhile = []

    def listen(update):
        if isinstance(getattr(update, "event", None), RunStarted):
            meanwhile.extend(wake(service, hours=8))

    service.presets.run("Pack", listen=listen)

    assert meanwhile == [None]
    assert wake(service, hours=8, minutes=15) == ["completed", "completed"]


@needs_unix("shell")
def test_the_entry_needs_no_variables_and_a_run_that_is_killed_is_reported(
    service, folder, desk, cli
):
    code = "import time\nprint(params['word'])\ntime.sleep(100)"
    service.presets.add(Preset("Pack", "script", parameters=(Parameter("word"),), code=code))
    asked = ("preset", "schedule", "pack", "--daily", "--folder", folder)
    assert "Word needs a value" in cli(*asked).stderr
    assert cli(*asked, "--weekly", "mon").returncode == 2

    made = cli(*asked, "--set", "word=hi", "--at", "09:05", "--json")
    assert json.loads(made.stdout)["schedules"][0]["when"] == {"type": "daily", "at": "09:05:00"}
    due = datetime.now() - timedelta(minutes=5)
    service.schedules.set("Pack", Daily(due.time()), due - timedelta(1), folder, {"word": "hi"})
    (command,) = desk.cron_commands()

    with subprocess.Popen(["sh", "-c", f"exec {command}"], env={}) as woken:
        # The run's start is in the log a moment before the schedule knows of it.
        begun = re.compile(r"'hi'.*StepStarted")
        while not any(begun.search(str(service.open_task(t.id).log)) for t in service.tasks()):
            assert woken.poll() is None
            clock.sleep(0.1)
        assert service.schedules.notices(datetime.now()) == []
        woken.send_signal(signal.SIGKILL)

    (notice,) = service.schedules.notices(datetime.now())
    assert "cut off" in notice.reason
    assert [task.outcome for task in service.tasks()] == ["interrupted"]
    assert cli("preset", "schedule", "Pack", "--remove").returncode == 0
    assert desk.table.read_text() == ""

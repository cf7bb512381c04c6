"""A script that is already saved meets next month's files. The sandbox is real."""

import json
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.events import Compared
from desktop_agent.presets.format import Permissions, Preset
from desktop_agent.presets.schedules.timing import Daily
from tests.happened import events
from tests.marks import WINDOWS
from tests.presets.schedules.desk import Desk
from tests.scripted import answer, code

MONDAY = datetime(2025, 3, 3)
READ = """import glob
sales = pd.concat(map(read_table, sorted(glob.glob("sales *.csv"))))
"""
TOTAL = READ + 'write_table(sales, f"all {len(sales)}.xlsx")\nprint("Total", sales.Amount.sum())'
PACK = """from pathlib import Path
import openpyxl
sales = pd.concat(map(pd.read_csv, Path("exports").iterdir()))
book = openpyxl.load_workbook("Pack.xlsx")
book.active.cell(2, 2).value = float(sales.Amount.sum())
book.save("Pack.xlsx")
print("Total", sales.Amount.sum())"""


def write_month(folder, month, name="sales 2025-{:02}.csv", scale=1, more=""):
    rows = [("14", "North", 100), ("20", "South", 200), ("25", "East", 300)]
    lines = [f"{day}/{month:02}/2025,{at},{(base + month) * scale}\n" for day, at, base in rows]
    (folder / name.format(month)).write_text("Date,Region,Amount\n" + "".join(lines) + more)


@pytest.fixture
def saved(service, folder):
    """Three months that add up to 1,818, and a script that has not run yet."""
    for month in (1, 2, 3):
        write_month(folder, month)

    def saved(script, apply=None):
        allowed = Permissions(apply)
        service.presets.add(
            Preset("Pack", "script", folder=str(folder), permissions=allowed, code=script)
        )

    return saved


@pytest.fixture
def by_hand(service):
    def by_hand(apply=None):
        launch = service.presets.launch("Pack", apply=apply)
        summary = launch.run(lambda update: None, Cancel())
        launch.task.close()
        assert summary.outcome == "completed", summary.reason
        return summary

    return by_hand


@pytest.fixture
def scheduled(service, tmp_path, monkeypatch):
    """Runs the preset as its schedule would, and gives the notices."""
    Desk(tmp_path / "desk", monkeypatch)

    def scheduled():
        schedule = service.schedules.set("Pack", Daily(time(8)), MONDAY, apply="all")
        service.schedules.run_due(schedule, MONDAY + timedelta(hours=8), Cancel())
        for notice in (notices := service.schedules.notices(MONDAY)):
            service.schedules.mark_seen(notice)
        return notices

    return scheduled


def test_a_month_in_cents_holds_every_run_until_it_is_accepted(
    saved, by_hand, scheduled, folder, cli
):
    saved(TOTAL, apply="all")
    assert scheduled() == []
    assert "no warning to accept" in cli("preset", "accept", "Pack").stderr
    write_month(folder, 4, scale=100)

    [notice] = scheduled()
    again = by_hand()

    [warning] = again.warnings
    assert "“Amount” is unusual in sales 2025-04.csv (61,200)" in warning
    assert (notice.kind, notice.reason) == ("warning", f"Nothing was applied. {warning}")
    assert again.waiting == ["all 12.xlsx"]
    assert not (folder / "all 12.xlsx").exists()

    assert warning in cli("preset", "accept", "Pack").stdout
    accepted = by_hand()
    assert (accepted.warnings, accepted.waiting) == ([], [])

    write_month(folder, 5, scale=100)
    done = cli("preset", "run", "Pack", "--apply", "all", "--json", PYTHONPROFILEIMPORTTIME="1")
    [later] = json.loads(done.stdout.splitlines()[-1])["warnings"]
    assert "2025-05" in later
    assert (folder / "all 15.xlsx").exists()
    assert "litellm" not in done.stderr
    assert "agent.loop" not in done.stderr


def test_results_are_compared_with_the_last_sound_run_and_every_print_is_shown(
    saved, service, folder
):
    shown = "print('Rows', len(sales))\nsales.groupby('Region', as_index=False).Amount.sum()"
    saved(f"# %% Step: Read\n{READ}print('Total', sales.Amount.sum())\n# %% Step: Show\n{shown}")
    service.presets.run("Pack")
    write_month(folder, 3, scale=100)
    assert service.presets.run("Pack").warnings
    write_month(folder, 3)

    launch = service.presets.launch("Pack")
    assert "Total 1818\n    \n    Rows 9" in launch.run(lambda update: None, Cancel()).answer
    [compared] = events(launch.task, Compared)
    launch.task.close()
    assert "the same as in the last run with no warning" in compared.text


def test_a_copy_and_a_near_miss_are_each_one_warning_until_they_are_mended(saved, by_hand, folder):
    saved(TOTAL)
    write_month(folder, 3, "sales 2025-03 (1).csv")
    [warning] = by_hand().warnings
    assert "sales 2025-03 (1).csv" in warning

    (folder / "sales 2025-03 (1).csv").unlink()
    # On Windows a pattern ignores capitals.
    missed = "sales_2025-04.csv" if WINDOWS else "Sales 2025-04.csv"
    write_month(folder, 4, missed)
    [warning] = by_hand().warnings
    assert missed in warning

    (folder / missed).rename(folder / "sales 2025-04.csv")
    mended = by_hand()
    assert (mended.warnings, "Total 2430" in mended.answer) == ([], True)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (READ + "print('Latest month', sales[sales.Date.dt.month == 3].Amount.sum())", "line 3"),
        ("print(read_table('sales 2025-03.csv').Amount.sum())", "sales 2025-04.csv was not read"),
        (READ + "print(sales.Amount.iloc[:9].sum())", "every result is the same"),
    ],
)
def test_a_script_that_stays_in_march_is_warned_of_when_april_arrives(
    saved, by_hand, folder, script, words
):
    saved(script)
    assert by_hand().warnings == []
    write_month(folder, 4)

    [warning] = by_hand().warnings

    assert words in warning
    assert by_hand().warnings == [warning]


def test_a_total_that_was_typed_in_is_one_warning(saved, by_hand, folder):
    saved(READ + "print(sales.Amount.sum())\n# %% Step: Report\nprint('Year to date: 1818')")
    by_hand()
    write_month(folder, 3, more="26/03/2025,East,50\n")

    [warning] = by_hand().warnings

    assert "1818" in warning


def test_last_months_file_and_last_months_row_are_both_named(saved, by_hand, folder):
    (exports := folder / "exports").mkdir()
    book = openpyxl.Workbook()
    for row in (["Month", "Sales"], ["Oct 2025", None], ["Nov 2025", None]):
        book.active.append(row)
    book.save(folder / "Pack.xlsx")
    for branch, scale in (("North", 1), ("South", 2)):
        write_month(exports, 10, f"{branch}.csv", scale)
    saved(PACK)
    assert by_hand("all").warnings == []

    write_month(exports, 11, "South.csv", 2)
    stale, overwritten = by_hand().warnings
    assert "exports/North.csv (3 rows, Amount 630) is for October 2025" in stale
    assert "wrote over the figures of October 2025" in overwritten

    write_month(exports, 11, "North.csv")
    assert by_hand("all").warnings == by_hand().warnings == [overwritten]


def test_a_scheduled_task_with_a_warning_applies_nothing(scheduled, service, model, folder):
    service.presets.add(Preset("Pack", text="Report", folder=str(folder)))
    model.say(code("open('report.txt', 'w').write('Done')"), *[answer("It is 48,250.")] * 2)

    [notice] = scheduled()

    assert (notice.kind, "48,250" in notice.reason) == ("warning", True)
    assert not (folder / "report.txt").exists()

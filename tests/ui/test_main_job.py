"""The real window, service, sandbox and database, with a scripted model."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QPlainTextEdit

from desktop_agent.service import Service
from desktop_agent_ui.cards.displays import ChartCard
from desktop_agent_ui.cards.step import StepCard
from desktop_agent_ui.dialogs.zoom import ZoomDialog
from desktop_agent_ui.panels.files import FilesTab
from desktop_agent_ui.views.picture import Picture
from desktop_agent_ui.views.table import TableView
from tests.marks import WINDOWS
from tests.scripted import Reply, answer, code, stall
from tests.ui.driver import shown_rows

SALES = "region,revenue\nNorth,1200.5\nSouth,800\nNorth,300\n"
SUM_AND_CHART = """
totals = read_table("sales.csv").groupby("region", as_index=False).revenue.sum()
totals.plot.bar(x="region", title="Revenue")
plt.savefig("revenue.png")
totals.to_csv("totals.csv", index=False)
open("tidy.sh", "w").write("echo hello")
totals
"""
STUBBORN = """
import signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
open("half.txt", "w").write("half")
print("still going", flush=True)
while True: time.sleep(0.05)
"""


def stop(person):
    person.click("Stop")
    person.wait_for_the_end()


def test_type_run_chart_table_file_follow_up_stop_reopen(
    open_window, places, model, folder, tmp_path, handed_over
):
    (folder / "sales.csv").write_text(SALES)
    person = open_window()
    person.click("Choose a folder…")
    person.give_path(folder)
    person.sees("1 file")
    model.say(
        Reply("I will add it up.", code(SUM_AND_CHART, "Sum and chart").calls, "Group by region."),
        answer(
            "North made 1,500.50, up 14%. See [the totals](totals.csv).\n\n![Revenue](revenue.png)"
        ),
    )
    person.ask("Chart revenue by region")

    person.sees("Read 1 of 1 data file, 3 rows · 1 warning · 1 figure not found in any step")
    assert not (folder / "totals.csv").exists()
    person.click("Apply 3 changes")
    person.sees("3 changes applied")
    assert "I will add it up." in person.screen()
    assert "Group by region." not in person.screen()
    person.click("Show reasoning")
    person.sees("Group by region.")
    assert shown_rows(person.one(TableView)) == [["North", "1,500.50"], ["South", "800.00"]]

    chart = person.one(Picture).image
    assert len(person.all(ChartCard)) == 1
    person.click("Copy chart")
    assert QGuiApplication.clipboard().image().size() == chart.size()
    person.click("Save chart")
    person.give_path(tmp_path / "saved.png")
    person.sees("Saved")
    assert QImage(tmp_path / "saved.png") == chart
    person.click("Zoom chart")
    assert person.one(ZoomDialog)
    person.click("Close")

    said = person.named("Answer")
    person.until(lambda: "<img" in said.toHtml())
    person.click_words(said, "1,500.50")
    person.click("Show step 1")
    output = person.named("Output of step 1", QPlainTextEdit)
    assert [mark.cursor.selectedText() for mark in output.extraSelections()] == ["1500.5"]
    person.click("Close the rows")
    person.click("Show receipt")
    person.sees("No step produced: 14%")

    person.click_words(said, "the totals")
    person.until(lambda: handed_over == [str(folder / "totals.csv")])
    person.click("Preview totals.csv")
    person.until(lambda: len(person.all(TableView)) == 2)
    assert person.buttons("Open totals.csv")
    assert person.buttons("Show tidy.sh in its folder")
    assert not person.buttons("Open tidy.sh")
    if not WINDOWS:
        # A document that has become executable is shown in its folder, and not opened.
        (folder / "totals.csv").chmod(0o755)
        person.click("Open totals.csv")
        person.until(lambda: handed_over[1:] == [str(folder)])

    model.say(code("print(len(totals))", "Count regions"), answer("There are 2 regions."))
    person.ask("How many regions?")
    person.sees("There are 2 regions.")
    assert person.all(StepCard)[-1].step.result.stdout == "2\n"

    person.tab(2)
    person.sees("How many regions?\n\n── assistant ──")
    person.click("Copy the request")
    shown = json.loads(QGuiApplication.clipboard().text())["messages"]
    received = model.requests[-1]["messages"]
    assert [each.get("content") for each in shown] == [each.get("content") for each in received]

    model.say(stall("Let me think"))
    person.start("Think hard")
    person.sees("Let me think")
    stop(person)
    model.say(code(STUBBORN, "Loop for ever"))
    person.start("Keep busy")
    person.click("Code of step 3")
    person.until(lambda: person.named("Output of step 3").toPlainText() == "still going")
    stop(person)
    assert person.screen().count("You stopped this run.") == 2
    assert not (folder / "half.txt").exists()

    person.quit()
    person = open_window(Service(places))
    person.open_from_history("Chart revenue by region")
    person.sees("North made 1,500.50, up 14%.")
    assert person.one(Picture).image == chart
    assert shown_rows(person.one(TableView))[0] == ["North", "1,500.50"]
    assert [card.step.result.status for card in person.all(StepCard)] == ["ok", "ok", "stopped"]
    model.say(answer("Still here."))
    person.ask("Are you there?")
    person.sees("Still here.")


def test_a_flood_a_wide_table_and_odd_bytes_are_shown_and_the_window_takes_clicks_meanwhile(
    person, model, folder
):
    flood = "for n in range(500_000): print(n)\nprint('END')\n"
    flood += "pd.DataFrame([range(1500)]).add_prefix('c')"
    odd = "import sys\nprint('Łódź ✓ 雪', flush=True)\n_ = sys.stdout.buffer.write(b'\\xff')"
    model.say(code(flood), code(odd), answer("Done."))
    person.drop(folder)
    person.start("Print a lot")
    person.click("Code of step 1")

    person.wait_for_the_end()

    assert "\nEND\n" in person.named("Output of step 1").toPlainText()
    person.sees("1 row · 1,500 columns")
    person.click("New task")
    person.open_from_history("Print a lot")
    person.click("Code of step 2")
    assert person.named("Output of step 2").toPlainText() == "Łódź ✓ 雪\n\ufffd"


def test_two_tasks_run_at_once(person, model, folder, tmp_path):
    (other := tmp_path / "CRM export").mkdir()
    model.say(stall("First is thinking"), code("print(6 * 7)"), answer("It is 42."))
    person.drop(folder)
    person.start("First task")
    person.sees("First is thinking")

    person.drop(other)
    person.ask("Second task")
    person.sees("It is 42.")
    assert "First is thinking" not in person.screen()

    assert not person.window.close()
    person.sees("A task is still running")
    person.click("Cancel")
    person.open_from_history("First task")
    person.sees("First is thinking")
    assert "It is 42." not in person.screen()
    assert person.buttons("Stop")


def test_the_model_gets_only_the_chosen_files_and_in_structure_mode_no_values(
    person, model, folder
):
    for name in ("given", "unticked", "undropped"):
        (folder / f"{name}.csv").write_text("item;price\nZanzibar;3,50\nThé;2,25\nTotal;5,75\n")
    person.drop(folder / "given.csv", folder / "unticked.csv")
    person.sees("The task gets only what you dropped.")
    files = person.one(FilesTab).list
    files.topLevelItem(1).setCheckState(0, Qt.CheckState.Unchecked)
    files.setCurrentItem(files.topLevelItem(0))
    person.sees("item (text), price (number)")
    assert "total row" in person.screen()
    person.pick(person.window.composer.privacy_chip, "Structure only")

    model.say(code("import os; print(os.listdir()); read_table('given.csv')"), answer("Shown."))
    person.ask("Show the prices")

    assert person.one(StepCard).step.result.stdout == "['given.csv']\n"
    person.until(lambda: len(person.all(TableView)) == 2)
    assert {shown_rows(table)[0][0] for table in person.all(TableView)} == {"Zanzibar"}
    assert "Zanzibar" not in model.everything_sent()

import time

import pytest
from openpyxl import Workbook
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from desktop_agent.cancel import Cancelled
from desktop_agent.tracing import tracer
from desktop_agent_sandbox.protocol.lineage import SourceSheet
from desktop_agent_ui.cards.answer import AnswerCard
from desktop_agent_ui.documents.view import DocumentView
from desktop_agent_ui.rows.pane import RowsPane
from desktop_agent_ui.rows.place import open_place
from desktop_agent_ui.sheets.workbook import WorkbookView
from desktop_agent_ui.views.table import TableView
from tests.printing import Paper
from tests.scripted import answer, code
from tests.ui.driver import shown_rows

STEP = """
sales = pd.concat([read_table('jan.csv'), read_table('feb.xlsx')])
totals = sales.groupby('Region').Revenue.sum()
totals.plot.bar()
totals
"""


def click_cell(person, table, row, column):
    view = table.view
    place = view.visualRect(view.model().index(row, column)).center()
    person.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def marked_line(person, name):
    [mark] = person.named(f"Lines of {name}", QPlainTextEdit).extraSelections()
    return mark.cursor.block().text().split()


def test_a_figure_a_cell_and_a_bar_each_lead_to_the_right_line_of_the_right_file(
    person, model, folder
):
    (folder / "jan.csv").write_text("January\n\nRegion,Revenue\nEast,7.5\nNorth,100.25\nSouth,40\n")
    book = Workbook()
    book.active.title = "Feb"
    for row in (["Region", "Revenue"], ["South", 2.25], ["North", 27.5]):
        book.active.append(row)
    book.save(folder / "feb.xlsx")
    person.window.choose_folder(folder)
    model.say(code(STEP), answer("North made 127.75."))
    person.ask("Revenue by region")
    totals = person.one(TableView)

    person.click_words(person.named("Answer"), "127.75")
    person.sees("Sum of Revenue, over 2 of 5 rows where Region is North, from 2 files")
    person.sees("Total 127.75")
    pane = person.one(RowsPane)
    [rows] = person.all(TableView, pane)
    assert [row[0] for row in shown_rows(rows)] == ["jan.csv", "feb.xlsx"]
    person.click("Open jan.csv at line 5")
    assert marked_line(person, "jan.csv") == ["5", "North,100.25"]
    person.click("Close")
    person.click("Show rows left out (3)")
    person.sees("3 rows left out")
    assert "Region is not North" in shown_rows(person.all(TableView, pane)[0])[0]

    click_cell(person, totals, 2, 1)
    person.sees("Total 42.25")
    click_cell(person, person.all(TableView, pane)[0], 1, 0)
    person.click("Open feb.xlsx at row 2")
    sheet = person.until(lambda: [each for each in person.all(WorkbookView) if each.view])[0]
    assert (sheet.view.sheet, sheet.grid.place) == ("Feb", (2, 1))
    person.click("Close")

    person.click_mark("East")
    person.click("Open jan.csv at line 4")
    assert marked_line(person, "jan.csv") == ["4", "East,7.5"]
    person.click("Close")

    (folder / "jan.csv").write_text("Region,Revenue\nNorth,100.25\n")
    person.click_words(person.named("Answer"), "127.75")
    person.sees("jan.csv has changed since the step read it.")
    assert not person.all(TableView, pane)
    assert person.named("Output of step 1", QPlainTextEdit).extraSelections()
    person.window.new_task()
    person.until(lambda: not person.all(RowsPane))


def test_a_row_of_a_pdf_opens_at_its_page(person, model, folder):
    paper, names = Paper(), ["Date", "Details", "Paid out", "Paid in", "Balance"]
    paper.rows(
        100,
        [
            names,
            ["01/03/2025", "Rent", "900.00", "", "100.00"],
            ["02/03/2025", "Power", "20.00", "", "80.00"],
        ],
    )
    paper.turn()
    paper.rows(
        100,
        [
            names,
            ["03/03/2025", "Fuel", "41.25", "", "38.75"],
            ["04/03/2025", "Fuel", "10.10", "", "28.65"],
        ],
    )
    paper.save(folder / "bank.pdf")
    person.window.choose_folder(folder)
    step = "bank = read_table('bank.pdf')\nbank[bank.Details == 'Fuel']['Paid out'].sum()"
    model.say(code(step), answer("Fuel cost 51.35."))
    person.ask("What did fuel cost?")

    person.click_words(person.named("Answer"), "51.35")
    person.click("Open bank.pdf at page 2")

    assert person.one(DocumentView).toPlainText().split("\n")[0] == "Page 2 of 2"


def test_a_row_of_a_scan_opens_its_picture(person, folder):
    Image.new("RGB", (300, 200), "teal").save(folder / "till.jpg")

    sheet = SourceSheet("till.jpg", None, "", paged=True)
    open_place(person.window, person.window.backend, folder, sheet, 1)

    assert "<img" in person.one(DocumentView).toHtml()


@pytest.fixture
def replays(person, folder, monkeypatch):
    """How each running again of steps stands, oldest first."""
    states = []

    class Watched(tracer.Replay):
        def __init__(self, *arguments):
            states.append("begun")
            try:
                super().__init__(*arguments)
            except Cancelled:
                states[-1] = "stopped"
                raise
            states[-1] = "ready"

    monkeypatch.setattr(tracer, "Replay", Watched)
    (folder / "jan.csv").write_text("Region,Revenue\nNorth,100.25\nSouth,40\n")
    person.window.choose_folder(folder)
    return states


def test_rows_are_made_ready_once_an_answer_is_shown_or_the_pointer_comes_to_an_earlier_one(
    person, model, replays
):
    model.say(code("read_table('jan.csv').Revenue.sum()"), answer("It is 140.25."))
    person.ask("Total")
    person.until(lambda: replays == ["ready"])
    model.say(code("read_table('jan.csv')"), answer("See the table."))
    person.ask("List them")
    person.until(lambda: replays == ["ready"] * 2)

    QApplication.sendEvent(person.all(AnswerCard)[0], QEnterEvent(*[QPointF(5, 5)] * 3))
    person.until(lambda: replays == ["ready"] * 3)
    person.click_words(person.all(AnswerCard)[0].text, "140.25")
    person.sees("Total 140.25")
    assert len(replays) == 3


def test_making_rows_ready_holds_up_neither_the_next_request_nor_quitting(person, model, replays):
    endless_when_traced = code(
        "import builtins, time; time.sleep(200 * hasattr(builtins, '_tracer_'))\n"
        "read_table('jan.csv').Revenue.sum()"
    )
    model.say(endless_when_traced, answer("It is 140.25."), answer("You are welcome."))
    person.ask("Total")
    person.until(lambda: replays == ["begun"])
    person.ask("Thanks")
    person.until(lambda: replays == ["stopped"])

    model.say(endless_when_traced, answer("It is 140.25."))
    person.ask("Again")
    person.until(lambda: replays == ["stopped", "begun"])
    person.qtbot.wait(2000)
    start = time.monotonic()
    person.quit()

    assert replays == ["stopped"] * 2
    # The window waits 8 seconds for work that has not been stopped.
    assert time.monotonic() - start < 7

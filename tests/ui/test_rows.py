from openpyxl import Workbook
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from desktop_agent_ui.documents.view import DocumentView
from desktop_agent_ui.rows.pane import RowsPane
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

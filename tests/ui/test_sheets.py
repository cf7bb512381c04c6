"""A workbook is seen as a sheet, and a damaged copy of one is seen before it is applied."""

import json
import random
from datetime import datetime

import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel

from desktop_agent_sandbox.protocol.review import Marks
from desktop_agent_sandbox.protocol.sheets import SheetCell, SheetView, Tab
from desktop_agent_ui.sheets.marks import carrier
from desktop_agent_ui.sheets.review import WorkbookReview
from desktop_agent_ui.sheets.workbook import WorkbookView
from tests.scripted import answer, code

COPIES = """
import openpyxl, shutil
book = openpyxl.load_workbook("pack.xlsx")
book["Sales"]["B2"] = 11
book.save("sound.xlsx")
shutil.copy("pack.xlsx", "typed.xlsx")
book = openpyxl.load_workbook("typed.xlsx")
book["Sales"]["C3"] = 999
book.save("typed.xlsx")
pd.DataFrame({"Month": ["Jan"]}).to_excel("extract.xlsx", sheet_name="Sales")
"""


def test_a_damaged_copy_waits_and_is_reviewed_in_the_sheet(person, model, folder, cli):
    with xlsxwriter.Workbook(folder / "pack.xlsx") as book:
        book.set_properties({"created": datetime(2020, 1, 1)})
        book.add_worksheet("Cover").write("A1", "The pack")
        sheet = book.add_worksheet("Sales")
        sheet.write_row("A1", ["Month", "North", "Double"])
        for y, (month, amount) in enumerate((("Jan", 10), ("Feb", 30)), 2):
            sheet.write_row(y - 1, 0, [month, amount])
            sheet.write_formula(y - 1, 2, f"=B{y}*2", None, amount * 2)
    model.say(code(COPIES), answer("Saved."))
    person.drop(folder)
    person.ask("Make the copies")

    person.sees("Feb · Double")
    assert [path.name for path in folder.iterdir()] == ["pack.xlsx"]
    person.click("Go to C3 of Sales")
    review = person.one(WorkbookReview)
    grid = review.workbook.grid
    person.until(lambda: grid.accessibleDescription() == "C3 999")
    assert review.workbook.view.sheet == "Sales"
    assert person.screen(review).count("1 formula became a value") == 1
    person.named("Version").setCurrentIndex(0)
    person.until(lambda: grid.accessibleDescription() == "C3 60 =B3*2")
    person.one(QDialog).accept()

    person.click("Preview sound.xlsx")
    person.sees("The pack")
    person.click("Fill the window with sound.xlsx")
    person.until(lambda: person.all(QDialog) and "The pack" in person.screen(person.one(QDialog)))

    listed = json.loads(cli("changes", person.window.task.runs[0][0], "--json").stdout)
    assert {c["path"]: (c["state"], c["origin"]) for c in listed["changes"]} == {
        "extract.xlsx": ("waiting", ""),
        "sound.xlsx": ("waiting", "pack.xlsx"),
        "typed.xlsx": ("waiting", "pack.xlsx"),
    }
    assert listed["comparisons"]["typed.xlsx"]["losses"] == ["1 formula became a value"]


def test_a_cell_past_the_cut_is_reached_and_the_keys_move_round_merged_cells(qtbot):
    def load(sheet, first):
        cells = tuple(SheetCell(y, 1, f"row {y}") for y in range(first, first + 100))
        merged = ((first + 11, 1, first + 12, 2),)
        return SheetView((Tab("Log"),), "Log", first, first + 99, 9000, cells, merged=merged)

    view = WorkbookView("log.xlsx", load)
    qtbot.addWidget(view)
    view.show()
    view.go_to("Log", (5000, 1))
    qtbot.waitUntil(lambda: view.grid.accessibleDescription() == "A5000 row 5000")

    for key, place in (("Down", (5001, 1)), ("Down", (5003, 1)), ("Up", (5001, 1))):
        qtbot.keyClick(view.grid, getattr(Qt.Key, f"Key_{key}"))
        assert view.grid.place == place
    assert "Rows 4,990 to 5,089 of 9,000." in [label.text() for label in view.findChildren(QLabel)]


def test_a_cell_keeps_its_place_between_before_and_after():
    chance = random.Random(2)
    for _ in range(50):
        deleted = sorted(chance.sample(range(1, 21), chance.randrange(6)))
        rows = [y for y in range(1, 21) if y not in deleted]
        for _ in range(chance.randrange(6)):
            rows.insert(chance.randrange(len(rows)), None)
        inserted = [y for y, old in enumerate(rows, 1) if old is None]
        marks = Marks("S", "S", inserted_rows=tuple(inserted), deleted_rows=tuple(deleted))
        for new, old in enumerate(rows, 1):
            if old:
                assert carrier(marks, to_before=True)((new, 1)) == (old, 1)
                assert carrier(marks, to_before=False)((old, 1)) == (new, 1)

import csv
from datetime import datetime

import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton

from desktop_agent_sandbox.protocol.tables import Column, Grid
from desktop_agent_ui.views.table import TableView
from desktop_agent_ui.views.table_model import GridModel
from desktop_agent_ui.views.table_text import delimited, formatter, save_table
from tests.ui.driver import shown_rows

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "{=1+1}"]


def grid_of(rows=None, **columns):
    kinds = {str: "text", int: "integer", float: "number"}
    heads = tuple(Column(name, kinds[type(values[0])]) for name, values in columns.items())
    cells = tuple(columns.values())
    return Grid(heads, cells, rows or len(cells[0]))


def show(qtbot, grid):
    qtbot.addWidget(table := TableView(grid, "Table"))
    table.resize(600, 340)
    table.show()
    return table


def press(table, name):
    next(b for b in table.findChildren(QPushButton) if b.accessibleName() == name).click()


def click_heading(qtbot, table, section):
    header = table.view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(section) + 30, 10)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_100_000_rows_scroll_sort_filter_and_copy(qtbot, monkeypatch):
    formatted, text = set(), GridModel.text
    monkeypatch.setattr(GridModel, "text", lambda self, y, x: formatted.add(y) or text(self, y, x))
    amounts = [n * 1.25 if n != 5 else None for n in range(100_000)]
    table = show(qtbot, grid_of(name=[f"item {n}" for n in range(100_000)], amount=amounts))

    table.view.scrollToBottom()
    table.grab()
    assert 99_995 in formatted
    assert len(formatted) < 100

    click_heading(qtbot, table, 1)
    click_heading(qtbot, table, 1)
    qtbot.waitUntil(lambda: shown_rows(table, 1) == [["item 99999", "124,998.75"]])
    assert table.view.model().index(99_999, 0).data() == "item 5"

    press(table, "Filter table")
    table.findChild(QLineEdit).setText("ITEM 9999")
    qtbot.waitUntil(lambda: table.findChild(QLabel).text() == "11 of 100,000 rows")
    press(table, "Copy table")
    qtbot.waitUntil(lambda: QGuiApplication.clipboard().text().startswith("name\tamount"))
    lines = QGuiApplication.clipboard().text().splitlines()
    assert (len(lines), lines[1]) == (12, "item 99999\t124998.75")


def test_a_table_that_was_cut_says_so(qtbot):
    table = show(qtbot, grid_of(rows=5_000, n=[1, 2]))
    assert table.findChild(QLabel).text() == "The first 2 of 5,000 rows"


def test_selected_cells_are_copied(qtbot):
    table = show(qtbot, grid_of(a=["=x", "y"], b=[1, 2]))
    table.view.selectRow(0)
    qtbot.keyClick(table.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: QGuiApplication.clipboard().text() == "'=x\t1")


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    grid = grid_of(**{"=head": [*FORMULAS, "-5", "Łódź"], "n": [-1] * 8})
    guarded = ["'=head", *(f"'{text}" for text in FORMULAS[:-1]), "{=1+1}", "-5", "Łódź"]

    assert [
        line.split("\t")[0] for line in delimited(grid, range(8), [0, 1], "\t").splitlines()
    ] == guarded
    save_table(tmp_path / "t.csv", grid, range(8))
    lines = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [line[0] for line in lines] == guarded
    assert lines[1][1] == "-1"
    save_table(tmp_path / "t.xlsx", grid, range(8))
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=head", *grid.cells[0]]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_saved_workbook_keeps_dates_and_every_digit(tmp_path):
    columns = (Column("day", "date"), Column("card", "integer"), Column("zip", "text"))
    save_table(
        tmp_path / "t.xlsx", Grid(columns, (["2025-03-01"], [12345678901234567], ["007"]), 1), [0]
    )
    saved = [cell.value for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]]
    assert saved == [datetime(2025, 3, 1), "12345678901234567", "007"]


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("revenue", [366088.47000001, 12.5], ["366,088.47", "12.50"]),
        ("year", [2024, 2025], ["2024", "2025"]),
        ("order_id", [1234567], ["1234567"]),
        ("p", [0.25, 0.00000031], ["0.2500", "3.1e-07"]),
        ("share", [1 / 3, None], ["0.3333", ""]),
        ("odd", [float("inf"), 1.5], ["inf", "1.50"]),
    ],
)
def test_numbers_are_shown_as_people_write_them(name, values, shown):
    assert list(map(formatter(Column(name, "number"), values), values)) == shown

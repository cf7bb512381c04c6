import csv
from datetime import datetime

import openpyxl
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit, QListWidget, QPushButton, QTableView

from desktop_agent.history.cell_text import formatter
from desktop_agent_sandbox.protocol.tables import Column, Grid
from desktop_agent_ui.views.table import TableView
from desktop_agent_ui.views.table_model import GridModel
from desktop_agent_ui.views.table_text import delimited, save_table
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


def footer(table):
    return " ".join(each.text() for each in table.findChildren(QLabel) if each.text())


def field(table, name):
    return next(each for each in table.findChildren(QLineEdit) if each.accessibleName() == name)


def click_cell(qtbot, view, row, section):
    place = view.visualRect(view.model().index(row, section)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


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
    field(table, "Filter rows").setText("ITEM 9999")
    qtbot.waitUntil(lambda: footer(table) == "11 of 100,000 rows")
    press(table, "Copy table")
    qtbot.waitUntil(lambda: QGuiApplication.clipboard().text().startswith("name\tamount"))
    lines = QGuiApplication.clipboard().text().splitlines()
    assert (len(lines), lines[1]) == (12, "item 99999\t124998.75")


def test_a_table_that_was_cut_says_so(qtbot):
    table = show(qtbot, grid_of(rows=5_000, n=[1, 2]))
    assert footer(table) == "The first 2 of 5,000 rows"
    press(table, "Copy table")
    notice = "The window holds the first 2 of its 5,000 rows."
    qtbot.waitUntil(lambda: any(notice in each.text() for each in table.findChildren(QLabel)))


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
        ("mean", [6004.219, 12.5], ["6,004.22", "12.50"]),
        ("Net", [747.3, 12.0], ["747.30", "12.00"]),
        ("Net sales", [6004, 12], ["6,004", "12"]),
        ("Unit price", [1.459, 1.5], ["1.459", "1.500"]),
        ("longitude", [122.4194], ["122.4194"]),
        ("Tax year", [2024], ["2024"]),
        ("year", [2024, 2025], ["2024", "2025"]),
        ("order_id", [1234567], ["1234567"]),
        ("p", [0.25, 0.00000031], ["0.2500", "3.1e-07"]),
        ("share", [1 / 3, None], ["0.3333", ""]),
        ("odd", [float("inf"), 1.5], ["inf", "1.50"]),
    ],
)
def test_numbers_are_shown_as_people_write_them(name, values, shown):
    assert list(map(formatter(Column(name, "number"), values), values)) == shown


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("vs budget", [-0.0472, 0.25], ["-4.7%", "25.0%"]),
        ("Share", [0.65584, 0.34416], ["65.6%", "34.4%"]),
        ("Share of total", [0.75, 0.25], ["75.0%", "25.0%"]),
        ("Change %", [-4.72, 25.0], ["-4.72", "25.00"]),
        ("Growth %", [0.5, 0.3], ["0.5", "0.3"]),
        ("Earnings per share", [0.9528, 1.25], ["0.9528", "1.2500"]),
    ],
)
def test_a_share_is_a_percentage_only_where_the_table_shows_it_to_be_one(
    qtbot, name, values, shown
):
    table = show(qtbot, grid_of(Actual=[952.8, 500.0], Budget=[1000, 400], **{name: values}))

    assert [row[2] for row in shown_rows(table)] == shown


def test_a_wide_table_is_squeezed_to_keep_its_last_column_in_view_or_says_that_it_goes_on(qtbot):
    amounts = {f"Net sales in {name}": [125_747.3] for name in ("Leeds", "York", "Bath")}
    table = show(qtbot, grid_of(Customer=["A very long name of a customer, " * 3], **amounts))
    qtbot.waitUntil(lambda: table.view.horizontalScrollBar().maximum() == 0)
    assert footer(table) == "1 row"

    table.setFixedWidth(300)
    qtbot.waitUntil(lambda: "scroll sideways" in footer(table))


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("Date", ["2025-03-01", "2025-04-01", None], ["1 Mar 2025", "1 Apr 2025", ""]),
        ("Month", ["2025-03-01", "2025-04-01"], ["Mar 2025", "Apr 2025"]),
        ("Month end", ["2025-03-31"], ["31 Mar 2025"]),
        (
            "At",
            ["2025-03-01 09:30:00", "2025-03-01 09:30:05+01:00"],
            ["1 Mar 2025 09:30", "1 Mar 2025 09:30:05+01:00"],
        ),
    ],
)
def test_dates_name_their_month(name, values, shown):
    assert list(map(formatter(Column(name, "date"), values), values)) == shown


def sales(qtbot):
    return show(
        qtbot, grid_of(Area=["North", "South", "East", "West"], Net=[0.1, 2000.0, 0.2, 1500.25])
    )


def test_a_chosen_cell_is_named_by_its_place_in_the_grid_whatever_the_sort_and_filter(qtbot):
    table, chosen, excerpts = sales(qtbot), [], []
    table.cell_chosen.connect(lambda *cell: chosen.append(cell))
    table.add_action("Ask", excerpts.append, "Ask")
    press(table, "Filter table")
    field(table, "Filter Net").setText("> 1000")
    click_heading(qtbot, table, 1)
    qtbot.waitUntil(lambda: shown_rows(table) == [["West", "1,500.25"], ["South", "2,000.00"]])

    press(table, "Ask")
    click_cell(qtbot, table.view, 0, 1)
    press(table, "Ask")

    assert chosen == [(3, 1)]
    assert [(list(e.rows), list(e.columns)) for e in excerpts] == [([3, 1], [0, 1]), ([3], [1])]


def test_a_filter_that_cannot_be_read_says_so_and_shows_no_rows(qtbot):
    press(table := sales(qtbot), "Filter table")
    field(table, "Filter Net").setText("> 1,5")
    qtbot.waitUntil(lambda: "Net: try > 1000" in footer(table))
    assert shown_rows(table) == []

    press(table, "Filter table")
    qtbot.waitUntil(lambda: footer(table) == "4 rows")


def test_values_are_ticked_from_a_list(qtbot):
    press(table := sales(qtbot), "Filter table")
    field(table, "Filter Area").actions()[0].trigger()
    values = table.findChild(QListWidget)
    for at in (0, 3):
        values.item(at).setCheckState(Qt.CheckState.Checked)
    values.window().close()

    qtbot.waitUntil(lambda: [row[0] for row in shown_rows(table)] == ["East", "West"])


def test_a_selection_has_its_sum_and_count_with_each_cell_once(qtbot):
    table = sales(qtbot)
    model, add = table.view.model(), QItemSelectionModel.SelectionFlag.Select
    for top, left, bottom in [(0, 0, 0), (2, 1, 2), (0, 1, 0)]:
        block = QItemSelection(model.index(top, left), model.index(bottom, 1))
        table.view.selectionModel().select(block, add)
    qtbot.waitUntil(lambda: footer(table) == "Sum 0.30 · Count 3")

    table.view.selectColumn(0)
    qtbot.waitUntil(lambda: footer(table) == "Count 4")


def test_the_first_column_stays_while_the_rest_scroll(qtbot):
    amounts = {f"Week {n}": [n + 0.5] * 40 for n in range(30)}
    table, chosen = show(qtbot, grid_of(Area=[f"Area {n}" for n in range(40)], **amounts)), []
    table.cell_chosen.connect(lambda *cell: chosen.append(cell))
    view = table.view
    view.scrollTo(view.model().index(39, 30))

    frozen = view.findChild(QTableView)
    assert view.columnViewportPosition(0) < 0
    assert (frozen.isVisible(), frozen.x(), frozen.rowAt(0)) == (True, 0, view.rowAt(0))
    click_cell(qtbot, frozen, 39, 0)
    assert chosen == [(39, 0)]
    view.scrollTo(cell := view.model().index(39, 5))
    assert view.visualRect(cell).left() >= frozen.width()


def test_a_table_fills_the_window_with_its_sort_and_filters(qtbot):
    press(table := sales(qtbot), "Filter table")
    field(table, "Filter Area").setText("th")
    click_heading(qtbot, table, 1)
    click_heading(qtbot, table, 1)
    press(table, "Fill window: table")

    large = table.findChild(QDialog).findChild(TableView)
    qtbot.waitUntil(lambda: [row[0] for row in shown_rows(large)] == ["South", "North"])
    large.view.setCurrentIndex(large.view.model().index(0, 1))
    with qtbot.waitSignal(table.cell_chosen) as chosen:
        qtbot.keyClick(large.view, Qt.Key.Key_Space)
    assert chosen.args == [1, 1]

"""The review of a workbook says where each change is, and what it did to results and charts."""

import shutil
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter

from desktop_agent_sandbox.protocol.review import CellChange, Copy
from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.review.copies import trace_copies

SALES = [["Jan", 10, 20], ["Feb", 30, 40], ["Mar", 50, 60]]


def pack(path, rows=SALES, top=2, total=None, chart=None, year=2020, sheets=("Sales",)):
    """A title, a table with totals from row `top` + 1, and perhaps a chart."""
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(year, 1, 1)})
        money = book.add_format({"num_format": "£#,##0"})
        sheet, *_ = map(book.add_worksheet, list(sheets))
        sheet.write("A1", "Sales by branch")
        sheet.write_row(top, 0, ["Month", "North", "South", "Total"])
        for y, row in enumerate(rows, top + 2):
            sheet.write_row(y - 1, 0, row)
            formula, result = total or (f"=SUM(B{y}:C{y})", sum(row[1:]))
            sheet.write_formula(y - 1, 3, formula, money, result)
        if chart is not None:
            drawn = book.add_chart({"type": chart.get("type", "column")})
            cells = chart.get("cells", f"$B${top + 2}:$B${top + 4}")
            drawn.add_series({"values": f"=Sales!{cells}", **chart.get("series", {})})
            drawn.set_title({"name": chart.get("title", "North")})
            sheet.insert_chart("G2", drawn)
    return str(path)


@pytest.fixture
def review(tmp_path):
    def review(before=None, **after):
        old = pack(tmp_path / "old.xlsx", **(before or {}))
        return compare_files(old, pack(tmp_path / "new.xlsx", **after))

    return review


def test_an_edit_has_its_label_and_heading_and_the_result_that_moved_is_apart(review):
    found = review(rows=[SALES[0], ["Feb", 30, 4000], SALES[2]])

    assert found.cells == (CellChange("Sales", "C5", "40", "4000", "Feb", "South"),)
    assert found.results == (CellChange("Sales", "D5", "£70", "£4,030", "Feb", "Total"),)
    assert found.marks[0].cells == (("edited", 5, 3), ("result", 5, 4))
    assert (found.brief, found.losses) == ("1 cell, 1 result moved", ())


def test_a_move_that_the_number_format_hides_is_shown_in_full(review):
    (moved,) = review(rows=[["Jan", 10.25, 20], *SALES[1:]]).results
    assert (moved.before, moved.after) == ("30", "30.25")


def test_a_long_formula_is_listed_whole(review):
    formula = "=" + "+".join(["B4"] * 400)
    change = review(total=(formula, 7)).cells[0]
    assert (change.after, change.result) == (formula, "£7")


def test_a_new_error_is_a_loss_and_an_old_one_is_not(review):
    failing = {"total": ("=B4/0", "#DIV/0!")}
    found = review(**failing)

    assert found.losses == ("3 formulas now give an error",)
    assert (found.broken[0].cell, found.broken[0].result) == ("D4", "#DIV/0!")
    assert "error" not in found.brief
    assert review(failing, **failing).same


@pytest.mark.parametrize(
    ("chart", "named"),
    [
        ({"title": "N"}, "Chart “N” on “Sales” was altered: its title, which was “North”."),
        ({"type": "pie"}, "Chart “North” on “Sales” was altered: its type."),
        ({"cells": "$C$4:$C$6"}, "Chart “North” on “Sales” was altered: the cells that it draws."),
        (
            {"series": {"fill": {"color": "red"}}},
            "Chart “North” on “Sales” was altered: its formatting.",
        ),
    ],
)
def test_an_altered_chart_is_named(review, chart, named):
    found = review({"chart": {}}, chart=chart)
    assert (found.layout, found.summary, found.losses) == ((named,), "1 chart altered", ())


def test_a_chart_that_follows_its_cells_is_not_named_and_one_that_stays_behind_is(review):
    followed = review({"chart": {}}, top=3, rows=[["Jan", 11, 20], *SALES[1:]], chart={})
    assert (followed.layout, followed.losses) == ((), ())

    stayed = review({"chart": {}}, top=3, chart={"cells": "$B$4:$B$6"})
    assert stayed.losses == ("1 chart was not adjusted, and now draws other cells",)
    assert "“North”" in stayed.layout[0]


def test_the_cells_that_an_array_formula_fills_are_results(tmp_path):
    for name, number in (("old", 2), ("new", 3)):
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", [1, number])
            sheet.write_array_formula("B1:B2", "{=A1:A2*2}", None, 2)
            sheet.write("B2", number * 2)
    found = compare_files(str(tmp_path / "old.xlsx"), str(tmp_path / "new.xlsx"))
    assert [cell.cell for cell in found.cells] == ["A2"]
    assert [(cell.cell, cell.after) for cell in found.results] == [("B2", "6")]


def edit(path, cell, value):
    book = openpyxl.load_workbook(path)
    book.active[cell] = value
    book.save(path)


def test_a_copy_is_traced_to_the_likest_workbook_of_its_family(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pack("sep.xlsx", [[month, 1, 2] for month, *_ in SALES])
    pack("oct.xlsx")
    pack("stranger.xlsx", year=2021)
    pack("fresh.xlsx", year=2022)
    edit(shutil.copy("oct.xlsx", "sound.xlsx"), "B4", 11)
    edit(shutil.copy("oct.xlsx", "typed.xlsx"), "D4", 30)
    (tmp_path / "damaged.xlsx").write_text("no workbook")

    new = ["sound.xlsx", "typed.xlsx", "fresh.xlsx"]
    assert trace_copies(new, ["stranger.xlsx", "damaged.xlsx"], ["sep.xlsx", "oct.xlsx"], {}) == [
        Copy("sound.xlsx", "oct.xlsx", ()),
        Copy("typed.xlsx", "oct.xlsx", ("1 formula became a value",)),
    ]


def test_a_workbook_that_was_renamed_or_rebuilt_is_traced_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheets = ("Sales", "Notes")
    pack("old.xlsx", chart={}, sheets=sheets)
    earlier = {"old.xlsx": (tmp_path / "old.xlsx").read_bytes()}
    (tmp_path / "old.xlsx").unlink()
    pack("rebuilt.xlsx", year=2022, sheets=sheets)

    assert trace_copies(["rebuilt.xlsx"], ["old.xlsx"], [], earlier) == [
        Copy("rebuilt.xlsx", "old.xlsx", ("1 chart",))
    ]

"""References follow inserted, deleted and moved cells, and tables grow."""

import io
import random
from pathlib import Path

import openpyxl

from desktop_agent_sandbox.kernel.saves import Saves
from desktop_agent_sandbox.workbook.editing.references import COLUMNS, ROWS, Rename, Shift
from desktop_agent_sandbox.workbook.features import count_features, lost_features
from desktop_agent_sandbox.workbook.package import Package
from tests.workbooks import AMOUNT, SALES, build, texts, values


def test_an_inserted_row_moves_everything_that_refers_to_the_cells(book, path, saved):
    sheet = book["Sales"]
    sheet.insert_rows(4)
    sheet["A4"], sheet["B4"], sheet["C4"] = "West", 4, 40
    assert book["Summary"]["A2"].value == "=Sales!C5"

    book = saved(book)
    sheet, summary = book.worksheets
    assert values(summary, "A1:A2") == ["=SUM(Sales!B2:B5)", "=Sales!C5"]
    assert summary["C1"].value.text == "=Sales!B2:B5*2"
    assert summary["A6"].hyperlink.location == "Sales!A5"
    assert values(sheet, "A4:D5") == ["West", 4, 40, AMOUNT, "East", 3, 30, AMOUNT]
    assert sheet["C4"].number_format == "0.00"
    assert sheet.tables["Sales"].ref == sheet.tables["Sales"].autoFilter.ref == "A1:D5"
    assert book.defined_names["Units"].value == "Sales!$B$2:$B$5"
    assert sheet.print_area == "'Sales'!$A$1:$D$5"
    assert texts(path, "xl/charts/chart1.xml", "f") == ["Sales!$A$2:$A$5", "Sales!$B$2:$B$5"]
    assert {str(each.sqref) for each in sheet.conditional_formatting} == {"A2:A5", "B2:B5"}
    [check] = sheet.data_validations.dataValidation
    assert (str(check.sqref), check.formula1) == ("B2:B5", "$G$10")
    assert texts(path, SALES, "sqref") == ["B2:B5", "F5"]
    assert "Sales!B5:D5" in texts(path, SALES, "f")
    assert (str(sheet.merged_cells), sheet.row_dimensions[5].height) == ("F8:G9", 33)
    assert (sheet["A5"].comment.text, sheet["A4"].comment) == ("Opened in May", None)
    assert texts(path, "xl/drawings/vmlDrawing1.vml", "Row") == ["4"]
    assert sheet["F12"].hyperlink.target == "https://example.com/"
    assert texts(path, "xl/drawings/drawing1.xml", "row")[::2] == ["6", "12"]


def test_deleted_rows_shrink_ranges_and_break_only_what_pointed_at_them(book, path, saved, saves):
    book["Sales"].delete_rows(4)
    book["Sales"].delete_rows(2)

    sheet, summary = saved(book, lost=["1 sparkline", "1 comment"]).worksheets
    assert values(summary, "A1:A2") == ["=SUM(Sales!B2:B2)", "=Sales!#REF!"]
    assert values(sheet, "A2:A3") == ["South", None]
    assert sheet.conditional_formatting["A2"][0].formula == ["$B2>1"]
    assert b"sparklineGroup" not in Package(path)[SALES]
    (reports := Saves()).hear(saves[-1])
    [report] = reports.take_reports()
    assert "The deleted cells had 1 sparkline, 1 comment." in report.changes
    assert "Summary!A2" in report.faults[0]
    assert "comment" not in report.faults[0]


def test_columns_inserted_into_a_table_or_deleted_from_it_change_its_columns(book, saved):
    sheet = book["Sales"]
    sheet.insert_cols(2)
    sheet["B1"], sheet["C1"] = "Manager", "Sold"
    book = saved(book)
    sheet = book["Sales"]
    assert sheet.tables["Sales"].column_names == ["Branch", "Manager", "Sold", "Price", "Amount"]
    assert sheet["E2"].value == AMOUNT.replace("Units", "Sold")
    assert sheet.column_dimensions["D"].width > 22

    sheet.delete_cols(4)
    sheet, summary = saved(book).worksheets
    assert sheet.tables["Sales"].column_names == ["Branch", "Manager", "Sold", "Amount"]
    assert values(summary, "A1:A3") == ["=SUM(Sales!C2:C4)", "=Sales!#REF!", "=SUM(#REF!)"]


def test_rows_above_a_table_and_a_column_before_it_move_its_frozen_pane_too(book, saved):
    book["Sales"].insert_rows(1, 2)
    book["Sales"].insert_cols(1)

    sheet = saved(book)["Sales"]
    assert (sheet.tables["Sales"].ref, sheet.freeze_panes) == ("B3:E6", "C4")


def test_a_branch_added_to_the_management_pack_is_in_its_totals(tmp_path, saves):
    pack = Path(__file__).parents[3] / "checks/workbooks/Management pack.xlsx"
    actuals, summary = (book := openpyxl.load_workbook(pack)).worksheets
    actuals.insert_cols(4)
    actuals["D3"], actuals["D4"] = "Central", 1000
    summary.insert_rows(6)
    summary["A6"] = "Central"
    book.save(path := tmp_path / "New pack.xlsx")

    actuals, summary = openpyxl.load_workbook(path).worksheets
    assert lost_features(count_features(pack), count_features(path)) == []
    assert (actuals["G4"].value, summary["B9"].value) == ("=SUM(B4:F4)", "=SUM(B4:B8)")
    assert summary["B7"].value == "=INDEX(Actuals!$B$16:$F$16,MATCH(A7,Actuals!$B$3:$F$3,0))"
    assert actuals["D4"].number_format == actuals["C4"].number_format != "General"
    assert [each.val.numRef.f[9] for each in actuals._charts[0].series] == list("BCEF")
    assert "a chart on Actuals (C4:C15)" in saves[-1].remarks[0]


def test_a_width_changes_one_column_of_a_run_and_a_new_column_takes_its_neighbour_s(book, saved):
    columns = book["Summary"].column_dimensions
    columns["A"].width, columns["C"].width = 5, 13
    assert columns["H"].width
    book["Summary"].insert_cols(2)

    columns = saved(book)["Summary"].column_dimensions
    assert [int(each.width) for each in columns.values()] == [5, 5, 30, 13, 30]


def test_a_moved_range_takes_its_references_along(book, saved):
    book["Sales"].move_range("F7:G10", rows=10, cols=1)
    book["Summary"].move_range("A1:A2", rows=10)

    sheet, summary = saved(book).worksheets
    assert (sheet["G17"].value, str(sheet.merged_cells)) == ("Merged", "G17:H18")
    assert sheet.data_validations.dataValidation[0].formula1 == "$H$19"
    assert (summary["A1"].value, summary["A12"].value) == (None, "=Sales!C4")


def test_rows_under_a_table_join_it_and_the_model_hears_what_did_not_grow(book, saved, saves):
    sheet = book["Sales"]
    sheet["A5"], sheet["B5"], sheet["C5"] = "West", 4, 40
    sheet["A6"], sheet["B6"] = "Total", "=SUM(B2:B5)"

    sheet = saved(book)["Sales"]
    assert sheet.tables["Sales"].ref == "A1:D5"
    assert (sheet["D5"].value, sheet["C5"].number_format) == (AMOUNT, "0.00")
    assert {str(each.sqref) for each in sheet.conditional_formatting} == {"A2:A5", "B2:B5"}
    [remark] = saves[-1].remarks
    for short in ("Summary!A1 (B2:B4)", "a chart on Summary (B2:B4)", "the name Units"):
        assert short in remark
    assert "West" not in remark


def test_a_row_appended_under_a_table_s_totals_goes_above_them(tmp_path):
    build(path := tmp_path / "totals.xlsx", totals=True)
    book = openpyxl.load_workbook(path)
    book["Sales"].delete_rows(6, 20)
    book["Sales"].append(["West", 4, "=B6*10"])
    book.save(path)

    sheet = openpyxl.load_workbook(path)["Sales"]
    assert values(sheet, "A5:D5") == ["West", 4, "=B5*10", AMOUNT]
    assert (sheet.tables["Sales"].ref, sheet["D6"].value[:9]) == ("A1:D6", "=SUBTOTAL")
    assert (sheet.tables["Sales"].autoFilter.ref, sheet["A7"].value) == ("A1:D5", None)


def test_a_table_can_be_emptied_and_filled_again(book, saved):
    sheet = book["Sales"]
    sheet.delete_rows(2, 3)
    for row in (2, 3):
        sheet.cell(row, 1, "West"), sheet.cell(row, 2, row)

    sheet = saved(book, lost=["1 sparkline", "1 comment"])["Sales"]
    assert sheet.tables["Sales"].ref == "A1:D3"
    assert values(sheet, "D2:D3") == [AMOUNT, AMOUNT]
    assert sheet["C3"].number_format == "0.00"


def test_a_renamed_sheet_is_renamed_wherever_it_is_used(book, path, saved):
    book["Sales"].title = "Ann's sales"
    book["Ann's sales"].insert_rows(1)

    assert saved(book)["Summary"]["A2"].value == "='Ann''s sales'!C5"
    assert "'Ann''s sales'!B5:D5" in texts(path, SALES, "f")
    assert texts(path, "xl/charts/chart1.xml", "f")[0] == "'Ann''s sales'!$A$3:$A$5"


def test_rows_deleted_one_by_one_end_as_if_each_had_been_saved(path):
    def after(saves_each):
        book = openpyxl.load_workbook(path)
        for number in (9, 4, -2, 6, -8):
            (book["Sales"].delete_rows if number > 0 else book["Sales"].insert_rows)(abs(number))
            if saves_each:
                book.save(file := io.BytesIO())
                book = openpyxl.load_workbook(file)
        book.save(file := io.BytesIO())
        sheets = openpyxl.load_workbook(file)
        return [[getattr(v, "text", v) for row in each.values for v in row] for each in sheets]

    assert after(saves_each=False) == after(saves_each=True)


def test_only_references_to_the_changed_sheet_move():
    before = "SUM(A2:$B$9,Data!3:4,C:C)+'Data'!A5+LOG10(A1)+Other!A5+[1]Data!A5+T[A5]+\"A5\"+A5x"
    after = "SUM(A2:$B$10,Data!4:5,C:C)+'Data'!A6+LOG10(A1)+Other!A5+[1]Data!A5+T[A5]+\"A5\"+A5x"

    assert Shift("data", ROWS, 3, 1).formula(before, "Data") == after
    assert Rename("A", "B c").formula("A!X+SUM(A:Z!C1)+AA!C1", "") == (
        "'B c'!X+SUM('B c:Z'!C1)+AA!C1"
    )


def test_a_range_still_holds_just_the_cells_that_it_held():
    chance = random.Random(1)
    for _ in range(500):
        first, last = sorted(chance.choices(range(1, 12), k=2))
        shift = Shift("S", chance.choice((ROWS, COLUMNS)), *chance.choices(range(1, 9), k=2))
        shift = Shift("S", shift.axis, shift.at, shift.count * chance.choice((1, -1)))
        line = list(range(1, 30))
        line[shift.at - 1 : shift.at - 1 - min(shift.count, 0)] = [0] * shift.count
        kept = [place for place, was in enumerate(line, 1) if first <= was <= last]

        assert shift.span(first, last) == ((kept[0], kept[-1]) if kept else None)

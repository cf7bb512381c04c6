import datetime
import io
import random
import re
from copy import copy
from importlib import import_module
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Border, Font, NamedStyle, Side
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.workbook.protection import WorkbookProtection
from openpyxl.worksheet.table import Table
from PIL import Image as Picture

from desktop_agent_sandbox.kernel.saves import Saves
from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.workbook import hooks, saving
from desktop_agent_sandbox.workbook.editing.edits import EditError
from desktop_agent_sandbox.workbook.editing.references import COLUMNS, ROWS, Rename, Shift
from desktop_agent_sandbox.workbook.editing.spelling import flaw, spelled, works_on_arrays
from desktop_agent_sandbox.workbook.features import count_features, lost_features
from desktop_agent_sandbox.workbook.package import Package, parse

SALES, SUMMARY = "xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"
AMOUNT = "=Sales[[#This Row],[Units]]*Sales[[#This Row],[Price]]"


@pytest.fixture(autouse=True)
def saves(monkeypatch):
    """The sandbox's hooks, for the length of one test."""
    monkeypatch.setattr(hooks, "setattr", monkeypatch.setattr, raising=False)
    monkeypatch.setattr("desktop_agent_sandbox.tables.listeners.listeners", heard := [])
    monkeypatch.setattr("desktop_agent_sandbox.tables.reading.listeners", heard)
    monkeypatch.setattr(saving, "listeners", [(saves := []).append])
    # Calculating has tests of its own, and takes longer than the edits.
    monkeypatch.setattr(saving, "has_formulas", lambda content: False, raising=False)
    for name, hook in hooks.HOOKS.items():
        hook(import_module(name))
    return saves


def png():
    Picture.new("RGB", (20, 20), "red").save(file := io.BytesIO(), "png")
    return file


def build(file, totals=False):
    with xlsxwriter.Workbook(file) as book:
        sales, summary = book.add_worksheet("Sales"), book.add_worksheet("Summary")
        bold, money = book.add_format({"bold": True}), book.add_format({"num_format": "0.00"})
        columns = [{"header": name} for name in ("Branch", "Units", "Price", "Amount")]
        columns[2]["format"] = money
        columns[3] |= {"formula": AMOUNT, "total_function": "sum" * totals}
        rows = [["North", 1, 10], ["South", 2, 20], ["East", 3, 30]]
        options = {"name": "Sales", "columns": columns, "data": rows, "total_row": totals}
        sales.add_table(0, 0, 3 + totals, 3, options)
        for row, (_, units, price) in enumerate(rows, 1):
            sales.write_formula(row, 3, AMOUNT, None, units * price)
        sales.set_column("C:C", 22)
        sales.set_row(3, 33)
        sales.freeze_panes(1, 1)
        sales.print_area("A1:D4")
        sales.conditional_format("B2:B4", {"type": "data_bar", "data_bar_2010": True})
        sales.conditional_format("A2:A4", {"type": "formula", "criteria": "=$B2>1", "format": bold})
        sales.data_validation("B2:B4", {"validate": "integer", "criteria": ">", "value": "=$G$9"})
        sales.add_sparkline("F4", {"range": "Sales!B4:D4"})
        sales.write_comment("A4", "Opened in May")
        sales.merge_range("F7:G8", "Merged", book.add_format({"border": 1}))
        sales.write_rich_string("F10", "Plain ", bold, "bold")
        sales.write_url("F11", "https://example.com/")
        sales.insert_textbox("J12", "Read me")
        sales.insert_image("J6", "logo.png", {"image_data": png()})
        summary.write_column("A1", ["=SUM(Sales!B2:B4)", "=Sales!C4", "=SUM(Sales[Price])"])
        summary.write_array_formula("C1:C3", "{=Sales!B2:B4*2}")
        summary.write_url("A6", "internal:Sales!A4")
        summary.print_area("A1:C6")
        summary.set_column("A:D", 30)
        chart = book.add_chart({"type": "column"})
        chart.add_series({"categories": "=Sales!$A$2:$A$4", "values": "=Sales!$B$2:$B$4"})
        chart.set_title({"name": "October"})
        summary.insert_chart("E2", chart)
        summary.insert_textbox("E20", "A note")
        book.define_name("Units", "=Sales!$B$2:$B$4")


@pytest.fixture
def path(tmp_path):
    build(file := io.BytesIO())
    (path := tmp_path / "pack.xlsx").write_bytes(file.getvalue())
    return path


@pytest.fixture
def book(path):
    return openpyxl.load_workbook(path)


@pytest.fixture
def saved(path):
    """Saves a workbook, checks what it lost, and loads it again."""
    before = count_features(path)

    def save(book=None, lost=()):
        if book:
            book.save(path)
        assert lost_features(before, count_features(path)) == list(lost)
        package = Package(path)
        for part in ZipFile(path).namelist():
            assert not part.endswith((".xml", ".rels", ".vml")) or len(parse(package[part])) >= 0
            inside = [link.target for link in package.links(part) if link.kind != "hyperlink"]
            assert all(target in package for target in inside)
        return openpyxl.load_workbook(path)

    return save


def texts(path, part, tag):
    return [each.text for each in parse(Package(path)[part]).iter(f"{{*}}{tag}")]


def values(sheet, cells):
    return [cell.value for row in sheet[cells] for cell in row]


def test_an_edit_of_one_cell_leaves_every_other_part_as_it_was(book, path, saved, saves):
    before = Package(path)
    book["Sales"]["B2"] = 5

    assert saved(book)["Sales"]["B2"].value == 5
    after = Package(path)
    for part in ZipFile(path).namelist():
        if re.search("drawing|chart|comments|table|media|Strings", part):
            assert after[part] == before[part]
    assert (saves[-1].origin.path, saves[-1].remarks) == (path, ())
    assert b"forceFullCalc" not in after["xl/workbook.xml"]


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
    pack = Path(__file__).parents[2] / "checks/workbooks/Management pack.xlsx"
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


def test_a_new_first_sheet_can_hold_a_table_a_chart_and_a_picture_and_be_saved_twice(book, saved):
    sheet = book.create_sheet("Cover", 0)
    for row in (["Month", 2026], ["May", 1], ["June", 2]):
        sheet.append(row)
    sheet.add_table(Table(displayName="Months", ref="A1:B3"))
    (chart := BarChart()).add_data(Reference(sheet, 2, 2, 2, 3))
    sheet.add_chart(chart, "D2")
    sheet.add_image(Image(png()), "D20")
    sheet["A2"].comment, sheet["A3"].hyperlink = Comment("Short", "Me"), "https://example.org/"
    saved(book)
    sheet.insert_rows(1)

    book = saved(book)
    sheet = book["Cover"]
    assert book.sheetnames == ["Cover", "Sales", "Summary"]
    assert [bool(each.sheet_view.tabSelected) for each in book] == [True, False, False]
    assert [each.print_area for each in book][1:] == ["'Sales'!$A$1:$D$4", "'Summary'!$A$1:$C$6"]
    assert sheet.tables["Months"].column_names == ["Month", "2026"]
    assert sheet._charts[0].series[0].val.numRef.f == "'Cover'!$B$3:$B$4"
    assert (len(sheet._images), sheet["A3"].comment.text) == (1, "Short")
    assert sheet["A4"].hyperlink.target == "https://example.org/"


def test_charts_can_be_changed_moved_added_and_removed_beside_shapes(book, path, saved):
    summary = book["Summary"]
    [chart] = summary._charts
    chart.title, chart.anchor = "November", "F4"
    chart.series[0].val.numRef.f = "Sales!$C$2:$C$4"
    chart.add_data(Reference(book["Sales"], 4, 2, 4, 4))
    (other := BarChart()).add_data(Reference(book["Sales"], 2, 2, 2, 4))
    summary.add_chart(other, "P2")

    book = saved(book)
    assert texts(path, "xl/charts/chart1.xml", "t") == ["November"]
    other, chart = book["Summary"]._charts
    assert [each.val.numRef.f for each in chart.series] == ["Sales!$C$2:$C$4", "'Sales'!$D$2:$D$4"]
    assert (chart.anchor._from.col, chart.anchor._from.row, chart.anchor.to.row) == (5, 3, 17)

    book["Summary"]._charts.clear()
    book["Sales"]._images.clear()
    saved(book, lost=["1 chart", "1 image"])


def test_comments_links_names_and_styles_can_be_changed(book, path, saved):
    sheet = book["Sales"]
    sheet["A2"].comment, sheet["A4"].comment = Comment("New", "Me"), Comment("Closed", "Me")
    sheet["F11"].hyperlink = "https://example.org/"
    sheet["A2"].style = NamedStyle("Loud", font=Font(size=20))
    sheet["A3"]._style = copy(sheet["C3"]._style)
    sheet["B3"].border = Border(top=Side("double"))
    sheet["F10"] = sheet["F10"].value.strip()
    sheet["F10"].number_format = "@"
    sheet.conditional_formatting.add("C2:C4", CellIsRule(">", ["15"], font=Font(b=True)))
    book.defined_names["Most"] = DefinedName("Most", attr_text="MAXIFS(Units,Units,1)")
    book.security = WorkbookProtection(lockStructure=True)

    book = saved(book)
    sheet = book["Sales"]
    assert [sheet[cell].comment.text for cell in ("A2", "A4")] == ["New", "Closed"]
    assert sorted(texts(path, "xl/drawings/vmlDrawing1.vml", "Row")) == ["1", "3"]
    assert sheet["F11"].hyperlink.target == "https://example.org/"
    assert b"example.com" not in Package(path)["xl/worksheets/_rels/sheet1.xml.rels"]
    assert (sheet["A2"].style, sheet["A2"].font.size) == ("Loud", 20)
    assert (sheet["A3"].number_format, sheet["B3"].border.top.style) == ("0.00", "double")
    assert book.defined_names["Most"].value == "_xlfn.MAXIFS(Units,Units,1)"
    assert book.security.lockStructure


def test_a_renamed_sheet_is_renamed_wherever_it_is_used(book, path, saved):
    book["Sales"].title = "Ann's sales"
    book["Ann's sales"].insert_rows(1)

    assert saved(book)["Summary"]["A2"].value == "='Ann''s sales'!C5"
    assert "'Ann''s sales'!B5:D5" in texts(path, SALES, "f")
    assert texts(path, "xl/charts/chart1.xml", "f")[0] == "'Ann''s sales'!$A$3:$A$5"


def test_a_sheet_that_others_use_can_be_made_again_but_not_just_deleted(book, path):
    before = path.read_bytes()
    book["Summary"]["A3"] = None
    del book["Sales"]

    with pytest.raises(EditError, match=r"'Sales' was deleted, but is still used by Summary!A1"):
        book.save(path)
    assert path.read_bytes() == before
    book.create_sheet("Sales")["C4"] = 7
    book.save(path)
    assert openpyxl.load_workbook(path)["Summary"]["A2"].value == "=Sales!C4"
    assert "xl/comments1.xml" not in Package(path)


def test_a_workbook_loaded_for_its_results_keeps_the_formulas_not_written(path, saved, saves):
    book = openpyxl.load_workbook(path, data_only=True)
    book["Sales"]["D2"] = book["Sales"]["D2"].value
    book["Sales"]["D3"].font = Font(b=True)
    book["Sales"].insert_rows(1)

    book = saved(book)
    assert values(book["Sales"], "D3:D4") == [10, AMOUNT]
    assert book["Summary"]["A2"].value == "=Sales!C5"
    assert "keep their formulas" in saves[-1].remarks[0]


def test_an_array_formula_can_be_styled_and_replaced_but_not_cut(book, path, saved):
    book["Summary"]["C2"].font = Font(b=True)
    book = saved(book)
    book["Summary"]["C2"] = 1
    with pytest.raises(EditError, match="filled by the array formula in C1"):
        book.save(path)
    with pytest.raises(EditError, match="Clear that cell first"):
        book["Summary"].delete_rows(1)
    book["Summary"]["C1"] = 5

    assert values(saved(book)["Summary"], "C1:C3") == [5, 1, None]


def test_a_frame_written_back_over_its_workbook_changes_only_what_differs(path, saved):
    frame = pd.read_excel(path, usecols="A:D", nrows=3)
    frame.loc[0, "Units"] = 9
    frame.loc[3] = ["West", 4, 40, 160]
    frame.to_excel(path, index=False)

    sheet = saved(lost=["1 hyperlink", "1 merged range"])["Sales"]
    assert values(sheet, "B2:D2") == [9, 10, AMOUNT]
    assert (sheet.tables["Sales"].ref, sheet["C2"].number_format) == ("A1:D5", "0.00")


def test_a_frame_from_read_table_can_be_added_to_its_workbook_as_a_sheet(path, saved):
    read_table(path, "Sales").head(2).to_excel(path, sheet_name="Top")

    assert saved().sheetnames == ["Sales", "Summary", "Top"]


def test_a_replaced_sheet_does_not_show_amounts_in_the_format_of_dates(tmp_path, saves):
    path = tmp_path / "log.xlsx"
    pd.DataFrame({"Day": [datetime.date(2026, 5, 1)], "Paid": [3]}).to_excel(path, index=False)
    with pd.ExcelWriter(path, mode="a", if_sheet_exists="replace") as writer:
        pd.DataFrame({"Paid": [45000]}).to_excel(writer, index=False)

    assert pd.read_excel(path).to_dict("list") == {"Paid": [45000]}
    assert "other headings" in saves[-1].remarks[0]


@pytest.mark.parametrize(
    "mode", [{}, {"engine": "openpyxl"}, {"mode": "a", "if_sheet_exists": "overlay"}]
)
def test_frames_written_back_through_a_writer_keep_the_rest_of_the_workbook(path, saved, mode):
    frames = pd.read_excel(path, sheet_name=None, header=None)
    frames["Sales"].iloc[1, 1] = 9
    with pd.ExcelWriter(path, **mode) as writer:
        frames["Sales"].iloc[:4, :4].to_excel(writer, sheet_name="Sales", header=False, index=False)
        pd.DataFrame([[7]]).to_excel(writer, sheet_name="Sales", startrow=20, header=False)

    sales, summary = saved(lost=[] if "mode" in mode else ["1 hyperlink", "1 merged range"])
    assert (sales["B2"].value, sales["B21"].value) == (9, 7)
    assert summary["A2"].value == "=Sales!C4"


def test_a_script_that_rewrites_its_own_workbook_does_not_pile_up_charts(tmp_path):
    pd.DataFrame({"Paid": [3]}).to_excel(path := tmp_path / "log.xlsx", index=False)
    for _ in range(2):
        saving._made.clear()
        log = pd.concat([pd.read_excel(path), pd.DataFrame({"Paid": [4]})])
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            log.to_excel(writer, index=False)
            sheet = writer.sheets["Sheet1"]
            (chart := BarChart()).add_data(Reference(sheet, 1, 2, 1, len(log) + 1))
            sheet.add_chart(chart, "D2")
            sheet.add_table(Table(displayName="Log", ref=f"A1:A{len(log) + 1}"))

    sheet = openpyxl.load_workbook(path).active
    assert [chart.series[0].val.numRef.f for chart in sheet._charts] == ["'Sheet1'!$A$2:$A$4"]
    assert [table.ref for table in sheet.tables.values()] == ["A1:A4"]


def test_text_that_is_altered_or_moved_keeps_the_formatting_within_it(book, path):
    sheet = book["Sales"]
    sheet["F14"], sheet["F10"] = sheet["F10"].value, "Simple BOLD"
    book.save(path)

    sheet = openpyxl.load_workbook(path, rich_text=True)["Sales"]
    for cell, texts in (("F14", ("Plain ", "bold")), ("F10", ("Simple ", "BOLD"))):
        plain, bold = sheet[cell].value
        assert (plain, bold.text, bold.font.b) == (*texts, True)


def test_a_formula_that_would_make_excel_refuse_the_file_is_not_saved(book, path):
    before, made = path.read_bytes(), xlsxwriter.Workbook(path)
    book.active["H1"] = "=SUM(B2;B3)"
    made.add_worksheet().write("H1", "=SUM(B2;B3)")

    for save in (lambda: book.save(path), made.close):
        with pytest.raises(ValueError, match=r"!H1: a file needs commas.*Nothing was saved"):
            save()
    assert path.read_bytes() == before


def test_only_malformed_formulas_have_a_flaw():
    flawed = ["SUM(A1", "A1)+(2", "A1+", "IF(A1='x',1)", 'A1&"x', "A1!=2", "A1==2", "SUM(*2)"]
    sound = ['"(;\'"&A1', "'Ann''s (1'!A1", "SUM({1;2})", "T[[#All],[a(]]", "'a b'!#REF!", "A1%"]
    sound += ["IF(A1>=-1,,+2)", "A1<>B1", "#DIV/0!=A1", "[1]Rates!A1", "SUM(E2#)", "A1=#N/A"]

    assert [each for each in flawed + sound if flaw(each)] == flawed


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


def test_an_earlier_output_that_was_not_read_is_made_afresh(path):
    pd.DataFrame({"Paid": [3]}).to_excel(path, sheet_name="Sales")

    assert openpyxl.load_workbook(path).sheetnames == ["Sales"]


def test_tags_with_a_prefix_shared_formulas_and_a_doubled_part_are_no_obstacle(tmp_path):
    plain = openpyxl.Workbook()
    plain.save(file := io.BytesIO())
    package = Package(file.getvalue())
    package[SALES] = (
        b'<x:worksheet xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        b'<x:sheetData><x:row><x:c><x:v>1</x:v></x:c><x:c r="B1">'
        b'<x:f t="shared" si="0" ref="B1:B2">A1*2'
        b'</x:f></x:c></x:row><x:row><x:c><x:v>2</x:v></x:c><x:c r="B2"><x:f t="shared" si="0"/>'
        b"</x:c></x:row></x:sheetData></x:worksheet>"
    )
    (path := tmp_path / "odd.xlsx").write_bytes(package.content())
    with ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(SALES, package[SALES])
    book = openpyxl.load_workbook(path)
    book.active.insert_rows(2)
    book.active["A2"] = 7
    book.save(path)

    sheet = openpyxl.load_workbook(path).active
    assert values(sheet, "A1:B3") == [1, "=A1*2", 7, None, 2, "=A3*2"]


STRICT = (
    rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006",
    rb"purl.oclc.org/ooxml/\1",
)
QUIRKS = [
    (b'<family val="2"/>', b'<family val="34"/>'),
    (b"</fills>", b"<fill/></fills>"),
    (b'<color theme="1"/>', b'<color rgb="0"/>'),
    (b"</sheets>", b'<sheet name="Module1" sheetId="9" state="veryHidden" r:id=""/></sheets>'),
    (b'name="Normal"', b'xxid="1"'),
    (b"<workbookView ", b'<workbookView WindowWidth="1" '),
]


@pytest.mark.parametrize("quirks", [QUIRKS, [STRICT]])
def test_a_workbook_as_other_programs_write_it_is_edited_and_compared(quirks, path, saved):
    with ZipFile(io.BytesIO(path.read_bytes())) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for quirk in quirks:
                part = re.sub(*quirk, part)
            new.writestr(name.replace("sharedStrings", "SharedStrings"), part)
    (before := path.with_name("before.xlsx")).write_bytes(path.read_bytes())
    book = openpyxl.load_workbook(path)
    book["Sales"]["B2"], book["Sales"]["B2"].font = 5, Font(i=True)

    sheet = saved(book)["Sales"]
    assert (values(sheet, "A2:B2"), sheet["B2"].font.i) == (["North", 5], True)
    found = compare_files(str(before), str(path))
    assert ([cell.cell for cell in found.cells], found.losses) == (["B2"], ())


def test_macros_stay_in_an_xlsm_and_are_said_to_be_left_out_of_an_xlsx(tmp_path, saves):
    (macros := tmp_path / "vbaProject.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook(path := tmp_path / "tool.xlsm") as made:
        made.add_vba_project(str(macros))
    book = openpyxl.load_workbook(path)
    book.active["A1"] = 1
    book.save(path)
    book.save(other := tmp_path / "tool.xlsx")

    assert Package(path)["xl/vbaProject.bin"] == b"macros"
    assert b"macroEnabled" not in Package(other)["[Content_Types].xml"]
    assert "macros were left out" in saves[-1].remarks[0]


@pytest.mark.parametrize("library", ["loaded", "openpyxl", "xlsxwriter"])
def test_new_functions_get_their_prefixes_and_arrays_spill(library, path):
    formulas = {"H1": "=XLOOKUP(1,B2:B4,C2:C4)", "I1": "=SORT(B2:B4)", "J1": "=SUM(B2:B4)"}
    if library == "xlsxwriter":
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet().write_row("H1", formulas.values())
    else:
        book = openpyxl.load_workbook(path) if library == "loaded" else openpyxl.Workbook()
        for cell, formula in formulas.items():
            book.active[cell] = formula
        book.save(path)

    lookup, spill, total = values(openpyxl.load_workbook(path).active, "H1:J1")
    assert getattr(lookup, "text", lookup) == "=_xlfn.XLOOKUP(1,B2:B4,C2:C4)"
    assert (spill.text, total) == ("=_xlfn._xlws.SORT(B2:B4)", "=SUM(B2:B4)")
    assert parse(Package(path)[SALES]).find(".//*[@r='I1']").get("cm") == "1"
    assert b'fDynamic="1"' in Package(path)["xl/metadata.xml"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ('ifs(A1,"IFS(",1,2)', '_xlfn.IFS(A1,"IFS(",1,2)'),
        ("LET(x, 2, y, x*A1, x+y)", "_xlfn.LET(_xlpm.x, 2, _xlpm.y, _xlpm.x*A1, _xlpm.x+_xlpm.y)"),
        ("MAP(A:A,LAMBDA(v,v*2))", "_xlfn.MAP(A:A,_xlfn.LAMBDA(_xlpm.v,_xlpm.v*2))"),
        ("SUM('My data'!E2#)", "SUM(_xlfn.ANCHORARRAY('My data'!E2))"),
        ("[@Units]*T[@[Unit price]]", "T[[#This Row],[Units]]*T[[#This Row],[Unit price]]"),
        ("_xlfn.FILTER(A:A,B:B)", "_xlfn._xlws.FILTER(A:A,B:B)"),
        ("[1]Rates!A1+[1]!Rate+'DAYS(x)'!A1", "[1]Rates!A1+[1]!Rate+'DAYS(x)'!A1"),
    ],
)
def test_formulas_are_stored_as_excel_stores_them(typed, stored):
    assert spelled(typed, "T") == spelled(stored, "T") == stored


def test_only_formulas_that_work_on_arrays_are_marked():
    marked = ["SUM(B2:B4*C2:C4)", "MAX(IF(A:A=1,B:B))", "B2:B4", "SUM(LEN(A1:A3))", "T[a]*2"]
    plain = ["SUM(B2:B4)*2", "SUMPRODUCT((A2:A4=1)*B2:B4)", "VLOOKUP(A1,B:C,2,0)", "T[@a]*2"]
    plain += ['COUNTIF(A:A,">"&B1)', "IF(A1,SUM(B:B),0)", "SUM(A1:INDEX(A:A,3))", '"A1:A2"&B1']

    assert [each for each in marked + plain if works_on_arrays(each)] == marked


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

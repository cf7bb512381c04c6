"""An edit keeps all that it did not touch."""

import io
import re
from copy import copy
from zipfile import ZipFile

import openpyxl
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

from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.workbook.editing.edits import EditError
from desktop_agent_sandbox.workbook.package import Package
from tests.workbooks import AMOUNT, SALES, png, texts, values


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


def test_text_that_is_altered_or_moved_keeps_the_formatting_within_it(book, path):
    sheet = book["Sales"]
    sheet["F14"], sheet["F10"] = sheet["F10"].value, "Simple BOLD"
    book.save(path)

    sheet = openpyxl.load_workbook(path, rich_text=True)["Sales"]
    for cell, parts in (("F14", ("Plain ", "bold")), ("F10", ("Simple ", "BOLD"))):
        plain, bold = sheet[cell].value
        assert (plain, bold.text, bold.font.b) == (*parts, True)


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

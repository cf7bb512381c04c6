"""A sheet is shown as a spreadsheet shows it, and the view says what it leaves out."""

import io
import random
from datetime import date
from zipfile import ZipFile

import msgspec
import openpyxl
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import Rule
from openpyxl.styles import PatternFill
from openpyxl.styles.differential import DifferentialStyle
from PIL import Image

from desktop_agent_sandbox.protocol.sheets import SheetView, Tab
from desktop_agent_sandbox.workbook.drawing import sheet_png
from desktop_agent_sandbox.workbook.view import sheet as viewing


def view(path, name=None, first=1):
    """As the host gets it, which holds it to the protocol's limits."""
    made = viewing.view_sheet(str(path), name, first)
    return msgspec.msgpack.decode(msgspec.msgpack.encode(made), type=SheetView)


def cells(shown):
    return {(cell.row, cell.column): cell for cell in shown.cells}


@pytest.fixture
def report(tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "logo.png")
    with xlsxwriter.Workbook(tmp_path / "report.xlsx") as book:
        hidden, sheet = book.add_worksheet("Workings"), book.add_worksheet("Q1 & 'Q2")
        sheet.activate()
        hidden.hide()
        heading = book.add_format({"bold": True, "bg_color": "#1F3864", "font_color": "white"})
        sheet.merge_range("A1:C1", "<b>Sales</b>", heading)
        sheet.write_column(
            "A2", [1234.5, -20, 7], book.add_format({"num_format": "£#,##0;[Red]-0"})
        )
        sheet.write_formula("B2", "=A2/10000", book.add_format({"num_format": "0.0%"}), 0.12345)
        sheet.write_datetime("C2", date(2026, 3, 4), book.add_format({"num_format": "d mmm yy"}))
        sheet.set_column("A:A", 20)
        sheet.set_row(3, options={"hidden": True})
        sheet.freeze_panes(1, 1)
        rule = {"type": "cell", "criteria": ">", "value": 1000}
        sheet.conditional_format(
            "A2:A4", rule | {"format": book.add_format({"bg_color": "#FF0000"})}
        )
        sheet.conditional_format("A2:A4", {"type": "icon_set", "icon_style": "3_arrows"})
        sheet.add_sparkline("D2", {"range": "A2:A4"})
        sheet.insert_textbox("A8", "A remark")
        sheet.insert_image("F8", tmp_path / "logo.png")
    return tmp_path / "report.xlsx"


def test_cells_have_their_formats_and_the_sheet_its_layout(report):
    shown = view(report)
    at = cells(shown)

    assert shown.tabs == (Tab("Workings", hidden=True), Tab("Q1 & 'Q2"))
    assert [(at[2, x].text, at[2, x].content) for x in (1, 2, 3)] == [
        ("£1,235", "1234.5"),
        ("12.3%", "=A2/10000"),
        ("4 Mar 26", "2026-03-04"),
    ]
    title, large, negative = (shown.looks[at[y, 1].look] for y in (1, 2, 3))
    assert (title.bold, title.fill, title.colour) == (True, 0x1F3864, 0xFFFFFF)
    assert (large.fill, negative.fill, negative.colour) == (0xFF0000, None, 0xFF0000)
    assert (shown.merged, shown.widths[1], shown.hidden_rows) == (((1, 1, 1, 3),), 145, {4})
    assert (shown.frozen_rows, shown.frozen_columns) == (1, 1)
    assert at[2, 4].spark.values[:2] == (1, 0)
    picture, box = sorted(shown.drawings, key=lambda each: each.text)
    assert (picture.column, picture.width, picture.height, box.text) == (6, 40, 20, "A remark")
    assert Image.open(io.BytesIO(picture.png)).getpixel((5, 5)) == (255, 0, 0, 255)
    assert shown.notes == ("Not shown: some conditional formats.",)


def test_a_rule_with_a_formula_colours_the_rows_that_it_holds_for(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "rules.xlsx") as book:
        sheet, red = book.add_worksheet(), book.add_format({"bg_color": "#FF0000"})
        for y, row in enumerate((["paid", 5], ["late", 9], ["late", 1], ["late", 7])):
            sheet.write_row(y, 0, row)
        for formula in ('=AND($A1="late",$B1>2)', "=ROW()=1", "=$B1<Limit"):
            sheet.conditional_format(
                "A1:B4", {"type": "formula", "criteria": formula, "format": red}
            )
    shown = view(tmp_path / "rules.xlsx")

    coloured = {at for at, cell in cells(shown).items() if shown.looks[cell.look].fill}
    assert coloured == {(y, x) for y in (1, 2, 4) for x in (1, 2)}
    assert shown.notes == ("Not shown: some conditional formats.",)


@pytest.mark.parametrize(("percent", "rows"), [(False, 10), (True, 2)])
def test_a_rule_for_the_top_ten_counts_cells_or_a_share_of_them(tmp_path, percent, rows):
    book, red = openpyxl.Workbook(), DifferentialStyle(fill=PatternFill(bgColor="FF0000"))
    for number in range(20):
        book.active.append([number])
    rule = Rule("top10", dxf=red, rank=10, percent=percent)
    book.active.conditional_formatting.add("A1:A20", rule)
    book.save(tmp_path / "top.xlsx")
    shown = view(tmp_path / "top.xlsx")

    assert sum(bool(shown.looks[cell.look].fill) for cell in shown.cells) == rows


def test_a_chart_draws_what_its_cells_hold_now(tmp_path):
    def blue_pixels(png):
        colours = Image.open(io.BytesIO(png)).convert("RGB").getcolors(2**24)
        return sum(count for count, colour in colours if colour == (0, 0, 255))

    drawn = []
    for second in (1, 9):
        book = openpyxl.Workbook()
        book.active.append([10, second])
        chart = BarChart(varyColors=False)
        chart.add_data(Reference(book.active, 1, 1, 2, 1), from_rows=True)
        chart.series[0].graphicalProperties.solidFill = "0000FF"
        chart.title = "Two"
        book.active.add_chart(chart, "D2")
        book.save(tmp_path / "chart.xlsx")
        (drawing,) = view(tmp_path / "chart.xlsx").drawings
        drawn.append(blue_pixels(drawing.png))

    assert drawing.name == "Two"
    assert drawn[1] / drawn[0] == pytest.approx(19 / 11, rel=0.05)
    assert blue_pixels(sheet_png(tmp_path / "chart.xlsx").png) > 1000


def test_the_picture_of_a_sheet_names_what_it_omits(report):
    picture = sheet_png(report, "Q1 & 'Q2")
    assert picture.omitted == (
        "conditional formats",
        "sparklines",
        "pictures",
        "text boxes and shapes",
    )
    with pytest.raises(ValueError, match="Workings"):
        sheet_png(report, "Q3")


def test_a_long_sheet_comes_in_parts_under_its_frozen_header(tmp_path, monkeypatch):
    monkeypatch.setattr(viewing, "MAX_CELLS", 100)
    book = openpyxl.Workbook()
    for number in range(1, 121):
        book.active.append([number, f"=A{number}*2"])
    book.active.freeze_panes = "A2"
    book.save(tmp_path / "long.xlsx")

    parts = [view(tmp_path / "long.xlsx")]
    while parts[-1].last < parts[-1].rows:
        parts.append(view(tmp_path / "long.xlsx", first=parts[-1].last + 1))

    assert [(part.first, part.rows) for part in parts] == [(1, 120), (51, 120), (100, 120)]
    assert all((1, 1) in cells(part) for part in parts)
    assert {cell.row for part in parts for cell in part.cells} == set(range(1, 121))
    assert cells(parts[1])[51, 2].kind == "unknown"
    assert parts[0].notes[0].startswith("50 formulas have no stored result")


def test_a_damaged_workbook_gives_a_view_or_a_message(report, tmp_path):
    chance = random.Random(1)
    with ZipFile(report) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for broken in parts:
        with ZipFile(tmp_path / "broken.xlsx", "w") as archive:
            for name, content in parts.items():
                cut = chance.randrange(len(content)) if name == broken else None
                archive.writestr(name, content[:cut])
        shown = view(tmp_path / "broken.xlsx")
        assert shown.error or cells(shown)[1, 1].text == "<b>Sales</b>"
    (tmp_path / "text.xlsx").write_text("a,b\n")
    assert "cannot be shown as a sheet" in view(tmp_path / "text.xlsx").error

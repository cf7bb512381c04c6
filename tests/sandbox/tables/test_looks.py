"""What a workbook or a web page says through its looks reaches the table, or a warning."""

import struct
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Alignment, Font

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.workbook.looks.xlsx import binary_looks

ORDERS = [["Order", "Amount"], ["A1", 100], ["A2", 250], ["A3", 40]]


@pytest.fixture
def styled(tmp_path, reads):
    """Saves rows as a workbook. Each keyword is a cell, with its number format or its styles."""

    def styled(rows, hidden=(), level=0, **cells):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for row in hidden:
            book.active.row_dimensions[row].hidden = True
            book.active.row_dimensions[row].outlineLevel = level
        for place, style in cells.items():
            name = {str: "number_format", Font: "font", Alignment: "alignment"}[type(style)]
            setattr(book.active[place], name, style)
        book.save(tmp_path / "styled.xlsx")
        return tmp_path / "styled.xlsx"

    return styled


def test_currencies_in_number_formats_get_a_column_and_a_warning(styled, warnings):
    path = styled(ORDERS, B2="#,##0.00 [$€-407]", B3="[$£-809]#,##0.00", B4='"$"#,##0.00')
    assert read_table(path)["Amount currency"].tolist() == ["€", "£", "$"]
    [warning] = warnings()
    assert (warning.columns, warning.settled_by) == (("Amount",), ("Amount currency",))


def test_one_currency_in_each_column_is_no_cause_for_a_note(styled, notes):
    rows = [["Item", "Home", "Away"], ["a", 1, 2], ["b", 3, 4]]
    path = styled(rows, B2="[$€-407]0", B3='0.00 "EUR"', C2='"$"0', C3="[$$-409]0.00")
    assert (read_table(path).shape, notes()) == ((2, 3), "")


@pytest.mark.parametrize(
    ("formats", "values"),
    [
        (['0.00" Dr"', '0.00" Cr"', '""0.00\\ \\D\\r'], [100, -250, 40]),
        (['0.00" Cr";0.00" Dr"'] * 3, [100, 250, 40]),
        (["00000", "00000\\-0000", "000\\-00\\-0000"], ["00100", "00000-0250", "000-00-0040"]),
        (["#,##0", "0.00", "0 000"], [100, 250, 40]),
    ],
)
def test_signs_and_leading_zeros_in_number_formats_are_kept(styled, formats, values):
    path = styled(ORDERS, **dict(zip(["B2", "B3", "B4"], formats, strict=True)))
    assert read_table(path)["Amount"].tolist() == values


@pytest.mark.parametrize(
    ("looks", "argument"),
    [({"hidden": [3]}, "keep_hidden"), ({"A3": Font(strike=True)}, "keep_struck")],
)
def test_a_hidden_or_struck_row_is_flagged_until_the_code_decides(
    styled, warnings, looks, argument
):
    path = styled(ORDERS, **looks)
    assert len(read_table(path)) == 3
    assert '250 of 390 in "Amount"' in warnings()[0].text
    for keep, total in ((True, 390), (False, 140)):
        assert (read_table(path, **{argument: keep})["Amount"].sum(), warnings()) == (total, [])


def test_the_total_of_a_filtered_list_is_left_out(styled):
    assert read_table(styled([*ORDERS, ["Total", 140]], hidden=[3]))["Amount"].sum() == 390


def test_a_folded_group_is_no_cause_for_a_warning(styled, warnings):
    assert (len(read_table(styled(ORDERS, hidden=[2, 3], level=1))), warnings()) == (3, [])


def test_indents_show_the_levels_of_a_pivot_table(styled):
    names = ["Row Labels", "North", "Oslo", "Ann", "Bob", "Bergen", "Cy", "South", "Rome", "Di"]
    rows = zip(names, ["Sales", 6, 3, 2, 1, 3, 3, 4, 4, 4], strict=True)
    levels = {f"A{row}": Alignment(indent=int(n)) for row, n in enumerate("012212012", 2)}
    assert read_table(styled(rows, **levels)).values.tolist() == [
        ["Ann", 2, "North", "Oslo"],
        ["Bob", 1, "North", "Oslo"],
        ["Cy", 3, "North", "Bergen"],
        ["Di", 4, "South", "Rome"],
    ]


def test_a_raised_mark_does_not_join_its_number(styled):
    marked = CellRichText("120", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    assert read_table(styled([*ORDERS, ["A4", marked]]))["Amount"].sum() == 510


@pytest.mark.parametrize("name", ["looks.ods", "looks.xls"])
def test_other_formats_of_workbook_read_alike(name, notes):
    """LibreOffice saved both from one workbook."""
    frame = read_table(Path(__file__).parent / name)
    assert frame.loc[0, ["Zip", "Time", "Cost currency"]].tolist() == [
        "02134-0002",
        "36:00:00",
        "€",
    ]
    assert (frame["Closing"].tolist(), frame["Fee"].sum()) == ([500, -900, 400], 125)
    for words in ("1 hidden row", "1 struck-out row", "1 cell with an error"):
        assert words in notes()


def test_a_binary_workbook_tells_its_errors_and_hidden_rows(tmp_path):
    def record(kind, data):
        return kind + bytes([len(data)]) + data

    link = '<Relationships><Relationship Id="r1" Target="s.bin"/></Relationships>'
    rows = [record(b"\0", struct.pack("<I7xB5x", row, flags)) for row, flags in ((0, 0), (4, 16))]
    with zipfile.ZipFile(tmp_path / "book.xlsb", "w") as archive:
        sheet = struct.pack("<8xI", 2) + "r1".encode("utf-16-le")
        archive.writestr("xl/workbook.bin", record(b"\x9c\x01", sheet))
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/s.bin", b"".join(rows) + record(b"\x03", bytes(9)))
        looks = binary_looks(archive, 0)
    assert (looks.errors, looks.hidden) == (1, {4})


def page(cell, style=""):
    rows = f"<tr><th>Plan<th>Price<sup>a</sup><tr><td>Basic<td>{cell}<tr><td>Plus<td>240"
    return f"<html><style>{style}</style><table>{rows}</table>"


@pytest.mark.parametrize(
    ("cell", "style", "price"),
    [
        ('<span style="display:none">120</span>120', "", 120),
        ("<span hidden>000120</span>120", "", 120),
        ('<span class="key">7</span>120', ".key { display: none }", 120),
        ('<span class="key">120</span>', "@media print { .key { display: none } }", 120),
        ("120<sup>1</sup>", "", 120),
        ('120<sup><a href="#n">[2]</a></sup>', "", 120),
        ('120<a href="#note">1</a>', "", 120),
        ('<a href="#row">120</a>', "", 120),
        ("<del>150</del>120", "", 120),
        ("120<small>1</small>", "", 120),
        ("<b>120</b><sub>2</sub>", "", 120),
        ("120<small>.50</small>", "", 120.5),
        ("<small>120</small>", "", 120),
        ("$19<small>99</small>", "", 19.99),
        ('<b>1,219</b><b class="price-cents">99</b>', "", 1219.99),
        ('120<span style="font-size:8px">1</span>', "", 120),
        ('<i style="font-size:9pt">1</i><i style="font-size:9pt">20</i>', "", 120),
        ("$19<sup>99</sup>", "", 19.99),
        ("<table><tr><td>120</table>", "", 120),
    ],
)
def test_a_web_page_is_read_as_it_is_shown(save, cell, style, price):
    assert read_table(save(page(cell, style), "a.html"))["Price"].tolist() == [price, 240]


def test_a_table_that_lays_out_the_page_is_passed_over(save):
    inner = "<table><tr><th>a<th>b<tr><td>x<td>1<tr><td>y<td>2</table>"
    outer = f"<table><tr><td>Logo<td>Menu<tr><td>Links<td>{inner}</td></tr></table>"
    assert read_table(save(outer, "a.html"))["b"].tolist() == [1, 2]


def test_two_numbers_on_two_lines_of_a_cell_are_not_one(save):
    assert read_table(save(page("120<br>350"), "a.html"))["Price"][0] == "120\n350"


def test_signs_and_brackets_in_cells_of_their_own_join_their_amounts(save):
    rows = """<tr><td>Line<td colspan=3>2024<td colspan=3>2023
        <tr><td>Products<td>$<td>1,200<td><td>$<td>1,100<td>
        <tr><td>Returns<td colspan=2>(120<td>)<td colspan=2>(90<td>)
        <tr><td>Other<td><td>5<td><td><td>7<td>"""
    table = read_table(save(f"<table>{rows}</table>", "a.html"))
    assert table.iloc[:, 1:].to_dict("list") == {"2024": [1200, -120, 5], "2023": [1100, -90, 7]}


def test_a_table_in_word_is_read_as_it_is_shown(tmp_path, warnings):
    table = (document := docx.Document()).add_table(4, 3)
    texts = ["Town", "Loans", "Visits", "Leeds", "40", "120", "York", "85", "7", "Bath", "15", "9"]
    for cell, text in zip((c for row in table.rows for c in row.cells), texts, strict=True):
        cell.paragraphs[0].add_run(text).font.strike = text in ("40", "Bath", "15")
    table.cell(1, 1).paragraphs[0].add_run("45")
    table.cell(1, 2).add_paragraph("350")
    document.save(tmp_path / "a.docx")

    frame = read_table(tmp_path / "a.docx")
    assert (frame["Loans"].tolist(), frame["Visits"][0]) == ([45, 85, 15], "120\n350")
    assert any("1 struck-out row" in note.text for note in warnings())

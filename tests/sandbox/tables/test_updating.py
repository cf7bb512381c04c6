"""`update_table` changes the cells that it is meant to, or nothing."""

import openpyxl
import pytest

from desktop_agent_sandbox.tables import TableError, read_table
from desktop_agent_sandbox.tables.updating import update_table


def test_a_text_file_keeps_its_title_encoding_marks_and_other_lines(tmp_path):
    file = tmp_path / "preise.csv"
    text = 'Preise für März\r\n\r\nWare;Preis\r\n"Öl";1,50 €\r\nKäse;4,00 €\r\nTee;2,25 €\r\n'
    file.write_bytes(text.encode("cp1252"))
    table = read_table(file)
    table.loc[table["Ware"] == "Käse", "Preis"] *= 1.1

    update_table(table, file)

    assert file.read_bytes() == text.replace("4,00", "4,40").encode("cp1252")


def test_a_workbook_is_changed_in_the_right_row_and_text_stays_text(tmp_path):
    file, book = tmp_path / "budget.xlsx", openpyxl.Workbook()
    for row in [("Budget",), (), ("Item", "Cost"), ("Power", 120), (), ("Rent", 900), ("Van", 7)]:
        book.active.append(row)
    book.save(file)
    table = read_table(file)
    table.loc[table["Item"] == "Rent", ["Item", "Cost"]] = ["=Lease", 950]

    update_table(table, file)

    sheet = openpyxl.load_workbook(file).active
    assert [cell.value for cell in sheet["B"]][3:] == [120, None, 950, 7]
    assert sheet["A6"].data_type == "s"
    content = file.read_bytes()
    for wrong in (table.head(1), table):
        with pytest.raises(TableError):
            update_table(wrong, file)
    assert file.read_bytes() == content


def test_a_new_column_goes_beside_the_table_and_overwrites_nothing(tmp_path):
    file = tmp_path / "stock.csv"
    file.write_bytes(b"Part;Day;Price\r\nNut;13.02.25;1,50\r\nBolt;14.02.25;2,25\r\n")
    update_table(read_table(file).assign(Gross=[3.0, 4.5]), file)
    assert file.read_bytes().split(b"\r\n")[:2] == [
        b"Part;Day;Price;Gross",
        b"Nut;13.02.25;1,50;3,00",
    ]

    file, book = tmp_path / "stock.xlsx", openpyxl.Workbook()
    for row in (("Part", "Price"), ("Nut", 1.5), ("Bolt", 2.25)):
        book.active.append(row)
    book.save(file)
    update_table(read_table(file).assign(Gross=[3.0, 4.5]), file)
    book = openpyxl.load_workbook(file)
    assert [cell.value for cell in book.active["C"]] == ["Gross", 3, 4.5]

    book.active["D9"] = "Ask Kim"
    book.save(file)
    with pytest.raises(TableError, match="in use"):
        update_table(read_table(file).assign(Net=1), file)


@pytest.mark.parametrize(
    "text",
    [
        'Part, Sold, Stock\nAxe, 1, 3\nPin, 2, 4\nNut, 5, "1,200"\nRod, 2, 9\n',
        "Part    Stock  Sold\nNut     1200   5\nBig bolt  2400   7\n",
    ],
)
def test_a_line_that_cannot_be_written_back_is_left_alone(save, text):
    file = save(text)
    with pytest.raises(TableError, match="nothing was changed"):
        update_table(read_table(file).replace("Nut", "Screw"), file)
    assert file.read_text() == text

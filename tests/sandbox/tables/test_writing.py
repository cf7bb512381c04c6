"""Saved tables open well in Excel, and text stays text."""

import openpyxl
import pandas as pd
import pytest

from desktop_agent_sandbox.tables import TableError, read_table, write_table

SALES = pd.DataFrame(
    {
        "Customer": ["=1+1", "A customer with a rather long name"],
        "Account": ["007", "010"],
        "Day": pd.to_datetime(["2025-01-31", None]),
        "Year": [2024, 2025],
        "Amount": [1234567.5, None],
        "Paid": [True, False],
    }
)


def test_a_workbook_is_tidy_and_reads_back_the_same(tmp_path):
    path = tmp_path / "new" / "out.xlsx"
    write_table(SALES, path)
    sheet = openpyxl.load_workbook(path).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")
    assert [cell.number_format for cell in sheet[2][2:5]] == ["yyyy-mm-dd", "0", "#,##0.00"]
    assert (sheet.freeze_panes, sheet["A1"].font.bold) == ("A2", True)
    assert sheet.column_dimensions["A"].width > len(SALES["Customer"][1])
    assert sheet.column_dimensions["E"].width > len("1,234,567.50")
    pd.testing.assert_frame_equal(read_table(path), SALES)


def test_an_index_is_kept_only_where_it_means_something(tmp_path):
    path = tmp_path / "out.xlsx"
    pivot = SALES.groupby("Year").agg({"Amount": ["sum", "max"]})
    write_table({"By year: 1/2": pivot, "Unpaid": SALES[~SALES["Paid"]]}, path)
    assert list(read_table(path, "By year- 1-2")) == ["Year", "Amount sum", "Amount max"]
    assert list(read_table(path, "Unpaid")) == list(SALES)


def test_values_that_excel_would_damage_are_written_as_text(tmp_path):
    write_table(pd.DataFrame({"id": [2**60 + 1], "x": [float("inf")]}), tmp_path / "out.xlsx")
    row = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in row] == [str(2**60 + 1), "inf"]


def test_csv_is_marked_as_utf8_and_holds_no_formula(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-1+2", "-5", "Thé"], "n": -1})
    write_table(frame, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_bytes().decode().split("\r\n")
    assert lines == ["\ufeff'=a,n", "'=1+1,-1", "'@x,-1", "'-1+2,-1", "-5,-1", "Thé,-1", ""]
    assert frame["=a"][0] == "=1+1"


def test_a_table_that_cannot_be_written_leaves_the_earlier_file(save):
    path = save(b"earlier", "out.xlsx")
    with pytest.raises(TableError, match=r"\.csv"):
        write_table(pd.DataFrame({"a": ["x" * 40_000]}), path)
    assert path.read_bytes() == b"earlier"


def test_text_comes_back_from_a_csv_file_as_it_was(tmp_path):
    texts = ["+44 20 7946 0958", "+1-555-0100", "=1+1", "'=1+1", "@ann", "- a remark", "'t Hooft"]
    frame = pd.DataFrame({"text": texts, "n": 1})
    write_table(frame, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "out.csv"), frame)
    # Excel runs no telephone number with spaces, so other programs get it unchanged too.
    assert pd.read_csv(tmp_path / "out.csv")["text"][0] == texts[0]

"""The files of statistics programs, and files that hold other files."""

import io
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pyreadstat
import pytest

from desktop_agent_sandbox.tables import TableError, read_table
from desktop_agent_sandbox.tables.formats import archives
from desktop_agent_sandbox.tables.jobs import inspect_files, preview_file, profile_files

SURVEY = pd.DataFrame(
    {
        "town": ["Bath", "", "York"],
        "people": [500, 700, 300],
        "mood": [1, 2, 1],
        "age": [34, 99, 51],
        "day": [date(2025, 3, day) for day in (1, 2, 3)],
    }
)
LABELS = {"mood": {1: "Glad", 2: "Sad"}, "age": {99: "Refused"}}


def zipped(files):
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_a_statistics_file_keeps_its_types(tmp_path, suffix):
    path = tmp_path / f"survey.{suffix}"
    getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")(SURVEY, path)

    table = read_table(path)

    assert table["people"].tolist() == [500, 700, 300]
    assert table["people"].dtype == "int64"
    assert table["town"].isna().tolist() == [False, True, False]
    assert table.loc[2, "day"] == pd.Timestamp("2025-03-03")
    assert profile_files([str(path)], 9)[0].tables[0].rows == 3
    path.write_bytes(path.read_bytes()[:300])
    assert "damaged or cut off" in inspect_files([str(path)])[0].error


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_replace_codes_and_a_code_among_numbers_is_a_warning(tmp_path, reads, suffix):
    path = tmp_path / f"survey.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(SURVEY, path, variable_value_labels=LABELS)

    assert read_table(path)["mood"].tolist() == ["Glad", "Sad", "Glad"]
    [warning] = [note for note in reads[-1].notes if note.warns]
    assert warning.columns == ("age",)
    assert "99 is Refused" in warning.text
    assert read_table(path, dtype={"mood": "number"})["mood"].tolist() == [1, 2, 1]


def test_a_code_that_spss_declares_missing_is_a_blank(tmp_path, reads):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, missing_ranges={"age": [99]})

    assert read_table(path)["age"].mean() == 42.5
    assert not any(note.warns for note in reads[-1].notes)


def test_statas_short_numbers_are_as_they_were_typed(tmp_path):
    frame = pd.DataFrame({"price": [12.4, None]}, dtype="float32")
    frame.to_stata(tmp_path / "prices.dta", write_index=False)

    assert read_table(tmp_path / "prices.dta").loc[0, "price"] == 12.4


def web_archive(pages, charset="us-ascii"):
    parts = (
        f"--B\r\nContent-Location: file:///C:/Book_files/{name}\r\n"
        "Content-Transfer-Encoding: quoted-printable\r\n"
        f'Content-Type: text/html; charset="{charset}"\r\n\r\n<html>{page}</html>\r\n'
        for name, page in pages.items()
    )
    head = 'MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n boundary="B"\r\n\r\n'
    return head + "".join(parts) + "--B--\r\n"


CRATES = (
    '<table border=3D"1"><tr><td>Depot</td><td>Crates</td></tr><tr><td>K=F6ln</td><td>14</td></tr>'
    "<tr><td>West</td><td>2=\r\n6</td></tr></table>"
)


def test_a_web_archive_named_xls_is_read(save, notes):
    table = read_table(save(web_archive({"a.htm": CRATES}, "windows-1252"), "stock.xls"))

    assert table.to_dict("list") == {"Depot": ["Köln", "West"], "Crates": [14, 26]}
    assert "read as web archive" in notes()


def test_a_web_archive_of_a_workbook_has_its_sheets(save):
    sheets = "".join(
        f'<x:ExcelWorksheet><x:Name>{name}</x:Name><x:WorksheetSource HRef=3D"Book_files/{page}"/>'
        for name, page in (("May", "1.htm"), ("June", "2.htm"))
    )
    tabs = "<table><tr><td>May</td><td>June</td></tr></table>"
    pages = {"Book.htm": sheets, "tabs.htm": tabs, "1.htm": CRATES, "2.htm": CRATES}

    [info] = inspect_files([str(save(web_archive(pages), "stock.xls"))])

    assert [(table.sheet, table.rows) for table in info.tables] == [("May", 2), ("June", 2)]


def test_the_data_files_in_a_zip_are_its_sheets(save, workbook):
    book = workbook(Plan=[["Team", "Budget"], ["A", 5]], Staff=[["Name", "Age"], ["B", 40]])
    files = {
        "README.txt": "Sales, by town\nand more, too",
        "__MACOSX/._sales.csv": b"\0\5\x16",
        "../../export/sales.csv": "Town;Sales\nBath;1.200,50\nYork;3,25\n",
        "plan.xlsx": book.read_bytes(),
    }
    path = save(zipped(files), "export.zip")

    assert read_table(path)["Sales"].sum() == 1203.75
    assert read_table(path, "plan.xlsx: Staff")["Age"].tolist() == [40]
    assert len(preview_file(str(path), 10).info.tables) == 3


def test_a_pattern_reads_the_files_in_a_zip_as_a_set(save):
    files = {
        "2025/sales 1.csv": "Day,Sales\n02/01/2025,1\n",
        "2025/Sales 2.csv": "Day,Sales\n13/02/2025,2\n",
        "staff.csv": "Name,Age\nB,40\n",
    }

    table = read_table(save(zipped(files), "export.zip"), "sales *").sort_values("Sales")

    assert table["Day"].dt.month.tolist() == [1, 2]
    assert table["Source file"].tolist() == list(files)[:2]


def test_a_file_in_a_zip_that_cannot_be_read_is_a_warning(save, reads):
    read_table(save(zipped({"a.csv": "Town,Sales\nBath,1\n", "b.xlsx": b"PK\3\4cut"}), "x.zip"))

    assert any(note.warns and "b.xlsx" in note.text for note in reads[-1].notes)


def test_a_zip_past_the_limit_or_with_no_data_is_refused(save, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 2**20)

    with pytest.raises(TableError, match="unpacks to 2 MB"):
        read_table(save(zipped({"a.csv": "0" * 2**21}), "large.zip"))
    with pytest.raises(TableError, match="no table in it"):
        read_table(save(zipped({"setup.exe": "MZ"}), "program.zip"))

"""What comes late in a large file is read as carefully as its first rows."""

import pytest

from desktop_agent_sandbox.tables import TableError
from desktop_agent_sandbox.tables.formats import delimited

ROWS = 210_000
HEADER = "id,day,city,amount\n"
BODY = "".join(f"{n + 1},2025-01-31,Oslo,1.5\n" for n in range(ROWS // 2))


@pytest.fixture
def read_with(read):
    return lambda late, end="": read(HEADER + BODY + late + BODY + end)


def test_a_clean_file_gets_its_types_and_no_note(read_with, notes):
    frame = read_with("")
    assert list(map(str, frame.dtypes)) == ["int64", "datetime64[us]", "str", "float64"]
    assert (len(frame), notes()) == (ROWS, "")


@pytest.mark.parametrize("identifier", ["007", "12345678901234567890", "1234567890123456"])
def test_a_late_identifier_keeps_every_digit(read_with, identifier):
    frame = read_with(f"{identifier},2025-01-31,Oslo,1.5\n")
    assert frame["id"][ROWS // 2] == identifier


def test_late_text_is_kept_and_noted(read_with, notes):
    frame = read_with("1,soon,Oslo ,pending\n")
    assert frame.loc[ROWS // 2].tolist() == [1, "soon", "Oslo", "pending"]
    assert '"pending" is not a number' in notes()
    assert '"city": spaces around the text removed' in notes()


def test_late_totals_and_a_repeated_header_are_left_out(read_with, notes):
    frame = read_with(f"Subtotal,,,{ROWS * 0.75}\n{HEADER}", f"Total,,,{ROWS * 1.5}\n")
    assert (len(frame), frame["amount"].sum(), frame["id"].dtype) == (ROWS, ROWS * 1.5, "int64")
    assert "2 total rows left out" in notes()


def test_a_late_byte_of_another_encoding_is_read(read):
    frame = read((HEADER + BODY + "1,2025-01-31,Köln,1.5\n").encode("cp1252"))
    assert frame["city"].iloc[-1] == "Köln"


def test_late_words_of_another_script_are_read(read):
    frame = read((HEADER + BODY + "1,2025-01-31,Новосибирск,1.5\n").encode("cp1251"))
    assert frame["city"].iloc[-1] == "Новосибирск"


@pytest.mark.parametrize("rows", [100_000, 250_000])
def test_subtotals_with_no_empty_cell_are_left_out_at_any_size(read, notes, rows):
    group = "North,2\n" * (rows // 4)
    frame = read("region,amount\n" + f"{group}Subtotal,{rows // 2}\n" * 2 + group * 2)
    assert (len(frame), frame["amount"].sum()) == (rows, rows * 2)
    assert "2 total rows left out" in notes()


def test_a_firm_with_total_in_its_name_stays_in_a_large_file(read_with, notes):
    frame = read_with("7,2025-01-31,Total Energies,1.5\n")
    assert (len(frame), notes()) == (ROWS + 1, "")


def test_too_many_columns_are_refused_before_any_is_loaded(read, monkeypatch):
    def wide(columns):
        return ",".join(f"c{n}" for n in range(columns)) + "\n" + ",".join("1" * columns) + "\n"

    assert read(wide(300)).shape == (1, 300)
    monkeypatch.delattr(delimited, "_gather")
    with pytest.raises(TableError, match="120,000 columns"):
        read(wide(120_000))

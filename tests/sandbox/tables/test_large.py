"""What comes late in a large file is read as carefully as its first rows."""

import pytest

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

"""What comes late in a large file is read as carefully as its first rows."""

import pandas as pd
import pytest

from desktop_agent_sandbox.tables import TableError, choosing, long_files
from desktop_agent_sandbox.tables.formats import delimited
from tests.sandbox.tables.places import places_of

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


@pytest.mark.parametrize(
    ("late", "is_clean"),
    [
        ("", True),
        ('7,2025-01-31,"Köln, O\'Hare",2', True),
        (",2025-01-31,Oslo,1.5", True),
        ("7,2025-01-31,,", True),
        *((f"7,2025-01-31,{city},1.5", False) for city in ("Oslo ", "NA", "'=1", "ditto")),
        *((f"7,2025-01-31,{city},1.5", False) for city in ("a\xa0b", '"a\nb"', "\u3000a")),
        *((f"{code},2025-01-31,Oslo,1.5", False) for code in ("07", "1.5")),
        *((f"7,2025-01-31,Oslo,{amount}", False) for amount in ("1.23457E+12", "1,2")),
        ("7,2025-01-31T23:00-08:00,Oslo,1.5", False),
        (",,Subtotal,3750", False),
        ("7,2025-01-31,Samtals,3750", False),
        ("\nid,day,city,amount", False),
    ],
)
def test_the_short_cut_for_clean_files_changes_nothing(read, reads, monkeypatch, late, is_clean):
    rows = BODY.splitlines(keepends=True)
    text = "".join([HEADER, *rows[:2500], late + "\n" * bool(late), *rows[:500]])
    usual, taken = read(text), []

    def clean_table(*arguments):
        taken.append(long_files.clean_table(*arguments))
        return taken[-1]

    monkeypatch.setattr(long_files, "_FROM_BYTES", 0)
    monkeypatch.setattr(long_files, "_PIECE_BYTES", 20_000)
    monkeypatch.setattr(choosing, "clean_table", clean_table)
    quick = read(text)
    pd.testing.assert_frame_equal(quick, usual)
    pd.testing.assert_frame_equal(places_of(quick), places_of(usual))
    assert (reads[0], taken[0] is not None) == (reads[1], is_clean)


def test_too_many_columns_are_refused_before_any_is_loaded(read, monkeypatch):
    def wide(columns):
        return ",".join(f"c{n}" for n in range(columns)) + "\n" + ",".join("1" * columns) + "\n"

    assert read(wide(300)).shape == (1, 300)
    monkeypatch.delattr(delimited, "_gather")
    with pytest.raises(TableError, match="120,000 columns"):
        read(wide(120_000))

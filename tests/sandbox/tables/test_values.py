"""Numbers and dates are read as they were meant, and nothing is damaged on the way."""

import pandas as pd
import pytest

from desktop_agent_sandbox.tables import TableError, read_table


def column(*cells, name="x"):
    return f"key,{name}\n" + "".join(f'k{n},"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.50", "7"], [1234.5, 7]),
        (["1.234,50", "1.000"], [1234.5, 1000]),
        (["1 234,5", "2\u202f000,25", "3\xa0000"], [1234.5, 2000.25, 3000]),
        (["1'234.50", "2’000"], [1234.5, 2000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$1,200.00", "($30.50)", "-$2", "$ -"], [1200, -30.5, -2, 0]),
        (["1250.-", "CHF 980.–", "CHF 12'000.—", "7.--", "-20.-"], [1250, 980, 12000, 7, -20]),
        (["₹500/-", "₹1,25,000/-"], [500, 125_000]),
        (["1.250,-", "7,--", "12,50-"], [1250, 7, -12.5]),
        (["3,50 €", "12,- €", "EUR 4"], [3.5, 12, 4]),
        (["120.5-", "−4", "+2"], [-120.5, -4, 2]),
        (["100.00 CR", "40.00"], [-100, 40]),
        (["15.17%", "7 %"], [0.1517, 0.07]),
        (["1.5E+03", "2e-2"], [1500, 0.02]),
        (["１２３", "４"], [123, 4]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["inf", "1,000.5"], [float("inf"), 1000.5]),
    ],
)
def test_numbers_in_each_spelling(read, cells, values):
    assert read(column(*cells))["x"].tolist() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "45678"],
        ["12345678901234567890", "12345678901234567891"],
        ["4111111111111111", "4111111111111112"],
        ["+441632960123", "+441632960456"],
        ["0x1F", "0x20"],
        ["NA", "DE"],
        ["None", "Mild"],
        ["$5", "€6"],
        ["5%", "12"],
        ["1.2.10", "1.3.11"],
        ["10²", "10³"],
        ["13/01/2025", "01/13/2025"],
        ["2025-02-30", "2025-02-01"],
        ["10", "11", "12", "TBC"],
    ],
)
def test_what_cannot_be_converted_without_loss_stays_as_written(read, cells):
    assert read(column(*cells))["x"].tolist() == cells


def test_codes_that_look_like_numbers_stay_as_written(read):
    assert read(column("1.10", "1.1", name="version"))["version"].tolist() == ["1.10", "1.1"]
    assert read(column("12E3", "500", name="Part code"))["Part code"].tolist() == ["12E3", "500"]


def test_one_leading_zero_late_in_a_large_file_keeps_the_column_as_text(read):
    rows = [f"{10_000 + n},Main Street {n},{n}.5\n" for n in range(150_000)]
    rows[140_001] = "02134,Elm Street ,1.5\n"
    frame = read("zip,street,x\n" + "".join(rows))
    assert frame.iloc[140_001].tolist() == ["02134", "Elm Street", 1.5]


def test_a_word_among_numbers_is_named_and_can_be_blanked(read, notes):
    text = column(*range(20), "TBC")
    read(text)
    assert '"TBC" is not a number' in notes()
    assert read(text, dtype={"x": float})["x"].sum() == 190
    assert '"TBC" read as blank in 1 cell' in notes()


def test_marks_for_a_missing_number_are_blank(read, notes):
    values = read(column("1", "n/a", "-", "#DIV/0!", "", "2"))["x"]
    assert (values.sum(), values.isna().sum()) == (3, 4)
    assert '"n/a"' in notes()


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-14", "14/03/2025", "3/14/2025", "14.03.25", "2025/3/14", "14-Mar-25"),
        *("March 14th, 2025", "Friday, 14 March 2025", "14. März 2025", "14 de marzo de 2025"),
        *("2025年3月14日", "14MAR2025", "3/14/2025 12:00 AM", "2025-03-14T00:00:00Z"),
        "2025-03-14T00:00:00+01:00",
    ],
)
def test_dates_in_each_spelling(read, cell):
    dates = read(column(cell, cell))["x"]
    assert dates.dtype == "datetime64[us]"
    assert dates[0] == pd.Timestamp("2025-03-14")


@pytest.mark.parametrize("cell", ["20250314", "45730"])
def test_a_number_is_a_date_only_under_that_name(read, cell):
    assert read(column(cell, cell, name="Date"))["Date"][0] == pd.Timestamp("2025-03-14")
    assert read(column(cell, cell))["x"][0] == int(cell)


def test_dates_that_could_be_either_way_say_so_and_can_be_overridden(read, notes):
    text = column("01/02/2025", "03/04/2025")
    assert read(text)["x"][0] == pd.Timestamp("2025-01-02")
    assert notes().startswith("ambiguous")
    assert "dayfirst=True" in notes()
    assert read(text, dayfirst=True)["x"][0] == pd.Timestamp("2025-02-01")
    assert notes() == ""


def test_another_column_settles_an_ambiguous_one(read, notes):
    frame = read("from;to;units;price\n01/02/2025;25/02/2025;1.200;3,5\n")
    assert frame.iloc[0].tolist()[::2] == [pd.Timestamp("2025-02-01"), 1200]
    assert "ambiguous" not in notes()


def test_a_number_that_could_be_either_way_says_so_and_can_be_overridden(read, notes):
    text = "item;units\na;1.200\nb;3.400\n"
    assert read(text)["units"].tolist() == [1.2, 3.4]
    assert 'could also be 1200; if so, set decimal=","' in notes()
    assert read(text, decimal=",")["units"].tolist() == [1200, 3400]
    assert read(text, thousands=".")["units"].tolist() == [1200, 3400]
    assert read(text.replace(".", ","), thousands=",")["units"].tolist() == [1200, 3400]


def test_a_clean_file_reads_as_in_pandas_with_no_notes(read, save, notes):
    text = ',n,x,word,flag,none\n0,1,1.0,"a, b",True,\n1,2,NA,c,False,\n2,3,3.0,,True,\n'
    pd.testing.assert_frame_equal(read(text), pd.read_csv(save(text)))
    assert notes() == ""


def test_text_that_looks_equal_is_equal(read):
    assert set(read(column("Thé vert", "The\u0301\xa0vert", " Thé vert "))["x"]) == {"Thé vert"}


def test_the_result_can_be_edited(read):
    frame = read("a,b,c\n1,x,2025-01-01\n2,y,2025-01-02\n")
    frame.loc[0] = [5, "z", pd.Timestamp("2020-01-01")]
    assert frame["a"].sum() == 7


def test_overrides_of_types_and_blanks(read):
    text = 'a,b\n"1,000",None\n-999,x\n'
    assert read(text, dtype=str)["a"].tolist() == ["1,000", "-999"]
    assert read(text, na_values=[-999, "None"]).isna().sum().tolist() == [1, 1]


@pytest.mark.parametrize("markers", [-999, ["-999"], [-999.0], {"x": -999}, {"x": ["-999"]}])
def test_a_number_that_means_a_blank_is_in_no_sum(read, tmp_path, markers):
    for cells in (["5", "-999", "7"], ["5.0", "-999.00", "7.0"], ["5,0", "-999,0", "7,0"]):
        assert read(column(*cells), na_values=markers)["x"].sum() == 12
    pd.DataFrame({"x": [5, -999, 7]}).to_parquet(file := tmp_path / "a.parquet")
    assert read_table(file, na_values=markers)["x"].sum() == 12


def test_blanks_by_column_leave_the_other_columns_alone(read):
    text = "a,b\n0,0\n1,2\n"
    assert read(text, na_values={"a": 0}).isna().sum().tolist() == [1, 0]
    with pytest.raises(TableError, match="no column 'c'"):
        read(text, na_values={"c": 0})


@pytest.mark.parametrize(
    ("cells", "wrong", "right"),
    [
        (["03/15/2025", "04/01/2025"], {"dayfirst": True}, {"dayfirst": False}),
        (["1.5", "1.250"], {"decimal": ","}, {"decimal": "."}),
    ],
)
def test_an_override_that_the_cells_contradict_is_a_warning(read, warnings, cells, wrong, right):
    read(column(*cells), **wrong)
    assert [note.columns for note in warnings()] == [("x",)]
    read(column(*cells), **right)
    assert not warnings()

"""Files that once gave a clean-looking wrong table, each beside a sound one of its kind."""

import datetime

import pytest

from desktop_agent_sandbox.tables import read_table


def column(name, cells, mark="\t"):
    return f"key{mark}{name}\n" + "".join(f"k{n}{mark}{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("mark", "\t;")
@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("Betrag", ["1.250 €", "980 €", "12.000 €"], [1250, 980, 12000]),
        ("Monto", ["$1.250", "$980", "$12.000"], [1250, 980, 12000]),
        ("Harga", ["Rp 15.500", "Rp 750"], [15500, 750]),
        ("Betrag (€)", ["1.250", "980", "12.000"], [1250, 980, 12000]),
        ("Сумма", ["1.250 руб.", "980 руб."], [1250, 980]),
        ("Balance as of date", ["30500", "45200"], [30500, 45200]),
        ("Gliederung", ["3.1", "3.10", "3.2"], ["3.1", "3.10", "3.2"]),
        ("Pos.", ["1,1", "1,10"], ["1,1", "1,10"]),
        ("Loans", ["120⁴", "85¹²", "40 1)", "15"], [120, 85, 40, 15]),
        ("Price", ["$1,250", "$980"], [1250, 980]),
        ("Price", ["$3.459", "$3.5"], [3.459, 3.5]),
        ("Sales to date", ["30500", "45200"], [30500, 45200]),
        ("Sales to closing date", ["30500", "45200"], [30500, 45200]),
        ("Paid_to_date", ["30500", "45200"], [30500, 45200]),
        ("Item no", ["1.1", "1.10", "1.2", "1.20"], ["1.1", "1.10", "1.2", "1.20"]),
        ("Punkt", [f"2.{n}" for n in range(1, 11)], [f"2.{n}" for n in range(1, 11)]),
        ("Price", ["1.1", "1.10", "2.5"], [1.1, 1.1, 2.5]),
        ("Loans", ["120¹", "85*", "40 [2]", "15"], [120, 85, 40, 15]),
        ("Stars", ["4*", "5*"], ["4*", "5*"]),
    ],
)
def test_numbers_and_codes_are_read_as_meant(read, warnings, mark, name, cells, values):
    assert (read(column(name, cells, mark))[name].tolist(), warnings()) == (values, [])


@pytest.mark.parametrize(
    ("name", "cells", "days"),
    [
        ("DOB", ["15/03/45", "20/07/38", "01/02/85"], ["1945-03-15", "1938-07-20", "1985-02-01"]),
        ("Geburtsdatum", ["16.07.47", "23.10.04"], ["1947-07-16", "2004-10-23"]),
        ("DOB", ["15/03/2045", "20/07/1985"], ["2045-03-15", "1985-07-20"]),
        ("Maturity", ["15/03/47", "20/07/55"], ["2047-03-15", "2055-07-20"]),
        ("Valid to date", ["45730", "45731"], ["2025-03-14", "2025-03-15"]),
        ("At", ["2025-01-31 21:10:00 -0800"], ["2025-01-31"]),
        ("At", ["Jan 31, 2025 11:10 PM PST", "2025-01-31+01:00"], ["2025-01-31"] * 2),
        ("At", ["Fri Jan 31 2025 23:10:00 GMT-0800 (Pacific Standard Time)"], ["2025-01-31"]),
        ("Bday", ["15/03/45"], ["1945-03-15"]),
        (
            "At",
            ["2025-03-01T00:00:00+01:00", "2025-04-01T00:00:00+02:00"],
            ["2025-03-01", "2025-04-01"],
        ),
    ],
)
def test_dates_keep_their_century_and_their_local_day(read, warnings, name, cells, days):
    assert read(column(name, cells))[name].dt.strftime("%F").tolist() == days
    assert warnings() == []


@pytest.mark.parametrize(
    ("cells", "argument"),
    [
        (["$1.250", "$12.500"], {"decimal": ","}),
        (["1.200", "13.450", "980"], {"decimal": ","}),
        (["01/02/2025", "03/04/2025"], {"dayfirst": True}),
        (["15/03/45", "20/07/85"], {"dtype": str}),
    ],
)
def test_a_guess_that_could_change_a_total_warns_until_it_is_settled(
    read, warnings, cells, argument
):
    read(column("x", cells))
    assert [note.columns for note in warnings()] == [("x",)]
    read(column("x", cells), **argument)
    assert warnings() == []


@pytest.mark.parametrize(("day", "flagged"), [(3, True), (14, False)])
def test_dates_that_excel_half_converted_are_flagged(workbook, warnings, day, flagged):
    days = [datetime.date(2025, 1, day), datetime.date(2025, 5, 3), "13/03/2025", "25/03/2025"]
    read_table(workbook(S=[["Date", "n"], *([each, 1] for each in days)]))
    assert bool(warnings()) == flagged


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("Date,Text,Amount", ["2000.00 CR", "800.00 DR"], [2000, -800]),
        ("Datum,Text,Amount", ['"2.000,00 H"', '"800,00 S"'], [2000, -800]),
        ("Date,Text,Amount", ["2000.00 Cr", "1200.00 Cr"], [2000, 1200]),
        ("Date,Text,Amount", ["CR 2000.00", "800.00 (Dr)"], [2000, -800]),
        ("Date,Text,Amount", ["2000.00 C", "800.00 D"], [2000, -800]),
        ("Date,Ledger,Amount", ["20.00 DR", "80.00 DR"], [20, 80]),
        ("Date,Card,Amount", ["20.00 CR", "80.00"], [20, -80]),
        ("Date,Invoice,Amount", ["20.00 CR", "80.00"], [-20, 80]),
        ("Date,Ledger,Amount", ["2000.00 CR", "800.00 DR"], [-2000, 800]),
    ],
)
def test_a_credit_is_positive_at_a_bank_and_negative_in_a_ledger(read, header, cells, values):
    rows = "".join(f"2025-01-0{n},text {n},{cell}\n" for n, cell in enumerate(cells, 1))
    assert read(f"{header}\n{rows}")["Amount"].tolist() == values


def test_a_sign_that_nothing_settles_is_a_warning(read, warnings):
    read("Text,Amount\nRent,800.00 DR\nFees,20.00 CR\n")
    assert [note.columns for note in warnings()] == [("Amount",)]


@pytest.mark.parametrize(
    ("name", "rows", "flagged"),
    [
        ("Type", "Debit,800 Credit,20", True),
        ("Type", "Debit,-800 Credit,20", False),
        ("Grade", "D,8 C,2", False),
    ],
)
def test_debits_and_credits_with_no_sign_are_a_warning(read, warnings, name, rows, flagged):
    read("\n".join([f"{name},Amount", *rows.split()]))
    assert [note.settled_by for note in warnings()] == [(name,)] * flagged


@pytest.mark.parametrize("top", ["1,2,3\nTown,Births,Deaths", "Town,Births,Deaths\n,1,2"])
def test_column_numbers_above_the_names_or_beside_no_label_are_left_out(read, top):
    assert read(f"{top}\nEly,410,380\nRye,395,402\n")["Births"].sum() == 805


@pytest.mark.parametrize("row", ["(1),(2),(3)", "1,2,3", "-1,-2,-3", "A,1,2", "[1],[2],[3]=[2]-9"])
def test_a_row_that_numbers_the_columns_is_left_out(read, row):
    frame = read(f"Year,Births,Deaths\n{row}\n2021,410,380\n2022,395,402\n2023,420,377\n")
    assert (list(frame.columns), frame["Births"].sum()) == (["Year", "Births", "Deaths"], 1225)


@pytest.mark.parametrize("rows", ["1,2,3\n4,5,6\n7,8,9", "A,1,2\nB,410,380\nC,5,402"])
def test_a_first_record_that_counts_up_stays(read, rows):
    assert len(read(f"a,b,c\n{rows}\n")) == 3


@pytest.mark.parametrize("padded", ["{}\t", "\t{}", '"\t{}"'])
def test_tabs_that_keep_excel_off_a_cell_separate_nothing(read, padded):
    rows = "".join(
        f"{padded.format(900 + n)},Tea,{n}.50,{padded.format(55 + n)}\n" for n in range(12)
    )
    assert read(f"Order export\n\nOrder,Item,Amount,Ref\n{rows}")["Amount"].sum() == 72


@pytest.mark.parametrize("before", [0, 12_000])
@pytest.mark.parametrize(
    ("mark", "rows", "titles"),
    [
        ("\t", '1|"Best buy|4\n2|Valve|5\n3|Hose 3"|6', ['"Best buy', "Valve", 'Hose 3"']),
        (",", '1|"Best buy|4\n3|Hose 3"|11', ['"Best buy', 'Hose 3"']),
        (",", '1|Acme|4\n2|"|5\n3|"|6', ["Acme"] * 3),
        (",", '1|"Elm Road, 4\nLeeds, York"|15', ["Elm Road, 4\nLeeds, York"]),
    ],
)
def test_lone_quotation_marks_swallow_no_row(read, before, mark, rows, titles):
    text = "id|title|qty\n" + "9|Plain tap|0\n" * before + rows + "\n"
    frame = read(text.replace("|", mark))
    assert (frame["title"].tolist()[before:], frame["qty"].sum()) == (titles, 15)


@pytest.mark.parametrize("row", ["Cy,Z,tbc", "Cy,Z,ask him", "Cy,X,Later"])
def test_a_word_for_an_amount_after_a_gap_starts_no_new_table(read, row):
    assert len(read(f"Name,Town,Amount\nAl,X,100\nBo,Y,200\n\n\n{row}\nDi,W,20\nEd,V,30\n")) == 5


@pytest.mark.parametrize(
    ("text", "doubts"),
    [
        ("Town,2025 A,1200 B,3000", 1),
        ('Town,2025 A,"1,200" B,"3,000"', 0),
        (",2025 A,1200 B,3000", 0),
    ],
)
def test_a_year_over_amounts_of_its_own_size_is_their_name(read, warnings, text, doubts):
    assert read(text.replace(" ", "\n"))["2025"].sum() == 4200
    assert len(warnings()) == doubts


def test_a_list_of_years_with_no_header_keeps_its_first_row(read):
    assert len(read("Ann,2019\nBob,1987\nCy,2003")) == 3


def test_parts_named_as_12e3_are_no_numbers(read):
    table = read("Part,Cells\n12E3,1.2E3\n140,1E5")
    assert table.to_dict("list") == {"Part": ["12E3", "140"], "Cells": [1200, 100_000]}

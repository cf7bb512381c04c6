"""Files as accountants and other locales save them."""

import pytest


@pytest.mark.parametrize("label", ["Yhteensä", "I alt", "Összesen", "Jumlah", "Nord Ergebnis"])
def test_totals_in_other_languages(read, label):
    assert read(f"a;b;c\nNord;1;10,5\nNord;2;20,5\n{label};3;31\n")["c"].tolist() == [10.5, 20.5]


def test_a_sum_carried_over_a_page_counts_once_and_an_opening_balance_stays(read):
    frame = read(
        "Datum;Text;Betrag\n;Übertrag;7,00\n13.01.2025;A;10,00\n14.01.2025;B;20,00\n"
        ";Übertrag;37,00\n;Übertrag;37,00\n15.01.2025;C;5,00\n;Summe;42,00\n"
    )
    assert frame["Betrag"].tolist() == [7, 10, 20, 5]


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["1.234,50 S", "200,00 H"], [1234.5, -200]), (["12:-", "45,50"], [12, 45.5])],
)
def test_amounts(read, cells, values):
    assert read("a;b\n" + "".join(f"x;{cell}\n" for cell in cells))["b"].tolist() == values


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Account", ["1000.10", "1000.1"]),
        ("Period", ["2025.01", "2025.10"]),
        ("Monat", ["10.2020", "11.2020"]),
    ],
)
def test_accounts_and_periods_keep_their_last_zero(read, name, cells):
    assert read(f"{name},n\n" + "".join(f"{cell},5\n" for cell in cells))[name].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ("1.200 13.450 980", 'set decimal="."'),
        ("1.200 13.450 980.000", None),
        ("1.201 13.45 980", None),
        ("4.00638E+12 5.01234E+12", "last digits are lost"),
        ("25/01/13 25/01/14 25/02/15", "two-digit years"),
        ("31/12/22 31/12/23 31/12/24", None),
    ],
)
def test_a_column_that_may_mean_something_else_is_noted(read, notes, cells, doubt):
    read("a\tb\n" + "".join(f"x\t{cell}\n" for cell in cells.split()))
    assert doubt in notes() if doubt else notes() == ""


def test_spaces_taken_off_text_are_noted(read, notes):
    assert read("name,n\nAnn ,1 \nBob,2\n")["name"].tolist() == ["Ann", "Bob"]
    assert notes() == 'conversion: "name": spaces around the text removed'


def test_points_beside_whole_numbers_mark_thousands_in_a_semicolon_file(read, notes):
    assert read("Ort;n\nA;1.200\nB;13.450\nC;980\n")["n"].tolist() == [1200, 13450, 980]
    assert "could also be 1.2" in notes()


@pytest.mark.parametrize("rule", ["-,-", "----,------", "===,==="])
def test_a_line_under_the_header_is_no_record(read, rule):
    assert read(f"a,b\n{rule}\nx,1\ny,2\n").to_dict("list") == {"a": ["x", "y"], "b": [1, 2]}


def test_a_balance_sheets_round_total_is_left_out(read, warnings):
    assert read("Line,Amount\nCash,1200\nStock,300\nPlant,500\nTotal assets,2000").shape == (3, 2)
    assert not warnings()


def test_an_opening_balance_with_no_amount_casts_doubt_only_on_the_balances(read, warnings):
    rows = "13/03/2025,Opening balance,,,1000\n14/03/2025,Fuel,50,,950\n15/03/2025,Pay,,550,1500"
    assert read(f"Date,Details,Debit,Credit,Balance\n{rows}\n,,50,550,")["Debit"].sum() == 50
    assert [note.columns for note in warnings()] == [("Balance",)]

"""A changed copy of the inputs has other amounts and the next period, in the same layout."""

import json
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from desktop_agent_sandbox.protocol.periods import Step, moved
from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.variation.inputs import vary_inputs

PLAIN = "Region,Amount\nNorth,10\n"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def vary(files, edited=()):
    for name, content in files.items():
        if content is not None:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return vary_inputs(list(files), list(files), edited, next_period=True)


@pytest.mark.parametrize(
    ("text", "later"),
    [
        ("sales 2025-12", "sales 2026-01"),
        ("202503_sales", "202504_sales"),
        ("2025/03/sales", "2025/04/sales"),
        ("SalesOct26", "SalesNov26"),
        ("DEC 2025", "JAN 2026"),
        ("Umsatz März", "Umsatz April"),
        ("31.01.2025", "28.02.2025"),
        ("02/28/2025 14:05", "03/31/2025 14:05"),
        ("3 Oct 2026", "3 Nov 2026"),
        ("Octopus costs may rise, says Marco", "Octopus costs may rise, says Marco"),
    ],
)
def test_the_next_month_is_written_as_the_last_one_was(text, later):
    assert moved(text, Step(1)) == later


@pytest.mark.parametrize(
    ("names", "new"),
    [
        (["s 2025-02.csv", "s 2025-03.csv"], "s 2025-04.csv"),
        (["Nov.csv", "Dec.csv", "Jan.csv"], "Feb.csv"),
        (["s_01.csv", "s_02.csv"], "s_03.csv"),
        (["2025/February/s.csv", "2025/March/s.csv"], "2025/April/s.csv"),
        (["Q3 2025.csv", "Q4 2025.csv"], "Q1 2026.csv"),
        (["2025-W08.csv", "2025-W09.csv"], "2025-W10.csv"),
        (["2025-03-03.csv", "2025-03-10.csv"], "2025-03-17.csv"),
        (["2025-01-31.csv", "2025-02-28.csv"], "2025-03-31.csv"),
        (["s 2024.csv", "s 2025.csv"], "s 2026.csv"),
    ],
)
def test_where_periods_accumulate_the_next_file_joins_them(names, new):
    variation = vary(dict.fromkeys(names, PLAIN))

    assert (variation.added, variation.replaced) == ({names[-1]: new}, {})
    assert [read_table(name).Amount[0] for name in (names[0], names[-1], new)] == [20, 30, 70]


def test_one_months_files_are_replaced_and_a_budget_keeps_its_months():
    budget = "Month,Amount\nSep,5\nOct,6\n"
    variation = vary({"N Oct.csv": PLAIN, "S Oct.csv": PLAIN, "budget.csv": budget})

    assert sorted(map(str, Path().iterdir())) == ["N Nov.csv", "S Nov.csv", "budget.csv"]
    assert str(variation.timeline.next) == "November"
    assert read_table("budget.csv").Month.tolist() == ["Sep", "Oct"]


@pytest.mark.parametrize("names", [["store 01.csv", "store 02.csv"], ["a1.csv", "a2.csv"]])
def test_numbered_files_are_no_periods(names):
    assert vary(dict.fromkeys(names, PLAIN)).timeline is None


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'Sales, March 2025\r\n\r\nID,Date,Net\r\n007,03/14/2025,"1,200.50"\r\n'
            '008,03/02/2025,(4.00)\r\nTotal,,"1,196.50"',
            'Sales, April 2025\r\n\r\nID,Date,Net\r\n007,04/14/2025,"8,403.50"\r\n'
            '008,04/02/2025,(28.00)\r\nTotal,,"8,375.50"',
            "utf-8-sig",
        ),
        (
            "Datum;Ort;Betrag\n01.05.2025;München;1.200,10 €\n13.05.2025;Köln;2,00 €\n",
            "Datum;Ort;Betrag\n01.06.2025;München;8.400,70 €\n13.06.2025;Köln;14,00 €\n",
            "cp1252",
        ),
        (
            "Year\tMonth\tQty\tPrice\tNet\n2025\t12\t2\t1.5\t3.0\n",
            "Year\tMonth\tQty\tPrice\tNet\n2026\t1\t14\t1.5\t21.0\n",
            "utf-16",
        ),
        ("Region,Jan,Feb\nNorth,1,2\n", "Region,Feb,Mar\nNorth,7,14\n", "utf-8"),
        ("Period,Account,Net\n202503,4000,1\n", "Period,Account,Net\n202504,4000,7\n", "utf-8"),
    ],
)
def test_text_keeps_its_layout_its_codes_and_true_totals(before, after, encoding):
    vary({"export.csv": before.encode(encoding)})

    assert Path("export.csv").read_bytes() == after.encode(encoding)


def test_a_workbook_keeps_its_formulas_with_true_results():
    with xlsxwriter.Workbook("s 2025-03.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet("March")
        sheet.write_row("B2", ["Date", "Net"])
        sheet.write_row("B3", [datetime(2025, 3, 31), 1.1])
        sheet.write_row("B4", [datetime(2025, 3, 2), 2])
        sheet.write("B5", "Total")
        sheet.write_formula("C5", "=SUM(C3:C4)", None, 3.1)

    vary({"s 2025-03.xlsx": None})

    table = pd.read_excel("s 2025-04.xlsx", "April", header=1, engine="openpyxl")
    assert table.Net.tolist() == [7.7, 14, 21.7]
    assert table.Date[0] == datetime(2025, 4, 30)


def test_parquet_json_and_sqlite_change_too():
    pd.DataFrame({"Day": [date(2025, 3, 2)], "Net": [2]}).to_parquet("a.parquet")
    with closing(sqlite3.connect("c.db")) as database:
        database.executescript("create table t(Day, Net); insert into t values ('2025-03-02', 2)")
    nested = {"rows": [{"id": 5, "day": "2025-03-02T10:00:00", "net": 2}], "done": True}

    vary({"a.parquet": None, "b.json": json.dumps(nested), "c.db": None})

    assert pd.read_parquet("a.parquet").values.tolist() == [[date(2025, 4, 2), 14]]
    assert read_table("c.db").values.tolist() == [[pd.Timestamp("2025-04-02"), 14]]
    nested["rows"] = [{"id": 5, "day": "2025-04-02T10:00:00", "net": 14}]
    assert json.loads(Path("b.json").read_text()) == nested


def test_what_cannot_be_changed_is_named():
    variation = vary({"a.png": b"\x89PNG\r\n", "broken.xlsx": b"PK\x03\x04", "c.csv": PLAIN})

    assert (variation.unchangeable, variation.other_amounts) == (
        ("a.png", "broken.xlsx"),
        ("c.csv",),
    )

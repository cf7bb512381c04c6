"""A random table, saved in random untidy ways, reads back as it was."""

import csv
import datetime

import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent_sandbox.tables import read_table

WORDS = [
    "North",
    "Crème brûlée",
    "Müller, Hans",
    'The "Oak"',
    "Total Energies",
    "NA",
    "None",
    "a;b",
]
VALUES = {
    "Name": st.sampled_from(WORDS),
    "Account": st.integers(0, 9999).map("{:06}".format),
    "Serial": st.integers(10**19, 10**20).map(str),
    "Units": st.integers(-500, 900),
    "Amount": st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
    "Day": st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)),
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
TITLES = [
    [],
    [["Sales report"]],
    [["Report"], ["Made by Finance"], []],
    [["Printed:", "today"], []],
]
FOOTERS = [[], [["Source: our books"]], [[], ["Figures are provisional"], ["* before tax"]]]


@st.composite
def tables(draw):
    extra = draw(st.lists(st.sampled_from(list(VALUES)[1:]), unique=True))
    names = ["Name", *draw(st.permutations(sorted({"Amount", *extra})))]
    records = draw(st.lists(st.tuples(*map(VALUES.get, names)), min_size=3, max_size=12))
    table = {
        name: list(column) for name, column in zip(names, zip(*records, strict=True), strict=True)
    }
    # One value in each column settles what would otherwise be truly ambiguous.
    table["Amount"][0] = 1234.56
    if "Day" in table:
        table["Day"][0] = datetime.date(2025, 3, 14)
    return table


@st.composite
def spellings(draw):
    thousands, point = draw(
        st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("'", ".")])
    )
    money = draw(st.sampled_from(["{}", "${}", "{} €"]))
    negative = draw(st.sampled_from(["-{}", "({})", "{}-"]))
    dates = draw(st.sampled_from(DATES))

    def spell(value):
        if isinstance(value, float):
            digits = f"{abs(value):,.2f}".translate({ord(","): thousands, ord("."): point})
            return (negative if value < 0 else "{}").format(money.format(digits))
        return value.strftime(dates) if isinstance(value, datetime.date) else value

    return spell


def untidy_rows(draw, table):
    header, rows = list(table), [list(row) for row in zip(*table.values(), strict=True)]
    if draw(st.booleans()):
        rows.insert(draw(st.integers(1, len(rows) - 1)), draw(st.sampled_from([[], header])))
    if draw(st.booleans()) and (total := round(sum(table["Amount"]), 2)):
        label = draw(st.sampled_from(["Total", "Grand total", "Summe:"]))
        rows.append([{"Name": label, "Amount": total}.get(name) for name in header])
    rows = [header, *rows]
    if draw(st.booleans()):
        at = draw(st.integers(1, len(header)))
        rows = [[*row[:at], None, *row[at:]] for row in rows]
    rows = draw(st.sampled_from(TITLES)) + rows + draw(st.sampled_from(FOOTERS))
    indent = [None] * draw(st.integers(0, 1))
    return [indent + row for row in rows]


def save_as_text(draw, rows, path):
    spell = draw(spellings())
    width = draw(st.sampled_from([0, max(map(len, rows))]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(
            file,
            delimiter=draw(st.sampled_from(",;\t|")),
            lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
            quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        ).writerows([*map(spell, row), *[None] * (width - len(row))] for row in rows)


def save_as_workbook(draw, rows, path):
    spell = draw(st.one_of(spellings(), st.just(lambda value: value)))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([spell(value) for value in row])
    book.save(path)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(table=tables(), data=st.data())
def test_an_untidy_file_gives_the_table_that_was_saved(tmp_path_factory, table, data):
    rows = untidy_rows(data.draw, table)
    name, save = data.draw(st.sampled_from([("t.csv", save_as_text), ("t.xlsx", save_as_workbook)]))
    path = tmp_path_factory.getbasetemp() / name
    save(data.draw, rows, path)
    expected = pd.DataFrame(table)
    if "Day" in table:
        expected["Day"] = expected["Day"].astype("datetime64[us]")
    pd.testing.assert_frame_equal(read_table(path), expected, check_exact=True)

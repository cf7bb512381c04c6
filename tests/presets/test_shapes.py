"""Drift and differences, on tables that are described and not read."""

import matplotlib.figure
import openpyxl
import pytest

from desktop_agent.folder import Entry
from desktop_agent.presets.differences import differences
from desktop_agent.presets.drift import Drift
from desktop_agent.presets.inputs import record_inputs
from desktop_agent.presets.last_run import ResultTable
from desktop_agent.presets.own_outputs import is_in_the_way
from desktop_agent_sandbox.protocol.tables import (
    Column,
    FileInfo,
    Grid,
    Read,
    ReadColumn,
    TableInfo,
)
from desktop_agent_sandbox.replay import same_content


def read(path, sheet=None, rows=10, total=100.0, **kinds):
    columns = (
        ReadColumn(n, kind, total if kind == "number" else None) for n, kind in kinds.items()
    )
    return Read(path, sheet, rows, columns=tuple(columns))


def looks(reads):
    def table(read):
        columns = tuple(Column(c.name, c.kind, ("x",) * (c.kind != "empty")) for c in read.columns)
        return TableInfo(read.sheet, read.rows, columns)

    paths = {read.path for read in reads}
    return {p: FileInfo(p, tables=tuple(table(r) for r in reads if r.path == p)) for p in paths}


def fault(then, now, code="", unread=()):
    present = [each.path for each in (*then, *unread)]
    inputs = record_inputs(then, looks(then), present, code, has_parameters=False)
    files = [Entry(each.path, 1, 1) for each in (*now, *unread)]
    drift = Drift(inputs, code, files, lambda paths, seconds: looks([*now, *unread]))
    return drift.before(1) or drift.in_reads(now) or drift.after(finished=True)


def test_what_is_not_drift():
    january = read("Jan 2025.csv", Cost="number", Note="empty")
    assert not fault(
        [january], [read("March 2026.xlsx", "S", Note="text", Cost="number", X="date")]
    )
    assert not fault([january], [read("any name.csv", Cost="empty", Note="number")])
    assert not fault([january], [january], unread=[read("Jan 2019.csv", Other="text")])
    assert not fault([january], [january], "'Jan 2025.csv'", [read("Feb 2025.csv", Other="text")])
    regions = [read("north.csv", Cost="number"), read("south.csv", Cost="number")]
    assert not fault(regions, regions[:1])
    assert not fault([Read("a.csv"), Read("b.jpg")], [Read("c.png")], "hashlib")


def test_a_look_that_ran_out_of_time_before_the_right_sheet_is_not_drift():
    cover, data = read("1.xlsx", "Cover", Note="text"), read("1.xlsx", "Data", Cost="number")
    inputs = record_inputs([data], looks([cover, data]), ["1.xlsx"], "", has_parameters=False)

    def look(paths, seconds):
        return looks([cover] if seconds < 1 else [cover, data])

    assert inputs[0].reads == "all"
    assert not Drift(inputs, "", [Entry("1.xlsx", 1, 1)], look).before(0.1)


def test_drift_names_the_file_the_sheet_and_the_column():
    orders = read("book 1.xlsx", "Orders", Id="text", Cost="number")
    people = read("book 1.xlsx", "People", Id="text", Name="text")
    renamed = read("book 1.xlsx", "People", Id="text", Who="text")
    assert not fault([orders, people], [orders, people])
    assert "no column “Name”" in fault([orders, people], [orders, renamed])
    assert "book 1.xlsx" in fault([orders, people], [orders, renamed])

    costs = read("costs.csv", Cost="number")
    assert "“Cost” holds dates in place of numbers" in fault([costs], [read("x.csv", Cost="date")])
    assert fault([costs], [orders], "'costs.csv'") == "costs.csv is not in the folder."
    assert "no rows" in fault([costs], [read("costs.csv", rows=0, Cost="empty")])
    assert "no input" in fault([costs], [])


def test_result_rows_are_matched_by_name_and_not_by_place():
    def table(**totals):
        columns = (Column("Region", "text"), Column("Total", "number"))
        return [ResultTable("", Grid(columns, (list(totals), list(totals.values())), len(totals)))]

    assert not list(differences(table(a=0.3, b=2.0), table(b=2.0, a=0.1 + 0.2)))
    [difference] = differences(table(a=1.0, b=2.0), table(c=5.0, a=1.5))
    assert (
        "1 row new (c); 1 row gone (b); 1 value changed.\na, Total: 1.5, was 1" in difference.text
    )
    [many] = differences(table(**dict.fromkeys("abcde", 1)), table(**dict.fromkeys("abcde", 3)))
    assert many.cells.cells[-1] == [2] * 5


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("glob.glob('*.csv')", True),
        ("Path('.').rglob(f'{prefix}*')", True),
        ("os.listdir()", True),
        ("duckdb.sql(\"from 'data/*.csv'\")", True),
        ("glob.glob('sales*.csv'); x = 2*3; open('log.csv', 'a')", False),
        ("glob.glob('sales *.csv'); open('log.csv', 'a')", False),
    ],
)
def test_an_output_is_set_aside_only_where_the_script_could_find_it(code, found):
    assert is_in_the_way(code, "log.csv") == found


@pytest.mark.parametrize("suffix", ["xlsx", "png", "svg", "pdf"])
def test_outputs_are_compared_by_content(tmp_path, monkeypatch, suffix):
    def saved(name, value, year):
        file = tmp_path / f"{name}.{suffix}"
        if suffix == "xlsx":
            book = openpyxl.Workbook()
            book.active.append(["Total", value])
            book.properties.title = name
            book.save(file)
        else:
            monkeypatch.setenv("SOURCE_DATE_EPOCH", str((year - 1970) * 32_000_000))
            figure = matplotlib.figure.Figure((2, 1))
            figure.subplots().plot([0, 1, value], marker="o")
            figure.savefig(file, metadata={"Software": name} if suffix == "png" else None)
        return file

    one, again, other = saved("a", 5, 2020), saved("b", 5, 2021), saved("c", 6, 2020)
    assert one.read_bytes() != again.read_bytes()
    assert same_content(str(one), str(again))
    assert not same_content(str(one), str(other))

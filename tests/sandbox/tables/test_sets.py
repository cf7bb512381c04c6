"""Files of one shape are settled together, however they are read, and each row keeps its place."""

import datetime
import random
from pathlib import Path

import pandas as pd
import pytest

from desktop_agent_sandbox.tables import TableError, read_table
from tests.sandbox.tables.places import places_of


@pytest.fixture
def folder(tmp_path, monkeypatch, reads):
    """Saves each text as "m 1.csv", "m 2.csv" and so on, in the current folder."""
    monkeypatch.chdir(tmp_path)

    def folder(*texts):
        paths = [tmp_path / f"m {number}.csv" for number in range(1, len(texts) + 1)]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return paths

    return folder


def one_by_one(paths):
    return pd.concat([read_table(path) for path in paths], ignore_index=True)


both_ways = pytest.mark.parametrize("read_all", [read_table, one_by_one])


def warned(reads):
    return [read.path[-7:] for read in reads if any(note.warns for note in read.notes)]


def test_a_pattern_gives_one_table_that_names_each_rows_file(folder, reads, tmp_path):
    folder(*(f"Sales\n\nItem,Amount\na,{n}\nb,100\nTotal,{n + 100}\n" for n in range(1, 11)))
    (tmp_path / "M 11.CSV").write_text("item ,AMOUNT\nc,5\n")
    (tmp_path / "~$m 1.csv").write_text("locked")
    frame = read_table("*m *.csv")
    assert list(frame.columns) == ["Item", "Amount", "Source file"]
    assert frame["Source file"].unique().tolist()[-3:] == ["m 9.csv", "m 10.csv", "M 11.CSV"]
    assert frame["Amount"].sum() == 1060
    assert [(read.rows, read.columns[1].total) for read in reads[-2:]] == [(2, 110), (1, 5)]


@both_ways
@pytest.mark.parametrize(("proof", "month"), [("17/02/2025", 8), ("02/17/2025", 4)])
def test_one_file_settles_the_order_of_all_the_dates(folder, reads, read_all, proof, month):
    paths = folder("Date,n\n04/08/2025,1\n", f"Date,n\n{proof},1\n")
    assert (read_all(paths)["Date"].dt.month.tolist(), warned(reads)) == ([month, 2], [])


@both_ways
def test_files_that_disagree_are_each_right_and_settle_no_other(folder, reads, read_all):
    paths = folder(*(f"Date,n\n{day}/2025,1\n" for day in ("17/02", "02/18", "04/08")))
    assert read_all(paths)["Date"].dt.day.tolist()[:2] == [17, 18]
    assert warned(reads) == ["m 3.csv"]


def test_a_file_of_another_shape_settles_nothing(folder, reads):
    read_table(folder("Date,n\n04/08/2025,1\n", "Date,Rate\n17/02/2025,1\n")[0])
    assert warned(reads) == ["m 1.csv"]


def test_one_sheet_settles_the_dates_of_another(workbook):
    path = workbook(Jan=[["Date", "n"], ["02/01/2025", 1]], Feb=[["Date", "n"], ["17/02/2025", 1]])
    assert read_table(path, "Jan")["Date"][0].month == 1


@both_ways
@pytest.mark.parametrize(
    ("mark", "cells", "values"),
    [
        ("\t", ["1.250", "7,50"], [1250, 7.5]),
        (";", ["1.250", "7.50"], [1.25, 7.5]),
        ("\t", ["1,250", "1.007,50"], [1.25, 1007.5]),
    ],
)
def test_one_file_settles_the_decimal_mark(folder, reads, read_all, mark, cells, values):
    paths = folder(*(f"Item{mark}Cost\na{mark}{cell}\n" for cell in cells))
    assert (read_all(paths)["Cost"].tolist(), warned(reads)) == (values, [])


@both_ways
def test_a_file_with_another_separator_keeps_its_own_decimal_mark(folder, read_all):
    paths = folder('Item,Cost\na,"1,250"\n', "Item;Cost\na;7,50\n")
    assert read_all(paths)["Cost"].tolist() == [1250, 7.5]


@both_ways
def test_a_code_is_one_code_in_every_file(folder, workbook, read_all):
    paths = folder("Zip,n\n02134,1\n10001,2\n", "Zip,n\n10001,3\n,4\n")
    paths.append(workbook(S=[["Zip", "n"], [2134, 5]]))
    assert read_all(paths).groupby("Zip")["n"].sum().to_dict() == {"02134": 6, "10001": 5}


def test_a_column_has_one_type_over_the_set(folder):
    texts = ["A1,2025-01-13,5", "17,,7.5", "18,n/a,-"]
    frame = read_table(folder(*(f"Ref,Day,Cost\n{text}\n" for text in texts), "Ref,Day,Cost\n"))
    assert frame["Ref"].tolist() == ["A1", "17", "18"]
    assert (frame["Day"].max().day, frame["Cost"].dtype, frame["Cost"].sum()) == (13, float, 12.5)


def test_a_file_with_no_header_takes_the_names_of_the_others(folder):
    frame = read_table(folder("East,4\nWest,5\n", "Region,Sales\nNorth,1\n"))
    assert frame.iloc[:, :2].to_dict("list") == {
        "Region": ["East", "West", "North"],
        "Sales": [4, 5, 1],
    }


def test_names_kept_from_the_model_still_keep_their_columns_apart(folder, monkeypatch):
    monkeypatch.setenv("DESKTOP_AGENT_SURE_NAMES", "1")
    rows = "North,2025-01-13,1\nSouth,2025-01-14,2\n"
    frame = read_table(folder(f"Region,Date,Oksana\n{rows}", f"Region,Date,Bartholomew\n{rows}"))
    assert list(frame.columns) == ["Region", "Date", "column_3", "column_4", "Source file"]
    assert frame.attrs["real_names"] == {"column_3": "Oksana", "column_4": "Bartholomew"}


@pytest.mark.parametrize(
    ("other", "words"),
    [("Name,Town\nAl,Ely\n", "m 3.csv is not shaped like m 1.csv"), ("", "m 3.csv: .* empty")],
)
def test_a_file_that_does_not_belong_is_named(folder, other, words):
    folder("Item,Cost\na,1\n", "Item,Cost\nb,2\n", other)
    with pytest.raises(TableError, match=words):
        read_table("*.csv")


def test_a_name_with_brackets_is_no_pattern_and_a_pattern_must_match(folder, save):
    save("a,b\n1,2\n", "sales [old].csv")
    assert list(read_table("sales [old].csv").columns) == ["a", "b"]
    with pytest.raises(FileNotFoundError, match="No file matches"):
        read_table("costs *")


def test_many_files_read_together_as_they_do_one_by_one(folder, reads):
    chance = random.Random(1)

    def text(number):
        cents = [chance.randint(100, 90_000) for _ in range(chance.randint(3, 6))]
        day = datetime.date(2025, 1, 1) + datetime.timedelta(number)
        rows = [f"{day:%d/%m/%Y},Café {n % 7},{n % 9 + 1},{n / 100:.2f}" for n in cents]
        total = f"{sum(cents) / 100:.2f}"
        odd = {
            5: [*rows, f",Total,,{total}"],
            9: [*rows, f"-,Samtals,{sum(n % 9 + 1 for n in cents)},{total}"],
            12: [*rows, "", "Source: our books"],
            15: [rows[0], "Date,Shop,Units,Cost", *rows[1:]],
            20: [f'{day:%d/%m/%Y},"Two\nlines",1,2.50', *rows],
            25: [],
        }
        lines = ["Date,Shop,Units,Cost", *odd.get(number, rows)]
        return "\n".join(lines).encode("cp1252" if number == 30 else "utf-8")

    paths = folder(*map(text, range(40)))
    together = read_table(paths)
    singly = [read_table(path) for path in paths]
    expected = pd.concat([each for each in singly if len(each)], ignore_index=True)
    pd.testing.assert_frame_equal(together.iloc[:, :-1], expected)
    places = pd.concat(map(places_of, singly), ignore_index=True)
    pd.testing.assert_frame_equal(places_of(together), places)
    assert [*map(Path, together["Source file"])] == [*map(Path, places["file"])]
    for one, other in zip(reads[:40], reads[40:], strict=True):
        assert (one.path, one.rows) == (other.path, other.rows)
        assert not one.rows or one.columns == other.columns


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Title\n\nItem,n\na,1\n\nb,7\nSubtotal,8\nc,30\n", [4, 6, 8]),
        ('sep=;\nItem;n\n"a\r\nb";1\nc;7\n', [3, 5]),
        ("| Item | n |\n|---|---|\n| a | 1 |\n|---|---|\n| b | 7 |\n", [3, 5]),
        ('id,Item,n\n1,"a,1\n\n2,b",7\n3,c,9\n', [2, 4, 5]),
        pytest.param('Item,n\n"a\nb",1\n' + "some item,2\n" * 12_000, [2, 4, 5], id="long"),
    ],
)
def test_each_row_keeps_the_line_that_an_editor_shows(read, text, lines):
    assert places_of(read(text))["line"].tolist()[:3] == lines


def test_a_row_keeps_its_sheet_out_of_the_tables_way(workbook):
    rows = [["a", "b"], ["x", 1], ["y", 5], [], ["c", "d"], ["z", 2], ["z", 2]]
    frame = read_table(path := workbook(S=rows), "S (table 2)")
    assert places_of(frame).iloc[1, :3].tolist() == [str(path), "S", 7]
    assert (frame.attrs, frame.drop_duplicates().shape) == ({}, (1, 2))

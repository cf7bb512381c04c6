"""Every format gives the same table, and a bad file or call gets a message that helps."""

import datetime
import json
import sqlite3
import zipfile
from contextlib import closing
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from desktop_agent_sandbox.tables import TableError, read_table, write_table

TEXT = [
    ["id", "day", "n", "price"],
    ["007", "2025-01-31", "1", "2.5"],
    ["010", "2025-02-01", "3", "4"],
]
CLEAN = pd.DataFrame(
    {"id": ["007", "010"], "day": pd.to_datetime(["2025-01-31", "2025-02-01"]), "n": [1, 3]}
).assign(price=[2.5, 4.0])
RECORDS = CLEAN.astype({"day": str})


def as_pdf(path, pages=(TEXT,), ruled=True):
    with PdfPages(path) as document:
        for rows in pages:
            figure = Figure()
            figure.text(0.1, 0.95, "A report on the year")
            axes = figure.subplots()
            axes.axis("off")
            axes.table(rows, loc="center", edges="closed" if ruled else "open").scale(1, 2)
            document.savefig(figure)


def as_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        RECORDS.to_sql('odd "name"', database, index=False)


def as_ods(path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in TEXT
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')


def joined(separator, end="\n"):
    return lambda path: path.write_text(end.join(map(separator.join, TEXT)), newline="")


WRITERS = {
    "a.csv": joined(",", "\r"),
    "b.csv": joined(" ; ", "\r\n"),
    "a.tsv": joined("\t"),
    "a.txt": joined("|"),
    "d.txt": joined("\x01"),
    "b.txt": joined("   "),
    "c.txt": joined(" "),
    "a.xlsx": lambda path: CLEAN.to_excel(path, index=False, startrow=3, startcol=2),
    "a.ods": as_ods,
    "a.json": lambda path: RECORDS.to_json(path, orient="records"),
    "b.json": lambda path: RECORDS.to_json(path),
    "c.json": lambda path: RECORDS.to_json(path, orient="split"),
    "d.json": lambda path: path.write_text(
        json.dumps({"n": 2, "rows": RECORDS.to_dict("records")})
    ),
    "a.jsonl": lambda path: RECORDS.to_json(path, orient="records", lines=True),
    "a.parquet": lambda path: CLEAN.assign(
        day=CLEAN["day"].dt.date, price=[Decimal("2.50"), Decimal("4.00")]
    ).to_parquet(path),
    "a.db": as_sqlite,
    "a.html": lambda path: RECORDS.to_html(path, index=False),
    "a.pdf": as_pdf,
    "b.pdf": lambda path: as_pdf(path, ruled=False),
    "c.pdf": lambda path: as_pdf(path, [TEXT[:2], TEXT[::2]]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_table(tmp_path, capfd, name):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(read_table(tmp_path / name), CLEAN)
    assert capfd.readouterr() == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "alias"), [("a.html", "x.xls"), ("a.xlsx", "x.csv"), ("a.tsv", "x.xls")]
)
def test_the_content_counts_and_not_the_suffix(tmp_path, notes, name, alias):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(read_table((tmp_path / name).rename(tmp_path / alias)), CLEAN)
    assert f"Named {alias[1:]}" in notes()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-le"])
def test_accents_and_decimal_commas_in_each_encoding(read, encoding):
    frame = read("item;price\nCrème;3,50\nThé;2,25\n".encode(encoding))
    assert frame.to_dict("list") == {"item": ["Crème", "Thé"], "price": [3.5, 2.25]}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск", "Екатеринбург"]),
        ("cp932", ["東京都", "りんごジュース", "大阪府", "さいたま市"]),
        ("gbk", ["北京市", "上海市", "广东省深圳市", "销售部门"]),
        ("cp1250", ["Łódź", "Wrocław", "Białystok", "Częstochowa", "Elbląg"]),
        ("cp1250", ["Plzeň", "České Budějovice"]),
        ("cp1252", ["O’Neil", "Café"]),
        ("cp1254", ["İstanbul", "Muğla", "Şişli"]),
        ("cp1255", ["ירושלים", "חיפה"]),
        ("mac_roman", ["Köln", "München", "Straße"]),
    ],
)
def test_older_encodings(read, encoding, names):
    text = "name,n\n" + "".join(f"{name},1\n" for name in names)
    assert read(text.encode(encoding))["name"].tolist() == names


@pytest.mark.parametrize("header", ["Item,Price", "sku,cost", "Name,Salary"])
def test_a_pound_sign_from_windows_is_no_letter(read, header):
    frame = read(f'{header}\nTea,"£1,500.50"\nRent,-£400.00\n'.encode("cp1252"))
    assert frame.iloc[:, 1].tolist() == [1500.5, -400]


def test_a_given_encoding_overrides_and_is_doubted_only_if_it_does_not_fit(read, notes):
    content = "name,n\nKöln,1\n".encode("cp850")
    assert (read(content, encoding="cp850")["name"][0], notes()) == ("Köln", "")
    read(content, encoding="utf-8")
    assert "Characters in 1 line could not be read" in notes()


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('a,b\n"x\ny",1\n"say ""hi""",2\n', ["x\ny", 'say "hi"']),
        ('a,b\n"say \\"hi\\", ok",1\nz,2\n', ['say "hi", ok', "z"]),
        ("a,b\n'x, y',1\n'z',2\n", ["x, y", "z"]),
        ('a,b\n "x, y" ,1\nz,2\n', ["x, y", "z"]),
        ('a,b\n"open,1\n"z",2\n', ['"open', "z"]),
        ('sep=;\na;b\n="007";1\n="010";2\n', ["007", "010"]),
        ("| a | b |\n|---|---|\n| x | 1 |\n| y | 2 |\n", ["x", "y"]),
    ],
)
def test_quoting(read, text, cells):
    assert read(text).to_dict("list") == {"a": cells, "b": [1, 2]}


def test_a_stray_quote_in_a_large_file_swallows_no_rows(read, notes):
    lines = [f"item {n},{n},x\n" for n in range(30_000)]
    lines[20_000], lines[20_050] = '"open,1,x\n', '"closed",1,x\n'
    assert len(read("a,b,c\n" + "".join(lines))) == 30_000
    assert "Stray quotation marks" in notes()


def test_one_column(read):
    assert read("price\n3,50\n2,25\n")["price"].sum() == 5.75
    assert read("name\nAnn Lee\nRay, Bob\nCy Fox\n").shape == (3, 1)


@pytest.mark.parametrize(
    ("text", "warning"),
    [("a,b,c\n1,2,3\n4,5,6\n7,8", "cut off"), ("a,b\nx,1\ny,1,200\nz,3\n", "More cells")],
)
def test_rows_of_the_wrong_length_are_never_passed_over_in_silence(read, notes, text, warning):
    read(text)
    assert warning in notes()


def test_the_sheet_with_data_is_chosen_and_the_others_are_named(workbook, reads, notes):
    path = workbook(Intro=[["See the next sheet"]], Orders=TEXT, Returns=TEXT[:2], Blank=[])
    assert len(read_table(path)) == 2
    assert (reads[-1].path, reads[-1].sheet, reads[-1].rows) == (str(path), "Orders", 2)
    assert 'not "Intro", "Returns" (see' in notes()
    assert len(read_table(path, 2)) == len(read_table(str(path), sheet_name="returns")) == 1
    with pytest.raises(TableError, match='"Intro", "Orders", "Returns"'):
        read_table(path, "Sales")


def test_stored_numbers_keep_their_value_among_numbers_typed_as_text(workbook):
    path = workbook(S=[["k", "x"], ["a", 1.234], ["b", "1.234,5"], ["c", "2.000"]])
    assert read_table(path)["x"].tolist() == [1.234, 1234.5, 2000]


def test_zeros_shown_by_a_format_are_kept_and_uncalculated_formulas_noted(workbook, notes):
    path = workbook(S=[["zip", "x", "at"], [2134, "=MYSTERY(1)", datetime.time(9, 30)]])
    book = openpyxl.load_workbook(path)
    book.active["A2"].number_format = "00000"
    book.save(path)
    assert read_table(path).loc[0, ["zip", "at"]].tolist() == ["02134", "09:30:00"]
    assert "1 formula with no saved result" in notes()


def test_nested_json_is_flattened_and_long_numbers_keep_their_digits(save):
    path = save('[{"id": 12345678901234567890, "to": {"city": "Oslo"}, "tags": [1]}]', "a.json")
    expected = {"id": "12345678901234567890", "to.city": "Oslo", "tags": "[1]"}
    assert read_table(path).to_dict("records") == [expected]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b",,\n,,\n", "empty"),
        ("a.csv", b'a,b\n1,"cut', "cut off"),
        ("a.csv", bytes(range(256)), "binary"),
        ("a.json", b'[{"a": 1}, {"a"', "cut off"),
        ("a.json", b"[" * 100_000, "levels deep"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        ("~$a.xlsx", b"\x03Ann", "lock file"),
        ("a.txt", b"Dear Ann,\nthanks for the figures.\nBob\n", "no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(save, name, content, cause):
    with pytest.raises(TableError, match=cause):
        read_table(save(content, name))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.db", "a.pdf"])
def test_half_a_file_is_said_to_be_cut_off(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(TableError, match="cut off"):
        read_table(path)


def test_a_stray_cell_in_the_far_corner_is_refused(workbook):
    path = workbook(S=TEXT)
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(TableError, match="stray cells"):
        read_table(path)


def test_a_file_too_large_for_memory_gets_a_duckdb_call_that_works(tmp_path, monkeypatch):
    path = tmp_path / "it's big.csv"
    write_table(pd.DataFrame({"n": range(5000), "m": 1}), path)
    monkeypatch.setenv("DESKTOP_AGENT_MEMORY_BYTES", "50000")
    with pytest.raises(TableError, match="too large") as refusal:
        read_table(path)
    call = str(refusal.value).split("import duckdb; ")[1]
    assert eval(call, {"duckdb": duckdb}).iloc[0, 0] == 5000
    assert len(read_table(path, nrows=10)) == 10


def test_wrong_calls_say_what_to_do(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("a,b\n1,2\n", "Sales 2025.csv")
    with pytest.raises(FileNotFoundError, match=r'Did you mean "Sales 2025\.csv"'):
        read_table("data/sales_2025.csv")
    with pytest.raises(FileNotFoundError, match="empty list"):
        read_table([])
    with pytest.raises(TypeError, match="no argument index_col"):
        read_table("Sales 2025.csv", index_col=0)
    with pytest.raises(TableError, match='The table has "a", "b"'):
        read_table("Sales 2025.csv", usecols=["c"])


def test_json_columns_of_one_name_are_all_kept(save):
    content = '{"columns": ["Town", "Sum", "Sum"], "data": [["Leeds", 1, 2], ["York", 3, 5]]}'
    assert read_table(save(content, "a.json"))[["Sum", "Sum.1"]].sum().tolist() == [4, 7]


def test_a_banner_of_slashes_above_a_table_does_not_hang_the_reader(tmp_path):
    (file := tmp_path / "export.csv").write_text("/" * 200 + "\nItem,Cost\nRent,900\nPower,120\n")

    assert read_table(file).Cost.sum() == 1020

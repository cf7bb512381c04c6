"""What the host is told about files."""

import io
import itertools
import time

import docx
import pandas as pd
import pytest
from PIL import Image

from desktop_agent_sandbox.protocol.tables import Column
from desktop_agent_sandbox.tables import write_table
from desktop_agent_sandbox.tables.jobs import (
    inspect_files,
    preview_file,
    profile_files,
    table_as_csv,
)

SALES = "Sales\nid;day;amount\n007;31.01.2025;1.234,50\n008;01.02.2025;0,1\nTotal;;1.234,60\n"


def test_inspect_lists_every_table_and_the_cause_for_each_other_file(save, workbook, reads):
    book = workbook(A=[["a", "b"]], Empty=[], B=[["c"], [True]])
    paths = [save(SALES), book, save(b"\x89PNG....", "a.png"), "gone.csv"]
    text, book, picture, gone = inspect_files(list(map(str, paths)))
    (table,) = text.tables
    assert (table.sheet, table.rows) == (None, 2)
    assert table.columns == (
        Column("id", "text"),
        Column("day", "date"),
        Column("amount", "number"),
    )
    assert "1 total row left out" in [note.text for note in table.notes]
    assert [(table.sheet, table.rows) for table in book.tables] == [("A", 0), ("B", 1)]
    assert "picture" in picture.error
    assert "no such file" in gone.error
    assert reads == []


@pytest.mark.parametrize("title", ["", "A title\n"])
def test_inspect_counts_the_rows_of_a_file_too_large_to_load(save, monkeypatch, title):
    body = "".join(f'"line\n{n}",2025-01-01,Oslo,{n}\n' for n in range(120_000))
    path = save(f"{title}a,day,city,n\n{body}\nTotal,,,7199940000\n")
    monkeypatch.setenv("DESKTOP_AGENT_MEMORY_BYTES", "1000000")
    assert [table.rows for table in inspect_files([str(path)])[0].tables] == [120_000]


@pytest.mark.parametrize("name", ["big.csv", "big.xlsx", "big.jsonl", "big.json"])
def test_a_profile_samples_a_large_file_and_inspect_counts_it(tmp_path, monkeypatch, name):
    frame = pd.DataFrame({"name": [f"A long name, number {n:030}" for n in range(12_000)], "n": 5})
    path = tmp_path / name
    if "json" in name:
        frame.to_json(path, orient="records", lines=name.endswith("l"))
    else:
        write_table(frame, path)
    (table,) = profile_files([str(path)], 60)[0].tables
    assert (table.rows, table.columns[1]) == (None, Column("n", "integer", ("5",)))
    assert [len(example) for example in table.columns[0].examples] == [30]
    monkeypatch.setenv("DESKTOP_AGENT_MEMORY_BYTES", "20000000")
    assert inspect_files([str(path)])[0].tables[0].rows == 12_000


def test_a_profile_returns_what_it_has_when_its_time_is_up(save):
    paths = [str(save(SALES))] * 50_000
    profiles = profile_files(paths, 0.3)
    assert 0 < len(profiles) < len(paths)
    assert profiles[0].tables[0].columns[1].examples == ("2025-01-31", "2025-02-01")


def test_a_profile_passes_over_a_file_that_would_take_all_its_time(save):
    wide = save("a," * 50_000 + "\n" + "1," * 50_000, "wide.csv")
    paths = [str(wide), str(save(SALES))]
    assert [profile.path for profile in profile_files(paths, 5)] == paths[1:]


def test_a_wide_table_is_named_in_full_even_if_time_runs_out(save, monkeypatch):
    names = [f"c{n}" for n in range(1500)]
    path = str(save(",".join(names) + "\n" + (",".join(["1.5"] * 1500) + "\n") * 50))
    (table,) = profile_files([path], 60)[0].tables
    assert table.columns == tuple(Column(name, "number", ("1.5",)) for name in names)

    # Each look at this clock costs a millisecond, so 1,500 columns outlast the second.
    monkeypatch.setattr(time, "monotonic", itertools.count(step=0.001).__next__)
    (table,) = profile_files([path], 1)[0].tables
    assert [column.name for column in table.columns] == names
    assert (table.columns[0].type, table.columns[-1].type) == ("number", "unknown")


def test_a_profile_names_the_sheets_that_it_had_no_time_for(tmp_path, monkeypatch):
    path = str(tmp_path / "pack.xlsx")
    with pd.ExcelWriter(path) as book:
        for sheet in ("Actuals", "Summary"):
            pd.DataFrame({"Net": [1, 2]}).to_excel(book, sheet_name=sheet, index=False)
    assert not profile_files([path], 60)[0].is_cut

    clock = itertools.chain([0, 0, 0], itertools.repeat(100))
    monkeypatch.setattr(time, "monotonic", clock.__next__)
    (info,) = profile_files([path], 60)
    assert (info.tables[0].sheet, info.later_sheets, info.is_cut) == ("Actuals", ("Summary",), True)


def test_previews(save, tmp_path):
    table = preview_file(str(save(SALES)), 1)
    assert (table.grid.cells, table.grid.rows) == ((["007"], ["2025-01-31"], [1234.5]), 2)

    Image.new("RGB", (3000, 1500)).save(tmp_path / "a.jpg")
    picture = Image.open(io.BytesIO(preview_file(str(tmp_path / "a.jpg"), 1).png))
    assert (picture.format, picture.size) == ("PNG", (1024, 512))

    document = docx.Document()
    document.add_paragraph("Dear Ann")
    document.save(tmp_path / "a.docx")
    assert preview_file(str(tmp_path / "a.docx"), 1).text == "Dear Ann"
    assert preview_file(str(save("Dear Bob\nHello", "a.txt")), 1).text == "Dear Bob\nHello"
    assert "damaged" in preview_file(str(save("oops", "a.png")), 1).error


def test_the_clean_table_as_csv(save):
    assert table_as_csv(str(save(SALES)), None).text == (
        "id,day,amount\n007,2025-01-31,1234.5\n008,2025-02-01,0.1\n"
    )
    assert table_as_csv(str(save("a,b\n=1+1,0.30000000000000004\n")), None).text.endswith(
        "=1+1,0.30000000000000004\n"
    )
    assert "no sheets" in table_as_csv(str(save(SALES)), "Other").error

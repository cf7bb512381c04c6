"""The review, the Files pane, SQL and `read_table` see the same text and cells in a file."""

import duckdb
import pytest

from desktop_agent_sandbox.replay import same_content
from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.sql.running import run_sql
from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.tables.jobs import preview_file


@pytest.fixture
def versions(tmp_path):
    def versions(old, new, encoding="utf-8"):
        paths = tmp_path / "3fa9", tmp_path / "t.csv"
        for path, text in zip(paths, (old, new), strict=True):
            path.write_bytes(text.encode(encoding))
        return tuple(map(str, paths))

    return versions


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1250", "Łódź"),
        ("cp1252", "Muñoz"),
        ("cp1251", "Москва"),
        ("cp932", "東京都"),
        ("utf-16-le", "Straße"),
        ("utf-8-sig", "Łódź"),
    ],
)
def test_every_route_gives_the_same_letters_and_columns(versions, encoding, name):
    text = f"name;price, net;tax, %\n{name};1,50;7\nOslo;2,25;19\n"
    before, after = versions(text.replace("1,50", "1,40"), text, encoding)

    assert read_table(after).iloc[0].tolist() == [name, 1.5, 7]
    assert preview_file(after, 5).grid.cells[0][0] == name
    run_sql(f"CREATE OR REPLACE TABLE one_reader AS FROM '{after}'", {}, print)
    assert duckdb.sql("FROM one_reader").fetchall()[0] == (name, 1.5, 7)
    [cell] = compare_files(before, after).cells
    assert (cell.cell, cell.before, cell.after) == ("B2", "1,40", "1,50")
    [row] = compare_files(*versions(text.replace(f"{name};1,50;7\n", ""), text, encoding)).rows
    assert row.values == (name, "1,50", "7")


def test_the_review_shows_spaces_that_the_reader_would_trim(versions):
    [cell] = compare_files(*versions("a,b\nx, y\n", "a,b\nx,y\n")).cells
    assert (cell.before, cell.after) == (" y", "y")


@pytest.mark.parametrize(("new", "same"), [("a;b\r\n1;2\r\n", True), ("a,b\n1,3\n", False)])
def test_a_table_is_the_same_only_if_its_cells_are(versions, new, same):
    paths = versions("a,b\n1,2\n", new)
    assert compare_files(*paths).same is same
    assert same_content(*paths) is same

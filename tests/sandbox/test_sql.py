"""SQL steps, without a sandbox."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.sql import running, sqlite
from desktop_agent_sandbox.watch import watching

UNTIDY = """Sales report

Day;Region;Amount
31.01.2025;North;1.200,50
01.02.2025;South;99,50
Total;;1.300,00
"""
SHOP = """
CREATE TABLE orders (id INTEGER, region TEXT, placed TEXT, amount);
INSERT INTO orders VALUES (1, 'North', '2025-01-31', 5), (2, 'South', '2025-02-01', 2.5),
    (3, 'North', NULL, '');
CREATE TABLE nothing_yet (n INTEGER);
"""


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


class Steps:
    def __init__(self, folder):
        self.folder, self.variables = folder, {}

    def __call__(self, code):
        """The last query's rows."""
        self.shown = []
        with watching(self.folder) as observed:
            running.run_sql(code, self.variables, self.shown.append)
        self.reads = observed.reads
        return self.shown and self.shown[-1].to_numpy().tolist()

    def error(self, code):
        with pytest.raises(CodeError) as caught:
            self(code)
        return caught.value


@pytest.fixture
def sql(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "sales.csv").write_text(UNTIDY)
    database(folder / "shop.db", SHOP)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        monkeypatch.setattr(duckdb, "default_connection", lambda: connection)
        yield Steps(folder)


@pytest.mark.parametrize(
    "table",
    [
        "'sales.csv'",
        '"sales.csv"',
        "sales.csv",
        "sales",
        "read_csv_auto('sales.csv', header = true)",
        "range(1), 's*.csv'",
        "(FROM read_table('sales.csv', decimal := ',')) sales",
    ],
)
def test_an_untidy_file_is_tidied_and_the_receipt_says_how(sql, table):
    query = f"SELECT sum(sales.Amount), min(Day)::TEXT FROM {table}"
    assert sql(query) == [[1300, "2025-01-31"]]
    [read] = sql.reads
    assert (read.path, read.rows) == ("sales.csv", 2)
    assert sum(note.rows_left_out for note in read.notes if note.kind == "totals") == 1


def test_sheets_several_files_and_duckdbs_own_reader(sql, folder):
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet, n in (("Q1", 1), ("Q2", 2)):
            pd.DataFrame({"item": ["a", "b"], "n": n}).to_excel(book, sheet_name=sheet, index=False)
    assert sql("SELECT sum(n) FROM 'book.xlsx'") == [[2]]
    assert sql("INSTALL excel; SELECT sum(n) FROM read_xlsx('book.xlsx', sheet='Q2')") == [[4]]
    assert sql.shown[0].dtypes.iloc[0] == "int64"
    (folder / "m1.csv").write_text("a,b\n1,2\n")
    (folder / "m2.csv").write_text("b,a\n20,10\n")
    assert sql("SELECT filename, a FROM 'm?.csv' ORDER BY a") == [["m1.csv", 1], ["m2.csv", 10]]
    assert sql("SELECT count(*) FROM read_csv('sales.csv', delim = ';', skip = 2)") == [[3]]
    assert [(read.path, read.rows) for read in sql.reads] == [("sales.csv", None)]


@pytest.mark.parametrize(
    ("before", "table"),
    [
        ("", "ORDERS"),
        ("", "shop.orders"),
        ("", "'shop.db'.orders"),
        ("", "sqlite_scan('shop.db', 'orders')"),
        ("INSTALL sqlite; LOAD sqlite; ATTACH 'shop.db' AS s (TYPE sqlite);", "s.main.orders"),
        ("ATTACH DATABASE 'shop.db'; USE shop;", "orders"),
        ("WITH orders AS (FROM orders WHERE id > 0)", "orders"),
    ],
)
def test_sqlite_is_read_however_it_is_named(sql, folder, monkeypatch, before, table):
    monkeypatch.setattr(sqlite, "_BATCH_CELLS", 8)
    database(folder / "other.db", "CREATE TABLE unrelated (n)")
    query = f"{before} SELECT sum(orders.amount), max(extract(month FROM placed)) FROM {table}"
    assert sql(query) == [[7.5, 2]]
    assert [(read.path, read.sheet, read.rows) for read in sql.reads] == [("shop.db", "orders", 3)]


def test_sqlite_is_listed_never_guessed_and_never_changed(sql, folder):
    assert ["orders", "shop.db"] in sql("SHOW TABLES")
    assert ["orders"] in sql("SELECT name FROM sqlite_master")
    assert sql("PRAGMA table_info('nothing_yet')")[0][:2] == ["n", "BIGINT"]
    for change in (
        "DELETE FROM orders",
        "INSERT INTO shop.orders (id) VALUES (4)",
        "CREATE TABLE shop.more AS FROM orders",
        "ATTACH 'new.db' (TYPE sqlite)",
    ):
        assert "use Python's sqlite3" in sql.error(change).message
    assert not (folder / "new.db").exists()
    database(folder / "old.db", "CREATE TABLE orders (id)")
    assert '"old.db", "shop.db"' in sql.error("FROM orders").message
    assert sql("USE old; SELECT count(*) FROM orders") == [[0]]


def test_views_stay_and_follow_their_files(sql, folder):
    sql("CREATE VIEW a AS FROM 'sales.csv'; CREATE VIEW b AS FROM a; CREATE TABLE kept AS FROM b")
    (folder / "sales.csv").write_text("Region,Amount\nEast,7\n")
    assert sql("SELECT sum(Amount) FROM kept; SELECT sum(Amount) FROM b") == [[7]]
    assert sql.shown[0].iloc[0, 0] == 1300
    assert [(read.path, read.rows) for read in sql.reads] == [("sales.csv", 1)]


@pytest.mark.parametrize(
    ("made", "query"),
    [
        ("CREATE MACRO m() AS TABLE FROM 'sales.csv'", "SELECT sum(Amount) FROM m()"),
        ("CREATE MACRO m() AS (SELECT sum(Amount) FROM 'sales.csv')", "SELECT m()"),
        ("CREATE VIEW a AS FROM sales; CREATE MACRO m() AS TABLE FROM a", "SELECT Amount FROM m()"),
        ("CREATE VIEW a AS FROM 'sales.csv'; ALTER VIEW a RENAME TO b", "SELECT Amount FROM b"),
    ],
)
def test_macros_and_renamed_views_follow_their_files_too(sql, folder, made, query):
    sql(made)
    (folder / "sales.csv").write_text("Region,Amount\nEast,7\n")
    assert sql(query) == [[7]]
    assert [(read.path, read.rows) for read in sql.reads] == [("sales.csv", 1)]


def test_a_table_that_a_step_made_never_stands_in_for_a_file(sql, folder):
    (folder / "old.csv").write_text("Day,Region,Amount\n2024-01-05,East,7\n")
    sql("CREATE TABLE frame AS FROM 'old.csv'")
    assert sql("SELECT sum(Amount) FROM 'sales.csv'") == [[1300]]


def test_dataframes_go_in_and_the_last_result_comes_out(sql, folder):
    frame = pd.DataFrame({"Region": ["North", "North"], "n": [1, 2]})
    sql.variables["orders"] = frame.groupby("Region").sum()
    assert sql("SELECT n, 'a;b FROM ''sales.csv''' FROM orders JOIN sales USING (Region)") == [
        [3, "a;b FROM 'sales.csv'"]
    ]
    assert sql.variables["sql_result"] is sql.shown[0]
    sql("COPY (SELECT n FROM sql_result) TO 'out.csv'; COPY orders TO 'all.csv'")
    assert (folder / "out.csv").read_text() == "n\n3\n"
    assert sql("CREATE TABLE t (n INT); COPY t FROM 'out.csv'; FROM t") == [[3]]
    assert sql("FROM t WHERE n < 0") == []
    assert list(sql.shown[0]) == ["n"]


def test_an_error_names_its_line_and_the_next_step_works(sql):
    error = sql.error(
        "BEGIN; FROM sales;\n-- Sum\nSELECT Region\nFROM 'sales.csv'\nWHERE Amont > 1"
    )
    assert (error.kind, error.line, len(sql.shown)) == ("BinderException", 5, 1)
    assert "Amount" in error.message
    assert "_read_" not in error.message
    assert sql("SELECT count(*) FROM sales") == [[2]]
    assert "shop.orders" in sql.error("FROM order_list").message
    assert 'Did you mean "sales.csv"' in sql.error("FROM 'sale.csv'").message
    assert sql.error("SELECT 1;\nSELEC 2").line == 2


def test_a_file_too_large_to_tidy_is_read_as_it_stands_and_no_result_is_cut(sql, monkeypatch):
    (sql.folder / "big.csv").write_text("n\n" + "1\n" * 100_000)
    monkeypatch.setenv("DESKTOP_AGENT_MEMORY_BYTES", "100000")
    assert sql("SELECT sum(n) FROM 'big.csv'") == [[100_000]]
    assert "as it stands" in sql.reads[0].notes[0].text
    assert "too many to hold" in sql.error("FROM 'big.csv'").message

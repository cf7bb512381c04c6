"""Reading SQLite without DuckDB's extension for it, which would have to be downloaded."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from desktop_agent_sandbox.sql.statements import identifier
from desktop_agent_sandbox.tables.formats.databases import open_sqlite

SUFFIXES = (".db", ".sqlite", ".sqlite3")

_BATCH_CELLS = 500_000
# A SQLite column may hold anything, whatever it was declared as.
_KINDS_IN = """group_concat(DISTINCT CASE
    WHEN {0} IS NULL OR {0} = '' THEN NULL
    WHEN typeof({0}) != 'text' THEN typeof({0})
    WHEN {0} = date({0}, '+0 days') THEN 'date'
    WHEN replace(substr({0}, 1, 19), 'T', ' ') = datetime(substr({0}, 1, 19), '+0 days')
        AND rtrim(substr({0}, 20), '0123456789') IN ('', '.') THEN 'moment'
    ELSE 'text' END)"""
# The first that covers all of a column's kinds: its type in DuckDB, in SQLite, and on the way.
_TYPES = (
    ({"integer"}, "BIGINT", "INTEGER", pa.int64()),
    ({"integer", "real"}, "DOUBLE", "REAL", pa.float64()),
    ({"date"}, "DATE", "TEXT", pa.large_string()),
    ({"date", "moment"}, "TIMESTAMP", "TEXT", pa.large_string()),
    ({"integer", "real", "date", "moment", "text"}, "VARCHAR", "TEXT", pa.large_string()),
    ({"integer", "real", "date", "moment", "text", "blob"}, "BLOB", "BLOB", pa.large_binary()),
)
# For a column with no values.
_DECLARED = {"INT": "integer", "REAL|FLOA|DOUB|NUM|DEC": "real", "DATE|STAMP": "moment", "": "text"}


def is_database(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


def table_names(path: Path) -> list[str]:
    """None, of a damaged database, so that it does not hide the others."""
    with suppress(sqlite3.Error), closing(open_sqlite(path)) as database:
        rows = database.execute(
            "SELECT name FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        )
        return [name for (name,) in rows]
    return []


def copy_table(path: Path, table: str, connection: DuckDBPyConnection, target: str) -> int:
    """A batch at a time, so that its size does not matter. Gives the number of rows."""
    with closing(open_sqlite(path)) as database:
        # Python hears of Stop only while some of its own code runs.
        database.set_progress_handler(lambda: 0, 1_000_000)
        columns = dict(_columns(database, table))
        declared = ", ".join(f"{name} {kind}" for name, (kind, _, _) in columns.items())
        connection.execute(f"CREATE OR REPLACE TABLE {target} ({declared})")
        values = ", ".join(
            f"CAST({name} AS TEXT)" if kind == "VARCHAR" else f"CAST(NULLIF({name}, '') AS {cast})"
            for name, (kind, cast, _) in columns.items()
        )
        cursor = database.execute(f"SELECT {values} FROM {identifier(table)}")
        schema = pa.schema([(name, carrier) for name, (_, _, carrier) in columns.items()])
        count = 0
        while rows := cursor.fetchmany(_BATCH_CELLS // len(columns)):
            batch = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
            connection.from_arrow(batch).insert_into(target)
            count += len(rows)
    return count


def _columns(
    database: sqlite3.Connection, table: str
) -> Iterator[tuple[str, tuple[str, str, pa.DataType]]]:
    query = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
    declared = {identifier(name): kind for name, kind in database.execute(query, [table])}
    survey = ", ".join(map(_KINDS_IN.format, declared))
    found = database.execute(f"SELECT {survey} FROM {identifier(table)}").fetchone()
    for (name, word), held in zip(declared.items(), found, strict=True):
        guess = next(kind for sign, kind in _DECLARED.items() if re.search(sign, word.upper()))
        kinds = set((held or guess).split(","))
        yield name, next(each[1:] for each in _TYPES if kinds <= each[0])

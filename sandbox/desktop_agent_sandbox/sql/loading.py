"""Copies of the folder's tables in DuckDB, each kept until its file changes."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection
from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.shapes import columns_of
from desktop_agent_sandbox.sql import sqlite
from desktop_agent_sandbox.sql.inspectors import among
from desktop_agent_sandbox.sql.statements import identifier, literal
from desktop_agent_sandbox.tables.errors import TooLargeError
from desktop_agent_sandbox.tables.listeners import listeners
from desktop_agent_sandbox.tables.reading import read_table

# Begins the name of each schema that is the app's own.
OWN = "_read_"

_AS_IT_STANDS = Note(
    "ambiguous",
    "Too large to tidy, so read as it stands: any titles and total rows count as data",
)
_SAMPLE_ROWS = 1000


class TableLocation(NamedTuple):
    path: Path
    # Of a SQLite database.
    table: str | None = None
    # For `read_table`.
    options: Mapping[str, Any] = {}


class _Copy(NamedTuple):
    stamp: object
    # What stands for it after FROM.
    sql: str
    reads: list[Read]


class Copies:
    def __init__(self) -> None:
        self._copies: dict[str, _Copy] = {}
        # By each view's schema: what it reads, and what stands for each table after FROM.
        self.files: dict[str, list[tuple[Read, str]]] = {}

    def view(
        self, connection: DuckDBPyConnection, key: object, sources: list[TableLocation], named: bool
    ) -> str:
        """The sources as one table, with a `filename` column if `named`.

        It has its file's or its table's name, which a query may use to tell columns apart.
        """
        copies = [self._current(connection, source) for source in sources]
        parts = [
            f"SELECT *{f', {literal(source.path.as_posix())} AS filename' * named} FROM {copy.sql}"
            for source, copy in zip(sources, copies, strict=True)
        ]
        self.files[OWN + _digest(key)] = [(copy.reads[-1], copy.sql) for copy in copies]
        schema = f"memory.{OWN}{_digest(key)}"
        name = f"{schema}.{identifier(sources[0].table or sources[0].path.stem)}"
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        connection.execute(f"CREATE OR REPLACE VIEW {name} AS {_union(parts)}")
        return name

    def _current(self, connection: DuckDBPyConnection, source: TableLocation) -> _Copy:
        name = _digest((source.path.absolute(), source.table, source.options))
        files = (source.path, Path(f"{source.path}-wal"))
        stamp = [
            (s.st_size, s.st_mtime_ns, s.st_ino) for s in map(os.stat, filter(Path.exists, files))
        ]
        # A transaction that was rolled back takes its copies with it.
        kept = connection.execute("FROM duckdb_tables() WHERE table_name = ?", [name]).fetchall()
        copy = self._copies.pop(name, None)
        if not (kept and copy and copy.stamp == stamp):
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS memory.{OWN}")
            load = _copy_file if source.table is None else _copy_database_table
            copy = _Copy(stamp, *load(connection, source, f'memory.{OWN}."{name}"'))
        self._copies[name] = copy
        for listener in listeners:
            for read in copy.reads:
                listener(read)
        return copy


def _copy_file(
    connection: DuckDBPyConnection, source: TableLocation, target: str
) -> tuple[str, list[Read]]:
    try:
        with _listening() as reads:
            frame = read_table(source.path, **source.options)
    except TooLargeError:
        if source.options or source.path.suffix.lower() in sqlite.SUFFIXES:
            raise
        path = os.path.abspath(source.path)
        return literal(path), [Read(path, notes=(_AS_IT_STANDS,))]
    # pandas has no type for a day, and a query would give each one a time of 00:00:00.
    days = [
        name
        for name, values in frame.select_dtypes("datetime").items()
        if values.equals(values.dt.normalize())
    ]
    columns = ", ".join(
        f"{identifier(name)}{'::DATE' * (name in days)} AS {identifier(name)}" for name in frame
    )
    # Under a name of the app's own, since DuckDB prefers any table of that name to a DataFrame.
    copying = f"CREATE OR REPLACE TABLE {target} AS SELECT {columns} FROM {OWN}frame"
    among({f"{OWN}frame": frame}, connection.execute, copying)
    return target, reads


def _copy_database_table(
    connection: DuckDBPyConnection, source: TableLocation, target: str
) -> tuple[str, list[Read]]:
    assert source.table
    rows = sqlite.copy_table(source.path, source.table, connection, target)
    sample = connection.execute(f"FROM {target} LIMIT {_SAMPLE_ROWS}").df()
    columns = columns_of(sample)
    if rows > _SAMPLE_ROWS:
        columns = tuple(replace(column, total=None) for column in columns)
    return target, [Read(os.path.abspath(source.path), source.table, rows, columns=columns)]


@contextmanager
def _listening() -> Iterator[list[Read]]:
    reads: list[Read] = []
    listeners.append(reads.append)
    try:
        yield reads
    finally:
        listeners.remove(reads.append)


def _union(parts: list[str]) -> str:
    """In halves, as DuckDB limits how deeply a query may nest."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return f"({_union(parts[:half])}) UNION ALL BY NAME ({_union(parts[half:])})"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]

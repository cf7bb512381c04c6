"""Parquet and SQLite, which name their columns and have no layout to guess."""

import sqlite3
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import damaged
from desktop_agent_sandbox.tables.layout.header import distinct
from desktop_agent_sandbox.tables.layout.numbering import frame_rows, numbered
from desktop_agent_sandbox.tables.layout.tidy import column_notes
from desktop_agent_sandbox.tables.limits import duckdb_advice, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.privacy.names import ROWS_JUDGED
from desktop_agent_sandbox.tables.sheet import Part, Sheet, Table, sheet_of_columns
from desktop_agent_sandbox.tables.values.columns import Converter, with_blanks
from desktop_agent_sandbox.tables.values.conventions import Conventions, Remark
from desktop_agent_sandbox.tables.values.dates import parse_date

_MEMORY_PER_SQLITE_CELL = 120
_COUNT_UP_TO_BYTES = 2**25


def read_parquet(path: Path, options: Options) -> Table:
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            rows = file.metadata.num_rows
            if options.sample:
                first = next(file.iter_batches(options.sample), None)
                data = pa.Table.from_batches([first] if first else [], file.schema_arrow)
            else:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                size = sum(group.total_byte_size for group in groups)
                needed = 2 * (size + 8 * rows * file.metadata.num_columns)
                require_memory(needed, duckdb_advice("read_parquet", path))
                data = file.read()
    except (pa.ArrowInvalid, OSError) as error:
        raise damaged("Parquet file", error) from None
    # pandas stores the numbers that filtered rows once had under this name.
    index = data.schema.get_field_index("__index_level_0__")
    if index >= 0 and pa.types.is_integer(data.schema.types[index]):
        data = data.remove_column(index)
    return typed_table(data, options, rows - len(data))


def typed_table(data: pa.Table, options: Options, unread: int | None) -> Table:
    """The table of a file that gives each of its columns a name and a type."""
    names, notes, real = distinct(data.column_names), list[Note](), dict[str, str]()
    if options.sure_names:
        first = data.slice(0, ROWS_JUDGED).to_pandas(ignore_metadata=True)
        names, real = numbered(names, frame_rows(first, ROWS_JUDGED), notes)
    remarks: dict[str, list[Remark]] = {name: [] for name in names}
    series = {
        name: _series(name, column.combine_chunks(), options, remarks[name])
        for name, column in zip(names, data.columns, strict=True)
    }
    notes += column_notes(remarks)
    frame, lines = pd.DataFrame(series, copy=False), np.arange(1, len(data) + 1, dtype=np.int32)
    return Table(frame, lines, notes, unread, real_names=real)


def _series(name: str, column: pa.Array, options: Options, remarks: list[Remark]) -> pd.Series:
    """The file's own types, less those that everyday code trips over."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    column = with_blanks(column, options.blanks_of(name))
    kind, wanted = column.type, options.type_of(name)
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return column.to_pandas()
    if kind in (pa.string(), pa.large_string()) or wanted:
        text = column.cast(pa.large_string())
        first = text[:100].drop_null().to_pylist()
        if not wanted and not (first and all(map(parse_date, first))):
            wanted = "text"
        return pd.Series(Converter(name, Conventions(options), wanted, remarks).convert(text, None))
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        if getattr(kind, "tz", None) not in (None, "UTC"):
            remarks.append(Remark("conversion", f"times read as on the clock in {kind.tz}"))
            column = pc.local_timestamp(column)
        column = column.cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_decimal(kind) or (pa.types.is_integer(kind) and column.null_count):
        is_whole = getattr(kind, "scale", 0) == 0
        # By way of text, which gives the nearest float to each decimal.
        numbers = column.cast(pa.large_string()).cast(pa.float64())
        if is_whole and (pc.max(pc.abs(numbers)).as_py() or 0) >= 2**53:
            return pd.Series(column.cast(pa.large_string()), dtype="str")
        column = numbers.cast(pa.int64()) if is_whole else numbers
    return column.to_pandas().copy()


def open_sqlite(path: Path) -> sqlite3.Connection:
    # Without `immutable`, reading a database in WAL mode leaves two more files beside it.
    mode = "mode=ro" if path.with_name(path.name + "-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
    database.text_factory = partial(bytes.decode, errors="replace")
    return database


def sqlite_parts(path: Path, options: Options, stack: ExitStack) -> list[Part]:
    try:
        database = stack.enter_context(closing(open_sqlite(path)))
        names = database.execute(
            "SELECT name, type = 'view' FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 2, rowid"
        ).fetchall()
    except sqlite3.Error as error:
        raise damaged("database", error) from None
    small = path.stat().st_size < _COUNT_UP_TO_BYTES
    counts = options.count or not options.sample
    # A view can take any time at all, so a quick look passes it over.
    return [
        Part(name, partial(_read_sqlite, database, name, options, count=counts or small))
        for name, is_view in names
        if counts or not is_view
    ]


def _read_sqlite(
    database: sqlite3.Connection, name: str, options: Options, *, count: bool
) -> Sheet:
    table = '"' + name.replace('"', '""') + '"'
    try:
        total = database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] if count else None
        cursor = database.execute(f"SELECT * FROM {table} LIMIT ?", [options.sample or -1])
        names = [column[0] for column in cursor.description]
        if total and not options.sample:
            advice = "Filter or group it in SQL, with pd.read_sql(query, sqlite3.connect(path))."
            require_memory(total * len(names) * _MEMORY_PER_SQLITE_CELL, advice)
        rows = cursor.fetchall()
    except sqlite3.Error as error:
        raise damaged("database", error) from None
    sheet = sheet_of_columns(zip(*rows, strict=True) if rows else [()] * len(names))
    sheet.names, sheet.unread = names, None if total is None else total - len(rows)
    return sheet

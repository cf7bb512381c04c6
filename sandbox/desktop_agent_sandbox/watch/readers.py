"""Counting the rows that pandas' own readers return."""

import os
from collections.abc import Sequence
from pathlib import Path
from sys import _getframe
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.shapes import columns_of
from desktop_agent_sandbox.watch.callers import (
    WatchedCall,
    callers,
    in_read_table,
    module_of,
    observe,
)
from desktop_agent_sandbox.watch.observed import Observed, current
from desktop_agent_sandbox.watch.origins import add_marks, came_from
from desktop_agent_sandbox.watch.sums import first_rows, total_rows
from desktop_agent_sandbox.workbook.calculation.values import Place
from desktop_agent_sandbox.workbook.values_only import notes_on

_FILE_READERS = (
    *("read_csv", "read_table", "read_fwf", "read_json", "read_xml", "read_html"),
    *("read_parquet", "read_feather", "read_orc", "read_pickle", "read_stata", "read_sas"),
)
COUNTED = frozenset({*_FILE_READERS, "read_excel"})
_SOURCE_NAMES = ("filepath_or_buffer", "path_or_buf", "path_or_buffer", "path", "io")

_chunks_so_far: WeakKeyDictionary[Any, Read] = WeakKeyDictionary()
# By the path of each workbook, its formulas that had no result when it was last opened.
_uncalculated: dict[str, Sequence[Place]] = {}


def install(pandas: ModuleType) -> None:
    for name in _FILE_READERS:
        observe(pandas, name, _file_read)
    observe(pandas.io.parsers.TextFileReader, "read", _chunk_read)
    # Private, but `read_excel` and `ExcelFile` both end here, where the sheets' names are known.
    observe(pandas.io.excel._base.BaseExcelReader, "parse", _sheets_read)


def values_opened(path: Path, empty: Sequence[Place]) -> None:
    """pandas goes on to say which sheets it reads. Other code may use any."""
    _uncalculated[str(path)] = empty
    if empty and not any(module_of(each).startswith("pandas.") for each in callers(_getframe())):
        for observed in current:
            observed.table_read(Read(str(path), notes=tuple(notes_on(empty))))


def _path(source: Any, call: WatchedCall) -> str | None:
    if not isinstance(source, str | os.PathLike):
        source = getattr(source, "name", None)
    if not isinstance(source, str | os.PathLike) or in_read_table(call.caller):
        return None
    return os.path.abspath(source) if os.path.isfile(source) else None


def _file_read(observed: Observed, call: WatchedCall) -> None:
    if path := _path(call.argument(0, *_SOURCE_NAMES), call):
        tables = call.result if isinstance(call.result, list) else [call.result]
        if all(hasattr(table, "iloc") for table in tables):
            columns = columns_of(tables[0]) if len(tables) == 1 else ()
            observed.table_read(read := Read(path, rows=sum(map(len, tables)), columns=columns))
            for table in tables:
                came_from(table, read)
                add_marks(table, [*first_rows(table, call.kwargs.get("nrows")), *total_rows(table)])
        else:
            observed.opened(path)
            if hasattr(call.result, "get_chunk"):
                _chunks_so_far[call.result] = Read(path, rows=0)


def _chunk_read(observed: Observed, call: WatchedCall) -> None:
    reader = call.args[0]
    if read := _chunks_so_far.get(reader):
        _chunks_so_far[reader] = replace(read, rows=(read.rows or 0) + len(call.result))
        observed.table_read(_chunks_so_far[reader])


def _sheets_read(observed: Observed, call: WatchedCall) -> None:
    workbook, result = call.args[0], call.result
    if path := _path(workbook.handles.handle, call):
        asked = call.argument(1, "sheet_name", default=0)
        for sheet, table in (result if isinstance(result, dict) else {asked: result}).items():
            name = sheet if isinstance(sheet, str) else workbook.sheet_names[sheet]
            notes = tuple(notes_on(_uncalculated.get(path, ()), name))
            observed.table_read(read := Read(path, name, len(table), notes, columns_of(table)))
            came_from(table, read)
            add_marks(table, total_rows(table))

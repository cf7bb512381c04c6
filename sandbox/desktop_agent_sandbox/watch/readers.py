"""Counting the rows that pandas' own readers return."""

import os
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.shapes import columns_of
from desktop_agent_sandbox.watch.callers import WatchedCall, in_read_table, observe
from desktop_agent_sandbox.watch.observed import Observed
from desktop_agent_sandbox.watch.origins import came_from

_FILE_READERS = (
    *("read_csv", "read_table", "read_fwf", "read_json", "read_xml", "read_html"),
    *("read_parquet", "read_feather", "read_orc", "read_pickle", "read_stata", "read_sas"),
)
COUNTED = frozenset({*_FILE_READERS, "read_excel"})
_SOURCE_NAMES = ("filepath_or_buffer", "path_or_buf", "path_or_buffer", "path", "io")

_chunks_so_far: WeakKeyDictionary[Any, Read] = WeakKeyDictionary()


def install(pandas: ModuleType) -> None:
    for name in _FILE_READERS:
        observe(pandas, name, _file_read)
    observe(pandas.io.parsers.TextFileReader, "read", _chunk_read)
    # Private, but `read_excel` and `ExcelFile` both end here, where the sheets' names are known.
    observe(pandas.io.excel._base.BaseExcelReader, "parse", _sheets_read)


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
            observed.table_read(read := Read(path, name, len(table), columns=columns_of(table)))
            came_from(table, read)

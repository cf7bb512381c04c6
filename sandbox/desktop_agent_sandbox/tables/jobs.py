"""What the host asks about files. A bad file gives an answer with an error, never an exception."""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec
import pandas as pd

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.grids import grid_of
from desktop_agent_sandbox.protocol.documents import OFFICE_SUFFIXES
from desktop_agent_sandbox.protocol.tables import (
    Column,
    ColumnType,
    CsvText,
    FileInfo,
    Preview,
    TableInfo,
)
from desktop_agent_sandbox.tables.choosing import all_tables, chosen_table, no_cells, tables_in
from desktop_agent_sandbox.tables.contents import contents_of
from desktop_agent_sandbox.tables.errors import OCR_IS_OFF, NoTableError, TableError, shorten
from desktop_agent_sandbox.tables.formats.detect import Format, TableFile, identify
from desktop_agent_sandbox.tables.formats.parts import open_parts
from desktop_agent_sandbox.tables.layout.numbering import frame_rows
from desktop_agent_sandbox.tables.limits import memory_limit
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.previews import start_of_text, thumbnail
from desktop_agent_sandbox.tables.privacy.names import ROWS_JUDGED, is_beyond_doubt
from desktop_agent_sandbox.tables.privacy.secrets import looks_secret, samples
from desktop_agent_sandbox.tables.sheet import Table
from desktop_agent_sandbox.workbook.scanning import widest_first_row

_PROFILE_ROWS = 100
_COUNTING = Options(sample=50_000, count=True)
# A file up to this size is profiled whole, so that its rows and its totals are known.
_PROFILE_WHOLE_BYTES = 2**17
_PREVIEW_WHOLE_BYTES = 2**23
# Cautious speeds, in bytes a second, of the formats that must be loaded whole to be sampled.
_SPEEDS: dict[Format, int] = {
    "xls": 4_000_000,
    "CAMT": 2_000_000,
    **dict.fromkeys(("HTML", "web archive", "PDF", "OFX", "MT940", "ZIP"), 500_000),
    "ods": 200_000,
}
# Of a table that is loaded and named. Converting its columns stops at the deadline.
_COLUMNS_A_SECOND = 5_000
_PROFILE_CELLS = 20_000
_EXAMPLES, _EXAMPLE_ROWS = 3, 300
# Of the time left, the share for converting. The rest is for describing what was converted.
_CONVERTING = 0.7
_MAX_CSV_BYTES = 2**26


def inspect_files(paths: list[str]) -> list[FileInfo]:
    """Every table of every file, with exact numbers of rows."""
    return [_inspect(path) for path in paths]


def profile_files(paths: list[str], seconds: float) -> list[FileInfo]:
    """A quick look at each file that the time allows, with examples of each column's values."""
    deadline = time.monotonic() + seconds
    profiles = []
    for path in paths:
        if time.monotonic() >= deadline:
            break
        if profile := _profile(path, deadline):
            profiles.append(profile)
    return profiles


def survey_files(paths: list[str], seconds: float) -> list[FileInfo]:
    deadline = time.monotonic() + seconds
    return [_survey(path) for path in paths if time.monotonic() < deadline]


def preview_file(path: str, max_rows: int, ocr: bool = False) -> Preview:
    try:
        file = _file(path)
        if not ocr and (png := thumbnail(file)):
            return Preview(png=png, is_scan=True)
        if file.suffix.lower() in (".md", *OFFICE_SUFFIXES) and not file.name.startswith("~$"):
            return Preview(text=start_of_text(file, ocr))
        try:
            small = file.stat().st_size < _PREVIEW_WHOLE_BYTES
            options = Options(ocr=ocr, sample=None if small else max_rows + 1000)
            source = identify(file, options)
            tables = list(all_tables(source, options))
            if not tables:
                raise no_cells()
        except TableError as error:
            text = start_of_text(file, ocr) if isinstance(error, NoTableError) else ""
            cause = None if text else str(error)
            return Preview(text=text, error=cause, is_scan=OCR_IS_OFF in str(error))
        # The one that `read_table` gives comes first.
        tables.sort(key=lambda table: not table.substantial)
        info = FileInfo(path, tables=tuple(_describe(table) for table in tables))
        grid = grid_of(tables[0].frame, max_rows)
        # Rows that were not counted are None in `info`, and the grid claims only those it holds.
        rows = info.tables[0].rows or len(grid.cells[0] if grid.cells else ())
        is_scan = any(OCR_IS_OFF in note.text for table in tables for note in table.notes)
        text = start_of_text(file, ocr) if ocr and small else ""
        return Preview(info, msgspec.structs.replace(grid, rows=rows), text, is_scan=is_scan)
    except Exception as error:
        return Preview(error=_cause(error))


def table_as_csv(path: str, sheet: str | None) -> CsvText:
    """The clean table as data: ISO dates, every digit, and text exactly as it is."""
    try:
        options = Options()
        table = chosen_table(identify(_file(path), options), sheet, options)
        text = table.frame.to_csv(index=False, lineterminator="\n")
    except Exception as error:
        return CsvText(error=_cause(error))
    if len(text.encode()) > _MAX_CSV_BYTES:
        limit = _MAX_CSV_BYTES // 2**20
        return CsvText(error=f"This table is over {limit} MB as CSV. Ask for it in a task instead.")
    return CsvText(text, notes=tuple(table.notes))


def _file(path: str) -> Path:
    file = Path(path)
    if not file.is_file():
        raise TableError("This is not a file." if file.exists() else "There is no such file.")
    return file


def _cause(error: Exception) -> str:
    if isinstance(error, TableError | DocumentError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This file needs more memory than the sandbox has. Raise its limit, or split it."
    if isinstance(error, OSError) and error.strerror:
        return f"This file could not be opened: {error.strerror.lower()}."
    return f"This file could not be read ({type(error).__name__}: {shorten(str(error), 120)})."


def _inspect(path: str) -> FileInfo:
    try:
        file = _file(path)
        fits = file.stat().st_size * 40 < min(memory_limit(), 2**32)
        source = identify(file, Options() if fits else _COUNTING)
        options = Options() if fits and source.format != "Parquet" else _COUNTING
        tables = tuple(_describe(table) for table in all_tables(source, options))
        return FileInfo(path, None if tables else str(no_cells()), tables)
    except Exception as error:
        return FileInfo(path, _cause(error))


def _survey(path: str) -> FileInfo:
    try:
        options = Options()
        tables = (
            msgspec.structs.replace(
                _with_examples(table, path), contents=contents_of(table.frame, _title(table, path))
            )
            for table in all_tables(identify(_file(path), options), options)
        )
        return FileInfo(path, tables=tuple(tables))
    except Exception as error:
        return FileInfo(path, _cause(error))


def _profile(path: str, deadline: float) -> FileInfo | None:
    tables: list[Table] = []
    try:
        file = _file(path)
        size = file.stat().st_size
        source = identify(file, Options(sample=_PROFILE_ROWS))
        width = _rough_width(source)
        now = time.monotonic()
        if _seconds_needed(source, size, width) > deadline - now:
            return None
        whole = source.format == "CSV" and size < _PROFILE_WHOLE_BYTES
        rows = min(max(_PROFILE_CELLS // width, 20), _PROFILE_ROWS)
        stop = now + (deadline - now) * _CONVERTING
        options = Options(sample=None if whole else rows, ocr=False, deadline=stop)
        later: list[str] = []
        with open_parts(source, options) as parts:
            for part in parts:
                if tables and time.monotonic() >= deadline:
                    later.append("" if not part.name or looks_secret(part.name) else part.name)
                else:
                    tables += tables_in(part, source, options)
        numbered: list[Table] = []
        if not all(map(_has_sure_names, tables)):
            again = all_tables(source, replace(options, sure_names=True))
            numbered = list(islice(again, len(tables)))
        return FileInfo(
            path,
            None if tables else str(no_cells()),
            tuple(_with_examples(table, path) for table in tables),
            tuple(_with_examples(table, path) for table in numbered),
            later_sheets=tuple(later),
        )
    except Exception as error:
        return FileInfo(path, _cause(error))


def _has_sure_names(table: Table) -> bool:
    """Most tables have, which spares reading them again."""
    names = [*map(str, table.frame.columns), *table.unconverted]
    return is_beyond_doubt(names, frame_rows(table.frame, ROWS_JUDGED))


def _rough_width(source: TableFile) -> int:
    """By the longest of the first rows, as a title may come first. 1 if that is slow to tell."""
    if source.format == "xlsx":
        return widest_first_row(source.path)
    if source.format != "CSV":
        return 1
    with source.path.open("rb") as file:
        lines = (file.read(2**14) + file.readline(2**20)).splitlines()[:10]
    return 1 + max(line.count(mark) for line in lines for mark in b",;\t|")


def _seconds_needed(source: TableFile, size: int, width: int) -> float:
    if width > 1:
        return width / _COLUMNS_A_SECOND
    kind: Format = "ods" if source.path.suffix.lower() == ".xlsb" else source.format
    return size / _SPEEDS[kind] if kind in _SPEEDS else 0


def _describe(table: Table) -> TableInfo:
    columns = tuple(
        Column(str(name), _type(values)) for name, values in table.frame.items()
    ) + tuple(Column(name, "unknown") for name in table.unconverted)
    rows = None if table.unread is None else len(table.frame) + table.unread
    return TableInfo(table.name, rows, columns, tuple(table.notes))


def _type(values: pd.Series) -> ColumnType:
    by_dtype: dict[str, ColumnType] = {"i": "integer", "u": "integer", "f": "number", "M": "date"}
    by_content: dict[str, ColumnType] = {"boolean": "boolean", "time": "time"}
    return by_dtype.get(values.dtype.kind) or by_content.get(
        pd.api.types.infer_dtype(values), "text"
    )


def _title(table: Table, path: str) -> str:
    return f"{Path(path).stem} {table.name or ''}"


def _with_examples(table: Table, path: str) -> TableInfo:
    info = _describe(table)
    names = [column.name for column in info.columns]
    rows = frame_rows(table.frame, min(max(_PROFILE_CELLS // (len(names) or 1), 20), _EXAMPLE_ROWS))
    found = samples(
        names, [row + [""] * len(table.unconverted) for row in rows], _title(table, path)
    )
    columns = tuple(
        Column(column.name, column.type, _examples(sample.values), sample.secret)
        for column, sample in zip(info.columns, found, strict=True)
    )
    secret = [name for name, sample in zip(names, found, strict=True) if sample.secret_name]
    secret += [table.name] if table.name and looks_secret(table.name) else []
    return msgspec.structs.replace(info, columns=columns, secret_names=tuple(secret))


def _examples(values: list[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for value in values:
        found[shorten(value, 30)] = None
        if len(found) == _EXAMPLES:
            break
    return tuple(found)

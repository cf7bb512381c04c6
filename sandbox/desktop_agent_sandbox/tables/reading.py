"""`read_table`. Its callers are language models, so it also takes pandas' spellings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.shapes import columns_of_parts
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.layout.header import distinct
from desktop_agent_sandbox.tables.listeners import listeners, table_listeners
from desktop_agent_sandbox.tables.options import Options, Wanted, wants_sure_names
from desktop_agent_sandbox.tables.paths import PathLike, is_in_storage, is_one_file, matching_files
from desktop_agent_sandbox.tables.places import Places, keep_places
from desktop_agent_sandbox.tables.sets.archived import archived_set
from desktop_agent_sandbox.tables.sets.batches import Member
from desktop_agent_sandbox.tables.sets.stacking import SOURCE_COLUMN, Stack, joined, read_set

# pandas' arguments for what happens here anyway.
_NEEDLESS = {"engine", "low_memory", "skipinitialspace", "keep_default_na"}
# Naming the mark between thousands settles which one is the decimal mark.
_DECIMAL_BESIDE = {".": ",", ",": "."}
_OWN = "sheet, header, skiprows, nrows, usecols, sep, encoding, decimal, dayfirst, dtype, na_values"


def read_table(
    path: PathLike | Iterable[PathLike],
    sheet: str | int | None = None,
    *,
    header: int | Sequence[int] | Literal["auto"] | None = "auto",
    skiprows: int = 0,
    nrows: int | None = None,
    usecols: Sequence[str | int] | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    dtype: object = None,
    na_values: object = None,
    keep_totals: bool = False,
    keep_rows: bool = False,
    keep_hidden: bool | None = None,
    keep_struck: bool | None = None,
    connection: str = "",
    **pandas_style: Any,
) -> pd.DataFrame:
    """One clean table from a text file, workbook, database, document, bank download or archive.

    Titles, footnotes and total rows are left out, and numbers and dates are converted.
    A list of paths, or a pattern such as "sales *", gives the rows of all those files, with each
    row's file in a last column, "Source file". The arguments override what would be guessed:

    sheet: a sheet's or a table's name, or its number from 0. In a ZIP archive, a file's name or
        a pattern such as "*.csv".
    header: the header's row from 0, a list of rows, or None if there is no header.
    skiprows, nrows, usecols: rows to skip at the top, rows to return, columns to return.
    sep, encoding, decimal, dayfirst: as in pandas.
    dtype: str to convert nothing, or {"Column": "text" | "number" | "date"}.
    na_values: more texts or numbers that mean a blank, or a dict of them by column.
    keep_totals: keep total rows. keep_rows: keep every row under the header.
    keep_hidden, keep_struck: whether rows that are hidden, or struck out, count.

    A path that begins with s3://, or any with `connection`, is in S3 storage. Of a Parquet file
    there, only what `usecols`, `nrows` and `filters=[("year", "==", 2025)]` leave is fetched.
    """
    sheet = pandas_style.pop("sheet_name", sheet)
    sep = pandas_style.pop("delimiter", sep)
    dates = pandas_style.pop("parse_dates", None)
    thousands = pandas_style.pop("thousands", None)
    usecols = pandas_style.pop("columns", usecols)
    remote: dict[Path, str] = {}
    if connection or is_in_storage(path):
        from desktop_agent_sandbox.remote.objects import fetch_objects

        filters = pandas_style.pop("filters", None)
        remote = fetch_objects(path, connection, usecols, filters, nrows)
    decimal = decimal or _DECIMAL_BESIDE.get(thousands)
    if unknown := sorted(pandas_style.keys() - _NEEDLESS):
        raise TypeError(
            f"read_table has no argument {unknown[0]}=. Leave it out, and change the DataFrame "
            f"afterwards. It takes {_OWN}, keep_totals, keep_rows, keep_hidden and "
            "keep_struck."
        )
    if decimal not in (None, ".", ","):
        raise TableError('decimal= must be "." or ",".')
    if not isinstance(skiprows or 0, int) or not isinstance(nrows or 0, int):
        raise TableError("skiprows= and nrows= must each be a number of rows.")
    if not isinstance(sheet, str | None) and not pd.api.types.is_integer(sheet):
        raise TableError("sheet= takes one name or number. Call read_table once for each sheet.")
    types = _types(dtype, dates)
    blanks = _blanks(na_values)
    options = Options(
        header=_header(header),
        skiprows=skiprows or 0,
        sep=sep,
        encoding=encoding,
        decimal=decimal,
        dayfirst=dayfirst,
        types=types,
        na_values=blanks,
        keep_totals=keep_totals,
        keep_rows=keep_rows,
        keep_hidden=keep_hidden,
        keep_struck=keep_struck,
        sample=None if nrows is None else nrows + (skiprows or 0) + 1000,
        sure_names=wants_sure_names(),
    )
    files, is_set = [*remote] or matching_files(path), len(remote) > 1 or not is_one_file(path)
    stack = read_set(files, sheet, options) if is_set else _one_file(files[0], sheet, options)
    _require_columns(stack.names, [name for name in (*types, *blanks) if name is not None])
    names = stack.names if usecols is None else _selected(stack.names, usecols)
    if nrows is not None:
        stack = stack._replace(members=[_first_rows(member, nrows) for member in stack.members])
    frame = joined(stack, files)
    if list(frame.columns) != names:
        frame = frame[names]
    parts = dict(pair for member in stack.members for pair in _parts(member, names, is_set))
    reads, places = zip(*map(parts.__getitem__, files), strict=True)
    reads = tuple(replace(r, path=remote.get(f, r.path)) for r, f in zip(reads, files, strict=True))
    counts = [read.rows for read in reads]
    if is_set:
        sources = pd.array([remote.get(f, f.as_posix()) for f in files], dtype="str").repeat(counts)
        frame[distinct([*names, SOURCE_COLUMN])[-1]] = sources
    if options.sure_names:
        frame.attrs["real_names"] = stack.real_names
    keep_places(frame, places)
    for listener in listeners:
        for read in reads:
            listener(read)
    for table_listener in table_listeners:
        table_listener(frame, reads)
    return frame


def _one_file(file: Path, sheet: str | int | None, options: Options) -> Stack:
    if isinstance(sheet, str) and "*" in sheet and file.suffix.lower() == ".zip":
        member = archived_set(file, sheet, options)
    else:
        member = Member.of_file(file, sheet, options)
    return Stack([member], list(member.table.frame.columns), member.table.real_names)


def _parts(
    member: Member, names: list[str], is_set: bool
) -> Iterator[tuple[Path, tuple[Read, Places]]]:
    """What each of a member's files gave."""
    table, start = member.table, 0
    own = [name for name in names if name in table.frame.columns]
    frame = table.frame if own == list(table.frame.columns) else table.frame[own]
    shapes = columns_of_parts(frame, member.counts)
    for file, count, columns in zip(member.files, member.counts, shapes, strict=True):
        path, rows = os.path.abspath(file), slice(start, start := start + count)
        read = Read(path, table.name, count, tuple(table.notes), columns, table.numbered, is_set)
        pages = None if table.pages is None else table.pages[rows]
        yield file, (read, Places(path, table.sheet, table.lines[rows], pages))


def _first_rows(member: Member, count: int) -> Member:
    table = member.table
    if count < len(table.frame) or table.unread != 0:
        table.frame = table.frame.head(count)
        text = f"Only the first {counted(len(table.frame), 'row')} read (nrows=)"
        table.notes.append(Note("layout", text))
    return member._replace(counts=[len(table.frame)])


def _header(header: object) -> tuple[int, ...] | Literal["auto"]:
    if header in ("auto", "infer"):
        return "auto"
    if header is None or isinstance(header, bool):
        return (0,) if header else ()
    rows: list[Any] = list(header) if isinstance(header, list | tuple | range) else [header]
    if not all(pd.api.types.is_integer(row) and row >= 0 for row in rows):
        raise TableError("header= takes a row's number from 0, a list of them, or None.")
    return tuple(map(int, rows))


def _types(dtype: object, dates: object) -> dict[str | None, Wanted]:
    asked = dtype if isinstance(dtype, Mapping) else {} if dtype is None else {None: dtype}
    types = {name: _wanted(kind) for name, kind in asked.items()}
    if isinstance(dates, list | tuple):
        types |= {name: "date" for name in dates if isinstance(name, str)}
    return types


def _blanks(na_values: Any) -> dict[str | None, tuple[str, ...]]:
    asked = na_values if isinstance(na_values, Mapping) else {None: na_values}
    return {
        name: tuple(map(str, markers if pd.api.types.is_list_like(markers) else [markers]))
        for name, markers in asked.items()
        if markers is not None
    }


def _wanted(kind: object) -> Wanted:
    name = str(getattr(kind, "__name__", kind)).lower()
    if name.startswith(("text", "str", "object", "category")):
        return "text"
    if name.startswith(("num", "int", "float")):
        return "number"
    if name.startswith("date"):
        return "date"
    raise TableError(f'dtype= takes "text", "number" or "date", not {name}.')


def _selected(known: list[str], columns: Sequence[str | int]) -> list[str]:
    wanted = [columns] if isinstance(columns, str) else columns
    by_place = dict(enumerate(known))
    names = [by_place.get(c, str(c)) if isinstance(c, int) else c for c in wanted]
    names = [name for name in names if name != SOURCE_COLUMN or name in known]
    _require_columns(known, names)
    return names


def _require_columns(known: list[str], names: list[str]) -> None:
    for name in names:
        if name not in known:
            raise TableError(f"There is no column {name!r}. The table has {listed(known, 30, 80)}.")

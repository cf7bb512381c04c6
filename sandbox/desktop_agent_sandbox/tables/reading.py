"""`read_table`. Its callers are language models, so it also takes pandas' spellings."""

import difflib
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.shapes import columns_of
from desktop_agent_sandbox.tables.choosing import chosen_table
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.formats.detect import identify
from desktop_agent_sandbox.tables.listeners import listeners, table_listeners
from desktop_agent_sandbox.tables.options import Options, Wanted, wants_sure_names

# pandas' arguments for what happens here anyway.
_NEEDLESS = {"engine", "low_memory", "skipinitialspace", "keep_default_na"}
# Naming the mark between thousands settles which one is the decimal mark.
_DECIMAL_BESIDE = {".": ",", ",": "."}
_OWN = "sheet, header, skiprows, nrows, usecols, sep, encoding, decimal, dayfirst, dtype, na_values"


def read_table(
    path: str | os.PathLike[str],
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
    na_values: str | Iterable[object] | None = None,
    keep_totals: bool = False,
    keep_rows: bool = False,
    keep_hidden: bool | None = None,
    keep_struck: bool | None = None,
    **pandas_style: Any,
) -> pd.DataFrame:
    """One clean table from a text file, workbook, database, document, bank download or archive.

    Titles, footnotes and total rows are left out, and numbers and dates are converted.
    The arguments override what would be guessed:

    sheet: a sheet's or a table's name, or its number from 0.
    header: the header's row from 0, a list of rows, or None if there is no header.
    skiprows, nrows, usecols: rows to skip at the top, rows to return, columns to return.
    sep, encoding, decimal, dayfirst: as in pandas.
    dtype: str to convert nothing, or {"Column": "text" | "number" | "date"}.
    na_values: more texts that mean a blank.
    keep_totals: keep total rows. keep_rows: keep every row under the header.
    keep_hidden, keep_struck: whether rows that are hidden, or struck out, count.
    """
    sheet = pandas_style.pop("sheet_name", sheet)
    sep = pandas_style.pop("delimiter", sep)
    dates = pandas_style.pop("parse_dates", None)
    thousands = pandas_style.pop("thousands", None)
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
    markers = [na_values] if isinstance(na_values, str | int | float) else na_values or ()
    options = Options(
        header=_header(header),
        skiprows=skiprows or 0,
        sep=sep,
        encoding=encoding,
        decimal=decimal,
        dayfirst=dayfirst,
        types=types,
        na_values=tuple(map(str, markers)),
        keep_totals=keep_totals,
        keep_rows=keep_rows,
        keep_hidden=keep_hidden,
        keep_struck=keep_struck,
        sample=None if nrows is None else nrows + (skiprows or 0) + 1000,
        sure_names=wants_sure_names(),
    )
    file = existing_file(path)
    try:
        table = chosen_table(identify(file, options), sheet, options)
    except TableError as error:
        raise type(error)(f"{file.name}: {error}") from None

    frame, notes = table.frame, table.notes
    _require_columns(frame, [name for name in types if name is not None])
    if usecols is not None:
        frame = _selected(frame, usecols)
    if nrows is not None and (nrows < len(frame) or table.unread != 0):
        frame = frame.head(nrows)
        notes.append(Note("layout", f"Only the first {counted(len(frame), 'row')} read (nrows=)"))
    if options.sure_names:
        frame.attrs["real_names"] = table.real_names
    read = Read(
        os.path.abspath(file),
        table.name,
        len(frame),
        tuple(notes),
        columns_of(frame),
        numbered=table.numbered,
    )
    for listener in listeners:
        listener(read)
    for table_listener in table_listeners:
        table_listener(frame, read)
    return frame


def existing_file(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"read_table takes one file's path, not a {type(path).__name__}. For several files, "
            "use pd.concat([read_table(path) for path in paths], ignore_index=True)."
        )
    file = Path(path)
    if file.is_file():
        return file
    if file.is_dir():
        names = sorted(name for name in os.listdir(file) if not name.startswith("."))
        raise IsADirectoryError(
            f'"{file}" is a folder. Read one file of it: {listed(names, 8, 200)}.'
        )
    if any(wildcard in file.name for wildcard in "*?"):
        raise FileNotFoundError(
            "read_table reads one file. For several, use pd.concat([read_table(path) for path "
            f"in sorted(glob.glob({str(file)!r}))], ignore_index=True)."
        )
    # macOS stores an accent apart from its letter, and nobody types it so.
    for form in ("NFC", "NFD"):
        if (same := Path(unicodedata.normalize(form, str(file)))).is_file():
            return same
    raise FileNotFoundError(f'There is no file "{file}". {_nearest_files(file)}')


def _nearest_files(missing: Path) -> str:
    folder = missing.parent if missing.parent.is_dir() and not missing.is_absolute() else Path()
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in sorted(names))
    files = [file for file in islice(found, 5000) if not file.name.startswith((".", "~$"))]
    by_name = {file.name.casefold(): str(file) for file in reversed(files)}
    if close := difflib.get_close_matches(missing.name.casefold(), by_name):
        return f"Did you mean {listed([by_name[name] for name in close], 3, 200)}?"
    return f"The folder has {listed([str(file) for file in files], 8, 200) or 'no files'}."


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


def _wanted(kind: object) -> Wanted:
    name = str(getattr(kind, "__name__", kind)).lower()
    if name.startswith(("text", "str", "object", "category")):
        return "text"
    if name.startswith(("num", "int", "float")):
        return "number"
    if name.startswith("date"):
        return "date"
    raise TableError(f'dtype= takes "text", "number" or "date", not {name}.')


def _selected(frame: pd.DataFrame, columns: Sequence[str | int]) -> pd.DataFrame:
    wanted = [columns] if isinstance(columns, str) else columns
    by_place = dict(enumerate(frame.columns))
    names = [by_place.get(c, str(c)) if isinstance(c, int) else c for c in wanted]
    _require_columns(frame, names)
    return frame[names]


def _require_columns(frame: pd.DataFrame, names: list[str]) -> None:
    for name in names:
        if name not in frame.columns:
            known = listed(list(frame.columns), 30, 80)
            raise TableError(f"There is no column {name!r}. The table has {known}.")

"""A short cut for a long text file that a program wrote, with nothing in it to tidy.

Holding every cell as text costs twice the time and the memory of converting it at once. So the
first rows say what each column is, and the rest is converted piece by piece. The rows that could
be anything but records are then read in the usual way too. If that changes any of them, or gives
a note, the short cut is given up.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from desktop_agent_sandbox.tables.formats.delimited import read_delimited, without_marks
from desktop_agent_sandbox.tables.formats.detect import TableFile
from desktop_agent_sandbox.tables.layout.tidy import tidy_tables
from desktop_agent_sandbox.tables.layout.totals.labels import ANY_WORD
from desktop_agent_sandbox.tables.limits import memory_limit
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Indices, Sheet, Table
from desktop_agent_sandbox.tables.strings import (
    as_mask,
    evenly_spelled,
    possible_identifiers,
    possible_oddities,
    strings,
)

_FROM_BYTES = 2**22
_PIECE_BYTES = 2**22
_MEMORY_PER_BYTE = 5
_MAX_COLUMNS = 200
_FIRST_ROWS, _END_ROWS, _MAX_ODD_ROWS = 1_000, 60, 5_000
# Larger numbers may be codes, or may have been shortened by Excel.
_LARGEST = 1e11
_TEXT = pa.large_string()


class _Untidy(Exception):
    pass


class _Plan(NamedTuple):
    """What the first rows say of the file."""

    path: Path
    separator: str
    types: list[pa.DataType]
    # The columns that have no blank there.
    full: list[bool]


def clean_table(source: TableFile, options: Options) -> Table | None:
    size = source.path.stat().st_size if source.format == "CSV" else 0
    plain = Options(sure_names=options.sure_names, habits=options.habits) == options
    is_text = source.encoding.startswith("utf-8")
    if not (plain and is_text and _FROM_BYTES < size < memory_limit() / _MEMORY_PER_BYTE):
        return None
    first = read_delimited(source.path, source.encoding, replace(options, sample=_FIRST_ROWS))
    if options.habits or len(first.columns) > _MAX_COLUMNS or len(first.separator or "") != 1:
        return None
    try:
        head = _as_it_stands(first, options)
        types = list(map(_type, head.frame.dtypes, first.columns))
        full = [not column.null_count for column in first.columns]
        frame, odd = _converted(_Plan(source.path, str(first.separator), types, full), size)
        frame.columns = head.frame.columns
        _require_same(frame.iloc[: len(head.frame)], head)
        odd = odd[(odd >= _END_ROWS) & (odd < len(frame) - _END_ROWS)]
        between = [frame.iloc[odd]] if len(odd) else []
        rows = pd.concat([frame.head(_END_ROWS), *between, frame.tail(_END_ROWS)])
        _require_same(rows, _as_it_stands(_written(first, rows), options))
    except (_Untidy, pa.ArrowException):
        return None
    return replace(head, frame=frame, lines=np.arange(2, len(frame) + 2, dtype=np.int32), unread=0)


def _type(dtype: Any, text: pa.Array) -> pa.DataType:
    if dtype == "str":
        return _TEXT
    if dtype.kind not in "ifM":
        raise _Untidy
    # pandas holds whole numbers as floats where some are blank.
    is_whole = dtype.kind == "f" and not pc.ascii_is_decimal(text[1:]).false_count
    return pa.int64() if is_whole else pa.from_numpy_dtype(dtype)


def _as_it_stands(sheet: Sheet, options: Options) -> Table:
    """The sheet's table, if that is all of it."""
    table, *others = tidy_tables(sheet, options)
    shape = len(sheet.columns[0]) - 1, len(sheet.columns)
    if others or table.notes or table.frame.shape != shape or not table.substantial:
        raise _Untidy
    return table


def _require_same(rows: pd.DataFrame, table: Table) -> None:
    ours = rows.reset_index(drop=True)
    # Whole numbers are floats if any of the column is blank.
    floats = {name: float for name, dtype in ours.dtypes.items() if dtype.kind == "f"}
    numbers = set(table.frame.select_dtypes("number"))
    if not floats.keys() <= numbers or not ours.equals(table.frame.astype(floats)):
        raise _Untidy


def _written(first: Sheet, rows: pd.DataFrame) -> Sheet:
    """These rows as text, under the file's header."""
    cells = [pa.array(values).cast(_TEXT).to_pylist() for _, values in rows.items()]
    columns = [
        strings([column[0].as_py(), *(cell and cell.strip() for cell in own)])
        for column, own in zip(first.columns, cells, strict=True)
    ]
    # The numbers are as a program writes them, whatever the file's locale.
    stored = [np.arange(len(rows) + 1) * (dtype.kind in "if") > 0 for dtype in rows.dtypes]
    return Sheet(list(map(without_marks, columns)), stored)


def _converted(plan: _Plan, size: int) -> tuple[pd.DataFrame, Indices]:
    """All the rows, and which of them are odd."""
    with plan.path.open("rb") as file:
        edges = [len(file.readline())]
        while edges[-1] < size:
            file.seek(edges[-1] + _PIECE_BYTES)
            edges.append(min(len(file.readline()) + edges[-1] + _PIECE_BYTES, size))
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        pieces = list(pool.map(partial(_piece, plan), pairwise(edges)))
        starts = np.cumsum([0, *(len(columns[0]) for columns, _ in pieces)])
        odd = np.concatenate([own + at for (_, own), at in zip(pieces, starts, strict=False)])
        if len(odd) > _MAX_ODD_ROWS or starts[-1] < _FIRST_ROWS * 2:
            raise _Untidy
        columns = [[own[index] for own, _ in pieces] for index in range(len(plan.types))]
        del pieces
        joined = dict(enumerate(pool.map(_joined, columns)))
    return pd.DataFrame(joined, copy=False), odd


def _joined(pieces: list[pa.Array]) -> object:
    """The list is emptied, so that its memory is free for the next column."""
    if pieces[0].type == _TEXT:
        return pd.array(pa.chunked_array(pieces), dtype="str")
    values = np.concatenate([piece.to_numpy(zero_copy_only=False) for piece in pieces])
    pieces.clear()
    if values.dtype.kind in "if":
        largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
        usual = pd.Series(values[:: len(values) // _FIRST_ROWS]).abs().mean()
        # The first rows have no total, so any total is of more rows than those.
        if largest >= _LARGEST or largest > usual * _FIRST_ROWS / 2:
            raise _Untidy
    return values


def _piece(plan: _Plan, span: tuple[int, int]) -> tuple[list[pa.Array], Indices]:
    with plan.path.open("rb", buffering=0) as file:
        file.seek(span[0])
        text = file.read(span[1] - span[0])
    quoted, is_ascii = b'"' in text, text.isascii()
    # Whole numbers come as text first, since 007 is not 7.
    types = {str(n): _TEXT if kind == pa.int64() else kind for n, kind in enumerate(plan.types)}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(text)),
        pyarrow.csv.ParseOptions(
            delimiter=plan.separator, quote_char=quoted and '"', ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types, check_utf8=not is_ascii, null_values=[""], strings_can_be_null=True
        ),
    )
    if b"\0" in text or (quoted and len(table) != text.count(b"\n") + (text[-1:] != b"\n")):
        raise _Untidy
    columns = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table]
    odd, blanks = np.zeros(len(table), bool), np.zeros(len(table), np.int16)
    is_dated = any(pa.types.is_timestamp(kind) for kind in plan.types)
    for index, (column, kind) in enumerate(zip(columns, plan.types, strict=True)):
        if column.null_count:
            blanks += (blank := as_mask(column.is_null()))
            odd |= blank & plan.full[index]
        if kind == pa.int64():
            if len(possible_identifiers(column)):
                raise _Untidy
            columns[index] = column.cast(kind)
        elif kind == _TEXT:
            if not is_ascii and evenly_spelled(column) is not column:
                raise _Untidy
            odd |= possible_oddities(column)
            # Where records have dates, a total mostly shows by having none.
            if not is_dated:
                cells = pc.unique(column)
                words = cells.filter(pc.match_substring_regex(cells, ANY_WORD, ignore_case=True))
                odd |= as_mask(pc.is_in(column, words)) if len(words) else False
    return columns, np.flatnonzero(odd | (blanks * 2 >= len(columns)))

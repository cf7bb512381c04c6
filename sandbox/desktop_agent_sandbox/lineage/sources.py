"""The tables that were read. Each of their rows gets a number that no other has."""

import csv
import hashlib
import io
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from desktop_agent_sandbox.lineage.cells import Original
from desktop_agent_sandbox.lineage.found import Untraceable, require
from desktop_agent_sandbox.lineage.known import Call, Table, column_values, name_of, with_table
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.tables.places import Places, parts_of
from desktop_agent_sandbox.watch.origins import origin_of

# With any of these, pandas' rows are not simply the file's records after its header.
_IRREGULAR = ("escapechar", "lineterminator", "dialect", "filters")
# These may drop records, which only a count of the whole file rules out.
_DROPPING = ("comment", "on_bad_lines")
_PACKED = (".gz", ".bz2", ".zip", ".xz", ".zst", ".tar")


class Source(NamedTuple):
    first_row: int
    frame: pd.DataFrame
    places: Sequence[Places]
    # Of each place's file.
    hashes: Sequence[str]
    reads: Sequence[Read]
    table: Table


sources: list[Source] = []


def add_source(frame: pd.DataFrame, places: Sequence[Places], reads: Sequence[Read] = ()) -> Table:
    require(sum(len(each.lines) for each in places) == len(frame))
    first = sources[-1].first_row + len(sources[-1].frame) if sources else 0
    kept, real = frame.copy(deep=False), real_names(frame)
    columns = [
        Original(name_of(real.get(label, label)), first, partial(column_values, kept, number))
        for number, label in enumerate(kept.columns)
    ]
    table = Table(Original("rows", first, None), columns)
    sources.append(Source(first, kept, places, [_hash(p.file) for p in places], reads, table))
    with_table(frame, table)
    return table


def real_names(frame: pd.DataFrame) -> dict[Any, str]:
    """The file's own names for the columns that structure mode has numbered."""
    return dict(frame.attrs.get("real_names", {}))


def table_was_read(frame: pd.DataFrame, reads: Sequence[Read]) -> None:
    with suppress(Untraceable):
        add_source(frame, parts_of(frame), reads)


def pandas_read(call: Call) -> Any:
    """pandas' own readers keep no lines, so those are worked out from the arguments."""
    frames = call.result.values() if isinstance(call.result, dict) else [call.result]
    for frame in frames:
        [origin] = origin_of(frame).sources
        if not any(call.options.get(name) for name in _IRREGULAR):
            lines = _lines(call, origin.path, len(frame))
            add_source(frame, [Places(origin.path, origin.sheet, lines.astype(np.int32))])
    return call.result


def _lines(call: Call, path: str, count: int) -> NDArray[Any]:
    options = call.options
    if call.name in ("read_parquet", "read_feather"):
        return np.arange(count) + 1
    is_workbook = call.name in ("read_excel", "parse")
    may_drop = any(options.get(name) for name in _DROPPING)
    header = options.get("header", 0 if is_workbook else "infer")
    if header == "infer":
        header = 0 if options.get("names") is None else None
    if isinstance(header, list):
        # pandas may then take one more row for the names of the index.
        require(options.get("index_col") is None)
        header = max(header)
    above = 0 if header is None else header + 1
    skipped = options.get("skiprows") or 0
    is_skipped = skipped if callable(skipped) else _among(skipped)
    if is_workbook:
        require(not may_drop and len(call.args) <= (1 if call.name == "parse" else 2))
        rows = (row for row in range(1 << 21) if not is_skipped(row))
        return np.fromiter(rows, np.int64, above + count)[above:] + 1
    require(not path.lower().endswith(_PACKED))
    data, below = Path(path).read_bytes(), options.get("skipfooter", 0)
    whole = options.get("nrows") is None
    # An open file may have been read from already.
    require(whole or (isinstance(call.argument(0, ""), str | os.PathLike) and not may_drop))
    plainly = data.count(b"\n") + (not data.endswith(b"\n")) == above + count
    if plainly and whole and not skipped and data.count(b"\r") == data.count(b"\r\n"):
        return np.arange(count) + above + 1
    starts = _record_starts(data, options, is_skipped)[above:]
    require(not whole or len(starts) == count + below)
    return np.array(starts[:count])


def _among(skipped: Any) -> Any:
    return (range(skipped) if isinstance(skipped, int) else set(skipped)).__contains__


def _record_starts(data: bytes, options: Mapping[str, Any], is_skipped: Any) -> list[int]:
    """The line on which each record begins. A quoted cell may hold line breaks."""
    text = data.decode(options.get("encoding") or "utf-8-sig", "replace")
    separator = options.get("sep") or options.get("delimiter") or ","
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator if len(separator) == 1 else ",",
        quotechar=options.get("quotechar", '"'),
        quoting=options.get("quoting", csv.QUOTE_MINIMAL),
        skipinitialspace=options.get("skipinitialspace", False),
    )
    starts, start = [], 1
    for number, cells in enumerate(reader):
        is_blank = len(cells) < 2 and not "".join(cells).strip()
        if not is_skipped(number) and not (is_blank and options.get("skip_blank_lines", True)):
            starts.append(start)
        start = reader.line_num + 1
    return starts


def _hash(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()

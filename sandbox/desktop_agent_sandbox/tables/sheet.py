"""A rectangle of cells as text: what every format is turned into before it is tidied."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.limits import MAX_COLUMNS, MAX_SHEET_CELLS
from desktop_agent_sandbox.tables.wording import TableError

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
T = TypeVar("T")
R = TypeVar("R")


class Merge(NamedTuple):
    """Merged cells. All four edges are inside."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    # Arrow strings, trimmed, and null where a cell is empty.
    columns: list[pa.Array]
    # For each column, the cells that the file stores as numbers, which no locale can change.
    stored: list[Mask] | None = None
    merges: list[Merge] = field(default_factory=list)
    # Given by formats that name their columns, and so have no layout to guess.
    names: list[str] | None = None
    separator: str | None = None
    notes: list[Note] = field(default_factory=list)
    # The rows that a sample passed over, or None if they were not counted.
    unread: int | None = 0

    @cached_property
    def filled(self) -> Mask:
        """By column, then by row."""
        masks = [column.is_valid().to_numpy(zero_copy_only=False) for column in self.columns]
        return np.array(masks, dtype=bool, ndmin=2)


@dataclass
class Block:
    """Some of a sheet's rows and columns. Its methods count rows from its own first one."""

    sheet: Sheet
    rows: Indices
    columns: Indices

    @cached_property
    def filled(self) -> Mask:
        return self.sheet.filled[self.columns].take(self.rows, axis=1)

    @cached_property
    def counts(self) -> Indices:
        """How many cells each row fills."""
        counts: Indices = self.filled.sum(axis=0, dtype=np.int32)
        return counts

    def after_gap(self, position: int) -> bool:
        return position > 0 and bool(self.rows[position] - self.rows[position - 1] > 1)

    def only(self, positions: slice | Indices | Mask) -> "Block":
        return Block(self.sheet, self.rows[positions], self.columns)

    def without(self, positions: Sequence[int]) -> "Block":
        return (
            Block(self.sheet, np.delete(self.rows, positions), self.columns) if positions else self
        )

    def text(self, positions: slice | Indices | list[int]) -> list[list[str]]:
        rows = self.rows[positions]
        cells = [_take(self.sheet.columns[column], rows).to_pylist() for column in self.columns]
        return [[cell or "" for cell in row] for row in zip(*cells, strict=True)]

    def column(self, index: int) -> pa.Array:
        return _take(self.sheet.columns[self.columns[index]], self.rows)

    def stored(self, index: int) -> Mask | None:
        stored = self.sheet.stored
        return None if stored is None else stored[self.columns[index]][self.rows]


@dataclass
class Table:
    frame: pd.DataFrame
    notes: list[Note] = field(default_factory=list)
    # As in `Sheet`.
    unread: int | None = 0
    name: str | None = None
    # It has a header, rows and several columns, which a cover page has not.
    substantial: bool = True


class Part(NamedTuple):
    """A sheet, a database's table or the like, which is loaded only when it is wanted."""

    name: str | None
    load: Callable[[], Sheet | Table]
    hidden: bool = False


def _take(column: pa.Array, rows: Indices) -> pa.Array:
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return column.slice(rows[0], len(rows))
    return column.take(rows)


def each_column(work: Callable[[T], R], columns: Sequence[T], rows: int) -> list[R]:
    """Arrow releases the interpreter's lock, so long columns are worth a thread each."""
    if rows < 100_000:
        return [work(column) for column in columns]
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        return list(pool.map(work, columns))


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def blanked(column: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, column.type), column) if where.true_count else column


def trimmed(column: pa.Array) -> pa.Array:
    column = pc.utf8_trim_whitespace(column)
    return blanked(column, pc.equal(pc.binary_length(column), 0))


def require_size(height: int, width: int) -> None:
    if width > MAX_COLUMNS or height * width > MAX_SHEET_CELLS:
        raise TableError(
            f"This table spans {height:,} rows and {width:,} columns, past the limit of "
            f"{MAX_COLUMNS:,} columns and {MAX_SHEET_CELLS:,} cells. Delete stray cells far "
            "from the data, or split it."
        )


def sheet_of(rows: Sequence[Sequence[object]]) -> Sheet:
    """A sheet from rows of Python values, of any lengths."""
    require_size(len(rows), max(map(len, rows), default=0))
    return sheet_of_columns(zip_longest(*rows))


def sheet_of_columns(columns: Iterable[Sequence[object]]) -> Sheet:
    texts, stored = [], []
    for values in columns:
        spelled = [value if type(value) is str else _spell(value) for value in values]
        texts.append(trimmed(pa.array(spelled, pa.large_string())))
        stored.append(np.array([type(value) in (float, int) for value in values], dtype=bool))
    return Sheet(texts, stored)


def _spell(value: object) -> str | None:
    if isinstance(value, float):
        if value != value:
            return None
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value)

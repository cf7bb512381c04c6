"""A rectangle of cells as text: what every format is turned into before it is tidied."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.habits import Sign
from desktop_agent_sandbox.tables.limits import MAX_COLUMNS, MAX_SHEET_CELLS
from desktop_agent_sandbox.tables.strings import Mask, as_mask, lost_spaces, strings, trimmed
from desktop_agent_sandbox.workbook.looks.record import Looks

Indices = NDArray[np.intp]
T = TypeVar("T")
R = TypeVar("R")

_SHORT_SHEET = 1000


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
    # The columns in which some cells had spaces around them.
    padded: set[int] = field(default_factory=set)
    looks: Looks = field(default_factory=Looks)
    # By column and row: the currency or the measure that a cell's number format shows.
    units: dict[int, dict[int, str]] = field(default_factory=dict)
    # It is one table from a printed page, whose totals are there to prove that no row was lost.
    printed: bool = False
    # The rows that a running balance has shown to be payments, whatever else they look like.
    payments: set[int] = field(default_factory=set)
    # The text at the top of the document's first page.
    letterhead: str = ""
    # Where a person finds the row with this index.
    place: Callable[[int], str] = field(default=lambda row: f"row {row + 1:,}")
    # For each row: the line of a text file on which it starts, if that is not its own number.
    lines: Indices | None = None
    # For each row of a PDF's table.
    pages: Sequence[int] | None = None

    def lines_of(self, rows: Indices) -> NDArray[np.int32]:
        lines = rows if self.lines is None else self.lines[rows] - 1
        return np.add(lines, 1, dtype=np.int32, casting="unsafe")

    @cached_property
    def filled(self) -> Mask:
        """Which cells hold something, by column and then by row."""
        filled = np.ones((len(self.columns), len(self.columns[0]) if self.columns else 0), bool)
        for index, column in enumerate(self.columns):
            if column.null_count:
                filled[index] = as_mask(column.is_valid())
        return filled

    @cached_property
    def grid(self) -> NDArray[np.object_]:
        """The cells by row and then by column. For a short sheet, this beats asking Arrow."""
        cells = pa.concat_arrays(self.columns).fill_null("").to_numpy(zero_copy_only=False)
        grid: NDArray[np.object_] = cells.reshape(len(self.columns), -1).T
        return grid


@dataclass
class Block:
    """Some of a sheet's rows and columns. Its methods count rows from its own first one."""

    sheet: Sheet
    rows: Indices
    columns: Indices

    @cached_property
    def filled(self) -> Mask:
        return self.sheet.filled[_run(self.columns)][:, _run(self.rows)]

    @cached_property
    def counts(self) -> Indices:
        """How many cells each row fills."""
        counts: Indices = self.filled.sum(axis=0, dtype=np.int32)
        return counts

    def after_gap(self, position: int) -> bool:
        return position > 0 and bool(self.rows[position] - self.rows[position - 1] > 1)

    def among(self, rows: Collection[int]) -> Mask:
        """Which of the block's rows are among these of the sheet."""
        return np.isin(self.rows, list(rows)) if rows else np.zeros(len(self.rows), bool)

    def only(self, positions: slice | Indices | Mask) -> "Block":
        return Block(self.sheet, self.rows[positions], self.columns)

    def without(self, positions: Sequence[int]) -> "Block":
        return (
            Block(self.sheet, np.delete(self.rows, positions), self.columns) if positions else self
        )

    def text(self, positions: slice | Indices | list[int]) -> list[list[str]]:
        rows = self.rows[positions]
        if len(self.sheet.columns[0]) > _SHORT_SHEET:
            cells = [_take(self.sheet.columns[column], rows).to_pylist() for column in self.columns]
            return [[cell or "" for cell in row] for row in zip(*cells, strict=True)]
        text: list[list[str]] = self.sheet.grid[np.ix_(rows, self.columns)].tolist()
        return text

    def spread(self) -> list[list[str]]:
        """A few rows from all over the block: enough to tell what each column holds."""
        wanted = 20 if len(self.columns) < 200 else 5
        return self.text(slice(None, None, len(self.rows) // wanted + 1))

    def column(self, index: int) -> pa.Array:
        return _take(self.sheet.columns[self.columns[index]], self.rows)

    def stored(self, index: int) -> Mask | None:
        stored = self.sheet.stored
        return None if stored is None else stored[self.columns[index]][self.rows]


@dataclass
class Table:
    frame: pd.DataFrame
    # As in `Places`.
    lines: NDArray[np.int32]
    notes: list[Note] = field(default_factory=list)
    # As in `Sheet`.
    unread: int | None = 0
    name: str | None = None
    # It has a header, rows and several columns, which a cover page has not.
    substantial: bool = True
    # The names of the columns, after the frame's, that `Options.deadline` left no time for.
    unconverted: list[str] = field(default_factory=list)
    # With `Options.sure_names`: the file's own name for each column that was numbered.
    real_names: dict[str, str] = field(default_factory=dict)
    # With that option too: whether its header is another than it would be without.
    header_moved: bool = False
    pages: NDArray[np.int32] | None = None
    # The name of the sheet that it is on, which several tables may share.
    sheet: str | None = None
    # What its cells say of how files like it are written.
    signs: set[Sign] = field(default_factory=set)

    def key(self, name: str) -> str:
        """What a column goes by among files, which differ in their capitals and spaces."""
        return " ".join(self.real_names.get(name, name).replace("_", " ").casefold().split())

    @property
    def numbered(self) -> bool:
        return self.header_moved or bool(self.real_names)


class Part(NamedTuple):
    """A sheet, a database's table or the like, which is loaded only when it is wanted."""

    name: str | None
    load: Callable[[], Sheet | Table]
    hidden: bool = False
    # Another of the file's parts is plainly the main one.
    minor: bool = False
    # It is a printed list of payments, which may be only one section of a statement.
    has_payments: bool = False


def _run(indices: Indices) -> slice | Indices:
    """The indices as a slice if they are consecutive, which saves a copy."""
    if len(indices) and indices[-1] - indices[0] == len(indices) - 1:
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices


def _take(column: pa.Array, rows: Indices) -> pa.Array:
    run = _run(rows)
    return column[run] if isinstance(run, slice) else column.take(rows)


def each_column(work: Callable[[T], R], columns: Sequence[T], rows: int) -> list[R]:
    """The result of `work` for each column. Long ones get a thread, as Arrow frees the lock."""
    if rows < 100_000:
        return [work(column) for column in columns]
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        return list(pool.map(work, columns))


def require_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TableError(
            f"This table has {width:,} columns, past the limit of {MAX_COLUMNS:,}. "
            "Split it, or save it with its rows and columns swapped."
        )


def require_size(height: int, width: int) -> None:
    require_width(width)
    if height * width > MAX_SHEET_CELLS:
        raise TableError(
            f"This table spans {height:,} rows and {width:,} columns, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the data, or split it."
        )


def sheet_of(rows: Sequence[Sequence[object]]) -> Sheet:
    """A sheet from rows of Python values, of any lengths."""
    require_size(len(rows), max(map(len, rows), default=0))
    return sheet_of_columns(zip_longest(*rows))


def sheet_of_columns(columns: Iterable[Sequence[object]]) -> Sheet:
    texts, stored, padded = [], [], set()
    for index, values in enumerate(columns):
        written = strings([value if type(value) is str else _spell(value) for value in values])
        texts.append(trimmed(written))
        if lost_spaces(written, texts[-1]):
            padded.add(index)
        stored.append(np.array([type(value) in (float, int) for value in values], dtype=bool))
    return Sheet(texts, stored, padded=padded)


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

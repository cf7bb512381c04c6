"""The rows behind a number, as the sandbox describes them to the host."""

from typing import Literal

from msgspec import Struct

from desktop_agent_sandbox.protocol.tables import Cell, Grid

# How a step showed a number. A file stands for any table that the step saved.
Showing = Literal["text", "table", "chart", "file"]


class Sighting(Struct, frozen=True):
    """One place where a step showed a number."""

    # By which its rows can be asked for.
    number: int
    step: int
    showing: Showing
    value: float
    # Its line of text, or the names of its row and column.
    label: str
    # Equal for sightings with the same rows. Empty where `reason` says why none are known.
    rows_key: str
    reason: str = ""
    # It is a cell of the data given to a chart library, which may have drawn totals instead.
    may_be_undrawn: bool = False


class StoredCell(Struct, frozen=True):
    """A cell of a table that a step showed or saved, as the history has it."""

    step: int
    # Which of the step's tables. None for one that it saved.
    table: int | None
    row: int
    column: int
    # The whole row, since a query may give its rows in another order each time.
    values: tuple[Cell, ...]


class SourceSheet(Struct, frozen=True):
    file: str
    sheet: str | None
    # Of the file as it was read.
    sha256: str
    # Its rows go by their pages, and have no lines.
    paged: bool = False


class RowSet(Struct, frozen=True):
    """Rows of the person's files. A row that counts twice is here twice."""

    # For each row: which of the lineage's sheets, and its line or page there.
    sheets: list[int]
    lines: list[int]
    # The cells of the first rows, after columns for their places.
    grid: Grid
    # Each row's number in its table, which tells the rows of a page apart. Empty without pages.
    records: list[int] = []


class Part(Struct, frozen=True):
    """The rows of one sum, count or the like. A share has two."""

    sentence: str
    rows: RowSet
    # What the rows come to, such as ("Total", 127.75).
    total: tuple[str, float] | None
    # Its rows only gave values to the rows of another part, as a price list does.
    is_lookup: bool
    left_out: int
    # What the reader left out before the code saw the table, such as total rows.
    notes: tuple[str, ...] = ()


class Lineage(Struct, frozen=True):
    sentence: str = ""
    sheets: tuple[SourceSheet, ...] = ()
    parts: tuple[Part, ...] = ()
    # Why no rows can be shown.
    reason: str = ""

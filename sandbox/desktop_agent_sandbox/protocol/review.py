"""What an edit did to a file, for the person who must approve it."""

from typing import Literal

from msgspec import Struct


class CellChange(Struct, frozen=True):
    sheet: str | None
    # As a spreadsheet names it, such as B2, in the edited file.
    cell: str
    before: str
    after: str


class RowChange(Struct, frozen=True):
    sheet: str | None
    kind: Literal["inserted", "deleted"]
    # Counted from 1: in the edited file if inserted, in the original if deleted.
    row: int
    values: tuple[str, ...]


class ColumnChange(Struct, frozen=True):
    sheet: str | None
    kind: Literal["inserted", "deleted"]
    # A letter: in the edited file if inserted, in the original if deleted.
    column: str
    # From the first row down.
    values: tuple[str, ...]


class Comparison(Struct, frozen=True):
    """The differences between two versions. `summary` counts all, even where lists were cut."""

    kind: Literal["text", "table", "image", "other"]
    # One short line, such as "2 cells; 1 formula became a value".
    summary: str
    # What the edit would lose, such as "3 formulas became values" or "1 chart".
    losses: tuple[str, ...] = ()
    # Sheets and columns that were added, removed, renamed or moved, a sentence each.
    layout: tuple[str, ...] = ()
    cells: tuple[CellChange, ...] = ()
    rows: tuple[RowChange, ...] = ()
    # A unified diff, for text.
    diff: str = ""
    # Thumbnails, for images.
    before_png: bytes = b""
    after_png: bytes = b""
    cut: bool = False
    # What the columns that `layout` names hold.
    columns: tuple[ColumnChange, ...] = ()
    # No cell or line differs and nothing is lost, though the file may be saved differently.
    same: bool = False

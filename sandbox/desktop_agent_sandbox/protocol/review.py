"""What an edit did to a file, for the person who must approve it."""

from typing import Literal

from msgspec import Struct

from desktop_agent_sandbox.protocol.documents import Document


class CellChange(Struct, frozen=True):
    sheet: str | None
    # As a spreadsheet names it, such as B2, in the edited file.
    cell: str
    before: str
    after: str
    # What the sheet calls the cell's row and its column, where that can be told.
    label: str = ""
    heading: str = ""
    # What the formula in `after` comes to.
    result: str = ""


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


MarkKind = Literal["edited", "result", "broken", "format"]


class Marks(Struct, frozen=True):
    """Where one sheet changed, for drawing on it. Rows and columns count from 1."""

    # Its names. A sheet that was added or removed has only one.
    before: str | None
    after: str | None
    # Each one's row and column in the edited file.
    cells: tuple[tuple[MarkKind, int, int], ...] = ()
    # In the edited file.
    inserted_rows: tuple[int, ...] = ()
    inserted_columns: tuple[int, ...] = ()
    # In the original.
    deleted_rows: tuple[int, ...] = ()
    deleted_columns: tuple[int, ...] = ()
    # There were too many changed cells to mark them all.
    cut: bool = False


class Copy(Struct, frozen=True):
    """A new workbook that was made from another."""

    path: str
    origin: str
    losses: tuple[str, ...]


class Comparison(Struct, frozen=True):
    """The differences between two versions. `summary` counts all, even where lists were cut."""

    kind: Literal["text", "table", "image", "document", "other"]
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
    # A new document's preview, or an edited one's changed passages.
    document: Document | None = None
    cut: bool = False
    # What the columns that `layout` names hold.
    columns: tuple[ColumnChange, ...] = ()
    # No cell or line differs and nothing is lost, though the file may be saved differently.
    same: bool = False
    # `summary` without the losses, for where they are listed beside it.
    brief: str = ""
    # Formulas that were not edited, and come to something else now.
    results: tuple[CellChange, ...] = ()
    # Formulas that now give an error, or point at other cells than they did.
    broken: tuple[CellChange, ...] = ()
    marks: tuple[Marks, ...] = ()

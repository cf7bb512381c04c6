"""One sheet of a workbook, ready to be drawn. Rows and columns count from 1; sizes are pixels."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# Those with formulas and formatting, and those of which only the values are read.
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm")
SHEET_SUFFIXES = (*EXCEL_SUFFIXES, ".xls", ".xlsb", ".ods")
# What one view holds. A longer sheet is seen a part at a time.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_DRAWINGS = 5_000, 1_000, 60_000, 60
MAX_FROZEN, MAX_PIXELS, MAX_TEXT = 50, 4_000, 8_200

Row = Annotated[int, Meta(ge=0, le=2**21)]
Column = Annotated[int, Meta(ge=0, le=2**15)]
Pixels = Annotated[int, Meta(ge=0, le=MAX_PIXELS)]
Frozen = Annotated[int, Meta(ge=0, le=MAX_FROZEN)]
Share = Annotated[float, Meta(ge=0, le=1)]
Text = Annotated[str, Meta(max_length=MAX_TEXT + 1)]
# 0xRRGGBB.
Colour = Annotated[int, Meta(ge=0, le=0xFFFFFF)]
# A border's width and colour.
Edge = tuple[Annotated[int, Meta(ge=1, le=3)], Colour] | None


class Look(Struct, frozen=True):
    font: Text = ""
    points: Annotated[float, Meta(ge=1, le=409)] = 11
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    colour: Colour = 0
    fill: Colour | None = None
    # With "", numbers keep to the right and text to the left.
    across: Literal["", "left", "centre", "right"] = ""
    down: Literal["top", "centre", "bottom"] = "bottom"
    wrap: bool = False
    indent: Pixels = 0
    # Text that runs up the cell, or down it.
    turned: Literal[-90, 0, 90] = 0
    # Left, top, right and bottom.
    edges: tuple[Edge, Edge, Edge, Edge] = (None, None, None, None)


class Spark(Struct, frozen=True):
    """A sparkline or a data bar. Its values are shares of the cell's height, or width."""

    kind: Literal["line", "columns", "bar"]
    colour: Colour
    values: Annotated[tuple[Share | None, ...], Meta(max_length=MAX_COLUMNS)]
    # Where columns and bars start from.
    zero: Share = 0


class SheetCell(Struct, frozen=True, array_like=True):
    row: Row
    column: Column
    # As its number format shows it.
    text: Text = ""
    # Its formula, or its value in full, where that is not `text`.
    content: Text = ""
    # "unknown" is a formula that has no stored result.
    kind: Literal["text", "number", "error", "unknown"] = "text"
    # A place in `SheetView.looks`.
    look: int = 0
    spark: Spark | None = None


class Drawing(Struct, frozen=True):
    """A chart, picture or shape. With no `png`, it is a box that holds `text`."""

    name: Text
    row: Row
    column: Column
    # From that cell's top left corner.
    x: Pixels
    y: Pixels
    width: Pixels
    height: Pixels
    png: bytes = b""
    text: Text = ""
    fill: Colour | None = None


class Tab(Struct, frozen=True):
    name: Text
    hidden: bool = False


class SheetView(Struct, frozen=True):
    """The frozen rows of a sheet, and those from `first` to `last`."""

    tabs: Annotated[tuple[Tab, ...], Meta(max_length=MAX_COLUMNS)] = ()
    sheet: Text = ""
    first: Row = 1
    last: Row = 0
    # The last row that holds anything.
    rows: Row = 0
    cells: Annotated[tuple[SheetCell, ...], Meta(max_length=2 * MAX_CELLS)] = ()
    looks: tuple[Look, ...] = ()
    usual_width: Pixels = 64
    usual_height: Pixels = 20
    widths: dict[Column, Pixels] = {}
    # A row that has none is as high as its text needs.
    heights: dict[Row, Pixels] = {}
    hidden_rows: frozenset[Row] = frozenset()
    hidden_columns: frozenset[Column] = frozenset()
    # Top, left, bottom and right.
    merged: Annotated[tuple[tuple[Row, Column, Row, Column], ...], Meta(max_length=MAX_CELLS)] = ()
    frozen_rows: Frozen = 0
    frozen_columns: Frozen = 0
    gridlines: bool = True
    drawings: Annotated[tuple[Drawing, ...], Meta(max_length=MAX_DRAWINGS)] = ()
    # What the view leaves out, a sentence each.
    notes: tuple[Text, ...] = ()
    error: Text = ""


def column_letters(number: int) -> str:
    """A for 1."""
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number > 0 else ""


def column_number(letters: str) -> int:
    """1 for A."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number

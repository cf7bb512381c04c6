"""A table file's cells, exactly as stored: nothing is tidied, as `read_table` would."""

import datetime
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from desktop_agent_sandbox.review import limits
from desktop_agent_sandbox.review.limits import Deadline, TooLarge
from desktop_agent_sandbox.tables.formats.dialect import (
    NO_SEPARATOR,
    WIDE_SPACE,
    Splitter,
    sniff,
    start_of,
)

Row = tuple[str, ...]

# Text that could pass for something else is shown after an apostrophe, as it is typed in Excel.
_LOOKALIKE = re.compile(r"['=]|(?:TRUE|FALSE|-?\d[\d.,]*(?:e[-+]\d+)?|\d[\d:. -]{6,}\d)\Z")
_SEPARATORS = {
    ",": "commas",
    ";": "semicolons",
    "\t": "tabs",
    "|": "bars",
    " ": "spaces",
    WIDE_SPACE: "spaces",
}


class Style(NamedTuple):
    """A cell's formatting. Each field is empty where the cell has the default."""

    number_format: str = ""
    font: tuple[Any, ...] = ()
    fill: tuple[Any, ...] = ()
    border: tuple[Any, ...] = ()
    alignment: tuple[Any, ...] = ()


PLAIN = Style()


class StoredSheet(Struct, frozen=True):
    name: str | None
    # With no blanks at the end of a row, and no blank rows at the end.
    rows: list[Row]
    # Only a workbook that was read with its formulas has these.
    styles: list[tuple[Style, ...]] | None = None
    hidden: bool = False
    # By row and column: what each formula came to, if that is stored.
    results: dict[tuple[int, int], object] = {}
    # The cells that an array formula fills.
    spilled: frozenset[tuple[int, int]] = frozenset()

    def cell(self, row: int, column: int) -> str:
        cells = self.rows[row] if row < len(self.rows) else ()
        return cells[column] if column < len(cells) else ""

    def style(self, row: int, column: int) -> Style:
        styles = self.styles[row] if self.styles and row < len(self.styles) else ()
        return styles[column] if column < len(styles) else PLAIN

    def is_formula(self, text: str) -> bool:
        return self.styles is not None and text.startswith("=")

    def width(self) -> int:
        return max(map(len, self.rows), default=0)


def separator_name(text: str) -> str | None:
    """The separator in words, or None for a table of one column."""
    mark = sniff(start_of(io.StringIO(text, newline="")), None).separator
    return None if mark == NO_SEPARATOR else _SEPARATORS.get(mark, repr(mark))


def read_delimited(text: str, deadline: Deadline) -> list[StoredSheet]:
    file = io.StringIO(text, newline="")
    dialect = sniff(start := start_of(file), None)
    file.seek(0)
    splitter = Splitter(dialect, keep_spaces=not dialect.has_spaced_quotes(start))
    return [StoredSheet(None, Collector(deadline).rows(splitter.records(file)))]


def read_values(path: Path, deadline: Deadline) -> list[StoredSheet]:
    """Any workbook's values, quickly, without its formulas."""
    from python_calamine import CalamineWorkbook

    collector = Collector(deadline)
    sheets = []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name)
            last_row, last_column = sheet.end or (0, 0)
            if last_row * last_column > limits.MAX_CELLS:
                raise TooLarge
            rows = sheet.to_python(skip_empty_area=False)
            sheets.append(StoredSheet(name, collector.rows(map(as_text, row) for row in rows)))
    return sheets


def read_parquet(path: Path, deadline: Deadline) -> list[StoredSheet]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > limits.MAX_CELLS:
            raise TooLarge
        table = file.read()
    columns = [map(as_text, [name, *table[name].to_pylist()]) for name in table.column_names]
    return [StoredSheet(None, Collector(deadline).rows(zip(*columns, strict=True)))]


class Collector:
    """A gatherer of a file's rows, which keeps to the limits."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._cells = 0

    def rows(self, source: Iterable[Iterable[str]]) -> list[Row]:
        rows = []
        for cells in map(list, source):
            while cells and not cells[-1]:
                cells.pop()
            rows.append(tuple(cells))
            self._cells += len(cells) or 1
            self._deadline.check()
            if self._cells > limits.MAX_CELLS:
                raise TooLarge
        while rows and not rows[-1]:
            rows.pop()
        return rows


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return "'" + value if _LOOKALIKE.match(value) else value
        case bool():
            return str(value).upper()
        case float():
            # Spreadsheets keep 15 digits. Programs differ in how they write out the rest.
            return f"{value + 0.0:.15g}"
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)

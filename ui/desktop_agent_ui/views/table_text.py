"""A table's values as spreadsheets must receive them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Cell, Column, Grid

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
SIGNED_NUMBER = re.compile(r"[+-]?[\d.,]*")
EXCEL_DIGITS = 15


def delimited(
    grid: Grid, rows: Iterable[int], columns: Sequence[int], separator: str, header: bool = True
) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    if header:
        writer.writerow(_inert(grid.columns[column].name) for column in columns)
    writer.writerows([_inert(grid.cells[column][row]) for column in columns] for row in rows)
    return text.getvalue()


def save_table(file: Path, grid: Grid, rows: Sequence[int]) -> None:
    if file.suffix.lower() == ".xlsx":
        with workbook(file) as book:
            write_sheet(book, grid, rows)
    else:
        # The byte-order mark is how Excel knows UTF-8.
        file.write_bytes(delimited(grid, rows, range(len(grid.columns)), ",").encode("utf-8-sig"))


def _inert(value: Cell) -> Cell:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(value, str) and FORMULA.match(value) and not SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


@contextmanager
def workbook(file: Path) -> Iterator[Any]:
    """A new workbook of XlsxWriter's, which is saved once it is whole."""
    import xlsxwriter

    data = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(data, options) as book:
        yield book
    file.write_bytes(data.getvalue())


def write_sheet(book: Any, grid: Grid, rows: Sequence[int]) -> Any:
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    day = book.add_format({"num_format": "yyyy-mm-dd"})
    moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    sheet.freeze_panes(1, 0)
    for x, column in enumerate(grid.columns):
        sheet.set_column(x, x, max(20 if column.type == "date" else 14, len(column.name) + 2))
        sheet.write_string(0, x, column.name, bold)
        for y, value in enumerate(_for_excel(column, grid.cells[x], rows), 1):
            if isinstance(value, datetime):
                timed = value.time() != datetime.min.time()
                refused = sheet.write_datetime(y, x, value, moment if timed else day)
            elif isinstance(value, str):
                # Not `write`, which takes {=...} for a formula whatever the options say.
                refused = sheet.write_string(y, x, value)
            else:
                refused = sheet.write(y, x, value)
            if refused:
                raise Problem(
                    f"Row {y:,} of “{column.name}” does not fit in a workbook.",
                    "Save the table as CSV.",
                )
    return sheet


def _for_excel(
    column: Column, values: Sequence[Cell], rows: Sequence[int]
) -> Iterator[Cell | datetime]:
    for row in rows:
        value = values[row]
        if isinstance(value, int) and abs(value) >= 10**EXCEL_DIGITS:
            yield str(value)
        elif isinstance(value, str) and column.type == "date":
            yield _excel_date(value)
        else:
            yield value


def _excel_date(text: str) -> datetime | str:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return text
    # Excel has no time zones, and no days before 1900.
    return text if date.tzinfo or date.year < 1900 else date

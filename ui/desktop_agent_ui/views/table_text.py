"""A table's values as people read them, and as spreadsheets must receive them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Cell, Column, Grid

SAMPLE = 2_000
MOST_DECIMALS = 4
# Numbers that name something are written without separators.
NAMING = re.compile(r"(?<![a-z])(id|no|nr|number|code|zip|year|key|phone|sku)(?![a-z])", re.I)
DATING = re.compile(r"(?i)yr|date|month|period|fy|jahr")
MONEY = re.compile(
    r"(?i)[£$€¥]|(?<![a-z])(amount|net|gross|revenue|sales|price|costs?|profit|budget|actuals?"
    r"|balance|pay|salary|bonus|spend|tax|vat|betrag|umsatz|usd|eur|gbp)(?![a-z])"
)
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
SIGNED_NUMBER = re.compile(r"[+-]?[\d.,]*")
EXCEL_DIGITS = 15


def is_numeric(column: Column) -> bool:
    return column.type in ("integer", "number")


def formatter(column: Column, values: Sequence[Cell]) -> Callable[[Cell], str]:
    """Shows a column's numbers alike: with separators, and the same count of decimals."""
    sample = [value for value in values[:SAMPLE] if isinstance(value, int | float)]
    decimals = next(
        (n for n in (0, 1, 2, 3) if all(abs(v - round(v, n)) < 1e-7 for v in sample)), MOST_DECIMALS
    )
    largest, is_money = max(map(abs, sample), default=0), bool(MONEY.search(column.name))
    # A small price may well have a third decimal.
    if decimals and (largest >= 1000 or (is_money and (largest >= 100 or decimals == 1))):
        decimals = 2
    is_amount = largest >= 10_000 or decimals or (is_money and not DATING.search(column.name))
    comma = "," if is_amount and not NAMING.search(column.name) else ""

    def show(value: Cell) -> str:
        if isinstance(value, float):
            # A value unlike those in the sample must not pass for a whole number, or for zero.
            hidden = value != 0 and round(value, decimals) == 0
            if hidden or (decimals == 0 and not value.is_integer()) or abs(value) >= 1e16:
                return f"{value:{comma}.10g}" if abs(value) >= 1 else f"{value:.4g}"
            return f"{value:{comma}.{decimals}f}"
        if isinstance(value, int) and not isinstance(value, bool):
            return f"{value:{comma}}"
        return "" if value is None else " ".join(str(value)[:300].splitlines())

    return show


def percentage(value: Cell) -> str:
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value * 100:.2g}%" if 0 < abs(value) < 0.0005 else f"{value:,.1%}"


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
        file.write_bytes(_workbook(grid, rows))
    else:
        # The byte-order mark is how Excel knows UTF-8.
        file.write_bytes(delimited(grid, rows, range(len(grid.columns)), ",").encode("utf-8-sig"))


def _inert(value: Cell) -> Cell:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(value, str) and FORMULA.match(value) and not SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def _workbook(grid: Grid, rows: Sequence[int]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(data, options) as book:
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
    return data.getvalue()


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
